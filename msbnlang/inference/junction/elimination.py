"""Triangulation: an order in which to sum variables out, chosen to keep the tables small."""

from __future__ import annotations

import heapq
import math
import random
from collections.abc import Container, Iterable, Mapping, Sequence

HOPELESS_CELLS = 2**40
"""A table so far past any memory that the search ends there."""
PLANNING_WORK = 12_000
"""Planning for one variable takes about as long as working through this many cells."""
_TRY_WORK = 4 * PLANNING_WORK
"""What a variable must cost to be worth another try."""
_MOST_TRIES = 12
_BEYOND_HELP = 2**36
_MOST_PEELED_NEIGHBOURS = 8

Weights = Sequence[int] | Mapping[int, int]
Neighbours = dict[int, set[int]]
Elimination = dict[int, set[int]]
"""The variables in order, each with the neighbours that it has when its turn comes."""


class Hopeless(Exception):
    def __init__(self, cells: int) -> None:
        self.cells = cells


def moral_graph(scopes: Iterable[Sequence[int]]) -> Neighbours:
    graph: Neighbours = {}
    for scope in scopes:
        for node in scope:
            if node in graph:
                graph[node].update(scope)
            else:
                graph[node] = set(scope)
    for node, near in graph.items():
        near.remove(node)
    return graph


def best_order(
    graph: Neighbours, sizes: Sequence[int], last: Container[int], runs: int
) -> Elimination:
    """An order that keeps `last` for the end. It uses up the graph."""
    order = _peel(graph, last)
    if all(map(last.__contains__, graph)):
        order |= _peel(graph, ())
    if graph:
        order |= _best_of_tries(graph, sizes, last, runs)
    return order


def _peel(graph: Neighbours, last: Container[int]) -> Elimination:
    """Take out variables that need no fill-in. In most networks, few are left to be weighed."""
    order: Elimination = {}
    pending = sorted(graph, key=lambda node: len(graph[node]))
    for node in pending:
        near = graph.get(node)
        if near is None or node in last or len(near) > _MOST_PEELED_NEIGHBOURS:
            continue
        for other in near:
            if len(near - graph[other]) > 1:
                break
        else:
            order[node] = graph.pop(node)
            for other in near:
                graph[other].remove(node)
            pending += near
    return order


def _best_of_tries(
    graph: Neighbours, sizes: Sequence[int], last: Container[int], runs: int
) -> Elimination:
    """Try other weights for as long as planning costs little beside the work of all the runs."""
    best = eliminate(graph, sizes, sizes, last)
    least = _cells(best, sizes)
    for tries in range(1, _MOST_TRIES + 1):
        if not tries * _TRY_WORK * len(best) / runs < least < _BEYOND_HELP:
            break
        try:
            order = eliminate(graph, sizes, _other_weights(best, sizes, tries), last)
        except Hopeless:
            continue
        if (cells := _cells(order, sizes)) < least:
            best, least = order, cells
    return best


def _other_weights(variables: Iterable[int], sizes: Sequence[int], attempt: int) -> Weights:
    """First all equal, which is plain min-fill, and then at random."""
    if attempt == 1:
        return dict.fromkeys(variables, 1)
    jitter, power = random.Random(attempt), (attempt + 1) % 3 / 2
    return {v: round(sizes[v] ** power * jitter.uniform(16, 24)) for v in variables}


def _cells(order: Elimination, sizes: Sequence[int]) -> int:
    size = sizes.__getitem__
    return sum([math.prod(map(size, near), start=sizes[node]) for node, near in order.items()])


def eliminate(
    moral: Neighbours, sizes: Sequence[int], weights: Weights, last: Container[int]
) -> Elimination:
    """Always take the variable that needs the lightest fill-ins, keeping `last` for the end.

    A fill-in weighs the product of the weights at its ends (weighted min-fill).
    """
    graph = _Graph(moral, weights)
    neighbours, fill, around = graph.neighbours, graph.fill, graph.around
    queue = [(node in last, fill[node], around[node], node) for node in neighbours]
    heapq.heapify(queue)
    order: Elimination = {}
    while neighbours:
        _, queued_fill, queued_around, node = heapq.heappop(queue)
        if node in order or fill[node] != queued_fill or around[node] != queued_around:
            continue
        order[node] = near = neighbours[node]
        if len(near) > 8 and (cells := math.prod([sizes[n] for n in near])) > HOPELESS_CELLS:
            raise Hopeless(cells)
        for other in graph.remove(node):
            heapq.heappush(queue, (other in last, fill[other], around[other], other))
    return order


class _Graph:
    """A moral graph that keeps every node's fill-in weight current, so nothing is recounted."""

    def __init__(self, moral: Neighbours, weights: Weights) -> None:
        self.weights = weights
        self.neighbours = neighbours = {node: set(near) for node, near in moral.items()}
        self.around: dict[int, int] = {}
        """The total weight of each node's neighbours."""
        self.fill: dict[int, int] = {}
        """The weight of the pairs of each node's neighbours that are not linked."""
        weigh = weights.__getitem__
        for node, near in neighbours.items():
            self.around[node] = sum(map(weigh, near))
        for node, near in neighbours.items():
            around, twice = self.around[node], 0
            for other in near:
                linked = weights[other] + sum(map(weigh, near & neighbours[other]))
                twice += weights[other] * (around - linked)
            self.fill[node] = twice // 2

    def remove(self, node: int) -> set[int]:
        """Link a node's neighbours and take it out. Returns the nodes whose scores changed."""
        neighbours, weights, fill, around = self.neighbours, self.weights, self.fill, self.around
        near = neighbours[node]
        changed = set(near)
        if fill[node]:
            for first in near:
                for second in near - neighbours[first]:
                    if first != second:
                        changed |= self._link(first, second)
            changed.remove(node)
        weight, total = weights[node], around[node]
        for other in near:
            neighbours[other].remove(node)
            around[other] -= weight
            fill[other] -= weight * (around[other] - total + weights[other])
        del neighbours[node]
        return changed

    def _link(self, first: int, second: int) -> set[int]:
        neighbours, weights, fill, around = self.neighbours, self.weights, self.fill, self.around
        common = neighbours[first] & neighbours[second]
        link_weight, common_weight = weights[first] * weights[second], 0
        for other in common:
            fill[other] -= link_weight
            common_weight += weights[other]
        for end, far_end in ((first, second), (second, first)):
            fill[end] += weights[far_end] * (around[end] - common_weight)
            around[end] += weights[far_end]
            neighbours[end].add(far_end)
        return common
