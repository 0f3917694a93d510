"""A forecast, with its intervals, its reasons and what to beware of."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from msbnlang import limits
from msbnlang.arrays import Floats
from msbnlang.diagnostics import InputError, counted, recording_warnings
from msbnlang.forecasting.chain import Chain, Question
from msbnlang.forecasting.fleet import Fleet, fleet_of
from msbnlang.forecasting.outlook import ChainRun, run
from msbnlang.forecasting.projection import Outlook
from msbnlang.forecasting.reasons import reasons_of
from msbnlang.model.evidence import Finding
from msbnlang.model.gates import on_state
from msbnlang.model.network import Network
from msbnlang.model.results.forecast import AssetRisk, Forecast, ForecastPoint
from msbnlang.model.table import Table
from msbnlang.model.text.chances import percent
from msbnlang.model.text.matching import plain_number
from msbnlang.model.text.phrases import in_words
from msbnlang.model.uncertainty.intervals import CHANCE, Interval, intervals
from msbnlang.model.uncertainty.replicates import map_replicates, replicates_of, rests_on_records
from msbnlang.model.uncertainty.restatement import Restatement
from msbnlang.model.variable import Variable
from msbnlang.parallel import parallel_map

_BATCHES = 8
"""Of a simulation. They are independent, so their spread gives its error."""


def forecast_failure(
    network: Network,
    failure: Mapping[str, str],
    steps: int,
    history: Table | None,
    given: Mapping[str, str],
    do: Mapping[str, Finding],
    bootstrap: int | None,
    seed: int,
) -> Forecast:
    question, fleet = Question(failure, steps, given, do), fleet_of(history, network.timeline)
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
    curve = map(
        ForecastPoint,
        range(1, steps + 1),
        outlook.probability.tolist(),
        outlook.ever.tolist(),
        probability,
        ever,
    )
    expected = np.array([[_expected(chain, each)] for each in (outlook, *again)])
    assets = None
    if history is not None:
        risks = map(
            AssetRisk, fleet.labels, outlook.by_asset.tolist(), by_asset, reasons_of(chain, first)
        )
        assets = tuple(sorted(risks, key=lambda risk: -risk.ever))
    past_record, beyond = _past_record(chain, given)
    return Forecast(
        failure=dict(failure),
        words=" and ".join(_in_words(network.variables[n], state) for n, state in failure.items()),
        given=dict(given),
        do=dict(do),
        every=chain.timeline.every or (fleet.every.words if fleet.every else None),
        curve=tuple(curve),
        expected_failures=float(expected[0, 0]),
        expected_interval=_intervals(expected[0], list(expected[1:]), (0, math.inf))[0],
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
    job = partial(_replicate, network, question, fleet, seed)
    return [found for found in map_replicates(job, replicates, network, "Intervals") if found]


def _replicate(
    original: Network, question: Question, fleet: Fleet, seed: int, replicate: tuple[int, Network]
) -> Outlook | None:
    """The question is put in the replicate's own cuts. A reading needs no restating."""
    number, network = replicate
    if not question.failure.keys() <= network.nodes.keys():
        return None
    restatement, given = Restatement(original, network), dict[str, Finding]()
    for name, seen in question.given.items():
        if name in network.nodes:
            is_state = seen in original.variables[name].states and plain_number(str(seen)) is None
            given |= restatement.findings({name: seen}) if is_state else {name: seen}
    do = {n: restatement.imposed(n, held) for n, held in question.do.items() if n in network.nodes}
    restated = Question(restatement.findings(question.failure), question.steps, given, do)
    return _batch(network, restated, fleet, (seed, number))


def _intervals(
    estimates: Floats, replicates: Sequence[Floats], bounds: Interval = CHANCE
) -> Sequence[Interval | None]:
    if not replicates:
        return [None] * len(estimates)
    lows, highs = intervals(estimates, replicates, bounds)
    return list(zip(lows.tolist(), highs.tolist(), strict=True))


def _past_record(chain: Chain, given: Mapping[str, str]) -> tuple[int | None, list[str]]:
    """The first step that reaches past the ages on record, and a note on it."""
    timeline = chain.timeline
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


def _notes(chain: Chain, first: ChainRun, error: float | None) -> Iterator[str]:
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
