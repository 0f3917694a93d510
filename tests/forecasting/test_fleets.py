"""Forecasts in which the age advances and counts accumulate, against every path summed."""

import csv
import itertools
import json
from bisect import bisect_right
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import msbnlang as m
from msbnlang.forecasting import cases, projection
from msbnlang.forecasting.chain import Chain, Question
from msbnlang.forecasting.fleet import fleet_of
from msbnlang.forecasting.outlook import run
from msbnlang.model.network import Gate, GateInput
from msbnlang.model.time.timeline import Timeline
from tests.forecasting.chains import network_of, node

BREAK = {"Break": "yes"}
AGE_CUTS, COUNT_CUTS = (10, 12.5), (1, 3)
TIMELINE = Timeline("1 year", ("Kind",), "Age", 1.0, ("Break",), {"Earlier": "Break"}, 20.0)
MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]


def pipes(risks):
    """`risks` has an axis for Kind, Age, Earlier and Break[-1]."""
    return network_of(
        node("Kind", [0.7, 0.3], states="ab"),
        node("Age", [[0.6, 0.3, 0.1], [0.1, 0.3, 0.6]], ["Kind"], "xyz", cuts=AGE_CUTS),
        node("Earlier", [0.8, 0.15, 0.05], states=["none", "few", "many"], cuts=COUNT_CUTS),
        node("Break[-1]", [1, 0]),
        node("Break", np.stack([1 - risks, risks], -1), ["Kind", "Age", "Earlier", "Break[-1]"]),
        timeline=TIMELINE,
    )


def random_risks(seed):
    return np.random.default_rng(seed).uniform(0.02, 0.5, (2, 3, 3, 2))


def by_paths(risks, kind, age, count, last, steps):
    """For each step, the chance of a break then, and by then."""
    curve = np.zeros((steps, 2))
    for path in itertools.product((0, 1), repeat=steps):
        chance = 1.0
        for step, broke in enumerate(path):
            states = (
                bisect_right(AGE_CUTS, age + step),
                bisect_right(COUNT_CUTS, count + sum(path[:step])),
            )
            risk = risks[kind, *states, (last, *path)[step]]
            chance *= risk if broke else 1 - risk
        curve += chance * np.stack([path, np.maximum.accumulate(path)], 1)
    return curve


def history_of(network, kinds, laid, breaks, **rest):
    register = pd.DataFrame({"Id": range(len(kinds)), "Kind": kinds, "Laid": laid})
    log = pd.DataFrame(breaks, columns=["Id", "Day"])
    return m.history(
        assets=m.data(register, {"Kind": network.variables["Kind"]}, group="Id"),
        events={"Break": m.data(log, {"Kind": ["a", "b"]}, group="Id", time="Day")},
        **{"installed": "Laid", "age": "Age", "counts": {"Earlier": "Break"}},
        **{"every": "1 year", "start": "2010", "end": "2020", **rest},
    )


def curve(result):
    return np.array([(point.probability, point.ever) for point in result.curve])


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.integers(1, 6), st.booleans())
def test_each_asset_ages_and_gathers_breaks(seed, steps, in_parts):
    random, risks = np.random.default_rng(seed), random_risks(seed)
    kinds, years = random.integers(2, size=12), random.integers(2005, 2014, size=12)
    breaks = list(zip(random.integers(12, size=18), random.integers(2015, 2020, 18), strict=True))
    network = pipes(risks)
    history = history_of(
        network,
        ["ab"[k] for k in kinds],
        [f"{y}-01-01" for y in years],
        [(a, f"{y}-05-05") for a, y in breaks],
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(projection, "_CELLS_AT_ONCE", 100 if in_parts else 2**20)
        result = m.forecast(network, BREAK, steps, history)
    expected = [
        by_paths(
            risks,
            kinds[a],
            2020 - years[a],
            sum(a == b for b, _ in breaks),
            int((a, 2019) in breaks),
            steps,
        )
        for a in range(12)
    ]
    ever = {risk.asset: risk.ever for risk in result.assets}
    assert [ever[str(a)] for a in range(12)] == pytest.approx(
        [e[-1, 1] for e in expected], rel=1e-12
    )
    assert curve(result) == pytest.approx(np.mean(expected, axis=0), rel=1e-12)
    assert result.expected_failures == pytest.approx(np.sum(expected, axis=(0, 1))[0])


@pytest.mark.parametrize("steps", [1, 4])
def test_each_assets_chance_at_the_last_step(steps):
    risks = random_risks(5)
    network = pipes(risks)
    history = history_of(network, ["a", "b"], ["2011-01-01"] * 2, [(0, "2019-02-01")])
    chain = Chain(network, Question(BREAK, steps, at_last_step=True), fleet_of(history, TIMELINE))
    expected = [by_paths(risks, *start, steps)[-1, 0] for start in ((0, 9, 1, 1), (1, 9, 0, 0))]
    assert run(chain, [0]).outlook.by_asset == pytest.approx(expected)


def test_two_counts_accumulate_side_by_side():
    risks = np.random.default_rng(0).uniform(0.1, 0.6, (3, 3))
    counts = {"Earlier": "Break", "Leaks": "Leak"}
    network = network_of(
        *(node(name, [1, 0, 0], states="xyz", cuts=COUNT_CUTS) for name in counts),
        node("Leak", [0.3, 0.7]),
        node("Break", np.stack([1 - risks, risks], -1), list(counts)),
        timeline=Timeline("1 year", events=("Break", "Leak"), counts=counts),
    )

    def ever(breaks, leaks, steps):
        risk = risks[bisect_right(COUNT_CUTS, breaks), bisect_right(COUNT_CUTS, leaks)]
        later = steps > 1 and 0.3 * ever(breaks, leaks, steps - 1) + 0.7 * ever(
            breaks, leaks + 1, steps - 1
        )
        return risk + (1 - risk) * later

    frame = pd.DataFrame({"Id": ["a", "b"], "Earlier": [0, 2], "Leaks": [0, 1]})
    result = m.forecast(network, BREAK, 5, m.data(frame, network, group="Id"))
    expected = {"a": ever(0, 0, 5), "b": ever(2, 1, 5)}
    assert {risk.asset: risk.ever for risk in result.assets} == pytest.approx(expected)
    assert result.curve[-1].ever == pytest.approx(np.mean(list(expected.values())))


@pytest.mark.parametrize("is_wide", [False, True])
def test_a_logistic_gate_on_a_wide_register_is_exact(is_wide, monkeypatch):
    random, names = np.random.default_rng(0), [f"R{number}" for number in range(30)]
    factors, codes = random.uniform(0.7, 1.5, 30), random.integers(2, size=(4, 30))
    inputs = [GateInput(name, "yes", factor) for name, factor in zip(names, factors, strict=True)]
    inputs.append(GateInput("Break[-1]", "yes", 3.0, together=(("R0", "yes"),)))
    network = network_of(
        *(node(name, [0.5, 0.5]) for name in names),
        node("Break[-1]", [1, 0]),
        node("Break", gate=Gate("logistic", "yes", tuple(inputs), base=(0.95, 0.05))),
        timeline=Timeline("1 year", tuple(names)),
    )
    frame = pd.DataFrame(np.array(["no", "yes"])[codes], columns=names)
    frame = frame.assign(Id=list("abcd"), Break="yes")
    monkeypatch.setattr(projection, "MOST_CELLS", 0 if is_wide else 2**25)
    result = m.forecast(network, BREAK, 2, m.data(frame, network, group="Id"))
    odds = 0.05 / 0.95 * (factors**codes).prod(axis=1)
    expected = 1 - 1 / ((1 + odds * 3.0 ** codes[:, 0]) * (1 + odds))
    ever = [risk.ever for risk in sorted(result.assets)]
    assert ever == pytest.approx(expected, abs=4 * result.standard_error if is_wide else 1e-14)


def test_given_starts_the_age_and_do_holds_it():
    risks = random_risks(1)
    seen = {"Kind": "b", "Age": 8.5, "Earlier": 2}
    assert curve(m.forecast(pipes(risks), BREAK, 6, given=seen)) == pytest.approx(
        by_paths(risks, 1, 8.5, 2, 0, 6)
    )
    ageless = np.broadcast_to(risks[:, :1], risks.shape)
    assert curve(m.forecast(pipes(risks), BREAK, 6, given=seen, do={"Age": 0})) == pytest.approx(
        by_paths(ageless, 1, 0, 2, 0, 6)
    )


def test_a_new_asset_has_had_no_break():
    found = m.forecast(pipes(random_risks(1)), BREAK, 3, given={"Kind": "a", "Age": 0})
    assert curve(found) == pytest.approx(by_paths(random_risks(1), 0, 0, 0, 0, 3))


def test_a_written_network_takes_the_timeline_of_the_history():
    network = pipes(random_risks(1))
    history = history_of(network, ["b"], ["2011-01-01"], [(0, "2012-01-01")])
    found = m.forecast(replace(network, timeline=None), BREAK, 5, history)
    assert curve(found) == pytest.approx(by_paths(random_risks(1), 1, 9, 1, 0, 5))


def test_an_unknown_kind_stays_what_it_is(monkeypatch):
    risks, chances = random_risks(2), np.array([0.7 * 0.1, 0.3 * 0.6]) / 0.25
    history = history_of(pipes(risks), [None, "a"], ["2000-01-01"] * 2, [(1, "2011-01-01")])
    ever = {r.asset: r.ever for r in m.forecast(pipes(risks), BREAK, 5, history).assets}
    each = [by_paths(risks, kind, 20, 0, 0, 5)[-1, 1] for kind in (0, 1)]
    assert ever["0"] == pytest.approx(chances @ each)
    monkeypatch.setattr(cases, "_MOST_CASES", 0)
    assert m.forecast(pipes(risks), BREAK, 5, history).standard_error is not None


def test_an_unknown_age_advances_too():
    risks = np.broadcast_to(np.array([0.0, 0.0, 1.0])[:, None, None], (2, 3, 3, 2))
    probability = curve(m.forecast(pipes(risks), BREAK, 14, given={"Kind": "a"}))[:, 0]
    assert (probability[0], probability[-1]) == pytest.approx((0.1, 1))
    assert (np.diff(probability) > -1e-15).all()


def test_a_simulated_fleet_agrees(monkeypatch):
    network = pipes(random_risks(3))
    history = history_of(network, ["a", "b"], ["2011-01-01", "2019-06-01"], [(0, "2019-02-01")])
    exact = m.forecast(network, BREAK, 6, history)
    monkeypatch.setattr(projection, "MOST_CELLS", 0)
    simulated = m.forecast(network, BREAK, 6, history)
    assert curve(simulated) == pytest.approx(curve(exact), abs=4 * simulated.standard_error)


def test_reasons_compare_with_a_twin_and_old_age_is_pointed_out():
    risks = 0.01 * np.array([1, 3.0])[:, None, None, None] * np.ones((2, 3, 3, 2))
    risks[:, :, 2] *= 2
    breaks = [(0, f"201{year}-05-05") for year in range(4)]
    history = history_of(pipes(risks), list("baaaa"), ["2000-01-01"] + ["2010-01-01"] * 4, breaks)
    result = m.forecast(pipes(risks), BREAK, 1, history)
    assert result.assets[0].reasons == (
        "Kind = b (3 times the risk with Kind = a)",
        "Earlier = 4 (2 times the risk with Earlier = 0)",
    )
    assert result.assets[-1].reasons == ()
    assert result.past_record == 1 and "1 of the 5 assets" in result.notes[0]
    assert m.forecast(pipes(risks), BREAK, 9, given={"Age": 15}).past_record == 6
    assert m.forecast(pipes(risks), BREAK, 5, given={"Age": 15}).notes == ()


def test_the_season_advances_with_the_calendar():
    risks = np.arange(1, 13) / 100
    season = node("Season", [1 / 12] * 12, states=MONTHS, context="season")
    network = network_of(season, node("Break", np.stack([1 - risks, risks], 1), ["Season"]))
    log = m.data(pd.DataFrame({"Day": ["2019-01-05"], "Note": "x"}), {"Kind": "ab"}, time="Day")
    history = m.history(events={"Break": log}, every="1 month", start="2019", end="2019-11-01")
    assert curve(m.forecast(network, BREAK, 3, history))[:, 0] == pytest.approx([0.11, 0.12, 0.01])
    assert curve(m.forecast(network, BREAK, 2))[:, 0] == pytest.approx([risks.mean()] * 2)


def test_a_life_ends_once():
    timeline = Timeline("100 Hours", ("Kind",), events=("Break",), age_step=100, failed="Break")
    failing = node("Break", [[0.9, 0.1], [0.5, 0.5]], ["Kind"])
    network = network_of(node("Kind", [0.5, 0.5]), failing, timeline=timeline)
    result = m.forecast(network, BREAK, 2)
    assert curve(result) == pytest.approx(np.array([(0.3, 0.3), (0.17 / 0.7, 0.47)]))
    assert (result.expected_failures, result.horizon) == (pytest.approx(0.47), "200 Hours")


def test_a_history_with_other_steps_is_refused():
    network = pipes(random_risks(0))
    history = history_of(network, ["a"], ["2000-01-01"], [(0, "2011-01-01")], every="1 month")
    with pytest.raises(m.InputError, match="same `every`"):
        m.forecast(network, BREAK, 1, history)


def test_the_files_of_a_forecast(tmp_path):
    network = pipes(random_risks(0))
    counted = replace(network.nodes["Break"], support=np.full(36, 50.0))
    network = replace(network, nodes={**network.nodes, "Break": counted})
    history = history_of(network, ["a", "b"], ["2000-01-01"] * 2, [(1, "2011-01-01")])
    result = m.forecast(network, BREAK, 3, history)
    for extension in ("json", "csv", "svg", "html"):
        m.write(result, tmp_path / f"next.{extension}")
    document = json.loads((tmp_path / "next.json").read_text())
    assert [point["step"] for point in document["curve"]] == [1, 2, 3]
    first = document["assets"][0]
    assert first["interval"][0] < first["ever"] < first["interval"][1]
    rows = list(csv.DictReader((tmp_path / "next.csv").read_text().splitlines()))
    assert (rows[0]["asset"], float(rows[0]["ever"])) == (first["asset"], first["ever"])
    assert "Work list" in (tmp_path / "next.html").read_text()
    m.write(network, tmp_path / "network.json")
    again = m.forecast(m.read(tmp_path / "network.json"), BREAK, 3, history, bootstrap=0)
    assert curve(again) == pytest.approx(curve(result))
