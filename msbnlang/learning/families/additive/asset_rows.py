"""A fitted family, row by row, in a fleet with too many assets for each to have an effect."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from msbnlang.arrays import Floats, Indices
from msbnlang.learning import tuning
from msbnlang.learning.families.additive.response import Response
from msbnlang.learning.families.additive.selection import FittedModel, Selection
from msbnlang.learning.families.additive.terms import Term
from msbnlang.model.table import MISSING, Table
from msbnlang.model.uncertainty.resampling import weights_of


def has_too_many_assets(table: Table) -> bool:
    """For each to have an effect of its own."""
    return len(table.asset_labels) > min(tuning.MOST_ASSETS, len(table) // tuning.ROWS_PER_ASSET)


def logistic_with(
    selection: Selection, model: FittedModel, copies: Collection[int]
) -> FittedModel | None:
    """The best logistic model with this cause, in a fleet too large for an effect of each asset."""
    table = selection.response.regression.problem.table
    is_cause = selection.candidates.causes.issuperset(copies)
    if table.assets is None or not (is_cause and has_too_many_assets(table)):
        return None
    return selection.best_logistic(having=next(at for at in model.parents if at in copies))


@dataclass(frozen=True, eq=False)
class AssetRows:
    assets: Indices
    weights: Floats
    outcomes: Floats
    effects: Mapping[Term, Floats]

    def of(self, parents: Collection[int]) -> Floats:
        own = (v for term, v in self.effects.items() if not set(parents).isdisjoint(term.parents))
        return sum(own, np.zeros(len(self.weights)))


def asset_rows(response: Response, model: FittedModel, parents: Collection[int]) -> AssetRows:
    """The records that show these parents, which unlike the learner's rows know their assets."""
    table, variables = response.regression.problem.table, response.regression.variables
    assert table.assets is not None
    by_name = dict(zip(table.variables, table.codes.T, strict=True))
    levels, effects = by_name[response.variable.name], {}
    counted = (levels != MISSING) & (table.assets != MISSING)
    if response.onset is not None:
        counted &= by_name[variables[response.onset].name] == 1 - response.on
    for term, place in model.posterior.places.items():
        if any(parent in parents for parent in term.parents):
            columns = tuple(by_name[variables[at].name] for at in term.parents)
            counted &= np.min(columns, axis=0) != MISSING
            own = term.basis @ model.posterior.mean[place]
            effects[term] = own.reshape([response.states[at] for at in term.parents])[columns]
    outcomes = levels[counted] * (1.0 if response.on else -1.0)
    effects = {term: each[counted] for term, each in effects.items()}
    return AssetRows(table.assets[counted], weights_of(table)[counted], outcomes, effects)
