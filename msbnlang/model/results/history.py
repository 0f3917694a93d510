"""The result of `history`: a table with a row for each asset and period."""

from __future__ import annotations

from dataclasses import dataclass

from msbnlang.diagnostics import counted
from msbnlang.model.results.audit import Audit
from msbnlang.model.table import Table


@dataclass(frozen=True, eq=False)
class History(Table):
    """The rows are in order of asset and then of time, and their times are the periods' starts."""

    present: Table | None = None
    """A row for each asset in service at the end, with its register's variables, age and counts."""


@dataclass(frozen=True)
class HistoryAudit(Audit):
    extent: str = ""
    """The assets and periods, in words."""
    remarks: tuple[str, ...] = ()
    """What was used of each source, and what could not be."""

    def overview(self) -> str:
        return f"{counted(self.rows, 'row')}: {self.extent}"

    def findings(self, most: int = 5) -> list[str]:
        return [*self.remarks, *super().findings(most)]
