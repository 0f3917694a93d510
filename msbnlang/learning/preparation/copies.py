"""What every variable, at every lag, would gain as one more parent of a child."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from msbnlang.arrays import Codes, Flags, Floats, Indices
from msbnlang.learning import tuning
from msbnlang.learning.preparation.evidence import gain
from msbnlang.model.table import Table
from msbnlang.model.time.series import Series, shifted

Bits = NDArray[np.uint64]
Copy = tuple[int, int]
"""(lag, column)"""

_WORDS_AT_ONCE = 2**18


class Sample:
    """For each state of each copy, the rows that show it, as bits. Each row counts once."""

    def __init__(self, table: Table, series: Series, rows: Indices, wanted: Flags) -> None:
        """`wanted` is indexed [lag, column], as all gains are."""
        earlier = (shifted(table.codes, series.before(lag, rows)) for lag in range(1, len(wanted)))
        self._codes = np.stack([codes.T for codes in (table.codes[rows], *earlier)])
        self._sizes = sizes = np.array([len(item.states) for item in table.variables.values()])
        self._groups = []
        for size in np.unique(sizes[wanted.any(axis=0)]).tolist():
            copies = np.nonzero(wanted & (sizes == size))
            bits = _bits(self._codes[copies], size).transpose(2, 0, 1)
            self._groups.append((copies, np.ascontiguousarray(bits)))

    def is_full(self, child: int, picks: Sequence[Copy]) -> bool:
        """Whether a table with these parents has no room for another."""
        cells = math.prod(int(self._sizes[column]) for _, column in [(0, child), *picks])
        return cells > tuning.MOST_SCREENED_CELLS

    def alone(self, children: Sequence[int]) -> Floats:
        """[child, lag, column]: what each copy gains as a child's only parent."""
        gains = np.empty((len(self._sizes), *self._codes.shape[:2]))
        for size in np.unique(self._sizes[children]).tolist():
            own = [child for child in children if self._sizes[child] == size]
            gains[own] = self._gains(_bits(self._codes[0, own], size).swapaxes(0, 1))
        return gains[children]

    def given(self, child: int, picks: Sequence[Copy]) -> Floats:
        """What each copy gains beside these. It has even odds of mattering in each stratum."""
        members = _bits(self._codes[0, child], self._sizes[child])[None]
        for pick in picks:
            split = _bits(self._codes[pick], self._sizes[pick[1]])[:, None, None] & members
            members = split[split.any(axis=(2, 3))]
        gains = self._gains(members)
        return np.asarray((np.logaddexp(gains, 0) - math.log(2) if picks else gains).sum(axis=0))

    def _gains(self, members: Bits) -> Floats:
        """[stratum, lag, column], from the rows of each [stratum, state]."""
        gains = np.full((len(members), *self._codes.shape[:2]), -np.inf)
        for (lags, columns), bits in self._groups:
            step = max(_WORDS_AT_ONCE // (members.shape[1] * bits.size), 1)
            for start in range(0, len(members), step):
                shared = members[start : start + step, ..., None, None] & bits
                counts = np.bitwise_count(shared).sum(axis=2, dtype=np.int32).astype(np.float64)
                gains[start : start + step, lags, columns] = gain(counts.transpose(0, 3, 2, 1))
        return gains


def _bits(codes: Codes, size: int) -> Bits:
    """[state, ..., word], where the last axis of `codes` is the row."""
    rows = codes.shape[-1]
    shown = np.zeros((size, *codes.shape[:-1], -(-rows // 64) * 64), np.bool_)
    np.equal.outer(np.arange(size, dtype=np.int16), codes, out=shown[..., :rows])
    return np.packbits(shown, axis=-1).view(np.uint64)
