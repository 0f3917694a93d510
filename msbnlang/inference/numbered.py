"""A network as the engine sees it: tables only, with numbers for variables, states and subnets."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from msbnlang.arrays import Floats
from msbnlang.diagnostics import listing, refuse, suggest
from msbnlang.model.evidence import Given, checked_finding, checked_intervention
from msbnlang.model.gates import expand_gates
from msbnlang.model.graphs.hypertree import RootedHypertree
from msbnlang.model.graphs.walks import ancestors
from msbnlang.model.handmade import vouched
from msbnlang.model.network import Network, Node
from msbnlang.model.sectioning import Sectioning
from msbnlang.model.variable import Variable

Scope = tuple[int, ...]
"""The variables of a table, the last varying fastest."""
NumberedFindings = Mapping[int, int | Floats]
"""For each observed variable, its state or the likelihood of each state."""


class SubnetTree(NamedTuple):
    """Subnets are numbered leaves first, so the root comes last."""

    names: Sequence[str]
    above: Sequence[int]
    """For each subnet but the root, its neighbour toward the root."""
    home: Sequence[int]
    """For each variable, the holder nearest the root, which is the one that sums it out."""

    @classmethod
    def flat(cls, variables: int) -> SubnetTree:
        return cls([""], [], [0] * variables)


@dataclass(frozen=True, eq=False)
class Numbered:
    network: Network
    """As it was given. Its variables come first, and the helpers of its gates after them."""
    numbers: Mapping[str, int]
    sizes: Sequence[int]
    families: Sequence[Scope]
    tables: Sequence[Floats]
    hypertree: SubnetTree

    @cached_property
    def parents(self) -> Mapping[int, Scope]:
        return {variable: family[:-1] for variable, family in enumerate(self.families)}

    def number(self, name: str) -> int:
        return self.numbers[_variable(self.network, name).name]

    def findings(self, given: Given | None) -> NumberedFindings:
        findings: dict[int, int | Floats] = {}
        for name, value in _by_variable(given, "given").items():
            number, variable = self.number(name), self.network.variables[name]
            finding = checked_finding(variable, value)
            if isinstance(finding, str):
                findings[number] = variable.states.index(finding)
            else:
                findings[number] = np.array(list(finding.values()))
        return findings

    def likelihood(self, variable: int, finding: int | Floats) -> Floats:
        if not isinstance(finding, int):
            return finding
        certain = np.zeros(self.sizes[variable])
        certain[finding] = 1.0
        return certain


_known: WeakKeyDictionary[Network, Numbered] = WeakKeyDictionary()


def numbered(network: Network) -> Numbered:
    """Kept for as long as the network is, since it depends on no question."""
    if (found := _known.get(network)) is None:
        # A copy, or the entry would keep its own key alive.
        _known[network] = found = _numbered(copy(network))
    return found


def _numbered(network: Network) -> Numbered:
    if network.missing_tables:
        message = f"this network has no table for {listing(network.missing_tables)}"
        raise refuse(message, "write a `cpt` for each, or `fit` the network to records")
    expanded = expand_gates(network)
    nodes = expanded.nodes
    numbers = {name: number for number, name in enumerate(nodes)}
    return Numbered(
        network,
        numbers,
        sizes=[len(node.variable.states) for node in nodes.values()],
        families=[
            tuple(map(numbers.__getitem__, (*node.parents, name))) for name, node in nodes.items()
        ],
        tables=[node.table for node in nodes.values() if node.table is not None],
        hypertree=_rooted(expanded.sectioning, numbers),
    )


def _variable(network: Network, name: str) -> Variable:
    if not isinstance(name, str) or name not in network.nodes:
        raise refuse(f"unknown variable `{name}`", suggest(str(name), network.nodes, "variables"))
    return network.nodes[name].variable


def _rooted(sectioning: Sectioning, numbers: Mapping[str, int]) -> SubnetTree:
    if not sectioning:
        return SubnetTree.flat(len(numbers))
    rooted = RootedHypertree(sectioning)
    # Depth first, so that a subnet comes while what it shares is still in the processor's cache.
    order = list(rooted.depth_first())[::-1]
    position = {subnet: index for index, subnet in enumerate(order)}
    home = [len(order) - 1] * len(numbers)
    for subnet, index in position.items():
        for name in sectioning.subnets[subnet]:
            home[numbers[name]] = index
    return SubnetTree(order, [position[rooted.above[subnet]] for subnet in order[:-1]], home)


def _by_variable(values: Given | None, setting: str) -> Given:
    if values is not None and not isinstance(values, Mapping):
        raise refuse(f'`{setting}` must be a mapping, such as `{{"Trip": "yes"}}`')
    return values or {}


def imposed(network: Network, do: Given | None) -> dict[str, Floats]:
    """The distribution that `do` gives each of its variables.

    A common-cause group stands for the failure of all its members, in place of its other events.
    """
    rows = {}
    for name, value in _by_variable(do, "do").items():
        variable = _variable(network, name)
        held = checked_intervention(variable, value)
        row = [state == held if isinstance(held, str) else held[state] for state in variable.states]
        rows[name] = np.array(row, np.float64)
    for group in network.safety.common_causes if network.safety and rows else ():
        if group.name in rows and group.name not in group.events:
            *some, every = group.events
            rows = dict.fromkeys(some, np.array([1.0, 0.0])) | {every: rows.pop(group.name)} | rows
    return rows


def intervene(network: Network, do: Given | None) -> Network:
    """Each variable of `do` is cut from its parents, and given a state or a distribution."""
    held = {
        name: Node(network.variables[name], table=row[None])
        for name, row in imposed(network, do).items()
    }
    if not held:
        return network
    if safety := network.safety:
        chances = {name: chance for name, chance in safety.chances.items() if name not in held}
        safety = replace(safety, chances=chances)
    return replace(network, nodes={**network.nodes, **held}, safety=safety)


def ancestral(network: Network, names: Iterable[str]) -> Network:
    """Just these variables and their ancestors. Their distribution does not depend on the rest."""
    kept = ancestors(network.parents, names)
    if len(kept) == len(network.nodes):
        return network
    subnets = {
        subnet: tuple(name for name in members if name in kept)
        for subnet, members in network.sectioning.subnets.items()
    }
    nodes = {name: node for name, node in network.nodes.items() if name in kept}
    sectioning = replace(network.sectioning, subnets=subnets)
    return vouched(replace(network, nodes=nodes, sectioning=sectioning))
