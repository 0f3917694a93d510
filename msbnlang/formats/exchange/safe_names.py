"""Names that other tools can read, for those that they cannot."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from msbnlang.model.validity import control_character

IDENTIFIER = "[A-Za-z][A-Za-z0-9_]*"

_COMPARISONS = {"<=": "le_", ">=": "ge_", "<": "lt_", ">": "gt_", "+": "_plus_"}
_COMPARISON = re.compile("|".join(map(re.escape, _COMPARISONS)))
_LAG = re.compile(r"\[-(\d+)\]$")


@dataclass(frozen=True)
class Spelling:
    """Which names a format's readers accept."""

    allowed: str
    """A pattern that matches at least the plain identifiers."""
    reserved: str = "(?!)"
    """A pattern that must match nowhere in a name. An underscore after a match defuses it."""
    ignores_case: bool = False

    def accepts(self, name: str) -> bool:
        refused = control_character(name) or re.search(self.reserved, name)
        return bool(re.fullmatch(self.allowed, name)) and not refused

    def respelled(self, name: str, prefix: str) -> str:
        name = _LAG.sub(r"_lag\1", name)
        spelled_out = _COMPARISON.sub(lambda found: _COMPARISONS[found[0]], name)
        letters = unicodedata.normalize("NFKD", spelled_out)
        unaccented = "".join(letter for letter in letters if not unicodedata.combining(letter))
        plain = "_".join(re.findall("[A-Za-z0-9]+", unaccented))
        return re.sub(self.reserved, r"\g<0>_", plain if plain[:1].isalpha() else prefix + plain)


ANY_NAME = Spelling("(?s).+")


@dataclass(frozen=True)
class Dialect:
    """What one format, as its usual readers take it, can hold."""

    title: str
    variables: Spelling
    states: Spelling
    needs_parents_first: bool = False
    holds_descriptions: bool = False
    has_plate: bool = False
    """It has arcs across time, so an earlier copy needs no name of its own."""
    is_file: bool = True
    """An object in memory keeps the account of learning, and may have a variable of one state."""


def safe_names(names: Iterable[str], spelling: Spelling, prefix: str) -> dict[str, str]:
    """A distinct, accepted name for each. Those that are accepted already have first claim."""
    key: Callable[[str], str] = str.lower if spelling.ignores_case else str
    safe = dict.fromkeys(names, "")
    taken: dict[str, int] = {}
    for name in safe:
        if key(name) not in taken and spelling.accepts(name):
            safe[name], taken[key(name)] = name, 1
    for name in [name for name, chosen in safe.items() if not chosen]:
        stem = candidate = spelling.respelled(name, prefix)
        while key(candidate) in taken:
            taken[key(stem)] += 1
            candidate = f"{stem}_{taken[key(stem)]}"
        safe[name], taken[key(candidate)] = candidate, 1
    return safe
