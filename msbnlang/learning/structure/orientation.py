"""Choosing among the graphs that the data cannot tell apart."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from msbnlang.learning.problem.layout import graph_of, parent_lists
from msbnlang.learning.structure.strategy import Structure


def oriented(structure: Structure) -> Structure:
    """Among equivalent graphs, one that points as the experts or `start` do, or to the failure.

    Equivalent graphs differ by reversals of covered arcs, whose ends have the same other parents.
    """
    graph, task = structure.graph, structure.statistics.task
    liking = structure.all_votes + 1e-3 * task.starting_arcs
    liking[list(task.data.failure)] += 1e-4
    # A flag more often follows a reading than drives it, and only so can a trend be carried on.
    liking += 1e-5 * np.array([bool(variable.cuts) for variable in task.data.domain.variables])
    if task.settings.search == "k2" or not liking.any():
        return structure
    liking[~task.allowed] = -np.inf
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
