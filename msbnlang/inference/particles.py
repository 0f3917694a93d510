"""Simulated lives of a network with earlier copies, for those too wide to follow exactly."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from msbnlang.inference.conditional import Columns, as_roots
from msbnlang.inference.dynamics import successor
from msbnlang.inference.numbered import Floats, ancestral
from msbnlang.model.gates import expand_gates
from msbnlang.model.graph import parents_first
from msbnlang.model.network import Network
from msbnlang.model.variable import Variable

States = dict[str, NDArray[np.integer]]


class Simulator:
    """Draws the `wanted` variables and their ancestors, given the `inputs`."""

    def __init__(self, network: Network, wanted: Iterable[str], inputs: Sequence[str]) -> None:
        self._network = expand_gates(ancestral(as_roots(network, inputs), wanted))
        self._order = [name for name in parents_first(self._network.parents) if name not in inputs]

    def draw(
        self,
        particles: int,
        inputs: Columns,
        random: np.random.Generator,
        likelihoods: Mapping[str, Floats] | None = None,
    ) -> tuple[States, Floats]:
        """Each particle's states, and its weight under likelihoods of (particles, states)."""
        states, weights, likelihoods = dict(inputs), np.ones(particles), likelihoods or {}
        for name in likelihoods.keys() & inputs.keys():
            weights *= likelihoods[name][np.arange(particles), inputs[name]]
        for name in self._order:
            node = self._network.nodes[name]
            assert node.table is not None
            row = np.zeros(particles, np.intp)
            for parent in node.parents:
                row = row * len(self._network.variables[parent].states) + states[parent]
            if name in likelihoods:
                bounds = (node.table[row] * likelihoods[name]).cumsum(axis=1).T
                weights *= bounds[-1]
            else:
                bounds = node.table.cumsum(axis=1).T.take(row, axis=1)
            states[name] = drawn(bounds, random)
        return states, weights


def drawn(bounds: Floats, random: np.random.Generator) -> NDArray[np.intp]:
    """A state for each column of running sums, (states, draws)."""
    return np.asarray((random.random(bounds.shape[1]) * bounds[-1] >= bounds[:-1]).sum(axis=0))


def shifted(states: Columns, copies: Iterable[Variable]) -> States:
    """The copies' states in the step after this one."""
    return {copy.name: states[successor(copy)] for copy in copies}
