"""Distributions of a variable given its parents that need fewer parameters than a full table.

A kind of family is a module of this package with a function `estimate(regression)`. It returns
its best `FittedFamily`, or None if the kind does not apply or has nothing to gain.
"""

from __future__ import annotations

import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module

from msbnlang.arrays import Codes, Floats
from msbnlang.learning.problem.statement import Problem
from msbnlang.model.network import Node
from msbnlang.model.results.findings import Findings
from msbnlang.model.variable import Variable


@dataclass(frozen=True, eq=False)
class Regression:
    """One variable to explain, on rows with no holes. A variable is its place in `variables`."""

    problem: Problem
    """As it was prepared."""
    variables: Sequence[Variable]
    columns: Codes
    """(variables, rows)"""
    weights: Floats
    """How many records each row stands for: often a fraction, and sometimes 0."""
    child: int
    parents: tuple[int, ...]
    """Those that it has now, from which a search may start."""
    required: tuple[int, ...]
    arc_scores: Floats
    """The log prior odds of each variable's being a parent; -inf if it may not be."""
    is_legal: Callable[[Sequence[int]], bool]
    """Whether these parents together keep to the subnets and to `max_parents`."""
    score_to_beat: float
    """Of the full table on its own best parents: its log marginal likelihood and arc scores."""
    votes: Floats
    """The experts' part of `arc_scores`."""
    seen: Floats
    """The share of each variable's cells that were recorded, and not filled in."""
    accounted: bool
    """False in folds and resamples, which need no evidence or findings."""
    failure: int | None = None
    """The child's state that the model is for, if it is part of the failure."""
    cost_per_parameter: float = 0.0
    """To be taken from the score. A resample's repeated rows bias it toward more parameters."""

    def total_score(self, estimate: FittedFamily) -> float:
        parents = [at for at, one in enumerate(self.variables) if one.name in estimate.node.parents]
        return estimate.score + float(self.arc_scores[parents].sum())


@dataclass(frozen=True, eq=False)
class FittedFamily:
    node: Node
    """The child with its parents and fitted distribution, which `model.gates` turns to factors."""
    score: float
    """The log marginal likelihood, with the log prior of any choices but that of the parents."""
    evidence: Mapping[int, float] = field(default_factory=dict)
    """For each candidate, the log odds by the records alone that it is a parent."""
    findings: Findings | None = None


def best_estimate(regression: Regression) -> FittedFamily | None:
    estimates = filter(None, (estimate(regression) for estimate in _kinds()))
    return max(estimates, key=regression.total_score, default=None)


@cache
def _kinds() -> tuple[Callable[[Regression], FittedFamily | None], ...]:
    modules = (
        import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)
    )
    return tuple(module.estimate for module in modules if hasattr(module, "estimate"))
