"""The directions that data cannot settle: choosing them, and saying which they are."""

from __future__ import annotations

import numpy as np

from msbnlang.learning.exsem import StructuralEM
from msbnlang.learning.layout import Graph, graph_of, parent_lists

_START_LEAN = 1e-3
_CLEAR_LEAN = 0.5
"""In natural logs: how much the experts must prefer a direction to settle it."""


def oriented(run: StructuralEM) -> Graph:
    """Among equivalent graphs, one that points as the experts do, or else as `start` did.

    Equivalent graphs differ by reversals of covered arcs, whose ends have the same other parents.
    """
    graph, space = run.graph, run.space
    if not run.votes and not run.start.any():
        return graph
    liking = np.where(run.allowed, sum(run.votes) + _START_LEAN * run.start, -np.inf)
    parents = [set(own) for own in parent_lists(graph)]
    turned = True
    while turned:
        turned = False
        for child, own in enumerate(parents):
            for parent in sorted(own):
                if (
                    liking[parent, child] > liking[child, parent] + 1e-6
                    and not space.required[child, parent]
                    and own == parents[parent] | {parent}
                ):
                    own.remove(parent)
                    parents[parent].add(child)
                    turned = True
    return graph_of([sorted(own) for own in parents], graph.shape[1])


def unsettled_arcs(run: StructuralEM) -> set[tuple[int, int]]:
    """The (parent, child) arcs that may point the other way for all that anything says.

    An arc is settled by a collider, a constraint or the experts, or by Meek's rules from those
    ("Causal inference and causal explanation with background knowledge", 1995).
    """
    parents = [set(own) for own in parent_lists(run.graph)]
    joined = [set(own) for own in parents]
    for child, own in enumerate(parents):
        for parent in own:
            joined[parent].add(child)

    def is_given(parent: int, child: int) -> bool:
        lean = sum(vote[child, parent] - vote[parent, child] for vote in run.votes)
        collides = parents[child] - joined[parent] - {parent}
        pinned = run.space.required[child, parent] or not run.allowed[parent, child]
        return bool(collides or pinned or lean > _CLEAR_LEAN)

    settled = [{p for p in own if is_given(p, child)} for child, own in enumerate(parents)]

    def follows(parent: int, child: int) -> bool:
        common = settled[child] & joined[parent]
        return (
            bool(settled[parent] - joined[child])
            or any(parent in settled[middle] for middle in common)
            or any(common - joined[first] - {first} for first in common)
            or any((settled[last] & joined[parent]) - joined[child] for last in settled[child])
        )

    open_arcs = {(p, child) for child, own in enumerate(parents) for p in own - settled[child]}
    while found := {arc for arc in open_arcs if follows(*arc)}:
        open_arcs -= found
        for parent, child in found:
            settled[child].add(parent)
    return open_arcs
