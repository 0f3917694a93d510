"""The directions that data cannot settle."""

from __future__ import annotations

from msbnlang.learning.problem.layout import parent_lists
from msbnlang.learning.structure.strategy import Structure

_CLEAR_LEAN = 0.5
"""In natural logs: how much the experts must prefer a direction to settle it."""


def unsettled_arcs(structure: Structure) -> set[tuple[int, int]]:
    """The (parent, child) arcs that may point the other way for all that anything says.

    An arc is settled by a collider, a constraint or the experts, or by Meek's rules from those
    ("Causal inference and causal explanation with background knowledge", 1995).
    """
    task = structure.statistics.task
    parents = [set(own) for own in parent_lists(structure.graph)]
    joined = [set(own) for own in parents]
    for child, own in enumerate(parents):
        for parent in own:
            joined[parent].add(child)

    def is_given(parent: int, child: int) -> bool:
        lean = sum(vote[child, parent] - vote[parent, child] for vote in structure.votes)
        collides = parents[child] - joined[parent] - {parent}
        pinned = task.space.required[child, parent] or not task.allowed[parent, child]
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
