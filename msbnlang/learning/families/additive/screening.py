"""Which terms are worth fitting, judged all at once from the residuals of the model so far."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from msbnlang.arrays import Codes, Floats, Ints
from msbnlang.compiled import kernel
from msbnlang.learning import tuning
from msbnlang.learning.families.additive.terms import masks
from msbnlang.model.variable import Variable

_MOST_PAIRED_CELLS = 2**24


def rough_gain(slope: Floats, curvature: Floats) -> Floats:
    """The log Bayes factor of one more coefficient, were the counts that it moves Poisson."""
    size, curvature = np.abs(slope), np.maximum(curvature, 0) + 1 / tuning.SPREAD**4
    deviance = (curvature + size) * np.log1p(size / curvature) - size
    return np.asarray(deviance - np.log((curvature + size) * tuning.SPREAD**2) / 2 - 0.4)


def block_gains(basis: Floats, slopes: Floats, curvatures: Floats, scales: Floats) -> Floats:
    """The same for a term of several coefficients, to second order, from the sums in each state.

    There is a row of `slopes` for each of the `scales`, by which the curvatures are multiplied.
    """
    basis = basis - curvatures @ basis / (curvatures.sum() + 1e-300)
    sizes, axes = np.linalg.eigh((basis.T * curvatures) @ basis)
    widths = 1 + np.multiply.outer(scales, np.maximum(sizes, 0))
    return np.asarray(((slopes @ basis @ axes) ** 2 / widths - np.log(widths)).sum(axis=-1) / 2)


def block_gain(basis: Floats, slopes: Floats, curvatures: Floats) -> float:
    return float(block_gains(basis, slopes, curvatures, np.ones(())))


def totals(places: NDArray[np.integer], weights: Floats, length: int) -> Floats:
    return np.asarray(np.bincount(places, weights, length), np.float64)


@dataclass(frozen=True, eq=False)
class Screen:
    """The masks of some candidates, side by side."""

    variables: Sequence[Variable]
    columns: Codes
    candidates: Ints

    @cached_property
    def masks(self) -> list[Floats]:
        chosen = (self.variables[candidate] for candidate in self.candidates.tolist())
        return [masks(len(variable.states), bool(variable.cuts)) for variable in chosen]

    @cached_property
    def state_starts(self) -> Ints:
        return np.cumsum([0, *(own.shape[1] for own in self.masks)])

    @cached_property
    def mask_starts(self) -> Ints:
        return np.cumsum([0, *map(len, self.masks)])

    @cached_property
    def _ranges(self) -> Ints:
        """Each mask is a run of states: where it starts and stops, among all states."""
        first = np.concatenate([own.argmax(axis=1) for own in self.masks])
        first += self.state_starts[:-1].repeat(np.diff(self.mask_starts))
        lengths = np.concatenate([own.sum(axis=1) for own in self.masks]).astype(np.int64)
        return np.array([first, first + lengths])

    def by_state(self, slopes: Floats, curvatures: Floats) -> Floats:
        """(2, states of all the candidates): the sums of both."""
        sums = np.zeros((2, self.state_starts[-1]))
        _add_up(self.columns, self.candidates, self.state_starts, slopes, curvatures, sums)
        return sums

    def by_mask(self, sums: Floats) -> tuple[Floats, Floats]:
        """The slope and curvature for each mask, with the base left free to move."""
        running = np.zeros((2, sums.shape[1] + 1))
        sums.cumsum(axis=1, out=running[:, 1:])
        slopes, curvatures = running[:, self._ranges[1]] - running[:, self._ranges[0]]
        all_slope, all_curvature = running[:, self.state_starts[1]]
        share = curvatures / (all_curvature + 1e-300)
        return slopes - share * all_slope, curvatures * (1 - share)

    @cached_property
    def _paired(self) -> tuple[list[tuple[int, Floats]], Floats]:
        """The masks that are tried in pairs, the simplest first, and their centred values."""
        listed = [
            (candidate, mask)
            for candidate, own in zip(self.candidates.tolist(), self.masks, strict=True)
            for mask in own[: own.shape[1] - 1]
        ]
        listed.sort(key=lambda item: (self.variables[item[0]].lag, len(item[1])))
        del listed[min(tuning.MOST_PAIRED, max(_MOST_PAIRED_CELLS // self.columns.shape[1], 2)) :]
        values = np.array([mask.astype(np.float32)[self.columns[at]] for at, mask in listed])
        return listed, values - values.mean(axis=1, keepdims=True)

    def best_pair(
        self, slopes: Floats, curvatures: Floats, costs: Floats
    ) -> tuple[float, tuple[int, Floats], tuple[int, Floats]]:
        """The two masks whose product gains most, less their variables' `costs`."""
        listed, values = self._paired
        squares = values * values
        # A disagreement of two flags is twice their product.
        slope = 2 * (values * slopes.astype(np.float32)) @ values.T
        curvature = 4 * (squares * curvatures.astype(np.float32)) @ squares.T
        owners = np.array([owner for owner, _ in listed])
        gains = rough_gain(slope, curvature) - costs[owners] - costs[owners, None]
        gains[owners[:, None] >= owners] = -np.inf
        first, second = divmod(int(gains.argmax()), len(listed))
        return float(gains[first, second]), listed[first], listed[second]


@kernel
def _add_up(
    columns: Codes, candidates: Ints, starts: Ints, first: Floats, second: Floats, sums: Floats
) -> None:
    for place in range(len(candidates)):
        column, start = columns[candidates[place]], starts[place]
        for row in range(len(column)):
            state = np.uint64(start + column[row])
            sums[0, state] += first[row]
            sums[1, state] += second[row]
