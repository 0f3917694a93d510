"""The columns of a table's file, for the steps that read more of them than its variables."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from msbnlang.arrays import Flags, Floats
from msbnlang.model.table import Rows, Times
from msbnlang.records.options import Options
from msbnlang.records.roles import find_column, header_name
from msbnlang.records.sheet import Sheet
from msbnlang.records.values.cells import read_readings
from msbnlang.records.values.times import read_dates, read_times, utc_offset


@dataclass(frozen=True, eq=False)
class SheetOrigin:
    """A `model.table.Origin`."""

    sheet: Sheet
    options: Options
    rows: NDArray[np.integer] | None = None
    """The sheet's rows that the table still has, or None for all."""

    @property
    def time(self) -> str | None:
        return self.options.time

    @property
    def utc_offset(self) -> int | None:
        return (
            utc_offset(self.sheet.columns[self._column(self.time)].stripped) if self.time else None
        )

    @property
    def headers(self) -> list[str]:
        return [header_name(self.sheet, column) for column in range(len(self.sheet.headers))]

    def numbers(self, header: str) -> Floats:
        column = self._column(header)
        return read_readings(self.sheet, column, self.options).take(self._index(column))

    def times(self, header: str) -> Times:
        column = self._column(header)
        return read_times(self.sheet, column, self.options).take(self._index(column))

    def dates(self, header: str) -> NDArray[np.datetime64]:
        column = self._column(header)
        return read_dates(self.sheet, column, self.options).take(self._index(column))

    def refuse_rows(self, header: str, faulty: Flags, problem: str, help: str) -> Exception:
        column = self._column(header)
        texts = np.zeros(len(self.sheet.columns[column].texts), np.bool_)
        texts[self._index(column)[faulty]] = True
        return self.sheet.refuse_cells(column, texts, problem, help)

    def take(self, rows: Rows) -> SheetOrigin:
        held = np.arange(len(self.sheet.rows), dtype=np.int32) if self.rows is None else self.rows
        return replace(self, rows=held[rows])

    def _column(self, header: str) -> int:
        column = find_column(self.sheet, self.options.columns.get(header, header))
        self.sheet.require_values(column)
        return column

    def _index(self, column: int) -> NDArray[np.integer]:
        index = self.sheet.columns[column].index
        return index if self.rows is None else index[self.rows]
