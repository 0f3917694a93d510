"""What every table row and every name must satisfy, wherever it was written."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Mapping
from itertools import accumulate, pairwise
from typing import TypeVar

import numpy as np

from msbnlang.arrays import Floats

Key = TypeVar("Key")

ROW_TOLERANCE = 0.001
_ROUNDING = 1e-14
# Tab and line feed are the only control characters that every format can carry.
_NOT_TEXT = re.compile("[\0-\x08\x0b-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


def row_faults(table: Floats) -> dict[int, str]:
    """The rows that are no distribution, each with the reason, such as "sums to 0.9, not 1"."""
    with np.errstate(all="ignore"):
        sound = np.abs(table.sum(axis=1) - 1) <= ROW_TOLERANCE + _ROUNDING
    # A minimum for each row is slow, and seldom needed.
    if (table.size and table.min() < 0) or not sound.all():
        sound &= table.min(axis=1) >= 0
    return {} if sound.all() else {int(row): _reason(table[row]) for row in np.flatnonzero(~sound)}


def checked_tables(
    tables: Mapping[Key, Floats],
) -> tuple[dict[Key, Floats], list[tuple[Key, int, str]]]:
    """The tables rescaled, and each faulty row as (table, row, reason), which is made uniform.

    Tables of one width are checked as one, since numpy checks many rows as fast as a few.
    """
    by_width: dict[int, list[Key]] = {}
    for key, table in tables.items():
        by_width.setdefault(table.shape[1], []).append(key)
    checked, faults = dict(tables), []
    for keys in by_width.values():
        rows = np.concatenate([tables[key] for key in keys])
        starts = list(accumulate((len(tables[key]) for key in keys), initial=0))
        for row, reason in row_faults(rows).items():
            which = bisect_right(starts, row) - 1
            faults.append((keys[which], row - starts[which], reason))
            rows[row] = 1
        rows = rescaled(rows)
        checked.update(zip(keys, (rows[a:b] for a, b in pairwise(starts)), strict=True))
    return checked, faults


def _reason(row: Floats) -> str:
    strays = row[~((row >= 0) & (row <= 1 + ROW_TOLERANCE))]
    if len(strays):
        return f"holds {strays[0]:g}, which is not a probability"
    return f"sums to {row.sum():.6g}, not 1"


def rescaled(table: Floats) -> Floats:
    """Rows that sum to 1. Those that do already keep every digit, so saving changes nothing."""
    sums = table.sum(axis=1, keepdims=True)
    sums[np.abs(sums - 1) <= _ROUNDING] = 1
    return np.asarray(table / sums)


def control_character(text: str) -> str | None:
    """The first character that no name or description may hold, as `U+0000`."""
    found = _NOT_TEXT.search(text)
    return f"U+{ord(found[0]):04X}" if found else None
