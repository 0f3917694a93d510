"""Rows with their holes filled in, from which the expected counts of any family can be read."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np

from msbnlang.arrays import Codes, Floats, Ints
from msbnlang.compiled import kernel
from msbnlang.hashing import new_stream, random_bits, uniform
from msbnlang.learning import tuning
from msbnlang.learning.kernels.bitsets import WORD
from msbnlang.learning.parameters.holes import (
    HOLES,
    ROWS,
    SMALL_GROUP,
    Group,
    Tile,
    joint_chances,
    lay_out,
    locate,
    new_group,
    take_group,
    tiles,
)
from msbnlang.learning.problem.layout import FamilyIndex, TableLayout, starts
from msbnlang.learning.problem.rows import Rows

_MOST_ENUMERATED = 2**15
_MOST_GROWTH = 6


class Completer(Protocol):
    exact: bool
    draws: float
    """Of each row with holes."""
    size: int
    """How many completed rows there are."""
    unit: float | None
    """If every word of 64 completed rows has one weight, a power of 2 times this."""

    def complete(
        self,
        layout: TableLayout,
        log_tables: Floats,
        last: Rows | None,
        random: np.random.Generator,
    ) -> Rows:
        """By these tables. A Markov chain goes on from the `last` completed rows."""


def completer_for(rows: Rows, exact_if_small: bool) -> Completer:
    if exact_if_small and rows.has_holes and len(rows) < _MOST_ENUMERATED:
        sizes = np.where(rows.columns < 0, np.log2(rows.states)[:, None], 0).sum(axis=0)
        if np.exp2(np.minimum(sizes, 64)).sum() <= _MOST_ENUMERATED:
            return Enumerated(rows)
    return Drawn(rows)


class Enumerated:
    """Every completion of every row, weighted by its chance: the expected counts are exact."""

    exact, draws = True, math.inf
    unit: float | None = None

    def __init__(self, rows: Rows) -> None:
        sizes = np.where(rows.columns < 0, rows.states[:, None], 1)
        self._counts = sizes.prod(axis=0)
        self._start = starts(self._counts)[:-1]
        self._filled = rows.take(np.repeat(np.arange(len(rows)), self._counts))
        remaining = np.arange(len(self._filled)) - np.repeat(self._start, self._counts)
        for column, size in zip(self._filled.columns, sizes, strict=True):
            remaining, state = np.divmod(remaining, np.repeat(size, self._counts))
            np.copyto(column, state, where=column < 0, casting="unsafe")
        self.size = len(self._filled)

    def complete(
        self,
        layout: TableLayout,
        log_tables: Floats,
        last: Rows | None,
        random: np.random.Generator,
    ) -> Rows:
        families, columns = layout.families, self._filled.columns
        log_chances = np.zeros(len(self._filled))
        for family, table_start in enumerate(families.table_start[:-1]):
            entries = slice(*families.member_start[family : family + 2])
            cells = families.strides[entries] @ columns[families.members[entries]]
            log_chances += log_tables[table_start + cells]
        log_chances -= np.repeat(np.logaddexp.reduceat(log_chances, self._start), self._counts)
        return replace(self._filled, weights=self._filled.weights * np.exp(log_chances))


class Batches(NamedTuple):
    """Runs of draws that complete the same row."""

    start: Ints
    draws: Ints
    """A power of 2."""


class Drawn:
    """Several completions of each row, drawn evenly from the chances of its groups of holes.

    A group too large to enumerate goes on from its last draws by blocked Gibbs sampling.
    Whole weights are split into powers of 2, to be counted on bit sets, unless that makes many
    more rows.
    """

    exact = False

    def __init__(self, rows: Rows) -> None:
        share = tuning.DRAWS_WANTED // max(int(rows.incomplete.sum()), 1)
        draws = min(1 << max(share.bit_length() - 1, 0), tuning.MOST_DRAWS)
        whole = (rows.weights == rows.weights.round()).all() and rows.total < 2**53
        if whole:
            sources, weights = _powers_of_two(rows.weights)
            wanted = np.where(rows.incomplete[sources], draws * weights, 1)
            whole = wanted.sum() <= _MOST_GROWTH * draws * len(rows)
        if whole:
            counts = wanted.astype(np.int64)
            sources, weights, counts = _in_whole_words(sources, weights / counts, counts)
        else:
            counts = np.where(rows.incomplete, draws * _draws_by_weight(rows, draws), 1)
            sources, weights = np.arange(len(rows)), rows.weights / counts
        columns = rows.columns.take(sources.repeat(counts), axis=1)
        np.maximum(columns, 0, out=columns)
        self._filled = Rows(columns, weights.repeat(counts), rows.states)
        self.draws: float = draws
        self.size, self.unit = len(self._filled), 1 / draws if whole else None
        to_draw = rows.incomplete[sources] & (weights > 0)
        self._batches = Batches(starts(counts)[:-1][to_draw], counts[to_draw])
        is_hole = (rows.columns < 0).take(sources[to_draw], axis=1)
        self._tiles = tiles(is_hole, len(self._filled) / len(sources) + 1)

    def complete(
        self,
        layout: TableLayout,
        log_tables: Floats,
        last: Rows | None,
        random: np.random.Generator,
    ) -> Rows:
        if not self._tiles:
            return self._filled
        group, tables = (
            new_group(layout.families, SMALL_GROUP, whole=False),
            np.exp(log_tables),
        )
        columns, stream = (last or self._filled).columns.copy(), new_stream(random)
        for tile in self._tiles:
            _draw(layout.families, tables, group, tile.copy(), self._batches, columns, stream)
        return replace(self._filled, columns=columns)


def _draws_by_weight(rows: Rows, draws: int) -> Ints:
    """Powers of 2, in proportion to the weights as far as the number of rows can justify."""
    room = max(tuning.MOST_DRAWN, _MOST_GROWTH * len(rows)) / draws
    shares = rows.weights * min(room / rows.total, 1)
    return np.asarray(1 << np.maximum(np.frexp(shares)[1] - 1, 0, dtype=np.int64))


def _powers_of_two(weights: Floats) -> tuple[Ints, Floats]:
    """Each row once for each binary digit of its weight."""
    whole = weights.astype(np.int64)
    powers = 1 << np.arange(int(whole.max()).bit_length())
    sources = [(whole & power).nonzero()[0] for power in powers.tolist()]
    return np.concatenate(sources), powers.repeat(list(map(len, sources))).astype(np.float64)


def _in_whole_words(sources: Ints, weights: Floats, counts: Ints) -> tuple[Ints, Floats, Ints]:
    """Sort batches by weight, and pad those of each weight to a whole number of words."""
    powers = np.frexp(weights)[1].astype(np.int16)
    powers -= powers.min()
    padding = -np.bincount(powers, counts).astype(np.int64) % WORD
    nothing = np.zeros(len(padding), np.int64)
    order = np.concatenate([powers, np.arange(len(padding), dtype=np.int16)]).argsort(kind="stable")
    return (
        np.concatenate([sources, nothing])[order],
        np.concatenate([weights, np.zeros(len(padding))])[order],
        np.concatenate([counts, padding])[order],
    )


@kernel
def _draw(
    families: FamilyIndex,
    tables: Floats,
    group: Group,
    tile: Tile,
    batches: Batches,
    filled: Codes,
    stream: Ints,
) -> None:
    """A batch's draws lie at evenly spaced quantiles, and are dealt out in a random order."""
    # Each sweep starts elsewhere, so that the blocks' borders move.
    turn = int(uniform(stream) * len(filled))
    for variable in range(turn, turn + len(filled)):
        while True:
            completions = take_group(families, group, tile, variable % len(filled))
            if not completions:
                break
            lay_out(families, group, completions)
            holes, total = group.sizes[HOLES], 0.0
            for index in range(group.sizes[ROWS]):
                start, draws = batches.start[group.rows[index]], batches.draws[group.rows[index]]
                bits = random_bits(stream)
                offset, rank, leap = (bits & (2**32 - 1)) / 2**32, bits >> 32, bits >> 48 | 1
                for row in range(start, start + draws):
                    if locate(group, filled, np.uint64(row)) or total == 0:
                        total, _ = joint_chances(group, tables, completions)
                    rank = (rank + leap) & (draws - 1)
                    left, drawn = (rank + offset) / draws * total, 0
                    for completion in range(completions - 1):
                        left -= group.chances[completion]
                        drawn += left >= 0
                    for place in range(holes):
                        state = group.states[np.uint64(drawn * holes + place)]
                        filled[group.holes[place], np.uint64(row)] = state
