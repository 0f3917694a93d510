"""Checks that a cause acts within assets and periods, and does not only tell them apart."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from msbnlang.learning import tuning
from msbnlang.learning.families.additive.asset_rows import asset_rows, logistic_with
from msbnlang.learning.families.additive.screening import totals
from msbnlang.learning.families.additive.selection import FittedModel, Selection
from msbnlang.learning.families.additive.terms import Term
from msbnlang.model.results.findings import SHOWN

_CLEAR_Z = 4
"""The effect was fitted to the same rows, so z averages about 1 where there is none."""


def _is_carried(selection: Selection, copies: Collection[int]) -> bool:
    """A register's variables, age and counts are traits of the asset, so they are exempt."""
    regression = selection.response.regression
    timeline = regression.problem.table.timeline
    return any(timeline and regression.variables[at].name in timeline.carried for at in copies)


def means_by_context(
    selection: Selection, best: FittedModel, copies: Collection[int]
) -> Iterator[Term]:
    """The cause's mean in each state of a context, as a trait of that context (Mundlak, 1978).

    One reading that follows the context is cheaper than an effect for each of its states, and
    shrunk effects leave it something to explain. So a cause has to beat its own means.
    """
    response, candidates = selection.response, selection.candidates
    context = () if _is_carried(selection, copies) else candidates.context
    effects = np.zeros(len(response.levels))
    for term, place in best.posterior.places.items() if context else ():
        if any(parent in copies for parent in term.parents):
            effects += response.in_rows(term, term.basis @ best.posterior.mean[place])
    weights = response.at_risk / response.at_risk.sum()
    effects -= weights @ effects
    for at in context:
        column, states = response.regression.columns[at], candidates.states(at)
        shares = np.bincount(column, weights, states)
        means = np.bincount(column, weights * effects, states) / (shares + 1e-12)
        between, whole = shares @ means**2, weights @ effects**2
        # Only autocorrelated means are a trend: spells that last about a period are not.
        is_smooth = means[1:] @ means[:-1] > tuning.SMOOTH_MEANS * (means @ means)
        is_course = is_smooth or candidates.variables[at].context == "asset"
        if is_course and 0 < between < (1 - tuning.LEAST_WITHIN) * whole:
            basis = means[:, None] * tuning.BETWEEN_SPREAD / math.sqrt(between)
            yield Term((at,), ("means", *copies), basis)


@dataclass(frozen=True)
class ScoreTest:
    """Of a cause's fitted effect against none."""

    score: float
    information: float

    @property
    def evidence(self) -> float:
        return self.score - self.information / 2

    @property
    def refutes(self) -> bool:
        """Whether it rules the fitted effect out, and does not show a smaller one either."""
        return self.evidence < -SHOWN and self.score < _CLEAR_Z * math.sqrt(self.information)


def within_assets(
    selection: Selection, model: FittedModel, copies: Collection[int]
) -> ScoreTest | None:
    """Where assets are too many: a test stratified by asset, as Mantel and Haenszel's is."""
    logistic = logistic_with(selection, model, copies)
    if not logistic or _is_carried(selection, copies):
        return None
    rows = asset_rows(selection.response, logistic, copies)
    assets, weights, outcomes, effects = rows.assets, rows.weights, rows.outcomes, rows.of(copies)
    sizes = totals(assets, weights, 1)[assets]
    cause, outcome = (
        v - totals(assets, weights * v, 1)[assets] / sizes for v in (effects, outcomes)
    )
    if not len(cause):
        return None
    whole = weights @ (effects - np.average(effects, weights=weights)) ** 2
    if weights @ cause**2 <= tuning.LEAST_WITHIN * whole:
        return None
    spreads = totals(assets, weights * outcome**2, 1)[assets] / np.maximum(sizes - 1, 1)
    return ScoreTest(float(weights @ (cause * outcome)), float(weights @ (spreads * cause**2)))
