"""Expected sufficient statistics: completed rows, on which any family can be scored."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np

from msbnlang.arrays import Flags, Floats, Ints
from msbnlang.learning import tuning
from msbnlang.learning.problem.layout import Graph
from msbnlang.learning.problem.rows import Rows
from msbnlang.learning.structure.counting import PackedRows, new_counter, packed
from msbnlang.learning.structure.hill_climbing import ADDITIONS, hill_climb
from msbnlang.learning.structure.scores import BD, BIC, ILLEGAL, K2, Formula, Scorer
from msbnlang.learning.structure.task import Task

_KINDS = {"bic": BIC, "bd": BD, "k2": K2}
_MOST_SLOTS = 2**22


@dataclass(frozen=True, eq=False)
class Statistics:
    task: Task
    completed: Rows
    packed: PackedRows
    _caches: dict[str, tuple[Ints, Floats]] = field(default_factory=dict, init=False)

    def scorer(self, score: str, votes: Floats | float = 0.0) -> Scorer:
        """The data's score of each family, plus the experts' votes and the penalty of its arcs."""
        task, rules = self.task, self.task.rules
        prior = np.where(task.allowed, votes - task.arc_penalty * (score == "bd"), ILLEGAL)
        prior[rules.frozen] = np.where(rules.required[rules.frozen], 0, ILLEGAL)
        return self.scorer_with(score, prior)

    def scorer_with(self, score: str, prior: Floats) -> Scorer:
        task = self.task
        if score not in self._caches:
            slots = min(1 << (1000 * len(prior) + 8 * prior.size).bit_length(), _MOST_SLOTS)
            self._caches[score] = np.zeros(slots, np.int64), np.empty(slots)
        counter = new_counter(task.least_graph.shape[1] + 1, task.rules.most_cells)
        formula, effort = _formula(task, score), np.zeros(1, np.int64)
        return Scorer(
            self.packed, formula, task.rules, prior, counter, *self._caches[score], effort
        )

    def tempered(self, power: float) -> Statistics:
        """With the likelihood raised to this power: each row counts as that many."""
        weights, unit = power * self.packed.weights, power * self.packed.unit
        return replace(self, packed=self.packed._replace(weights=weights, unit=unit))


def statistics_of(task: Task, completed: Rows) -> Statistics:
    unit = task.completer.unit
    return Statistics(task, completed, packed(completed if unit else completed.merged(), unit))


def resampling_penalty(rows: Rows) -> float:
    """Repeated rows bias the score by 1/2 a parameter (Steck and Jaakkola, 2003)."""
    return rows.resampled / 2


def legal_part(task: Task, wanted: Flags) -> Graph:
    """As many of the arcs as the rules allow: a climb on no data, where each is worth 1."""
    required, least = task.rules.required, task.least_graph
    wanted = wanted & task.allowed & ~task.rules.frozen[:, None]
    if not (wanted & ~required).any():
        return least
    nothing = task.data.rows.take(np.empty(0, np.int64))
    prior = np.where(wanted | required, 1.0, ILLEGAL)
    scorer = Statistics(task, nothing, packed(nothing, None)).scorer_with("k2", prior)
    return hill_climb(scorer, least, ADDITIONS).graph


def _formula(task: Task, score: str) -> Formula:
    rows, shares = task.data.rows, task.data.shares
    cost = math.log(max(rows.total, 1)) / 2 if score == "bic" else 0.0
    even = (1 / rows.states).repeat(shares.shape[1]).reshape(shares.shape)
    strengths = tuning.SHARP_STRENGTH, tuning.MILD_STRENGTH
    return Formula(_KINDS[score], cost + resampling_penalty(rows), even, shares, *strengths)
