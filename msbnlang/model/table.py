"""Records: one row per observation, one column per variable, with holes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Protocol

import numpy as np
from numpy.typing import NDArray

from msbnlang.arrays import Codes, Flags, Floats
from msbnlang.model.results.audit import Audit
from msbnlang.model.time.timeline import Timeline
from msbnlang.model.variable import Variable

MISSING = -1

Rows = NDArray[np.integer] | Flags
Times = NDArray[np.datetime64] | Floats


class Origin(Protocol):
    """Any column of the file that a table was read from, row for row with the table.

    A hole is NaN or NaT. An unknown header or an unreadable cell is refused, by file and row.
    """

    @property
    def time(self) -> str | None:
        """The header of the `time` column."""

    @property
    def utc_offset(self) -> int | None:
        """In seconds, of the clock that its times are on. None if they name no zone."""

    @property
    def headers(self) -> Sequence[str]: ...

    def numbers(self, header: str) -> Floats: ...

    def times(self, header: str) -> Times:
        """Dates or plain numbers, whichever the column holds."""

    def dates(self, header: str) -> NDArray[np.datetime64]:
        """Plain numbers are taken for years, a spreadsheet's serial dates, or Unix times."""

    def refuse_rows(self, header: str, faulty: Flags, problem: str, help: str) -> Exception:
        """The error to raise: "row 7, column `Hours`: `-3` " and then the problem."""

    def take(self, rows: Rows) -> Origin: ...


@dataclass(frozen=True, eq=False)
class Table:
    kind: ClassVar[str] = "table"

    variables: Mapping[str, Variable]
    """In column order."""
    codes: Codes
    """(rows, columns): the index of each cell's state, or MISSING."""
    weights: Floats | None = None
    """How many observations each row stands for; None for one each."""
    audit: Audit | None = None
    """What was found on reading the records; None for those that were sampled."""
    resampled: bool = False
    """True of a bootstrap sample, in which a repeated row is no further evidence."""
    readings: Mapping[str, Floats] = field(default_factory=dict)
    """The numbers of each variable that is `measured` or has cuts, with NaN for a hole.

    The codes of a `measured` variable are all MISSING until its cuts are learned.
    """
    times: Times | None = None
    """Each row's time: `datetime64[us]`, or plain numbers. NaT or NaN where it is blank.

    Where only the order of the file's dates is certain, these are their ranks.
    """
    assets: NDArray[np.int32] | None = None
    """Each row's `group`, as an index into `asset_labels`, or MISSING."""
    asset_labels: tuple[str, ...] = ()
    timeline: Timeline | None = None
    """Set if the rows are the periods of a history."""
    origin: Origin | None = None
    """Set if the rows were read from a file or a data frame."""

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def recorded(self) -> list[str]:
        """The variables that have a column."""
        if self.audit is None or self.origin is None:
            return [name for name, variable in self.variables.items() if not variable.hidden]
        return [column.variable for column in self.audit.columns]

    def take(self, rows: Rows) -> Table:
        return replace(
            self,
            codes=self.codes[rows],
            weights=None if self.weights is None else self.weights[rows],
            readings={name: column[rows] for name, column in self.readings.items()},
            times=None if self.times is None else self.times[rows],
            assets=None if self.assets is None else self.assets[rows],
            origin=self.origin and self.origin.take(rows),
        )


def coded(readings: Floats, cuts: Sequence[float]) -> Codes:
    """The state of each reading, or MISSING."""
    codes = np.searchsorted(cuts, readings, "right").astype(np.int16)
    codes[np.isnan(readings)] = MISSING
    return codes
