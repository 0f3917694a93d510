"""`msbnc init` on several files, on life data, and with `--failure`."""

import os
import warnings

import numpy as np
import pandas as pd
import pytest

import msbnlang
from msbnlang.diagnostics import InputError, InputWarning, Source
from msbnlang.language import load
from msbnlang.language.formatter import format_source
from msbnlang.records.starter import starter_spec

DAY = pd.Timestamp("2015-01-01")


@pytest.fixture
def init(tmp_path):
    def written(failure=None, keys=(), **frames):
        for name, frame in frames.items():
            pd.DataFrame(frame).to_csv(tmp_path / f"{name}.csv", index=False)
        spec = tmp_path / "a.msbn"
        text = starter_spec([tmp_path / f"{name}.csv" for name in frames], spec, failure, keys=keys)
        spec.write_text(text := format_source(Source(spec, text)), "utf-8")
        assert not load(spec).diagnostics
        return text

    return written


def run(tmp_path, **changes):
    """With no resamples, for speed."""
    spec = tmp_path / "a.msbn"
    text = spec.read_text("utf-8").replace("network = fitted", "network = fitted bootstrap = 0")
    for old, new in changes.items():
        text = text.replace(old, new)
    spec.write_text(text, "utf-8")
    with warnings.catch_warnings(action="ignore"):
        return msbnlang.run(spec)


def fleet(labels):
    """Synthetic: salt makes a unit fail, and the register was updated after each failure."""
    random = np.random.default_rng(0)
    salty = random.random(len(labels)) < 0.3
    failures = random.poisson(np.where(salty, 3, 0.2))
    register = {
        "ID": np.arange(len(labels)) + 1,
        "Ref": labels,
        "Built": random.integers(1980, 2014, len(labels)),
        "Water": np.where(salty, "salt", "fresh"),
        "Depth": random.normal(30, 5, len(labels)).round(1),
        "Remarks": "",
        "Q7": np.where(failures > 0, "b", "a"),
        "Tally": failures,
        "ConditionScore": random.integers(1, 5, len(labels)),
        "Age": random.integers(1, 40, len(labels)),
    }
    failed = random.permutation(np.repeat(labels, failures))
    log = {
        "ID": np.arange(2 * len(failed)) + 1,
        "Crew": random.integers(1, 9, 2 * len(failed)),
        "Equipment": [*failed, *random.choice(labels, len(failed))],
        "Closed": DAY + pd.Timedelta(days=4000),
        "Raised": DAY + pd.to_timedelta(random.integers(3650, size=2 * len(failed)), "D"),
        "Type": np.repeat(["Breakdown", "Planned"], len(failed)),
        "Water": "a puddle",
    }
    return register, log, set(map(str, np.array(labels)[salty]))


@pytest.mark.parametrize(
    "labels", [[f"P-{n}" for n in range(200)], list(range(7001, 9000, 10)), list(range(200, 0, -1))]
)
@pytest.mark.parametrize("failure", ["Type=breakdown", "Breakdown"])
def test_a_register_and_a_log_run_to_a_work_list(init, tmp_path, labels, failure):
    register, log, salty = fleet(labels)
    if labels[-1] == 1:
        del register["ID"]
    text = init(failure, orders=log, units=register)
    for line in ('group = "Ref"', 'group = "Equipment"', 'time = "Raised"', "installed = Built"):
        assert line in text
    results = run(tmp_path)
    assert set(results["periods"].timeline.fixed) == {"Water", "Depth"}
    assert {entry["asset"] for entry in results["next"].document()["assets"][:40]} <= salty


def test_it_says_what_to_add(init, tmp_path):
    register, log, _ = fleet([f"P-{n}" for n in range(200)])
    del register["Built"]
    with pytest.warns(InputWarning, match="gives no age"):
        text = init(units=register, orders=log)
    assert "# keep = {Type: [Breakdown]}" in text
    assert "# installed = COLUMN" in text
    (tmp_path / "a.msbn").unlink()
    log["Equipment"] = [f"Q{label}" for label in log["Equipment"]]
    with pytest.raises(InputError, match="--key"):
        init(units=register, orders=log)


def test_a_log_of_work_orders_alone(init):
    _, log, _ = fleet(list(range(100, 300)))
    assert 'group = "Equipment"' in init(wo=log)
    assert 'keep = {Type: ["Breakdown"]}' in init("Breakdown", wo=log)


def test_one_machine_s_readings_and_its_alarms(init, tmp_path):
    random = np.random.default_rng(0)
    days, heat = pd.date_range(DAY, periods=700), random.normal(60, 8, 700).round(1)
    wide = pd.DataFrame({"Time": days, "Heat": heat, "Flow": random.random(700).round(3)})
    long = wide.melt("Time", var_name="Tag", value_name="Value")
    alarms = {"When": days[heat > 70] + pd.Timedelta(hours=5)}
    assert 'every = "1 day"' in init("Trip", export=long, alarms=alarms)
    assert run(tmp_path)["fitted"].nodes["Trip"].parents == ("Heat",)


@pytest.mark.parametrize(
    ("header", "failed", "running"),
    [
        ("status", 1, 0),
        ("Censored", "no", "yes"),
        ("State", "F", "S"),
        ("Outcome", "failed", "in use"),
    ],
)
def test_life_data_is_known_by_any_coding(init, tmp_path, header, failed, running):
    lives = np.random.default_rng(0).weibull(3, 300) * 5000
    ending = [failed if life < 4000 else running for life in lives]
    init(fans={"Hours": np.minimum(lives, 4000).round(), header: ending})
    curve = run(tmp_path)["new"].document()["curve"]
    assert curve[-1]["ever"] == pytest.approx(np.mean(lives < 4000), abs=0.04)


def readings(rows=400):
    random = np.random.default_rng(0)
    load = random.normal(50, 10, rows).round(1)
    return {"Load": load, "Solids": (load + random.normal(0, 3, rows)).round()}


@pytest.mark.parametrize("limit", ["Solids>60", "solids >= 61", "Solids<40"])
def test_a_limit_on_a_measurement_is_a_failure(init, tmp_path, limit):
    log = readings()
    init(limit, log=log)
    risk = run(tmp_path)["risk"].document()
    share = np.mean(log["Solids"] < 40 if "<" in limit else log["Solids"] > 60)
    assert risk["probability"] == pytest.approx(share, abs=0.01)
    assert risk["drivers"][0]["variable"] == "Load"


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        ("Solids", '--failure "Solids>'),
        ("Solid", "did you mean `Solids`"),
        ("Load>900", "one side"),
    ],
)
def test_a_failure_that_cannot_be_used(init, failure, message):
    with pytest.raises(InputError, match=message):
        init(failure, log=readings())


def test_codes_identifiers_and_a_date_of_export_are_known(init):
    log = readings()
    log["Load"][:20], log["Solids"][0] = -9999, 5
    log["PIPEID"] = np.random.default_rng(0).choice(10**7, 400, replace=False)
    log["Seen"] = DAY + pd.to_timedelta(np.maximum(np.arange(400), 300), "D")
    log["Level"] = ["<0.5", *np.arange(399) / 10]
    text = init(log=log)
    assert "missing = [-9999]" in text
    assert "PIPEID: identifiers" in text
    assert "var Level: measured" in text
    assert "time =" not in text


def test_a_file_for_each_year_is_read_whole(init, tmp_path):
    years = {
        f"log{year}": {"Date": pd.date_range(f"{year}", periods=365), **readings(365)}
        for year in (2021, 2022)
    }
    init("Solids>60", **years)
    assert not np.isnan(run(tmp_path)["periods"].readings["Load"]).any()


def test_a_register_s_first_and_last_dates_are_found(init):
    register, log, _ = fleet([f"P-{n}" for n in range(200)])
    register["Prüfung"] = DAY + pd.to_timedelta(np.arange(200), "D")
    register["Einbau"] = [f"{year}-06-01" for year in register.pop("Built")]
    register["Removed"] = ["2024-01-01"] * 10 + [""] * 190
    text = init(units=register, orders=log)
    assert "installed = Einbau" in text
    assert "retired = Removed" in text


def test_a_fleet_over_time_gets_its_group(init):
    days = np.repeat(pd.date_range(DAY, periods=100), 4)
    text = init(log={"Date": days, "Unit": [*"ABCD"] * 100, **readings()})
    assert 'group = "Unit"' in text


def test_a_file_with_no_header_is_asked_about(write, tmp_path):
    path = write("a.txt", "".join(f"{n % 3}\t{n * 1.5}\n" for n in range(50)))
    with pytest.warns(InputWarning, match="Does the file have a header"):
        text = starter_spec([path], tmp_path / "a.msbn")
    assert "header = [Column1, Column2]" in text
    assert "50 rows" in text
    assert "var Flow: measured" in starter_spec(
        [path], tmp_path / "a.msbn", header=["Mode", "Flow"]
    )


def test_a_spec_on_another_drive_names_its_records_in_full(init, tmp_path, monkeypatch):
    def relpath(*_):
        raise ValueError("path is on mount 'C:', start on mount 'D:'")

    with monkeypatch.context() as patch:
        patch.setattr(os.path, "relpath", relpath)
        text = init(log=readings())
    assert (tmp_path / "log.csv").resolve().as_posix() in text


def test_the_water_mains(shared, tmp_path):
    files = sorted((shared / "data/records/water-mains").glob("*.gz"))
    text = starter_spec(files, tmp_path / "a.msbn")
    for line in (
        '"WATMAINID"',
        '"ASSETID"',
        '"INCIDENT_DATE"',
        "= INSTALLATION_DATE",
        '"1997-01-01"',
    ):
        assert line in text
    for leak in ("CONDITION_SCORE", "CRITICALITY", "LINED", "CLEANED", "OBJECTID", "WATMAINID"):
        assert f"var {leak}" not in text
