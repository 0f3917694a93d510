from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import msbnlang as m
from msbnlang.model.table import MISSING

KIND = {"Kind": ["a", "b"]}
SETTINGS = {"installed": "Laid", "age": "Age", "counts": {"Earlier": "Break"}}


def frames(seed, assets=8):
    random = np.random.default_rng(seed)

    def days(count):
        return [
            str(date(1999, 1, 1) + timedelta(int(d))) for d in random.integers(2200, size=count)
        ]

    def labels(count):
        return [f"P{number}" for number in random.integers(assets + 1, size=count)]

    laid = ["", "1990-03-01", "2001-04-01", *days(assets - 3)]
    kinds = random.choice(["a", "b"], assets)
    register = pd.DataFrame({"Id": [f"P{n}" for n in range(assets)], "Laid": laid, "Kind": kinds})
    log = pd.DataFrame({"Id": labels(60), "Day": ["", "2001-04-01", *days(58)]})
    heat = random.normal(50, 9, 300).round(2)
    return register, log, pd.DataFrame({"Id": labels(300), "Day": days(300), "Heat": heat})


def built(register, log, readings, **rest):
    return m.history(
        assets=m.data(register, KIND, group="Id"),
        events={"Break": m.data(log, KIND, group="Id", time="Day")},
        readings=m.data(readings, {"Heat": "measured"}, group="Id", time="Day"),
        **{**SETTINGS, "every": "3 months", "start": "2000-01-01", "end": "2004-02-15", **rest},
    )


def rows_of(table):
    frame = {"time": table.times, **table.readings}
    if table.assets is not None:
        frame["asset"] = np.array(table.asset_labels)[table.assets]
    for at, (name, variable) in enumerate(table.variables.items()):
        if not variable.measured:
            frame[name] = np.array([*variable.states, "?"])[table.codes[:, at]]
    return pd.DataFrame(frame)


def machine(days, **rest):
    log = m.data(pd.DataFrame({"Day": days, "Note": "x"}), KIND, time="Day")
    return m.history(events={"Trip": log}, **rest)


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.sampled_from(["mean", "maximum", "minimum", "sum", "last"]))
def test_each_row_is_what_a_plain_loop_gives(seed, how):
    register, log, readings = frames(seed)
    edges = [str(day.date()) for day in pd.date_range("2000-01-01", "2004-01-01", freq="QS")]
    reduction = {"mean": np.mean, "maximum": max, "minimum": min, "sum": sum}
    expected = []
    for asset, laid, kind in register.itertuples(index=False):
        breaks = [day for day in log.Day[log.Id == asset] if day and day >= laid]
        own = readings[readings.Id == asset].sort_values("Day", kind="stable")
        for start, end in zip(edges, edges[1:], strict=False):  # noqa: RUF007
            if start >= laid:
                heat = [h for day, h in zip(own.Day, own.Heat, strict=True) if start <= day < end]
                age = pd.Timestamp(start) - pd.Timestamp(laid or None)
                expected.append(
                    {
                        "asset": asset,
                        "Kind": kind,
                        "Break": "yes" if any(start <= day < end for day in breaks) else "no",
                        "Earlier": sum(day < start for day in breaks),
                        "Heat": reduction.get(how, lambda h: h[-1])(heat) if heat else np.nan,
                        "Age": age.days / 365.25 if laid else np.nan,
                    }
                )
    found = rows_of(built(register, log, readings, reduce={"Heat": how}))
    expected = pd.DataFrame(expected)
    pd.testing.assert_frame_equal(found[expected.columns], expected, check_dtype=False, atol=0.009)


@settings(max_examples=8)
@given(st.integers(0, 10**6))
def test_another_future_leaves_the_past_as_it_was(seed):
    cut = "2002-07-01"
    register, *logs = frames(seed)
    others = frames(seed + 1)[1:]
    changed = [
        pd.concat([one[one.Day < cut], other[other.Day >= cut]])
        for one, other in zip(logs, others, strict=True)
    ]
    before, after = (rows_of(built(register, *each)) for each in (logs, changed))
    assert not before.equals(after)
    pd.testing.assert_frame_equal(before[before.time < cut], after[after.time < cut])
    known = ["Age", "Earlier", "Kind"]
    pd.testing.assert_frame_equal(
        before[before.time == cut][known], after[after.time == cut][known]
    )
    ended = [built(register, *each, end=cut) for each in (logs, changed)]
    pd.testing.assert_frame_equal(*(rows_of(each.present) for each in ended))
    assert ended[0].audit == ended[1].audit


def test_the_present_has_every_event_so_far_and_the_newest_assets():
    register = pd.DataFrame({"Id": [1, 2, 3], "Laid": ["1990-02-15", "2004-01-20", "2004-02-15"]})
    days = ["1989-01-01", "1995-01-01", "2004-02-01", "2004-02-15", "2004-02-01", "", "2001-01-01"]
    log = pd.DataFrame({"Id": ["001"] * 4 + ["2", "2", "9"], "Day": days})
    history = built(register, log, frames(0)[2][:0].reindex([0]).assign(Id=1, Day="2001-01-01"))
    present = rows_of(history.present)
    assert present.asset.tolist() == ["1", "2"]
    assert present.Earlier.tolist() == [2, 1]
    assert present.Age[0] == pytest.approx(14, abs=0.002)
    findings = "\n".join(history.audit.findings())
    assert "1 with no date, 1 with no asset in the register, 1 before the asset's" in findings
    assert "2 in the last part of a period" in findings
    assert "`Heat` has no reading in 16 rows" in findings


def test_parts_of_periods_do_not_bias_the_rate():
    random, assets = np.random.default_rng(0), 6000
    laid = np.datetime64("2000-01-01") + random.integers(730, size=assets)
    owner = random.integers(assets, size=assets * 2)
    days = np.datetime64("2000-01-01") + random.integers(1461, size=len(owner))
    history = m.history(
        assets=m.data(pd.DataFrame({"Id": range(assets), "Laid": laid}), KIND, group="Id"),
        events={"Break": m.data(pd.DataFrame({"Id": owner, "Day": days}), group="Id", time="Day")},
        **{**SETTINGS, "every": "1 year", "start": "2000-01-01", "end": "2003-03-01"},
    )
    assert (rows_of(history).Break == "yes").mean() == pytest.approx(1 - np.exp(-0.5), abs=0.015)


def test_a_retired_asset_has_no_rows_after_and_no_forecast():
    gone = ["2001-07-02", "2001-01-01", "2003-01-01", ""]
    register = m.data(pd.DataFrame({"Id": list("abcd"), "Gone": gone}), KIND, group="Id")
    log = pd.DataFrame({"Id": list("bb"), "Day": ["2001-01-01 15:00", "2001-03-01 00:00"]})
    history = m.history(
        register,
        retired="Gone",
        events={"Break": m.data(log, group="Id", time="Day")},
        **{"every": "1 year", "start": "2000", "end": "2003"},
    )
    rows = rows_of(history)
    assert "".join(rows.asset) == "aabbcccddd"
    assert rows.index[rows.Break == "yes"].tolist() == [3]
    assert history.weights == pytest.approx([1, 183 / 365, *[1] * 8])
    assert rows_of(history.present).asset.tolist() == ["c", "d"]
    assert "`Break` could not use: 1 after the asset's retirement" in history.audit.findings()


def test_a_row_that_denies_its_event_is_none():
    frame = pd.DataFrame({"Day": [1, 2, 3], "Trip": ["no", "yes", None]})
    history = m.history(events={"Trip": m.data(frame, time="Day")}, every=1)
    assert rows_of(history).Trip.tolist() == ["no", "yes", "yes"]


def test_one_machine_needs_no_register_and_its_periods_come_from_the_logs():
    hours = [datetime(2024, 1, 1) + timedelta(hours=hour) for hour in range(24 * 40)]
    frame = pd.DataFrame({"At": hours, "Heat": range(len(hours)), "Mode": ["a", "b", "b"] * 320})
    readings = m.data(frame, {"Heat": "measured", "Mode": ["a", "b"]}, time="At")
    history = machine(["2024-01-03 23:59:59"], readings=readings, installed="2023-01-01", age="Age")
    rows = rows_of(history)
    assert (len(rows), history.timeline.every, history.assets) == (40, "1 day", None)
    assert rows.index[rows.Trip == "yes"].tolist() == [2]
    assert (rows.Heat[1], rows.Mode[1], rows.Age[0]) == (35.5, "b", 1.0)


def test_a_log_that_stops_within_a_period_does_not_cover_it():
    days = [str(day.date()) for day in pd.date_range("2020-03-20", "2021-02-10")]
    rows = rows_of(machine(days, every="1 month"))
    assert (str(rows.time[0].date()), len(rows)) == ("2020-04-01", 10)


def test_months_from_the_end_of_one_stay_at_their_ends():
    rows = rows_of(machine(["2024-02-29"], every="1 Month", start="2024-01-31", end="2024-05"))
    assert [day.day for day in rows.time] == [31, 29, 31]
    assert rows.Trip.tolist() == ["no", "yes", "no"]


def test_times_may_be_running_hours():
    rows = rows_of(machine([0.3, 0.35, 0.7], every=0.1, start=0, end=0.8, counts={"N": "Trip"}))
    assert rows.N.tolist() == [0, 0, 0, 0, 2, 2, 2, 2]
    assert rows.Trip.tolist() == ["no", "no", "no", "yes", "no", "no", "no", "yes"]


def test_readings_with_no_group_hold_for_every_asset():
    register, log, _ = frames(1)
    weather = pd.DataFrame({"Day": ["2003-01-05", "2003-02-05"], "Frost": [1.0, 4.0]})
    history = m.history(
        assets=m.data(register, KIND, group="Id"),
        events={"Break": m.data(log, group="Id", time="Day")},
        readings=m.data(weather, {"Frost": "measured"}, time="Day"),
        **{"every": "1 year", "start": "2003", "end": "2004"},
    )
    assert history.readings["Frost"].tolist() == [2.5] * len(register)


def test_years_in_which_no_log_was_kept_are_pointed_out():
    days = ["1990-05-05", *(str(d.date()) for d in pd.date_range("2000", "2010", freq="9D"))]
    findings = "\n".join(machine(days, every="1 year", start="1990").audit.findings())
    assert 'write `start = "2000-01-01"`' in findings
    assert "not kept" not in "\n".join(machine(days[1:], every="1 year").audit.findings())


def test_declared_cuts_are_used(write):
    write("log.csv", "Day,Note\n2001-06-01,x\n")
    spec = """
    var Trip: {yes, no}
    var Age: {young, old} cuts [2]
    data log from "log.csv" { time = Day }
    history h { events = {Trip: log}  installed = "2000-01-01"  age = Age  every = "1 year"
                start = 2000  end = 2004 }
    """
    rows = rows_of(m.run(write("a.msbn", spec))["h"])
    assert rows.Age.tolist() == ["young", "young", "old", "old"]
    assert rows.Trip.tolist() == ["no", "yes", "no", "no"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"every": "1 fortnight"}, "no length of time"),
        ({"every": "0 days"}, "no length of time"),
        ({"every": "999999999 years"}, "over a thousand years"),
        ({"every": "1 second", "start": "1900"}, "past the limit"),
        ({"every": "10 years"}, "no whole period"),
        ({"every": 5}, "expected a number"),
        ({"start": "soon"}, "expected a date"),
        ({"start": "2010-01-01"}, "no whole period"),
        ({"installed": None}, "nothing to count from"),
        ({"installed": "Layd"}, "Laid"),
        ({"counts": {"Earlier": "Leak"}}, "not in `events`"),
        ({"age": "Earlier"}, "two meanings"),
        ({"reduce": {"Kind": "sum"}}, "no table of `readings` has"),
        ({"life": "Laid"}, "needs `failed`"),
    ],
)
def test_settings_that_make_no_sense_are_refused(change, message):
    with pytest.raises(m.InputError, match=message):
        built(*frames(0), **change)


def test_a_register_may_repeat_a_row_or_lack_a_label():
    register, *logs = frames(0)
    untidy = built(pd.concat([register, register[:2], register[3:4].assign(Id="")]), *logs)
    pd.testing.assert_frame_equal(rows_of(untidy), rows_of(built(register, *logs)))
    assert untidy.audit.findings()[:2] == [
        "left out of the register: 1 row with no asset",
        "left out of the register: 2 rows repeating another",
    ]


def test_files_that_do_not_join_are_refused():
    register, log, readings = frames(0)
    with pytest.raises(m.InputError, match="rows that differ for `P0`"):
        built(pd.concat([register, register[:1].assign(Laid="1999-01-01")]), log, readings)
    with pytest.raises(m.InputError, match="same labels in both"):
        built(register, log.assign(Id="W" + log.Id), readings)
    with pytest.raises(m.InputError, match="which asset"):
        machine(["2001-01-01"], assets=m.data(register, group="Id"), start="2000", end="2002")


def test_the_water_mains(shared):
    folder = shared / "data/records/water-mains"
    breaks = {"group": "ASSETID", "time": "INCIDENT_DATE", "keep": {"BREAK_TYPE": "MAIN"}}
    history = m.history(
        assets=m.data(folder / "Water_Mains.csv.gz", {"PIPE_SIZE": "measured"}, group="WATMAINID"),
        events={"Break": m.data(folder / "Water_Main_Breaks.csv.gz", KIND, **breaks)},
        **{**SETTINGS, "installed": "INSTALLATION_DATE"},
        **{"every": "1 year", "start": "1998-01-01", "end": "2018-01-01"},
    )
    assert len(history) == 211_210 + 135 * 20
    assert len(history.present) == 13_716 + 135
    assert (history.codes[:, list(history.variables).index("Break")] != MISSING).all()


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/Toronto", "Australia/Sydney"])
def test_local_midnight_stays_in_its_day_and_a_log_in_utc_lines_up(zone):
    days = pd.date_range("2023-01-01", "2023-12-01", freq="MS", tz=zone)
    log = m.data(pd.DataFrame({"Day": days}), time="Day")
    rounds = pd.DataFrame({"Day": days.tz_convert("UTC"), "Heat": range(1, 13)})
    readings = m.data(rounds, {"Heat": "measured"}, time="Day")
    months = m.history(
        events={"Break": log}, readings=readings, every="1 month", start="2023", end="2024"
    )
    assert months.codes[:, list(months.variables).index("Break")].tolist() == [1] * 12
    assert months.readings["Heat"].tolist() == list(range(1, 13))
