"""What drives a failure. Field names are the JSON keys."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar, Literal

from msbnlang.model.psa.safety import CurvePoint, SolvedEventTree
from msbnlang.model.uncertainty.intervals import Interval
from msbnlang.model.variable import Arc

Grounds = Literal["shown", "suspected", "assumed"]
"""The records bear it out; they lean that way; or it rests on what somebody wrote."""


@dataclass(frozen=True)
class Driver:
    """One state of one cause. P is the probability of the failure."""

    variable: str
    state: str
    birnbaum: float
    """P1 - P0"""
    fussell_vesely: float
    """1 - P0/P: the share of failures that go away with this state."""
    raw: float
    """Risk achievement worth, P1/P."""
    rrw: float
    """Risk reduction worth, P/P0, which may be infinite."""
    probability: float
    """How often the variable is in this state."""
    if_present: float
    """P1: the failure's probability after `do` of this state."""
    if_absent: float
    """P0: the same after `do` of the other states, in their usual proportions."""
    gate: bool = False
    """The variable only sums up its inputs, so it cannot be mended by itself."""
    evidence: Grounds = "assumed"
    words: str = ""
    """In the model's own descriptions and limits: `guide bearing at 75 °C or more`."""
    lags: tuple[int, ...] = ()
    """In a dynamic network: after how many steps it acts."""
    e_value: float | None = None
    """If shown: the risk ratio that an unlogged common cause would need, with both it and the
    failure, to explain it away (VanderWeele and Ding, 2017)."""
    intervals: Mapping[str, Interval] = field(default_factory=dict)
    """From the bootstrap, for each measure above, `if_present` and `if_absent`."""
    rank_interval: tuple[int, int] | None = None
    """The best and worst rank in the bootstrap, at the same level. The first rank is 1."""
    rank_stability: float | None = None
    """The share of replicates in which it ranks as high as it does here, or higher."""
    direction_range: Interval | None = None
    """Of `fussell_vesely`, with sampling error, where unsettled arcs' directions change it."""

    @property
    def label(self) -> str:
        return f"{self.variable} = {self.state}"

    @property
    def spread(self) -> Interval | None:
        """Of `fussell_vesely`, with all that is uncertain about it."""
        return self.direction_range or self.intervals.get("fussell_vesely")


@dataclass(frozen=True)
class MainDriver:
    variable: str
    state: str


@dataclass(frozen=True)
class Episodes:
    """How a failure comes and goes in the long run."""

    onset: float
    """The chance that it begins in any one step."""
    duration: float
    """How many steps it lasts, on average; infinite if it never ends."""


@dataclass(frozen=True)
class Verdict:
    """The conclusion in parts, for a reader who knows the plant but not the model."""

    risk: str = ""
    cause: str = ""
    """The main driver, or that the records show none and which the suspects are."""
    certainty: str = ""
    caveats: tuple[str, ...] = ()
    """Context, symptoms, holes and open directions that bear on it."""


@dataclass(frozen=True)
class Fix:
    """What holding one cause in its best state would buy."""

    variable: str
    state: str
    probability: float
    """Of the failure, after the fix."""
    reduction: float
    """The share of failures that the fix prevents."""
    interval: Interval | None = None
    """Of `reduction`, from the bootstrap."""
    direction_range: Interval | None = None
    """Of `reduction`, with sampling error, where unsettled arcs' directions change it."""


@dataclass(frozen=True)
class Scenario:
    """The most probable state of every variable, when the failure has happened."""

    states: Mapping[str, str]
    probability: float
    """Given the failure and the observations."""
    unusual: tuple[str, ...] = ()
    """The variables that are not in their commonest state."""

    @property
    def is_telling(self) -> bool:
        """Among many variables, even the likeliest combination hardly ever happens."""
        return self.probability >= 1e-3


@dataclass(frozen=True)
class Inspection:
    """What looking at one unobserved variable would tell about the failure."""

    variable: str
    information: float
    """Their mutual information, in bits."""
    share: float
    """The same, as a share of all the uncertainty about the failure."""


@dataclass(frozen=True)
class CutSet:
    events: tuple[str, ...]
    probability: float


@dataclass(frozen=True)
class CutSets:
    """The minimal sets of basic events that together bring the failure about."""

    count: int
    most_probable: tuple[CutSet, ...]


@dataclass(frozen=True)
class Uncertainty:
    method: str
    """`bootstrap` when the records were resampled, `tables` when only their counts are known,
    and `deviates` when a safety model states how uncertain its rates are."""
    replicates: int
    level: float
    """About how often an interval holds the truth."""
    mean: float | None = None
    standard_deviation: float | None = None
    """Of the failure's probability, over the draws of the deviates."""


@dataclass(frozen=True)
class OpenDirections:
    """Arcs that could as well point the other way, which would change the drivers."""

    arcs: tuple[Arc, ...]
    tiers: str
    """The line for `constraints` that would settle them as they point now."""
    possible_drivers: tuple[Driver, ...] = ()
    """Variables that are causes only under another direction, each at its strongest."""
    complete: bool = True
    """False when there were too many equivalent networks to try them all."""


@dataclass(frozen=True)
class Assessment:
    kind: ClassVar[str] = "assess"

    failure: Mapping[str, str]
    probability: float
    per: str
    """What the probability is per, as it reads after "per": `row of the records`."""
    given: Mapping[str, str] = field(default_factory=dict)
    any_of: bool = False
    """The failure is any one of its states, not all of them together."""
    interval: Interval | None = None
    """Of `probability`, from the bootstrap."""
    digits: int = 4
    """The significant digits worth showing: see `shown`."""
    drivers: tuple[Driver, ...] = ()
    """By `fussell_vesely`, then `birnbaum`, then name."""
    main_driver: MainDriver | None = None
    """The first driver that is shown or assumed."""
    episodes: Episodes | None = None
    """For a dynamic network."""
    fixes: tuple[Fix, ...] = ()
    """The best first."""
    explanation: Scenario | None = None
    inspections: tuple[Inspection, ...] = ()
    """The most telling first."""
    cut_sets: CutSets | None = None
    """For a fault tree without negation."""
    curve: tuple[CurvePoint, ...] = ()
    """The probability over the mission time, if events depend on it."""
    event_trees: tuple[SolvedEventTree, ...] = ()
    uncertainty: Uncertainty | None = None
    open_directions: OpenDirections | None = None
    notes: tuple[str, ...] = ()
    """What was left out, and why."""
    verdict: Verdict = Verdict()
    conclusion: str = ""
    """The answer in plain words."""

    def shown(self, number: float) -> str:
        """A number with no more digits than the model justifies."""
        if math.isinf(number):
            return "infinite"
        rounded = float(f"{number:.{self.digits}g}")
        # Rounding must not turn the nearly certain into the certain.
        return f"over 0.{'9' * self.digits}" if number < rounded == 1 else f"{rounded:g}"

    def leading_drivers(self, most: int) -> list[Driver]:
        """The first few that can be acted on: gates only if there is nothing else."""
        return ([driver for driver in self.drivers if not driver.gate] or list(self.drivers))[:most]

    def main(self) -> Driver | None:
        named = self.main_driver
        return next((d for d in self.drivers if MainDriver(d.variable, d.state) == named), None)

    def document(self) -> dict[str, Any]:
        return asdict(self)

    def rows(self) -> list[dict[str, Any]]:
        return [_row(rank, driver) for rank, driver in enumerate(self.drivers, 1)]


def _row(rank: int, driver: Driver) -> dict[str, Any]:
    row = {"rank": rank, **asdict(driver), "lags": " ".join(map(str, driver.lags))}
    ranges = {**row.pop("intervals"), "rank": row.pop("rank_interval")}
    ranges["direction"] = row.pop("direction_range")
    for name, ends in ranges.items():
        row[f"{name}_low"], row[f"{name}_high"] = ends or (None, None)
    return row
