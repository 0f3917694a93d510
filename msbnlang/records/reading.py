"""From a file or data frame to an audited `Table`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from msbnlang import limits
from msbnlang.diagnostics import Diagnostic, InputError, refuse, suggest, warn
from msbnlang.model.audit import Audit, ColumnAudit
from msbnlang.model.matching import Matcher, name_key, state_key
from msbnlang.model.spelling import quote, spell_state
from msbnlang.model.table import MISSING, Table
from msbnlang.model.variable import Variable
from msbnlang.records.cells import DASHES, Encoded, encode
from msbnlang.records.holes import uneven_holes
from msbnlang.records.layout import Layout, header_name, lay_out
from msbnlang.records.numbers import read_numbers
from msbnlang.records.options import Options
from msbnlang.records.sheet import Cells, Mask, Sheet
from msbnlang.records.sources import empty_rows, open_sheet, without_stray_rows
from msbnlang.records.states import FLAGS
from msbnlang.records.times import group_blocks, time_blocks

COUNT_HEADERS = ("count", "counts", "freq")
"""Headers that would seem to give how many observations a row stands for."""
_ROWS_AT_ONCE = 2**14


def read_table(source: object, options: Options) -> Table:
    headers = [*options.headers.values(), *options.special.values()]
    return table_of(open_sheet(source, headers, options.sheet), options)


def table_of(sheet: Sheet, options: Options) -> Table:
    states = {state for variable in options.known.values() for state in variable.states}
    sheet, skipped = without_stray_rows(sheet, states)
    if not len(sheet.rows):
        raise refuse(f"{sheet.title} has no rows below its header", at=sheet.path)
    layout = lay_out(sheet, options)
    blanks = _blank_states(layout, options)
    empty = _spacers(sheet, layout, blanks)
    # Before the empty rows go: on a bare tick sheet, they may be the only blanks that a column has.
    with_blanks = {name for name, at in layout.columns.items() if _blanks(sheet.columns[at]).any()}
    sheet = sheet.take(~empty)
    encoded = _encode_all(sheet, layout, options, blanks)
    weights = _weights(sheet, layout, options)
    table = Table(layout.variables, _codes(sheet, layout, encoded), weights)
    table = replace(table, blocks=_blocks(sheet, layout, options))
    columns = tuple(_column_audit(sheet, layout, name, encoded[name], weights) for name in encoded)
    audit = Audit(
        source=sheet.title,
        rows=len(table) if weights is None else float(weights.sum()),
        columns=columns,
        ignored=layout.ignored,
        absent=tuple(n for n, v in layout.variables.items() if n not in encoded and not v.hidden),
        markers=tuple(sorted(set().union(*(column.markers for column in encoded.values())))),
        tick_sheets=_tick_sheets(layout, columns, with_blanks - set(blanks)),
        uneven_holes=uneven_holes(table),
        empty_rows=tuple(np.cumsum(~empty)[empty].tolist()),
        skipped=skipped,
        blocks=0 if table.blocks is None else int(table.blocks.max(initial=-1)) + 1,
    )
    return replace(table, audit=audit)


def _blanks(cells: Cells) -> Mask:
    """The empty texts or, in a column where people left none, the dashes that they put instead."""
    return cells.blank if cells.blank.any() else np.isin(np.strings.strip(cells.texts), DASHES)


def _blank_states(layout: Layout, options: Options) -> dict[str, int]:
    """The code that a blank stands for, where the user has said."""
    codes = {}
    for name, state in options.blank.items():
        if name not in layout.variables:
            message = f"`blank` names `{name}`, which is no variable of these records"
            raise refuse(message, suggest(name, layout.variables, "variables"))
        states = layout.variables[name].states
        code = Matcher(states, state_key).find(state)
        if code is None and state_key(state) not in options.markers:
            raise refuse(f"`{name}` has no state `{state}`", suggest(state, states, "states"))
        codes[name] = MISSING if code is None else code
    return codes


def _spacers(sheet: Sheet, layout: Layout, blanks: Mapping[str, int]) -> Mask:
    """The empty rows that are no records. In a data frame, or a bare tick sheet, they all are."""
    ticked = {layout.columns.get(name) for name, code in blanks.items() if code != MISSING}
    named = {column for column, header in enumerate(sheet.headers) if header.strip()}
    if ticked >= named or not (sheet.header_row or layout.special):
        return np.zeros(len(sheet.rows), np.bool_)
    return empty_rows(sheet)


def _encode_all(
    sheet: Sheet, layout: Layout, options: Options, blanks: Mapping[str, int]
) -> dict[str, Encoded]:
    encoded, faults = {}, list[Diagnostic]()
    for name, variable in layout.variables.items():
        if (column := layout.columns.get(name)) is not None:
            try:
                encoded[name] = encode(sheet, column, variable, options.markers, options.decimal)
                if name in blanks:
                    codes = encoded[name].codes
                    codes[_blanks(sheet.columns[column]) & (codes == MISSING)] = blanks[name]
            except InputError as error:
                faults += error.diagnostics
    if faults:
        raise InputError(*faults)
    return encoded


def _codes(sheet: Sheet, layout: Layout, encoded: Mapping[str, Encoded]) -> NDArray[np.int16]:
    shape = len(sheet.rows), len(layout.variables)
    limits.RECORD_CELLS.enforce(shape[0] * shape[1], sheet.title, at=sheet.path)
    codes = np.full(shape, MISSING, np.int16)
    sources = [
        (position, encoded[name].codes, sheet.columns[layout.columns[name]].index)
        for position, name in enumerate(layout.variables)
        if name in encoded
    ]
    # A few rows at a time, since columns are written across the grain of the array.
    for start in range(0, shape[0], _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        for position, by_text, index in sources:
            codes[rows, position] = by_text.take(index[rows])
    return codes


def _weights(sheet: Sheet, layout: Layout, options: Options) -> NDArray[np.float64] | None:
    if (column := layout.special.get("count")) is None:
        unused = [*layout.ignored, *(name for name in layout.columns if name not in options.known)]
        for header in (header for header in unused if name_key(header) in COUNT_HEADERS):
            warn(
                f"each row of {sheet.title} counts once, whatever its `{header}`",
                f"to weight the rows by that column, add `count = {quote(header)}`",
            )
        return None
    counts = read_numbers(sheet, column, options.decimal)
    if (faulty := ~(counts >= 0)).any():
        help = "give each row the number of observations that it stands for, 0 or more"
        raise sheet.refuse_cells(column, faulty, "is not a count", help)
    weights: NDArray[np.float64] = counts[sheet.columns[column].index]
    limits.OBSERVATIONS.enforce(min(sum(weights.tolist()), 1e300), sheet.title, at=sheet.path)
    if not weights.any():
        raise refuse(f"every count in {sheet.title} is 0", at=sheet.path)
    return weights


def _blocks(sheet: Sheet, layout: Layout, options: Options) -> NDArray[np.int64] | None:
    if "time" in layout.special:
        return time_blocks(sheet, layout.special["time"], options.dates)
    return group_blocks(sheet, layout.special["group"]) if "group" in layout.special else None


def _column_audit(
    sheet: Sheet, layout: Layout, name: str, encoded: Encoded, weights: NDArray[np.float64] | None
) -> ColumnAudit:
    column, states = layout.columns[name], layout.variables[name].states
    per_text = np.bincount(sheet.columns[column].index, weights, len(encoded.codes))
    missing, *counts = np.bincount(encoded.codes - MISSING, per_text, len(states) + 1).tolist()
    by_state = dict(zip(states, counts, strict=True))
    return ColumnAudit(name, header_name(sheet, column), by_state, missing)


def _tick_sheets(
    layout: Layout, columns: tuple[ColumnAudit, ...], unexplained: set[str]
) -> dict[str, tuple[str, str]]:
    return {
        column.variable: (seen[0], _other_state(layout.variables[column.variable], seen[0]))
        for column in columns
        if len(seen := [state for state, count in column.counts.items() if count]) == 1
        and state_key(seen[0]) in FLAGS
        and column.variable in unexplained
    }


def _other_state(variable: Variable, tick: str) -> str:
    return spell_state(next((state for state in variable.states if state != tick), "no"))
