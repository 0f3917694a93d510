"""The asset, the season and slow drift, offered to every variable as parents to adjust for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from msbnlang.arrays import Codes, Floats
from msbnlang.learning import tuning
from msbnlang.learning.families.additive.asset_rows import has_too_many_assets
from msbnlang.learning.families.additive.screening import block_gains, totals
from msbnlang.learning.families.additive.terms import context_terms
from msbnlang.learning.problem.statement import Problem
from msbnlang.model.alignment import aligned
from msbnlang.model.beliefs import Constraints
from msbnlang.model.network import Network
from msbnlang.model.table import MISSING, Table
from msbnlang.model.time.context import periods, seasons
from msbnlang.model.uncertainty.resampling import weights_of
from msbnlang.model.variable import Variable, lagged_name

_CELLS_AT_ONCE = 2**18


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
    learning = network.learning and replace(
        network.learning, arcs=tuple(a for a in network.learning.arcs if a.parent not in idle)
    )
    return replace(network.without(idle), learning=learning)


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
    # A resample's weights would bias the screen toward every context, so they are left out.
    weights = np.ones(len(table)) if table.resampled else weights_of(table)
    columns = [aligned(table, {item.name: item}).codes[:, 0] for item in map(_unnamed, offered)]
    followed, at_once = set[str](), max(_CELLS_AT_ONCE // len(table), 1)
    for start in range(0, len(names), at_once):
        errors = _surprises(table, names[start : start + at_once], weights)
        variances, slopes = errors**2 @ weights / weights.sum(), errors * weights
        for column, item in zip(columns, offered, strict=True):
            states = len(item.states)
            sums = _by_state(column[None], states, slopes)[:, 1:]
            counts = _by_state(column[None], states, weights[None])[0, 1:]
            for term in context_terms(0, item.context, states):
                gains = block_gains(term.basis, sums, counts, variances)
                if (gains > tuning.CONTEXT_GAIN).any():
                    followed.add(item.name)
    return [item for item in offered if item.name in followed]


def _by_state(codes: Codes, states: int, values: Floats) -> Floats:
    """(series, 1 + states): the sums of each series of values, those at the holes first."""
    places = codes - MISSING + (states + 1) * np.arange(len(values))[:, None]
    return totals(places.ravel(), values.ravel(), (states + 1) * len(values)).reshape(
        -1, states + 1
    )


def _unnamed(variable: Variable) -> Variable:
    """So that no column of the same name is taken for it."""
    return replace(variable, name="")


def _surprises(table: Table, names: Sequence[str], weights: Floats) -> Floats:
    """(variables, rows): the state as a number, less its mean after the same previous state."""
    columns = dict(zip(table.variables, table.codes.T, strict=True))
    blank = np.full(len(table), MISSING, np.int16)
    codes = np.array([columns[name] for name in names])
    before = np.array([columns.get(lagged_name(name, 1), blank) for name in names])
    seen, states = codes != MISSING, int(before.max()) + 1
    counts = _by_state(before, states, weights * seen) + 1e-9
    means = _by_state(before, states, weights * seen * codes) / counts
    return np.asarray(seen * (codes - np.take_along_axis(means, before - MISSING, axis=1)))


def _context(table: Table) -> Iterator[Variable]:
    timeline, assets = table.timeline, len(table.asset_labels)
    if timeline and timeline.failed:
        return
    if assets > 1 and not has_too_many_assets(table):
        yield Variable("Asset", table.asset_labels, context="asset")
    if table.times is not None:
        times = table.times[~np.isnan(table.times)]
        yield from seasons(times)
        if not _ages_as_one(table) and (drift := periods(times)):
            yield drift


def _ages_as_one(table: Table) -> bool:
    """Whether the assets are so near in age that their drift is their ageing."""
    if not (table.timeline and table.timeline.age):
        return False
    ages = table.readings.get(table.timeline.age)
    if ages is None or table.times is None or len(table.asset_labels) < 2:
        return len(table.asset_labels) < 2
    known = ~np.isnan(ages)
    with np.errstate(all="ignore"):
        times = table.times[known].astype(np.float64)
        return bool(
            len(times) > 1 and np.corrcoef(ages[known], times)[0, 1] > tuning.SAME_AGE_CORRELATION
        )
