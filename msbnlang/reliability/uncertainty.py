"""How far the records let us trust an assessment: intervals and the stability of ranks."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from msbnlang.inference.forest import TooWide
from msbnlang.inference.numbered import ancestral
from msbnlang.inference.solvers import States, solver_for
from msbnlang.model.assessment import MEASURES, Assessment, Driver, Fix, Interval, Uncertainty
from msbnlang.model.network import Network
from msbnlang.model.replicates import LEVEL, interval, replicates_of
from msbnlang.parallel import parallel_map
from msbnlang.reliability.importance import Effects, effects_of, with_observed_causes


def with_intervals(
    result: Assessment, network: Network, count: int | None, seed: int
) -> Assessment:
    job = partial(_effects, result.failure, result.given)
    drawn = replicates_of(network, count, seed)
    replicates = [found for found in parallel_map(job, drawn, "Assessing resamples") if found]
    if not replicates:
        return replace(result, digits=2, notes=(*result.notes, "No resample could be assessed."))
    spread = interval(result.probability, (each.probability for each, _ in replicates))
    rankings = [sorted(map(_standing, each.drivers())) for each, _ in replicates]
    drivers = [
        _with_spread(driver, result.drivers, [each for each, _ in replicates], rankings)
        for driver in result.drivers
    ]
    return replace(
        result,
        interval=spread,
        digits=_digits(result.probability, spread),
        drivers=tuple(drivers),
        fixes=tuple(_fix_spread(fix, [each for _, each in replicates]) for fix in result.fixes),
        uncertainty=Uncertainty(
            "bootstrap" if network.recipe else "tables", len(replicates), LEVEL
        ),
    )


def _effects(failure: States, given: States, drawn: Network) -> tuple[Effects, Effects] | None:
    """A replicate's, without and with the observed causes. None if they cannot be found."""
    relevant = ancestral(drawn, [*failure, *given])
    try:
        solver = solver_for(relevant)
    except TooWide:
        return None
    if solver.log_evidence(given) == -math.inf:
        return None
    # The whole network names the states of variables that are no causes here.
    effects = replace(effects_of(relevant, solver, failure, given), network=drawn)
    return effects, with_observed_causes(effects, solver, failure, given)


def _standing(driver: Driver) -> tuple[float, float]:
    return -driver.fussell_vesely, -driver.birnbaum


def _rank(driver: Driver, ranking: Sequence[tuple[float, float]]) -> int:
    return bisect_left(ranking, _standing(driver)) + 1


def _with_spread(
    driver: Driver,
    drivers: Sequence[Driver],
    replicates: Sequence[Effects],
    rankings: Sequence[Sequence[tuple[float, float]]],
) -> Driver:
    again, ranks = [], []
    for effects, ranking in zip(replicates, rankings, strict=True):
        if found := effects.driver(driver.variable, driver.state):
            again.append(found)
            # Where it has no effect it comes last, however few the causes are there.
            ranks.append(_rank(found, ranking) if found.birnbaum > 0 else max(len(drivers), 2))
    if not again:
        return driver
    own_rank = bisect_left(drivers, _standing(driver), key=_standing) + 1
    best, worst = interval(own_rank, ranks)
    return replace(
        driver,
        intervals={
            name: interval(getattr(driver, name), (getattr(each, name) for each in again))
            for name in (*MEASURES, "if_present", "if_absent")
        },
        rank_interval=(int(best), int(worst)),
        rank_stability=sum(rank <= own_rank for rank in ranks) / len(ranks),
    )


def _fix_spread(fix: Fix, replicates: Sequence[Effects]) -> Fix:
    again = [found for each in replicates if (found := each.fix(fix.variable, fix.state))]
    reductions = [each.reduction for each in again]
    return replace(fix, interval=interval(fix.reduction, reductions)) if again else fix


def _digits(estimate: float, spread: Interval) -> int:
    """Up to the first digit that the interval leaves in doubt; from two to four."""
    margin = (spread[1] - spread[0]) / 2
    if not (margin and estimate):
        return 4
    return min(max(math.floor(math.log10(estimate)) - math.floor(math.log10(margin)) + 1, 2), 4)
