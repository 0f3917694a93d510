"""From the problem as it was stated to one with a column of states for each variable, and back.

Every run of `learn` and `fit` passes through here, each fold and resample on its own.
"""

from __future__ import annotations

from dataclasses import replace

from msbnlang.learning.problem.statement import Problem
from msbnlang.model.network import Network
from msbnlang.model.table import for_learning


def prepare(problem: Problem) -> Problem:
    return replace(problem, table=for_learning(problem.table, problem.variables))


def finish(network: Network, prepared: Problem) -> Network:
    return replace(network, timeline=prepared.table.timeline)
