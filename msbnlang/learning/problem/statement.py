"""A learning problem, in the user's terms."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from msbnlang.model.beliefs import Constraints, Expert
from msbnlang.model.network import Network
from msbnlang.model.sectioning import Sectioning
from msbnlang.model.table import Table
from msbnlang.model.variable import Variable


@dataclass(frozen=True, eq=False)
class Problem:
    table: Table
    variables: Mapping[str, Variable]
    """Those to learn about, in the result's order. The table may have more, or lack hidden ones."""
    sectioning: Sectioning = field(default_factory=Sectioning)
    start: Network | None = None
    """Its nodes replace the variables of the same names, with their parents, gates and tables."""
    experts: tuple[Expert, ...] = ()
    constraints: Constraints = field(default_factory=Constraints)
    failure: Mapping[str, str] = field(default_factory=dict)
    """What the model is for, if that is known."""
    lags: int | None = None
    """How many steps to look back at most; None to let the records say."""
    keeps_structure: bool = False
    """True of `fit`, whose arcs are those of `start`."""
    memoryless: bool = False
    """True once the records have shown no lag, so that their resamples need not look again."""
    seed: int = 0
    adjusts: bool = True
    """Whether to adjust for the asset, the season and drift."""
    candidates: Mapping[str, Collection[str]] | None = None
    """For each variable, the only earlier copies that may be its parents; None for all."""
    unrelated: Collection[tuple[str, str]] = ()
    """Pairs that seem joined only because both are autocorrelated, or repeat an asset's traits."""
    every: str | None = None
    """The step between rows, in words. This and the rest are filled in by preparation."""
    cuts_tried: Mapping[str, int] = field(default_factory=dict)
    """For each variable whose cuts were learned, as how many independent tries that counts."""
    symptoms: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For each failure, the readings that only show it."""
    notes: tuple[str, ...] = ()
    """What was done to the records, for the summary."""

    @property
    def failures(self) -> Collection[str]:
        """The variables that the model is for: a history's events, unless others are named."""
        return self.failure or (self.table.timeline.events if self.table.timeline else ())

    def noting(self, note: str) -> Problem:
        return replace(self, notes=(*self.notes, note))
