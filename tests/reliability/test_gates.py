import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm
from scipy.stats import binom, weibull_min

import msbnlang
from msbnlang.diagnostics import InputError
from msbnlang.model.gates import expand_gates, on_state, table_of, with_gate
from msbnlang.model.network import Estimate, Gate, GateInput, Node
from msbnlang.model.sectioning import Sectioning
from msbnlang.model.uncertainty.coefficients import coefficients, redrawn_gate
from msbnlang.model.variable import Variable
from tests.reliability import enumeration as by_hand
from tests.reliability.enumeration import FLAG, event, gate, network_of

LEVEL = Node(Variable("Level", ("low", "mid", "high")), table=np.array([[0.5, 0.3, 0.2]]))
ROOTS = [event("A", 0.1), event("B", 0.4), event("C", 0.7), LEVEL]
LITERALS = [(node.variable.name, state) for node in ROOTS for state in node.variable.states]


@st.composite
def single_gates(draw):
    kind = draw(st.sampled_from(["and", "or", "not", "xor", "atleast", "noisy_or"]))
    share = st.sampled_from([0, 0.2, 0.9, 1]) if kind == "noisy_or" else st.just(1.0)
    picks = draw(
        st.lists(st.sampled_from(LITERALS), min_size=1, max_size=1 if kind == "not" else 6)
    )
    inputs = [GateInput(*pick, draw(share)) for pick in picks]
    settings = {"leak": draw(share)} if kind == "noisy_or" else {}
    if kind == "atleast":
        settings["count"] = draw(st.integers(1, len(inputs)))
    states = draw(st.sampled_from([FLAG, FLAG[::-1]]))
    return network_of(*ROOTS, gate("Top", kind, *inputs, states=states, **settings))


@given(single_gates())
def test_a_gate_and_its_chain_mean_what_the_definition_says(network):
    node, table, expanded = network.nodes["Top"], table_of(network, "Top"), expand_gates(network)
    for row, case in zip(table, by_hand.assignments(network, node.parents), strict=True):
        on = pytest.approx(float(by_hand.chance_on(node.gate, case)))
        assert row[node.variable.states.index("yes")] == on
        assert row.sum() == pytest.approx(1)
        assert by_hand.probability(expanded, {"Top": "yes"}, do=case) == on


def wide(kind, **settings):
    events = [event(f"E{number}", 0.03) for number in range(100)]
    strength = 0.5 if kind == "noisy_or" else 1.0
    inputs = [GateInput(node.variable.name, "yes", strength) for node in events]
    return network_of(*events, gate("Top", kind, *inputs, **settings))


def binomial_tail(least):
    return sum(math.comb(100, k) * 0.03**k * 0.97 ** (100 - k) for k in range(least, 101))


@pytest.mark.parametrize(
    ("kind", "settings", "expected"),
    [
        ("or", {}, 1 - 0.97**100),
        ("and", {}, 0.03**100),
        ("xor", {}, (1 - 0.94**100) / 2),
        ("atleast", {"count": 3}, binomial_tail(3)),
        ("atleast", {"count": 98}, binomial_tail(98)),
        ("noisy_or", {"leak": 0.01}, 1 - 0.99 * 0.985**100),
    ],
)
def test_a_hundred_inputs_cost_a_hundred_small_tables(kind, settings, expected):
    network = wide(kind, **settings)
    expanded = expand_gates(network)
    assert len(expanded.nodes) <= 200
    assert max(node.table.size for node in expanded.nodes.values()) <= 32
    for form in (network, expanded):
        found = msbnlang.query(form, targets=["Top"]).marginals["Top"]["yes"]
        assert found == pytest.approx(expected, rel=1e-11, abs=0)


def test_a_wide_gate_is_not_written_out():
    with pytest.raises(InputError, match="the gate `Top`, written as one table"):
        table_of(wide("or"), "Top")


def test_a_tiny_rate_keeps_its_digits():
    network = network_of(gate("Pump", "exponential", rate=1e-20, time=2))
    assert table_of(network, "Pump")[0, 1] == pytest.approx(2e-20, rel=1e-15, abs=0)


def test_helpers_join_the_subnet_of_their_gate():
    network = network_of(*ROOTS, gate("Top", "or", "A", "B", "C"))
    sectioning = Sectioning({"One": ("Level", "A"), "Two": ("A", "B", "C", "Top")})
    expanded = expand_gates(replace(network, sectioning=sectioning))
    assert set(expanded.sectioning.subnets["Two"]) == expanded.nodes.keys() - {"Level"}


@pytest.mark.parametrize(
    ("states", "on"),
    [(("Failed", "ok"), "Failed"), (("1", "0"), "1"), (("up", "down"), None), (("yes", "1"), None)],
)
def test_on_is_never_guessed_from_position(states, on):
    assert on_state(Variable("X", states)) == on


def test_a_wide_vote_shares_one_table_among_its_inputs():
    names = [f"e{number}" for number in range(2000)]
    vote = by_hand.gate("top", "atleast", *names, count=500)
    network = by_hand.network_of(*(by_hand.event(name, 0.1) for name in names), vote)
    helpers = [node for node in expand_gates(network).nodes.values() if node.variable.hidden]
    assert len(helpers) == 1998
    assert all(np.shares_memory(node.table, helpers[-1].table) for node in helpers[1:])


def test_timed_gates_agree_with_their_definitions():
    weibull = network_of(gate("Fan", "weibull", shape=2, scale=10000, time=5000))
    assert table_of(weibull, "Fan")[0, 1] == pytest.approx(weibull_min(2, scale=10000).cdf(5000))
    pump = network_of(gate("Pump", "repairable", rate=0.001, repair=0.1, time=20))
    chain = expm(20 * np.array([[-0.001, 0.001], [0.1, -0.1]]))
    assert table_of(pump, "Pump")[0] == pytest.approx(chain[0])


def logistic_node(variable, inputs, base, on=None):
    made = Gate("logistic", on or variable.states[-1], tuple(inputs), base=base)
    return Node(variable, made.parents, gate=made)


@pytest.mark.parametrize("states", [FLAG, FLAG[::-1]])
def test_each_factor_of_a_logistic_gate_multiplies_the_odds(states):
    inputs = [
        GateInput("A", "yes", 2),
        GateInput("Level", "high", 4.5),
        GateInput("A", "yes", 3, together=(("B", "no"),)),
    ]
    base = tuple(0.2 if state == "yes" else 0.8 for state in states)
    network = network_of(*ROOTS, logistic_node(Variable("Top", states), inputs, base, "yes"))
    cases = by_hand.assignments(network, network.parents["Top"])
    for row, case in zip(table_of(network, "Top"), cases, strict=True):
        on = [i.strength for i in inputs if all(case[n] == state for n, state in i.conditions)]
        odds = 0.25 * math.prod(on)
        assert row[states.index("yes")] == pytest.approx(odds / (1 + odds))
        assert row.sum() == pytest.approx(1)


def test_a_factor_moves_an_ordered_variable_toward_its_last_state():
    node = logistic_node(LEVEL.variable, [GateInput("A", "yes", 4)], (0.5, 0.3, 0.2))
    table = table_of(network_of(ROOTS[0], node), "Level")
    assert table == pytest.approx(np.array([[0.5, 0.3, 0.2], [0.2, 0.3, 0.5]]))


@pytest.mark.parametrize(("factors", "error"), [([2.0] * 40, 1e-9), ([1.37, 2.9] * 40, 0.01)])
def test_a_wide_logistic_gate_is_a_chain(factors, error):
    events = [event(f"E{number}", 0.05) for number in range(len(factors))]
    inputs = [GateInput(f"E{number}", "yes", factor) for number, factor in enumerate(factors)]
    network = network_of(*events, logistic_node(Variable("Top", FLAG), inputs, (0.99, 0.01)))
    odds, chances = np.array(1 / 99), np.array(1.0)
    for factor in set(factors):
        counts = np.arange(41)
        odds = np.multiply.outer(odds, factor**counts)
        chances = np.multiply.outer(chances, binom(40, 0.05).pmf(counts))
    found = msbnlang.query(network, targets=["Top"]).marginals["Top"]["yes"]
    assert found == pytest.approx((chances * odds / (1 + odds)).sum(), rel=error)


@pytest.mark.parametrize("settings", [{"leak": 0.1}, {"base": (0.9, 0.1)}])
def test_a_learned_gate_has_its_support_and_a_posterior(settings):
    estimate = Estimate(tuple(map(tuple, np.eye(3) / 100)), ((0, 0), (1, 0)), (30.0, 5.0))
    inputs = (GateInput("A", "yes", 0.5), GateInput("B", "yes", 0.25))
    kind = "noisy_or" if "leak" in settings else "logistic"
    made = Gate(kind, "yes", inputs, estimate=estimate, **settings)
    variables, top = network_of(*ROOTS).variables, Variable("Top", FLAG)
    node = with_gate(Node(top, ("B", "A")), made, variables)
    assert node.support.tolist() == [30, 5, 0, 0]
    random = np.random.default_rng(0)
    draws = [coefficients(redrawn_gate(node, variables, random).gate, top) for _ in range(200)]
    assert np.mean(draws, axis=0) == pytest.approx(coefficients(made, top), abs=0.03)
    assert np.std(draws, axis=0) == pytest.approx([0.1] * 3, abs=0.02)
