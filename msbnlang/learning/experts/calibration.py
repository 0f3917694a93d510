"""How far to trust each expert, judged by what the data alone says of each pair (`alpha = auto`).

An expert is summed up by two chances: that a pair they list is truly joined, and that a pair
they pass over is. Each is judged alone, because agreement proves nothing of people who talk.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from msbnlang.arrays import Flags, Floats
from msbnlang.learning import tuning
from msbnlang.learning.experts.opinions import Opinion
from msbnlang.learning.problem.layout import arc_matrix, descendant_matrix
from msbnlang.learning.structure.hill_climbing import Climb

_SKILLS = np.linspace(0, 0.95, 20)
"""From listing pairs at random (0) to listing only true ones (1)."""


@dataclass(frozen=True, eq=False)
class PairEvidence:
    bayes_factors: Floats
    """For each pair's being joined."""
    excess_penalties: Floats
    possible: Flags
    """Each pair that an arc may join, once."""
    density: float

    @cached_property
    def sure(self) -> Flags:
        return self.bayes_factors >= math.exp(tuning.MOST_LOG_FACTOR - 0.5)


@dataclass(frozen=True)
class Trust:
    skill: float
    if_listed: float
    """The chance that a pair is joined if the expert lists it."""
    if_silent: float
    overall: float
    listed_share: float

    @property
    def hit_rate(self) -> float:
        return self.listed_share * self.if_listed / self.overall

    @property
    def false_alarm_rate(self) -> float:
        return self.listed_share * (1 - self.if_listed) / (1 - self.overall)


def weigh_pairs(alone: Climb, allowed: Flags) -> PairEvidence:
    """From the graph learned without experts, and what each arc would gain there."""
    arcs = arc_matrix(alone.graph)
    gains = np.where(allowed & ~descendant_matrix(alone.graph), alone.gains, -math.inf)
    gains = np.where(arcs, -alone.gains, gains)
    # The data is never as sure as it seems, since the graph around a pair may be wrong.
    log_factors = np.clip(
        np.maximum(gains, gains.T), tuning.LEAST_LOG_FACTOR, tuning.MOST_LOG_FACTOR
    )
    possible = np.triu(allowed | allowed.T)
    density = min(max(arcs.sum(), len(arcs)) / max(possible.sum(), 1), 0.5)
    return PairEvidence(np.exp(log_factors), excess_penalties(alone), possible, density)


def judge(opinion: Opinion, evidence: PairEvidence) -> Trust:
    listed = evidence.bayes_factors[opinion.listed & evidence.possible]
    silent = evidence.bayes_factors[opinion.silent & evidence.possible]
    chance = share_joined(np.concatenate([listed, silent]), evidence.density)
    precisions = chance + (1 - chance) * _SKILLS
    log_likelihoods = np.log1p(precisions[:, None] * (listed - 1)).sum(axis=1)
    beliefs = _starting_belief(opinion.expert.weight) * np.exp(
        np.maximum(log_likelihoods - log_likelihoods.max(), -500)
    )
    skill = float((beliefs * _SKILLS).sum() / beliefs.sum())
    if_listed = chance + (1 - chance) * skill
    listed_share = len(listed) / (len(listed) + len(silent) + 1)
    # What the expert rightly lists is gone from the rest, unless the data finds more there.
    left_over = max(chance - listed_share * if_listed, chance / 10) / (1 - listed_share)
    if_silent = min(share_joined(silent, left_over), chance)
    overall = listed_share * if_listed + (1 - listed_share) * if_silent
    return Trust(skill, if_listed, if_silent, overall, listed_share)


def excess_penalties(climb: Climb) -> Floats:
    """How far each arc's log Bayes factor lies below the least that is credible.

    Splitting the rows of a large table costs dozens of nats whether the new parent has a weak
    effect or none, so that no number of sound experts could keep a weak arc.
    """
    worth = np.where(arc_matrix(climb.graph), -climb.gains, climb.gains)
    return np.where(np.isfinite(worth), np.maximum(tuning.LEAST_LOG_FACTOR - worth, 0), 0)


def _starting_belief(weight: float) -> Floats:
    """The more weight an expert is declared to have, the less likely they are to be useless."""
    skilled = (_SKILLS / _SKILLS[-1]) ** min(weight, 50) * (_SKILLS > 0)
    return np.asarray(weight * skilled / skilled.sum() + (_SKILLS == 0))


def share_joined(bayes_factors: Floats, expected: float) -> float:
    """The share of these pairs that are joined, by EM, with `expected` worth a few arcs."""
    share, prior_pairs = expected, tuning.PRIOR_ARCS / expected
    for _ in range(4):
        odds = bayes_factors * (share / (1 - share))
        share = ((odds / (1 + odds)).sum() + prior_pairs * expected) / (len(odds) + prior_pairs)
    return float(share)
