"""How far the records let us trust an assessment: intervals and the stability of ranks."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from msbnlang.diagnostics import recording_warnings
from msbnlang.inference.junction.forest import TooWide
from msbnlang.model.evidence import Evidence
from msbnlang.model.network import Network
from msbnlang.model.results.assessment import Assessment, Driver, Fix, Uncertainty
from msbnlang.model.uncertainty.intervals import CHANCE, LEVEL, Interval, interval
from msbnlang.model.uncertainty.replicates import map_replicates, replicates_of
from msbnlang.model.uncertainty.restatement import Restatement
from msbnlang.reliability.evidence import false_causes
from msbnlang.reliability.importance import Effects, effects_in
from msbnlang.reliability.steady import with_memory

_BOUNDS = {
    "birnbaum": (-1.0, 1.0),
    "fussell_vesely": (-math.inf, 1.0),
    "raw": (0.0, math.inf),
    "rrw": (0.0, math.inf),
    "if_present": CHANCE,
    "if_absent": CHANCE,
}
_MOST_HELD = 8
"""Each cause in a dynamic network costs a long-run solution for each state and replicate."""


def with_intervals(
    result: Assessment, network: Network, count: int | None, seed: int
) -> Assessment:
    names = list(dict.fromkeys(driver.variable for driver in result.drivers))
    lasting = with_memory(network)
    skipped = [name for name in names if name in lasting][_MOST_HELD:]
    asked = {*names, *result.given}.difference(skipped)
    restatements = [Restatement(network, each) for each in replicates_of(network, count, seed)]
    questions = [
        (r.replicate, r.findings(result.failure), r.findings(result.given)) for r in restatements
    ]
    # The network itself has given any warnings.
    with recording_warnings():
        found = map_replicates(partial(_effects, asked), questions, network, "Assessing resamples")
    idle = false_causes(network, result.failure)
    replicates = [effects.restated(network).without(idle) for effects in found if effects]
    if not replicates:
        return replace(result, digits=2, notes=(*result.notes, "No resample could be assessed."))
    spread = interval(result.probability, (each.probability for each in replicates), CHANCE)
    rankings = [sorted(map(_standing, each.drivers())) for each in replicates]
    drivers = [
        _with_spread(driver, result.drivers, replicates, rankings)
        if driver.variable in asked
        else driver
        for driver in result.drivers
    ]
    method = "bootstrap" if network.recipe else "tables"
    return replace(
        result,
        interval=spread,
        digits=_digits(result.probability, spread),
        drivers=tuple(drivers),
        fixes=tuple(_fix_spread(f, replicates) if f.variable in asked else f for f in result.fixes),
        uncertainty=Uncertainty(method, len(replicates), LEVEL),
    )


def _effects(
    names: Collection[str], question: tuple[Network, Evidence, Evidence]
) -> Effects | None:
    """None if they cannot be found."""
    with suppress(TooWide):
        return effects_in(*question, names)
    return None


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
    best, worst = interval(own_rank, ranks, (1, max(len(drivers), *ranks)))
    return replace(
        driver,
        intervals={
            name: _spread(getattr(driver, name), [getattr(each, name) for each in again], bounds)
            for name, bounds in _BOUNDS.items()
        },
        rank_interval=(round(best), round(worst)),
        rank_stability=sum(rank <= own_rank for rank in ranks) / len(ranks),
    )


def _spread(estimate: float, values: Sequence[float], bounds: Interval) -> Interval:
    """A few replicates give a wide interval, but no sign of an effect that none of them shows."""
    least, most = bounds
    return interval(estimate, values, (max(least, min(0, estimate, *values)), most))


def _fix_spread(fix: Fix, replicates: Sequence[Effects]) -> Fix:
    again = [found for each in replicates if (found := each.fix(fix.variable, fix.state))]
    reductions = [each.reduction for each in again]
    return (
        replace(fix, interval=_spread(fix.reduction, reductions, _BOUNDS["fussell_vesely"]))
        if again
        else fix
    )


def _digits(estimate: float, spread: Interval) -> int:
    """Up to the first digit that the interval leaves in doubt; from two to four."""
    margin = (spread[1] - spread[0]) / 2
    if not (margin and estimate):
        return 4
    return min(max(math.floor(math.log10(estimate)) - math.floor(math.log10(margin)) + 1, 2), 4)
