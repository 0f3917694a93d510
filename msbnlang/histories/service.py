"""Which periods each asset was in service for, and so which row an entry of a log falls in."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msbnlang.histories.periods import Periods, Times
from msbnlang.model.table import MISSING, Table

Indices = NDArray[np.intp]


class Log(NamedTuple):
    table: Table
    times: Times
    assets: Indices | None
    """None if it is about all the assets alike."""


@dataclass(frozen=True, eq=False)
class Service:
    """An asset has a row for each whole period from its installation on.

    A part of a period would have fewer events than a whole one, and make the asset look safer.
    """

    periods: Periods
    installed: Times
    """By asset. Where it is blank, the asset counts as in service throughout."""

    @cached_property
    def first(self) -> Indices:
        """Each asset's first period."""
        edges = self.periods.edges
        return np.asarray(np.searchsorted(edges[:-1], np.fmax(self.installed, edges[0])))

    @cached_property
    def lengths(self) -> Indices:
        return np.asarray(len(self.periods) - self.first)

    @cached_property
    def offsets(self) -> Indices:
        """The row of an asset and a period is the asset's offset plus the period."""
        return np.asarray(self.lengths.cumsum() - len(self.periods))

    @cached_property
    def asset(self) -> NDArray[np.int32]:
        """By row, as is `period`."""
        return np.repeat(np.arange(len(self.lengths), dtype=np.int32), self.lengths)

    @cached_property
    def period(self) -> NDArray[np.int32]:
        return (
            np.arange(len(self.asset), dtype=np.int32) - self.offsets.astype(np.int32)[self.asset]
        )

    @cached_property
    def by_period(self) -> Indices:
        """How many assets are in service."""
        return np.bincount(self.first, minlength=len(self.periods) + 1)[:-1].cumsum()

    def rows(self, assets: Indices, periods: Indices) -> Indices:
        """MISSING where there is none."""
        inside = (
            (assets != MISSING) & (periods >= self.first[assets]) & (periods < len(self.periods))
        )
        return np.where(inside, self.offsets[assets] + periods, MISSING)
