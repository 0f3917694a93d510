"""One case kept in a forest, in which a subnet is recomputed only when an answer needs it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from msbnlang.arrays import Floats
from msbnlang.inference.junction.forest import JunctionForest
from msbnlang.inference.junction.kernels import ForestArrays
from msbnlang.inference.junction.propagation import Propagation, flattened


class Beliefs:
    """A change is collected along the hypertree to its root, and distributed to those who ask."""

    def __init__(
        self, forest: JunctionForest, layout: ForestArrays, tables: Sequence[Floats]
    ) -> None:
        self._forest, self._layout = forest, layout
        probes = forest.cells[forest.tables : forest.tables + forest.probes]
        no_evidence = {size: np.ones(size) for size in set(probes)}
        self._defaults = [*tables, *(no_evidence[size] for size in probes)]
        self._factors: Mapping[int, Floats] = {}
        """Those that stand in for their defaults now."""
        self._propagations: dict[bool, Propagation] = {}
        self._stale: dict[bool, set[int]] = {False: set(), True: set()}
        """In plain numbers and in logs, the factors that changed since the last collection."""
        self._logs = False
        self._distributed: set[int] = set()
        self.updated: set[int] = set()

    def with_factors(self, factors: Mapping[int, Floats]) -> list[Floats]:
        return [factors.get(factor, default) for factor, default in enumerate(self._defaults)]

    def set_default(self, factor: int, numbers: Floats) -> None:
        self._defaults[factor] = numbers
        for stale in self._stale.values():
            stale.add(factor)

    def collect(self, factors: Mapping[int, Floats]) -> float:
        """The log total, with these factors in place of their defaults."""
        changed = self._factors.keys() ^ factors.keys()
        changed.update(
            factor
            for factor in self._factors.keys() & factors.keys()
            if factors[factor].tobytes() != self._factors[factor].tobytes()
        )
        for stale in self._stale.values():
            stale |= changed
        self._factors, self.updated = factors, set()
        for self._logs in (False, True):
            propagation = self._collected()
            if propagation.reliable()[0]:
                break
        return float(propagation.log_totals()[0])

    def distribute(self, factors: Iterable[int]) -> Propagation:
        """The propagation, with the derivatives of these factors up to date."""
        propagation = self._propagations[self._logs]
        subnets = self._paths_to_root(factors) - self._distributed
        for subnet in reversed(self._passes(subnets)):
            propagation.distribute(subnet)
        self._distributed |= subnets
        self.updated |= subnets
        return propagation

    def _collected(self) -> Propagation:
        stale, propagation = self._stale[self._logs], self._propagations.get(self._logs)
        if propagation is None:
            propagation = Propagation(self._forest, self._layout, logs=self._logs)
            propagation.wanted[:] = True
            propagation.load(0, flattened(self.with_factors(self._factors)))
            subnets = set(range(len(self._forest.hypertree.names)))
        else:
            for factor in stale:
                propagation.load(factor, self._factors.get(factor, self._defaults[factor]).ravel())
            subnets = self._paths_to_root(stale)
        if subnets:
            self._distributed.clear()
        for subnet in self._passes(subnets):
            propagation.collect(subnet)
        # Only now, so that a pass cut short by Ctrl-C is done again.
        self._propagations[self._logs] = propagation
        stale.clear()
        self.updated |= subnets
        return propagation

    def _passes(self, subnets: set[int]) -> Sequence[int | None]:
        """Leaves first; None stands for all the subnets in one go."""
        return [None] if len(subnets) == len(self._forest.hypertree.names) else sorted(subnets)

    def _paths_to_root(self, factors: Iterable[int]) -> set[int]:
        above, subnets = self._forest.hypertree.above, set()
        for factor in factors:
            subnet = self._subnet_of[factor] if above else 0
            while subnet not in subnets:
                subnets.add(subnet)
                subnet = above[subnet] if subnet < len(above) else subnet
        return subnets

    @cached_property
    def _subnet_of(self) -> dict[int, int]:
        return {
            factor: subnet
            for subnet, (first, end) in enumerate(pairwise(self._forest.subnet_starts))
            for cluster in range(first, end)
            for factor in self._forest.members[cluster][1:]
        }
