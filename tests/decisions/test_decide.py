"""Plans, against trying every plan and every outcome of its actions."""

import itertools
import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import msbnlang
from msbnlang.decisions import risks
from msbnlang.decisions.allocation import Knapsack, allocate
from msbnlang.diagnostics import InputError
from msbnlang.formats import render
from msbnlang.inference import solvers
from msbnlang.model.graphs.walks import ancestors
from tests.reliability import enumeration as by_hand
from tests.reliability.enumeration import event, fault_trees, gate, network_of, random_network

TOP = {"Top": "yes"}


def random_actions(network, seed, count=4):
    random, actions = np.random.default_rng(seed), {}
    for number in range(count):
        names = random.choice(list(network.nodes)[:-1], random.integers(1, 3), replace=False)
        do = {str(n): str(random.choice(network.variables[n].states)) for n in names}
        cost, success = int(random.integers(0, 8)), random.choice([1, 0.8, 0.5])
        actions[f"a{number}"] = msbnlang.action(do=do, cost=cost, success=success)
    return actions


def every_plan(network, actions, failure, loss, budget, seen=None):
    """Each legal plan's cost, probability and expected loss."""
    found = {}
    for size in range(len(actions) + 1):
        for plan in itertools.combinations(actions, size):
            taken = [actions[name] for name in plan]
            touched, cost = [n for a in taken for n in a.do], sum(a.cost for a in taken)
            if cost > budget or len(set(touched)) < len(touched):
                continue
            chance = 0
            for worked in itertools.product([True, False], repeat=size):
                pairs = list(zip(taken, worked, strict=True))
                if weight := math.prod(a.success if ok else 1 - a.success for a, ok in pairs):
                    do = {n: s for a, ok in pairs if ok for n, s in a.do.items()}
                    chance += weight * by_hand.probability(network, failure, seen, do)
            found[plan] = cost, chance, cost + loss * chance
    return found


def least(plans, budget=math.inf):
    return min(total for cost, _, total in plans.values() if cost <= budget)


def check(result, plans, budget):
    assert result.proved
    assert result.baseline.probability == pytest.approx(plans[()][1])
    assert result.best == result.frontier[-1]
    for plan in result.frontier:
        assert (plan.cost, plan.probability, plan.expected_loss) == pytest.approx(
            plans[plan.actions]
        )
    for money in range(budget + 1):
        ours = [plan for plan in result.frontier if plan.cost <= money][-1]
        assert ours.expected_loss == pytest.approx(least(plans, money))


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.integers(0, 20))
def test_the_best_plan_at_each_budget_matches_brute_force(seed, budget):
    network, failure = random_network(seed, 5), {"V4": "a"}
    actions = random_actions(network, seed)
    result = msbnlang.decide(network, failure, loss=100, budget=budget, actions=actions)
    plans = every_plan(network, actions, failure, 100, budget)
    check(result, plans, budget)
    unlimited = every_plan(network, actions, failure, 100, math.inf)
    for option in result.options:
        assert option.expected_loss == pytest.approx(unlimited[option.actions][2])
    changed = {name for action in actions.values() for name in action.do}
    for item in result.inspections:
        assert item.value >= 0
        if changed.isdisjoint(ancestors(network.parents, [item.variable])):
            informed = sum(
                chance * least(every_plan(network, actions, failure, 100, budget, case))
                for case in by_hand.assignments(network, [item.variable])
                if (chance := by_hand.probability(network, case))
            )
            assert item.value == pytest.approx(least(plans) - informed, abs=1e-7)


@given(fault_trees(), st.integers(0, 10**6), st.booleans())
def test_fault_trees_by_either_engine(network, seed, by_diagrams):
    actions, failure = random_actions(network, seed, 3), {"top": "yes"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(solvers, "prefers_diagrams", lambda *_: by_diagrams)
        result = msbnlang.decide(network, failure, loss=100, budget=12, actions=actions)
    check(result, every_plan(network, actions, failure, 100, 12), 12)


@given(st.integers(0, 10**6))
def test_what_is_seen_averages_out_to_what_was_expected(seed):
    """So a finding below an action, which has two copies, keeps the action's meaning."""
    network, failure = random_network(seed, 5), {"V4": "a"}
    actions, mixed = random_actions(network, seed, 2), {"a0": 0, "a1": 0}
    for case in by_hand.assignments(network, ["V3"]):
        if chance := by_hand.probability(network, case):
            result = msbnlang.decide(network, failure, loss=1, actions=actions, given=case)
            expected = by_hand.probability(network, failure, case)
            assert result.baseline.probability == pytest.approx(expected)
            for option in result.options:
                mixed[option.action] += chance * option.probability
    plans = every_plan(network, actions, failure, 1, math.inf)
    assert mixed == pytest.approx({name: plans[(name,)][1] for name in actions})


def test_a_fault_that_was_seen_stays_if_the_repair_fails():
    network = network_of(event("Leak", 0.1), gate("Top", "or", "Leak"))
    repair = {"Mend": msbnlang.action(do={"Leak": "no"}, cost=30, success=0.75)}
    seen = msbnlang.decide(network, TOP, loss=100, actions=repair, given={"Leak": "yes"})
    assert (seen.baseline.probability, seen.best.probability) == pytest.approx((1, 0.25))
    blind = msbnlang.decide(network, TOP, loss=100, actions=repair)
    assert blind.best.actions == ()
    assert render(blind, "csv", "plan")["csv"].splitlines()[1].startswith(b",0,")
    assert "No plan saves more than it costs" in blind.conclusion
    assert blind.inspections[0].value == pytest.approx(0.1 * (75 - 30))
    assert blind.inspections[0].plans == {"no": (), "yes": ("Mend",)}


def test_actions_that_help_only_together():
    network = network_of(*(event(n, 1.0) for n in "ABC"), gate("Top", "or", *"ABC"))
    actions = [msbnlang.action(do={n: "no"}, cost=0.1, name=n) for n in "ABC"]
    result = msbnlang.decide(network, TOP, loss=10, budget=0.3, actions=actions)
    assert [option.saving for option in result.options] == pytest.approx([-0.1] * 3)
    assert (result.best.actions, result.best.cost) == (("A", "B", "C"), 0.3)


def test_a_search_that_is_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(risks, "_MOST_PLANS", 2**12)
    chances = np.random.default_rng(0).uniform(0.01, 0.05, 30)
    names = [f"E{number}" for number in range(30)]
    network = network_of(*map(event, names, chances), gate("Top", "or", *names))
    actions = {name: msbnlang.action(do={name: "no"}, cost=1) for name in names}
    result = msbnlang.decide(network, TOP, loss=1000, budget=10, actions=actions)
    assert set(result.best.actions) == {names[at] for at in np.argsort(-chances)[:10]}
    assert not result.proved
    assert "too many plans to prove" in result.conclusion


@given(st.integers(0, 10**6))
def test_a_budget_is_shared_among_assets_as_by_brute_force(seed):
    random = np.random.default_rng(seed)
    costs = np.append(0, random.integers(0, 9, 3)).astype(float)
    knapsack = Knapsack(costs, random.uniform(0, 30, (4, 4)).round(), random.integers(4, size=5))
    budget = float(random.integers(0, 25))

    def total(chosen):
        return (costs[chosen] + knapsack.risks[knapsack.kinds, chosen]).sum()

    every = map(list, itertools.product(range(4), repeat=5))
    chosen, proved = allocate(knapsack, budget)
    assert proved
    assert costs[chosen].sum() <= budget
    assert total(chosen) == pytest.approx(min(total(c) for c in every if costs[c].sum() <= budget))


UNIT = """
var Wear, Trip: {no, yes}
var Temp: {normal, hot} cuts [70]
network unit {
  cpt Temp = [0.8, 0.2]
  cpt Wear | Wear[-1] { no: [0.98, 0.02]  yes: [0.1, 0.9] }
  cpt Trip = noisy_or(Wear: 0.2, Temp = hot: 0.1)
}
"""


def test_an_action_is_taken_at_every_step_of_a_dynamic_network(write):
    steps = """
    action Service { do = {Wear: no}  cost = 5  success = 0.5  description = "Service it daily" }
    action Cool { do = {Temp: {normal: 0.9, hot: 0.1}}  cost = 1 }
    action Chill { do = {Temp: 40}  cost = 50 }
    decide plan { network = unit  failure = {Trip: yes}  loss = 1000 }
    """
    result = msbnlang.run(write("unit.msbn", UNIT + steps))["plan"]

    def trip(worn, hot):
        return 1 - (1 - 0.2 * worn) * (1 - 0.1 * hot)

    assert result.baseline.probability == pytest.approx(trip(0.02 / 0.12, 0.2))
    assert result.best.actions == ("Service", "Cool")
    assert result.best.probability == pytest.approx(trip(0.01 / (0.01 + 0.55), 0.1))
    assert result.option("Chill").probability == pytest.approx(trip(0.02 / 0.12, 0))
    assert "Service it daily; Cool" in result.conclusion
    document = json.loads(render(result, "json", "plan")["json"])
    assert {"actions", "cost", "probability", "expected_loss"} <= document["best"].keys()
    assert render(result, "png", "plan")["png"].startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ("action A { do = {Waer: no} }", r":9:18: .*unknown variable `Waer`"),
        ("action A { do = {Wear: nope} }", "has no state `nope`"),
        ("action A { do = {Wear[-1]: no} }", "is in the past"),
        ("action A { do = {} }", "at least one variable"),
        ("", "no action to choose from"),
    ],
)
def test_checking_finds_a_bad_action(write, steps, message):
    decide = "\ndecide plan { network = unit  failure = {Trip: yes}  loss = 1 }"
    with pytest.raises(InputError, match=message):
        msbnlang.run(write("unit.msbn", UNIT + steps + decide))
