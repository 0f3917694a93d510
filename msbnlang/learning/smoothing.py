"""The M-step: from counts to tables, drawn toward each variable's own frequencies."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from msbnlang.learning.arrays import Flags, Floats
from msbnlang.learning.averaging import average_tables
from msbnlang.learning.enumeration import count_seen
from msbnlang.learning.frame import Frame
from msbnlang.learning.layout import Layout, graph_of
from msbnlang.learning.rows import Rows

_LEAST_CHANCE = 1e-12
"""Within EM nothing is impossible, so a row that contradicts a gate still counts elsewhere."""
_LEAST_SUPPORT = 0.5
_BALANCING_STEPS = 4
_MOST_AVERAGED_CELLS = 2**20


@dataclass(frozen=True, eq=False)
class TablePrior:
    """Pseudo-counts for the cells of a layout. Gates keep their tables, whatever the counts."""

    layout: Layout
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

    def faint(self) -> TablePrior:
        """So weak that the tables are those of maximum likelihood."""
        return TablePrior(self.layout, self.pseudo_counts * _LEAST_CHANCE, self.gates)


@dataclass(frozen=True, eq=False)
class Smoothing:
    frame: Frame
    rows: Rows
    prior_rows: float
    """What each row of a written table is worth."""

    @cached_property
    def no_arcs(self) -> Layout:
        return Layout(graph_of([[]] * len(self.rows.states)), self.rows.states)

    @cached_property
    def _seen(self) -> Floats:
        return count_seen(self.no_arcs, self.rows)

    @cached_property
    def seen_share(self) -> float:
        """The share of cells that are filled, in the columns that have any."""
        columns = int(np.count_nonzero(~self.rows.unseen))
        return float(self._seen.sum() / self.rows.total / columns) if columns else 1.0

    @cached_property
    def frequencies(self) -> Floats:
        """Of every state of every variable, with one row spread evenly so that none is zero."""
        even = self.no_arcs.normalised(np.ones(self.no_arcs.cells))
        return self.no_arcs.normalised(self._seen + even)

    @cached_property
    def shares(self) -> Floats:
        """The frequencies as (variables, states)."""
        states = self.rows.states
        shares = np.zeros((len(states), states.max()))
        shares[np.arange(states.max()) < states[:, None]] = self.frequencies
        return shares

    def prior(self, layout: Layout) -> TablePrior:
        """One row of the variable's frequencies for each row of a table that was not written."""
        return self._with_written(layout, self.frequencies[layout.state_of_cell])

    def final_tables(self, layout: Layout, counts: Floats, strength: float | None) -> Floats:
        """With no `strength`, each table is smoothed as its own counts call for."""
        totals = layout.row_totals(counts).repeat(layout.row_widths)
        # One more row, spread evenly over the states, keeps a failure never seen at its due chance.
        extra = (strength != 0) / self.rows.total
        even = totals * (extra / layout.states).repeat(layout.table_cells)
        has_parents = layout.row_counts > 1
        averaged = has_parents & (layout.table_cells <= _MOST_AVERAGED_CELLS) & (strength is None)
        # A root is its own frequencies already.
        strengths = has_parents if strength is None else np.full(len(has_parents), strength)
        toward = np.maximum(strengths, _LEAST_CHANCE).repeat(layout.table_cells)
        toward *= self.frequencies[layout.state_of_cell]
        tables = self._with_written(layout, even + toward).tables(counts)
        estimated = np.ones(len(layout.states), np.bool_)
        for variable in self.frame.standing_tables(layout):
            estimated[variable] = not (self.prior_rows or self.frame.gated[variable])
        average_tables(layout, counts, self.shares, estimated & averaged, tables)
        adjustable = estimated.repeat(layout.table_cells) & (totals > _LEAST_SUPPORT)
        return _in_balance(layout, tables, counts + even, adjustable)

    def _with_written(self, layout: Layout, pseudo_counts: Floats) -> TablePrior:
        standing = self.frame.standing_tables(layout)
        for variable, table in standing.items() if self.prior_rows else ():
            layout.table(pseudo_counts, variable)[:] = self.prior_rows * table
        gates = {at: table for at, table in standing.items() if self.frame.gated[at]}
        return TablePrior(layout, pseudo_counts, gates)


def _in_balance(layout: Layout, tables: Floats, counts: Floats, adjustable: Flags) -> Floats:
    """Tilt each estimated table until it gives the variable its frequencies in the records.

    Smoothing moves thin rows most, and those are where failures are: alone, it loses some.
    """
    totals, state = layout.row_totals(counts).repeat(layout.row_widths), layout.state_of_cell
    wanted = np.bincount(state, counts) + _LEAST_CHANCE
    for _ in range(_BALANCING_STEPS):
        tilt = wanted / (np.bincount(state, tables * totals) + _LEAST_CHANCE)
        np.copyto(tables, layout.normalised(tables * tilt[state]), where=adjustable)
    return tables
