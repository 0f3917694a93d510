"""The counts of any family in a sample of complete rows.

Small families are counted on bit sets, 64 rows to a word, and large ones row by row.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from msbnlang.compiled import inlined, inner
from msbnlang.learning.arrays import Codes, Floats, Ints
from msbnlang.learning.bitsets import LANES, WORD, empty_sets, intersect
from msbnlang.learning.layout import starts
from msbnlang.learning.rows import Rows, chunks

_TILE_WORDS = 256
"""Counting goes tile by tile, so that its masks stay in the processor's first cache."""
_TILE_ROWS = 2048
_MOST_CELLS_BY_BITS = 640
_BITS_AT_ONCE = 2**22


class Sample(NamedTuple):
    """Complete rows. It has bit sets if, word by word, the rows weigh `unit` times a power of 2."""

    columns: Codes
    weights: Floats
    states: Ints
    first_state: Ints
    bits: Ints
    """(all variables' states, words): the rows in which a variable has a state."""
    shifts: Ints
    """That power, for each word."""
    unit: float


class Tally(NamedTuple):
    """A family, its counts with the last member varying fastest, and scratch space."""

    members: Ints
    counts: Floats
    totals: Floats
    masks: Ints
    odometer: Ints
    cells: Ints


def new_tally(most_members: int, most_cells: int) -> Tally:
    masks = empty_sets(most_members + 1, _TILE_WORDS)
    masks[0] = -1
    return Tally(
        members=np.zeros(most_members, np.int64),
        counts=np.empty(most_cells),
        totals=np.empty(most_cells),
        masks=masks,
        odometer=np.zeros(most_members, np.int64),
        cells=np.empty(_TILE_ROWS, np.int64),
    )


def plain_sample(rows: Rows) -> Sample:
    no_bits, no_shifts = np.empty((0, 0), np.int64), np.empty(0, np.int64)
    return Sample(rows.columns, rows.weights, rows.states, no_shifts, no_bits, no_shifts, 1.0)


class Packer:
    """For rows that fill whole words, each of one weight but for padding that weighs nothing."""

    def __init__(self, rows: Rows, unit: float) -> None:
        self._unit, self._first_state = unit, starts(rows.states)
        self._real = np.packbits(rows.weights > 0).view(np.int64)
        words = len(self._real)
        self._shifts = empty_sets(1, words + -words % LANES)[0]
        self._shifts[:words] = np.frexp(rows.weights[::WORD] / unit)[1] - 1
        owners = np.arange(len(rows.states)).repeat(rows.states)
        codes = (np.arange(len(owners)) - self._first_state[owners]).astype(np.int16)
        # A variable with very many states is never counted by bits.
        packed = (rows.states[owners] <= _MOST_CELLS_BY_BITS).nonzero()[0]
        parts = (packed[part] for part in chunks(len(packed), _BITS_AT_ONCE / len(rows)))
        self._parts = [(some, owners[some], codes[some, None]) for some in parts]

    def sample(self, rows: Rows) -> Sample:
        """Of the same rows, whatever their cells hold now."""
        bits = empty_sets(self._first_state[-1], len(self._shifts))
        for some, owners, codes in self._parts:
            has_state = np.packbits(rows.columns.take(owners, axis=0) == codes, axis=1)
            bits[some, : len(self._real)] = has_state.view(np.int64) & self._real
        packing = self._first_state, bits, self._shifts, self._unit
        return Sample(rows.columns, rows.weights, rows.states, *packing)


@inner
def count_family(sample: Sample, tally: Tally, size: int, cells: int) -> int:
    """Count the first `size` members. Returns the effort, in roughly nanoseconds."""
    for cell in range(cells):
        tally.counts[cell] = 0.0
    words, rows = len(sample.shifts), len(sample.weights)
    if words and cells <= _MOST_CELLS_BY_BITS:
        for start in range(0, words, _TILE_WORDS):
            _count_bits(sample, tally, size, start, min(start + _TILE_WORDS, words))
        return cells * (16 + words // 4)
    for start in range(0, rows, _TILE_ROWS):
        _count_rows(sample, tally, size, start, min(start + _TILE_ROWS, rows))
    return 2 * (cells + rows)


@inlined
def _count_bits(sample: Sample, tally: Tally, size: int, start: int, stop: int) -> None:
    """Walk the parents' configurations depth first, skipping those that no row has."""
    shifts, odometer = sample.shifts[start:stop], tally.odometer
    child = tally.members[size - 1]
    child_states = sample.states[child]
    if size == 1:
        for state in range(child_states):
            bits = sample.bits[sample.first_state[child] + state, start:stop]
            count = intersect(tally.masks[1], tally.masks[0], bits, shifts)
            tally.counts[state] += count * sample.unit
        return
    depth, configuration, odometer[0] = 0, 0, 0
    while depth >= 0:
        member, state = tally.members[depth], odometer[depth]
        if state == sample.states[member]:
            depth -= 1
            configuration //= sample.states[tally.members[depth]]
            continue
        odometer[depth] += 1
        above, mask = tally.masks[depth], tally.masks[depth + 1]
        bits = sample.bits[sample.first_state[member] + state, start:stop]
        total = intersect(mask, above, bits, shifts)
        if total == 0:
            continue
        reached = configuration * sample.states[member] + state
        if depth + 2 < size:
            depth += 1
            configuration, odometer[depth] = reached, 0
            continue
        for child_state in range(1, child_states):
            bits = sample.bits[sample.first_state[child] + child_state, start:stop]
            count = intersect(tally.masks[size], mask, bits, shifts)
            tally.counts[reached * child_states + child_state] += count * sample.unit
            total -= count
        tally.counts[reached * child_states] += total * sample.unit


@inlined
def _count_rows(sample: Sample, tally: Tally, size: int, start: int, stop: int) -> None:
    cells, weights = tally.cells, sample.weights[start:stop]
    for row in range(len(weights)):
        cells[row] = 0
    for index in range(size):
        member = tally.members[index]
        column, states = sample.columns[member, start:stop], sample.states[member]
        for row in range(len(weights)):
            cells[row] = cells[row] * states + column[row]
    for row in range(len(weights)):
        tally.counts[np.uint64(cells[row])] += weights[row]
