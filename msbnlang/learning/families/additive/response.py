"""The child of a regression as the additive families see it, and their fit to its rows."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from msbnlang.arrays import Codes, Floats, Ints
from msbnlang.learning.families import Regression
from msbnlang.learning.families.additive.posterior import (
    BASE_SPREAD,
    Design,
    Link,
    Posterior,
    posterior,
)
from msbnlang.learning.families.additive.screening import block_gain, totals
from msbnlang.learning.families.additive.terms import Term, context_terms
from msbnlang.model.gates import on_state
from msbnlang.model.variable import Variable


@dataclass(frozen=True, eq=False)
class Response:
    regression: Regression
    onset: int | None = None
    """The child's previous state. If set, the other terms count only where that was off."""

    @property
    def variable(self) -> Variable:
        return self.regression.variables[self.regression.child]

    @cached_property
    def states(self) -> list[int]:
        return [len(variable.states) for variable in self.regression.variables]

    @cached_property
    def on(self) -> int:
        """The first state or the last: the failure, one named as on, or the rarer of two."""
        regression, states = self.regression, self.variable.states
        if regression.failure is not None:
            return 0 if regression.failure == 0 else len(states) - 1
        if len(states) > 2:
            return len(states) - 1
        if named := on_state(self.variable):
            return states.index(named)
        weights = regression.weights
        return int(weights @ regression.columns[regression.child] <= weights.sum() / 2)

    @cached_property
    def levels(self) -> Codes:
        """The child's state in each row, counted toward `on`."""
        column = self.regression.columns[self.regression.child]
        return np.asarray(column if self.on else len(self.variable.states) - 1 - column)

    @cached_property
    def at_risk(self) -> Floats:
        """The weights of the rows in which the terms count."""
        weights, columns = self.regression.weights, self.regression.columns
        return weights if self.onset is None else weights * (columns[self.onset] != self.on)

    def tally(self, parents: Sequence[int]) -> tuple[Ints, Floats]:
        """The configurations seen, as (parents, them), and their counts, as (them, levels)."""
        weights, levels = self.regression.weights, len(self.variable.states)
        shape = [self.states[parent] for parent in parents]
        places, rows = self._places(parents, self.regression.columns), math.prod(shape)
        seen = None
        if rows > 4 * len(weights):
            seen, places = np.unique(places, return_inverse=True)
            rows = len(seen)
        counts = totals(places * levels + self.levels, weights, rows * levels).reshape(rows, levels)
        used = np.flatnonzero(counts @ np.ones(levels))
        codes = np.unravel_index(used if seen is None else seen[used], shape or [1])
        return np.array(codes[: len(parents)]).reshape(len(parents), len(used)), counts[used]

    def fit(self, link: Link, terms: Sequence[Term], near: Posterior | None = None) -> Posterior:
        parents = parents_of(terms)
        if self.onset is not None and self.onset not in parents:
            parents.append(self.onset)
        codes, counts = self.tally(parents)
        columns = dict(zip(parents, codes, strict=True))
        own, bases = counts.shape[1] - 1, [term.basis for term in terms]
        # The last effect stays 0, for the rows in which a term does not count.
        basis = np.zeros((own + sum(map(len, bases)) + 1, own + sum(b.shape[1] for b in bases)))
        basis[range(own), range(own)] = BASE_SPREAD
        picks, row, column = np.zeros((len(counts), 1 + len(terms)), np.int64), own, own
        for place, term in enumerate(terms, 1):
            picks[:, place] = row + self._places(term.parents, columns)
            if self.onset is not None and term.parents != (self.onset,):
                picks[columns[self.onset] == self.on, place] = len(basis) - 1
            height, width = term.basis.shape
            basis[row : row + height, column : column + width] = term.basis
            row, column = row + height, column + width
        return posterior(link, terms, Design(picks, basis), counts, near)

    def residuals(self, fitted: Posterior) -> tuple[Floats, Floats]:
        """Of each row: the slope of the log-likelihood in the log odds, and its curvature."""
        link, total = fitted.link, np.zeros(len(self.levels))
        for term, place in fitted.places.items():
            total += self.in_rows(term, link.effects(term, fitted.mean[place]))
        thresholds = link.thresholds(fitted.own)
        if len(thresholds) == 1:
            chance = link.chance(total + thresholds[0])
            return self.at_risk * (self.levels - chance), self.at_risk * chance * (1 - chance)
        edges = np.concatenate([[np.inf], thresholds, [-np.inf]])
        reached, passed = (link.chance(total + edges[self.levels + at]) for at in (0, 1))
        curvature = reached * (1 - reached) + passed * (1 - passed)
        return self.at_risk * (1 - reached - passed), self.at_risk * curvature

    def in_rows(self, term: Term, effects: Floats) -> Floats:
        return effects[self._places(term.parents, self.regression.columns)]

    def promise(self, term: Term, slopes: Floats, curvatures: Floats) -> float:
        """Roughly what a term would gain, given the residuals."""
        places = self._places(term.parents, self.regression.columns)
        sums = (totals(places, each, len(term.basis)) for each in (slopes, curvatures))
        return block_gain(term.basis, *sums)

    def context_gain(self, parents: Sequence[int], context: Sequence[int]) -> float:
        """Roughly the most that one of these would add to a full table over the parents."""
        columns, weights = self.regression.columns, self.regression.weights
        places = self._places(parents, columns)
        means = np.bincount(places, weights * self.levels) / (np.bincount(places, weights) + 1e-12)
        errors = self.levels - means[places]
        slopes = weights * errors
        curvatures = weights * (slopes @ errors / weights.sum())
        return max(self.best_context(at, slopes, curvatures)[0] for at in context)

    def best_context(self, parent: int, slopes: Floats, curvatures: Floats) -> tuple[float, Term]:
        """The most promising shape for this context, and roughly what it would gain."""
        column, states = self.regression.columns[parent], self.states[parent]
        sums = totals(column, slopes, states), totals(column, curvatures, states)
        terms = context_terms(parent, self.regression.variables[parent].context, states)
        return max(((block_gain(t.basis, *sums), t) for t in terms), key=lambda pair: pair[0])

    def _places(self, parents: Sequence[int], columns: Codes | dict[int, Ints]) -> Ints:
        """Of each row, in a table over these parents."""
        if not parents:
            return np.zeros(len(self.levels), np.int64)
        places = columns[parents[0]].astype(np.int64)
        for parent in parents[1:]:
            places *= self.states[parent]
            places += columns[parent]
        return places


def parents_of(terms: Sequence[Term]) -> list[int]:
    return sorted({parent for term in terms for parent in term.parents})
