"""The length of a period. Times are dates, or plain numbers such as running hours."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from msbnlang.diagnostics import refuse, suggest

Time = Any
"""A `datetime64[us]` or a float."""

_DAY = np.timedelta64(1, "D").astype("m8[us]")
_YEAR = _DAY * 1461 // 4
_SECONDS = {"second": 1, "minute": 60, "hour": 3_600, "day": 86_400, "week": 604_800}
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_EVERY = re.compile(r"\s*([0-9]{1,9}(?:\.[0-9]{1,6})?)?\s*([a-z]+?)s?\s*")
_USUAL = ("1 year", "1 month", "1 week", "1 day", "1 hour", "1 minute", "1 second")
_FEWEST_PERIODS = 15
DECIMALS = 9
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
        count, unit = (float(match[1] or 1), match[2]) if match else (0, "")
        if not count or not (unit in _SECONDS or (unit in _MONTHS and count % 1 == 0)):
            units = suggest(unit, [*_SECONDS, *_MONTHS], "units")
            help = f'write a whole number and a unit, such as "10 minutes" or "1 year"; {units}'
            raise refuse(f"`{value}` is no length of time", help, value)
        words = f"{count:.15g} {unit}{'s' * (count != 1)}"
        if count * (_MONTHS.get(unit, 0) * 2.63e6 or _SECONDS[unit]) > 3.16e10:
            raise refuse(f"a period of {words} is over a thousand years", at=value)
        if unit in _MONTHS:
            return cls(words, months=round(count) * _MONTHS[unit])
        return cls(words, length=np.timedelta64(round(count * _SECONDS[unit] * 1e6), "us"))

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
            return later if self.is_dated else np.round(later, DECIMALS)
        month, day = start.astype("M8[M]"), start.astype("M8[D]")
        months = month + self.months * np.asarray(counts)
        days = np.minimum(months + (day - month), months + 1 - np.timedelta64(1, "D"))
        return days + (start - day)

    def floor(self, time: Time) -> Time:
        """The round time at which a period that holds this one would start."""
        if not self.is_dated:
            return np.round(np.floor(round(time / self.length, DECIMALS)) * self.length, DECIMALS)
        if self.months:
            month = time.astype("M8[M]")
            return (month - month.astype(int) % np.gcd(self.months, 12)).astype("M8[us]")
        midnight = time.astype("M8[D]").astype("M8[us]")
        return time - (time - midnight) % self.length


def local_offset(offsets: Iterable[int]) -> int | None:
    """Of several offsets from UTC, the one for all. Summer time keeps midnight in its day."""
    return max(offsets, key=lambda offset: (offset != 0, offset), default=None)
