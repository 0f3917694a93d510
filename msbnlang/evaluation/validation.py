"""Validation: each learner starts afresh on each fold, and predicts the rows held out."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from msbnlang.arrays import Codes, Flags, Floats, Indices
from msbnlang.diagnostics import counted, recording_warnings, refuse, suggest
from msbnlang.evaluation.scores import HeldOut, scores_of
from msbnlang.evaluation.symptoms import Precedence
from msbnlang.inference.engine import CompiledNetwork
from msbnlang.inference.numbered import ancestral
from msbnlang.model.alignment import aligned
from msbnlang.model.network import Network, Recipe
from msbnlang.model.repeats import without_copies
from msbnlang.model.results.evaluation import Validation
from msbnlang.model.table import MISSING, Table
from msbnlang.model.text.spelling import split_lag
from msbnlang.model.time.series import Series, series_of, spell_time, with_earlier
from msbnlang.model.uncertainty.resampling import (
    blocks_of,
    fold,
    fold_numbers,
    later_folds,
    weights_of,
)
from msbnlang.model.variable import Variable
from msbnlang.parallel import parallel_map

_BASE_RATE = "the share of failures in the records learned from"
_PSEUDO_COUNT = 0.5
"""Keeps the base rate above zero when a fold holds out the only failure."""


@dataclass(frozen=True)
class ValidationDesign:
    target: str
    state: str | None
    inputs: Sequence[str] | Precedence
    """Given a precedence, each fold chooses its own from its training rows."""
    split: str
    folds: int
    seed: int


@dataclass(frozen=True)
class _FoldResult:
    inputs: frozenset[str]
    held_out: Table
    """With the target's column alone."""
    chances: list[Floats]
    """(rows, states) for each learner, and last for the base rate."""


def cross_validate(
    learners: Mapping[str, Recipe], descriptions: Sequence[str], design: ValidationDesign
) -> Validation:
    records, target = without_copies(_common_records(learners)), design.target
    failure = _failure(records, design)
    series, forward = series_of(records), _is_forward(records, design.split)
    numbers = later_folds(records, design.folds) if forward else None
    if numbers is None:
        recorded = weights_of(records)[_column(records, target) != MISSING].sum()
        if recorded < design.folds:
            found = f"`{target}` is recorded in {counted(recorded, 'row')}"
            message = f"{found}, too few for {design.folds} folds"
            raise refuse(message, "ask for fewer `folds`, or choose another `target`")
        if records.times is not None:
            numbers = fold_numbers(records, design.folds, design.seed)
    folds = int(numbers.max()) + 1 if numbers is not None else design.folds
    relearners = [(recipe.data.variables, recipe.repeat) for recipe in learners.values()]
    known = None if isinstance(series, str) else series
    predict = _Predictor(records, known, relearners, design, numbers, forward)
    # Each learner has already said what it had to say about these records.
    with recording_warnings():
        results = [r for r in parallel_map(predict, range(folds), "Validating") if r]
    if not results:
        message = f"`{target}` is not recorded in the later half of the records"
        raise refuse(message, "hold out rows from all times, with `split = random`")
    scored = _joined([result.held_out for result in results])
    sizes = [len(result.held_out) for result in results]
    weights, outcomes = weights_of(scored), scored.codes[:, 0]
    held = HeldOut(
        outcomes, failure, weights, np.arange(len(sizes)).repeat(sizes), blocks_of(scored)
    )
    chances = [np.vstack(each) for each in zip(*(r.chances for r in results), strict=True)]
    *scores, base_rate = (
        scores_of(name, description, each, chances[-1], held)
        for name, description, each in zip(
            [*learners, "base rate"], [*descriptions, _BASE_RATE], chances, strict=True
        )
    )
    places = {name: place for place, name in enumerate(records.variables)}
    used = frozenset().union(*(result.inputs for result in results))
    names = sorted(used, key=lambda name: (places.get(name, len(places)), name))
    always = frozenset.intersection(*(result.inputs for result in results))
    period = None
    if forward and scored.times is not None:
        period = spell_time(scored.times.min()), spell_time(scored.times.max())
    return Validation(
        target,
        inputs=tuple(name for name in names if name in always),
        inputs_in_some_folds=tuple(name for name in names if name not in always),
        folds=folds,
        by_blocks=held.blocks is not None,
        rows_scored=float(weights.sum()),
        learners=tuple(scores),
        base_rate=base_rate,
        state=records.variables[target].states[failure],
        failures=float(weights[outcomes == failure].sum()),
        period=period,
    )


def _failure(records: Table, design: ValidationDesign) -> int:
    """The state that counts as the failure: as named, or else `yes`, or else the rarest."""
    variable = records.variables[design.target]
    if variable.measured:
        message = f"`{variable.name}` has no states to predict, since each fold learns its own cuts"
        raise refuse(message, "declare its states and `cuts`")
    if design.state is not None and design.state not in variable.states:
        message = f"`{design.state}` is no state of `{variable.name}`"
        raise refuse(message, suggest(design.state, variable.states, "states"))
    if (state := design.state or "yes") in variable.states:
        return variable.states.index(state)
    counts = _counts(records, design.target)
    return len(counts) - 1 - int(np.where(counts, counts, np.inf)[::-1].argmin())


def _is_forward(records: Table, split: str) -> bool:
    """The times of life data are ages, which say nothing of what was known when."""
    times = None if records.timeline and records.timeline.failed else records.times
    possible = times is not None and bool(np.fmin.reduce(times) < np.fmax.reduce(times))
    if split == "time" and not possible:
        help = "name their column of dates with `time` in the `data` step"
        raise refuse("these records have no past and future to split", help)
    return possible and split != "random"


def _common_records(learners: Mapping[str, Recipe]) -> Table:
    """One table with every learner's columns, so that all are judged on the same folds."""
    (first, records), *others = ((name, recipe.data) for name, recipe in learners.items())
    for name, table in others:
        if table is records:
            continue
        shared = {n: variable for n, variable in table.variables.items() if n in records.variables}
        ours, theirs = aligned(records, shared), aligned(table, shared)
        if not (
            all(variable.states == records.variables[n].states for n, variable in shared.items())
            and np.array_equal(ours.codes, theirs.codes)
            and np.array_equal(weights_of(table), weights_of(records))
            and all(
                np.array_equal(ours.readings[n], theirs.readings[n], equal_nan=True)
                for n in ours.readings.keys() & theirs.readings.keys()
            )
        ):
            message = f"`{first}` and `{name}` were learned from different records"
            raise refuse(message, "give them the same `data`, or validate each in its own step")
        extra = {n: variable for n, variable in table.variables.items() if n not in shared}
        records = replace(
            table if records.times is None and records.assets is None else records,
            variables={**records.variables, **extra},
            codes=np.hstack([records.codes, aligned(table, extra).codes]),
            readings={**table.readings, **records.readings},
            audit=None,
        )
    return records


@dataclass(frozen=True)
class _Predictor:
    records: Table
    series: Series | None
    learners: Sequence[tuple[Mapping[str, Variable], Callable[[Table], Network]]]
    design: ValidationDesign
    numbers: Indices | None
    """Each row's fold, if the rows have times."""
    forward: bool

    def __call__(self, index: int) -> _FoldResult | None:
        target, source = self.design.target, self.records
        if self.numbers is None:
            training, source = fold(source, self.design.folds, self.design.seed, index)
            rows = _column(source, target) != MISSING
        else:
            rows = (self.numbers == index) & (_column(source, target) != MISSING)
            earlier = self.numbers != index
            if self.forward and source.times is not None:
                earlier = source.times < source.times[~earlier].min()
            training = source.take(earlier)
        if not weights_of(source)[rows].any():
            return None
        networks = [repeat(aligned(training, variables)) for variables, repeat in self.learners]
        inputs = self._inputs(networks)
        chances = [self._predict(network, source, rows, inputs) for network in networks]
        shares = _counts(training, target) + _PSEUDO_COUNT
        chances.append(np.tile(shares / shares.sum(), (int(rows.sum()), 1)))
        held_out = aligned(replace(source, origin=None), {target: source.variables[target]})
        return _FoldResult(inputs, held_out.take(rows), chances)

    def _inputs(self, networks: Sequence[Network]) -> frozenset[str]:
        """A variable stands for itself at every lag. By default, all the past is known."""
        if not isinstance(self.design.inputs, Precedence):
            return frozenset(self.design.inputs)
        shown = [v for network in networks for v in network.variables.values() if not v.hidden]
        present = (item.name for item in shown if not (item.lag or item.context))
        inputs = self.design.inputs.inputs(present, networks)
        return inputs | {item.name for item in shown if item.lag and item.of not in inputs}

    def _predict(
        self, network: Network, source: Table, rows: Flags, inputs: frozenset[str]
    ) -> Floats:
        """(rows, states). Inputs that the network holds impossible tell it nothing."""
        target = self.design.target
        given = {
            name
            for name, item in network.variables.items()
            if name in inputs or item.context or split_lag(name)[0] in inputs
        }
        network = ancestral(network, [target, *(name for name in network.nodes if name in given)])
        if any(item.lag for item in network.variables.values()):
            codes = with_earlier(source, network.variables, self.series).codes[rows]
        else:
            codes = aligned(source.take(rows), network.variables).codes
        codes = np.where([name in given for name in network.nodes], codes, MISSING)
        compiled = CompiledNetwork(network)
        log_likelihoods, marginals = compiled.case_marginals(codes, [target])
        possible = np.isfinite(log_likelihoods)[:, None]
        return np.where(possible, marginals[target], compiled.marginals([target])[target])


def _joined(parts: Sequence[Table]) -> Table:
    """Their rows together, without readings."""
    first = parts[0]
    return replace(
        first,
        codes=np.vstack([part.codes for part in parts]),
        weights=np.concatenate([weights_of(part) for part in parts]),
        readings={},
        times=None if first.times is None else np.concatenate([part.times for part in parts]),
        assets=None if first.assets is None else np.concatenate([part.assets for part in parts]),
    )


def _counts(table: Table, name: str) -> Floats:
    states = len(table.variables[name].states)
    counts = np.bincount(_column(table, name) - MISSING, weights_of(table), states + 1)
    return counts[1:].astype(np.float64)


def _column(table: Table, name: str) -> Codes:
    return table.codes[:, list(table.variables).index(name)]
