"""The best plan at each budget.

Actions overlap and interfere, so each plan is evaluated whole. A Pareto local search finds good
plans first. No plan that costs more than the best expected loss can beat that, and if few enough
cost less, all of them are tried, which proves the answer.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from msbnlang import progress
from msbnlang.arrays import Flags, Floats, Indices

Plans = Flags
"""(plans, actions): whether each plan takes each action."""

ROUNDING = 1e-11
"""Amounts of money that differ by this share are equal."""
_PLANS_AT_ONCE = 2**15


@dataclass(frozen=True, eq=False)
class Choices:
    costs: Floats
    clashes: Flags
    """(actions, actions): two that impose on one variable."""
    budget: float

    def allow(self, plans: Plans) -> Flags:
        first, second = np.nonzero(np.triu(self.clashes))
        clashing = (plans[:, first] & plans[:, second]).any(axis=1)
        return np.asarray(~clashing & (plans @ self.costs <= self.budget * (1 + ROUNDING)))

    def every_plan(self, most: int, dearest: float = np.inf) -> Plans | None:
        """The empty plan first. None if there are more than `most`."""
        plans, spent = np.zeros((1, len(self.costs)), bool), np.zeros(1)
        for action, cost in enumerate(self.costs):
            fits = spent + cost <= min(self.budget, dearest) * (1 + ROUNDING)
            fits &= ~plans[:, self.clashes[action]].any(axis=1)
            if len(plans) + fits.sum() > most:
                return None
            extended = plans[fits]
            extended[:, action] = True
            plans = np.concatenate([plans, extended])
            spent = np.concatenate([spent, spent[fits] + cost])
        return plans


@dataclass(frozen=True, eq=False)
class Frontier:
    """By rising cost and falling expected loss, so the last plan is the best."""

    plans: Plans
    risks: Floats
    """Each plan's expected loss from failures."""
    proved: bool


def best_plans(
    choices: Choices, risks_of: Callable[[Plans], Floats], effort: int, start: Plans | None = None
) -> Frontier:
    """`effort` is about how many plans may be evaluated, by each of the two searches."""

    def merged(known: Frontier, more: Plans) -> Frontier:
        plans, risks = np.concatenate([known.plans, more]), np.append(known.risks, risks_of(more))
        kept = undominated(plans @ choices.costs, risks, plans.sum(axis=1))
        return Frontier(plans[kept], risks[kept], proved=False)

    nothing = np.zeros((1, len(choices.costs)), bool)
    found = Frontier(nothing, risks_of(nothing), proved=False)
    plans = choices.every_plan(min(effort, _PLANS_AT_ONCE))
    if plans is None:
        found = _local_search(
            found if start is None else merged(found, start), choices, merged, effort
        )
        plans = choices.every_plan(effort, found.plans[-1] @ choices.costs + found.risks[-1])
        if plans is None:
            return found
    for at in progress.track(range(0, len(plans), _PLANS_AT_ONCE), "Trying plans"):
        found = merged(found, plans[at : at + _PLANS_AT_ONCE])
    return Frontier(found.plans, found.risks, proved=True)


def undominated(costs: Floats, risks: Floats, sizes: NDArray[np.integer]) -> Indices:
    """By cost, those whose cost plus risk beats every cheaper one's. Ties go to the smaller."""
    # Whole units of rounding, so that the noise in a last digit breaks no tie.
    unit = ROUNDING * (float((costs + risks).min()) or 1.0)
    spent, totals = np.round(costs / unit), np.round((costs + risks) / unit)
    order = np.lexsort((sizes, totals, spent))
    least = np.minimum.accumulate(totals[order])
    return np.asarray(order[np.append(True, least[1:] < least[:-1] - 1)])


def _local_search(
    found: Frontier, choices: Choices, merged: Callable[[Frontier, Plans], Frontier], effort: int
) -> Frontier:
    """Change one action of each plan on the frontier, then two, starting from the best plan."""
    singles = np.eye(len(choices.costs), dtype=bool)
    first, second = np.array([*combinations(range(len(singles)), 2)], int).reshape(-1, 2).T
    moves = singles, singles[first] | singles[second]
    # Actions that help only all together are found from the other end.
    everything = np.zeros_like(singles[:1])
    for action in singles[np.argsort(choices.costs, kind="stable")]:
        everything |= action & choices.allow(everything | action)
    found = merged(found, everything)
    expanded: set[tuple[int, bytes]] = set()
    while effort > 0:
        waiting = ((reach, plan) for reach in (0, 1) for plan in found.plans[::-1])
        step = next((s for s in waiting if (s[0], s[1].tobytes()) not in expanded), None)
        if step is None:
            break
        reach, plan = step
        expanded.add((reach, plan.tobytes()))
        neighbours = plan ^ moves[reach]
        neighbours = neighbours[choices.allow(neighbours)][:effort]
        effort -= len(neighbours) + 1
        found = merged(found, neighbours) if len(neighbours) else found
    return found
