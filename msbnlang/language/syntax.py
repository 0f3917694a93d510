"""The syntax tree: what a file says, before any name is looked up."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from msbnlang.diagnostics import Diagnostic, Source, Span, Word

Item = TypeVar("Item")


class Token(Word):
    """A piece of a file. Its text has no quotes or escapes, and is in NFC."""

    __slots__ = ("length", "source", "start", "type")
    type: str
    """The grammar's terminal."""
    source: Source
    start: int
    length: int
    """In the file. Unlike an offset, it is a small number, which takes no memory of its own."""

    @property
    def end(self) -> int:
        return self.start + self.length

    @property
    def span(self) -> Span:  # type: ignore[override]
        return self.source.span_at(self.start, self.end)

    @property
    def spelling(self) -> str:
        return self.source.text[self.start : self.end]

    def through(self, last: Token) -> Span:
        return self.source.span_at(self.start, last.end)


def make_token(text: str, terminal: str, source: Source, start: int, end: int) -> Token:
    token = str.__new__(Token, text)
    token.type, token.source, token.start, token.length = terminal, source, start, end - start
    return token


def is_mark(token: Token, marks: str) -> bool:
    """Whether it is one of these one-character marks, and not a string that spells one."""
    return len(token) == 1 and token in marks and token.type != "STRING"


def brackets_in(values: Iterable[object]) -> list[Token]:
    """The opening ones."""
    return [value for value in values if isinstance(value, Token) and is_mark(value, "{[(")]


class Range(NamedTuple):
    low: Token
    high: Token


class List(NamedTuple):
    opening: Token
    """The bracket or, for a list of plain numbers, the whole list as one NUMBERS token."""
    items: list[Value]
    """Empty in the second case: see `parsing.scanner.items_of`."""


class Mapping(NamedTuple):
    opening: Token
    entries: list[Setting]


Value: TypeAlias = Token | Range | List | Mapping


class Setting(NamedTuple):
    key: Token
    value: Value


class Block(NamedTuple, Generic[Item]):
    items: list[Item]
    broken: bool = False
    """Some of it could not be read, so nothing can be said to be missing from it."""
    braces: tuple[Token, Token] | None = None
    """None for a step that has no block."""


class Arcs(NamedTuple):
    """`A, B -> C -> D weight 0.5`, or bare names."""

    groups: list[list[Token]]
    arrows: list[Token]
    weight: Token | None


class Row(NamedTuple):
    label: list[Token]
    probabilities: List


class Condition(NamedTuple):
    name: Token
    state: Token | None


class Argument(NamedTuple):
    """`A`, `A = hot`, `A: 0.8`, `(A, B = hot): 3`, `base: [0.9, 0.1]` or `2`."""

    conditions: list[Condition]
    value: Token | List | None


class Gate(NamedTuple):
    on: Token | None
    kind: Token
    arguments: list[Argument]


class Cpt(NamedTuple):
    keyword: Token
    name: Token
    parents: list[Token]
    body: List | Gate | Block[Row]


class Common(NamedTuple):
    keyword: Token
    """The name again, if `common` is missing."""
    name: Token
    members: list[Token]
    model: Gate


class Hyperlinks(NamedTuple):
    subnets: list[Token]


class Weight(NamedTuple):
    number: Token


class Scope(NamedTuple):
    names: list[Token]


class Rule(NamedTuple):
    keyword: Token
    arcs: Arcs


class Tiers(NamedTuple):
    keyword: Token
    tiers: list[list[Token]]


class Model(NamedTuple):
    keyword: Token
    name: Token
    description: Token | None


class Import(NamedTuple):
    keyword: Token
    path: Token


class States(NamedTuple):
    keyword: Token
    name: Token
    states: list[Token]


class Var(NamedTuple):
    keyword: Token
    """`hidden` or `var`."""
    names: list[Token]
    states: Token | list[Token]
    cuts: List | None
    description: Token | None


class Subnet(NamedTuple):
    keyword: Token
    name: Token
    members: list[Token]


class Hypertree(NamedTuple):
    keyword: Token
    body: Block[Setting | Hyperlinks]


class Network(NamedTuple):
    keyword: Token
    name: Token
    body: Block[Arcs | Cpt | Common] | list[Token]
    """A list is of the paths after `from`."""


class Expert(NamedTuple):
    keyword: Token
    name: Token
    weights: list[Token]
    scope: list[Token] | None
    body: Block[Arcs] | Token


class Constraints(NamedTuple):
    keyword: Token
    body: Block[Rule | Tiers]


class Step(NamedTuple):
    keyword: Token
    name: Token
    path: Token | None
    body: Block[Setting]


class Timeline(NamedTuple):
    """Written as a step is, with the name of the network that it describes."""

    keyword: Token
    name: Token
    path: Token | None
    body: Block[Setting]


class Emit(NamedTuple):
    keyword: Token
    names: list[Token]
    formats: list[Token]


Statement: TypeAlias = (
    Model
    | Import
    | States
    | Var
    | Subnet
    | Hypertree
    | Network
    | Expert
    | Constraints
    | Timeline
    | Step
    | Emit
)


@dataclass(frozen=True, eq=False)
class Document:
    """One parsed file."""

    source: Source
    tokens: list[Token]
    statements: list[Statement]
    errors: list[Diagnostic]
    unread: list[Token]
    """The tokens around each syntax error. They may have declared anything that they name."""
