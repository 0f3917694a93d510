"""A plan for each asset within one budget: the multiple-choice knapsack problem.

A price on the budget splits it into one choice an asset, and gives a bound. Only the assets whose
choice that bound leaves open go on to dynamic programming (Pisinger, 1995).
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from msbnlang.arrays import Floats, Indices
from msbnlang.decisions.search import ROUNDING, undominated

_BISECTIONS = 60
_MOST_STATES = 2**23


@dataclass(frozen=True, eq=False)
class Knapsack:
    costs: Floats
    """Of each plan. The first is the empty one."""
    risks: Floats
    """(kinds of asset, plans): the expected loss from failures."""
    kinds: Indices
    """Of each asset."""

    def priced(self, price: float) -> Floats:
        return np.asarray(self.risks + (1 + price) * self.costs)

    def price_within(self, budget: float) -> float:
        """The least surcharge on money at which the assets' own choices fit the budget."""
        counts = np.bincount(self.kinds, minlength=len(self.risks))

        def fits(price: float) -> bool:
            spent = counts @ self.costs[self.priced(price).argmin(axis=1)]
            return bool(spent <= budget * (1 + ROUNDING))

        if fits(0.0):
            return 0.0
        low, high = 0.0, 1 + self.risks.max() / self.costs[self.costs > 0].min()
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            low, high = (low, middle) if fits(middle) else (middle, high)
        return float(high)

    def choices_at(self, price: float) -> Indices:
        """Each asset's plan. Together they are the best that their cost can buy."""
        return np.asarray(self.priced(price).argmin(axis=1)[self.kinds])


def allocate(knapsack: Knapsack, budget: float) -> tuple[Indices, bool]:
    """Each asset's plan, and whether it is proved that no choice is better."""
    price = knapsack.price_within(budget)
    chosen = knapsack.choices_at(price)
    if not price:
        return chosen, True
    budget *= 1 + ROUNDING
    priced = knapsack.priced(price)
    regrets = (priced - priced.min(axis=1, keepdims=True))[knapsack.kinds]
    filled = _filled(knapsack, chosen, regrets, budget)
    unspent = budget - knapsack.costs[filled].sum()
    gap = regrets[np.arange(len(filled)), filled].sum() + price * unspent
    exact = _exact(knapsack, chosen, regrets, gap + ROUNDING * priced.max(), budget)
    return (filled, False) if exact is None else (exact, True)


def _filled(knapsack: Knapsack, chosen: Indices, regrets: Floats, budget: float) -> Indices:
    """With the money that is left spent on the changes that came nearest to being chosen."""
    chosen, totals = chosen.copy(), knapsack.priced(0.0)
    left = budget - knapsack.costs[chosen].sum()
    extra = knapsack.costs - knapsack.costs[chosen, None]
    assets, plans = np.nonzero((extra > 0) & (extra <= left))
    order = np.argsort(regrets[assets, plans] / extra[assets, plans], kind="stable")
    least = extra[assets, plans].min(initial=np.inf)
    for asset, plan in zip(assets[order], plans[order], strict=True):
        if left < least:
            break
        own, more = (
            totals[knapsack.kinds[asset]],
            knapsack.costs[plan] - knapsack.costs[chosen[asset]],
        )
        if more <= left and own[plan] < own[chosen[asset]]:
            chosen[asset], left = plan, left - more
    return chosen


def _exact(
    knapsack: Knapsack, chosen: Indices, regrets: Floats, gap: float, budget: float
) -> Indices | None:
    """No better choice has regrets that add up to more than `gap`. None if too many have less."""
    is_open = (regrets <= gap).sum(axis=1) > 1
    left = budget - knapsack.costs[chosen[~is_open]].sum()
    spent, risk, regret = np.zeros((3, 1))
    trail, states = [], 0
    for asset in np.flatnonzero(is_open):
        later, sorry = spent[:, None] + knapsack.costs, regret[:, None] + regrets[asset]
        origins, plans = np.nonzero((later <= left) & (sorry <= gap))
        risks = risk[origins] + knapsack.risks[knapsack.kinds[asset], plans]
        kept = undominated(later[origins, plans], risks, plans)
        origins, plans = origins[kept], plans[kept]
        spent, risk, regret = later[origins, plans], risks[kept], sorry[origins, plans]
        trail.append((asset, origins, plans))
        if (states := states + len(kept)) > _MOST_STATES:
            return None
    chosen, state = chosen.copy(), -1
    for asset, origins, plans in reversed(trail):
        chosen[asset], state = plans[state], origins[state]
    return chosen
