"""Scorers for one sample of completed rows. They share what they have counted."""

from __future__ import annotations

import math
from copy import copy

import numpy as np

from msbnlang.learning.arrays import Flags, Floats, Ints
from msbnlang.learning.counting import Sample, new_tally, plain_sample
from msbnlang.learning.hill import ADDITIONS, hill_climb
from msbnlang.learning.layout import Graph
from msbnlang.learning.rules import Space
from msbnlang.learning.scores import BD, BIC, ILLEGAL, K2, Formula, Scorer
from msbnlang.learning.smoothing import Smoothing

_KINDS = {"bic": BIC, "bd": BD, "k2": K2}
_LEAST_ARC_COST = 1.5
_COST_OF_RESAMPLING = 0.5
"""Repeated rows flatter each parameter by this much (Steck and Jaakkola, 2003)."""
_MOST_SLOTS = 2**22


class Scoring:
    def __init__(self, space: Space, smoothing: Smoothing, sample: Sample) -> None:
        self._space, self._smoothing, self._sample = space, smoothing, sample
        self.rules = space.rules(smoothing.rows.total)
        self._tally = new_tally(space.least_graph.shape[1] + 1, self.rules.most_cells)
        self._memories: dict[str, tuple[Ints, Floats]] = {}
        self._formulas: dict[str, Formula] = {}

    def of(self, sample: Sample) -> Scoring:
        """For another sample of the same records."""
        other = copy(self)
        other._sample, other._memories = sample, {}
        return other

    def arc_cost(self, score: str) -> float:
        """BD comes with a prior on graphs, under which a variable has about one parent."""
        return max(math.log(len(self._sample.states)), _LEAST_ARC_COST) if score == "bd" else 0.0

    def scorer(self, score: str, prior: Floats) -> Scorer:
        if score not in self._memories:
            slots = min(1 << (1000 * len(prior) + 8 * prior.size).bit_length(), _MOST_SLOTS)
            self._memories[score] = np.zeros(slots, np.int64), np.empty(slots)
        keys, remembered = self._memories[score]
        if score not in self._formulas:
            self._formulas[score] = self._formula(score)
        formula, effort = self._formulas[score], np.zeros(1, np.int64)
        return Scorer(
            self._sample, formula, self.rules, prior, self._tally, keys, remembered, effort
        )

    def emphasised(self, emphasis: float) -> Scoring:
        """With each row counting as this many."""
        weights, unit = emphasis * self._sample.weights, emphasis * self._sample.unit
        return self.of(self._sample._replace(weights=weights, unit=unit))

    def legal_part(self, wanted: Flags) -> Graph:
        """As many of the arcs as the rules allow: a climb on no data, where each is worth 1."""
        required, least = self._space.required, self._space.least_graph
        if not (wanted & ~required).any():
            return least
        nothing = plain_sample(self._smoothing.rows.take(np.empty(0, np.int64)))
        prior = np.where(wanted | required, 1.0, ILLEGAL)
        scorer = self.of(nothing).scorer("k2", prior)
        return hill_climb(scorer, least, ADDITIONS).graph

    def _formula(self, score: str) -> Formula:
        rows, frequencies = self._smoothing.rows, self._smoothing.shares
        cost = math.log(max(rows.total, 1)) / 2 if score == "bic" else 0.0
        cost += _COST_OF_RESAMPLING * rows.resampled
        even = (1 / rows.states).repeat(frequencies.shape[1]).reshape(frequencies.shape)
        return Formula(_KINDS[score], cost, even, frequencies)
