"""Logs whose rows are not independent: the verdict, the context and the symptoms."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import msbnlang
from benchmarks.causes.logs import KINDS, fleet
from benchmarks.causes.runs import FAILURE, learned, logs
from msbnlang.model.graphs.legality import check_network
from msbnlang.model.time.context import periods, seasons, time_codes


def verdict(network):
    driver = msbnlang.assess(network, failure=FAILURE, bootstrap=0).main_driver
    return driver and driver.variable


def one(kind):
    return next(logs(kind, 1, seed=7))


@pytest.mark.parametrize("kind", ["lasting", "season", "trend", "6 units", "1000 units"])
def test_no_cause_is_named_where_there_is_none(kind):
    assert verdict(learned(one(kind))) is None


@pytest.mark.parametrize(
    "kind", ["season, wear", "delayed", "tail, lamp", "power, no tiers", "mixture"]
)
def test_a_strong_cause_is_named(kind):
    assert KINDS[kind].strength == "strong"
    assert verdict(learned(log := one(kind))) in log.causes


def large_fleet(bypass_odds_ratio):
    log = fleet(np.random.default_rng(3), 1000, 4)
    log.risk += np.log(bypass_odds_ratio) * log.columns["Bypass"]
    return learned(log)


def test_what_only_marks_the_bad_units_of_a_large_fleet_predicts_and_causes_nothing(tmp_path):
    msbnlang.write(large_fleet(1), tmp_path / "fleet.json")
    network = msbnlang.read(tmp_path / "fleet.json")
    assert "Bypass" in network.parents["Trip"]
    risk = msbnlang.assess(network, failure=FAILURE)
    assert risk.drivers[0].variable == risk.fixes[0].variable == "Wear"
    assert risk.drivers[0].rank_interval == (1, 1)
    assert "Bypass" not in {item.variable for item in (*risk.drivers, *risk.fixes)}
    assert "fail more differ in Bypass" in risk.conclusion
    actions = [msbnlang.action(do={name: "no"}, cost=1, name=name) for name in ("Bypass", "Wear")]
    plan = msbnlang.decide(network, FAILURE, loss=1000, actions=actions, bootstrap=0)
    assert plan.best.actions == ("Wear",)
    assert "Changing Bypass is given no effect" in plan.notes[-1]


def test_what_marks_the_bad_units_and_also_harms_stays_a_driver():
    risk = msbnlang.assess(large_fleet(1.7), failure=FAILURE, bootstrap=0)
    assert "Bypass" in {driver.variable for driver in risk.drivers}
    assert "fail more differ" not in risk.conclusion


def test_an_outage_is_one_event_and_its_gate_keeps_both_rates():
    log = replace(one("lasting"), outage_days=5.0, holes=0.0, days=8000, columns={})
    log.cause("Wear", log.flag(0.3, 20), 6)
    log.rate(0.03)
    network = learned(log)
    [findings] = network.learning.findings
    assert findings.lasting
    assert findings.events == pytest.approx(8000 * log.probability() / 5, rel=0.15)
    [wear] = findings.causes
    assert np.log(wear.odds_ratio) == pytest.approx(np.log(6), abs=0.4)
    for state in ("no", "yes"):
        answer = msbnlang.query(network, given={"Trip[-1]": "yes", "Wear": state})
        assert answer.marginals["Trip"]["yes"] == pytest.approx(0.8, abs=0.04)


def test_the_worst_unit_is_reported_as_context():
    log = fleet(np.random.default_rng(0), 6)
    log.risk[:] = -3.5
    log.risk[4] += np.log(5)
    worst = learned(log).learning.findings[0].context[0]
    assert (worst.variable, worst.state) == ("Asset", "5")
    assert worst.interval[0] < 5 ** (5 / 6) < worst.interval[1]


def test_context_that_does_not_matter_leaves_no_trace():
    network = learned(one("delayed"))
    assert not any(variable.context for variable in network.variables.values())


def test_zero_power_is_a_symptom_and_causes_nothing():
    network = learned(one("power"))
    assert network.learning.findings[0].symptoms == ("Power",)
    assert not [arc for arc in network.arcs if arc[0].startswith("Power") and arc[1] != "Power"]
    assert not learned(one("tail")).learning.findings[0].symptoms


def test_context_keeps_subnets_legal_and_a_units_name_causes_nothing(tmp_path):
    frame = fleet(np.random.default_rng(1), 6, odds_ratio=4).frame()
    flags = dict.fromkeys(["Trip", "Bypass", "Wear", "Flag0"], ("no", "yes"))
    data = msbnlang.data(frame, {**flags, "Unit": list("123456")}, time="Date", group="Unit")
    subnets = {"One": ("Trip", "Wear", "Bypass", "Unit"), "Two": ("Wear", "Flag0")}
    sectioning = msbnlang.Sectioning(subnets, (("One", "Two"),))
    network = msbnlang.learn(data, failure=FAILURE, sectioning=sectioning)
    assert "Asset" in network.parents["Trip"]
    assert not [arc for arc in network.arcs if arc[0] == "Unit"]
    assert not [fault for fault in check_network(network) if fault.severity == "error"]
    msbnlang.write(network, tmp_path / "net.json")
    again = msbnlang.fit(network=msbnlang.read(tmp_path / "net.json"), data=data)
    assert set(again.arcs) == set(network.arcs)


def test_seasons_agree_with_the_calendar():
    times = pd.date_range("1969-03-01", "1972-01-01", freq="50min")
    found = {item.name: time_codes(item, times.to_numpy()) for item in seasons(times.to_numpy())}
    assert (found["Season"] == times.month - 1).all()
    assert (found["Weekday"] == times.day_of_week).all()
    assert (found["Hour"] == times.hour // 2).all()
    monthly = pd.date_range("2020", "2024", freq="MS").to_numpy()
    assert [item.name for item in seasons(monthly)] == ["Season"]


@pytest.mark.parametrize(
    "times",
    [
        np.arange(-300.0, 900.0) / 7,
        pd.date_range("2020", periods=1200, freq="D").to_numpy("datetime64[us]"),
        pd.date_range("2020", periods=1200, freq="1500ms").to_numpy("datetime64[us]"),
    ],
)
def test_periods_are_even_and_the_last_goes_on(times):
    drift = periods(times)
    counts = np.bincount(time_codes(drift, times))
    assert counts.min() == counts.max()
    assert time_codes(drift, times[-1:] + (times[-1] - times[0])) == len(drift.states) - 1


def test_the_asset_does_not_hide_a_cause_that_is_fixed_for_each_asset():
    random = np.random.default_rng(0)
    iron = (random.random(120) < 0.4).repeat(36)
    trip = random.random(len(iron)) < np.where(iron, 0.12, 0.03)
    frame = pd.DataFrame({"Iron": iron, "Trip": trip}).map({False: "no", True: "yes"}.get)
    frame["Unit"] = np.arange(120).repeat(36)
    data = msbnlang.data(frame, dict.fromkeys(["Iron", "Trip"], ("no", "yes")), group="Unit")
    assert msbnlang.learn(data, failure=FAILURE).parents["Trip"] == ("Iron",)
