"""`fit`: a network's tables from records, by EM."""

from __future__ import annotations

from typing import Annotated

from msbnlang.diagnostics import refuse
from msbnlang.learning.results.summary import summary
from msbnlang.model.network import Network
from msbnlang.model.table import Table
from msbnlang.settings.references import NetworkReference, TableReference
from msbnlang.settings.step import Setting, same_variables, step
from msbnlang.settings.tables import PRIOR_ROWS, PriorRows, Seed, Smoothing, unless_auto


@step(result="network", summary=summary, outline=same_variables("network", "network"))
def fit(
    network: Annotated[Network, Setting(NetworkReference(), "the structure, which is kept")],
    data: Annotated[Table, Setting(TableReference(of="network"), "the records; holes are fine")],
    smoothing: Smoothing = "auto",
    prior_rows: PriorRows = PRIOR_ROWS,
    seed: Seed = 0,
) -> Network:
    """Estimate every table by EM. Gates stay as written, and written tables serve as priors."""
    from msbnlang.learning.pipeline import fit_network
    from msbnlang.learning.problem.settings import Settings
    from msbnlang.learning.problem.statement import Problem

    if not network.nodes:
        raise refuse("this network has no variables", "write its arcs, such as `Wear -> Trip`")
    problem = Problem(
        data, network.variables, network.sectioning, network, keeps_structure=True, seed=seed
    )
    return fit_network(problem, Settings(unless_auto(smoothing), prior_rows))
