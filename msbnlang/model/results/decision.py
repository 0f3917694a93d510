"""Things that people can do, and the best set of them. Field names are the JSON keys."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar

from msbnlang.model.evidence import Finding
from msbnlang.model.results.assessment import Grounds, Uncertainty
from msbnlang.model.text.chances import significant
from msbnlang.model.uncertainty.intervals import Interval


@dataclass(frozen=True)
class Action:
    kind: ClassVar[str] = "action"

    do: Mapping[str, Any]
    """The state, or the distribution, that it imposes on each of its variables."""
    cost: float
    success: float = 1.0
    description: str = ""
    name: str = ""

    def document(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if key != "name"}


@dataclass(frozen=True)
class Plan:
    actions: tuple[str, ...]
    cost: float
    probability: float
    """Of the failure, under the plan."""
    expected_loss: float
    """`cost` plus `loss` times `probability`."""
    saving: float = 0.0
    """How much less that is than with no action."""
    interval: Interval | None = None
    """Of `saving`, for a network from records or with uncertain rates."""
    chance_of_paying: float | None = None
    """That it saves anything, by the same measure."""


@dataclass(frozen=True, kw_only=True)
class Option(Plan):
    """One action alone, whether or not the budget allows it."""

    action: str
    description: str
    evidence: Grounds
    """That its variables cause the failure. `suspected` flags a saving that may not be there."""


@dataclass(frozen=True)
class InspectionValue:
    variable: str
    value: float
    """How much lower the expected loss is if the plan is chosen after seeing the variable."""
    plans: Mapping[str, tuple[str, ...]]
    """The actions to take for each state that may be seen."""


@dataclass(frozen=True)
class Treatment:
    """What to do about one asset of a fleet."""

    asset: str
    actions: tuple[str, ...]
    cost: float
    probability_before: float
    probability: float
    saving: float


@dataclass(frozen=True)
class Decision:
    """For a fleet, money is summed over the assets and `probability` is their mean."""

    kind: ClassVar[str] = "decide"

    failure: Mapping[str, Finding]
    loss: float
    budget: float | None
    baseline: Plan
    best: Plan
    proved: bool
    """False if there were too many plans to rule out a better one."""
    options: tuple[Option, ...]
    """The greatest saving first."""
    frontier: tuple[Plan, ...]
    """By cost. Each is the best plan for budgets from its own cost up to that of the next."""
    given: Mapping[str, Finding] = field(default_factory=dict)
    any_of: bool = False
    """The failure is any one of its states, not all of them together."""
    per: str = "step"
    """What costs and probabilities are per."""
    inspections: tuple[InspectionValue, ...] = ()
    """The most valuable first."""
    assets: tuple[Treatment, ...] | None = None
    """With a `history`: those to treat, the greatest saving first."""
    uncertainty: Uncertainty | None = None
    notes: tuple[str, ...] = ()
    conclusion: str = ""

    def option(self, action: str) -> Option:
        return next(option for option in self.options if option.action == action)

    def is_doubtful(self, action: str) -> bool:
        """Whether it seems to help, by an arc that is merely suspected."""
        option = self.option(action)
        return option.evidence == "suspected" and option.probability < self.baseline.probability

    @property
    def digits(self) -> int:
        """The significant digits worth showing."""
        return 2 if self.uncertainty else 3

    def document(self) -> dict[str, Any]:
        return asdict(self)

    def rows(self) -> list[dict[str, Any]]:
        """The assets to treat or, with no fleet, the frontier."""
        return [_row(item) for item in self.assets or self.frontier]


def money(amount: float, digits: int) -> str:
    """Costs are in the user's own unit, so there is no sign of a currency."""
    return f"{significant(amount, digits) + 0.0:,.15g}"


def _row(item: Plan | Treatment) -> dict[str, Any]:
    row = asdict(item) | {"actions": "; ".join(item.actions)}
    return {key: value for key, value in row.items() if key not in ("interval", "chance_of_paying")}
