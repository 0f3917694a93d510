"""GeNIe's temporal plate as variables and their earlier copies. See `exchange/plates.py`."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np

from msbnlang.diagnostics import refuse, warn
from msbnlang.formats.exchange import notes
from msbnlang.formats.exchange.plates import StartNote, digest
from msbnlang.formats.exchange.restoring import NotedBuilder
from msbnlang.formats.readers.numerals import numbers
from msbnlang.formats.readers.safe_xml import Element
from msbnlang.model.variable import lagged_name

Define = Callable[[NotedBuilder, str, Element], None]
_Orders = dict[int, Element]
"""A node's definitions, by the furthest lag that each reads."""


def parents_of(element: Element) -> list[str]:
    return " ".join(element.texts("parents")).split()


def read_plate(
    builder: NotedBuilder, nodes: Mapping[str, Element], root: Element, note: str, define: Define
) -> None:
    """Give the declared nodes their parents and tables, and add the copies that those need."""
    definitions = _definitions(builder, nodes, root)
    deepest = max(max(orders) for orders in definitions.values())
    start = _noted_start(note, definitions, root)
    for copy in start.copies:
        builder.declare_copy(copy.of, copy.lag, copy.note, root)
    for copy in start.copies:
        name = builder.connect(lagged_name(copy.of, copy.lag), copy.parents, root)
        builder.set_table(name, np.array([cell for row in copy.table for cell in row]), root)
    pending = [(name, 0) for name in nodes]
    for name, lag in pending:
        orders = [order for order in definitions[name] if order <= deepest - lag]
        element, parents = definitions[name][orders[-1]], []
        for order in orders:
            for listed in parents_of(definitions[name][order]):
                parent = builder.variable(listed, element).name
                earlier = lag + order if _is_on_plate(nodes.get(parent)) else 0
                parents.append(lagged_name(parent, earlier))
                if parents[-1] not in builder.variables:
                    builder.declare_copy(parent, earlier, "", element)
                    pending.append((parent, earlier))
        define(builder, builder.connect(lagged_name(name, lag), parents, element), element)
        if sorted(start.parents.get(name, ())) == sorted(parents) and not lag:
            builder.reorder_parents(name, start.parents.get(name, ()))


def _is_on_plate(node: Element | None) -> bool:
    return node is not None and node.get("dynamic") == "plate"


def _definitions(
    builder: NotedBuilder, nodes: Mapping[str, Element], root: Element
) -> dict[str, _Orders]:
    for name, node in nodes.items():
        if (kind := node.get("dynamic", "plate")) != "plate":
            message = f"`{name}` is an initial or terminal condition ({kind}), which cannot be read"
            raise refuse(message, "move it onto the plate, or unroll the network in GeNIe", node)
    definitions = {name: {0: node} for name, node in nodes.items()}
    for element in root.children("dynamic/*"):
        name, order = builder.variable(element.attribute("id"), element).name, element.get("order")
        if not (order.isdecimal() and len(order) < 7) or int(order) in definitions[name]:
            message = f"each temporal definition of `{name}` needs its own `order`, from 1"
            raise refuse(message, at=element)
        for member in (name, *(builder.variable(p, element).name for p in parents_of(element))):
            if not _is_on_plate(nodes[member]):
                raise refuse(f"`{member}` has an arc across time, but is off the plate", at=element)
        definitions[name][int(order)] = element
    return {name: dict(sorted(orders.items())) for name, orders in definitions.items()}


def _noted_start(note: str, definitions: Mapping[str, _Orders], root: Element) -> StartNote:
    start = notes.decode(note, StartNote, root)
    early = (
        numbers(element.text("probabilities"), element)
        for orders in definitions.values()
        for element in list(orders.values())[:-1]
    )
    if start.copies and start.digest != digest(early):
        warn(
            "the first slices have changed since msbnc wrote them, and now give the start", at=root
        )
        return StartNote(parents=start.parents)
    return start
