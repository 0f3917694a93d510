"""Where a measurement may be cut: at round numbers, and most densely in its tails."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from msbnlang.arrays import Codes, Floats
from msbnlang.model.table import coded

_FEWEST_QUANTILES, _MOST_QUANTILES = 48, 192
_FEWEST_ROWS, _LEAST_SHARE = 3, 5e-4
"""Of what a cut sets apart."""
_MOST_INDEPENDENT = 20
"""Neighbouring places tell much the same, so that many count as no more tries than this."""
_MOST_ROUNDNESS = 8.0
_ANY_CUT = 0.25
"""The odds, before the records, of one more cut anywhere."""


@dataclass(frozen=True, eq=False)
class Places:
    cuts: Floats
    prices: Floats
    """Minus the log of each cut's prior chance. A round number is cheaper."""
    bins: Codes
    """For each row, how many of the cuts lie at or below its reading; MISSING for a hole."""
    whole: bool
    """Whether all the readings are whole numbers."""

    @property
    def tries(self) -> int:
        return min(len(self.cuts), _MOST_INDEPENDENT)


def places_in(readings: Floats, weights: Floats | None) -> Places:
    known = np.isfinite(readings)
    values = np.sort(readings[known if weights is None else known & (weights > 0)])
    edges = np.unique(values[_ranks(len(values))])
    cuts, roundness = _roundest(edges[:-1], edges[1:])
    likelihood = np.clip(roundness, 1, _MOST_ROUNDNESS)
    chances = likelihood / likelihood.sum() * max(len(cuts) / _MOST_INDEPENDENT, 1)
    prices = -np.log(_ANY_CUT * chances)
    return Places(cuts, prices, coded(readings, cuts.tolist()), bool((edges % 1 == 0).all()))


def _ranks(count: int) -> np.ndarray:
    """Evenly spaced in the log odds."""
    if count < 2:
        return np.arange(count)
    least = min(max(_FEWEST_ROWS / count, _LEAST_SHARE), 0.1)
    reach = math.log(1 / least - 1)
    quantiles = min(max(math.isqrt(count), _FEWEST_QUANTILES), _MOST_QUANTILES)
    shares = 1 / (1 + np.exp(np.linspace(reach, -reach, quantiles)))
    return np.asarray((shares * (count - 1)).round().astype(np.intp))


def _roundest(lows: Floats, highs: Floats) -> tuple[Floats, Floats]:
    """The roundest number above each low, up to its high, and its unit over that span."""
    if not len(lows):
        return lows, highs
    top = math.ceil(math.log10(max(abs(lows[0]), abs(highs[-1]), 1e-299)))
    bottom = math.floor(math.log10((highs - lows).min())) - 1
    powers = np.arange(top, max(bottom, top - 30, -300) - 1, -1).repeat(2)
    digits = np.resize([5, 1], len(powers))
    units = digits * 10.0**powers
    multiples = np.floor(highs[:, None] / units + 1e-9)
    first = (multiples > lows[:, None] / units + 1e-9).argmax(axis=1)
    chosen = zip(multiples[np.arange(len(lows)), first] * digits[first], powers[first], strict=True)
    # Through text, so that the cut is the very float that a user would type.
    cuts = np.array([float(f"{number:.0f}e{power}") for number, power in chosen]) + 0.0
    return np.where((lows < cuts) & (cuts <= highs), cuts, highs), units[first] / (highs - lows)
