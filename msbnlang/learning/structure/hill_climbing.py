"""Hill climbing: add, delete or reverse the one arc that gains most, until none gains."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from msbnlang.arrays import Flags, Floats, Ints
from msbnlang.compiled import inner, kernel
from msbnlang.learning.problem.layout import NO_PARENT, Graph
from msbnlang.learning.structure.scores import (
    EFFORT_AT_ONCE,
    ILLEGAL,
    Scorer,
    family_score,
    has_parent,
    toggle_parent,
)

NO_MOVES, ADDITIONS, ALL_MOVES = range(3)


class Climb(NamedTuple):
    graph: Graph
    scores: Floats
    """Of each family."""
    gains: Floats
    """[child, parent]: what adding the arc gains, or deleting it if it is there."""
    best_gains: Floats
    """The highest for each child, so that a move need not look at all of them."""
    stale: Flags
    visited: Flags
    queue: Ints

    @property
    def score(self) -> float:
        return float(self.scores.sum())


def hill_climb(
    scorer: Scorer, graph: Graph, moves: int = ALL_MOVES, known: Climb | None = None
) -> Climb:
    """The families that `graph` shares with a `known` climb by this scorer are not scored again."""
    count = len(graph)
    climb = Climb(
        graph.copy(),
        scores=known.scores.copy() if known else np.empty(count),
        gains=known.gains.copy() if known else np.empty((count, count)),
        best_gains=known.best_gains.copy() if known else np.empty(count),
        stale=(graph != known.graph).any(axis=1) if known else np.ones(count, np.bool_),
        visited=np.zeros(count, np.bool_),
        queue=np.empty(count, np.int64),
    )
    while not _climb(scorer, climb, moves):
        pass
    return climb


def evaluate(scorer: Scorer, graph: Graph) -> Climb:
    """The graph's score, and the gain of each change to it."""
    return hill_climb(scorer, graph, NO_MOVES)


def best_of(climbs: Iterable[Climb]) -> Climb:
    """The first, among those that differ only by rounding."""
    return max(climbs, key=lambda climb: round(climb.score, 6))


@kernel
def _climb(scorer: Scorer, climb: Climb, moves: int) -> bool:
    """Climb for a while. Returns whether this is the top."""
    pause = scorer.effort[0] + EFFORT_AT_ONCE
    while True:
        for child in range(len(climb.graph)):
            if not climb.stale[child]:
                continue
            if scorer.effort[0] > pause:
                return False
            parents, climb.stale[child] = climb.graph[child], False
            climb.scores[child] = score = family_score(scorer, child, parents, NO_PARENT, NO_PARENT)
            climb.best_gains[child] = ILLEGAL
            for other in range(len(climb.graph)):
                added, dropped = (
                    (NO_PARENT, other) if has_parent(parents, other) else (other, NO_PARENT)
                )
                changed = family_score(scorer, child, parents, added, dropped)
                climb.gains[child, other] = ILLEGAL if changed == ILLEGAL else changed - score
                climb.best_gains[child] = max(climb.best_gains[child], climb.gains[child, other])
        if moves == NO_MOVES or not _make_best_move(climb, moves == ALL_MOVES, scorer.rules.tie):
            return True
        scorer.effort[0] += 100 * len(climb.graph)


@inner
def _make_best_move(climb: Climb, any_move: bool, tie: float) -> bool:
    best, best_child, best_parent, reverse = 0.0, NO_PARENT, NO_PARENT, False
    for child in range(len(climb.graph)):
        parents, gains = climb.graph[child], climb.gains[child]
        for other in range(len(gains) if climb.best_gains[child] > best + tie else 0):
            if gains[other] <= best + tie:
                continue
            if any_move if has_parent(parents, other) else not _leads(climb, child, other, False):
                best, best_child, best_parent, reverse = gains[other], child, other, False
        for parent in parents:
            if parent == NO_PARENT or not any_move:
                break
            gain = gains[parent] + climb.gains[parent, child]
            if gain > best + tie and not _leads(climb, parent, child, True):
                best, best_child, best_parent, reverse = gain, child, parent, True
    if best_child == NO_PARENT:
        return False
    toggle_parent(climb.graph[best_child], best_parent)
    climb.stale[best_child] = True
    if reverse:
        toggle_parent(climb.graph[best_parent], best_child)
        climb.stale[best_parent] = True
    return True


@inner
def _leads(climb: Climb, source: int, target: int, indirectly: bool) -> bool:
    """Whether a path runs from `source` to `target`; with `indirectly`, other than one arc."""
    climb.queue[0], queued, done = target, 1, 0
    while done < queued and not climb.visited[source]:
        for parent in climb.graph[climb.queue[done]]:
            if parent == NO_PARENT:
                break
            if not (climb.visited[parent] or (indirectly and done == 0 and parent == source)):
                climb.visited[parent], climb.queue[queued] = True, parent
                queued += 1
        done += 1
    found = climb.visited[source]
    for index in range(queued):
        climb.visited[climb.queue[index]] = False
    return found  # type: ignore[no-any-return]
