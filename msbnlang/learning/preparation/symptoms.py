"""Readings that only show the failure itself, as power does that is 0 whenever the unit is down."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from msbnlang.arrays import Codes, Flags, Floats
from msbnlang.learning import tuning
from msbnlang.learning.problem.statement import Problem
from msbnlang.model.table import MISSING

_FEWEST_VALUES = 5
_NEARLY_ALWAYS, _MOSTLY = 0.97, 0.9


def with_symptoms(problem: Problem) -> Problem:
    """What somebody names as a cause of the failure is no symptom."""
    table, names = problem.table, list(problem.table.variables)
    stated = [*problem.constraints.required, *(a for one in problem.experts for a in one.arcs)]
    stated += problem.start.written_arcs if problem.start else ()
    carried, symptoms = table.timeline.carried if table.timeline else (), {}
    for failure, state in (
        problem.failure.items() if problem.adjusts and not problem.keeps_structure else ()
    ):
        if failure not in names or state not in (states := table.variables[failure].states):
            continue
        column = table.codes[:, names.index(failure)]
        failed = column == states.index(state)
        working = ~failed & (column != MISSING)
        symptoms[failure] = tuple(
            name
            for place, name in enumerate(names)
            if name not in (*problem.failures, *carried) and (name, failure) not in stated
            if (
                _is_pinned(table.readings[name], failed, working)
                if name in table.readings
                else _is_the_failure(table.codes[:, place], failed, working)
            )
        )
    return replace(problem, symptoms=symptoms)


def _is_pinned(readings: Floats, failed: Flags, working: Flags) -> bool:
    known = ~np.isnan(readings)
    down, up = readings[failed & known], readings[working & known]
    if min(len(down), len(up)) < tuning.SYMPTOM_FAILURES:
        return False
    (low, high), usual = np.quantile(down, [0.05, 0.95]), np.quantile(up, [0.05, 0.95])
    is_narrow = high - low <= tuning.SYMPTOM_SPAN * (usual[1] - usual[0])
    # A count that is 1 at each failure and mostly 0 otherwise could as well be the cause.
    is_graded = len(np.unique(up)) >= _FEWEST_VALUES
    return bool(
        is_narrow and is_graded and np.mean((low <= up) & (up <= high)) < tuning.SYMPTOM_OVERLAP
    )


def _is_the_failure(codes: Codes, failed: Flags, working: Flags) -> bool:
    """Whether one state goes with the failure, and nearly only with it."""
    down = np.bincount(codes[failed & (codes != MISSING)], minlength=1)
    state = down.argmax()
    if down[state] < max(tuning.SYMPTOM_FAILURES, _NEARLY_ALWAYS * down.sum()):
        return False
    return bool(down[state] >= _MOSTLY * (down[state] + np.count_nonzero(codes[working] == state)))
