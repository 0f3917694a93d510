"""The records of a domain, with what they show of each variable on its own."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from msbnlang.learning.arrays import Flags, Floats
from msbnlang.learning.parameters.enumeration import count_seen
from msbnlang.learning.problem.domain import Domain
from msbnlang.learning.problem.layout import TableLayout, graph_of
from msbnlang.learning.problem.rows import Rows


@dataclass(frozen=True, eq=False)
class Observations:
    domain: Domain
    rows: Rows
    prior_rows: float
    """How many records each row of a written table is worth."""

    @cached_property
    def no_arcs(self) -> TableLayout:
        return TableLayout(graph_of([[]] * len(self.rows.states)), self.rows.states)

    @cached_property
    def latent(self) -> Flags:
        hidden = [variable.hidden for variable in self.domain.variables]
        return self.rows.unseen & ~self.domain.gated & hidden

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

    @cached_property
    def _seen(self) -> Floats:
        return count_seen(self.no_arcs, self.rows)
