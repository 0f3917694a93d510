"""The runs of Ex-SEM that make up one search: annealing, calibration, and the search proper."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from msbnlang.arrays import Flags, Floats
from msbnlang.learning import tuning
from msbnlang.learning.experts.calibration import Trust, judge, weigh_pairs
from msbnlang.learning.experts.opinions import papers_votes
from msbnlang.learning.experts.votes import calibrated_votes
from msbnlang.learning.exsem import Iterate, ex_sem
from msbnlang.learning.families import FittedFamily
from msbnlang.learning.parameters.em import fitted_counts
from msbnlang.learning.parameters.enumeration import count_seen
from msbnlang.learning.parameters.smoothing import table_prior
from msbnlang.learning.problem.layout import NO_PARENT, Graph, arc_matrix, parent_lists
from msbnlang.learning.structure import schedule
from msbnlang.learning.structure.candidates import pairs_worth_joining, related_pairs
from msbnlang.learning.structure.hill_climbing import (
    ADDITIONS,
    Climb,
    best_of,
    evaluate,
    hill_climb,
)
from msbnlang.learning.structure.order_search import order_search
from msbnlang.learning.structure.scores import ILLEGAL, Scorer
from msbnlang.learning.structure.statistics import Statistics, legal_part, statistics_of
from msbnlang.learning.structure.task import Task, task_for

Random = np.random.Generator


@dataclass(frozen=True, eq=False)
class Structure:
    graph: Graph
    statistics: Statistics
    related: Flags
    """The pairs that the order search tries first."""
    candidates: Flags
    """Those that a step of Ex-SEM tries at all."""
    votes: Sequence[Floats] = ()
    """For each expert, what each arc adds to the score."""
    trusts: Sequence[Trust] = ()
    estimates: Mapping[int, FittedFamily] = field(default_factory=dict)
    """The best compact family of each variable that was offered one, even if its table won."""

    @cached_property
    def all_votes(self) -> Floats:
        return sum(self.votes, np.zeros(self.related.shape))

    @property
    def votes_of_candidates(self) -> Floats:
        arcs = arc_matrix(self.graph) | (self.all_votes > 0)
        return np.where(self.candidates | arcs | arcs.T, self.all_votes, ILLEGAL)


def learn_structure(task: Task, random: Random, is_pilot: bool = False) -> Structure:
    if schedule.needs_pilot(task):
        structure = _after_pilot(task, random)
    else:
        structure = _annealed(_initial(task, random), random)
        if task.opinions and task.settings.alpha is None:
            structure = _calibrated(_converged(structure, 0, random))
    structure = _converged(_widened(structure), schedule.restarts(task, is_pilot), random)
    return _widened(structure) if task.data.accounted and not is_pilot else structure


def resumed(structure: Structure, random: Random) -> Structure:
    """Ex-SEM again, after a change to the model."""
    statistics = _parameter_em(random, structure.graph, structure.statistics)
    return _converged(replace(structure, statistics=statistics), 0, random)


def trusts_in(structure: Structure) -> list[Trust]:
    """How far the records bear each expert out, on this graph."""
    task = structure.statistics.task
    evidence = weigh_pairs(_data_alone(structure.statistics, structure.graph), task.allowed)
    return [judge(opinion, evidence) for opinion in task.opinions]


def _initial(task: Task, random: Random) -> Structure:
    data, alpha = task.data, task.settings.alpha
    completed = task.completer.complete(data.no_arcs, np.log(data.frequencies), None, random)
    graph, statistics = legal_part(task, task.starting_arcs), statistics_of(task, completed)
    if (graph != NO_PARENT).any():
        statistics = _parameter_em(random, graph, statistics, afresh=True)
    votes = [] if alpha is None else papers_votes(task.opinions, alpha)
    related = candidates = np.ones_like(task.allowed)
    if task.settings.search == "order":
        related, candidates = related_pairs(statistics.scorer(task.settings.score, sum(votes)))
    return Structure(graph, statistics, related, candidates, votes)


def _after_pilot(task: Task, random: Random) -> Structure:
    """Learn from a random part of the rows first, so that all of them need only a few steps."""
    part = replace(task.data, rows=task.data.rows.thinned(tuning.PILOT_SHARE, random))
    pilot = learn_structure(task_for(part, task.settings), random, is_pilot=True)
    layout = task.data.layout(pilot.graph)
    counts = count_seen(layout, pilot.statistics.completed)
    log_tables = table_prior(part, layout).log_tables(counts)
    completed = task.completer.complete(layout, log_tables, None, random)
    completed = task.completer.complete(layout, log_tables, completed, random)
    return replace(pilot, statistics=statistics_of(task, completed))


def _annealed(structure: Structure, random: Random) -> Structure:
    """One step of Ex-SEM at each temperature."""
    current, votes = Iterate(structure.graph, structure.statistics), structure.votes_of_candidates
    for stage in schedule.annealing(structure.statistics.task, structure.graph):
        search = partial(
            _search, current.statistics.task, structure.related, stage.restarts, random
        )
        exbic = partial(_tempered_scorer, stage, votes, current.graph)
        current = ex_sem(
            current,
            [],
            exbic,
            search,
            partial(_parameter_em, random),
            1,
            -math.inf,
        )
    return replace(structure, graph=current.graph, statistics=current.statistics)


def _tempered_scorer(
    stage: schedule.Stage, votes: Floats, graph: Graph, statistics: Statistics
) -> Scorer:
    prior = statistics.scorer("bd", votes).prior
    scorer = statistics.tempered(stage.power).scorer_with(stage.score, prior)
    most = max(stage.most_parents or graph.shape[1], *map(len, parent_lists(graph)))
    return scorer._replace(
        rules=scorer.rules._replace(most_parents=np.minimum(scorer.rules.most_parents, most))
    )


def _widened(structure: Structure) -> Structure:
    """After a climb over all pairs, which finds the parents that tell little on their own."""
    if structure.candidates.all():
        return structure
    statistics = structure.statistics
    scorer = statistics.scorer(statistics.task.settings.score, structure.all_votes)
    climb = hill_climb(scorer, structure.graph)
    candidates = pairs_worth_joining(climb, structure.candidates)
    return replace(structure, graph=climb.graph, candidates=candidates)


def _calibrated(structure: Structure) -> Structure:
    """With each expert's votes, from a structure that was learned without them."""
    statistics, task = structure.statistics, structure.statistics.task
    evidence = weigh_pairs(_data_alone(statistics, structure.graph), task.allowed)
    trusts = [judge(opinion, evidence) for opinion in task.opinions]
    votes = calibrated_votes(
        task.opinions,
        trusts,
        evidence,
        lambda arcs: _data_alone(statistics, legal_part(task, arcs)),
    )
    return replace(structure, votes=votes, trusts=trusts)


def _data_alone(statistics: Statistics, graph: Graph) -> Climb:
    """The log Bayes factor of each change to a graph."""
    prior = np.where(statistics.task.allowed, 0, ILLEGAL)
    return evaluate(statistics.scorer_with("bd", prior), graph)


def _converged(structure: Structure, restarts: int, random: Random) -> Structure:
    task, votes = structure.statistics.task, structure.votes_of_candidates
    experts_graphs = [
        legal_part(task, (opinion.arcs > 0) & (own > 0))
        for opinion, own in zip(task.opinions, structure.votes, strict=False)
    ]
    graph, statistics = ex_sem(
        Iterate(structure.graph, structure.statistics),
        experts_graphs,
        exbic=lambda statistics: statistics.scorer(task.settings.score, votes),
        search=partial(_search, task, structure.related, restarts, random),
        parameter_em=partial(_parameter_em, random),
        most_steps=schedule.most_steps(task),
        tolerance=schedule.tolerance(task),
    )
    return replace(structure, graph=graph, statistics=statistics)


def _search(
    task: Task,
    related: Flags,
    restarts: int | None,
    random: Random,
    scorer: Scorer,
    current: Climb,
    other_starts: Sequence[Graph],
) -> Climb:
    if task.settings.search == "k2":
        return hill_climb(scorer, task.least_graph, ADDITIONS, current)
    starts = (current.graph, *other_starts)
    best = best_of(hill_climb(scorer, graph, known=current) for graph in starts)
    if task.settings.search == "hill" or restarts is None:
        return best
    return order_search(scorer, best, related, restarts, random, schedule.restart_effort(task))


def _parameter_em(
    random: Random, graph: Graph, statistics: Statistics, afresh: bool = False
) -> Statistics:
    """Fit tables to the graph, and complete the rows by them."""
    task, completed = statistics.task, statistics.completed
    if not task.data.rows.has_holes:
        return statistics
    layout = task.data.layout(graph)
    prior = table_prior(task.data, layout)
    if task.completer.exact or task.data.latent.any():
        start = None if afresh else count_seen(layout, completed)
        counts, _ = fitted_counts(task.data, prior, start, tuning.FINE_TOLERANCE, random)
        completed = task.completer.complete(layout, prior.log_tables(counts), completed, random)
    else:
        for _ in range(schedule.stochastic_em_steps(task)):
            log_tables = prior.log_tables(count_seen(layout, completed))
            completed = task.completer.complete(layout, log_tables, completed, random)
    return statistics_of(task, completed)
