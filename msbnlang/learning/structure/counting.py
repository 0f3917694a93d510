"""The counts of any family in a sample of complete rows.

Small families are counted on bit sets, 64 rows to a word, and large ones row by row.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from msbnlang.arrays import Codes, Floats, Ints
from msbnlang.compiled import inlined, inner
from msbnlang.learning.kernels.bitsets import WORD, intersect
from msbnlang.learning.problem.layout import starts
from msbnlang.learning.problem.rows import Rows, chunks

_TILE_WORDS = 256
"""Counting goes tile by tile, so that its masks stay in the processor's first cache."""
_TILE_ROWS = 2048
_MOST_CELLS_BY_BITS = 640
_BITS_AT_ONCE = 2**22


class PackedRows(NamedTuple):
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


class Counter(NamedTuple):
    """A family, its counts with the last member varying fastest, and scratch space."""

    members: Ints
    counts: Floats
    totals: Floats
    masks: Ints
    odometer: Ints
    cells: Ints


def new_counter(most_members: int, most_cells: int) -> Counter:
    masks = np.zeros((most_members + 1, _TILE_WORDS), np.int64)
    masks[0] = -1
    return Counter(
        members=np.zeros(most_members, np.int64),
        counts=np.empty(most_cells),
        totals=np.empty(most_cells),
        masks=masks,
        odometer=np.zeros(most_members, np.int64),
        cells=np.empty(_TILE_ROWS, np.int64),
    )


def packed(rows: Rows, unit: float | None) -> PackedRows:
    """With a `unit`, the rows fill whole words, each of one weight but for its padding."""
    first_state = starts(rows.states)
    words = 0 if unit is None else len(rows) // WORD
    bits, shifts = np.zeros((first_state[-1], words), np.int64), np.zeros(words, np.int64)
    if unit is not None:
        shifts[:] = np.frexp(rows.weights[::WORD] / unit)[1] - 1
        real = np.packbits(rows.weights > 0).view(np.int64)
        owners = np.arange(len(rows.states)).repeat(rows.states)
        codes = (np.arange(len(owners)) - first_state[owners]).astype(np.int16)
        # A variable with very many states is never counted by bits.
        wanted = (rows.states[owners] <= _MOST_CELLS_BY_BITS).nonzero()[0]
        for part in chunks(len(wanted), _BITS_AT_ONCE / len(rows)):
            some = wanted[part]
            has_state = rows.columns.take(owners[some], axis=0) == codes[some, None]
            bits[some] = np.packbits(has_state, axis=1).view(np.int64) & real
    return PackedRows(
        rows.columns, rows.weights, rows.states, first_state, bits, shifts, unit or 1.0
    )


@inner
def count_family(sample: PackedRows, counter: Counter, size: int, cells: int) -> int:
    """Count the first `size` members. Returns the effort, in roughly nanoseconds."""
    for cell in range(cells):
        counter.counts[cell] = 0.0
    words, rows = len(sample.shifts), len(sample.weights)
    if words and cells <= _MOST_CELLS_BY_BITS:
        for start in range(0, words, _TILE_WORDS):
            _count_bits(sample, counter, size, start, min(start + _TILE_WORDS, words))
        return cells * (16 + words // 4)
    for start in range(0, rows, _TILE_ROWS):
        _count_rows(sample, counter, size, start, min(start + _TILE_ROWS, rows))
    return 2 * (cells + rows)


@inlined
def _count_bits(sample: PackedRows, counter: Counter, size: int, start: int, stop: int) -> None:
    """Walk the parents' configurations depth first, skipping those that no row has."""
    shifts, odometer = sample.shifts[start:stop], counter.odometer
    child = counter.members[size - 1]
    child_states = sample.states[child]
    if size == 1:
        for state in range(child_states):
            bits = sample.bits[sample.first_state[child] + state, start:stop]
            count = intersect(counter.masks[1], counter.masks[0], bits, shifts)
            counter.counts[state] += count * sample.unit
        return
    depth, configuration, odometer[0] = 0, 0, 0
    while depth >= 0:
        member, state = counter.members[depth], odometer[depth]
        if state == sample.states[member]:
            depth -= 1
            configuration //= sample.states[counter.members[depth]]
            continue
        odometer[depth] += 1
        above, mask = counter.masks[depth], counter.masks[depth + 1]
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
            count = intersect(counter.masks[size], mask, bits, shifts)
            counter.counts[reached * child_states + child_state] += count * sample.unit
            total -= count
        counter.counts[reached * child_states] += total * sample.unit


@inlined
def _count_rows(sample: PackedRows, counter: Counter, size: int, start: int, stop: int) -> None:
    cells, weights = counter.cells, sample.weights[start:stop]
    for row in range(len(weights)):
        cells[row] = 0
    for index in range(size):
        member = counter.members[index]
        column, states = sample.columns[member, start:stop], sample.states[member]
        for row in range(len(weights)):
            cells[row] = cells[row] * states + column[row]
    for row in range(len(weights)):
        counter.counts[np.uint64(cells[row])] += weights[row]
