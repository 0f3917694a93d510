"""The rows below a header that are no records: units, totals, notes, and the header again.

They are told by their form and their arithmetic, so the language of their words hardly matters.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice, takewhile

import numpy as np

from msbnlang.model.text.matching import folded, state_key
from msbnlang.records.cleaning.forms import EDGE_ROWS, ColumnForm, SheetForm, rows_where
from msbnlang.records.cleaning.totals import totals_in
from msbnlang.records.options import Options
from msbnlang.records.sheet import Sheet
from msbnlang.records.values.cells import unguarded
from msbnlang.records.values.markers import marker_keys
from msbnlang.records.values.quantities import UNIT, is_quantity

_PHRASE = re.compile(r"[^\W\d_]{2}[:.,]? +\S")
_BRACKETED = re.compile(r"\([^,]+\)|\[[^,]+\]")


def without_stray_rows(sheet: Sheet, options: Options) -> tuple[Sheet, dict[int, str]]:
    """The sheet's records, and what each other row was, by its number."""
    stray = {} if sheet.is_frame else _strays(SheetForm(sheet, options))
    kept = np.ones(len(sheet.rows), np.bool_)
    kept[list(stray)] = False
    records = sheet.take(kept)
    records.require_whole_rows()
    return records, {int(sheet.rows[row]): stray[row] for row in sorted(stray)}


def _strays(form: SheetForm) -> dict[int, str]:
    sheet, values = form.sheet, marker_keys(form.states)
    # Under a header that could be a record, a row like it may well be one.
    if not len(form.filled) or all(state_key(unguarded(h)) in values for h in sheet.headers):
        return {}
    alike = ((c, c.texts == h) for c, h in zip(sheet.columns, sheet.headers, strict=True))
    again = np.flatnonzero(rows_where(sheet, alike)).tolist()
    stray = dict.fromkeys(again, "the header again")
    if len(sheet.columns) > 1:
        stray = dict.fromkeys(_notes(form), "a note") | stray
    stray = dict.fromkeys(_units(form), "units") | stray
    return dict.fromkeys(totals_in(form, stray), "totals") | stray


def _units(form: SheetForm) -> list[int]:
    head = form.filled[:-1][:EDGE_ROWS].tolist()
    rows = list(takewhile(partial(_is_unlike_records, form), head))
    described = [at for at, row in enumerate(rows, 1) if _describes_columns(form, row)]
    return rows[: max(described, default=0)]


def _is_unlike_records(form: SheetForm, row: int) -> bool:
    """No cell is like those below it. With no time, a number may be that of a channel."""
    lacks_time = form.time is not None and form.time.is_hole(row)
    return all(
        column.is_unlike(row) or (lacks_time and column is not form.group and column.is_numeric)
        if column.usual_form
        else column.is_alone(row) and not (lacks_time and column is form.group)
        for column in form.used(row)
    )


def _describes_columns(form: SheetForm, row: int) -> bool:
    used, states = list(form.used(row)), marker_keys(form.states)
    if used and all(c.is_variable and state_key(unguarded(c.cells[row])) in states for c in used):
        return False
    if any(column.is_numeric and not column.is_unlike(row) for column in used):
        return False
    if any(key.usual_form and not key.is_variable and key.is_hole(row) for key in form.keys):
        return True
    # One odd word is likelier a slip.
    misplaced = sum(bool(column.usual_form or column.is_variable) for column in used)
    return bool(used) and (misplaced > 1 or all(_is_unit(column, row) for column in used))


def _notes(form: SheetForm) -> Iterator[int]:
    """Rows of one cell: headings among the records, and remarks below them."""
    numbers, short = form.sheet.rows, np.isin(form.sheet.rows, list(form.sheet.short))
    for row in np.flatnonzero(form.labelled | short).tolist():
        if (column := _only_cell(form, row)) is None:
            continue
        is_phrase = _PHRASE.search(column.cells[row])
        if form.is_undated(row) or (is_phrase and (short[row] or column is not form.group)):
            yield row
    foot = list(takewhile(partial(_only_cell, form), form.filled[:0:-1][:EDGE_ROWS].tolist()))
    is_apart = False
    for place, row in reversed(list(enumerate(foot))):
        column = next(form.words(row))
        is_apart |= numbers[row] - numbers[form.filled[-place - 2]] > 1
        is_phrase = _PHRASE.search(column.cells[row])
        if column.is_alone(row) and (short[row] or (is_apart and is_phrase)):
            yield row


def _only_cell(form: SheetForm, row: int) -> ColumnForm | None:
    used = list(islice(form.used(row), 2))
    return used[0] if len(used) == 1 and not is_quantity(used[0].cells[row]) else None


def _is_unit(column: ColumnForm, row: int) -> bool:
    """Anything in brackets, unless the values are too, or a usual unit above numbers."""
    text, sample = folded(column.cells[row]), column.cells.texts[:20]
    if _BRACKETED.fullmatch(text):
        return sum(bool(_BRACKETED.fullmatch(other.strip())) for other in sample) == 1
    return bool(UNIT.fullmatch(text)) and column.is_numeric
