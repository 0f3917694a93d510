"""Undoing an export from its notes.

Another tool may have edited the file since. Its arcs and tables then win over the notes.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from msbnlang.diagnostics import InputError, warn
from msbnlang.formats.document import entries
from msbnlang.formats.document.gate_entries import gated, renamed
from msbnlang.formats.exchange import notes
from msbnlang.formats.exchange.lone_states import unpadded
from msbnlang.formats.exchange.notes import NetworkNote, VariableNote
from msbnlang.formats.readers.builder import NetworkBuilder, check_text, composed
from msbnlang.formats.writers import tables
from msbnlang.model.network import Gate, Network, Node
from msbnlang.model.variable import Variable


class NotedBuilder(NetworkBuilder):
    """A builder for the formats whose `msbn` properties hold our notes."""

    def __init__(self) -> None:
        super().__init__()
        self._decoded: dict[str, VariableNote] = {}
        """By text, since variables with the same states often have the same note."""
        self._notes: dict[str, VariableNote] = {}

    def declare_noted(self, variable: Variable, note: str, at: object) -> str:
        name = self.declare(variable, at)
        if note:
            if note not in self._decoded:
                self._decoded[note] = notes.variable_note(note, at)
            self._notes[name] = self._decoded[note]
        return name

    def declare_copy(self, name: str, lag: int, note: str, at: object) -> str:
        """An earlier copy of a variable. With no note of its own, it follows the variable's."""
        variable = self.variable(name, at)
        noted = self._notes.get(variable.name)
        original = _original(variable, noted).earlier(lag)
        copy = replace(variable.earlier(lag), description=original.description)
        name = self.declare_noted(copy, note, at)
        if noted and not note:
            self._notes[name] = VariableNote(
                original.name, noted.states, lone=noted.lone, traits=original
            )
        return name

    def restore(self, name: str, description: str, note: str, at: object) -> Network:
        network = self.build(name, description, at)
        if not note and not self._notes:
            return network
        whole = notes.decode(note, NetworkNote, at)
        network = replace(
            network,
            name=composed(whole.name or network.name),
            description=description or whole.description,
        )
        check_text(network.name + network.description, "the network's name or description", at)
        if self._notes:
            network, parts = self._renamed(network)
            network = _with_gates(_with_own_tables(network, parts), parts)
            network = unpadded(network, [n for n in network.nodes if n in parts and parts[n].lone])
        nodes = network.nodes
        network = replace(
            network, nodes={n: nodes[n] for n in (*whole.order, *nodes) if n in nodes}
        )
        network = _with_timeline(network, whole, at)
        return _with_learning(_with_subnets(network, whole, at), whole, at)

    def _renamed(self, network: Network) -> tuple[Network, dict[str, VariableNote]]:
        builder = NetworkBuilder()
        names: dict[str, str] = {}
        for key, variable in network.variables.items():
            original = _original(variable, self._notes.get(key))
            names[key] = builder.declare(original, self.places[key])
        states = {key: note.states for key, note in self._notes.items()}
        nodes = {
            name: Node(
                builder.variables[name],
                tuple(names[parent] for parent in network.nodes[key].parents),
                network.nodes[key].table,
                renamed(self.gates[key], key, names, states) if key in self.gates else None,
            )
            for key, name in names.items()
        }
        parts = {names[key]: note for key, note in self._notes.items()}
        return replace(network, nodes=nodes), parts


def _original(variable: Variable, note: VariableNote | None) -> Variable:
    if note is None or note.traits is None:
        return variable
    # An editor shows the original name where it has room for one; that is no description.
    is_name = variable.description.split() == (note.name or "").split()
    shown = "" if is_name else variable.description
    traits = note.traits
    return replace(
        traits,
        name=note.name or variable.name,
        states=tuple(map(note.states.get, variable.states, variable.states)),
        cuts=traits.cuts if len(traits.cuts) == len(variable.states) - 1 else (),
        description=traits.description or shown,
    )


def _with_own_tables(network: Network, parts: Mapping[str, VariableNote]) -> Network:
    nodes = dict(network.nodes)
    for name, note in parts.items():
        table = nodes[name].table
        if table is None:
            continue
        if note.placeholder and tables.same_table(table, tables.uniform(network, name)):
            nodes[name] = replace(nodes[name], table=None)
        elif note.support is not None:
            with suppress(InputError):
                nodes[name] = entries.supported(nodes[name], note.support, None)
    return replace(network, nodes=nodes)


def _with_gates(network: Network, parts: Mapping[str, VariableNote]) -> Network:
    children = Counter(parent for parent, _ in network.arcs)
    helpers = {name for name, note in parts.items() if note.helper and children[name] == 1}
    nodes = dict(network.nodes)
    for name, note in parts.items():
        if note.gate is None or name in helpers:
            continue
        chain = [network.nodes[name]]
        while chain[-1].parents and chain[-1].parents[0] in helpers:
            chain.append(network.nodes[chain[-1].parents[0]])
        if node := _gate_behind(network, chain[::-1], note.gate):
            nodes[name] = node
            for link in chain[1:]:
                del nodes[link.variable.name]
    return replace(network, nodes=nodes)


def _gate_behind(network: Network, chain: list[Node], gate: Gate) -> Node | None:
    """The gate that these tables were written from, if they still are what it gives."""
    name = chain[-1].variable.name
    parents = (*chain[0].parents, *(parent for link in chain[1:] for parent in link.parents[1:]))
    family = tables.family_of(network, Node(chain[-1].variable, tuple(dict.fromkeys(parents))))
    try:
        node = gated(family, name, gate, None)
    except InputError:
        return None
    table = tables.written_table(tables.family_of(family, node), name)
    links = tables.gate_chain(family, node).values() if table is None else ()
    expected = [link.table for link in links] or [table]
    written = [link.table for link in chain]
    unchanged = len(written) == len(expected) and all(map(tables.same_table, written, expected))
    return node if unchanged else None


def _with_timeline(network: Network, note: NetworkNote, at: object) -> Network:
    try:
        return entries.timed(network, note.timeline, at)
    except InputError as error:
        warn(error.diagnostics[0].message, "the network is read as one without earlier steps", at)
        nodes = {
            name: replace(node, variable=replace(node.variable, of=None, lag=0))
            for name, node in network.nodes.items()
        }
        return replace(network, nodes=nodes)


def _with_subnets(network: Network, note: NetworkNote, at: object) -> Network:
    try:
        return entries.sectioned(network, note, at)
    except InputError as error:
        message = f"the saved subnets no longer fit this network: {error.diagnostics[0].message}"
        warn(message, "it is read as a flat network, which `section` can split again", at)
        return network


def _with_learning(network: Network, note: NetworkNote, at: object) -> Network:
    if note.learning is None:
        return network
    learning = entries.learning_from(note.learning, lambda _: at)
    learned = {(arc.parent, arc.child) for arc in learning.arcs if arc.learned}
    if learned and learned != set(network.arcs):
        warn("the arcs have changed since they were learned, so their account is left out", at=at)
        return network
    return replace(network, learning=learning)
