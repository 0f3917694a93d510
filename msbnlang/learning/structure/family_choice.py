"""For each variable, the full table or a compact family, whichever has the higher posterior."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from msbnlang.arrays import Flags
from msbnlang.learning import tuning
from msbnlang.learning.families import FittedFamily, Regression, best_estimate
from msbnlang.learning.problem.layout import (
    NO_PARENT,
    Graph,
    arc_matrix,
    descendants,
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
    failure = structure.statistics.task.data.failure
    for child in filter(failure.__contains__, children):
        structure = _by_reversal(structure, child) or _in_turn(structure, [child])
    return _in_turn(structure, [child for child in children if child not in failure])


def _in_turn(structure: Structure, children: list[int]) -> Structure:
    """Once a table has beaten its rival, those of fewer parents are taken to beat theirs.

    Trying all takes up to three times as long, and is no better. But cuts and context
    call for a compact family however few the parents.
    """
    if not children:
        return structure
    domain, climb = structure.statistics.task.data.domain, _scored(structure, structure.graph)
    is_plain = not any(variable.cuts or variable.context for variable in domain.variables)
    estimates, chosen, arcs = dict(structure.estimates), {}, arc_matrix(structure.graph)
    for child in children:
        regression = _regression(structure, climb, child, ~descendants(arcs, child))
        if estimate := best_estimate(regression):
            estimates[child] = estimate
            if regression.total_score(estimate) > regression.score_to_beat:
                chosen[child] = estimate
                arcs[child] = [name in estimate.node.parents for name in domain.names]
            elif is_plain:
                break
    return _adopted(replace(structure, estimates=estimates), structure.graph, chosen)


def _scored(structure: Structure, graph: Graph) -> Climb:
    return evaluate(structure.statistics.scorer("bd", structure.all_votes), graph)


def _by_reversal(structure: Structure, child: int) -> Structure | None:
    """A table makes children of the failure's causes that it cannot afford as parents.

    So the failure may take a child as a parent, at the price of what that one gains from the
    failure alone. The move is kept if the whole network then scores better.
    """
    task, arcs = structure.statistics.task, arc_matrix(structure.graph)
    below, is_given = descendants(arcs, child), task.data.domain.given
    is_free = ~task.rules.frozen & ~(task.rules.required & below).any(axis=1)
    effects = arcs[:, child] & task.allowed[child] & is_free
    if child in task.data.compact or not effects.any():
        return None
    climb = _scored(structure, structure.graph)

    def without_parents(variables: Flags) -> Graph:
        """The context and the past stay."""
        parents = parent_lists(climb.graph)
        for at in variables.nonzero()[0]:
            parents[at] = [p for p in parents[at] if is_given[p] or task.rules.required[at, p]]
        return graph_of(parents, climb.graph.shape[1])

    alone = _scored(structure, without_parents(effects))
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
        return None
    taken = effects & [name in estimate.node.parents for name in task.data.domain.names]
    adopted = _adopted(structure, without_parents(taken), {child: estimate})
    rest = hill_climb(adopted.statistics.scorer("bd", structure.all_votes), adopted.graph)
    is_better = rest.score + plain.total_score(estimate) + slack * taken.any() > climb.score
    return replace(adopted, graph=rest.graph) if is_better else None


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


def _adopted(structure: Structure, graph: Graph, chosen: Mapping[int, FittedFamily]) -> Structure:
    if not chosen:
        return structure
    task, parents = structure.statistics.task, parent_lists(graph)
    nodes = {child: estimate.node for child, estimate in chosen.items()}
    for child, node in nodes.items():
        parents[child] = [task.data.domain.index[name] for name in node.parents]
    task = replace(task, data=replace(task.data, compact={**task.data.compact, **nodes}))
    return replace(
        structure,
        graph=graph_of(parents, task.least_graph.shape[1]),
        statistics=replace(structure.statistics, task=task),
        estimates={**structure.estimates, **chosen},
    )
