"""Experts' beliefs as matrices, and the prior of Leu and Bui's ExBIC (their Eq. 4 to 6)."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from msbnlang.arrays import Flags, Floats
from msbnlang.learning.problem.domain import Domain
from msbnlang.model.beliefs import Expert
from msbnlang.model.variable import Arc


@dataclass(frozen=True, eq=False)
class Opinion:
    """One expert, over the variables being learned. Matrices are indexed [child, parent]."""

    expert: Expert
    domain: Domain

    @cached_property
    def arcs(self) -> Floats:
        return self._weights(self.expert.arcs)

    @cached_property
    def denied(self) -> Floats:
        return self._weights(self.expert.denied)

    @cached_property
    def listed(self) -> Flags:
        """The pairs that the expert joins, in either direction."""
        return (arcs := self.domain.matrix(self.expert.arcs)) | arcs.T

    @cached_property
    def scope(self) -> Flags:
        named = set(self.domain.names if self.expert.scope is None else self.expert.scope)
        return (
            ~self.domain.helpers
            & ~self.domain.contexts
            & [name in named for name in self.domain.names]
        )

    @cached_property
    def silent(self) -> Flags:
        """The pairs in scope that the expert leaves apart, but for a variable and its own past."""
        _, plain = np.unique(
            [item.plain_name for item in self.domain.variables], return_inverse=True
        )
        return np.asarray(
            self.scope & self.scope[:, None] & ~self.listed & (plain != plain[:, None])
        )

    @property
    def cost_per_difference(self) -> float:
        size = max(int(self.scope.sum()), 2)
        return self.expert.weight * math.log(size * (size - 1))

    @property
    def differences(self) -> Floats:
        """How including each arc changes the edits that lead to the expert's graph.

        The reverse of one of their arcs turns an addition into a reversal, which changes nothing.
        """
        denies = self.domain.matrix(self.expert.denied)
        return np.where(denies, self.denied, self.silent) - self.arcs

    def _weights(self, arcs: Mapping[Arc, float]) -> Floats:
        index = self.domain.index
        matrix = np.zeros((len(index), len(index)))
        for (parent, child), weight in arcs.items():
            if parent in index and child in index:
                matrix[index[child], index[parent]] = weight
        return matrix


def papers_votes(opinions: Sequence[Opinion], alpha: float) -> list[Floats]:
    """What each arc adds to ExBIC, expert by expert."""
    return [-alpha * opinion.cost_per_difference * opinion.differences for opinion in opinions]


def log_prior(opinions: Sequence[Opinion], alpha: float, arcs: Flags) -> float:
    """The term that Eq. 6 adds to BIC."""
    return -alpha * math.fsum(
        opinion.cost_per_difference * (opinion.arcs.sum() + opinion.differences[arcs].sum())
        for opinion in opinions
    )
