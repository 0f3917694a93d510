"""When two spellings mean the same column or the same state."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable
from decimal import Decimal

_NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:[.,][0-9]*)?|\.[0-9]+)(?:e[+-]?[0-9]{1,2})?")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")
_BETWEEN_DIGITS = re.compile(r"(?<=[0-9])[ _-]+(?=[0-9])")
_UNSEEN = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff")) | {0x2212: "-"}


def folded(text: str) -> str:
    """Without letter case, stray spaces, or differences of Unicode form."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_UNSEEN)
    return " ".join(text.casefold().split())


def name_key(text: str) -> str:
    """The same for `BearingTemp`, `bearing_temp` and `Bearing temp`."""
    key = folded(text)
    # Between digits a mark has a meaning: `TT2-14` and `TT21-4` are two instruments.
    kept = _BETWEEN_DIGITS.sub("\t", key)
    return kept.replace(" ", "").replace("_", "").replace("-", "") or key


def label_key(text: str) -> str:
    """The same for two spellings of one asset: `p1` and `P1`, or `7`, `007` and `7.0`."""
    key = text if text.isascii() and text.isdecimal() else folded(text)
    whole = key.removesuffix(".0")
    return whole.lstrip("0") or "0" if whole.isdecimal() else key


def plain_number(text: str) -> float | None:
    """The value of a state or a marker that is a number."""
    key = state_key(text)
    return float(key) if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", key) else None


def state_key(text: str) -> str:
    """The same for `Yes` and ` yes`, and for `1`, `1.0` and `1,0`, but not for `1,000`."""
    if text.isdecimal() and text.isascii():
        return text.lstrip("0") or "0"
    key = folded(text)
    if not _NUMBER.fullmatch(key) or _MAYBE_THOUSANDS.fullmatch(key):
        return key
    digits = format(Decimal(key.replace(",", ".")) or Decimal(0), "f")
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


class Matcher:
    """Finds the choice that a text spells. A spelling that fits two equally well fits neither."""

    def __init__(self, choices: Iterable[str], loosest: Callable[[str], str]) -> None:
        self._levels: list[tuple[Callable[[str], str], dict[str, int | None]]] = [
            (key, {}) for key in (str, _trimmed, folded, loosest)
        ]
        for position, choice in enumerate(choices):
            for key, positions in self._levels:
                spelling = key(choice)
                positions[spelling] = None if spelling in positions else position

    def find(self, text: str) -> int | None:
        for key, positions in self._levels:
            if (spelling := key(text)) in positions:
                return positions[spelling]
        return None


def _trimmed(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip())


def claims(names: Iterable[str], headers: Iterable[str]) -> dict[str, list[int]]:
    """For each name that has any, the positions of the headers that spell it."""
    names = list(names)
    matcher = Matcher(names, name_key)
    claimed: dict[str, list[int]] = {}
    for position, header in enumerate(headers):
        if (found := matcher.find(header)) is not None:
            claimed.setdefault(names[found], []).append(position)
    return claimed
