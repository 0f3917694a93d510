"""Which assets of a fleet to treat, and how."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import compress, product

import numpy as np

from msbnlang import limits
from msbnlang.arrays import Floats, Indices
from msbnlang.decisions.allocation import Knapsack, allocate
from msbnlang.decisions.deciding import assembled, plan_of, with_intervals
from msbnlang.decisions.risks import DecisionProblem
from msbnlang.decisions.search import Plans
from msbnlang.diagnostics import refuse
from msbnlang.forecasting.chain import Chain, Question
from msbnlang.forecasting.fleet import Fleet, fleet_of
from msbnlang.forecasting.outlook import run
from msbnlang.model.results.decision import Decision, Plan, Treatment
from msbnlang.model.table import Table
from msbnlang.reliability.steady import delays

_BUDGETS = 20


def decide_for_fleet(
    problem: DecisionProblem, history: Table, bootstrap: int | None, seed: int
) -> Decision:
    """Each action may be taken on each asset, at its cost each time."""
    fleet, choices, limit = (
        fleet_of(history, problem.network.timeline),
        problem.choices,
        limits.ASSET_PLANS,
    )
    if (plans := choices.every_plan(limit.most)) is None:
        message = f"these actions pass the limit of {limit.most:,} {limit.what}"
        raise refuse(message, "list fewer `actions`")
    lags = delays(problem.network, problem.failure)
    acted_on = (lags.get(name, ()) for action in problem.actions for name in action.do)
    problem = replace(problem, delay=max((lag for own in acted_on for lag in own), default=0))
    limits.ANSWER_CELLS.enforce(
        fleet.sizes.sum() * len(plans), "this choice", "list fewer `actions`"
    )
    # A row with a count is that many units, each of which may be treated.
    units = np.repeat(np.arange(len(fleet)), np.ceil(fleet.sizes).astype(int))
    every = np.concatenate([plans, np.eye(len(problem.actions), dtype=bool)])
    costs, chances = every @ choices.costs, _chances(problem, fleet, every, seed)
    risks, kinds = np.unique(problem.loss * chances, axis=0, return_inverse=True)

    def knapsack(columns: Sequence[int]) -> Knapsack:
        return Knapsack(costs[columns], risks[:, columns], kinds.ravel()[units])

    whole = knapsack(list(range(len(plans))))
    best, proved = allocate(whole, choices.budget)
    alone = (at * _alone(knapsack([0, at]), choices.budget) for at in range(len(plans), len(every)))
    allotments = [np.zeros_like(best), *alone, *_frontier(whole, best)]
    stake, usual = problem.loss * len(units), chances[units, 0].mean()

    def described(chosen: Indices) -> Plan:
        names, chance = problem.names(every[chosen].max(axis=0)), chances[units, chosen].mean()
        return plan_of(names, costs[chosen].sum(), float(chance), usual, stake)

    def treatments(labels: Sequence[str]) -> Iterator[Treatment]:
        for asset, at in zip(units[best > 0], best[best > 0], strict=True):
            before, after = chances[asset, [0, at]].tolist()
            plan = plan_of(problem.names(every[at]), costs[at], after, before, problem.loss)
            yield Treatment(labels[asset], plan.actions, plan.cost, before, after, plan.saving)

    again = partial(_mean_chances, fleet, units, every, allotments, seed)
    found, uncertainty = with_intervals(
        [*map(described, allotments)], problem, again, stake, bootstrap, seed
    )
    when = (
        f"step {problem.delay + 1}, when all the actions have taken effect"
        if problem.delay
        else "the next step"
    )
    return replace(
        assembled(problem, found, proved, uncertainty),
        assets=tuple(sorted(treatments(fleet.labels), key=lambda item: (-item.saving, item.asset))),
        notes=(f"The figures are for {when}.",),
    )


def _chances(problem: DecisionProblem, fleet: Fleet, plans: Plans, seed: int) -> Floats:
    """(assets, plans): a forecast for each set of actions that may take effect, mixed."""
    actions = problem.actions

    @cache
    def forecast(working: tuple[int, ...]) -> Floats:
        do = {name: to for at in working for name, to in actions[at].do.items()}
        given = {name: seen for name, seen in problem.given.items() if name not in do}
        question = Question(problem.failure, problem.delay + 1, given, do, at_last_step=True)
        return run(Chain(problem.network, question, fleet), [seed]).outlook.by_asset

    chances = np.zeros((len(fleet), len(plans)))
    for column, plan in enumerate(plans):
        taken = np.flatnonzero(plan).tolist()
        outcomes = ([(True, actions[at].success), (False, 1 - actions[at].success)] for at in taken)
        for outcome in product(*outcomes):
            if weight := math.prod(chance for _, chance in outcome):
                working = compress(taken, (works for works, _ in outcome))
                chances[:, column] += weight * forecast(tuple(working))
    return chances


def _mean_chances(
    fleet: Fleet,
    units: Indices,
    plans: Plans,
    allotments: Sequence[Indices],
    seed: int,
    problem: DecisionProblem,
) -> Floats:
    used, places = np.unique(allotments, return_inverse=True)
    chances = _chances(problem, fleet, plans[used], seed)
    return np.asarray(chances[units, places.reshape(len(allotments), -1)].mean(axis=1))


def _alone(knapsack: Knapsack, budget: float) -> Indices:
    """One action, on the assets where it pays, as far as the budget goes; else on the best one."""
    treated, gains = allocate(knapsack, budget)[0], knapsack.risks[:, 0] - knapsack.risks[:, 1]
    treated[gains[knapsack.kinds].argmax()] |= not treated.any()
    return treated


def _frontier(knapsack: Knapsack, best: Indices) -> list[Indices]:
    """Some of the best choices for smaller budgets, and last the best itself."""
    budgets = np.linspace(0, knapsack.costs[best].sum(), _BUDGETS, endpoint=False)
    found = (knapsack.choices_at(knapsack.price_within(budget)) for budget in budgets)
    return list({knapsack.costs[chosen].sum(): chosen for chosen in (*found, best)}.values())
