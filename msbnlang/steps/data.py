"""`data`: records from a file or a data frame."""

from __future__ import annotations

import codecs
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any

from msbnlang.diagnostics import refuse
from msbnlang.model.declarations import Declarations
from msbnlang.model.evidence import declared_state
from msbnlang.model.network import Network
from msbnlang.model.table import Table
from msbnlang.model.variable import Variable
from msbnlang.settings.kinds import Choice, File, ListOf, MapOf, Number, Scope, Text, is_scalar
from msbnlang.settings.references import Outline, StateMap, VariableName
from msbnlang.settings.step import Arguments, PlannedStep, Setting, step

Variables = Mapping[str, Variable]
_STATES = ListOf(Text())


class _FileOrFrame(File):
    """From Python also a data frame."""

    def convert(self, value: Any, scope: Scope) -> Any:
        is_written = is_scalar(value) or isinstance(value, os.PathLike | list | tuple | dict)
        return super().convert(value, scope) if is_written else value


class Encoding(Text):
    def convert(self, value: Any, scope: Scope) -> str:
        name = super().convert(value, scope)
        try:
            "a".encode(name)
        except (LookupError, ValueError):
            help = 'use one of Python\'s, such as "cp1252", "latin-1" or "utf-16"'
            raise refuse(f"unknown encoding `{name}`", help, value) from None
        return codecs.lookup(name).name.removesuffix("-sig")


class _RecordedVariable(VariableName):
    """One of the declared variables or, with none declared, any name."""

    def convert(self, value: Any, scope: Scope) -> str:
        return super().convert(value, Scope(arguments={self.of: _outline(scope.arguments)}))

    def words(self, scope: Scope) -> list[str]:
        return list(_known(scope.arguments))


class _Missing(ListOf):
    def convert(self, value: Any, scope: Scope) -> Any:
        if isinstance(value, Mapping):
            return MapOf(_RECORDED, _STATES).convert(value, scope)
        return super().convert(value, scope)


class _Blanks(StateMap):
    """`{Variable: state}`, where a missing marker may stand for the state."""

    def entry(self, key: Any, value: Any, *, scope: Scope) -> tuple[str, str]:
        name, state = _RECORDED.convert(key, scope), Text().convert(value, scope)
        variable = _known(scope.arguments).get(name)
        if variable is None or state in ("?", "missing", *scope.arguments.get("missing", ())):
            return name, state
        return name, declared_state(variable, value)


_RECORDED = _RecordedVariable("variables")


def _as_variables(given: Any) -> Variables:
    """From Python, a network or `{name: states}` will do, with "measured" for a number."""
    variables = getattr(given, "variables", given) or {}
    if not isinstance(variables, Mapping):
        raise refuse("`variables` must be a network, or map each name to its states")
    return {name: _as_variable(name, states) for name, states in variables.items()}


def _as_variable(name: str, given: Any) -> Variable:
    if isinstance(given, str) and given == "measured":
        return Variable(name, (), measured=True)
    return given if isinstance(given, Variable) else Variable(name, _STATES.convert(given, Scope()))


def _known(arguments: Arguments) -> Variables:
    return {**(arguments.get("imported") or {}), **_as_variables(arguments.get("variables"))}


def _brought_by_networks(spec: Declarations) -> Variables:
    """Where two networks disagree on a variable's states, neither speaks for its column."""
    found: dict[str, Variable] = {}
    disputed = set()
    for network in spec.networks.values():
        for name, variable in network.variables.items():
            if set(found.setdefault(name, variable).states) != set(variable.states):
                disputed.add(name)
    return {name: variable for name, variable in found.items() if name not in disputed}


def _made_by_histories(name: str, steps: Sequence[PlannedStep]) -> list[str] | None:
    """So that a register's `Age`, as of its export, is not read for the age in each period."""
    users = [each for each in steps if name in each.references()]
    if any(user.step.name != "history" for user in users):
        return None
    made = []
    for settings in (user.settings for user in users):
        made += [settings["age"]] if "age" in settings else []
        for mapping in (settings.get("events"), settings.get("counts")):
            made += list(mapping) if isinstance(mapping, Mapping) else []
    return [*dict.fromkeys(name for name in made if isinstance(name, str))] or None


def _check(arguments: Arguments) -> None:
    if arguments["dates"] and arguments["time"] is None and arguments["group"] is None:
        raise refuse("`dates` describes the `time` column, and there is none", "add `time = ...`")
    if (arguments["tags"] is None) != (arguments["values"] is None):
        raise refuse("`tags` and `values` go together", "name both columns of the long table")
    if arguments["tags"] is not None and arguments["time"] is None and arguments["group"] is None:
        raise refuse("nothing says which values make one row", "add `time = ...`")


def _outline(arguments: Arguments) -> Outline:
    return Outline("table", _known(arguments) if arguments.get("variables") else None)


def _summary(table: Table) -> Iterator[str]:
    if table.audit:
        yield table.audit.overview()
        yield from table.audit.findings()


@step(result="table", summary=_summary, check=_check, outline=_outline)
def data(
    source: Annotated[Any, Setting(_FileOrFrame(), "a CSV or TSV file, a workbook, or Parquet")],
    variables: Annotated[
        Variables | Network | None,
        Setting(None, "the variables to read", declared=lambda spec: spec.variables),
    ] = None,
    imported: Annotated[
        Variables | None,
        Setting(None, "variables to use if they have a column", declared=_brought_by_networks),
    ] = None,
    missing: Annotated[
        tuple[str, ...] | Mapping[str, tuple[str, ...]],
        Setting(
            _Missing(Text()), "more texts that mean no value: a list, or one for each variable"
        ),
    ] = (),
    sheet: Annotated[str | None, Setting(Text(), "the sheet of a workbook")] = None,
    columns: Annotated[
        Mapping[str, str] | None,
        Setting(MapOf(_RECORDED, Text()), "each header that is not its variable's name"),
    ] = None,
    blank: Annotated[
        Mapping[str, str] | None,
        Setting(_Blanks("variables"), "the state that an empty cell stands for"),
    ] = None,
    time: Annotated[
        str | None, Setting(Text(), "the column that says when: dates, or plain numbers")
    ] = None,
    group: Annotated[
        str | None,
        Setting(Text(), "the column that says which asset a row is about"),
    ] = None,
    count: Annotated[
        str | None, Setting(Text(), "a column giving how many observations each row stands for")
    ] = None,
    dates: Annotated[
        str | None,
        Setting(Choice(("day_first", "month_first", "year_first")), "how to read 01/02/24"),
    ] = None,
    decimal: Annotated[
        str | None, Setting(Choice(("point", "comma")), "the decimal mark, to settle 1,234")
    ] = None,
    keep: Annotated[
        Mapping[str, tuple[str, ...]] | None,
        Setting(MapOf(Text(), ListOf(Text())), "read only the rows with these values, by column"),
    ] = None,
    header: Annotated[
        tuple[str, ...], Setting(ListOf(Text()), "the names of the columns, if the file has none")
    ] = (),
    tags: Annotated[
        str | None, Setting(Text(), "in a long table, the column that says what was measured")
    ] = None,
    values: Annotated[
        str | None, Setting(Text(), "in a long table, the column of the measurements")
    ] = None,
    encoding: Annotated[str, Setting(Encoding(), "the codec of a text file")] = "utf-8",
    genuine: Annotated[
        tuple[float, ...], Setting(ListOf(Number()), "readings that look like codes, and are not")
    ] = (),
    durations: Annotated[
        str | None,
        Setting(
            Choice(("seconds", "minutes", "hours", "days")),
            "the unit in which to read 1:30:00 (default: hours)",
        ),
    ] = None,
    recode: Annotated[
        Mapping[str, Mapping[str, str]] | None,
        Setting(
            MapOf(_RECORDED, MapOf(Text(), Text())),
            "for each variable, the state that each of the file's own codes stands for",
        ),
    ] = None,
    ignore: Annotated[
        tuple[str, ...],
        Setting(
            ListOf(_RECORDED),
            "variables not to read from this file (default: those that a `history` makes)",
            implied=_made_by_histories,
        ),
    ] = (),
) -> Table:
    """Read records. With no variables declared, they and their states come from the file."""
    from msbnlang.records.options import Options
    from msbnlang.records.reading import read_table

    options = Options(
        variables=_as_variables(variables),
        imported=imported or {},
        missing=() if isinstance(missing, Mapping) else missing,
        missing_in=missing if isinstance(missing, Mapping) else {},
        sheet=sheet,
        columns=columns or {},
        blank=blank or {},
        time=time,
        group=group,
        count=count,
        dates=dates,
        decimal=decimal,
        keep=keep or {},
        header=header,
        tags=tags,
        values=values,
        encoding=encoding,
        genuine=genuine,
        durations=durations,
        recode=recode or {},
        ignore=ignore,
    )
    return read_table(source, options)
