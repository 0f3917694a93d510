"""A compact family as the prior mean of a full table."""

from __future__ import annotations

import numpy as np

from msbnlang.arrays import Floats
from msbnlang.learning import tuning
from msbnlang.learning.families import Regression, best_estimate
from msbnlang.learning.parameters.averaging import Centre
from msbnlang.learning.parameters.observations import Observations
from msbnlang.learning.problem.layout import TableLayout, parent_lists


def fitted_centre(
    data: Observations, layout: TableLayout, counts: Floats, child: int
) -> Centre | None:
    """The best compact family on the same parents, if the table has thin rows."""
    own = layout.table(counts, child)
    if child in data.compact or own.sum(axis=1).min() >= tuning.THIN_ROW:
        return None
    [parents] = parent_lists(layout.graph[child, None])
    is_graded = any(data.domain.variables[parent].cuts for parent in parents)
    if not (child in data.failure or is_graded):
        return None
    members, cells = [*parents, child], np.flatnonzero(own)
    variables = [data.domain.variables[member] for member in members]
    regression = Regression(
        data.problem,
        variables,
        np.array(np.unravel_index(cells, layout.states[members]), np.int16),
        own.ravel()[cells],
        child=len(parents),
        parents=tuple(range(len(parents))),
        required=tuple(range(len(parents))),
        arc_scores=np.array([0.0] * len(parents) + [-np.inf]),
        is_legal=lambda _: True,
        score_to_beat=-np.inf,
        votes=np.zeros(len(members)),
        seen=data.seen_shares[members],
        accounted=False,
        failure=data.failure.get(child),
    )
    estimate = best_estimate(regression)
    if not estimate or estimate.node.table is None:
        return None
    # The family may list its parents in another order, or have no term for some.
    names = [*estimate.node.parents, variables[-1].name]
    axes = [[variable.name for variable in variables].index(name) for name in names]
    shape = layout.states[members]
    table = estimate.node.table.reshape(shape[axes])[tuple(np.indices(shape.tolist())[axes])]
    table = np.maximum(table.ravel(), np.finfo(np.float64).eps)
    return Centre(table, min(float(estimate.score - own.ravel() @ np.log(table)), 0.0))
