"""How a failure most probably comes about, and where to look next."""

from __future__ import annotations

import numpy as np

from msbnlang.arrays import Floats
from msbnlang.inference.diagrams.logic import is_logical
from msbnlang.inference.solvers import Solver
from msbnlang.model.evidence import Evidence
from msbnlang.model.network import Network
from msbnlang.model.results.assessment import Inspection, Scenario

_LEAST_SHARE = 1e-9


def explanation(network: Network, solver: Solver, failure: Evidence, given: Evidence) -> Scenario:
    best = solver.explain({**given, **failure})
    usual = solver.marginals(_unobserved(network, failure, given), given)
    unusual = [
        name
        for name, chances in usual.items()
        if chances[network.variables[name].states.index(best.states[name])] < chances.max()
    ]
    return Scenario(best.states, best.probability, tuple(unusual))


def inspections(
    network: Network, solver: Solver, failure: Evidence, given: Evidence, probability: float
) -> list[Inspection]:
    """By mutual information with the failure. Here a symptom may well come first."""
    if not 0 < probability < 1:
        return []
    unobserved = map(network.variables.__getitem__, _unobserved(network, failure, given))
    names = [variable.name for variable in unobserved if not (variable.hidden or variable.lag)]
    usual, failing = solver.marginals(names, given), solver.marginals(names, {**given, **failure})
    outcomes = np.array([probability, 1 - probability])
    uncertainty = _information(np.diag(outcomes))
    found = []
    for name in names:
        failed = probability * failing[name]
        bits = _information(np.array([failed, np.maximum(usual[name] - failed, 0)]))
        if bits > _LEAST_SHARE * uncertainty:
            found.append(Inspection(name, bits, min(bits / uncertainty, 1.0)))
    return sorted(found, key=lambda item: (-round(item.share, 10), item.variable))


def _unobserved(network: Network, failure: Evidence, given: Evidence) -> list[str]:
    return [
        name
        for name, node in network.nodes.items()
        if name not in failure and name not in given and not is_logical(node)
        if not (node.variable.context or node.variable.of in failure)
    ]


def _information(joint: Floats) -> float:
    """The mutual information of rows and columns, in bits."""
    rows, columns = np.nonzero(joint)
    cells = joint[rows, columns]
    return float(cells @ np.log2(cells / joint.sum(axis=1)[rows] / joint.sum(axis=0)[columns]))
