"""A network as a circuit: a literal for each state of each variable.

Whatever is neither a logical gate nor a basic event draws its state from events of its own.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
from functools import reduce

from msbnlang.inference.diagrams.circuit import FALSE, TRUE, Circuit
from msbnlang.model.evidence import Finding
from msbnlang.model.gates import on_state, table_of
from msbnlang.model.graphs.walks import parents_first
from msbnlang.model.network import Gate, Network, Node

_LOGICAL_GATES = ("and", "or", "not", "xor", "atleast")
_MOST_DRAWN_CELLS = 2**12


def is_logical(node: Node) -> bool:
    return node.gate is not None and node.gate.kind in _LOGICAL_GATES


def is_basic_event(node: Node) -> bool:
    return not node.parents and len(node.variable.states) == 2 and not is_logical(node)


def is_fault_tree(network: Network) -> bool:
    """Whether the network is logical gates over basic events."""
    return any(map(is_logical, network.nodes.values())) and not _drawn_nodes(network)


def is_mostly_gates(network: Network) -> bool:
    """Whether it is a fault tree but for some small tables and noisy gates."""
    gates = sum(map(is_logical, network.nodes.values()))
    drawn = _drawn_nodes(network) if gates else []
    cells = sum(
        math.prod(network.family_shape(node.variable.name)) for node in drawn if not _is_noisy(node)
    )
    return gates > len(drawn) and cells <= _MOST_DRAWN_CELLS


def _is_noisy(node: Node) -> bool:
    return node.gate is not None and node.gate.kind == "noisy_or"


def _drawn_nodes(network: Network) -> list[Node]:
    return [
        node for node in network.nodes.values() if not (is_logical(node) or is_basic_event(node))
    ]


class Logic:
    """Unless it is for `interventions`, an event of probability 0 or 1 is a constant."""

    def __init__(self, network: Network, interventions: bool = True) -> None:
        self.circuit = Circuit()
        self.literals: dict[str, Sequence[int]] = {}
        """In the order of each variable's states."""
        self.basic_events: dict[str, int] = {}
        """The literal of each one's being on."""
        self.holds: dict[str, Sequence[int]] = {}
        """For all but logical gates, the events that hold a variable at each state, like `do`."""
        self.soft_events: list[int] = []
        """Those that only stand for soft evidence."""
        self._network, self._interventions = network, interventions
        self._soft: dict[tuple[str, tuple[float, ...]], int] = {}
        for name in parents_first(network.parents):
            node = network.nodes[name]
            if node.gate and is_logical(node):
                self.literals[name] = _by_state(node, node.gate.on, self._gate(node.gate))
            elif is_basic_event(node):
                self.literals[name] = self.holds[name] = self._basic_event(node)
            else:
                drawn = self._drawn(node)
                self.literals[name] = self._unless_held(name, drawn) if interventions else drawn

    def literal(self, name: str, finding: Finding) -> int:
        states, literals = self._network.nodes[name].variable.states, self.literals[name]
        if isinstance(finding, str):
            return literals[states.index(finding)]
        likelihoods = tuple(finding[state] for state in states)
        if (name, likelihoods) not in self._soft:
            odds = [likelihood / max(likelihoods) for likelihood in likelihoods]
            passing = list(map(self._passing, literals, odds))
            self._soft[name, likelihoods] = self.circuit.join(True, passing)
        return self._soft[name, likelihoods]

    def conjunction(self, findings: Mapping[str, Finding]) -> int:
        return self.circuit.join(False, [self.literal(*pair) for pair in findings.items()])

    def _passing(self, literal: int, odds: float) -> int:
        """A less likely state passes soft evidence only when an event of its own says so."""
        if odds == 1:
            return literal
        self.soft_events.append(self.circuit.event(odds, 1 - odds))
        return self.circuit.join(False, [literal, self.soft_events[-1]])

    def _basic_event(self, node: Node) -> Sequence[int]:
        name, states = node.variable.name, node.variable.states
        table = table_of(self._network, name)
        assert table is not None
        on = states.index(on_state(node.variable) or states[1])
        chance_on, chance_off = table.item(on), table.item(1 - on)
        if self._interventions or (chance_on and chance_off):
            self.basic_events[name] = self.circuit.event(chance_on, chance_off)
        else:
            self.basic_events[name] = TRUE if chance_on else FALSE
        return _by_state(node, states[on], self.basic_events[name])

    def _gate(self, gate: Gate) -> int:
        inputs = [self.literal(item.parent, item.state) for item in gate.inputs]
        if gate.kind == "xor":
            return reduce(self.circuit.differ, inputs, FALSE)
        needed = {"and": len(inputs), "atleast": gate.count}.get(gate.kind, 1)
        return self.circuit.vote(needed, inputs) ^ (gate.kind == "not")

    def _drawn(self, node: Node) -> Sequence[int]:
        circuit = self.circuit
        if (gate := node.gate) and _is_noisy(node):
            causes = [circuit.event(gate.leak, 1 - gate.leak)]
            for item in gate.inputs:
                fires = circuit.event(item.strength, 1 - item.strength)
                causes.append(circuit.join(False, [self.literal(item.parent, item.state), fires]))
            return _by_state(node, gate.on, circuit.join(True, causes))
        table = table_of(self._network, node.variable.name)
        assert table is not None
        conditions = itertools.product(*map(self.literals.__getitem__, node.parents))
        ways = [
            [circuit.join(False, [*condition, drawn]) for drawn in circuit.one_of(row)]
            for condition, row in zip(conditions, table.tolist(), strict=True)
        ]
        return [circuit.join(True, list(to_state)) for to_state in zip(*ways, strict=True)]

    def _unless_held(self, name: str, literals: Sequence[int]) -> list[int]:
        """The holds never happen, so they change nothing until one is supposed."""
        circuit = self.circuit
        self.holds[name] = holds = [circuit.event(0.0, 1.0) for _ in literals]
        free = circuit.join(True, holds) ^ 1
        return [
            circuit.join(True, [hold, circuit.join(False, [free, literal])])
            for hold, literal in zip(holds, literals, strict=True)
        ]


def _by_state(node: Node, on: str, literal: int) -> tuple[int, int]:
    first = literal ^ (on != node.variable.states[0])
    return first, first ^ 1
