"""The E-step for one structure: the expected counts of its families, and the log-likelihood."""

from __future__ import annotations

import numpy as np

from msbnlang.arrays import Floats
from msbnlang.inference.engine import CompiledNetwork, TooWide
from msbnlang.learning.parameters.completions import completer_for
from msbnlang.learning.parameters.enumeration import Enumeration, count_seen
from msbnlang.learning.parameters.holes import SMALL_GROUP
from msbnlang.learning.problem.layout import TableLayout, parent_lists
from msbnlang.learning.problem.rows import Rows
from msbnlang.model.network import Network, Node
from msbnlang.model.variable import Variable

_WORK_OF_SAMPLING_A_ROW = 2000


class Expectation:
    """Small groups of holes are enumerated, and rows with a large one go to the inference engine.

    Those rows are sampled instead if the engine would visit more than `most_work` cells for them.
    """

    def __init__(
        self, layout: TableLayout, rows: Rows, most_work: float, random: np.random.Generator
    ) -> None:
        self._enumeration = enumeration = Enumeration(layout, rows, SMALL_GROUP)
        self._wide: _Propagation | _Gibbs | None = None
        self.exact, self.work = True, 0.0
        """The cells that the inference engine visits in a step."""
        if enumeration.wide.any():
            wide = rows.take(np.flatnonzero(enumeration.wide))
            propagation = _affordable_propagation(layout, wide, most_work)
            self.exact = propagation is not None
            self.work = propagation.work_per_row * len(wide) if propagation else 0.0
            self._wide = propagation or _Gibbs(layout, wide, random)

    def expect(self, log_tables: Floats) -> tuple[Floats, float]:
        counts, log_likelihood = self._enumeration.expect(log_tables)
        if not self._wide:
            return counts, log_likelihood
        wide_counts, wide_log_likelihood = self._wide.expect(log_tables)
        return counts + wide_counts, log_likelihood + wide_log_likelihood


def _affordable_propagation(
    layout: TableLayout, rows: Rows, most_work: float
) -> _Propagation | None:
    try:
        propagation = _Propagation(layout, rows)
    except TooWide:
        return None
    affordable = max(most_work / len(rows), _WORK_OF_SAMPLING_A_ROW)
    return propagation if propagation.work_per_row <= affordable else None


class _Propagation:
    def __init__(self, layout: TableLayout, rows: Rows) -> None:
        network = _bare_network(layout)
        self._layout, self._names = layout, list(network.nodes)
        self._codes, self._weights = np.ascontiguousarray(rows.columns.T), rows.weights
        self._engine = CompiledNetwork(network)
        self.work_per_row = self._engine.work_per_row(self._codes)

    def expect(self, log_tables: Floats) -> tuple[Floats, float]:
        tables = np.exp(log_tables)
        self._engine.set_tables(
            {name: self._layout.table(tables, index) for index, name in enumerate(self._names)}
        )
        log_likelihoods, counts = self._engine.expected_counts(self._codes, self._weights)
        flat = np.concatenate([counts[name].ravel() for name in self._names])
        return flat, float((log_likelihoods * self._weights).sum())


class _Gibbs:
    """Reports the log-likelihood of the completed rows, since that of the rows is out of reach."""

    def __init__(self, layout: TableLayout, rows: Rows, random: np.random.Generator) -> None:
        self._layout, self._random = layout, random
        self._completer = completer_for(rows, exact_if_small=False)
        self._completed: Rows | None = None

    def expect(self, log_tables: Floats) -> tuple[Floats, float]:
        self._completed = self._completer.complete(
            self._layout, log_tables, self._completed, self._random
        )
        counts = count_seen(self._layout, self._completed)
        return counts, float((counts * log_tables).sum())


def _bare_network(layout: TableLayout) -> Network:
    tables = layout.normalised(np.ones(layout.cells))
    variables = [
        Variable(str(index), tuple(map(str, range(states))))
        for index, states in enumerate(layout.states)
    ]
    return Network(
        {
            str(index): Node(variables[index], tuple(map(str, own)), layout.table(tables, index))
            for index, own in enumerate(parent_lists(layout.graph))
        }
    )
