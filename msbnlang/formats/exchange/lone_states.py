"""A variable with one state, which pyAgrum and GeNIe refuse, gets a second that never occurs."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from msbnlang.model.network import Network


def padded(network: Network, names: Collection[str]) -> Network:
    lone = {name: network.variables[name].states[0] for name in names}
    states = {name: (state, f"not_{state}") for name, state in lone.items()}
    return _with_states(network, states, picks=[0, 0])


def unpadded(network: Network, names: Collection[str]) -> Network:
    """A second state that another tool has made possible stays."""
    tables = {name: network.nodes[name].table for name in names if not network.nodes[name].gate}
    states = {
        name: network.variables[name].states[:1]
        for name, table in tables.items()
        if table is None or not table[:, 1:].any()
    }
    gates = (node.gate for node in network.nodes.values() if node.gate)
    read = {pair for gate in gates for item in gate.inputs for pair in item.conditions}
    needed = {name for name, state in read if name in states and state not in states[name]}
    return _with_states(network, {n: s for n, s in states.items() if n not in needed}, picks=[0])


def _with_states(
    network: Network, states: Mapping[str, tuple[str, ...]], picks: list[int]
) -> Network:
    nodes = dict(network.nodes)
    for name, node in network.nodes.items():
        if states.keys().isdisjoint((name, *node.parents)):
            continue
        variable = replace(node.variable, states=states.get(name, node.variable.states))
        if (table := node.table) is not None:
            table = table.reshape(network.family_shape(name))
            for axis, member in enumerate((*node.parents, name)):
                table = table.take(picks, axis) if member in states else table
            table = table.reshape(-1, len(variable.states))
            table = table * np.eye(1, len(picks)) if name in states else table
        nodes[name] = replace(node, variable=variable, table=table)
    return replace(network, nodes=nodes)
