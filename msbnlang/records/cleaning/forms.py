"""What is usual in each column of a sheet, and which cells depart from it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from msbnlang.arrays import Flags, Floats, Indices
from msbnlang.model.text.matching import claims, state_key
from msbnlang.records.columns import Cells
from msbnlang.records.options import Options
from msbnlang.records.sheet import UNCALCULATED, Sheet
from msbnlang.records.values.cells import unguarded
from msbnlang.records.values.markers import holes_in
from msbnlang.records.values.quantities import Quantities, is_quantity

EDGE_ROWS = 10
"""How many rows of units may open a table, and how many notes or totals may close it."""
_LEADING_DIGIT, _CLOSING_DIGIT = 2, 1
_DATE = re.compile(r"\s*[0-9]{1,4}[-./]\w{1,9}[-./][0-9]{1,4}")


def empty_rows(sheet: Sheet) -> Flags:
    return rows_where(sheet, ((cells, cells.blank) for cells in sheet.columns))


def rows_where(sheet: Sheet, marks: Iterable[tuple[Cells, Flags]]) -> Flags:
    """The rows in which each of these columns has a marked text."""
    rows = np.arange(len(sheet.rows))
    for cells, marked in marks:
        rows = rows[marked[cells.index[rows]]]
        if not len(rows):
            break
    mask = np.zeros(len(sheet.rows), np.bool_)
    mask[rows] = True
    return mask


@dataclass(eq=False)
class ColumnForm:
    cells: Cells
    markers: frozenset[str]
    states: frozenset[str]
    is_variable: bool

    @cached_property
    def holes(self) -> Flags:
        return holes_in(self.cells, self.markers - self.states | {state_key(UNCALCULATED)})

    @cached_property
    def counts(self) -> Indices:
        return self.cells.counts()

    @cached_property
    def is_numeric(self) -> bool:
        texts = self.cells.sample(20)
        filled = [text for text in texts if state_key(text) not in self.markers]
        return 3 * sum(map(is_quantity, filled)) >= max(len(filled), 1)

    @cached_property
    def holds_dates(self) -> bool:
        texts = self.cells.sample(20)
        return 2 * sum(bool(_DATE.match(text)) for text in texts) > len(texts)

    @cached_property
    def forms(self) -> Indices:
        """For each text, whether it begins with a digit and whether it ends with one."""
        texts = np.strings.lstrip(self.cells.stripped, "'+-.")
        begins = (texts >= "0") & (texts < ":")
        ends = np.strings.rstrip(texts, "0123456789") != texts
        return np.asarray(_LEADING_DIGIT * begins + _CLOSING_DIGIT * ends)

    @cached_property
    def usual_form(self) -> int:
        """That of a column of numbers, dates or codes; 0 for words."""
        rows = np.bincount(self.forms, self.counts * ~self.holes, 4)
        commonest = int(rows[1:].argmax()) + 1
        return commonest if 3 * rows[commonest] > rows.sum() else 0

    @cached_property
    def values(self) -> Floats:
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
        return bool(is_unique) and state_key(unguarded(text)) not in self.states


class SheetForm:
    def __init__(self, sheet: Sheet, options: Options) -> None:
        self.sheet = sheet
        self.filled = np.flatnonzero(~empty_rows(sheet))
        self.states = frozenset(state_key(s) for v in options.known.values() for s in v.states)
        claimed = claims(dict.fromkeys(options.expected), map(unguarded, sheet.headers))
        read = {at for header in options.headers.values() for at in claimed.get(header, ())}
        columns = {
            at: ColumnForm(cells, options.markers, self.states, at in read)
            for at, cells in enumerate(sheet.columns)
            if not cells.is_empty
        }
        self.columns = list(columns.values())
        self.time, self.group = (
            columns.get(claimed[header][0]) if header in claimed else None
            for header in (options.time, options.group)
        )
        dates = (c for c in self.columns[1:3] if not c.is_variable and c.holds_dates)
        keys = (self.time, *self.columns[:1], self.group, *dates)
        self.keys = [*dict.fromkeys(filter(None, keys))]

    def used(self, row: int) -> Iterator[ColumnForm]:
        return (column for column in self.columns if not column.is_hole(row))

    def words(self, row: int) -> Iterator[ColumnForm]:
        return (column for column in self.used(row) if not is_quantity(column.cells[row]))

    @cached_property
    def labelled(self) -> Flags:
        """The rows whose key or date is unlike its column, as `March total` is among dates."""
        rows = np.zeros(len(self.sheet.rows), np.bool_)
        for key in (key for key in self.keys if key.usual_form):
            unlike = (key.forms != key.usual_form) & ~key.holes
            at = np.flatnonzero(unlike)
            unlike[at] = [state_key(unguarded(t)) not in self.states for t in key.cells.texts[at]]
            rows |= unlike[key.cells.index]
        return rows

    def is_undated(self, row: int) -> bool:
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
