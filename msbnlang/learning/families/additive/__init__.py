"""Families in which causes add up: the logistic, on the log odds, and the noisy-OR, on the hazard.

They have a parameter or two for each parent, so they can afford parents that a full table cannot.
The failure's is always searched; any other only if `_reasons_to_search` finds one.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from msbnlang.learning import tuning
from msbnlang.learning.families import FittedFamily, Regression
from msbnlang.learning.families.additive.candidates import Candidates
from msbnlang.learning.families.additive.findings import findings_of
from msbnlang.learning.families.additive.gate import node_of
from msbnlang.learning.families.additive.posterior import Logistic
from msbnlang.learning.families.additive.response import Response
from msbnlang.learning.families.additive.rivals import challenge, evidence_of
from msbnlang.learning.families.additive.screening import totals
from msbnlang.learning.families.additive.selection import FittedModel, Selection

_MOST_RECORDS = 1e11
"""Past this, the prior is lost in the rounding of the curvature."""


def estimate(regression: Regression) -> FittedFamily | None:
    response, is_failure = Response(regression), regression.failure is not None
    if not _is_possible(regression):
        return None
    if not (is_failure or any(_reasons_to_search(response))):
        return None
    sample = _thinned(response)
    candidates = Candidates(sample)
    selection = _searched(Response(sample), candidates)
    if is_failure and (previous := _lasting(selection)) is not None:
        onsets = _searched(Response(sample, onset=previous), candidates)
        if onsets.best.score > selection.best.score - tuning.CLEAR_LEAD:
            selection = onsets
    whole = selection
    if sample is not regression:
        whole = Selection(Response(regression, selection.response.onset), candidates)

    def on_all_rows(model: FittedModel) -> FittedModel:
        return whole.fit(model.link, model.terms, model)

    table = regression.score_to_beat - candidates.table_surcharge
    if is_failure or on_all_rows(selection.best).score > table:
        challenge(selection)
    best, evidence, findings = on_all_rows(selection.best), {}, None
    lead = best.score - table
    if not (best.terms or regression.parents or math.isinf(table)):
        # The table is the same, and leaves an arc to a neighbour free to turn round.
        lead = -1
    if regression.accounted and (is_failure or lead > 0):
        evidence = evidence_of(selection, selection.best.score - lead)
        parents = best.parents if lead > 0 else regression.parents
        findings = findings_of(selection, parents, evidence) if is_failure else None
    score = best.score if math.isinf(table) else regression.score_to_beat + lead
    arc_scores = regression.arc_scores[best.parents]
    score -= float(arc_scores[np.isfinite(arc_scores)].sum())
    return FittedFamily(node_of(whole.response, best.posterior), score, evidence, findings)


def _is_possible(regression: Regression) -> bool:
    child = regression.variables[regression.child]
    needed = (regression.variables[at] for at in (regression.child, *regression.required))
    all_vary = all(len(variable.states) > 1 for variable in needed)
    return all_vary and not (child.context or child.lag or regression.weights.sum() > _MOST_RECORDS)


def _thinned(response: Response) -> Regression:
    """For the search of a rare event: all its rows, and a weighted sample of the rest."""
    regression, weights = response.regression, response.regression.weights
    if len(weights) <= 2 * tuning.LEAST_SAMPLE:
        return regression
    counts = totals(response.levels, weights, 1)
    usual = response.levels == counts.argmax()
    wanted = max(tuning.LEAST_SAMPLE, counts.sum() - counts.max())
    chances = np.where(usual, np.minimum(weights * wanted / counts.max(), 1), weights > 0)
    if chances.sum() > len(weights) / 2:
        return regression
    kept = np.flatnonzero(np.random.default_rng(0).random(len(weights)) < chances)
    columns = regression.columns.take(kept, axis=1)
    return replace(regression, columns=columns, weights=weights[kept] / chances[kept])


def _reasons_to_search(response: Response) -> Iterator[bool]:
    """For a variable that is no failure. Most keep their tables, and a search is costly."""
    regression, parents = response.regression, response.regression.parents
    own, is_resample = response.variable.name, regression.cost_per_parameter > 0
    variables = [regression.variables[parent] for parent in parents]
    causes = [item for item in variables if not item.context and item.plain_name != own]
    timeline = regression.problem.table.timeline
    # What is known of an asset beforehand is modelled only to fill its holes.
    if not causes or (timeline and own in timeline.carried):
        return
    if any(item.context for item in variables):
        yield True
    offered = np.flatnonzero(np.isfinite(regression.arc_scores)).tolist()
    if context := [at for at in offered if regression.variables[at].context]:
        yield response.context_gain(parents, context) > tuning.CONTEXT_GAIN * (1 + is_resample)
    # No table competes when this is a table's prior mean, or the variable is compact already.
    yield regression.score_to_beat == -math.inf
    if not is_resample:
        yield any(len(item.cuts) > 1 for item in causes)
        is_graded = len(response.variable.states) == 2 or bool(response.variable.cuts)
        yield is_graded and len(causes) >= tuning.CROWDED_PARENTS


def _searched(response: Response, candidates: Candidates) -> Selection:
    regression, selection = response.regression, Selection(response, candidates)
    offered = {*candidates.others, *candidates.context}
    needed = offered & {*regression.required, response.onset}
    start = needed | offered.intersection(regression.parents)
    terms, model = [], None
    if set(candidates.context) - needed:
        # The context is fitted first, or its proxies could keep it out.
        first = needed | (start & candidates.own_past)
        model = selection.adjusted(selection.fit(Logistic, [*map(candidates.usual, sorted(first))]))
        terms = list(model.terms)
        start -= {*model.parents, *candidates.context}
    terms += map(candidates.usual, sorted(start))
    if not model or selection.is_legal(terms):
        model = selection.fit(Logistic, terms, model)
    # A table's prior mean needs no search over terms.
    if offered - needed or regression.failure is not None:
        model = selection.climb(model, pairs=regression.failure is not None)
    noisy = selection.as_noisy_or(model)
    is_open = offered - needed and not regression.cost_per_parameter
    if noisy and is_open and noisy.score > model.score - tuning.CLEAR_LEAD:
        selection.climb(noisy)
    return selection


def _lasting(selection: Selection) -> int | None:
    """The failure's previous state, if a failure makes the next row's much likelier."""
    response, candidates = selection.response, selection.candidates
    parents = candidates.own_past.intersection(selection.best.parents)
    for parent in parents if len(response.variable.states) == 2 else ():
        if candidates.variables[parent].lag == 1:
            (previous,), counts = response.tally([parent])
            log_odds = np.log(counts + 0.5) @ [-1, 1]
            if log_odds @ np.where(previous == response.on, 1, -1) > tuning.LASTING_LOG_ODDS:
                return parent
    return None
