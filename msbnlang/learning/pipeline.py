"""`learn` and `fit`, stage by stage. Each stage returns a value, and changes no other."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from msbnlang.learning.experts.opinions import Opinion
from msbnlang.learning.parameters.observations import Observations
from msbnlang.learning.parameters.tables import fit_tables
from msbnlang.learning.preparation import finish, prepare
from msbnlang.learning.problem.domain import Domain
from msbnlang.learning.problem.search_space import search_space
from msbnlang.learning.problem.settings import Settings
from msbnlang.learning.problem.start import Repeat, with_repeat, written_network
from msbnlang.learning.problem.statement import Problem
from msbnlang.learning.results.account import account_of_search, with_strengths
from msbnlang.learning.results.likelihood import account_of_fit
from msbnlang.learning.structure.orientation import oriented
from msbnlang.learning.structure.strategy import learn_structure
from msbnlang.learning.structure.task import Task
from msbnlang.model.comparison import changes
from msbnlang.model.network import Network, Recipe
from msbnlang.model.resampling import bootstrap_sample
from msbnlang.parallel import parallel_map


def learn_network(problem: Problem, settings: Settings, bootstrap: int = 0) -> Network:
    problem, repeat = with_repeat(problem, partial(_learned, settings, is_replicate=True))
    network = _learned(settings, problem)
    replicate = partial(_replicate, repeat, problem)
    replicates = tuple(parallel_map(replicate, range(bootstrap), "Bootstrap"))
    assert network.learning
    learning = with_strengths(network.learning, replicates)
    return replace(network, learning=learning, recipe=Recipe(problem.table, repeat, replicates))


def fit_network(problem: Problem, settings: Settings) -> Network:
    assert problem.start
    written_arcs = problem.start.written_arcs
    problem, repeat = with_repeat(problem, partial(_fitted, settings, is_replicate=True))
    recipe = Recipe(problem.table, repeat, written_arcs=written_arcs)
    return replace(_fitted(settings, problem), recipe=recipe)


def _learned(settings: Settings, stated: Problem, is_replicate: bool = False) -> Network:
    """A replicate, for a fold or a resample, has no account."""
    problem, random = prepare(stated), np.random.default_rng(stated.seed)
    data = _observations(problem, settings)
    experts = sorted(problem.experts, key=lambda expert: expert.name)
    opinions = tuple(Opinion(expert, data.domain) for expert in experts)
    task = Task(data, search_space(problem, data.domain, settings), opinions, settings)

    structure = oriented(learn_structure(task, random))
    layout, completed = data.domain.layout(structure.graph), structure.statistics.completed
    fit = fit_tables(data, layout, completed, settings.smoothing, is_replicate, random)
    if is_replicate:
        return finish(fit.network, problem)

    learning = account_of_fit(data, fit, settings.method, problem.seed)
    learning = account_of_search(structure, learning)
    if stated.start:
        learning = replace(learning, changes=changes(fit.network, data.domain.network))
    return finish(replace(fit.network, learning=learning), problem)


def _fitted(settings: Settings, stated: Problem, is_replicate: bool = False) -> Network:
    problem, random = prepare(stated), np.random.default_rng(stated.seed)
    data = _observations(problem, settings)
    layout = data.domain.written_layout()
    fit = fit_tables(data, layout, None, settings.smoothing, is_replicate, random)
    if is_replicate:
        return finish(fit.network, problem)

    learning = account_of_fit(data, fit, settings.method, problem.seed)
    if earlier := stated.start and stated.start.learning:
        # The arcs are the same, and so are the doubts about them.
        learning = replace(learning, arcs=earlier.arcs, bootstrap=earlier.bootstrap)
    return finish(replace(fit.network, learning=learning), problem)


def _observations(problem: Problem, settings: Settings) -> Observations:
    domain = Domain(written_network(problem))
    return Observations(domain, domain.rows(problem.table), settings.prior_rows)


def _replicate(repeat: Repeat, problem: Problem, number: int) -> Network:
    return repeat(bootstrap_sample(problem.table, [problem.seed, number]))
