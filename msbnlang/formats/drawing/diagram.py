"""A network as a diagram: a copy of each shared variable in every subnet, as the papers draw it.

In the SVG, with variables and subnets numbered in order from 0, a variable's copies have the
classes `variable v3`, an arc's `arc a3-5`, and a subnet's cluster `subnet s1`. A variable stands
for its earlier steps too, though an arc from one bears that one's number.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from msbnlang.formats.drawing.accounts import ArcStory, arc_stories
from msbnlang.formats.drawing.quoting import quoted, tooltip, wrapped
from msbnlang.formats.drawing.styles import ARC_STYLES, VARIABLE_STYLES
from msbnlang.formats.writers.templating import render_template
from msbnlang.model.graphs.hypertree import RootedHypertree
from msbnlang.model.graphs.walks import depths
from msbnlang.model.network import Gate, Network, Node
from msbnlang.model.sectioning import Hyperlink, Sectioning
from msbnlang.model.variable import Arc

_MOST_INTERFACE_NAMES = 8
_MOST_SUBNETS_SIDE_BY_SIDE = 8
_MOST_VARIABLES_SIDE_BY_SIDE = 20
_RANKS_BETWEEN_SUBNETS = 7


@dataclass(frozen=True, slots=True)
class Shape:
    """One statement of DOT: a node or an edge, with its attributes."""

    subject: str
    attributes: str


def diagrams(network: Network, name: str) -> dict[str, str]:
    """The network and any hypertree, by what their files' names have before the extension."""
    found = {"": network_dot(network, name)}
    return found | ({"hypertree.": hypertree_dot(network, name)} if network.sectioning else {})


def network_dot(network: Network, name: str) -> str:
    drawing = Drawing(network)
    stories, left_out = arc_stories(network)
    arcs = [shape for arc, story in stories.items() for shape in drawing.arcs(arc, story)]
    clusters = {subnet: list(drawing.variables(subnet)) for subnet in drawing.subnets}
    ties = list(drawing.ties())
    return render_template(
        "network.dot.j2",
        name=name,
        title="\n".join(filter(None, [name, wrapped(network.description, 80), left_out])),
        clusters=clusters,
        edges=arcs + ties,
        rank_gap=_sideways_rank_gap(network),
        size=len(arcs) + len(ties) + sum(map(len, clusters.values())),
        variable_legend=[style for kind, style in VARIABLE_STYLES.items() if kind in drawing.kinds],
        arc_legend=[style for kind, style in ARC_STYLES.items() if kind in drawing.kinds],
        quoted=quoted,
        tooltip=tooltip,
        wrapped=wrapped,
    )


def _sideways_rank_gap(network: Network) -> float | None:
    """In inches, for a flat network whose layers are so wide that it reads better sideways."""
    layers = Counter(() if network.sectioning else depths(network.parents).values())
    widest = max(layers.values(), default=0)
    if widest <= max(_MOST_VARIABLES_SIDE_BY_SIDE, 4 * len(layers)):
        return None
    return round(min(max(0.2 * widest / len(layers), 0.8), 5), 1)


def hypertree_dot(network: Network, name: str) -> str:
    sectioning, drawn = network.sectioning, _present(network)

    def interface(first: str, second: str) -> str:
        shared = [wrapped(v) for v in sectioning.interface(first, second) if v in drawn]
        rest = len(shared) - _MOST_INTERFACE_NAMES
        return "\n".join(shared[:_MOST_INTERFACE_NAMES] + [f"and {rest:,} more"] * (rest > 0))

    return render_template(
        "hypertree.dot.j2",
        name=name,
        sizes={s: sum(v in drawn for v in held) for s, held in sectioning.subnets.items()},
        links=[(*link, interface(*link)) for link in _links_downward(sectioning)],
        quoted=quoted,
        tooltip=tooltip,
    )


class Drawing:
    """Makes the shapes, and notes their kinds for the legend. A flat network's subnet is None."""

    def __init__(self, network: Network, captions: Mapping[str, str] | None = None) -> None:
        """A caption is a last line under a variable's name."""
        self.network, self._captions = network, captions or {}
        self.kinds: set[str] = set()
        self.subnets: dict[str | None, Sequence[str]] = dict(network.sectioning.subnets.items())
        self.subnets = self.subnets or {None: list(network.nodes)}
        self._numbers = {name: number for number, name in enumerate(network.nodes)}
        self._subnet_numbers = {subnet: number for number, subnet in enumerate(self.subnets)}
        self._copies = self._name_copies()

    def _name_copies(self) -> dict[str, dict[str | None, str]]:
        """The copy in the subnet that owns a variable's table bears its plain name."""
        sectioning, taken = self.network.sectioning, set(self.network.nodes)
        copies: dict[str, dict[str | None, str]] = {}
        for name, node in _present(self.network).items():
            owner = sectioning.owner((name, *node.parents))
            copies[name] = {owner: quoted(name)}
            for subnet in sectioning.holders.get(name, ()):
                if subnet != owner:
                    identifier = f"{name} in {subnet}"
                    while identifier in taken:
                        identifier += "'"
                    taken.add(identifier)
                    copies[name][subnet] = quoted(identifier)
        return copies

    def _id(self, element: str, subnet: str | None) -> str:
        return element if subnet is None else f"{element}-s{self._subnet_numbers[subnet]}"

    def names(self, subnet: str | None) -> list[str]:
        return list(filter(self._copies.__contains__, self.subnets[subnet]))

    def variables(self, subnet: str | None) -> Iterator[Shape]:
        for name in self.names(subnet):
            node, copies = self.network.nodes[name], self._copies[name]
            gate = node.written_gate
            applies = {"shared": len(copies) > 1, "gate": gate, "hidden": node.variable.hidden}
            kinds = [kind for kind in VARIABLE_STYLES if applies[kind]]
            self.kinds.update(kinds)
            element = f"v{self._numbers[name]}"
            lines = [wrapped(name), _gate_label(gate) if gate else "", self._captions.get(name)]
            label = "\n".join(filter(None, lines))
            classes = ["variable", element, *kinds] + ["copy"] * (subnet != next(iter(copies)))
            attributes = [
                f'label={quoted(label)} id="{self._id(element, subnet)}"',
                f'class="{" ".join(classes)}" tooltip={tooltip(_described(node))}',
                *(VARIABLE_STYLES[kind].attributes for kind in kinds),
            ]
            yield Shape(copies[subnet], " ".join(attributes))

    def arcs(self, arc: Arc, story: ArcStory) -> Iterator[Shape]:
        """One in each subnet that holds both ends; across subnets if none does."""
        self.kinds.update(story.kinds)
        tails, heads = (self._copies[self.network.variables[name].plain_name] for name in arc)
        element = "a{}-{}".format(*(self._numbers[name] for name in arc))
        common = [s for s in min(heads, tails, key=len) if s in heads and s in tails]
        ends = [(subnet, subnet) for subnet in common] or [(next(iter(tails)), next(iter(heads)))]
        for tail, head in ends:
            attributes = [
                f'id="{self._id(element, head)}"',
                f'class="{" ".join(["arc", element, *story.kinds])}"',
                f"tooltip={tooltip(story.words)}",
                f"label={quoted(' ' + story.label)}" if story.label else "",
                *(ARC_STYLES[kind].attributes for kind in story.kinds),
            ]
            yield Shape(f"{tails[tail]} -> {heads[head]}", " ".join(filter(None, attributes)))

    def ties(self) -> Iterator[Shape]:
        """A few subnets stand side by side. Many hang below each other, as in the hypertree."""
        sectioning = self.network.sectioning
        hanging = len(sectioning.subnets) > _MOST_SUBNETS_SIDE_BY_SIDE
        links = _links_downward(sectioning) if hanging else sectioning.hyperlinks
        style = ARC_STYLES["tie"].attributes + f" minlen={_RANKS_BETWEEN_SUBNETS}" * hanging
        for link in links:
            for name in filter(self._copies.__contains__, sectioning.interface(*link)):
                self.kinds.add("tie")
                copies = self._copies[name]
                # Starting at the owner's copy keeps causes above their effects.
                first, second = link if hanging else sorted(link, key=list(copies).index)
                attributes = f'class="tie v{self._numbers[name]}" tooltip={tooltip(name)}'
                yield Shape(f"{copies[first]} -> {copies[second]}", f"{attributes} {style}")


def _present(network: Network) -> dict[str, Node]:
    return {name: node for name, node in network.nodes.items() if not node.variable.lag}


def _links_downward(sectioning: Sectioning) -> list[Hyperlink]:
    return [(above, below) for below, above in RootedHypertree(sectioning).above.items()]


def _gate_label(gate: Gate) -> str:
    if gate.kind == "atleast":
        return f"AT LEAST {gate.count} OF {len(gate.inputs)}"
    if gate.kind == "exponential":
        return f"rate {gate.rate:.3g}"
    return gate.kind.upper().replace("_", "-")


def _described(node: Node) -> str:
    variable = node.variable
    return f"{variable.name}: {', '.join(variable.states)}\n{variable.description}".strip()
