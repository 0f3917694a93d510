"""Search over orders of the variables, in which each takes its parents from those before it.

A move slides one variable to its best place (Teyssier and Koller, 2005), which can turn many
arcs at once. The restarts are those of iterated local search: each moves a few adjacent
variables at random, finds a local optimum again, and is kept unless it scores worse.
"""

from __future__ import annotations

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from msbnlang.arrays import Flags, Floats, Ints
from msbnlang.compiled import inner, kernel
from msbnlang.hashing import new_stream, uniform
from msbnlang.learning import tuning
from msbnlang.learning.problem.layout import NO_PARENT, Graph, starts
from msbnlang.learning.structure.candidates import pairs_worth_joining, random_places
from msbnlang.learning.structure.hill_climbing import Climb, best_of, hill_climb
from msbnlang.learning.structure.scores import (
    EFFORT_AT_ONCE,
    Scorer,
    family_score,
    has_parent,
    private_copy,
    toggle_parent,
)
from msbnlang.parallel import parallel_map

_RESTARTS_PER_CHAIN, _SHORTEST_CHAIN, _MOST_CHAINS = 4, 128, 16
"""The first is for each variable."""


class Order(NamedTuple):
    graph: Graph
    scores: Floats
    places: Floats
    """A variable's parents have lower places than it has."""


class Search(NamedTuple):
    now: Order
    kept: Order
    changed: Flags
    """Where the two differ."""
    neighbour_start: Ints
    neighbours: Ints
    """The pairs that an arc may join, listed from both ends."""
    unsettled: Flags
    trial: Graph
    """Two rows of scratch."""
    stream: Ints
    most_perturbed: int


def order_search(
    scorer: Scorer,
    climb: Climb,
    related: Flags,
    restarts: int,
    random: np.random.Generator,
    effort_each: float,
) -> Climb:
    """Search orders over the pairs worth joining, then climb over all pairs from the best.

    Restarts end early once they have cost more than `effort_each` for each that was asked for.
    Each goes on from the best before it, so only a great many are split into chains that run apart.
    """
    count = min(restarts // max(_RESTARTS_PER_CHAIN * len(related), _SHORTEST_CHAIN), _MOST_CHAINS)
    if count < 2:
        return _chain(scorer, climb, related, restarts, random, effort_each)
    apart = partial(_chain_apart, scorer, climb, related, -(-restarts // count), effort_each)
    return best_of(parallel_map(apart, random.spawn(count), "Restarts"))


def _chain(
    scorer: Scorer,
    climb: Climb,
    related: Flags,
    restarts: int,
    random: np.random.Generator,
    effort_each: float,
) -> Climb:
    search = _new_search(climb, related, random)
    last_restart = scorer.effort[0] + restarts * effort_each
    # In a dense graph even one local optimum can be too far away.
    end = last_restart + 2 * len(related) * effort_each
    while restarts >= 0 and scorer.effort[0] < end:
        restarts = _search(scorer, search, restarts if scorer.effort[0] < last_restart else 0)
    best = max(search.kept, search.now, key=lambda order: order.scores.sum())
    return hill_climb(scorer, best.graph, known=climb)


def _chain_apart(
    scorer: Scorer,
    climb: Climb,
    related: Flags,
    restarts: int,
    effort_each: float,
    random: np.random.Generator,
) -> Climb:
    return _chain(private_copy(scorer), climb, related, restarts, random, effort_each)


def _new_search(climb: Climb, related: Flags, random: np.random.Generator) -> Search:
    graph, count = climb.graph, len(climb.graph)
    pairs = pairs_worth_joining(climb, related)
    now = Order(graph.copy(), climb.scores.copy(), random_places(graph, random))
    return Search(
        now,
        kept=Order(now.graph.copy(), now.scores.copy(), now.places.copy()),
        changed=np.zeros(count, np.bool_),
        neighbour_start=starts(pairs.sum(axis=1)),
        neighbours=pairs.ravel().nonzero()[0] % count,
        unsettled=np.ones(count, np.bool_),
        trial=graph.take((0, 0), axis=0),
        stream=new_stream(random),
        most_perturbed=tuning.MOST_PERTURBED,
    )


@kernel
def _search(scorer: Scorer, search: Search, restarts: int) -> int:
    """Search for a while. Returns how many restarts are left, or -1 at the end."""
    pause = scorer.effort[0] + EFFORT_AT_ONCE
    count, to_perturb, variable, idle = len(search.changed), 0, 0, 0
    while to_perturb or scorer.effort[0] < pause:
        direction = 1 if uniform(search.stream) < 0.5 else -1
        steps = search.neighbour_start[variable + 1] - search.neighbour_start[variable]
        if to_perturb:
            _slide(scorer, search, variable, direction, int(steps * uniform(search.stream)) + 1)
            to_perturb -= 1
            variable = _next_to_perturb(search, variable)
        elif search.unsettled[variable]:
            search.unsettled[variable], idle = False, 0
            best, best_direction, best_steps = -math.inf, 0, 0
            for way in (direction, -direction):
                gain, steps = _slide(scorer, search, variable, way, 0)
                if gain > best + scorer.rules.tie:
                    best, best_direction, best_steps = gain, way, steps
            if best_steps:
                _slide(scorer, search, variable, best_direction, best_steps)
                search.unsettled[variable] = False
        elif idle < count:
            variable, idle = (variable + 1) % count, idle + 1
        else:
            _keep_the_better(search, scorer.rules.tie)
            if restarts == 0:
                return -1
            restarts, idle = restarts - 1, 0
            variable = int(count * uniform(search.stream))
            to_perturb = 1 + int(search.most_perturbed * uniform(search.stream))
    return restarts


@inner
def _next_to_perturb(search: Search, variable: int) -> int:
    """One of the variable's parents or children in the kept graph, at random."""
    chosen, seen, graph = variable, 0, search.kept.graph
    for link in range(search.neighbour_start[variable], search.neighbour_start[variable + 1]):
        other = search.neighbours[link]
        if has_parent(graph[variable], other) or has_parent(graph[other], variable):
            seen += 1
            if uniform(search.stream) * seen < 1:
                chosen = other
    return chosen


@inner
def _keep_the_better(search: Search, tie: float) -> None:
    gain = 0.0
    for variable in range(len(search.changed)):
        gain += search.now.scores[variable] - search.kept.scores[variable]
    better, worse = (search.now, search.kept) if gain > -tie else (search.kept, search.now)
    for variable in range(len(search.changed)):
        if search.changed[variable]:
            search.changed[variable] = False
            worse.scores[variable] = better.scores[variable]
            worse.places[variable] = better.places[variable]
            _copy_parents(better.graph[variable], worse.graph[variable])


@inner
def _copy_parents(source: Ints, target: Ints) -> None:
    index = 0
    while source[index] != NO_PARENT or target[index] != NO_PARENT:
        target[index] = source[index]
        index += 1


@inner
def _slide(
    scorer: Scorer, search: Search, variable: int, direction: int, steps: int
) -> tuple[float, int]:
    """Move a variable past `steps` neighbours.

    With no steps, only look all the way, and return the best gain and the steps to it.
    """
    now, looking = search.now, steps == 0
    home, own, score = now.places[variable], search.trial[0], now.scores[variable]
    _copy_parents(now.graph[variable], own)
    gain, best, best_steps, taken = 0.0, 0.0, 0, 0
    other = _next_neighbour(search, variable, home, direction)
    while other != NO_PARENT and (looking or taken < steps):
        passed = now.places[other]
        beyond = _next_neighbour(search, variable, passed, direction)
        room = direction if beyond == NO_PARENT else now.places[beyond] - passed
        early, late = (variable, other) if direction > 0 else (other, variable)
        if scorer.rules.required[late, early] or abs(room) < 1e-9:
            break
        now.places[variable] = passed + room * (0.25 + uniform(search.stream) / 2)
        theirs = search.trial[1]
        _copy_parents(now.graph[other], theirs)
        their_score = _revise(scorer, search, other, theirs, now.scores[other], variable)
        score = _revise(scorer, search, variable, own, score, other)
        gain += their_score - now.scores[other]
        taken += 1
        if gain + score - now.scores[variable] > best + 100 * scorer.rules.tie:
            best, best_steps = gain + score - now.scores[variable], taken
        if not looking:
            _adopt(search, other, theirs, their_score)
        other = beyond
    if looking:
        now.places[variable] = home
    else:
        search.changed[variable] = True
        _adopt(search, variable, own, score)
    return best, best_steps


@inner
def _next_neighbour(search: Search, variable: int, place: float, direction: int) -> int:
    nearest, least = NO_PARENT, math.inf
    for link in range(search.neighbour_start[variable], search.neighbour_start[variable + 1]):
        distance = (search.now.places[search.neighbours[link]] - place) * direction
        if 0 < distance < least:
            nearest, least = search.neighbours[link], distance
    return nearest


@inner
def _adopt(search: Search, child: int, parents: Ints, score: float) -> None:
    """Give a variable new parents, and look again at the places of all concerned."""
    old = search.now.graph[child]
    index = 0
    while old[index] != NO_PARENT and old[index] == parents[index]:
        index += 1
    if old[index] == parents[index]:
        return
    for family in (old, parents):
        for parent in family:
            if parent == NO_PARENT:
                break
            search.unsettled[parent] = True
    search.unsettled[child] = search.changed[child] = True
    search.now.scores[child] = score
    _copy_parents(parents, old)


@inner
def _revise(
    scorer: Scorer, search: Search, child: int, parents: Ints, score: float, other: int
) -> float:
    """Update a variable's parents now that `other` has passed it. Returns their score."""
    places = search.now.places
    if places[other] > places[child]:
        if not has_parent(parents, other):
            return score
        toggle_parent(parents, other)
        score = family_score(scorer, child, parents, NO_PARENT, NO_PARENT)
    else:
        best, replaced = score + scorer.rules.tie, other
        for parent in parents:
            swapped = family_score(scorer, child, parents, other, parent)
            if swapped > best:
                best, replaced = swapped, parent
            if parent == NO_PARENT:
                break
        if replaced == other:
            return score
        if replaced != NO_PARENT:
            toggle_parent(parents, replaced)
        toggle_parent(parents, other)
        score = best
    while True:
        best, chosen = score + scorer.rules.tie, NO_PARENT
        for link in range(search.neighbour_start[child], search.neighbour_start[child + 1]):
            near = search.neighbours[link]
            if places[near] < places[child]:
                added, dropped = (
                    (NO_PARENT, near) if has_parent(parents, near) else (near, NO_PARENT)
                )
                toggled = family_score(scorer, child, parents, added, dropped)
                if toggled > best:
                    best, chosen = toggled, near
        if chosen == NO_PARENT:
            return score
        toggle_parent(parents, chosen)
        score = best
