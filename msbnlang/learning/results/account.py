"""Who and what stands behind each arc of a learned network, and behind each that lost."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from msbnlang.arrays import Flags, Floats
from msbnlang.learning.experts.opinions import log_prior
from msbnlang.learning.problem.layout import arc_matrix, descendant_matrix
from msbnlang.learning.results.directions import unsettled_arcs
from msbnlang.learning.structure.hill_climbing import evaluate
from msbnlang.learning.structure.scores import ILLEGAL
from msbnlang.learning.structure.strategy import Structure, trusts_in
from msbnlang.model.network import Network
from msbnlang.model.results.learning import ArcAccount, ExpertAccount, Learning
from msbnlang.model.variable import Arc

_CLEAR_GAIN = 3.0
"""In natural logs: how much the data must want an arc for its absence to be worth a word."""


def account_of_search(structure: Structure, learning: Learning) -> Learning:
    task = structure.statistics.task
    settings, opinions = task.settings, task.opinions
    alpha = 1.0 if settings.alpha is None else settings.alpha
    trusts = structure.trusts or (trusts_in(structure) if opinions else ())
    experts = (
        ExpertAccount(
            opinion.expert.name,
            opinion.expert.weight,
            trust.hit_rate,
            trust.false_alarm_rate,
            trust.if_listed,
            trust.skill,
        )
        for opinion, trust in zip(opinions, trusts, strict=True)
    )
    return replace(
        learning,
        exbic=learning.bic + log_prior(opinions, alpha, arc_matrix(structure.graph)),
        search=settings.search,
        score=settings.score,
        alpha="auto" if settings.alpha is None else alpha,
        arcs=tuple(_ArcAccounts(structure).arcs()),
        experts=tuple(experts),
        findings=tuple(filter(None, (one.findings for one in structure.estimates.values()))),
    )


def with_strengths(learning: Learning, replicates: Sequence[Network]) -> Learning:
    drawn = Counter(arc for replicate in replicates for arc in replicate.arcs)

    def measured(arc: ArcAccount) -> ArcAccount:
        this_way = drawn[arc.parent, arc.child]
        either_way = this_way + drawn[arc.child, arc.parent]
        direction = this_way / either_way if either_way else None
        return replace(arc, strength=either_way / len(replicates), direction_strength=direction)

    arcs = tuple(map(measured, learning.arcs)) if replicates else learning.arcs
    return replace(learning, bootstrap=len(replicates), arcs=arcs)


class _ArcAccounts:
    def __init__(self, structure: Structure) -> None:
        self._task = task = structure.statistics.task
        self._graph, self._space, self._domain = structure.graph, task.space, task.data.domain
        self._estimates = structure.estimates
        self._learned = arc_matrix(structure.graph)
        self._gains = _data_gains(structure, self._learned)
        self._experts = [opinion.expert for opinion in task.opinions]
        votes = structure.all_votes
        self._votes = votes - (votes * self._learned).T
        """An arc whose reverse was learned takes its place."""
        self._required = self._space.required | self._domain.gated[:, None]
        self._unsettled = unsettled_arcs(structure)

    def arcs(self) -> list[ArcAccount]:
        network = self._domain.network
        gate_arcs = self._domain.matrix(arc for arc in network.arcs if arc[1] in self._domain.gates)
        real = ~self._domain.helpers
        learned = (self._learned | gate_arcs) & real & real[:, None]
        listed = learned | self._domain.matrix(network.arcs) | self._wanted_in_vain()
        for opinion in self._task.opinions:
            listed |= opinion.listed & self._domain.matrix(opinion.expert.arcs)
        accounts = [
            self._account(parent, child, bool(learned[child, parent]))
            for parent, child in np.argwhere(listed.T).tolist()
        ]
        return sorted(accounts, key=lambda arc: not arc.learned)

    def _account(self, parent: int, child: int, learned: bool) -> ArcAccount:
        arc = self._domain.names[parent], self._domain.names[child]
        experts_for, experts_against = self._sides(arc) if self._experts else ((), ())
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
            evidence=self._evidence(parent, child) if learned else None,
        )

    def _evidence(self, parent: int, child: int) -> float:
        """A compact family's own figure is already corrected for multiple comparisons."""
        gain, estimate = float(self._gains[child, parent]), self._estimates.get(child)
        if estimate and parent in estimate.evidence:
            return min(gain, estimate.evidence[parent])
        name = self._domain.variables[parent].plain_name
        return gain - math.log(self._task.data.problem.cuts_tried.get(name, 1))

    def _sides(self, arc: Arc) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Who is for the arc, and who against."""
        others = [expert for expert in self._experts if arc not in expert.arcs]
        return (
            tuple(expert.name for expert in self._experts if arc in expert.arcs),
            tuple(one.name for one in others if arc in one.denied or arc[::-1] in one.arcs),
        )

    def _obstacle(self, parent: int, child: int) -> str | None:
        space, names = self._space, self._domain.names
        if space.forbidden[child, parent] or space.required[parent, child]:
            return "order" if self._against_k2s_order(parent, child) else "constraints"
        if space.max_parents is not None and self._learned[child].sum() >= space.max_parents:
            return "parent limit"
        sectioning = self._domain.network.sectioning
        others = np.flatnonzero(self._learned[child] & ~self._domain.helpers)
        if sectioning and not sectioning.owner([names[at] for at in (parent, child, *others)]):
            return "subnets"
        return None

    def _against_k2s_order(self, parent: int, child: int) -> bool:
        rank, names = self._k2s_ranks, self._domain.names
        return rank.get(names[parent], -math.inf) > rank.get(names[child], math.inf)

    @cached_property
    def _k2s_ranks(self) -> dict[str, int]:
        """Its order is the last line of tiers."""
        order = self._space.constraints.tiers[-1] if self._task.settings.search == "k2" else ()
        return {name: rank for rank, (name,) in enumerate(order)}

    def _wanted_in_vain(self) -> Flags:
        """The arcs that the data wants but may not have, each pair in its better direction."""
        wanted = (self._gains > _CLEAR_GAIN) & ~self._learned & self._space.possible
        if not (wanted.any() and self._space.has_rules):
            return np.zeros_like(wanted)
        wanted &= ~descendant_matrix(self._graph) | self._learned.T
        for child, parent in np.argwhere(wanted).tolist():
            wanted[child, parent] = self._obstacle(parent, child) is not None
        gains = np.where(wanted, self._gains, ILLEGAL).round(6)
        return np.asarray(wanted & ((gains > gains.T) | np.tril(gains == gains.T)))


def _data_gains(structure: Structure, learned: Flags) -> Floats:
    """What the data's score gains by each arc, were no rule in the way, the rest being as it is.

    An arc whose reverse was learned takes its place.
    """
    task = structure.statistics.task
    score = task.settings.score
    prior = np.full(learned.shape, -task.arc_penalty if score == "bd" else 0.0)
    prior[np.eye(len(prior), dtype=np.bool_) | (task.space.domain.helpers & ~learned)] = ILLEGAL
    scorer = structure.statistics.scorer_with(score, prior)
    rules = scorer.rules._replace(required=np.zeros_like(learned))
    if rules.subnets.size or task.space.max_parents is not None:
        no_subnets = np.empty((len(prior), 0), np.int64)
        rules = rules._replace(subnets=no_subnets, most_parents=rules.most_parents + 1)
        # What is cached includes the refusals.
        scorer = scorer._replace(keys=scorer.keys * 0, cached=scorer.cached.copy())
    toggles = evaluate(scorer._replace(rules=rules), structure.graph).gains
    toggles[task.space.domain.gated] = 0
    for child in task.data.compact:
        toggles[child] = 0
        for parent, evidence in structure.estimates[child].evidence.items():
            toggles[child, parent] = -evidence if learned[child, parent] else evidence
    return np.where(learned, -toggles, toggles + np.where(learned, toggles, 0).T)
