"""The network that `fit` or `learn` starts from, kept from leaking records into folds."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from msbnlang.learning.problem.statement import Problem
from msbnlang.model.network import Network, Node
from msbnlang.model.table import Table


@dataclass(frozen=True, eq=False)
class Repeat:
    """The same learning from other rows, for folds and resamples."""

    solve: Callable[[Problem], Network]
    problem: Problem
    relearn_start: Callable[[Table], Network] | None
    """Set if the start came from the very records at hand."""

    def __call__(self, table: Table) -> Network:
        start = _uncounted(self.relearn_start(table)) if self.relearn_start else self.problem.start
        return self.solve(replace(self.problem, table=table, start=start))


def with_repeat(problem: Problem, solve: Callable[[Problem], Network]) -> tuple[Problem, Repeat]:
    """The problem to solve on its own records, and how to solve it on others."""
    start, no_rows = problem.start, problem.table.take(np.empty(0, np.int64))
    if start and start.recipe and _same_records(start.recipe.data, problem.table):
        repeat = Repeat(solve, replace(problem, table=no_rows, start=None), start.recipe.repeat)
        return replace(problem, start=_uncounted(start)), repeat
    start = start and replace(start, recipe=None)
    return problem, Repeat(solve, replace(problem, table=no_rows, start=start), None)


def written_network(problem: Problem) -> Network:
    """Every variable, with as much of the start as concerns them."""
    written = problem.start.nodes if problem.start else {}

    def kept(node: Node) -> Node:
        parents = tuple(parent for parent in node.parents if parent in problem.variables)
        return node if parents == node.parents else Node(node.variable, parents)

    nodes = {
        name: kept(written[name]) if name in written else Node(variable)
        for name, variable in problem.variables.items()
    }
    description = problem.start.description if problem.start else ""
    return Network(nodes, problem.sectioning, description=description)


def _uncounted(start: Network) -> Network:
    """As a prior, a table estimated from these same records would count them twice."""
    nodes = {
        name: Node(node.variable, node.parents) if node.support is not None else node
        for name, node in start.nodes.items()
    }
    return replace(start, nodes=nodes)


def _same_records(first: Table, second: Table) -> bool:
    """Whether they agree in every column that both have, as one file read twice does."""
    if first is second:
        return True
    common = first.variables.keys() & second.variables.keys()
    return (
        len(first) == len(second)
        and bool(common)
        and all(np.array_equal(_cells(first, n), _cells(second, n), equal_nan=True) for n in common)
    )


def _cells(table: Table, name: str) -> np.ndarray:
    """A column, as hashes of its states' names, so that their order does not matter."""
    if name in table.readings and table.variables[name].measured:
        return table.readings[name]
    hashes = np.array([*map(hash, table.variables[name].states), 0])
    return np.asarray(hashes[table.codes[:, list(table.variables).index(name)]])
