import csv
import math
import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import msbnlang
from msbnlang.diagnostics import InputError, InputWarning
from msbnlang.inference.asking import Query, by_junction_trees
from msbnlang.inference.diagrams import answering, certainty, construction, fault_tree, ordering
from msbnlang.inference.diagrams.fault_tree import FaultTree
from msbnlang.inference.diagrams.relaxation import relaxed, width
from msbnlang.inference.solvers import JunctionTrees
from msbnlang.model.network import GateInput, Node
from msbnlang.model.table import Table
from msbnlang.model.variable import Variable
from msbnlang.reliability.cut_sets import minimal_cut_sets
from tests.inference.networks import enumerated, node, posterior
from tests.reliability import enumeration as by_hand
from tests.reliability.enumeration import event, fault_trees, gate, network_of

TOP = {"top": "yes"}


def by_diagrams(query, seen):
    return answering.by_diagrams(FaultTree(query.network), query, seen)


def findings(network, most=2):
    names = st.sampled_from(list(network.nodes))
    return st.dictionaries(names, st.sampled_from(["yes", "no"]), max_size=most)


@settings(max_examples=150)
@given(fault_trees(), st.data())
def test_queries_match_enumeration(network, data):
    seen, do = data.draw(findings(network)), data.draw(findings(network, 1))
    query = Query(network, do, tuple(network.nodes), explain=True)
    evidence = by_hand.probability(network, seen, do=do)
    if not evidence:
        with pytest.raises(InputError, match="probability zero"):
            by_diagrams(query, seen)
        return
    answer = by_diagrams(query, seen)
    cases = [(c, p / evidence) for c, p in by_hand.cases(network, do) if seen.items() <= c.items()]
    assert answer.log_evidence == pytest.approx(math.log(evidence), abs=1e-12)
    for name, marginal in answer.marginals.items():
        for state, found in marginal.items():
            expected = sum(chance for case, chance in cases if case[name] == state)
            assert found == pytest.approx(expected, rel=1e-11, abs=0)
    best = pytest.approx(max(chance for _, chance in cases))
    assert answer.explanation.probability == best
    assert [chance for case, chance in cases if case == answer.explanation.states] == [best]


@given(fault_trees(), st.integers(1, 6))
def test_every_variable_order_gives_the_same_probability(network, count):
    orders = ordering.Walks.orders
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ordering, "_MOST_WIDENING", 1000)
        patch.setattr(ordering.Walks, "orders", lambda walks: list(orders(walks))[:count][-1:])
        found = FaultTree(network).probability(TOP)
    assert found == pytest.approx(by_hand.probability(network, TOP), rel=1e-12, abs=0)


def test_relaxing_an_order_brings_the_inputs_of_a_gate_together():
    inputs = {7: [1, 4], 8: [2, 5], 9: [3, 6], 10: [7, 8, 9]}
    apart = [1, 2, 3, 4, 5, 6]
    together = relaxed(apart, inputs, (), dict.fromkeys(range(11), 0))
    assert together == [1, 4, 2, 5, 3, 6]
    assert width(together, inputs, ()) < width(apart, inputs, ())


@given(fault_trees())
def test_soft_evidence_and_joints_match_the_junction_tree(network):
    query = Query(network, {}, ("e0", "g1", "top"), ("top", "e1", "g0"), explain=True)
    seen = {"top": {"no": 0.5, "yes": 3.0}, "e2": {"no": 0.9, "yes": 0.2}}
    ours, theirs = by_diagrams(query, seen), by_junction_trees(query, seen)
    assert ours.log_evidence == pytest.approx(theirs.log_evidence)
    assert ours.probabilities == pytest.approx(theirs.probabilities)
    assert ours.joint.table == pytest.approx(theirs.joint.table)
    assert ours.explanation.probability == pytest.approx(theirs.explanation.probability)


@given(fault_trees())
def test_interventions_match_enumeration(network):
    tree = FaultTree(network)
    if chance := tree.probability(TOP):
        for name, ratios in tree.relative_interventions(TOP).items():
            expected = [by_hand.probability(network, TOP, do={name: s}) for s in ("no", "yes")]
            assert ratios * chance == pytest.approx(expected, rel=1e-11, abs=0)


@settings(max_examples=150)
@given(fault_trees(negation=False))
def test_cut_sets_match_enumeration(network):
    expected = by_hand.minimal_cut_sets(network, "top")
    found = minimal_cut_sets(FaultTree(network), TOP, 1000)
    assert found.count == len(found.most_probable) == len(expected)
    assert {frozenset(cut_set.events) for cut_set in found.most_probable} == expected
    chances = [math.prod(network.nodes[name].table[0, 1] for name in cut) for cut in expected]
    likeliest = minimal_cut_sets(FaultTree(network), TOP, 2).most_probable
    assert [cut.probability for cut in likeliest] == pytest.approx(sorted(chances)[::-1][:2])


@pytest.mark.parametrize(("house", "expected"), [(1.0, [("A",)]), (0.0, [])])
def test_a_house_event_is_in_no_cut_set(house, expected):
    network = network_of(event("A", 0.1), event("H", house), gate("top", "and", "A", "H"))
    found = minimal_cut_sets(FaultTree(network), TOP, 5)
    assert ([cut.events for cut in found.most_probable], found.count) == (expected, len(expected))


def test_negation_has_no_cut_sets():
    network = network_of(event("A", 0.1), event("B", 0.1), gate("top", "xor", "A", "B"))
    assert minimal_cut_sets(FaultTree(network), TOP, 5) is None


def test_cut_sets_are_counted_past_64_bits():
    nodes = [event(f"e{number}", 0.5) for number in range(150)]
    nodes += [gate(f"g{n}", "or", *(f"e{3 * n + k}" for k in range(3))) for n in range(50)]
    nodes.append(gate("top", "and", *(f"g{number}" for number in range(50))))
    assert minimal_cut_sets(FaultTree(network_of(*nodes)), TOP, 1).count == 3**50


def test_a_deep_tree_needs_no_recursion():
    depth, nodes = 5000, [event("g0", 1e-6)]
    for level in range(1, depth + 1):
        is_or = level % 2
        nodes.append(event(f"e{level}", 1e-6 if is_or else 1 - 1e-6))
        nodes.append(gate(f"g{level}", "or" if is_or else "and", f"g{level - 1}", f"e{level}"))
    expected = 1e-6
    for _ in range(depth // 2):
        expected = (expected + 1e-6 - expected * 1e-6) * (1 - 1e-6)
    result = msbnlang.assess(network_of(*nodes), {f"g{depth}": "yes"})
    assert result.probability == pytest.approx(expected)
    assert result.cut_sets.count == depth // 2 + 1


def test_a_thousand_observations_do_not_underflow():
    names = [f"e{number}" for number in range(1000)]
    network = network_of(*(event(n, 0.01) for n in [*names, "A"]), gate("top", "and", "A", "e0"))
    seen = dict.fromkeys(names, "yes")
    answer = msbnlang.query(network, given=seen, targets=["top"])
    assert answer.log_evidence == pytest.approx(1000 * math.log(0.01))
    assert msbnlang.assess(network, TOP, seen).drivers[0].raw == pytest.approx(100)


def test_both_solvers_weigh_rows_of_roots_and_take_soft_findings():
    shift = node("Shift", [0.5, 0.3, 0.2], states=("a", "b", "c"))
    late = node("Late", [[0.9, 0.1], [0.6, 0.4], [0.3, 0.7]], ["Shift"])
    gates = [gate(f"G{at}", "or", "Late", "A") for at in range(2)]
    top = gate("Top", "and", "G0", "G1", "B")
    network = network_of(shift, late, node("A", [0.8, 0.2]), node("B", [0.4, 0.6]), *gates, top)
    seen = {"Top": {"no": 0.5, "yes": 3.0}, "B": {"no": 2.0, "yes": 1.0}}
    joint = enumerated(network, seen)
    codes = np.indices((3, 2)).reshape(2, -1).T
    for solver in (FaultTree(network), JunctionTrees(network)):
        logs = solver.log_likelihoods_of(["Shift", "A"], codes, seen)
        expected = posterior(network, joint, ["Shift", "A"]) * joint.sum()
        assert np.exp(logs) == pytest.approx(expected.ravel())
        assert solver.log_evidence(seen) == pytest.approx(np.log(joint.sum()))
        after = [enumerated(network, seen, {"Late": state}).sum() for state in ("no", "yes")]
        assert solver.relative_interventions(seen)["Late"] * joint.sum() == pytest.approx(after)


@pytest.mark.parametrize(("rounds", "unranked"), [(0, ""), (1, "Off"), (2, "Off On")])
def test_certain_events_become_constants_when_room_is_short(monkeypatch, rounds, unranked):
    for budget in ("_MOST_WITH_ALL", "_MOST_WITH_CERTAIN")[:rounds]:
        monkeypatch.setattr(certainty, budget, 0)
    events = [event("Off", 0), event("On", 1), event("A", 0.1), event("B", 0.2)]
    gates = [gate("G", "and", "Off", "B"), gate("H", "and", "On", "A"), gate("top", "or", "G", "H")]
    tree = FaultTree(network_of(*events, *gates))
    ratios = tree.relative_interventions(TOP)
    expected = {"Off": [1, 2.8], "On": [0, 1], "A": [0, 10], "B": [1, 1]}
    expected |= {name: [math.nan] * 2 for name in unranked.split()}
    assert tree.unranked(TOP) == set(unranked.split())
    assert all(ratios[name] == pytest.approx(expected[name], nan_ok=True) for name in expected)
    assert tree.marginals(["On"], TOP)["On"].tolist() == [0, 1]
    assert tree.probabilities(TOP, {"Off": np.eye(2)}, 2) == pytest.approx([0.1, 0.28])


def test_a_stalled_order_gives_way_to_the_next(monkeypatch):
    apply, stalled, released = construction._apply, threading.Event(), threading.Event()

    def stalling_once(*arguments):
        if not stalled.is_set():
            stalled.set()
            released.wait()
        return apply(*arguments)

    monkeypatch.setattr(construction, "_apply", stalling_once)
    monkeypatch.setattr(construction, "_STALL_SECONDS", 0.1)
    network = network_of(event("A", 0.1), event("B", 0.2), gate("top", "and", "A", "B"))
    try:
        assert FaultTree(network).probability(TOP) == pytest.approx(0.02)
    finally:
        released.set()


def test_a_budget_shrinks_to_the_memory_that_can_be_had():
    assert construction.affordable(2**10) == 2**10
    assert 2**10 < construction.affordable(2**50) < 2**50


@pytest.fixture
def aralia(shared):
    return lambda name: msbnlang.read(shared / "data" / "fault-trees" / f"{name}.xml")


def test_the_aralia_trees_agree_with_scram(shared, aralia):
    """All but das9701, which takes seconds. The benchmark checks that one too."""
    rows = list(csv.DictReader((shared / "data/fault-trees/scram.csv").read_text().splitlines()))
    assert len(rows) == 42
    for row in (row for row in rows if row["tree"] != "das9701"):
        answer = msbnlang.query(aralia(row["tree"]), targets=["r1"])
        expected = pytest.approx(float(row["probability"]), rel=5e-6, abs=0)
        assert answer.marginals["r1"]["yes"] == expected, row["tree"]


@pytest.mark.parametrize(
    ("name", "count"), [("chinese", 392), ("baobab1", 46_188), ("edfpa15r", 26_549)]
)
def test_cut_set_counts_agree_with_scram(aralia, name, count):
    assert msbnlang.assess(aralia(name), {"r1": "yes"}).cut_sets.count == count


def test_a_wide_tree_takes_evidence_and_interventions(aralia):
    network = aralia("edfpa15r")
    result = msbnlang.assess(network, {"r1": "yes"})
    driver = result.drivers[0]
    assert "not its gates" in result.notes[0]
    held = msbnlang.query(network, do={driver.variable: "yes"}, targets=["r1"])
    assert held.marginals["r1"]["yes"] == pytest.approx(driver.if_present)
    seen = msbnlang.query(network, given={"r1": "yes"})
    expected = driver.probability * driver.if_present / result.probability
    assert seen.marginals[driver.variable]["yes"] == pytest.approx(expected)


def test_a_tree_too_large_is_refused_by_name(aralia, monkeypatch):
    monkeypatch.setattr(construction, "_ROUNDS", [(2**15, 2, 2**14)])
    network = aralia("nus9601")
    with pytest.raises(InputError, match="nodes in a decision diagram"):
        msbnlang.query(network, targets=["r1"])
    with pytest.raises(InputError, match="nodes in a decision diagram"):
        msbnlang.assess(network, {"r1": "yes"})


def test_inner_gates_out_of_reach_are_left_out_unless_named(aralia, monkeypatch):
    network, seen = aralia("edfpa14r"), {"r1": "yes"}
    monkeypatch.setattr(fault_tree, "_MOST_FOR_MANY", 2**14)
    with pytest.warns(InputWarning, match="131 inner gates"):
        answer = msbnlang.query(network, given=seen)
    events = [name for name, node in network.nodes.items() if not node.parents]
    named = msbnlang.query(network, given=seen, targets=["r1", *events])
    assert answer.marginals == named.marginals
    with pytest.raises(InputError, match="all of these gates"):
        msbnlang.query(network, given=seen, targets=list(network.nodes))


@pytest.mark.parametrize("seed", range(10))
def test_tables_and_noisy_gates_in_diagrams_match_enumeration(seed):
    noisy = gate("N", "noisy_or", GateInput("V1", "a", 0.7), GateInput("V3", "b", 0.4), leak=0.1)
    top = gate("top", "atleast", "N", GateInput("V2", "b"), GateInput("V0", "a"), count=2)
    network = network_of(*by_hand.random_network(seed, 4).nodes.values(), noisy, top)
    soft = dict(zip(network.variables["V2"].states, (0.3, 2.0, 0.0), strict=False))
    query = Query(network, {}, tuple(network.nodes), ("V1", "N"))
    ours, theirs = (
        method(query, {"V2": soft, "N": "yes"}) for method in (by_diagrams, by_junction_trees)
    )
    assert ours.log_evidence == pytest.approx(theirs.log_evidence)
    assert ours.probabilities == pytest.approx(theirs.probabilities)
    assert ours.joint.table == pytest.approx(theirs.joint.table)
    chance, found = (
        by_hand.probability(network, TOP),
        FaultTree(network).relative_interventions(TOP),
    )
    for name in network.nodes.keys() - TOP.keys():
        states = network.variables[name].states
        after = [by_hand.probability(network, TOP, do={name: state}) for state in states]
        assert found[name] * chance == pytest.approx(after)


def test_a_wide_tree_may_have_a_few_tables(aralia):
    pure = aralia("edfpa14r")
    plain = msbnlang.assess(pure, {"r1": "yes"}, cut_sets=0)
    main = plain.drivers[0]
    weather = Variable("Weather", ("calm", "wet", "storm"))
    network = network_of(
        *(node for name, node in pure.nodes.items() if name != main.variable),
        Node(weather, table=np.array([[0.7, 0.2, 0.1]])),
        gate(main.variable, "noisy_or", GateInput("Weather", "storm", 0.5)),
    )
    result = msbnlang.assess(network, {"r1": "yes"})
    assert result.probability == pytest.approx(main.if_absent + 0.05 * main.birnbaum)
    storm = next(driver for driver in result.drivers if driver.label == "Weather = storm")
    assert storm.birnbaum == pytest.approx(0.5 * main.birnbaum)
    assert result.inspections
    assert result.explanation is None
    answer = msbnlang.query(network, given={"r1": "yes"}, targets=["Weather"])
    expected = 0.1 * storm.if_present / result.probability
    assert answer.marginals["Weather"]["storm"] == pytest.approx(expected)


def test_cases_on_a_wide_tree_share_one_diagram(aralia, monkeypatch):
    network, built = aralia("edfpa14r"), []
    events = {name: v for name, v in network.variables.items() if not network.parents[name]}
    codes = np.random.default_rng(0).choice(
        np.int16([-1, 0, 1]), (5, len(events)), p=[0.9, 0.08, 0.02]
    )
    monkeypatch.setattr(
        fault_tree,
        "build_diagram",
        lambda *job: built.append(job) or construction.build_diagram(*job),
    )
    answer = msbnlang.query(network, cases=Table(events, codes), targets=["r1"])
    assert len(built) == 1
    for row, case in zip(codes.tolist(), answer.cases, strict=True):
        do = {
            name: ("no", "yes")[code] for name, code in zip(events, row, strict=True) if code >= 0
        }
        held = msbnlang.query(network, do=do, targets=["r1"])
        assert case.probabilities == pytest.approx(held.probabilities)
