"""Which assets of a fleet to treat in the next step, and how."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from msbnlang import limits
from msbnlang.decisions.allocation import Fleet, Ints, allocate
from msbnlang.decisions.deciding import assembled, plan_of, with_intervals
from msbnlang.decisions.risks import Question
from msbnlang.decisions.search import Floats, Plans
from msbnlang.decisions.twin import twin
from msbnlang.diagnostics import refuse
from msbnlang.inference.engine import CompiledNetwork
from msbnlang.model.decision import Decision, Plan, Treatment
from msbnlang.model.history import History
from msbnlang.model.table import MISSING, Table, aligned

_BUDGETS = 20


def decide_for_fleet(
    question: Question, history: History, bootstrap: int | None, seed: int
) -> Decision:
    """Each action may be taken on each asset, at its cost each time."""
    assets, choices = history.present, question.choices
    plans = choices.every_plan(limits.ASSET_PLANS.most)
    if plans is None:
        message = (
            f"these actions pass the limit of {limits.ASSET_PLANS.most:,} {limits.ASSET_PLANS.what}"
        )
        raise refuse(message, "list fewer `actions`")
    if not assets:
        raise refuse("no asset is in service at the end of this history", "check its `end`")
    alone = np.eye(len(question.actions), dtype=bool)
    every = np.concatenate([plans, alone])
    kinds, chances = _chances(question, assets, every)
    fleet = Fleet(plans @ choices.costs, question.loss * chances[:, : len(plans)], kinds)
    best, proved = allocate(fleet, choices.budget)
    allotments = [
        np.zeros_like(best),
        *(_alone(question, chances, kinds, at, len(plans) + at) for at in range(len(alone))),
        *_frontier(fleet, best),
    ]
    stake, usual = question.loss * len(assets), chances[kinds, 0].mean()

    def described(chosen: Ints) -> Plan:
        names, cost = (
            question.names(every[chosen].max(axis=0)),
            (every @ choices.costs)[chosen].sum(),
        )
        return plan_of(names, cost, float(chances[kinds, chosen].mean()), usual, stake)

    again = partial(_mean_chances, assets, every, allotments)
    found = with_intervals([*map(described, allotments)], question, again, stake, bootstrap, seed)
    decision = assembled(question, found[0], proved, found[1])
    labels = assets.asset_labels
    treatments = []
    for at in np.flatnonzero(best):
        plan, own = plans[best[at]], chances[kinds[at]].tolist()
        one = plan_of(
            question.names(plan), plan @ choices.costs, own[best[at]], own[0], question.loss
        )
        label = "" if assets.assets is None else labels[assets.assets[at]]
        treatments.append(
            Treatment(label, one.actions, one.cost, own[0], one.probability, one.saving)
        )
    treatments.sort(key=lambda item: (-item.saving, item.asset))
    notes = ["Only what an action does within the next step is counted."]
    return replace(decision, assets=tuple(treatments), notes=tuple(notes))


def _chances(question: Question, assets: Table, plans: Plans) -> tuple[Ints, Floats]:
    """Each asset's kind, and for each kind and plan the failure's probability."""
    network = question.relevant
    recorded = {n: v for n, v in network.variables.items() if n in assets.variables}
    codes = aligned(assets, recorded).codes
    distinct, kinds = np.unique(codes, axis=0, return_inverse=True)
    model = twin(network, question.actions, [*recorded, *question.given])
    engine, columns = (
        CompiledNetwork(model.network),
        {n: at for at, n in enumerate(model.network.nodes)},
    )
    given = {model.before[name]: finding for name, finding in question.given.items()}
    rows = np.full((len(distinct), len(columns)), MISSING, np.int16)
    rows[:, [columns[model.before[name]] for name in recorded]] = distinct
    chances = np.empty((len(distinct), len(plans)))
    for at, plan in enumerate(plans):
        rows[:, [columns[switch] for switch in model.switches]] = plan
        if not at:
            # The switches are even, so every plan has the same chance of what was seen.
            seen = engine.log_likelihoods(rows, given)
            if np.isinf(seen).any():
                raise refuse(
                    "the network rules out the present state of an asset", "`fit` it to the history"
                )
        chances[:, at] = np.exp(engine.log_likelihoods(rows, {**given, **question.failure}) - seen)
    return kinds.ravel(), np.minimum(chances, 1.0)


def _mean_chances(
    assets: Table, plans: Plans, allotments: Sequence[Ints], question: Question
) -> Floats:
    used, places = np.unique(allotments, return_inverse=True)
    kinds, chances = _chances(question, assets, plans[used])
    return np.asarray(chances[kinds, places.reshape(len(allotments), -1)].mean(axis=1))


def _alone(question: Question, chances: Floats, kinds: Ints, action: int, column: int) -> Ints:
    """One action, on the assets where it pays, as far as the budget goes; else on the best one."""
    costs = np.array([0, question.actions[action].cost])
    fleet = Fleet(costs, question.loss * chances[:, [0, column]], kinds)
    treated = allocate(fleet, question.choices.budget)[0]
    treated[(chances[:, 0] - chances[:, column])[kinds].argmax()] |= not treated.any()
    return treated * column


def _frontier(fleet: Fleet, best: Ints) -> list[Ints]:
    """Some of the best choices for smaller budgets, and last the best itself."""
    spent = fleet.costs[best].sum()
    budgets = np.linspace(0, spent, _BUDGETS, endpoint=False)
    found = (fleet.choices_at(fleet.price_within(budget)) for budget in budgets)
    return list({fleet.costs[chosen].sum(): chosen for chosen in (*found, best)}.values())
