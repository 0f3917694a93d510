"""A discrete variable."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

Arc = tuple[str, str]
"""(parent, child)"""

UNCUT = ("any value",)
"""The states of a measurement in which no cut was worth making."""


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

    @property
    def takes_readings(self) -> bool:
        return self.measured or bool(self.cuts) or self.states == UNCUT

    def earlier(self, lag: int) -> Variable:
        """This variable, `lag` steps further back."""
        lag += self.lag
        name = lagged_name(self.plain_name, lag)
        return replace(self, name=name, of=self.plain_name if lag else None, lag=lag)

    def cut_at(self, cuts: Sequence[float], whole: bool = False) -> Variable:
        """With states named by their ranges. `whole` says that all readings are whole numbers."""
        return replace(self, states=_ranges(cuts, whole), cuts=tuple(cuts), measured=False)


def lagged_name(name: str, lag: int) -> str:
    return f"{name}[-{lag}]" if lag else name


def spell_cut(cut: float) -> str:
    return repr(cut).removesuffix(".0")


def _ranges(cuts: Sequence[float], whole: bool) -> tuple[str, ...]:
    if not cuts:
        return UNCUT
    texts = {cut: spell_cut(cut) for cut in cuts}
    between = (
        texts[low] if whole and high - low == 1 else f"{texts[low]} to {texts[high]}"
        for low, high in pairwise(cuts)
    )
    return (f"under {texts[cuts[0]]}", *between, f"{texts[cuts[-1]]} or more")
