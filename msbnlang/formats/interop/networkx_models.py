"""networkx: the keys of our JSON, as attributes of a graph and of its nodes."""

from __future__ import annotations

from dataclasses import fields
from pathlib import Path
from typing import Any

import networkx

from msbnlang.diagnostics import Source, refuse
from msbnlang.formats.document.json_text import laid_out, parse_json
from msbnlang.formats.document.network_document import network_document, read_document
from msbnlang.model.network import Network
from msbnlang.model.variable import Variable

_NODE_KEYS = {"table", "gate", "support", *(field.name for field in fields(Variable))}
_GRAPH_KEYS = (
    "description", "subnets", "hyperlinks", "max_degree", "max_interface", "timeline", "learning",
    "safety",
)  # fmt: skip
_ORIGIN = Path("<networkx graph>")


def from_network(network: Network) -> Any:
    document = parse_json(laid_out(network_document(network)), Source(_ORIGIN))
    variables = document.pop("variables")
    graph: Any = networkx.DiGraph(name=network.name, **document)
    graph.add_nodes_from((variable.pop("name"), variable) for variable in variables)
    graph.add_edges_from(network.arcs)
    return graph


def to_network(graph: Any) -> Network:
    """A node with no `states` is taken to be `no` or `yes`."""
    if not graph.is_directed():
        raise refuse("this graph is undirected", "give a `networkx.DiGraph`")
    document = {
        "format": "msbn/1",
        "kind": "network",
        "name": str(graph.name),
        "variables": [_variable(graph, node) for node in graph],
        **{key: graph.graph[key] for key in _GRAPH_KEYS if key in graph.graph},
    }
    return read_document(Source(_ORIGIN, laid_out(document)))


def _variable(graph: Any, node: Any) -> dict[str, Any]:
    attributes = graph.nodes[node]
    parents = list(graph.predecessors(node))
    # Copying a graph can reorder its edges, but a table's rows follow the parents as they were.
    recorded = attributes.get("parents", parents)
    if set(recorded) != set(parents) and attributes.get("table") is not None:
        message = f"the edges into `{node}` are no longer the `parents` of its `table`"
        raise refuse(message, "set its `table` to None, or update both")
    return {
        **{key: value for key, value in attributes.items() if key in _NODE_KEYS},
        "name": str(node),
        "states": [str(state) for state in attributes.get("states", ("no", "yes"))],
        "parents": [
            str(parent) for parent in (recorded if set(recorded) == set(parents) else parents)
        ],
    }
