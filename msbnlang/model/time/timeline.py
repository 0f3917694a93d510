"""How the rows of a history, or the steps of a network, follow one another."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Timeline:
    """Field names are the JSON keys."""

    every: str
    """The length of a step, in words: `1 year`."""
    fixed: tuple[str, ...] = ()
    """The register's variables, which stay as they are from step to step."""
    age: str | None = None
    age_step: float = 0.0
    """How far the age advances in a step, in its own unit."""
    events: tuple[str, ...] = ()
    counts: Mapping[str, str] = field(default_factory=dict)
    """Each count, and the event whose earlier occurrences it adds up."""
    oldest: float | None = None
    """The greatest age on record."""
    failed: str | None = None
    """For life data: the event that ends a life, and so happens at most once."""

    @property
    def carried(self) -> tuple[str, ...]:
        """The variables that are known when a step begins, and that nothing in the step causes."""
        return (*self.fixed, *filter(None, [self.age]), *self.counts)
