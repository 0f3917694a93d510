"""Hugin's NET language, for discrete chance nodes, as a `net` or as a single `class`."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from msbnlang.diagnostics import Source, listing, refuse, warn
from msbnlang.formats.exchange.notes import joined
from msbnlang.formats.exchange.restoring import NotedBuilder
from msbnlang.formats.readers.builder import first_description, prose, unmodelled
from msbnlang.formats.readers.numerals import number, numbers
from msbnlang.formats.readers.scanner import Place, Scanner, blank_comments
from msbnlang.model.network import Network
from msbnlang.model.validity import row_faults
from msbnlang.model.variable import Variable

_QUOTED = r'"(?:[^"\\]++|\\.)*+"'
# Hugin's comments start with `%`; pyAgrum writes the other kind. A string's closing quote is
# optional here, or an unclosed one would be scanned again from each escaped quote in it.
_COMMENT = re.compile(rf"{_QUOTED}?|(?P<comment>(?:%|//)[^\n]*+)", re.DOTALL)
_NAME = r'[^\s(){}|;=",:]++'
_NET = re.compile(r"\s*+net\s*+\{")
_CLASS = re.compile(rf"\s*+class\s++({_NAME})\s*+\{{")
_NODE = re.compile(rf"\s*+(?:discrete\s++)?node\s++({_NAME})\s*+\{{")
_OTHER_NODE = re.compile(
    r"\s*+(?:discrete\s++)?(continuous|decision|utility|function|instance|temporal)"
    rf"\s++(?:node\s++)?({_NAME})"
)
_POTENTIAL = re.compile(rf"\s*+potential\s*+\(\s*+({_NAME})\s*+(?:\|([^(){{}}|]*+))?\)\s*+\{{")
_FORMS = {"node": "node NAME {", "potential": "potential (NAME | PARENTS) {"}
_MISSHAPEN = re.compile(r"\s*+(node|potential)\b")
_ATTRIBUTE = re.compile(rf'\s*+({_NAME})\s*+=((?:[^;"{{}}]++|{_QUOTED})*+);', re.DOTALL)
_CLOSE = re.compile(r"\s*+\}")
_ITEM = re.compile(rf'{_QUOTED}|[^\s()",]+', re.DOTALL)
_ESCAPE = re.compile(r'\\(["\\n])')


@dataclass
class _Block:
    names: list[str]
    place: Place
    attributes: dict[str, re.Match[str]] = field(default_factory=dict)

    def at(self, key: str) -> Place:
        return Place(self.place.source, self.attributes[key].start())

    def items(self, key: str) -> list[str]:
        found = self.attributes.get(key)
        return list(map(_unquoted, _ITEM.findall(found[2]))) if found else []

    def text(self, key: str) -> str:
        return " ".join(self.items(key))

    def take_attribute(self, scanner: Scanner) -> bool:
        found = scanner.take(_ATTRIBUTE)
        if found and self.attributes.setdefault(found[1], found) is not found:
            at = Place(scanner.source, found.start())
            raise refuse(f"`{found[1]}` is given twice", "remove one", at)
        return found is not None

    def finish(self, scanner: Scanner) -> _Block:
        while not scanner.take(_CLOSE):
            if not self.take_attribute(scanner):
                raise scanner.unexpected("`name = value;` or `}`")
        return self


def _unquoted(item: str) -> str:
    if not item.startswith('"'):
        return item
    if "\\" not in item:
        return item[1:-1]
    return _ESCAPE.sub(lambda found: "\n" if found[1] == "n" else found[1], item[1:-1])


def read_net(source: Source) -> Network:
    heading, nodes, potentials = _parse(
        Scanner(source, blank_comments(source.text, _COMMENT, ("%", "//")))
    )
    builder = NotedBuilder()
    for node in nodes:
        builder.declare_noted(_variable(node), joined(node.text), node.place)
    saved_by_hugin = any(key.startswith("HR_") for key in heading.attributes)
    weighted = [block.names[0] for block in potentials if _define(builder, block, saved_by_hugin)]
    if weighted:
        message = f"rows of {listing(weighted)} do not sum to 1, and are scaled as Hugin does"
        warn(message, at=source.path)
    name = heading.text("name") or "".join(heading.names)
    description = prose(heading.text("HR_Desc"))
    return builder.restore(name, description, joined(heading.text), heading.place)


def _parse(scanner: Scanner) -> tuple[_Block, list[_Block], list[_Block]]:
    heading = _Block([], scanner.place)
    if in_class := scanner.take(_CLASS):
        heading.names.append(in_class[1])
    elif scanner.take(_NET):
        heading.finish(scanner)
    elif not _NODE.match(scanner.text) and not _OTHER_NODE.match(scanner.text):
        raise scanner.unexpected("`net {` or `class NAME {`")
    nodes, potentials = [], []
    while not (scanner.take(_CLOSE) if in_class else scanner.at_end()):
        at = scanner.place
        if found := scanner.take(_NODE):
            nodes.append(_Block([found[1]], at).finish(scanner))
        elif found := scanner.take(_POTENTIAL):
            family = [found[1], *(found[2] or "").replace(",", " ").split()]
            potentials.append(_Block(family, at).finish(scanner))
        elif found := scanner.take(_OTHER_NODE):
            raise unmodelled(found[2], found[1], at)
        elif found := scanner.take(_MISSHAPEN):
            message = f"this `{found[1]}` is not of the form `{_FORMS[found[1]]}`"
            raise refuse(message, "a name is one word, with no spaces", at)
        elif not (in_class and heading.take_attribute(scanner)):
            raise scanner.unexpected(" or ".join(f"`{form}`" for form in _FORMS.values()))
    if not scanner.at_end():
        raise scanner.unexpected("the end of the file, since only one class can be read")
    return heading, nodes, potentials


def _variable(node: _Block) -> Variable:
    [name] = node.names
    states, values = node.items("states"), node.items("state_values")
    cuts: tuple[float, ...] = ()
    unnamed = not any(states)
    match node.text("subtype"):
        case "boolean" if unnamed:
            states = ["false", "true"]
        case "number" if unnamed:
            states = values
        case "interval" if values:
            inner = [number(value, node.at("state_values")) for value in values[1:-1]]
            # An interval of no width stands for one exact value, which cuts cannot say.
            cuts = tuple(inner) if len(set(inner)) == len(inner) else ()
            states = [f"{low} - {high}" for low, high in pairwise(values)] if unnamed else states
        case _ if unnamed and states:
            states = [f"state{number}" for number in range(len(states))]
            warn(f"the states of `{name}` have no labels, so they are numbered", at=node.place)
    description = first_description([node.text("HR_Desc"), node.text("label")], name)
    return Variable(name, tuple(states), cuts, description)


def _define(builder: NotedBuilder, potential: _Block, saved_by_hugin: bool) -> bool:
    """Returns whether the rows were weights, which Hugin saves as they were typed."""
    name = builder.connect(potential.names[0], potential.names[1:], potential.place)
    if "data" not in potential.attributes:
        if potential.items("model_data"):
            message = f"the table of `{name}` is given by an expression, which cannot be read"
            raise refuse(message, "save it with the generated tables", potential.at("model_data"))
        return False
    at = potential.at("data")
    text = potential.attributes["data"][2].replace("(", " ").replace(")", " ")
    table = builder.shaped(name, numbers(text, at), at)
    weighted = saved_by_hugin and table.min() >= 0 and bool(row_faults(table))
    if weighted:
        with np.errstate(all="ignore"):
            sums = table.sum(axis=1, keepdims=True)
            table = np.where(sums > 0, table / sums, table)
    builder.set_table(name, table, at)
    return bool(weighted)
