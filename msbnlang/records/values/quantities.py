"""Numbers with more to them: a unit, a bound such as `<0.5`, a trailing minus, or a duration."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from msbnlang.arrays import Flags, Floats
from msbnlang.model.text.matching import folded
from msbnlang.records.columns import Texts, as_texts
from msbnlang.records.values.numbers import Numbers, is_number

UNIT = re.compile(
    r"[°º][cf]?|deg ?[cf]?|%|units?|ppm|rpm|psi|m?bar|min|db|hours|days|[kmgμ]?(?:pa|wh?|hz|nm?)"
    r"|[kmcμ]?[aghklmstv][23]?(?:/(?:[smhld]|min)[23]?)*|[$€£¥₹]"
)
"""The usual ones, after `folded`."""
DURATION = "h:mm"
"""The unit of a duration, whose number is in hours."""

_DECORATED = re.compile(
    r"(?P<bound>[<>]=?|[≤≥])? ?(?P<bracket>\()?(?P<sign>-)?(?P<currency>[$€£¥₹])? ?"
    r"(?P<number>[+-]?[.,]?[0-9](?:[0-9 .,'’]*[0-9])?(?:[de][+-]?[0-9]+)?)(?P<minus> ?-)?"
    r"(?(bracket)\)) ?(?P<unit>(?:[^\W\d_]|[%‰°$€£¥₹])(?:[^\W\d_]|[/.²³23]){0,11})?"
)
_AMOUNT = r"([0-9]+(?:[.,][0-9]+)?)"
_DURATIONS = (
    re.compile(
        r"(?:([0-9]+)(?:\.| ?d(?:ays?)?,? ))?([0-9]+):([0-5][0-9])(?::([0-5][0-9](?:[.,][0-9]+)?))?"
    ),
    re.compile(
        rf"p?(?:{_AMOUNT} ?d(?:ays?)?,? ?)?t?(?:{_AMOUNT} ?h(?:(?:ou)?rs?)?,? ?)?"
        rf"(?:{_AMOUNT} ?m(?:in(?:ute)?s?)?,? ?)?(?:{_AMOUNT} ?s(?:ec(?:ond)?s?)?)?"
    ),
)
_HOURS_IN = (24, 1, 1 / 60, 1 / 3600)
_BOUNDS = {"<": -2, "<=": -1, "≤": -1, ">=": 1, "≥": 1, ">": 1}
_LONGEST = 60


class _Parts(NamedTuple):
    number: str
    unit: str = ""
    bound: int = 0


@dataclass(frozen=True, eq=False)
class Quantities:
    """What each text of a column says."""

    numbers: Numbers
    texts: Texts
    """The numbers alone."""
    units: dict[int, str]
    """By text, for each that is more than a plain number; empty where it has no unit."""
    bounds: dict[int, int]
    """By text: -2 for "below", -1 for "at most" and 1 for "above" or "at least"."""

    @classmethod
    def of(cls, texts: Texts, is_word: Callable[[str], bool] = lambda _: False) -> Quantities:
        numbers = Numbers.of(texts)
        others = ((at, texts[at]) for at in np.flatnonzero(~numbers.valid).tolist())
        spelled = {at: text for at, text in others if not is_word(text)}
        found = {at: parts for at, text in spelled.items() if (parts := _parts(text))}
        # `5 m` is a length, unless it stands beside `1 h`.
        if len({parts.unit for parts in found.values()}) > 1:
            found |= {at: parts for at in found if (parts := _duration(folded(spelled[at])))}
        if found:
            texts, at = texts.copy(), list(found)
            texts[at] = as_texts(parts.number for parts in found.values())
            bare = Numbers.of(texts[at])
            numbers.point[at], numbers.comma[at] = bare.point, bare.comma
        units = {at: parts.unit for at, parts in found.items()}
        return cls(numbers, texts, units, {at: p.bound for at, p in found.items() if p.bound})

    def likeliest(self) -> Floats:
        return self.numbers.preferring(self.numbers.evident_mark() or "point")

    def unit(self) -> tuple[str, Flags]:
        """The commonest unit, and the texts that have another. A zero or a bound may go without."""
        if not any(self.units.values()):
            return "", np.zeros(len(self.texts), np.bool_)
        units = as_texts(self.units.get(at, "") for at in range(len(self.texts)))
        counted = np.abs(self.likeliest()) > 0
        counted[list(self.bounds)] = False
        counted |= units != ""
        names, counts = np.unique(units[counted], return_counts=True)
        usual = str(names[counts.argmax()])
        return usual, counted & (units != usual)


def is_quantity(text: str) -> bool:
    """Whether a text is a number, with at most a bound and a usual unit."""
    if is_number(text):
        return True
    parts = _parts(text)
    return parts is not None and (parts.unit in ("", DURATION) or bool(UNIT.fullmatch(parts.unit)))


def _parts(text: str) -> _Parts | None:
    if len(text) > _LONGEST:
        return None
    text = folded(text).removeprefix("'")
    text = text[2:-1] if text.startswith('="') and text.endswith('"') else text
    match = _DECORATED.fullmatch(text)
    if not match or not is_number(number := match["number"].replace("d", "e")):
        return _duration(text)
    signs = "-" * sum(bool(match[name]) for name in ("bracket", "sign", "minus"))
    unit, bound = match["currency"] or match["unit"] or "", _BOUNDS.get(match["bound"], 0)
    return _Parts(signs + number, unit, bound) if is_number(signs + number) else None


def _duration(text: str) -> _Parts | None:
    for pattern in _DURATIONS:
        if (match := pattern.fullmatch(text.removeprefix("-"))) and any(match.groups()):
            amounts = [float(amount.replace(",", ".")) for amount in match.groups("0")]
            hours = float(np.dot(amounts, _HOURS_IN)) * (-1 if text.startswith("-") else 1)
            return _Parts(f"{hours:.15e}", DURATION)
    return None
