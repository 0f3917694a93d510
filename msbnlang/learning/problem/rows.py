"""Records as the learner sees them: each distinct row once, with its weight."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from msbnlang.arrays import Codes, Flags, Floats, Ints
from msbnlang.model.table import MISSING, Table
from msbnlang.model.uncertainty.resampling import weights_of
from msbnlang.model.variable import Variable

_CELLS_AT_ONCE = 2**20


@dataclass(frozen=True, eq=False)
class Rows:
    columns: Codes
    """(variables, rows), with MISSING for a hole."""
    weights: Floats
    states: Ints
    """How many each variable has."""
    resampled: bool = False

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def total(self) -> float:
        return float(self.weights.sum())

    @cached_property
    def incomplete(self) -> Flags:
        return np.asarray(self.columns.min(axis=0) == MISSING)

    @cached_property
    def has_holes(self) -> bool:
        return bool(self.incomplete.any())

    @cached_property
    def unseen(self) -> Flags:
        """The variables that no row shows."""
        return np.asarray(self.columns.max(axis=1) == MISSING)

    @cached_property
    def unvarying(self) -> Flags:
        """The variables that show at most one state."""
        # Read without sign, a hole is above every state.
        return np.asarray(self.columns.view(np.uint16).min(axis=1) >= self.columns.max(axis=1))

    def thinned(self, share: float, random: np.random.Generator) -> Rows:
        """Each observation is kept with this chance."""
        fraction, whole = np.modf(self.weights)
        weights = random.binomial(whole.astype(np.int64), share) + fraction * (
            random.random(len(self)) < share
        )
        kept = np.flatnonzero(weights)
        # Heavy rows all survive, so the rest are cut by lot as well.
        kept = np.sort(random.permutation(kept)[: len(self) // 2])
        return replace(self.take(kept), weights=weights[kept])

    def merged(self) -> Rows:
        """Each distinct row once."""
        keys = _row_keys(self.columns.T, list(range(len(self.columns))))
        _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
        return replace(
            self.take(firsts), weights=np.bincount(places, self.weights).astype(np.float64)
        )

    def take(self, rows: Ints) -> Rows:
        return replace(self, columns=self.columns.take(rows, axis=1), weights=self.weights[rows])


def distinct_rows(table: Table, variables: Sequence[Variable]) -> Rows:
    """The table's columns for these variables, in an order that the rows' own order cannot change.

    A variable that the table lacks is all holes.
    """
    position = {name: index for index, name in enumerate(table.variables)}
    present = [index for index, variable in enumerate(variables) if variable.name in position]
    sources = [position[variables[index].name] for index in present]
    weights = weights_of(table)
    keys = _row_keys(table.codes, sources)
    order = keys.argsort()
    order = order[weights[order] > 0]
    keys, is_first = keys[order], np.ones(len(order), np.bool_)
    is_first[1:] = keys[1:] != keys[:-1]
    firsts = is_first.nonzero()[0]
    columns = np.full((len(variables), len(firsts)), MISSING, np.int16)
    for part in chunks(len(firsts), _CELLS_AT_ONCE // table.codes.shape[1]):
        columns[present, part] = table.codes.take(order[firsts[part]], axis=0).T[sources]
    states = np.array([len(variable.states) for variable in variables])
    totals = np.add.reduceat(weights[order], firsts, dtype=np.float64)
    return Rows(columns, totals, states, table.resampled)


def chunks(count: int, size: float) -> list[slice]:
    """`count` items in pieces, which bound both scratch memory and the wait for Ctrl-C."""
    step = max(int(size), 1)
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


def _row_keys(codes: Codes, sources: list[int]) -> Ints:
    """A 64-bit hash of each row. Among a million rows, two collide once in ten million tables."""
    factors = np.zeros(codes.shape[1], np.int64)
    factors[sources] = _odd_numbers(len(sources))
    parts = chunks(len(codes), _CELLS_AT_ONCE // len(factors))
    return np.concatenate([np.einsum("ij,j->i", codes[part], factors) for part in parts])


@lru_cache(maxsize=8)
def _odd_numbers(count: int) -> Ints:
    return np.random.default_rng(0).integers(2**63, size=count) | 1
