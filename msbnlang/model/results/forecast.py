"""The result of `forecast`. Field names are the JSON keys."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

from msbnlang.diagnostics import counted
from msbnlang.model.text.chances import percent, percent_range
from msbnlang.model.uncertainty.intervals import Interval

_LISTED = 3


class ForecastPoint(NamedTuple):
    """For a fleet, the mean over its assets."""

    step: int
    probability: float
    """Of the failure at this step. For life data: of a unit that is still running."""
    ever: float
    """Of the failure at least once by this step."""
    probability_interval: Interval | None
    interval: Interval | None
    """Of `ever`."""


class AssetRisk(NamedTuple):
    asset: str
    ever: float
    interval: Interval | None
    reasons: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Forecast:
    kind: ClassVar[str] = "forecast"

    failure: Mapping[str, str]
    words: str
    """The failure, in the model's own descriptions."""
    given: Mapping[str, str]
    do: Mapping[str, Any]
    every: str | None
    """The length of a step, if it is known."""
    curve: tuple[ForecastPoint, ...] = field(repr=False)
    expected_failures: float
    """Over all steps and assets. An asset's step counts once, however often it fails in it."""
    expected_interval: Interval | None
    assets: tuple[AssetRisk, ...] | None = field(repr=False)
    """With a history; the riskiest first."""
    ends_life: bool
    replicates: int
    """How many resamples the intervals rest on."""
    standard_error: float | None
    """If it was simulated: the largest of any chance."""
    past_record: int | None
    """The first step in which some asset is older than any on record."""
    notes: tuple[str, ...]

    @property
    def horizon(self) -> str:
        """`5 years`, `8,000 Hours` or `30 steps`"""
        count, _, unit = (self.every or "").partition(" ")
        if not unit:
            return counted(len(self.curve), "step")
        total = len(self.curve) * float(count)
        unit = unit if self.ends_life else unit.removesuffix("s") + "s" * (total != 1)
        return f"{total:,.12g} {unit}"

    @property
    def is_fleet(self) -> bool:
        return len(self.assets or ()) > 1

    @property
    def conditions(self) -> str:
        """`, given Age = 0, holding Flush = yes`"""
        named = {"given": self.given, "holding": self.do}
        return "".join(
            f", {verb} " + " and ".join(f"{name} = {_state(value)}" for name, value in held.items())
            for verb, held in named.items()
            if held
        )

    @property
    def headline(self) -> str:
        last = self.curve[-1]
        spread = f" ({percent_range(last.interval)})" if last.interval else ""
        whose = f", on average over {len(self.assets or ()):,} assets" * self.is_fleet
        return f"{self.words} within {self.horizon}: {percent(last.ever)}{spread}{whose}"

    @property
    def expectation(self) -> str:
        low, high = self.expected_interval or (0, 0)
        spread = f" ({_amount(low)} to {_amount(high)})" * bool(self.expected_interval)
        # An outage of several steps counts for each of them.
        what = "failures" if self.ends_life or self.is_fleet else "steps with the failure"
        return f"{what} expected: {_amount(self.expected_failures)}{spread}"

    def summary(self) -> Iterator[str]:
        yield self.headline
        first, last = (percent(self.curve[at].probability) for at in (0, -1))
        course = f"; the chance per step goes from {first} to {last}"
        yield self.expectation + course * (first != last)
        for risk in (self.assets or ())[:_LISTED]:
            spread = f" ({percent_range(risk.interval)})" if risk.interval else ""
            if self.is_fleet:
                why = f": {'; '.join(risk.reasons)}" * bool(risk.reasons)
                yield f"`{risk.asset}` {percent(risk.ever)}{spread}{why}"
            else:
                yield from risk.reasons
        yield from self.notes

    def document(self) -> dict[str, Any]:
        document = {**vars(self), "curve": [point._asdict() for point in self.curve]}
        if self.assets is None:
            del document["assets"]
        else:
            document["assets"] = [risk._asdict() for risk in self.assets]
        return {"steps": len(self.curve), **document}

    def rows(self) -> list[dict[str, Any]]:
        """The work list or, with no history, the curve."""
        if self.assets is None:
            return [
                {"step": p.step, "probability": p.probability, "ever": p.ever, **_ends(p.interval)}
                for p in self.curve
            ]
        return [
            {"asset": r.asset, "ever": r.ever, **_ends(r.interval), "reasons": "; ".join(r.reasons)}
            for r in self.assets
        ]


def _ends(interval: Interval | None) -> dict[str, float]:
    return {"low": interval[0], "high": interval[1]} if interval else {}


def _state(value: str | Mapping[str, float]) -> str:
    if isinstance(value, str):
        return value
    return " or ".join(f"{state} ({percent(chance)})" for state, chance in value.items() if chance)


def _amount(number: float) -> str:
    return f"{number:,.0f}" if number >= 10 else f"{number:.2g}"
