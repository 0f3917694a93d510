"""The tables that a file holds, for variables that may have a gate or nothing instead."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from msbnlang import limits
from msbnlang.arrays import Floats
from msbnlang.diagnostics import warn
from msbnlang.model.gates import expand_gates, table_of
from msbnlang.model.network import Network, Node
from msbnlang.model.psa.deviates import uncertain_events

_MOST_CELLS_OF_A_WRITTEN_GATE = 2**13
_CELLS_AT_ONCE = 2**16


def written_table(network: Network, name: str) -> Floats | None:
    """A variable's table, or its gate as one if that is small enough to write out."""
    return table_of(network, name) if _written_cells(network, name) else None


def check_size(network: Network) -> None:
    """As text, a cell takes many times the memory that it takes as a number."""
    cells = sum(_written_cells(network, name) for name in network.nodes)
    limits.WRITTEN_CELLS.enforce(cells, "this network, as tables,")


def warn_of_safety_model(network: Network, title: str) -> None:
    if network.safety and uncertain_events(network):
        message = f"{title} has no random deviates, so each is written as its mean"
        warn(message, "emit it as json too, to keep them")
    if network.safety and any(len(group.events) > 1 for group in network.safety.common_causes):
        message = f"{title} has no common-cause groups, so `do` on one will not reach its members"
        warn(message, "emit it as json too, to keep them")


def _written_cells(network: Network, name: str) -> int:
    node = network.nodes[name]
    if node.gate is None or node.table is not None:
        return 0 if node.table is None else node.table.size
    cells = math.prod(network.family_shape(name))
    return cells if cells <= _MOST_CELLS_OF_A_WRITTEN_GATE else 0


def rows_of(table: Floats) -> Iterator[list[float]]:
    """A few at a time: as lists, all the rows of a large table would take gigabytes."""
    step = _CELLS_AT_ONCE // table.shape[1] + 1
    for start in range(0, len(table), step):
        yield from table[start : start + step].tolist()


def family_of(network: Network, node: Node) -> Network:
    """A node with bare parents: enough to work out its gate."""
    above = {parent: Node(network.variables[parent]) for parent in node.parents}
    return Network({**above, node.variable.name: node})


def gate_chain(network: Network, node: Node) -> dict[str, Node]:
    """The helpers of a wide gate, and last its own variable."""
    name = node.variable.name
    expanded = expand_gates(family_of(network, node)).nodes
    helpers = {key: link for key, link in expanded.items() if key not in network.nodes}
    return helpers | {name: expanded[name]}


def uniform(network: Network, name: str) -> Floats:
    *above, columns = network.family_shape(name)
    rows = math.prod(above)
    limits.TABLE_CELLS.enforce(rows * columns, f"a table for `{name}`", "write .json or .msbn")
    return np.full((rows, columns), 1 / columns)


def same_table(first: Floats | None, second: Floats | None) -> bool:
    """Equal to the six digits that other tools keep, however small the probability."""
    if first is None or second is None or first.shape != second.shape:
        return False
    return bool((np.abs(first - second) <= 1e-5 * second).all())
