"""The asset, the season and slow drift, offered to every variable as parents to adjust for."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from msbnlang.learning.problem.statement import Problem
from msbnlang.model.context import periods, seasons
from msbnlang.model.network import Network
from msbnlang.model.table import Table, aligned
from msbnlang.model.variable import Variable

_MOST_ASSETS = 500
_LEAST_ROWS_OF_AN_ASSET = 5


def with_context(problem: Problem) -> Problem:
    written = problem.start.variables if problem.start else {}
    context = {name: variable for name, variable in written.items() if variable.context}
    if problem.adjusts and not problem.keeps_structure:
        taken = {name.casefold() for name in (*problem.variables, *problem.table.variables)}
        for variable in _context(problem.table):
            name = variable.name
            while name.casefold() in taken:
                name += "_"
            context.setdefault(name, replace(variable, name=name))
    if not context:
        return problem
    variables, sectioning = {**problem.variables, **context}, problem.sectioning
    subnets = {
        subnet: tuple(dict.fromkeys((*members, *context)))
        for subnet, members in sectioning.subnets.items()
    }
    return replace(
        problem,
        table=aligned(problem.table, variables),
        variables=variables,
        sectioning=replace(sectioning, subnets=subnets),
    )


def without_idle_context(network: Network) -> Network:
    used = {parent for parent, _ in network.arcs}
    idle = {name for name, item in network.variables.items() if item.context and name not in used}
    if not idle:
        return network
    subnets = {
        subnet: tuple(name for name in members if name not in idle)
        for subnet, members in network.sectioning.subnets.items()
    }
    learning = network.learning and replace(
        network.learning, arcs=tuple(a for a in network.learning.arcs if a.parent not in idle)
    )
    return replace(
        network,
        nodes={name: node for name, node in network.nodes.items() if name not in idle},
        sectioning=replace(network.sectioning, subnets=subnets),
        learning=learning,
    )


def _context(table: Table) -> Iterator[Variable]:
    timeline, assets = table.timeline, len(table.asset_labels)
    if timeline and timeline.failed:
        return
    if 1 < assets <= min(_MOST_ASSETS, len(table) // _LEAST_ROWS_OF_AN_ASSET):
        yield Variable("Asset", table.asset_labels, context="asset")
    if table.times is not None:
        times = table.times[~np.isnan(table.times)]
        yield from seasons(times)
        # One machine's drift is its age.
        if not (timeline and timeline.age and assets < 2) and (drift := periods(times)):
            yield drift
