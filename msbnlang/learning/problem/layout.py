"""A graph as arrays, and where each of its tables lies in one flat vector."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from msbnlang.arrays import Flags, Floats, Ints
from msbnlang.compiled import kernel
from msbnlang.model.graphs.walks import parents_first

NO_PARENT = -1

Cell = TypeVar("Cell", bound=np.generic)

Graph = Ints
"""(variables, width): each variable's parents, followed by at least one NO_PARENT."""


def graph_of(parents: Sequence[Sequence[int]], width: int = 0) -> Graph:
    width = max(width, max(map(len, parents)) + 1)
    return np.array([[*own, *[NO_PARENT] * (width - len(own))] for own in parents], np.int64)


def parent_lists(graph: Graph) -> list[list[int]]:
    return [own[: own.index(NO_PARENT)] for own in graph.tolist()]


def arc_matrix(graph: Graph) -> Flags:
    """Like every matrix of arcs here, indexed [child, parent]."""
    arcs = np.zeros((len(graph), len(graph) + 1), np.bool_)
    arcs[np.arange(len(graph))[:, None], graph] = True
    return arcs[:, :NO_PARENT]


def descendants(arcs: Flags, variable: int) -> Flags:
    """It and all that its arcs lead to."""
    found = newest = np.arange(len(arcs)) == variable
    while (newest := arcs[:, newest].any(axis=1) & ~found).any():
        found = found | newest
    return np.asarray(found)


def descendant_matrix(graph: Graph) -> Flags:
    """[variable, other]: `descendants`, for each variable."""
    parents, above = parent_lists(graph), np.eye(len(graph), dtype=np.bool_)
    for child in parents_first(dict(enumerate(parents))):
        for parent in parents[child]:
            above[child] |= above[parent]
    return above.T


class FamilyIndex(NamedTuple):
    """A family is a variable with its parents, and is numbered as that variable."""

    states: Ints
    table_start: Ints
    member_start: Ints
    members: Ints
    strides: Ints
    """How far in its family's table each member's next state lies."""
    membership_start: Ints
    memberships: Ints
    """The families that each variable belongs to."""


@dataclass(frozen=True, eq=False)
class TableLayout:
    """Tables and counts are flat vectors: family after family, and in each, row after row."""

    graph: Graph
    states: Ints

    @cached_property
    def families(self) -> FamilyIndex:
        count = len(self.graph)
        entries = np.count_nonzero(self.graph != NO_PARENT) + count
        table_start, member_start, membership_start = np.zeros((3, count + 1), np.int64)
        members, strides, memberships = np.empty((3, entries), np.int64)
        families = FamilyIndex(
            self.states, table_start, member_start, members, strides, membership_start, memberships
        )
        _index(self.graph, families)
        return families

    @property
    def cells(self) -> int:
        return int(self.families.table_start[-1])

    @cached_property
    def table_cells(self) -> Ints:
        return lengths(self.families.table_start)

    @cached_property
    def row_counts(self) -> Ints:
        """How many rows each table has."""
        return self.table_cells // self.states

    @cached_property
    def row_widths(self) -> Ints:
        return self.states.repeat(self.row_counts)

    @cached_property
    def row_start(self) -> Ints:
        return starts(self.row_widths)[:-1]

    @cached_property
    def state_of_cell(self) -> Ints:
        """Each cell's state, among all the states of all the variables."""
        first_state = starts(self.states)[:-1].repeat(self.row_counts)
        return np.arange(self.cells) + (first_state - self.row_start).repeat(self.row_widths)

    def table(self, flat: NDArray[Cell], variable: int) -> NDArray[Cell]:
        """A view of one table, as (rows, states)."""
        start = self.families.table_start
        return flat[start[variable] : start[variable + 1]].reshape(-1, self.states[variable])

    def row_totals(self, flat: Floats) -> Floats:
        return np.add.reduceat(flat, self.row_start)

    def normalised(self, flat: Floats) -> Floats:
        return flat / self.row_totals(flat).repeat(self.row_widths)


@kernel
def _index(graph: Graph, families: FamilyIndex) -> None:
    entry, ends = 0, families.membership_start
    for child in range(len(graph)):
        size, cells = 0, 1
        while graph[child, size] != NO_PARENT:
            size += 1
        for index in range(size, -1, -1):
            member = child if index == size else graph[child, index]
            families.members[entry + index], families.strides[entry + index] = member, cells
            cells *= families.states[member]
            ends[member] += 1
        entry += size + 1
        families.member_start[child + 1] = entry
        families.table_start[child + 1] = families.table_start[child] + cells
    for variable in range(len(graph)):
        ends[variable + 1] += ends[variable]
    # Filled from the back, each variable's end moves to its start.
    for family in range(len(graph) - 1, -1, -1):
        for entry in range(families.member_start[family], families.member_start[family + 1]):
            ends[families.members[entry]] -= 1
            families.memberships[ends[families.members[entry]]] = family


def lengths(starts: Ints) -> Ints:
    return starts[1:] - starts[:-1]


def starts(lengths: Ints) -> Ints:
    """Where each of some consecutive pieces starts, and last where they all end."""
    positions = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, out=positions[1:])
    return positions
