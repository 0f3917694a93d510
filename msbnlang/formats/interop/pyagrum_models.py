"""pyAgrum's `BayesNet`. Our notes travel as its properties."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyagrum

from msbnlang.diagnostics import refuse
from msbnlang.formats.exchange.exporting import export
from msbnlang.formats.exchange.notes import PROPERTY
from msbnlang.formats.exchange.restoring import NotedBuilder
from msbnlang.formats.exchange.safe_names import ANY_NAME, Dialect
from msbnlang.model.network import Network
from msbnlang.model.variable import Variable

_DIALECT = Dialect("pyAgrum", ANY_NAME, ANY_NAME, holds_descriptions=True, is_file=False)


def from_network(network: Network) -> Any:
    exported = export(network, network.name, _DIALECT)
    model = pyagrum.BayesNet(exported.name)
    notes = {f"{PROPERTY}.{name}": node.note for name, node in exported.nodes.items()}
    for key, text in {"description": network.description, PROPERTY: exported.note, **notes}.items():
        if text:
            model.setProperty(key, text)
    for name, node in exported.nodes.items():
        model.add(pyagrum.LabelizedVariable(name, node.description, list(node.states)))
    for name, node in exported.nodes.items():
        # In a tensor, the variable that was added first varies fastest.
        for parent in reversed(node.parents):
            model.addArc(parent, name)
        model.cpt(name).fillWith(node.table.ravel().tolist())
    return model


def to_network(model: Any) -> Network:
    if not isinstance(model, pyagrum.BayesNet):
        raise refuse(f"a pyAgrum `{type(model).__name__}` is not a `BayesNet`")
    properties = {key: model.property(key) for key in model.properties()}
    variables = [model.variable(node) for node in sorted(model.nodes())]
    builder = NotedBuilder()
    for variable in variables:
        name, description = variable.name(), variable.description()
        ours = Variable(
            name,
            tuple(variable.labels()),
            _cuts(variable),
            "" if description == name else description,
        )
        builder.declare_noted(ours, properties.get(f"{PROPERTY}.{name}", ""), None)
    for variable in variables:
        tensor = model.cpt(variable.name())
        name = builder.connect(variable.name(), tensor.names[:0:-1], None)
        # A table that was never filled in holds zeros.
        if (values := np.array(tensor.toarray(), np.float64)).any():
            builder.set_table(name, values, None)
    name, description, note = (properties.get(key, "") for key in ("name", "description", PROPERTY))
    return builder.restore(name, description, note, None)


def _cuts(variable: Any) -> tuple[float, ...]:
    if variable.varType() != pyagrum.VarType_DISCRETIZED:
        return ()
    return tuple(variable.asDiscretizedVar().ticks()[1:-1])
