"""Reading text formats a pattern at a time. Lines are only counted when something is wrong."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from msbnlang import limits
from msbnlang.diagnostics import InputError, Source, Span, refuse
from msbnlang.files import read_source
from msbnlang.model.network import Network

_STRAY = "\N{REPLACEMENT CHARACTER}"
_SPACE = re.compile(r"\s*")
_NEXT_WORD = re.compile(r"\S{1,30}")


class Place(NamedTuple):
    """An offset into a file, which can be the `at` of a diagnostic."""

    source: Source
    offset: int

    @property
    def span(self) -> Span:
        word = _NEXT_WORD.search(self.source.text, self.offset)
        return self.source.span_at(*(word.span() if word else (self.offset, self.offset)))


class Scanner:
    def __init__(self, source: Source, text: str) -> None:
        """`text` is the source's, with its comments blanked."""
        self.source = source
        self.text = text
        self.offset = 0

    @property
    def place(self) -> Place:
        return Place(self.source, self.offset)

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.offset):
            self.offset = found.end()
        return found

    def need(self, pattern: re.Pattern[str], expected: str) -> re.Match[str]:
        if found := self.take(pattern):
            return found
        raise self.unexpected(expected)

    def at_end(self) -> bool:
        return _SPACE.fullmatch(self.text, self.offset) is not None

    def unexpected(self, expected: str) -> InputError:
        word = _NEXT_WORD.search(self.text, self.offset)
        found = f"`{word[0]}`" if word else "the end of the file"
        at = Place(self.source, word.start()) if word else self.place
        return refuse(f"expected {expected}, found {found}", at=at)


def read_text(path: Path, parse: Callable[[Source], Network]) -> Network:
    """A byte that is no UTF-8 may stand in a comment or a description, but in no name."""
    source = read_source(path, limits.MODEL_BYTES, errors="replace")
    try:
        network = parse(source)
    except InputError as error:
        if _STRAY in error.diagnostics[0].message:
            read_source(path, limits.MODEL_BYTES)  # Says that the encoding is at fault, if it is.
        raise
    if _STRAY in source.text and any(
        _STRAY in name for v in network.variables.values() for name in (v.name, *v.states)
    ):
        read_source(path, limits.MODEL_BYTES)
    return network


def blank_comments(text: str, pattern: re.Pattern[str], openers: Iterable[str]) -> str:
    """Turn what matches the pattern's group `comment` into spaces, so that offsets still hold."""
    if not any(opener in text for opener in openers):
        return text
    return pattern.sub(lambda found: " " * len(found[0]) if found["comment"] else found[0], text)
