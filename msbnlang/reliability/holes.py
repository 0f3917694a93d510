"""Holes that bear on what an assessment claims."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from msbnlang.inference.solvers import States
from msbnlang.model.alignment import aligned
from msbnlang.model.network import Network
from msbnlang.model.table import MISSING, Table
from msbnlang.model.uncertainty.resampling import weights_of

_SIGNIFICANT = 3.0
"""Standard errors: about one column in 370 with random holes."""


@dataclass(frozen=True)
class Holes:
    """How often a variable is blank."""

    variable: str
    overall: float
    at_failures: float
    otherwise: float
    depend_on_failure: bool


def holes_of(network: Network, failure: States) -> Iterator[Holes]:
    """For each variable that has both holes and values in the records, if those are at hand."""
    if not network.recipe:
        return
    data = network.recipe.data
    variables = {name: v for name, v in network.variables.items() if name in data.variables}
    if not variables.keys() >= failure.keys():
        return
    outcomes = aligned(data, {name: variables[name] for name in failure}).codes
    failed = (outcomes == [variables[n].states.index(s) for n, s in failure.items()]).all(axis=1)
    groups = np.array([failed, ~failed & (outcomes != MISSING).all(axis=1)]) * weights_of(data)
    sizes = groups.sum(axis=1)
    for name in variables if sizes.all() else ():
        blanks = groups @ _is_blank(data, name)
        if name not in failure and 0 < (overall := blanks.sum() / sizes.sum()) < 1:
            at_failures, otherwise = (blanks / sizes).tolist()
            error = math.sqrt(overall * (1 - overall) * (1 / sizes).sum())
            uneven = abs(at_failures - otherwise) > _SIGNIFICANT * error
            yield Holes(name, overall, at_failures, otherwise, uneven)


def _is_blank(data: Table, name: str) -> np.ndarray:
    if data.variables[name].measured:
        return np.isnan(data.readings[name])
    return np.asarray(data.codes[:, list(data.variables).index(name)] == MISSING)
