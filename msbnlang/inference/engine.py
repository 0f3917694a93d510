"""A network compiled once, for any evidence, interventions and tables."""

from __future__ import annotations

import math
import operator
import threading
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from msbnlang import limits
from msbnlang.arrays import Floats, Ints
from msbnlang.diagnostics import refuse
from msbnlang.inference.conflict import ImpossibleEvidence, impossible
from msbnlang.inference.explanation import explain
from msbnlang.inference.junction.batch import Chunk, Codes, propagate_rows, work_per_row
from msbnlang.inference.junction.forest import JunctionForest, TooWide, plan_forest
from msbnlang.inference.junction.propagation import flattened, lay_out, normalised, pieces
from msbnlang.inference.junction.updating import Beliefs
from msbnlang.inference.numbered import Numbered, imposed, intervene, numbered
from msbnlang.model.evidence import Given
from msbnlang.model.handmade import checked
from msbnlang.model.network import Network
from msbnlang.model.results.answer import Explanation
from msbnlang.model.table import MISSING
from msbnlang.model.validity import row_faults

__all__ = ["CompiledNetwork", "ImpossibleEvidence", "TooWide", "intervene", "work_of"]

_EXPECTED_RUNS = 16
_forests: WeakKeyDictionary[Numbered, JunctionForest] = WeakKeyDictionary()


def work_of(network: Network) -> float:
    """The cells that one case visits, or infinity if too wide. It allocates none of them."""
    return _forest(numbered(network)).work


def _forest(model: Numbered) -> JunctionForest:
    """Kept, since a network whose work is asked for is usually compiled next."""
    if model not in _forests:
        probes = [(variable,) for variable in range(len(model.network.nodes))]
        plan = plan_forest(model.sizes, model.families, probes, model.hypertree, _EXPECTED_RUNS)
        _forests[model] = plan
    return _forests[model]


class CompiledNetwork:
    """Each call states all of its evidence; only what differs from the last call is recomputed.

    `given` maps a variable to a state or to each state's likelihood, and `do` comes before it.
    Arrays follow the order of the states. Threads may share it.
    """

    def __init__(self, network: Network) -> None:
        if not isinstance(network, Network):
            message = f"expected a network, but found {type(network).__name__}"
            raise refuse(message, "`msbnlang.as_network` makes one from a file or another library")
        self._original = checked(network)
        self._model = numbered(self._original)
        self._forest = _forest(self._model)
        self._layout = lay_out(self._forest)
        self._tables = list(self._model.tables)
        self._beliefs = Beliefs(self._forest, self._layout, self._tables)
        self._lock = threading.RLock()
        """Over `_tables` and `_beliefs`. Each batch has its own buffers, and needs no lock."""

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.network,)

    @property
    def network(self) -> Network:
        """The network with the tables that it has now."""
        original = self._original
        with self._lock:
            if all(map(operator.is_, self._tables, self._model.tables)):
                return original
            nodes = {
                name: node if node.gate else replace(node, table=table)
                for (name, node), table in zip(original.nodes.items(), self._tables, strict=False)
            }
        return replace(original, nodes=nodes)

    @property
    def updated_subnets(self) -> list[str]:
        """The subnets in which the last question passed any message."""
        with self._lock:
            return [self._forest.hypertree.names[at] for at in sorted(self._beliefs.updated)]

    def set_tables(self, tables: Mapping[str, Floats]) -> None:
        """Swap in other numbers for some tables. Each row must sum to 1."""
        if not isinstance(tables, Mapping):
            raise refuse("expected a mapping from variables to their tables")
        fresh = {self._model.number(name): _as_array(t, np.float64) for name, t in tables.items()}
        by_width = defaultdict(list)
        for name, (number, table) in zip(tables, fresh.items(), strict=True):
            if self._model.network.nodes[name].gate:
                raise refuse(f"`{name}` is a gate, so it has no table to replace")
            if table.shape != (shape := self._tables[number].shape):
                raise refuse(f"the table of `{name}` must have the shape {shape}")
            by_width[shape[1]].append(table)
        # All together first, since EM calls this with hundreds of small tables.
        if any(row_faults(np.concatenate(alike)) for alike in by_width.values()):
            for name, table in zip(tables, fresh.values(), strict=True):
                for row, fault in row_faults(table).items():
                    raise refuse(f"row {row + 1} of the table of `{name}` {fault}")
        with self._lock:
            for number, table in fresh.items():
                self._tables[number] = table
                self._beliefs.set_default(number, table)

    def log_evidence(self, given: Given | None = None, do: Given | None = None) -> float:
        """The natural log of the evidence's probability, or minus infinity."""
        factors, log_scale = self._factors(given, do)
        with self._lock:
            return self._beliefs.collect(factors) + log_scale

    def marginals(
        self,
        targets: Iterable[str] | None = None,
        given: Given | None = None,
        do: Given | None = None,
    ) -> dict[str, Floats]:
        names, probes, sizes = self._probes(targets)
        with self._lock:
            self._require_possible(given, do)
            posterior = self._beliefs.distribute(probes).posterior(self._cells(probes))[:, 0]
        return dict(zip(names, pieces(normalised(posterior, sizes), sizes), strict=True))

    def joint(
        self, names: Sequence[str], given: Given | None = None, do: Given | None = None
    ) -> Floats:
        """The joint distribution, with one axis per variable."""
        columns = [self._model.number(name) for name in _listed(names)]
        shape = [self._model.sizes[column] for column in columns]
        if len(set(columns)) < len(columns):
            raise refuse("a variable is listed twice", "remove one")
        limits.JOINT_CELLS.enforce(math.prod(shape), "this table", "ask for fewer variables")
        self._require_possible(given, do)
        width = max(columns, default=0) + 1
        limits.RECORD_CELLS.enforce(math.prod(shape) * width, "listing these combinations")
        codes = np.full((math.prod(shape), width), MISSING, np.int16)
        codes[:, columns] = np.indices(shape).reshape(len(shape), len(codes)).T
        log_joint = self.log_likelihoods(codes, given, do)
        table = np.exp(log_joint - log_joint.max())
        return np.asarray(table / table.sum()).reshape(shape)

    def explain(self, given: Given | None = None, do: Given | None = None) -> Explanation:
        """The most probable explanation, from a forest planned for this evidence."""
        return explain(intervene(self.network, do), given or {})

    def derivatives(self, given: Given | None = None, do: Given | None = None) -> dict[str, Floats]:
        """For each table, the derivative of P(given) by each of its entries."""
        return self._by_table(self._derivatives(given, do))

    def interventions(
        self, given: Given | None = None, do: Given | None = None
    ) -> dict[str, Floats]:
        """For each variable, P(given) after also holding it at each of its states."""
        by_table = pieces(self._derivatives(given, do), self._forest.cells[: self._forest.tables])
        return {
            name: table.reshape(-1, size).sum(axis=0)
            for name, table, size in zip(
                self._model.network.nodes, by_table, self._model.sizes, strict=False
            )
        }

    def work_per_row(self, codes: Codes) -> float:
        """About how many cells each of these rows costs. The fewer their holes, the fewer."""
        return work_per_row(self._forest, self._layout, self._checked(codes))

    def log_likelihoods(
        self, codes: Codes, given: Given | None = None, do: Given | None = None
    ) -> Floats:
        """The log probability of each row. Columns follow the network's variables."""
        return self.case_marginals(codes, (), given, do)[0]

    def case_marginals(
        self,
        codes: Codes,
        targets: Iterable[str] | None = None,
        given: Given | None = None,
        do: Given | None = None,
    ) -> tuple[Floats, dict[str, Floats]]:
        """Each row's log probability, and for each target (rows, states): zeros if impossible."""
        (names, probes, sizes), codes = self._probes(targets), self._checked(codes)
        limits.ANSWER_CELLS.enforce(len(codes) * sum(sizes), "this answer", "name fewer `targets`")
        factors, log_scale = self._factors(given, do)
        cells = self._cells(probes)
        log_likelihoods, posterior = np.empty(len(codes)), np.empty((len(codes), len(cells)))
        for chunk in self._chunks(codes, factors, probes):
            log_likelihoods[chunk.rows] = chunk.log_totals() + log_scale
            if probes:
                # Rounding may leave a certain state a hair above 1.
                posterior[chunk.rows] = np.minimum(chunk.posterior(cells), 1.0).T
        by_target = (part.T for part in pieces(posterior.T, sizes))
        return log_likelihoods, dict(zip(names, by_target, strict=True))

    def expected_counts(
        self, codes: Codes, weights: Floats | None = None
    ) -> tuple[Floats, dict[str, Floats]]:
        """Each row's log probability, and each table's counts. An impossible row adds none."""
        codes = self._checked(codes)
        weights = np.ones(len(codes)) if weights is None else _as_array(weights, np.float64)
        if weights.shape != (len(codes),) or not ((weights >= 0) & (weights < math.inf)).all():
            raise refuse("expected a weight of at least 0 for each row")
        cells = self._layout.offsets[self._forest.tables]
        log_likelihoods, counts = np.empty(len(codes)), np.zeros(cells)
        for chunk in self._chunks(codes, {}, range(self._forest.tables)):
            log_likelihoods[chunk.rows] = chunk.log_totals()
            chunk.add_counts(counts, weights[chunk.rows])
        return log_likelihoods, self._by_table(counts)

    def _factors(self, given: Given | None, do: Given | None) -> tuple[dict[int, Floats], float]:
        """The tables and probes that a question replaces, and the log scale taken out of them."""
        model, factors, log_scale = self._model, {}, 0.0
        for name, row in imposed(model.network, do).items():
            factors[model.numbers[name]] = np.tile(row, len(self._tables[model.numbers[name]]))
        for variable, finding in model.findings(given).items():
            likelihood = model.likelihood(variable, finding)
            if not isinstance(finding, int):
                log_scale += math.log(finding.max())
                likelihood = finding / finding.max()
            factors[self._forest.tables + variable] = likelihood
        return factors, log_scale

    def _require_possible(self, given: Given | None, do: Given | None) -> None:
        if self.log_evidence(given, do) == -math.inf:
            raise impossible(intervene(self.network, do), given or {}, do)

    def _derivatives(self, given: Given | None, do: Given | None) -> Floats:
        factors, log_scale = self._factors(given, do)
        with self._lock:
            self._beliefs.collect(factors)
            propagation = self._beliefs.distribute(range(self._forest.tables))
            found = propagation.derivatives[propagation.cells(0, self._forest.tables), 0]
            return np.asarray(
                np.exp(found + log_scale) if propagation.logs else found * np.exp(log_scale)
            )

    def _chunks(
        self, codes: Codes, factors: Mapping[int, Floats], wanted: Sequence[int]
    ) -> Iterator[Chunk]:
        with self._lock:
            numbers = flattened(self._beliefs.with_factors(factors))
        return propagate_rows(self._forest, self._layout, numbers, codes, wanted)

    def _checked(self, codes: Codes) -> Codes:
        codes = codes if isinstance(codes, np.ndarray) else _as_array(codes, None)
        sizes = self._layout.sizes[: self._forest.probes]
        fits = codes.ndim == 2 and codes.shape[1] <= len(sizes) and codes.dtype.kind in "iu"
        if not fits or ((codes < MISSING) | (codes >= sizes[: codes.shape[1]])).any():
            raise refuse("expected a column of state indices for each variable, with -1 for a hole")
        return codes

    def _probes(self, targets: Iterable[str] | None) -> tuple[list[str], list[int], list[int]]:
        """The targets' names, their probes and their numbers of states."""
        names = list(self._model.network.nodes) if targets is None else _listed(targets)
        probes = [self._forest.tables + self._model.number(name) for name in names]
        return names, probes, [self._forest.cells[probe] for probe in probes]

    def _cells(self, factors: Collection[int]) -> Ints:
        offsets, chosen = self._layout.offsets, np.fromiter(factors, np.int64)
        starts, sizes = offsets[chosen], offsets[chosen + 1] - offsets[chosen]
        return np.asarray(
            np.repeat(starts - sizes.cumsum() + sizes, sizes) + np.arange(sizes.sum())
        )

    def _by_table(self, numbers: Floats) -> dict[str, Floats]:
        parts = pieces(numbers, self._forest.cells[: self._forest.tables])
        return {
            name: part.reshape(-1, len(node.variable.states))
            for (name, node), part in zip(self._model.network.nodes.items(), parts, strict=False)
            if not node.gate
        }


def _listed(names: Any) -> list[str]:
    """A single name counts as a list of one."""
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def _as_array(numbers: Any, dtype: type | None) -> NDArray[Any]:
    try:
        return np.array(numbers, dtype)
    except (TypeError, ValueError):
        raise refuse("expected an array of numbers") from None
