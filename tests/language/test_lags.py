"""`Wear[-1]`, wherever a cause may stand."""

import pytest

import msbnlang
from msbnlang.diagnostics import Source
from msbnlang.language.diff import compare, read_version
from msbnlang.language.diff.report import describe
from msbnlang.language.formatter import format_source
from msbnlang.model.graphs.legality import check_network, check_sectioning

VARS = 'var Silt, Wear, Trip, "Relay 86", cuts: {no, yes}\n'
UNIT = """network unit {
  cpt Wear[-1] = [1, 0]
  cpt Wear | Wear[-1] {
    no: [0.98, 0.02]
    yes: [0.1, 0.9]
  }
  cpt Trip = noisy_or(Wear: 0.5, Wear[-2]: 0.2)
}
"""


def test_an_earlier_copy_is_a_variable_with_its_own_table(checked):
    unit = checked(VARS + UNIT).declarations.networks["unit"]
    assert [(name, v.of, v.lag) for name, v in unit.variables.items()] == [
        ("Wear", None, 0),
        ("Trip", None, 0),
        ("Wear[-1]", "Wear", 1),
        ("Wear[-2]", "Wear", 2),
    ]
    assert unit.parents["Trip"] == ("Wear", "Wear[-2]")
    assert unit.nodes["Wear[-1]"].table.tolist() == [[1, 0]]


def test_a_loop_through_time_is_legal(checked):
    text = 'network n { Wear -> Trip  Trip[-1] -> Wear  "Relay 86"[-3], "cuts"[-1] -> Trip }'
    network = checked(VARS + text).declarations.networks["n"]
    assert network.parents["Trip"] == ("Wear", "Relay 86[-3]", "cuts[-1]")
    assert "Relay 86" in network.nodes


def test_experts_and_constraints_keep_the_lag_in_the_name(checked):
    declared = checked(
        VARS + "expert e { Wear[-1] -> Wear  Silt[-2] -/> Trip }"
        "constraints { require Trip[-1] -> Wear  require Wear -> Trip  forbid Silt[-1] -> Silt }"
    ).declarations
    assert list(declared.experts["e"].arcs) == [("Wear[-1]", "Wear")]
    assert list(declared.experts["e"].denied) == [("Silt[-2]", "Trip")]
    assert declared.constraints.required == (("Trip[-1]", "Wear"), ("Wear", "Trip"))


def test_evidence_on_a_learned_network_may_name_any_lag(checked, write):
    write("log.csv", "Wear\nno\n")
    checked(
        VARS + UNIT + 'data log from "log.csv"  learn fitted { data = log }'
        "query a { network = fitted  given = {Wear[-3]: yes}  targets = [Trip[-1]] }"
        "query b { network = unit  do = {Wear[-2]: yes}  targets = Wear[-1] }"
    )


def test_subnets_hold_a_variable_at_all_its_lags(checked):
    spec = checked("""var A, B, C: {no, yes}  subnet S {A, B}  subnet T {B, C}
        hypertree { max_interface = 1 }  network n { A[-1] -> B  B[-1], C[-2] -> C }
        constraints { require B[-1] -> C }""")
    network = spec.declarations.networks["n"]
    assert network.sectioning.members == {
        "S": {"A", "B", "A[-1]", "B[-1]"},
        "T": {"B", "C", "B[-1]", "C[-2]"},
    }
    assert [*spec.diagnostics, *check_network(network), *check_sectioning(network.sectioning)] == []


def test_what_looked_like_a_lag_before_keeps_its_meaning(checked):
    declared = checked("""var T: {low, high} cuts[-1]  var "T[-1]": {a, b, c}
        network n { T -> "T[-1]" }""").declarations
    assert declared.variables["T"].cuts == (-1,)
    assert declared.networks["n"].variables["T[-1]"] is declared.variables["T[-1]"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("network n { Wear -> Trip[-1] }", "backwards in time"),
        ("network n { cpt Trip[-1] = or(Wear) }", "backwards in time"),
        ("network n { Wear[-2] -> Trip[-1] }", "write `Wear[-1] -> Trip`"),
        ("expert e { Wear[-1] -> Trip[-1] }", "write `Wear -> Trip`"),
        ("constraints { require Wear -> Trip[-1] }", "backwards in time"),
        ("network n { Wear -> Wear }", "`Wear[-1] -> Wear`"),
        ("network n { Waer[-1] -> Trip }", "did you mean `Wear`?"),
        *(
            (f"network n {{ Wear{lag} -> Trip }}", "written `Wear[-1]`")
            for lag in ("[1]", "[0]", " [-1]", "[t-1]", "[-1.5]", "[-1][-1]")
        ),
        ("network n { Wear -> Trip -> Wear }", "`Trip[-1] -> Wear`"),
        ("network n { Wear[-5000] -> Trip }", "limit of 1,000 steps"),
        ("var Oil[-1]: {no, yes}", "not declared"),
        ("subnet S {Wear[-1]}", "at all its lags"),
        (UNIT + "query q { network = unit  given = {Wear[-3]: no} }", "does not look back"),
        (
            'subnet S {Silt, Wear} subnet T {Wear, Trip, "Relay 86", cuts}'
            "constraints { require Silt[-1] -> Trip }",
            "no subnet holds both ends",
        ),
    ],
)
def test_mistakes(refusal, text, said):
    assert said in str(refusal(VARS + text))


def test_the_formatter_keeps_a_lag_with_its_name():
    assert format_source(Source("spec", " ".join(UNIT.split()))) == UNIT


def test_diff_shows_a_changed_lag(write):
    old, new = (
        read_version(write(f"{lag}.msbn", VARS + f"network n {{ Silt[-{lag}] -> Wear }}"))
        for lag in (1, 2)
    )
    assert [describe(change) for change in compare(old, new) if change.what == "arc"] == [
        "Silt[-1] -> Wear",
        "Silt[-2] -> Wear",
    ]


def test_a_copy_with_no_table_starts_in_the_long_run_state(write):
    spec = write(
        "spec.msbn",
        VARS + UNIT.replace("cpt Wear[-1] = [1, 0]", "") + "query q { network = unit }",
    )
    worn = 0.02 / (0.02 + 0.1)
    assert msbnlang.run(spec)["q"].marginals["Wear[-2]"]["yes"] == pytest.approx(worn)
    answer = msbnlang.query(msbnlang.read(spec), given={"Wear[-2]": "yes"})
    assert answer.marginals["Wear"]["yes"] == pytest.approx(0.9 * 0.9 + 0.1 * 0.02)


@pytest.mark.parametrize("ending", ["msbn", "json"])
def test_a_start_that_spans_the_subnets_is_saved_and_opens(write, tmp_path, ending):
    spec = write(
        "spec.msbn",
        """var A, B, C: {no, yes}  subnet S {A, B}  subnet T {B, C}  hypertree { max_interface = 1 }
        network unit {
          cpt A = noisy_or(A[-1]: 0.8, leak: 0.1)
          cpt B = noisy_or(A: 0.5, leak: 0.1)
          cpt C = noisy_or(C[-1]: 0.8, B: 0.3)
        }""",
    )
    (saved,) = msbnlang.write(unit := msbnlang.read(spec), tmp_path / f"unit.{ending}")
    assert unit.parents["C[-1]"] or unit.parents["A[-1]"]
    assert msbnlang.read(saved).sectioning.members == unit.sectioning.members
    if ending == "json":
        assert compare(read_version(spec), read_version(saved)) == []
