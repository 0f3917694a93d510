"""What the records show about one variable's causes. Field names are the JSON keys.

Evidence is the natural log of the odds of the best model with a cause against the best without it,
corrected for every candidate, cut and lag that was tried. The experts have no part in it.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

SHOWN = math.log(4)
"""The evidence from which the records bear a cause out."""


@dataclass(frozen=True)
class Effect:
    """How one state of a variable changes the odds, the other causes and the context held fixed."""

    variable: str
    """As the network names it, so perhaps `Wear[-2]`."""
    state: str
    odds_ratio: float
    """Against the variable's safest common state or, for context, against the average."""
    interval: tuple[float, float]
    """With 90% of the posterior."""
    evidence: float


@dataclass(frozen=True)
class Findings:
    variable: str
    state: str
    """The failure."""
    events: float
    """How many separate times it happened: a lasting outage or a repeated row counts once."""
    candidates: int
    """How many variables were tried as causes."""
    causes: tuple[Effect, ...] = ()
    """Its parents, but for the context and its own past; the best supported first."""
    suspects: tuple[Effect, ...] = ()
    """The variables that lean toward being causes and are no parents; the best supported first."""
    context: tuple[Effect, ...] = ()
    """The assets, seasons and periods that stand out; the worst first."""
    symptoms: tuple[str, ...] = ()
    """The readings that only show the failure itself."""
    proxies: tuple[str, ...] = ()
    """The parents that only tell bad assets from good ones. They predict, and cause nothing."""
    detectable: float | None = None
    """The least odds ratio that would usually be shown, for a typical candidate. None if none."""
    lasting: bool = False
    """Whether outages last, so that the effects are on the odds that an outage begins."""
