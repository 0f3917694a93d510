"""Bootstrap samples and folds of records. Rows of one block always stay together."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from msbnlang.arrays import Floats, Indices, Ints
from msbnlang.diagnostics import counted, refuse
from msbnlang.model.table import Table

Seed = int | Sequence[int]

FEWEST_BLOCKS = 10
_MANY_ASSETS = 30


def blocks_of(table: Table) -> Ints | None:
    """Each row's block, numbered from 0; None if the rows are independent.

    A block is an asset, or a stretch of time if there are too few assets to stand for others.
    """
    if table.times is None and table.assets is None:
        return None
    assets = None if table.assets is None else _ranks(table.assets)
    is_life = table.timeline is not None and table.timeline.failed is not None
    if table.times is None or (assets is not None and is_life):
        return assets
    if assets is not None and assets.max(initial=0) + 1 >= _MANY_ASSETS:
        return assets
    times = stretches(table.times)
    if assets is not None and times.max(initial=0) + 1 < FEWEST_BLOCKS:
        return assets if assets.max(initial=0) > times.max(initial=0) else times
    return times


def stretches(times: NDArray[np.datetime64] | Floats) -> Ints:
    """Of n distinct times, a block takes about the cube root, the usual rate for a bootstrap."""
    distinct, ranks = np.unique(times, return_inverse=True)
    count = min(len(distinct), max(FEWEST_BLOCKS, round(len(distinct) ** (2 / 3))))
    return ranks.astype(np.int64) * count // max(len(distinct), 1)


def bootstrap_sample(table: Table, seed: Seed) -> Table:
    """As many blocks, or observations, as the table has, drawn with replacement.

    Timed rows all stay in place, weighted by how often they were drawn. One of weight 0 is still
    the past of the rows that follow it.
    """
    random, table = np.random.default_rng(seed), replace(table, resampled=True)
    blocks = blocks_of(table)
    if blocks is None and table.weights is not None:
        # A row with a count stands for that many independent observations.
        total = table.weights.sum()
        return _with_weights(table, random.multinomial(round(total), table.weights / total))
    units = _row_ranks(table) if blocks is None else blocks
    count = units.max(initial=-1) + 1
    times_drawn = np.bincount(random.integers(count, size=count), minlength=count)[units]
    if table.times is not None:
        return replace(table, weights=times_drawn * weights_of(table))
    return table.take(np.repeat(np.arange(len(table)), times_drawn))


def fold(table: Table, count: int, seed: Seed, index: int) -> tuple[Table, Table]:
    """The training and held-out rows of one of `count` folds, which hold each row out once."""
    weights, is_counted = table.weights, table.times is None and table.assets is None
    if is_counted and weights is not None and np.array_equal(weights, weights.round()):
        random = np.random.default_rng(seed)
        held = random.multinomial(weights.astype(np.int64), np.full(count, 1 / count))[:, index]
        return _with_weights(table, weights - held), _with_weights(table, held)
    held_out = fold_numbers(table, count, seed) == index
    return table.take(~held_out), table.take(held_out)


def fold_numbers(table: Table, count: int, seed: Seed) -> Indices:
    """Each row's fold, drawn by lot."""
    blocks = blocks_of(table)
    units = _row_ranks(table) if blocks is None else blocks
    unit_count = int(units.max(initial=-1)) + 1
    if unit_count < count:
        found = counted(unit_count, "row" if blocks is None else "block")
        raise refuse(f"{found} cannot fill {count} folds", "ask for fewer `folds`")
    return np.random.default_rng(seed).permutation(unit_count)[units] % count


def later_folds(table: Table, most: int) -> Indices:
    """Each row's stretch of the later half of the times; negative before, or with no time."""
    assert table.times is not None
    known = ~np.isnan(table.times)
    distinct = np.unique(table.times[known])
    later = distinct[(len(distinct) + 1) // 2 :]
    count = min(most, len(later))
    starts = later[np.arange(count) * len(later) // count]
    return np.where(known, starts.searchsorted(table.times, "right") - 1, -1)


def weights_of(table: Table) -> Floats:
    return np.ones(len(table)) if table.weights is None else table.weights


def _ranks(labels: NDArray[np.integer]) -> Ints:
    """Small whole numbers, renumbered from 0 with no gaps."""
    places = labels - labels.min(initial=0)
    return np.asarray((np.bincount(places) > 0).cumsum()[places] - 1)


def _row_ranks(table: Table) -> Ints:
    """Each row's place in an order that does not depend on the table's own."""
    by_name = np.argsort(list(table.variables))
    readings = [table.readings[name] for name in sorted(table.readings)]
    return np.argsort(np.lexsort([*readings, *table.codes.T[by_name]]))


def _with_weights(table: Table, weights: NDArray[np.number]) -> Table:
    return replace(table, weights=weights.astype(np.float64)).take(weights > 0)
