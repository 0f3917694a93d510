"""The differences between two versions. Order and layout are never among them."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from msbnlang.diagnostics import counted, listing, refuse
from msbnlang.language.diff.change import Change, arc_changes, entries, title, value_change
from msbnlang.language.diff.steps import step_changes
from msbnlang.language.diff.tables import table_changes
from msbnlang.language.diff.version import Version
from msbnlang.model.beliefs import Constraints, Expert
from msbnlang.model.declarations import Declarations
from msbnlang.model.network import Network
from msbnlang.model.sectioning import Sectioning
from msbnlang.model.text.spelling import spell_name
from msbnlang.model.variable import Variable
from msbnlang.settings.references import started

_NO_NETWORK = Network({})


def compare(old: Version, new: Version) -> list[Change]:
    """If either is a model file, only their networks are compared."""
    if not (old.is_spec and new.is_spec):
        ((within, (before, after)),) = paired_networks(old, new).items()
        return list(_network_changes(before, after, within, Declarations(), Declarations()))
    return [*_declaration_changes(old, new), *step_changes(old, new)]


def paired_networks(old: Version, new: Version) -> dict[str, tuple[Network, Network]]:
    """By their titles. A network that one side lacks is empty there."""
    before, after = old.declarations.networks, new.declarations.networks
    if old.is_spec and new.is_spec:
        return {
            title("network", name): (before.get(name, _NO_NETWORK), after.get(name, _NO_NETWORK))
            for name in sorted(before.keys() | after.keys())
        }
    # A file that was emitted holds the long-run start that its spec leaves unsaid.
    first, second = started(_counterpart(old, new)), started(_counterpart(new, old))
    return {title("network", (second if second.nodes else first).name): (first, second)}


def _counterpart(version: Version, other: Version) -> Network:
    networks = version.declarations.networks
    if len(networks) < 2:
        return next(iter(networks.values()), _NO_NETWORK)
    (name,) = other.declarations.networks
    if name not in networks:
        message = f"the spec has several networks, {listing(networks)}, and none is called `{name}`"
        raise refuse(message, "`emit` the one that you mean, and compare that file")
    return networks[name]


def _declaration_changes(old_version: Version, new_version: Version) -> Iterator[Change]:
    old, new = old_version.declarations, new_version.declarations
    yield from value_change(old.name, new.name, "model", "name")
    yield from value_change(old.description, new.description, "model", "description")
    learns = any(each.step.name == "learn" for each in new_version.steps.values())
    yield from _variable_changes(old.variables, new.variables, "variables", learns)
    yield from _sectioning_changes(old_version.sectioning, new_version.sectioning, "subnets")
    for bound in ("max_degree", "max_interface"):
        values = [getattr(side.sectioning, bound) for side in (old, new)]
        yield from value_change(values[0], values[1], "subnets", "setting", bound)
    for within, (before, after) in paired_networks(old_version, new_version).items():
        if before.nodes and after.nodes:
            yield from _network_changes(before, after, within, old, new)
        elif after.nodes:
            yield Change("added", within, "network", new=_size(after))
        else:
            yield Change("removed", within, "network", old=_size(before))
    for name in sorted(old.experts.keys() | new.experts.keys()):
        yield from _expert_changes(old.experts.get(name), new.experts.get(name), name)
    yield from _constraint_changes(old.constraints, new.constraints)


def _size(network: Network) -> str:
    return f"{counted(len(network.nodes), 'variable')}, {counted(len(network.arcs), 'arc')}"


def _variable_changes(
    old: Mapping[str, Variable], new: Mapping[str, Variable], within: str, learns: bool = False
) -> Iterator[Change]:
    states = [
        {name: "measured" if each.measured else each.states for name, each in side.items()}
        for side in (old, new)
    ]
    yield from entries(states[0], states[1], within, "variable", same=lambda *_: True)
    for name in sorted(name for name in old if name in new and old[name] != new[name]):
        before, after = old[name], new[name]
        # The order of states means something beside cuts, and to a learned `logistic` gate.
        is_scale = learns and before.states not in (after.states, after.states[::-1])
        if set(before.states) != set(after.states) or (before.cuts and after.cuts) or is_scale:
            yield from value_change(states[0][name], states[1][name], within, "states", name)
        for what in ("cuts", "description", "hidden", "context"):
            yield from value_change(getattr(before, what), getattr(after, what), within, what, name)


def _sectioning_changes(old: Sectioning, new: Sectioning, within: str) -> Iterator[Change]:
    yield from entries(old.subnets, new.subnets, within, "subnet", same=lambda *_: True)
    shared = old.subnets.keys() & new.subnets.keys()
    members = [{(v, s): None for s in shared for v in side.subnets[s]} for side in (old, new)]
    yield from entries(members[0], members[1], within, "member")
    links = [{tuple(sorted(link)): None for link in side.hyperlinks} for side in (old, new)]
    yield from entries(links[0], links[1], within, "hyperlink")


def _network_changes(
    old: Network, new: Network, within: str, old_spec: Declarations, new_spec: Declarations
) -> Iterator[Change]:
    """What a network takes from its spec's declarations has been reported with those."""
    is_written = all(
        each.lag or each is spec.variables.get(name)
        for network, spec in ((old, old_spec), (new, new_spec))
        for name, each in network.variables.items()
    )
    if is_written:
        yield from entries(dict.fromkeys(old.nodes), dict.fromkeys(new.nodes), within, "variable")
    else:
        yield from _variable_changes(old.variables, new.variables, within)
        yield from _sectioning_changes(old.sectioning, new.sectioning, within)
    yield from arc_changes(dict.fromkeys(old.arcs), dict.fromkeys(new.arcs), within)
    yield from table_changes(old, new, within)
    for what, before, after in [
        ("timeline", old.timeline, new.timeline),
        ("safety model", old.safety, new.safety),
    ]:
        yield from entries(_parts(before), _parts(after), within, what)


def _parts(record: Any) -> dict[str, str]:
    """Each field that has a value and, of one that is a mapping, each entry."""
    parts: dict[str, str] = {}
    for key, value in asdict(record).items() if record else ():
        if isinstance(value, Mapping):
            parts |= {f"{key}: {name}": json.dumps(item) for name, item in value.items()}
        elif isinstance(value, tuple) and value:
            parts[key] = f"[{', '.join(sorted(map(json.dumps, value)))}]"
        elif value not in (None, ()):
            parts[key] = json.dumps(value)
    return parts


def _expert_changes(old: Expert | None, new: Expert | None, name: str) -> Iterator[Change]:
    within = title("expert", name)
    if old and new:
        yield from value_change(old.weight, new.weight, within, "weight")
        scopes = [None if side.scope is None else sorted(side.scope) for side in (old, new)]
        yield from value_change(scopes[0], scopes[1], within, "scope")
    elif old:
        yield Change("removed", within, "expert", old=old.weight)
    elif new:
        yield Change("added", within, "expert", new=new.weight)
    old, new = old or Expert(name), new or Expert(name)
    yield from arc_changes(old.arcs, new.arcs, within)
    yield from arc_changes(old.denied, new.denied, within, "denial")


def _constraint_changes(old: Constraints, new: Constraints) -> Iterator[Change]:
    for what, field in (("require", "required"), ("forbid", "forbidden")):
        before, after = (dict.fromkeys(getattr(side, field)) for side in (old, new))
        yield from arc_changes(before, after, "constraints", what)
    yield from entries(_tier_lines(old), _tier_lines(new), "constraints", "tiers")


def _tier_lines(constraints: Constraints) -> dict[str, None]:
    return {
        " < ".join(f"{{{', '.join(map(spell_name, sorted(tier)))}}}" for tier in line): None
        for line in constraints.tiers
    }
