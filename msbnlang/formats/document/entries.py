"""The parts of a network as typed JSON, and the checks on those that only we write."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, replace
from operator import attrgetter
from typing import Any, TypeVar

import msgspec
import numpy as np

from msbnlang.diagnostics import InputError, refuse, span_of, suggest
from msbnlang.formats.readers.builder import check_text, composed, refuse_repeats
from msbnlang.model.graphs.legality import check_network, check_sectioning, derive_hypertree
from msbnlang.model.network import Network, Node
from msbnlang.model.results.learning import Learning
from msbnlang.model.sectioning import Sectioning
from msbnlang.model.time.timeline import Timeline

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


def stated(record: Any, *always: str) -> dict[str, Any]:
    """A record's fields, less those at their defaults. A new field thus needs no edit here."""
    return {
        field.name: value
        for field in fields(record)
        if (value := getattr(record, field.name)) != field.default or field.name in always
    }


_copied = attrgetter("name", "lag", "states")


def timed(network: Network, timeline: Timeline | None, at: object) -> Network:
    """The network with this timeline, once that and its earlier copies are known to fit it."""
    for name, variable in network.variables.items():
        if variable.of is not None or variable.lag:
            present = network.variables.get(variable.of or "")
            copy = present.earlier(max(variable.lag, 1)) if present and not present.lag else None
            if not copy or _copied(copy) != _copied(variable):
                message = f"`{name}` is no earlier copy of `{variable.plain_name}`"
                raise refuse(message, "a copy has its states, and a name such as `Wear[-1]`", at)
    return replace(network, timeline=timeline)


def are_amounts(amounts: Iterable[float]) -> bool:
    return all(0 <= amount < math.inf for amount in amounts)


def supported(node: Node, support: list[float], at: object) -> Node:
    if node.table is None or len(support) != len(node.table) or not are_amounts(support):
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
