"""Chances and shares in words. Every summary, plot and report writes them as percentages."""

from __future__ import annotations

import math
from decimal import Decimal

_LEAST_WITHOUT_EXPONENT = 1e-6
_LARGE_NUMBERS = ((1e12, "trillion"), (1e9, "billion"), (1e6, "million"))


def percent(chance: float, digits: int = 2) -> str:
    """`13%` or `0.012%`, to so many significant digits. Rounding never makes a certainty."""
    if not math.isfinite(chance):
        return "undefined"
    rounded = significant(100 * chance, digits)
    if rounded == 100 and chance < 1 - 1e-12:
        return f">{100 - 10 ** (2 - digits):.{digits}g}%"
    if 0 < abs(rounded) < _LEAST_WITHOUT_EXPONENT:
        return f"{rounded:.{digits}g}%"
    return f"{Decimal(repr(rounded + 0.0)).normalize():f}%"


def percent_range(interval: tuple[float, float], digits: int = 2) -> str:
    """`1.7% to 2.4%`"""
    return " to ".join(percent(end, digits) for end in interval)


def one_in(chance: float) -> str:
    """`about 1 in 8,300`; empty where that would say no more than the percentage."""
    if not 1e-15 < chance < 0.3:
        return ""
    count = significant(1 / chance, 2)
    for size, word in _LARGE_NUMBERS:
        if count >= size:
            return f"about 1 in {count / size:g} {word}"
    return f"about 1 in {count:,.0f}"


def significant(number: float, digits: int) -> float:
    """Rounded to so many significant digits."""
    return float(f"{number:.{digits}g}")
