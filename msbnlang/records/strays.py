"""The rows below a header that are no records: units, totals, notes, and the header again.

They are told by their form and their arithmetic, so the language of their words hardly matters.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile

import numpy as np
from numpy.typing import NDArray

from msbnlang.model.matching import claims, folded, state_key
from msbnlang.model.table import Rows
from msbnlang.records.cells import unguarded
from msbnlang.records.markers import holes_in
from msbnlang.records.options import Options
from msbnlang.records.quantities import UNIT, Quantities, is_quantity
from msbnlang.records.sheet import UNCALCULATED, Cells, Mask, Sheet

_TOTAL = re.compile(r"(grand |sub-?)?(totals?|sum|average|mean):?")
_PHRASE = re.compile(r"[^\W\d_]{2}[:.,]? +\S")
_BRACKETED = re.compile(r"\([^,]+\)|\[[^,]+\]")
_EDGE_ROWS = 10
"""How many rows of units may open a table, and how many notes or totals may close it."""
_MOST_MISSES = 100
"""After this many rows that might have been subtotals and were not, a table has none."""
_LEADING_DIGIT, _CLOSING_DIGIT = 2, 1


def empty_rows(sheet: Sheet) -> Mask:
    return _rows_where(sheet, ((cells, cells.blank) for cells in sheet.columns))


def without_stray_rows(sheet: Sheet, options: Options) -> tuple[Sheet, dict[int, str]]:
    """The sheet's records, and what each other row was, by its number."""
    stray = {} if sheet.is_frame else _StrayFinder(sheet, options).strays()
    kept = np.ones(len(sheet.rows), np.bool_)
    kept[list(stray)] = False
    records = sheet.take(kept)
    records.require_whole_rows()
    return records, {int(sheet.rows[row]): stray[row] for row in sorted(stray)}


@dataclass(eq=False)
class _ColumnForm:
    cells: Cells
    markers: frozenset[str]
    states: frozenset[str]
    is_variable: bool

    @cached_property
    def holes(self) -> Mask:
        return holes_in(self.cells, self.markers - self.states | {state_key(UNCALCULATED)})

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        return self.cells.counts()

    @cached_property
    def is_numeric(self) -> bool:
        texts = self.cells.sample(20)
        filled = [text for text in texts if state_key(text) not in self.markers]
        return 3 * sum(map(is_quantity, filled)) >= max(len(filled), 1)

    @cached_property
    def forms(self) -> NDArray[np.intp]:
        """For each text, whether it begins with a digit and whether it ends with one."""
        texts = np.strings.strip(self.cells.texts, " '+-.")
        begins = np.strings.lstrip(texts, "0123456789") != texts
        ends = np.strings.rstrip(texts, "0123456789") != texts
        return np.asarray(_LEADING_DIGIT * begins + _CLOSING_DIGIT * ends)

    @cached_property
    def usual_form(self) -> int:
        """That of a column of numbers, dates or codes; 0 for words."""
        rows = np.bincount(self.forms, self.counts * ~self.holes, 4)
        commonest = int(rows[1:].argmax()) + 1
        return commonest if 3 * rows[commonest] > rows.sum() else 0

    @cached_property
    def values(self) -> NDArray[np.float64]:
        return Quantities.of(self.cells.texts).likeliest().take(self.cells.index)

    @cached_property
    def counts_rows(self) -> bool:
        """Whether it holds dates, or numbers that run in order."""
        if not self.is_numeric:
            return bool(self.usual_form & _LEADING_DIGIT)
        steps = np.diff(self.values[~np.isnan(self.values)])
        return bool(min((steps < 0).sum(), (steps > 0).sum()) <= len(steps) / 5)

    def is_unlike(self, row: int) -> bool:
        return bool(self.forms[self.cells.index[row]] != self.usual_form)

    def is_hole(self, row: int) -> bool:
        key = state_key(self.cells[row])
        return self.cells[row] == UNCALCULATED or (key in self.markers and key not in self.states)

    def is_alone(self, row: int) -> bool:
        """Whether a cell's text is no state, and stands nowhere else in its column."""
        text = self.cells[row]
        is_unique = self.counts[self.cells.texts == text].sum() == 1
        return bool(is_unique) and state_key(text) not in self.states

    def sums_up(self, row: int, above: Rows, or_mean: bool, least: float) -> bool:
        """Whether a cell is the sum or the mean of those rows, to the digits that it shows."""
        value, terms = self.values[row], self.values[above]
        if abs(value) < least or (np.abs(terms) > 0).sum() < 2:
            return False
        decimals = re.search(r"[.,]([0-9]+)", self.cells[row])
        slack = (0.1 ** len(decimals[1]) if decimals else 0.5) + 1e-9 * abs(value)
        targets = (np.nansum(terms), np.nanmean(terms))[: 1 + or_mean]
        return any(abs(value - target) <= slack for target in targets)


class _StrayFinder:
    def __init__(self, sheet: Sheet, options: Options) -> None:
        self.sheet = sheet
        self.filled = np.flatnonzero(~empty_rows(sheet))
        self.states = frozenset(state_key(s) for v in options.known.values() for s in v.states)
        claimed = claims(dict.fromkeys(options.expected), map(unguarded, sheet.headers))
        read = {at for header in options.headers.values() for at in claimed.get(header, ())}
        columns = {
            at: _ColumnForm(cells, options.markers, self.states, at in read)
            for at, cells in enumerate(sheet.columns)
            if not cells.is_empty
        }
        self.columns = list(columns.values())
        self.time, self.group = (
            columns.get(claimed[header][0]) if header in claimed else None
            for header in (options.time, options.group)
        )
        self.keys = [*dict.fromkeys(filter(None, (self.time, *self.columns[:1], self.group)))]

    def strays(self) -> dict[int, str]:
        sheet, values = self.sheet, self.states
        # Under a header that could be a record, a row like it may well be one.
        if not len(self.filled) or all(state_key(unguarded(h)) in values for h in sheet.headers):
            return {}
        alike = ((c, c.texts == h) for c, h in zip(sheet.columns, sheet.headers, strict=True))
        again = np.flatnonzero(_rows_where(sheet, alike)).tolist()
        stray = dict.fromkeys(again, "the header again")
        if len(sheet.columns) > 1:
            stray = dict.fromkeys(self._notes(), "a note") | stray
        stray = dict.fromkeys(self._units(), "units") | stray
        return dict.fromkeys(self._totals(stray), "totals") | stray

    def _used(self, row: int) -> Iterator[_ColumnForm]:
        return (column for column in self.columns if not column.is_hole(row))

    def _words(self, row: int) -> Iterator[_ColumnForm]:
        return (column for column in self._used(row) if not is_quantity(column.cells[row]))

    @cached_property
    def labelled(self) -> Mask:
        """The rows whose key or date is unlike its column, as `March total` is among dates."""
        rows = np.zeros(len(self.sheet.rows), np.bool_)
        for key in (key for key in self.keys if key.usual_form):
            unlike = (key.forms != key.usual_form) & ~key.holes
            at = np.flatnonzero(unlike)
            unlike[at] = [state_key(text) not in self.states for text in key.cells.texts[at]]
            rows |= unlike[key.cells.index]
        return rows

    def _is_undated(self, row: int) -> bool:
        """Whether a row of no asset has words where the others have their date or their number."""
        if self.group and not self.group.is_hole(row) and not self.group.is_unlike(row):
            return False
        return any(
            not (key.is_hole(row) or re.search("[0-9]", key.cells[row]))
            and (
                key is self.time
                or (key is not self.group and not key.is_variable and key.counts_rows)
            )
            for key in self.keys
        )

    def _units(self) -> list[int]:
        head = self.filled[:-1][:_EDGE_ROWS].tolist()
        rows = list(takewhile(self._is_unlike_records, head))
        described = [at for at, row in enumerate(rows, 1) if self._describes_columns(row)]
        return rows[: max(described, default=0)]

    def _is_unlike_records(self, row: int) -> bool:
        """No cell is like those below it. With no time, a number may be that of a channel."""
        lacks_time = self.time is not None and self.time.is_hole(row)
        return all(
            column.is_unlike(row) or (lacks_time and column is not self.group and column.is_numeric)
            if column.usual_form
            else column.is_alone(row) and not (lacks_time and column is self.group)
            for column in self._used(row)
        )

    def _describes_columns(self, row: int) -> bool:
        used = list(self._used(row))
        if any(column.is_numeric and not column.is_unlike(row) for column in used):
            return False
        if any(key.usual_form and not key.is_variable and key.is_hole(row) for key in self.keys):
            return True
        # One odd word is likelier a slip.
        misplaced = sum(bool(column.usual_form) for column in used)
        return bool(used) and (misplaced > 1 or all(_is_unit(column, row) for column in used))

    def _notes(self) -> Iterator[int]:
        """Rows of one cell: headings among the records, and remarks below them."""
        numbers, short = self.sheet.rows, np.isin(self.sheet.rows, list(self.sheet.short))
        for row in np.flatnonzero(self.labelled | short).tolist():
            if (column := self._only_cell(row)) is None:
                continue
            is_phrase = _PHRASE.search(column.cells[row])
            if self._is_undated(row) or (is_phrase and (short[row] or column is not self.group)):
                yield row
        foot = list(takewhile(self._only_cell, self.filled[:0:-1][:_EDGE_ROWS].tolist()))
        is_apart = False
        for place, row in reversed(list(enumerate(foot))):
            column = next(self._words(row))
            is_apart |= numbers[row] - numbers[self.filled[-place - 2]] > 1
            is_phrase = _PHRASE.search(column.cells[row])
            if column.is_alone(row) and (short[row] or (is_apart and is_phrase)):
                yield row

    def _only_cell(self, row: int) -> _ColumnForm | None:
        used = list(islice(self._used(row), 2))
        return used[0] if len(used) == 1 and not is_quantity(used[0].cells[row]) else None

    def _totals(self, known: dict[int, str]) -> list[int]:
        """Rows that sum up the records above them, and the labelled ones that adjoin those."""
        named = self._named_totals()
        places = np.flatnonzero((self.labelled | named | self._bare_rows())[self.filled])
        found: list[int] = []
        pending: list[int] = []
        misses, previous = 0, -2
        for place, row in zip(places.tolist(), self.filled[places].tolist(), strict=True):
            at_foot = place >= len(self.filled) - _EDGE_ROWS
            if row in known or not (at_foot or misses < _MOST_MISSES or self.labelled[row]):
                continue
            is_label = self.labelled[row] or (at_foot and self._lacks_key(row))
            is_marked = bool(is_label or named[row])
            is_summary = is_marked and len(list(islice(self._words(row), 2))) <= 1
            if place != previous + 1 or not is_summary:
                pending = []
            is_total = is_summary and (
                (bool(found) and found[-1] == self.filled[place - 1])
                or self._is_undated(row)
                or (named[row] and at_foot and next(self._words(row)).is_alone(row))
            )
            if not is_total and (at_foot or misses < _MOST_MISSES * (1 + self.labelled[row])):
                stop = pending[0] if pending else row
                blocks: list[Rows] = [np.arange(found[-1] + 1 if found else 0, stop)]
                if at_foot and found:
                    blocks.append(np.delete(np.arange(stop), found))
                or_mean = is_summary and bool(is_label)
                is_total = any(self._adds_up(row, rows, is_marked, or_mean) for rows in blocks)
            if is_total:
                found += [*pending, row]
            pending = [*pending[-_EDGE_ROWS:], row] if is_summary and not is_total else []
            previous, misses = place, 0 if is_total else misses + 1
        return found

    def _lacks_key(self, row: int) -> bool:
        """Whether the first cell is blank, or is the one word that a column of names has once."""
        first = self.columns[0]
        if first.usual_form:
            return not first.is_variable and first.is_hole(row)
        return first.is_alone(row) and 2 * len(first.counts) <= len(self.filled)

    def _adds_up(self, row: int, above: Rows, is_marked: bool, or_mean: bool) -> bool:
        numeric = (c for c in self._used(row) if c.is_numeric and is_quantity(c.cells[row]))
        columns = list(islice(numeric, 6))
        # With nothing else to mark it, the 3 below a 1 and a 2 is no total.
        fits = (column.sums_up(row, above, or_mean, 0 if is_marked else 10) for column in columns)
        return bool(columns) and (2 * sum(fits) >= len(columns) if is_marked else all(fits))

    def _named_totals(self) -> Mask:
        rows = np.zeros(len(self.sheet.rows), np.bool_)
        for column in self.columns[:3]:
            texts = np.strings.strip(column.cells.texts)
            named = np.strings.isalpha(np.strings.replace(np.strings.strip(texts, ":"), " ", ""))
            keys = map(folded, texts[named].tolist())
            named[named] = [bool(_TOTAL.fullmatch(k)) and k not in self.states for k in keys]
            rows |= named[column.cells.index]
        return rows

    def _bare_rows(self) -> Mask:
        """Those with only numbers, and at most a word before them, where others have more."""
        first, *rest = self.columns
        telling = [column for column in rest if not column.is_numeric]
        if first.usual_form and not (telling and first.is_numeric):
            telling.append(first)
        if telling:
            return _rows_where(self.sheet, ((column.cells, column.holes) for column in telling))
        return np.isin(np.arange(len(self.sheet.rows)), self.filled[-1:])


def _is_unit(column: _ColumnForm, row: int) -> bool:
    """Anything in brackets, unless the values are too, or a usual unit above numbers."""
    text, sample = folded(column.cells[row]), column.cells.texts[:20]
    if _BRACKETED.fullmatch(text):
        return sum(bool(_BRACKETED.fullmatch(other.strip())) for other in sample) == 1
    return bool(UNIT.fullmatch(text)) and column.is_numeric


def _rows_where(sheet: Sheet, marks: Iterable[tuple[Cells, Mask]]) -> Mask:
    """The rows in which each of these columns has a marked text."""
    rows = np.arange(len(sheet.rows))
    for cells, marked in marks:
        rows = rows[marked[cells.index[rows]]]
        if not len(rows):
            break
    mask = np.zeros(len(sheet.rows), np.bool_)
    mask[rows] = True
    return mask
