"""A variable's table in each of many cases that know the states of some of its parents."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from msbnlang.arrays import Floats
from msbnlang.model import logistic
from msbnlang.model.network import Network, Node

Columns = Mapping[str, NDArray[np.integer]]
"""For each variable, the index of its state in each case."""
Lookup = Callable[[Columns], Floats]
"""Gives (cells, cases): the table over the other parents, and last the variable itself."""


def is_wide_logistic(node: Node) -> bool:
    """Written out, such a gate is huge or a long chain of sums. Case by case it is neither."""
    return node.table is None and node.gate is not None and node.gate.kind == "logistic"


def of_table(table: Floats, axes: Sequence[str | None]) -> Lookup:
    """`axes` has the name of each axis that is known, and None for the rest."""
    known = [at for at, name in enumerate(axes) if name is not None]
    shape = [table.shape[at] for at in known]
    columns = np.moveaxis(table, known, range(-len(known), 0)).reshape(-1, math.prod(shape))
    return partial(_taken, columns, [name for name in axes if name is not None], shape)


def _taken(columns: Floats, names: Sequence[str], shape: Sequence[int], known: Columns) -> Floats:
    if not names:
        return columns
    return columns.take(np.ravel_multi_index([known[name] for name in names], shape), axis=1)


def of_logistic(network: Network, name: str, free: Sequence[str]) -> Lookup:
    """All the gate's parents but the `free` ones are known."""
    gate, variables = network.nodes[name].gate, network.variables
    assert gate
    by_known = defaultdict(list)
    for item in gate.inputs:
        by_known[tuple(sorted(p for p, _ in item.conditions if p not in free))].append(item)
    terms = []
    for known, inputs in by_known.items():
        sums = np.zeros([len(variables[parent].states) for parent in (*known, *free)])
        for item in inputs:
            states = {parent: variables[parent].states.index(s) for parent, s in item.conditions}
            sums[tuple(states.get(p, slice(None)) for p in (*known, *free))] += math.log(
                item.strength
            )
        terms.append(of_table(sums, [*known, *[None] * len(free)]))
    thresholds = logistic.thresholds(gate, variables[name])

    def lookup(known: Columns) -> Floats:
        log_odds = np.add.outer(sum(term(known) for term in terms), thresholds)
        chances = logistic.chances(log_odds, gate.on, variables[name])
        return chances.swapaxes(1, 2).reshape(-1, chances.shape[1])

    return lookup
