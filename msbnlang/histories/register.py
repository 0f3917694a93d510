"""The assets of a history, and which of them each row of a log is about."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from msbnlang.arrays import Indices
from msbnlang.diagnostics import counted, listing, refuse
from msbnlang.model.repeats import row_hashes
from msbnlang.model.table import MISSING, Origin, Table
from msbnlang.model.text.matching import label_key


@dataclass(frozen=True, eq=False)
class Register:
    labels: Sequence[str]
    """Of each asset. Empty for one machine that nothing names."""
    table: Table | None = None
    remarks: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.labels) or 1

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {label_key(label): at for at, label in enumerate(self.labels)}

    def assets_of(self, log: Table) -> Indices | None:
        """Each row's asset, or MISSING. None if the log has no `group`."""
        if log.assets is None:
            return None
        if self.table is not None and self.table.assets is None:
            message = f"{source_of(self.table)} does not say which column names the asset"
            raise refuse(message, "add `group = ...` to its `data` step")
        found = [self._positions.get(label_key(label), MISSING) for label in log.asset_labels]
        return np.array([*found, MISSING], np.intp)[log.assets]


def labels_of(table: Table) -> list[str]:
    """Each row's `group` or, where it has none, its number from 1."""
    assets = [MISSING] * len(table) if table.assets is None else table.assets.tolist()
    return [
        str(row) if at == MISSING else table.asset_labels[at] for row, at in enumerate(assets, 1)
    ]


def register_of(table: Table, dates: Iterable[str]) -> Register:
    """Less the rows that name no asset, or that only repeat another. `dates` are columns."""
    if table.assets is None:
        return Register(labels_of(table), table)
    (rows,) = (table.assets != MISSING).nonzero()
    firsts = np.full(len(table.asset_labels), len(table))
    np.minimum.at(firsts, table.assets[rows], rows)
    originals = firsts[table.assets[rows]]
    kept = rows[rows == originals]
    if len(kept) < len(rows):
        times = (origin_of(table, column).times(column).view(np.int64) for column in dates)
        differs = np.any(
            [cells[rows] != cells[originals] for cells in (row_hashes(table), *times)], 0
        )
        if differs.any():
            repeated = listing(dict.fromkeys(labels_of(table.take(rows[differs]))), most=5)
            raise refuse(
                f"{source_of(table)} has rows that differ for {repeated}",
                "a register has one row for each asset: choose the rows with `keep`, or give a "
                "table that changes over time as `readings`",
            )
    if not len(kept):
        raise refuse(f"{source_of(table)} names no asset", "check its `group`")
    dropped = {"with no asset": len(table) - len(rows), "repeating another": len(rows) - len(kept)}
    remarks = [
        f"left out of the register: {counted(count, 'row')} {why}"
        for why, count in dropped.items()
        if count
    ]
    table = table.take(kept) if remarks else table
    return Register(labels_of(table), table, remarks)


def named_in(logs: Sequence[Table]) -> Register:
    """With no register, the assets are those that the logs name."""
    labels: dict[str, str] = {}
    for log in logs:
        for asset in () if log.assets is None else np.unique(log.assets[log.assets != MISSING]):
            labels.setdefault(label_key(log.asset_labels[asset]), log.asset_labels[asset])
    return Register(list(labels.values()))


def source_of(table: Table) -> str:
    return table.audit.source if table.audit else "the table"


def origin_of(table: Table, column: str) -> Origin:
    if table.origin is None:
        message = f"the register was not read from a file, so it has no column `{column}`"
        raise refuse(message, "name a `data` step in `assets`")
    return table.origin


def fixed_variables(table: Table | None, others: Sequence[str]) -> list[str]:
    return [name for name in table.recorded if name not in others] if table is not None else []
