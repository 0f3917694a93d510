"""The periods for a starter spec's history."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from msbnlang.model.table import Times
from msbnlang.model.time.every import Every

_HORIZONS = {"1 year": 5, "1 month": 12, "1 week": 13, "1 day": 30, "1 hour": 24, "1 minute": 60}
"""Each length of period, with how many of them one would plan for."""
_FEWEST_PERIODS = 10
_ROWS_WANTED = 1000
_MOST_ROWS = 2_000_000


def period_for(failures: Times, readings: Sequence[Times], assets: int) -> tuple[Every, int]:
    """That of the readings, or else the longest that gives enough rows to learn from."""
    known = [np.unique(times[~np.isnan(times)]) for times in (failures, *readings)]
    span = np.ptp(np.concatenate([times for times in known if times.dtype == failures.dtype]))
    steps = [np.median(np.diff(times)) for times in known[1:] if len(times) > 1]
    if failures.dtype.kind != "M":
        if known[0][0] > 1800 and known[0][-1] < 2100:
            return Every.of("1 year"), _HORIZONS["1 year"]
        return Every.suiting(span or 1), 10
    lengths = list(map(Every.of, _HORIZONS))
    finest = max((step for step in steps if step.dtype.kind == "m"), default=None)
    for every, shorter in pairwise(lengths):
        periods = span / every.about
        if finest is None:
            is_fine = periods * assets >= _ROWS_WANTED or 4 * len(failures) < periods * assets
        else:
            is_fine = shorter.about < finest * 0.9 or len(failures) < periods * assets / 300
        is_too_fine = span / shorter.about * assets > _MOST_ROWS
        if periods >= _FEWEST_PERIODS and (is_fine or is_too_fine):
            return every, _HORIZONS[every.words]
    return lengths[-1], _HORIZONS[lengths[-1].words]


def first_period(failures: Times) -> str | None:
    """The year from which a log was kept, if a few strays come before it."""
    if failures.dtype.kind != "M":
        return None
    years = failures[~np.isnan(failures)].astype("M8[Y]")
    counts = np.bincount((years - years.min()).astype(np.intp))
    usual = np.median(counts[np.cumsum(counts) > len(years) / 20])
    first = int(np.argmax(counts > usual / 3))
    # One thin year is only a log that began in its autumn.
    return f"{years.min() + first}-01-01" if first > 1 and usual >= 10 else None
