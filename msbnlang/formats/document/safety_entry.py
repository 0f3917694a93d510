"""The `safety` key of a network, checked against the network's variables."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from msbnlang import limits
from msbnlang.diagnostics import listing, refuse, warn
from msbnlang.model.network import Network
from msbnlang.model.psa.deviates import outdated
from msbnlang.model.psa.expressions import Evaluator, mission_time
from msbnlang.model.psa.safety import Expression, SafetyModel

_ADVICE = "remove `safety`, or convert the model again from its source"


def with_safety(network: Network, entry: SafetyModel, at: object) -> Network:
    events = [event for group in entry.common_causes for event in group.events]
    named = [name for group in entry.common_causes for name in (group.name, *group.members)]
    for tree in entry.event_trees:
        named += [name for path in tree.paths for name in (path.sequence, path.variable)]
        forked = {event for path in tree.paths for event, _ in path.forks}
        if not tree.paths or not forked <= tree.functional_events.keys():
            raise refuse(f"the paths of `{tree.initiator}` do not fit its events", _ADVICE, at)
    for name in (*entry.chances, *events, *named):
        node, is_event = network.nodes.get(name), name in entry.chances
        if not node or len(node.variable.states) != 2 or (is_event and node.parents):
            raise refuse(f"`safety` names `{name}`, which is no such event here", _ADVICE, at)
    if not all(group.events for group in entry.common_causes) or any(
        map(network.parents.get, events)
    ):
        raise refuse("a common-cause group needs basic events", _ADVICE, at)
    safety = replace(
        entry,
        chances={name: _expression(value, at) for name, value in entry.chances.items()},
        parameters={name: _expression(value, at) for name, value in entry.parameters.items()},
    )
    network = replace(network, safety=safety)
    _check_chances(network, safety, at)
    return network


def _expression(value: Any, at: object, depth: int = 0) -> Expression:
    limits.NESTING.enforce(depth / 2, "this expression's depth", at=at)
    if isinstance(value, list):
        return tuple(_expression(part, at, depth + 1) for part in value)
    if not isinstance(value, str | int | float):
        raise refuse("an expression holds only numbers, names and lists", _ADVICE, at)
    return value


def _check_chances(network: Network, safety: SafetyModel, at: object) -> None:
    try:
        drawn = Evaluator(mission_time(network), np.random.default_rng(0)).define(safety.parameters)
        for expression in safety.chances.values():
            drawn(expression)
        stale = sorted(outdated(network, safety.chances))
    except (LookupError, TypeError, ValueError, OverflowError):
        raise refuse("an expression of `safety` has no value", _ADVICE, at) from None
    if stale:
        message = f"the probability of {listing(stale)} is not what `safety` gives"
        warn(f"{message}, so it is taken as it stands, with no deviate or time", _ADVICE, at)
