"""Rows that are no records are left out and named, and no record goes with them."""

# ruff: noqa: E501

import numpy as np
import pytest

from msbnlang.diagnostics import InputError
from msbnlang.model.variable import Variable
from msbnlang.steps.data import data
from tests.records.logs import flags, workbook

TEMP = {"Temp": Variable("Temp", ("normal", "hot"), cuts=(70,))}
VARIABLES = TEMP | flags("Trip")


def read(write, text, variables=VARIABLES, **settings):
    return data(write("a.csv", text.replace(" / ", "\n")), variables, **settings)


@pytest.mark.parametrize(
    ("text", "skipped"),
    [
        ("Day,Temp,Trip / 1,50,no / 2,55,no / January Total,105, / 3,80,yes / Average,61.7, / Max,80,", [4, 6, 7]),
        ("Day,Temp,Trip / 1,50,0 / 2,55,0 / Summe,105,0 / 3,80,1 / Größtwert,80,1 / Streuung,16,1", [4, 6, 7]),
        ("Day,Temp,Trip / 2024-01-01,50,no / 2024-01-02,55,no / 2024-01 Ergebnis,105, / 2024-02-01,80,yes", [4]),
        ("Day,Temp,Trip / 2024-01-01,50,no / 2024-01-02,55,no / Week 1,52.5, / 2024-02-01,80,yes", [4]),
        ("Day,Temp,Trip / 1,50,no / 2,55,no / ,105, / 3,80,yes / ,185,", [4, 6]),
        ("Unit,Temp,Trip / P-1,50,no / P-1,55,no / P-1 合計,105, / P-2,80,yes / 総計,185,", [4, 6]),
        ("Site,Temp,Trip / Nord,50,no / Nord,55,no / Somme,105, / Sud,80,yes", [4]),
        ("Site,Day,Temp,Trip / a,1,50,no / a,2,55,no / a,Subtotal,105, / b,3,80,yes", [4]),
        ("Temp,Trip / 50,no / 55,no / 80,yes / 185,", [5]),
        ("Unit,Day,Temp,Trip / A,1,50,no / A,2,55,no / A Ergebnis,,105, / B,3,80,yes / B Ergebnis,,80,", [4, 6]),
        ("Day,Unit,Temp,Trip / 1,A,50,no / 2,A,55,no / ,A Total,105,0 / 3,B,80,yes / ,Alle,185,1", [4, 6]),
        ("Site,Temp,Trip / North,50,no / South,55,no / East,80,yes / Höchst,80, / Mittel,61.7, / Tiefst,50,", [5, 6, 7]),
        ("Unit,Temp / P-1,50 / P-2,55 / Boiler,80 / Total,185", [5]),
        ("Temp,Trip / TI-101,XA-7 / deg C,state / 50,no / 55,no / 80,yes", [2, 3]),
        ("Day,Temp,Trip / January,, / 1,50,no / 2,55,no / February,, / 3,80,yes", [2, 5]),
        ("Day,Temp,Trip / 1,50,no / # restarted by hand / 2,55,no / 3,80,yes / Total,185", [3, 6]),
        ("Day,Temp,Trip / 1,50,no / 2,55,no / 3,80,yes / END DATA", [5]),
        ("Temp,Trip / 50,no / 55,no / 80,yes / END DATA", [5]),
        ("Temp,Trip / 50,no / 55,no / 80,yes / END DATA,", [5]),
        ("Day,Temp,Trip / TS,degC,flag / ,Avg,Smp / 1,50,no / 2,55,no / 3,80,yes", [2, 3]),
        ("Day,Temp,Trip / ,TI-101,XA-7 / ,°C,- / 1,50,no / 2,55,no / 3,80,yes", [2, 3]),
        ("Day,Temp,Trip / 5s,14n,3s / 1,50,no / 2,55,no / 3,80,yes", [2]),
        ("Day,Temp,Trip / ,-,- / 1,50,no / 2,55,no / 3,80,yes", [2]),
    ],
)  # fmt: skip
def test_only_the_records_are_read(write, tmp_path, text, skipped):
    settings = [{}, {"time": "Day"}] if text.startswith("Day") else [{}]
    book = workbook(tmp_path / "a.xlsx", Log=[line.split(",") for line in text.split(" / ")])
    for each in settings:
        for table in (read(write, text, **each), data(book, VARIABLES, **each)):
            assert table.readings["Temp"].tolist() == [50, 55, 80]
            assert list(table.audit.skipped) == skipped


@pytest.mark.parametrize(
    "text",
    [
        "Unit,Temp / P-1,50 / Boiler,50 / P-2,55 / Spare,80",
        "Unit,Temp,Trip / P-1,50,no / P-2,50,no / P-3,100, / P-4,80,yes",
        "Day,Temp,Trip / 1,50,no / 2,60,no / 3,55, / ,55,no / ?,80,",
        "Day,Temp,Trip / 1,50,no / unknown,60,yes / 3,55,no",
        "Grade,Temp / good,50 / average,60 / poor,55 / average,55",
    ],
)
def test_an_odd_record_is_still_a_record(write, text):
    assert len(read(write, text)) == text.count(" / ")


@pytest.mark.parametrize("key", [lambda n: f"2024-01-{n % 28 + 1:02}", "U{}".format, str, None])
def test_no_record_of_a_log_with_holes_is_lost(write, key):
    for seed in range(20):
        random = np.random.default_rng(seed)
        rows = [[str(random.integers(40, 90)), random.choice(["no", "yes"])] for _ in range(60)]
        rows = [[key(n), *row] if key else row for n, row in enumerate(rows)]
        lines = [",".join(c if random.random() > 0.2 else "" for c in row) for row in rows]
        table = read(write, " / ".join(["Key," * bool(key) + "Temp,Trip", *lines]))
        assert not table.audit.skipped


@pytest.mark.parametrize(
    "text",
    [
        'Temp,Trip,Note / 50,no,leak / 80,yes," / 51,no,ok / 52,no,ok / 81,yes," / 53,no,x',
        'Temp,Note,Trip / 50,leak,no / 80,",yes / 81,",yes / 53,x,no',
        'Temp,Trip,Note / 50,no,leak / 80,yes,"big / 51,no,ok / 81,yes,pipe of 6" / 53,no,x',
    ],
)
def test_a_quote_does_not_swallow_rows(write, text):
    with pytest.raises(InputError, match="quote in row 3 opens a cell that holds the rows"):
        read(write, text)


def test_a_remark_may_run_over_lines(write):
    assert len(read(write, 'Temp,Trip,Note / 80,yes,"leak / seal, ring, and bolt" / 53,no,x')) == 2
