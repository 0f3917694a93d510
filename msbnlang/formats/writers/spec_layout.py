"""The one layout of a spec's text, for `msbnc fmt` and for a network written as a spec."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

WIDTH = 100
INDENT = 2
_BREAK_BEFORE = frozenset({"->", "-/>", "--", "<"})


class Comment(NamedTuple):
    text: str
    after_blank: bool


@dataclass(slots=True)
class Atom:
    """A token as it was spelt, with the comma that follows it."""

    text: str
    above: tuple[Comment, ...] = ()
    """The comments on lines of their own before it."""
    after_blank: bool = False
    trailing: str = ""


class Numerals(Atom):
    """All the inside of a list, as `0.9, 0.1`. It may break at any space."""

    __slots__ = ()


class Brackets(NamedTuple):
    opening: Atom
    inside: list[Piece]
    closing: Atom


Piece = Atom | Brackets


@dataclass(slots=True)
class Item:
    """A statement, or a line of a block. If it has a block, its `{` is the last of its pieces."""

    pieces: list[Piece]
    body: Iterable[Item] = ()
    closing: Atom | None = None
    family: str = ""
    """Statements of one family stay together unless their writer parted them."""
    is_brief: bool = False
    """Its block may stand on one line."""


def laid_out(statements: Iterable[Item], end: Atom | None = None) -> str:
    """`end` holds the comments after the last statement."""
    page = _Page()
    previous = None
    for statement in statements:
        is_tall = bool(statement.body) and _in_line(statement) is None
        page.item(statement, 0, apart=is_tall or statement.family != previous)
        previous = None if is_tall else statement.family
    page.comments(end or Atom(""), 0)
    return page.text()


class _Page:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.line = ""
        """The line being written, indentation included."""
        self.margin: int | None = None
        """The indentation of an item that is about to start."""
        self.ended = False
        """It ends in a comment, so nothing more may join it."""
        self.opened = True
        """Nothing stands yet in the innermost block, so a blank line has nothing to part."""

    def text(self) -> str:
        self._end_line()
        return "".join(f"{line}\n" for line in self.lines)

    def item(self, item: Item, indent: int, apart: bool = False) -> None:
        first = _first(item.pieces[0])
        if apart:
            self._blank()
        self.comments(first, indent)
        if first.after_blank:
            self._blank()
        first.above = ()
        self._end_line()
        self.margin = indent
        if item.closing is None:
            self._fill(item.pieces, indent + INDENT)
        elif (whole := _in_line(item, indent)) is not None:
            self._write(Atom(whole, trailing=item.closing.trailing), "", indent)
        else:
            self._fill(item.pieces, indent + INDENT)
            self.opened = True
            for child in item.body:
                self.item(child, indent + INDENT)
            self._close(item.closing, indent)

    def comments(self, atom: Atom, indent: int) -> None:
        for comment in atom.above:
            if comment.after_blank:
                self._blank()
            self._end_line()
            self.lines.append(" " * indent + comment.text)
            self.opened = False

    def _fill(self, pieces: Sequence[Piece], indent: int) -> None:
        """As many on each line as fit, from a fresh one. An item's first line has its margin."""
        margin = indent if self.margin is None else self.margin
        if (whole := _flat(pieces)) and margin + len(whole) <= WIDTH:
            atom = Atom(whole, _first(pieces[0]).above, trailing=_last(pieces[-1]).trailing)
            self._write(atom, "", indent)
            return
        previous = None
        for run in _runs(pieces):
            flat = _flat(run)
            overflows = flat is not None and len(self.line) + 1 + len(flat) > WIDTH
            would_fit = flat is not None and indent + len(flat) <= WIDTH
            if previous and overflows and (would_fit or len(run) == 1):
                self._end_line()
            for piece in run:
                space = _space(previous, _first(piece))
                if isinstance(piece, Atom):
                    self._write(piece, space, indent)
                else:
                    self._group(piece, space, indent)
                previous = _last(piece)

    def _group(self, group: Brackets, space: str, indent: int) -> None:
        flat, starts_line = _flat([group]), self.ended or group.opening.above or not self.line
        column = indent if starts_line else len(self.line) + len(space)
        if flat is not None and (column + len(flat) <= WIDTH or not group.inside):
            self._write(
                Atom(flat, group.opening.above, trailing=group.closing.trailing), space, indent
            )
            return
        self._write(group.opening, space, indent)
        margin = len(self.line) - len(self.line.lstrip())
        self._end_line()
        self.opened = True
        if group.inside and isinstance(numbers := group.inside[0], Numerals):
            self._fill_numbers(numbers, margin + INDENT)
        else:
            self._fill(group.inside, margin + INDENT)
        self._close(group.closing, margin)

    def _fill_numbers(self, numbers: Numerals, indent: int) -> None:
        lines = re.findall(rf"(.{{1,{max(WIDTH - indent, 1)}}}|\S+)(?: |$)", numbers.text)
        self.lines += [" " * indent + line for line in lines]

    def _close(self, closing: Atom, indent: int) -> None:
        self.comments(closing, indent + INDENT)
        self._end_line()
        self._write(Atom(closing.text, trailing=closing.trailing), "", indent)

    def _write(self, atom: Atom, space: str, indent: int) -> None:
        self.comments(atom, indent)
        if self.ended:
            self._end_line()
        self.line += space if self.line else " " * (indent if self.margin is None else self.margin)
        self.line += atom.text
        self.margin, self.opened = None, False
        if atom.trailing:
            self.line, self.ended = f"{self.line}  {atom.trailing}", True

    def _end_line(self) -> None:
        if self.line:
            self.lines.append(self.line)
        self.line, self.ended = "", False

    def _blank(self) -> None:
        self._end_line()
        if not self.opened and self.lines[-1]:
            self.lines.append("")


def _in_line(item: Item, indent: int = 0) -> str | None:
    """An empty block, or a short step, as one line."""
    if item.closing is None or (item.body and not item.is_brief):
        return None
    settings = [piece for child in item.body for piece in child.pieces]
    if _flat([*item.pieces, *settings, item.closing]) is None:
        return None
    inside = "  ".join(f"{_flat(child.pieces)}" for child in item.body)
    whole = f"{_flat(item.pieces)}" + (f" {inside} }}" if inside else "}")
    return whole if indent + len(whole) <= WIDTH else None


def _runs(pieces: Sequence[Piece]) -> Iterator[list[Piece]]:
    """The stretches within which a line does not break."""
    run: list[Piece] = []
    for piece in pieces:
        if run and (_last(run[-1]).text.endswith(",") or _first(piece).text in _BREAK_BEFORE):
            yield run
            run = []
        run.append(piece)
    if run:
        yield run


def _flat(pieces: Sequence[Piece]) -> str | None:
    """On one line; None if a comment stands between the first atom and the last."""
    text, before = "", None
    for atom in _atoms(pieces):
        if before and (before.trailing or atom.above):
            return None
        text += _space(before, atom) + atom.text
        before = atom
    return text


def _atoms(pieces: Sequence[Piece]) -> list[Atom]:
    atoms = []
    for piece in pieces:
        if isinstance(piece, Atom):
            atoms.append(piece)
        else:
            atoms += (piece.opening, *_atoms(piece.inside), piece.closing)
    return atoms


def _space(before: Atom | None, after: Atom) -> str:
    if before is None or before.text in ("{", "[", "(") or after.text[0] in ":}])":
        return ""
    if after.text[0] == "(" and before.text[-1] != ",":
        return ""
    if before.text == ".." or after.text == "..":
        return " " * (before.text[-1] == after.text[0])  # `1. .. 2` must not become `1...2`
    return " "


def _first(piece: Piece) -> Atom:
    return piece if isinstance(piece, Atom) else piece.opening


def _last(piece: Piece) -> Atom:
    return piece if isinstance(piece, Atom) else piece.closing
