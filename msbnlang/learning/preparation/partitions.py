"""The best cuts among a measurement's places, from the counts in the bins between them."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from itertools import pairwise

import numpy as np

from msbnlang.arrays import Floats, Indices
from msbnlang.learning import tuning
from msbnlang.learning.preparation.evidence import fit, shares_of
from msbnlang.learning.preparation.places import Places


def segment_fits(counts: Floats, resampled: bool) -> Floats:
    """[first, end]: the fit of the bins in that range, taken as one state."""
    size = counts.shape[1] + 1
    firsts, ends = np.triu_indices(size, 1)
    fits = np.full((size, size), -np.inf)
    total = np.zeros(len(firsts))
    for stratum in counts:
        shares = shares_of(stratum.sum(axis=0))
        if np.count_nonzero(shares) > 1:
            # With the states outermost in memory, sums over them are quick.
            below = np.zeros((np.count_nonzero(shares), size))
            below[:, 1:] = stratum.T[shares > 0].cumsum(axis=1)
            segments = below.take(ends, axis=1) - below.take(firsts, axis=1)
            total += fit(segments.T, shares[shares > 0], resampled)
    fits[firsts, ends] = total
    return fits


def best_partitions(
    fits: Floats, prices: Floats, kept: Collection[int], most: int
) -> list[tuple[float, list[int]]]:
    """For no cut, one cut and so on: the best score and its cuts, which include those `kept`."""
    scores = fits.copy()
    scores[1:-1] -= prices[:, None]
    for cut in kept:
        scores[: cut + 1, cut + 2 :] = -np.inf
    best, routes, found = scores[0], list[Indices](), [(float(scores[0, -1]), list[int]())]
    for _ in range(min(most, len(prices))):
        options = best[:, None] + scores
        best = options.max(axis=0)
        routes.append(options.argmax(axis=0))
        cuts = [len(best) - 2]
        for route in reversed(routes):
            cuts.append(int(route[cuts[-1] + 1]) - 1)
        found.append((float(best[-1]), cuts[:0:-1]))
    return found


def filled_in(chosen: list[int], rows: Floats, prices: Floats) -> list[int]:
    """More cuts in the wide states, since a smooth family follows a graded risk in narrow ones."""
    below, cuts = rows.cumsum()[:-1] / rows.sum(), [*chosen]
    for low, high in pairwise([0, *below[chosen], 1]):
        parts = math.ceil((high - low) / tuning.WIDEST_STATE)
        for share in np.linspace(low, high, parts + 1)[1:-1]:
            near = np.flatnonzero(abs(below - share) < (high - low) / parts / 3)
            cuts += near[prices[near].argsort(kind="stable")[:1]].tolist()
    return sorted(set(cuts))


def along_curve(
    chosen: list[int], places: Places, counts: Floats, event: int, age_step: float
) -> list[int]:
    """More cuts of the age, until constant hazards between them follow the Kaplan-Meier curve."""
    events, at_risk = counts[:, event], counts.sum(axis=1)
    steps = np.diff(np.ceil(places.cuts / (age_step or 1)).clip(0), prepend=0)

    def curve(cuts: Sequence[int] | Indices) -> Floats:
        states = np.searchsorted(cuts, np.arange(len(events)))
        hazards = np.bincount(states, events) / np.maximum(np.bincount(states, at_risk), 1e-9)
        return np.cumprod((1 - hazards[states[:-1]]).clip(0) ** steps)

    observed = curve(np.arange(len(places.cuts)))
    while len(chosen) < tuning.MOST_AGE_CUTS:
        gaps = abs(curve(chosen) - observed)
        gaps[chosen] = 0
        if gaps.max() < tuning.CURVE_TOLERANCE:
            break
        chosen = sorted([*chosen, int(gaps.argmax())])
    return chosen
