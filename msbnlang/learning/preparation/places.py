"""Where a measurement may be cut: at round numbers, and most densely in its tails."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from msbnlang.arrays import Codes, Floats
from msbnlang.learning import tuning
from msbnlang.model.table import coded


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
        return min(len(self.cuts), tuning.INDEPENDENT_CUTS)


def places_in(readings: Floats, weights: Floats | None, assets: int = 0) -> Places:
    """With `assets`, each of so many has one reading, which all its rows repeat."""
    known = np.isfinite(readings)
    values = np.sort(readings[known if weights is None else known & (weights > 0)])
    edges = np.unique(values[_ranks(len(values))])
    cuts, roundness = _roundest(edges[:-1], edges[1:])
    if assets:
        kept = _spaced(values, cuts, min(tuning.FEWEST_ASSETS_CUT_OFF / assets, 0.1))
        cuts, roundness = cuts[kept], roundness[kept]
    likelihood = np.maximum(roundness, 1)
    chances = likelihood / likelihood.sum() * max(len(cuts) / tuning.INDEPENDENT_CUTS, 1)
    prices = -np.log(tuning.CUT_ODDS * chances)
    return Places(cuts, prices, coded(readings, cuts.tolist()), bool((edges % 1 == 0).all()))


def _spaced(values: Floats, cuts: Floats, share: float) -> list[int]:
    """The cuts that leave this share of the sorted values in each state."""
    kept, last, least = [], 0, share * len(values)
    for at, below in enumerate(values.searchsorted(cuts).tolist()):
        if min(below - last, len(values) - below) >= least:
            kept.append(at)
            last = below
    return kept


def _ranks(count: int) -> np.ndarray:
    """Evenly spaced in the log odds."""
    if count < 2:
        return np.arange(count)
    least = min(max(tuning.FEWEST_ROWS_CUT_OFF / count, tuning.LEAST_SHARE_CUT_OFF), 0.1)
    reach = math.log(1 / least - 1)
    quantiles = min(max(math.isqrt(count), tuning.FEWEST_QUANTILES), tuning.MOST_QUANTILES)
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
    roundness = units[first] / np.maximum(highs - lows, units[first] / tuning.MOST_ROUNDNESS)
    return np.where((lows < cuts) & (cuts <= highs), cuts, highs), roundness
