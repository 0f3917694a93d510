"""The spread that both kinds of evaluation report."""

from __future__ import annotations

import numpy as np

from msbnlang.arrays import Floats


def deviations(samples: Floats) -> Floats:
    """Each column's sample standard deviation: 0 for one row, infinite if an entry is."""
    finite = np.isfinite(samples).all(axis=0)
    spread = np.where(finite, samples, 0).std(axis=0, ddof=min(len(samples) - 1, 1))
    return np.where(finite, spread, np.inf)


def interleaved(means: Floats, samples: Floats) -> list[float]:
    """The first mean and its standard deviation, then the second, and so on."""
    return [float(value) for pair in zip(means, deviations(samples), strict=True) for value in pair]
