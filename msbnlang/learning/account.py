"""Who and what stands behind each arc of a learned network, and behind each that lost."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from msbnlang.learning.arrays import Flags, Floats
from msbnlang.learning.directions import unsettled_arcs
from msbnlang.learning.experts import log_prior
from msbnlang.learning.exsem import StructuralEM
from msbnlang.learning.hill import NO_MOVES, hill_climb
from msbnlang.learning.layout import arc_matrix, descendant_matrix
from msbnlang.learning.scores import ILLEGAL
from msbnlang.model.learning import ArcAccount, ExpertAccount, Learning
from msbnlang.model.network import Network
from msbnlang.model.variable import Arc

_CLEAR_GAIN = 3.0
"""In natural logs: how much the data must want an arc for its absence to be worth a word."""


def account(run: StructuralEM, learning: Learning, replicates: Sequence[Network]) -> Learning:
    method = run.method
    alpha = 1.0 if method.alpha is None else method.alpha
    if method.opinions and not run.trusts:
        run.judge_experts()
    experts = (
        ExpertAccount(
            opinion.expert.name,
            opinion.expert.weight,
            trust.hit_rate,
            trust.false_alarm_rate,
            trust.if_listed,
            trust.skill,
        )
        for opinion, trust in zip(method.opinions, run.trusts, strict=True)
    )
    return replace(
        learning,
        exbic=learning.bic + log_prior(method.opinions, alpha, arc_matrix(run.graph)),
        search=method.search,
        score=method.score,
        alpha="auto" if method.alpha is None else alpha,
        bootstrap=len(replicates),
        arcs=tuple(_Ledger(run, replicates).arcs()),
        experts=tuple(experts),
    )


class _Ledger:
    def __init__(self, run: StructuralEM, replicates: Sequence[Network]) -> None:
        self._run, self._space, self._frame = run, run.space, run.space.frame
        self._learned = arc_matrix(run.graph)
        self._gains = _data_gains(run, self._learned)
        self._experts = [opinion.expert for opinion in run.method.opinions]
        votes = sum(run.votes, np.zeros(self._learned.shape))
        self._votes = votes - (votes * self._learned).T
        """An arc whose reverse was learned takes its place."""
        self._required = self._space.required | self._frame.gated[:, None]
        self._unsettled = unsettled_arcs(run)
        self._replicates = len(replicates)
        self._drawn = Counter(arc for replicate in replicates for arc in replicate.arcs)

    def arcs(self) -> list[ArcAccount]:
        network = self._frame.network
        gate_arcs = self._space.matrix(arc for arc in network.arcs if network.nodes[arc[1]].gate)
        real = ~self._frame.helpers
        learned = (self._learned | gate_arcs) & real & real[:, None]
        listed = learned | self._space.matrix(network.arcs) | self._wanted_in_vain()
        for opinion in self._run.method.opinions:
            listed |= opinion.listed & self._space.matrix(opinion.expert.arcs)
        accounts = [
            self._account(parent, child, bool(learned[child, parent]))
            for parent, child in np.argwhere(listed.T).tolist()
        ]
        return sorted(accounts, key=lambda arc: not arc.learned)

    def _account(self, parent: int, child: int, learned: bool) -> ArcAccount:
        arc = self._frame.names[parent], self._frame.names[child]
        experts_for, experts_against = self._sides(arc) if self._experts else ((), ())
        either_way = self._drawn[arc] + self._drawn[arc[::-1]] if self._replicates else 0
        return ArcAccount(
            *arc,
            learned,
            data_score=self._gains.item(child, parent),
            expert_score=self._votes.item(child, parent),
            experts_for=experts_for,
            experts_against=experts_against,
            required=learned and self._required.item(child, parent),
            direction_settled=(parent, child) not in self._unsettled,
            ruled_out_by=None if learned else self._obstacle(parent, child),
            strength=either_way / self._replicates if self._replicates else None,
            direction_strength=self._drawn[arc] / either_way if either_way else None,
        )

    def _sides(self, arc: Arc) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Who is for the arc, and who against."""
        others = [expert for expert in self._experts if arc not in expert.arcs]
        return (
            tuple(expert.name for expert in self._experts if arc in expert.arcs),
            tuple(one.name for one in others if arc in one.denied or arc[::-1] in one.arcs),
        )

    def _obstacle(self, parent: int, child: int) -> str | None:
        space, names = self._space, self._frame.names
        if space.forbidden[child, parent] or space.required[parent, child]:
            return "order" if self._against_k2s_order(parent, child) else "constraints"
        if space.max_parents is not None and self._learned[child].sum() >= space.max_parents:
            return "parent limit"
        sectioning = self._frame.network.sectioning
        others = np.flatnonzero(self._learned[child] & ~self._frame.helpers)
        if sectioning and not sectioning.owner([names[at] for at in (parent, child, *others)]):
            return "subnets"
        return None

    def _against_k2s_order(self, parent: int, child: int) -> bool:
        rank, names = self._k2s_ranks, self._frame.names
        return rank.get(names[parent], -math.inf) > rank.get(names[child], math.inf)

    @cached_property
    def _k2s_ranks(self) -> dict[str, int]:
        """Its order is the last line of tiers."""
        order = self._space.constraints.tiers[-1] if self._run.method.search == "k2" else ()
        return {name: rank for rank, (name,) in enumerate(order)}

    def _wanted_in_vain(self) -> Flags:
        """The arcs that the data wants but may not have, each pair in its better direction."""
        wanted = (self._gains > _CLEAR_GAIN) & ~self._learned
        if not (wanted.any() and self._space.has_rules):
            return np.zeros_like(wanted)
        wanted &= ~descendant_matrix(self._run.graph) | self._learned.T
        for child, parent in np.argwhere(wanted).tolist():
            wanted[child, parent] = self._obstacle(parent, child) is not None
        gains = np.where(wanted, self._gains, ILLEGAL).round(6)
        return np.asarray(wanted & ((gains > gains.T) | np.tril(gains == gains.T)))


def _data_gains(run: StructuralEM, learned: Flags) -> Floats:
    """What the data's score gains by each arc, were no rule in the way, the rest being as it is.

    An arc whose reverse was learned takes its place.
    """
    scoring, score = run.scoring, run.method.score
    prior = np.full(learned.shape, -scoring.arc_cost(score))
    prior[np.eye(len(prior), dtype=np.bool_) | (run.space.frame.helpers & ~learned)] = ILLEGAL
    scorer = scoring.scorer(score, prior)
    rules = scorer.rules._replace(required=np.zeros_like(learned))
    if rules.subnets.size or run.space.max_parents is not None:
        no_subnets = np.empty((len(prior), 0), np.int64)
        rules = rules._replace(subnets=no_subnets, most_parents=rules.most_parents + 1)
        # What is remembered includes the refusals.
        scorer = scorer._replace(keys=scorer.keys * 0, remembered=scorer.remembered.copy())
    toggles = hill_climb(scorer._replace(rules=rules), run.graph, NO_MOVES).gains
    toggles[run.space.frame.gated] = 0
    return np.where(learned, -toggles, toggles + np.where(learned, toggles, 0).T)
