"""Which periods each asset was in service for, and so which row an entry of a log falls in."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msbnlang.arrays import Flags, Floats, Indices
from msbnlang.histories.periods import Periods, Times
from msbnlang.model.table import MISSING, Table


class Log(NamedTuple):
    table: Table
    times: Times
    assets: Indices | None
    """None if it is about all the assets alike."""


@dataclass(frozen=True, eq=False)
class Service:
    """An asset has a row for each period that it began in service.

    The part of a period after an installation has fewer events than a whole one, and would make
    the asset look safer. The part before a retirement must stay, since a failure may be its cause.
    """

    periods: Periods
    installed: Times
    """By asset, as is `retired`. Where either is blank, it lies outside the periods."""
    retired: Times

    @cached_property
    def first(self) -> Indices:
        """Each asset's first period."""
        edges = self.periods.edges
        return np.asarray(np.searchsorted(edges[:-1], np.fmax(self.installed, edges[0])))

    @cached_property
    def after_last(self) -> Indices:
        edges = self.periods.edges
        ends = np.searchsorted(edges[:-1], np.fmin(self.retired, edges[-1]))
        return np.asarray(np.maximum(ends, self.first))

    @cached_property
    def lengths(self) -> Indices:
        return np.asarray(self.after_last - self.first)

    @cached_property
    def offsets(self) -> Indices:
        """The row of an asset and a period is the asset's offset plus the period."""
        return np.asarray(self.lengths.cumsum() - self.after_last)

    @cached_property
    def asset(self) -> NDArray[np.int32]:
        """By row, as is `period`."""
        return np.repeat(np.arange(len(self.lengths), dtype=np.int32), self.lengths)

    @cached_property
    def period(self) -> NDArray[np.int32]:
        rows = np.arange(len(self.asset), dtype=np.int32)
        return rows - self.offsets.astype(np.int32)[self.asset]

    @property
    def by_period(self) -> Indices:
        """How many assets are in service."""
        size = len(self.periods) + 1
        come, go = (np.bincount(ends, minlength=size) for ends in (self.first, self.after_last))
        return (come - go)[:-1].cumsum()

    def rows(self, assets: Indices, periods: Indices) -> Indices:
        """MISSING where there is none."""
        inside = (self.first[assets] <= periods) & (periods < self.after_last[assets])
        return np.where(inside & (assets != MISSING), self.offsets[assets] + periods, MISSING)

    def faults(self, log: Log) -> dict[str, Flags]:
        """The entries that cannot be used, by the first reason. One from `end` on is in none."""
        times = log.times
        assets = np.zeros(len(times), np.intp) if log.assets is None else log.assets
        reasons = {"with no date": np.isnan(times)}
        if log.assets is not None or len(self.installed) == 1:
            reasons["with no asset in the register"] = assets == MISSING
            reasons["before the asset's installation"] = times < self.installed[assets]
            reasons["after the asset's retirement"] = times >= self.retired[assets]
        left = ~(times >= self.periods.end)
        for faulty in reasons.values():
            faulty &= left
            left &= ~faulty
        return {reason: faulty for reason, faulty in reasons.items() if faulty.any()}

    def weights(self, eventful: Iterable[Flags]) -> Floats | None:
        """A period that a retirement cut short, with no event, counts for the share run."""
        edges = self.periods.edges
        (short,) = ((self.retired < edges[self.after_last]) & (self.lengths > 0)).nonzero()
        if not len(short):
            return None
        last, weights = self.after_last[short] - 1, np.ones(len(self.asset))
        shares = (self.retired[short] - edges[last]) / (edges[last + 1] - edges[last])
        weights[self.offsets[short] + last] = shares
        for rows in eventful:
            weights[rows] = 1.0
        return weights
