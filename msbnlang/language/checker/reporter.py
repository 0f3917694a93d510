"""Collects diagnostics, and keeps one mistake from being reported as many."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from msbnlang.diagnostics import (
    Diagnostic,
    InputError,
    Span,
    listing,
    recording_warnings,
    span_of,
    suggest,
)
from msbnlang.language.syntax import Token
from msbnlang.model.variable import Arc

Related = Iterable[tuple[Token | Span, str]]

# Looking for a near name reads every name, so a large and faulty spec must not do it forever.
_MOST_COMPARISONS = 200_000


@dataclass
class Reporter:
    diagnostics: list[Diagnostic] = field(default_factory=list)
    errors: int = 0
    excused: set[str] = field(default_factory=set)
    """Names whose declaration is, or may be, in something already reported as faulty."""
    incomplete: bool = False
    """A whole file is missing, so any name may have been declared."""
    _reported: set[tuple[str, str, Path]] = field(default_factory=set)
    _comparisons: int = 0

    def add(self, diagnostic: Diagnostic) -> None:
        self.diagnostics.append(diagnostic)
        self.errors += diagnostic.severity == "error"

    def error(self, at: object, message: str, help: str, related: Related = ()) -> None:
        self.add(Diagnostic(message, help, span_of(at), "error", spans(related)))

    def warning(self, at: object, message: str, help: str, related: Related = ()) -> None:
        self.add(Diagnostic(message, help, span_of(at), "warning", spans(related)))

    def excuses(self, name: str) -> bool:
        return self.incomplete or name in self.excused

    def unknown(self, name: Token, noun: str, known: Collection[str], otherwise: str = "") -> None:
        """Reported once a file, at its first use. `otherwise` is the help if no name is near."""
        key = (noun, name, name.source.path)
        if self.excuses(name) or key in self._reported:
            return
        self._reported.add(key)
        help = self.suggestion(name, known, f"{noun}s")
        if otherwise and not help.startswith("did you mean"):
            help = otherwise
        self.error(name, f"unknown {noun} `{name}`", help)

    def suggestion(self, name: str, known: Collection[str], plural: str) -> str:
        affordable = self._comparisons < _MOST_COMPARISONS
        self._comparisons += len(known)
        return suggest(name, known, plural) if affordable else f"it is none of the {plural}"

    def declare(self, name: Token, noun: str, declared: dict[str, Token]) -> bool:
        """Enter a name, unless it is there already."""
        if not name:
            self.error(name, f"a {noun} needs a name", "write one between the quotes")
        elif name.type == "LAGGED" and noun != "table of":
            help = "declare the variable itself; it can then be used at any earlier step"
            self.error(name, f"`{name}` is an earlier step, which is not declared", help)
        elif (first := declared.setdefault(name, name)) is name:
            return True
        else:
            message = f"the {noun} `{name}` is declared twice"
            self.error(name, message, "rename or remove one", [(first, "first declared here")])
        return False

    def distinct(self, names: Sequence[Token], where: str) -> list[Token]:
        """The names without their repeats, each of which is an error."""
        first: dict[str, Token] = {}
        for name in names:
            if first.setdefault(name, name) is not name:
                related = [(first[name], "first written here")]
                self.error(name, f"`{name}` stands twice in {where}", "remove one", related)
        return list(first.values())

    def number(self, written: Token, what: str, most: float = math.inf) -> float:
        """A number from 0 to `most`. After an error it is 0, so that checking can go on."""
        if 0 <= (value := float(written)) <= most and math.isfinite(value):
            return value
        bounds = f"from 0 to {most:g}" if most < math.inf else "of 0 or more"
        self.error(written, f"{what} `{written}` is out of range", f"write a number {bounds}")
        return 0.0

    @contextmanager
    def catching(self, at: Token) -> Iterator[None]:
        """Record what the block refuses or warns of, at `at` unless it has its own place."""
        found: list[Diagnostic] = []
        with recording_warnings() as caught:
            try:
                yield
            except InputError as error:
                found += error.diagnostics
        for diagnostic in found + caught:
            self.add(diagnostic if diagnostic.span else diagnostic.placed(at.span))


def spans(related: Related) -> tuple[tuple[Span, str], ...]:
    return tuple((at if isinstance(at, Span) else at.span, note) for at, note in related)


def show_cycle(cycle: Sequence[Arc], most: int = 20) -> str:
    route = [source for source, _ in cycle[:most]] + ["..."] * (len(cycle) > most)
    return listing([" -> ".join([*route, cycle[0][0]])])
