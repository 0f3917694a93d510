"""For each variable, the full table or a compact family, whichever has the higher posterior."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from msbnlang.arrays import Flags
from msbnlang.learning import tuning
from msbnlang.learning.families import FittedFamily, Regression, best_estimate
from msbnlang.learning.problem.layout import (
    NO_PARENT,
    Graph,
    descendant_matrix,
    graph_of,
    parent_lists,
)
from msbnlang.learning.structure.hill_climbing import Climb, evaluate, hill_climb
from msbnlang.learning.structure.scores import ILLEGAL
from msbnlang.learning.structure.statistics import resampling_penalty
from msbnlang.learning.structure.strategy import Random, Structure, resumed


def with_families(structure: Structure, random: Random) -> Structure:
    """After a compact family is adopted, Ex-SEM goes on with it held, and then it is revised."""
    task = structure.statistics.task
    if not task.settings.chooses_families:
        return structure
    data, domain = task.data, task.data.domain
    is_open = task.allowed.any(axis=1) & ~domain.gated & ~data.rows.unseen
    if data.prior_rows and domain.tables:
        is_open[list(domain.standing_tables(data.layout(structure.graph)))] = False
    parent_counts = (structure.graph != NO_PARENT).sum(axis=1)
    children = sorted(
        is_open.nonzero()[0].tolist(),
        key=lambda child: (child not in data.failure, -parent_counts[child]),
    )
    if data.rows.resampled:
        # One round will do, and only the context is reason to look beyond the failure.
        wanted = [child for child in children if child in data.failure or domain.contexts.any()]
        return _revised(structure, wanted)
    chosen = _revised(structure, children)
    held = [child for child in children if child in chosen.statistics.task.data.compact]
    is_same = parent_lists(chosen.graph) == parent_lists(structure.graph)
    if not held or (is_same and not data.rows.has_holes):
        return chosen
    chosen = resumed(chosen, random)
    return _revised(chosen, held) if data.rows.has_holes else chosen


def _revised(structure: Structure, children: list[int]) -> Structure:
    """Once a table has beaten its rival, those of fewer parents are taken to beat theirs.

    But cuts and context call for a compact family however few the parents.
    """
    data = structure.statistics.task.data
    is_plain = not any(variable.cuts or variable.context for variable in data.domain.variables)
    estimates, climb, losses = dict(structure.estimates), None, 0
    for child in children:
        if is_plain and losses == tuning.MOST_FAMILY_LOSSES:
            break
        if climb is None:
            scorer = structure.statistics.scorer("bd", structure.all_votes)
            climb, below = evaluate(scorer, structure.graph), descendant_matrix(structure.graph)
        adopted, estimate = _by_reversal(structure, climb, child, below[child])
        if not estimate:
            regression = _regression(structure, climb, child, ~below[child])
            estimate = best_estimate(regression)
            if estimate and regression.total_score(estimate) > regression.score_to_beat:
                adopted = _adopted(structure, structure.graph, child, estimate)
        if estimate:
            estimates[child] = estimate
            losses += not adopted and child not in data.failure
        if adopted:
            structure, climb = adopted, None
    return replace(structure, estimates=estimates)


def _by_reversal(
    structure: Structure, climb: Climb, child: int, below: Flags
) -> tuple[Structure, FittedFamily] | tuple[None, None]:
    """A table makes children of the failure's causes that it cannot afford as parents.

    So the failure may take a child as a parent, at the price of what that one gains from the
    failure alone. The move is kept if the whole network then scores better.
    """
    task, votes = structure.statistics.task, structure.all_votes
    if child not in task.data.failure or child in task.data.compact:
        return None, None
    is_free = ~task.rules.frozen & ~(task.rules.required & below).any(axis=1)
    effects = (climb.graph == child).any(axis=1) & task.allowed[child] & is_free
    if not effects.any():
        return None, None

    is_given = task.data.domain.given

    def without_parents(variables: Flags) -> Graph:
        """The context and the past stay."""
        parents = parent_lists(climb.graph)
        for at in variables.nonzero()[0]:
            parents[at] = [p for p in parents[at] if is_given[p] or task.rules.required[at, p]]
        return graph_of(parents, climb.graph.shape[1])

    alone = evaluate(structure.statistics.scorer("bd", votes), without_parents(effects))
    plain = _regression(structure, climb, child, ~below | effects)
    start = (*plain.parents, *effects.nonzero()[0].tolist())
    # A lone neighbour is taken for the cause, unless the context clearly says that it is not.
    is_lone = effects.sum() == 1 and is_given[list(plain.parents)].all()
    slack = tuning.LONE_NEIGHBOUR * is_lone
    prices = effects * np.maximum(alone.gains[:, child] - slack, 0)
    priced = replace(
        plain,
        parents=start if plain.is_legal(start) else plain.parents,
        arc_scores=plain.arc_scores - prices,
        votes=plain.votes - prices,
    )
    if not (estimate := best_estimate(priced)):
        return None, None
    taken = effects & [name in estimate.node.parents for name in task.data.domain.names]
    adopted = _adopted(structure, without_parents(taken), child, estimate)
    rest = hill_climb(adopted.statistics.scorer("bd", votes), adopted.graph)
    if rest.score + plain.total_score(estimate) + slack * taken.any() > climb.score:
        return replace(adopted, graph=rest.graph), estimate
    return None, None


def _regression(structure: Structure, climb: Climb, child: int, may_be: Flags) -> Regression:
    task, completed = structure.statistics.task, structure.statistics.packed
    data, votes = task.data, structure.all_votes[child]
    [parents] = parent_lists(climb.graph[child, None])
    may_be = may_be & task.allowed[child]
    if child not in data.failure:
        gains = np.where(may_be, climb.gains[child], ILLEGAL)
        best = np.argsort(-gains, kind="stable")[: tuning.FAMILY_CANDIDATES]
        is_likely = data.domain.contexts | structure.related[child]
        is_likely[[*best[gains[best] > ILLEGAL], *parents]] = True
        may_be &= is_likely
    return Regression(
        data.problem,
        data.domain.variables,
        completed.columns,
        completed.weights,
        child,
        tuple(parents),
        required=tuple(task.space.required[child].nonzero()[0].tolist()),
        arc_scores=np.where(may_be, votes - task.arc_penalty, ILLEGAL),
        is_legal=partial(task.space.admits, child),
        score_to_beat=-np.inf if child in data.compact else climb.scores[child],
        votes=votes,
        seen=data.seen_shares,
        failure=data.failure.get(child),
        cost_per_parameter=resampling_penalty(data.rows),
        accounted=data.accounted,
    )


def _adopted(structure: Structure, graph: Graph, child: int, estimate: FittedFamily) -> Structure:
    task, node = structure.statistics.task, estimate.node
    parents = parent_lists(graph)
    parents[child] = [task.data.domain.index[name] for name in node.parents]
    task = replace(task, data=replace(task.data, compact={**task.data.compact, child: node}))
    graph = graph_of(parents, task.least_graph.shape[1])
    return replace(structure, graph=graph, statistics=replace(structure.statistics, task=task))
