"""Whether a column's holes depend on another column."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from msbnlang.model.alignment import aligned
from msbnlang.model.results.audit import UnevenHoles
from msbnlang.model.table import MISSING, Table
from msbnlang.model.uncertainty.resampling import weights_of
from msbnlang.model.variable import UNCUT, Variable

FALSE_ALARMS = 0.01
"""At most this share of tables with holes wholly at random get any finding at all."""
_MOST_ROWS = 2**14
_MOST_TESTED = 300
"""Only the columns with most holes are tested, so that time stays linear in the width."""
_MOST_WORK = 2**32
_STATES_AT_ONCE = 512

Floats = NDArray[np.floating]


def uneven_holes(table: Table) -> tuple[UnevenHoles, ...]:
    """For each variable whose holes surely depend on another's state, the clearest such state.

    Each variable's holes meet each state of each other variable in a 2 x 2 table. Its likelihood
    ratio bounds the chance of so uneven a split even where counts are small, which the chi-squared
    approximation does not. The bar is then raised for the number of tables.
    """
    if len(table) > _MOST_ROWS:
        table = _some_rows(table, _MOST_ROWS)
    # Until a measurement has cuts, only its holes count.
    uncut = {n: Variable(n, UNCUT) for n, v in table.variables.items() if v.measured}
    table = aligned(table, {**table.variables, **uncut})
    if not (variables := list(table.variables.values())):
        return ()
    counts = (table.codes == MISSING).sum(axis=0)
    counts[counts == len(table)] = 0
    holed = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), _MOST_TESTED)]
    columns = np.repeat(np.arange(len(variables)), [len(v.states) for v in variables])
    states = np.concatenate([np.arange(len(v.states)) for v in variables])
    tests = len(holed) * len(states)
    if not tests or not (row_count := _MOST_WORK // tests):
        return ()
    if len(table) > row_count:
        table = _some_rows(table, row_count)
    weights = weights_of(table)
    holes = (table.codes[:, holed] == MISSING).T * weights
    best = np.full(len(holed), np.log(2 * tests / FALSE_ALARMS))
    found: dict[int, UnevenHoles] = {}
    for start in range(0, len(states), _STATES_AT_ONCE):
        part = slice(start, start + _STATES_AT_ONCE)
        values = table.codes[:, columns[part]]
        inside = (values == states[part]).astype(float)
        outside = (values != MISSING) - inside
        sides = [(holes @ side, weights @ side) for side in (inside, outside)]
        evidence = sum(_fit(*side) for side in sides) - _fit(*map(np.add, *sides))
        for at in np.flatnonzero(evidence.max(axis=1) > best).tolist():
            # Of two states that tell the same, name the one with more holes.
            shares = [count[at] / np.maximum(rows, 1e-300) for count, rows in sides]
            pick = int(np.argmax(evidence[at] + 1e-6 * (shares[0] > shares[1])))
            best[at], other = evidence[at, pick], variables[columns[start + pick]]
            found[at] = UnevenHoles(
                variables[holed[at]].name,
                other.name,
                other.states[states[start + pick]],
                *(float(share[pick]) for share in shares),
            )
    return tuple(found[at] for at in sorted(found, key=lambda at: -best[at]))


def _some_rows(table: Table, count: int) -> Table:
    return table.take(np.random.default_rng(0).choice(len(table), count, replace=False))


def _fit(holes: Floats, rows: Floats) -> Floats:
    """The log-likelihood of so many holes in so many rows, at their own rate."""

    def term(count: Floats) -> Floats:
        return count * np.log(np.maximum(count, 1e-300))

    return term(holes) + term(rows - holes) - term(rows)
