"""What an assessment claims: its evidence, its main driver, and what it will not blame."""

import math
from dataclasses import replace

import numpy as np
import polars
import pytest

import msbnlang
from msbnlang.model.beliefs import Constraints, Expert
from msbnlang.model.results.learning import ArcAccount, Learning
from msbnlang.model.text.phrases import in_words
from msbnlang.model.variable import Variable
from tests.reliability.enumeration import event, gate, network_of

TRIP = {"Trip": "yes"}


def log(**columns):
    words = np.array(["no", "yes", None])
    return polars.DataFrame({name: words[c.astype(int)].tolist() for name, c in columns.items()})


def learned(frame, **settings):
    before = tuple(name for name in frame.columns if name != "Trip")
    constraints = Constraints(tiers=((before, ("Trip",)),))
    return msbnlang.learn(frame, failure=TRIP, constraints=constraints, **settings)


def worn_plant(seed, rows=1500, ratio=8):
    random = np.random.default_rng(seed)
    wear, other = random.random((2, rows)) < 0.3
    return {"Wear": wear, "Other": other, "Trip": random.random(rows) < 0.04 * ratio**wear}


def test_a_strong_cause_is_shown_with_its_e_value():
    result = msbnlang.assess(learned(log(**worn_plant(0))), TRIP, bootstrap=0)
    driver = result.main()
    assert result.document()["main_driver"] == {"variable": "Wear", "state": "yes"}
    assert driver.evidence == "shown"
    # Two associations of the E-value's size bias a risk ratio by at most the ratio found.
    bias = driver.e_value**2 / (2 * driver.e_value - 1)
    assert bias == pytest.approx(driver.if_present / driver.if_absent)


def test_records_with_nothing_to_find_name_no_driver_and_give_no_all_clear():
    results = [
        msbnlang.assess(learned(log(**worn_plant(seed, 400, 1))), TRIP, bootstrap=0)
        for seed in range(20)
    ]
    silent = [result for result in results if result.main_driver is None]
    assert len(silent) >= 19
    for result in silent:
        assert "show no main driver" in result.conclusion
        assert "no all-clear" in result.conclusion
        assert {driver.evidence for driver in result.drivers} <= {"suspected"}


def test_an_indirect_cause_is_as_sure_as_the_weakest_arc_of_its_best_path():
    nodes = [event(name, 0.2) for name in ("Rain", "Heat", "Dust")]
    nodes += [gate("Silt", "noisy_or", "Rain", "Heat"), gate("Trip", "noisy_or", "Silt", "Dust")]
    written = network_of(*nodes)
    tables = msbnlang.fit(written, msbnlang.sample(written, rows=50)).nodes
    estimated = {name: replace(node, support=np.ones(1)) for name, node in tables.items()}
    arcs = (
        ArcAccount("Silt", "Trip", True, 9.0, evidence=9.0),
        ArcAccount("Dust", "Trip", True, 9.0, evidence=0.5),
        ArcAccount("Rain", "Silt", True, 0.0, expert_score=3.0, evidence=-1.0),
        ArcAccount("Heat", "Silt", True, 9.0, evidence=5.0),
    )
    network = replace(written, nodes=estimated, learning=Learning("exsem", 50, 0, 0, arcs=arcs))
    drivers = msbnlang.assess(network, TRIP, bootstrap=0).drivers
    assert {driver.variable: driver.evidence for driver in drivers} == {
        "Silt": "shown",
        "Heat": "shown",
        "Rain": "assumed",
        "Dust": "suspected",
    }
    actions = {name: msbnlang.action(do={name: "no"}) for name in ("Dust", "Heat")}
    plan = msbnlang.decide(network, TRIP, loss=1, actions=actions, bootstrap=0)
    assert [name for name in actions if plan.is_doubtful(name)] == ["Dust"]
    assert "do not show the cause that Dust would remove" in plan.conclusion


def test_what_rests_on_a_constraint_is_assumed():
    frame = log(**worn_plant(1, 200, 1.6))
    constraints = Constraints(required=(("Wear", "Trip"),))
    expert = Expert("ann", {("Wear", "Trip"): 1.0})
    network = msbnlang.learn(frame, constraints=constraints, experts=[expert], failure=TRIP)
    result = msbnlang.assess(network, TRIP, bootstrap=0)
    assert result.main().evidence == "assumed"
    assert "the records alone do not show it" in result.conclusion


def test_holes_that_follow_the_failure_are_part_of_the_claim():
    columns = worn_plant(2)
    lost = columns["Trip"] & (np.random.default_rng(9).random(1500) < 0.4)
    some = learned(log(**columns | {"Wear": np.where(lost, 2, columns["Wear"])}))
    assert "Wear is blank at" in msbnlang.assess(some, TRIP, bootstrap=0).conclusion
    every = learned(log(**columns | {"Wear": np.where(columns["Trip"], 2, columns["Wear"])}))
    result = msbnlang.assess(every, TRIP, bootstrap=0)
    assert result.main_driver is None
    assert "mostly blank at failures: Wear (100%)" in result.conclusion


def test_age_is_a_driver_but_no_fix():
    causes = event("PumpAge", 0.4), event("Leakage", 0.1)
    result = msbnlang.assess(network_of(*causes, gate("Trip", "or", "PumpAge", "Leakage")), TRIP)
    assert result.main_driver.variable == "PumpAge"
    assert [fix.variable for fix in result.fixes] == ["Leakage"]


def test_a_dynamic_network_is_assessed_in_the_long_run(write):
    spec = """
    var Silt, Wear, Trip: {no, yes}
    network unit {
      cpt Wear[-1] = [1, 0]
      cpt Silt = [0.8, 0.2]
      cpt Wear | Wear[-1], Silt[-2] {
        (no, no): [0.99, 0.01]  (no, yes): [0.9, 0.1]  (yes, _): [0.25, 0.75]
      }
      cpt Trip = or(Wear)
    }
    assess risk { network = unit  failure = {Trip: yes} }
    """
    result = msbnlang.run(write("unit.msbn", spec))["risk"]

    def worn(onset):
        return onset / (onset + 0.25)

    usual = 0.8 * 0.01 + 0.2 * 0.1
    assert result.probability == pytest.approx(worn(usual))
    assert result.episodes.duration == pytest.approx(4)
    assert result.episodes.onset == pytest.approx((1 - worn(usual)) * usual)
    drivers = {driver.variable: driver for driver in result.drivers}
    assert {name: driver.lags for name, driver in drivers.items()} == {"Wear": (0,), "Silt": (2,)}
    silt = drivers["Silt"]
    assert (silt.if_present, silt.if_absent) == pytest.approx((worn(0.1), worn(0.01)))


def test_a_late_cause_is_named_with_its_delay_and_interval():
    random = np.random.default_rng(5)
    silt, other = random.random((2, 1000)) < 0.3
    trip = random.random(1000) < np.where(np.roll(silt, 3), 0.4, 0.05)
    days = polars.Series("Day", np.datetime64("2020-01-01") + np.arange(1000))
    table = msbnlang.data(log(Silt=silt, Other=other, Trip=trip).with_columns(days), time="Day")
    result = msbnlang.assess(msbnlang.learn(table, failure=TRIP), TRIP, bootstrap=20)
    assert (result.main().variable, result.main().lags) == ("Silt", (3,))
    low, high = result.main().intervals["if_present"]
    assert low < 0.4 < high
    assert "It acts after 3 days." in result.conclusion


def test_a_failure_that_is_never_mended_lasts_for_ever(write):
    spec = """
    var Trip: {no, yes}
    network unit { cpt Trip | Trip[-1] { no: [0.9, 0.1]  yes: [0, 1] } }
    assess risk { network = unit  failure = {Trip: yes} }
    """
    result = msbnlang.run(write("unit.msbn", spec))["risk"]
    assert (result.probability, result.episodes.duration) == (pytest.approx(1), math.inf)
    assert "never ends" in result.conclusion


def test_intervals_of_a_measurement_survive_other_cuts(write):
    random = np.random.default_rng(3)
    temp = random.normal(60, 8, 3000).round(1)
    trip = np.where(random.random(3000) < np.where(temp >= 70, 0.5, 0.03), "yes", "no")
    write("log.csv", polars.DataFrame({"Temp": temp, "Trip": trip}).write_csv())
    spec = """
    var Temp: measured "Guide bearing, °C"
    var Trip: {no, yes}
    constraints { tiers {Temp} < {Trip} }
    data log from "log.csv"
    learn fitted { data = log }
    assess risk { network = fitted  failure = {Trip: yes}  bootstrap = 20 }
    action Cool { do = {Temp: 55}  cost = 10 }
    decide plan { network = fitted  failure = {Trip: yes}  loss = 1000  bootstrap = 20 }
    """
    run = msbnlang.run(write("unit.msbn", spec))
    driver, best = run["risk"].main(), run["plan"].best
    assert driver.words == "guide bearing at 70 °C or more"
    low, high = driver.intervals["if_present"]
    assert 0.35 < low < 0.5 < high < 0.65
    assert best.interval[0] < 1000 * 0.47 * np.mean(temp >= 70) - 10 < best.interval[1]
    assert best.chance_of_paying == 1


@pytest.mark.parametrize(
    ("description", "cuts", "state", "words"),
    [
        ("Guide bearing, °C", (60, 75), "b", "guide bearing from 60 to below 75 °C"),
        ("HP steam (bar)", (60, 75), "a", "HP steam below 60 bar"),
        ("", (60, 7500), "c", "X at 7,500 or more"),
        ("", (), "c", "X = c"),
    ],
)
def test_states_in_words(description, cuts, state, words):
    assert in_words(Variable("X", ("a", "b", "c"), cuts, description), state) == words


def test_a_flag_that_is_off_does_not_read_as_on():
    flag = Variable("Found", ("no", "yes"), description="Wear found")
    assert [in_words(flag, state) for state in flag.states] == [
        "the absence of wear found",
        "wear found",
    ]
