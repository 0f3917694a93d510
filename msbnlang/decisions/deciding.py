"""A whole decision: the best plan, each action alone, and what could be learned first."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from msbnlang.arrays import Floats
from msbnlang.decisions.inspections import inspection_values
from msbnlang.decisions.risks import DecisionProblem, risks_of
from msbnlang.decisions.search import ROUNDING, Plans, best_plans
from msbnlang.diagnostics import listing, recording_warnings, refuse
from msbnlang.inference.conflict import impossible
from msbnlang.inference.dynamic.transition import sources
from msbnlang.inference.solvers import solver_for
from msbnlang.model.graphs.walks import ancestors
from msbnlang.model.psa.deviates import drawn_networks, uncertain_events
from msbnlang.model.results.assessment import Grounds, Uncertainty
from msbnlang.model.results.decision import Decision, Option, Plan
from msbnlang.model.uncertainty.intervals import LEVEL, chance_above, interval
from msbnlang.model.uncertainty.replicates import map_replicates, replicates_of, rests_on_records
from msbnlang.reliability.evidence import evidence_of, weakest
from msbnlang.reliability.steady import bearing_on

_DRAWS = 100


def decide_once(problem: DecisionProblem, bootstrap: int | None, seed: int) -> Decision:
    _check(problem)
    useful = _useful(problem)
    narrow = replace(problem, actions=list(compress(problem.actions, useful)))
    risks = risks_of(narrow)
    found = best_plans(narrow.choices, risks.losses, risks.effort)
    frontier = np.zeros((len(found.plans), len(useful)), bool)
    frontier[:, useful] = found.plans
    plans = np.concatenate([np.zeros_like(frontier[:1]), np.eye(len(useful), dtype=bool), frontier])
    chances = risks.chances(plans[:, useful])
    described = [
        plan_of(
            problem.names(plan),
            float(plan @ problem.choices.costs),
            chance,
            chances[0],
            problem.loss,
        )
        for plan, chance in zip(plans, chances.tolist(), strict=True)
    ]
    again = partial(_chances, plans[:, useful])
    described, uncertainty = with_intervals(described, narrow, again, problem.loss, bootstrap, seed)
    decision = assembled(problem, described, found.proved, uncertainty)
    if problem.is_dynamic:
        note = "Inspections are not priced in a dynamic network."
        return replace(decision, notes=(note,))
    return inspection_values(decision, narrow, found.plans)


def _check(problem: DecisionProblem) -> None:
    relevant, given = problem.relevant, problem.given
    if not problem.is_dynamic:
        if solver_for(relevant, whole=False).log_evidence(given) == -math.inf:
            raise impossible(relevant, given)
        return
    above = ancestors(sources(relevant, ()), given)
    if changed := [action.name for action in problem.actions if not above.isdisjoint(action.do)]:
        raise refuse(
            f"in the long run, {listing(changed)} would change what is `given`",
            "give only what no action can change, or use `forecast` with `given` and `do`",
        )


def _useful(problem: DecisionProblem) -> list[bool]:
    causes = bearing_on(problem.network, problem.failure).nodes.keys()
    return [not causes.isdisjoint(action.do) for action in problem.actions]


def _chances(plans: Plans, problem: DecisionProblem) -> Floats:
    return risks_of(problem).chances(plans)


def plan_of(names: tuple[str, ...], cost: float, chance: float, usual: float, stake: float) -> Plan:
    """`stake` is what would be lost if the failure were certain."""
    prevented = 0.0 if math.isclose(chance, usual, rel_tol=1e-12) else float(usual - chance)
    cost = float(f"{cost:.15g}")
    return Plan(names, cost, chance, cost + stake * chance, stake * prevented - cost)


def with_intervals(
    plans: list[Plan],
    problem: DecisionProblem,
    chances: Callable[[DecisionProblem], Floats],
    stake: float,
    count: int | None,
    seed: int,
) -> tuple[list[Plan], Uncertainty | None]:
    """The same plans, the empty one first, tried on each replicate of the network."""
    network, method = problem.network, "bootstrap" if problem.network.recipe else "tables"
    if count != 0 and rests_on_records(network):
        others = replicates_of(network, count, seed)
    elif count != 0 and uncertain_events(problem.relevant):
        others, method = list(drawn_networks(network, count or _DRAWS, seed)), "deviates"
    else:
        return plans, None
    problems = [problem.put_to(each) for each in others]
    # The network itself has given any warnings.
    with recording_warnings():
        found = np.array(map_replicates(chances, problems, network, "Trying plans on resamples"))
    savings = stake * (found[:, :1] - found) - [plan.cost for plan in plans]
    noise = ROUNDING * plans[0].expected_loss
    spread = [
        replace(
            plan,
            interval=interval(plan.saving, own),
            chance_of_paying=chance_above(noise, plan.saving, own),
        )
        for plan, own in zip(plans, savings.T.tolist(), strict=True)
    ]
    return [p if p.actions else q for p, q in zip(spread, plans, strict=True)], Uncertainty(
        method, len(found), LEVEL
    )


def assembled(
    problem: DecisionProblem, plans: Sequence[Plan], proved: bool, uncertainty: Uncertainty | None
) -> Decision:
    """From the empty plan, then each action alone, and then the frontier."""
    first = len(problem.actions) + 1
    options = sorted(_options(problem, plans[1:first]), key=lambda option: -option.saving)
    return Decision(
        problem.failure,
        problem.loss,
        problem.budget,
        baseline=plans[0],
        best=plans[-1],
        proved=proved,
        options=tuple(options),
        frontier=tuple(plans[first:]),
        given=problem.given,
        uncertainty=uncertainty,
    )


def _options(problem: DecisionProblem, alone: Sequence[Plan]) -> Iterator[Option]:
    evidence = evidence_of(problem.network, problem.failure)
    # A written model is taken at its word, also where it gives an action no effect.
    no_path: Grounds = "suspected" if rests_on_records(problem.network) else "assumed"
    for action, plan in zip(problem.actions, alone, strict=True):
        grounds = weakest([evidence[name] for name in action.do if name in evidence] or [no_path])
        yield Option(
            **vars(plan), action=action.name, description=action.description, evidence=grounds
        )
