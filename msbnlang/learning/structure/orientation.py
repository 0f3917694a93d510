"""Choosing among the graphs that the data cannot tell apart."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from msbnlang.learning.problem.layout import graph_of, parent_lists
from msbnlang.learning.structure.strategy import Structure


def oriented(structure: Structure) -> Structure:
    """Among equivalent graphs, one that points as the experts do, or else as `start` did.

    Equivalent graphs differ by reversals of covered arcs, whose ends have the same other parents.
    """
    graph, task = structure.graph, structure.statistics.task
    if task.settings.search == "k2" or not (structure.votes or task.starting_arcs.any()):
        return structure
    liking = np.where(task.allowed, structure.all_votes + 1e-3 * task.starting_arcs, -np.inf)
    parents = [set(own) for own in parent_lists(graph)]
    turned = True
    while turned:
        turned = False
        for child, own in enumerate(parents):
            for parent in sorted(own):
                if (
                    liking[parent, child] > liking[child, parent] + 1e-6
                    and not task.space.required[child, parent]
                    and own == parents[parent] | {parent}
                ):
                    own.remove(parent)
                    parents[parent].add(child)
                    turned = True
    return replace(structure, graph=graph_of([sorted(own) for own in parents], graph.shape[1]))
