"""The whole assessment of a failure, part by part."""

from __future__ import annotations

import math
from dataclasses import replace

from msbnlang.inference.conflict import impossible
from msbnlang.inference.diagrams.fault_tree import FaultTree
from msbnlang.inference.diagrams.logic import is_fault_tree
from msbnlang.inference.dynamic.long_run import long_run
from msbnlang.inference.dynamic.transition import earlier_copies
from msbnlang.inference.junction.forest import TooWide
from msbnlang.inference.numbered import ancestral
from msbnlang.inference.solvers import Solver, States, solver_for, sweeper_for
from msbnlang.inference.support import support_notes
from msbnlang.model.network import Network
from msbnlang.model.psa.deviates import timed_events
from msbnlang.model.psa.expressions import mission_time
from msbnlang.model.results.assessment import Assessment
from msbnlang.model.text.phrases import step_name
from msbnlang.model.uncertainty.replicates import rests_on_records
from msbnlang.reliability import diagnosis
from msbnlang.reliability.cut_sets import minimal_cut_sets
from msbnlang.reliability.directions import Orientations
from msbnlang.reliability.evidence import false_causes, suspects, with_evidence
from msbnlang.reliability.importance import steady_effects
from msbnlang.reliability.omissions import left_out_if_refused
from msbnlang.reliability.safety import any_of, with_safety_parts
from msbnlang.reliability.steady import bearing_on, episodes
from msbnlang.reliability.uncertainty import with_intervals
from msbnlang.reliability.verdict import conclusion, verdict


def assess_failure(
    network: Network,
    failure: States,
    given: States,
    per: str | None,
    cut_sets: int,
    bootstrap: int | None,
    seed: int,
    of_any: bool = False,
) -> Assessment:
    asked = failure
    network, failure = any_of(network, failure) if of_any else (network, failure)
    relevant = bearing_on(network, [*failure, *given])
    steady = long_run(relevant)
    solver = _solver(steady)
    if solver.log_evidence(given) == -math.inf:
        raise impossible(steady, given)
    effects = replace(steady_effects(relevant, steady, solver, failure, given), network=network)
    effects = effects.without(false_causes(network, failure))
    result = Assessment(
        failure,
        effects.probability,
        per or basis(network, relevant),
        given,
        drivers=tuple(effects.drivers()),
        fixes=tuple(effects.fixes()),
        episodes=episodes(network, failure) if earlier_copies(relevant) else None,
        digits=2 if rests_on_records(network) else 4,
    )
    orientations = None
    if result.probability:
        result = _with_diagnosis(result, network, steady, solver if relevant is network else None)
        result = _with_cut_sets(result, steady, solver, cut_sets)
        orientations = Orientations(result, network, effects)
        result = orientations.with_ranges(result)
    result = with_safety_parts(result, network, steady, solver, bootstrap, seed)
    result = with_evidence(result, network)
    if bootstrap != 0 and rests_on_records(network):
        result = with_intervals(result, network, bootstrap, seed)
        result = orientations.with_sampling_error(result, seed) if orientations else result
    if not result.main_driver:
        result = replace(result, drivers=(*result.drivers, *suspects(result, network)))
    if rests_on_records(network):
        thin = support_notes(steady, list(failure), given)
        result = replace(result, notes=(*result.notes, *thin))
    result = replace(result, failure=asked, any_of=of_any)
    parts = verdict(result, network)
    return replace(result, verdict=parts, conclusion=conclusion(parts))


def _solver(network: Network) -> Solver:
    try:
        return solver_for(network)
    except TooWide as refusal:
        help = (
            "assess a failure with fewer causes, or estimate this one by a `query` with `samples`"
        )
        raise TooWide(replace(refusal.diagnostics[0], help=help)) from None


def basis(whole: Network, network: Network) -> str:
    """What a failure's probability is per. `network` is the part that bears on it."""
    if whole.timeline or earlier_copies(whole):
        return step_name(whole)
    if rests_on_records(network):
        return "row of the records"
    if not timed_events(network):
        return "period or demand that the model's tables describe"
    time = mission_time(network)
    return f"mission time of {time:,g} (in the rates' unit of time)" if time else "mission"


def _with_diagnosis(
    result: Assessment, network: Network, steady: Network, solver: Solver | None
) -> Assessment:
    """Symptoms count here too, so this needs the whole network, which may be the wider."""
    failure, given, notes = result.failure, result.given, list(result.notes)
    with left_out_if_refused("The inspections and the explanation are", notes):
        if earlier_copies(network) and rests_on_records(network):
            # The copies that bear only on symptoms keep their frequencies in the records.
            network = Network({**network.nodes, **steady.nodes})
        else:
            network = long_run(network)
        solver = solver or solver_for(network)
        worth = diagnosis.inspections(network, solver, failure, given, result.probability)
        result = replace(result, inspections=tuple(worth))
        with left_out_if_refused("The explanation is", notes):
            scenario = diagnosis.explanation(network, solver, failure, given)
            result = replace(result, explanation=scenario)
    return replace(result, notes=tuple(notes))


def _with_cut_sets(result: Assessment, network: Network, solver: Solver, most: int) -> Assessment:
    notes = list(result.notes)
    if isinstance(solver, FaultTree):
        notes.append("This tree is wide, so its events are ranked, but not its gates.")
    if is_fault_tree(cone := ancestral(network, result.failure)):
        with left_out_if_refused("The minimal cut sets are", notes):
            kept = sweeper_for(network, solver)
            tree = kept if isinstance(kept, FaultTree) else FaultTree(cone)
            result = replace(result, cut_sets=minimal_cut_sets(tree, result.failure, most))
            if not result.cut_sets:
                notes.append("The failure rests on a negation, so it has no minimal cut sets.")
    return replace(result, notes=tuple(notes))
