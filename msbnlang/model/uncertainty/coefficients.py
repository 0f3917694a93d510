"""A learned gate's numbers, on the scale on which their posterior is nearly normal.

For `logistic` they are its thresholds and then the log of each factor. For `noisy_or` they are
log(-log(1 - p)) of the leak and then of each strength.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from msbnlang.arrays import Floats
from msbnlang.model import logistic
from msbnlang.model.gates import with_gate
from msbnlang.model.network import Gate, Node
from msbnlang.model.variable import Variable

_NEARLY_ONE = 1 - 1e-12


def coefficients(gate: Gate, variable: Variable) -> Floats:
    strengths = [item.strength for item in gate.inputs]
    if gate.kind == "logistic":
        return np.concatenate([logistic.thresholds(gate, variable), np.log(strengths)])
    return np.asarray(np.log(-np.log1p(-np.minimum([gate.leak, *strengths], _NEARLY_ONE))))


def with_coefficients(gate: Gate, variable: Variable, values: Floats) -> Gate:
    own, of_inputs = np.split(values, [len(variable.states) - 1])
    if gate.kind == "logistic":
        base = logistic.chances(np.sort(own)[::-1], gate.on, variable)
        gate, strengths = replace(gate, base=tuple(base.tolist())), np.exp(of_inputs).tolist()
    else:
        leak, *strengths = (-np.expm1(-np.exp(values))).tolist()
        gate = replace(gate, leak=leak)
    inputs = (replace(i, strength=each) for i, each in zip(gate.inputs, strengths, strict=True))
    return replace(gate, inputs=tuple(inputs))


def redrawn_gate(
    node: Node, variables: Mapping[str, Variable], random: np.random.Generator
) -> Node:
    """A node whose gate came from records, with one draw from that gate's posterior."""
    assert node.gate
    assert node.gate.estimate
    mean, covariance = coefficients(node.gate, node.variable), node.gate.estimate.covariance
    values = random.multivariate_normal(mean, covariance, method="eigh", check_valid="ignore")
    return with_gate(node, with_coefficients(node.gate, node.variable, values), variables)
