"""The choice between the two exact engines: junction trees, and diagrams for wide fault trees."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Protocol

import numpy as np

from msbnlang.arrays import Floats
from msbnlang.diagnostics import counted, warn
from msbnlang.inference.asking import Answering, Query, by_junction_trees
from msbnlang.inference.diagrams.logic import is_fault_tree, is_logical, is_mostly_gates
from msbnlang.inference.engine import CompiledNetwork, work_of
from msbnlang.inference.junction.batch import Codes
from msbnlang.inference.junction.forest import TooWide
from msbnlang.inference.pruning import PrunedQuery
from msbnlang.model.evidence import Evidence, likelihood
from msbnlang.model.handmade import vouched
from msbnlang.model.network import Network
from msbnlang.model.results.answer import Answer, Explanation
from msbnlang.model.table import MISSING

if TYPE_CHECKING:
    from msbnlang.inference.diagrams.fault_tree import FaultTree

States = Mapping[str, str]

_FEW_TARGETS = 8


class Solver(Protocol):
    def log_evidence(self, given: Evidence) -> float: ...

    def log_likelihoods_of(self, names: Sequence[str], codes: Codes, given: Evidence) -> Floats:
        """log P(given, these variables' states) for each row. They must have no parents."""

    def probabilities(self, given: States, roots: Mapping[str, Floats], rows: int) -> Floats:
        """P(given) with other tables for some basic events, each as (states, rows)."""

    def row_work(self, given: Evidence) -> float:
        """About how many cells each such row costs."""

    def relative_interventions(self, given: Evidence) -> dict[str, Floats]:
        """P(given | do(each state)) / P(given), for each variable that the solver can hold."""

    def marginals(self, targets: Iterable[str], given: Evidence) -> dict[str, Floats]: ...

    def explain(self, given: Evidence) -> Explanation: ...


class JunctionTrees(CompiledNetwork):
    @cached_property
    def diagrams(self) -> FaultTree:
        """The other engine, for what only it can do."""
        from msbnlang.inference.diagrams.fault_tree import FaultTree

        return FaultTree(self.network)

    def log_likelihoods_of(self, names: Sequence[str], codes: Codes, given: Evidence) -> Floats:
        columns = [self._model.number(name) for name in names]
        wide = np.full((len(codes), max(columns, default=0) + 1), MISSING, np.int16)
        wide[:, columns] = codes
        return self.log_likelihoods(wide, given)

    def probabilities(self, given: States, roots: Mapping[str, Floats], rows: int) -> Floats:
        def do(row: int) -> dict[str, dict[str, float]]:
            variables = self._model.network.variables
            return {n: dict(zip(variables[n].states, roots[n][:, row], strict=True)) for n in roots}

        return np.exp([self.log_evidence(given, do(row)) for row in range(rows)])

    def row_work(self, given: Evidence) -> float:
        return self._forest.work

    def relative_interventions(self, given: Evidence) -> dict[str, Floats]:
        # Each finding carries its share of 1 / P(given), so that a thousand do not underflow.
        weight = math.exp(-self.log_evidence(given) / max(len(given), 1))
        variables = self._model.network.variables
        weighted = {
            name: {state: weight * likelihood(seen, state) for state in variables[name].states}
            for name, seen in given.items()
        }
        return self.interventions(weighted)


def prefers_diagrams(network: Network, work: Callable[[], float], many_gates: bool = True) -> bool:
    """`work` is that of a junction tree, which answers for every gate under any findings at once.

    Diagrams pay for each gate under each finding on a gate. They can explain nothing but a pure
    fault tree, so any other network waits longer for them.
    """
    if not is_mostly_gates(network):
        return False
    if is_fault_tree(network):
        return not many_gates or work() > 10**7
    return work() > 10**9


def solver_for(network: Network, whole: bool = True) -> Solver:
    """Unless for the `whole` network, it need not explain anything or answer for every gate."""
    if prefers_diagrams(network, partial(work_of, network)) if whole else is_mostly_gates(network):
        from msbnlang.inference.diagrams.fault_tree import FaultTree

        return FaultTree(network)
    return JunctionTrees(vouched(network))


def sweeper_for(network: Network, solver: Solver) -> Solver:
    """The solver for many `probabilities`. A diagram is built once, and then only swept."""
    if isinstance(solver, JunctionTrees) and (is_mostly_gates(network) or not network.arcs):
        return solver.diagrams
    return solver


def answer_exactly(
    query: Query,
    given: Evidence,
    ask: Callable[[Query, Evidence, Answering], Answer],
    many_cases: bool,
    targets_named: bool,
) -> Answer:
    """By the likelier engine or, if that has no room, the other. The diagrams' refusal stands.

    Unless they were asked for by name, inner gates that are out of reach are left out.
    """
    if not is_mostly_gates(query.network):
        return ask(query, given, by_junction_trees)
    from msbnlang.inference.diagrams.answering import by_diagrams
    from msbnlang.inference.diagrams.construction import BeyondDiagrams
    from msbnlang.inference.diagrams.fault_tree import FaultTree, TooManyGates

    def work() -> float:
        return PrunedQuery(query.model, query.model.findings(given), query.scopes).work

    many_gates = many_cases or (bool(given) and len(query.targets) > _FEW_TARGETS)
    if not prefers_diagrams(query.network, work, many_gates):
        with suppress(TooWide):
            return ask(query, given, by_junction_trees)
    diagrams = partial(by_diagrams, FaultTree(query.network, interventions=False))
    try:
        return ask(query, given, diagrams)
    except BeyondDiagrams as refusal:
        with suppress(TooWide):
            return ask(query, given, by_junction_trees)
        if targets_named or not isinstance(refusal, TooManyGates):
            raise
    inputs = {parent for parents in query.network.parents.values() for parent in parents}
    inner = {name for name in inputs - given.keys() if is_logical(query.network.nodes[name])}
    targets = [name for name in query.targets if name not in inner]
    answer = ask(replace(query, targets=targets), given, diagrams)
    message = f"this tree is too wide to answer for all of its {counted(len(inner), 'inner gate')}"
    warn(f"{message}, so they are left out", "name those that you need in `targets`")
    return answer
