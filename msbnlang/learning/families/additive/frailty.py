"""Allows for assets that fail more than others for no recorded reason (Vaupel and others, 1979)."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence

import numpy as np

from msbnlang.arrays import Flags, Floats
from msbnlang.learning.families.additive.asset_rows import AssetRows, asset_rows, logistic_with
from msbnlang.learning.families.additive.screening import totals
from msbnlang.learning.families.additive.selection import FittedModel, Selection

_INTERCEPT_STEPS = 8
_FRAILTY_SHAPES = (*np.geomspace(0.1, 100, 16).tolist(), 1e6)
"""At the last, the assets are all alike."""


def share_beyond_frailty(
    selection: Selection, model: FittedModel, copies: Collection[int]
) -> float:
    """Where assets are too many: how much of a cause's gain in fit is left once they may differ.

    Otherwise a few assets that fail often, for no recorded reason, would convict their traits.
    """
    logistic, response = logistic_with(selection, model, copies), selection.response
    if not logistic or response.regression.failure is None:
        return 1.0
    rows = asset_rows(response, logistic, logistic.parents)
    failed = rows.outcomes > 0 if response.on else rows.outcomes == 0
    if not 0 < rows.weights @ failed < rows.weights.sum():
        return 1.0
    whole, own = rows.of(logistic.parents), rows.of(copies)
    # The failure's count stands in for the frailty, and so makes way for it.
    timeline, variables = response.regression.problem.table.timeline, selection.candidates.variables
    counts = timeline.counts if timeline else {}
    past = [
        at for at in logistic.parents if counts.get(variables[at].name) == response.variable.name
    ]
    rest = whole - rows.of(set(past).difference(copies))
    gains = [
        _log_likelihood(rows, failed, effects, shapes)
        - _log_likelihood(rows, failed, effects - own, shapes)
        for effects, shapes in ((whole, _FRAILTY_SHAPES[-1:]), (rest, _FRAILTY_SHAPES))
    ]
    return float(np.clip(gains[1] / gains[0], 0, 1)) if gains[0] > 0 else 1.0


def _log_likelihood(
    rows: AssetRows, failed: Flags, effects: Floats, shapes: Sequence[float]
) -> float:
    """Of Poisson failures, at a rate that each asset multiplies by a gamma variate."""
    weights, odds = rows.weights, np.exp(effects)
    for _ in range(_INTERCEPT_STEPS):
        odds *= (weights @ failed) / (weights @ (odds / (1 + odds)))
    rates = odds / (1 + odds)
    seen, expected = (totals(rows.assets, weights * each, 1) for each in (failed, rates))
    counts, assets = np.unique(seen, return_counts=True)
    by_shape = [
        assets @ [math.lgamma(shape + n) - math.lgamma(shape) - n * math.log(shape) for n in counts]
        - (shape + seen) @ np.log1p(expected / shape)
        for shape in shapes
    ]
    return float(max(by_shape) + weights[failed] @ np.log(rates[failed]))
