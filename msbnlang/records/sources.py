"""From a path or a data frame to a sheet that holds records and nothing else."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable
from itertools import takewhile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from msbnlang.diagnostics import refuse
from msbnlang.files import extension
from msbnlang.model.matching import folded, state_key
from msbnlang.records.cells import unguarded
from msbnlang.records.delimited import read_delimited
from msbnlang.records.frames import read_frame, read_parquet
from msbnlang.records.markers import marker_keys
from msbnlang.records.numbers import is_number
from msbnlang.records.options import Options
from msbnlang.records.sheet import UNCALCULATED, Cells, Mask, Sheet

_TOTAL = re.compile(r"(grand )?(totals?|sum|average|mean):?")
_PHRASE = re.compile(r"[^\W\d_]{2}[:.,]? +\S")
_MOST_NOTES = 10
_BRACKETED = re.compile(r"\([^,]+\)|\[[^,]+\]")
_UNIT = re.compile(
    r"[°º][cf]?|deg ?[cf]?|%|units?|ppm|rpm|psi|m?bar|min|db|hours|days|[kmgμ]?(?:pa|wh?|hz|nm?)"
    r"|[kmcμ]?[aghklmstv][23]?(?:/(?:[smhld]|min)[23]?)*"
)


def open_sheet(source: object, options: Options) -> Sheet:
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    kind = extension(path) if path else ""
    if path and kind in ("xlsx", "xlsm"):
        from msbnlang.records.workbook import read_workbook

        return read_workbook(path, options)
    if kind in ("xls", "xlsb", "ods", "numbers"):
        raise refuse(f"cannot read a `.{kind}` workbook", "save it as .xlsx or as CSV UTF-8", path)
    if options.sheet is not None:
        raise refuse("only a workbook has sheets", "remove `sheet`")
    if path and kind not in ("parquet", "pq"):
        return read_delimited(path, options)
    if options.header:
        raise refuse("the columns of a data frame or a Parquet file have names", "remove `header`")
    return read_parquet(path) if path else read_frame(source)


def empty_rows(sheet: Sheet) -> Mask:
    return _rows_where(sheet, (cells.blank for cells in sheet.columns))


def without_stray_rows(sheet: Sheet, states: Collection[str]) -> tuple[Sheet, dict[int, str]]:
    """The sheet less any units, repeated header, totals and notes, and which rows those were."""
    stray = _stray_rows(sheet, states)
    kept = np.ones(len(sheet.rows), np.bool_)
    kept[list(stray)] = False
    return sheet.take(kept), {int(sheet.rows[row]): stray[row] for row in sorted(stray)}


def _stray_rows(sheet: Sheet, states: Collection[str]) -> dict[int, str]:
    values = marker_keys(states)
    # Under a header that could be a record, a row like it may well be one.
    if sheet.is_frame or all(state_key(unguarded(h)) in values for h in sheet.headers):
        return {}
    like_header = (c.texts == h for c, h in zip(sheet.columns, sheet.headers, strict=True))
    stray = dict.fromkeys(
        np.flatnonzero(_rows_where(sheet, like_header)).tolist(), "the header again"
    )
    filled = np.flatnonzero(~empty_rows(sheet))
    if len(filled) > 1 and _holds_units(sheet, filled[0], values):
        stray[int(filled[0])] = "units"
    notes = _notes_below(sheet, filled, values)
    last = filled[::-1][len(notes) :][:3].tolist()
    totals = takewhile(lambda row: _holds_totals(sheet, row, values), last)
    return stray | dict.fromkeys(totals, "totals") | dict.fromkeys(notes, "a note")


def _notes_below(sheet: Sheet, filled: NDArray[np.intp], values: Collection[str]) -> list[int]:
    """The last rows, if each is one phrase and an empty row sets them apart from the table."""

    def is_note(row: int) -> bool:
        used = [cells for cells in sheet.columns if cells[row].strip()]
        is_phrase = len(used) == 1 < len(sheet.columns) and _PHRASE.search(used[0][row])
        return bool(is_phrase) and _is_alone(used[0], row, values)

    notes = list(takewhile(is_note, filled[:0:-1][:_MOST_NOTES].tolist()))
    while notes and sheet.rows[notes[-1]] - sheet.rows[filled[-len(notes) - 1]] == 1:
        notes.pop()
    return notes


def _holds_units(sheet: Sheet, row: int, values: Collection[str]) -> bool:
    markers = marker_keys(())
    words = [c for c in sheet.columns if state_key(c[row]) not in markers]
    return bool(words) and all(_is_unit(c, row) and _is_alone(c, row, values) for c in words)


def _is_unit(cells: Cells, row: int) -> bool:
    """Anything in brackets, unless the values are too, or a usual unit above numbers."""
    text, sample = folded(cells[row]), cells.texts[:20]
    if _BRACKETED.fullmatch(text):
        return sum(bool(_BRACKETED.fullmatch(other.strip())) for other in sample) == 1
    return bool(_UNIT.fullmatch(text)) and any(map(is_number, sample))


def _holds_totals(sheet: Sheet, row: int, values: Collection[str]) -> bool:
    filled = (c for c in sheet.columns if c[row].strip() not in ("", UNCALCULATED))
    words = [c for c in filled if not is_number(c[row])]
    if len(words) != 1:
        return False
    return bool(_TOTAL.fullmatch(folded(words[0][row]))) and _is_alone(words[0], row, values)


def _is_alone(cells: Cells, row: int, values: Collection[str]) -> bool:
    """Whether a cell's text is no state, and stands nowhere else in its column."""
    text = cells[row]
    return state_key(text) not in values and bool(cells.counts()[cells.texts == text].sum() == 1)


def _rows_where(sheet: Sheet, per_column: Iterable[Mask]) -> Mask:
    """The rows in which every cell's text is marked."""
    rows = np.arange(len(sheet.rows))
    for cells, marked in zip(sheet.columns, per_column, strict=True):
        rows = rows[marked[cells.index[rows]]]
        if not len(rows):
            break
    mask = np.zeros(len(sheet.rows), np.bool_)
    mask[rows] = True
    return mask
