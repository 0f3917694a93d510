"""How far to trust each expert, judged by what the data alone says of each pair (`alpha = auto`).

An expert is summed up by two chances: that a pair they list is truly joined, and that a pair
they pass over is. Each is judged alone, because agreement proves nothing of people who talk.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from msbnlang.learning.experts import Opinion
from msbnlang.learning.families import arc_matrix, descendant_matrix
from msbnlang.learning.hill import Climb
from msbnlang.learning.machine import Flags, Floats

_SURE_APART, _SURE_JOINED = -4.0, 5.0
_EMPHASIS = 1.6
"""Votes count for more than their log odds, since the estimates of skill err low."""
_LEAN = 0.95
_CONVINCING = 2.0, 8.0
"""Log odds of an arc by the experts alone, between which its overcharge comes to be waived."""
_RELIABLE = 0.3, 0.5
"""Between these shares of true arcs, an expert comes to have a say in that."""
_SKILLS = np.linspace(0, 0.95, 20)
"""From listing pairs at random (0) to listing only true ones (1)."""
_DENIAL_VOTE = math.log(20)
_ALIKE, _ALIKE_IN_ERROR = (0.6, 0.9), (0.3, 0.6)
"""Between these shares of pairs or errors in common, two experts go from two votes to one."""


@dataclass(frozen=True, eq=False)
class Evidence:
    bayes_factors: Floats
    """For each pair's being joined."""
    overcharges: Floats
    possible: Flags
    """Each pair that an arc may join, once."""
    density: float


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


def weigh_pairs(alone: Climb, allowed: Flags) -> Evidence:
    """From the graph learned without experts, and what each arc would gain there."""
    arcs = arc_matrix(alone.graph)
    gains = np.where(allowed & ~descendant_matrix(alone.graph), alone.gains, -math.inf)
    gains = np.where(arcs, -alone.gains, gains)
    # The data is never as sure as it seems, since the graph around a pair may be wrong.
    log_factors = np.clip(np.maximum(gains, gains.T), _SURE_APART, _SURE_JOINED)
    possible = np.triu(allowed | allowed.T)
    density = min(max(arcs.sum(), len(arcs)) / max(possible.sum(), 1), 0.5)
    return Evidence(np.exp(log_factors), _overcharges(alone), possible, density)


def judge(opinion: Opinion, evidence: Evidence) -> Trust:
    listed = evidence.bayes_factors[opinion.listed & evidence.possible]
    silent = evidence.bayes_factors[opinion.silent & evidence.possible]
    chance = _share_joined(np.concatenate([listed, silent]), evidence.density)
    precisions = chance + (1 - chance) * _SKILLS
    log_likelihoods = np.log1p(precisions[:, None] * (listed - 1)).sum(axis=1)
    beliefs = _starting_belief(opinion.expert.weight) * np.exp(
        np.maximum(log_likelihoods - log_likelihoods.max(), -500)
    )
    skill = float((beliefs * _SKILLS).sum() / beliefs.sum())
    if_listed = chance + (1 - chance) * skill
    listed_share = len(listed) / (len(listed) + len(silent) + 1)
    # What the expert rightly lists is gone from the rest, unless the data finds more there.
    left_over = max(chance - listed_share * if_listed, 0.1 * chance) / (1 - listed_share)
    if_silent = min(_share_joined(silent, left_over), chance)
    # Silence tells no more than the expert's skill warrants.
    if_silent = max(if_silent, chance * (1 - skill) ** 2)
    overall = listed_share * if_listed + (1 - listed_share) * if_silent
    return Trust(skill, if_listed, if_silent, overall, listed_share)


def calibrated_votes(
    opinions: Sequence[Opinion],
    trusts: Sequence[Trust],
    evidence: Evidence,
    assess: Callable[[Flags], Climb],
) -> list[Floats]:
    """What each arc adds to the score, expert by expert.

    `assess` gives the data's view from a graph of the given arcs.
    """
    panel = list(zip(opinions, trusts, strict=True))
    votes = [
        _votes(*one, evidence) / sum(_likeness(one, other) for other in panel) for one in panel
    ]
    total = np.sum(votes, axis=0)
    # Agreement among the unreliable may only mean that they talk to each other.
    credits = (_ramp(trust.if_listed, _RELIABLE) for trust in trusts)
    credited = sum(credit * vote for credit, vote in zip(credits, votes, strict=True))
    log_odds = np.minimum(total, credited) + _log_odds(evidence.density / 2)
    conviction = np.interp(log_odds, _CONVINCING, (0, 1)) * (total > total.T)
    if not conviction.any():
        return votes
    overcharges = np.maximum(evidence.overcharges, _overcharges(assess(conviction > 0)))
    return [vote * (1 + conviction * overcharges / np.maximum(total, 1)) for vote in votes]


def _overcharges(climb: Climb) -> Floats:
    """How much more the score holds against each arc than the data can be sure of.

    Splitting the rows of a large table costs dozens of nats whether the new parent has a weak
    effect or none, so that no number of sound experts could keep a weak arc.
    """
    worth = np.where(arc_matrix(climb.graph), -climb.gains, climb.gains)
    return np.where(np.isfinite(worth), np.maximum(_SURE_APART - worth, 0), 0)


def _starting_belief(weight: float) -> Floats:
    """The more weight an expert is declared to have, the less likely they are to be useless."""
    skilled = (_SKILLS / _SKILLS[-1]) ** min(weight, 50) * (_SKILLS > 0)
    return np.asarray(weight * skilled / skilled.sum() + (_SKILLS == 0))


def _share_joined(bayes_factors: Floats, expected: float) -> float:
    """The share of these pairs that are joined, by EM, with `expected` worth a few arcs."""
    share, prior_pairs = expected, 3 / expected
    for _ in range(4):
        odds = bayes_factors * (share / (1 - share))
        share = ((odds / (1 + odds)).sum() + prior_pairs * expected) / (len(odds) + prior_pairs)
    return float(share)


def _votes(opinion: Opinion, trust: Trust, evidence: Evidence) -> Floats:
    listing = _log_odds(trust.if_listed) - _log_odds(trust.overall)
    silence = _log_odds(trust.if_silent) - _log_odds(trust.overall)
    lean = _LEAN * trust.skill
    reverse = np.where(opinion.arcs > 0, 0, opinion.arcs.T)
    votes = _EMPHASIS * (
        opinion.arcs * (listing + math.log1p(lean))
        + reverse * (listing + math.log1p(-lean))
        + opinion.silent * silence
    )
    denied = opinion.denied > 0
    if denied.any():
        odds = evidence.bayes_factors[denied] * trust.overall / (1 - trust.overall)
        believed = min(opinion.expert.weight, 1) if not opinion.listed.any() else trust.skill
        borne_out = ((1 / (1 + odds)).sum() + 1) / (len(odds) + 1)
        votes = np.where(denied, np.minimum(votes, 0), votes)
        votes -= opinion.denied * believed * borne_out * _DENIAL_VOTE
    return votes


def _likeness(one: tuple[Opinion, Trust], other: tuple[Opinion, Trust]) -> float:
    """From 0 for independent experts to 1 for two who share one vote."""
    if one is other:
        return 1.0
    first, second = one[0].listed, other[0].listed
    common, sizes = int((first & second).sum()), (int(first.sum()), int(second.sum()))
    overlap = common / max(sum(sizes) - common, 1)
    # Independent experts agree on true arcs alone, so any more agreement is in their errors.
    true_share = max(one[1].if_listed, other[1].if_listed)
    shared_errors = (common / max(*sizes, 1) - true_share) / (1 - true_share)
    return max(_ramp(overlap, _ALIKE), _ramp(shared_errors, _ALIKE_IN_ERROR))


def _ramp(value: float, ends: tuple[float, float]) -> float:
    return min(max((value - ends[0]) / (ends[1] - ends[0]), 0.0), 1.0)


def _log_odds(chance: float) -> float:
    return math.log(chance / (1 - chance))
