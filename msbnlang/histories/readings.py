"""Timed readings, reduced to one value for each row."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from msbnlang.arrays import Floats, Indices
from msbnlang.diagnostics import counted, refuse
from msbnlang.histories.columns import Column, column_of, of_readings
from msbnlang.histories.register import source_of
from msbnlang.histories.service import Log, Service
from msbnlang.model.alignment import aligned
from msbnlang.model.table import MISSING
from msbnlang.model.variable import Variable


def readings_of(
    variable: Variable, how: str | None, logs: Sequence[Log], service: Service
) -> tuple[Column, list[str]]:
    """From all the logs that record it. States are ranked in the order of their declaration."""
    name, is_shared = variable.name, logs[0].assets is None
    if any((log.assets is None) != is_shared for log in logs):
        message = f"`{name}` is recorded both for each asset and for all alike"
        raise refuse(message, "give every table that has it a `group`, or none")
    if not variable.takes_readings and how in ("mean", "sum"):
        message = f"`{name}` has states and no readings, so it has no {how}"
        raise refuse(message, f"declare it `var {name}: measured`, or take its `last` or `maximum`")
    slots = np.concatenate([_slots(log, service) for log in logs])
    values = np.concatenate([_values(log, variable) for log in logs])
    used = np.flatnonzero((slots != MISSING) & ~np.isnan(values))
    how = how or ("mean" if variable.takes_readings else "last")
    if how == "last":
        used = used[np.argsort(np.concatenate([log.times for log in logs])[used], kind="stable")]
    size = len(service.periods) if is_shared else len(service.asset)
    reduced = _reduced(how, slots[used], values[used], size)
    reduced = reduced[service.period] if is_shared else reduced
    holes = np.isnan(reduced)
    remarks = [f"`{name}` has no reading in {counted(holes.sum(), 'row')}"] * bool(holes.any())
    if variable.takes_readings:
        return of_readings(variable, reduced), remarks
    return Column(np.where(holes, MISSING, reduced).astype(np.int16)), remarks


def unused_readings(log: Log, service: Service) -> list[str]:
    faults = service.faults(log).items()
    parts = [f"{counted(faulty.sum(), 'row')} {reason}" for reason, faulty in faults]
    return [f"of {source_of(log.table)}, could not use: {', '.join(parts)}"] * bool(parts)


def _slots(log: Log, service: Service) -> Indices:
    """Each reading's row or, where it is about all the assets, its period."""
    periods = service.periods.holding(log.times)
    if log.assets is None:
        return np.where(periods < len(service.periods), periods, MISSING)
    in_service = ~(log.times >= service.retired[log.assets])
    return np.where(in_service, service.rows(log.assets, periods), MISSING)


def _values(log: Log, variable: Variable) -> Floats:
    codes, readings = column_of(aligned(log.table, {variable.name: variable}), variable.name)
    if not variable.takes_readings:
        return np.where(codes == MISSING, np.nan, codes)
    readings = np.full(len(codes), np.nan) if readings is None else readings
    if (np.isnan(readings) & (codes != MISSING)).any():
        message = f"{source_of(log.table)} gives states of `{variable.name}` in place of readings"
        raise refuse(message, "write numbers there, or declare the variable without `cuts`")
    return readings


def _reduced(how: str, slots: Indices, values: Floats, size: int) -> Floats:
    reduced = np.full(size, np.nan)
    if how == "last":
        latest = np.full(size, MISSING)
        np.maximum.at(latest, slots, np.arange(len(slots)))
        return np.append(values, np.nan).take(latest)
    if how in ("maximum", "minimum"):
        (np.fmax if how == "maximum" else np.fmin).at(reduced, slots, values)
        return reduced
    counts, sums = np.bincount(slots, minlength=size), np.bincount(slots, values, size)
    np.divide(sums, counts if how == "mean" else 1, out=reduced, where=counts > 0)
    return reduced
