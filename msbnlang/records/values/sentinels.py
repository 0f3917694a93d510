"""Codes among readings, such as -9999 for a dead sensor."""

from __future__ import annotations

import re
from itertools import product

import numpy as np

from msbnlang.arrays import Floats, Indices

_MOST_AT_ONE_END = 3
_FAR = 5
"""In widths of the other readings' range. A number that looks like a code need be only 1/2."""
_FEWEST_OTHERS = 10
"""Among fewer distinct values, such as sizes of pipe, a far one is no surprise."""
_CUSTOMARY = re.compile(r"-?(99+|888+|777+)(\.9+|\.25)?|-?(3276[78]|6553[56]|21474836\d\d)|-1")


def sentinels(values: Floats, counts: Indices) -> list[float]:
    """The numbers that lie far outside the rest and repeat exactly, given each one's rows.

    Zero is never one: it is what a stopped machine reads.
    """
    known = ~np.isnan(values)
    distinct, index = np.unique(values[known], return_inverse=True)
    rows = np.bincount(index, counts[known]).astype(np.float64)
    found: set[float] = set()
    for low, high in product(range(_MOST_AT_ONE_END + 1), repeat=2):
        if len(rest := distinct[low : max(len(distinct) - high, 0)]) < 2:
            continue
        ends = [*range(low), *range(len(distinct) - high, len(distinct))]
        with np.errstate(over="ignore", invalid="ignore"):
            gaps = np.maximum(rest[0] - distinct[ends], distinct[ends] - rest[-1])
            gaps /= rest[-1] - rest[0]
        codes = [
            _is_code(distinct[at], gap, rows, at, rest) for at, gap in zip(ends, gaps, strict=True)
        ]
        if all(is_code or gap > _FAR for is_code, gap in zip(codes, gaps, strict=True)):
            found.update(distinct[ends][np.array(codes, np.bool_)].tolist())
    return sorted(found)


def _is_code(value: float, gap: float, rows: Floats, at: int, rest: Floats) -> bool:
    is_varied = len(rest) >= _FEWEST_OTHERS
    if _CUSTOMARY.fullmatch(f"{value:.12g}") or abs(value) >= 1e30:
        is_repeated = rows[at] > 1
        return gap > (0.5 if is_repeated and is_varied else _FAR) and (
            abs(value) > 900 or (is_repeated and (is_varied or abs(value) > 1))
        )
    if value < 0 < rest[0] and len(rest) > 3 and rows[at] > np.median(rows):
        return gap > (1 if is_varied else _FAR)
    if not value or not is_varied or not gap > _FAR:
        return False
    # Where whole rows were copied, every value repeats.
    return bool(2 * np.median(rows) < rows[at] < rows.sum() / 2)
