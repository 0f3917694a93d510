"""The parts of an assessment that come from a safety model: groups, deviates, time and trees."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from msbnlang.arrays import Floats
from msbnlang.diagnostics import counted
from msbnlang.inference.diagrams.fault_tree import FaultTree
from msbnlang.inference.sequences import solved_event_trees
from msbnlang.inference.solvers import Solver, States, sweeper_for
from msbnlang.model.gates import table_of
from msbnlang.model.network import Gate, GateInput, Network, Node
from msbnlang.model.psa.deviates import (
    EventTables,
    drawn_tables,
    tables_at,
    timed_events,
    uncertain_events,
)
from msbnlang.model.psa.expressions import mission_time
from msbnlang.model.psa.safety import CommonCause, CurvePoint, EventTree
from msbnlang.model.results.assessment import Assessment, Uncertainty
from msbnlang.model.sectioning import Sectioning
from msbnlang.model.table import Table
from msbnlang.model.uncertainty.intervals import LEVEL
from msbnlang.model.variable import Variable
from msbnlang.reliability.importance import Effects
from msbnlang.reliability.omissions import left_out_if_refused

_USUAL_DRAWS, _FEWEST_DRAWS = 10_000, 1_000
_USUAL_WORK = 10**10
"""A diagram so large that the usual draws would cost more cells gets fewer of them."""
_TIMES = 101

Chance = Callable[[EventTables, int], Floats]
"""The failure's probability under each of so many sets of tables."""


def any_of(network: Network, failure: States) -> tuple[Network, States]:
    """The network with a gate that is on if any of these states holds, and that as the failure."""
    name = " or ".join(f"{each} = {state}" for each, state in failure.items())
    gate = Gate("or", "yes", tuple(GateInput(*finding) for finding in failure.items()))
    node = Node(Variable(name, ("no", "yes"), hidden=True), gate.parents, gate=gate)
    if recipe := network.recipe:
        recipe = replace(
            recipe,
            repeat=partial(_relearned, recipe.repeat, failure),
            replicates=tuple(any_of(replicate, failure)[0] for replicate in recipe.replicates),
        )
    nodes = {**network.nodes, name: node}
    return replace(network, nodes=nodes, sectioning=Sectioning(), recipe=recipe), {name: "yes"}


def _relearned(repeat: Callable[[Table], Network], failure: States, records: Table) -> Network:
    return any_of(repeat(records), failure)[0]


def with_safety_parts(
    result: Assessment,
    network: Network,
    relevant: Network,
    solver: Solver,
    draws: int | None,
    seed: int,
) -> Assessment:
    """`solver` is that of `relevant`, the part of the network that bears on the result."""
    both = {**result.given, **result.failure}
    if isinstance(solver, FaultTree) and (unranked := solver.unranked(both)):
        some = counted(len(unranked), "event")
        note = (
            f"To keep this tree within reach, the ranking leaves out {some} of probability 0 or 1."
        )
        result = replace(result, notes=(*result.notes, note))
    is_timed = bool(timed_events(relevant))
    if not (network.safety or is_timed):
        return result
    solver, notes = sweeper_for(relevant, solver), list(result.notes)

    def chance(tables: EventTables, rows: int) -> Floats:
        failing = solver.probabilities(both, tables, rows)
        with np.errstate(invalid="ignore"):
            return np.minimum(failing / solver.probabilities(result.given, tables, rows), 1.0)

    if network.safety and result.probability:
        seen = partial(solver.probabilities, result.given)
        result = _with_groups(result, network, relevant, chance, seen)
    if draws != 0 and uncertain_events(relevant):
        affordable = max(int(_USUAL_WORK / solver.row_work(both)), _FEWEST_DRAWS)
        with left_out_if_refused("The interval is", notes):
            result = _with_draws(
                result, relevant, chance, draws or min(affordable, _USUAL_DRAWS), seed
            )
    if is_timed:
        with left_out_if_refused("The curve over time is", notes):
            result = _with_curve(result, relevant, chance)
    trees = network.safety.event_trees if network.safety else ()
    if trees := tuple(t for t in trees if any(p.sequence in relevant.nodes for p in t.paths)):
        result = _without_successes(result, trees, notes)
        with left_out_if_refused("The event tree is", notes):
            result = replace(result, event_trees=solved_event_trees(network, trees, result.given))
    return replace(result, notes=tuple(notes))


def _without_successes(
    result: Assessment, trees: Sequence[EventTree], notes: list[str]
) -> Assessment:
    """A sequence needs some systems to work, but breaking them would only lead to another one."""
    own = tuple(f"{tree.initiator}/" for tree in trees)
    drivers = tuple(d for d in result.drivers if d.state != "no" or d.variable.startswith(own))
    fixes = tuple(f for f in result.fixes if f.state != "yes" or f.variable.startswith(own))
    if len(drivers) < len(result.drivers):
        notes.append("What must work on this path is no driver: its failure leads to another path.")
    return replace(result, drivers=drivers, fixes=fixes)


def _with_draws(
    result: Assessment, network: Network, chance: Chance, draws: int, seed: int
) -> Assessment:
    values = np.concatenate([chance(t, size) for size, t in drawn_tables(network, draws, seed)])
    # A draw may rule out what is given.
    if not len(values := values[~np.isnan(values)]):
        return result
    low, high = np.quantile(values, [(1 - LEVEL) / 2, (1 + LEVEL) / 2]).tolist()
    spread = Uncertainty("deviates", len(values), LEVEL, float(values.mean()), float(values.std()))
    return replace(result, interval=(low, high), uncertainty=spread)


def _with_curve(result: Assessment, network: Network, chance: Chance) -> Assessment:
    if not (end := mission_time(network)):
        return result
    times = np.linspace(0, end, _TIMES)
    points = zip(times.tolist(), chance(tables_at(network, times), _TIMES).tolist(), strict=True)
    return replace(result, curve=tuple(CurvePoint(*p) for p in points if not math.isnan(p[1])))


def _with_groups(
    result: Assessment, network: Network, relevant: Network, chance: Chance, seen: Chance
) -> Assessment:
    """Each common-cause group is one driver, in place of its events. A lone event is that already.

    Absent, none of its events happens. Present, all its members fail.
    """
    assert network.safety
    ranked = {driver.variable for driver in result.drivers}
    groups = [
        group
        for group in network.safety.common_causes
        if len(group.events) > 1
        and not ranked.isdisjoint(group.events)
        and {group.name, *group.events}.isdisjoint([*result.given, *result.failure])
    ]
    if not groups:
        return result
    after, usual = {}, {}
    for group in groups:
        tables = {event: np.array([[1.0, 1.0], [0.0, 0.0]]) for event in group.events}
        tables[group.events[-1]] = np.eye(2)
        after[group.name] = chance({e: t for e, t in tables.items() if e in relevant.nodes}, 2)
        spared = _chance_of_none(network, group)
        if result.given:
            spared *= seen({e: t for e, t in tables.items() if e in relevant.nodes}, 2)[0]
            spared /= seen({}, 1)[0]
        usual[group.name] = np.array([spared, max(1 - spared, 0.0)])
    # As basic events, since a group can be mended, unlike other gates.
    roots = Network({name: Node(network.variables[name]) for name in after})
    effects = Effects(roots, result.probability, usual, after)
    merged = {event for group in groups for event in group.events}
    drivers = [d for d in (*result.drivers, *effects.drivers()) if d.variable not in merged]
    drivers.sort(key=lambda d: (-d.fussell_vesely, -d.birnbaum, d.variable, d.state))
    fixes = [fix for fix in (*result.fixes, *effects.fixes()) if fix.variable not in merged]
    fixes.sort(key=lambda fix: (-fix.reduction, fix.variable))
    return replace(result, drivers=tuple(drivers), fixes=tuple(fixes))


def _chance_of_none(network: Network, group: CommonCause) -> float:
    tables = (table_of(network, event) for event in group.events)
    return math.prod(float(table[0, 0]) for table in tables if table is not None)
