"""A register, event logs and readings, as a row for each asset and period."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from msbnlang.diagnostics import counted, refuse
from msbnlang.histories.columns import (
    Column,
    Variables,
    audited,
    column_of,
    of_events,
    of_readings,
    require_room,
    table_of,
)
from msbnlang.histories.events import events_of
from msbnlang.histories.periods import (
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
from msbnlang.model.every import Every, Time
from msbnlang.model.history import History
from msbnlang.model.table import Table
from msbnlang.model.timeline import Timeline


@dataclass(frozen=True)
class Sources:
    """The settings of the `history` step, which describes each."""

    assets: Table | None
    installed: str | None
    age: str | None
    events: Mapping[str, Table]
    counts: Mapping[str, str]
    readings: Sequence[Table]
    reduce: Mapping[str, str]
    every: Every | None
    start: str | None
    end: str | None


def history_of_logs(variables: Variables, sources: Sources) -> History:
    register, logs, service = _placed(sources)
    require_room(service.lengths.sum(), variables)
    if not len(service.asset):
        raise refuse("no asset was in service for a whole period", "check `start` and `end`")
    periods, age = service.periods, sources.age
    columns: dict[str, Column] = {}
    standing: dict[str, Column] = {}
    remarks = list(_remarks(sources, register, service))

    for name, table in sources.events.items():
        events = events_of(variables[name], logs[table], service)
        columns[name] = of_events(variables[name], events.within > 0)
        remarks += events.remarks
        for count in (count for count, event in sources.counts.items() if event == name):
            columns[count] = of_readings(variables[count], events.earlier(service))
            standing[count] = of_readings(variables[count], events.before_end)
    oldest = None
    if age:
        born = age_scale(service.installed)
        ages = rounded(age_scale(periods.edges)[service.period] - born[service.asset])
        columns[age] = of_readings(variables[age], ages)
        standing[age] = of_readings(
            variables[age], rounded(age_scale(np.array(periods.end)) - born)
        )
        oldest = float(np.fmax.reduce(ages, initial=0) + periods.every.age_step)
    for name in [name for name in variables if name not in columns]:
        if holders := [logs[table] for table in sources.readings if name in table.recorded]:
            columns[name], gaps = readings_of(
                variables[name], sources.reduce.get(name), holders, service
            )
            remarks += gaps
        elif name in sources.reduce:
            raise refuse(f"`reduce` names `{name}`, which no table of `readings` has")
    remarks += [
        line for table in sources.readings for line in unused_readings(logs[table], service)
    ]
    fixed = [name for name in fixed_variables(register.table, [*columns]) if name in variables]
    for name in fixed:
        assert register.table is not None
        standing[name] = column_of(register.table, name)
        columns[name] = standing[name].take(service.asset)

    timeline = Timeline(
        periods.every.words,
        tuple(fixed),
        age,
        periods.every.age_step,
        tuple(sources.events),
        dict(sources.counts),
        oldest,
    )
    times = periods.edges[service.period]
    table = table_of(variables, columns, len(times), times=times, timeline=timeline)
    present = table_of(
        variables, standing, len(register), times=np.full(len(register), periods.end)
    )
    if labels := tuple(register.labels):
        table = replace(table, assets=service.asset, asset_labels=labels)
        present = replace(
            present, assets=np.arange(len(labels), dtype=np.int32), asset_labels=labels
        )
    extent = (
        f"{counted((service.lengths > 0).sum(), 'asset')} in "
        f"{counted(len(periods), 'period')} of {periods.every.words}, "
        f"from {spelled(periods.edges[0])} to {spelled(periods.edges[-1])}"
    )
    in_service = ~(service.installed >= periods.end)
    return audited(table, present.take(in_service), columns, extent, remarks)


def _placed(sources: Sources) -> tuple[Register, dict[Table, Log], Service]:
    tables = list(dict.fromkeys([*sources.events.values(), *sources.readings]))
    is_dated = sources.every.is_dated if sources.every else _are_dates(tables[0])
    start, end = (time_of(text, is_dated) for text in (sources.start, sources.end))
    times = {table: _times(table, is_dated) for table in tables}
    seen = {table: ~np.isnan(t) if end is None else t < end for table, t in times.items()}
    logged = np.unique(np.concatenate([times[table][seen[table]] for table in tables]))
    periods = periods_of(sources.every, start, end, logged)
    if sources.assets is None:
        register = named_in([table.take(seen[table]) for table in tables])
    elif sources.assets.weights is not None:
        message = f"a row of {source_of(sources.assets)} cannot stand for several assets"
        raise refuse(message, "drop `count` from its `data` step")
    else:
        register = register_of(sources.assets)
    logs = {table: Log(table, times[table], register.assets_of(table)) for table in tables}
    return register, logs, Service(periods, _installed(sources, len(register), periods.end))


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


def _installed(sources: Sources, assets: int, end: Time) -> Times:
    is_dated, column = isinstance(end, np.datetime64), sources.installed
    if column is None:
        return np.full(assets, None, end.dtype)
    if sources.assets is None:
        return np.full(assets, time_of(column, is_dated))
    origin = origin_of(sources.assets, column)
    return origin.dates(column) if is_dated else origin.numbers(column)


def _remarks(sources: Sources, register: Register, service: Service) -> Iterator[str]:
    periods = service.periods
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
