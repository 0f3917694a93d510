"""A problem over earlier steps too: their columns, and what was said of each link at every lag."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain

import numpy as np

from msbnlang.arrays import Flags
from msbnlang.diagnostics import listing, refuse
from msbnlang.learning.preparation.evidence import MOST_STATES
from msbnlang.learning.preparation.hidden import with_hidden_states
from msbnlang.learning.preparation.register import fixed_variables, unrelated_in_register
from msbnlang.learning.preparation.screening import LagScreen
from msbnlang.learning.problem.statement import Problem
from msbnlang.model.beliefs import Expert
from msbnlang.model.network import Network
from msbnlang.model.results.learning import ArcAccount
from msbnlang.model.text.spelling import split_lag
from msbnlang.model.time.series import Series, with_earlier
from msbnlang.model.time.timeline import Timeline
from msbnlang.model.variable import Arc, Variable, lagged_name

_USUAL_LAGS, _WIDE_LAGS, _WIDE = 7, 3, 40
_STEPS_PER_LAG = 4


def lags_to_try(problem: Problem, series: Series) -> int:
    """The first steps of each asset have no past, so short series are not looked far into."""
    if problem.lags is not None:
        return min(problem.lags, series.length)
    most = _USUAL_LAGS if len(problem.variables) <= _WIDE else _WIDE_LAGS
    # A fleet of short series, such as five years of a register, still shows the nearest lags.
    nearest = min(series.length // 2, _WIDE_LAGS)
    return min(max(series.length // _STEPS_PER_LAG, nearest, 1), most)


def refuse_needed_lags(problem: Problem, reason: str) -> None:
    """For records that are no series: copies that were only proposed can be left out."""
    arcs = list(problem.constraints.required)
    for name, node in problem.start.nodes.items() if problem.start else ():
        if problem.keeps_structure or node.written_gate:
            arcs += [(parent, name) for parent in node.parents]
    if needed := dict.fromkeys(parent for parent, _ in _lagged(arcs, problem)):
        raise refuse(
            f"{listing(needed)} cannot be read from the records, as {reason}",
            "give the `data` step a `time`, with one row for each asset and step",
        )


def with_lags(problem: Problem, series: Series) -> Problem:
    """With the copies that were named, and those that the records suggest.

    The table has the variables' own columns, and `problem.lags` says how far to look back.
    """
    named = [*(problem.start.arcs if problem.start else ()), *problem.constraints.required]
    named += [arc for expert in problem.experts for arc in expert.arcs]
    lagged = _lagged(named, problem)
    timeline = problem.table.timeline or Timeline(series.every, fixed_variables(problem, series))
    is_settled = problem.keeps_structure or (problem.memoryless and problem.table.resampled)
    if problem.lags and not is_settled:
        plain = [arc for arc in named if all(end in problem.variables for end in arc)]
        failures = [name for name in sorted(problem.failures) if name in problem.variables]
        table = problem.table
        # A resample's weights would bias the screen toward every lag, so they are left out.
        table = replace(table, weights=None) if table.resampled else table
        screen = LagScreen(table, series, _allowed(problem, timeline.carried), plain, failures)
        lagged += screen.arcs
        if screen.arcs:
            problem = _at_best_lags(problem, screen)
            problem = replace(problem, unrelated=screen.unrelated)
    if problem.table.assets is not None and not problem.keeps_structure:
        apart = unrelated_in_register(problem.table, series, timeline.carried, named)
        problem = replace(problem, unrelated=(*problem.unrelated, *apart))
    candidates: dict[str, set[str]] = {}
    for parent, child in lagged:
        candidates.setdefault(child, set()).add(parent)
    wanted = {parent for parent, _ in lagged}
    if problem.start and problem.keeps_structure:
        wanted.update(name for name, item in problem.start.variables.items() if item.lag)
    if not wanted:
        return problem
    places = {name: place for place, name in enumerate(problem.variables)}
    pairs = sorted(map(split_lag, wanted), key=lambda pair: (places[pair[0]], pair[1]))
    copies = [problem.variables[name].earlier(lag) for name, lag in pairs]
    variables = {**problem.variables, **{copy.name: copy for copy in copies}}
    forbidden = dict.fromkeys(problem.constraints.forbidden)
    also_forbidden = (arc for arc in lagged if (split_lag(arc[0])[0], arc[1]) in forbidden)
    problem = replace(
        problem,
        table=replace(with_earlier(problem.table, variables, series), timeline=timeline),
        variables=variables,
        sectioning=problem.sectioning.with_lags(variables),
        experts=tuple(_at_all_lags(expert, copies) for expert in problem.experts),
        constraints=replace(problem.constraints, forbidden=(*forbidden, *also_forbidden)),
        candidates=candidates,
    )
    return with_hidden_states(problem, series, named)


def without_unused_copies(network: Network) -> Network:
    used = {parent for parent, _ in network.arcs}
    unused = {name for name, item in network.variables.items() if item.lag and name not in used}
    if not unused:
        return network
    learning = network.learning
    learning = learning and replace(learning, arcs=tuple(_accounts(learning.arcs, unused)))
    return replace(network.without(unused), learning=learning)


def with_written_start(network: Network, written: Network | None) -> Network:
    """The records show how often an earlier copy is in each state, but not how a life starts."""
    starts = {
        name: node
        for name, node in (written.nodes.items() if written else ())
        if node.variable.lag and node.table is not None and not (node.estimated or node.is_long_run)
        if network.nodes.keys() >= {name, *node.parents}
    }
    return replace(network, nodes={**network.nodes, **starts}) if starts else network


def _accounts(arcs: Iterable[ArcAccount], unused: set[str]) -> Iterator[ArcAccount]:
    """An expert's arc from a copy that has gone is accounted for under the plain name."""
    taken = {(arc.parent, arc.child) for arc in arcs}
    for arc in arcs:
        plain = split_lag(arc.parent)[0]
        if arc.parent not in unused:
            yield arc
        elif arc.experts_for and plain != arc.child and (plain, arc.child) not in taken:
            taken.add((plain, arc.child))
            yield replace(arc, parent=plain)


def _lagged(arcs: Iterable[Arc], problem: Problem) -> list[Arc]:
    """Those from an earlier copy of one variable that is being learned to another."""
    known = problem.variables
    return [
        (parent, child)
        for parent, child in arcs
        if parent not in known and split_lag(parent)[0] in known and child in known
    ]


def _allowed(problem: Problem, carried: Collection[str]) -> Flags:
    """[child, lag, parent]. What is said of a link without a lag holds at every lag."""
    assert problem.lags
    place = {name: at for at, name in enumerate(problem.table.variables)}
    nodes = problem.start.nodes if problem.start else {}
    sectioning = problem.sectioning
    usable = np.array(
        [1 < len(v.states) <= MOST_STATES and not v.hidden for v in problem.variables.values()]
    )
    moving = usable & [name not in carried for name in place]
    free = moving & [not (name in nodes and nodes[name].written_gate) for name in place]
    allowed = np.zeros((len(place), problem.lags + 1, len(place)), np.bool_)
    allowed[free, 0], allowed[free, 1:] = usable, moving
    np.fill_diagonal(allowed[:, 0], False)
    for at in (place[name] for name in chain(*problem.symptoms.values())):
        allowed[np.arange(len(place)) != at, :, at] = False
    for plain, lag in map(split_lag, place):
        if plain in place and 0 < lag <= problem.lags:
            # A column that was shifted by hand has taken the copy's name.
            allowed[:, lag, place[plain]] = False
    if sectioning:
        holds = np.array([[name in held for name in place] for held in sectioning.members.values()])
        allowed &= (holds.T @ holds)[:, None]
    for parent, child in problem.constraints.forbidden:
        plain, lag = (parent, 0) if parent in place else split_lag(parent)
        if plain in place and child in place and lag <= problem.lags:
            allowed[place[child], lag or slice(None), place[plain]] = False
    for tiers in problem.constraints.tiers:
        ranks = {name: rank for rank, tier in enumerate(tiers) for name in tier}
        own = np.array([ranks.get(name, np.nan) for name in place])
        for lag in range(problem.lags + 1):
            # A failure comes last in its step, but the repair that follows acts on the next.
            usual = np.where([lag and name in problem.failures for name in place], np.nan, own)
            rank = [ranks.get(lagged_name(name, lag), usual[at]) for name, at in place.items()]
            allowed[:, lag] &= ~(own[:, None] < rank)
    return allowed


def _at_best_lags(problem: Problem, screen: LagScreen) -> Problem:
    """Each link that is believed or required without a lag, at the one that the records choose."""

    def placed(parent: str, child: str) -> Arc:
        if parent not in problem.variables or child not in problem.variables:
            return parent, child
        return lagged_name(parent, screen.best_lag(parent, child)), child

    experts = tuple(
        replace(expert, arcs={placed(*arc): weight for arc, weight in expert.arcs.items()})
        for expert in problem.experts
    )
    required = tuple(dict.fromkeys(placed(*arc) for arc in problem.constraints.required))
    return replace(
        problem, experts=experts, constraints=replace(problem.constraints, required=required)
    )


def _at_all_lags(expert: Expert, copies: Iterable[Variable]) -> Expert:
    """A denial, and a scope, take in a variable's copies. A belief that names a lag stands."""
    of: dict[str, list[str]] = {}
    for copy in copies:
        of.setdefault(copy.plain_name, []).append(copy.name)
    denied: Mapping[Arc, float] = {
        (copy, child): weight
        for (parent, child), weight in expert.denied.items()
        for copy in of.get(parent, ())
        if (copy, child) not in expert.arcs
    }
    scope = expert.scope and (*expert.scope, *chain(*(of.get(name, ()) for name in expert.scope)))
    return replace(expert, denied={**denied, **expert.denied}, scope=scope)
