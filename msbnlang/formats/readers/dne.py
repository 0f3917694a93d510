"""Netica's DNET-1, for nature nodes that are discrete or have been cut into intervals."""

from __future__ import annotations

import math
import re
from bisect import bisect_right
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from msbnlang import limits
from msbnlang.arrays import Floats
from msbnlang.diagnostics import Source, listing, refuse, suggest, warn
from msbnlang.formats.readers.builder import (
    EDITORS_SLACK,
    NetworkBuilder,
    first_description,
    prose,
    unmodelled,
)
from msbnlang.formats.readers.numerals import number, numbers
from msbnlang.formats.readers.scanner import Place, Scanner, blank_comments
from msbnlang.model.network import Network
from msbnlang.model.variable import Variable

_QUOTED = r'"(?:[^"\\]++|\\.)*+"'
_COMMENT = re.compile(rf"{_QUOTED}?|(?P<comment>//[^\n]*+|/\*.*?(?:\*/|\Z))", re.DOTALL)
_FIELD = re.compile(rf'\s*+(\w++)\s*+=((?:[^;"{{}}]++|{_QUOTED})*+);', re.DOTALL)
_OPENING = re.compile(r"\s*+(?:\w++\s*+=)?([\w\s]*+)(?:\(([\w\s,]*+)\)\s*+)?\{")
_CLOSING = re.compile(r"\s*+\}\s*+;?")
_ITEM = re.compile(rf'{_QUOTED}|[^\s(),"]+', re.DOTALL)
_ESCAPE = re.compile(r"\\(\n\s*|.)")
_UNDEFINED = re.compile(r"\*|@\w+")
_PUNCTUATION = str.maketrans("(),", "   ")


@dataclass
class _Object:
    words: list[str]
    """Its type and name, such as `node Pump`."""
    classes: list[str]
    place: Place
    fields: dict[str, re.Match[str]] = field(default_factory=dict)
    parts: list[_Object] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.words[-1]

    def at(self, key: str) -> Place:
        return Place(self.place.source, self.fields[key].start())

    def items(self, key: str) -> list[str]:
        found = self.fields.get(key)
        return list(map(_unquoted, _ITEM.findall(found[2]))) if found else []

    def text(self, key: str, default: str = "") -> str:
        return "".join(self.items(key)) or default

    def levels(self) -> list[float]:
        return [number(level, self.at("levels")) for level in self.items("levels")]


def _unquoted(item: str) -> str:
    """A backslash at the end of a line continues the text."""
    escapes = {"n": "\n", "r": "\n", "t": "\t"}
    if not item.startswith('"'):
        return item
    return _ESCAPE.sub(lambda found: escapes.get(found[1], found[1].strip()), item[1:-1])


def read_dne(source: Source) -> Network:
    whole = _parse(Scanner(source, blank_comments(source.text, _COMMENT, ("//", "/*"))))
    nets = [part for part in whole.parts if part.words[:1] == ["bnet"]]
    if len(nets) != 1:
        at = nets[1].place if nets else whole.place
        raise refuse(f"a Netica file needs one `bnet`, and this has {len(nets)}", at=at)
    [net], builder = nets, NetworkBuilder()
    builder.slack = EDITORS_SLACK
    nodes = {builder.declare(_variable(node), node.place): node for node in _nodes(whole, net)}
    for name, node in nodes.items():
        builder.connect(name, node.items("parents"), node.place)
        _define(builder, name, node)
    if seen := [name for name, node in nodes.items() if node.fields.keys() & {"evidence", "value"}]:
        message = (
            f"the findings saved for {listing(seen)} are no part of a network, and are left out"
        )
        warn(message, "enter them with `given`", nodes[seen[0]].place)
    description = prose(net.text("title") or net.text("comment"))
    return builder.build("".join(net.words[1:]), description, net.place)


def _parse(scanner: Scanner) -> _Object:
    opened = [_Object([], [], scanner.place)]
    while len(opened) > 1 or not scanner.at_end():
        at = scanner.place
        if found := scanner.take(_FIELD):
            if opened[-1].fields.setdefault(found[1], found) is not found and len(opened) == 3:
                raise refuse(f"`{found[1]}` is given twice", "remove one", at)
        elif len(opened) > 1 and scanner.take(_CLOSING):
            opened.pop()
        else:
            found = scanner.need(_OPENING, "`name = value;`, `node NAME {` or `};`")
            part = _Object(found[1].split(), (found[2] or "").replace(",", " ").split(), at)
            opened[-1].parts.append(part)
            opened.append(part)
            limits.NESTING.enforce(len(opened), "this block's depth", at=at)
    return opened[0]


def _nodes(whole: _Object, net: _Object) -> list[_Object]:
    """With what they inherit. Constants, which are notes or feed equations, are passed over."""
    classes: dict[str, _Object] = {}
    nodes = []
    for part in (*whole.parts, *net.parts):
        if part.words[:-1] not in (["node"], ["param"], ["define", "node"]):
            continue
        for name in part.classes:
            if name not in classes:
                raise refuse(
                    f"unknown class `{name}`", suggest(name, classes, "classes"), part.place
                )
            part.fields = classes[name].fields | part.fields
        if part.words[0] == "define":
            classes[part.name] = part
        elif part.text("kind") != "CONSTANT":
            nodes.append(part)
    return nodes


def _variable(node: _Object) -> Variable:
    if (kind := node.text("kind", "NATURE")) != "NATURE":
        raise unmodelled(node.name, kind.lower(), node.place)
    if set(node.items("delays")) - {"0"}:
        message = f"`{node.name}` has a link with a time delay, which cannot be read"
        raise refuse(message, "expand the net's time in Netica, and save the result", node.place)
    states = node.items("states") or node.items("statetitles")
    levels, cuts = node.items("levels"), tuple[float, ...]()
    if node.text("discrete") == "FALSE":
        if len(levels) < 2 or len(states) not in (0, len(levels) - 1):
            raise unmodelled(node.name, "continuous", node.place)
        # Falling levels, or an interval of no width, are more than cuts can say.
        if all(low < high for low, high in pairwise(node.levels())):
            cuts = tuple(node.levels()[1:-1])
        levels = [f"{low} to {high}" for low, high in pairwise(levels)]
    if not (states or levels) and (count := node.text("numstates")).isdecimal():
        limits.STATES.enforce(int(count[:9]), f"`{node.name}`", at=node.place)
        states = [f"state{index}" for index in range(int(count))]
    description = first_description([node.text("title"), node.text("comment")], node.name)
    return Variable(node.name, tuple(states or levels), cuts, description)


def _define(builder: NetworkBuilder, name: str, node: _Object) -> None:
    if "probs" in node.fields:
        at, text = node.at("probs"), node.fields["probs"][2].translate(_PUNCTUATION)
        table = builder.shaped(name, numbers(_UNDEFINED.sub("nan", text), at), at)
    elif "functable" in node.fields:
        at, table = node.at("functable"), _function_table(builder, name, node)
    elif "equation" in node.fields:
        message = f"the table of `{name}` is given by an equation, which cannot be read"
        raise refuse(
            message, "use Equation to Table in Netica, and save again", node.at("equation")
        )
    else:
        return
    if (undefined := np.isnan(table).all(axis=1, keepdims=True)).all():
        return
    if undefined.any():
        warn(f"rows of `{name}` are undefined or impossible, and are made uniform", at=at)
    builder.set_table(name, np.where(undefined, 1 / table.shape[1], table), at)


def _function_table(builder: NetworkBuilder, name: str, node: _Object) -> Floats:
    """A result is a state's name, `#` and its number, or a value in one of the intervals."""
    at, states = node.at("functable"), builder.variables[name].states
    known = {key: index for index, state in enumerate(states) for key in (state, f"#{index}")}
    levels = node.levels() if node.text("discrete") == "FALSE" else []

    def position(result: str) -> float:
        if result in known or _UNDEFINED.fullmatch(result):
            return known.get(result, math.nan)
        if not levels or levels != sorted(levels):
            raise refuse(
                f"`{result}` is not a state of `{name}`", suggest(result, states, "states"), at
            )
        return bisect_right(levels[1:-1], number(result, at))

    rows, columns = builder.reserve_table(name)
    if len(results := node.items("functable")) != rows:
        raise refuse(f"`{name}` needs {rows:,} results, not {len(results):,}", at=at)
    positions = np.array(list(map(position, results)))[:, None]
    return np.where(np.isnan(positions), math.nan, positions == np.arange(columns))
