"""The most probable explanation: the same forest, with a maximum in place of each sum.

The helpers of a noisy-OR are no part of an explanation, so they are still summed. A sum taken
after a maximum gives only an upper bound, which is exact once the gate's variables are fixed; so
a gate too wide for one table is searched by branch and bound (Park and Darwiche, "Solving MAP
exactly using systematic search", 2003).
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from msbnlang import limits
from msbnlang.inference.conflict import impossible
from msbnlang.inference.junction.forest import plan_forest, within
from msbnlang.inference.junction.kernels import LOG_MAX, LOG_SUM
from msbnlang.inference.junction.propagation import Propagation, flattened, lay_out
from msbnlang.inference.numbered import Numbered, numbered
from msbnlang.inference.pruning import Observed, PrunedQuery
from msbnlang.model.evidence import Given
from msbnlang.model.gates import table_of
from msbnlang.model.network import Network
from msbnlang.model.results.answer import Explanation

_ONE_TABLE_CELLS = 2**12
_TIE = 1e-12


def explain(network: Network, given: Given) -> Explanation:
    model = numbered(_small_noisy_gates_as_tables(network))
    findings = model.findings(given)
    log_evidence, _ = PrunedQuery(model, findings, []).answer()
    if log_evidence == -math.inf:
        raise impossible(network, given)
    observed = Observed(model, findings, range(len(model.sizes)))
    summed, searched = _noisy_gates(model)
    search = _Search(observed, summed, observed.free(tuple(searched)))
    log_probability = min(search.maximise() + observed.log_constant - log_evidence, 0.0)
    states = search.trace_back()
    return Explanation(
        {name: v.states[states[model.numbers[name]]] for name, v in network.variables.items()},
        math.exp(log_probability),
        log_probability,
    )


def _small_noisy_gates_as_tables(network: Network) -> Network:
    tabled = {
        name: replace(node, gate=None, table=table_of(network, name))
        for name, node in network.nodes.items()
        if node.gate and node.gate.kind == "noisy_or"
        if math.prod(network.family_shape(name)) <= _ONE_TABLE_CELLS
    }
    return replace(network, nodes={**network.nodes, **tabled}) if tabled else network


def _noisy_gates(model: Numbered) -> tuple[set[int], list[int]]:
    """The helpers of the gates that have any, and those gates' own variables and inputs."""
    helpers: set[int] = set()
    families: list[int] = []
    for name, node in model.network.nodes.items():
        if node.gate and node.gate.kind in ("noisy_or", "logistic") and node.parents:
            link, before = model.numbers[name], len(helpers)
            while (link := model.families[link][0]) >= len(model.network.nodes):
                helpers.add(link)
            if len(helpers) > before:
                families += [model.numbers[member] for member in (name, *node.parents)]
    return helpers, list(dict.fromkeys(families))


def _earlier_twins(observed: Observed, searched: Sequence[int]) -> list[int | None]:
    """For each searched variable, the place of the last one that plays the very same part."""
    model = observed.model
    roles: dict[str, list[object]] = defaultdict(list)
    for name, node in model.network.nodes.items():
        for item in node.gate.inputs if node.gate else ():
            for parent, state in item.conditions:
                roles[parent].append((name, state, item.strength, item.together and parent))
        for parent in () if node.gate else node.parents:
            roles[parent].append((name, parent))
    nodes, twins = list(model.network.nodes.values()), []
    latest: dict[object, int] = {}
    for place, variable in enumerate(searched):
        name, states = nodes[variable].variable.name, nodes[variable].variable.states
        tables = [table.tobytes() for table in observed.factors([variable])[1]]
        part = (model.parents[variable], states, *tables, *roles[name])
        twins.append(latest.get(part))
        latest[part] = place
    return twins


class _Search:
    def __init__(self, observed: Observed, summed: set[int], searched: Sequence[int]) -> None:
        model = observed.model
        self.observed, self.searched, self.sizes = observed, searched, model.sizes
        scopes, tables = observed.factors(observed.variables)
        probes = [(variable,) for variable in searched]
        self.forest = plan_forest(model.sizes, scopes, probes, model.hypertree, stepwise=True)
        self.propagation = Propagation(self.forest, lay_out(self.forest), logs=True)
        self.propagation.load(0, flattened(tables))
        self.propagation.operations[:] = [
            LOG_MAX if summed.isdisjoint(own) else LOG_SUM
            for own in self.forest.summed[len(scopes) + len(probes) :]
        ]
        self.starts = np.cumsum([0, *(self.sizes[variable] for variable in searched)])
        """Where each searched variable's states lie among the probes."""
        self.twins = _earlier_twins(observed, searched)
        self.spent = 0.0

    def maximise(self) -> float:
        """The log of the best joint probability. Its messages stay in the forest."""
        best = -math.inf
        best_states: tuple[int, ...] = ()
        stack: list[tuple[float, tuple[int, ...]]] = [(math.inf, ())]
        while stack:
            bound, states = stack.pop()
            if bound <= best + _TIE:
                continue
            if len(states) == len(self.searched):
                best, best_states = bound, states
                continue
            size, twin = self.sizes[self.searched[len(states)]], self.twins[len(states)]
            # Twins could swap states, so only one arrangement of them need be tried.
            choices = [
                (*states, state) for state in range(0 if twin is None else states[twin], size)
            ]
            stack += sorted((self._bound(choice), choice) for choice in choices)
            self.spent += size * self.forest.work
            help = "observe more inputs of the wide `noisy_or` gates, or leave out `explain`"
            within(limits.EXPLANATION_WORK, self.spent, "the search so far", help)
        return self._bound(best_states)

    def trace_back(self) -> dict[int, int]:
        """From the root outward, each variable's best state given those already chosen."""
        states = dict(self.observed.states)
        for cluster in reversed(range(self.forest.clusters)):
            message, *inputs = self.forest.members[cluster]
            for variable in self.forest.summed[message]:
                scores = sum(self._along(factor, variable, states) for factor in inputs)
                states[variable] = int(np.argmax(scores))
        return states

    def _bound(self, states: tuple[int, ...]) -> float:
        """With the first searched variables fixed at these states."""
        allowed = np.ones(self.starts[-1])
        allowed[: self.starts[len(states)]] = 0.0
        allowed[self.starts[: len(states)] + np.array(states, np.int64)] = 1.0
        self.propagation.load(self.forest.tables, allowed)
        self.propagation.collect()
        return float(self.propagation.totals[0])

    def _along(self, factor: int, variable: int, states: Mapping[int, int]) -> np.ndarray:
        """A factor's logs for each state of one variable, with its others at `states`."""
        start, stride, step = int(self.propagation.layout.offsets[factor]), 1, 0
        for member in reversed(self.forest.scope(factor)):
            if member == variable:
                step = stride
            else:
                start += stride * states[member]
            stride *= self.sizes[member]
        end = start + step * (self.sizes[variable] - 1) + 1
        return self.propagation.values[start : end : step or 1, 0]
