"""The variables of a learning task, numbered, with whatever was written about their tables."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from msbnlang import limits
from msbnlang.arrays import Flags, Floats, Ints
from msbnlang.diagnostics import refuse
from msbnlang.learning.problem.layout import TableLayout, graph_of, parent_lists
from msbnlang.learning.problem.rows import Rows, distinct_rows
from msbnlang.model.alignment import aligned
from msbnlang.model.gates import expand_gates, table_of
from msbnlang.model.network import Network, Node
from msbnlang.model.table import Table
from msbnlang.model.variable import Arc, Variable

_MOST_GATE_CELLS = 2**14


@dataclass(frozen=True, eq=False)
class Domain:
    network: Network
    """Every variable, with its written parents and table or gate, if any."""

    @cached_property
    def gates(self) -> set[str]:
        """The variables whose distribution is given, and stays."""
        return {
            name for name, node in self.network.nodes.items() if node.gate and node.table is None
        }

    @cached_property
    def nodes(self) -> Sequence[Node]:
        """By name, with gates as tables. A wide gate brings helper variables."""
        network = self.network
        small = {
            name: Node(node.variable, node.parents, table_of(network, name))
            for name, node in network.nodes.items()
            if name in self.gates and math.prod(network.family_shape(name)) <= _MOST_GATE_CELLS
        }
        nodes = expand_gates(Network({**network.nodes, **small})).nodes
        return [nodes[name] for name in sorted(nodes)]

    @cached_property
    def names(self) -> list[str]:
        return [node.variable.name for node in self.nodes]

    @cached_property
    def index(self) -> Mapping[str, int]:
        return {name: index for index, name in enumerate(self.names)}

    @cached_property
    def variables(self) -> list[Variable]:
        return [node.variable for node in self.nodes]

    @cached_property
    def states(self) -> Ints:
        return np.array([len(variable.states) for variable in self.variables])

    @cached_property
    def parents(self) -> list[list[int]]:
        return [[self.index[parent] for parent in node.parents] for node in self.nodes]

    @cached_property
    def helpers(self) -> Flags:
        return np.array([name not in self.network.nodes for name in self.names])

    @cached_property
    def contexts(self) -> Flags:
        return np.array([bool(variable.context) for variable in self.variables])

    @cached_property
    def given(self) -> Flags:
        """The context and the earlier copies, which nothing in the network causes."""
        return self.contexts | [variable.lag > 0 for variable in self.variables]

    @cached_property
    def gated(self) -> Flags:
        return self.helpers | [name in self.gates for name in self.names]

    @cached_property
    def tables(self) -> Mapping[int, Floats]:
        return {at: node.table for at, node in enumerate(self.nodes) if node.table is not None}

    def matrix(self, arcs: Iterable[Arc]) -> Flags:
        """Indexed [child, parent]. Arcs of variables that are not being learned are left out."""
        index, matrix = self.index, np.zeros((len(self.names), len(self.names)), np.bool_)
        for parent, child in arcs:
            if parent in index and child in index:
                matrix[index[child], index[parent]] = True
        return matrix

    def rows(self, table: Table) -> Rows:
        if not len(table) or (table.weights is not None and not table.weights.any()):
            raise refuse("there are no rows to learn from", "add records below the header")
        return distinct_rows(aligned(table, self.network.variables), self.variables)

    def written_layout(self) -> TableLayout:
        sizes = [
            math.prod(map(int, self.states[[*own, child]]))
            for child, own in enumerate(self.parents)
        ]
        for name, size in zip(self.names, sizes, strict=True):
            help = "give it fewer parents, or write it as a gate"
            limits.TABLE_CELLS.enforce(size, f"the table of `{name}`", help)
        limits.NETWORK_CELLS.enforce(sum(sizes), "this network", "give its variables fewer parents")
        return TableLayout(graph_of(self.parents), self.states)

    def standing_tables(self, layout: TableLayout) -> dict[int, Floats]:
        """The written tables, gates included, whose families are still the same."""
        parents = parent_lists(layout.graph) if self.tables else []
        return {at: table for at, table in self.tables.items() if parents[at] == self.parents[at]}

    def filled(self, layout: TableLayout, tables: Floats, counts: Floats) -> Network:
        """The network with these parents and tables, and its gates as they were."""
        support = layout.row_totals(counts)
        ends, parents = layout.row_counts.cumsum().tolist(), parent_lists(layout.graph)

        def estimated(variable: Variable) -> Node:
            at = self.index[variable.name]
            table = layout.table(tables, at)
            names = tuple(self.names[parent] for parent in parents[at])
            return Node(variable, names, table, support=support[ends[at] - len(table) : ends[at]])

        nodes = self.network.nodes
        return replace(
            self.network,
            nodes={
                n: node if n in self.gates else estimated(node.variable)
                for n, node in nodes.items()
            },
        )
