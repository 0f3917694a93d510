"""Allows for assets that fail more than others for no recorded reason (Vaupel and others, 1979)."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence

import numpy as np

from msbnlang.arrays import Flags, Floats
from msbnlang.learning.families.additive.asset_rows import AssetRows, asset_rows, logistic_with
from msbnlang.learning.families.additive.screening import totals
from msbnlang.learning.families.additive.selection import FittedModel, Selection

_INTERCEPT_STEPS = 3
_FRAILTY_SHAPES = (*np.geomspace(0.1, 100, 12).tolist(), 1e6)
"""At the last, the assets are all alike."""


def gain_beyond_frailty(selection: Selection, model: FittedModel, copies: Collection[int]) -> float:
    """What a cause adds to the log likelihood once each asset may have a rate of its own.

    Otherwise a few assets that fail often, for no recorded reason, would convict their traits.
    Infinite unless the assets are too many for an effect of each.
    """
    logistic, response = logistic_with(selection, model, copies), selection.response
    if not logistic or response.regression.failure is None:
        return math.inf
    # The failure's count stands in for the frailty, and so makes way for it.
    timeline, variables = response.regression.problem.table.timeline, selection.candidates.variables
    counts, failure = timeline.counts if timeline else {}, response.variable.name
    past = {at for at in logistic.parents if counts.get(variables[at].name) == failure}
    if not past.isdisjoint(copies):
        return math.inf
    rows = asset_rows(response, logistic, logistic.parents)
    failed = rows.outcomes > 0 if response.on else rows.outcomes == 0
    if not 0 < rows.weights @ failed < rows.weights.sum():
        return math.inf
    having, lacking = (
        _log_likelihood(rows, failed, rows.of(logistic.parents, but), _FRAILTY_SHAPES)
        for but in (past, {*past, *copies})
    )
    return max(having - lacking, 0.0)


def _log_likelihood(
    rows: AssetRows, failed: Flags, effects: Floats, shapes: Sequence[float]
) -> float:
    """Of Poisson failures, at a rate that each asset multiplies by a gamma variate."""
    weights, odds = rows.weights, np.exp(effects)
    events = weights @ failed
    odds *= events / (weights @ odds)
    for _ in range(_INTERCEPT_STEPS):
        odds *= events / (weights @ (odds / (1 + odds)))
    rates = odds / (1 + odds)
    seen, expected = (totals(rows.assets, weights * each, 1) for each in (failed, rates))
    counts, assets = np.unique(seen, return_counts=True)
    by_shape = [
        assets @ [math.lgamma(shape + n) - math.lgamma(shape) - n * math.log(shape) for n in counts]
        - (shape + seen) @ np.log1p(expected / shape)
        for shape in shapes
    ]
    return float(max(by_shape) + weights[failed] @ np.log(rates[failed]))
