"""Where an order search starts: the pairs that it may join, and a first order."""

from __future__ import annotations

import numpy as np

from msbnlang.compiled import kernel
from msbnlang.learning.arrays import Flags, Floats
from msbnlang.learning.hill import NO_MOVES, Climb, hill_climb
from msbnlang.learning.layout import NOBODY, Graph
from msbnlang.learning.scores import ILLEGAL, Scorer, has_parent

_MOST_TIED = 4
"""Ties, as among copies of one column, must not make every pair a candidate."""


def related_pairs(scorer: Scorer) -> Flags:
    """For each variable, the two others that tell most about it on their own."""
    alone = hill_climb(scorer, np.full((len(scorer.prior), 1), NOBODY), NO_MOVES)
    return pairs_worth_joining(alone, np.zeros(scorer.prior.shape, np.bool_))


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
            if parents[index] == NOBODY:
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
                if parent == NOBODY:
                    break
                last = max(last, places[parent])
            moved |= places[child] != last + gaps[child]
            places[child] = last + gaps[child]
