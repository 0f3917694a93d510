"""The M-step: from counts to tables, drawn toward each variable's own frequencies."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from msbnlang.arrays import Flags, Floats
from msbnlang.learning import tuning
from msbnlang.learning.parameters.averaging import average_tables
from msbnlang.learning.parameters.centres import fitted_centre
from msbnlang.learning.parameters.observations import Observations
from msbnlang.learning.problem.layout import TableLayout

_LEAST_CHANCE = 1e-12
"""Within EM nothing is impossible, so a row that contradicts a gate still counts elsewhere."""
_LEAST_SUPPORT = 0.5
_MOST_AVERAGED_CELLS = 2**20


@dataclass(frozen=True, eq=False)
class TablePrior:
    """Pseudo-counts for the cells of a layout. Gates keep their tables, whatever the counts."""

    layout: TableLayout
    pseudo_counts: Floats
    gates: dict[int, Floats]

    def tables(self, counts: Floats) -> Floats:
        tables = self.layout.normalised(counts + self.pseudo_counts)
        for variable, table in self.gates.items():
            self.layout.table(tables, variable)[:] = table
        return tables

    def log_tables(self, counts: Floats) -> Floats:
        return np.log(np.maximum(self.tables(counts), _LEAST_CHANCE))

    def log_density(self, log_tables: Floats) -> float:
        return float((self.pseudo_counts * log_tables).sum())

    def flat(self) -> TablePrior:
        """So weak that the tables are those of maximum likelihood."""
        return replace(self, pseudo_counts=self.pseudo_counts * _LEAST_CHANCE)


def table_prior(data: Observations, layout: TableLayout) -> TablePrior:
    """One row of the variable's frequencies for each row of a table that was not written."""
    prior = _with_written(data, layout, data.frequencies[layout.state_of_cell])
    held = {at: node.table for at, node in data.compact.items() if node.table is not None}
    return replace(prior, gates={**prior.gates, **held})


def final_tables(
    data: Observations, layout: TableLayout, counts: Floats, strength: float | None
) -> Floats:
    """With no `strength`, each table is smoothed as its own counts call for."""
    totals = layout.row_totals(counts).repeat(layout.row_widths)
    # One more row, spread evenly over the states, keeps a failure never seen at its due chance.
    extra = (strength != 0) / data.rows.total
    even = totals * (extra / layout.states).repeat(layout.table_cells)
    has_parents = layout.row_counts > 1
    averaged = has_parents & (layout.table_cells <= _MOST_AVERAGED_CELLS) & (strength is None)
    # A root is its own frequencies already.
    strengths = has_parents if strength is None else np.full(len(has_parents), strength)
    toward = np.maximum(strengths, _LEAST_CHANCE).repeat(layout.table_cells)
    toward *= data.frequencies[layout.state_of_cell]
    tables = _with_written(data, layout, even + toward).tables(counts)
    estimated = np.ones(len(layout.states), np.bool_)
    for variable in data.domain.standing_tables(layout):
        estimated[variable] = not (data.prior_rows or data.domain.gated[variable])
    chosen = (estimated & averaged).nonzero()[0].tolist()
    centres = {at: fitted_centre(data, layout, counts, at) for at in chosen}
    average_tables(layout, counts, data.shares, centres, tables)
    adjustable = estimated.repeat(layout.table_cells) & (totals > _LEAST_SUPPORT)
    return _in_balance(layout, tables, counts + even, adjustable)


def _with_written(data: Observations, layout: TableLayout, pseudo_counts: Floats) -> TablePrior:
    standing = data.domain.standing_tables(layout)
    for variable, table in standing.items() if data.prior_rows else ():
        layout.table(pseudo_counts, variable)[:] = data.prior_rows * table
    gates = {at: table for at, table in standing.items() if data.domain.gated[at]}
    return TablePrior(layout, pseudo_counts, gates)


def _in_balance(layout: TableLayout, tables: Floats, counts: Floats, adjustable: Flags) -> Floats:
    """Tilt each estimated table until it gives the variable its frequencies in the records.

    Smoothing moves thin rows most, and those are where failures are: alone, it loses some.
    """
    totals, state = layout.row_totals(counts).repeat(layout.row_widths), layout.state_of_cell
    wanted = np.bincount(state, counts) + _LEAST_CHANCE
    for _ in range(tuning.BALANCING_STEPS):
        tilt = wanted / (np.bincount(state, tables * totals) + _LEAST_CHANCE)
        np.copyto(tables, layout.normalised(tables * tilt[state]), where=adjustable)
    return tables
