"""How the drivers change among the networks that the records cannot tell apart.

Such networks differ by reversals of covered arcs, whose two ends have the same other parents
(Chickering, 1995). A reversal keeps the distribution, and changes the effects of its ends only.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial, reduce
from itertools import islice

import numpy as np

from msbnlang import progress
from msbnlang.arrays import Floats
from msbnlang.model.graphs.components import components
from msbnlang.model.graphs.walks import depths
from msbnlang.model.network import Network, Node
from msbnlang.model.results.assessment import Assessment, Driver, Fix, OpenDirections
from msbnlang.model.sectioning import Sectioning
from msbnlang.model.text.spelling import spell_name
from msbnlang.model.uncertainty.intervals import Interval, interval
from msbnlang.model.uncertainty.replicates import replicates_of
from msbnlang.model.variable import Arc
from msbnlang.reliability.evidence import false_causes
from msbnlang.reliability.importance import Effects, effects_in
from msbnlang.reliability.steady import bearing_on, with_memory

_MOST_NETWORKS = 500
"""For each connected group of unsettled arcs. Groups can be turned independently."""
_WORTH_TELLING = 0.005
"""The least change in a Fussell-Vesely value that counts."""
_REDRAWS = 20

Turns = tuple[Arc, ...]
"""The arcs to reverse, one after another."""


class Orientations:
    """Each variable's effects under each set of parents that it can have, which settles them."""

    def __init__(self, result: Assessment, network: Network, effects: Effects) -> None:
        self._failure, self._given = result.failure, result.given
        self._drawn = replace(network, sectioning=Sectioning(), learning=None, recipe=None)
        self._effects, self._idle = effects, false_causes(network, result.failure)
        self._seen: dict[str, dict[frozenset[str], tuple[Turns, Effects]]] = defaultdict(dict)
        self._open_arcs: set[Arc] = set()
        self._complete = True
        for group in _unsettled_groups(network, result):
            self._survey(group)

    def with_ranges(self, result: Assessment) -> Assessment:
        """Directions are raised only if they could change which cause comes first."""
        if not self._seen:
            return result
        drivers = tuple(map(self._with_range, result.drivers))
        result = replace(result, drivers=drivers, fixes=tuple(map(self._fix_range, result.fixes)))
        newcomers = self._newcomers(result)
        contenders = _contenders([*result.leading_drivers(len(drivers)), *newcomers])
        if arcs := tuple(sorted(a for a in self._open_arcs if not contenders.isdisjoint(a))):
            directions = OpenDirections(arcs, _tiers(self._drawn, arcs), newcomers, self._complete)
            return replace(result, open_directions=directions)
        note = "Too many networks fit the records equally well to try them all."
        return result if self._complete else replace(result, notes=(*result.notes, note))

    def with_sampling_error(self, result: Assessment, seed: int) -> Assessment:
        """Each range takes in the intervals of the networks at its two ends, tables redrawn."""

        @cache
        def redrawn(turns: Turns, names: tuple[str, ...]) -> list[Effects]:
            turned = (
                reduce(_reversed, turns, n) for n in replicates_of(self._drawn, _REDRAWS, seed)
            )
            found = (effects_in(each, self._failure, self._given, names) for each in turned)
            return [effects for effects in found if effects]

        lasting = with_memory(self._drawn)

        def widened(
            name: str,
            span: Interval | None,
            own: Interval | None,
            share: Callable[[Effects], float],
        ) -> Interval | None:
            if not span:
                return None
            ranked = sorted(self._seen[name].values(), key=lambda seen: share(seen[1]))
            ends = [*span, *(own or ())]
            for turns, effects in (ranked[0], ranked[-1]):
                again = redrawn(turns, (name,) * bool(lasting))
                ends += interval(share(effects), map(share, again)) if again else ()
            return min(ends), max(ends)

        def driver(item: Driver) -> Driver:
            own, share = item.intervals.get("fussell_vesely"), partial(_share, item)
            return replace(
                item, direction_range=widened(item.variable, item.direction_range, own, share)
            )

        def fix(item: Fix) -> Fix:
            own, share = item.interval, partial(_reduction, item)
            return replace(
                item, direction_range=widened(item.variable, item.direction_range, own, share)
            )

        fixes = map(fix, result.fixes)
        if directions := result.open_directions:
            possible = tuple(map(driver, directions.possible_drivers))
            result = replace(result, open_directions=replace(directions, possible_drivers=possible))
        return replace(result, drivers=tuple(map(driver, result.drivers)), fixes=tuple(fixes))

    def _survey(self, group: Sequence[Arc]) -> None:
        steps = _equivalents(self._drawn, group)
        for turns, before, after in progress.track(islice(steps, _MOST_NETWORKS), "Turning arcs"):
            arc = turns[-1]
            old, new = self._shares(before, turns[:-1], arc), self._shares(after, turns, arc)
            if any(abs(a - b) >= _WORTH_TELLING for a, b in zip(old, new, strict=True)):
                self._open_arcs.add(arc)
        self._complete &= next(steps, None) is None

    def _shares(self, network: Network, turns: Turns, names: Arc) -> list[float]:
        found: Effects | None = None if turns else self._effects
        shares = []
        for name in names:
            if (parents := frozenset(network.parents[name])) not in self._seen[name]:
                found = found or effects_in(network, self._failure, self._given, names)
                assert found
                self._seen[name][parents] = turns, found
            effects = self._seen[name][parents][1]
            drivers = (effects.driver(name, state) for state in network.variables[name].states)
            shares += [max(driver.fussell_vesely, 0.0) if driver else 0.0 for driver in drivers]
        return shares

    def _effects_of(self, name: str) -> list[Effects]:
        return [effects for _, effects in self._seen[name].values()]

    def _with_range(self, driver: Driver) -> Driver:
        shares = [_share(driver, each) for each in self._effects_of(driver.variable)]
        return replace(driver, direction_range=_spread([driver.fussell_vesely, *shares]))

    def _fix_range(self, fix: Fix) -> Fix:
        seen = () if fix.variable in self._given else self._effects_of(fix.variable)
        reductions = [_reduction(fix, each) for each in seen]
        return replace(fix, direction_range=_spread([fix.reduction, *reductions]))

    def _newcomers(self, result: Assessment) -> tuple[Driver, ...]:
        listed = {driver.variable for driver in result.drivers if driver.birnbaum > 0}
        found = []
        for name in sorted(self._seen.keys() - listed - self._idle):
            causes = (each for each in self._effects_of(name) if name in each.usual)
            drivers = [driver for each in causes for driver in each.drivers_of(name)]
            best = max(drivers, key=lambda driver: driver.fussell_vesely, default=None)
            if best and best.fussell_vesely >= _WORTH_TELLING:
                found.append(replace(self._with_range(best), evidence="suspected"))
        return tuple(sorted(found, key=lambda driver: -driver.fussell_vesely))


def _share(driver: Driver, effects: Effects) -> float:
    found = effects.driver(driver.variable, driver.state)
    return (found or driver).fussell_vesely


def _reduction(fix: Fix, effects: Effects) -> float:
    return (effects.fix(fix.variable, fix.state) or fix).reduction


def _contenders(drivers: Sequence[Driver]) -> set[str]:
    """The variables that could come first, if that is in doubt; else none."""
    if not drivers:
        return set()
    first = drivers[0]
    least = first.direction_range[0] if first.direction_range else first.fussell_vesely
    rivals = {
        driver.variable
        for driver in drivers
        if (driver.direction_range or (0, driver.fussell_vesely))[1] >= least + _WORTH_TELLING
    } - {first.variable}
    return {first.variable, *rivals} if rivals or least <= 0 else set()


def _spread(shares: Sequence[float]) -> Interval | None:
    return (min(shares), max(shares)) if max(shares) - min(shares) >= _WORTH_TELLING else None


def _unsettled_groups(network: Network, result: Assessment) -> list[list[Arc]]:
    """Only those that touch the failure or its causes: no other can become a cause."""
    accounts = network.learning.arcs if network.learning else ()
    arcs = sorted(
        (arc.parent, arc.child)
        for arc in accounts
        if arc.learned and not arc.direction_settled and arc.parent in network.parents[arc.child]
        if all(_can_be_turned(network.nodes[end]) for end in (arc.parent, arc.child))
    )
    above = bearing_on(network, result.failure).nodes.keys()
    pieces = components(sorted({name for arc in arcs for name in arc}), arcs)
    near = [set(piece) for piece in pieces if not above.isdisjoint(piece)]
    return [[arc for arc in arcs if arc[0] in piece] for piece in near]


def _can_be_turned(node: Node) -> bool:
    return node.table is not None and not (
        node.written_gate or node.variable.context or node.variable.lag
    )


def _equivalents(start: Network, arcs: Sequence[Arc]) -> Iterator[tuple[Turns, Network, Network]]:
    """Breadth first: the way to each network, the one that it came from, and itself."""
    seen: set[frozenset[Arc]] = {frozenset()}
    frontier: list[tuple[Turns, Network]] = [((), start)]
    for turns, network in frontier:
        for arc in arcs:
            parent, child = arc
            covered = set(network.parents[child]) == {parent, *network.parents[parent]}
            if covered and (also_turned := frozenset([*turns, arc])) not in seen:
                seen.add(also_turned)
                frontier.append(((*turns, arc), _reversed(network, arc)))
                yield frontier[-1][0], network, frontier[-1][1]


def _reversed(network: Network, arc: Arc) -> Network:
    """A covered arc turned round by Bayes' rule."""
    parent, child = arc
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


def _shaped(network: Network, name: str, parents: Sequence[str]) -> Floats:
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
