"""The failure's probability under each of many plans."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from msbnlang.arrays import Floats
from msbnlang.decisions.search import Choices, Plans
from msbnlang.decisions.twin import twin
from msbnlang.inference.dynamic.long_run import long_run
from msbnlang.inference.dynamic.transition import earlier_copies
from msbnlang.inference.numbered import imposed, intervene
from msbnlang.inference.solvers import solver_for
from msbnlang.model.evidence import Evidence, Given
from msbnlang.model.network import Network
from msbnlang.model.results.decision import Action
from msbnlang.model.uncertainty.restatement import Restatement
from msbnlang.reliability.steady import bearing_on

_WORK = 2**31
"""The cells that a search may visit: a few seconds' worth."""
_FEWEST_PLANS, _MOST_PLANS = 2**10, 2**21


@dataclass(frozen=True, eq=False)
class DecisionProblem:
    network: Network
    actions: Sequence[Action]
    failure: Evidence
    given: Evidence
    loss: float
    budget: float | None
    delay: int = 0
    """For a fleet: after how many steps the slowest action reaches the failure."""

    @cached_property
    def choices(self) -> Choices:
        clashes = [
            [
                first is not second and not first.do.keys().isdisjoint(second.do)
                for second in self.actions
            ]
            for first in self.actions
        ]
        size, costs = len(self.actions), np.array([action.cost for action in self.actions], float)
        budget = math.inf if self.budget is None else self.budget
        return Choices(costs, np.array(clashes, bool).reshape(size, size), budget)

    def names(self, plan: Plans) -> tuple[str, ...]:
        return tuple(action.name for action in compress(self.actions, plan))

    @cached_property
    def relevant(self) -> Network:
        return bearing_on(self.network, [*self.failure, *self.given])

    @cached_property
    def is_dynamic(self) -> bool:
        return bool(earlier_copies(self.relevant))

    def put_to(self, replicate: Network) -> DecisionProblem:
        restated = Restatement(self.network, replicate)
        actions = [
            replace(action, do={name: restated.imposed(name, to) for name, to in action.do.items()})
            for action in self.actions
        ]
        failure, given = restated.findings(self.failure), restated.findings(self.given)
        return replace(self, network=replicate, actions=actions, failure=failure, given=given)


def with_distributions(action: Action, do: Given, network: Network) -> Action:
    """With a distribution for each variable. A common-cause group stands for its events."""
    rows = imposed(network, do).items()
    states = {name: network.variables[name].states for name, _ in rows}
    return replace(
        action, do={n: dict(zip(states[n], row.tolist(), strict=True)) for n, row in rows}
    )


@dataclass(frozen=True, eq=False)
class Risks:
    chances: Callable[[Plans], Floats]
    effort: int
    """How many plans there is time to evaluate."""
    loss: float

    def losses(self, plans: Plans) -> Floats:
        return self.loss * self.chances(plans)


def risks_of(problem: DecisionProblem) -> Risks:
    """`given` must be possible."""
    return _in_the_long_run(problem) if problem.is_dynamic else _in_one_step(problem)


def _in_one_step(problem: DecisionProblem) -> Risks:
    """One compiled network serves every plan, since a plan is only evidence on the switches."""
    model = twin(problem.relevant, problem.actions, problem.given)
    seen = {model.before[name]: finding for name, finding in problem.given.items()}
    solver, both = solver_for(model.network, whole=False), {**seen, **problem.failure}
    # What was seen came before acting, so its chance is the same under every plan.
    scale = len(model.switches) * math.log(2) - solver.log_evidence(seen)

    def chances(plans: Plans) -> Floats:
        logs = solver.log_likelihoods_of(model.switches, plans.astype(np.int16), both)
        return np.asarray(np.minimum(np.exp(logs + scale), 1.0))

    affordable = _WORK // max(solver.row_work(both), 1)
    return Risks(chances, int(np.clip(affordable, _FEWEST_PLANS, _MOST_PLANS)), problem.loss)


def _in_the_long_run(problem: DecisionProblem) -> Risks:
    """An action is taken at every step, and succeeds or not each time."""

    def chance(plan: Sequence[bool]) -> float:
        model = twin(problem.relevant, list(compress(problem.actions, plan)))
        acting = intervene(model.network, dict.fromkeys(model.switches, "yes"))
        solver, given = solver_for(long_run(acting)), problem.given
        both = solver.log_evidence({**given, **problem.failure})
        return min(math.exp(both - solver.log_evidence(given)), 1.0)

    return Risks(
        lambda plans: np.array([chance(plan) for plan in plans.tolist()]),
        _FEWEST_PLANS,
        problem.loss,
    )
