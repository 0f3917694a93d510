"""Cutting time into periods. Times are dates, or plain numbers such as running hours."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msbnlang import limits
from msbnlang.diagnostics import refuse, suggest

Times = NDArray[Any]
"""`datetime64[us]` or floats."""
Time = Any

_DAY = np.timedelta64(1, "D").astype("m8[us]")
_YEAR = _DAY * 1461 // 4
_SECONDS = {"second": 1, "minute": 60, "hour": 3_600, "day": 86_400, "week": 604_800}
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_EVERY = re.compile(r"\s*([0-9]{1,9})?\s*([a-z]+?)s?\s*")
_YEAR_OR_MONTH = re.compile(r"[0-9]{4}(-[0-9]{2})?")
_USUAL = ("1 year", "1 month", "1 week", "1 day", "1 hour", "1 minute", "1 second")
_FEWEST_PERIODS = 15
_DECIMALS = 9
"""Rounding puts a whole number of periods on the right side of a cut or an edge."""


@dataclass(frozen=True)
class Every:
    """The length of a period: in months, as a duration, or as a plain number."""

    words: str
    months: int = 0
    length: Any = None

    @classmethod
    def of(cls, value: str | float) -> Every:
        if not isinstance(value, str):
            return cls(f"{value:.12g}", length=float(value))
        match = _EVERY.fullmatch(value.casefold())
        count, unit = (int(match[1] or 1), match[2]) if match else (0, "")
        if not count or not (unit in _SECONDS or unit in _MONTHS):
            units = suggest(unit, [*_SECONDS, *_MONTHS], "units")
            help = f'write a whole number and a unit, such as "10 minutes" or "1 year"; {units}'
            raise refuse(f"`{value}` is no length of time", help, value)
        words = f"{count} {unit}{'s' * (count > 1)}"
        if count * (_MONTHS.get(unit, 0) * 2.63e6 or _SECONDS[unit]) > 3.16e10:
            raise refuse(f"a period of {words} is over a thousand years", at=value)
        if unit in _MONTHS:
            return cls(words, months=count * _MONTHS[unit])
        return cls(words, length=np.timedelta64(count * _SECONDS[unit] * 10**6, "us"))

    @classmethod
    def suiting(cls, span: Any) -> Every:
        """The longest usual period of which enough fit into the span."""
        if isinstance(span, np.timedelta64):
            fitting = (e for e in map(cls.of, _USUAL) if e.about * _FEWEST_PERIODS <= span)
            return next(fitting, cls.of(_USUAL[-1]))
        most = (float(span) or _FEWEST_PERIODS) / _FEWEST_PERIODS
        power = 10.0 ** np.floor(np.log10(most))
        return cls.of(max(power * digit for digit in (1, 2, 5) if power * digit <= most * 1.001))

    @property
    def is_dated(self) -> bool:
        return not isinstance(self.length, float)

    @property
    def about(self) -> Any:
        return _YEAR * self.months // 12 if self.months else self.length

    @property
    def age_step(self) -> float:
        """In years, or in the unit of plain times."""
        return self.months / 12 or float(self.length / (_YEAR if self.is_dated else 1))

    def after(self, start: Time, counts: Any) -> Any:
        """So many periods after a start. From 31 January, a month leads to February's last day."""
        if not self.months:
            later = start + self.length * counts
            return later if self.is_dated else np.round(later, _DECIMALS)
        month, day = start.astype("M8[M]"), start.astype("M8[D]")
        months = month + self.months * np.asarray(counts)
        days = np.minimum(months + (day - month), months + 1 - np.timedelta64(1, "D"))
        return days + (start - day)

    def floor(self, time: Time) -> Time:
        """The round time at which a period that holds this one would start."""
        if not self.is_dated:
            return np.round(np.floor(round(time / self.length, _DECIMALS)) * self.length, _DECIMALS)
        if self.months:
            month = time.astype("M8[M]")
            return (month - month.astype(int) % np.gcd(self.months, 12)).astype("M8[us]")
        midnight = time.astype("M8[D]").astype("M8[us]")
        return time - (time - midnight) % self.length


@dataclass(frozen=True, eq=False)
class Periods:
    every: Every
    edges: Times
    """The start of each whole period, and the end of the last."""
    end: Time
    """Nothing from here on is seen. It is past the last edge if a part of a period is left."""

    def __len__(self) -> int:
        return len(self.edges) - 1

    def holding(self, times: Times) -> NDArray[np.intp]:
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


def age_scale(times: Times) -> NDArray[np.float64]:
    """Dates as years, so that each anniversary is a whole number apart. NaN for a blank."""
    if times.dtype.kind != "M":
        return times
    months = times.astype("M8[M]")
    share = (times - months) / ((months + 1).astype(times.dtype) - months)
    return np.asarray((months.astype(np.int64) + share) / 12)


def rounded(numbers: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.round(numbers, _DECIMALS, out=numbers)


def spelled(time: Time) -> str:
    if not isinstance(time, np.datetime64):
        return f"{time:,.12g}"
    return str(np.datetime_as_string(time.astype("M8[s]"), "auto")).replace("T", " ")


def time_of(text: str | None, is_dated: bool) -> Time:
    """A date or a number that a setting gives, if it gives one."""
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
    offset = moment.utcoffset() or timedelta()
    return np.datetime64(moment.replace(tzinfo=None), "us") - np.timedelta64(offset)
