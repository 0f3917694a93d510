"""The assets of a history, and which of them each row of a log is about."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from msbnlang.diagnostics import listing, refuse
from msbnlang.model.matching import label_key
from msbnlang.model.table import MISSING, Origin, Table


@dataclass(frozen=True, eq=False)
class Register:
    labels: Sequence[str]
    """Of each asset. Empty for one machine that nothing names."""
    table: Table | None = None

    def __len__(self) -> int:
        return len(self.labels) or 1

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {label_key(label): at for at, label in enumerate(self.labels)}

    def assets_of(self, log: Table) -> NDArray[np.intp] | None:
        """Each row's asset, or MISSING. None if the log has no `group`."""
        if log.assets is None:
            return None
        if self.table is not None and self.table.assets is None:
            message = f"{source_of(self.table)} does not say which column names the asset"
            raise refuse(message, "add `group = ...` to its `data` step")
        found = [self._positions.get(label_key(label), MISSING) for label in log.asset_labels]
        return np.array([*found, MISSING], np.intp)[log.assets]


def register_of(table: Table) -> Register:
    """With no `group`, the assets are numbered from 1."""
    if table.assets is None:
        return Register([str(number + 1) for number in range(len(table))], table)
    if blank := np.count_nonzero(table.assets == MISSING):
        message = f"{source_of(table)} names no asset in {blank:,} of its rows"
        raise refuse(message, "give each asset its label")
    labels = [table.asset_labels[asset] for asset in table.assets.tolist()]
    if len(np.unique(table.assets)) < len(labels):
        repeated = [label for label, count in Counter(labels).items() if count > 1]
        raise refuse(
            f"{source_of(table)} has more than one row for {listing(repeated, most=5)}",
            "a register has one row for each asset: choose the rows with `keep`, or give a table "
            "that changes over time as `readings`",
        )
    return Register(labels, table)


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
