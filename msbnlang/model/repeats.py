"""Rows that only repeat others, and so are no further evidence."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from msbnlang.arrays import Flags, Indices
from msbnlang.model.table import MISSING, Table
from msbnlang.model.time.series import in_order

_FEWEST_RUNS = 20


def without_copies(table: Table) -> Table:
    """Timed records, less the rows that only repeat others, as a careless join leaves them.

    Where rows of one time differ, equal ones may be equal by chance. Then, and where the times
    differ, rows are copies only if every run of equal rows is a multiple of the same length.
    """
    if table.times is None or table.timeline or len(table) < 2:
        return table
    order, gaps = in_order(table)
    if (same_time := gaps == 0).any():
        order = order[np.lexsort((row_hashes(table)[order], np.append(0, (~same_time).cumsum())))]
    differs = _differs(table, order)
    if same_time.any() and not (same_time & differs).any():
        return without_copies(_merged(table, order, np.append(True, ~same_time)))
    starts = np.flatnonzero(np.append(True, differs | np.isnan(gaps)))
    lengths = np.diff(starts, append=len(table))
    if len(starts) < _FEWEST_RUNS or (copies := np.gcd.reduce(lengths[1:-1])) == 1:
        return table
    return _merged(table, order, (np.arange(len(table)) - starts.repeat(lengths)) % copies == 0)


def _differs(table: Table, order: Indices) -> Flags:
    """Whether each row and the next disagree in a cell that both have."""
    codes = table.codes[order]
    known = codes != MISSING
    differs = ((codes[1:] != codes[:-1]) & known[1:] & known[:-1]).any(axis=1)
    for readings in table.readings.values():
        differs |= abs(np.diff(readings[order])) > 0
    return np.asarray(differs)


def _merged(table: Table, order: Indices, is_first: Flags) -> Table:
    """The first of each run of rows, with its holes filled from the rest."""
    firsts = np.flatnonzero(is_first)
    readings = {n: np.fmax.reduceat(each[order], firsts) for n, each in table.readings.items()}
    codes = np.maximum.reduceat(table.codes[order], firsts)
    return replace(table.take(order[firsts]), codes=codes, readings=readings)


def without_untimed_copies(table: Table) -> Table:
    """Plain records in which every distinct row stands a multiple of n times, with one in n kept.

    Many must stand exactly n times: a few round counts are more likely a tally written out.
    """
    if table.times is not None or table.weights is not None or len(table) < 2 * _FEWEST_RUNS:
        return table
    hashes = row_hashes(table)
    if table.assets is not None:
        hashes += table.assets.astype(np.uint64)
    counts = np.unique_counts(hashes).counts
    copies = np.gcd.reduce(counts)
    if copies == 1 or np.count_nonzero(counts == copies) < max(len(counts) / 3, _FEWEST_RUNS / 2):
        return table
    return table.take(np.sort(hashes.argsort()[::copies]))


def row_hashes(table: Table) -> NDArray[np.uint64]:
    """Equal for rows with equal cells, whatever the order of the columns."""
    columns: dict[str, NDArray[np.generic]] = dict(zip(table.variables, table.codes.T, strict=True))
    for name, readings in table.readings.items():
        columns[name] = np.where(np.isnan(readings), np.inf, readings + 0.0).view(np.uint64)
    hashes = np.zeros(len(table), np.uint64)
    for name in sorted(columns):
        hashes += columns[name].astype(np.uint64)
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(32)
    return hashes
