"""Logic sampling (Henrion): each variable is drawn after its parents, many rows at a time."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from msbnlang import progress
from msbnlang.arrays import Codes, Floats, Indices
from msbnlang.model.gates import expand_gates
from msbnlang.model.graphs.walks import parents_first
from msbnlang.model.network import Network
from msbnlang.model.table import MISSING, Table
from msbnlang.model.uncertainty.resampling import Seed

# A batch of rows keeps its columns in the processor's cache, and its cells within memory.
_BATCH_ROWS = 2**14
_BATCH_CELLS = 2**26
_STRETCH = 64


def logic_sample(network: Network, rows: int, missing: float, seed: Seed) -> Table:
    """Rows of every variable that is not hidden, each cell blank with probability `missing`.

    With earlier copies the rows are a series, numbered from 1. Under one seed, the cells that are
    not blank are the same at any `missing`.
    """
    shown = {name: v for name, v in network.variables.items() if not (v.hidden or v.lag)}
    lags = max((variable.lag for variable in network.variables.values()), default=0)
    # One series would be one asset at one age, so a fleet is drawn as snapshots.
    is_series = lags > 0 and not (network.timeline and network.timeline.carried)
    sampler = _Sampler(expand_gates(network))
    kept = [sampler.column[name] for name in shown]
    states, holes = np.random.default_rng(seed).spawn(2)
    codes = np.empty((rows, len(shown)), np.int16)
    batch = min(_BATCH_ROWS, _BATCH_CELLS // max(len(sampler.column), 1))
    past = sampler.first_past(lags, states) if is_series else None
    starts = range(0, rows, batch)
    for start in progress.track(starts, "Sampling", len(starts)):
        count = min(batch, rows - start)
        if past is None:
            columns = sampler.snapshots(count, states)
        else:
            columns, past = sampler.series(count, past, states)
        if missing:
            np.putmask(columns, holes.random(columns.shape, np.float32) < missing, MISSING)
        codes[start : start + batch] = columns[kept].T
    return Table(shown, codes, times=np.arange(1.0, rows + 1) if is_series else None)


class _Sampler:
    """Draws columns, (variables, rows). A past is (lags, variables), the latest step first."""

    def __init__(self, network: Network) -> None:
        # Sorted, so that the order of declarations does not change the draws.
        parents = {name: sorted(network.parents[name]) for name in sorted(network.nodes)}
        self.column = column = {name: at for at, name in enumerate(parents_first(parents))}
        self._draws = [_Draw(network, n, [column[p] for p in network.parents[n]]) for n in column]
        self._copies = {
            column[name]: (item.lag - 1, column[item.plain_name])
            for name, item in network.variables.items()
            if item.lag
        }

    def snapshots(self, count: int, random: np.random.Generator) -> Codes:
        columns = np.empty((len(self._draws), count), np.int16)
        for index, draw in enumerate(self._draws):
            columns[index] = draw(columns, random.random(count))
        return columns

    def first_past(self, lags: int, random: np.random.Generator) -> Codes:
        """From the copies' own tables. A step that has no copy is as the one before it was."""
        drawn, past = self.snapshots(1, random)[:, 0], np.zeros((lags, len(self._draws)), np.int16)
        for copy, (step, source) in sorted(self._copies.items(), key=lambda item: item[1])[::-1]:
            past[: step + 1, source] = drawn[copy]
        return past

    def series(self, count: int, past: Codes, random: np.random.Generator) -> tuple[Codes, Codes]:
        """The next steps, and the past that they leave.

        Stretches are drawn side by side, each from a guess at how the one before it ends, and
        again with the same random numbers until every guess is right. Chains forget their start,
        so a few rounds do, and the result is that of drawing one step at a time.
        """
        length = min(_STRETCH, count)
        stretches = -(-count // length)
        uniforms = random.random((length, len(self._draws), stretches))
        columns = np.empty(uniforms.shape, np.int16)
        starts = np.repeat(past[..., None], stretches, axis=2)
        ends, stale = starts.copy(), np.arange(stretches)
        while len(stale):
            pasts = starts[..., stale]
            for step in range(length):
                now = self._step(pasts, uniforms[step][:, stale])
                columns[step][:, stale], pasts = now, np.concatenate([now[None], pasts[:-1]])
            ends[..., stale] = pasts
            stale = np.flatnonzero((starts[..., 1:] != ends[..., :-1]).any(axis=(0, 1))) + 1
            starts[..., stale] = ends[..., stale - 1]
        drawn = columns.transpose(1, 2, 0).reshape(len(self._draws), -1)[:, :count].copy()
        return drawn, np.concatenate([drawn.T[: -len(past) - 1 : -1], past])[: len(past)]

    def _step(self, pasts: Codes, uniforms: Floats) -> Codes:
        columns = np.empty(uniforms.shape, np.int16)
        for index, draw in enumerate(self._draws):
            source = self._copies.get(index)
            columns[index] = pasts[source] if source else draw(columns, uniforms[index])
        return columns


class _Draw:
    """Turns uniform numbers into one variable's states, by bisecting its cumulative table."""

    def __init__(self, network: Network, name: str, parent_columns: Sequence[int]) -> None:
        table = network.nodes[name].table
        assert table is not None
        *parent_sizes, size = network.family_shape(name)
        self._parents = list(zip(parent_columns, parent_sizes, strict=True))
        self._bits = (size - 1).bit_length()
        totals = table.cumsum(axis=1)
        bounds = np.ones((len(table), 1 << self._bits))
        bounds[:, :size] = totals / totals[:, -1:]
        self._bounds = bounds.ravel()

    def __call__(self, columns: Codes, uniform: Floats) -> Indices:
        cell = np.zeros(len(uniform), np.intp)
        for column, size in self._parents:
            cell *= size
            cell += columns[column]
        cell <<= self._bits
        for bit in reversed(range(self._bits)):
            step = 1 << bit
            cell += step * (uniform >= self._bounds[step - 1 :].take(cell))
        return cell & ((1 << self._bits) - 1)
