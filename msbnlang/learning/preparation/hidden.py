"""Hidden variables with memory, by Baum and Welch's EM along each series.

One row cannot show how a hidden state carries over, so EM on rows would learn nothing of it. Here
each row becomes a row for every state of those variables and their copies, weighted by its chance
given the whole series. The learner then counts these as it would any others.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from msbnlang import progress
from msbnlang.arrays import Codes, Floats, Indices
from msbnlang.diagnostics import listing, refuse
from msbnlang.inference.engine import CompiledNetwork
from msbnlang.learning.preparation.evidence import shares_of
from msbnlang.learning.problem.statement import Problem
from msbnlang.model.graphs.walks import find_cycle
from msbnlang.model.network import Network, Node
from msbnlang.model.time.series import Series
from msbnlang.model.uncertainty.resampling import weights_of
from msbnlang.model.variable import Arc, Variable

_MOST_COMBINATIONS, _MOST_ROWS = 256, 2**24
_MOST_STEPS, _TOLERANCE = 300, 1e-5
_FLOOR = 1e-9
"""Keeps a row that a gate contradicts from making the whole series impossible."""


def with_hidden_states(problem: Problem, series: Series, arcs: Sequence[Arc]) -> Problem:
    """The table has the copies' columns. `arcs` are all that anybody has stated."""
    variables = problem.variables
    lags = {v.plain_name: v.lag for v in variables.values() if v.hidden and v.lag}
    if not lags:
        return problem
    chain = [variables[name].earlier(lag) for name in lags for lag in range(lags[name] + 1)]
    sizes, table = [len(item.states) for item in chain], problem.table
    if math.prod(sizes) > min(_MOST_COMBINATIONS, _MOST_ROWS / len(table)):
        message = (
            f"the hidden past of {listing(lags)} has too many states to follow through the rows"
        )
        raise refuse(message, "use fewer hidden variables, states or lags, or fewer rows")
    states = np.indices(sizes, np.int16).reshape(len(chain), -1)
    places = {name: at for at, name in enumerate(variables)}

    def completed(codes: Codes) -> Codes:
        codes = codes.repeat(states.shape[1], axis=0)
        for item, column in zip(chain, states, strict=True):
            if item.name in places:
                codes[:, places[item.name]] = np.resize(column, len(codes))
        return codes

    def numbered(kept: list[bool]) -> Indices:
        return np.asarray(np.ravel_multi_index(states[kept], np.array(sizes)[kept]))

    before = numbered([item.lag > 0 for item in chain])
    after = numbered([item.lag < lags[item.plain_name] for item in chain])
    distinct, kinds = np.unique(table.codes[series.order], axis=0, return_inverse=True)
    chances = np.empty((len(table), states.shape[1]))
    chances[series.order] = _posterior(
        _first_guess(problem, arcs, lags),
        completed(distinct),
        kinds.ravel(),
        weights_of(table)[series.order],
        HiddenChain(before, after, np.diff(series.ticks, prepend=series.ticks[0]) != 1),
    )
    repeated = table.take(np.arange(len(table)).repeat(states.shape[1]))
    weights = (chances * weights_of(table)[:, None]).ravel()
    return replace(problem, table=replace(repeated, codes=completed(table.codes), weights=weights))


class HiddenChain:
    """Each combination of a row's hidden states leads from one state of the chain to the next."""

    def __init__(self, before: Indices, after: Indices, restarts: np.ndarray) -> None:
        self.before, self.after, self._restarts = before, after, restarts

    def smoothed(self, likelihoods: Floats, start: Floats) -> Floats:
        """(rows, combinations): the chance of each, given all rows. A gap starts the chain anew."""
        moves = np.zeros((len(likelihoods), len(start), len(start)))
        moves[:, self.before, self.after] = likelihoods
        moves[self._restarts] = (start @ moves[self._restarts])[:, None]
        past = np.vstack([start, _products(moves)[:-1, 0]])
        past[self._restarts] = start
        future = _products(moves[::-1].swapaxes(1, 2)).sum(axis=1)[::-1]
        future = np.vstack([future[1:], np.ones_like(start)])
        return shares_of(past[:, self.before] * likelihoods * future[:, self.after])


def _posterior(
    network: Network, codes: Codes, kinds: Indices, weights: Floats, chain: HiddenChain
) -> Floats:
    """`codes` are the distinct rows in every combination, and `kinds` says which each row is."""
    compiled, size = CompiledNetwork(network), chain.before.max() + 1
    tables = {
        name: node.table
        for name, node in network.nodes.items()
        if node.table is not None
        and not (node.gate or (node.variable.hidden and node.variable.lag))
    }
    guesses, start = dict(tables), np.full(size, 1 / size)
    for _ in progress.track(range(_MOST_STEPS), "Following hidden states"):
        likelihoods = np.exp(compiled.log_likelihoods(codes).clip(-600)).reshape(
            -1, len(chain.after)
        )
        chances = chain.smoothed((shares_of(likelihoods) + _FLOOR)[kinds], start)
        totals = np.array([np.bincount(kinds, column * weights) for column in chances.T], float).T
        start = shares_of(np.bincount(chain.before, totals.sum(axis=0)).astype(float))
        counts = compiled.expected_counts(codes, totals.ravel())[1]
        last, tables = tables, {name: shares_of(counts[name] + guesses[name]) for name in tables}
        if all(abs(tables[name] - last[name]).max() < _TOLERANCE for name in tables):
            break
        compiled.set_tables(tables)
    return chances


def _products(matrices: Floats) -> Floats:
    """Each running product, to scale. By pairs, so that no loop runs over the rows."""
    if len(matrices) > 1:
        matrices = matrices.copy()
        matrices[1::2] = _products(_scaled(matrices[:-1:2] @ matrices[1::2]))
        matrices[2::2] = matrices[1:-1:2] @ matrices[2::2]
    return _scaled(matrices)


def _scaled(matrices: Floats) -> Floats:
    return np.asarray(matrices / np.einsum("nij->n", matrices)[:, None, None])


def _first_guess(problem: Problem, arcs: Iterable[Arc], hidden: Mapping[str, int]) -> Network:
    """The start, with the stated arcs that touch a hidden variable. Copies are roots."""
    variables, written = problem.variables, problem.start.nodes if problem.start else {}
    parents = {
        name: [p for p in written[name].parents if p in variables]
        if name in written and not item.lag
        else []
        for name, item in variables.items()
    }
    known = [arc for arc in arcs if all(end in variables for end in arc)]
    shown_by = {variables[a].plain_name for a, b in known if not variables[b].hidden}
    if not problem.keeps_structure:
        others = [name for name, item in variables.items() if not (item.hidden or item.lag)]
        known += [(name, other) for name in hidden if name not in shown_by for other in others]
    for parent, child in known:
        is_new = parent not in parents[child] and not variables[child].lag
        is_gate = child in written and written[child].gate
        if is_new and not is_gate and (variables[parent].hidden or variables[child].hidden):
            parents[child].append(parent)
            if find_cycle(parents):
                parents[child].pop()
    nodes = {}
    for name, variable in variables.items():
        node, own = written.get(name), tuple(parents[name])
        if (
            not node
            or variable.lag
            or node.parents != own
            or (node.table is None and not node.gate)
        ):
            node = Node(variable, own, _leaning(variable, [variables[p] for p in own]))
        nodes[name] = node
    return Network(nodes)


def _leaning(child: Variable, parents: Sequence[Variable]) -> Floats:
    """Later states go with later states of a hidden parent, so every resample names them alike."""
    shape = [len(item.states) for item in (*parents, child)]
    levels = np.meshgrid(*(np.linspace(0, 1, size) for size in shape), indexing="ij")
    gaps = (abs(levels[at] - levels[-1]) for at, item in enumerate(parents) if item.hidden)
    return shares_of(np.exp(-1.5 * sum(gaps, np.zeros(shape))).reshape(-1, shape[-1]))
