"""`msbnc fmt`: a file cut into the pieces that are laid out. Only white space and commas change."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from msbnlang.diagnostics import InputError, Source
from msbnlang.formats.writers.spec_layout import (
    Atom,
    Brackets,
    Comment,
    Item,
    Numerals,
    Piece,
    laid_out,
)
from msbnlang.language import syntax
from msbnlang.language.parsing import parse
from msbnlang.language.syntax import Block, Document, Token, make_token

_MOST_SETTINGS_IN_LINE = 3
_FAMILIES: dict[type, type] = {
    syntax.States: syntax.Var,
    syntax.Import: syntax.Model,
    syntax.Emit: syntax.Step,
}


def format_source(source: Source) -> str:
    """Raises InputError if the text does not parse. It need not pass the checker."""
    return format_document(parse(source))


def format_document(document: Document) -> str:
    if document.errors:
        raise InputError(*document.errors)
    size = len(document.source.text)
    end = make_token("", "$END", document.source, size, size)
    cutter = _Cutter([*document.tokens, end], document.source.text)
    return laid_out(cutter.items(document.statements, end), cutter.atom(end))


class _Cutter:
    """Takes the tokens in order, and gives each the comments that it passes on the way."""

    def __init__(self, tokens: list[Token], text: str) -> None:
        self.tokens, self.text = tokens, text
        self.index, self.offset, self.last = 0, 0, Atom("")

    def items(self, nodes: Sequence[Any], end: Token) -> list[Item]:
        """The syntax tree says where each item begins; all else comes from the tokens."""
        ends = [*map(_first_token, nodes[1:]), end]
        return [self._item(node, stop) for node, stop in zip(nodes, ends, strict=False)]

    def atom(self, token: Token) -> Atom:
        atom = Atom(self.text[token.start : token.end])
        # Only white space, comments and commas lie between two atoms.
        gap = self.text[self.offset : token.start]
        if "#" in gap or gap.count("\n") > 1:
            lines = gap.split("\n")
            self._place_comments(lines if token.type == "$END" else lines[:-1], atom)
        self.offset, self.last = token.end, atom
        return atom

    def _place_comments(self, lines: list[str], atom: Atom) -> None:
        if self.offset:
            self.last.trailing = _comment(lines.pop(0))
        above = []
        for line in lines:
            if comment := _comment(line):
                above.append(Comment(comment, atom.after_blank))
            atom.after_blank = not line.strip() or (atom.after_blank and not comment)
        atom.above = tuple(above)

    def _item(self, node: Any, end: Token) -> Item:
        block, family = node[-1], _FAMILIES.get(type(node), type(node)).__name__
        if not isinstance(block, Block) or block.braces is None:
            return Item(self._pieces(end), family=family)
        opening, closing = block.braces
        heading = [*self._pieces(opening), self._next()]
        body, brace = self.items(block.items, closing), self._next()
        is_brief = isinstance(node, syntax.Step) and len(body) <= _MOST_SETTINGS_IN_LINE
        return Item(heading, body, brace, family, is_brief)

    def _next(self) -> Atom:
        self.index += 1
        return self.atom(self.tokens[self.index - 1])

    def _pieces(self, end: Token) -> list[Piece]:
        """A comma joins the atom before it, unless nothing follows it in its list."""
        pieces: list[Piece] = []
        open_groups: list[tuple[Atom, list[Piece]]] = []
        comma = ""
        while (token := self.tokens[self.index]) is not end:
            mark = self.text[token.start]
            if mark == "(" and pieces and self.tokens[self.index + 1] is end:
                break  # It opens the label of the next row.
            if mark == ",":
                self.index += 1
            elif mark in "}])":
                opening, outer = open_groups.pop()
                outer.append(Brackets(opening, pieces, self._next()))
                pieces = outer
            else:
                self.last.text += comma
                if token.type == "NUMBERS":
                    pieces.append(self._numbers())
                elif mark in "{[(":
                    open_groups.append((self._next(), pieces))
                    pieces = []
                else:
                    pieces.append(self._next())
            comma = "," if mark == "," else ""
        return pieces

    def _numbers(self) -> Brackets:
        opening, closing = self._next(), Atom("]")
        numbers = "".join(opening.text[1:-1].split()).replace(",", ", ")
        opening.text, self.last = "[", closing
        return Brackets(opening, [Numerals(numbers)], closing)


def _first_token(node: Any) -> Token:
    while not isinstance(node, Token):
        node = node[0]
    return node


def _comment(line: str) -> str:
    return "".join(line.partition("#")[1:]).rstrip()
