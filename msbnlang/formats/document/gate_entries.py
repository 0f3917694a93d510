"""A gate as JSON, and the checks on one that was read."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from msbnlang.diagnostics import refuse
from msbnlang.formats.document.entries import are_amounts, stated
from msbnlang.formats.readers.builder import composed
from msbnlang.model.gates import TIMED, with_gate
from msbnlang.model.network import Gate, GateInput, Network, Node
from msbnlang.model.validity import row_faults
from msbnlang.model.variable import Variable

_PARAMETERS = {"atleast": ("count",), "noisy_or": ("leak",), "logistic": ("base",), **TIMED}
_WEIGHTED = ("noisy_or", "logistic")


def gate_entry(gate: Gate) -> dict[str, Any]:
    """Only the keys that this kind of gate uses."""
    inputs = [stated(item, *["strength"] * (gate.kind in _WEIGHTED)) for item in gate.inputs]
    return stated(gate, "inputs", *_PARAMETERS.get(gate.kind, ())) | {"inputs": inputs}


def gated(network: Network, name: str, gate: Gate, at: object) -> Node:
    """A variable of the network with this gate in place of its table."""
    node, variables = network.nodes[name], network.variables
    gate = renamed(gate, name, {}, {})
    fault = _wiring_fault(gate, node, variables) or _number_fault(gate, node.variable)
    if fault := fault or _estimate_fault(gate, variables):
        raise refuse(f"the `{gate.kind}` gate of `{name}` {fault}", at=at)
    return with_gate(node, gate, variables)


def renamed(
    gate: Gate, owner: str, names: Mapping[str, str], states: Mapping[str, Mapping[str, str]]
) -> Gate:
    """With any new names of its variables and of their states, all in NFC."""

    def condition(name: str, state: str) -> tuple[str, str]:
        return composed(names.get(name, name)), composed(states.get(name, {}).get(state, state))

    def respelled(item: GateInput) -> GateInput:
        (parent, state), *together = (condition(*pair) for pair in item.conditions)
        return GateInput(parent, state, item.strength, tuple(together))

    return replace(gate, on=condition(owner, gate.on)[1], inputs=tuple(map(respelled, gate.inputs)))


def _wiring_fault(gate: Gate, node: Node, variables: Mapping[str, Variable]) -> str | None:
    states = node.variable.states
    if gate.kind == "logistic":
        if len(states) < 2 or gate.on not in (states[0], states[-1]):
            return "needs the first or the last of several states as its `on`"
    elif len(states) != 2 or gate.on not in states:
        return "needs a variable with two states, one of which is its `on`"
    elif any(item.together for item in gate.inputs):
        return "takes no `together`"
    if set(gate.parents) != set(node.parents):
        return "needs the variable's parents as its inputs"
    for parent, state in (condition for item in gate.inputs for condition in item.conditions):
        if state not in variables[parent].states:
            return f"names `{state}`, which is no state of `{parent}`"
    if (gate.kind in TIMED and gate.inputs) or (gate.kind == "not" and len(gate.inputs) != 1):
        return f"cannot have {len(gate.inputs)} inputs"
    return None


def _number_fault(gate: Gate, variable: Variable) -> str | None:
    strengths = [item.strength for item in gate.inputs]
    if not 0 <= gate.count <= len(gate.inputs):
        return "needs a `count` within the number of its inputs"
    if gate.kind == "logistic":
        if len(gate.base) != len(variable.states) or row_faults(np.array([gate.base])):
            return "needs a chance of each state as its `base`"
        if not are_amounts(strengths) or not all(strengths):
            return "needs each `strength` finite and above 0"
    elif gate.kind != "noisy_or" and (gate.leak or set(strengths) - {1}):
        return "takes no `strength` or `leak`"
    elif not all(0 <= chance <= 1 for chance in (gate.leak, *strengths)):
        return "needs each `strength` and its `leak` between 0 and 1"
    for key in {key for keys in TIMED.values() for key in keys}:
        if not are_amounts([getattr(gate, key)]):
            return f"needs a finite `{key}` that is not negative"
    if gate.kind == "weibull" and not (gate.shape and gate.scale):
        return "needs a `shape` and a `scale` above 0"
    return None


def _estimate_fault(gate: Gate, variables: Mapping[str, Variable]) -> str | None:
    if (estimate := gate.estimate) is None:
        return None
    size = len(gate.inputs) + max(len(gate.base) - 1, 1)
    if gate.kind not in _WEIGHTED or not estimate.combinations:
        return "cannot have this `estimate`"
    if [len(row) for row in estimate.covariance] != [size] * size:
        return f"needs a `covariance` of {size} rows and columns"
    sizes = [len(variables[parent].states) for parent in gate.parents]
    fits = (
        len(states) == len(sizes) and all(0 <= s < n for s, n in zip(states, sizes, strict=True))
        for states in estimate.combinations
    )
    if not all(fits) or len(estimate.counts) != len(estimate.combinations):
        return "needs a count for each of its `combinations` of the parents' states"
    return None if are_amounts(estimate.counts) else "needs finite `counts`, none negative"
