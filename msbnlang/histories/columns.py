"""The columns of a history, and the audited table that they make."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from msbnlang import limits
from msbnlang.arrays import Codes, Flags, Floats
from msbnlang.model.gates import on_state
from msbnlang.model.results.audit import ColumnAudit
from msbnlang.model.results.history import History, HistoryAudit
from msbnlang.model.table import MISSING, Rows, Table, coded
from msbnlang.model.variable import Variable

Variables = Mapping[str, Variable]


class Column(NamedTuple):
    codes: Codes
    readings: Floats | None = None

    def take(self, rows: Rows) -> Column:
        return Column(self.codes[rows], None if self.readings is None else self.readings[rows])


def column_of(table: Table, name: str) -> Column:
    return Column(table.codes[:, list(table.variables).index(name)], table.readings.get(name))


def of_readings(variable: Variable, readings: Floats) -> Column:
    if variable.measured:
        return Column(np.full(len(readings), MISSING, np.int16), readings)
    return Column(coded(readings, variable.cuts), readings)


def on_code(variable: Variable) -> int:
    return variable.states.index(on_state(variable) or "")


def of_events(variable: Variable, happened: Flags) -> Column:
    return Column((happened == on_code(variable)).astype(np.int16))


def require_room(rows: float, variables: Variables) -> None:
    help = "make `every` longer, or use fewer assets or a shorter time"
    limits.ROWS.enforce(rows, "a row for each asset and period", help)
    # A reading takes four times the room of a state, beside its own.
    cells = sum(5 if variable.takes_readings else 1 for variable in variables.values())
    limits.RECORD_CELLS.enforce(rows * cells, "this history", help)


def table_of(variables: Variables, columns: Mapping[str, Column], rows: int, **rest: Any) -> Table:
    codes = np.full((rows, len(variables)), MISSING, np.int16)
    readings = {}
    for position, name in enumerate(variables):
        if name in columns:
            codes[:, position], values = columns[name]
            if values is not None:
                readings[name] = values
    return Table(variables, codes, readings=readings, **rest)


def audited(
    table: Table, present: Table, columns: Mapping[str, Column], extent: str, remarks: Sequence[str]
) -> History:
    filled = [variable for name, variable in table.variables.items() if name in columns]
    audit = HistoryAudit(
        source="the history",
        rows=len(table),
        columns=tuple(_audit(variable, columns[variable.name]) for variable in filled),
        absent=tuple(n for n, v in table.variables.items() if n not in columns and not v.hidden),
        extent=extent,
        remarks=tuple(remarks),
    )
    return History(**vars(replace(table, audit=audit)), present=present)


def _audit(variable: Variable, column: Column) -> ColumnAudit:
    name, readings = variable.name, column.readings
    known = 0 if readings is None else len(readings) - np.count_nonzero(np.isnan(readings))
    extent = None
    if readings is not None and known:
        extent = float(np.nanmin(readings)), float(np.nanmax(readings))
    if variable.measured:
        return ColumnAudit(name, name, {}, len(column.codes) - int(known), int(known), extent)
    missing, *counts = np.bincount(column.codes + 1, minlength=len(variable.states) + 1).tolist()
    return ColumnAudit(
        name, name, dict(zip(variable.states, counts, strict=True)), missing, 0, extent
    )
