"""The ablation's samples that have a time: logs, series, sensors, lives and a fleet of pipes.

| sample | wrong | in place of KL |
|---|---|---|
| log | causes not shown, and others shown | the failure's log loss, on fresh outcomes |
| series, sensors | links missed or invented | |
| lives | | the curve's largest gap from the true one |
| pipes | | the KL of each pipe's risk from its true one |
"""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.special import expit, rel_entr

import msbnlang
from benchmarks.causes.logs import KINDS, Log
from benchmarks.causes.runs import FAILURE, learner_of, table_of
from benchmarks.series.cases import random_series, slow_series
from benchmarks.series.contenders import links_of

SUITES = {
    "cuts": ["tail", "tail, lamp", "both ends", "graded"],
    "rare": ["rare", "rare, wear", "twelve faults", "protective"],
    "pairs": ["together", "disagreement"],
    "symptoms": ["power", "power, no tiers", "tail", "rare, wear"],
    "spells": ["lasting", "lasting, wear", "bad spells", "delayed"],
    "context": ["season", "trend", "upstream", "bad spells", "6 units, wear", "200 units"],
    "series": ["additive series", "random series", "slow series"],
    "lives": ["few lives", "many lives"],
    "pipes": ["pipes"],
    "sensors": ["chained sensors", "seasonal sensors", "gated sensors"],
}

Trial = tuple[Callable[[], msbnlang.Network], Callable[[msbnlang.Network], tuple[float, float]]]
"""What is timed, and what judges its result."""


def measure(kind: str, seed: int) -> tuple[float, float, float]:
    learn, judge = _trial(kind, seed)
    started, network = time.thread_time(), learn()
    seconds = time.thread_time() - started
    return *judge(network), seconds


@cache
def _trial(kind: str, seed: int) -> Trial:
    random = np.random.default_rng([seed, *kind.encode()])
    makers = {"series": _series, "lives": _lives, "pipes": _pipes, "sensors": _sensors}
    return makers.get(kind.split()[-1], _log)(kind, random)


def _log(kind: str, random: np.random.Generator) -> Trial:
    log = KINDS[kind].make(random)
    learn, fresh = learner_of(log), table_of(log)
    outcomes = fresh.codes[:, list(fresh.variables).index("Trip")]

    def judge(network: msbnlang.Network) -> tuple[float, float]:
        drivers = msbnlang.assess(network, failure=FAILURE, bootstrap=0).drivers
        shown = {driver.variable for driver in drivers if driver.evidence == "shown"}
        chances = msbnlang.query(network, cases=fresh, targets=["Trip"]).cases.probabilities
        losses = -np.log(chances[np.arange(len(fresh)), outcomes])
        return len(shown ^ log.causes), float(losses[outcomes >= 0].mean())

    return learn, judge


def _series(kind: str, random: np.random.Generator) -> Trial:
    seed, tables = int(random.integers(2**31)), kind.split()[0]
    if tables == "slow":
        case = slow_series(9, 1000, 0.05, "drift", seed)
    else:
        case = random_series(15, 800, 3, 0.05, tables, seed)

    def judge(network: msbnlang.Network) -> tuple[float, float]:
        links = links_of(network)
        return case.wrong({link for link in links if case.links or link[0] != link[2]}), 0.0

    return partial(msbnlang.learn, case.table), judge


def _sensors(kind: str, random: np.random.Generator) -> Trial:
    """No failure is named. Each follows the last, or only the season; or one follows all others."""
    log, links = Log(random, 3000), set()
    readings = [log.sensor(0.9 * (kind == "seasonal sensors")) for _ in range(7)]
    if kind == "seasonal sensors":
        readings = [each + np.sin(np.arange(log.days) / 58.13) for each in readings]
    elif kind == "chained sensors":
        readings, links = np.cumsum(readings, axis=0), {(at, at + 1) for at in range(6)}
    else:
        readings, links = [each > 1.7 for each in readings], {(at, 6) for at in range(6)}
        readings[6] = log.flag(1 - 0.99 * 0.85 ** np.sum(readings[:6], axis=0))
    log.columns = {f"V{at}": each for at, each in enumerate(readings)}
    table = table_of(log)

    def judge(network: msbnlang.Network) -> tuple[float, float]:
        found = {(min(a, b), max(a, b)) for a, _, b in links_of(network) if a != b}
        return len(found ^ links), 0.0

    return partial(msbnlang.learn, table, variables=list(log.columns)), judge


def _lives(kind: str, random: np.random.Generator) -> Trial:
    units, shape = 150 if kind == "few lives" else 4000, random.uniform(1.5, 4)
    fails, stops = 6000 * random.weibull(shape, units), random.uniform(0, 8000, units)
    failed = np.where(fails <= stops, "yes", "no")
    frame = pd.DataFrame({"Hours": np.minimum(fails, stops).round(), "Trip": failed})
    table = msbnlang.data(frame, {"Trip": ["no", "yes"]})
    ages = msbnlang.history(table, life="Hours", failed="Trip", age="Age", every=250)
    truth = -np.expm1(-((250 * np.arange(1, 25) / 6000) ** shape))

    def judge(network: msbnlang.Network) -> tuple[float, float]:
        curve = msbnlang.forecast(network, FAILURE, 24, given={"Age": 0}, bootstrap=0).curve
        return 0, float(abs(truth - [point.ever for point in curve]).max())

    return partial(msbnlang.learn, ages, failure=FAILURE), judge


def _pipes(_: str, random: np.random.Generator) -> Trial:
    """The odds of a break grow with length and age, and are higher for the iron that is older."""
    count, years = 6000, np.arange(2005, 2021)[:, None]
    laid, length = random.integers(1940, 2005, count), random.lognormal(3.5, 1.2, count).round(1)
    is_iron = laid + random.normal(0, 8, count) < 1970
    risks = expit(-10 + 0.9 * np.log1p(length) + 0.7 * np.log(years - laid) + 0.8 * is_iron)
    year, pipe = (random.random(risks[:-1].shape) < risks[:-1]).nonzero()
    register = {"Id": range(count), "Laid": laid, "Length": length, "Iron": is_iron}
    log = pd.DataFrame({"Id": pipe, "Day": [f"{2005 + each}-06-01" for each in year]})
    variables = {"Length": "measured", "Iron": ["no", "yes"]}
    history = msbnlang.history(
        msbnlang.data(pd.DataFrame(register), variables, group="Id"),
        events={"Trip": msbnlang.data(log, group="Id", time="Day")},
        **{"installed": "Laid", "age": "Age", "counts": {"Earlier": "Trip"}},
        **{"every": "1 year", "start": 2005, "end": 2020},
    )

    def judge(network: msbnlang.Network) -> tuple[float, float]:
        assets = msbnlang.forecast(network, FAILURE, 1, history, bootstrap=0).assets
        found, true = np.array([(each.ever, risks[-1, int(each.asset)]) for each in assets]).T
        return 0, float((rel_entr(true, found) + rel_entr(1 - true, 1 - found)).mean())

    return partial(msbnlang.learn, history, failure=FAILURE), judge
