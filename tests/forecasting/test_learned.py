"""From records to a forecast, by way of the learner."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import msbnlang as m
from msbnlang.inference.dynamic.long_run import long_run
from tests.forecasting.chains import machine, network_of, node

SPECS = Path(__file__).parents[2] / "specs"
FAILED = {"Failed": "yes"}


def test_a_learned_network_starts_in_its_long_run_state():
    moves = [[0.95, 0.05], [0.3, 0.7], [0.4, 0.6], [0.05, 0.95]]
    second = node("B", moves, ["A[-1]", "B[-1]"])
    truth = network_of(*machine("A", 0.05, 0.1), node("B[-1]"), second)
    learned = m.learn(m.sample(truth, rows=3000, seed=1))
    settled = m.query(long_run(learned), targets=["B"]).marginals["B"]["yes"]
    curve = m.forecast(learned, {"B": "yes"}, 3, bootstrap=0).curve
    assert [point.probability for point in curve] == pytest.approx([settled] * 3, rel=1e-9)


def test_wear_out_is_read_from_censored_lives():
    random = np.random.default_rng(0)
    fails, stops = 6000 * random.weibull(3, 2000), random.uniform(0, 7000, 2000)
    failed = np.where(fails <= stops, "yes", "no")
    frame = pd.DataFrame({"Hours": np.minimum(fails, stops).round(), "Failed": failed})
    ages = m.history(
        m.data(frame, {"Failed": ["no", "yes"]}),
        life="Hours",
        failed="Failed",
        age="Age",
        every=250,
    )
    learned = m.learn(ages, failure=FAILED)
    result = m.forecast(learned, FAILED, 20, given={"Age": 0}, bootstrap=20)
    truth = 1 - np.exp(-((250 * np.arange(1, 21) / 6000) ** 3))
    assert [point.ever for point in result.curve] == pytest.approx(truth, abs=0.04)
    low, high = result.curve[-1].interval
    assert low < truth[-1] < high < low + 0.15
    running = m.forecast(learned, FAILED, 2, ages, bootstrap=0).assets
    hours = [frame.Hours[int(risk.asset) - 1] for risk in (running[0], running[-1])]
    assert len(running) == (failed == "no").sum() and hours[0] > 4000 > 2000 > hours[1]


def test_a_failure_may_be_a_learned_range_of_readings():
    random = np.random.default_rng(0)
    heat = random.normal(60, 10, 1500).round(1)
    trip = np.where(random.random(1500) < np.where(heat > 72, 0.5, 0.03), "yes", "no")
    log = m.data(
        pd.DataFrame({"Heat": heat, "Trip": trip}), {"Heat": "measured", "Trip": ["no", "yes"]}
    )
    learned = m.learn(log, failure={"Trip": "yes"})
    hot = learned.variables["Heat"]
    point = m.forecast(learned, {"Heat": hot.states[-1]}, 1, bootstrap=20).curve[0]
    share = (heat >= hot.cuts[-1]).mean()
    assert point.interval == pytest.approx((share, share), abs=0.04)
    seen = m.forecast(learned, {"Trip": "yes"}, 1, given={"Heat": hot.states[-1]}, bootstrap=20)
    tripped = (trip[heat >= hot.cuts[-1]] == "yes").mean()
    assert seen.curve[0].interval == pytest.approx((tripped, tripped), abs=0.15)


def test_the_fleet_finds_its_causes_and_gives_the_same_bytes_at_any_jobs(write, tmp_path):
    text = (SPECS / "fleet.msbn").read_text().replace('"fleet/', f'"{SPECS.as_posix()}/fleet/')
    text = text.replace("steps = 6", "steps = 6  bootstrap = 4").partition("emit")[0]
    spec = write("fleet.msbn", text + "emit next as json")
    runs = [m.run(spec, tmp_path / str(jobs), jobs) for jobs in (1, 2)]
    first, second = ((tmp_path / str(jobs) / "next.json").read_bytes() for jobs in (1, 2))
    assert first == second
    assert set(runs[0]["fitted"].parents["Breakdown"]) == {"Age", "Vibration[-1]", "Water"}
    assert any("vibration at 7" in why for why in json.loads(first)["assets"][0]["reasons"])


def test_inspections_keep_the_worn_pump_from_tripping(tmp_path):
    run = m.run(SPECS / "wear.msbn", tmp_path)
    weekly, monthly, never = (run[name].expected_failures for name in ("weekly", "year", "never"))
    assert weekly < monthly < never
    assert run["year"].curve[-1].probability == pytest.approx(run["risk"].probability, rel=1e-6)


def test_the_water_mains_of_2018_to_2022_are_ranked(shared, write):
    folder = (shared / "data/records/water-mains").as_posix()
    spec = f"""
    var Break: {{no, yes}}
    var Age, Earlier, Shape__Length, PIPE_SIZE: measured
    data pipes from "{folder}/Water_Mains.csv.gz" {{ group = WATMAINID }}
    data breaks from "{folder}/Water_Main_Breaks.csv.gz" {{
      group = ASSETID  time = INCIDENT_DATE  keep = {{BREAK_TYPE: MAIN}}
    }}
    history years {{
      assets = pipes  installed = INSTALLATION_DATE  age = Age  events = {{Break: breaks}}
      counts = {{Earlier: Break}}  every = "1 year"  start = "1998-01-01"  end = "2018-01-01"
    }}
    learn fitted {{ data = years }}
    forecast next {{
      network = fitted  history = years  failure = {{Break: yes}}  steps = 5  bootstrap = 0
    }}
    """
    ranked = pd.DataFrame(m.run(write("mains.msbn", spec))["next"].rows())
    log = pd.read_csv(f"{folder}/Water_Main_Breaks.csv.gz").query("BREAK_TYPE == 'MAIN'")
    later = log.ASSETID[log.INCIDENT_DATE.between("2018", "2023")]
    broke = ranked.asset.astype(int).isin(later)
    auc = (ranked.ever.rank()[broke].mean() - (broke.sum() + 1) / 2) / (~broke).sum()
    assert auc >= 0.9
