"""The network as the report draws it: a compact picture of each subnet, and of the hypertree."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from msbnlang import limits
from msbnlang.diagnostics import InputError, warn
from msbnlang.formats.drawing.accounts import ArcStory
from msbnlang.formats.drawing.diagram import Drawing, Shape, hypertree_dot
from msbnlang.formats.drawing.graphviz import pictures
from msbnlang.formats.drawing.quoting import quoted, tooltip, wrapped
from msbnlang.formats.drawing.styles import ARC_STYLES, VARIABLE_STYLES
from msbnlang.formats.report.parts import parts
from msbnlang.formats.writers.templating import render_template
from msbnlang.model.network import Network
from msbnlang.model.variable import Arc

_MOST_IN_ONE_CARD = 60
_MOST_IN_A_PART = 24
_MOST_LINES_IN_A_CARD = 1_500
"""Past this a layout can take minutes, and nobody could follow it."""
_GUEST_STYLE = 'style=filled fillcolor="#eceff2" color="#eceff2" fontcolor="#566573" fontsize=10'
_NEEDLESS = re.compile(r'\A.*?(?=<svg)|<!--.*?-->|<title>.*?</title>|(?<=<g) id="[^"]*"', re.S)


@dataclass(frozen=True)
class Card:
    title: str
    """Empty for a small flat network."""
    svg: str
    """Empty if it is too large to draw."""
    subnet: int | None


@dataclass(frozen=True)
class Board:
    cards: list[Card]
    legend: str
    has_parts: bool


def draw(network: Network, stories: Mapping[Arc, ArcStory], captions: Mapping[str, str]) -> Board:
    drawing = Drawing(network, captions)
    arcs_into: dict[str, dict[str, list[Shape]]] = {}
    for (parent, child), story in stories.items():
        cause = network.variables[parent].plain_name
        arcs_into.setdefault(child, {}).setdefault(cause, []).extend(
            drawing.arcs((parent, child), story)
        )
    planned: list[tuple[str, str, int | None]] = []
    for number, subnet in enumerate(drawing.subnets):
        shapes = dict(zip(drawing.names(subnet), drawing.variables(subnet), strict=True))
        arcs = _arcs(shapes, arcs_into)
        planned += [(*card, number) for card in _subnet_dots(subnet or "", shapes, arcs)]
    has_parts = len(planned) > len(drawing.subnets)
    if len(drawing.subnets) > 1:
        planned.append(("What they share", hypertree_dot(network, network.name), None))
    legend, *svgs = _laid_out([_dot(legend=drawing.kinds), *(dot for _, dot, _ in planned)])
    cards = [
        Card(title, svg, subnet) for (title, _, subnet), svg in zip(planned, svgs, strict=True)
    ]
    return Board(cards, legend if drawing.kinds else "", has_parts)


def _arcs(
    shapes: Mapping[str, Shape], arcs_into: Mapping[str, Mapping[str, list[Shape]]]
) -> list[tuple[Arc, Shape]]:
    """The arcs between these very copies of the variables."""
    return [
        ((parent, child), arc)
        for child, head in shapes.items()
        for parent, copies in arcs_into.get(child, {}).items()
        for arc in copies
        if parent in shapes and arc.subject == f"{shapes[parent].subject} -> {head.subject}"
    ]


def _subnet_dots(
    title: str, shapes: Mapping[str, Shape], arcs: Sequence[tuple[Arc, Shape]]
) -> Iterator[tuple[str, str]]:
    """Titles and DOT: the subnet whole, or in parts that each repeat the causes of their own."""
    if len(shapes) <= _MOST_IN_ONE_CARD:
        yield title, _dot(shapes.values(), [shape for _, shape in arcs])
        return
    groups = parts(list(shapes), [arc for arc, _ in arcs if arc[0] != arc[1]], _MOST_IN_A_PART)
    part_of = {name: number for number, group in enumerate(groups) for name in group}
    arcs_of: list[list[tuple[Arc, Shape]]] = [[] for _ in groups]
    for arc, shape in arcs:
        arcs_of[part_of[arc[1]]].append((arc, shape))
    for number, (group, its_arcs) in enumerate(zip(groups, arcs_of, strict=True)):
        guests = {cause: part_of[cause] for (cause, _), _ in its_arcs if part_of[cause] != number}
        variables = [shapes[name] for name in group]
        variables += [_guest(name, shapes[name], home + 1) for name, home in guests.items()]
        name = f"{title}, part {number + 1}" if title else f"Part {number + 1}"
        yield name, _dot(variables, [shape for _, shape in its_arcs])


def _guest(name: str, shape: Shape, home: int) -> Shape:
    label = quoted(f"{wrapped(name)}\nin part {home}")
    attributes = shape.attributes.replace(' class="variable ', ' class="variable copy guest ', 1)
    return Shape(shape.subject, f"{attributes} label={label} {_GUEST_STYLE}")


def _dot(
    variables: Collection[Shape] = (), arcs: Sequence[Shape] = (), legend: Collection[str] = ()
) -> str:
    return render_template(
        "network.dot.j2",
        name="card",
        title="",
        clusters={None: variables},
        edges=arcs,
        rank_gap=None,
        size=len(variables) + len(arcs),
        variable_legend=[style for kind, style in VARIABLE_STYLES.items() if kind in legend],
        arc_legend=[style for kind, style in ARC_STYLES.items() if kind in legend],
        quoted=quoted,
        tooltip=tooltip,
        wrapped=wrapped,
    )


def _laid_out(dots: Sequence[str]) -> list[str]:
    """As SVG to put in a page; empty for those past the limits."""
    drawn, room = {}, limits.DRAWN_LINES.most
    for number, dot in enumerate(dots):
        if (lines := dot.count("\n")) <= min(room, _MOST_LINES_IN_A_CARD):
            drawn[number], room = dot, room - lines
    try:
        svgs = dict(zip(drawn, pictures(list(drawn.values()), "svg"), strict=True))
    except InputError as error:
        warn(f"the report has no diagram: {error.diagnostics[0].message}")
        svgs = {}
    return [_NEEDLESS.sub("", svgs.get(number, b"").decode()) for number in range(len(dots))]
