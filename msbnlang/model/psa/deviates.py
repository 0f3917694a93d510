"""The chances of a network's basic events, drawn from its deviates or followed through time."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from msbnlang.arrays import Floats
from msbnlang.diagnostics import refuse
from msbnlang.model.gates import TIMED, chances_at
from msbnlang.model.network import Network, Node
from msbnlang.model.psa.expressions import (
    DEVIATES,
    MISSION_TIME,
    Evaluator,
    chance_expression,
    failed_chance,
    failed_state,
    mission_time,
    parameters_for,
    symbols,
)
from msbnlang.model.psa.safety import Expression, SafetyModel

EventTables = dict[str, Floats]
"""For each basic event, (its states, draws or times)."""

_CHANCES_AT_ONCE = 2**20


def uncertain_events(network: Network) -> dict[str, Expression]:
    """Those whose chance rests on a random deviate."""
    return _resting_on(network, [(operator,) for operator in DEVIATES])


def timed_events(network: Network) -> dict[str, Expression]:
    return _resting_on(network, [MISSION_TIME])


def _resting_on(network: Network, operators: Iterable[object]) -> dict[str, Expression]:
    safety, sources = network.safety or SafetyModel(), set(operators)
    for name, expression in safety.parameters.items():
        if not sources.isdisjoint(symbols(expression)):
            sources.add(name)
    expressions = {
        name: chance_expression(network, name)
        for name, node in network.nodes.items()
        if not node.parents and (name in safety.chances or (node.gate and node.gate.kind in TIMED))
    }
    found = {
        name: each for name, each in expressions.items() if not sources.isdisjoint(symbols(each))
    }
    stale = outdated(network, {name: found[name] for name in found if name in safety.chances})
    return {name: each for name, each in found.items() if name not in stale}


def outdated(network: Network, chances: Mapping[str, Expression]) -> set[str]:
    """The events whose probability has been replaced, so that their expression no longer holds."""
    if not (network.safety and chances):
        return set()
    mean = Evaluator(mission_time(network))
    mean.define(parameters_for(network.safety, chances.values()))

    def holds(node: Node) -> bool:
        stated = chances_at(node.gate, node.gate.time)[0] if node.gate else failed_chance(node)
        return math.isclose(stated, mean(chances[node.variable.name]), rel_tol=1e-9)

    return {name for name in chances if not holds(network.nodes[name])}


def drawn_tables(network: Network, count: int, seed: int) -> Iterator[tuple[int, EventTables]]:
    """So many draws, a batch at a time. A parameter that events share is drawn once for all."""
    events, random, time = (
        uncertain_events(network),
        np.random.default_rng(seed),
        mission_time(network),
    )
    parameters = len(network.safety.parameters) if network.safety else 0
    at_once = _CHANCES_AT_ONCE // (len(events) + parameters + 1) + 1
    for start in range(0, count, at_once):
        size = min(at_once, count - start)
        yield size, _tables(network, events, Evaluator(time, random, size), size)


def drawn_networks(network: Network, count: int, seed: int) -> Iterator[Network]:
    for size, tables in drawn_tables(network, count, seed):
        for row in range(size):
            drawn = {
                n: Node(network.variables[n], table=t[None, :, row]) for n, t in tables.items()
            }
            safety = network.safety and replace(network.safety, chances={})
            yield replace(network, nodes={**network.nodes, **drawn}, safety=safety)


def tables_at(network: Network, times: Floats) -> EventTables:
    """With each deviate at its mean."""
    return _tables(network, timed_events(network), Evaluator(times), len(times))


def _tables(
    network: Network, events: Mapping[str, Expression], value: Evaluator, size: int
) -> EventTables:
    """A value outside 0 to 1, as the tail of a deviate may give, counts as that bound."""
    try:
        value.define(parameters_for(network.safety or SafetyModel(), events.values()))
        chances = np.empty((len(events), size))
        for row, expression in zip(chances, events.values(), strict=True):
            row[:] = value(expression)
    except (ValueError, OverflowError) as error:
        raise refuse(f"a deviate drew arguments that another cannot take: {error}") from None
    for at in np.flatnonzero(np.isnan(chances.sum(axis=1))):
        raise refuse(f"the probability of `{list(events)[at]}` has no value at some draws or times")
    tables = np.empty((len(events), 2, size))
    np.subtract(1, np.clip(chances, 0, 1, out=tables[:, 1]), out=tables[:, 0])
    nodes = map(network.nodes.__getitem__, events)
    return {
        node.variable.name: table[::-1] if failed_state(node) == node.variable.states[0] else table
        for node, table in zip(nodes, tables, strict=True)
    }
