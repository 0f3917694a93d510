from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from msbnlang import Table, Variable
from msbnlang.model.repeats import without_copies, without_untimed_copies
from msbnlang.model.table import MISSING
from msbnlang.model.time.series import series_of, with_earlier

ROW = Variable("Row", tuple(map(str, range(500))))


def timed(times, values=None, assets=None):
    values = np.arange(len(times)) if values is None else np.array(values)
    times = np.asarray(times)
    times = times.astype("M8[us]" if times.dtype.kind == "M" else float)
    assets = None if assets is None else np.array(assets, np.int32)
    return Table({"Row": ROW}, values.astype(np.int16)[:, None], times=times, assets=assets)


def earlier(table, lag=1):
    return with_earlier(table, {f"Row[-{lag}]": ROW.earlier(lag)}).codes[:, 0].tolist()


@given(st.integers(0, 999), st.integers(1, 4))
def test_an_earlier_copy_is_the_row_of_the_same_asset_so_many_steps_before(seed, lag):
    random = np.random.default_rng(seed)
    stamps = [(asset, day) for asset in range(3) for day in range(40) if random.random() < 0.8]
    stamps = [stamps[at] for at in random.permutation(len(stamps))]
    assets, days = zip(*stamps, strict=True)
    rows = {stamp: row for row, stamp in enumerate(stamps)}
    expected = [rows.get((asset, day - lag), MISSING) for asset, day in stamps]
    assert earlier(timed(days, assets=assets), lag) == expected


@pytest.mark.parametrize(
    ("frequency", "words"),
    [
        ("10min", "10 minutes"),
        ("8h", "8 hours"),
        ("D", "1 day"),
        ("W", "1 week"),
        ("28D", "4 weeks"),
        ("MS", "1 month"),
        ("ME", "1 month"),
        ("QS", "3 months"),
        ("YS", "1 year"),
    ],
)
def test_the_step_is_found_across_a_gap(frequency, words):
    table = timed(pd.date_range("1990-01-01", periods=30, freq=frequency).delete(5))
    assert series_of(table).every == words
    assert earlier(table) == [MISSING, 0, 1, 2, 3, MISSING, *range(5, 28)]


def test_weekends_are_holes_and_a_late_round_is_still_that_day():
    late = pd.to_timedelta(np.random.default_rng(0).integers(0, 120, 50), "min")
    table = timed(pd.bdate_range("2024-01-01", periods=50) + late)
    assert series_of(table).every == "1 day"
    assert earlier(table) == [row - 1 if row % 5 else MISSING for row in range(50)]


@pytest.mark.parametrize("seed", range(10))
def test_times_at_random_fit_no_step(seed):
    times = np.random.default_rng(seed).exponential(size=200).cumsum()
    assert series_of(timed(times)) == "the times fit no regular step"


def test_a_row_with_no_time_or_no_asset_has_no_past_and_is_none():
    assert earlier(timed([1, 2, np.nan, 3, 4])) == [MISSING, 0, MISSING, 1, 3]
    table = timed([1, 2, 3, 4, 5], assets=[0, 0, 0, MISSING, MISSING])
    assert earlier(table) == [MISSING, 0, 1, MISSING, MISSING]


def test_rows_that_differ_on_one_day_are_no_past():
    assert earlier(timed([*range(20), 3])) == [MISSING, 0, 1, 2, MISSING, *range(4, 19), 2]
    assert "`group`" in series_of(timed(np.arange(40) // 2))


def test_copies_go_and_rows_that_are_equal_by_chance_stay():
    random = np.random.default_rng(0)
    days, values = np.arange(100), random.integers(2, size=100)
    for copies in (3, random.integers(1, 4, size=100)):
        kept = without_copies(timed(days.repeat(copies), values.repeat(copies)))
        assert (kept.times.tolist(), kept.codes[:, 0].tolist()) == (days.tolist(), values.tolist())
    hourly = without_copies(timed(np.arange(2400), values.repeat(24)))
    assert hourly.codes[:, 0].tolist() == values.tolist()
    two_pumps = timed(days // 2, values)
    assert len(without_copies(two_pumps)) == 100
    assert len(without_copies(two_pumps.take(days.repeat(3)))) == 100
    assert len(without_copies(timed(days // 2, values * 0, assets=days % 2))) == 100


def test_without_times_only_a_common_multiple_of_many_rows_shows_copies():
    values = np.random.default_rng(0).integers(60, size=100)
    once = replace(timed(values, values), times=None)
    assert len(without_untimed_copies(once)) == 100
    kept = without_untimed_copies(once.take(np.tile(np.arange(100), 3)))
    assert sorted(kept.codes[:, 0]) == sorted(values)
    assert len(without_untimed_copies(once.take(np.arange(4).repeat(50)))) == 200


@pytest.mark.parametrize("times", [np.arange(300), np.arange(300) // 3])
def test_copies_that_got_their_holes_later_are_merged(times):
    random = np.random.default_rng(0)
    values = random.integers(5, size=100)
    holed = np.where(random.random(300) < 0.05, MISSING, values.repeat(3))
    assert without_copies(timed(times, holed)).codes[:, 0].tolist() == values.tolist()
