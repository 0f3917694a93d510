"""The joint distribution of some variables, for many cases that each know the same others.

Each case has a lane of the forest. What it knows is cut out of the tables beforehand, so a
variable that is known costs nothing, however many states it has.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from msbnlang.arrays import Floats
from msbnlang.inference.dynamic.known_parents import (
    Columns,
    Lookup,
    is_wide_logistic,
    of_logistic,
    of_table,
)
from msbnlang.inference.junction.forest import plan_forest
from msbnlang.inference.junction.kernels import ForestArrays
from msbnlang.inference.junction.propagation import Propagation, lay_out
from msbnlang.inference.numbered import Scope, ancestral, numbered
from msbnlang.model.network import Network, Node
from msbnlang.model.sectioning import Sectioning

_CACHED_CELLS = 2**17
_MOST_FREE_CELLS = 2**16


class _Factor(NamedTuple):
    scope: Scope
    varies: bool
    """From case to case."""
    numbers: Lookup


class Conditional:
    """P(asked, evidence | known), where the `prior` variables have a joint table in each case.

    The known and prior variables are inputs: their own tables and parents are not used.
    """

    def __init__(
        self,
        network: Network,
        asked: Sequence[str],
        known: Sequence[str] = (),
        prior: Sequence[str] = (),
        observed: Sequence[str] = (),
    ) -> None:
        used = ancestral(as_roots(network, [*known, *prior]), [*asked, *prior, *observed])
        gates = _gates_by_case(used, known)
        self._model = model = numbered(replace(used, nodes={**used.nodes, **gates}))
        self._known = {model.numbers[name]: name for name in known if name in model.numbers}
        self.known, self.observed = tuple(self._known.values()), tuple(observed)
        inputs = {*self._known, *self._scope([*prior, *gates])}
        self._factors = [
            self._cut(family, table)
            for family, table in zip(model.families, model.tables, strict=True)
            if family[-1] not in inputs
        ]
        self._factors += [
            _Factor(self._scope([*node.parents, name]), True, of_logistic(used, name, node.parents))
            for name, node in gates.items()
        ]
        self._factors += [
            _Factor((v,), True, of_table(np.eye(model.sizes[v]), [self._known[v], None]))
            for v in self._scope(asked)
            if v in self._known
        ]
        scopes = [factor.scope for factor in self._factors]
        scopes += [*(self._scope([name]) for name in observed), self._scope(prior)]
        self.cells = math.prod(model.sizes[variable] for variable in self._scope(asked))
        self._forest = plan_forest(model.sizes, scopes, [self._scope(asked)], model.hypertree)
        self._propagations: dict[int, Propagation] = {}

    @property
    def work(self) -> float:
        """The cells that a case visits, or infinity if they do not fit in memory."""
        return self._forest.work

    def __call__(
        self,
        cases: int,
        known: Columns,
        prior: Floats | None = None,
        likelihoods: Mapping[str, Floats] | None = None,
    ) -> Floats:
        """(cases, cells), from a prior of (cases, cells) and likelihoods of (cases, states)."""
        return self._derivative(self._forest.tables, cases, known, likelihoods, prior, None)

    def expected(
        self,
        cases: int,
        known: Columns,
        values: Floats,
        likelihoods: Mapping[str, Floats] | None = None,
    ) -> Floats:
        """The transpose: by cell of the prior, the sum of P(asked, evidence) times a value."""
        return self._derivative(self._forest.tables - 1, cases, known, likelihoods, None, values)

    def _derivative(
        self,
        factor: int,
        cases: int,
        known: Columns,
        likelihoods: Mapping[str, Floats] | None,
        prior: Floats | None,
        values: Floats | None,
    ) -> Floats:
        forest = self._forest
        lanes = max(min(_CACHED_CELLS // forest.needed_cells, cases), 1)
        propagation = self._propagation(lanes)
        propagation.wanted[:] = False
        propagation.wanted[factor] = True
        varying = [(at, each.numbers) for at, each in enumerate(self._factors) if each.varies]
        by_case = [*map((likelihoods or {}).get, self.observed), prior, values]
        cells, found = (
            propagation.cells(factor, factor + 1),
            np.empty((cases, forest.cells[factor])),
        )
        for start in range(0, cases, lanes):
            # The last pass overlaps the one before, so that every lane is filled.
            chunk = slice(min(start, cases - lanes), start + lanes)
            own = {name: known[name][chunk] for name in self.known}
            for at, lookup in varying:
                propagation.load(at, lookup(own))
            for at, numbers in enumerate(by_case, len(self._factors)):
                if numbers is not None or not start:
                    ones = np.ones(forest.cells[at])
                    propagation.load(at, ones if numbers is None else numbers[chunk].T)
            propagation.collect()
            propagation.distribute()
            found[chunk] = propagation.derivatives[cells].T
        return found

    @cached_property
    def _layout(self) -> ForestArrays:
        return lay_out(self._forest)

    def _propagation(self, lanes: int) -> Propagation:
        if lanes not in self._propagations:
            forest = self._forest
            propagation = Propagation(forest, self._layout, lanes)
            for at, factor in enumerate(self._factors):
                if not factor.varies:
                    propagation.load(at, factor.numbers({}))
            self._propagations = {lanes: propagation}
        return self._propagations[lanes]

    def _scope(self, names: Sequence[str]) -> Scope:
        return tuple(self._model.numbers[name] for name in names)

    def _cut(self, family: Scope, table: Floats) -> _Factor:
        free = tuple(variable for variable in family if variable not in self._known)
        axes = table.reshape([self._model.sizes[variable] for variable in family])
        return _Factor(free, free != family, of_table(axes, [*map(self._known.get, family)]))


def _gates_by_case(network: Network, known: Sequence[str]) -> dict[str, Node]:
    """Stand-ins, over their other parents, for the gates that are worked out for each case."""
    found = {}
    for name, node in network.nodes.items():
        if is_wide_logistic(node):
            free = tuple(parent for parent in node.parents if parent not in known)
            shape = [len(network.variables[member].states) for member in (*free, name)]
            if free != node.parents and math.prod(shape) <= _MOST_FREE_CELLS:
                found[name] = Node(node.variable, free, np.ones(shape).reshape(-1, shape[-1]))
    return found


def as_roots(network: Network, names: Sequence[str]) -> Network:
    """A flat network in which these variables have no parents, and uniform tables."""
    nodes = dict(network.nodes)
    for name in names:
        variable = nodes[name].variable
        size = len(variable.states)
        nodes[name] = Node(variable, table=np.full((1, size), 1 / size))
    return replace(network, nodes=nodes, sectioning=Sectioning())
