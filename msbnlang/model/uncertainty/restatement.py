"""A question about one network, put to a replicate that has learned other cuts."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from msbnlang.arrays import Floats
from msbnlang.model.evidence import Finding
from msbnlang.model.network import Network

_ENOUGH_READINGS = 20_000


@dataclass(frozen=True, eq=False)
class Restatement:
    original: Network
    replicate: Network

    def differs(self, name: str) -> bool:
        return self.original.variables[name].states != self.replicate.variables[name].states

    def overlap(self, name: str) -> Floats:
        """(original states, the replicate's): how many readings fall in both. None is empty."""
        first, second = self.original.variables[name], self.replicate.variables[name]
        recipe, edges = self.original.recipe, np.union1d(first.cuts, second.cuts)
        readings = recipe.data.readings.get(first.plain_name) if recipe else None
        if readings is None or not self.differs(name):
            return np.equal.outer(first.states, second.states) + 1e-300
        readings = readings[:: len(readings) // _ENOUGH_READINGS + 1]
        # Each stretch between two cuts counts once more, so that no state lacks a counterpart.
        readings = np.concatenate([readings[~np.isnan(readings)], [-np.inf], edges])
        counts = np.zeros((len(first.states), len(second.states)))
        places = (np.searchsorted(each.cuts, readings, "right") for each in (first, second))
        np.add.at(counts, tuple(places), 1)
        return counts

    def findings(self, findings: Mapping[str, Finding]) -> dict[str, Finding]:
        """As likelihoods where the states differ, and without what the replicate lacks."""
        return {
            name: self._restated(name, finding, axis=0) if self.differs(name) else finding
            for name, finding in findings.items()
            if name in self.replicate.nodes
        }

    def imposed(self, name: str, finding: Finding) -> Finding:
        """A state or distribution, as the replicate's distribution of the same readings."""
        return self._restated(name, finding, axis=1) if self.differs(name) else finding

    def _restated(self, name: str, finding: Finding, axis: int) -> dict[str, float]:
        by_state = {finding: 1.0} if isinstance(finding, str) else finding
        weights = [by_state.get(state, 0.0) for state in self.original.variables[name].states]
        overlap = self.overlap(name)
        restated = weights @ (overlap / overlap.sum(axis=axis, keepdims=True))
        return dict(zip(self.replicate.variables[name].states, restated.tolist(), strict=True))
