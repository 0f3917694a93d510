"""How the drivers change among the networks that the records cannot tell apart.

Such networks differ by reversals of covered arcs, whose two ends have the same other parents
(Chickering, 1995). A reversal keeps the distribution, and changes the effects of its ends only.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from msbnlang import progress
from msbnlang.inference.numbered import ancestral
from msbnlang.inference.solvers import solver_for
from msbnlang.model.assessment import Assessment, Driver, Fix, Interval, OpenDirections
from msbnlang.model.components import components
from msbnlang.model.graph import ancestors, depths
from msbnlang.model.network import Network, Node
from msbnlang.model.sectioning import Sectioning
from msbnlang.model.spelling import spell_name
from msbnlang.model.variable import Arc
from msbnlang.reliability.importance import Effects, effects_of

_MOST_NETWORKS = 500
"""For each connected group of unsettled arcs. Groups can be turned independently."""
_WORTH_TELLING = 0.005
"""The least change in a Fussell-Vesely value that counts."""


def with_direction_ranges(result: Assessment, network: Network, effects: Effects) -> Assessment:
    survey = _Survey(result, effects)
    flat = replace(network, sectioning=Sectioning(), learning=None, recipe=None)
    open_arcs, complete = set[Arc](), True
    for group in _unsettled_groups(network, result):
        steps = _equivalents(flat, group)
        for before, arc, after in progress.track(islice(steps, _MOST_NETWORKS), "Turning arcs"):
            if survey.matters(before, arc, after):
                open_arcs.add(arc)
        complete &= next(steps, None) is None
    if not open_arcs:
        note = "Too many networks fit the records equally well to try them all."
        return result if complete else replace(result, notes=(*result.notes, note))
    arcs = tuple(sorted(open_arcs))
    directions = OpenDirections(arcs, _tiers(network, arcs), survey.newcomers(), complete)
    drivers = tuple(map(survey.with_range, result.drivers))
    fixes = tuple(map(survey.fix_with_range, result.fixes))
    return replace(result, drivers=drivers, fixes=fixes, open_directions=directions)


class _Survey:
    """Each variable's drivers under each set of parents that it can have, which settles them."""

    def __init__(self, result: Assessment, effects: Effects) -> None:
        self._result, self._effects = result, effects
        self._seen: dict[str, dict[frozenset[str], Effects]] = defaultdict(dict)
        self._latest = effects

    def matters(self, before: Network, arc: Arc, after: Network) -> bool:
        old, new = (
            [share for name in arc for share in self._shares(network, name)]
            for network in (before, after)
        )
        return any(abs(a - b) >= _WORTH_TELLING for a, b in zip(old, new, strict=True))

    def with_range(self, driver: Driver) -> Driver:
        seen = self._seen[driver.variable].values()
        again = [each.driver(driver.variable, driver.state) for each in seen]
        shares = [each.fussell_vesely for each in (driver, *again) if each]
        return replace(driver, direction_range=_spread(shares))

    def fix_with_range(self, fix: Fix) -> Fix:
        seen = () if fix.variable in self._result.given else self._seen[fix.variable].values()
        again = [each.fix(fix.variable, fix.state) for each in seen]
        return replace(fix, direction_range=_spread([f.reduction for f in (fix, *again) if f]))

    def newcomers(self) -> tuple[Driver, ...]:
        listed = {driver.variable for driver in self._result.drivers if driver.birnbaum > 0}
        found = []
        for name in sorted(self._seen.keys() - listed):
            drivers = [
                driver for each in self._seen[name].values() for driver in each.drivers_of(name)
            ]
            best = max(drivers, key=lambda driver: driver.fussell_vesely, default=None)
            if best and best.fussell_vesely >= _WORTH_TELLING:
                found.append(self.with_range(best))
        return tuple(sorted(found, key=lambda driver: -driver.fussell_vesely))

    def _shares(self, network: Network, name: str) -> list[float]:
        failure, given = self._result.failure, self._result.given
        parents = frozenset(network.parents[name])
        if parents not in self._seen[name]:
            if parents == set(self._effects.network.parents[name]):
                self._seen[name][parents] = self._effects
            else:
                if self._latest.network is not network:
                    relevant = ancestral(network, [*failure, *given])
                    found = effects_of(relevant, solver_for(relevant), failure, given)
                    self._latest = replace(found, network=network)
                self._seen[name][parents] = self._latest
        effects = self._seen[name][parents]
        drivers = (effects.driver(name, state) for state in network.variables[name].states)
        return [max(driver.fussell_vesely, 0.0) if driver else 0.0 for driver in drivers]


def _spread(shares: Sequence[float]) -> Interval | None:
    return (min(shares), max(shares)) if max(shares) - min(shares) >= _WORTH_TELLING else None


def _unsettled_groups(network: Network, result: Assessment) -> list[list[Arc]]:
    """Only those that touch the failure or its causes: no other can become a cause."""
    accounts = network.learning.arcs if network.learning else ()
    arcs = sorted(
        (arc.parent, arc.child)
        for arc in accounts
        if arc.learned and not arc.direction_settled and arc.parent in network.parents[arc.child]
        if not (network.nodes[arc.parent].gate or network.nodes[arc.child].gate)
    )
    above = ancestors(network.parents, result.failure)
    pieces = components(sorted({name for arc in arcs for name in arc}), arcs)
    near = [set(piece) for piece in pieces if not above.isdisjoint(piece)]
    return [[arc for arc in arcs if arc[0] in piece] for piece in near]


def _equivalents(start: Network, arcs: Sequence[Arc]) -> Iterator[tuple[Network, Arc, Network]]:
    """Breadth first, each network with the one that it came from and the arc that was turned."""
    seen: set[frozenset[Arc]] = {frozenset()}
    frontier: list[tuple[frozenset[Arc], Network]] = [(frozenset(), start)]
    for turned, network in frontier:
        for arc in arcs:
            parent, child = arc
            covered = set(network.parents[child]) == {parent, *network.parents[parent]}
            if covered and (also_turned := turned | {arc}) not in seen:
                seen.add(also_turned)
                frontier.append((also_turned, _reversed(network, parent, child)))
                yield network, arc, frontier[-1][1]


def _reversed(network: Network, parent: str, child: str) -> Network:
    """A covered arc turned round by Bayes' rule."""
    shared = network.parents[parent]
    joint = _shaped(network, parent, shared)[..., None] * _shaped(network, child, (*shared, parent))
    child_table = joint.sum(axis=-2)
    # Where the child's state never occurs, any row will do.
    rows = np.where(child_table[..., None] > 0, joint.swapaxes(-1, -2), 1.0)
    rows /= rows.sum(axis=-1, keepdims=True)
    turned = {
        name: Node(network.variables[name], parents, table.reshape(-1, table.shape[-1]))
        for name, parents, table in ((child, shared, child_table), (parent, (*shared, child), rows))
    }
    return replace(network, nodes={**network.nodes, **turned})


def _shaped(network: Network, name: str, parents: Sequence[str]) -> NDArray[np.float64]:
    """A table with an axis for each parent, in this order, and last for the variable."""
    node = network.nodes[name]
    assert node.table is not None
    axes = [*map(node.parents.index, parents), len(parents)]
    return node.table.reshape(network.family_shape(name)).transpose(axes)


def _tiers(network: Network, arcs: Sequence[Arc]) -> str:
    """Tiers by depth in the whole network, so that the line forbids none of its other arcs."""
    depth = depths(network.parents)
    tiers: Mapping[int, list[str]] = defaultdict(list)
    for name in sorted({name for arc in arcs for name in arc}):
        tiers[depth[name]].append(spell_name(name))
    return "tiers " + " < ".join(f"{{{', '.join(tiers[level])}}}" for level in sorted(tiers))
