"""The constants that guard one kind of records: each case holds with its own, and not without."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import msbnlang
from benchmarks.causes.logs import KINDS, Log, lasting
from benchmarks.causes.runs import FAILURE, learned
from msbnlang.learning import tuning


def is_named(log):
    driver = msbnlang.assess(learned(log), failure=FAILURE, bootstrap=0).main_driver
    return bool(driver and driver.variable in log.causes)


def slow_noise_stays_whole(random):
    return not learned(lasting(random)).variables["Sensor0"].cuts


def danger_zone_is_a_cause(random, rows=150):
    log = Log(random, 1500)
    log.columns["Temp"] = temp = log.sensor()
    log.risk = np.where(temp > np.sort(temp.ravel())[-rows], 0.0, -20)
    return "Temp" in learned(log).parents["Trip"]


def narrow_danger_zone_is_a_cause(random):
    return danger_zone_is_a_cause(random, rows=6)


def make_is_named(random):
    log = Log(random, 400, units=12)
    log.cause("Make", np.tile(np.arange(12)[:, None] % 2 == 0, 400), 4)
    log.rate(0.04)
    return is_named(log)


def cause_is_named_in_a_season_with_no_tiers(random):
    log = KINDS["season, wear"].make(random)
    log.tiers = False
    return is_named(log)


def fleet_of_one_age_wears_out(random):
    laid, years = 2000 - random.integers(2, size=40), np.arange(2000, 2020)[:, None]
    year, asset = (random.random((20, 40)) < expit(-4 + 0.13 * (years - laid))).nonzero()
    register = pd.DataFrame({"Id": range(40), "Laid": laid})
    trips = pd.DataFrame({"Id": asset, "Day": [f"{2000 + each}-06-01" for each in year]})
    history = msbnlang.history(
        msbnlang.data(register, group="Id", ignore=["Laid"]),
        events={"Trip": msbnlang.data(trips, group="Id", time="Day")},
        **{"installed": "Laid", "age": "Age", "every": "1 year", "start": 2000, "end": 2020},
    )
    return "Age" in msbnlang.learn(history, failure=FAILURE).parents["Trip"]


def interval_holds_a_huge_odds_ratio(random):
    log = Log(random, 500)
    log.cause("Wear", log.flag(0.03), 1000)
    log.rate(0.03)
    low, high = learned(log).learning.findings[0].causes[0].interval
    return low < 1000 < high


@pytest.mark.parametrize(
    ("name", "off", "holds"),
    [
        ("CLEAR_MEMORY", 1e9, slow_noise_stays_whole),
        ("SYMPTOM_SPAN", 100, danger_zone_is_a_cause),
        ("SYMPTOM_FAILURES", 1, narrow_danger_zone_is_a_cause),
        ("LEAST_WITHIN", -1, make_is_named),
        ("LONE_NEIGHBOUR", 0, cause_is_named_in_a_season_with_no_tiers),
        ("SAME_AGE_CORRELATION", 2, fleet_of_one_age_wears_out),
        ("DEGREES_OF_FREEDOM", 300, interval_holds_a_huge_odds_ratio),
    ],
)
def test_a_constant_is_needed_for_its_case(name, off, holds, monkeypatch):
    def count():
        return sum(holds(np.random.default_rng(seed)) for seed in range(24))

    usual = count()
    monkeypatch.setattr(tuning, name, off)
    assert usual >= max(count() + 3, 12)
