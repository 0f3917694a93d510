"""The connected pieces of an undirected graph."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def components(nodes: Iterable[T], links: Iterable[tuple[T, T]]) -> list[list[T]]:
    """Each piece starts with its earliest node, and the pieces come in that order."""
    unvisited: dict[T, list[T]] = {node: [] for node in nodes}
    for first, second in links:
        unvisited[first].append(second)
        unvisited[second].append(first)
    pieces = []
    for start in list(unvisited):
        piece, frontier = [], [start]
        for node in frontier:
            if node in unvisited:
                piece.append(node)
                frontier += unvisited.pop(node)
        if piece:
            pieces.append(piece)
    return pieces
