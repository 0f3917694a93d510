"""Exact expected counts for one structure, from the rows whose groups of holes are small."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from msbnlang.arrays import Codes, Flags, Floats, Ints
from msbnlang.compiled import kernel
from msbnlang.learning.parameters.holes import (
    FAMILIES,
    ROWS,
    Group,
    Tile,
    joint_chances,
    lay_out,
    locate,
    new_group,
    take_group,
    tiles,
)
from msbnlang.learning.problem.layout import FamilyIndex, TableLayout
from msbnlang.learning.problem.rows import Rows, chunks

_ROWS_AT_ONCE, _ROWS_IN_CACHE = 2**14, 512
_NO_CELL = -(2**40)
_LANES = 4


class Enumeration:
    """Exact expected counts of the rows whose groups of holes are all small."""

    def __init__(self, layout: TableLayout, rows: Rows, most_completions: int) -> None:
        self._families, self._rows = layout.families, rows
        self._group = new_group(layout.families, most_completions, whole=True)
        self.wide = np.zeros(len(rows), np.bool_)
        """The rows left out, for a group that is too large."""
        is_hole = rows.columns < 0
        for tile in tiles(is_hole):
            _mark_wide(self._families, self._group, tile, self.wide)
        is_hole &= ~self.wide
        self._tiles = tiles(is_hole)
        self._settled = count_seen(layout, replace(rows, weights=rows.weights * ~self.wide))

    def expect(self, log_tables: Floats) -> tuple[Floats, float]:
        counts, tables = self._settled.copy(), np.exp(log_tables)
        log_likelihood = float((counts * log_tables).sum())
        for tile in self._tiles:
            log_likelihood += _count_groups(
                self._families, tables, self._group, tile.copy(),
                self._rows.columns, self._rows.weights, counts,
            )  # fmt: skip
        return counts, log_likelihood


def count_seen(layout: TableLayout, rows: Rows) -> Floats:
    """Each family's counts in the rows where it has no hole."""
    counts, cells = np.zeros(_LANES + layout.cells), np.empty((_LANES, _ROWS_IN_CACHE), np.int64)
    for part in chunks(len(rows), _ROWS_AT_ONCE):
        _count_seen(layout.families, rows.columns, part.start, rows.weights[part], cells, counts)
    return counts[_LANES:]


@kernel
def _count_seen(
    families: FamilyIndex, columns: Codes, first: int, weights: Floats, cells: Ints, counts: Floats
) -> None:
    """A few families go side by side, since additions to one count would wait for each other.

    Each of those lanes has a spare count at the front, for the rows with a hole.
    """
    for start in range(0, len(weights), _ROWS_IN_CACHE):
        some = weights[start : start + _ROWS_IN_CACHE]
        for family in range(len(families.states)):
            own = cells[family % _LANES]
            for row in range(len(some)):
                own[row] = _LANES + families.table_start[family]
            for entry in range(families.member_start[family], families.member_start[family + 1]):
                column = columns[families.members[entry], first + start :]
                stride = families.strides[entry]
                for row in range(len(some)):
                    own[row] += column[row] * stride if column[row] >= 0 else _NO_CELL
            if family % _LANES == _LANES - 1 or family == len(families.states) - 1:
                for row in range(len(some)):
                    for lane in range(family % _LANES + 1):
                        counts[np.uint64(max(cells[lane, row], lane))] += some[row]


@kernel
def _mark_wide(families: FamilyIndex, group: Group, tile: Tile, wide: Flags) -> None:
    for variable in range(len(tile.holes)):
        while True:
            completions = take_group(families, group, tile, variable)
            if not completions:
                break
            if completions > group.most_completions:
                for index in range(group.sizes[ROWS]):
                    wide[group.rows[index]] = True


@kernel
def _count_groups(
    families: FamilyIndex,
    tables: Floats,
    group: Group,
    tile: Tile,
    columns: Codes,
    weights: Floats,
    counts: Floats,
) -> float:
    log_likelihood = 0.0
    for variable in range(len(tile.holes)):
        while True:
            completions = take_group(families, group, tile, variable)
            if not completions:
                break
            lay_out(families, group, completions)
            width = group.sizes[FAMILIES]
            for index in range(group.sizes[ROWS]):
                row = group.rows[index]
                locate(group, columns, row)
                total, log_factor = joint_chances(group, tables, completions)
                log_likelihood += weights[row] * (math.log(total) + log_factor)
                scale = weights[row] / total
                for completion in range(completions):
                    share = scale * group.chances[completion]
                    for family in range(width):
                        offset = group.offsets[np.uint64(completion * width + family)]
                        counts[group.first_cells[family] + offset] += share
    return log_likelihood
