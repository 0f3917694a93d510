"""For each variable, the full table or a compact family, whichever has the higher posterior."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from msbnlang.learning import tuning
from msbnlang.learning.arrays import Flags, Floats
from msbnlang.learning.families import Estimate, Regression, best_estimate
from msbnlang.learning.problem.layout import descendant_matrix, graph_of, parent_lists
from msbnlang.learning.structure.hill_climbing import Climb, evaluate
from msbnlang.learning.structure.statistics import arc_prior, resampling_penalty
from msbnlang.learning.structure.strategy import Random, Structure, resumed
from msbnlang.learning.structure.task import Task


def with_families(structure: Structure, random: Random) -> Structure:
    """After a compact family is adopted, Ex-SEM goes on with it held, and then it is revised."""
    task = structure.statistics.task
    if (task.settings.search, task.settings.score, task.settings.smoothing) != ("order", "bd", None):
        return structure
    data, domain = task.data, task.data.domain
    is_open = task.allowed.any(axis=1) & ~domain.gated & ~data.rows.unseen
    if data.prior_rows and domain.tables:
        is_open[list(domain.standing_tables(data.layout(structure.graph)))] = False
    children = sorted(is_open.nonzero()[0].tolist(), key=lambda child: child not in data.failure)
    for round_ in range(1, tuning.FAMILY_ROUNDS + 1):
        before, structure = structure.graph, _revised(structure, children)
        children = [child for child in children if child in structure.statistics.task.data.compact]
        changed = parent_lists(before) != parent_lists(structure.graph)
        is_stale = changed or (round_ == 1 and children and data.rows.has_holes)
        if not is_stale or round_ == tuning.FAMILY_ROUNDS:
            break
        structure = resumed(structure, random)
    return structure


def _revised(structure: Structure, children: list[int]) -> Structure:
    estimates, climb = dict(structure.estimates), None
    for child in children:
        if climb is None:
            climb = evaluate(structure.statistics.scorer("bd", structure.all_votes), structure.graph)
            prior = arc_prior(structure.statistics.task, "bd", structure.all_votes)
            below = descendant_matrix(structure.graph)
        regression = _regression(structure, climb, prior[child], below, child)
        if estimate := best_estimate(regression):
            estimates[child] = estimate
            if regression.total_score(estimate) > regression.score_to_beat:
                structure, climb = _adopted(structure, child, estimate), None
    return replace(structure, estimates=estimates)


def _regression(
    structure: Structure, climb: Climb, prior: Floats, below: Flags, child: int
) -> Regression:
    task, completed = structure.statistics.task, structure.statistics.completed
    data = task.data
    [parents] = parent_lists(climb.graph[child, None])
    arc_scores = np.where(below[child], -np.inf, prior)
    if child in data.failure:
        # The table may have made children of the causes that it could not afford as parents.
        effects = (climb.graph == child).any(axis=1)
        reversible = effects & (below[effects].sum(axis=0) == 1)
        arc_scores[reversible] = (prior + climb.gains[:, child])[reversible]
    else:
        gains = np.where(below[child], -np.inf, climb.gains[child])
        best = np.argsort(-gains, kind="stable")[: tuning.FAMILY_CANDIDATES]
        is_candidate = data.domain.contexts | structure.related[child]
        is_candidate[[*best[gains[best] > -np.inf], *parents]] = True
        arc_scores[~is_candidate] = -np.inf
    return Regression(
        data.problem,
        data.domain.variables,
        completed.columns,
        completed.weights,
        child,
        tuple(parents),
        required=tuple(task.space.required[child].nonzero()[0].tolist()),
        arc_scores=arc_scores,
        is_legal=partial(task.space.admits, child),
        score_to_beat=-np.inf if child in data.compact else climb.scores[child],
        votes=structure.all_votes[child],
        seen=data.seen_shares,
        failure=data.failure.get(child),
        cost_per_parameter=resampling_penalty(data.rows),
        accounted=data.accounted,
    )


def _adopted(structure: Structure, child: int, estimate: Estimate) -> Structure:
    task, node = structure.statistics.task, estimate.node
    parents = parent_lists(structure.graph)
    parents[child] = [task.data.domain.index[name] for name in node.parents]
    for parent in parents[child]:
        parents[parent] = [other for other in parents[parent] if other != child]
    task = replace(task, data=replace(task.data, compact={**task.data.compact, child: node}))
    graph = graph_of(parents, task.least_graph.shape[1])
    return replace(structure, graph=graph, statistics=replace(structure.statistics, task=task))
