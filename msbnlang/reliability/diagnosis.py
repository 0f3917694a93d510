"""How a failure most probably comes about, and where to look next."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from msbnlang.inference.diagrams.logic import is_logical
from msbnlang.inference.solvers import Solver, States
from msbnlang.model.assessment import Inspection, Scenario
from msbnlang.model.network import Network

_LEAST_SHARE = 1e-9


def explanation(network: Network, solver: Solver, failure: States, given: States) -> Scenario:
    best = solver.explain({**given, **failure})
    usual = solver.marginals(_unobserved(network, failure, given), given)
    unusual = [
        name
        for name, chances in usual.items()
        if chances[network.variables[name].states.index(best.states[name])] < chances.max()
    ]
    return Scenario(best.states, best.probability, tuple(unusual))


def inspections(
    network: Network, solver: Solver, failure: States, given: States, probability: float
) -> list[Inspection]:
    """By mutual information with the failure. Here a symptom may well come first."""
    if not 0 < probability < 1:
        return []
    names = [n for n in _unobserved(network, failure, given) if not network.variables[n].hidden]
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


def _unobserved(network: Network, failure: States, given: States) -> list[str]:
    return [
        name
        for name, node in network.nodes.items()
        if name not in failure and name not in given and not is_logical(node)
    ]


def _information(joint: NDArray[np.float64]) -> float:
    """The mutual information of rows and columns, in bits."""
    rows, columns = np.nonzero(joint)
    cells = joint[rows, columns]
    return float(cells @ np.log2(cells / joint.sum(axis=1)[rows] / joint.sum(axis=0)[columns]))
