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
from numpy.typing import NDArray

from msbnlang.inference.forest import plan_forest
from msbnlang.inference.kernels import ForestArrays
from msbnlang.inference.numbered import Floats, Scope, ancestral, numbered
from msbnlang.inference.propagation import Propagation, lay_out
from msbnlang.model.network import Network, Node
from msbnlang.model.sectioning import Sectioning

Columns = Mapping[str, NDArray[np.integer]]
"""For each variable, the index of its state in each case."""

_CACHED_CELLS = 2**17


class _Factor(NamedTuple):
    scope: Scope
    known: tuple[str, ...]
    numbers: Floats
    """(cells of the scope, configurations of the known variables)"""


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
        self._model = model = numbered(used)
        self._known = {model.numbers[name]: name for name in known if name in model.numbers}
        self.known, self.observed = tuple(self._known.values()), tuple(observed)
        inputs = {*self._known, *self._scope(prior)}
        self._factors = [
            self._cut(family, table)
            for family, table in zip(model.families, model.tables, strict=True)
            if family[-1] not in inputs
        ]
        self._factors += [
            _Factor((variable,), (self._known[variable],), np.eye(model.sizes[variable]))
            for variable in self._scope(asked)
            if variable in self._known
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
        rows = {at: self._row(f.known, known) for at, f in enumerate(self._factors) if f.known}
        by_case = [*map((likelihoods or {}).get, self.observed), prior, values]
        cells, found = (
            propagation.cells(factor, factor + 1),
            np.empty((cases, forest.cells[factor])),
        )
        for start in range(0, cases, lanes):
            # The last pass overlaps the one before, so that every lane is filled.
            chunk = slice(min(start, cases - lanes), start + lanes)
            for at, row in rows.items():
                propagation.load(at, self._factors[at].numbers.take(row[chunk], axis=1))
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
                propagation.load(at, factor.numbers[:, 0])
            self._propagations = {lanes: propagation}
        return self._propagations[lanes]

    def _scope(self, names: Sequence[str]) -> Scope:
        return tuple(self._model.numbers[name] for name in names)

    def _cut(self, family: Scope, table: Floats) -> _Factor:
        free = [variable for variable in family if variable not in self._known]
        known = [variable for variable in family if variable in self._known]
        sizes = self._model.sizes
        axes = table.reshape([sizes[variable] for variable in family])
        moved = axes.transpose([family.index(variable) for variable in free + known])
        numbers = moved.reshape(math.prod(sizes[variable] for variable in free), -1)
        return _Factor(tuple(free), tuple(self._known[variable] for variable in known), numbers)

    def _row(self, names: Sequence[str], known: Columns) -> NDArray[np.intp]:
        sizes = [self._model.sizes[variable] for variable in self._scope(names)]
        return np.ravel_multi_index([known[name] for name in names], sizes)


def as_roots(network: Network, names: Sequence[str]) -> Network:
    """A flat network in which these variables have no parents, and uniform tables."""
    nodes = dict(network.nodes)
    for name in names:
        variable = nodes[name].variable
        size = len(variable.states)
        nodes[name] = Node(variable, table=np.full((1, size), 1 / size))
    return replace(network, nodes=nodes, sectioning=Sectioning())
