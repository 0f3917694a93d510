"""Parameter EM (Lauritzen, 1995): the tables of one structure, from rows with holes."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from msbnlang import progress
from msbnlang.arrays import Flags, Floats
from msbnlang.learning import tuning
from msbnlang.learning.parameters.enumeration import count_seen
from msbnlang.learning.parameters.expectation import Expectation
from msbnlang.learning.parameters.observations import Observations
from msbnlang.learning.parameters.smoothing import TablePrior
from msbnlang.learning.problem.layout import TableLayout, lengths

_MOST_STEPS = 1000
_LEAST_WORK, _WORK_PER_CELL = 2e8, 1e4
"""What one run of EM with hidden variables may visit, for each cell of the records."""
_LEAST_KEPT = 0.25
"""The share of a count that extrapolation must leave, so that none turns negative."""


class EmStep(NamedTuple):
    counts: Floats
    objective: float
    """The log-likelihood, plus the log prior, of the tables that gave the counts."""
    least_gain: float
    """What the tables from these counts add to that, at the least."""


def fitted_counts(
    data: Observations,
    prior: TablePrior,
    start: Floats | None,
    tolerance: float,
    random: np.random.Generator,
    after_search: bool = False,
) -> tuple[Floats, Expectation | None]:
    """The expected counts at which EM settles and, if there are holes, the E-step."""
    layout = prior.layout
    if not data.rows.has_holes:
        return count_seen(layout, data.rows), None
    latent = data.rows.unseen & ~data.domain.gated & (lengths(layout.families.membership_start) > 1)
    most_work = tuning.MOST_WORK_AFTER_SEARCH if after_search else tuning.MOST_WORK
    if (latent | data.domain.gated).any():
        most_work = tuning.MOST_WORK_IF_UNSEEN
    expectation = Expectation(layout, data.rows, most_work, random)
    affordable = affordable_steps(data, expectation)
    sampled_steps = tuning.SAMPLED_STEPS_AFTER_SEARCH if after_search else tuning.SAMPLED_STEPS
    most_steps = affordable if expectation.exact else sampled_steps
    counts = count_seen(layout, data.rows) if start is None else start
    if latent.any():
        # EM crosses long plateaus here.
        tolerance = min(tolerance, tuning.FINE_TOLERANCE)
        if start is None:
            trials = min(tuning.RANDOM_STARTS, affordable // tuning.TRIAL_STEPS)
            counts = _best_guess(
                expectation, prior, counts, _cells_of(layout, latent), trials, random
            )
    return converge(expectation, prior, counts, tolerance, most_steps), expectation


def affordable_steps(data: Observations, expectation: Expectation) -> int:
    """With a hidden variable of many states, EM converges slowly, and each step is costly."""
    if not (data.rows.unseen & ~data.domain.gated).any():
        return _MOST_STEPS
    budget = max(_LEAST_WORK, _WORK_PER_CELL * data.rows.columns.size)
    return int(np.clip(budget / (expectation.work + 1), tuning.TRIAL_STEPS, _MOST_STEPS))


def converge(
    expectation: Expectation,
    prior: TablePrior,
    counts: Floats,
    tolerance: float,
    most_steps: int,
) -> Floats:
    """The expected counts once a step's guaranteed gain is under `tolerance` of the objective."""
    later: deque[Floats] = deque(maxlen=1 if expectation.exact else most_steps // 2)
    for step in progress.track(islice(em_steps(expectation, prior, counts), most_steps), "Fitting"):
        if step.least_gain <= tolerance * abs(step.objective):
            return step.counts
        later.append(step.counts)
    # Sampling's own noise can keep the gain up; a mean has less of it.
    return np.asarray(np.mean(later, axis=0))


def em_steps(expectation: Expectation, prior: TablePrior, counts: Floats) -> Iterator[EmStep]:
    """If exact, with Anderson acceleration. An extrapolation that loses is taken back."""
    log_tables, last, last_move = prior.log_tables(counts), None, None
    while True:
        expected, log_likelihood = expectation.expect(log_tables)
        objective = log_likelihood + prior.log_density(log_tables)
        if last and counts is not last.counts and objective < last.objective:
            counts, log_tables, last_move = last.counts, prior.log_tables(last.counts), None
            continue
        better = prior.log_tables(expected)
        least_gain = ((expected + prior.pseudo_counts) * (better - log_tables)).sum()
        yield (step := EmStep(expected, objective, float(least_gain)))
        move, counts, log_tables = expected - counts, expected, better
        if expectation.exact and last and last_move is not None:
            counts = _extrapolated(last.counts, last_move, expected, move)
            log_tables = prior.log_tables(counts)
        last, last_move = step, move


def _extrapolated(last_counts: Floats, last_move: Floats, counts: Floats, move: Floats) -> Floats:
    """The fixed point that the last two moves suggest: Anderson acceleration (1965) of depth 1."""
    shrinkage = last_move - move
    weighted = shrinkage / (counts + 1)
    reach = (weighted * move).sum() / ((weighted * shrinkage).sum() + 1e-300)
    return np.maximum(counts + max(reach, 0) * (counts - last_counts), counts * _LEAST_KEPT)


def _cells_of(layout: TableLayout, variables: Flags) -> Flags:
    """Those of the families that have any of these variables."""
    families = layout.families
    touched = np.logical_or.reduceat(variables[families.members], families.member_start[:-1])
    return touched.repeat(layout.table_cells)


def _best_guess(
    expectation: Expectation,
    prior: TablePrior,
    seen: Floats,
    guessed: Flags,
    trials: int,
    random: np.random.Generator,
) -> Floats:
    """The best of a few short runs from random counts, which break a hidden variable's symmetry."""

    def trial() -> EmStep:
        guess = prior.pseudo_counts * random.exponential(size=len(seen)) * guessed
        *_, last = islice(em_steps(expectation, prior, seen + guess), tuning.TRIAL_STEPS)
        return last

    return max((trial() for _ in range(trials)), key=lambda last: last.objective).counts
