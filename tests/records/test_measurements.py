"""Readings as instruments and other systems write them."""

from datetime import timedelta

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

from msbnlang.diagnostics import InputError, InputWarning
from msbnlang.model.alignment import aligned, as_cases
from msbnlang.model.table import MISSING
from msbnlang.model.variable import UNCUT, Variable
from msbnlang.records.values.sentinels import sentinels
from msbnlang.steps.data import data
from tests.records.logs import flags, workbook


def cut(*cuts):
    return {"X": Variable("X", ("low", "mid", "high")[: len(cuts) + 1], cuts)}


def read(write, cells, variables=None, **settings):
    text = "X;Note\n" + "".join(f"{cell};a\n" for cell in cells)
    return data(write("a.csv", text), variables or {"X": "measured"}, **settings)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("12.5-|3|(4.5)|'7|1.5D+02", [-12.5, 3, -4.5, 7, 150]),
        ("1.234,5-|'2,5", [-1234.5, 2.5]),
        ("76 °C|-3.5°C|0", [76, -3.5, 0]),
        ("$1,200.50|-$3|($4)", [1200.5, -3, -4]),
        ("92%|7.5 %", [92, 7.5]),
        ("1:30|26:15:00|1 day, 2:00:00|0 days 00:06:00|1.02:00:00", [1.5, 26.25, 26, 0.1, 26]),
        ("PT1H30M|1h 30m|45 min|2 d|90s", [1.5, 1.5, 0.75, 48, 0.025]),
        ("5 m|7 m", [5, 7]),
    ],
)
def test_numbers_of_other_systems(write, cells, values):
    assert read(write, cells.split("|")).readings["X"].tolist() == pytest.approx(values)


@pytest.mark.parametrize("cells", ["5 kW|3 kW|2 MW", "5|3|2k", "5%|3%|0.2", "1:30|2:00|2"])
def test_mixed_units_are_refused(write, cells):
    with pytest.raises(InputError, match=r"(?s)row 4.*in one unit"):
        read(write, cells.split("|"))


def test_a_bound_is_a_state_unless_a_cut_lies_beyond_it(write):
    cells = ["<0.5", "<20", "≤ 19", "30", ">40", ">=90"]
    assert read(write, cells, cut(20, 40)).codes.ravel().tolist() == [0, 0, 0, 1, 2, 2]
    for cell in ("<21", "<=20", ">39"):
        with pytest.raises(InputError, match="more than one state"):
            read(write, [cell, "30"], cut(20, 40))


@pytest.mark.parametrize("cuts", [80, 0.8])
def test_a_percentage_is_the_same_in_a_workbook_and_in_text(write, tmp_path, cuts):
    path = workbook(tmp_path / "a.xlsx", Log=[["X"], [0.92], [0.8], [0.57]])
    book = openpyxl.load_workbook(path)
    for row, shown in zip((2, 3, 4), ("0%", "0.00%", "0.000 %"), strict=True):
        book.active.cell(row, 1).number_format = shown
    book.save(path)
    for table in (data(path, cut(cuts)), read(write, ["92%", "80%", "57%"], cut(cuts))):
        assert table.codes.ravel().tolist() == [1, 1, 0]
        assert any(line.startswith("read as") for line in table.audit.findings())


def test_readings_on_another_scale_than_the_cuts_are_pointed_out(write):
    with pytest.warns(InputWarning, match="all are in one state"):
        read(write, [0.92, 0.57], cut(80))


def test_a_duration_is_the_same_from_every_source(write, tmp_path):
    spans = [timedelta(minutes=20), timedelta(minutes=90), timedelta(hours=50)]
    book = workbook(tmp_path / "a.xlsx", Log=[["X"], *([span] for span in spans)])
    for source in (book, pd.DataFrame({"X": spans}), pl.DataFrame({"X": spans})):
        table = data(source, {"X": "measured"}, durations="minutes")
        assert table.readings["X"].tolist() == [20, 90, 3000]
    with pytest.raises(InputError, match="`durations = minutes`"):
        read(write, ["0:20", "1:30"], cut(30))


@pytest.mark.parametrize(
    "code", ["-9999.00", "-99", "-273.15", "999.9", "850", "32767", "9999-", "1e30"]
)
def test_a_code_among_readings_must_be_explained(write, code):
    cells = [*range(41, 121), *[code] * 20]
    with pytest.raises(InputError, match=r"(?s)row 82.*among readings of 41 to 120") as caught:
        read(write, cells, cut(70))
    value = float(str(caught.value).partition("genuine = [")[2].partition("]")[0])
    for missing in ([value], {"X": [value]}):
        assert read(write, cells, cut(70), missing=missing).audit.columns[0].missing == 20
    assert read(write, cells, cut(70), genuine=[value]).readings["X"][-1] == value


def test_a_code_of_one_column_is_a_reading_in_another(write):
    path = write("a.csv", "A,B\n99,99\n1,98\n")
    table = data(path, {"A": "measured", "B": "measured"}, missing={"A": [99]})
    assert np.isnan(table.readings["A"][0])
    assert table.readings["B"][0] == 99


def test_ordinary_readings_hold_no_code():
    for seed in range(100):
        random = np.random.default_rng(seed)
        size = random.choice([8, 40, 400])
        for sample in (
            random.lognormal(3, 2, size).round(),
            random.normal(0, 3, size).round(),
            random.standard_cauchy(size).round(1).repeat(3),
            np.where(random.random(size) < 0.2, 0, random.normal(450, 5, size).round()),
            random.choice([100.0, 150, 200, 1200], size),
            np.minimum(random.weibull(2, size) * 9000, 8760).round(),
        ):
            assert not sentinels(*np.unique(sample, return_counts=True))


def test_readings_are_coded_by_the_cuts_that_they_meet(write):
    table = read(write, [10, "", 30, 50])
    assert (table.codes == MISSING).all()
    assert (table.audit.missing_share, table.audit.columns[0].extent) == (0.25, (10, 50))
    assert aligned(table, cut(20, 50)).codes.ravel().tolist() == [0, MISSING, 1, 2]
    assert aligned(aligned(table, cut(20)), cut(40)).codes.ravel().tolist() == [0, MISSING, 0, 1]
    assert aligned(table, {"X": Variable("X", UNCUT)}).codes.ravel().tolist() == [0, MISSING, 0, 0]
    discovered = data(write("b.csv", "X\n150\n300\n150\n"))
    assert aligned(discovered, cut(200)).codes.ravel().tolist() == [0, 1, 0]


def test_cases_keep_their_places(write):
    path = write("a.csv", "Unit,Day,X\nb,1,10\n,,\na,2,30\n")
    cases = as_cases(data(path, {"X": "measured"}, group="Unit", time="Day"), cut(20))
    assert cases.codes.ravel().tolist() == [0, MISSING, 1]
    assert cases.assets.tolist() == [1, MISSING, 0]
    np.testing.assert_array_equal(cases.times, [1, np.nan, 2])


def test_a_flag_may_be_recorded_in_other_words_but_not_in_two_ways(write):
    for cells in ("0 1", "N y", "FALSE TRUE"):
        assert read(write, cells.split(), flags("X")).codes.ravel().tolist() == [0, 1]
    with pytest.raises(InputError, match="`1` is no state"):
        read(write, ["no", "1"], flags("X"))
