"""How far the records let us trust an assessment: intervals and the stability of ranks.

Each replicate is learned from a resample, and then has its tables drawn from their posterior: a
bagged posterior (Huggins and Miller, "Robust inference and model criticism using bagged
posteriors", 2019). Resampling alone never shows a failure in a table row where none was recorded.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest

import numpy as np

from msbnlang.inference.forest import TooWide
from msbnlang.inference.numbered import ancestral
from msbnlang.model.assessment import MEASURES, Assessment, Driver, Fix, Interval, Uncertainty
from msbnlang.model.network import Network, Recipe
from msbnlang.model.resampling import bootstrap_sample
from msbnlang.parallel import parallel_map
from msbnlang.reliability.importance import Effects, effects_of, with_observed_causes
from msbnlang.reliability.solvers import States, solver_for

LEVEL = 0.9
_USUAL_REPLICATES = 40
_FEWEST_REPLICATES = 20
_MANY_CELLS = 100_000


def rests_on_records(network: Network) -> bool:
    return bool(network.recipe) or any(n.support is not None for n in network.nodes.values())


def with_intervals(
    result: Assessment, network: Network, count: int | None, seed: int
) -> Assessment:
    """With no `count`, the learner's own replicates serve, if there are enough of them."""
    recipe = network.recipe
    ready = recipe.replicates if recipe else ()
    is_slow = recipe and recipe.data.codes.size > _MANY_CELLS
    count = count or max(len(ready), _FEWEST_REPLICATES if is_slow else _USUAL_REPLICATES)
    sources = list(zip_longest(range(count), ready[:count]))
    bare = replace(network, learning=None, recipe=recipe and replace(recipe, replicates=()))
    job = partial(_replicate, bare, result.failure, result.given, seed)
    replicates = [found for found in parallel_map(job, sources, "Bootstrap") if found]
    if not replicates:
        return replace(result, digits=2, notes=(*result.notes, "No resample could be assessed."))
    interval = _interval(result.probability, (each.probability for each, _ in replicates))
    rankings = [sorted(map(_standing, each.drivers())) for each, _ in replicates]
    drivers = [
        _with_spread(driver, result.drivers, [each for each, _ in replicates], rankings)
        for driver in result.drivers
    ]
    return replace(
        result,
        interval=interval,
        digits=_digits(result.probability, interval),
        drivers=tuple(drivers),
        fixes=tuple(_fix_spread(fix, [each for _, each in replicates]) for fix in result.fixes),
        uncertainty=Uncertainty("bootstrap" if recipe else "tables", len(replicates), LEVEL),
    )


def _replicate(
    network: Network, failure: States, given: States, seed: int, source: tuple[int, Network | None]
) -> tuple[Effects, Effects] | None:
    """Its effects, without and with the observed causes. None if they cannot be found."""
    (number, learned), recipe = source, network.recipe
    if learned is None:
        learned = (
            _relearned(recipe, [seed, number]) if recipe else _redrawn(network, [seed, number])
        )
    drawn = _redrawn(learned, [seed, number, 1])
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


def _relearned(recipe: Recipe, seed: Sequence[int]) -> Network:
    return recipe.repeat(bootstrap_sample(recipe.data, seed))


def _redrawn(network: Network, seed: Sequence[int]) -> Network:
    """Each row of each table from a Dirichlet as sharp as the records behind it, plus one."""
    random, nodes = np.random.default_rng(seed), dict(network.nodes)
    for name, node in sorted(nodes.items()):
        if node.support is not None and node.table is not None:
            draws = random.gamma(node.table * (node.support[:, None] + 1))
            # A draw that underflows must not rule out what the table allows.
            draws += 1e-12 * node.table
            nodes[name] = replace(node, table=draws / draws.sum(axis=1, keepdims=True))
    return replace(network, nodes=nodes)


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
    best, worst = _interval(own_rank, ranks)
    return replace(
        driver,
        intervals={
            name: _interval(getattr(driver, name), (getattr(each, name) for each in again))
            for name in (*MEASURES, "if_present", "if_absent")
        },
        rank_interval=(int(best), int(worst)),
        rank_stability=sum(rank <= own_rank for rank in ranks) / len(ranks),
    )


def _fix_spread(fix: Fix, replicates: Sequence[Effects]) -> Fix:
    again = [found for each in replicates if (found := each.fix(fix.variable, fix.state))]
    reductions = [each.reduction for each in again]
    return replace(fix, interval=_interval(fix.reduction, reductions)) if again else fix


def _interval(estimate: float, replicates: Iterable[float]) -> Interval:
    """Percentiles by rank, which infinite values do not upset, widened to hold the estimate."""
    ordered = sorted(replicates)
    outside = max(round((len(ordered) + 1) * (1 - LEVEL) / 2) - 1, 0)
    return min(ordered[outside], estimate), max(ordered[-1 - outside], estimate)


def _digits(estimate: float, interval: Interval) -> int:
    """Up to the first digit that the interval leaves in doubt; from two to four."""
    margin = (interval[1] - interval[0]) / 2
    if not (margin and estimate):
        return 4
    return min(max(math.floor(math.log10(estimate)) - math.floor(math.log10(margin)) + 1, 2), 4)
