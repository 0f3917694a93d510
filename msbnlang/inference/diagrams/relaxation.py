"""Improving a variable order by drawing each gate's inputs together.

This is FORCE: Aloul, Markov and Sakallah, "FORCE: a fast and easy-to-implement variable-ordering
heuristic", 2003.
"""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from itertools import chain

import numpy as np

Inputs = Mapping[int, Sequence[int]]
"""The nodes that each gate reads, with every gate after those."""

_PULLS = 20


def relaxed(
    order: Sequence[int], inputs: Inputs, modules: Container[int], block_of: Mapping[int, int]
) -> list[int]:
    """Each node moves to the middle of the gates that it is part of, but keeps to its block."""
    start: dict[int, float] = {node: place for place, node in enumerate(order)}
    groups = []
    for gate, below in inputs.items():
        if gate in modules:
            groups.append(below)
        else:
            start[gate] = sum(map(start.__getitem__, below)) / len(below)
            groups.append([gate, *below])
    index = {node: at for at, node in enumerate(start)}
    members = np.fromiter(map(index.__getitem__, chain.from_iterable(groups)), np.intp)
    sizes = np.fromiter(map(len, groups), np.intp)
    group_of = np.repeat(np.arange(len(groups)), sizes)
    degrees = np.maximum(np.bincount(members, minlength=len(index)), 1)
    blocks = np.fromiter(map(block_of.__getitem__, index), np.intp)
    places = np.fromiter(start.values(), np.float64)
    for _ in range(_PULLS):
        middles = np.bincount(group_of, places[members]) / sizes
        pulls = np.bincount(members, middles[group_of], len(index)) / degrees
        places[np.lexsort((pulls, blocks))] = np.arange(len(index))
    return [order[at] for at in np.argsort(places[: len(order)]).tolist()]


def width(order: Sequence[int], inputs: Inputs, modules: Container[int]) -> int:
    """The most that a diagram must remember between two variables, roughly in bits.

    That is the gates begun but not settled or, if fewer, the nodes settled but still needed.
    """
    settled = {node: place for place, node in enumerate(order)}
    needed: dict[int, int] = {}
    begun, ended = [], []
    for gate, below in inputs.items():
        places = [settled[node] for node in below]
        begun.append(min(places))
        ended.append(last := max(places))
        if gate not in modules:
            settled[gate] = last
        for node in below:
            needed[node] = max(needed.get(node, 0), last)

    def spanning(starts: list[int], ends: list[int]) -> np.ndarray:
        opened, closed = (np.bincount(each, minlength=len(order)) for each in (starts, ends))
        return np.cumsum(opened - closed)

    waiting = spanning([settled[node] for node in needed], list(needed.values()))
    return int(np.minimum(spanning(begun, ended), waiting).max())
