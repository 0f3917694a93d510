"""The assets that a forecast is about, and what is on record of each."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msbnlang import limits
from msbnlang.arrays import Codes, Floats, Indices
from msbnlang.diagnostics import refuse
from msbnlang.model.alignment import aligned
from msbnlang.model.results.history import History
from msbnlang.model.table import MISSING, Table
from msbnlang.model.text.matching import plain_number
from msbnlang.model.time.every import Every
from msbnlang.model.time.series import series_of
from msbnlang.model.time.timeline import Timeline
from msbnlang.model.uncertainty.resampling import weights_of
from msbnlang.model.variable import Variable


@dataclass(frozen=True, eq=False)
class Fleet:
    present: Table
    """A row for each asset, as it is when the forecast begins."""
    past: Table | None = None
    every: Every | None = None
    """Set if the steps have times."""
    timeline: Timeline | None = None
    """The history's, which serves a network that has none."""

    def __len__(self) -> int:
        return len(self.present)

    @property
    def labels(self) -> list[str]:
        assets, labels = self.present.assets, self.present.asset_labels
        return ["machine"] if assets is None else [labels[asset] for asset in assets.tolist()]

    @property
    def sizes(self) -> Floats:
        """How many units each asset stands for."""
        return weights_of(self.present)

    def times(self, steps: NDArray[np.integer]) -> NDArray[Any]:
        """When these steps begin, counted from 0 and back into the past."""
        assert self.every and self.present.times is not None
        return np.asarray(self.every.after(self.present.times[0], steps))

    @cached_property
    def _places(self) -> tuple[Indices, Indices]:
        """Each past row's asset, or MISSING, and how many steps come between it and the present."""
        past = self.past
        assert past is not None
        owners = np.zeros(len(past), np.intp)
        if past.assets is not None:
            positions = np.full(len(past.asset_labels) + 1, MISSING)
            positions[self.present.assets] = np.arange(len(self))
            owners = positions[past.assets]
        if past.times is None or self.every is None:
            return owners, np.zeros(len(past), np.intp)
        back = np.rint((self.times(np.array(-1)) - past.times) / self.every.about)
        return np.where(np.isnan(back), MISSING, owners), np.nan_to_num(back).astype(np.intp)

    @cached_property
    def lengths(self) -> Indices:
        """How many steps ago each asset's records begin."""
        lengths = np.zeros(len(self) + 1, np.intp)
        if self.past is not None:
            np.maximum.at(lengths, self._places[0], self._places[1] + 1)
        return lengths[:-1]

    def recall(
        self, variables: Mapping[str, Variable], depth: int, assets: Indices
    ) -> dict[str, Codes]:
        """Each variable's codes in these assets' last steps: (depth, assets), latest first."""
        assert self.past is not None
        limits.RECORD_CELLS.enforce(depth * len(assets) * len(variables), "the assets' past")
        positions = np.full(len(self) + 1, MISSING)
        positions[assets] = np.arange(len(assets))
        owners, back = self._places
        rows = np.flatnonzero(back < depth)
        rows = rows[positions[owners[rows]] != MISSING]
        codes = np.full((len(variables), depth, len(assets)), MISSING, np.int16)
        codes[:, back[rows], positions[owners[rows]]] = aligned(
            self.past.take(rows), variables
        ).codes.T
        return dict(zip(variables, codes, strict=True))


def fleet_of(history: Table | None, timeline: Timeline | None) -> Fleet:
    """With no history, one unit of which nothing is known."""
    if history is None:
        return Fleet(Table({}, np.empty((1, 0), np.int16)))
    if timeline and history.timeline and not _same_length(timeline, history.timeline):
        raise refuse(
            f"the network's steps are {timeline.every}, and the history's {history.timeline.every}",
            "give both histories the same `every`",
        )
    if isinstance(history, History) and history.present is not None and history.timeline:
        if not len(history.present):
            raise refuse("no asset is in service at the history's end", "leave `history` out")
        if history.timeline.failed:
            return Fleet(history.present, timeline=history.timeline)
        return Fleet(history.present, history, _every(history.timeline.every), history.timeline)
    return _of_series(history, timeline)


def _same_length(first: Timeline, second: Timeline) -> bool:
    steps = first.age_step, second.age_step
    return (
        bool(np.isclose(*steps, rtol=1e-3, atol=0)) if all(steps) else first.every == second.every
    )


def _every(words: str) -> Every:
    return Every.of(plain_number(words) or words)


def _of_series(table: Table, timeline: Timeline | None) -> Fleet:
    """Any table: its assets stand as their last rows left them."""
    assets = np.zeros(len(table), np.int32) if table.assets is None else table.assets
    times = np.zeros(len(table)) if table.times is None else table.times
    rows = np.flatnonzero((assets != MISSING) & ~np.isnan(times))
    if not len(rows):
        raise refuse("the history has no rows")
    rows = rows[np.lexsort((times[rows], assets[rows]))]
    last = rows[np.append(np.diff(assets[rows]) != 0, True)]
    present, series = replace(table.take(last), weights=None), series_of(table)
    if isinstance(series, str):
        if len(last) < len(rows):
            message = f"the rows of `history` do not follow one another: {series}"
            help = "name their `time` and `group`, or reduce them to periods with a `history` step"
            raise refuse(message, help)
        return Fleet(present, table)
    every = _every(timeline.every if timeline and not timeline.failed else series.every)
    begins = np.full(len(last), every.after(times[rows].max(), 1))
    return Fleet(replace(present, times=begins), table, every)
