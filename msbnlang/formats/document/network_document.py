"""A network as the keys of `msbn/1`, and back."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import msgspec
import numpy as np

from msbnlang.diagnostics import Source, counted, refuse
from msbnlang.formats.document import entries
from msbnlang.formats.document.gate_entries import gate_entry, gated
from msbnlang.formats.document.json_text import JsonPlace, parse_json
from msbnlang.formats.document.safety_entry import with_safety
from msbnlang.formats.readers.builder import NetworkBuilder
from msbnlang.formats.writers import tables
from msbnlang.model.network import Gate, Network, Node
from msbnlang.model.psa.safety import SafetyModel
from msbnlang.model.time.timeline import Timeline
from msbnlang.model.variable import Variable


def network_document(network: Network) -> dict[str, Any]:
    tables.check_size(network)
    sectioning = network.sectioning
    document: dict[str, Any] = {"description": network.description} if network.description else {}
    document["variables"] = [_variable_entry(network, node) for node in network.nodes.values()]
    document["subnets"] = _subnet_entries(network)
    document["hyperlinks"] = [
        {
            "between": link,
            "interface": [v for v in sectioning.interface(*link) if v in network.nodes],
        }
        for link in sectioning.hyperlinks
    ]
    document |= entries.bounds_entry(sectioning)
    parts = {"timeline": network.timeline, "safety": network.safety, "learning": network.learning}
    return document | {key: part for key, part in parts.items() if part}


def _variable_entry(network: Network, node: Node) -> dict[str, Any]:
    variable = node.variable
    optional = {
        "gate": node.gate and gate_entry(node.gate),
        "support": node.support is not None and node.support.tolist(),
    }
    return {
        "name": variable.name,
        "states": variable.states,
        "parents": node.parents,
        "table": tables.written_table(network, variable.name),
        **entries.stated(variable),
        **{key: value for key, value in optional.items() if value},
    }


def _subnet_entries(network: Network) -> list[dict[str, Any]]:
    sectioning, parents = network.sectioning, network.parents
    if not sectioning:
        return []
    owners = {name: sectioning.owner((name, *above)) for name, above in parents.items()}
    subnets = []
    for subnet, listed in sectioning.subnets.items():
        held = [name for name in listed if name in parents]
        members = sectioning.members[subnet]
        arcs = [(parent, name) for name in held for parent in parents[name] if parent in members]
        owns = [name for name in held if owners[name] == subnet]
        subnets.append({"name": subnet, "variables": held, "arcs": arcs, "owns": owns})
    return subnets


class _VariableEntry(msgspec.Struct):
    """A variable's keys beyond the fields of `Variable`."""

    name: str
    parents: list[str] = []
    table: list[list[float]] | None = None
    gate: Gate | None = None
    support: list[float] | None = None


class _NetworkEntry(entries.SectioningEntry):
    variables: list[_VariableEntry]
    name: str = ""
    description: str = ""
    timeline: Timeline | None = None
    safety: SafetyModel | None = None
    learning: dict[str, Any] | None = None


def read_document(source: Source) -> Network:
    place = partial(JsonPlace, source)
    document = parse_json(source.text, source)
    _check_heading(document, source)
    entry = entries.typed(document, _NetworkEntry, place)
    places = [place(f".variables[{index}]") for index in range(len(entry.variables))]
    builder = NetworkBuilder()
    variables = entries.typed(
        document["variables"], list[Variable], lambda path: place(f".variables{path}")
    )
    for item, variable, at in zip(entry.variables, variables, places, strict=True):
        item.name = builder.declare(variable, at)
    for item, at in zip(entry.variables, places, strict=True):
        builder.connect(item.name, item.parents, at)
        if item.table is not None:
            _set_table(builder, item.name, item.table, place(f"{at.path}.table"))
    network = builder.build(entry.name, entry.description, place(""))
    nodes = {
        item.name: _completed(network, item, at)
        for item, at in zip(entry.variables, places, strict=True)
    }
    network = entries.timed(replace(network, nodes=nodes), entry.timeline, place(".variables"))
    if entry.safety:
        network = with_safety(network, entry.safety, place(".safety"))
    if entry.learning:
        learning = entries.learning_from(entry.learning, lambda path: place(f".learning{path}"))
        network = replace(network, learning=learning)
    return entries.sectioned(network, entry, place(".subnets"))


def _check_heading(document: Any, source: Source) -> None:
    heading = document if isinstance(document, dict) else {}
    if heading.get("format") != "msbn/1":
        newer = str(heading.get("format")).startswith("msbn/")
        raise refuse(
            'this is not a file with `"format": "msbn/1"`',
            "upgrade msbnlang" if newer else "only JSON that `msbnc` wrote can be read",
            JsonPlace(source, ".format"),
        )
    if heading.get("kind") != "network":
        message = f"this file holds a result of kind `{heading.get('kind')}`, not a network"
        raise refuse(message, at=JsonPlace(source, ".kind"))


def _set_table(builder: NetworkBuilder, name: str, rows: list[list[float]], at: JsonPlace) -> None:
    def row_at(index: int) -> JsonPlace:
        return JsonPlace(at.source, f"{at.path}[{index}]")

    columns = len(builder.variables[name].states)
    for index, row in enumerate(rows):
        if len(row) != columns:
            message = f"this row of `{name}` has {counted(len(row), 'number')}, not {columns}"
            raise refuse(message, "it needs one for each state", row_at(index))
    builder.set_table(name, np.array(rows, np.float64), at, row_at)


def _completed(network: Network, item: _VariableEntry, at: JsonPlace) -> Node:
    node = network.nodes[item.name]
    if item.gate:
        table, node = node.table, gated(network, item.name, item.gate, at)
        expected = tables.written_table(tables.family_of(network, node), item.name)
        if table is not None and not tables.same_table(table, expected):
            message = f"the `table` of `{item.name}` is not what its `gate` gives"
            raise refuse(message, "remove one of the two", at)
    return node if item.support is None else entries.supported(node, item.support, at)
