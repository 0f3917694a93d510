"""Cells as text, under a header: what every kind of file is read into first."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from msbnlang import limits
from msbnlang.arrays import Flags
from msbnlang.diagnostics import InputError, Source, Span, counted, refuse
from msbnlang.records.columns import Cells, RowBatch

UNCALCULATED = "#UNCALCULATED!"
"""The text of a workbook's formula that was saved with no value."""
UNDECODED = "\ufffd"
"""What stands for a byte that is not of the file's encoding."""
THREE_DECIMALS = re.compile(r"^-?[1-9][0-9]{0,2}\.[0-9]{3}$")


@dataclass(frozen=True, eq=False)
class Sheet:
    path: Path | None
    """None for a data frame."""
    headers: Sequence[str]
    header_row: int = 0
    name: str = ""
    """Its name in a workbook."""
    separator: str = ""
    above: Mapping[int, Sequence[str]] = field(default_factory=dict)
    """The rows above the header, by number."""
    categories: Mapping[int, Sequence[str]] = field(default_factory=dict)
    """For each categorical column of a data frame, its categories if it lists them."""
    columns: Sequence[Cells] = ()
    rows: NDArray[np.integer] = field(default_factory=lambda: np.zeros(0, np.int64))
    """The number of each row, as the user's editor shows it."""
    places: Mapping[int, tuple[int, NDArray[np.integer]]] = field(default_factory=dict)
    """Where a column was made from a long table: the file's column, and each cell's row."""
    is_frame: bool = False
    """True of a data frame or a Parquet file, in which every row is a record."""
    short: Mapping[int, int] = field(default_factory=dict)
    """The rows that were filled out with blanks, and how many cells each had."""
    has_stray_bytes: bool = False

    @property
    def title(self) -> str:
        if self.path is None:
            return "the data frame"
        return f"sheet `{self.name}` of " * bool(self.name) + f"`{self.path.name}`"

    def filled(self, batches: Iterable[RowBatch]) -> Sheet:
        kept, count = [], 0
        for batch in (batch for batch in batches if len(batch.rows)):
            count += len(batch.rows)
            self.check_size(count)
            kept.append(batch)
        columns = [Cells.joined([b.columns[at] for b in kept]) for at in range(len(self.headers))]
        return replace(
            self, columns=columns, rows=np.concatenate([self.rows, *(b.rows for b in kept)])
        )

    def check_size(self, rows: int) -> None:
        limits.COLUMNS.enforce(len(self.headers), self.title, at=self.path)
        limits.ROWS.enforce(rows, self.title, at=self.path)
        limits.RECORD_CELLS.enforce(rows * len(self.headers), self.title, at=self.path)

    def take(self, rows: Flags) -> Sheet:
        if rows.all():
            return self
        places = {at: (column, numbers[rows]) for at, (column, numbers) in self.places.items()}
        columns = [cells.take(rows) for cells in self.columns]
        return replace(self, columns=columns, rows=self.rows[rows], places=places)

    def span(self, row: int, column: int | None = None) -> Span | None:
        """The place of a row, given by its number, or of one of its cells."""
        if self.path is None:
            return None
        return Span(Source(self.path), max(row, 1), 0 if column is None else column + 1)

    def refuse_cells(self, column: int, faulty: Flags, problem: str, help: str) -> InputError:
        """An error at the first row whose text is `faulty`, with a count of the others."""
        cells = self.columns[column]
        rows = np.flatnonzero(faulty[cells.index])
        in_file, numbers = self.places.get(column, (column, self.rows))
        number, text = int(numbers[rows[0]]), cells[rows[0]].strip()
        place = f"row {number}, column `{self.headers[column].strip()}`"
        if self.name or not self.path:
            place += f" of {self.title}"
        found = f"`{shortened(text)}`" if text else "an empty cell"
        message = f"{place}: {found} {problem}{_and_more(len(rows) - 1)}"
        return refuse(message, help, self.span(number, in_file))

    def require_values(self, column: int) -> None:
        """Refuse a column that is to be read, if it has stray bytes or formulas with no value."""
        cells = self.columns[column]
        in_file, numbers = self.places.get(column, (column, self.rows))
        if self.has_stray_bytes and (faulty := np.strings.find(cells.texts, UNDECODED) >= 0).any():
            raise wrong_encoding(self.span(int(numbers[faulty[cells.index]][0])))
        if (faulty := cells.texts == UNCALCULATED).any():
            rows = numbers[faulty[cells.index]]
            raise self.uncalculated(int(rows[0]), in_file, len(rows) - 1)

    def require_whole_rows(self) -> None:
        if self.short and len(rows := self.rows[np.isin(self.rows, list(self.short))]):
            raise self.ragged(int(rows[0]), self.short[rows[0]], len(rows) - 1)

    def ragged(self, row: int, width: int, others: int) -> InputError:
        more = f" (and {others:,} more rows are ragged)" if others else ""
        header = f"the header on row {self.header_row}" if self.header_row else "`header`"
        return refuse(
            f"row {row} has {counted(width, 'cell')}, but {header} has {len(self.headers)}{more}",
            f"put quotes around a cell that holds `{self.separator}`"
            if width > len(self.headers)
            else "keep the separator of each empty cell, and remove notes from among the rows",
            self.span(row),
        )

    def uncalculated(self, row: int, column: int, others: int = 0) -> InputError:
        return refuse(
            f"cell {_column_letters(column)}{row} of {self.title} holds a formula with no saved "
            f"value{_and_more(others)}",
            "open the workbook in Excel or LibreOffice, recalculate it, and save it again",
            self.span(row, column),
        )

    def first_text(self, column: int, among: Flags) -> str:
        cells = self.columns[column]
        return cells[int(among[cells.index].argmax())].strip()


def wrong_encoding(place: Span | None, is_wide: bool = False) -> InputError:
    likely = "utf-16" if is_wide else "cp1252"
    return refuse(
        "this file is not UTF-8 text",
        f'name its encoding in the `data` step, such as `encoding = "{likely}"` (for `msbnc init`, '
        f'`--encoding {likely}`), or save it again as UTF-8 (in Excel, as "CSV UTF-8")',
        place,
    )


def _and_more(others: int) -> str:
    return f" (and {others:,} more in this column)" if others else ""


def _column_letters(column: int) -> str:
    return (_column_letters(column // 26 - 1) if column >= 26 else "") + chr(65 + column % 26)


def shortened(text: str, most: int = 60) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def typed_text(value: object) -> str:
    """A value as a spreadsheet shows it."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, float | np.floating):
        return "" if value != value else str(value).removesuffix(".0")
    return "" if value is None else str(value)


def cell_text(value: object) -> str:
    """Like `typed_text`, but a number never reads as thousands, whatever its neighbours say."""
    text = typed_text(value)
    return (
        text if isinstance(value, str) or "." not in text else THREE_DECIMALS.sub(r"\g<0>0", text)
    )
