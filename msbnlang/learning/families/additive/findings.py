"""What the search for the failure's family found, in terms that can be reported."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping

import numpy as np

from msbnlang.arrays import Floats
from msbnlang.learning import tuning
from msbnlang.learning.families.additive.gate import effects_by_parents
from msbnlang.learning.families.additive.posterior import Posterior
from msbnlang.learning.families.additive.rivals import proxies_among
from msbnlang.learning.families.additive.selection import Selection
from msbnlang.model.results.findings import SHOWN, Effect, Findings
from msbnlang.model.text.chances import significant

_Z = 1.645
_USUALLY = 0.84
"""The normal deviate of a power of 80%."""
_COMMON = 0.05
_ODDS_RATIOS = np.geomspace(1.05, 1000, 150)
_MOST_CONTEXT_EFFECTS = 8


def findings_of(
    selection: Selection, parents: Collection[int], evidence: Mapping[int, float]
) -> Findings:
    response, candidates = selection.response, selection.candidates
    regression = response.regression
    assert regression.failure is not None
    causes, suspects = [], dict[str, Effect]()
    for at in sorted(candidates.causes & evidence.keys(), key=lambda at: (-evidence[at], at)):
        if not (model := selection.best_logistic(having=at)):
            continue
        effect = _effect(selection, model.posterior, at, evidence[at])
        if at in parents:
            causes.append(effect)
        # One with enough evidence that is no parent is a symptom, or was ruled out by experts.
        elif effect.interval[0] > 1 and effect.evidence < SHOWN:
            suspects.setdefault(candidates.variables[at].plain_name, effect)
    named = {candidates.variables[at].plain_name for at in parents}
    context = sorted(_context(selection, evidence), key=lambda effect: -effect.odds_ratio)
    events = float(response.at_risk @ (regression.columns[regression.child] == regression.failure))
    return Findings(
        response.variable.name,
        response.variable.states[regression.failure],
        events=round(events * float(regression.seen[regression.child])),
        candidates=candidates.count,
        causes=tuple(causes),
        suspects=tuple(effect for name, effect in suspects.items() if name not in named),
        context=tuple(context[:_MOST_CONTEXT_EFFECTS]),
        symptoms=regression.problem.symptoms.get(response.variable.name, ()),
        proxies=tuple(proxies_among(selection, parents)),
        detectable=_detectable(selection),
        lasting=response.onset is not None,
    )


def _shares(selection: Selection, parent: int) -> Floats:
    response = selection.response
    counts = np.bincount(
        response.regression.columns[parent], response.at_risk, response.states[parent]
    )
    return np.asarray(counts / counts.sum())


def _effect(selection: Selection, fitted: Posterior, parent: int, evidence: float) -> Effect:
    """Where the parent acts in a pair, at the other's state in which it matters most."""
    response, shares = selection.response, _shares(selection, parent)
    by_parents = effects_by_parents(fitted)
    alone = by_parents.get((parent,), np.zeros((len(shares), len(fitted.mean))))
    cases = [alone]
    for parents, rows in by_parents.items():
        if len(parents) == 2 and parent in parents:
            rows = rows.reshape(*(response.states[at] for at in parents), -1)
            cases += list(alone + np.moveaxis(rows, 1 - parents.index(parent), 0))
    rows = max(cases, key=lambda case: float(np.ptp(case @ fitted.mean)))
    effects = (rows @ fitted.mean).round(9)
    worst = int(np.lexsort((shares, effects, shares > 0))[-1])
    others = np.arange(len(shares)) != worst
    common = others & (shares >= min(_COMMON, shares[others].max()))
    contrast = rows[worst] - rows[np.where(common, effects, np.inf).argmin()]
    return _reported(selection, fitted, parent, worst, contrast, evidence)


def _context(selection: Selection, evidence: Mapping[int, float]) -> Iterator[Effect]:
    """The states in which the failure is surely likelier than on average."""
    fitted = selection.best.posterior
    for (parent, *_), rows in effects_by_parents(fitted).items():
        if parent in selection.candidates.context and evidence.get(parent, 0) >= SHOWN:
            contrasts = rows - _shares(selection, parent) @ rows
            for state, contrast in enumerate(contrasts):
                effect = _reported(selection, fitted, parent, state, contrast, evidence[parent])
                if effect.interval[0] > 1:
                    yield effect


def _reported(
    selection: Selection,
    fitted: Posterior,
    parent: int,
    state: int,
    contrast: Floats,
    evidence: float,
) -> Effect:
    variable, mean = selection.candidates.variables[parent], float(contrast @ fitted.mean)
    margin = _Z * math.sqrt(contrast @ fitted.covariance @ contrast)
    interval = math.exp(mean - margin), math.exp(mean + margin)
    return Effect(variable.name, variable.states[state], math.exp(mean), interval, evidence)


def _detectable(selection: Selection) -> float | None:
    """For a cause that is present as often as the median candidate's rarer half."""
    candidates, model = selection.candidates, selection.best
    present = [at for at in candidates.causes if not candidates.variables[at].lag]
    if not present:
        return None
    halves = (_shares(selection, at).cumsum() for at in present)
    share = float(np.median([np.minimum(half, 1 - half).max() for half in halves]))
    events = selection.residuals(model)[1].sum()
    if not (share > 0 and events > 0):
        return None
    among_events = share * _ODDS_RATIOS / (1 - share + share * _ODDS_RATIOS)
    gains = events * (among_events * np.log(_ODDS_RATIOS) - np.log1p(share * (_ODDS_RATIOS - 1)))
    chosen = len(candidates.causes.intersection(model.parents))
    needed = SHOWN + candidates.choice_cost(chosen + 1) - candidates.choice_cost(chosen)
    needed += float(np.median(candidates.costs[present]))
    needed += math.log1p(events * share * (1 - share) * tuning.SPREAD**2) / 2
    enough = _ODDS_RATIOS[gains >= (math.sqrt(2 * needed) + _USUALLY) ** 2 / 2]
    return significant(enough[0], 2) if len(enough) else None
