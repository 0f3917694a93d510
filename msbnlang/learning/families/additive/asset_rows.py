"""A fitted family, row by row, in a fleet with too many assets for each to have an effect."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from msbnlang.arrays import Floats, Indices
from msbnlang.learning import tuning
from msbnlang.learning.families.additive.response import Response, parents_of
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

    def of(self, parents: Collection[int], but: Collection[int] = ()) -> Floats:
        """The sum of the terms that have any of these parents, and none of the others."""
        terms = (term for term in self.effects if not set(parents).isdisjoint(term.parents))
        own = (self.effects[term] for term in terms if set(but).isdisjoint(term.parents))
        return sum(own, np.zeros(len(self.weights)))


def asset_rows(response: Response, model: FittedModel, parents: Collection[int]) -> AssetRows:
    """The records that show these parents, which unlike the learner's rows know their assets.

    A run of like rows becomes one.
    """
    table, variables = response.regression.problem.table, response.regression.variables
    assert table.assets is not None
    terms = [term for term in model.terms if not set(parents).isdisjoint(term.parents)]
    child, onset = response.regression.child, response.onset
    by_name = dict(zip(table.variables, table.codes.T, strict=True))
    used = (child, *parents_of(terms), *([] if onset is None else [onset]))
    columns = {at: by_name[variables[at].name] for at in used}
    is_new = np.diff(table.assets, prepend=MISSING - 1) != 0
    for column in columns.values():
        is_new[1:] |= column[1:] != column[:-1]
    starts = np.flatnonzero(is_new)
    weights = np.add.reduceat(weights_of(table), starts)
    counted = np.min([each[starts] for each in (table.assets, *columns.values())], axis=0) > MISSING
    if onset is not None:
        counted &= columns[onset][starts] == 1 - response.on
    kept, effects = starts[counted], {}
    for term in terms:
        own = term.basis @ model.posterior.mean[model.posterior.places[term]]
        shape = [response.states[at] for at in term.parents]
        effects[term] = own.reshape(shape)[tuple(columns[at][kept] for at in term.parents)]
    outcomes = columns[child][kept] * (1.0 if response.on else -1.0)
    return AssetRows(table.assets[kept], weights[counted], outcomes, effects)
