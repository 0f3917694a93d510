"""Tables for a given structure: all of `fit`, and the last stage of `learn`."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from msbnlang.diagnostics import counted, listing, refuse, warn
from msbnlang.learning import preparation
from msbnlang.learning.arrays import Floats
from msbnlang.learning.em import ParameterEM
from msbnlang.learning.frame import Frame
from msbnlang.learning.problem.start import with_repeat, written_network
from msbnlang.learning.problem.statement import Problem
from msbnlang.learning.rows import Rows
from msbnlang.learning.smoothing import Smoothing
from msbnlang.model.learning import Learning
from msbnlang.model.network import Network, Recipe
from msbnlang.model.table import Table

_ROUGH, _FINE = 5e-5, 1e-6
"""Tolerances of EM. Both are far below the noise of the records."""
_MANY_CELLS = 10_000


@dataclass(frozen=True)
class TableSettings:
    smoothing: float | None
    """Pseudo-rows for each row of a table; None to choose them table by table."""
    prior_rows: float
    seed: int

    def smoothing_of(self, frame: Frame, table: Table) -> Smoothing:
        return Smoothing(frame, _rows(frame, table), self.prior_rows)


def fit_network(problem: Problem, settings: TableSettings) -> Network:
    assert problem.start
    earlier, written_arcs = problem.start.learning, problem.start.written_arcs
    problem, repeat = with_repeat(problem, partial(_fit, settings, None))
    network = _fit(settings, "em", problem)
    if network.learning and earlier:
        # The arcs are the same, and so are the doubts about them.
        learning = replace(network.learning, arcs=earlier.arcs, bootstrap=earlier.bootstrap)
        network = replace(network, learning=learning)
    return replace(network, recipe=Recipe(problem.table, repeat, written_arcs=written_arcs))


def _fit(settings: TableSettings, method: str | None, problem: Problem) -> Network:
    problem = preparation.prepare(problem)
    frame = Frame(written_network(problem))
    layout = frame.written_layout()
    smoothing = settings.smoothing_of(frame, problem.table)
    em = ParameterEM(layout, smoothing, np.random.default_rng(settings.seed))
    return preparation.finish(finish(em, em.first_counts(), smoothing, settings, method), problem)


def finish(
    em: ParameterEM,
    counts: Floats,
    smoothing: Smoothing,
    settings: TableSettings,
    method: str | None,
) -> Network:
    """Run EM to its end. With a `method` to name, the network gets its account."""
    frame, layout = smoothing.frame, em.layout
    # On few records, steps cost next to nothing.
    fewness = min(smoothing.rows.columns.size / _MANY_CELLS, 1) if method else 1
    tolerance = (_FINE if method == "em" else _ROUGH) * fewness**2
    counts = em.converge(counts, tolerance)
    network = frame.filled(
        layout, smoothing.final_tables(layout, counts, settings.smoothing), counts
    )
    if method is None:
        return network
    _warn_of_rows(em, counts, smoothing)
    written = [at for at in frame.tables if not frame.gated[at] and settings.prior_rows]
    standing = frame.standing_tables(layout)
    bic = _bic(em, counts, smoothing, tolerance)
    rows = smoothing.rows.total
    learning = Learning(
        method,
        rows=int(rows) if rows.is_integer() else rows,
        bic=bic,
        exbic=bic,
        seed=settings.seed,
        exact=em.exact,
        prior_rows=settings.prior_rows,
        prior_tables=tuple(frame.names[at] for at in written if at in standing),
        replaced_tables=tuple(frame.names[at] for at in written if at not in standing),
    )
    return replace(network, learning=learning)


def _rows(frame: Frame, table: Table) -> Rows:
    if not len(table) or (table.weights is not None and not table.weights.any()):
        raise refuse("there are no rows to learn from", "add records below the header")
    return frame.rows(table)


def _bic(em: ParameterEM, counts: Floats, smoothing: Smoothing, tolerance: float) -> float:
    """Leu and Bui's Eq. 2, at the maximum-likelihood tables. A gate has no parameters."""
    layout, faint = em.layout, em.prior.faint()
    if em.exact:
        counts = em.converge(counts, tolerance, faint)
    parameters = (layout.row_counts * (layout.states - 1))[~smoothing.frame.gated].sum()
    log_likelihood = (counts * faint.log_tables(counts)).sum()
    return float(log_likelihood - parameters * math.log(smoothing.rows.total) / 2)


def _warn_of_rows(em: ParameterEM, counts: Floats, smoothing: Smoothing) -> None:
    frame = smoothing.frame
    blank = [
        variable.name
        for variable, unseen in zip(
            frame.variables, smoothing.rows.unseen & ~frame.gated, strict=True
        )
        if unseen and not variable.hidden
    ]
    if blank:
        warn(f"every cell of {listing(blank)} is blank", "declare it `hidden`, or leave it out")
    broken: dict[str, float] = {}
    for at, table in em.prior.gates.items():
        gate = frame.names[at].partition("\0")[0]
        broken[gate] = broken.get(gate, 0) + em.layout.table(counts, at)[table == 0].sum()
    for gate, rows in broken.items():
        if rows > 0.5:
            message = f"the gate `{gate}` is contradicted by {counted(round(rows), 'row')}"
            warn(message, "it stays as written; correct the records, or use `noisy_or` or a table")
