"""What each cause does to a failure, by intervention, and the importance measures that follow."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from msbnlang.arrays import Floats
from msbnlang.inference.diagrams.logic import is_logical
from msbnlang.inference.dynamic.long_run import long_run
from msbnlang.inference.numbered import intervene
from msbnlang.inference.solvers import Solver, solver_for
from msbnlang.model.evidence import Evidence
from msbnlang.model.gates import on_state
from msbnlang.model.graphs.walks import ancestors
from msbnlang.model.network import Network
from msbnlang.model.results.assessment import Driver, Fix
from msbnlang.model.uncertainty.restatement import Restatement
from msbnlang.reliability.steady import bearing_on, with_memory

_NOISE = 1e-13
"""A relative difference this small is rounding, not an effect."""
_MOST_OBSERVED_FIXES = 20
_AGE = re.compile(r"(?:(?<![A-Za-z])(?:age|AGE)|Age)(?![a-z])")
"""As a word of a name, such as `PumpAge` or `age_years`."""


@dataclass(frozen=True, eq=False)
class Effects:
    network: Network
    probability: float
    usual: Mapping[str, Floats]
    """The distribution of each unobserved cause."""
    after: Mapping[str, Floats]
    """The failure's probability after `do` of each state; NaN where `given` rules that out.

    It also has the observed causes, which are fixes but no drivers.
    """

    def driver(self, name: str, state: str) -> Driver | None:
        """None if `given` leaves it undefined. A variable that is no cause has no effect."""
        present = absent = self.probability
        chance = math.nan
        if name in self.after and name in self.usual:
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
        unobserved = (name for name in self.after if name in self.usual)
        found = [driver for name in unobserved for driver in self.drivers_of(name)]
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
            self.fix(name, self.network.variables[name].states[np.fmin(after, np.inf).argmin()])
            for name, after in self.after.items()
            if _can_be_fixed(self.network, name)
        )
        useful = [fix for fix in best if fix and fix.reduction > _NOISE]
        return sorted(useful, key=lambda fix: (-fix.reduction, fix.variable))

    def without(self, names: Collection[str]) -> Effects:
        return replace(self, after={n: row for n, row in self.after.items() if n not in names})

    def restated(self, original: Network) -> Effects:
        """A replicate's effects, in the states of the network that it is a replicate of."""
        restatement = Restatement(original, self.network)
        after = {name: row for name, row in self.after.items() if name in original.nodes}
        usual = dict(self.usual)
        for name in filter(restatement.differs, list(after)):
            overlap = restatement.overlap(name)
            after[name] = overlap @ after[name] / overlap.sum(axis=1)
            if name in usual:
                usual[name] = overlap @ (usual[name] / overlap.sum(axis=0))
        return Effects(original, self.probability, usual, after)

    def _share_prevented(self, remaining: float) -> float:
        if math.isclose(remaining, self.probability, rel_tol=_NOISE):
            return 0.0
        return round(_tidy(1 - remaining / self.probability), 14)


def _can_be_fixed(network: Network, name: str) -> bool:
    """Nobody can hold a gate by itself, the age, or the count of past failures."""
    line = network.timeline
    is_past = line is not None and name in (line.age, *line.counts)
    return not (is_logical(network.nodes[name]) or is_past or _AGE.search(name))


def effects_in(
    network: Network, failure: Evidence, given: Evidence, names: Collection[str] | None = None
) -> Effects | None:
    """In the long run, if the network is dynamic, and then perhaps only those of `names`.

    None if `given` is impossible.
    """
    relevant = bearing_on(network, [*failure, *given])
    steady = long_run(relevant)
    solver = solver_for(steady)
    if solver.log_evidence(given) == -math.inf:
        return None
    effects = steady_effects(relevant, steady, solver, failure, given, names)
    # The whole network names the states of variables that are no causes here.
    return replace(effects, network=network)


def steady_effects(
    network: Network,
    steady: Network,
    solver: Solver,
    failure: Evidence,
    given: Evidence,
    names: Collection[str] | None = None,
) -> Effects:
    """`steady` is the network in its long-run state, and `solver` is that of `steady`."""
    effects = effects_of(steady, solver, failure, given)
    effects = _with_observed_causes(effects, solver, failure, given)
    return _held_for_good(effects, network, failure, given, names)


def _held_for_good(
    effects: Effects,
    network: Network,
    failure: Evidence,
    given: Evidence,
    names: Collection[str] | None,
) -> Effects:
    """A cause that leaves a trace in later steps is held at every step, at all its lags."""
    lasting = with_memory(network).intersection(causes(network, failure))
    after = {name: row for name, row in effects.after.items() if name not in lasting}
    for name in sorted(lasting if names is None else lasting.intersection(names)):
        rest = {other: seen for other, seen in given.items() if other != name}
        held = (intervene(network, {name: state}) for state in network.variables[name].states)
        solvers = [solver_for(long_run(bearing_on(each, [*failure, *rest]))) for each in held]
        logs = [
            each.log_evidence({**rest, **failure}) - each.log_evidence(rest) for each in solvers
        ]
        after[name] = np.minimum(np.exp(logs), 1.0)
    return replace(effects, after=after if effects.probability else {})


def effects_of(network: Network, solver: Solver, failure: Evidence, given: Evidence) -> Effects:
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


def _with_observed_causes(
    effects: Effects, solver: Solver, failure: Evidence, given: Evidence
) -> Effects:
    """For fixes: a cause that was seen can still be put right, which replaces what was seen."""
    network, after = effects.network, dict(effects.after)
    observed = [name for name in causes(network, failure) if name in given]
    for name in observed[:_MOST_OBSERVED_FIXES]:
        rest = {other: state for other, state in given.items() if other != name}
        if name in (released := effects_of(network, solver, failure, rest).after):
            after[name] = released[name]
    return Effects(network, effects.probability, effects.usual, after)


def causes(network: Network, failure: Evidence) -> Iterator[str]:
    """In declaration order, under their plain names. A hidden gate is only part of a formula."""
    variables = network.variables
    plain = {
        name: (v.plain_name,) if v.of in variables else network.parents[name]
        for name, v in variables.items()
    }
    above = ancestors(plain, list(failure)) - failure.keys()
    for name, node in network.nodes.items():
        is_formula = node.variable.hidden and is_logical(node)
        if name in above and not (is_formula or node.variable.lag or node.variable.context):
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
