"""What we tell the user about their input: where, what is wrong, and the way out."""

from __future__ import annotations

import difflib
import warnings
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any, Literal, Self


@dataclass(frozen=True)
class Source:
    """A file that a diagnostic can point into. Without its text, no line is quoted."""

    path: Path
    text: str = field(default="", repr=False, compare=False)

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def _line_starts(self) -> list[int]:
        return list(accumulate((len(line) + 1 for line in self.lines), initial=0))

    def span_at(self, start: int, end: int) -> Span:
        """The span between two offsets into the text."""

        def position(offset: int) -> tuple[int, int]:
            line = bisect_right(self._line_starts, offset, hi=len(self.lines))
            return line, offset - self._line_starts[line - 1] + 1

        return Span(self, *position(start), *position(end))


@dataclass(frozen=True, slots=True)
class Span:
    """Lines and columns count from 1, the end is exclusive, and 0 means unknown."""

    source: Source
    line: int = 0
    column: int = 0
    end_line: int = 0
    end_column: int = 0

    def __str__(self) -> str:
        return ":".join([str(self.source.path), *(str(n) for n in (self.line, self.column) if n)])


class Word(str):
    """A name, string or number from a spec, which remembers where it was written."""

    __slots__ = ("span",)
    span: Span

    def __new__(cls, text: str, span: Span) -> Self:
        word = super().__new__(cls, text)
        word.span = span
        return word

    def __reduce__(self) -> tuple[Any, ...]:
        # A word that reaches another process must not drag its whole file along.
        return str, (str(self),)


@dataclass(frozen=True, slots=True)
class Diagnostic:
    message: str
    help: str = ""
    span: Span | None = None
    severity: Literal["error", "warning"] = "error"
    related: tuple[tuple[Span, str], ...] = ()

    def placed(self, span: Span | None) -> Diagnostic:
        """The same diagnostic, at `span` unless it has a place already."""
        return self if self.span else replace(self, span=span)

    def __str__(self) -> str:
        place = f"{self.span}: " if self.span else ""
        way_out = f"\n  help: {self.help}" if self.help else ""
        return f"{place}{self.severity}: {self.message}{way_out}"


class InputError(ValueError):
    """The input is at fault. The command shows the diagnostics and exits with status 1."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    def placed(self, span: Span | None) -> InputError:
        return InputError(*(diagnostic.placed(span) for diagnostic in self.diagnostics))

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class InputWarning(UserWarning):
    """Carries a diagnostic through `warnings`, so that Python callers can filter it."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic)
        self.diagnostic = diagnostic


def span_of(place: object) -> Span | None:
    """Where a span, a file, or anything that has a `span` stands."""
    if isinstance(place, Path):
        return Span(Source(place))
    return place if isinstance(place, Span) else getattr(place, "span", None)


def refuse(message: str, help: str = "", at: object = None) -> InputError:
    """An error to raise. With no place, the runner points it at the step that was running."""
    return InputError(Diagnostic(message, help, span_of(at)))


_recorded: ContextVar[list[Diagnostic] | None] = ContextVar("recorded", default=None)


def warn(message: str, help: str = "", at: object = None) -> None:
    pass_on([Diagnostic(message, help, span_of(at), "warning")])


def pass_on(diagnostics: Iterable[Diagnostic]) -> None:
    """To the innermost `recording_warnings` or, outside any, to Python's `warnings`."""
    if (recorded := _recorded.get()) is not None:
        recorded += diagnostics
        return
    for diagnostic in diagnostics:
        warnings.warn(InputWarning(diagnostic), stacklevel=3)


@contextmanager
def recording_warnings() -> Iterator[list[Diagnostic]]:
    """Keep the block's warnings in place of showing them. Other threads are not affected."""
    recorded: list[Diagnostic] = []
    token = _recorded.set(recorded)
    try:
        yield recorded
    finally:
        _recorded.reset(token)


def nearest(name: str, choices: Iterable[str]) -> str | None:
    """The choice that `name` most resembles, ignoring letter case."""
    by_folded = {choice.casefold(): choice for choice in choices}
    matches = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    return by_folded[matches[0]] if matches else None


def suggest(name: str, choices: Iterable[str], noun: str = "choices") -> str:
    """The way out for an unknown name: "did you mean", or else what there is."""
    choices = list(choices)
    if match := nearest(name, choices):
        return f"did you mean `{match}`?"
    return f"the {noun} are {listing(choices)}" if choices else f"there are no {noun}"


def listing(names: Iterable[object], most: int = 12) -> str:
    """Names joined for a sentence: `a`, `b` and 3 more."""
    names = list(names)
    parts = [f"`{name}`" for name in names[:most]]
    if len(names) > most:
        parts.append(f"{len(names) - most:,} more")
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def counted(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"
