"""The syntax of BIF 0.15 (Cozman), with the liberties that bnlearn, pgmpy and pyAgrum take."""

from __future__ import annotations

import re
from collections.abc import Container
from dataclasses import dataclass, field
from typing import NamedTuple

from msbnlang.diagnostics import Source, Span, refuse
from msbnlang.formats.readers.builder import composed, unmodelled
from msbnlang.formats.readers.scanner import Place, Scanner

_QUOTED = r'"[^"\n]*+"'
# A property runs to its semicolon, and may hold a stray quote or a web address.
_PROPERTY_TEXT = rf'(?!\s*+[,{{}}|)])\b((?:[^;"]++|{_QUOTED}|")*+)'
# Each branch starts with a plain character, which lets the search skip the rest quickly.
_NO_SYNTAX = re.compile(
    rf"{_QUOTED}|p(?<!\wp)roperty{_PROPERTY_TEXT}|//[^\n]*+|/\*.*?(?:\*/|\Z)", re.DOTALL
)
# Unicode keeps these three for a program's own use.
_MASK = str.maketrans(";{}", "\ufdd0\ufdd1\ufdd2")
_UNMASK = str.maketrans("\ufdd0\ufdd1\ufdd2", ";{}")
_TEXT = r"[^;{}]*+"
_HEADER = re.compile(rf"\s*+(network|variable|probability)\b({_TEXT})\{{", re.IGNORECASE)
_ANY_BLOCK = "`network`, `variable` or `probability` and its `{`"
# Any text may stand between blocks. One with a brace is likelier a block with a slip in it.
_PROSE = re.compile(
    r"(?:\s*+(?!(?:network|variable|probability)\b)[^\n{}]++(?:\n|\Z))*+", re.IGNORECASE
)
_PROPERTY = re.compile(rf"\s*+property{_PROPERTY_TEXT}(?:;|\Z)", re.IGNORECASE)
_TYPE = re.compile(
    rf"\s*+type\s++discrete\s*+\[\s*+(\d{{1,9}})\s*+\]\s*+\{{({_TEXT})\}}\s*+;?", re.IGNORECASE
)
_OTHER_TYPE = re.compile(r"\s*+type\s++(continuous|decision|utility)\b", re.IGNORECASE)
_CLOSE = re.compile(r"\s*+\}(?:\s*+;)?")
_NAME = re.compile(r'"([^"]*)"|([^\s,"]+)')
# pgmpy writes a state such as `(0.1, 0.5]` bare, comma and all.
_INTERVAL_OR_PHRASE = re.compile(r"\s*+[(\[][^,]*+,[^,]*[)\]]\s*+(?=,|\Z)|[^,]+")
_BAR = re.compile(rf"({_QUOTED})|\|")


@dataclass(slots=True)
class BifBlock:
    kind: str
    title: str
    place: Place
    properties: list[str] = field(default_factory=list)
    states: list[str] | None = None
    entries: list[str] = field(default_factory=list)
    """The statements of a probability block, without their semicolons."""
    start: int = 0
    """The offset of the first."""


class EntryPlace(NamedTuple):
    """An entry of a block, which can be the `at` of a diagnostic."""

    block: BifBlock
    position: int

    @property
    def span(self) -> Span:
        passed = sum(len(entry) + 1 for entry in self.block.entries[: self.position])
        return Place(self.block.place.source, self.block.start + passed).span


def parse_blocks(source: Source) -> list[BifBlock]:
    scanner = Scanner(source, syntax_of(source.text))
    blocks = []
    while scanner.take(_PROSE) and not scanner.at_end():
        blocks.append(_block(scanner))
    if not blocks:
        raise Scanner(source, scanner.text).unexpected(_ANY_BLOCK)
    return blocks


def syntax_of(text: str) -> str:
    """With comments blanked, and each `;`, `{` and `}` masked that is only text. Offsets hold."""

    def without_syntax(found: re.Match[str]) -> str:
        line, newline, rest = found[0].partition("\n")
        return " " * len(found[0]) if line[0] == "/" else line.translate(_MASK) + newline + rest

    has_any = '"' in text or "/" in text or "property" in text
    return _NO_SYNTAX.sub(without_syntax, text) if has_any else text


def _block(scanner: Scanner) -> BifBlock:
    header = scanner.need(_HEADER, _ANY_BLOCK)
    block = BifBlock(header[1].lower(), header[2], Place(scanner.source, header.start(1)))
    if block.kind == "probability":
        return with_entries(block, scanner)
    while not scanner.take(_CLOSE):
        if found := scanner.take(_PROPERTY):
            block.properties.append(found[1].strip())
        elif block.kind == "variable" and block.states is None:
            block.states = _states(scanner, block)
        else:
            raise scanner.unexpected("`property` or `}`")
    return block


def with_entries(block: BifBlock, scanner: Scanner) -> BifBlock:
    """Takes the statements of a block that holds no other, and its closing brace."""
    block.start, end = scanner.offset, scanner.text.find("}", scanner.offset)
    body = scanner.text[block.start : end if end >= 0 else None].partition("{")[0]
    *block.entries, rest = body.split(";")
    scanner.offset += len(body) - len(rest)
    scanner.need(_CLOSE, "a row that ends in `;`, or `}`")
    return block


def _states(scanner: Scanner, block: BifBlock) -> list[str]:
    at = scanner.place
    if other := scanner.take(_OTHER_TYPE):
        raise unmodelled(title_name(block), other[1], at)
    found = scanner.need(_TYPE, f"`type discrete [ N ] {{ ... }};` for `{title_name(block)}`")
    return counted_states(block, found[2], int(found[1]), at)


def counted_states(block: BifBlock, listed: str, announced: int, at: object) -> list[str]:
    if len(states := names(listed, announced)) != announced:
        message = f"`{title_name(block)}` announces {announced} states and lists {len(states)}"
        raise refuse(message, at=at)
    return states


def names(text: str, expected: int | None = None) -> list[str]:
    """Names set apart by commas or spaces. Where that gives too many, they hold some too."""
    text = _spelled(text)
    found = text.replace(",", " ").split()
    if '"' in text:
        found = [quoted or bare for quoted, bare in _NAME.findall(text)]
    if expected is not None and len(found) > expected:
        for parts in (text.split(","), _INTERVAL_OR_PHRASE.findall(text)):
            if len(parts) == expected:
                return [part.strip().strip('"') for part in parts]
    return found


def _spelled(text: str) -> str:
    return text if text.isascii() else composed(text.translate(_UNMASK))


def title_name(block: BifBlock) -> str:
    name = _spelled(block.title.strip())
    return name[1:-1] if name.startswith('"') and name.endswith('"') else name


def family(block: BifBlock, known: Container[str]) -> list[str]:
    """The child and then its parents, from `( child | a, b )` or the older `( child a b )`."""
    title = block.title.strip()
    if title.startswith("(") and title.endswith(")"):
        listed = _BAR.sub(lambda found: found[1] or ",", title[1:-1])
        whole = [part.strip() for part in _spelled(listed).split(",")]
        if members := whole if all(part in known for part in whole) else names(listed):
            return members
    raise refuse("expected `probability ( CHILD | PARENTS )`", at=block.place)
