"""Ex-SEM (Leu and Bui, section 3.2): parameter EM inside, a search for structure outside."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from msbnlang import progress
from msbnlang.learning.arrays import Flags, Floats
from msbnlang.learning.calibration import Evidence, Trust, judge, weigh_pairs
from msbnlang.learning.completions import Drawn, Enumerated, count_completions
from msbnlang.learning.em import ParameterEM
from msbnlang.learning.enumeration import count_seen
from msbnlang.learning.experts import Opinion, papers_votes
from msbnlang.learning.hill import ADDITIONS, NO_MOVES, Climb, best_of, hill_climb
from msbnlang.learning.layout import NOBODY, Graph, Layout, parent_lists
from msbnlang.learning.neighbours import related_pairs
from msbnlang.learning.order import order_search
from msbnlang.learning.rules import Space
from msbnlang.learning.schedule import Schedule
from msbnlang.learning.scores import ILLEGAL, Scorer
from msbnlang.learning.scoring import Scoring
from msbnlang.learning.smoothing import Smoothing
from msbnlang.learning.votes import calibrated_votes

_MOST_ENUMERATED = 2**15
_DRAWS_WANTED = 4096
_INNER_TOLERANCE = 1e-6
_MOST_STEPS, _MOST_EXACT_STEPS = 7, 50
_LEAST_GAIN = 1e-4
_PILOT_SHARE, _DRAWS_AFTER_PILOT = 0.125, 2


@dataclass(frozen=True, eq=False)
class Method:
    search: str
    """`order`, `hill` or `k2`."""
    score: str
    """`bic`, `bd` or `k2`."""
    alpha: float | None
    """None to work out each expert's worth from the data."""
    opinions: Sequence[Opinion]
    restarts: int | None


class StructuralEM:
    """One run. `graph` is the best so far, and `completed` the rows with their holes filled."""

    def __init__(
        self,
        space: Space,
        method: Method,
        smoothing: Smoothing,
        random: np.random.Generator,
        is_pilot: bool = False,
    ) -> None:
        self.space, self.method, self.smoothing, self.random = space, method, smoothing, random
        self.votes: list[Floats] = []
        """For each expert, what each arc adds to the score."""
        self.trusts: list[Trust] = []
        rows, frame = smoothing.rows, space.frame
        self._has_holes = rows.has_holes
        self._schedule = Schedule(rows, smoothing.seen_share, is_pilot)
        self._latent = rows.unseen & ~frame.gated & [item.hidden for item in frame.variables]
        # The data can say nothing of a blank or constant column; experts and constraints still can.
        mute = rows.unvarying & ~self._latent & ~frame.gated
        vouched = space.required | (sum(opinion.arcs for opinion in method.opinions) > 0)
        self.allowed: Flags = space.allowed & (vouched | ~(mute | mute[:, None]))
        self._exact = (
            self._has_holes
            and method.search != "order"
            and len(rows) < _MOST_ENUMERATED
            and count_completions(rows) <= _MOST_ENUMERATED
        )
        self._completions = Enumerated(rows) if self._exact else Drawn(rows, _DRAWS_WANTED, random)
        independent = smoothing.no_arcs, np.log(smoothing.frequencies)
        self.completed = self._completions.complete(*independent)
        self.scoring = Scoring(space, smoothing, self._completions.sample(self.completed))
        self.start = self._starting_arcs()
        self.graph = self.scoring.legal_part(self.start & self.allowed)

    def run(self) -> None:
        opinions, alpha = self.method.opinions, self.method.alpha
        if self._schedule.needs_pilot:
            self._follow_pilot()
            return
        if self._has_arcs:
            self._parameter_em(afresh=True)
        if alpha is not None:
            self.votes = papers_votes(opinions, alpha)
        self._open_up()
        steps = _MOST_EXACT_STEPS if self._exact else _MOST_STEPS
        if alpha is None and opinions:
            self._structure_em(steps, restarts=0)
            evidence = self.judge_experts()
            self.votes = calibrated_votes(opinions, self.trusts, evidence, self._assess_arcs)
        self._structure_em(steps, self._restarts)

    def _follow_pilot(self) -> None:
        """Learn from a random part of the rows first, so that all of them need only a few steps."""
        rows = self.smoothing.rows.thinned(_PILOT_SHARE, self.random)
        smoothing = replace(self.smoothing, rows=rows)
        pilot = StructuralEM(self.space, self.method, smoothing, self.random, is_pilot=True)
        pilot.run()
        self.graph, self.votes, self.trusts = pilot.graph, pilot.votes, pilot.trusts
        layout = self.space.frame.layout(self.graph)
        counts = count_seen(layout, pilot.completed)
        for _ in range(_DRAWS_AFTER_PILOT):
            self._complete(layout, pilot.smoothing.prior(layout).log_tables(counts))
        self._structure_em(_MOST_STEPS, self._restarts)

    @property
    def _restarts(self) -> int:
        return self._schedule.restarts if self.method.restarts is None else self.method.restarts

    def judge_experts(self) -> Evidence:
        evidence = weigh_pairs(self._assess(self.graph), self.allowed)
        self.trusts = [judge(opinion, evidence) for opinion in self.method.opinions]
        return evidence

    def _assess(self, graph: Graph) -> Climb:
        """What the data alone makes of each change to a graph."""
        scorer = self.scoring.scorer("bd", np.where(self.allowed, 0, ILLEGAL))
        return hill_climb(scorer, graph, NO_MOVES)

    def _assess_arcs(self, arcs: Flags) -> Climb:
        return self._assess(self.scoring.legal_part(arcs & self.allowed))

    @property
    def _has_arcs(self) -> bool:
        return bool((self.graph != NOBODY).any())

    @cached_property
    def _related(self) -> Flags:
        return related_pairs(self.scoring.scorer(self.method.score, self._prior(self.method.score)))

    def _starting_arcs(self) -> Flags:
        """The written arcs. A hidden variable that nobody placed starts as a cause of all."""
        arcs = self.space.matrix(self.space.frame.network.arcs) | self.space.required
        unplaced = self._latent & ~arcs.any(axis=0)
        for opinion in self.method.opinions if unplaced.any() else ():
            arcs |= (opinion.arcs > 0) & (unplaced | unplaced[:, None])
        return np.asarray(arcs | (self._latent & ~arcs.any(axis=0) & ~self._latent[:, None]))

    def _open_up(self) -> None:
        if self.method.search != "order" or not self._has_holes:
            return
        steps = self._schedule.openings(self._completions.draws, self._has_arcs)
        for step in progress.track(steps, "Learning", len(steps)):
            scorer = self.scoring.emphasised(step.emphasis).scorer(step.score, self._prior("bd"))
            if step.most_parents:
                widest = max(map(len, parent_lists(self.graph)))
                most = min(max(step.most_parents, widest), scorer.rules.most_parents)
                scorer = scorer._replace(rules=scorer.rules._replace(most_parents=most))
            self.graph = self._search(scorer, [], restarts=0).graph
            self._parameter_em()

    def _structure_em(self, steps: int, restarts: int) -> None:
        """Alternate search and parameter EM until the graph holds."""
        prior = self._prior(self.method.score)
        experts_graphs = [
            self.scoring.legal_part((opinion.arcs > 0) & (votes > 0) & self.allowed)
            for opinion, votes in zip(self.method.opinions, self.votes, strict=False)
        ]
        if not self._has_holes and self.method.search != "order":
            steps = 1
        climb, least_gain = None, _LEAST_GAIN + self._completions.noise + self._schedule.slight_gain
        for step in progress.track(range(steps), "Learning"):
            if step and self._has_holes:
                self._parameter_em()
                climb = None
            scorer = self.scoring.scorer(self.method.score, prior)
            before = hill_climb(scorer, self.graph, NO_MOVES, known=climb)
            climb = self._search(scorer, experts_graphs, restarts, before)
            self.graph = climb.graph
            if climb.score < before.score + least_gain:
                return

    def _prior(self, score: str) -> Floats:
        cost = self.scoring.arc_cost(score)
        return np.where(self.allowed, sum(self.votes) - cost, ILLEGAL)

    def _search(
        self,
        scorer: Scorer,
        experts_graphs: Sequence[Graph],
        restarts: int,
        known: Climb | None = None,
    ) -> Climb:
        """From the graph so far, and again from each expert's."""
        if self.method.search == "k2":
            return hill_climb(scorer, self.space.least_graph, ADDITIONS, known)
        climbs = (hill_climb(scorer, graph, known=known) for graph in (self.graph, *experts_graphs))
        best = best_of(climbs)
        if self.method.search == "hill":
            return best
        usual = self._schedule.effort_per_restart(len(self.completed))
        effort = usual if self.method.restarts is None else math.inf
        return order_search(scorer, best, self._related, restarts, self.random, effort)

    def _parameter_em(self, afresh: bool = False) -> None:
        """Fit tables to the graph, and complete the rows by them."""
        if not self._has_holes:
            return
        layout = self.space.frame.layout(self.graph)
        prior, counts = self.smoothing.prior(layout), count_seen(layout, self.completed)
        if self._exact or self._latent.any():
            em = ParameterEM(layout, self.smoothing, self.random)
            counts = em.converge(em.first_counts() if afresh else counts, _INNER_TOLERANCE)
        else:
            for _ in range(self._schedule.sampled_steps):
                completed = self._completions.complete(layout, prior.log_tables(counts))
                counts = count_seen(layout, completed)
        self._complete(layout, prior.log_tables(counts))

    def _complete(self, layout: Layout, log_tables: Floats) -> None:
        self.completed = self._completions.complete(layout, log_tables)
        self.scoring = self.scoring.of(self._completions.sample(self.completed))
