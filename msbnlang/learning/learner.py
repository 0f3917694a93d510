"""A learning task, ready to run on the records and again on any fold or resample of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from msbnlang.learning import preparation
from msbnlang.learning.account import account
from msbnlang.learning.directions import oriented
from msbnlang.learning.em import ParameterEM
from msbnlang.learning.enumeration import count_seen
from msbnlang.learning.experts import Opinion
from msbnlang.learning.exsem import Method, StructuralEM
from msbnlang.learning.fitting import TableSettings, finish
from msbnlang.learning.frame import Frame
from msbnlang.learning.problem.start import Repeat, with_repeat, written_network
from msbnlang.learning.problem.statement import Problem
from msbnlang.learning.rules import Space
from msbnlang.learning.selection import in_order
from msbnlang.model.comparison import changes
from msbnlang.model.network import Network, Recipe
from msbnlang.model.resampling import bootstrap_sample
from msbnlang.model.table import Table
from msbnlang.parallel import parallel_map


@dataclass(frozen=True, eq=False)
class Learner:
    settings: TableSettings
    method: str
    search: str
    score: str
    alpha: float | None
    order: Sequence[str] | None
    max_parents: int | None
    restarts: int | None

    def __call__(self, problem: Problem) -> Network:
        """The bare result, for folds and bootstraps."""
        problem = preparation.prepare(problem)
        return preparation.finish(self._finish(self._search(problem), None), problem)

    def learn(self, stated: Problem, bootstrap: int) -> Network:
        stated, repeat = with_repeat(stated, self)
        problem = preparation.prepare(stated)
        run = self._search(problem)
        network = self._finish(run, self.method)
        replicate = partial(_replicate, repeat, stated.table, stated.seed)
        replicates = parallel_map(replicate, range(bootstrap), "Bootstrap") if bootstrap else []
        assert network.learning
        learning = account(run, network.learning, replicates)
        if stated.start:
            learning = replace(learning, changes=changes(network, run.space.frame.network))
        recipe = Recipe(stated.table, repeat, tuple(replicates))
        return preparation.finish(replace(network, learning=learning, recipe=recipe), problem)

    def _search(self, problem: Problem) -> StructuralEM:
        frame, constraints = Frame(written_network(problem)), problem.constraints
        if self.method == "k2":
            constraints = in_order(constraints, self.order, problem.variables, frame.network.arcs)
        space = Space(frame, constraints, self.max_parents)
        space.check()
        by_name = sorted(problem.experts, key=lambda expert: expert.name)
        opinions = [Opinion(expert, frame) for expert in by_name]
        method = Method(self.search, self.score, self.alpha, opinions, self.restarts)
        smoothing = self.settings.smoothing_of(space.frame, problem.table)
        run = StructuralEM(space, method, smoothing, np.random.default_rng(self.settings.seed))
        run.run()
        if method.search != "k2":
            run.graph = oriented(run)
        return run

    def _finish(self, run: StructuralEM, method: str | None) -> Network:
        layout = run.space.frame.layout(run.graph)
        em = ParameterEM(layout, run.smoothing, run.random, searching=True)
        return finish(em, count_seen(layout, run.completed), run.smoothing, self.settings, method)


def _replicate(repeat: Repeat, table: Table, seed: int, number: int) -> Network:
    return repeat(bootstrap_sample(table, [seed, number]))
