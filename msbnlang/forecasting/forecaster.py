"""A forecast, with its intervals, its reasons and what to beware of."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from msbnlang import limits
from msbnlang.diagnostics import InputError, counted, recording_warnings
from msbnlang.forecasting.chain import Chain, Question
from msbnlang.forecasting.fleet import Fleet, fleet_of
from msbnlang.forecasting.outlook import Run, run
from msbnlang.forecasting.projection import Outlook
from msbnlang.forecasting.reasons import reasons_of
from msbnlang.inference.numbered import Floats
from msbnlang.model.answer import observed_state
from msbnlang.model.chances import percent
from msbnlang.model.forecast import AssetRisk, Forecast, Point
from msbnlang.model.gates import on_state
from msbnlang.model.network import Network
from msbnlang.model.phrases import in_words
from msbnlang.model.replicates import Interval, left_outside, replicates_of, rests_on_records
from msbnlang.model.table import Table
from msbnlang.model.variable import Variable
from msbnlang.parallel import parallel_map

_BATCHES = 8
"""Of a simulation. They are independent, so their spread gives its error."""


def forecast_failure(
    network: Network, question: Question, history: Table | None, bootstrap: int | None, seed: int
) -> Forecast:
    fleet = fleet_of(history, network.timeline)
    chain = Chain(network, question, fleet)
    first = run(chain, [seed, 0])
    outlook, error = _for_lives(chain, first.outlook), None
    if first.is_sample:
        job = partial(_batch, chain.before, question, fleet)
        others = parallel_map(job, [(seed, n) for n in range(1, _BATCHES)], "Simulating")
        batches = [np.array(parts) for parts in zip(outlook, *filter(None, others), strict=True)]
        outlook = Outlook(*(parts.mean(axis=0) for parts in batches))
        error = max(float(p.std(axis=0, ddof=1).max()) for p in batches) / math.sqrt(_BATCHES)
        # A failure that was never drawn may yet occur.
        error = max(error, 1 / (_BATCHES * first.draws)) if first.draws else error
    again = _replicates(network, question, fleet, bootstrap, seed)
    probability, ever, by_asset = (
        _intervals(estimate, [each[at] for each in again]) for at, estimate in enumerate(outlook)
    )
    steps = range(1, question.steps + 1)
    curve = map(
        Point, steps, outlook.probability.tolist(), outlook.ever.tolist(), probability, ever
    )
    expected = np.array([[_expected(chain, each)] for each in (outlook, *again)])
    assets = None
    if history is not None:
        risks = map(
            AssetRisk, fleet.labels, outlook.by_asset.tolist(), by_asset, reasons_of(chain, first)
        )
        assets = tuple(sorted(risks, key=lambda risk: -risk.ever))
    past_record, beyond = _past_record(chain)
    return Forecast(
        failure=dict(question.failure),
        words=" and ".join(_in_words(network.variables[n], s) for n, s in question.failure.items()),
        given=dict(question.given),
        do=dict(question.do),
        every=chain.timeline.every or (fleet.every.words if fleet.every else None),
        curve=tuple(curve),
        expected_failures=float(expected[0, 0]),
        expected_interval=_intervals(expected[0], list(expected[1:]))[0],
        assets=assets,
        ends_life=_ends_life(chain),
        replicates=len(again),
        standard_error=error,
        past_record=past_record,
        notes=(*beyond, *_notes(chain, first, error)),
    )


def _in_words(variable: Variable, state: str) -> str:
    earlier = f" {counted(variable.lag, 'step')} before" * bool(variable.lag)
    return in_words(variable, state) + earlier


def _ends_life(chain: Chain) -> bool:
    name = chain.timeline.failed or ""
    failure = chain.question.failure
    return name in failure and failure[name] == on_state(chain.variable(name))


def _for_lives(chain: Chain, outlook: Outlook) -> Outlook:
    """Where a failure ends the life, a step's probability is that of those still running."""
    if not _ends_life(chain):
        return outlook
    before = np.append(0.0, outlook.ever[:-1])
    hazard = outlook.probability.copy()
    np.divide(outlook.ever - before, 1 - before, out=hazard, where=before < 1 - 1e-6)
    return outlook._replace(probability=hazard.clip(0, 1))


def _expected(chain: Chain, outlook: Outlook) -> float:
    each = outlook.ever[-1] if _ends_life(chain) else math.fsum(outlook.probability)
    return float(each * chain.fleet.sizes.sum())


def _batch(
    network: Network, question: Question, fleet: Fleet, seed: Sequence[int]
) -> Outlook | None:
    """None if what is `given` is impossible here. The forecast itself has given any warnings."""
    with recording_warnings():
        try:
            chain = Chain(network, question, fleet)
            return _for_lives(chain, run(chain, seed).outlook)
        except InputError:
            return None


def _replicates(
    network: Network, question: Question, fleet: Fleet, count: int | None, seed: int
) -> list[Outlook]:
    if count == 0 or not rests_on_records(network):
        return []
    cells = (count or 40) * (len(fleet) + 2 * question.steps)
    limits.ANSWER_CELLS.enforce(cells, "the intervals", "lower `bootstrap`")
    replicates = list(enumerate(replicates_of(network, count, seed), start=_BATCHES))
    job = partial(_replicate, network.variables, question, fleet, seed)
    return [found for found in parallel_map(job, replicates, "Intervals") if found]


def _replicate(
    variables: Mapping[str, Variable],
    question: Question,
    fleet: Fleet,
    seed: int,
    replicate: tuple[int, Network],
) -> Outlook | None:
    number, network = replicate

    def restated(findings: Mapping[str, Any]) -> dict[str, Any]:
        own = network.variables
        return {n: _restated(v, variables[n], own[n]) for n, v in findings.items() if n in own}

    failure, given, do = map(restated, (question.failure, question.given, question.do))
    return _batch(network, Question(failure, question.steps, given, do), fleet, (seed, number))


def _restated(value: Any, variable: Variable, other: Variable) -> Any:
    """A state of a measured variable, in a replicate that has learned other cuts."""
    if variable.states == other.states or not other.takes_readings:
        return value
    if isinstance(value, Mapping):
        chances = dict.fromkeys(other.states, 0.0)
        for state, chance in value.items():
            chances[_restated(state, variable, other)] += chance
        return chances
    if value not in variable.states:
        return value
    at, cuts = variable.states.index(value), variable.cuts or (0.0,)
    low, high = (cuts[0], *cuts)[at], (*cuts, cuts[-1])[at]
    return observed_state(other, (low + high) / 2 if at else math.nextafter(high, -math.inf))


def _intervals(estimates: Floats, replicates: Sequence[Floats]) -> Sequence[Interval | None]:
    """As `replicates.interval`, for many estimates at once."""
    if not replicates:
        return [None] * len(estimates)
    ordered, outside = np.sort(replicates, axis=0), left_outside(len(replicates))
    lows, highs = (
        np.minimum(ordered[outside], estimates),
        np.maximum(ordered[-1 - outside], estimates),
    )
    return list(zip(lows.tolist(), highs.tolist(), strict=True))


def _past_record(chain: Chain) -> tuple[int | None, list[str]]:
    """The first step that reaches past the ages on record, and a note on it."""
    timeline, given = chain.timeline, chain.question.given
    age, oldest = timeline.age or "", timeline.oldest
    if oldest is None or not timeline.age_step or age in chain.question.do:
        return None, []
    ages = chain.fleet.present.readings.get(age, np.full(len(chain.fleet), np.nan))
    if age in given:
        variable = chain.variable(age)
        lows = dict(zip(variable.states, (0, *variable.cuts), strict=True))
        ages = np.full_like(ages, lows[given[age]] if given[age] in lows else float(given[age]))
    # An age that nobody knows is at least 0.
    within = np.floor((oldest - np.nan_to_num(ages)) / timeline.age_step + 1e-6).clip(0)
    if not (beyond := within < chain.question.steps).any():
        return None, []
    step = int(within.min()) + 1
    who = f"{beyond.sum():,} of the {len(ages):,} assets will run" if len(ages) > 1 else "it runs"
    when = f"{'the first in' if beyond.sum() > 1 else 'in'} step {step:,}"
    return step, [
        f"{who} past the ages on record (up to {round(oldest, 1):,.12g}), {when}: "
        "the network knows nothing of further wear"
    ]


def _notes(chain: Chain, first: Run, error: float | None) -> Iterator[str]:
    timeline = chain.timeline
    if timeline.age in chain.known and timeline.age not in chain.inputs:
        yield f"`{timeline.age}` plays no part: the network shows no effect of it on the failure"
    if error is not None:
        yield (
            "too wide to follow exactly, so it was simulated: no chance has a standard error "
            f"above {percent(error)}"
        )
    if first.passed_over:
        yield f"passed over {counted(first.passed_over, 'past row')} that the network rules out"
