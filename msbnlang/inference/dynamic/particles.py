"""Simulated lives of a network with earlier copies, for those too wide to follow exactly."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from msbnlang.arrays import Floats, Indices
from msbnlang.inference.dynamic.conditional import as_roots
from msbnlang.inference.dynamic.known_parents import (
    Columns,
    Lookup,
    is_wide_logistic,
    of_logistic,
    of_table,
)
from msbnlang.inference.dynamic.transition import successor
from msbnlang.inference.numbered import ancestral
from msbnlang.model.gates import expand_gates
from msbnlang.model.graphs.walks import parents_first
from msbnlang.model.network import Network
from msbnlang.model.variable import Variable

States = dict[str, NDArray[np.integer]]


class Simulator:
    """Draws the `wanted` variables and their ancestors, given the `inputs`."""

    def __init__(self, network: Network, wanted: Iterable[str], inputs: Sequence[str]) -> None:
        used = ancestral(as_roots(network, inputs), wanted)
        gates = {n: replace(v, gate=None) for n, v in used.nodes.items() if is_wide_logistic(v)}
        plain = expand_gates(replace(used, nodes={**used.nodes, **gates}))
        self._lookups: dict[str, Lookup] = {}
        for name in (name for name in parents_first(plain.parents) if name not in inputs):
            if (table := plain.nodes[name].table) is None:
                self._lookups[name] = of_logistic(used, name, ())
            else:
                axes = table.reshape(plain.family_shape(name))
                self._lookups[name] = of_table(axes, [*plain.parents[name], None])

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
        for name, lookup in self._lookups.items():
            chances = lookup(states)
            if name in likelihoods:
                chances = chances * likelihoods[name].T
                weights *= chances.sum(axis=0)
            states[name] = drawn(chances, particles, random)
        return states, weights


def drawn(chances: Floats, count: int, random: np.random.Generator) -> Indices:
    """A state for each column of (states, count), or so many from a single column."""
    left, states = random.random(count) * chances.sum(axis=0), np.zeros(count, np.intp)
    # Row by row, since numpy's running sums down a few long rows are ten times as slow.
    for row in chances[:-1]:
        left -= row
        states += left >= 0
    return states


def shifted(states: Columns, copies: Iterable[Variable]) -> States:
    """The copies' states in the step after this one."""
    return {copy.name: states[successor(copy)] for copy in copies}
