"""`history`: a row for each asset and period, from a register and logs or from life data."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import Annotated, Any

from msbnlang.diagnostics import Word, refuse, suggest
from msbnlang.histories.periods import time_of
from msbnlang.model.gates import on_state
from msbnlang.model.table import Table
from msbnlang.model.text.matching import name_key, plain_number
from msbnlang.model.time.every import Every
from msbnlang.model.variable import Variable
from msbnlang.settings.kinds import Choice, ListOf, MapOf, Number, Scope, Text
from msbnlang.settings.references import Outline, TableReference, VariableName
from msbnlang.settings.step import Arguments, Setting, step

Variables = Mapping[str, Variable]
_OF_LOGS = ("installed", "retired", "events", "counts", "readings", "reduce", "start", "end")


class _Variable(VariableName):
    """One of the declared variables or, with none declared, any name."""

    def convert(self, value: Any, scope: Scope) -> str:
        return super().convert(value, Scope(arguments={self.of: _outline(scope.arguments)}))

    def words(self, scope: Scope) -> list[str]:
        return list(scope.arguments.get(self.of) or ())


class _Logs(MapOf):
    def references(self, value: Any) -> Iterator[Word]:
        logs = value.values() if isinstance(value, Mapping) else ()
        return (name for log in logs for name in self.value.references(log))


class _Every(Text):
    def describe(self) -> str:
        return 'a length of time such as `"1 month"`, or a number'

    def convert(self, value: Any, scope: Scope) -> Any:
        if isinstance(value, str) and plain_number(value) is None:
            return Every.of(value).words
        if (number := Number().convert(value, scope)) <= 0:
            raise self.mismatch(value, "it must be above 0")
        return number


class _Time(Text):
    def describe(self) -> str:
        return 'a date such as `"2024-01-31"`, or a number'

    def convert(self, value: Any, scope: Scope) -> str:
        text = super().convert(value.isoformat() if isinstance(value, date) else value, scope)
        every = scope.arguments.get("every")
        is_dated = isinstance(every, str) if every else plain_number(text) is None
        time_of(value if isinstance(value, Word) else text, is_dated)
        return text


_VARIABLE, _TABLE = _Variable("variables"), TableReference()


def _check(arguments: Arguments) -> None:
    if arguments["life"] or arguments["failed"]:
        _check_lives(arguments)
    elif not arguments["events"] and not arguments["readings"]:
        help = "add `events = {Variable: log}` or `readings`; for life data, `life` and `failed`"
        raise refuse("this history has no log", help)
    elif arguments["age"] and not arguments["installed"]:
        help = "name the register's column of dates in `installed` or, for one machine, its date"
        raise refuse("`age` has nothing to count from", help)
    events, counts = arguments["events"] or {}, arguments["counts"] or {}
    for event in (event for event in counts.values() if event not in events):
        message = f"`counts` adds up `{event}`, which is not in `events`"
        raise refuse(message, suggest(event, events, "events"))
    made = [*_events(arguments), *_numbers(arguments)]
    for name in (name for name in made if made.count(name) > 1):
        raise refuse(f"`{name}` is given two meanings", "give each its own variable")
    declared = arguments["variables"] or {}
    for name in filter(declared.__contains__, _events(arguments)):
        if not _is_event(declared[name]):
            message = f"`{name}` must have two states, one of which says that it happened"
            raise refuse(message, f"declare it `var {name}: {{no, yes}}`")
    for name in filter(declared.__contains__, _numbers(arguments)):
        if not declared[name].takes_readings:
            message = f"`{name}` is a number, but its states have no cuts"
            raise refuse(message, f"declare it `var {name}: measured`, or give it `cuts`")


def _check_lives(arguments: Arguments) -> None:
    for setting in (name for name in ("assets", "life", "failed") if arguments[name] is None):
        raise refuse(f"life data needs `{setting}`", "give `assets`, `life` and `failed` together")
    for setting in (name for name in _OF_LOGS if arguments[name]):
        raise refuse(f"`{setting}` is for logs, and this is life data", "remove it, or `life`")
    if isinstance(arguments["every"], str):
        message = f"for life data, `every` is a number in the unit of `{arguments['life']}`"
        raise refuse(message, "write, say, `every = 500`")


def _events(arguments: Arguments) -> list[str]:
    return [*(arguments["events"] or ()), *filter(None, [arguments["failed"]])]


def _numbers(arguments: Arguments) -> list[str]:
    return [*filter(None, [arguments["age"]]), *(arguments["counts"] or ())]


def _is_event(variable: Variable) -> bool:
    return len(variable.states) == 2 and on_state(variable) is not None


def _variables(arguments: Arguments) -> Variables:
    """Those declared or read, but for the columns that only say when something happened."""
    declared, register = arguments["variables"] or {}, arguments["assets"]
    tables = [*([] if register is None else [register]), *arguments["readings"]]
    supplied = {name: table.variables[name] for table in tables for name in table.recorded}
    found = {**declared, **{n: v for table in tables for n, v in table.variables.items()}}
    for name in _events(arguments):
        if not (name in found and _is_event(found[name])):
            found[name] = Variable(name, ("no", "yes"))
    for name in _numbers(arguments):
        if not (name in found and found[name].takes_readings):
            found[name] = Variable(name, (), measured=True)
    logged = {name for log in (arguments["events"] or {}).values() for name in log.recorded}
    dates = {name_key(arguments[setting] or "") for setting in ("life", "installed", "retired")}
    dropped = (logged - supplied.keys()) | {name for name in found if name_key(name) in dates}
    dropped -= {*_events(arguments), *_numbers(arguments)}
    return {name: variable for name, variable in found.items() if name not in dropped}


def _outline(arguments: Arguments) -> Outline:
    return Outline("table", arguments.get("variables") or None)


def _summary(table: Table) -> Iterator[str]:
    if table.audit:
        yield table.audit.overview()
        yield from table.audit.findings()


@step(result="table", summary=_summary, check=_check, outline=_outline)
def history(
    assets: Annotated[
        Table | None, Setting(_TABLE, "the register, a row an asset; optional for one machine")
    ] = None,
    variables: Annotated[
        Variables | None,
        Setting(None, "by name; others are made as needed", declared=lambda spec: spec.variables),
    ] = None,
    installed: Annotated[
        str | None, Setting(Text(), "the register's column of dates, or one machine's date")
    ] = None,
    retired: Annotated[
        str | None, Setting(Text(), "the register's column of dates on which service ended")
    ] = None,
    age: Annotated[
        str | None, Setting(_VARIABLE, "the variable for the age at a period's start, in years")
    ] = None,
    events: Annotated[
        Mapping[str, Table] | None,
        Setting(_Logs(_VARIABLE, _TABLE), "for each variable, the log whose rows turn it on"),
    ] = None,
    counts: Annotated[
        Mapping[str, str] | None,
        Setting(
            MapOf(_VARIABLE, _VARIABLE), "for each variable, the earlier events that it counts"
        ),
    ] = None,
    readings: Annotated[
        Sequence[Table], Setting(ListOf(_TABLE), "timed tables, reduced to a value a period")
    ] = (),
    reduce: Annotated[
        Mapping[str, str] | None,
        Setting(
            MapOf(_VARIABLE, Choice(("mean", "maximum", "minimum", "sum", "last"))),
            "`mean` (default), `maximum`, `minimum`, `sum` or `last` (default for states)",
        ),
    ] = None,
    every: Annotated[
        str | float | None, Setting(_Every(), "the length of a period (default: by the span)")
    ] = None,
    start: Annotated[
        str | None, Setting(_Time(), "when the first period begins (default: with the logs)")
    ] = None,
    end: Annotated[
        str | None, Setting(_Time(), "nothing from here on is seen (default: after the logs)")
    ] = None,
    life: Annotated[
        str | None, Setting(Text(), "for life data: the register's column of time in service")
    ] = None,
    failed: Annotated[
        str | None, Setting(_VARIABLE, "for life data: whether the life ended in failure")
    ] = None,
) -> Table:
    """A row for each asset and period, from a register, event logs and readings, or from lives."""
    chosen = _variables(locals())
    from msbnlang.histories.lives import history_of_lives
    from msbnlang.histories.logs import Sources, history_of_logs

    period = None if every is None else Every.of(every)
    if assets is not None and life and failed:
        return history_of_lives(chosen, assets, life, failed, age, period)
    sources = Sources(
        assets,
        installed,
        retired,
        age,
        events or {},
        counts or {},
        readings,
        reduce or {},
        period,
        start,
        end,
    )
    return history_of_logs(chosen, sources)
