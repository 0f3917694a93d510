"""Walks over a graph given as each node's parents. None of them recurses.

These and `components` stand in for networkx, whose import and building of graphs would take longer
than a small `check` or `query`. networkx serves for the harder algorithms.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import TypeVar

from msbnlang.model.variable import Arc

T = TypeVar("T")
Parents = Mapping[str, Sequence[str]]


def parents_first(parents: Mapping[T, Sequence[T]]) -> list[T]:
    return list(TopologicalSorter(parents).static_order())


def find_cycle(parents: Parents) -> list[Arc]:
    """The arcs of one cycle, in order; empty if there is none."""
    try:
        TopologicalSorter(parents).prepare()
    except CycleError as error:
        return list(pairwise(error.args[1]))
    return []


def ancestors(parents: Mapping[T, Sequence[T]], names: Iterable[T]) -> set[T]:
    """`names` and everything above them."""
    found = set(names)
    frontier = list(found)
    for name in frontier:
        for parent in parents[name]:
            if parent not in found:
                found.add(parent)
                frontier.append(parent)
    return found


def depths(parents: Parents) -> dict[str, int]:
    """The length of the longest path down to each node."""
    found: dict[str, int] = {}
    for name in parents_first(parents):
        found[name] = max((found[parent] + 1 for parent in parents[name]), default=0)
    return found
