"""`keep`, `header`, `tags`, `encoding`, and the columns that a history asks for."""

import numpy as np
import pytest

import msbnlang
from msbnlang.diagnostics import InputError, InputWarning
from msbnlang.steps.data import data
from tests.records.logs import CLEAN, EXPECTED, TYPED, VARIABLES, flags, named, workbook

MEASURED = {"Temp": "measured", "Flow": "measured"}


def test_keep(write):
    path = write("a.csv", "Type,Size,Trip\nMAIN,1,no\nservice,1,odd\nmain ,2.0,yes\nvalve,2,no\n")
    table = data(path, flags("Trip"), keep={"TYPE": "Main"})
    assert (named(table), table.audit.unkept) == ([["no"], ["yes"]], 2)
    assert len(data(path, flags("Trip"), keep={"Type": ["MAIN", "valve"], "Size": 2})) == 2
    with pytest.raises(InputError, match=r"did you mean `(?i:main)`"):
        data(path, flags("Trip"), keep={"Type": "MAINS"})
    with pytest.warns(InputWarning, match="`valves`"):
        data(path, flags("Trip"), keep={"Type": ["MAIN", "valves"]})


def test_header(write, tmp_path):
    body = CLEAN.partition("\n")[2]
    for source in (
        write("a.csv", body),
        write("b.csv", "Unit 2\n\n" + body.replace(",", ";")),
        write("c.csv", CLEAN),
        workbook(tmp_path / "a.xlsx", Log=TYPED[1:]),
    ):
        assert named(data(source, VARIABLES, header=TYPED[0])) == EXPECTED
    with pytest.raises(InputError, match="3 names, but the rows have 4 cells"):
        data(write("a.csv", body), VARIABLES, header=TYPED[0][:3])


@pytest.mark.parametrize("variables", [None, MEASURED])
def test_a_first_row_of_numbers_is_no_header(write, variables):
    with pytest.raises(InputError, match=r"(?s)header is missing.*`header = \[Column1, Column2"):
        data(write("a.txt", "3.5\t100\t0\n4.5\t90\t1\n5.5\t80\t2\n"), variables)


def test_columns_apart_by_spaces(write):
    path = write(
        "a.txt", 'Unit 2 log\n  Temp   Flow Note\n  50.5\t 3 a \n 7  -  "b c"\n' + "1 2 c\n" * 3
    )
    table = data(path, MEASURED)
    np.testing.assert_array_equal(table.readings["Flow"], [3, np.nan, 2, 2, 2])
    assert table.readings["Temp"][:2].tolist() == [50.5, 7]


LONG = """\
Unit,Time,Tag,Value,Quality
a,2024-01-02,TEMP,50,good
a,2024-01-02,FI-7,3,good
b,2024-01-02,temp,60,good
a,2024-01-01,FI-7,4,fair
a,2024-01-01,FI-7,5,good
a,2024-01-01,Mode,auto,good
"""


def test_a_long_table_turns_wide_and_loses_no_reading(write):
    settings = {"tags": "Tag", "values": "Value", "time": "Time", "group": "Unit"}
    table = data(write("a.csv", LONG), MEASURED, columns={"Flow": "FI-7"}, **settings)
    np.testing.assert_array_equal(table.readings["Temp"], [50, 60, np.nan, np.nan])
    np.testing.assert_array_equal(table.readings["Flow"], [3, np.nan, 4, 5])
    assert table.assets.tolist() == [0, 1, 0, 0]
    assert [time.day for time in table.times.tolist()] == [2, 2, 1, 1]
    assert list(table.audit.ignored) == ["Mode"]
    with pytest.raises(InputError, match=r"csv:3:4: .*column `FI-7`: `off` is no number"):
        data(write("a.csv", LONG.replace(",3,", ",off,")), {"FI-7": "measured"}, **settings)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_the_message_gives_the_encoding_line(write, encoding):
    path = write("a.csv", "Temp °C,Trip\n50,no\n".encode(encoding))
    with pytest.raises(InputError, match=f'`encoding = "{encoding}"`'):
        data(path, {"Temp °C": "measured"})
    assert data(path, {"Temp °C": "measured"}, encoding=encoding).readings["Temp °C"] == [50]


def test_a_stray_byte_matters_only_where_it_is_read(write):
    path = write("a.csv", "Note °,Trip\n50°,no\n".encode("cp1252"))
    assert named(data(path, flags("Trip"))) == [["no"]]
    for encoding, message in (("rot13", "unknown encoding"), ("ascii", "not ascii text")):
        with pytest.raises(InputError, match=message):
            data(path, flags("Trip"), encoding=encoding)


def test_two_instruments_are_not_one(write):
    table = data(
        write("a.csv", "TT21-4,TT 3_1\n5,6\n"), {"TT2-14": "measured", "TT3-1": "measured"}
    )
    assert table.recorded == ["TT3-1"]


def test_other_columns_stay_in_line_with_the_table(write):
    text = "Id,Laid,Year,Serial,Hours\na,1/31/65,1965,23773,5\n,,,,\nb,,2001,36892,x\n"
    origin = data(write("a.csv", text), flags("Break"), group="Id").origin
    assert origin.dates("laid").astype("M8[D]").astype(str).tolist() == ["1965-01-31", "NaT"]
    assert origin.dates("Year").astype("M8[D]").astype(str).tolist() == ["1965-01-01", "2001-01-01"]
    assert str(origin.take(np.array([0])).dates("Serial")[0]).startswith("1965-01-31T00")
    with pytest.raises(InputError, match="row 4, column `Hours`"):
        origin.numbers("Hours")


def test_what_a_history_makes_is_not_read_from_its_files(write):
    write("pipes.csv", "Id,Laid,Age\na,2000-01-01,old\n")
    write("log.csv", "Id,Day,Break\na,2003-05-01,burst\n")
    spec = """var Break: {no, yes} var Age: measured
        data pipes from "pipes.csv" { group = Id }
        data log from "log.csv" { group = Id time = Day }
        history h { assets = pipes installed = Laid age = Age events = {Break: log}
            every = "1 year" start = "2002-01-01" end = "2004-01-01" }"""
    results = msbnlang.run(write("a.msbn", spec))
    assert results["h"].readings["Age"] == pytest.approx([2, 3], abs=0.01)
    assert not any("no column" in line for line in results["log"].audit.findings())
