"""With no variables declared, and `msbnc init`."""

import json
import random
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

from msbnlang.diagnostics import InputError, InputWarning, Source
from msbnlang.language import load
from msbnlang.language.formatter import format_source
from msbnlang.records.starter import starter_spec
from msbnlang.steps.data import data
from tests.records.logs import TYPED, named, workbook

MESSY = [
    ["Date", "WO no", "Remarks", "Oil temp (°C)", "Wear", "Unit trip", "Site", "Spare"],
    *(
        [f"{n % 28 + 1} Feb 2024", 5000 + 7 * n, f"seen by shift {n}", f"{50 + n * 0.37:.2f}",
         ("no", "yes")[n % 2], "x" * (n % 6 == 1), "North", ""]
        for n in range(60)
    ),
]  # fmt: skip


def text(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def msbnc(*arguments):
    command = [sys.executable, "-c", "from msbnlang.cli import main; main()", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("cells", "states"),
    [
        ("yes no Yes yes NO no", "no yes"),
        ("10 9 1.0 -2 1 1E+01 #DIV/0!", "-2 1 9 10"),
        ("high low medium n/a", "low medium high"),
        ("s10 s2 b", "b s2 s10"),
        ("None Mild Severe", "None Mild Severe"),
        ("None 1 2", "1 2"),
        ("FALSE FALSE", "FALSE TRUE"),
        ("007 010", "007 010"),
        ("+ - ?", "+ -"),
        ("a b -", "a b"),
        ("[a] [b]", "[a] [b]"),
        ("1 2 " * 20 + "3+", "1 2 3+"),
        ("no yes " * 20 + "maybe", "no yes maybe"),
        ("normal " * 20 + "abnormal", "normal abnormal"),
    ],
)
def test_states_do_not_depend_on_the_order_of_rows(write, cells, states):
    cells = cells.split()
    for seed in range(5):
        random.Random(seed).shuffle(cells)
        table = data(write("a.csv", "\n".join(["Thing", *cells])))
        assert table.variables["Thing"].states == tuple(states.split())


@pytest.mark.parametrize(
    ("usual", "slip"), [("1 2", "about 2"), ("no yes", "yess"), ("low high", "hihg")]
)
def test_a_slip_does_not_become_a_state(write, tmp_path, usual, slip):
    path = write("a.csv", "\n".join(["Thing", *usual.split() * 20, slip]))
    with pytest.raises(InputError, match=f"row 42, column `Thing`: `{slip}` seems a slip"):
        data(path)
    assert data(path, missing=[slip]).variables["Thing"].states == tuple(usual.split())
    assert f'missing = ["{slip}"]' in starter_spec([path], tmp_path / "a.msbn")


def test_whole_numbers_that_seldom_repeat_are_measurements(write):
    with pytest.raises(InputError, match="measurements"):
        data(write("a.csv", text([["Load"], *([n * n] for n in range(15))])))


def test_a_title_may_be_as_wide_as_the_table(write):
    table = data(write("a.csv", "Unit 2, daily log\nWear,Trip\n" + "no,yes\nyes,no\n" * 5))
    assert (list(table.variables), len(table)) == (["Wear", "Trip"], 10)


def test_none_is_a_hole_when_listed(write):
    table = data(write("a.csv", "Leak\nNone\nslow\nfast\n"), missing=["None"])
    assert table.variables["Leak"].states == ("fast", "slow")


def test_measurements_are_refused_with_the_line_to_write(write):
    with pytest.raises(InputError, match=r'var "Oil temp \(°C\)": measured'):
        data(write("a.csv", text(MESSY)))


def test_identifiers_and_text_are_left_out_by_name(write):
    with pytest.warns(InputWarning, match="`WO no` and `Remarks`"):
        table = data(write("a.csv", text(row[:3] + row[4:] for row in MESSY)))
    assert list(table.variables) == ["Wear", "Unit trip", "Site"]
    assert list(table.audit.ignored) == ["Date", "WO no", "Remarks", "Spare"]


def test_a_file_with_no_header_is_refused(write):
    with pytest.raises(InputError, match="header is missing"):
        data(write("a.csv", "no,low\nyes,low\nno,high\n"))


def test_init_goes_from_a_spreadsheet_to_a_diagram_in_two_commands(write):
    log = write("my log.csv", "Unit 2\n\n" + text(MESSY, ";").replace(".", ","))
    assert msbnc("init", log).returncode == 0
    spec = log.with_suffix(".msbn")
    written = spec.read_text("utf-8")
    assert format_source(Source(spec, written)) == written
    for line in (
        'var "Oil temp (°C)": measured',
        "WO no: identifiers",
        "Remarks: free text",
        "Site: it never varies",
        'time = "Date"',
        'blank = {"Unit trip": no}',
    ):
        assert line in written
    done = msbnc("run", spec)
    assert done.returncode == 0, done.stderr
    assert "Wear" in (log.parent / "out/fitted.svg").read_text("utf-8")
    assert json.loads((log.parent / "out/fitted.json").read_bytes())["learning"]["rows"] == 60


def test_init_takes_serial_dates_and_words_among_measurements(write, tmp_path):
    rows = [["Date", "Load"], *([45300 + day, day / 3] for day in range(30)), [45330, "off"]]
    written = starter_spec([write("a.csv", text(rows))], tmp_path / "a.msbn")
    assert 'time = "Date"' in written
    assert 'missing = ["off"]' in written


def test_init_never_overwrites(write):
    log, spec = write("log.csv", text(MESSY)), write("log.msbn", "# mine")
    for arguments in ((), ("--out", log)):
        done = msbnc("init", log, *arguments)
        assert (done.returncode, "--out" in done.stderr) == (1, True)
    assert (spec.read_text(), log.read_text("utf-8")) == ("# mine", text(MESSY))


def test_the_commented_examples_are_valid(write, tmp_path):
    path = workbook(tmp_path / "log.xlsx", Old=TYPED, New=MESSY)
    written = starter_spec([path], tmp_path / "specs/a.msbn")
    for word in ("expert", "constraints", "assess", "emit"):
        written = written.replace(f"# {word} ", f"{word} ")
    assert 'sheet = "New"' in written
    spec = load(write("specs/a.msbn", written))
    assert not spec.diagnostics
    assert spec.steps[-1].settings["failure"] == {"Unit trip": "x"}


@pytest.mark.parametrize(
    ("cells", "states"),
    [
        ("AA Aa aa Aa", "AA Aa aa"),
        ("AaBb aabb AABb", "AABb AaBb aabb"),
        ("yes yES YES yes", "no yes"),
        ("x X x", "no x"),
        ("a A a b B b", "a b"),
        ("dry Dry DRY dry wet", "dry wet"),
        ("North NORTH North", "North"),
        ("ShutDown shutdown shutdown running", "running shutdown"),
        ("AA aa AA BB", "AA BB"),
    ],
)
def test_letter_case_is_sloppiness_in_words_and_meaning_in_genotypes(write, cells, states):
    table = data(write("a.csv", "\n".join(["Thing", *cells.split()])))
    assert table.variables["Thing"].states == tuple(states.split())
    assert len(np.unique(table.codes)) >= len(states.split()) - ("no" in states.split())


@pytest.mark.parametrize("states", ["MW mW", "kW MW mW", "A a", "AA Aa BB"])
def test_letter_case_that_may_have_a_meaning_is_not_guessed(write, tmp_path, states):
    path = write("a.csv", "\n".join(["Thing", *states.split() * 3]))
    line = f"var Thing: {{{', '.join(states.split())}}}"
    with pytest.raises(InputError, match=f"(?s)only in letter case.*{line}"):
        data(path)
    assert f"list just one.\n{line}" in starter_spec([path], tmp_path / "a.msbn")
    assert named(data(path, {"Thing": states.split()})) == [[state] for state in states.split()] * 3


def test_version_numbers_are_not_merged_but_sloppy_decimals_are(write):
    path = write("a.csv", "\n".join(["Firmware", *["1.1", "1.9", "1.10"] * 3]))
    with pytest.raises(InputError, match=r"differs from `1\.10` only in spelling"):
        data(path)
    assert data(path, {"Firmware": ["1.1", "1.9", "1.10"]}).codes[:3, 0].tolist() == [0, 1, 2]
    sloppy = write("b.csv", "\n".join(["Gap", *["1.1", "1.5", "1.10", "1.50"] * 3]))
    assert data(sloppy).variables["Gap"].states == ("1.1", "1.5")


def test_categories_are_kept_as_they_are(tmp_path):
    categories, cells = ["mW", "kW", "MW", "None", "?"], ["MW", "mW", None, "?"]
    polars = pl.DataFrame({"Unit": pl.Series(cells, dtype=pl.Enum(categories))})
    polars.write_parquet(tmp_path / "a.parquet")
    pandas = pd.DataFrame({"Unit": pd.Categorical(cells, categories)})
    for source in (polars, pandas, tmp_path / "a.parquet"):
        table = data(source)
        assert table.variables["Unit"].states == ("mW", "kW", "MW", "None")
        assert named(table) == [["MW"], ["mW"], [None], [None]]
    assert data(polars.cast(pl.Categorical)).variables["Unit"].states == ("MW", "mW")


def test_categories_are_states_however_seldom_they_repeat():
    frame = pd.DataFrame({"Bin": pd.cut(range(30), 25), "Load": pd.Categorical(np.arange(30) / 8)})
    table = data(frame)
    assert table.variables["Bin"].states == tuple(map(str, frame["Bin"].cat.categories))
    assert table.codes.T.tolist() == [frame[name].cat.codes.tolist() for name in frame]


@pytest.mark.parametrize("variables", [None, {"Wear": ["no", "yes"]}])
def test_notes_below_the_table_are_no_records(write, tmp_path, variables):
    rows = [["Wear", "Hours"], ["no", 1], ["yes", 2], ["Total", 3], ["", ""]]
    rows += [["Exported on 2 May", ""], ["", "Source: unit log"]]
    for path in (write("a.csv", text(rows)), workbook(tmp_path / "a.xlsx", Log=rows)):
        table = data(path, variables)
        assert [row[0] for row in named(table)] == ["no", "yes"]
        assert table.audit.skipped == {4: "totals", 6: "a note", 7: "a note"}


def test_a_last_record_with_a_hole_is_no_note(write):
    assert len(data(write("a.csv", "Leak,Trip\nslow,no\nfast,no\nvery fast,\n"))) == 3


@pytest.mark.parametrize("other", ["Y", "1", "TRUE"])
def test_a_second_way_to_say_yes_is_no_third_state(write, other):
    with pytest.raises(InputError, match=f"`{other}` seems a slip among `no` and `yes`"):
        data(write("a.csv", "\n".join(["Trip", *["no", "yes", "no", other] * 10])))
