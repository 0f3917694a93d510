"""Long, wide, tiny and impossible."""

import math
import tracemalloc
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from pytest import approx

from msbnlang import write
from msbnlang.diagnostics import InputError, InputWarning
from msbnlang.inference.engine import CompiledNetwork, ImpossibleEvidence, TooWide, work_of
from msbnlang.model.network import Network
from msbnlang.model.results.answer import CaseAnswers
from msbnlang.model.table import Table
from msbnlang.steps.query import query
from tests.inference.networks import (
    enumerated,
    gate,
    grid,
    network_of,
    node,
    posterior,
    random_evidence,
    random_network,
)


def hub(children, table):
    return network_of(
        node("Hub", [0.5, 0.5]), *(node(f"S{i}", table, ["Hub"]) for i in range(children))
    )


def test_a_hundred_children_need_no_joint_table():
    marginals = query(hub(100, [0.9, 0.1, 0.2, 0.8]), given={"S1": "yes"}).marginals
    assert (marginals["Hub"]["yes"], marginals["S2"]["yes"]) == approx((8 / 9, 13 / 18), abs=1e-14)


def test_a_thousand_conflicting_extremes_cancel():
    network = hub(1001, [1 - 1e-6, 1e-6, 1e-6, 1 - 1e-6])
    evidence = {f"S{i}": "yes" if i <= 500 else "no" for i in range(1001)}
    log_evidence = 500 * math.log(1e-6 * (1 - 1e-6)) + math.log(0.5)
    answer, compiled = query(network, given=evidence, explain=True), CompiledNetwork(network)
    logs, by_row = compiled.case_marginals(np.array([[-1] + [1] * 501 + [0] * 500]), ["Hub"])
    assert [answer.log_evidence, compiled.log_evidence(evidence), logs[0]] == approx(
        [log_evidence] * 3, rel=1e-12
    )
    found = [
        answer.marginals["Hub"]["no"],
        compiled.marginals(["Hub"], evidence)["Hub"][0],
        by_row["Hub"][0, 0],
    ]
    assert found == approx([1e-6] * 3, rel=1e-9)
    assert answer.explanation.states["Hub"] == "yes"


def test_a_chain_of_a_hundred_thousand_variables():
    table = np.array([[0.9, 0.1], [0.3, 0.7]])
    links = (node(f"X{i}", table, [f"X{i - 1}"]) for i in range(1, 100_000))
    evidence = {f"X{i}": "yes" for i in range(0, 100_000, 10)}
    answer = query(network_of(node("X0", [0.5, 0.5]), *links), given=evidence)
    ten_steps = np.linalg.matrix_power(table, 10)[1, 1]
    assert answer.log_evidence == approx(math.log(0.5) + 9_999 * math.log(ten_steps), rel=1e-12)
    assert answer.marginals["X99991"]["yes"] == approx(0.7, abs=1e-10)


@pytest.mark.parametrize("rare", [1e-13, 1e-150])
def test_tiny_probabilities_keep_their_digits(rare):
    events = [node(name, [1 - rare, rare]) for name in "ABC"]
    network = network_of(
        *events, node("Any", gate=gate("or", "ABC")), node("Two", gate=gate("and", "AB"))
    )
    marginals = query(network).marginals
    assert marginals["Any"]["yes"] == approx(3 * rare - 3 * rare**2, rel=1e-14, abs=0)
    assert marginals["Two"]["yes"] == approx(rare**2, rel=1e-14, abs=0)
    assert query(network, given={"Two": "yes"}).marginals["C"]["yes"] == approx(
        rare, rel=1e-12, abs=0
    )


def test_a_gate_of_a_hundred_inputs_shows_no_helpers():
    causes = {f"C{i}": 0.001 * (1 + i % 7) + 1e-6 * i for i in range(100)}
    top = node("Top", gate=gate("noisy_or", causes, 0.8, leak=1e-4))
    network = network_of(*(node(name, [1 - p, p]) for name, p in causes.items()), top)
    answer = query(network, given={"Top": "yes"}, explain=True)
    assert list(answer.marginals) == list(answer.explanation.states) == list(network.nodes)
    quiet = (1 - 1e-4) * math.prod(1 - 0.8 * p for p in causes.values())
    assert answer.log_evidence == approx(math.log(1 - quiet))
    on = [name for name, state in answer.explanation.states.items() if state == "yes"]
    assert on == [max(causes, key=causes.get), "Top"]


@pytest.mark.parametrize(("chance", "strength"), [(0.01, 0.8), (0.45, 0.01), (0.6, 0.5)])
def test_equal_inputs_of_a_noisy_or_are_explained(chance, strength):
    names = [f"C{i}" for i in range(300)]
    top = node("Top", gate=gate("noisy_or", names, strength))
    network = network_of(*(node(name, [1 - chance, chance]) for name in names), top)
    answer = query(network, given={"Top": "yes"}, explain=True)
    best = max(
        on * math.log(chance)
        + (300 - on) * math.log1p(-chance)
        + math.log1p(-((1 - strength) ** on))
        for on in range(1, 301)
    )
    assert answer.explanation.log_probability == approx(best - answer.log_evidence)


@pytest.mark.parametrize("inputs", [4, 13])
@pytest.mark.parametrize("seed", range(6))
def test_an_explanation_sums_over_the_ways_a_noisy_or_fires(inputs, seed):
    random = np.random.default_rng(seed)
    causes = [node(f"C{i}", [1 - p, p]) for i, p in enumerate(random.uniform(0.3, 0.6, inputs))]
    top = node("Top", gate=gate("noisy_or", [f"C{i}" for i in range(inputs)], 0.2, leak=0.01))
    network = network_of(*causes, top, node("Alarm", [0.9, 0.1, 0.2, 0.8], ["Top"]))
    evidence = [{"Top": "yes"}, {"Alarm": "yes", "C1": "no"}, {}][seed % 3]
    joint, best = (
        enumerated(network, evidence),
        query(network, given=evidence, explain=True).explanation,
    )
    assert best.probability == approx(joint.max() / joint.sum(), rel=1e-11)
    assert joint[tuple(int(state == "yes") for state in best.states.values())] == approx(
        joint.max()
    )


@given(st.integers(0, 10**6))
def test_the_conflict_named_is_a_smallest(seed):
    network = random_network(seed, zeros=0.6)
    evidence = random_evidence(network, seed, 0.8, 0.1)

    def clash(names):
        return enumerated(network, {name: evidence[name] for name in names}).sum() == 0

    assume(clash(evidence))
    with pytest.raises(ImpossibleEvidence) as raised:
        CompiledNetwork(network).marginals(given=evidence)
    assert clash(raised.value.conflict)
    assert not any(map(clash, combinations(evidence, len(raised.value.conflict) - 1)))


def test_an_impossible_case_is_named_by_its_row():
    network = network_of(node("A", [0.5, 0.5]), node("B", [1, 0, 0, 1], ["A"]))
    cases = Table(network.variables, np.array([[0, 0], [1, -1], [1, 0]], np.int16))
    with pytest.raises(InputError, match=r"row 3 of `cases`.*`A = yes` and `B = no` cannot"):
        query(network, cases=cases)
    with pytest.raises(InputError, match=r"row 2 of `cases`: `A = yes` contradicts `given`"):
        query(network, cases=cases, given={"A": "no"})


def test_evidence_against_an_intervention_is_impossible():
    with pytest.raises(InputError, match="`Hub = yes` cannot happen after doing `Hub = no`"):
        query(hub(1, [0.9, 0.1, 0.2, 0.8]), given={"Hub": "yes"}, do={"Hub": "no"})


@pytest.mark.parametrize("side", [22, 40])
def test_a_wide_network_is_refused_before_allocating(side):
    network = grid(side)
    assert work_of(network) == math.inf
    tracemalloc.start()
    try:
        with pytest.raises(TooWide, match=r"(?s)too wide.*\d,\d\d\d.*`samples = "):
            query(network)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()
    assert query(network, targets=["G5_5"]).marginals["G5_5"]["yes"] == approx(0.3)
    estimate = query(network, samples=2000)
    assert estimate.marginals["G21_21"]["yes"] == approx(0.3, abs=0.05)


def test_sampling_errors_are_the_size_they_claim():
    network = random_network(3, variables=10)
    evidence = random_evidence(network, 2, 0.3, 0.2)
    exact = query(network, given=evidence, joint=["V0", "V1"])
    estimates = [
        query(network, given=evidence, joint=["V0", "V1"], samples=4000, seed=s) for s in range(40)
    ]
    misses = np.array([estimate.probabilities - exact.probabilities for estimate in estimates])
    errors = np.array([estimate.sampling.errors for estimate in estimates])
    assert not misses[errors == 0].any()
    assert 0.8 < np.std(misses[errors > 0] / errors[errors > 0]) < 1.2
    assert np.mean([each.log_evidence for each in estimates]) == approx(
        exact.log_evidence, abs=0.02
    )
    assert estimates[0].joint.table == approx(exact.joint.table, abs=0.05)
    assert exact.sampling is None


def test_sampling_says_when_it_has_little_or_nothing_to_go_on():
    network = network_of(node("A", [0.99, 0.01]), node("B", [1, 0, 0, 1], ["A"]))
    with pytest.warns(InputWarning, match="worth only"):
        query(network, given={"B": "yes"}, samples=1000)
    with pytest.raises(InputError, match="none of 1,000 samples"):
        query(network, given={"A": "no", "B": "yes"}, samples=1000)


def test_nothing_asked_and_nothing_there():
    assert query(Network({}), explain=True).document()["marginals"] == {}
    assert CompiledNetwork(Network({})).marginals() == {}
    lone = network_of(node("One", [1], states=("only",)), node("B", [0.25, 0.75], ["One"]))
    assert query(lone, targets=[], given={"B": "no"}).log_evidence == approx(math.log(0.25))
    assert query(lone).marginals["One"] == {"only": 1}
    assert (
        list(
            query(lone, cases=Table(lone.variables, np.empty((0, 2), np.int16))).document()["cases"]
        )
        == []
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda c: c.marginals(["Hib"]), "did you mean `Hub`"),
        (lambda c: c.marginals(given={"Hub": 1}), "has no state `1`"),
        (lambda c: c.marginals(given={"Hub": {"no": 1}}), "leaves out `yes`"),
        (lambda c: c.marginals(given={"Hub": {"no": 0, "yes": 0}}), "rules out every state"),
        (lambda c: c.marginals(given={"Hub": {"no": -1, "yes": 2}}), "at least 0"),
        (lambda c: c.marginals(do={"Hub": {"no": 1, "yes": 2}}), "not a probability"),
        (lambda c: c.joint(["Hub", "Hub"]), "twice"),
        (lambda c: c.set_tables({"Hub": np.ones((2, 2))}), "shape"),
        (lambda c: c.log_likelihoods(np.array([[2, 0]])), "state indices"),
    ],
)
def test_bad_calls_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call(CompiledNetwork(hub(1, [0.9, 0.1, 0.2, 0.8])))


def test_a_conflict_of_a_thousand_findings_leaves_out_the_bystander():
    names = [f"C{i}" for i in range(1000)]
    causes = (node(name, [0.5, 0.5]) for name in [*names, "Spare"])
    network = network_of(*causes, node("Top", gate=gate("or", names)))
    evidence = {**dict.fromkeys([*names, "Spare"], "no"), "Top": "yes"}
    with pytest.raises(ImpossibleEvidence) as raised:
        CompiledNetwork(network).marginals(given=evidence)
    assert raised.value.conflict == (*names, "Top")


@pytest.mark.parametrize("ask", [query, CompiledNetwork.marginals], ids=["query", "compiled"])
def test_gates_take_interventions_and_evidence(ask):
    causes = [node(name, [0.7, 0.3]) for name in "ABCD"]
    gates = [
        node("Vote", gate=gate("atleast", "ABCD", count=2)),
        node("Top", gate=gate("noisy_or", ["A", "B", "Vote"], 0.6)),
    ]
    network = network_of(*causes, *gates)
    for do in ({}, {"Vote": "yes"}, {"B": "no"}):
        expected = posterior(network, enumerated(network, {"Top": "yes"}, do), ["A"])
        found = ask(
            network if ask is query else CompiledNetwork(network), given={"Top": "yes"}, do=do
        )
        assert (found.probabilities[:2] if ask is query else found["A"]) == approx(
            expected, rel=1e-13
        )


def test_cases_about_other_variables_draw_a_warning():
    cases = Table(network_of(node("Other")).variables, np.zeros((2, 1), np.int16))
    with pytest.warns(InputWarning, match="no cell of `cases`"):
        query(hub(1, [0.9, 0.1, 0.2, 0.8]), cases=cases)


def test_soft_evidence_may_be_a_list_in_the_order_of_the_states():
    network = hub(1, [0.9, 0.1, 0.2, 0.8])
    named = query(network, given={"Hub": {"no": 0.2, "yes": 0.8}})
    for listed in ([0.2, 0.8], np.array([0.2, 0.8])):
        assert query(network, given={"Hub": listed}).marginals == named.marginals
    assert query(network, given={"Hub": [3, 3]}).log_evidence == approx(math.log(3))
    with pytest.raises(InputError, match="a likelihood for each of `no` and `yes`"):
        query(network, given={"Hub": [0.2, 0.3, 0.5]})
    with pytest.raises(InputError, match="could be states"):
        query(network, given={"Hub": ["no", "yes"]})


@pytest.mark.parametrize("ending", ["json", "csv"])
def test_answers_for_many_cases_are_written_as_a_stream(tmp_path, monkeypatch, ending):
    monkeypatch.setattr("msbnlang.model.results.answer._CELLS_AT_ONCE", 1000)
    one = query(hub(49, [0.9, 0.1, 0.2, 0.8]))

    def peak(rows):
        numbers = np.broadcast_to(one.probabilities, (rows, len(one.probabilities)))
        many = replace(one, cases=CaseAnswers(one.targets, numbers, np.zeros(rows)))
        tracemalloc.start()
        write(many, tmp_path / f"answer.{ending}")
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    peak(1)
    assert peak(1200) < 1.5 * peak(400)
    assert (tmp_path / f"answer.{ending}").read_text().count("\n") > 400


def test_the_shortest_of_several_conflicts_is_named():
    events = [node(name, [0.5, 0.5]) for name in "ABD"]
    gates = [node("Any", gate=gate("or", "AB")), node("Copy", gate=gate("or", "D"))]
    for order in ("A B Any D Copy", "D Copy A B Any"):
        seen = {name: "no" if len(name) == 1 else "yes" for name in order.split()}
        with pytest.raises(InputError) as refusal:
            query(network_of(*events, *gates), given=seen)
        assert refusal.value.conflict == ("D", "Copy")


@pytest.mark.filterwarnings("ignore:.*samples are worth")
def test_sampling_weighs_its_batches_alike_when_a_heavier_draw_comes_late(monkeypatch):
    monkeypatch.setattr("msbnlang.inference.weighting._BATCH_CELLS", 4)
    network = network_of(node("A", [0.98, 0.02]), node("B", [0.999, 0.001, 0.1, 0.9], ["A"]))
    answer = query(network, given={"B": "yes"}, samples=1000)
    assert answer.marginals["A"]["yes"] == approx(0.018 / 0.01898, abs=0.03)
    assert math.exp(answer.log_evidence) == approx(0.01898, rel=0.5)
