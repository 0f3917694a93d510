"""A search for structure, as arrays: the records, the graphs allowed, and the experts."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from msbnlang.arrays import Flags
from msbnlang.learning.experts.opinions import Opinion
from msbnlang.learning.parameters.completions import Completer, completer_for
from msbnlang.learning.parameters.observations import Observations
from msbnlang.learning.problem.layout import Graph, graph_of
from msbnlang.learning.problem.search_space import Rules, SearchSpace, search_space
from msbnlang.learning.problem.settings import Settings


@dataclass(frozen=True, eq=False)
class Task:
    data: Observations
    space: SearchSpace
    opinions: tuple[Opinion, ...]
    settings: Settings
    completer: Completer

    @cached_property
    def rules(self) -> Rules:
        """A compact family is held as it is."""
        rules = self.space.rules(self.data.rows)
        if not self.data.compact:
            return rules
        nodes, frozen = self.data.compact.values(), rules.frozen.copy()
        frozen[list(self.data.compact)] = True
        held = self.data.domain.matrix(
            (p, node.variable.name) for node in nodes for p in node.parents
        )
        return rules._replace(required=rules.required | held, frozen=frozen)

    @cached_property
    def least_graph(self) -> Graph:
        """The required arcs alone, with room for as many parents as a variable may have."""
        parents = [row.nonzero()[0].tolist() for row in self.rules.required]
        return graph_of(parents, int(self.rules.most_parents.max()) + 1)

    @cached_property
    def allowed(self) -> Flags:
        """The data can say nothing of a blank or constant column; experts and constraints can."""
        data = self.data
        mute = data.rows.unvarying & ~data.latent & ~data.domain.gated
        vouched = self.space.required | (sum(opinion.arcs for opinion in self.opinions) > 0)
        return np.asarray(self.space.allowed & (vouched | ~(mute | mute[:, None])))

    @cached_property
    def arc_penalty(self) -> float:
        """BD comes with a prior on graphs, under which a variable has about one parent."""
        count = sum(not variable.lag for variable in self.data.domain.variables)
        return math.log(count)

    @cached_property
    def starting_arcs(self) -> Flags:
        """The written arcs. A hidden variable that nobody placed starts as a cause of all."""
        latent = self.data.latent
        arcs = self.data.domain.matrix(self.data.domain.network.arcs) | self.space.required
        unplaced = latent & ~arcs.any(axis=0)
        for opinion in self.opinions if unplaced.any() else ():
            arcs |= (opinion.arcs > 0) & (unplaced | unplaced[:, None])
        return np.asarray(arcs | (latent & ~arcs.any(axis=0) & ~latent[:, None]))


def task_for(data: Observations, settings: Settings) -> Task:
    experts = sorted(data.problem.experts, key=lambda expert: expert.name)
    opinions = tuple(Opinion(expert, data.domain) for expert in experts)
    space = search_space(data.problem, data.domain, settings)
    # The order search scores too many families to count each on every completion.
    completer = completer_for(data.rows, exact_if_small=settings.search != "order")
    return Task(data, space, opinions, settings, completer)
