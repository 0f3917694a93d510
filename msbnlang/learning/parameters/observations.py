"""The records of a domain, with what they show of each variable on its own."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from msbnlang.arrays import Flags, Floats
from msbnlang.learning.parameters.enumeration import count_seen
from msbnlang.learning.problem.domain import Domain
from msbnlang.learning.problem.layout import Graph, TableLayout, graph_of, parent_lists
from msbnlang.learning.problem.rows import Rows
from msbnlang.learning.problem.statement import Problem
from msbnlang.model.gates import on_state
from msbnlang.model.network import Node

_MOST_ROW_BITS = 8


@dataclass(frozen=True, eq=False)
class Observations:
    problem: Problem
    domain: Domain
    rows: Rows
    prior_rows: float
    """How many records each row of a written table is worth."""
    accounted: bool = True
    """False in folds and resamples."""
    compact: Mapping[int, Node] = field(default_factory=dict)
    """The variables for which a compact family was chosen. Their parameters are held in EM."""

    @cached_property
    def failure(self) -> Mapping[int, int]:
        """The state of each of its variables."""
        variables = {
            name: self.domain.network.variables.get(name) for name in self.problem.failures
        }
        return {
            self.domain.index[name]: variable.states.index(state)
            for name, variable in variables.items()
            if variable
            and (state := self.problem.failure.get(name) or on_state(variable)) in variable.states
        }

    def layout(self, graph: Graph) -> TableLayout:
        """With parents as they were written or, in a family that has changed, by name."""
        found = map(sorted, parent_lists(graph))
        parents = [
            written if sorted(written) == own else own
            for written, own in zip(self.domain.parents, found, strict=True)
        ]
        for child, node in self.compact.items():
            own = [self.domain.index[name] for name in node.parents]
            if node.table is None:
                # Too wide to write out, so holes are filled by a table over its first parents.
                own = own[: int((np.log2(self.rows.states[own]).cumsum() <= _MOST_ROW_BITS).sum())]
            parents[child] = own
        return TableLayout(graph_of(parents), self.rows.states)

    @cached_property
    def no_arcs(self) -> TableLayout:
        return TableLayout(graph_of([[]] * len(self.rows.states)), self.rows.states)

    @cached_property
    def latent(self) -> Flags:
        hidden = [variable.hidden for variable in self.domain.variables]
        return self.rows.unseen & ~self.domain.gated & hidden

    @cached_property
    def seen_shares(self) -> Floats:
        """The share of each variable's cells that are filled."""
        return self.no_arcs.row_totals(self._seen) / self.rows.total

    @cached_property
    def seen_share(self) -> float:
        """Over all the columns that have any."""
        shares = self.seen_shares[~self.rows.unseen]
        return float(shares.mean()) if len(shares) else 1.0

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
