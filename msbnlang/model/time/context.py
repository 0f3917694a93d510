"""Where and when each row was recorded, as variables: its asset, its seasons and its period."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from msbnlang.arrays import Codes
from msbnlang.model.variable import Variable


class _Cycle(NamedTuple):
    name: str
    states: tuple[str, ...]
    unit: str
    first: int
    """The state that 1970 began in."""


_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_CYCLES = (
    _Cycle("Season", _MONTHS, "M", 0),
    _Cycle("Weekday", ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"), "D", 3),
    _Cycle("Hour", tuple(f"{hour:02}:00" for hour in range(0, 24, 2)), "2h", 0),
)
_LEAST_TURNS = 1.5
"""Until a cycle has come round again, it cannot be told from drift."""
_MOST_PERIODS = 24
_MOST_NUMBERED_PERIODS = 40
"""Plain numbers have no calendar, so their periods must follow the seasons too."""
_LEAST_ROWS_IN_A_PERIOD = 15
_LEAST_STEPS = 3
"""In a period. The last holds for forecasts, so it must not be one odd year."""


def seasons(times: NDArray[Any]) -> Iterator[Variable]:
    """The cycles of the calendar that these times, none of them blank, go through."""
    times = np.unique(times)
    for cycle in _CYCLES if times.dtype.kind == "M" and len(times) else ():
        ticks = times.astype(f"datetime64[{cycle.unit}]").astype(np.int64)
        # Monthly rows fall on every weekday, and say nothing of any.
        steps = np.diff(np.unique(ticks))
        is_fine = len(steps) and np.median(steps) < len(cycle.states) / 2
        if is_fine and np.ptp(ticks) >= _LEAST_TURNS * len(cycle.states):
            yield Variable(cycle.name, cycle.states, context="season")


def periods(times: NDArray[Any]) -> Variable | None:
    """Stretches with equally many of these times, none of them blank. Each bears its first."""
    most = _MOST_PERIODS if times.dtype.kind == "M" else _MOST_NUMBERED_PERIODS
    times = np.sort(times)
    steps = int(np.count_nonzero(times[1:] != times[:-1])) + 1
    count = min(most, len(times) // _LEAST_ROWS_IN_A_PERIOD, max(steps // _LEAST_STEPS, 4))
    starts = np.unique(times[np.arange(count) * len(times) // max(count, 1)])
    if len(starts) < 3:
        return None
    if times.dtype.kind == "M":
        by_day = (np.diff(starts) >= np.timedelta64(1, "D")).all()
        texts = np.datetime_as_string(starts, "D" if by_day else "auto").tolist()
    else:
        texts = [repr(start).removesuffix(".0") for start in starts.tolist()]
    return Variable("Period", tuple(f"from {text}" for text in texts), context="drift")


def time_codes(variable: Variable, times: NDArray[Any]) -> Codes:
    """The state of a season or of the drift at each time; -1 where that cannot be told.

    The first period reaches back, and the last one on, for ever.
    """
    dated, codes = times.dtype.kind == "M", np.full(len(times), -1)
    if variable.context == "drift":
        texts = [state.removeprefix("from ") for state in variable.states[1:]]
        with suppress(ValueError):  # The network's times were of the other kind.
            codes = np.searchsorted(np.array(texts).astype(times.dtype), times, "right")
    for cycle in _CYCLES:
        if dated and cycle.states == variable.states:
            ticks = times.astype(f"datetime64[{cycle.unit}]").astype(np.int64)
            codes = (ticks + cycle.first) % len(cycle.states)
    return np.where(np.isnan(times), -1, codes).astype(np.int16)
