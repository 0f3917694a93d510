"""An Open-PSA model, from one file or several, as one network."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from msbnlang.diagnostics import refuse, suggest
from msbnlang.formats.openpsa.definitions import Definition, Definitions, name_of
from msbnlang.formats.openpsa.event_trees import read_event_trees
from msbnlang.formats.openpsa.expressions import number
from msbnlang.formats.openpsa.fault_trees import FaultTrees
from msbnlang.formats.readers.builder import check_text, prose
from msbnlang.formats.readers.safe_xml import Element
from msbnlang.model.network import Network
from msbnlang.model.psa.common_causes import with_common_cause
from msbnlang.model.psa.expressions import DEVIATES, MISSION_TIME, parameters_for, symbols
from msbnlang.model.psa.safety import Expression, SafetyModel

_MODELS = {"beta-factor": "beta", "MGL": "mgl", "alpha-factor": "alpha", "phi-factor": "phi"}


class _Group(NamedTuple):
    name: str
    members: list[str]
    model: str
    factors: list[Expression]
    at: Element


def read_model(roots: Mapping[Path, Element]) -> Network:
    definitions = Definitions(roots)
    trees, first = FaultTrees(definitions), definitions.roots[0]
    groups = [_group(trees, group) for group in definitions.of("CCF-group")]
    for consequence in definitions.of("consequence"):
        trees.declare(consequence.name, consequence.element)
    event_trees = read_event_trees(definitions, trees)
    if not trees.builder.variables:
        raise refuse("this file defines no gates or events", at=first)
    named = [first, *first.children("define-event-tree"), *first.children("define-fault-tree")]
    name = next(filter(None, (element.get("name") for element in named)), "")
    network = trees.builder.build(name, prose(first.text("label")), first)
    expressions = trees.expressions
    safety = SafetyModel(
        trees.chances, expressions.parameters, expressions.mission_time, event_trees=event_trees
    )
    network = replace(network, safety=safety)
    for group in groups:
        network = with_common_cause(network, *group)
    return replace(network, safety=_essential(network))


def _essential(network: Network) -> SafetyModel | None:
    """Without what the gates say already, and the parameters that nothing uses."""
    safety = network.safety
    assert safety
    if safety.mission_time is None:
        safety = _timed_by_gates(network, safety)
    safety = replace(safety, parameters=parameters_for(safety, safety.chances.values()))
    return None if safety == SafetyModel() else safety


def _timed_by_gates(network: Network, safety: SafetyModel) -> SafetyModel:
    """With no mission time of the model's own, each timed gate follows the longest one's."""
    chances, times = {}, []
    for name, chance in safety.chances.items():
        if any(isinstance(each, str) or each[0] in DEVIATES for each in symbols(chance)):
            chances[name] = chance
            if network.nodes[name].gate and isinstance(time := chance[-1], float):
                chances[name] = (*chance[:-1], ("min", time, MISSION_TIME))
                times.append(time)
    return replace(safety, chances=chances, mission_time=max(times, default=None))


def _group(trees: FaultTrees, group: Definition) -> _Group:
    """Its members get their total probability here."""
    element, expressions = group.element, trees.expressions
    element.allow("label", "attributes", "members", "distribution", "factors", "factor")
    element.child("members").allow("basic-event")
    check_text(group.name, "this group's name", element)
    if (model := element.attribute("model")) not in _MODELS:
        raise refuse(f"unknown model `{model}`", suggest(model, _MODELS, "models"), element)

    def shared(part: Element, suffix: object) -> Expression:
        if (body := group._replace(element=part).body()) is None:
            raise refuse(f"`<{part.tag}>` has no value", at=part)
        return expressions.shared(f"{group.name}/{suffix}", expressions.read(body, group.scope))

    total = shared(distribution := element.child("distribution"), "total")
    found = (
        trees.events.find(name_of(each), group.scope)
        for each in element.child("members").children()
    )
    members = [member.name for member in found if member]
    for member in members:
        trees.set_chance(member, total, distribution)
    first = {"beta-factor": len(members), "MGL": 2}.get(model, 1)
    level: float = first
    factors: dict[float, Expression] = {}
    written = [*element.children("factor"), *element.children("factors/factor")]
    for factor in written:
        level = number(factor, "level") if factor.get("level") else level
        factors[level] = shared(factor, level)
        level += 1
    if sorted(factors) != (levels := list(range(first, first + len(written)))):
        message = (
            f"the factors of `{group.name}` must have the levels {first}, {first + 1} and so on"
        )
        message = (
            message if model != "beta-factor" else f"the level of a beta factor is {first} here"
        )
        raise refuse(message, "give each once, with none left out", element)
    return _Group(group.name, members, _MODELS[model], [factors[at] for at in levels], element)
