"""The arcs of a DOT file.

Graphviz's own parser is not used: it prints its errors itself, and keeps state between files.
"""

from __future__ import annotations

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib import resources
from itertools import product
from pathlib import Path
from typing import Any, cast

from lark import Lark, Token, Transformer, UnexpectedInput

from msbnlang import files, limits
from msbnlang.diagnostics import Source, Span, refuse
from msbnlang.records.experts.belief import Belief, Mention, Names

Attributes = dict[str, str]
# The classes of the lines in our own diagrams that are no arcs of the network.
_NOT_ARCS = frozenset({"legend", "tie", "dropped", "lost", "ruled-out"})


@dataclass
class _DotScope:
    """What a statement or a block holds."""

    nodes: list[Token] = field(default_factory=list)
    edges: list[tuple[Token, Token, Attributes]] = field(default_factory=list)
    described: dict[str, Attributes] = field(default_factory=dict)
    edge_defaults: Attributes = field(default_factory=dict)
    depth: int = 0

    def add(self, other: _DotScope) -> None:
        self.nodes += other.nodes
        self.edges += [(tail, head, self.edge_defaults | own) for tail, head, own in other.edges]
        for node, attributes in other.described.items():
            self.described[node] = self.described.get(node, {}) | attributes
        self.depth = max(self.depth, other.depth)


class _DotReader(Transformer[Token, _DotScope]):
    """Called by the parser as it reduces, so nothing recurses."""

    def text(self, tokens: list[Token]) -> Token:
        if tokens[0].type == "WORD":
            return tokens[0]
        inner = "".join(token[1:-1] for token in tokens)
        if tokens[0].type == "HTML":
            return tokens[0].update(value=html.unescape(re.sub("<[^>]*>", " ", inner)).strip())
        return tokens[0].update(value=re.sub(r'\\(["\\])|\\\n', r"\1", inner))

    def name(self, parts: list[Token]) -> Token:
        return parts[0]

    def names(self, names: list[Token]) -> _DotScope:
        return _DotScope(names)

    def assignment(self, pair: list[Token]) -> Attributes:
        return {str(pair[0]): str(pair[1])}

    def attributes(self, assignments: list[Attributes]) -> Attributes:
        return {key: value for assignment in assignments for key, value in assignment.items()}

    def node(self, parts: list[Any]) -> _DotScope:
        nodes = parts[0].nodes
        return _DotScope(nodes, described=dict.fromkeys(map(str, nodes), parts[1] or {}))

    def defaults(self, parts: list[Any]) -> _DotScope:
        return _DotScope(edge_defaults=parts[1] if parts[0].type == "EDGE" else {})

    def edges(self, parts: list[Any]) -> _DotScope:
        graph, ends = _DotScope(), parts[:-1:2]
        for end in ends:
            graph.add(end)
        for tails, arrow, heads in zip(ends, parts[1::2], ends[1:], strict=False):
            limits.EXPERT_CELLS.enforce(len(tails.nodes) * len(heads.nodes), "a statement's arcs")
            attributes = ({"dir": "none"} if arrow == "--" else {}) | (parts[-1] or {})
            graph.edges += [(*pair, attributes) for pair in product(tails.nodes, heads.nodes)]
        return graph

    def body(self, statements: list[_DotScope | Attributes]) -> _DotScope:
        graph = _DotScope()
        for statement in statements:
            if isinstance(statement, _DotScope):
                graph.edge_defaults |= statement.edge_defaults
                graph.add(statement)
                limits.EXPERT_CELLS.enforce(len(graph.edges), "the drawing")
        limits.NESTING.enforce(graph.depth + 1, "the drawing")
        return _DotScope(graph.nodes, graph.edges, graph.described, depth=graph.depth + 1)

    def subgraph(self, parts: list[_DotScope]) -> _DotScope:
        return parts[-1]

    start = subgraph


@cache
def _parser() -> Lark:
    grammar = resources.files("msbnlang.grammar").joinpath("dot.lark").read_text("utf-8")
    return Lark(grammar, parser="lalr", lexer="basic", transformer=_DotReader())


def drawn_beliefs(path: Path, names: Names) -> Iterator[Belief]:
    """A node stands for the variable of its name or, failing that, of its label."""
    source = files.read_source(path, limits.SPEC_BYTES)
    graph = _parse(source)

    originals = _originals(graph)

    def mention(node: Token) -> Mention:
        label = graph.described.get(node, {}).get("label", "").replace("\\n", " ")
        text = originals.get(node) or (label if label and not names.find(node) else str(node))
        return Mention(text, Span(source, node.line or 0, node.column or 0))

    for tail, head, attributes in graph.edges:
        classes = attributes.get("class", "").split()
        if "invis" in attributes.get("style", "") or _NOT_ARCS.intersection(classes):
            continue
        parent, child = mention(tail), mention(head)
        direction = "forward" if "unsettled" in classes else attributes.get("dir", "forward")
        if direction not in ("forward", "back"):
            message = f"the line between `{parent.text}` and `{child.text}` has no one direction"
            raise refuse(message, "draw it as `Cause -> Effect`, in a `digraph`", parent)
        yield Belief(child, parent) if direction == "back" else Belief(parent, child)


def _originals(graph: _DotScope) -> dict[str, str]:
    """Our own diagrams draw a copy of a shared variable in each subnet: each copy's variable."""
    classes = {node: found.get("class", "").split() for node, found in graph.described.items()}
    ours = {
        node: found for node, found in classes.items() if found[:1] == ["variable"] and found[1:]
    }
    owners = {found[1]: node for node, found in ours.items() if "copy" not in found}
    return {node: owners.get(found[1], node) for node, found in ours.items()}


def _parse(source: Source) -> _DotScope:
    try:
        return cast(_DotScope, _parser().parse(source.text))
    except UnexpectedInput as error:
        at = source.span_at(start := error.pos_in_stream or 0, start + 1)
        ended = getattr(getattr(error, "token", None), "type", "") == "$END"
        found = (
            "end of the file" if ended else f"`{source.lines[at.line - 1][at.column - 1 :][:20]}`"
        )
        help = 'a DOT file reads `digraph { Silt -> Wear; Wear -> "Unit trip" }`'
        raise refuse(f"unexpected {found}", help, at) from None
