"""What every variable, at every lag, would gain as one more parent of a child."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from msbnlang.learning.preparation.evidence import Floats, Rows, gain
from msbnlang.model.resampling import weights_of
from msbnlang.model.series import Series, shifted
from msbnlang.model.table import MISSING, Table

Flags = NDArray[np.bool_]
Copy = tuple[int, int]
"""(lag, column)"""

_MOST_CELLS, _ROWS_PER_CELL = 128, 8


class Sample:
    """Rows with a column of zeros and ones for each state, so that one product counts them all."""

    def __init__(self, table: Table, series: Series, rows: Rows, wanted: Flags) -> None:
        """`wanted` is indexed [lag, column], as all gains are."""
        earlier = (shifted(table.codes, series.before(lag, rows)) for lag in range(1, len(wanted)))
        self._codes = np.stack([codes.T for codes in (table.codes[rows], *earlier)])
        self._weights = weights_of(table)[rows].astype(np.float32)
        self._sizes = sizes = np.array([len(item.states) for item in table.variables.values()])
        self._groups = []
        for size in np.unique(sizes[wanted.any(axis=0)]).tolist():
            copies = np.nonzero(wanted & (sizes == size))
            indicators = self._codes[copies] == np.arange(size, dtype=np.int16)[:, None, None]
            flat = indicators.reshape(size * len(copies[0]), len(rows))
            self._groups.append((copies, size, flat.astype(np.float32)))

    def is_full(self, child: int, picks: Sequence[Copy]) -> bool:
        """Whether a table with these parents has no room for another."""
        cells = math.prod(int(self._sizes[column]) for _, column in [(0, child), *picks])
        return cells > min(_MOST_CELLS, len(self._weights) / _ROWS_PER_CELL)

    def alone(self, children: Sequence[int]) -> Floats:
        """[child, lag, column]: what each copy gains as a child's only parent."""
        gains = np.empty((len(self._sizes), *self._codes.shape[:2]))
        for size in np.unique(self._sizes[children]).tolist():
            own = [child for child in children if self._sizes[child] == size]
            members = self._codes[0, own][:, None] == np.arange(size)[:, None]
            gains[own] = self._gains(members * self._weights)
        return gains[children]

    def given(self, child: int, picks: Sequence[Copy]) -> Floats:
        """What each copy gains beside these. It has even odds of mattering in each stratum."""
        states, size = self._codes[0, child], int(self._sizes[child])
        strata, known = np.zeros(len(states), np.intp), states != MISSING
        for pick in picks:
            strata = strata * self._sizes[pick[1]] + self._codes[pick]
            known &= self._codes[pick] != MISSING
        rows = np.flatnonzero(known)
        seen = np.bincount(strata[rows], minlength=1) > 0
        members = np.zeros((np.count_nonzero(seen), size, len(states)), np.float32)
        members[(seen.cumsum() - 1)[strata[rows]], states[rows], rows] = self._weights[rows]
        gains = self._gains(members)
        return np.asarray((np.logaddexp(gains, 0) - math.log(2) if picks else gains).sum(axis=0))

    def _gains(self, members: NDArray[np.float32]) -> Floats:
        """[stratum, lag, column], from each row's weight in each [stratum, state]."""
        strata, states, rows = members.shape
        gains = np.full((strata, *self._codes.shape[:2]), -np.inf)
        for (lags, columns), size, indicators in self._groups:
            counts = (members.reshape(strata * states, rows) @ indicators.T).astype(np.float64)
            counts = counts.reshape(strata, states, size, len(lags))
            gains[:, lags, columns] = gain(counts.transpose(0, 3, 2, 1))
        return gains
