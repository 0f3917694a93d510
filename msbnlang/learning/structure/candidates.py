"""Sparse candidates (Friedman et al., 1999) for an order search, and its first order."""

from __future__ import annotations

import numpy as np

from msbnlang.arrays import Flags, Floats
from msbnlang.compiled import kernel
from msbnlang.learning import tuning
from msbnlang.learning.problem.layout import NO_PARENT, Graph
from msbnlang.learning.structure.hill_climbing import Climb, evaluate
from msbnlang.learning.structure.scores import ILLEGAL, Scorer, has_parent

_MOST_TIED = 4
"""Ties, as among copies of one column, must not make every pair a candidate."""


def related_pairs(scorer: Scorer) -> tuple[Flags, Flags]:
    """For each variable, the two others that tell most about it alone, and a longer list."""
    alone = evaluate(scorer, np.full((len(scorer.prior), 1), NO_PARENT))
    likely = np.zeros(scorer.prior.shape, np.bool_)
    closest = pairs_worth_joining(alone, likely)
    best = np.argsort(-alone.gains, axis=1, kind="stable")[:, : tuning.CANDIDATES]
    np.put_along_axis(likely, best, True, axis=1)
    return closest, likely | likely.T


def pairs_worth_joining(climb: Climb, related: Flags) -> Flags:
    """Those related, those in one family, and each variable with its two likeliest new parents."""
    pairs = related.copy()
    _pair_up(climb.graph, climb.gains, pairs)
    return pairs


def random_places(graph: Graph, random: np.random.Generator) -> Floats:
    """An order that puts parents first."""
    places = np.zeros(len(graph))
    _place(graph, random.uniform(0.1, 1, len(graph)), places)
    return places


@kernel
def _pair_up(graph: Graph, gains: Floats, pairs: Flags) -> None:
    for child in range(len(graph)):
        parents, best, second, taken = graph[child], ILLEGAL, ILLEGAL, 0
        for other in range(len(graph)):
            gain = gains[child, other]
            if gain > second and not has_parent(parents, other):
                best, second = max(gain, best), min(gain, best)
        for other in range(len(graph)):
            gain = gains[child, other]
            promising = gain >= second and gain > ILLEGAL and not has_parent(parents, other)
            if promising and (gain > second or taken < _MOST_TIED):
                pairs[child, other] = pairs[other, child] = True
                taken += 1
        for index in range(len(parents)):
            if parents[index] == NO_PARENT:
                break
            pairs[child, parents[index]] = pairs[parents[index], child] = True
            for spouse in parents[:index]:
                pairs[spouse, parents[index]] = pairs[parents[index], spouse] = True


@kernel
def _place(graph: Graph, gaps: Floats, places: Floats) -> None:
    moved = True
    while moved:
        moved = False
        for child in range(len(graph)):
            last = 0.0
            for parent in graph[child]:
                if parent == NO_PARENT:
                    break
                last = max(last, places[parent])
            moved |= places[child] != last + gaps[child]
            places[child] = last + gaps[child]
