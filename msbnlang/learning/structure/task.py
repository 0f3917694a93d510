"""A search for structure, as arrays: the records, the graphs allowed, and the experts."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from msbnlang.learning.arrays import Flags
from msbnlang.learning.experts.opinions import Opinion
from msbnlang.learning.parameters.completions import Completer, completer_for
from msbnlang.learning.parameters.observations import Observations
from msbnlang.learning.problem.search_space import Rules, SearchSpace
from msbnlang.learning.problem.settings import Settings


@dataclass(frozen=True, eq=False)
class Task:
    data: Observations
    space: SearchSpace
    opinions: tuple[Opinion, ...]
    settings: Settings

    @cached_property
    def completer(self) -> Completer:
        # The order search scores too many families to count each on every completion.
        return completer_for(self.data.rows, exact_if_small=self.settings.search != "order")

    @cached_property
    def rules(self) -> Rules:
        return self.space.rules(self.data.rows)

    @cached_property
    def allowed(self) -> Flags:
        """The data can say nothing of a blank or constant column; experts and constraints can."""
        data = self.data
        mute = data.rows.unvarying & ~data.latent & ~data.domain.gated
        vouched = self.space.required | (sum(opinion.arcs for opinion in self.opinions) > 0)
        return np.asarray(self.space.allowed & (vouched | ~(mute | mute[:, None])))

    @cached_property
    def starting_arcs(self) -> Flags:
        """The written arcs. A hidden variable that nobody placed starts as a cause of all."""
        latent = self.data.latent
        arcs = self.space.matrix(self.data.domain.network.arcs) | self.space.required
        unplaced = latent & ~arcs.any(axis=0)
        for opinion in self.opinions if unplaced.any() else ():
            arcs |= (opinion.arcs > 0) & (unplaced | unplaced[:, None])
        return np.asarray(arcs | (latent & ~arcs.any(axis=0) & ~latent[:, None]))
