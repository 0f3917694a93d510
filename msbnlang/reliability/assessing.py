"""The whole assessment of a failure, part by part."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from msbnlang.inference.conflict import impossible
from msbnlang.inference.diagrams.construction import BeyondDiagrams
from msbnlang.inference.diagrams.fault_tree import FaultTree
from msbnlang.inference.diagrams.logic import is_fault_tree
from msbnlang.inference.forest import TooWide
from msbnlang.inference.numbered import ancestral
from msbnlang.inference.solvers import Solver, States, solver_for
from msbnlang.model.assessment import Assessment
from msbnlang.model.network import Network
from msbnlang.model.replicates import rests_on_records
from msbnlang.reliability import diagnosis
from msbnlang.reliability.cut_sets import minimal_cut_sets
from msbnlang.reliability.directions import with_direction_ranges
from msbnlang.reliability.importance import effects_of, with_observed_causes
from msbnlang.reliability.uncertainty import with_intervals
from msbnlang.reliability.wording import conclusion


def assess_failure(
    network: Network,
    failure: States,
    given: States,
    per: str | None,
    cut_sets: int,
    bootstrap: int | None,
    seed: int,
) -> Assessment:
    relevant = ancestral(network, [*failure, *given])
    try:
        solver = solver_for(relevant)
    except TooWide as refusal:
        help = (
            "assess a failure with fewer causes, or estimate this one by a `query` with `samples`"
        )
        raise TooWide(replace(refusal.diagnostics[0], help=help)) from None
    if solver.log_evidence(given) == -math.inf:
        raise impossible(relevant, given)
    effects = replace(effects_of(relevant, solver, failure, given), network=network)
    result = Assessment(
        failure,
        effects.probability,
        per or _basis(relevant),
        given,
        drivers=tuple(effects.drivers()),
        fixes=tuple(with_observed_causes(effects, solver, failure, given).fixes()),
    )
    if result.probability:
        result = _with_diagnosis(result, network, solver if relevant is network else None)
        result = _with_cut_sets(result, relevant, solver, cut_sets)
        result = with_direction_ranges(result, network, effects)
    if bootstrap != 0 and rests_on_records(network):
        result = with_intervals(result, network, bootstrap, seed)
    elif rests_on_records(network):
        result = replace(result, digits=2)
    return replace(result, conclusion=conclusion(result))


def _basis(network: Network) -> str:
    if rests_on_records(network):
        return "row of the records"
    gates = (node.gate for node in network.nodes.values())
    times = {gate.time for gate in gates if gate and gate.kind == "exponential"}
    if len(times) == 1:
        return f"mission time of {times.pop():,g} (in the rates' unit of time)"
    return "mission" if times else "period or demand that the model's tables describe"


def _with_diagnosis(result: Assessment, network: Network, solver: Solver | None) -> Assessment:
    """Symptoms count here too, so this needs the whole network, which may be the wider."""
    failure, given, notes = result.failure, result.given, list(result.notes)
    with _unless_too_large("The inspections and the explanation are", notes):
        solver = solver or solver_for(network)
        worth = diagnosis.inspections(network, solver, failure, given, result.probability)
        result = replace(result, inspections=tuple(worth))
        with _unless_too_large("The explanation is", notes):
            scenario = diagnosis.explanation(network, solver, failure, given)
            result = replace(result, explanation=scenario)
    return replace(result, notes=tuple(notes))


def _with_cut_sets(result: Assessment, network: Network, solver: Solver, most: int) -> Assessment:
    notes = list(result.notes)
    if isinstance(solver, FaultTree):
        notes.append("This tree is wide, so its events are ranked, but not its gates.")
    if is_fault_tree(cone := ancestral(network, result.failure)):
        with _unless_too_large("The minimal cut sets are", notes):
            tree = solver if isinstance(solver, FaultTree) else FaultTree(cone)
            result = replace(result, cut_sets=minimal_cut_sets(tree, result.failure, most))
            if not result.cut_sets:
                notes.append("The failure rests on a negation, so it has no minimal cut sets.")
    return replace(result, notes=tuple(notes))


@contextmanager
def _unless_too_large(parts: str, notes: list[str]) -> Iterator[None]:
    try:
        yield
    except (TooWide, BeyondDiagrams) as refusal:
        notes.append(f"{parts} left out: {refusal.diagnostics[0].message}.")
