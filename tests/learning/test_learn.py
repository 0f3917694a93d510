import math
import os
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import msbnlang
from benchmarks.learning.ablation import MOVES
from msbnlang import generate, learn, query, sample
from msbnlang.diagnostics import InputError, InputWarning
from msbnlang.learning import tuning
from msbnlang.model.beliefs import Constraints, Expert
from msbnlang.model.graphs.legality import check_network
from msbnlang.model.graphs.walks import find_cycle, parents_first
from msbnlang.model.network import Gate, GateInput, Network
from msbnlang.model.results.comparison import shd
from msbnlang.model.sectioning import Sectioning
from msbnlang.model.table import MISSING, Table
from msbnlang.model.time.timeline import Timeline
from msbnlang.parallel import workers
from tests.learning import support
from tests.learning.support import COLLIDER, PAPER, expert, flag, records, structure

SEEDS = st.integers(0, 10**6)
MODES = [{}, PAPER, {"method": "k2"}]
COPIES = records("PQRS", {"0000": 60, "1111": 40})


def case(seed, size, rows=200, missing=0.0):
    truth = support.random_network(seed, size)
    guesses = [support.random_network(seed + at, size).arcs for at in range(3)]
    experts = [expert(f"e{at}", arcs, weight=1 / (at + 1)) for at, arcs in enumerate(guesses)]
    return sample(truth, rows=rows, missing=missing, seed=seed), experts


def exbic(table, experts, alpha, arcs):
    size = len(table.variables)
    differences = sum(one.weight * support.edits(arcs, one.arcs) for one in experts)
    bic = support.bic(support.joint_counts(table), table.variables, arcs)
    return bic - alpha * math.log(size * (size - 1)) * differences


@given(SEEDS, st.sampled_from([0.3, 1]))
@settings(max_examples=15)
def test_hill_climbing_ends_at_a_top_of_the_papers_score(seed, alpha):
    table, experts = case(seed, 5)
    found = learn(table, experts=experts, **{**PAPER, "alpha": alpha})
    arcs, score = set(found.arcs), found.learning.exbic
    assert found.learning.bic == pytest.approx(exbic(table, [], 0, arcs))
    assert score == pytest.approx(exbic(table, experts, alpha, arcs))
    pairs = [(a, b) for a in table.variables for b in table.variables if a != b]
    rivals = [(arcs - {pair[::-1]}) ^ {pair} for pair in pairs] + [e.arcs for e in experts]
    for rival in rivals:
        if not find_cycle(structure(table.variables, rival).parents):
            assert exbic(table, experts, alpha, rival) <= score + 1e-6


@pytest.mark.parametrize("seed", range(6))
def test_order_search_finds_the_best_of_all_graphs(seed):
    table, experts = case(seed, 4)
    experts = experts[: seed % 3]
    found = learn(table, experts=experts, alpha=1, score="bic")
    best = max(exbic(table, experts, 1, arcs) for arcs in support.all_dags(table.variables))
    assert found.learning.exbic == pytest.approx(best)


def test_the_search_restarts_from_an_experts_graph():
    # No one arc gains anything here, and this expert's word alone cannot pay for one.
    parity = records("ABC", {"000": 100, "011": 100, "101": 100, "110": 100})
    arcs, settings = {("A", "C"), ("B", "C")}, {**PAPER, "alpha": 0.01}
    assert not learn(parity, **settings).arcs
    assert set(learn(parity, experts=[expert("e", arcs)], **settings).arcs) == arcs


@pytest.mark.parametrize("search", ["hill", "order"])
def test_each_search_sees_the_rows_as_the_last_graph_completes_them(search):
    log = records("AB", {"00": 400, "10": 100, "01": 50, "11": 150, "?1": 300})
    [arc] = learn(log, search=search, score="bic").learning.arcs
    expected = np.array([[400, 125], [100, 375]])
    gain = support.bic(expected, "AB", [("A", "B")]) - support.bic(expected, "AB", [])
    assert arc.data_score == pytest.approx(gain, rel=0.03 if search == "hill" else 0.1)


def test_scope_denial_and_arc_weights_enter_the_papers_score():
    voice = Expert("e", {("A", "B"): 0.5}, {("A", "C"): 0.25}, weight=0.1, scope=("A", "B"))
    found = learn(COLLIDER, experts=[voice], alpha=1, score="bic")
    assert set(found.arcs) == {("A", "C"), ("B", "C")}
    # The missing arc and the denied one cost their weights; B -> C is out of scope, so it is free.
    assert found.learning.exbic - found.learning.bic == pytest.approx(-0.1 * math.log(2) * 0.75)


@pytest.mark.parametrize("mode", MODES)
@given(SEEDS)
@settings(max_examples=8)
def test_the_order_of_rows_columns_and_experts_changes_nothing(mode, seed):
    table, experts = case(seed, 7, missing=0.15)
    random, names = np.random.default_rng(seed), list(table.variables)
    columns = random.permutation(len(names))
    shuffled = Table(
        {names[at]: table.variables[names[at]] for at in columns},
        table.codes[random.permutation(len(table))][:, columns],
    )
    mode = {**mode, "order": names} if "method" in mode else mode
    first = learn(table, experts=experts, bootstrap=2, **mode)
    second = learn(shuffled, experts=experts[::-1], bootstrap=2, **mode)
    support.assert_same(first, second)
    assert first.learning == second.learning


@pytest.mark.parametrize("search", ["order", "hill"])
def test_alpha_zero_is_sem(search):
    table, experts = case(4, 8, missing=0.2)
    plain = learn(table, method="sem", experts=experts, search=search)
    support.assert_same(plain, learn(table, experts=experts, alpha=0, search=search))
    support.assert_same(plain, learn(table, search=search))


@pytest.mark.parametrize("work", [{"bootstrap": 6}, {"restarts": 600}])
def test_any_number_of_jobs_gives_the_same_result(work):
    table, experts = case(5, 8, missing=0.2)
    with workers(1):
        alone = learn(table, experts=experts, **work)
    with workers(3):
        assert learn(table, experts=experts, **work).learning == alone.learning


def test_tied_scores_give_the_same_bytes_in_every_process(write, tmp_path):
    write("log.csv", "P,Q,R,S\n" + "no,no,no,no\n" * 60 + "yes,yes,yes,yes\n" * 40)
    spec = write("a.msbn", 'data log from "log.csv"  learn l { data = log }  emit l as json')
    outputs = set()
    for number in range(10):
        command = [sys.executable, "-m", "msbnlang", "run", spec, "--jobs", f"{1 + number % 4}"]
        subprocess.run(command, check=True, env={**os.environ, "PYTHONHASHSEED": str(number)})
        outputs.add((tmp_path / "out" / "l.json").read_bytes())
    assert len(outputs) == 1
    assert len(learn(COPIES).arcs) == 3


@pytest.mark.parametrize("search", ["order", "hill"])
@pytest.mark.parametrize("alpha", ["auto", 1])
def test_a_reversal_cannot_slip_past_the_constraints(search, alpha):
    found = learn(
        COLLIDER,
        start=structure(COLLIDER.variables, [("C", "A"), ("C", "B")]),
        constraints=Constraints(required=(("C", "B"),), forbidden=(("A", "C"),)),
        experts=[expert("e", [("A", "C")], weight=5)],
        search=search,
        alpha=alpha,
        bootstrap=3,
    )
    for network in (found, *found.recipe.replicates):
        assert ("C", "B") in network.arcs
        assert ("A", "C") not in network.arcs


@pytest.mark.parametrize("mode", MODES)
@given(SEEDS, st.sampled_from([0.1, 0.3]))
@settings(max_examples=10)
def test_subnets_constraints_and_max_parents_always_hold(mode, seed, missing):
    sectioned = generate(subnets=3, variables=5, states=2, seed=seed)
    names, random = parents_first(sectioned.parents), np.random.default_rng(seed)
    other = support.random_network(seed, len(names), most_states=2)
    table = Table(sectioned.variables, sample(other, rows=300, missing=missing).codes)
    wild = [tuple(map(str, random.choice(names, 2, replace=False))) for _ in range(12)]
    rules = Constraints(sectioned.arcs[:1], sectioned.arcs[1:3], ((names[:3], names[-3:]),))
    found = learn(
        table,
        subnets=sectioned,
        constraints=rules,
        experts=[expert("e", wild)],
        max_parents=2,
        **mode,
    )
    assert found.sectioning == sectioned.sectioning
    assert not [fault for fault in check_network(found) if fault.severity == "error"]
    assert rules.required[0] in found.arcs
    assert not set(rules.forbidden) & set(found.arcs)
    assert not [arc for arc in found.arcs if arc[0] in names[-3:] and arc[1] in names[:3]]
    assert max(map(len, found.parents.values())) <= 2


def test_a_whole_family_must_lie_in_one_subnet():
    apart = Sectioning({"Left": ("A", "C"), "Right": ("B", "C")})
    found = learn(COLLIDER, sectioning=apart)
    assert len(found.arcs) == 2
    assert len(found.parents["C"]) < 2


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"constraints": Constraints((("A", "B"),), (("A", "B"),))}, "also ruled out"),
        ({"constraints": Constraints((("A", "B"), ("B", "A")))}, "form a cycle"),
        ({"constraints": Constraints((("A", "B"),)), "max_parents": 0}, "to have 1 parent"),
        ({"constraints": Constraints(forbidden=(("A", "Z"),))}, "unknown variable `Z`"),
        ({"experts": [expert("e", [("a", "B")])]}, "did you mean `A`"),
        ({"sectioning": Sectioning({"S": ("A", "B")})}, "no subnet holds `C`"),
        ({"variables": ["A", "D"]}, "unknown variable `D`"),
        ({"variables": []}, "is empty"),
        ({"order": ["A", "B", "C"]}, "only K2"),
        ({"order": ["A", "B"], "method": "k2"}, "lacks `C`"),
        ({"declared_variables": {"A": flag("A"), "D": flag("D")}}, "no column for `D`"),
    ],
)
def test_what_cannot_be_learned_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        learn(COLLIDER, **given)


def test_k2_keeps_to_its_order():
    assert set(learn(COLLIDER, method="k2").arcs) == {("A", "C"), ("B", "C")}
    backwards = learn(COLLIDER, method="k2", order=["C", "B", "A"])
    assert set(backwards.arcs) == {("C", "B"), ("C", "A"), ("B", "A")}


def test_some_variables_can_be_left_out():
    found = learn(COLLIDER, variables=["C", "A"], experts=[expert("e", [("A", "C"), ("B", "C")])])
    assert found.parents == {"C": ("A",), "A": ()}


@pytest.mark.parametrize("mode", MODES)
def test_constant_blank_and_nearly_empty_columns_stay_without_arcs(mode):
    names = ["A", "B", "Constant", "Blank", "Sparse"]
    log = records(names, {"000??": 300, "110??": 200, "000?1": 1, "110?0": 1})
    with pytest.warns(InputWarning, match="`Blank`"):
        found = learn(log, **mode)
    assert list(found.nodes) == names
    assert [set(arc) for arc in found.arcs] == [{"A", "B"}]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("rows", [{"0": 1}, {"0": 3, "?": 1, "1": 1}, {"0?": 1, "?1": 1}])
def test_the_smallest_tables_are_learned(mode, rows):
    names = "AB"[: len(next(iter(rows)))]
    found = learn(records(names, rows), experts=[expert("silent", [])], **mode)
    assert not found.arcs
    assert math.isfinite(found.learning.exbic)


def test_the_cause_of_a_rare_failure_is_found():
    log = records(
        ["Cause", "Other", "Trip"], {"000": 490, "010": 490, "100": 7, "110": 7, "101": 3, "111": 3}
    )
    assert [set(arc) for arc in learn(log).arcs] == [{"Cause", "Trip"}]


@pytest.mark.parametrize("mode", [{}, PAPER])
def test_a_hidden_variable_takes_up_what_its_effects_share(mode):
    hidden = {"Cause": flag("Cause", hidden=True)}
    random = np.random.default_rng(0)
    codes = (random.random((2000, 1)) < 0.4) ^ (random.random((2000, 5)) < 0.15)
    log = Table({name: flag(name) for name in "ABCDE"}, codes.astype(np.int16))
    found = learn(log, declared_variables={**hidden, **log.variables}, **mode)
    assert set(found.arcs) == {("Cause", name) for name in "ABCDE"}
    answer = query(found, given={"A": "yes"}).document()["marginals"]
    assert answer["B"]["yes"] == pytest.approx(codes[codes[:, 0], 1].mean(), abs=0.03)


@pytest.mark.parametrize("width", [2, 20])
def test_a_gate_in_the_start_stays_and_can_be_a_parent(width):
    names = [f"In{number}" for number in range(width)]
    inputs = np.random.default_rng(0).random((600, width)) < 0.6 / width
    top = inputs.any(axis=1)
    codes = np.column_stack([inputs, top, top]).astype(np.int16)
    log = Table({name: flag(name) for name in [*names, "Top", "Alarm"]}, codes)
    nodes = structure(log.variables, [(name, "Top") for name in names]).nodes
    gate = Gate("or", "yes", tuple(GateInput(name, "yes") for name in names))
    start = Network({**nodes, "Top": replace(nodes["Top"], gate=gate)})
    found = learn(log, start=start)
    assert found.nodes["Top"].gate == gate
    assert found.parents["Alarm"] == ("Top",)
    assert {(a.parent, a.child) for a in found.learning.arcs if a.learned} == set(found.arcs)


def test_a_written_table_is_a_prior_while_its_parents_stay():
    nodes = structure(COLLIDER.variables, []).nodes
    start = Network({n: replace(node, table=np.array([[0.0, 1.0]])) for n, node in nodes.items()})
    found = learn(COLLIDER, start=start, prior_rows=1000)
    np.testing.assert_allclose(found.nodes["A"].table, [[0.25, 0.75]])
    assert found.learning.prior_tables == ("A", "B")
    assert found.learning.replaced_tables == ("C",)


def test_a_start_learned_from_the_same_records_is_learned_again_for_a_fold():
    copy = Table(COPIES.variables, COPIES.codes.copy())
    second = learn(copy, start=learn(COPIES, search="hill"), max_parents=1)
    seen = []
    spy = replace(learn(COPIES).recipe, repeat=lambda table: seen.append(table) or second)
    fold = COPIES.take(np.arange(0, 100, 2))
    learn(copy, start=replace(second, recipe=spy)).recipe.repeat(fold)
    assert seen == [fold]
    assert not second.learning.prior_tables
    repeated = pickle.loads(pickle.dumps(second.recipe.repeat))(fold)
    assert repeated.nodes["P"].support.sum() == 50


def test_half_the_cells_missing_still_gives_the_graph():
    truth = support.random_network(7, size=6, most_states=2)
    complete = sample(truth, rows=20_000)
    holes = np.random.default_rng(0).random(complete.codes.shape) < 0.5
    holed = replace(complete, codes=np.where(holes, MISSING, complete.codes).astype(np.int16))
    assert shd(learn(holed), truth) <= 2


@pytest.mark.parametrize("seed", range(3))
def test_very_many_rows_make_no_arcs_of_unfinished_tables(seed):
    truth = support.random_network(seed, size=7, most_states=2)
    assert not msbnlang.compare(learn(sample(truth, rows=300_000, missing=0.4)), truth).added


@pytest.mark.parametrize("rows", [1000, 10_000])
def test_half_the_cells_missing_makes_no_arcs_of_noise(rows):
    random = np.random.default_rng(0)
    codes = random.choice(np.array([-1, 0, 1], np.int16), (rows, 20), p=[0.5, 0.4, 0.1])
    assert not learn(Table({f"V{at}": flag(f"V{at}") for at in range(20)}, codes)).arcs


def test_alarm_is_learned_back(shared):
    alarm = msbnlang.read(shared / "data" / "networks" / "alarm.bif.gz")
    assert shd(learn(sample(alarm, rows=5000, missing=0.1)), alarm) <= 8


def test_many_rows_are_learned_after_a_pilot_on_some(monkeypatch):
    monkeypatch.setattr(tuning, "MOST_ROWS_UNPILOTED", 300)
    truth = support.random_network(3, size=8)
    found = learn(sample(truth, rows=20_000, missing=0.1), experts=[expert("e", truth.arcs)])
    assert found.learning.rows == 20_000
    assert set(found.arcs) == set(truth.arcs)


def test_a_parent_that_tells_nothing_alone_is_found_outside_the_candidates(monkeypatch):
    monkeypatch.setattr(tuning, "CANDIDATES", 1)
    random = np.random.default_rng(0)
    a, b = random.random((2, 3000)) < [[0.5], [0.15]]
    others = [b ^ (random.random(3000) < 0.1) for _ in range(3)]
    codes = np.column_stack([a, b, a ^ b, *others]).astype(np.int16)
    log = Table({name: flag(name) for name in "ABCDEF"}, codes)
    found = learn(log, constraints=Constraints(tiers=[["A", "B"], ["C"]]), restarts=0)
    for network in (found, found.recipe.repeat(log)):
        assert set(network.parents["C"]) == {"A", "B"}


def test_a_registers_variables_take_few_parents_and_none_from_events():
    random = np.random.default_rng(0)
    causes = random.random((2000, 4)) < 0.3
    codes = np.column_stack([causes, causes.sum(axis=1) > 1, causes[:, 0]]).astype(np.int16)
    log = Table({name: flag(name) for name in "ABCDEX"}, codes)
    found = learn(replace(log, timeline=Timeline("1 year", fixed=tuple("ABCDE"))))
    assert max(len(found.parents[name]) for name in "ABCDE") == 2
    assert found.parents["X"] == ("A",)


def test_every_tuned_number_is_moved_in_the_ablation():
    assert {*MOVES} == {name for name in vars(tuning) if name.isupper()}
