"""Intervals from the values that a figure has in the replicates.

With enough replicates they are percentiles. With fewer they are the cheap bootstrap's (Lam, "A
cheap bootstrap method for fast inference", 2022): Student's t on the spread about the estimate,
which holds its level for any number, and is the wider the fewer there are.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from msbnlang.arrays import Floats

Interval = tuple[float, float]
"""(low, high)"""

LEVEL = 0.9
ENOUGH = 19
"""The fewest replicates whose least and greatest enclose the truth that often."""
CHANCE: Interval = (0.0, 1.0)
_STUDENTS_T = (
    6.314, 2.920, 2.353, 2.132, 2.015, 1.943, 1.895, 1.860, 1.833,
    1.812, 1.796, 1.782, 1.771, 1.761, 1.753, 1.746, 1.740, 1.734,
)  # fmt: skip
"""Its 95th percentile, from 1 degree of freedom on."""


def intervals(
    estimates: ArrayLike, values: ArrayLike, bounds: Interval = (-math.inf, math.inf)
) -> tuple[Floats, Floats]:
    """The ends for many figures at once, with a row of `values` for each replicate.

    They always hold the estimate, and infinite values do not upset them.
    """
    estimates, ordered = np.asarray(estimates, float), np.sort(np.asarray(values, float), axis=0)
    outside = max(round((len(ordered) + 1) * (1 - LEVEL) / 2) - 1, 0)
    low, high = (
        np.minimum(ordered[outside], estimates),
        np.maximum(ordered[-1 - outside], estimates),
    )
    if len(ordered) >= ENOUGH:
        return low, high
    with np.errstate(all="ignore"):
        ends = np.clip(_students(estimates, ordered), *bounds)
        if bounds == CHANCE:
            # A small chance is uncertain by a factor, not by an amount.
            logits = _students(*(np.log(p) - np.log1p(-p) for p in (estimates, ordered)))
            ends = np.where(np.isfinite(logits), 1 / (1 + np.exp(-logits)), ends)
    return np.fmin(low, ends[0]), np.fmax(high, ends[1])


def interval(
    estimate: float, values: Iterable[float], bounds: Interval = (-math.inf, math.inf)
) -> Interval:
    low, high = intervals(estimate, list(values), bounds)
    return float(low), float(high)


def chance_above(least: float, estimate: float, values: Sequence[float]) -> float:
    """That the figure is above `least`: 5% or 95% where its interval ends there."""
    low, high = _students(np.array(estimate), np.array(values)) if len(values) < ENOUGH else (0, 0)
    if low == high:
        return sum(value > least for value in values) / len(values)
    deviation = float(high - estimate) / NormalDist().inv_cdf((1 + LEVEL) / 2)
    return 1 - NormalDist(estimate, deviation).cdf(least)


def _students(estimates: Floats, values: Floats) -> Floats:
    margin = _STUDENTS_T[len(values) - 1] * np.sqrt(np.mean((values - estimates) ** 2, axis=0))
    return np.array([estimates - margin, estimates + margin])
