"""The terms that a variable's family may have, and the prior over sets of them.

The prior corrects for multiplicity (Scott and Berger, 2010): in the choice of parents, and of each
one's cut, lag and shape. The context and the variable's own past are nearly free.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from msbnlang.arrays import Floats
from msbnlang.learning import tuning
from msbnlang.learning.families import Regression
from msbnlang.learning.families.additive.response import parents_of
from msbnlang.learning.families.additive.screening import Screen
from msbnlang.learning.families.additive.terms import (
    Term,
    context_terms,
    graded,
    masks,
    power_law,
    switch,
    unordered,
)

_MOST_CONFIGURATIONS = 2**60


class Candidates:
    def __init__(self, regression: Regression) -> None:
        self.regression, self.variables = regression, regression.variables
        allowed = np.isfinite(regression.arc_scores)
        allowed[list(regression.required)] = True
        offered = [at for at in np.flatnonzero(allowed).tolist() if self.states(at) > 1]
        self.context = [at for at in offered if self.variables[at].context]
        self.others = [at for at in offered if not self.variables[at].context]
        own = self.variables[regression.child].plain_name
        self.own_past = {at for at in self.others if self.variables[at].plain_name == own}
        self.causes = set(self.others) - self.own_past
        self.count = len({self.variables[at].plain_name for at in self.causes})

    def states(self, parent: int) -> int:
        return len(self.variables[parent].states)

    @cached_property
    def screen(self) -> Screen:
        return Screen(self.variables, self.regression.columns, np.array(self.others))

    @cached_property
    def costs(self) -> Floats:
        """Of each variable as a parent, apart from its being chosen among the candidates."""
        problem, costs = self.regression.problem, np.zeros(len(self.variables))
        costs[self.context] = tuning.CONTEXT_COST
        for at in self.others:
            variable = self.variables[at]
            if at in self.own_past:
                costs[at] = tuning.CONTEXT_COST * variable.lag
                continue
            # The choice among its masks is paid for by the term.
            cuts = problem.cuts_tried.get(variable.plain_name, 1)
            costs[at] = max(math.log(cuts / (self.states(at) - 1)), 0)
            if problem.lags:
                costs[at] -= math.log(
                    (1 - tuning.NO_LAG_CHANCE) / problem.lags
                    if variable.lag
                    else tuning.NO_LAG_CHANCE
                )
        return costs

    @cached_property
    def table_surcharge(self) -> float:
        """The penalty for the cuts and lags of the full table's parents, which its score omits."""
        parents = sorted(self.causes.intersection(self.regression.parents))
        learned = self.regression.problem.cuts_tried
        cut = (at for at in parents if self.variables[at].plain_name in learned)
        return float(self.costs[parents].sum()) + sum(math.log(self.states(at) - 1) for at in cut)

    def choice_cost(self, chosen: int) -> float:
        return math.log(math.comb(max(self.count, 2 * chosen), chosen))

    def log_prior(self, terms: Sequence[Term]) -> float:
        """Without the experts."""
        parents = parents_of(terms)
        chosen = len(self.causes.intersection(parents) - set(self.regression.required))
        shapes = sum(term.cost for term in terms)
        return -self.choice_cost(chosen) - shapes - float(self.costs[parents].sum())

    def are_legal(self, parents: Sequence[int]) -> bool:
        is_countable = math.prod(map(self.states, parents)) <= _MOST_CONFIGURATIONS
        return is_countable and self.regression.is_legal(parents)

    def masks(self, parent: int) -> Floats:
        return masks(self.states(parent), bool(self.variables[parent].cuts))

    def switch(self, parent: int, mask: Floats) -> Term:
        states = self.states(parent)
        return switch((parent,), mask, math.log(len(self.masks(parent)) * min(states - 1, 2)))

    def blocks(self, parent: int) -> Iterator[Term]:
        """The terms that give each state of a parent an effect of its own."""
        variable, states = self.variables[parent], self.states(parent)
        if variable.context:
            yield from context_terms(parent, variable.context, states)
        elif states > 2:
            timeline = self.regression.problem.table.timeline
            # The hazard by age follows the recorded curve, and is not forced to be Weibull's.
            if variable.cuts and not (timeline and timeline.age == variable.name):
                yield Term((parent,), ("power law",), power_law(variable.cuts), math.log(6))
            yield Term((parent,), ("graded",), graded(states), math.log(3))
            if not variable.cuts:
                yield Term((parent,), ("unordered",), unordered(states), math.log(4))

    def usual(self, parent: int) -> Term:
        """The term to try first."""
        blocks = list(self.blocks(parent))
        return blocks[-1] if blocks else self.switch(parent, self.masks(parent)[0])

    def pairs(self, first: tuple[int, Floats], second: tuple[int, Floats]) -> Iterator[Term]:
        """That two masks disagree, and each of the four ways in which they can meet."""
        parents, (one, other) = (first[0], second[0]), (first[1], second[1])
        cost = tuning.PAIR_COST + math.log((len(one) - 1) * (len(other) - 1))
        yield switch(parents, np.abs(np.subtract.outer(one, other)), cost)
        for rows in (one, 1 - one):
            for columns in (other, 1 - other):
                yield switch(parents, np.outer(rows, columns), cost + math.log(2))
