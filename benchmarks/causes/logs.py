"""Synthetic plant logs with a known truth. Sizes and effects vary from run to run."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas
from numpy.typing import NDArray
from scipy.signal import lfilter
from scipy.special import expit, logit

Column = NDArray[np.float64] | NDArray[np.bool_]
Random = np.random.Generator


@dataclass
class Log:
    """A log in the making: `risk` is each row's log odds of a failure, or of an outage's start."""

    random: Random
    days: int
    units: int = 1
    columns: dict[str, Column] = field(default_factory=dict)
    causes: set[str] = field(default_factory=set)
    harmless: set[tuple[str, str]] = field(default_factory=set)
    """The states of causes that it would be wrong to blame."""
    outage_days: float = 1.0
    copies: int = 1
    holes: float = 0.0
    with_power: bool = False
    tiers: bool = True

    def __post_init__(self) -> None:
        self.risk = np.zeros((self.units, self.days))
        self.shares: dict[str, NDArray[np.float64]] = {}
        """Each cause's part of the risk."""

    def uniform(self, low: float, high: float) -> float:
        return float(self.random.uniform(low, high))

    def flag(self, share: float | NDArray[np.float64], lasts: float = 1.0) -> NDArray[np.bool_]:
        """On for this share of the days, in spells of about `lasts` days."""
        draws = self.random.random(self.risk.shape) < share
        renewed = self.random.random(self.risk.shape) < min(1 / (lasts * (1 - np.mean(share))), 1)
        latest = np.maximum.accumulate(renewed * np.arange(self.days), axis=1)
        return np.take_along_axis(draws, latest, axis=1)

    def sensor(self, memory: float = 0.0) -> NDArray[np.float64]:
        noise = self.random.normal(size=self.risk.shape) * np.sqrt(1 - memory**2)
        return np.asarray(lfilter([1], [1, -memory], noise))

    def cause(self, name: str, column: Column, odds_ratio: float, lag: int = 0) -> None:
        self.columns[name] = column
        self.causes.add(name)
        self.shares[name] = np.log(odds_ratio) * np.roll(column, lag, axis=1)
        self.risk += self.shares[name]

    def bystanders(self, lasts: float = 1.0) -> None:
        for number in range(self.random.integers(4, 12)):
            self.columns[f"Flag{number}"] = self.flag(self.uniform(0.1, 0.4), lasts)
        for number in range(self.random.integers(1, 4)):
            self.columns[f"Sensor{number}"] = self.sensor(1 - 1 / lasts)

    def rate(self, mean: float) -> None:
        """Shift the risk so that this share of the rows start a failure."""
        for _ in range(20):
            self.risk += logit(mean) - logit(expit(self.risk).mean())

    def probability(self, without: str | None = None) -> float:
        """The true share of rows in failure, under this log's conditions."""
        starts = expit(self.risk - self.shares.get(without or "", 0))
        down = starts.copy()
        for day in range(1, self.days) if self.outage_days > 1 else ():
            before = down[:, day - 1]
            down[:, day] = before * (1 - 1 / self.outage_days) + (1 - before) * starts[:, day]
        return float(down.mean())

    def frame(self) -> pandas.DataFrame:
        trip = self.random.random(self.risk.shape) < expit(self.risk)
        lasting = self.random.random(self.risk.shape) < 1 - 1 / self.outage_days
        for day in range(1, self.days) if self.outage_days > 1 else ():
            trip[:, day] = np.where(trip[:, day - 1], lasting[:, day], trip[:, day])
        columns = dict(self.columns)
        if self.with_power:
            stopped = trip | self.flag(0.02)
            columns["Power"] = np.where(stopped, -8.0, self.sensor())
        frame = pandas.DataFrame(
            {
                name: np.where(column, "yes", "no").ravel()
                if column.dtype == bool
                else (40 + 5 * column.ravel()).round(1)
                for name, column in {**columns, "Trip": trip}.items()
            }
        )
        frame = frame.mask(self.random.random(frame.shape) < self.holes)
        frame = frame.loc[frame.index.repeat(self.copies)].reset_index(drop=True)
        step = pandas.Timedelta(days=1) / self.copies
        dates = pandas.date_range("2019-03-01", periods=self.days * self.copies, freq=step)
        frame["Date"] = np.tile(dates, self.units)
        if self.units > 1:
            frame["Unit"] = np.arange(1, self.units + 1).repeat(len(dates))
        return frame


def _log(random: Random, years: tuple[float, float], lasts: float = 1.0, units: int = 1) -> Log:
    log = Log(random, int(365 * random.uniform(*years)), units)
    log.holes = float(random.choice([0, 0, 0.03, 0.08]))
    log.bystanders(lasts)
    return log


def lasting(random: Random, odds_ratio: float = 1.0) -> Log:
    spell = random.uniform(20, 40)
    log = _log(random, (3, 5), spell)
    log.outage_days = log.uniform(3, 7)
    if odds_ratio > 1:
        log.cause("Wear", log.flag(0.3, spell), odds_ratio)
    log.rate(log.uniform(0.015, 0.025))
    return log


def following(random: Random, shape: str, odds_ratio: float = 1.0) -> Log:
    """Failures follow the season or a trend, and so do a harmless sensor and a harmless flag."""
    log = _log(random, (2, 5))
    days = np.arange(log.days)
    wave = np.sin(2 * np.pi * (days / 365.25 + random.random()))
    course = wave if shape == "season" else np.linspace(-1.3, 1.3, log.days)
    log.risk += log.uniform(1, 1.8) * course
    log.columns["Ambient"] = course + log.uniform(0.3, 0.8) * log.sensor(0.5)
    log.columns["Fan"] = log.flag(expit(2 * course - 1))
    if odds_ratio > 1:
        log.cause("Wear", log.flag(0.2), odds_ratio)
    log.rate(log.uniform(0.04, 0.1))
    return log


def delayed(random: Random) -> Log:
    log = _log(random, (2, 4))
    lag = int(random.integers(1, 4))
    log.cause("Surge", log.flag(log.uniform(0.1, 0.25)), log.uniform(8, 15), lag)
    log.rate(log.uniform(0.05, 0.1))
    return log


def fleet(random: Random, units: int, odds_ratio: float = 1.0) -> Log:
    """Bad units fail more, and use a harmless bypass more."""
    log = _log(
        random, (1, 2) if units < 20 else (12 / units + 0.05, 24 / units + 0.05), units=units
    )
    badness = random.normal(size=(units, 1))
    log.risk += log.uniform(0.7, 1.2) * badness
    log.columns["Bypass"] = log.flag(expit(1.3 * badness - 1))
    if odds_ratio > 1:
        log.cause("Wear", log.flag(expit(0.5 * badness - 1.5)), odds_ratio)
    log.rate(log.uniform(0.03, 0.07))
    return log


def repeated(random: Random) -> Log:
    log = _log(random, (1, 2))
    log.copies = int(random.choice([3, 24]))
    log.rate(log.uniform(0.04, 0.1))
    return log


def rare(random: Random, odds_ratio: float = 1.0) -> Log:
    log = _log(random, (5, 5))
    if odds_ratio > 1:
        log.cause("Wear", log.flag(0.2), odds_ratio)
    log.rate(log.uniform(10, 14) / log.days)
    return log


def many_faults(random: Random) -> Log:
    log = _log(random, (3, 4))
    survives = np.full(log.risk.shape, 0.995)
    for number in range(12):
        log.columns[f"Fault{number}"] = fault = log.flag(log.uniform(0.008, 0.02))
        log.causes.add(f"Fault{number}")
        survives *= 1 - log.uniform(0.4, 0.8) * fault
    log.risk = logit(1 - survives)
    return log


def tail(random: Random, lamp: bool = False) -> Log:
    log = _log(random, (3, 5))
    log.columns["Temp"] = temp = log.sensor()
    log.causes.add("Temp")
    log.risk = logit(np.where(temp > np.quantile(temp, log.uniform(0.95, 0.975)), 0.5, 0.015))
    if lamp:
        log.columns["Lamp"] = temp + 0.3 * log.sensor() > 1.3
    return log


def power(random: Random, tiers: bool) -> Log:
    log = _log(random, (2, 4))
    log.with_power, log.tiers = True, tiers
    log.cause("Wear", log.flag(0.2), log.uniform(6, 10))
    log.rate(log.uniform(0.05, 0.1))
    return log


def disagreement(random: Random) -> Log:
    log = _log(random, (2, 4))
    log.columns["ValveA"], log.columns["ValveB"] = valves = log.flag(0.5), log.flag(0.5)
    log.causes |= {"ValveA", "ValveB"}
    log.risk += np.log(log.uniform(8, 15)) * (valves[0] ^ valves[1])
    log.rate(log.uniform(0.06, 0.12))
    return log


def mixture(random: Random) -> Log:
    """A fleet with seasons and lasting outages, in which a slow cause acts a day or two later."""
    log = _log(random, (2, 3), lasts=10, units=int(random.integers(3, 9)))
    badness, wave = random.normal(size=(log.units, 1)), np.sin(np.arange(log.days) / 58.1)
    log.risk += 0.7 * badness + wave
    log.columns["Bypass"] = log.flag(expit(badness - 1), 5)
    log.columns["Ambient"] = wave + 0.5 * log.sensor(0.5)
    log.cause("Wear", log.flag(0.2, 5), log.uniform(4, 7), int(random.integers(1, 3)))
    log.outage_days, log.with_power = 3, True
    log.rate(0.025)
    return log


def graded(random: Random) -> Log:
    """The risk climbs steadily with a sensor, which an upstream flag raises."""
    log = _log(random, (2, 4))
    log.columns["Overload"] = overload = log.flag(0.2)
    log.causes.add("Overload")
    log.cause("Temp", log.sensor() + overload, log.uniform(2.3, 3.5))
    log.rate(log.uniform(0.05, 0.1))
    return log


def protective(random: Random) -> Log:
    """Bad units use a bypass more, which in truth halves their risk."""
    log = fleet(random, int(random.integers(5, 15)))
    log.risk -= np.log(2) * log.columns["Bypass"]
    log.causes.add("Bypass")
    log.harmless.add(("Bypass", "yes"))
    return log


def upstream(random: Random) -> Log:
    """The cause follows the season, and so do a harmless sensor and a harmless flag."""
    log = _log(random, (2, 4))
    wave = np.sin(2 * np.pi * (np.arange(log.days) / 365.25 + random.random()))
    log.columns["Ambient"] = wave + 0.5 * log.sensor(0.5)
    log.columns["Fan"] = log.flag(expit(2 * wave))
    log.cause("Silt", log.flag(expit(2 * wave - 1.5)), log.uniform(6, 10))
    log.rate(log.uniform(0.06, 0.1))
    return log


def bad_spells(random: Random) -> Log:
    """The risk wanders from week to week for no recorded reason, among slow conditions."""
    log = _log(random, (2, 5), lasts=random.uniform(15, 40))
    log.risk += log.sensor(1 - 1 / log.uniform(10, 40))
    log.rate(log.uniform(0.04, 0.1))
    return log


def both_ends(random: Random) -> Log:
    log = _log(random, (3, 5))
    log.columns["Flow"] = flow = log.sensor()
    log.causes.add("Flow")
    log.risk += np.log(log.uniform(8, 15)) * (np.abs(flow) > 1.6)
    log.rate(log.uniform(0.04, 0.08))
    return log


def together(random: Random) -> Log:
    log = _log(random, (3, 5))
    log.columns["Cold"], log.columns["Start"] = both = log.flag(0.3), log.flag(0.25)
    log.causes |= {"Cold", "Start"}
    log.risk += np.log(log.uniform(10, 20)) * (both[0] & both[1])
    log.rate(log.uniform(0.04, 0.08))
    return log


@dataclass(frozen=True)
class Kind:
    make: Callable[[Random], Log]
    strength: str
    """`none`, `faint`, `weak` or `strong`."""


KINDS = {
    "lasting": Kind(lasting, "none"),
    "lasting, wear": Kind(lambda random: lasting(random, 6), "weak"),
    "season": Kind(lambda random: following(random, "season"), "none"),
    "season, wear": Kind(lambda random: following(random, "season", 6), "strong"),
    "trend": Kind(lambda random: following(random, "trend"), "none"),
    "delayed": Kind(delayed, "strong"),
    "6 units": Kind(lambda random: fleet(random, 6), "none"),
    "40 units": Kind(lambda random: fleet(random, 40), "none"),
    "200 units": Kind(lambda random: fleet(random, 200), "none"),
    "1000 units": Kind(lambda random: fleet(random, 1000), "none"),
    "1000 units, wear": Kind(lambda random: fleet(random, 1000, 4), "strong"),
    "protective": Kind(protective, "faint"),
    "upstream": Kind(upstream, "strong"),
    "bad spells": Kind(bad_spells, "none"),
    "both ends": Kind(both_ends, "strong"),
    "together": Kind(together, "strong"),
    "6 units, wear": Kind(lambda random: fleet(random, 6, 4), "strong"),
    "repeated": Kind(repeated, "none"),
    "rare": Kind(rare, "none"),
    "rare, wear": Kind(lambda random: rare(random, 10), "weak"),
    "twelve faults": Kind(many_faults, "strong"),
    "tail": Kind(tail, "strong"),
    "tail, lamp": Kind(lambda random: tail(random, lamp=True), "strong"),
    "power": Kind(lambda random: power(random, tiers=True), "strong"),
    "power, no tiers": Kind(lambda random: power(random, tiers=False), "strong"),
    "disagreement": Kind(disagreement, "strong"),
    "graded": Kind(graded, "strong"),
    "mixture": Kind(mixture, "strong"),
}
