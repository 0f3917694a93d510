"""Common-cause groups, as independent events that each fail some of the members.

Mosleh, Rasmuson and Marshall, NUREG/CR-5485 (1998). Alpha factors are those for testing that is
not staggered, as in Open-PSA.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from msbnlang import limits
from msbnlang.diagnostics import counted, listing, refuse
from msbnlang.model.gates import TIMED
from msbnlang.model.network import Gate, GateInput, Network, Node
from msbnlang.model.psa.expressions import (
    Evaluator,
    applied,
    chance_expression,
    failed_state,
    mission_time,
    parameters_for,
)
from msbnlang.model.psa.safety import CommonCause, Expression, SafetyModel
from msbnlang.model.validity import ROW_TOLERANCE
from msbnlang.model.variable import Variable

MODELS = ("beta", "mgl", "alpha", "phi")
_STATES = ("no", "yes")


def with_common_cause(
    network: Network,
    name: str,
    members: Sequence[str],
    model: str,
    factors: Sequence[Expression],
    at: object = None,
) -> Network:
    """The members must be basic events with one and the same chance, which is their total."""
    safety, time = network.safety or SafetyModel(), mission_time(network)
    total = _total_chance(network, name, members, at)
    used = parameters_for(safety, [total, *factors])
    value = Evaluator(time).define(used)
    _check_factors(model, [float(value(factor)) for factor in factors], len(members), at)
    shares = {k: s for k, s in _shares(model, factors, len(members)).items() if s != 0}
    # The event of all the members is what `do` sets, so it is there even if it cannot happen.
    shares = {1: 0.0, **shares, len(members): shares.get(len(members), 0.0)}
    count = sum(math.comb(len(members), size) for size in shares)
    limits.COMMON_CAUSE_EVENTS.enforce(
        count, f"the group `{name}`", "give it fewer factors or members", at
    )
    sets = {
        f"{name}/{'+'.join(failing)}": failing
        for size in sorted(shares)
        for failing in combinations(members, size)
    }
    if len(sets) == len(members) + 1:
        sets[name] = sets.popitem()[1]
    for taken in (each for each in (name, *sets) if each in network.nodes):
        raise refuse(f"the variable `{taken}` is declared twice", "rename the group", at)
    chances = {event: applied("mul", shares[len(sets[event])], total) for event in sets}
    group = CommonCause(name, tuple(members), tuple(sets)[len(members) :])
    nodes = {**network.nodes, **{e: _event(e, sets[e], float(value(chances[e]))) for e in sets}}
    if name not in nodes:
        about = f"A common cause fails two or more of {_plain_list(members)}"
        nodes[name] = _any_of(Variable(name, _STATES, description=about), "yes", group.events)
    for member in members:
        node, own = nodes[member], [event for event in sets if member in sets[event]]
        nodes[member] = _any_of(node.variable, failed_state(node), own)
    varying = {event: chance for event, chance in chances.items() if isinstance(chance, tuple)}
    kept = {event: chance for event, chance in safety.chances.items() if event not in members}
    safety = replace(
        safety,
        chances=kept | varying,
        mission_time=time if varying else safety.mission_time,
        common_causes=(*safety.common_causes, group),
    )
    return _in_a_subnet(replace(network, nodes=nodes, safety=safety), group, [*sets, name], at)


def _total_chance(network: Network, name: str, members: Sequence[str], at: object) -> Expression:
    if len(set(members)) < max(len(members), 2):
        raise refuse(f"the group `{name}` needs two or more members, each named once", at=at)
    for member in members:
        node = network.nodes.get(member)
        has_chance = node and (node.gate.kind in TIMED if node.gate else node.table is not None)
        if not node or not has_chance or node.parents or len(node.variable.states) != 2:
            help = "a member has two states, a probability, no parents and no other group"
            raise refuse(f"`{member}` cannot be a member of the group `{name}`", help, at)
    first, *others = (chance_expression(network, member) for member in members)
    if any(other != first for other in others):
        message = f"{listing(members)} differ in their probabilities"
        raise refuse(message, "the members of a group are alike, so give them the same", at)
    return first


def _check_factors(model: str, factors: list[float], members: int, at: object) -> None:
    least, most = {"beta": (1, 1), "mgl": (1, members - 1)}.get(model, (2, members))
    if not least <= len(factors) <= most:
        wanted = counted(most, "factor") if least == most else f"from {least} to {most} factors"
        raise refuse(f"`{model}` takes {wanted} for {members} members, not {len(factors)}", at=at)
    for factor in (factor for factor in factors if not 0 <= factor <= 1):
        raise refuse(f"the factor {factor:g} is not from 0 to 1", at=at)
    # Alpha factors are divided by a sum of their own, so published ones need not add up exactly.
    if (model == "phi" and abs(sum(factors) - 1) > ROW_TOLERANCE) or (
        model == "alpha" and not any(factors)
    ):
        raise refuse(f"the `{model}` factors sum to {sum(factors):.6g}, not 1", at=at)


def _shares(model: str, factors: Sequence[Expression], members: int) -> dict[int, Expression]:
    """By size: the chance that one particular set fails, as a share of a member's total."""
    if model == "beta":
        return {1: applied("sub", 1, factors[0]), members: factors[0]}
    by_size = dict(enumerate(factors, 1))
    if model == "phi":
        return by_size
    if model == "mgl":
        stops = [*(applied("sub", 1, factor) for factor in factors), 1]
        by_size = {k: applied("mul", *factors[: k - 1], stop) for k, stop in enumerate(stops, 1)}
    else:
        weighted = {size: applied("mul", size, factor) for size, factor in by_size.items()}
        whole = applied("add", *weighted.values())
        by_size = {size: applied("div", part, whole) for size, part in weighted.items()}
    return {k: applied("div", share, math.comb(members - 1, k - 1)) for k, share in by_size.items()}


def _event(name: str, failing: Sequence[str], chance: float) -> Node:
    about = f"A common cause fails {_plain_list(failing)}"
    about = about if len(failing) > 1 else f"{failing[0]} fails by itself"
    return Node(Variable(name, _STATES, description=about), table=np.array([[1 - chance, chance]]))


def _plain_list(names: Sequence[str]) -> str:
    return listing(names).replace("`", "")


def _any_of(variable: Variable, on: str, events: Sequence[str]) -> Node:
    gate = Gate("or", on, tuple(GateInput(event, "yes") for event in events))
    return Node(variable, tuple(events), gate=gate)


def _in_a_subnet(network: Network, group: CommonCause, new: list[str], at: object) -> Network:
    if not (sectioning := network.sectioning):
        return network
    if (home := sectioning.owner(group.members)) is None:
        message = f"no subnet holds all the members of the group `{group.name}`"
        raise refuse(message, "add them to one", at)
    subnets = {**sectioning.subnets, home: (*sectioning.subnets[home], *dict.fromkeys(new))}
    return replace(network, sectioning=replace(sectioning, subnets=subnets))
