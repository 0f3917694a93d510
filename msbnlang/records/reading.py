"""From a file or data frame to an audited `Table`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from msbnlang import limits
from msbnlang.arrays import Codes, Flags, Floats
from msbnlang.diagnostics import Diagnostic, InputError, refuse, suggest, warn
from msbnlang.model.results.audit import Audit, ColumnAudit
from msbnlang.model.table import MISSING, Table, Times
from msbnlang.model.text.matching import Matcher, label_key, name_key, state_key
from msbnlang.model.text.spelling import quote, spell_state
from msbnlang.model.variable import Variable
from msbnlang.records.cleaning.forms import empty_rows
from msbnlang.records.cleaning.strays import without_stray_rows
from msbnlang.records.columns import Cells
from msbnlang.records.holes import uneven_holes
from msbnlang.records.options import Options
from msbnlang.records.origin import SheetOrigin
from msbnlang.records.readers.sources import open_sheet
from msbnlang.records.roles import Roles, assign_roles, header_name, require_header
from msbnlang.records.selection import kept_rows, widened
from msbnlang.records.sheet import Sheet, typed_text
from msbnlang.records.values.cells import Encoded, cleaned, encode
from msbnlang.records.values.markers import DASHES, holes_in
from msbnlang.records.values.numbers import Numbers, settle_marks
from msbnlang.records.values.states import FLAGS
from msbnlang.records.values.times import times_or_ranks

COUNT_HEADERS = ("count", "counts", "freq")
"""Headers that would seem to give how many observations a row stands for."""
_ROWS_AT_ONCE = 2**14


def read_table(source: object, options: Options) -> Table:
    return table_of(open_sheet(source, options), options)


def table_of(sheet: Sheet, options: Options) -> Table:
    sheet, skipped = without_stray_rows(sheet, options)
    require_header(sheet, options)
    if not len(sheet.rows):
        raise refuse(f"{sheet.title} has no rows below its header", at=sheet.path)
    unkept, other_tags = 0, list[str]()
    if options.keep or options.tags:
        sheet = sheet.take(~empty_rows(sheet))
        kept = kept_rows(sheet, options)
        sheet, unkept = sheet.take(kept), int((~kept).sum())
    if options.tags:
        sheet, other_tags = widened(sheet, options)
    roles = assign_roles(sheet, options)
    blanks = _blank_states(roles, options)
    empty = _spacers(sheet, roles, blanks)
    # Before the empty rows go: on a bare tick sheet, they may be the only blanks that a column has.
    with_blanks = {name for name, at in roles.columns.items() if _blanks(sheet.columns[at]).any()}
    sheet = sheet.take(~empty)
    encoded = _encode_all(sheet, roles, options, blanks)
    table, is_ranked = _table(sheet, roles, options, encoded), False
    if (at := roles.special.get("time")) is not None:
        times, is_ranked = times_or_ranks(sheet, at, options)
        table = replace(table, times=times[sheet.columns[at].index])
    weights = table.weights
    columns = tuple(_column_audit(sheet, roles, name, encoded[name], weights) for name in encoded)
    audit = Audit(
        source=sheet.title,
        rows=len(table) if weights is None else float(weights.sum()),
        columns=columns,
        ignored=roles.ignored | dict.fromkeys(other_tags, "no such variable"),
        absent=tuple(n for n, v in roles.variables.items() if n not in encoded and not v.hidden),
        markers=tuple(sorted(set().union(*(column.markers for column in encoded.values())))),
        tick_sheets=_tick_sheets(roles, columns, with_blanks - set(blanks)),
        uneven_holes=uneven_holes(table),
        empty_rows=tuple(np.cumsum(~empty)[empty].tolist()),
        skipped=skipped,
        unkept=unkept,
        period=None if is_ranked else _period(table.times),
        ranked_times=options.time if is_ranked else None,
        assets=len(table.asset_labels),
        unplaced=_unplaced(table, options),
        is_part=bool(options.group or options.ignore or not columns),
    )
    return replace(table, audit=audit)


def _table(sheet: Sheet, roles: Roles, options: Options, encoded: Mapping[str, Encoded]) -> Table:
    table = Table(
        roles.variables,
        _codes(sheet, roles, encoded),
        _weights(sheet, roles, options),
        readings={
            name: column.readings[sheet.columns[roles.columns[name]].index]
            for name, column in encoded.items()
            if column.readings is not None
        },
        origin=SheetOrigin(sheet, options),
    )
    if (at := roles.special.get("group")) is not None:
        assets, labels = assets_in(sheet.columns[at], options)
        table = replace(table, assets=assets, asset_labels=labels)
    return table


def _blanks(cells: Cells) -> Flags:
    """The empty texts or, in a column where people left none, the dashes that they put instead."""
    return cells.blank if cells.blank.any() else np.isin(cells.stripped, DASHES)


def _blank_states(roles: Roles, options: Options) -> dict[str, int]:
    """The code that a blank stands for, where the user has said."""
    codes = {}
    for name, state in options.blank.items():
        if name not in roles.variables:
            message = f"`blank` names `{name}`, which is no variable of these records"
            raise refuse(message, suggest(name, roles.variables, "variables"))
        states = roles.variables[name].states
        code = Matcher(states, state_key).find(state)
        if code is None and state_key(state) not in options.markers_of(name):
            raise refuse(f"`{name}` has no state `{state}`", suggest(state, states, "states"))
        codes[name] = MISSING if code is None else code
    return codes


def _spacers(sheet: Sheet, roles: Roles, blanks: Mapping[str, int]) -> Flags:
    """The empty rows that are no records. In a data frame, or a bare tick sheet, they all are."""
    ticked = {roles.columns.get(name) for name, code in blanks.items() if code != MISSING}
    named = {column for column, header in enumerate(sheet.headers) if header.strip()}
    if ticked >= named or (sheet.is_frame and not roles.special):
        return np.zeros(len(sheet.rows), np.bool_)
    return empty_rows(sheet)


def _encode_all(
    sheet: Sheet, roles: Roles, options: Options, blanks: Mapping[str, int]
) -> dict[str, Encoded]:
    encoded, faults = {}, list[Diagnostic]()
    for name, variable in roles.variables.items():
        if (column := roles.columns.get(name)) is not None:
            try:
                encoded[name] = encode(sheet, column, variable, options)
                if name in blanks:
                    codes = encoded[name].codes
                    codes[_blanks(sheet.columns[column]) & (codes == MISSING)] = blanks[name]
            except InputError as error:
                faults += error.diagnostics
    if faults:
        raise InputError(*faults)
    return encoded


def _codes(sheet: Sheet, roles: Roles, encoded: Mapping[str, Encoded]) -> Codes:
    shape = len(sheet.rows), len(roles.variables)
    limits.RECORD_CELLS.enforce(shape[0] * shape[1], sheet.title, at=sheet.path)
    codes = np.full(shape, MISSING, np.int16)
    sources = [
        (position, encoded[name].codes, sheet.columns[roles.columns[name]].index)
        for position, name in enumerate(roles.variables)
        if name in encoded
    ]
    # A few rows at a time, since columns are written across the grain of the array.
    for start in range(0, shape[0], _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        for position, by_text, index in sources:
            codes[rows, position] = by_text.take(index[rows])
    return codes


def _weights(sheet: Sheet, roles: Roles, options: Options) -> Floats | None:
    if (column := roles.special.get("count")) is None:
        unused = [*roles.ignored, *(name for name in roles.columns if name not in options.known)]
        for header in (header for header in unused if name_key(header) in COUNT_HEADERS):
            warn(
                f"each row of {sheet.title} counts once, whatever its `{header}`",
                f"to weight the rows by that column, add `count = {quote(header)}`",
            )
        return None
    texts = sheet.columns[column].texts
    counts = settle_marks(sheet, column, Numbers.of(texts), texts, options.decimal)
    if (faulty := ~(counts >= 0)).any():
        help = "give each row the number of observations that it stands for, 0 or more"
        raise sheet.refuse_cells(column, faulty, "is not a count", help)
    weights: Floats = counts[sheet.columns[column].index]
    limits.OBSERVATIONS.enforce(min(sum(weights.tolist()), 1e300), sheet.title, at=sheet.path)
    if not weights.any():
        raise refuse(f"every count in {sheet.title} is 0", at=sheet.path)
    return weights


def assets_in(cells: Cells, options: Options) -> tuple[NDArray[np.int32], tuple[str, ...]]:
    """Each row's asset, and their labels, sorted so that the rows' order has no effect."""
    # `NA` and `None` may well be labels.
    filled = ~holes_in(cells, frozenset(map(state_key, (*DASHES, "?", "null", *options.missing))))
    labels = [
        t if t.isdecimal() else cleaned(t.removeprefix("'")) for t in cells.texts[filled].tolist()
    ]
    keys = list(map(label_key, labels))
    spelling = dict(sorted(zip(keys, labels, strict=True)))
    positions = {key: position for position, key in enumerate(spelling)}
    assets = np.full(len(filled), MISSING, np.int32)
    assets[filled] = [positions[key] for key in keys]
    names = (key if label == f"{key}.0" else label for key, label in spelling.items())
    return assets[cells.index], tuple(names)


def _period(times: Times | None) -> tuple[str, str] | None:
    if times is None or not len(known := times[~np.isnan(times)]):
        return None
    first, last = known.min(), known.max()
    if times.dtype.kind != "M":
        return f"time {typed_text(first)}", typed_text(last)
    unit: Literal["D", "m"] = "m" if last - first < np.timedelta64(7, "D") else "D"
    start, end = (np.datetime_as_string(time, unit).replace("T", " ") for time in (first, last))
    return start.removesuffix(" 00:00"), end.removesuffix(" 00:00")


def _unplaced(table: Table, options: Options) -> dict[str, int]:
    counts = {}
    if options.time and table.times is not None:
        counts[options.time] = int(np.isnan(table.times).sum())
    if options.group and table.assets is not None:
        counts[options.group] = int((table.assets == MISSING).sum())
    return {header: count for header, count in counts.items() if count}


def _column_audit(
    sheet: Sheet, roles: Roles, name: str, encoded: Encoded, weights: Floats | None
) -> ColumnAudit:
    column, variable = roles.columns[name], roles.variables[name]
    per_text = np.bincount(sheet.columns[column].index, weights, len(encoded.codes))
    totals = np.bincount(encoded.codes - MISSING, per_text, len(variable.states) + 1)
    missing, *counts = totals.tolist()
    by_state = dict(zip(variable.states, counts, strict=True))
    audit = ColumnAudit(name, header_name(sheet, column), by_state, missing, unit=encoded.unit)
    if encoded.readings is None or (holes := np.isnan(encoded.readings)).all():
        return audit
    extent = float(np.nanmin(encoded.readings)), float(np.nanmax(encoded.readings))
    if variable.measured:
        missing, measured = float(per_text[holes].sum()), float(per_text[~holes].sum())
        audit = replace(audit, missing=missing, measured=measured)
    return replace(audit, extent=extent)


def _tick_sheets(
    roles: Roles, columns: tuple[ColumnAudit, ...], unexplained: set[str]
) -> dict[str, tuple[str, str]]:
    return {
        column.variable: (seen[0], _other_state(roles.variables[column.variable], seen[0]))
        for column in columns
        if len(seen := [state for state, count in column.counts.items() if count]) == 1
        and state_key(seen[0]) in FLAGS
        and column.variable in unexplained
    }


def _other_state(variable: Variable, tick: str) -> str:
    return spell_state(next((state for state in variable.states if state != tick), "no"))
