"""Families in which causes add up: the logistic, on the log odds, and the noisy-OR, on the hazard.

They have a parameter or two for each parent, so they can afford parents that a full table cannot.
Only the failure's is searched to the end; any other only where its table is in trouble.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from msbnlang.learning.families import Estimate, Regression
from msbnlang.learning.families.candidates import Candidates
from msbnlang.learning.families.findings import findings_of
from msbnlang.learning.families.gate import node_of
from msbnlang.learning.families.posterior import Logistic
from msbnlang.learning.families.response import Response
from msbnlang.learning.families.rivals import challenge, evidence_of
from msbnlang.learning.families.selection import Selection

_MOST_RECORDS = 1e11
"""Past this, the prior is lost in the rounding of the curvature."""
_CROWDED, _OVERCROWDED = 3, 5
_FEW_VARIABLES = 40
_LASTING = 1.0
"""The log odds ratio of the failure's previous state from which outages count as lasting."""
_CLEARLY = 5.0
_CONTEXT_GAIN = 3.0


def estimate(regression: Regression) -> Estimate | None:
    response, is_failure = Response(regression), regression.failure is not None
    if len(response.variable.states) < 2 or response.variable.context or response.variable.lag:
        return None
    if regression.weights.sum() > _MOST_RECORDS:
        return None
    if not (is_failure or any(_reasons_to_search(response))):
        return None
    candidates = Candidates(regression)
    selection = _searched(response, candidates)
    if is_failure and (previous := _lasting(selection)) is not None:
        onsets = _searched(Response(regression, onset=previous), candidates)
        if onsets.best.score > selection.best.score - _CLEARLY:
            selection = onsets
    if is_failure or selection.best.score > candidates.table_score:
        challenge(selection)
    best, evidence, findings = selection.best, {}, None
    if regression.accounted and (is_failure or best.score > candidates.table_score):
        evidence = evidence_of(selection)
        findings = findings_of(selection, evidence) if is_failure else None
    arc_scores = regression.arc_scores[best.parents]
    score = (
        best.score + candidates.table_surcharge - float(arc_scores[np.isfinite(arc_scores)].sum())
    )
    return Estimate(node_of(selection.response, best.posterior), score, evidence, findings)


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
        yield response.context_gain(parents, context) > _CONTEXT_GAIN * (1 + is_resample)
    # One that was compact a round ago is searched again.
    is_centre = set(offered) <= set(regression.required)
    yield regression.score_to_beat == -math.inf and not is_centre
    if is_resample:
        return
    yield any(len(item.cuts) > 1 for item in causes)
    rows = math.prod(len(item.states) for item in variables)
    if len(response.variable.states) > 2 and not response.variable.cuts:
        return
    if is_centre:
        yield len(causes) > 1 and int(np.sum(response.tally(parents)[1].sum(axis=1) > 1)) < rows
    elif len(causes) >= _CROWDED:
        yield len(regression.variables) <= _FEW_VARIABLES or len(causes) >= _OVERCROWDED


def _searched(response: Response, candidates: Candidates) -> Selection:
    regression, selection = response.regression, Selection(response, candidates)
    offered = {*candidates.others, *candidates.context}
    needed = offered & {*regression.required, response.onset}
    start = needed | offered.intersection(regression.parents)
    terms, model = [], None
    if set(candidates.context) - needed:
        # The context has the first say, or stand-ins for it could hold its place.
        first = needed | (start & candidates.own_past)
        model = selection.adjusted(selection.fit(Logistic, [*map(candidates.usual, sorted(first))]))
        terms = list(model.terms)
        start -= {*model.parents, *candidates.context}
    terms += map(candidates.usual, sorted(start))
    if not model or selection.is_legal(terms):
        model = selection.fit(Logistic, terms, model)
    # A table's centre needs no finer shapes.
    if offered - needed or regression.failure is not None:
        model = selection.climb(model, pairs=regression.failure is not None)
    noisy = selection.as_noisy_or(model)
    if noisy and offered - needed and noisy.score > model.score - _CLEARLY:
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
            if log_odds @ np.where(previous == response.on, 1, -1) > _LASTING:
                return parent
    return None
