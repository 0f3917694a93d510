"""What the experts add to the score of each arc, once it is known how far to trust them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from msbnlang.learning.arrays import Flags, Floats
from msbnlang.learning.experts.calibration import PairEvidence, Trust, overcharges, share_joined
from msbnlang.learning.experts.opinions import Opinion
from msbnlang.learning.structure.hill_climbing import Climb

_EMPHASIS = 1.6
"""Votes count for more than their log odds, since the estimates of skill err low."""
_LEAN = 0.95
_CONVINCING = 2.0, 8.0
"""Log odds of an arc by the experts alone, between which its overcharge comes to be waived."""
_RELIABLE = 0.3, 0.5
"""Between these shares of true arcs, an expert comes to have a say in that."""
_DENIAL_VOTE = math.log(20)
_ALIKE, _ALIKE_IN_ERROR = (0.6, 0.9), (0.3, 0.6)
"""Between these shares of pairs or errors in common, two experts go from two votes to one."""


def calibrated_votes(
    opinions: Sequence[Opinion],
    trusts: Sequence[Trust],
    evidence: PairEvidence,
    assess: Callable[[Flags], Climb],
) -> list[Floats]:
    """What each arc adds to the score, expert by expert.

    `assess` gives the data's view from a graph of the given arcs.
    """
    panel = list(zip(opinions, trusts, strict=True))
    votes = [
        _votes(*one, evidence, [other for other in opinions if other is not one[0]])
        / sum(_likeness(one, other) for other in panel)
        for one in panel
    ]
    total = np.sum(votes, axis=0)
    # Agreement among the unreliable may only mean that they talk to each other.
    credits = (_ramp(trust.if_listed, _RELIABLE) for trust in trusts)
    credited = sum(credit * vote for credit, vote in zip(credits, votes, strict=True))
    log_odds = np.minimum(total, credited) + _log_odds(evidence.density / 2)
    conviction = np.interp(log_odds, _CONVINCING, (0, 1)) * (total > total.T)
    if not conviction.any():
        return votes
    waived = conviction * np.maximum(evidence.overcharges, overcharges(assess(conviction > 0)))
    return [vote * (1 + waived / np.maximum(total, 1)) for vote in votes]


def _votes(opinion: Opinion, trust: Trust, evidence: PairEvidence, others: list[Opinion]) -> Floats:
    usual = _log_odds(trust.if_listed) - _log_odds(trust.overall)
    listing = np.maximum(usual - _doubts(opinion, trust, evidence, others), 0)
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


def _doubts(
    opinion: Opinion, trust: Trust, evidence: PairEvidence, others: list[Opinion]
) -> Floats:
    """The log odds that a pair loses because nobody else lists it.

    The overlaps among experts tell how many true arcs would be seconded by no one. If there are
    more such arcs than that, the rest are likely to be errors, unless the data bears them out.
    """
    listed = opinion.listed & evidence.possible
    alone, expected = listed.copy(), 1.0
    for other in others:
        alone &= ~other.listed
        expected *= 1 - (listed & other.listed).sum() / (listed.sum() + 1)
    share = min((expected * listed.sum() + 1) / (alone.sum() + 1), 1)
    factors = evidence.bayes_factors[alone]
    usual, doubted = (share_joined(factors, trust.if_listed * part) for part in (1, share))
    return np.where(alone | alone.T, _log_odds(usual) - _log_odds(doubted), 0)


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
