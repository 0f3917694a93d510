"""Ex-SEM: Leu and Bui, section 3.2. Structural EM (Friedman, 1997) with experts' networks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from msbnlang import progress
from msbnlang.learning.problem.layout import Graph
from msbnlang.learning.structure.hill_climbing import Climb, evaluate
from msbnlang.learning.structure.scores import Scorer
from msbnlang.learning.structure.statistics import Statistics


class Iterate(NamedTuple):
    graph: Graph
    statistics: Statistics
    """The expected sufficient statistics of any family, given the records and the last tables."""


def ex_sem(
    initial: Iterate,
    experts_graphs: Sequence[Graph],
    exbic: Callable[[Statistics], Scorer],
    search: Callable[[Scorer, Climb, Sequence[Graph]], Climb],
    parameter_em: Callable[[Graph, Statistics], Statistics],
    most_steps: int,
    tolerance: float,
) -> Iterate:
    """The outer loop improves the structure, and the inner one, `parameter_em`, the parameters.

    Each search starts from the current graph, and restarts from each expert's.
    """
    graph, statistics = initial
    for _ in progress.track(range(most_steps), "Learning"):
        expected_score = exbic(statistics)
        current = evaluate(expected_score, graph)
        best = search(expected_score, current, experts_graphs)
        graph = best.graph
        if best.score < current.score + tolerance:
            break
        statistics = parameter_em(graph, statistics)
    return Iterate(graph, statistics)
