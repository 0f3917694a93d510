"""Timed rows as series: the step between them, and which row comes so many steps before which."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from msbnlang.arrays import Codes, Flags, Floats, Indices, Ints
from msbnlang.diagnostics import counted
from msbnlang.model.alignment import aligned
from msbnlang.model.table import MISSING, Table
from msbnlang.model.variable import Variable

_SLACK = 0.25
"""How far from a whole number of steps a gap may be: months differ, and so do morning rounds."""
_LEAST_SINGLE_STEPS, _LEAST_FITTING = 0.4, 0.85
"""Of the gaps between rows, the shares that must be one step, and some whole number of steps."""
_MOST_SHARED = 0.1
"""The share of times that may have several rows."""
_APART = 2**20
"""In steps: further than any lag looks."""
_DAY = 86_400e6
_UNITS = {
    "year": 365.25 * _DAY,
    "month": 30.4375 * _DAY,
    "week": 7 * _DAY,
    "day": _DAY,
    "hour": 3600e6,
    "minute": 60e6,
    "second": 1e6,
}


@dataclass(frozen=True, eq=False)
class Series:
    every: str
    """The step, in words."""
    order: Indices
    """The table's rows, by asset and then by time."""
    ticks: Ints
    """In that order, counted in steps. Assets are far apart, as are rows that no steps join."""

    @cached_property
    def shared(self) -> Flags:
        """In order: the rows whose time is another's too, so that neither is any row's past."""
        same = self.ticks[1:] == self.ticks[:-1]
        return np.asarray(np.append(same, False) | np.append(False, same))

    @cached_property
    def length(self) -> int:
        """How many rows an asset has, on average over the rows."""
        ends = np.flatnonzero(np.diff(self.ticks) >= _APART)
        lengths = np.diff(ends, prepend=-1, append=len(self.ticks) - 1)
        return round(float((lengths**2.0).sum()) / len(self.ticks))

    @cached_property
    def _places(self) -> Indices:
        """Where each of the table's rows stands in the order."""
        places = np.empty_like(self.order)
        places[self.order] = np.arange(len(places))
        return places

    def before(self, lag: int, rows: Indices | slice = slice(None)) -> Indices:
        """For each of the rows, the row `lag` steps earlier (if negative, later), or MISSING."""
        wanted = self.ticks[self._places[rows]] - lag
        places = (self._places[rows] - lag).clip(0, len(self.ticks) - 1)
        (after_gaps,) = (self.ticks[places] != wanted).nonzero()
        places[after_gaps] = self.ticks[:-1].searchsorted(wanted[after_gaps])
        found: Indices = self.order[places]
        found[(self.ticks[places] != wanted) | self.shared[places]] = MISSING
        return found


def shifted(codes: Codes, rows: Indices) -> Codes:
    """The codes in these rows, with holes for a MISSING row."""
    taken = codes[rows]
    taken[rows == MISSING] = MISSING
    return taken


def series_of(table: Table) -> Series | str:
    """The table as a series, or else why it is none."""
    if table.times is None:
        return "they have no `time`"
    if table.timeline and table.timeline.failed:
        return "they are lives, which end but once"
    order, gaps = in_order(table)
    if np.count_nonzero(gaps == 0) > _MOST_SHARED * len(table):
        way_out = "; name each row's asset with `group`" if table.assets is None else ""
        return f"rows that differ share a time{way_out}"
    apart = gaps[gaps > 0]
    if not len(apart):
        return "no row follows another"
    apart = apart[:: len(apart) // 100_000 + 1]
    step = float(np.median(apart[apart < 1.5 * np.quantile(apart, 0.25, method="lower")]))
    gaps /= step
    steps = gaps.round()
    fits = (abs(gaps - steps) <= _SLACK) & ((steps > 0) | (gaps == 0))
    near = (gaps > 0) & (gaps < 4.5)
    singles = np.count_nonzero(fits & (steps == 1))
    if singles < _LEAST_SINGLE_STEPS * np.count_nonzero(gaps > 0) or (
        np.count_nonzero(fits & near) < _LEAST_FITTING * np.count_nonzero(near)
    ):
        return "the times fit no regular step"
    steps[~fits | (steps > _APART)] = _APART
    every = table.timeline.every if table.timeline else _in_words(step, table.times.dtype.kind)
    return Series(every, order, np.append(0, steps.astype(np.int64).cumsum()))


def with_earlier(
    table: Table, variables: Mapping[str, Variable], series: Series | None = None
) -> Table:
    """`aligned`, with each earlier copy that has no column of its own filled from the series."""
    result, recorded = aligned(table, variables), set(table.recorded)
    lacking = [item for name, item in variables.items() if item.lag and name not in recorded]
    if not lacking or isinstance(found := series or series_of(table), str):
        return result
    present = aligned(table, {item.plain_name: item.earlier(-item.lag) for item in lacking})
    sources = dict(zip(present.variables, present.codes.T, strict=True))
    places = {name: place for place, name in enumerate(variables)}
    codes = result.codes.copy() if result is table else result.codes
    for lag in {item.lag for item in lacking}:
        rows = found.before(lag)
        for item in (item for item in lacking if item.lag == lag):
            codes[:, places[item.name]] = shifted(sources[item.plain_name], rows)
    return replace(result, codes=codes)


def spell_time(time: np.datetime64 | np.float64) -> str:
    if isinstance(time, np.datetime64):
        return str(np.datetime_as_string(time, "auto")).replace("T", " ")
    return np.format_float_positional(time, trim="-")


def in_order(table: Table) -> tuple[Indices, Floats]:
    """The rows by asset and time, and the gap from each to the next: NaN across assets."""
    assert table.times is not None
    times, assets = table.times, table.assets
    if times.dtype.kind == "M":
        times = np.where(np.isnat(times), np.nan, times.astype("datetime64[us]").view(np.int64))
    assets = np.zeros(len(table), np.int32) if assets is None else assets
    order, gaps, moves = np.arange(len(table)), np.diff(times.astype(np.float64)), np.diff(assets)
    if not np.where(moves == 0, gaps >= 0, moves > 0).all():
        order = np.lexsort((times, assets))
        gaps, moves = np.diff(times[order].astype(np.float64)), np.diff(assets[order])
    gaps[(moves != 0) | (assets[order[1:]] == MISSING)] = np.nan
    return order, gaps


def _in_words(step: float, kind: str) -> str:
    if kind != "M":
        return f"{step:g}"
    for unit, length in _UNITS.items():
        count = round(step / length)
        if count and abs(step - count * length) <= 0.03 * length:
            return counted(count, unit)
    return f"{step / 1e6:g} seconds"
