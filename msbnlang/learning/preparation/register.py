"""What belongs to an asset, not to a step: its rows all say it again, and are one record of it."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations

import numpy as np

from msbnlang.learning.preparation.evidence import MOST_STATES, crosstab, gain
from msbnlang.learning.problem.statement import Problem
from msbnlang.model.table import MISSING, Table
from msbnlang.model.text.spelling import split_lag
from msbnlang.model.time.series import Series
from msbnlang.model.variable import Arc

_FEWEST_STEPS = 30


def fixed_variables(problem: Problem, series: Series) -> tuple[str, ...]:
    """Those that differ between assets and never within one, and that nobody has given a past."""
    table = problem.table
    if table.assets is None or len(table) - len(np.unique(table.assets)) < _FEWEST_STEPS:
        return ()
    written = [*(problem.start.arcs if problem.start else ()), *problem.constraints.required]
    moving = {*problem.failures, *(split_lag(a)[0] for a, _ in written if a not in table.variables)}
    assets, fixed = table.assets[series.order], []
    for name, column in zip(table.variables, table.codes.T, strict=True):
        known = (states := column[series.order]) != MISSING
        changes = np.diff(states[known]) != 0
        if changes.any() and name not in moving and np.diff(assets[known])[changes].all():
            fixed.append(name)
    return tuple(fixed)


def unrelated_in_register(
    table: Table, series: Series, carried: Sequence[str], vouched: Collection[Arc]
) -> Iterator[Arc]:
    """The pairs that one row of each asset shows no link between, alone or given a third."""
    assert table.assets is not None
    sizes = {name: len(item.states) for name, item in table.variables.items()}
    names = sorted(name for name in carried if name in sizes and sizes[name] <= MOST_STATES)
    if len(names) < 2:
        return
    starts = np.flatnonzero(np.diff(table.assets[series.order], prepend=MISSING - 1))
    rows = series.order[np.random.default_rng(0).integers(starts, [*starts[1:], len(table)])]
    columns = dict(zip(table.variables, table.codes[rows].T, strict=True))

    def evidence(*family: str) -> float:
        shape = tuple(sizes[name] for name in family)
        counts = crosstab([columns[name] for name in family], shape, None)
        return float(gain(counts).sum())

    pairs = {frozenset(pair): evidence(*pair) for pair in combinations(names, 2)}
    price = math.log(len(pairs))
    for pair in combinations(names, 2):
        alone = pairs[frozenset(pair)]
        # Only a third that is closer to both can stand between them.
        closeness = {
            third: min(pairs[frozenset((third, end))] for end in pair)
            for third in names
            if third not in pair
        }
        third = max(closeness, key=closeness.__getitem__, default=None)
        explained = third and closeness[third] > alone and evidence(third, *pair) < price
        if (alone < price or explained) and pair not in vouched and pair[::-1] not in vouched:
            yield pair
