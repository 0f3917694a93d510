"""Cross-validation: each learner starts afresh on each fold, and predicts the rows held out."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from msbnlang.diagnostics import counted, recording_warnings, refuse
from msbnlang.evaluation.statistics import interleaved
from msbnlang.evaluation.symptoms import Precedence
from msbnlang.inference.engine import CompiledNetwork
from msbnlang.inference.numbered import ancestral
from msbnlang.model.evaluation import Scores, Validation
from msbnlang.model.network import Network, Recipe
from msbnlang.model.resampling import blocks_of, fold
from msbnlang.model.table import MISSING, Table, aligned
from msbnlang.model.variable import Variable
from msbnlang.parallel import parallel_map

Floats = NDArray[np.float64]

_PSEUDO_COUNT = 0.5
"""Keeps the base rate above zero when a fold holds out the only failure."""


@dataclass(frozen=True)
class _FoldResult:
    inputs: frozenset[str]
    weight: float
    totals: Floats
    """(learners and last the base rate, 3): summed squared error, log loss and hits."""


def cross_validate(
    learners: Mapping[str, Recipe],
    target: str,
    inputs: Sequence[str] | Precedence,
    folds: int,
    seed: int,
) -> Validation:
    """Given a precedence for `inputs`, each fold chooses its own from its training rows."""
    records = _common_records(learners)
    recorded = _weights(records)[_column(records, target) != MISSING].sum()
    if recorded < folds:
        message = f"`{target}` is recorded in {counted(recorded, 'row')}, too few for {folds} folds"
        raise refuse(message, "ask for fewer `folds`, or choose another `target`")
    relearners = [(recipe.data.variables, recipe.repeat) for recipe in learners.values()]
    score = _FoldScorer(records, relearners, target, inputs, folds, seed)
    # Each learner has already said what it had to say about these records.
    with recording_warnings():
        results = [r for r in parallel_map(score, range(folds), "Validating") if r.weight]
    means = np.sum([result.totals for result in results], axis=0) / recorded
    by_fold = np.array([result.totals / result.weight for result in results])
    *scores, base_rate = (
        Scores(name, *interleaved(means[index], by_fold[:, index]))
        for index, name in enumerate([*learners, "base rate"])
    )
    uses = {name: sum(name in result.inputs for result in results) for name in records.variables}
    return Validation(
        target,
        inputs=tuple(name for name, count in uses.items() if count == len(results)),
        inputs_in_some_folds=tuple(
            name for name, count in uses.items() if 0 < count < len(results)
        ),
        folds=folds,
        by_blocks=blocks_of(records) is not None,
        rows_scored=float(recorded),
        learners=tuple(scores),
        base_rate=base_rate,
    )


def _common_records(learners: Mapping[str, Recipe]) -> Table:
    """One table with every learner's columns, so that all are judged on the same folds."""
    (first, records), *others = ((name, recipe.data) for name, recipe in learners.items())
    for name, table in others:
        shared = {n: variable for n, variable in table.variables.items() if n in records.variables}
        if not (
            all(variable.states == records.variables[n].states for n, variable in shared.items())
            and np.array_equal(aligned(table, shared).codes, aligned(records, shared).codes)
            and np.array_equal(_weights(table), _weights(records))
        ):
            message = f"`{first}` and `{name}` were learned from different records"
            raise refuse(message, "give them the same `data`, or validate each in its own step")
        extra = {n: variable for n, variable in table.variables.items() if n not in shared}
        records = replace(
            records,
            variables={**records.variables, **extra},
            codes=np.hstack([records.codes, aligned(table, extra).codes]),
        )
    return records


@dataclass(frozen=True)
class _FoldScorer:
    records: Table
    learners: Sequence[tuple[Mapping[str, Variable], Callable[[Table], Network]]]
    target: str
    inputs: Sequence[str] | Precedence
    folds: int
    seed: int

    def __call__(self, index: int) -> _FoldResult:
        training, held_out = fold(self.records, self.folds, self.seed, index)
        held_out = held_out.take(_column(held_out, self.target) != MISSING)
        networks = [repeat(aligned(training, variables)) for variables, repeat in self.learners]
        inputs = self._inputs(networks)
        predictions = [_predict(network, held_out, self.target, inputs) for network in networks]
        predictions.append(np.tile(_base_rate(training, self.target), (len(held_out), 1)))
        outcomes, weights = _column(held_out, self.target), _weights(held_out)
        totals = [(_losses(each, outcomes) * weights).sum(axis=1) for each in predictions]
        return _FoldResult(inputs, weights.sum(), np.array(totals))

    def _inputs(self, networks: Sequence[Network]) -> frozenset[str]:
        if not isinstance(self.inputs, Precedence):
            return frozenset(self.inputs)
        variables = (item for network in networks for item in network.variables.values())
        return self.inputs.inputs((item.name for item in variables if not item.hidden), networks)


def _predict(network: Network, cases: Table, target: str, inputs: frozenset[str]) -> Floats:
    """(rows, states). Inputs that the network holds impossible tell it nothing."""
    network = ancestral(network, [target, *inputs.intersection(network.nodes)])
    is_input = np.array([name in inputs for name in network.nodes])
    codes = np.where(is_input, aligned(cases, network.variables).codes, MISSING)
    compiled = CompiledNetwork(network)
    log_likelihoods, marginals = compiled.case_marginals(codes, [target])
    possible = np.isfinite(log_likelihoods)[:, None]
    return np.where(possible, marginals[target], compiled.marginals([target])[target])


def _base_rate(training: Table, target: str) -> Floats:
    states = len(training.variables[target].states)
    counts = np.bincount(_column(training, target) - MISSING, _weights(training), states + 1)[1:]
    return np.asarray((counts + _PSEUDO_COUNT) / (counts + _PSEUDO_COUNT).sum())


def _losses(predicted: Floats, outcomes: NDArray[np.int16]) -> Floats:
    """(3, rows): squared error, log loss and whether the likeliest state came about."""
    happened = outcomes[:, None] == np.arange(predicted.shape[1])
    with np.errstate(divide="ignore"):
        log_loss = -np.log(predicted[happened])
    squared_error = ((predicted - happened) ** 2).sum(axis=1) / 2
    return np.array([squared_error, log_loss, predicted.argmax(axis=1) == outcomes])


def _column(table: Table, name: str) -> NDArray[np.int16]:
    return table.codes[:, list(table.variables).index(name)]


def _weights(table: Table) -> Floats:
    return np.ones(len(table)) if table.weights is None else table.weights
