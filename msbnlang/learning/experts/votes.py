"""What the experts add to the score of each arc, once it is known how far to trust them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from msbnlang.arrays import Flags, Floats
from msbnlang.learning import tuning
from msbnlang.learning.experts.calibration import (
    PairEvidence,
    Trust,
    excess_penalties,
    share_joined,
)
from msbnlang.learning.experts.opinions import Opinion
from msbnlang.learning.structure.hill_climbing import Climb

_DENIAL_ODDS = 20
"""What a denial means from an expert who is always right, as the manual states."""


def calibrated_votes(
    opinions: Sequence[Opinion],
    trusts: Sequence[Trust],
    evidence: PairEvidence,
    assess: Callable[[Flags], Climb],
) -> list[Floats]:
    """What each arc adds to the score, expert by expert.

    `assess` gives the data's view from a graph of the given arcs.
    """
    votes = [
        _votes(opinion, trust, evidence, [other for other in opinions if other is not opinion])
        / sum(_dependence(opinion, other, evidence) for other in opinions)
        for opinion, trust in zip(opinions, trusts, strict=True)
    ]
    total = np.sum(votes, axis=0)
    log_odds = total + _log_odds(evidence.density / 2)
    conviction = np.interp(log_odds, tuning.CONVINCING, (0, 1)) * (total > total.T)
    if not conviction.any():
        return votes
    waived = conviction * np.maximum(
        evidence.excess_penalties, excess_penalties(assess(conviction > 0))
    )
    return [vote * (1 + waived / np.maximum(total, 1)) for vote in votes]


def _votes(opinion: Opinion, trust: Trust, evidence: PairEvidence, others: list[Opinion]) -> Floats:
    usual = _log_odds(trust.if_listed) - _log_odds(trust.overall)
    listing = np.maximum(
        usual - tuning.DOUBT_OF_UNSECONDED * _doubts(opinion, trust, evidence, others), 0
    )
    silence = _log_odds(trust.if_silent) - _log_odds(trust.overall)
    lean = tuning.DIRECTION_SKILL * trust.skill
    reverse = np.where(opinion.arcs > 0, 0, opinion.arcs.T)
    votes = tuning.VOTE_WEIGHT * (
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
        votes -= opinion.denied * believed * borne_out * math.log(_DENIAL_ODDS)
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


def _dependence(one: Opinion, other: Opinion, evidence: PairEvidence) -> float:
    """From 0 for independent experts to 1 for two who share one vote.

    As in capture-recapture, independent experts second each other's arcs no more often than they
    list the arcs of which the records are sure. Any more agreement comes from a common source.
    """
    if one is other:
        return 1.0
    overlap = (one.listed & other.listed).sum() / max((one.listed | other.listed).sum(), 1)
    both = one.scope & other.scope
    pairs = evidence.possible & both & both[:, None]
    first, second, sure = one.listed[pairs], other.listed[pairs], evidence.sure[pairs]
    hit_rate = (first[sure].sum() + second[sure].sum() + 1) / (2 * sure.sum() + 2)
    seconded = 2 * (first & second).sum() / (first.sum() + second.sum() + 2)
    excess = (seconded - hit_rate) / (1 - hit_rate)
    return max(_ramp(overlap, tuning.COPIES), _ramp(excess, tuning.ECHOES))


def _ramp(value: float, ends: tuple[float, float]) -> float:
    return min(max((value - ends[0]) / (ends[1] - ends[0]), 0.0), 1.0)


def _log_odds(chance: float) -> float:
    return math.log(chance / (1 - chance))
