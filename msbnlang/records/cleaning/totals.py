"""Subtotals, totals and averages among the rows of a sheet."""

from __future__ import annotations

import re
from collections.abc import Collection
from itertools import islice

import numpy as np

from msbnlang.arrays import Flags
from msbnlang.model.table import Rows
from msbnlang.model.text.matching import folded
from msbnlang.records.cleaning.forms import EDGE_ROWS, ColumnForm, SheetForm, rows_where
from msbnlang.records.values.quantities import is_quantity

_TOTAL = re.compile(r"(grand |sub-?)?(totals?|sum|average|avg|mean|median|m(in|ax)(imum)?):?")
_MOST_MISSES = 100
"""After this many rows that might have been subtotals and were not, a table has none."""


def totals_in(form: SheetForm, known: Collection[int]) -> list[int]:
    """The rows that sum up the records above them, and the summaries that adjoin those.

    A summary has a label and numbers, and none of a record's words. It may hold a mean. Any other
    suspect must hold a sum, which a record hardly does by chance.
    """
    bare, named = _bare_rows(form), _named_rows(form)
    # Among records, `Boiler` beside `P-1` and `P-2` is only another name.
    is_mixed = (form.labelled & ~bare).sum() > max((form.labelled & bare).sum(), 1) and _worded(
        form
    )
    titled = _titled_rows(form, bare) | (form.labelled & (not is_mixed))
    places = np.flatnonzero((form.labelled | titled | named | bare)[form.filled])
    found: list[int] = []
    pending: list[int] = []
    misses, previous = 0, -2
    for place, row in zip(places.tolist(), form.filled[places].tolist(), strict=True):
        at_foot, is_marked = place >= len(form.filled) - EDGE_ROWS, bool(titled[row] or named[row])
        is_tried = at_foot or misses < _MOST_MISSES * (1 + is_marked)
        if row in known or not (is_tried or form.labelled[row]):
            continue
        is_summary = (is_marked or bool(form.labelled[row] and form.is_undated(row))) and (
            bare[row] or len(list(islice(form.words(row), 2))) <= 1
        )
        pending = pending[-EDGE_ROWS:] if is_summary and place == previous + 1 else []
        # The summaries just above it are records if they are part of its sum.
        for stop in dict.fromkeys([row, *pending[:1]]) if is_tried else ():
            blocks = [np.arange(found[-1] + 1 if found else 0, stop)]
            blocks += [np.delete(np.arange(stop), found)] if at_foot and found else []
            fewest = 1 if found and is_summary else 2
            or_mean = is_summary and titled[row]
            if any(_adds_up(form, row, rows, is_summary, or_mean, fewest) for rows in blocks):
                found += [*(pending if stop < row else ()), row]
                break
        else:
            follows = bool(found) and found[-1] == form.filled[place - 1] and (at_foot or bare[row])
            is_last_word = named[row] and at_foot and next(form.words(row)).is_alone(row)
            if is_summary and (follows or is_last_word or form.is_undated(row)):
                found.append(row)
        is_total = found[-1:] == [row]
        pending = [*pending, row] if is_summary and not is_total else []
        previous, misses = place, 0 if is_total else misses + 1
    return found


def _adds_up(
    form: SheetForm, row: int, above: Rows, is_summary: bool, or_mean: bool, fewest: int
) -> bool:
    def fits(column: ColumnForm) -> bool:
        """To the digits that the cell shows."""
        value, terms = column.values[row], column.values[above]
        if (np.abs(terms) > 0).sum() < fewest:
            return False
        # With nothing else to mark it, a 3 below a 1 and a 2 is no total, nor is a usual value.
        if not is_summary and (abs(value) < 10 or (column.values == value).sum() > 1):
            return False
        decimals = re.search(r"[.,]([0-9]+)", column.cells[row])
        slack = (0.1 ** len(decimals[1]) if decimals else 0.5) + 1e-9 * abs(value)
        is_telling = (
            or_mean and np.nanstd(terms) > (2 if decimals or form.labelled[row] else 20) * slack
        )
        targets = (np.nansum(terms), np.nanmean(terms))[: 1 + bool(is_telling)]
        return any(abs(value - target) <= slack for target in targets)

    numeric = (c for c in form.used(row) if c.is_numeric and is_quantity(c.cells[row]))
    if not (columns := list(islice(numeric, 6))):
        return False
    return 2 * sum(map(fits, columns)) >= len(columns) if is_summary else all(map(fits, columns))


def _worded(form: SheetForm) -> list[ColumnForm]:
    return [column for column in form.columns if not column.is_numeric and column not in form.keys]


def _bare_rows(form: SheetForm) -> Flags:
    """Those that lack the date or the words that records have."""
    first = form.columns[0]
    rows = np.zeros(len(form.sheet.rows), np.bool_)
    if worded := _worded(form):
        rows |= rows_where(form.sheet, ((column.cells, column.holes) for column in worded))
        if first.usual_form and not first.is_numeric and first is not form.group:
            rows &= (first.forms != first.usual_form)[first.cells.index]
    elif not first.usual_form:
        rows[form.filled[-1]] = True
    for key in (k for k in form.keys if k.usual_form and not k.is_variable and k is not form.group):
        rows |= key.holes[key.cells.index]
    return rows


def _titled_rows(form: SheetForm, bare: Flags) -> Flags:
    """Bare rows under a name that no other row has, among names that repeat or at the foot."""
    rows = np.zeros(len(bare), np.bool_)
    at_foot = np.arange(len(bare)) >= form.filled[-EDGE_ROWS:][0]
    for column in form.columns[:2] if bare.any() else ():
        if column.is_numeric or column.usual_form:
            continue
        texts, index = column.cells.texts, column.cells.index
        others = set(texts[np.unique(index[~bare])].tolist())
        own = np.zeros(len(texts), np.bool_)
        at = np.unique(index[bare])
        own[at] = [t not in others and folded(t) not in form.states for t in texts[at].tolist()]
        repeats = 1.3 * len(others) <= (~bare).sum()
        rows |= (own & ~column.holes)[index] & (repeats | at_foot)
    return rows & bare


def _named_rows(form: SheetForm) -> Flags:
    rows = np.zeros(len(form.sheet.rows), np.bool_)
    for column in form.columns[:3]:
        texts = column.cells.stripped
        named = (texts >= "A") & (np.strings.str_len(texts) < 20)
        keys = map(folded, texts[named].tolist())
        named[named] = [bool(_TOTAL.fullmatch(key)) and key not in form.states for key in keys]
        rows |= named[column.cells.index]
    return rows
