"""A network with earlier copies as GeNIe's temporal plate.

GeNIe has no state before the first slice. A variable has a table for each lag that it reads, over
the parents up to that lag, and the early slices use the early tables. So with lags up to n, slices
0 to n - 1 stand for our start, and slice n is our first step.
"""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from msbnlang.arrays import Floats
from msbnlang.diagnostics import listing, warn
from msbnlang.formats.exchange import notes
from msbnlang.formats.exchange.exporting import Export, ExportedNode
from msbnlang.formats.writers.tables import same_table
from msbnlang.model.variable import lagged_name

START_PROPERTY = "msbn_start"


class CopyNote(msgspec.Struct):
    of: str
    lag: int
    parents: list[str]
    table: list[list[float]]
    note: str


class StartNote(msgspec.Struct):
    """What the plate has no place for. It holds while the early tables match its digest."""

    digest: str = ""
    copies: list[CopyNote] = []
    parents: dict[str, list[str]] = {}
    """In their own order, where the plate sorts them by lag."""


@dataclass(frozen=True)
class Plate:
    network: Export
    """The first slice."""
    outside: Collection[str]
    """The variables that do not change from slice to slice."""
    later: Sequence[tuple[int, ExportedNode]]
    """Each temporal order with its table, of whose parents only those at that lag are listed."""
    note: str


def plate_of(network: Export, carried: Collection[str]) -> Plate:
    nodes = network.nodes
    present = {name: node for name, node in nodes.items() if not node.lag}
    deepest = max(node.lag for node in nodes.values())
    repeated = {node.of for node in nodes.values() if node.lag}
    outside: set[str] = set()
    shares: dict[str, Floats] = {}
    for name, node in nodes.items():
        shares[name] = _over((), node, node.parents, nodes, shares)[0]
        if node.title in carried and name not in repeated and outside.issuperset(node.parents):
            outside.add(name)

    def defined(node: ExportedNode, order: int) -> ExportedNode:
        """From the start where that covers the slice, and otherwise from the step."""
        parents = sorted((p for p in node.parents if nodes[p].lag <= order), key=lag_of)
        is_early = len(parents) < len(node.parents)
        copy = nodes.get(lagged_name(node.name, deepest - order)) if is_early else None
        source = copy or node
        table = _over(parents, source, shifted(source), nodes, shares)
        return replace(node, parents=tuple(parents), table=table)

    def lag_of(name: str) -> int:
        return nodes[name].lag

    def shifted(node: ExportedNode) -> list[str]:
        """A copy's parents, as they are called from its own slice."""
        return [name if name in outside else _moved(nodes[name], node.lag) for name in node.parents]

    tables = {
        name: {order: defined(node, order) for order in sorted({0, *map(lag_of, node.parents)})}
        for name, node in present.items()
    }
    inexact = []
    for copy in (node for node in nodes.values() if node.lag):
        used = tables[copy.of][max(o for o in tables[copy.of] if o <= deepest - copy.lag)]
        own = _over(used.parents, copy, shifted(copy), nodes, shares)
        if not set(shifted(copy)) <= set(used.parents) or not same_table(own, used.table):
            inexact.append(present[copy.of].title)
    if inexact:
        message = (
            f"GeNIe's first slices only come near the start of {listing(dict.fromkeys(inexact))}"
        )
        warn(message, "the steps themselves are exact, and msbnc restores the start")
    later = [
        (
            order,
            replace(node, parents=tuple(nodes[p].of for p in node.parents if lag_of(p) == order)),
        )
        for orders in tables.values()
        for order, node in orders.items()
        if order
    ]
    early = (node.table for orders in tables.values() for node in list(orders.values())[:-1])
    note = {
        "digest": digest(early),
        "copies": [
            {"of": n.of, "lag": n.lag, "parents": n.parents, "table": n.table, "note": n.note}
            for n in nodes.values()
            if n.lag
        ],
        "parents": {name: node.parents for name, node in present.items() if len(tables[name]) > 1},
    }
    first = replace(network, nodes={name: orders[0] for name, orders in tables.items()})
    return Plate(first, outside, later, notes.encode(note))


def digest(tables: Iterable[Floats]) -> str:
    """Of five digits of each cell, which any editor keeps."""
    text = " ".join(f"{cell:.5g}" for table in tables for cell in table.ravel().tolist())
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _moved(node: ExportedNode, steps: int) -> str:
    return lagged_name(node.of, node.lag - steps)


def _over(
    wanted: Sequence[str],
    node: ExportedNode,
    aliases: Sequence[str],
    nodes: Mapping[str, ExportedNode],
    shares: Mapping[str, Floats],
) -> Floats:
    """A node's table over the wanted parents. It is averaged over its others, one by one."""
    table = node.table.reshape(*(len(nodes[parent].states) for parent in node.parents), -1)
    axes = list(aliases)
    for parent, alias in zip(node.parents, aliases, strict=True):
        if alias not in wanted:
            table = np.tensordot(shares[parent], table, (0, axes.index(alias)))
            axes.remove(alias)
    table = table.transpose([*(axes.index(name) for name in wanted if name in axes), -1])
    sizes = [len(nodes[name].states) for name in wanted]
    narrow = [size if name in axes else 1 for name, size in zip(wanted, sizes, strict=True)]
    spread = np.broadcast_to(table.reshape(*narrow, -1), (*sizes, len(node.states)))
    return spread.reshape(-1, len(node.states))
