"""Parameter EM: the tables of one structure, from rows with holes."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from msbnlang import progress
from msbnlang.learning.arrays import Floats
from msbnlang.learning.enumeration import count_seen
from msbnlang.learning.expectation import Expectation
from msbnlang.learning.layout import Layout, lengths
from msbnlang.learning.smoothing import Smoothing, TablePrior

_MOST_STEPS = 1000
_LEAST_KEPT = 0.25
"""The share of a count that a leap must leave."""
_SAMPLED_STEPS, _SAMPLED_STEPS_IN_A_SEARCH = 16, 6
_MOST_WORK, _MOST_WORK_IN_A_SEARCH = 2e8, 5e6
"""In cells that exact inference may visit in one step."""
_MOST_WORK_IF_UNSEEN = 2e9
"""Sampling mixes badly through gates and hidden variables, so there exactness is worth a wait."""
_LATENT_TOLERANCE = 1e-6
"""With hidden variables, EM crosses long plateaus."""
_RANDOM_STARTS = 6
_TRIAL_STEPS = 20


class Step(NamedTuple):
    counts: Floats
    objective: float
    """The log-likelihood, plus the log prior, of the tables that gave the counts."""
    promise: float
    """What the tables from these counts add to that, at the least."""


class ParameterEM:
    def __init__(
        self,
        layout: Layout,
        smoothing: Smoothing,
        random: np.random.Generator,
        searching: bool = False,
    ) -> None:
        rows, gated = smoothing.rows, smoothing.frame.gated
        self.layout, self.prior = layout, smoothing.prior(layout)
        self._rows, self._random = rows, random
        self._sampled_steps = _SAMPLED_STEPS_IN_A_SEARCH if searching else _SAMPLED_STEPS
        self._latent = rows.unseen & ~gated & (lengths(layout.families.membership_start) > 1)
        most_work = _MOST_WORK_IN_A_SEARCH if searching else _MOST_WORK
        if (self._latent | gated).any():
            most_work = _MOST_WORK_IF_UNSEEN
        self._expectation = Expectation(layout, rows, most_work, random) if rows.has_holes else None

    @property
    def exact(self) -> bool:
        return self._expectation is None or self._expectation.exact

    def first_counts(self) -> Floats:
        """The families seen whole and, around a variable never seen, the best of a few guesses."""
        seen = count_seen(self.layout, self._rows)
        if not self._latent.any():
            return seen
        families = self.layout.families
        has_latent = np.logical_or.reduceat(
            self._latent[families.members], families.member_start[:-1]
        )
        guessed = has_latent.repeat(self.layout.table_cells)

        def trial() -> Step:
            guess = self.prior.pseudo_counts * self._random.exponential(size=len(seen)) * guessed
            *_, last = islice(self.steps(seen + guess, self.prior), _TRIAL_STEPS)
            return last

        return max((trial() for _ in range(_RANDOM_STARTS)), key=lambda last: last.objective).counts

    def steps(self, counts: Floats, prior: TablePrior) -> Iterator[Step]:
        """Each exact step leaps on from the last two. A leap that loses is taken back."""
        log_tables, last, last_move = prior.log_tables(counts), None, None
        while True:
            expected, log_likelihood = self._expect(counts, log_tables)
            objective = log_likelihood + prior.log_density(log_tables)
            if last and counts is not last.counts and objective < last.objective:
                counts, log_tables, last_move = last.counts, prior.log_tables(last.counts), None
                continue
            better = prior.log_tables(expected)
            promise = ((expected + prior.pseudo_counts) * (better - log_tables)).sum()
            yield (step := Step(expected, objective, float(promise)))
            move, counts, log_tables = expected - counts, expected, better
            if self.exact and last and last_move is not None:
                counts = _leap(last.counts, last_move, expected, move)
                log_tables = prior.log_tables(counts)
            last, last_move = step, move

    def _expect(self, counts: Floats, log_tables: Floats) -> tuple[Floats, float]:
        if self._expectation:
            return self._expectation.expect(log_tables)
        return counts, float((counts * log_tables).sum())

    def converge(self, counts: Floats, tolerance: float, prior: TablePrior | None = None) -> Floats:
        """The expected counts once a step promises less than `tolerance` of the objective."""
        if not self._expectation:
            return count_seen(self.layout, self._rows)
        if self._latent.any():
            tolerance = min(tolerance, _LATENT_TOLERANCE)
        most = _MOST_STEPS if self.exact else self._sampled_steps
        later: deque[Floats] = deque(maxlen=1 if self.exact else most // 2)
        for step in progress.track(
            islice(self.steps(counts, prior or self.prior), most), "Fitting"
        ):
            if step.promise <= tolerance * abs(step.objective):
                return step.counts
            later.append(step.counts)
        # Sampling's own noise can keep the promise up; a mean has less of it.
        return np.asarray(np.mean(later, axis=0))


def _leap(last_counts: Floats, last_move: Floats, counts: Floats, move: Floats) -> Floats:
    """To where the moves would die out, as they are shrinking now (Anderson, 1965)."""
    shrinkage = last_move - move
    weighted = shrinkage / (counts + 1)
    reach = (weighted * move).sum() / ((weighted * shrinkage).sum() + 1e-300)
    return np.maximum(counts + max(reach, 0) * (counts - last_counts), counts * _LEAST_KEPT)
