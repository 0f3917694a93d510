"""Triangulation by weighted min-fill: an order in which to sum variables out.

The next variable is always the one that needs the lightest fill-ins, where a fill-in weighs the
product of the weights at its ends. Each new link updates those scores, so nothing is recounted.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import accumulate, chain
from typing import Any, NamedTuple, TypeVar

import numpy as np

from msbnlang.arrays import Ints
from msbnlang.compiled import inner, kernel
from msbnlang.hashing import scramble

T = TypeVar("T")

HOPELESS_CELLS = 2.0**40
"""A table so far past any memory that the search ends there."""
NONE = -1

_NODE = np.dtype(
    [
        ("states", np.float64),
        ("weight", np.float64),
        ("is_kept_for_last", np.int64),
        ("around", np.float64),  # The weight of its neighbours.
        ("fill", np.float64),  # The weight of the pairs of them that are not linked.
        ("degree", np.int64),
        ("link", np.int64),  # The first of a chain. Those to eliminated nodes go when next seen.
        ("leaf", np.int64),  # Its place in the tournament, or NONE once it is eliminated.
    ]
)
_LINK = np.dtype([("end", np.int64), ("next", np.int64), ("slot", np.int64)])


class MoralGraph(NamedTuple):
    nodes: Any
    """By variable."""
    links: Any
    """Each twice, once from each end."""
    link_count: Ints
    slots: Ints
    """A hash set of the linked pairs."""
    tournament: Ints
    """A binary tree in which each place holds the better of the two below it."""
    near: Ints
    """Two rows of scratch."""


class OutOfRoom(Exception):
    """A kernel allocates nothing, so it must be called again with larger arrays."""


def with_room(attempt: Callable[[int], T], room: int = 4) -> T:
    """`room` is by how much the links and clusters may outgrow the tables."""
    try:
        return attempt(room)
    except OutOfRoom:
        return with_room(attempt, 4 * room)


def new_graph(sizes: Sequence[float] | Ints, links: int) -> MoralGraph:
    nodes, links = np.zeros(len(sizes), _NODE), 1 << links.bit_length()
    nodes["states"] = sizes
    return MoralGraph(
        nodes,
        np.empty(links, _LINK),
        np.zeros(1, np.int64),
        np.zeros(links, np.int64),
        np.empty(2 * len(sizes) + 2, np.int64),
        np.empty((2, len(sizes)), np.int64),
    )


def end_to_end(lists: Sequence[Sequence[int]]) -> tuple[Ints, Ints]:
    """Where each list starts, with the end of the last, and all their items."""
    starts = np.fromiter(accumulate(map(len, lists), initial=0), np.int64, len(lists) + 1)
    return starts, np.fromiter(chain.from_iterable(lists), np.int64, starts[-1])


def elimination_order(
    scopes: Sequence[Sequence[int]], sizes: Sequence[float], weights: Sequence[int]
) -> dict[int, set[int]] | None:
    """Each variable in turn, with the neighbours that it then has. None if that is hopeless."""
    starts, members = end_to_end(scopes)

    def attempt(room: int) -> dict[int, set[int]] | None:
        graph = new_graph(sizes, room * len(members))
        graph.nodes["weight"] = weights
        _eliminate_all(graph, starts, members, order := np.arange(len(sizes)))
        if (graph.nodes["leaf"] != NONE).any():
            return None
        links, firsts = graph.links.tolist(), graph.nodes["link"].tolist()
        found: dict[int, set[int]] = {variable: set() for variable in order.tolist()}
        for variable, near in found.items():
            link = firsts[variable]
            while link != NONE:
                end, link, _ = links[link]
                near.add(end)
        return found

    return with_room(attempt)


@kernel
def _eliminate_all(graph: MoralGraph, starts: Ints, members: Ints, order: Ints) -> None:
    clear(graph, order)
    for scope in range(len(starts) - 1):
        marry(graph, members[starts[scope] : starts[scope + 1]])
    eliminate(graph, order)


@inner
def clear(graph: MoralGraph, variables: Ints) -> None:
    """Start again with these variables, and no links."""
    for link in range(graph.link_count[0]):
        graph.slots[graph.links[link].slot] = 0
    graph.link_count[0] = 0
    for place in range(len(variables)):
        node = graph.nodes[variables[place]]
        node.around = node.fill = node.degree = 0
        node.link, node.leaf = NONE, len(variables) + place
        graph.tournament[place] = graph.tournament[node.leaf] = NONE


@inner
def marry(graph: MoralGraph, variables: Ints) -> None:
    """Link each two of them."""
    for first in range(len(variables)):
        for second in range(first):
            _link(graph, variables[first], variables[second])


@inner
def eliminate(graph: MoralGraph, variables: Ints) -> float:
    """Put the variables in order. Returns the cells of their clusters, up to a hopeless one."""
    for place in range(len(variables)):
        graph.tournament[len(variables) + place] = variables[place]
        _replay(graph, variables[place])
    total = 0.0
    for place in range(len(variables)):
        variables[place] = variable = graph.tournament[1]
        node, cells = graph.nodes[variable], 1.0
        near = graph.near[0, : _neighbours(graph, variable, graph.near[0])]
        for index in range(len(near)):
            cells *= graph.nodes[near[index]].states
        total += cells * node.states
        if cells > HOPELESS_CELLS:
            break
        graph.tournament[node.leaf] = NONE
        _replay(graph, variable)
        if node.fill:
            marry(graph, near)
        node.leaf = NONE
        for index in range(len(near)):
            other = graph.nodes[near[index]]
            other.degree -= 1
            other.around -= node.weight
            other.fill -= node.weight * (other.around - node.around + other.weight)
            _replay(graph, near[index])
    return total


@inner
def _link(graph: MoralGraph, first: int, second: int) -> None:
    slot = _slot(graph, first, second)
    if graph.slots[slot]:
        return
    if graph.link_count[0] + 2 >= len(graph.links):
        raise OutOfRoom
    if graph.nodes[first].degree > graph.nodes[second].degree:
        first, second = second, first
    link_weight, common = graph.nodes[first].weight * graph.nodes[second].weight, 0.0
    for index in range(_neighbours(graph, first, graph.near[1])):
        other = graph.near[1, index]
        if graph.slots[_slot(graph, other, second)]:
            graph.nodes[other].fill -= link_weight
            common += graph.nodes[other].weight
            _replay(graph, other)
    graph.slots[slot] = _key(first, second)
    for _ in range(2):
        node, link = graph.nodes[first], graph.links[graph.link_count[0]]
        link.end, link.next, link.slot = second, node.link, slot
        node.link = graph.link_count[0]
        graph.link_count[0] += 1
        node.degree += 1
        node.fill += graph.nodes[second].weight * (node.around - common)
        node.around += graph.nodes[second].weight
        _replay(graph, first)
        first, second = second, first


@inner
def _key(first: int, second: int) -> int:
    return first << 32 | second if first > second else second << 32 | first


@inner
def _slot(graph: MoralGraph, first: int, second: int) -> int:
    """That of a pair, or the empty one that it would take."""
    key, mask = _key(first, second), len(graph.slots) - 1
    slot = scramble(key) & mask
    while graph.slots[slot] and graph.slots[slot] != key:
        slot = (slot + 1) & mask
    return slot


@inner
def _neighbours(graph: MoralGraph, variable: int, found: Ints) -> int:
    """Returns how many there are."""
    node, count = graph.nodes[variable], 0
    at, node.link = node.link, NONE
    while at != NONE:
        link = graph.links[at]
        following = link.next
        if graph.nodes[link.end].leaf != NONE:
            found[count], link.next, node.link = link.end, node.link, at
            count += 1
        at = following
    return count


@inner
def _replay(graph: MoralGraph, variable: int) -> None:
    """Bring the tournament up to date with a change to one variable."""
    place = graph.nodes[variable].leaf >> 1
    while place:
        winner, rival = graph.tournament[2 * place], graph.tournament[2 * place + 1]
        if winner == NONE or (rival != NONE and _comes_first(graph, rival, winner)):
            winner = rival
        if winner == graph.tournament[place] and winner != variable:
            return
        graph.tournament[place] = winner
        place >>= 1


@inner
def _comes_first(graph: MoralGraph, first: int, second: int) -> bool:
    one, other = graph.nodes[first], graph.nodes[second]
    if one.is_kept_for_last != other.is_kept_for_last:
        return bool(other.is_kept_for_last)
    if one.fill != other.fill:
        return bool(one.fill < other.fill)
    return bool(one.around < other.around if one.around != other.around else first < second)
