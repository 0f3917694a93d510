"""The part of the account that `learn` and `fit` share: how well the tables fit."""

from __future__ import annotations

import math

import numpy as np

from msbnlang.diagnostics import counted, listing, warn
from msbnlang.learning.parameters.em import affordable_steps, converge
from msbnlang.learning.parameters.observations import Observations
from msbnlang.learning.parameters.tables import Fit
from msbnlang.model.results.learning import Learning


def account_of_fit(data: Observations, fit: Fit, method: str) -> Learning:
    domain, rows, bic = data.domain, data.rows.total, _bic(data, fit)
    _warn_of_rows(data, fit)
    written = [at for at in domain.tables if not domain.gated[at] and data.prior_rows]
    standing = domain.standing_tables(fit.prior.layout)
    return Learning(
        method,
        rows=int(rows) if rows.is_integer() else rows,
        bic=bic,
        exbic=bic,
        seed=data.problem.seed,
        exact=not fit.expectation or fit.expectation.exact,
        prior_rows=data.prior_rows,
        prior_tables=tuple(domain.names[at] for at in written if at in standing),
        replaced_tables=tuple(domain.names[at] for at in written if at not in standing),
    )


def _bic(data: Observations, fit: Fit) -> float:
    """Leu and Bui's Eq. 2, at the maximum-likelihood tables.

    A written gate has no parameters. The past and the context are given, and not scored.
    """
    layout, flat, counts = fit.prior.layout, fit.prior.flat(), fit.counts
    if fit.expectation and fit.expectation.exact:
        counts = converge(
            fit.expectation, flat, counts, fit.tolerance, affordable_steps(data, fit.expectation)
        )
    parameters = layout.row_counts * (layout.states - 1) * ~data.domain.gated
    for at, node in data.compact.items():
        if node.gate and node.gate.estimate:
            parameters[at] = len(node.gate.estimate.covariance)
    fits = np.add.reduceat(counts * flat.log_tables(counts), layout.families.table_start[:-1])
    return float((fits - parameters * math.log(data.rows.total) / 2)[~data.domain.given].sum())


def _warn_of_rows(data: Observations, fit: Fit) -> None:
    domain = data.domain
    blank = data.rows.unseen & ~domain.gated & ~data.latent
    if names := [domain.names[at] for at in blank.nonzero()[0]]:
        warn(f"every cell of {listing(names)} is blank", "declare it `hidden`, or leave it out")
    broken: dict[str, float] = {}
    for at in domain.gated.nonzero()[0].tolist():
        table = domain.tables[at]
        gate = domain.names[at].partition("\0")[0]
        broken[gate] = (
            broken.get(gate, 0) + fit.prior.layout.table(fit.counts, at)[table == 0].sum()
        )
    for gate, rows in broken.items():
        if rows > 0.5:
            message = f"the gate `{gate}` is contradicted by {counted(round(rows), 'row')}"
            warn(message, "it stays as written; correct the records, or use `noisy_or` or a table")
