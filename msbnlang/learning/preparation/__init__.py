"""From the problem as it was stated to one with a column of states for each variable, and back.

Every run of `learn` and `fit` passes through here, each fold and resample on its own.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from msbnlang.diagnostics import counted, refuse
from msbnlang.learning.preparation.context import with_context, without_idle_context
from msbnlang.learning.preparation.cuts import with_cuts
from msbnlang.learning.preparation.lags import (
    lags_to_try,
    refuse_needed_lags,
    with_lags,
    with_written_start,
    without_unused_copies,
)
from msbnlang.learning.preparation.symptoms import with_symptoms
from msbnlang.learning.problem.statement import Problem
from msbnlang.model.alignment import for_learning
from msbnlang.model.network import Network
from msbnlang.model.repeats import without_copies
from msbnlang.model.time.series import Series, series_of
from msbnlang.model.time.timeline import Timeline
from msbnlang.model.variable import Variable


def prepare(problem: Problem) -> Problem:
    table = without_copies(problem.table)
    if copies := len(problem.table) - len(table):
        problem = problem.noting(f"left out {counted(copies, 'row')} that only repeat others")
    variables = _recorded_variables(problem)
    problem = replace(problem, table=for_learning(table, variables), variables=variables)
    problem, series = _as_series(problem)
    problem = with_cuts(with_symptoms(problem), series)
    return with_context(with_lags(problem, series) if series else problem)


def finish(network: Network, prepared: Problem) -> Network:
    if not prepared.keeps_structure:
        network = without_idle_context(without_unused_copies(network))
    network = with_written_start(network, prepared.start)
    timeline, learning = prepared.table.timeline, network.learning
    if prepared.every and any(item.lag for item in network.variables.values()):
        timeline = timeline or Timeline(prepared.every)
    learning = learning and replace(learning, notes=(*prepared.notes, *learning.notes))
    return replace(network, timeline=timeline, learning=learning)


def _recorded_variables(problem: Problem) -> Mapping[str, Variable]:
    """Without those that are derived from the rest. A start that was learned again has new cuts."""
    written = problem.start.variables if problem.start else {}
    return {
        name: written.get(name, variable)
        for name, variable in problem.variables.items()
        if not (variable.lag or variable.context)
    }


def _as_series(problem: Problem) -> tuple[Problem, Series | None]:
    """The problem with the number of lags settled."""
    series = series_of(problem.table)
    if isinstance(series, str):
        refuse_needed_lags(problem, series)
        if problem.lags and problem.table.times is None:
            raise refuse("`lags` needs records with a `time`", "name its column in the `data` step")
        timeline = problem.table.timeline
        expected = problem.table.times is not None and not (timeline and timeline.failed)
        if expected and problem.lags != 0 and not problem.keeps_structure:
            problem = problem.noting(f"learned without lags, as {series}")
        return replace(problem, lags=0), None
    if problem.lags != 0 and (shared := int(series.shared.sum())):
        problem = problem.noting(f"{shared:,} rows that differ share a time: no lags reach them")
    return replace(problem, lags=lags_to_try(problem, series), every=series.every), series
