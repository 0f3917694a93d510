"""`time`, `group`, and the audit's test of holes."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from msbnlang.diagnostics import InputError
from msbnlang.model.table import MISSING, Table
from msbnlang.model.uncertainty.resampling import blocks_of
from msbnlang.records.holes import uneven_holes
from msbnlang.steps.data import data
from tests.records.logs import flags, workbook

DAYS = [datetime(2023, 7, 1) + timedelta(days=day) for day in range(365)]
HOURS = [datetime(2024, 1, 30) + timedelta(hours=hour) for hour in range(100)]


def blocks(write, times, **settings):
    path = write("a.csv", "When;Trip\n" + "".join(f"{time};no\n" for time in times))
    return blocks_of(data(path, flags("Trip"), **(settings or {"time": "When"}))).tolist()


@pytest.mark.parametrize(
    ("times", "pattern"),
    [
        *(
            (DAYS, pattern)
            for pattern in (
                *("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%Y/%m/%d", "%Y%m%d"),
                *("%d %b %Y", "%d-%b-%y", "%A, %B %d, %Y", "%dth of %B %Y", " %Y年%m月%d日 "),
            )
        ),
        *(
            (HOURS, pattern)
            for pattern in (
                "%Y-%m-%dT%H:%MZ",
                "%m/%d/%Y %I:%M:%S %p",
                "%d.%m.%Y %H:%M +01:00",
                "%d%b%Y:%H:%M:%S",
                "%Y%m%d%H%M",
            )
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_spelling_of_time_gives_the_blocks_of_the_row_numbers(write, times, pattern):
    order = np.random.default_rng(0).permutation(len(times))
    assert blocks(write, [times[at].strftime(pattern) for at in order]) == blocks(write, order)


def test_typed_dates(write, tmp_path):
    expected = blocks(write, range(100))
    book = workbook(tmp_path / "a.xlsx", Log=[["When", "Trip"], *([t, "no"] for t in HOURS)])
    frame = pd.DataFrame({"Trip": "no"}, index=pd.DatetimeIndex(HOURS, name="When", tz="UTC"))
    for source in (book, frame):
        assert blocks_of(data(source, time="When")).tolist() == expected


@pytest.mark.parametrize(("rows", "count"), [(10, 10), (25, 10), (365, 51)])
def test_blocks_are_contiguous_even_and_enough_for_ten_folds(write, rows, count):
    found = blocks(write, DAYS[:rows])
    assert found == sorted(found)
    assert len(np.bincount(found)) == count
    assert np.ptp(np.bincount(found)) <= 1


def test_an_ambiguous_order_is_named_only_where_it_matters(write):
    one_month = [f"{day:02}/03/2024" for day in range(1, 13)]
    assert blocks(write, one_month) == blocks(write, range(12))
    mixed = [f"{day:02}/{month:02}/2024" for month in (1, 2) for day in range(1, 13)]
    with pytest.raises(InputError, match=r"(?s)csv:3:1.*`02/01/2024`.*dates = day_first"):
        blocks(write, mixed)
    short = [f"{day:%y-%m-%d}" for day in DAYS]
    assert blocks(write, short, time="When", dates="year_first") == blocks(write, DAYS)
    assert blocks(write, mixed, time="When", dates="day_first") == blocks(write, range(24))


@pytest.mark.parametrize("bad", ["2024-02-30", "soon"])
def test_a_bad_date_is_placed(write, bad):
    with pytest.raises(InputError, match=r"csv:3:1.*no date"):
        blocks(write, ["2024-01-01", bad, "2024-01-03"])


def test_groups(write):
    assert blocks(write, ["b", "A", "a ", "B"], group="When") == [1, 0, 0, 1]
    table = data(write("b.csv", "Unit,Trip\n1.10,no\n,no\n007,no\n7.0,no\n1.1,no\n"), group="Unit")
    assert table.asset_labels == ("1.1", "1.10", "7")
    assert table.assets.tolist() == [1, MISSING, 2, 2, 0]
    assert "no `Unit` in 1 row" in table.audit.findings()


def random_table(seed, rows, share):
    """Thirty variables, from common to rare, with holes at random."""
    random = np.random.default_rng(seed)
    codes = (random.random((rows, 30)) < np.geomspace(0.005, 0.5, 30)).astype(np.int16)
    codes[random.random(codes.shape) < share] = MISSING
    return Table(flags(*(f"V{n}" for n in range(30))), codes), random


@pytest.mark.parametrize(("rows", "share"), [(30, 0.3), (365, 0.01), (365, 0.05), (2000, 0.5)])
def test_random_holes_raise_no_alarm(rows, share):
    assert sum(bool(uneven_holes(random_table(seed, rows, share)[0])) for seed in range(100)) <= 1


@pytest.mark.parametrize("rows", [365, 40_000])
def test_holes_that_follow_another_column_are_named(rows):
    table, random = random_table(0, rows, 0.05)
    table.codes[(table.codes[:, 27] == 1) & (random.random(rows) < 0.4), 3] = MISSING
    [found] = uneven_holes(table)
    assert (found.variable, found.other, found.state) == ("V3", "V27", "yes")
    assert (found.share, found.share_elsewhere) == pytest.approx((0.43, 0.05), abs=0.08)


def test_the_summary_is_the_audit(write):
    log = "Wear,Trip,Spare,Shift\n" + "no,no,no,a\n" * 30 + "?,yes,no,b\n" * 10 + ",,,\n"
    table = data(write("a.csv", log), flags("Wear", "Trip", "Spare", "Silt"))
    assert list(data.summary(table))[:-1] == [
        "40 rows of 3 variables, 8.3% missing",
        "columns ignored (no such variable): `Shift`",
        "no column for: `Silt`",
        "read as missing: `?`",
        "states never seen: `Wear = yes` and `Spare = yes`",
        "left out: 1 empty row",
        "holes depend on another column: `Wear` is missing in 100% of the rows where `Trip` is "
        "`yes`, and in 0% of the others",
    ]


@pytest.mark.parametrize(
    ("pattern", "months"),
    [
        ("%d. {} %Y", "Januar Februar März April Mai Juni Juli August September Okt Nov Dez"),
        ("%d-{}-%y", "Jan Feb Mrz Apr Mai Jun Jul Aug Sep Okt Nov Dez"),
        ("mar. %d {} %Y", "janv. fevr. mars avr. mai juin juil. août sept. oct. nov. déc."),
        ("martes, %d de {} de %Y", "enero feb marzo abril mayo jun jul ago sept oct nov dic"),
        ("%d {} %Y г.", "января фев марта апр мая июня июля авг сент окт ноя дек"),
        ("%d {} %Y", "sty lut mar kwi maj cze lip sie wrz paź lis gru"),
        ("%d tháng {} năm %Y", "1 2 3 4 5 6 7 8 9 10 11 12"),
    ],
)
def test_months_in_other_languages(write, pattern, months):
    dates = [day.strftime(pattern).format(months.split()[day.month - 1]) for day in DAYS]
    assert blocks(write, dates) == blocks(write, range(365))
    found = data(write("b.csv", "When;Trip\n" + "".join(f"{date};no\n" for date in dates[:5])))
    assert found.audit.ignored == {"When": "dates or times"}


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        (["1 Mai 2024", "1 Brumaire 2024", "1 Dez 2024"], "`1 Brumaire 2024` is no date"),
        (["1 listopad 2024", "2024-10-20"], "more than one date"),
        (["Dec 8", "Dec 9", "Jan 1", "Jan 2"], "is no date"),
        (["Jan 30", "Jan 31", "Feb 01", "Feb 02"], "(?s)more than one date.*whole"),
    ],
)
def test_months_are_never_put_in_a_wrong_order(write, dates, message):
    with pytest.raises(InputError, match=message):
        blocks(write, dates)


def test_months_with_short_years(write):
    months = [f"{day:%b-%y}" for day in DAYS if day.day == 1]
    assert blocks(write, months) == blocks(write, range(12))
    days = [f"{day:%y-%b-%d}" for day in DAYS]
    assert blocks(write, days, time="When", dates="year_first") == blocks(write, range(365))


def test_dates_that_look_like_numbers(write):
    for pattern in ("%d%m%Y", "%m%d%Y"):
        assert blocks(write, [int(f"{day:{pattern}}") for day in DAYS]) == blocks(write, range(365))
    months = [f"{day.month}.{day.year}" for day in DAYS if day.day == 1]
    assert blocks(write, months) == blocks(write, range(12))


@pytest.mark.parametrize(
    "text",
    [
        *("2024-01-31T12:00Z", "2024/01/31 14:30:00+02:30", "2024-01-31 07:00-05"),
        *("31.01.2024 14:30 +02:30", "1/31/2024 7:00 AM -0500", "31 Jan 2024 13:00 GMT+01"),
    ],
)
def test_times_with_a_zone_stay_local_and_keep_their_spacing(write, text):
    path = write("a.csv", f"When;Trip\n{text};no\n2024-01-31T11:00Z;no\n")
    local, earlier = data(path, flags("Trip"), time="When").times.tolist()
    assert f"{local.hour}:{local.minute:02}" in text
    assert local - earlier == timedelta(hours=1)


def test_a_row_with_no_time_is_kept_and_counted(write):
    path = write("a.csv", "When,Trip\nD-31/3/90,no\n,yes\nn/a,no\nD-1/4/90,no\n")
    table = data(path, flags("Trip"), time="When")
    assert table.times.tolist() == [datetime(1990, 3, 31), None, None, datetime(1990, 4, 1)]
    assert table.audit.overview().endswith("from 1990-03-31 to 1990-04-01")
    assert "no `When` in 2 rows" in table.audit.findings()


def test_dates_of_which_only_the_order_is_certain_are_not_put_on_a_calendar(write):
    table = data(write("a.csv", "When,Trip\n02/03/2024,no\n01/03/2024,no\n"), time="When")
    assert table.times.tolist() == [2, 1]
    assert table.audit.findings()[-1].startswith("only the order of `When`")
    with pytest.raises(InputError, match="dates = day_first"):
        table.origin.dates("When")


def test_serial_numbers_under_a_header_of_dates_are_dates(write):
    path = write("a.csv", "Date,Hours,Trip\n45300.25,45300,no\n")
    assert data(path, flags("Trip"), time="Date").times.tolist() == [datetime(2024, 1, 9, 6)]
    assert data(path, flags("Trip"), time="Hours").times.tolist() == [45300]
