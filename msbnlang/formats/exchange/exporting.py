"""A network as other tools need it: safe names, a table for everything, and the rest in notes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import product

from msbnlang import limits
from msbnlang.arrays import Floats
from msbnlang.diagnostics import counted, listing, refuse, warn
from msbnlang.formats.document import entries
from msbnlang.formats.document.gate_entries import gate_entry
from msbnlang.formats.exchange import notes
from msbnlang.formats.exchange.lone_states import padded
from msbnlang.formats.exchange.safe_names import IDENTIFIER, Dialect, Spelling, safe_names
from msbnlang.formats.readers.builder import prose
from msbnlang.formats.writers import tables
from msbnlang.model.graphs.walks import depths
from msbnlang.model.network import Network, Node
from msbnlang.model.variable import lagged_name


@dataclass(frozen=True)
class ExportedNode:
    name: str
    states: tuple[str, ...]
    parents: tuple[str, ...]
    table: Floats
    note: str
    title: str
    """The original name, for an editor to show."""
    description: str
    of: str
    lag: int
    """The node is `of` as it was so many steps before; mostly itself, and 0."""

    @property
    def properties(self) -> dict[str, str]:
        return notes.properties(self.note)

    def rows(self, separator: str) -> Iterator[str]:
        """Each row of the table, with all its digits."""
        return (separator.join(map(repr, row)) for row in tables.rows_of(self.table))


@dataclass(frozen=True)
class Export:
    name: str
    description: str
    nodes: Mapping[str, ExportedNode]
    note: str

    @property
    def properties(self) -> dict[str, str]:
        return notes.properties(self.note)

    def labelled(self, node: ExportedNode) -> Iterator[str]:
        """Each row of a table after its parents' states, as in `(no, hot) 0.9, 0.1`."""
        labels = product(*(self.nodes[parent].states for parent in node.parents))
        for label, row in zip(labels, node.rows(", "), strict=True):
            yield f"({', '.join(label)}) {row}"

    def nested(self, node: ExportedNode) -> str:
        """A table with a level of brackets for each parent, and a row on each line."""
        parts = [f"( {row} )" for row in node.rows(" ")]
        for depth, parent in reversed(list(enumerate(node.parents))):
            size, gap = len(self.nodes[parent].states), "\n" + " " * (depth + 10)
            parts = [f"({gap.join(parts[i : i + size])})" for i in range(0, len(parts), size)]
        return parts[0]

    @cached_property
    def positions(self) -> Mapping[str, tuple[int, int]]:
        """A first layout for graphical editors, in pixels: each variable below its parents."""
        widths: dict[int, int] = {}
        positions = {}
        for name, depth in depths({n: node.parents for n, node in self.nodes.items()}).items():
            widths[depth] = column = widths.get(depth, -1) + 1
            positions[name] = 40 + 150 * column, 40 + 100 * depth
        return positions


def export(network: Network, name: str, dialect: Dialect) -> Export:
    """Also warns of each thing that other tools will not see as it was."""
    if uncut := [key for key, variable in network.variables.items() if not variable.states]:
        message = f"{dialect.title} needs states, and those of {listing(uncut)} are not learned yet"
        raise refuse(message, "`learn` or `fit` the network first, or write .json or .msbn")
    lone = [key for key, v in network.variables.items() if len(v.states) == 1 and dialect.is_file]
    network = padded(_without_account(network), lone) if dialect.is_file else network
    nodes = _with_tables(network)
    order = _declared_order_first(nodes) if dialect.needs_parents_first else list(nodes)
    names = safe_names(nodes, dialect.variables, "v")
    copies = [v for v in network.variables.values() if v.lag and dialect.has_plate]
    names |= {copy.name: lagged_name(names[copy.plain_name], copy.lag) for copy in copies}
    safe_states = cache(lambda states: safe_names(states, dialect.states, "s"))
    exported: dict[str, ExportedNode] = {}
    renamed: list[str] = []
    for key in order:
        node, states = nodes[key], safe_states(nodes[key].variable.states)
        assert node.table is not None
        changed = {safe: state for state, safe in states.items() if safe != state}
        note = _variable_note(network, key, names[key], changed, dialect, key in lone)
        parents = tuple(names[parent] for parent in node.parents)
        exported[names[key]] = ExportedNode(
            names[key],
            tuple(states.values()),
            parents,
            node.table,
            note,
            key if key in network.nodes else names[key],
            node.variable.description,
            names[node.variable.plain_name],
            node.variable.lag,
        )
        if key in network.nodes and not (copies and node.variable.lag):
            renamed += [f"{key} as {names[key]}"] * (names[key] != key)
            renamed += [f"{key} = {state} as {safe}" for safe, state in changed.items()]
    _warn_of_changes(network, dialect, renamed, len(nodes) - len(network.nodes))
    if lone:
        message = f"{dialect.title} needs two states of each variable, which {listing(lone)} lacks"
        warn(message, "other tools will see a second one, which never occurs")
    title = safe_names([name], _NETWORK_NAMES, "n")[name]
    reordered = bool(copies) or [key for key in order if key in network.nodes] != list(
        network.nodes
    )
    note = _network_note(network, name if title != name else None, reordered, dialect)
    return Export(title, network.description, exported, note)


_NETWORK_NAMES = Spelling(
    IDENTIFIER,
    "^(net|network|node|type|discrete|table|default|property|potential|data|experience)$"
    "|v(?=ariable)|p(?=robability)",
)


def _without_account(network: Network) -> Network:
    nodes = {
        name: replace(node, gate=node.gate and replace(node.gate, estimate=None), support=None)
        for name, node in network.nodes.items()
        # A copy's few counts say that its table is no written start.
        if node.estimated and not node.variable.lag
    }
    # A gate that nobody estimated has no table of its own.
    nodes |= {name: replace(node, table=None) for name, node in nodes.items() if node.gate}
    return replace(network, nodes={**network.nodes, **nodes}, learning=None)


def _with_tables(network: Network) -> dict[str, Node]:
    """A small gate becomes one table, a wide one a chain, and a missing table a uniform one."""
    nodes: dict[str, Node] = {}
    cells = 0
    for name, node in network.nodes.items():
        table = tables.written_table(network, name)
        if table is None and node.gate:
            nodes |= tables.gate_chain(network, node)
        else:
            table = tables.uniform(network, name) if table is None else table
            nodes[name] = node if table is node.table else replace(node, table=table, gate=None)
            limits.WRITTEN_CELLS.enforce(cells := cells + table.size, "this network, as tables,")
    return nodes


def _declared_order_first(nodes: Mapping[str, Node]) -> list[str]:
    """Parents first, and otherwise as declared."""
    placed: dict[str, None] = {}
    pending = [(name, False) for name in reversed(list(nodes))]
    while pending:
        name, ready = pending.pop()
        if ready:
            placed[name] = None
        elif name not in placed:
            pending += [(name, True), *((p, False) for p in reversed(nodes[name].parents))]
    return list(placed)


def _variable_note(
    network: Network, name: str, safe: str, states: Mapping[str, str], dialect: Dialect, lone: bool
) -> str:
    if (node := network.nodes.get(name)) is None:
        return notes.encode({"helper": True})
    return notes.encode(
        {
            **entries.stated(node.variable),
            "name": name != safe and name,
            "states": states,
            "description": _noted(node.variable.description, dialect, name, safe),
            "gate": node.gate and gate_entry(node.gate),
            "support": node.support is not None and node.support.tolist(),
            "lone": lone,
            "placeholder": node.table is None and not node.gate,
        }
    )


def _noted(description: str, dialect: Dialect, *names: str) -> str:
    """A description goes in the note unless the format's own place gives it back exactly."""
    is_name = any(description.split() == name.split() for name in names)
    is_held = dialect.holds_descriptions and prose(description) == description and not is_name
    return "" if is_held else description


def _network_note(network: Network, name: str | None, reordered: bool, dialect: Dialect) -> str:
    sectioning = network.sectioning
    subnets = [
        {"name": subnet, "variables": [key for key in listed if key in network.nodes]}
        for subnet, listed in sectioning.subnets.items()
    ]
    return notes.encode(
        {
            "name": name,
            "description": _noted(network.description, dialect),
            "order": reordered and list(network.nodes),
            "subnets": subnets,
            "hyperlinks": [{"between": link} for link in sectioning.hyperlinks],
            **entries.bounds_entry(sectioning),
            "timeline": network.timeline,
            "learning": network.learning,
        }
    )


def _warn_of_changes(network: Network, dialect: Dialect, renamed: list[str], helpers: int) -> None:
    restored = "msbnc restores the originals when it reads the file"
    if renamed:
        message = f"renamed for {dialect.title}, whose readers need plain names: {listing(renamed)}"
        warn(message, restored)
    tables.warn_of_safety_model(network, dialect.title)
    if network.missing_tables:
        warn(
            f"{dialect.title} needs a table for every variable, so other tools will see uniform "
            f"placeholders for {listing(network.missing_tables)}",
            "`fit` the tables first, or write .json or .msbn",
        )
    if helpers:
        message = (
            f"{dialect.title} has no gates, so the wide ones are written as chains of small "
            f"tables, with {counted(helpers, 'helper variable')}"
        )
        warn(message, restored)
