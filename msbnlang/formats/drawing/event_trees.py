"""Event trees as engineers draw them: a column for each functional event, and a row a path."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from msbnlang import limits
from msbnlang.formats.writers.templating import render_template
from msbnlang.model.psa.safety import EventTree, SolvedEventTree
from msbnlang.model.text.chances import percent

_ROW, _LETTER, _GAP = 26, 7.4, 18
_LONGEST = 28


class _Text(NamedTuple):
    x: float
    y: float
    text: str
    style: str = ""


class _Column(NamedTuple):
    event: str
    turn: int
    """How often the event has forked before on the path, as it may in a linked tree."""


def event_trees_svg(trees: Sequence[EventTree], marked: Sequence[str] = ()) -> str:
    """One below the other, with probabilities if they are solved and the `marked` in bold."""
    limits.DRAWN_LINES.enforce(sum(len(tree.paths) for tree in trees), "this event tree")
    drawings, top = [], 0.0
    for tree in trees:
        drawings.append(_Drawing(tree, top, marked))
        top += _ROW * (len(tree.paths) + 2.5)
    width = max(drawing.width for drawing in drawings)
    return render_template("event_trees.svg.j2", drawings=drawings, width=width, height=top - _ROW)


class _Drawing:
    def __init__(self, tree: EventTree, top: float, marked: Sequence[str]) -> None:
        self._tree, self._top = tree, top
        self._routes = [list(_route(path.forks)) for path in tree.paths]
        states: dict[_Column, list[str]] = {column: [] for column in self._columns()}
        for column, state in (fork for route in self._routes for fork in route):
            states[column].append(state)
        titles = [tree.initiator, *(tree.functional_events[e] or e for e, _ in states)]
        names = [path.sequence.removeprefix(f"{tree.initiator}/") for path in tree.paths]
        cells = zip([*titles, "Sequence"], [[], *states.values(), names], strict=True)
        starts = list(accumulate((_width([title, *below]) for title, below in cells), initial=8.0))
        self._x = dict(zip(states, starts[1:], strict=False))
        self._end, self.width = starts[-2], starts[-1] + _width(["0.000000000123%"])
        self.lines: list[str] = []
        self.guides = [f"M{x:g} {top + 4:g}V{self._y(len(names) - 0.6):g}" for x in starts[1:-1]]
        chances = tree.probabilities if isinstance(tree, SolvedEventTree) else ()
        heads = zip(starts, [*titles, "Sequence", "Probability" * bool(chances)], strict=True)
        self.texts = [_Text(x + 5, top + 18, _clipped(title), "bold") for x, title in heads]
        for row, (path, name) in enumerate(zip(tree.paths, names, strict=True)):
            style, y = "marked" * (path.sequence in marked), self._y(row) + 4
            self.texts.append(_Text(starts[-2] + 5, y, _clipped(name), style))
            if chances:
                self.texts.append(_Text(starts[-1] + 5, y, percent(chances[row], 3), style))
        self._branch(range(len(names)), 0, starts[0])

    def _columns(self) -> list[_Column]:
        """In the order declared, as far as that keeps every path running left to right."""
        import networkx as nx

        order = {event: at for at, event in enumerate(self._tree.functional_events)}
        graph: nx.DiGraph[_Column] = nx.DiGraph()
        for route in self._routes:
            nx.add_path(graph, [column for column, _ in route])
        if not nx.is_directed_acyclic_graph(graph):
            # Paths take the events in different orders, so each depth gets its own columns.
            self._routes = [
                [
                    (_Column(column.event, depth), state)
                    for depth, (column, state) in enumerate(route)
                ]
                for route in self._routes
            ]
            return self._columns()
        return list(nx.lexicographical_topological_sort(graph, lambda c: (c.turn, order[c.event])))

    def _branch(self, rows: Sequence[int], depth: int, start: float) -> None:
        """The line of the paths that share `depth` forks. It runs on the row of the first."""
        y, route = self._y(rows[0]), self._routes[rows[0]]
        if depth >= min(len(self._routes[row]) for row in rows):
            self.lines.append(f"M{start:g} {y:g}H{self._end:g}")
            return
        x, lowest = self._x[route[depth][0]], y
        for (_, state), alike in groupby(rows, lambda row: self._routes[row][depth]):
            taken = list(alike)
            lowest = self._y(taken[0])
            self.texts.append(_Text(x + 5, lowest - 4, _clipped(state), "state"))
            self._branch(taken, depth + 1, x)
        self.lines.append(f"M{start:g} {y:g}H{x:g}V{lowest:g}")

    def _y(self, row: float) -> float:
        return self._top + _ROW * (row + 1.9)


def _route(forks: Sequence[tuple[str, str]]) -> Iterator[tuple[_Column, str]]:
    for depth, (event, state) in enumerate(forks):
        yield _Column(event, sum(earlier == event for earlier, _ in forks[:depth])), state


def _width(texts: Sequence[str]) -> float:
    """Capitals are wider than other letters."""
    return _GAP + _LETTER * max(
        len(t) + 0.2 * sum(map(str.isupper, t)) for t in map(_clipped, texts)
    )


def _clipped(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _LONGEST else line[: _LONGEST - 1] + "…"
