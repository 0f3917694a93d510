"""The names of the months, in English and in the languages that `arrow` knows."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from functools import cache, lru_cache

from msbnlang.model.text.matching import folded

Months = Mapping[str, int]
"""The number of the month that each word names."""

_ENGLISH = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)


def in_english(words: Iterable[str]) -> Months:
    return _translation(words, _language(_ENGLISH))


def translations(words: Collection[str]) -> list[Months]:
    """English if it has all the words, or else each distinct reading that has most of them.

    There may be several: `listopad` is November in Czech, and October in Croatian.
    """
    english = in_english(words)
    if len(english) == len(words):
        return [english]
    found = [english, *(_translation(words, language) for language in _other_languages())]
    most = max(map(len, found))
    return list({tuple(each.items()): each for each in found if len(each) == most}.values())


def _translation(words: Iterable[str], language: Months) -> Months:
    return {word: month for word in words if (month := language.get(_plain(word)))}


@cache
def _language(names: tuple[str, ...], abbreviations: tuple[str, ...] = ()) -> Months:
    """A month goes by its name, its abbreviation, or three letters or more that begin no other."""
    months: dict[str, int] = {}
    for month, name in enumerate(map(_plain, names), 1):
        for start in (name[:length] for length in range(3, len(name))):
            months[start] = month if months.get(start, month) == month else 0
    for spellings in (abbreviations, names):
        months |= {_plain(spelling): month for month, spelling in enumerate(spellings, 1)}
    # Excel's German.
    return months | {"mrz": 3} if "März" in names else months


@cache
def _other_languages() -> list[Months]:
    from arrow import locales

    return [
        _language(tuple(kind.month_names[1:]), tuple(kind.month_abbreviations[1:]))
        for kind in vars(locales).values()
        if isinstance(kind, type) and issubclass(kind, locales.Locale)
    ]


@lru_cache(2**12)
def _plain(word: str) -> str:
    """Without accents, or the point of an abbreviation."""
    return re.sub("[\u0300-\u036f.]", "", unicodedata.normalize("NFD", folded(word)))
