"""The asset, the season and slow drift, offered to every variable as parents to adjust for."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from msbnlang.learning.arrays import Floats
from msbnlang.learning.families.additive.fleets import has_too_many_assets
from msbnlang.learning.families.additive.screening import block_gains, totals
from msbnlang.learning.families.additive.terms import context_terms
from msbnlang.learning.problem.statement import Problem
from msbnlang.model.beliefs import Constraints
from msbnlang.model.context import periods, seasons
from msbnlang.model.network import Network
from msbnlang.model.resampling import weights_of
from msbnlang.model.table import MISSING, Table, aligned
from msbnlang.model.variable import Variable, lagged_name

_SOME_GAIN, _CLEAR_GAIN = 0.5, 4.0


def with_context(problem: Problem) -> Problem:
    written = problem.start.variables if problem.start else {}
    context = {name: variable for name, variable in written.items() if variable.context}
    if problem.adjusts and not problem.keeps_structure:
        taken = {name.casefold() for name in (*problem.variables, *problem.table.variables)}
        for variable in _followed(problem):
            name = variable.name
            while name.casefold() in taken:
                name += "_"
            context.setdefault(name, replace(variable, name=name))
    if not context:
        return problem
    variables, sectioning = {**problem.variables, **context}, problem.sectioning
    kinds = {item.context for item in context.values()}
    subnets = {
        subnet: tuple(dict.fromkeys((*members, *context)))
        for subnet, members in sectioning.subnets.items()
    }
    return replace(
        problem,
        table=aligned(problem.table, variables),
        variables=variables,
        constraints=_without_aliases(problem) if "asset" in kinds else problem.constraints,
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


def _without_aliases(problem: Problem) -> Constraints:
    """A variable that only names the asset is no cause either, unless it is required to be."""
    table, constraints = problem.table, problem.constraints
    aliases = []
    for column, (name, variable) in zip(table.codes.T, table.variables.items(), strict=True):
        if table.assets is not None and len(variable.states) >= len(table.asset_labels):
            known = (column != MISSING) & (table.assets != MISSING)
            states, assets = column[known], table.assets[known]
            pairs = np.unique(assets.astype(np.int64) * len(variable.states) + states)
            if 1 < len(pairs) == len(np.unique(states)) == len(np.unique(assets)):
                aliases.append(name)
    arcs = ((alias, name) for alias in aliases for name in problem.variables if name != alias)
    barred = [
        arc for arc in arcs if arc not in constraints.required and not problem.keeps_structure
    ]
    return replace(constraints, forbidden=(*constraints.forbidden, *barred))


def _followed(problem: Problem) -> list[Variable]:
    """The context that some variable may well follow. The rest would only slow the search."""
    table, offered = problem.table, list(_context(problem.table))
    if not offered:
        return offered
    known = table.timeline.carried if table.timeline else ()
    names = [name for name, item in table.variables.items() if not (item.lag or name in known)]
    needed = np.array([_SOME_GAIN if name in problem.failures else _CLEAR_GAIN for name in names])
    # A resample's repeated rows would flatter every context, so it is screened as the records are.
    weights = np.ones(len(table)) if table.resampled else weights_of(table)
    columns = [aligned(table, {item.name: item}).codes[:, 0] for item in map(_unnamed, offered)]
    sums, variances = [list[Floats]() for _ in offered], []
    for name in names:
        errors = _surprises(table, name, weights)
        variances.append(weights @ errors**2 / weights.sum())
        for found, column, item in zip(sums, columns, offered, strict=True):
            found.append(totals(column + 1, weights * errors, len(item.states) + 1)[1:])
    return [
        item
        for found, column, item in zip(sums, columns, offered, strict=True)
        if names
        for counts in [totals(column + 1, weights, len(item.states) + 1)[1:]]
        if any(
            (block_gains(term.basis, np.array(found), counts, np.array(variances)) > needed).any()
            for term in context_terms(0, item.context, len(item.states))
        )
    ]


def _unnamed(variable: Variable) -> Variable:
    """So that no column of the same name is taken for it."""
    return replace(variable, name="")


def _surprises(table: Table, name: str, weights: Floats) -> Floats:
    """Each row's state, as a number, less what its previous state leads one to expect."""
    names = list(table.variables)
    column = table.codes[:, names.index(name)]
    seen, strata = column != MISSING, np.zeros(len(table), np.int16)
    if (previous := lagged_name(name, 1)) in table.variables:
        strata = table.codes[:, names.index(previous)] - np.int16(MISSING)
    means = totals(strata, weights * seen * column, 1) / (totals(strata, weights * seen, 1) + 1e-9)
    return np.asarray(seen * (column - means[strata]))


def _context(table: Table) -> Iterator[Variable]:
    timeline, assets = table.timeline, len(table.asset_labels)
    if timeline and timeline.failed:
        return
    if assets > 1 and not has_too_many_assets(table):
        yield Variable("Asset", table.asset_labels, context="asset")
    if table.times is not None:
        times = table.times[~np.isnan(table.times)]
        yield from seasons(times)
        # One machine's drift is its age.
        if not (timeline and timeline.age and assets < 2) and (drift := periods(times)):
            yield drift
