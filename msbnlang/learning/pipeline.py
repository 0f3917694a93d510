"""`learn` and `fit`, stage by stage. Each stage returns a value, and changes no other."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from msbnlang.learning.parameters.observations import Observations
from msbnlang.learning.parameters.tables import fit_tables
from msbnlang.learning.preparation import finish, prepare
from msbnlang.learning.problem.domain import Domain
from msbnlang.learning.problem.settings import Settings
from msbnlang.learning.problem.start import Repeat, with_repeat, written_network
from msbnlang.learning.problem.statement import Problem
from msbnlang.learning.results.account import account_of_search, with_strengths
from msbnlang.learning.results.likelihood import account_of_fit
from msbnlang.learning.structure.family_choice import with_families
from msbnlang.learning.structure.orientation import oriented
from msbnlang.learning.structure.strategy import learn_structure
from msbnlang.learning.structure.task import task_for
from msbnlang.model.network import Network, Recipe
from msbnlang.model.repeats import without_untimed_copies
from msbnlang.model.results.comparison import changes
from msbnlang.model.uncertainty.resampling import bootstrap_sample
from msbnlang.parallel import parallel_map


def learn_network(problem: Problem, settings: Settings, bootstrap: int = 0) -> Network:
    # Before the recipe is taken, since no resample of copied rows shows that they are copies.
    table = without_untimed_copies(problem.table) if problem.failure else problem.table
    if copies := len(problem.table) - len(table):
        note = f"left out {copies:,} rows that only repeat others; if they are real, give a `count`"
        problem = replace(problem, table=table).noting(note)
    problem, repeat = with_repeat(problem, partial(_learned, settings, accounted=False))
    network = _learned(settings, problem)
    if not any(variable.lag for variable in network.variables.values()):
        repeat = replace(repeat, problem=replace(repeat.problem, memoryless=True))
    replicate = partial(_replicate, repeat, problem)
    replicates = tuple(parallel_map(replicate, range(bootstrap), "Bootstrap"))
    assert network.learning
    learning = with_strengths(network.learning, replicates)
    return replace(network, learning=learning, recipe=Recipe(problem.table, repeat, replicates))


def fit_network(problem: Problem, settings: Settings) -> Network:
    assert problem.start
    written_arcs = problem.start.written_arcs
    problem, repeat = with_repeat(problem, partial(_fitted, settings, accounted=False))
    recipe = Recipe(problem.table, repeat, written_arcs=written_arcs)
    return replace(_fitted(settings, problem), recipe=recipe)


def _learned(settings: Settings, stated: Problem, accounted: bool = True) -> Network:
    data, random = _observations(stated, settings, accounted), np.random.default_rng(stated.seed)
    structure = oriented(learn_structure(task_for(data, settings), random))
    structure = with_families(structure, random)
    data, completed = structure.statistics.task.data, structure.statistics.completed
    fit = fit_tables(data, data.layout(structure.graph), completed, settings.smoothing, random)
    if not accounted:
        return finish(fit.network, data.problem)
    learning = account_of_search(structure, account_of_fit(data, fit, settings.method))
    if stated.start:
        learning = replace(learning, changes=changes(fit.network, data.domain.network))
    return finish(replace(fit.network, learning=learning), data.problem)


def _fitted(settings: Settings, stated: Problem, accounted: bool = True) -> Network:
    data, random = _observations(stated, settings, accounted), np.random.default_rng(stated.seed)
    fit = fit_tables(data, data.domain.written_layout(), None, settings.smoothing, random)
    if not accounted:
        return finish(fit.network, data.problem)
    learning = account_of_fit(data, fit, settings.method)
    if earlier := stated.start and stated.start.learning:
        # The arcs are the same, and so is all that is known of them.
        learning = replace(
            learning, arcs=earlier.arcs, bootstrap=earlier.bootstrap, findings=earlier.findings
        )
    return finish(replace(fit.network, learning=learning), data.problem)


def _observations(stated: Problem, settings: Settings, accounted: bool) -> Observations:
    problem = prepare(stated)
    domain = Domain(written_network(problem))
    return Observations(problem, domain, domain.rows(problem.table), settings.prior_rows, accounted)


def _replicate(repeat: Repeat, problem: Problem, number: int) -> Network:
    return repeat(bootstrap_sample(problem.table, [problem.seed, number]))
