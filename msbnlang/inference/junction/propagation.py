"""The numbers in a forest, and the two passes over them: collect and distribute.

No message exceeds 1, so if the total stays above `_SAFE_TOTAL`, whatever underflowed on the way
was negligible. Otherwise the pass is repeated in logarithms, where nothing underflows. Scaling
each message would not do: a state that one finding drives below 1e-308 can be brought back by
the next.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from msbnlang.arrays import Flags, Floats, Ints
from msbnlang.inference.junction.forest import JunctionForest
from msbnlang.inference.junction.kernels import (
    LOG_SUM,
    SUM,
    Buffers,
    ForestArrays,
    scratch_space,
    sweep,
)

_SAFE_TOTAL = 1e-200
_WORK_PER_CALL = 2**26
"""Few enough cells for Ctrl-C to be heard between calls."""
LOG_SLOWDOWN = 16


def lay_out(forest: JunctionForest) -> ForestArrays:
    """Refuses a forest that is too wide, before anything of its size is allocated."""
    forest.require_room()
    return forest.arrays


def flattened(tables: Sequence[Floats]) -> Floats:
    return np.concatenate(tables, axis=None, dtype=np.float64) if tables else np.empty(0)


class Propagation:
    def __init__(
        self, forest: JunctionForest, layout: ForestArrays, lanes: int = 1, logs: bool = False
    ) -> None:
        self.forest, self.layout, self.lanes, self.logs = forest, layout, lanes, logs
        self.values = np.empty((layout.offsets[-1], lanes))
        self.derivatives = np.empty_like(self.values)
        self.wanted = np.zeros(len(layout.summed), np.bool_)
        """Set this for tables and probes before collecting."""
        self.operations = np.full(forest.clusters, LOG_SUM if logs else SUM, np.int64)
        self.least_total = -math.inf if logs else _SAFE_TOTAL
        self._known_pieces: dict[int | None, list[tuple[int, int, int]]] = {}
        self.memory = Buffers(
            self.values.ravel(),
            self.derivatives.ravel(),
            self.wanted,
            self.operations,
            lanes,
            *scratch_space(layout, lanes),
        )

    @property
    def totals(self) -> Floats:
        """By lane, once collected."""
        return np.asarray(self.values[self.layout.offsets[-2]])

    def cells(self, first: int, end: int) -> slice:
        """Where a range of factors lies."""
        return slice(self.layout.offsets[first], self.layout.offsets[end])

    def load(self, first: int, numbers: NDArray[np.float64 | np.bool_]) -> None:
        """Overwrite the factors from `first` on, with (cells,) or (cells, lanes) numbers."""
        if self.logs:
            with np.errstate(divide="ignore"):
                numbers = np.log(numbers, dtype=np.float64)
        start = self.layout.offsets[first]
        self.values[start : start + len(numbers)] = (
            numbers[:, None] if numbers.ndim == 1 else numbers
        )

    def collect(self, subnet: int | None = None) -> None:
        for first, end, parts in self._pieces(subnet):
            for part in range(parts):
                sweep(self.layout, self.memory, first, end, 1, part, parts)

    def distribute(self, subnet: int | None = None) -> None:
        self.derivatives[self.layout.offsets[-2]] = 0.0 if self.logs else 1.0
        for first, end, parts in reversed(self._pieces(subnet)):
            for part in range(parts):
                sweep(self.layout, self.memory, end - 1, first - 1, -1, part, parts)

    def reliable(self) -> Flags:
        """The lanes whose evidence is possible and has not underflowed."""
        return np.asarray(self.totals > self.least_total)

    def log_totals(self) -> Floats:
        with np.errstate(divide="ignore"):
            return np.array(self.totals if self.logs else np.log(self.totals))

    def posterior(self, cells: slice | Ints) -> Floats:
        """(cells, lanes): each cell's share of the total; zero in lanes that are not reliable."""
        total = np.where(self.reliable(), self.totals, math.inf)
        if self.logs:
            return np.asarray(np.exp(self.values[cells] + self.derivatives[cells] - total))
        return np.asarray(self.values[cells] * self.derivatives[cells] / total)

    def summed_posterior(self, cells: slice, weights: Floats) -> Floats:
        """The posterior summed over the first lanes with these weights, if tables fill `cells`."""
        weights = np.concatenate([weights, np.zeros(self.lanes - len(weights))])
        if self.logs:
            return np.asarray(np.einsum("cl,l->c", self.posterior(cells), weights))
        weights /= np.where(self.reliable(), self.totals, math.inf)
        summed = np.einsum("cl,l->c", self.derivatives[cells], weights)
        return np.asarray(self.values[cells, 0] * summed)

    def _pieces(self, subnet: int | None) -> list[tuple[int, int, int]]:
        """Ranges of clusters, each with the number of calls to spread it over."""
        if subnet not in self._known_pieces:
            starts, works = self.forest.subnet_starts, self.forest.cluster_work
            first, end = (0, len(works)) if subnet is None else starts[subnet : subnet + 2]
            budget = _WORK_PER_CALL / (self.lanes * (LOG_SLOWDOWN if self.logs else 1))
            ranges, spent = [], 0
            for index in range(first, end if self.forest.work > budget else first):
                spent += (work := works[index])
                if spent > budget:
                    ranges += [(first, index, 1), (index, index + 1, math.ceil(work / budget))]
                    first, spent = index + 1, 0
            self._known_pieces[subnet] = [*ranges, (first, end, 1)]
        return self._known_pieces[subnet]


def normalised(weights: Floats, sizes: Sequence[int]) -> Floats:
    """Consecutive distributions of these sizes, each made to sum to 1 unless it is all zero."""
    if not len(weights):
        return weights
    totals = np.add.reduceat(weights, [0, *accumulate(sizes)][:-1])
    return np.asarray(weights / np.repeat(np.where(totals > 0, totals, 1), sizes, axis=0))


def pieces(numbers: Floats, sizes: Sequence[int]) -> list[Floats]:
    """Views of consecutive parts of the first axis."""
    return [numbers[end - size : end] for size, end in zip(sizes, accumulate(sizes), strict=True)]
