"""A register, event logs and readings, as a row for each asset and period."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from msbnlang.diagnostics import counted, refuse
from msbnlang.histories.columns import (
    Column,
    Variables,
    audited,
    column_of,
    of_events,
    of_readings,
    on_code,
    require_room,
    table_of,
)
from msbnlang.histories.events import events_of
from msbnlang.histories.periods import (
    Periods,
    Times,
    age_scale,
    periods_of,
    rounded,
    spelled,
    time_of,
)
from msbnlang.histories.readings import readings_of, unused_readings
from msbnlang.histories.register import (
    Register,
    fixed_variables,
    named_in,
    origin_of,
    register_of,
    source_of,
)
from msbnlang.histories.service import Log, Service
from msbnlang.model.results.history import History
from msbnlang.model.table import Table
from msbnlang.model.time.every import Every, Time, local_offset
from msbnlang.model.time.timeline import Timeline
from msbnlang.model.variable import Variable

Logs = Mapping[Table, Log]


@dataclass(frozen=True)
class Sources:
    """The settings of the `history` step, which describes each."""

    assets: Table | None
    installed: str | None
    retired: str | None
    age: str | None
    events: Mapping[str, Table]
    counts: Mapping[str, str]
    readings: Sequence[Table]
    reduce: Mapping[str, str]
    every: Every | None
    start: str | None
    end: str | None


@dataclass
class _Columns:
    rows: dict[str, Column] = field(default_factory=dict)
    present: dict[str, Column] = field(default_factory=dict)
    """By asset, at the end."""
    remarks: list[str] = field(default_factory=list)


def history_of_logs(variables: Variables, sources: Sources) -> History:
    register, logs, service = _placed(sources)
    require_room(service.lengths.sum(), variables)
    if not len(service.asset):
        raise refuse("no asset was in service for a whole period", "check `start` and `end`")
    periods, columns = service.periods, _Columns(remarks=[*_remarks(sources, register, service)])
    _add_events(columns, variables, sources, logs, service)
    oldest = _add_age(columns, variables[sources.age], service) if sources.age else None
    _add_readings(columns, variables, sources, logs, service)
    fixed = [n for n in fixed_variables(register.table, [*columns.rows]) if n in variables]
    for name in fixed:
        assert register.table is not None
        columns.present[name] = column_of(register.table, name)
        columns.rows[name] = columns.present[name].take(service.asset)

    timeline = Timeline(
        every=periods.every.words,
        fixed=tuple(fixed),
        age=sources.age,
        age_step=periods.every.age_step,
        events=tuple(sources.events),
        counts=dict(sources.counts),
        oldest=oldest,
    )
    weights = service.weights(
        columns.rows[n].codes == on_code(variables[n]) for n in sources.events
    )
    times, ends = periods.edges[service.period], np.full(len(register), periods.end)
    table = table_of(variables, columns.rows, len(times), times=times, weights=weights)
    present = table_of(variables, columns.present, len(ends), times=ends)
    if labels := tuple(register.labels):
        table = replace(table, assets=service.asset, asset_labels=labels)
        present = replace(present, assets=np.arange(len(ends), dtype=np.int32), asset_labels=labels)
    present = present.take(~(service.installed >= periods.end) & np.isnan(service.retired))
    extent = (
        f"{counted((service.lengths > 0).sum(), 'asset')} in "
        f"{counted(len(periods), 'period')} of {periods.every.words}, "
        f"from {spelled(periods.edges[0])} to {spelled(periods.edges[-1])}"
    )
    table = replace(table, timeline=timeline)
    return audited(table, present, columns.rows, extent, columns.remarks)


def _add_events(
    columns: _Columns, variables: Variables, sources: Sources, logs: Logs, service: Service
) -> None:
    for name, table in sources.events.items():
        events = events_of(variables[name], logs[table], service)
        columns.rows[name] = of_events(variables[name], events.within > 0)
        columns.remarks += events.remarks
        for count in (count for count, event in sources.counts.items() if event == name):
            columns.rows[count] = of_readings(variables[count], events.earlier(service))
            columns.present[count] = of_readings(variables[count], events.before_end)


def _add_age(columns: _Columns, age: Variable, service: Service) -> float | None:
    """Returns the greatest age that a period ends at, if any is known."""
    periods, born = service.periods, age_scale(service.installed)
    ages = rounded(age_scale(periods.edges)[service.period] - born[service.asset])
    columns.rows[age.name] = of_readings(age, ages)
    columns.present[age.name] = of_readings(age, rounded(age_scale(np.array(periods.end)) - born))
    oldest = float(np.fmax.reduce(ages)) + periods.every.age_step
    return None if np.isnan(oldest) else oldest


def _add_readings(
    columns: _Columns, variables: Variables, sources: Sources, logs: Logs, service: Service
) -> None:
    for name in [name for name in variables if name not in columns.rows]:
        how = sources.reduce.get(name)
        if holders := [logs[table] for table in sources.readings if name in table.recorded]:
            columns.rows[name], gaps = readings_of(variables[name], how, holders, service)
            columns.remarks += gaps
        elif how:
            raise refuse(f"`reduce` names `{name}`, which no table of `readings` has")
    for table in sources.readings:
        columns.remarks += unused_readings(logs[table], service)


def _placed(sources: Sources) -> tuple[Register, Logs, Service]:
    tables = list(dict.fromkeys([*sources.events.values(), *sources.readings]))
    is_dated = sources.every.is_dated if sources.every else _are_dates(tables[0])
    offsets = {table: table.origin.utc_offset for table in tables if table.origin and is_dated}
    clock = local_offset(offset for offset in offsets.values() if offset is not None) or 0
    start, end = (time_of(text, is_dated, clock) for text in (sources.start, sources.end))
    times = {table: _times(table, is_dated) for table in tables}
    for table, offset in offsets.items():
        if offset is not None:
            times[table] = times[table] + np.timedelta64(clock - offset, "s")
    seen = {table: ~np.isnan(t) if end is None else t < end for table, t in times.items()}
    logged = np.unique(np.concatenate([times[table][seen[table]] for table in tables]))
    periods = periods_of(sources.every, start, end, logged)
    if sources.assets is None:
        register = named_in([table.take(seen[table]) for table in tables])
    elif sources.assets.weights is not None:
        message = f"a row of {source_of(sources.assets)} cannot stand for several assets"
        raise refuse(message, "drop `count` from its `data` step")
    else:
        register = register_of(sources.assets, filter(None, [sources.installed, sources.retired]))
    logs = {table: Log(table, times[table], register.assets_of(table)) for table in tables}
    return register, logs, _service(sources, register, periods)


def _are_dates(log: Table) -> bool:
    times = log.origin.times(log.origin.time) if log.origin and log.origin.time else log.times
    return times is None or times.dtype.kind == "M"


def _times(log: Table, is_dated: bool) -> Times:
    if log.times is None:
        message = f"{source_of(log)} does not say when its rows happened"
        raise refuse(message, "add `time = ...` to its `data` step")
    if is_dated and log.times.dtype.kind != "M" and log.origin and log.origin.time:
        return log.origin.dates(log.origin.time)
    if _are_dates(log) != is_dated:
        found, example = ("plain numbers", "24") if is_dated else ("dates", '"1 day"')
        message = f"the times of {source_of(log)} are {found}, and the periods are not"
        raise refuse(message, f"write, say, `every = {example}`")
    return log.times


def _dates(register: Register, column: str | None, end: Time) -> Times:
    """From a column of the register or, with no register, the one date that is written."""
    is_dated = isinstance(end, np.datetime64)
    if column is None:
        return np.full(len(register), None, end.dtype)
    if register.table is None:
        return np.full(len(register), time_of(column, is_dated))
    origin = origin_of(register.table, column)
    return origin.dates(column) if is_dated else origin.numbers(column)


def _service(sources: Sources, register: Register, periods: Periods) -> Service:
    installed, retired = (
        _dates(register, c, periods.end) for c in (sources.installed, sources.retired)
    )
    if register.table is not None and sources.retired and (early := retired < installed).any():
        origin, problem = origin_of(register.table, sources.retired), "is before the installation"
        raise origin.refuse_rows(sources.retired, early, problem, "correct it, or leave it blank")
    retired = np.where(retired < periods.end, retired, np.array(None, retired.dtype))
    # An asset may still fail on the day of its retirement.
    if retired.dtype.kind == "M":
        retired = retired + (retired == retired.astype("M8[D]")) * np.timedelta64(1, "D")
    else:
        retired = np.nextafter(retired, np.inf)
    return Service(periods, installed, retired)


def _remarks(sources: Sources, register: Register, service: Service) -> Iterator[str]:
    periods = service.periods
    yield from register.remarks
    if periods.edges[-1] < periods.end:
        yield (
            f"left out: the time from {spelled(periods.edges[-1])} to {spelled(periods.end)}, "
            "which is no whole period"
        )
    if sources.installed and (undated := np.isnan(service.installed).sum()):
        yield (
            f"no `{sources.installed}` for {counted(undated, 'asset')}: "
            "taken as in service throughout, at an unknown age"
        )
    if register.table is None and register.labels and not sources.readings:
        yield "with no register in `assets`, an asset that never had an event is missing"
