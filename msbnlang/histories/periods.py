"""Cutting time into periods."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msbnlang import limits
from msbnlang.arrays import Floats, Indices
from msbnlang.diagnostics import refuse
from msbnlang.model.time.every import DECIMALS, Every, Time

Times = NDArray[Any]
"""`datetime64[us]` or floats."""

_YEAR_OR_MONTH = re.compile(r"[0-9]{4}(-[0-9]{2})?")


@dataclass(frozen=True, eq=False)
class Periods:
    every: Every
    edges: Times
    """The start of each whole period, and the end of the last."""
    end: Time
    """Nothing from here on is seen. It is past the last edge if a part of a period is left."""

    def __len__(self) -> int:
        return len(self.edges) - 1

    def holding(self, times: Times) -> Indices:
        """Each time's period: -1 before the first, and their number after the last."""
        return np.searchsorted(self.edges, times, "right") - 1


def periods_of(every: Every | None, start: Time, end: Time, logged: Times) -> Periods:
    """What is not given comes from `logged`, the logs' distinct times before `end`, in order.

    A log covers the rest of its first and last periods unless it is silent there for longer than
    is usual within it.
    """
    if (start is None or end is None) and not len(logged):
        raise refuse("no log has an entry to tell the periods from", "give `start` and `end`")
    every = every or Every.suiting(
        (logged[-1] if end is None else end) - (logged[0] if start is None else start)
    )
    gaps = np.sort(np.diff(logged)) if len(logged) > 1 else np.array([every.about])
    usual = gaps[len(gaps) * 99 // 100]
    if start is None:
        start = every.floor(logged[0])
        start = start if start >= logged[0] - usual else every.after(start, 1)
    last = logged[-1] if end is None else end
    count = (last - start) / every.about
    help = "make `every` longer, or bring `start` and `end` closer"
    limits.ROWS.enforce(count, f"the number of periods of {every.words}", help)
    edges = every.after(start, np.arange(max(int(count), 0) + 3))
    if end is None:
        edge = edges[np.searchsorted(edges, last, "right")]
        end = edge if edge <= last + usual else last + gaps[0]
    periods = Periods(every, edges[edges <= end], end)
    if len(periods.edges) < 2:
        message = f"no whole period of {every.words} fits from {spelled(start)} to {spelled(end)}"
        raise refuse(message, "make `every` shorter, or move `start` or `end`")
    return periods


def age_scale(times: Times) -> Floats:
    """Dates as years, so that each anniversary is a whole number apart. NaN for a blank."""
    if times.dtype.kind != "M":
        return times
    months = times.astype("M8[M]")
    share = (times - months) / ((months + 1).astype(times.dtype) - months)
    return np.asarray((months.astype(np.int64) + share) / 12)


def rounded(numbers: Floats) -> Floats:
    return np.round(numbers, DECIMALS, out=numbers)


def spelled(time: Time) -> str:
    if not isinstance(time, np.datetime64):
        return f"{time:,.12g}"
    return str(np.datetime_as_string(time.astype("M8[s]"), "auto")).replace("T", " ")


def time_of(text: str | None, is_dated: bool, clock: int = 0) -> Time:
    """A date or a number that a setting gives, if any. `clock` is the logs' offset from UTC."""
    if text is None:
        return None
    try:
        if not is_dated:
            return np.asarray_chkfinite(float(text))[()]
        day = text + "-01" * (2 - text.count("-")) if _YEAR_OR_MONTH.fullmatch(text) else text
        moment = datetime.fromisoformat(day.replace("/", "-"))
    except ValueError:
        expected = 'a date such as "2024-01-31"' if is_dated else "a number, as the times are"
        raise refuse(f"expected {expected}, but found `{text}`", at=text) from None
    if moment.tzinfo:
        moment = moment.astimezone(timezone(timedelta(seconds=clock)))
    return np.datetime64(moment.replace(tzinfo=None), "us")
