"""`sample`: rows drawn from a network."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated

from msbnlang import limits
from msbnlang.diagnostics import counted, refuse
from msbnlang.model.alignment import aligned
from msbnlang.model.network import Network
from msbnlang.model.table import MISSING, Table
from msbnlang.settings.kinds import SEED, Integer, Number
from msbnlang.settings.references import NetworkReference, Outline
from msbnlang.settings.step import Arguments, Setting, step


def _outline(arguments: Arguments) -> Outline:
    variables = arguments["network"].variables
    if variables is None:
        return Outline("table")
    shown = {name: v for name, v in variables.items() if not (v.hidden or v.lag or v.context)}
    return Outline("table", shown)


def _check(arguments: Arguments) -> None:
    rows, columns = arguments["rows"], _outline(arguments).variables
    limits.ROWS.enforce(rows, "the sample", "ask for fewer `rows`")
    if columns is not None:
        limits.RECORD_CELLS.enforce(rows * len(columns), "the sample", "ask for fewer `rows`")
        if not columns:
            raise refuse("this network has no variable to sample", "hidden ones get no column")


def _summary(table: Table) -> Iterator[str]:
    blank = (table.codes == MISSING).mean()
    size = f"{counted(len(table), 'row')} of {counted(len(table.variables), 'variable')}"
    yield f"{size}, {blank:.1%} of cells missing"


@step(result="table", summary=_summary, check=_check, outline=_outline)
def sample(
    network: Annotated[Network, Setting(NetworkReference(needs_tables=True), "what to draw from")],
    rows: Annotated[int, Setting(Integer(1), "how many rows")] = 1000,
    missing: Annotated[float, Setting(Number(0, 1), "the chance that a cell is left blank")] = 0.0,
    seed: Annotated[int, Setting(SEED, "the same seed gives the same rows")] = 0,
) -> Table:
    """Draw rows, or a series if the network has earlier steps. Hidden variables get no column."""
    from msbnlang.generation.sampling import logic_sample

    table = logic_sample(network, rows, missing, seed)
    # Context is no column of real records either. Snapshots say their asset as a `group` does.
    for column, variable in zip(table.codes.T, table.variables.values(), strict=True):
        if variable.context == "asset" and table.times is None:
            table = replace(table, assets=column.astype("int32"), asset_labels=variable.states)
    return aligned(table, {name: v for name, v in table.variables.items() if not v.context})
