"""What correct specs come to."""

import itertools
import math
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import msbnlang
from msbnlang.diagnostics import InputError
from msbnlang.language import network_in
from msbnlang.language.checker import analyse
from msbnlang.language.workspace import Workspace, identity
from msbnlang.model.beliefs import Constraints, Expert
from msbnlang.model.gates import table_of
from msbnlang.model.text.spelling import spell_name, spell_state
from msbnlang.model.validity import control_character
from msbnlang.model.variable import Variable

FLAGS = "states Flag {no, yes}  var A, B, C, D: Flag\n"
BIF = """network n {}
variable Rain { type discrete [2] {dry, wet}; }
variable Mud { type discrete [2] {no, yes}; }
probability (Rain) { table 0.8, 0.2; }
probability (Mud | Rain) { (dry) 0.9, 0.1; (wet) 0.3, 0.7; }
"""


def in_memory(text):
    return analyse(Path("spec.msbn"), Workspace({identity(Path("spec.msbn")): text})).spec


def test_variables(checked):
    spec = checked(r'hidden var T: {cold, "1st", 2.5} cuts [-5, 1e2] "a \"b\" \\ #c"')
    expected = Variable("T", ("cold", "1st", "2.5"), (-5, 100), 'a "b" \\ #c', hidden=True)
    assert spec.declarations.variables == {"T": expected}


def test_names_are_compared_in_nfc(checked):
    composed, decomposed = "Débit", unicodedata.normalize("NFD", "Débit")
    spec = checked(f'var {decomposed}, तापमान: {{no, yes}} network n {{ "{composed}" -> तापमान }}')
    assert spec.declarations.networks["n"].arcs == ((composed, "तापमान"),)


def test_a_path_is_not_normalised(checked, write):
    name = unicodedata.normalize("NFD", "é.msbn")
    write(name, FLAGS)
    assert len(checked(f'import "{name}"').declarations.variables) == 4


names = st.text(min_size=1) | st.sampled_from(["_", "cpt", "leak", "weight", "1", "1.", "-", "on"])
names = names.map(lambda text: unicodedata.normalize("NFC", text))
names = names.filter(lambda text: not control_character(text))


@given(st.lists(names, min_size=2, max_size=2, unique=True))
def test_any_name_can_be_spelt(pair):
    parent, child = map(spell_name, pair)
    first, second = map(spell_state, pair)
    spec = in_memory(
        f"var {parent}, {child}: {{{first}, {second}}}"
        f"network n {{ {parent} cpt {child} | {parent} {{ {second}: [0, 1] {first}: [1, 0] }} }}"
    )
    node = spec.declarations.networks["n"].nodes[pair[1]]
    assert (node.parents, node.variable.states) == ((pair[0],), tuple(pair))
    assert node.table.tolist() == [[1, 0], [0, 1]]


def test_chains_and_groups(checked):
    network = checked(FLAGS + "network n { A, B -> C -> D }").declarations.networks["n"]
    assert network.arcs == (("A", "C"), ("B", "C"), ("C", "D"))
    assert network.missing_tables == ("A", "B", "C", "D")


def test_a_network_holds_what_it_mentions_in_declared_order(checked):
    network = checked(FLAGS + "network n { D  cpt B = [0.75, 0.25] }").declarations.networks["n"]
    assert list(network.nodes) == ["B", "D"]


labels = st.tuples(st.sampled_from(["no", "yes", "_"]), st.sampled_from(["x", "y", "z", "_"]))


@given(st.lists(labels, max_size=6))
def test_the_first_matching_row_wins(written):
    written = [*written, ("_", "_")]
    rows = " ".join(f"({a}, {b}): [{i / 8}, {1 - i / 8}]" for i, (a, b) in enumerate(written))
    spec = in_memory(
        FLAGS + f"var T: {{x, y, z}} network n {{ T, A -> B cpt B | A, T {{{rows}}} }}"
    )
    expected = [
        next(i / 8 for i, (a, b) in enumerate(written) if a in (flag, "_") and b in (level, "_"))
        for flag, level in itertools.product(["no", "yes"], "xyz")
    ]
    assert spec.declarations.networks["n"].nodes["B"].table[:, 0].tolist() == expected


def test_a_row_is_rescaled_only_within_the_tolerance(checked, refusal):
    text = "var S: {a, b, c} network n { cpt S = [%s, 0.333, 0.333] }"
    table = checked(text % 0.333).declarations.networks["n"].nodes["S"].table
    assert table == pytest.approx(np.full((1, 3), 1 / 3), abs=1e-15)
    assert refusal(text % 0.3329).message == "this row of `S` sums to 0.9989, not 1"


@pytest.mark.parametrize(
    ("gate", "chances"),
    [
        ("or(A, B)", [0, 1, 1, 1]),
        ("and(A, B = no)", [0, 0, 1, 0]),
        ("xor(A, B)", [0, 1, 1, 0]),
        ("not(A)", [1, 0]),
        ("no when not(A)", [0, 1]),
        ("atleast(2, A, B, C)", [0, 0, 0, 1, 0, 1, 1, 1]),
        ("noisy_or(A: 0.8, B: 0.5, leak: 0.1)", [0.1, 0.55, 0.82, 0.91]),
        ("exponential(time: 1000, rate: 2e-3)", [1 - math.exp(-2)]),
    ],
)
def test_gates(checked, gate, chances):
    network = checked(FLAGS + f"network n {{ cpt D = {gate} }}").declarations.networks["n"]
    assert table_of(network, "D")[:, 1] == pytest.approx(chances)


def test_on_is_never_guessed_from_position(checked):
    spec = checked("var P, Q: {failed, ok} network n { cpt Q = or(P) }")
    assert table_of(spec.declarations.networks["n"], "Q").tolist() == [[1, 0], [0, 1]]


def test_experts_and_constraints(checked):
    declarations = checked(
        FLAGS + "subnet S {A, B, C} subnet T {C, D}"
        "expert e weight 0.8 on T, A { A -> B -> C weight 0.5  C -> D  A -/> C }"
        "constraints { require A -> B  forbid D, C -> A  tiers {A} < {B, C} }"
    ).declarations
    arcs = {("A", "B"): 0.5, ("B", "C"): 0.5, ("C", "D"): 1}
    assert declarations.experts["e"] == Expert("e", arcs, {("A", "C"): 1}, 0.8, ("C", "D", "A"))
    forbidden, tiers = (("D", "A"), ("C", "A")), ((("A",), ("B", "C")),)
    assert declarations.constraints == Constraints((("A", "B"),), forbidden, tiers)
    assert declarations.sectioning.hyperlinks == (("S", "T"),)


def test_a_partial_network_keeps_a_legal_part_of_the_hypertree(checked):
    spec = checked(FLAGS + "subnet S {A, B} subnet T {B, C} subnet U {C, D} network n { A  D }")
    sectioning = spec.declarations.networks["n"].sectioning
    assert (sectioning.subnets, sectioning.hyperlinks) == (
        {"S": ("A",), "U": ("D",)},
        (("S", "U"),),
    )
    assert spec.diagnostics == ()


def test_imports_are_relative_and_read_once(checked, write):
    shared = write("parts/shared.msbn", "model part " + FLAGS)
    first = write("parts/first.msbn", 'import "shared.msbn" expert e { A -> B }')
    spec = checked('import "parts/first.msbn" import "parts/shared.msbn" model whole')
    assert (spec.declarations.name, list(spec.declarations.experts)) == ("whole", ["e"])
    assert spec.inputs[1:] == (first, shared)


def test_unsaved_text_stands_in_for_a_file(write, tmp_path):
    workspace = Workspace({identity(tmp_path / "new.msbn"): FLAGS})
    spec = analyse(write("spec.msbn", 'import "./new.msbn"'), workspace).spec
    assert len(spec.declarations.variables) == 4


def test_networks_and_experts_from_files(checked, write):
    write("rain.bif", BIF)
    write("other.msbn", 'var Rain, Mud: {a, b} network n { Mud -> Rain } data d from "absent.csv"')
    write("arcs.csv", "from,to\nRain,Mud\n")
    declarations = checked(
        'network rain from "rain.bif"  network other from "other.msbn"  network guess { Rain }'
        'expert a from "rain.bif" weight 2  expert b on Mud from "other.msbn"'
        'expert c from "arcs.csv"'
    ).declarations
    assert declarations.variables == {}
    assert declarations.networks["rain"].name == "rain"
    assert declarations.networks["other"].variables["Rain"].states == ("a", "b")
    assert declarations.networks["guess"].variables["Rain"].states == ("dry", "wet")
    assert list(declarations.experts.values()) == [
        Expert("a", {("Rain", "Mud"): 1}, weight=2),
        Expert("b", {("Mud", "Rain"): 1}, scope=("Mud",)),
        Expert("c", {("Rain", "Mud"): 1}),
    ]


def test_beliefs_may_name_variables_that_only_the_records_have(checked, write):
    log = write("log.csv", "P,Q\nno,yes\n")
    spec = checked('data log from "log.csv"  expert e { P -> Q }  constraints { forbid Q -> P }')
    assert log in spec.inputs


def test_a_kept_workspace_notices_a_changed_model_file(write):
    path, workspace = write("spec.msbn", 'network n from "rain.bif"'), Workspace()
    for state in ("wet", "soaked"):
        write("rain.bif", BIF.replace("wet", state))
        network = analyse(path, workspace).spec.declarations.networks["n"]
        assert network.variables["Rain"].states == ("dry", state)


def test_network_in(write):
    assert network_in(write("one.msbn", FLAGS + "network n { A -> B }"))[0].arcs == (("A", "B"),)
    with pytest.raises(InputError, match="declares no network"):
        network_in(write("none.msbn", FLAGS))
    with pytest.raises(InputError, match="several networks: `m` and `n`"):
        network_in(write("two.msbn", FLAGS + "network m { A } network n { A }"))


def test_steps_run_after_what_they_use_and_otherwise_as_written(checked):
    spec = checked(
        "learn found { data = rows }  sample rows { network = truth }"
        "generate truth  generate last  emit found as dot  emit found as json, dot"
    )
    assert [step.name for step in spec.steps] == ["truth", "rows", "found", "last"]
    assert [(emit.name, emit.formats) for emit in spec.emits] == [("found", ("dot", "json"))]


def test_values_reach_steps_in_their_plain_shapes(checked):
    spec = checked(
        FLAGS + "network n { cpt A = [0.5, 0.5] } generate g { variables = 8..14 }"
        "query q { network = n, given = {A: {no: 0.2, yes: 0.8}}, targets = [A] }"
    )
    assert spec.steps[0].settings == {"variables": ("8", "14")}
    soft = {"A": {"no": "0.2", "yes": "0.8"}}
    assert spec.steps[1].settings == {"network": "n", "given": soft, "targets": ["A"]}


def test_a_number_in_evidence_is_a_state_and_never_a_position(checked, refusal):
    text = "var Gear: {1, 2, 3} network n { cpt Gear = [0.5, 0.3, 0.2] }"
    text += "query q { network = n  given = {Gear: %s} }"
    for spelling in ("1", '"1"'):
        spec = checked(text % spelling)
        (query,) = spec.steps
        assert query.step.bind(query.settings, spec.declarations.networks)["given"] == {"Gear": "1"}
    assert refusal(text % 0).help == "its states are `1`, `2` and `3`"


@pytest.mark.parametrize("name", ["../x", "a/b", "a\\b", "/etc/x", "..", ".x", "C:x", "é" * 150])
def test_only_safe_names_are_emitted(checked, refusal, name):
    network = FLAGS + f"network {spell_name(name)} {{ A }}"
    checked(network)
    assert "safe file name" in refusal(network + f"emit {spell_name(name)} as json").message


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_files_as_other_systems_save_them(checked, line_end):
    text = "\ufeff# note\nvar\u00a0A:\t{no, yes}\n".replace("\n", line_end)
    assert list(checked(text).declarations.variables) == ["A"]


def test_with_no_var_a_written_network_takes_its_variables_from_the_records(write):
    write("log.csv", "Wear,Trip\n" + "no,no\n" * 600 + "yes,no\n" * 100 + "yes,yes\n" * 300)
    text = 'data log from "log.csv"  network s { Wear -> Trip }  fit f { network = s  data = log }'
    fitted = msbnlang.run(write("s.msbn", text))["f"]
    assert fitted.nodes["Trip"].table[1, 1] == pytest.approx(0.75, abs=0.01)
    [typo] = msbnlang.check(write("s.msbn", text.replace("Wear", "Waer")))
    assert typo.help == "did you mean `Wear`?"
    [absent] = msbnlang.check(write("s.msbn", text.replace("log.csv", "lag.csv")))
    assert "no file" in absent.message


def test_an_expert_s_loop_is_left_out_with_a_warning(checked):
    spec = checked("var A, B: {no, yes}  expert ann { A -> A -> B }")
    assert [each.severity for each in spec.diagnostics] == ["warning"]
    assert list(spec.declarations.experts["ann"].arcs) == [("A", "B")]


def test_records_are_read_again_only_when_they_or_their_settings_change(write):
    workspace, text = Workspace(), 'network n { A }  data log from "log.csv"'

    def variable(text):
        spec = analyse(write("a.msbn", text), workspace).spec
        return spec.declarations.networks["n"].variables["A"]

    write("log.csv", "A\na\nb\nc\n")
    assert variable(text) is variable(f"# typed\n{text}")
    write("log.csv", "A\na\nb\nc\nd\n")
    assert variable(text).states == ("a", "b", "c", "d")
    assert variable(text + ' { missing = ["c"] }').states == ("a", "b", "d")
