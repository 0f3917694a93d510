"""Our CSV reads back, and no input ends in a traceback."""

import csv
import io
import warnings
from contextlib import suppress

import numpy as np
import polars as pl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from msbnlang import formats
from msbnlang.diagnostics import InputError, Source
from msbnlang.language import load
from msbnlang.language.formatter import format_source
from msbnlang.model.table import Table
from msbnlang.model.variable import Variable
from msbnlang.records import as_table
from msbnlang.records.experts import read_expert
from msbnlang.records.options import Options
from msbnlang.records.readers import delimited
from msbnlang.records.starter import starter_spec
from msbnlang.records.values.cells import cleaned
from msbnlang.steps.data import data
from tests.records.logs import TYPED, VARIABLES, flags, workbook

AWKWARD = ["NA", "None", "?", "-", "", " ", "1", "1.0", "-1", "=1+1", "'=1+1", "@a", "a,b", "a;b"]
AWKWARD += ['"', "a\nb", " a", "a", "A", "Total", "sep=;", "# a", "+x", "\ta"]
WORDS = st.sampled_from(AWKWARD) | st.text("aA1 .,;'\"=-\n\té", max_size=4)
PIECES = st.sampled_from(
    [
        *',,,;\t\n\n\n\r" ',
        "Wear",
        "Stage",
        "BearingTemp",
        "yes",
        "no",
        "1",
        "1,234",
        "1.5",
        "x",
        "from",
        "to",
        "?",
        "2024-01-02",
        "1/2/24",
        "12:30",
        "Total",
        "count",
        "1e999",
        "٣",
        "²",
        "\x01",
    ]
)
SOUP = st.lists(PIECES, max_size=40).map("".join)
GRID = st.integers(1, 4).flatmap(
    lambda width: st.lists(
        st.lists(PIECES | st.just(""), min_size=width, max_size=width), max_size=9
    )
)
FILES = SOUP | GRID.map(lambda rows: "\n".join(";".join(row) for row in rows))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("records")


@pytest.fixture(autouse=True)
def quiet():
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        warnings.simplefilter("ignore", UserWarning)
        yield


def saved(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


@st.composite
def tables(draw):
    names = draw(st.lists(WORDS.filter(str.strip), min_size=1, max_size=3, unique_by=cleaned))
    states = st.lists(WORDS, min_size=1, max_size=4, unique=True)
    variables = {name: Variable(name, tuple(draw(states))) for name in names}
    row = st.tuples(*(st.integers(-1, len(v.states) - 1) for v in variables.values()))
    return Table(variables, np.array(draw(st.lists(row, min_size=1, max_size=6)), np.int16))


@given(tables())
def test_our_csv_reads_back_and_runs_nothing(folder, table):
    content = formats.render(table, "csv", "log")["csv"]
    try:
        again = as_table(saved(folder, "log.csv", content), table.variables)
    except InputError as error:
        # A state over several lines can look exactly like rows with ditto marks.
        assert "ditto mark" in str(error)
        assert any({"\n", "\r"} & {*s} for v in table.variables.values() for s in v.states)
        return
    assert again.codes.tolist() == table.codes.tolist()
    for row in csv.reader(io.StringIO(content.decode(), newline="")):
        for cell in row:
            if cell.lstrip().startswith(("=", "+", "-", "@")):
                assert float(cell) == float(cell)


def test_weights_are_written_and_absent_variables_are_not(folder):
    table = data(saved(folder, "a.csv", "A,N\nyes,3\n,2.5\n"), flags("A", "B"), count="N")
    assert formats.render(table, "csv", "a")["csv"] == b"A,count\nyes,3\nNA,2.5\n"


def test_the_rows_of_a_result():
    class Result:
        kind = "assess"

        def rows(self):
            return [
                {"name": "=a", "rrw": np.inf, "p": -0.5},
                {"name": "b,c", "rrw": None, "p": 1e-12},
            ]

    assert (
        formats.render(Result(), "csv", "r")["csv"] == b'name,rrw,p\n\'=a,inf,-0.5\n"b,c",,1e-12\n'
    )


def outcome(path):
    try:
        sheet = delimited.read_delimited(path, Options(flags("A", "B")))
    except InputError as error:
        return str(error)
    return sheet.rows.tolist(), [[cell.strip() for cell in c.texts[c.index]] for c in sheet.columns]


@given(
    st.lists(st.sampled_from([*'aa ,,"\n\n\r', '"a,"', '""', "a,a\n", "\r\n", "é"]), max_size=25),
    st.integers(1, 20),
)
@example(pieces=[",", "\n", "\n", ",", ","], block_bytes=3)
@example(pieces=["\r", ","], block_bytes=1)
@example(pieces=[",", '"a,"', '"'], block_bytes=1)
@example(pieces=[",", '"a,"', "a", '"a,"'], block_bytes=1)
def test_polars_and_the_csv_module_agree(folder, pieces, block_bytes):
    path = saved(folder, "a.csv", "A,B\n" + "".join(pieces))
    whole = outcome(path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_FIRST_BLOCK_BYTES", 1)
        patch.setattr(delimited, "_BLOCK_BYTES", block_bytes)
        assert outcome(path) == whole


@given(
    FILES, st.sampled_from([VARIABLES, {}]), st.sampled_from(["time", "group", "count", "missing"])
)
def test_any_text_is_read_or_refused(folder, content, variables, setting):
    path = saved(folder, "a.csv", content)
    for settings in ({}, {setting: "x"}):
        with suppress(InputError):
            table = data(path, variables, **settings)
            assert table.codes.shape == (len(table), len(table.variables))
    with suppress(InputError):
        assert (
            set(sum(read_expert(path, "e", variables).arcs, ())) <= set(variables) or not variables
        )


@given(FILES)
def test_a_starter_spec_checks_and_is_stable(folder, content):
    try:
        text = starter_spec([saved(folder, "a.csv", content)], folder / "a.msbn")
    except InputError:
        return
    text = format_source(Source(folder / "a.msbn", text))
    assert format_source(Source(folder / "a.msbn", text)) == text
    assert not load(saved(folder, "a.msbn", text)).diagnostics


@given(
    st.lists(
        st.sampled_from(
            [*'{}[]=,;:"<> \n', "->", "--", "Wear", "Stage", "edge", "label", "dir", "subgraph"]
        ),
        max_size=15,
    )
)
def test_any_dot_is_read_or_refused(folder, pieces):
    with suppress(InputError):
        path = saved(folder, "a.dot", f"digraph {{ {' '.join(pieces)} }}")
        assert set(sum(read_expert(path, "e", VARIABLES).arcs, ())) <= {"Wear", "Stage"}


@pytest.fixture(scope="module")
def binaries(folder):
    pl.DataFrame(TYPED[1:], schema=TYPED[0], orient="row").write_parquet(folder / "b.parquet")
    workbook(folder / "b.xlsx", Log=TYPED)
    return {kind: (folder / f"b.{kind}").read_bytes() for kind in ("parquet", "xlsx")}


@given(st.sampled_from(["parquet", "xlsx"]), st.integers(0, 10**6), st.integers(0, 255))
def test_a_damaged_binary_is_read_or_refused(folder, binaries, kind, place, byte):
    content = bytearray(binaries[kind])
    content[place % len(content)] = byte
    with suppress(InputError):
        assert list(
            as_table(saved(folder, f"c.{kind}", bytes(content)), VARIABLES).variables
        ) == list(VARIABLES)


def test_a_first_row_of_declared_states_is_no_row_of_units(folder):
    path = saved(folder, "a.csv", "A,B\nNA,NA\n1,1\n")
    assert data(path, {"A": ["NA", "1"], "B": ["NA", "1"]}).codes.tolist() == [[0, 0], [1, 1]]
