"""How a problem is to be solved."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """Those of `learn` and `fit`, with None for `auto`."""

    smoothing: float | None
    prior_rows: float
    method: str = "em"
    search: str = "order"
    """`order`, `hill` or `k2`."""
    score: str = "bd"
    """`bd`, `bic` or `k2`."""
    alpha: float | None = None
    order: Sequence[str] | None = None
    max_parents: int | None = None
    restarts: int | None = None

    @property
    def chooses_families(self) -> bool:
        """The paper's settings, and a stated smoothing, keep to full tables."""
        return (self.search, self.score, self.smoothing) == ("order", "bd", None)
