"""The parts of a network as typed JSON, and the checks on those that only we write."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

import msgspec
import numpy as np

from msbnlang.diagnostics import InputError, refuse, span_of, suggest
from msbnlang.formats.readers.builder import check_text, composed, refuse_repeats
from msbnlang.model.learning import Learning
from msbnlang.model.legality import check_network, check_sectioning, derive_hypertree
from msbnlang.model.network import Gate, GateInput, Network, Node
from msbnlang.model.sectioning import Sectioning

T = TypeVar("T")


class SubnetEntry(msgspec.Struct):
    name: str
    variables: list[str]


class HyperlinkEntry(msgspec.Struct):
    between: tuple[str, str]


class SectioningEntry(msgspec.Struct, kw_only=True):
    subnets: list[SubnetEntry] = []
    hyperlinks: list[HyperlinkEntry] = []
    max_degree: int | None = None
    max_interface: int | None = None


def typed(value: object, kind: type[T], at: Callable[[str], object], strict: bool = True) -> T:
    """Parsed JSON as a record. `at` places a path such as `.variables[3].states`."""
    try:
        return msgspec.convert(value, kind, strict=strict)
    except msgspec.ValidationError as error:
        reason, _, path = str(error).partition(" - at `$")
        where = f"in `{path.removeprefix('.')}, " if path else ""
        message = where + reason[0].lower() + reason[1:]
        raise refuse(message, at=at(path.removesuffix("`"))) from None
    except UnicodeError:
        raise refuse("a text here is not valid Unicode", at=at("")) from None


def learning_from(entry: dict[str, Any], at: Callable[[str], object]) -> Learning:
    # Not strict, since a number may be written `"inf"`.
    return typed({"method": "", **entry}, Learning, at, strict=False)


def bounds_entry(sectioning: Sectioning) -> dict[str, int]:
    bounds = {"max_degree": sectioning.max_degree, "max_interface": sectioning.max_interface}
    return {key: bound for key, bound in bounds.items() if bound is not None}


def gate_entry(gate: Gate) -> dict[str, Any]:
    """Only the keys that this kind of gate uses."""
    keys = {"atleast": ["count"], "noisy_or": ["leak"], "exponential": ["rate", "time"]}
    inputs = [
        {"parent": item.parent, "state": item.state}
        | ({"strength": item.strength} if gate.kind == "noisy_or" else {})
        for item in gate.inputs
    ]
    extras = {key: getattr(gate, key) for key in keys.get(gate.kind, [])}
    return {"kind": gate.kind, "on": gate.on, "inputs": inputs, **extras}


def gated(network: Network, name: str, gate: Gate, at: object) -> Node:
    """A variable of the network with this gate in place of its table."""
    node = network.nodes[name]
    inputs = (GateInput(composed(i.parent), composed(i.state), i.strength) for i in gate.inputs)
    gate = replace(gate, on=composed(gate.on), inputs=tuple(inputs))
    if fault := _gate_fault(network, node, gate):
        raise refuse(f"the `{gate.kind}` gate of `{name}` {fault}", at=at)
    return replace(node, table=None, gate=gate)


def _gate_fault(network: Network, node: Node, gate: Gate) -> str | None:
    if len(node.variable.states) != 2 or gate.on not in node.variable.states:
        return "needs a variable with two states, one of which is its `on`"
    if set(gate.parents) != set(node.parents):
        return "needs the variable's parents as its inputs"
    if stray := [i for i in gate.inputs if i.state not in network.variables[i.parent].states]:
        return f"names `{stray[0].state}`, which is no state of `{stray[0].parent}`"
    fewest, most = {"not": (1, 1), "exponential": (0, 0)}.get(gate.kind, (0, math.inf))
    if not fewest <= len(gate.inputs) <= most:
        return f"cannot have {len(gate.inputs)} inputs"
    if not 0 <= gate.count <= len(gate.inputs):
        return "needs a `count` within the number of its inputs"
    chances = [gate.leak, *(item.strength for item in gate.inputs)]
    if gate.kind != "noisy_or" and chances != [0] + [1] * len(gate.inputs):
        return "takes no `strength` or `leak`"
    if not all(0 <= chance <= 1 for chance in chances):
        return "needs each `strength` and its `leak` between 0 and 1"
    if not _finite_amounts((gate.rate, gate.time)):
        return "needs a finite `rate` and `time`, neither negative"
    return None


def _finite_amounts(amounts: Iterable[float]) -> bool:
    return all(0 <= amount < math.inf for amount in amounts)


def supported(node: Node, support: list[float], at: object) -> Node:
    if node.table is None or len(support) != len(node.table) or not _finite_amounts(support):
        message = f"the `support` of `{node.variable.name}` needs one count for each table row"
        raise refuse(message, at=at)
    return replace(node, support=np.array(support, np.float64))


def sectioned(network: Network, entry: SectioningEntry, at: object) -> Network:
    """The network in these subnets, if that makes a legal MSBN."""
    titles = [composed(subnet.name) for subnet in entry.subnets]
    check_text("".join(titles), "a subnet's name", at)
    refuse_repeats(titles, "the subnets", at)
    subnets = {
        title: _known(subnet.variables, network.nodes, "variable", at)
        for title, subnet in zip(titles, entry.subnets, strict=True)
    }
    ends = [_known(list(link.between), subnets, "subnet", at) for link in entry.hyperlinks]
    links = tuple((first, second) for first, second in ends)
    sectioning = Sectioning(subnets, links, entry.max_degree, entry.max_interface)
    if not sectioning:
        return network
    network = replace(network, sectioning=sectioning if links else derive_hypertree(sectioning))
    faults = check_sectioning(network.sectioning) or check_network(network)
    if errors := [fault.placed(span_of(at)) for fault in faults if fault.severity == "error"]:
        raise InputError(*errors)
    return network


def _known(names: list[str], known: Mapping[str, object], noun: str, at: object) -> tuple[str, ...]:
    names = [composed(name) for name in names]
    for name in names:
        if name not in known:
            raise refuse(f"unknown {noun} `{name}`", suggest(name, known, f"{noun}s"), at)
    refuse_repeats(names, f"the {noun}s listed together", at)
    return tuple(names)
