"""A discrete variable."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

Arc = tuple[str, str]
"""(parent, child)"""


@dataclass(frozen=True, slots=True)
class Variable:
    name: str
    states: tuple[str, ...]
    cuts: tuple[float, ...] = ()
    """A measurement x falls in state i when `cuts[i - 1] <= x < cuts[i]`."""
    description: str = ""
    hidden: bool = False
    """Declared to have no column in the records."""
    measured: bool = False
    """A number whose cuts are still to be learned, so it has no states yet."""
    of: str | None = None
    lag: int = 0
    """An earlier copy, such as `Wear[-1]`, is the variable `of` as it was `lag` steps before."""
    context: Literal["asset", "season", "drift"] | None = None
    """Where or when a row was recorded. It is adjusted for, and is never a cause."""

    @property
    def plain_name(self) -> str:
        """The name that the variable has at all its lags."""
        return self.of or self.name

    def earlier(self, lag: int) -> Variable:
        """This variable, `lag` steps further back."""
        lag += self.lag
        name = lagged_name(self.plain_name, lag)
        return replace(self, name=name, of=self.plain_name if lag else None, lag=lag)


def lagged_name(name: str, lag: int) -> str:
    return f"{name}[-{lag}]" if lag else name
