"""The final tables of a structure: all of `fit`, and the last stage of `learn`."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from msbnlang.arrays import Floats
from msbnlang.learning import tuning
from msbnlang.learning.parameters.em import fitted_counts
from msbnlang.learning.parameters.enumeration import count_seen
from msbnlang.learning.parameters.expectation import Expectation
from msbnlang.learning.parameters.observations import Observations
from msbnlang.learning.parameters.smoothing import TablePrior, final_tables, table_prior
from msbnlang.learning.problem.layout import TableLayout
from msbnlang.learning.problem.rows import Rows
from msbnlang.model.network import Network


class Fit(NamedTuple):
    network: Network
    prior: TablePrior
    counts: Floats
    expectation: Expectation | None
    tolerance: float


def fit_tables(
    data: Observations,
    layout: TableLayout,
    completed: Rows | None,
    smoothing: float | None,
    random: np.random.Generator,
) -> Fit:
    """By EM, from the rows as a search left them `completed`, or else from scratch."""
    after_search = completed is not None
    tolerance = (
        tuning.ROUGH_TOLERANCE if after_search or not data.accounted else tuning.FINE_TOLERANCE
    )
    if data.accounted:
        # On few records, steps cost next to nothing.
        tolerance *= min(data.rows.columns.size / tuning.MANY_CELLS, 1) ** 2
    prior = table_prior(data, layout)
    start = count_seen(layout, completed) if completed and data.rows.has_holes else None
    counts, expectation = fitted_counts(data, prior, start, tolerance, random, after_search)
    network = data.domain.filled(layout, final_tables(data, layout, counts, smoothing), counts)
    gates = {node.variable.name: node for node in data.compact.values() if node.gate}
    network = replace(network, nodes={**network.nodes, **gates})
    return Fit(network, prior, counts, expectation, tolerance)
