"""pgmpy's discrete networks and bare DAGs. Our notes travel as attributes called `msbn`."""

from __future__ import annotations

from typing import Any

import numpy as np
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork

from msbnlang.diagnostics import refuse
from msbnlang.formats.exchange.exporting import export
from msbnlang.formats.exchange.notes import PROPERTY
from msbnlang.formats.exchange.restoring import NotedBuilder
from msbnlang.formats.exchange.safe_names import ANY_NAME, Dialect
from msbnlang.formats.readers.builder import unmodelled
from msbnlang.model.network import Network
from msbnlang.model.variable import Variable

_DIALECT = Dialect("pgmpy", ANY_NAME, ANY_NAME, is_file=False)


def from_network(network: Network) -> Any:
    exported = export(network, network.name, _DIALECT)
    model = DiscreteBayesianNetwork()
    model.graph.update({"name": exported.name, PROPERTY: exported.note})
    model.add_nodes_from(exported.nodes)
    for name, node in exported.nodes.items():
        model.nodes[name][PROPERTY] = node.note
        model.add_edges_from((parent, name) for parent in node.parents)
        states = {member: list(exported.nodes[member].states) for member in (name, *node.parents)}
        sizes = [len(states[parent]) for parent in node.parents]
        model.add_cpds(
            TabularCPD(name, len(node.states), node.table.T, node.parents, sizes, states)
        )
    return model


def to_network(model: Any) -> Network:
    """A variable that no CPD mentions is taken to be `no` or `yes`."""
    if not hasattr(model, "predecessors"):
        raise refuse(f"a pgmpy `{type(model).__name__}` is not a Bayesian network")
    cpds = {cpd.variable: cpd for cpd in getattr(model, "cpds", ())}
    for name in [name for name, cpd in cpds.items() if not isinstance(cpd, TabularCPD)]:
        raise unmodelled(name, "continuous", None)
    states = {name: listed for cpd in cpds.values() for name, listed in cpd.state_names.items()}
    states |= {name: cpd.state_names[name] for name, cpd in cpds.items()}
    builder = NotedBuilder()
    for node, attributes in model.nodes(data=True):
        variable = Variable(str(node), tuple(map(str, states.get(node, ("no", "yes")))))
        builder.declare_noted(variable, attributes.get(PROPERTY, ""), None)
    for node in model:
        parents = cpds[node].variables[1:] if node in cpds else list(model.predecessors(node))
        if set(parents) != set(model.predecessors(node)):
            raise refuse(f"the CPD of `{node}` is not conditioned on its parents in the graph")
        name = builder.connect(str(node), [str(parent) for parent in parents], None)
        if node in cpds:
            builder.set_table(name, _table(cpds[node], states), None)
    return builder.restore(str(model.name or ""), "", model.graph.get(PROPERTY, ""), None)


def _table(cpd: Any, states: dict[Any, list[Any]]) -> Any:
    """Each CPD lists its parents' states in an order of its own."""
    values = np.asarray(cpd.values, np.float64)
    for axis, member in enumerate(cpd.variables):
        listed = cpd.state_names[member]
        if set(listed) != set(states[member]):
            raise refuse(f"the CPD of `{cpd.variable}` gives `{member}` other states than its own")
        values = values.take([listed.index(state) for state in states[member]], axis)
    return np.moveaxis(values, 0, -1)
