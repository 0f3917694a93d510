"""Many cases through one forest.

Cases share a pass, each in a lane of its own. Or, if they observe so much that it is cheaper,
each gets a pass over the forest narrowed to the states that it leaves open.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from msbnlang import progress
from msbnlang.arrays import Flags, Floats, Ints
from msbnlang.inference.junction.forest import JunctionForest
from msbnlang.inference.junction.kernels import ForestArrays
from msbnlang.inference.junction.narrowing import NarrowedCases, sweep_cases
from msbnlang.inference.junction.propagation import LOG_SLOWDOWN, Propagation
from msbnlang.model.table import MISSING

Codes = NDArray[np.integer]
"""(rows, variables): the index of each state, or MISSING."""

_CACHED_CELLS = 2**18
_MOST_CELLS = 2**23
_VECTOR_LANES, _MOST_LANES = 16, 512
_CLUSTER_WORK = 500
"""What a cluster costs in a pass of one's own beside its cells, counted in cells."""
_NEVER_NARROWED = 60_000
"""Below this much work, narrowing cannot repay the loading of its kernel."""
_CELLS_PER_CALL = 2**23
"""Few enough for Ctrl-C to be heard. A row that leaves more open goes in a lane."""
_ROWS_SAMPLED = 8


class _Batch(NamedTuple):
    forest: JunctionForest
    layout: ForestArrays
    numbers: Floats
    codes: Codes
    wanted: Ints


class Chunk(Protocol):
    """Some rows after propagation. Those not settled come again, in a later chunk."""

    @property
    def rows(self) -> Ints: ...

    def settled(self) -> Flags: ...

    def log_totals(self) -> Floats: ...

    def posterior(self, cells: Ints) -> Floats:
        """(cells, rows)"""

    def add_counts(self, counts: Floats, weights: Floats) -> None: ...


@dataclass(frozen=True)
class _Lanes:
    rows: Ints
    propagation: Propagation

    def settled(self) -> Flags:
        return self.propagation.reliable()[: len(self.rows)] | self.propagation.logs

    def log_totals(self) -> Floats:
        return self.propagation.log_totals()[: len(self.rows)]

    def posterior(self, cells: Ints) -> Floats:
        return self.propagation.posterior(cells)[:, : len(self.rows)]

    def add_counts(self, counts: Floats, weights: Floats) -> None:
        counts += self.propagation.summed_posterior(slice(len(counts)), weights)


@dataclass(frozen=True)
class _Narrowed:
    rows: Ints
    cases: NarrowedCases
    logs: bool

    def settled(self) -> Flags:
        totals = self.cases.totals
        return ~np.isnan(totals) if self.logs else totals > self.cases.least_total

    def log_totals(self) -> Floats:
        with np.errstate(divide="ignore"):
            return self.cases.totals if self.logs else np.log(self.cases.totals)

    def posterior(self, cells: Ints) -> Floats:
        return self.cases.shares[:, cells - self.cases.first_cell].T

    def add_counts(self, counts: Floats, weights: Floats) -> None:
        counts += np.einsum("rc,r->c", self.cases.shares, weights)


def work_per_row(forest: JunctionForest, layout: ForestArrays, codes: Codes) -> float:
    if forest.work <= _NEVER_NARROWED or not len(codes):
        return forest.work
    sample = codes[:: -(-len(codes) // _ROWS_SAMPLED)]
    log_sizes = np.tile(np.log(layout.sizes), (len(sample), 1))
    log_sizes[:, : codes.shape[1]] *= sample == MISSING
    starts = layout.variable_starts[forest.tables + forest.probes :]
    axes = layout.variables[starts[0] :]
    running = np.insert(log_sizes[:, axes].cumsum(axis=1), 0, 0.0, axis=1)
    cells = np.exp(np.diff(running[:, starts - starts[0]])).mean(axis=0)
    narrowed = (2 * cells * np.diff(layout.member_starts) + _CLUSTER_WORK).sum()
    return min(float(narrowed), forest.work)


def propagate_rows(
    forest: JunctionForest,
    layout: ForestArrays,
    numbers: Floats,
    codes: Codes,
    wanted: Sequence[int],
) -> Iterator[Chunk]:
    """`numbers` fills the tables and probes. Column i of `codes` holds variable i, with probe i."""
    narrows = work_per_row(forest, layout, codes) < forest.work
    batch = _Batch(forest, layout, numbers, codes, np.array(wanted, np.int64))
    pending = np.arange(len(codes))
    for way, logs in product((_narrowed, _in_lanes) if narrows else (_in_lanes,), (False, True)):
        if not len(pending):
            return
        unsettled = []
        for chunk in way(batch, pending, logs):
            settled = chunk.settled()
            unsettled.append(chunk.rows[~settled])
            if settled.any():
                yield chunk
        pending = np.concatenate(unsettled)


def _in_lanes(batch: _Batch, pending: Ints, logs: bool) -> Iterator[Chunk]:
    forest, layout, numbers, codes, wanted = batch
    sizes = layout.sizes[: codes.shape[1]]
    column = np.repeat(np.arange(len(sizes)), sizes)
    state = (np.arange(len(column)) - (sizes.cumsum() - sizes)[column]).astype(np.int16)[:, None]
    shared = numbers[layout.offsets[forest.tables] :][: len(column), None]
    lanes = _lanes(forest, len(pending))
    propagation = Propagation(forest, layout, lanes, logs)
    propagation.load(0, numbers)
    propagation.wanted[wanted] = True
    starts = range(0, len(pending), lanes)
    for start in progress.track(starts, "Answering cases", len(starts)):
        rows = pending[start : start + lanes]
        seen = codes[rows if len(rows) == lanes else np.resize(rows, lanes)].T[column]
        propagation.load(forest.tables, ((seen == state) | (seen == MISSING)) * shared)
        propagation.collect()
        if len(wanted) and (logs or propagation.reliable().any()):
            propagation.distribute()
        yield _Lanes(rows, propagation)


def _lanes(forest: JunctionForest, rows: int) -> int:
    """Enough to fill the vector units, and beyond that as many as stay in the cache."""
    cached = _CACHED_CELLS // forest.needed_cells // _VECTOR_LANES * _VECTOR_LANES
    lanes = min(max(cached, _VECTOR_LANES), _MOST_LANES, rows)
    return lanes if lanes * forest.needed_cells <= _MOST_CELLS else 1


def _narrowed(batch: _Batch, pending: Ints, logs: bool) -> Iterator[Chunk]:
    forest, layout, numbers, codes, wanted = batch
    narrowed = layout._replace(sizes=layout.sizes.copy(), offsets=layout.offsets.copy())
    propagation = Propagation(forest, narrowed, logs=logs)
    propagation.wanted[wanted] = True
    first, end = layout.offsets[[wanted.min(), wanted.max() + 1]] if len(wanted) else (0, 0)
    with np.errstate(divide="ignore"):
        numbers = np.log(numbers) if logs else numbers
    sources = np.empty(len(numbers), np.int64)
    budget = _CELLS_PER_CALL // (LOG_SLOWDOWN if logs else 1)
    at_once = max(_CACHED_CELLS // len(numbers), 1)
    starts = range(0, len(pending), at_once)
    for start in progress.track(starts, "Answering cases", len(starts)):
        rows = pending[start : start + at_once]
        while len(rows):
            totals, shares = np.empty(len(rows)), np.zeros((len(rows), end - first))
            seen = np.ascontiguousarray(codes[rows], np.int16)
            least = propagation.least_total
            cases = NarrowedCases(seen, numbers, sources, totals, shares, int(first), least, budget)
            done = sweep_cases(layout, narrowed, propagation.memory, cases)
            cases = cases._replace(totals=totals[:done], shares=shares[:done])
            yield _Narrowed(rows[:done], cases, logs)
            rows = rows[done:]
