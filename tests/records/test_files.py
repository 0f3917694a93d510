"""Every way of saving the same records gives the same table."""

import gzip
import re
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

from msbnlang import limits
from msbnlang.diagnostics import InputError
from msbnlang.records import as_table
from msbnlang.records.readers import delimited
from msbnlang.steps.data import data
from tests.records.logs import CLEAN, EXPECTED, TYPED, VARIABLES, flags, named, workbook

HEADER, _, BODY = CLEAN.partition("\n")


def each_line(change, text=CLEAN):
    return "".join(change(line, number) + "\n" for number, line in enumerate(text.splitlines()))


def each_cell(change):
    return each_line(lambda line, _: ",".join(map(change, line.split(","))))


LAYOUTS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "title": "Unit 2, maintenance log\n\n" + CLEAN,
    "padded title": "Unit 2 log,,,\nExported:,today,,\n,,,\n" + CLEAN,
    "title that names a variable": "Wear\n" + CLEAN,
    "hint to Excel": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "spaces": each_cell(" {}\u00a0".format),
    "quotes": each_cell('"{}"'.format),
    "spaces and quotes": each_cell(' "{}" '.format),
    "trailing separators": each_line(lambda line, n: line + "," * (n % 3)),
    "offset": each_line(lambda line, _: "," + line),
    "header again": CLEAN.replace("yes,,", f"{HEADER}\nyes,,"),
    "floats": re.sub(r",([123]),", r",\1.0,", CLEAN),
    "decimal commas": re.sub(r",([123]),", r",\1.0,", CLEAN).replace(",", ";").replace(".", ","),
    **{
        f"missing as {marker}": each_cell(lambda cell, marker=marker: cell or marker)
        for marker in ("NA", "n/a", "?", "-", "NaN", "NULL", "None", "#N/A")
    },
}
RESPELLINGS = {
    "upper case": CLEAN.upper(),
    "header as words": CLEAN.replace("BearingTemp", "Bearing temp"),
    "column order": each_line(lambda line, _: ",".join(reversed(line.split(",")))),
    "extra columns": each_line(
        lambda line, n: f'2024-01-0{n},{line},"6"" pipe,\nbent",8" x' if n else f"Day,{line},A,B"
    ),
    "totals": each_line(lambda line, n: f"{n or 'Day'},{line}") + "Total,,7,269.4,\n",
}


@pytest.mark.parametrize("name", [*LAYOUTS, *RESPELLINGS])
@pytest.mark.parametrize("block_bytes", [None, 1, 30])
def test_a_saved_form_reads_as_the_clean_file(write, monkeypatch, name, block_bytes):
    text = (LAYOUTS | RESPELLINGS)[name]
    if block_bytes:
        head = text.lower().index("alarm")
        monkeypatch.setattr(delimited, "_FIRST_BLOCK_BYTES", len(text[:head].encode()))
        monkeypatch.setattr(delimited, "_BLOCK_BYTES", block_bytes)
    assert named(as_table(write("log.csv", text), VARIABLES)) == EXPECTED


@pytest.mark.parametrize("name", LAYOUTS)
def test_the_header_is_found_with_nothing_declared(write, name):
    table, clean = (as_table(write("log.csv", LAYOUTS[key]), {}) for key in (name, "clean"))
    assert table.variables == clean.variables
    assert named(table) == named(clean)


def test_gzip(write):
    assert (
        named(as_table(write("log.CSV.gz", gzip.compress(CLEAN.encode())), VARIABLES)) == EXPECTED
    )


@pytest.mark.parametrize("variables", [VARIABLES, {}])
def test_a_workbook_with_notes_a_title_and_a_margin(tmp_path, variables):
    rows = [[], [None, "Unit 2"], [], *([None, *row] for row in TYPED)]
    path = workbook(tmp_path / "log.xlsx", Notes=[["Read me"], ["Synthetic"]], Log=rows, Spare=[])
    table = as_table(path, variables)
    assert [[wear, stage, alarm] for wear, stage, _, alarm in named(table)] == [
        [wear, stage, alarm] for wear, stage, _, alarm in EXPECTED
    ]


def test_a_workbook_error_has_the_sheet_s_own_row_and_column(tmp_path):
    rows = [[], [], [None, None, "Wear"], [None, None, "no"], [None, None, "maybe"]]
    with pytest.raises(InputError, match=r"log.xlsx:5:3: error: row 5, column `Wear`"):
        as_table(workbook(tmp_path / "log.xlsx", Log=rows), VARIABLES)


def test_a_cell_merged_over_rows_holds_for_each(tmp_path):
    book = openpyxl.Workbook()
    for row in [[], [None, "A", "B"], [None, "yes", "no"], [None, None, "yes"], [None, None, "no"]]:
        book.active.append(row)
    book.active.merge_cells("B3:B4")
    book.save(tmp_path / "log.xlsx")
    table = as_table(tmp_path / "log.xlsx", flags("A", "B"))
    assert named(table) == [["yes", "no"], ["yes", "yes"], [None, "no"]]


def test_two_sheets_that_fit_are_not_guessed_between(tmp_path):
    path = workbook(tmp_path / "log.xlsx", Old=TYPED[:4], New=TYPED)
    with pytest.raises(InputError, match="`Old` and `New`"):
        data(path, VARIABLES)
    assert named(data(path, VARIABLES, sheet="new")) == EXPECTED
    with pytest.raises(InputError, match="did you mean `New`"):
        data(path, VARIABLES, sheet="Nev")


def test_frames_and_parquet(tmp_path):
    polars = pl.DataFrame(TYPED[1:], schema=TYPED[0], orient="row")
    polars.with_columns(Tags=pl.lit([1]), Took=pl.duration(days=1)).write_parquet(
        tmp_path / "a.parquet"
    )
    pandas = pd.DataFrame(TYPED[1:], columns=TYPED[0])
    assert pandas["Stage"].dtype == float
    for source in (
        polars,
        polars.lazy(),
        polars.with_columns(pl.col("Stage").cast(float).fill_null(np.nan)),
        polars.with_columns(pl.col("Wear").cast(pl.Categorical)),
        tmp_path / "a.parquet",
        pandas,
        pandas.astype(object),
        pandas.astype("category"),
        pandas.astype({"BearingTemp": "float32"}),
        pandas.convert_dtypes(),
        pandas.set_index("Wear"),
    ):
        assert named(as_table(source, VARIABLES)) == EXPECTED


def test_nan_and_none_objects_are_holes_even_where_states_have_those_names():
    frame = pd.DataFrame({"Leak": pd.Series(["None", None, np.nan, "nan"], dtype=object)})
    assert named(data(frame, {"Leak": ["None", "nan"]})) == [["None"], [None], [None], ["nan"]]


def test_a_pandas_frame_needs_no_pyarrow_and_a_small_file_no_polars(write):
    script = f"""
import sys
sys.modules["pyarrow"] = sys.modules["polars"] = None
import pandas
from msbnlang.records import as_table
print(as_table(pandas.DataFrame({{"A": ["b", None, "a"]}}), {{}}).codes.ravel().tolist())
print(len(as_table({str(write("log.csv", CLEAN))!r}, {{}})))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "[1, -1, 0]\n5\n", done.stderr


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            CLEAN + "no,1\nno,1,3,true,7\n",
            r"csv:7: .*2 cells, but the header on row 1 has 4 \(and 1",
        ),
        (CLEAN + "no,1,59,5,false\n", r"csv:7: .*5 cells"),
        (CLEAN + 'no,"1,2",false\n', r"csv:7: .*3 cells"),
        (CLEAN + 'no,1,3,"true\nno,1,3,true\n', r"csv:7: .*quote that is never closed"),
        (CLEAN + "yse,1,3,true\nperhaps,1,3,true\n", r"(?s)csv:7:1: .*`yse`.*1 more.*mean `yes`"),
        (CLEAN + "no,0,3,true\n", r"csv:7:2: .*`0` is no state of `Stage`"),
        (CLEAN + "no,1,inf,true\n", r"csv:7:3: .*neither a number nor a state"),
        (CLEAN.replace("Stage", "Wear"), r"csv:1:2: .*duplicate header"),
        (CLEAN.replace("Stage", "WEAR "), r"csv:1:2: .*duplicate header"),
        (CLEAN.encode() + "né,1,3,true\n".encode("cp1252"), r"(?s)csv:7: .*not UTF-8.*CSV UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.encode("utf-16-le"), "not UTF-8"),
        ("", "empty"),
        (HEADER, "no rows"),
        ("A,B\n1,2\n", "no column for any of"),
    ],
)
@pytest.mark.parametrize("in_blocks", [False, True])
def test_faults_are_placed(write, monkeypatch, content, message, in_blocks):
    if in_blocks:
        monkeypatch.setattr(delimited, "_FIRST_BLOCK_BYTES", 1)
        monkeypatch.setattr(delimited, "_BLOCK_BYTES", 25)
    with pytest.raises(InputError, match=message):
        as_table(write("log.csv", content), VARIABLES)


def test_every_faulty_column_is_reported_at_once(write):
    with pytest.raises(InputError) as caught:
        as_table(write("log.csv", CLEAN + "x,x,x,x\n"), VARIABLES)
    assert [fault.span.column for fault in caught.value.diagnostics] == [1, 2, 3, 4]


@pytest.mark.parametrize("name", ["log.xlsx", "log.parquet", "log.csv.gz", "log.xls"])
def test_a_file_that_is_not_what_its_name_says(write, name):
    with pytest.raises(InputError, match="cannot read"):
        as_table(write(name, CLEAN), VARIABLES)


def test_limits_hold_after_unpacking(write, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", limits.Limit(50_000, "bytes"))
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", limits.Limit(50_000, "bytes"))
    packed = write("log.csv.gz", gzip.compress(b"A\n" + b"yes\n" * 50_000))
    book = workbook(tmp_path / "log.xlsx", Log=TYPED)
    with zipfile.ZipFile(book, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding.xml", " " * 100_000)
    for path in (packed, book):
        with pytest.raises(InputError, match="past the limit"):
            as_table(path, flags("A"))


def test_a_cell_in_the_far_corner_is_refused_before_the_sheet_is_unpacked(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "Wear"
    book.save(tmp_path / "log.xlsx")
    with pytest.raises(InputError, match="cells in a sheet"):
        as_table(tmp_path / "log.xlsx", VARIABLES)
