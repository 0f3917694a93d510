"""What each cause does to a failure, by intervention, and the importance measures that follow."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from msbnlang.inference.diagrams.fault_tree import ByState
from msbnlang.inference.diagrams.logic import is_logical
from msbnlang.inference.solvers import Solver, States
from msbnlang.model.assessment import Driver, Fix
from msbnlang.model.gates import on_state
from msbnlang.model.graph import ancestors
from msbnlang.model.network import Network

_NOISE = 1e-13
"""A relative difference this small is rounding, not an effect."""
_MOST_OBSERVED_FIXES = 20


@dataclass(frozen=True, eq=False)
class Effects:
    network: Network
    probability: float
    usual: ByState
    """The distribution of each unobserved cause."""
    after: ByState
    """The failure's probability after `do` of each state; NaN where `given` rules that out."""

    def driver(self, name: str, state: str) -> Driver | None:
        """None if `given` leaves it undefined. A variable that is no cause has no effect."""
        present = absent = self.probability
        chance = math.nan
        if name in self.after:
            index = self.network.variables[name].states.index(state)
            after, usual = self.after[name].tolist(), self.usual[name].tolist()
            present, chance = after.pop(index), usual.pop(index)
            absent = _mixture(after, usual)
        if math.isnan(present + absent) or not self.probability:
            return None
        if math.isclose(present, absent, rel_tol=_NOISE):
            absent = present
        return Driver(
            name,
            state,
            birnbaum=_tidy(present - absent),
            fussell_vesely=self._share_prevented(absent),
            raw=_tidy(present / self.probability),
            rrw=_tidy(self.probability / absent) if absent else math.inf,
            probability=chance,
            if_present=present,
            if_absent=absent,
            gate=name in self.after and is_logical(self.network.nodes[name]),
        )

    def drivers(self) -> list[Driver]:
        found = [driver for name in self.after for driver in self.drivers_of(name)]
        return sorted(found, key=lambda d: (-d.fussell_vesely, -d.birnbaum, d.variable, d.state))

    def drivers_of(self, name: str) -> list[Driver]:
        """Each state that makes the failure likelier or, if none matters, the one that is on."""
        variable = self.network.variables[name]
        every = [driver for state in variable.states if (driver := self.driver(name, state))]
        on = on_state(variable) or variable.states[-1]
        return [d for d in every if d.birnbaum > 0] or [d for d in every if d.state == on]

    def fix(self, name: str, state: str) -> Fix | None:
        after = self.probability
        if name in self.after:
            after = float(self.after[name][self.network.variables[name].states.index(state)])
        if math.isnan(after) or not self.probability:
            return None
        return Fix(name, state, after, self._share_prevented(after))

    def fixes(self) -> list[Fix]:
        best = (
            self.fix(name, self.network.variables[name].states[np.nanargmin(after)])
            for name, after in self.after.items()
            if not is_logical(self.network.nodes[name]) and not np.isnan(after).all()
        )
        useful = [fix for fix in best if fix and fix.reduction > _NOISE]
        return sorted(useful, key=lambda fix: (-fix.reduction, fix.variable))

    def _share_prevented(self, remaining: float) -> float:
        if math.isclose(remaining, self.probability, rel_tol=_NOISE):
            return 0.0
        return round(_tidy(1 - remaining / self.probability), 14)


def effects_of(network: Network, solver: Solver, failure: States, given: States) -> Effects:
    """A cause is an ancestor of the failure, and so never a symptom. `given` must be possible."""
    both = {**given, **failure}
    probability = min(math.exp(solver.log_evidence(both) - solver.log_evidence(given)), 1.0)
    if not probability:
        return Effects(network, 0.0, {}, {})
    failing = solver.relative_interventions(both)
    names = [name for name in causes(network, failure) if name in failing and name not in given]
    seen = solver.relative_interventions(given) if given else dict.fromkeys(names, np.ones(1))
    with np.errstate(invalid="ignore"):
        after = {name: np.minimum(probability * failing[name] / seen[name], 1.0) for name in names}
    return Effects(network, probability, solver.marginals(names, given), after)


def with_observed_causes(
    effects: Effects, solver: Solver, failure: States, given: States
) -> Effects:
    """For fixes: a cause that was seen can still be put right, which replaces what was seen."""
    network, after = effects.network, dict(effects.after)
    observed = [name for name in causes(network, failure) if name in given]
    for name in observed[:_MOST_OBSERVED_FIXES]:
        rest = {other: state for other, state in given.items() if other != name}
        if name in (released := effects_of(network, solver, failure, rest).after):
            after[name] = released[name]
    return Effects(network, effects.probability, effects.usual, after)


def causes(network: Network, failure: States) -> Iterator[str]:
    """In declaration order. A hidden gate is only part of a formula."""
    above = ancestors(network.parents, failure) - failure.keys()
    for name, node in network.nodes.items():
        if name in above and not (node.variable.hidden and is_logical(node)):
            yield name


def _mixture(values: list[float], weights: list[float]) -> float:
    """States that never occur count equally, if there are no others."""
    known = [pair for pair in zip(values, weights, strict=True) if not math.isnan(pair[0])]
    if not any(weight for _, weight in known):
        known = [(value, 1.0) for value, _ in known]
    total = sum(weight for _, weight in known)
    return sum(value * (weight / total) for value, weight in known) if known else math.nan


def _tidy(number: float) -> float:
    """Without the last, noisy digits, so that equal causes tie and are ranked by name."""
    return float(f"{number:.12g}")
