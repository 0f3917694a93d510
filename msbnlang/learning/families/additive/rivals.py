"""The evidence for a cause: the best model with it against the best that can be found without."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator

import numpy as np

from msbnlang.learning.families.additive.fleets import means_by_context, within_assets
from msbnlang.learning.families.additive.frailty import gain_beyond_frailty
from msbnlang.learning.families.additive.posterior import Logistic
from msbnlang.learning.families.additive.selection import FittedModel, Selection

_SUSPECTS = 3


def challenge(selection: Selection) -> None:
    """Search again without each parent of the best model, and go on from any that beats it."""
    best = selection.best
    if selection.candidates.context or selection.response.regression.accounted:
        for copies in _by_variable(selection, best.parents):
            _search_without(selection, best, copies)
    # What hardly varies within a context, as age does within an asset, is confounded with it.
    for context in sorted({*best.parents} & {*selection.candidates.context}):
        if selection.response.regression.failure is not None:
            selection.climb(selection.fit(Logistic, best.without([context]), best), [context])
    if selection.best is not best:
        selection.climb(selection.best)
        challenge(selection)


def evidence_of(selection: Selection, table_score: float) -> dict[int, float]:
    """For the parents of the best model and of the full table, and for the best of the rest."""
    regression, candidates, best = (
        selection.response.regression,
        selection.candidates,
        selection.best,
    )
    doubted = {*best.parents, *regression.parents}
    if regression.failure is not None and candidates.causes:
        logistic = selection.best_logistic()
        assert logistic
        gains = selection.prospects(logistic)[1] - candidates.costs[candidates.others]
        ranked = (candidates.others[place] for place in np.argsort(-gains, kind="stable"))
        doubted.update([at for at in ranked if at in candidates.causes - doubted][:_SUSPECTS])
        for parent in sorted(candidates.causes & doubted - {*logistic.parents}):
            for term in selection.shapes(logistic, parent):
                selection.fit(Logistic, [*logistic.terms, term], logistic)
    for parent in {*best.parents} - candidates.causes:
        selection.fit(best.link, best.without([parent]), best)
    unsought = [[parent] for parent in doubted - candidates.causes]
    return {
        parent: evidence
        for copies in [*_by_variable(selection, doubted), *unsought]
        if math.isfinite(evidence := _evidence(selection, copies, table_score))
        for parent in doubted.intersection(copies)
    }


def _evidence(selection: Selection, copies: Collection[int], table_score: float) -> float:
    regression = selection.response.regression
    having, lacking = (_best(selection, copies, is_parent) for is_parent in (True, False))
    if not (having and lacking):
        return math.nan

    def unaided(score: float, parents: Collection[int]) -> float:
        """Without what the experts say of this variable. What they say of its rivals stands."""
        return score - float(regression.votes[[at for at in parents if at in copies]].sum())

    evidence = unaided(having.score, having.parents) - lacking.score
    if any(parent in copies for parent in regression.parents):
        evidence = max(evidence, unaided(table_score, regression.parents) - lacking.score)
    test = within_assets(selection, having, copies)
    fit_gained = max(having.posterior.log_likelihood - lacking.posterior.log_likelihood, 0)
    kept = fit_gained if test else min(fit_gained, gain_beyond_frailty(selection, having, copies))
    # Imputed cells come from the model, so their share of the gain is no evidence for it.
    seen = regression.seen[regression.child] * regression.seen[list(copies)].max()
    evidence -= fit_gained - min(kept, seen * fit_gained)
    return float(min(evidence, test.evidence) if test else evidence)


def proxies_among(selection: Selection, parents: Collection[int]) -> Iterator[str]:
    """Those that tell bad assets from good ones, and make no difference within an asset."""
    for copies in _by_variable(selection, parents):
        best = _best(selection, copies, is_parent=True)
        if best and (test := within_assets(selection, best, copies)) and test.refutes:
            yield selection.candidates.variables[copies[0]].plain_name


def _best(selection: Selection, copies: Collection[int], is_parent: bool) -> FittedModel | None:
    """The best model so far with any of these copies, or with none."""
    models = selection.models.values()
    side = (model for model in models if any(at in copies for at in model.parents) == is_parent)
    return max(side, key=lambda model: model.score, default=None)


def _by_variable(selection: Selection, parents: Collection[int]) -> list[list[int]]:
    """Each of these that may be a cause, as all its copies."""
    variables, causes = selection.candidates.variables, selection.candidates.causes
    names = sorted({variables[parent].plain_name for parent in causes.intersection(parents)})
    return [[at for at in causes if variables[at].plain_name == name] for name in names]


def _search_without(selection: Selection, best: FittedModel, copies: Collection[int]) -> None:
    rest = best.without(copies)
    rival = selection.climb(selection.fit(best.link, rest, best), copies)
    if best.link is not Logistic and (logistic := selection.best_logistic()):
        selection.climb(selection.fit(Logistic, logistic.without(copies), logistic), copies)
    for term in means_by_context(selection, best, copies):
        selection.climb(selection.fit(Logistic, [*rival.terms, term], rival), copies)
