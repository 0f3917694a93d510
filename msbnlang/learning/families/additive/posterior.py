"""The posterior of an additive family's coefficients, and its marginal likelihood, by Laplace.

The coefficients of one term share a scale that is itself uncertain, so their prior is Student's t.
The scales are found by MacKay's fixed point ("Bayesian interpolation", 1992).
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from msbnlang.arrays import Floats, Ints
from msbnlang.compiled import kernel
from msbnlang.learning import tuning
from msbnlang.learning.families.additive.terms import Term
from msbnlang.model.network import GateKind

BASE_SPREAD = 5.0
_MOST_STEPS = 40
_TOLERANCE = 0.02
"""In natural logs: what a further step must promise."""
_LONGEST_STEP = 2.5
_SURE = 300.0


class Design(NamedTuple):
    """Each row picks one effect for each term, and adds them up."""

    picks: Ints
    """(rows, 1 + terms). The first pick is left for the threshold."""
    basis: Floats
    """(effects, coefficients)"""


class Logistic:
    """Proportional odds, as a binary regression for each threshold (Pratt, 1981).

    The first coefficients are the thresholds, and the rest are the terms'.
    """

    kind: ClassVar[GateKind] = "logistic"

    def __init__(self, design: Design, counts: Floats) -> None:
        self._own = own = counts.shape[1] - 1
        self._picks, self._basis = design
        self._on, self._off = counts[:, 1:].ravel(), counts[:, :-1].ravel()
        if own > 1:
            used = np.flatnonzero(self._on + self._off)
            self._on, self._off = self._on[used], self._off[used]
            self._picks = self._picks[used // own]
            self._picks[:, 0] = used % own
            # Half a record in each inner state keeps the thresholds apart.
            self._between = counts.sum(axis=0)[1:-1] + 0.5
            self._gaps = -np.diff(np.eye(own), axis=0) * BASE_SPREAD

    @staticmethod
    def start(totals: Floats) -> Floats:
        past = (totals + 0.5)[::-1].cumsum()[::-1]
        return np.asarray(np.log(past[1:] / (past[0] - past[1:])) / BASE_SPREAD)

    def expand(self, coefficients: Floats) -> tuple[float, Floats, Floats]:
        """The log-likelihood, its gradient, and its curvature."""
        effects = self._basis @ coefficients
        value, gradient, curvature = _expanded(
            self._picks, self._on, self._off, effects, self._basis, is_hazard=False
        )
        if (own := self._own) > 1:
            gaps, between = self._gaps @ coefficients[:own], self._between
            slope = 1 / np.expm1(gaps)
            value += between @ np.log(-np.expm1(-gaps))
            gradient[:own] += (between * slope) @ self._gaps
            curvature[:own, :own] += (self._gaps.T * (between * slope * (1 + slope))) @ self._gaps
        return float(value), gradient, curvature

    def reach(self, coefficients: Floats, step: Floats) -> float:
        """How much of a step can be trusted."""
        reach = _LONGEST_STEP / max(np.abs(self._basis @ step).max(), _LONGEST_STEP)
        if (own := self._own) > 1:
            closing = -(self._gaps @ step[:own]) / (self._gaps @ coefficients[:own])
            reach = min(reach, 0.7 / max(closing.max(), 0.7))
        return float(reach)

    @staticmethod
    def thresholds(coefficients: Floats) -> Floats:
        return coefficients * BASE_SPREAD

    @staticmethod
    def effects(term: Term, coefficients: Floats) -> Floats:
        return term.basis @ coefficients

    @staticmethod
    def chance(total: Floats) -> Floats:
        return np.asarray(0.5 + 0.5 * np.tanh(0.5 * total))


class NoisyOr:
    """Hazards add. A coefficient is the log of one, and the first is the leak's."""

    kind: ClassVar[GateKind] = "noisy_or"
    USUAL: ClassVar[float] = math.log(0.4)
    """The log hazard of a cause, before any records."""

    def __init__(self, design: Design, counts: Floats) -> None:
        self._picks, self._basis = design
        self._off, self._on = counts.T.copy()
        self._spreads = self._basis.max(axis=0)

    @classmethod
    def start(cls, totals: Floats) -> Floats:
        half = (totals[1:] + 0.5) / (totals.sum() + 1) / 2
        return np.asarray((np.log(half) - cls.USUAL) / BASE_SPREAD)

    def expand(self, coefficients: Floats) -> tuple[float, Floats, Floats]:
        slopes = self._basis * np.exp(self.USUAL + self._spreads * coefficients)
        effects = slopes @ (1 / self._spreads)
        return _expanded(self._picks, self._on, self._off, effects, slopes, is_hazard=True)

    def reach(self, coefficients: Floats, step: Floats) -> float:
        return float(1 / max(np.abs(self._spreads * step).max(), 1))

    @classmethod
    def thresholds(cls, coefficients: Floats) -> Floats:
        return np.exp(cls.USUAL + coefficients * BASE_SPREAD)

    @classmethod
    def effects(cls, term: Term, coefficients: Floats) -> Floats:
        return term.basis @ np.exp(cls.USUAL + tuning.SPREAD * coefficients) / tuning.SPREAD

    @staticmethod
    def chance(total: Floats) -> Floats:
        return -np.expm1(-total)


def _expanded(
    picks: Ints, on: Floats, off: Floats, effects: Floats, slopes: Floats, is_hazard: bool
) -> tuple[float, Floats, Floats]:
    """`slopes` are those of the effects in the coefficients."""
    gradient, half = np.zeros(len(effects)), np.zeros((len(effects), len(effects)))
    value = _accumulate(picks, on, off, effects, is_hazard, gradient, half)
    half = slopes.T @ half @ slopes
    return value, gradient @ slopes, half + half.T


@kernel
def _accumulate(
    picks: Ints,
    on: Floats,
    off: Floats,
    effects: Floats,
    is_hazard: bool,
    gradient: Floats,
    half: Floats,
) -> float:
    """The log-likelihood, and in the effects its gradient and half of Fisher's information."""
    value = 0.0
    for row in range(len(picks)):
        total, trials = 0.0, on[row] + off[row]
        for place in range(picks.shape[1]):
            total += effects[np.uint64(picks[row, place])]
        if is_hazard:
            odds = math.expm1(min(total, _SURE))
            value -= on[row] * math.log1p(1 / odds) + off[row] * total
            slope, weight = on[row] / odds - off[row], trials / odds
        else:
            odds = math.exp(min(total, _SURE))
            chance = odds / (1 + odds)
            value += on[row] * min(total, _SURE) - trials * math.log(1 + odds)
            slope, weight = on[row] - trials * chance, trials * chance / (1 + odds)
        for place in range(picks.shape[1]):
            pick = np.uint64(picks[row, place])
            gradient[pick] += slope
            half[pick, pick] += weight / 2
            for other in range(place):
                half[np.uint64(picks[row, other]), pick] += weight
    return value


Link = type[Logistic] | type[NoisyOr]


@dataclass(frozen=True, eq=False)
class Posterior:
    link: Link
    terms: tuple[Term, ...]
    mean: Floats
    covariance: Floats
    precisions: Floats
    """Of each term's coefficients, under the prior."""
    log_likelihood: float
    log_marginal: float
    parameters: float
    """How many the records determine."""

    @cached_property
    def places(self) -> dict[Term, slice]:
        ends = len(self.mean) - sum(term.basis.shape[1] for term in self.terms)
        places = {}
        for term in self.terms:
            places[term] = slice(ends, ends := ends + term.basis.shape[1])
        return places

    @property
    def own(self) -> Floats:
        """The coefficients that belong to no term."""
        return self.mean[: self.places[self.terms[0]].start] if self.terms else self.mean

    def worth_as(self, term: Term, other: Term) -> float:
        """Roughly, the log Bayes factor for another term on the same parents in this one's place.

        This term's basis must be able to express the other's, but for a constant.
        """
        place, prior = self.places[term], self.precisions[self.terms.index(term)]
        precision = np.linalg.inv(self.covariance[place, place])
        mapping = term.inverse @ other.basis
        slope = self.mean[place] @ precision @ mapping
        curvature = mapping.T @ precision @ mapping - prior * mapping.T @ mapping
        curvature += np.eye(len(slope))
        distance = slope @ np.linalg.solve(curvature, slope)
        return float(distance - np.linalg.slogdet(curvature)[1]) / 2

    def worth(self, term: Term) -> float:
        """Roughly, the log Bayes factor for a term, by Savage and Dickey's ratio."""
        place = self.places[term]
        mean, covariance = self.mean[place], self.covariance[place, place]
        precision = self.precisions[self.terms.index(term)]
        if self.link is NoisyOr:
            # An absent input has a hazard of 0, which is 1 / sd standard errors away.
            return float(1 / (tuning.SPREAD**2 * covariance[0, 0]) + np.log(covariance[0, 0])) / 2
        if len(mean) == 1:
            return float(mean[0] ** 2 / covariance[0, 0] + np.log(covariance[0, 0] * precision)) / 2
        distance = mean @ np.linalg.solve(covariance, mean)
        return float(distance + np.linalg.slogdet(covariance * precision)[1]) / 2


def posterior(
    link: Link, terms: Sequence[Term], design: Design, counts: Floats, near: Posterior | None
) -> Posterior:
    """`counts` is (rows of the design, the child's states). The steps start from `near`."""
    likelihood = link(design, counts)
    near = near if near and near.link is link else None
    known = near.places if near else {}
    parts = [near.own if near else link.start(counts.sum(axis=0))]
    parts += [
        near.mean[known[term]] if near and term in known else np.zeros(term.basis.shape[1])
        for term in terms
    ]
    mean, blocks = np.concatenate(parts), np.arange(len(parts)).repeat(list(map(len, parts)))
    precisions = np.array(
        [1.0, *(near.precisions[near.terms.index(t)] if near and t in known else 1 for t in terms)]
    )
    for _ in range(_MOST_STEPS):
        value, gradient, curvature = likelihood.expand(mean)
        prior = precisions[blocks]
        curvature.flat[:: len(mean) + 1] += prior
        covariance = np.asarray(np.linalg.inv(curvature), np.float64)
        gradient -= prior * mean
        step = covariance @ gradient
        promise, penalty = float(step @ gradient) / 2, float(prior @ mean**2) / 2
        mean = mean + step * likelihood.reach(mean, step)
        determined = (
            np.bincount(blocks, 1 - prior * covariance.diagonal()) + tuning.DEGREES_OF_FREEDOM
        )
        better = determined / (tuning.DEGREES_OF_FREEDOM + np.bincount(blocks, mean**2))
        better[0] = 1
        if promise + determined @ np.log(better / precisions) ** 2 / 4 < _TOLERANCE:
            break
        precisions = better
    scales = tuning.DEGREES_OF_FREEDOM / 2 * (np.log(precisions) - precisions + 1).sum()
    volume = (np.log(prior).sum() - np.linalg.slogdet(curvature)[1]) / 2
    return Posterior(
        link,
        tuple(terms),
        mean,
        covariance,
        precisions[1:],
        value,
        float(value + min(promise, _TOLERANCE) - penalty + scales + volume),
        float((determined - tuning.DEGREES_OF_FREEDOM).sum()),
    )
