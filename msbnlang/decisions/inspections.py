"""What it is worth to see a variable before choosing: Howard's value of perfect information."""

from __future__ import annotations

import math
from dataclasses import replace

from msbnlang import progress
from msbnlang.decisions.risks import DecisionProblem, risks_of
from msbnlang.decisions.search import ROUNDING, Plans, best_plans
from msbnlang.inference.diagrams.logic import is_logical
from msbnlang.inference.numbered import ancestral
from msbnlang.inference.solvers import solver_for
from msbnlang.model.graphs.walks import parents_first
from msbnlang.model.results.decision import Decision, InspectionValue
from msbnlang.reliability.diagnosis import inspections

_MOST_INSPECTIONS = 20
_SHARE_OF_EFFORT = 32
"""Each state of each variable has a search of its own, so each gets only a part of the effort."""


def inspection_values(decision: Decision, problem: DecisionProblem, known: Plans) -> Decision:
    """`known` are good plans to start each search from."""
    names, notes, found = _candidates(problem, decision.baseline.probability), [], []
    if len(names) > _MOST_INSPECTIONS:
        notes.append(f"Only the {_MOST_INSPECTIONS} most telling inspections are priced.")
    proved = True
    for name in progress.track(names[:_MOST_INSPECTIONS], "Pricing inspections"):
        value, is_exact = _value(problem, name, known, decision.best.expected_loss)
        found.append(value)
        proved &= is_exact
    if not proved:
        notes.append("An inspection may be worth more than is given: not every plan was tried.")
    found.sort(key=lambda item: (-item.value, item.variable))
    return replace(decision, inspections=tuple(found), notes=(*decision.notes, *notes))


def _candidates(problem: DecisionProblem, probability: float) -> list[str]:
    """The most telling first. What follows the failure comes too late to act on."""
    network, too_late = problem.network, set(problem.failure)
    for name in parents_first(network.parents):
        if not too_late.isdisjoint(network.parents[name]):
            too_late.add(name)
    names = [
        name
        for name, node in network.nodes.items()
        if name not in too_late and name not in problem.given and not is_logical(node)
        if not (node.variable.hidden or node.variable.lag or node.variable.context)
    ]
    if len(names) <= _MOST_INSPECTIONS:
        return names
    failure, given = problem.failure, problem.given
    early = ancestral(network, [*names, *failure, *given])
    telling = inspections(early, solver_for(early, whole=False), failure, given, probability)
    return [item.variable for item in telling if item.variable in names]


def _value(
    problem: DecisionProblem, name: str, known: Plans, blind: float
) -> tuple[InspectionValue, bool]:
    part = ancestral(problem.network, [name, *problem.given])
    chances = solver_for(part, whole=False).marginals([name], problem.given)[name]
    plans, losses, proved = {}, [], True
    for state, chance in zip(part.variables[name].states, chances.tolist(), strict=True):
        if chance:
            risks = risks_of(replace(problem, given={**problem.given, name: state}))
            found = best_plans(
                problem.choices,
                risks.losses,
                max(risks.effort // _SHARE_OF_EFFORT, min(risks.effort, 2**10)),
                known,
            )
            plans[state] = problem.names(found.plans[-1])
            losses.append(chance * (found.plans[-1] @ problem.choices.costs + found.risks[-1]))
            proved &= found.proved
    value = blind - math.fsum(losses)
    return InspectionValue(name, value if value > 10 * ROUNDING * blind else 0.0, plans), proved
