"""What cells mean: states, holes, numbers, blanks and counts."""

from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pytest

import msbnlang
from msbnlang.diagnostics import InputError, InputWarning
from msbnlang.model.alignment import aligned, as_cases, for_learning
from msbnlang.model.table import MISSING, Table
from msbnlang.model.variable import Variable
from msbnlang.records.columns import as_texts
from msbnlang.records.values.numbers import Numbers, both_readings
from msbnlang.steps.data import data
from tests.records.logs import flags, named, workbook

LOAD = {"Load": Variable("Load", ("low", "mid", "high"), cuts=(60, 1000))}


def column(table):
    return [row[0] for row in named(table)]


def rows(header, **counts):
    return header + "\n" + "".join(f"{row}\n" * count for row, count in counts.items())


def run(write, spec, log):
    write("log.csv", log)
    return msbnlang.run(write("unit.msbn", "states Flag {no, yes}\n" + spec))


def test_a_declared_state_wins_over_a_missing_marker(write):
    path = write("log.csv", "Leak\nNone\nna\n?\nunread\nnull\n")
    table = data(path, {"Leak": ["None", "NA", "unread"]}, missing=["unread"])
    assert column(table) == ["None", "NA", None, "unread", None]
    assert table.audit.markers == ("?", "null")


def test_states_that_differ_only_in_case_are_never_guessed(write):
    states = {"Unit": ["mw", "MW"]}
    assert column(data(write("a.csv", "Unit\nMW\n mw\n"), states)) == ["MW", "mw"]
    with pytest.raises(InputError, match="`Mw` is no state"):
        data(write("a.csv", "Unit\nMw\n"), states)


def test_unicode_forms_match(write):
    assert column(data(write("a.csv", "E\u0301tat\nuse\u0301\n"), {"État": ["usé"]})) == ["usé"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("-5|59.99|60|1e3|mid|+.5|−70", "low low mid high mid low low"),
        ("59,9|60,0|1.234,5|1 234,5|1.000", "low mid high high high"),
        ("1,234.5|1,000|59.999", "high high low"),
        ("59,999|60,001", "low mid"),
        ("59.999|60.001", "low mid"),
    ],
)
def test_measurements_fall_by_the_cuts(write, cells, expected):
    path = write("log.csv", "Load;Note\n" + "".join(f"{cell};a\n" for cell in cells.split("|")))
    assert column(data(path, LOAD)) == expected.split()


@pytest.mark.parametrize(("cell", "thousands"), [("1.234", "comma"), ("1,234", "point")])
def test_a_mark_that_could_be_either_is_named(write, cell, thousands):
    path = write("log.csv", f"Load;Note\n850;a\n{cell};a\n")
    with pytest.raises(InputError, match=r"(?s)csv:3:1.*decimal = point"):
        data(path, LOAD)
    assert column(data(path, LOAD, decimal=thousands)) == ["mid", "high"]


def test_a_sentinel_is_missing_before_it_is_a_measurement(write):
    assert column(data(write("a.csv", "Load\n-999.0\n3\n"), LOAD, missing=[-999])) == [None, "low"]


def test_numbered_states_with_cuts(write):
    stage = {"Stage": Variable("Stage", ("1", "2"), cuts=(10,))}
    assert column(data(write("a.csv", "Stage\n2\n15\n"), stage)) == ["1", "2"]
    assert column(data(write("a.csv", "Stage\n2\n1\n"), stage)) == ["2", "1"]


def test_columns_renames_and_swaps(write):
    path = write("a.csv", "A,B,Unit trip\nyes,no,yes\n")
    table = data(path, flags("A", "B", "Trip"), columns={"A": "B", "B": "A", "Trip": "unit trip"})
    assert named(table) == [["no", "yes", "yes"]]
    assert list(data(path, columns={"Trip": "Unit trip"}).variables) == ["A", "B", "Trip"]
    with pytest.raises(InputError, match="did you mean `Unit trip`"):
        data(path, flags("Trip"), columns={"Trip": "Unit trp"})


def test_a_tick_sheet_is_refused_for_learning_only_until_blanks_are_explained(write):
    path, variables = write("a.csv", "Wear,Trip\nno,\nyes,yes\nno,?\n"), flags("Wear", "Trip")
    table = data(path, variables)
    assert len(as_cases(table, variables)) == 3
    assert len(for_learning(table, flags("Wear"))) == 3
    with pytest.raises(InputError, match=r"blank = \{Trip: no\}"):
        for_learning(table, variables)
    for meaning, expected in [("no", ["no", "yes", None]), ("?", [None, "yes", None])]:
        for declared in (variables, None):
            table = for_learning(data(path, declared, blank={"Trip": meaning}), variables)
            assert [trip for _, trip in named(table)] == expected


def test_an_empty_row_of_a_bare_tick_sheet_is_a_record(write):
    path, variables = write("a.csv", "A,B\nyes,\n,\nyes,yes\n"), flags("A", "B")
    table = data(path, variables, blank={"A": "no", "B": "no"})
    assert named(table) == [["yes", "no"], ["no", "no"], ["yes", "yes"]]
    assert set(data(path, variables).audit.tick_sheets) == {"A", "B"}


def test_a_column_of_no_with_holes_is_no_tick_sheet(write):
    assert not data(write("a.csv", "A,B\nno,no\n,yes\n"), flags("A", "B")).audit.tick_sheets


def test_a_lacking_column_matters_only_to_learning(write):
    variables = flags("Wear", "Trip")
    table = data(write("a.csv", "Wear,Tripped\nno,no\n,\nyes,no\n"), variables)
    assert named(as_cases(table, variables)) == [["no", None], [None, None], ["yes", None]]
    with pytest.raises(InputError, match=r'(?s)no column for `Trip`.*\{Trip: "Tripped"\}'):
        for_learning(table, variables)
    hidden = variables | {"Trip": Variable("Trip", ("no", "yes"), hidden=True)}
    assert named(for_learning(table, hidden)) == [["no", None], ["yes", None]]


def test_aligning_goes_by_name_never_by_position():
    theirs = {"b": Variable("b", ("YES", "NO", "odd")), "A": Variable("A", ("yes", "no"))}
    table = Table(theirs, np.array([[0, 1], [1, MISSING]], np.int16))
    assert named(aligned(table, flags("A", "C", "B"))) == [["no", None, "yes"], [None, None, "no"]]
    with pytest.raises(InputError, match="`odd`"):
        aligned(Table(theirs, np.array([[2, 0]], np.int16)), flags("B"))


def test_counts_weight_the_rows(write):
    path = write("a.csv", "Trip,Count\nno,30\nyes,10\n")
    table = data(path, flags("Trip"), count="count")
    assert (table.weights.tolist(), table.audit.rows) == ([30, 10], 40)
    assert table.audit.columns[0].counts == {"no": 30, "yes": 10}
    with pytest.warns(InputWarning, match='count = "Count"'):
        data(path, flags("Trip"))
    for bad in ("-1", "", "many"):
        with pytest.raises(InputError, match=r"csv:2:2.*is not a count"):
            data(write("a.csv", f"Trip,N\nno,{bad}\n"), flags("Trip"), count="N")


def test_a_state_that_the_data_never_shows_stays(write):
    counts = {"low,no": 450, "low,yes": 50, "mid,no": 200, "mid,yes": 300}
    spec = """var Level: {low, mid, high} var Trip: Flag network s { Level -> Trip }
        data log from "log.csv" fit f { network = s data = log }"""
    results = run(write, spec, rows("Level,Trip", **counts))
    trip = results["f"].nodes["Trip"]
    assert trip.table == pytest.approx(np.array([[0.9, 0.1], [0.4, 0.6], [0.65, 0.35]]), abs=0.01)
    assert trip.support[2] == 0
    assert results["log"].audit.unseen == ["Level = high"]


def test_a_blank_does_not_turn_whole_numbers_into_other_states(write, tmp_path):
    counts = {"1.0,no": 500, "2.0,no": 300, "3.0,yes": 200, ",no": 100}
    path = write("log.csv", rows("Stage,Trip", **counts))
    frame = pd.read_csv(path)
    cells = [list(frame), *frame.astype(object).where(frame.notna(), None).values.tolist()]
    for source in (path, frame, workbook(tmp_path / "log.xlsx", Log=cells)):
        for declared in ({"Stage": [1, 2, 3]}, None):
            stage = data(source, declared).audit.columns[0]
            assert (stage.counts, stage.missing) == ({"1": 500, "2": 300, "3": 200}, 100)


def test_rows_with_a_gap_all_count(write):
    counts = {"no,no": 400, "yes,no": 100, "no,yes": 50, "yes,yes": 150, ",yes": 300}
    spec = """var Wear, Trip: Flag network s { Wear -> Trip }
        data log from "log.csv" fit f { network = s data = log }"""
    nodes = run(write, spec, rows("Wear,Trip", **counts))["f"].nodes
    assert nodes["Wear"].table[0, 1] == pytest.approx(0.475, abs=0.01)
    assert nodes["Trip"].table[:, 1] == pytest.approx([0.238, 0.789], abs=0.01)


def test_an_imported_network_brings_the_variables_of_its_columns(write):
    write(
        "n.bif",
        """network n {} variable Gear { type discrete [3] { top, None, low }; }
        variable Slip { type discrete [2] { yes, no }; }
        probability (Gear) { table 0.5, 0.3, 0.2; }
        probability (Slip | Gear) { (top) 0.1, 0.9; (None) 0.4, 0.6; (low) 0.8, 0.2; }""",
    )
    spec = """network n from "n.bif" data log from "log.csv"
        query q { network = n cases = log targets = [Slip] }"""
    answer = run(write, spec, "gear,Load\nNone,1\n,\nLOW,2\n")["q"]
    assert [case.marginals["Slip"]["yes"] for case in answer.cases] == pytest.approx(
        [0.4, 0.33, 0.8]
    )


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("blank = {Trip: noo}", "did you mean `no`"),
        ("blank = {Trpi: no}", "did you mean `Trip`"),
        ('columns = {Trpi: "A"}', "did you mean `Trip`"),
        ("tags = A time = B", "go together"),
    ],
)
def test_settings_are_checked_before_the_file_is_read(write, setting, message):
    with pytest.raises(InputError, match=message):
        run(write, f'var Trip: Flag data log from "log.csv" {{ {setting} }}', "")


@pytest.mark.parametrize("step", ["learn l { data = log }", "fit f { network = s data = log }"])
@pytest.mark.parametrize(
    ("log", "message"), [("A,B\nno,yes\nyes,\n", "only `yes` and blanks"), ("A\nno\n", "no column")]
)
def test_learning_steps_refuse_what_cases_accept(write, step, log, message):
    spec = 'var A, B: Flag network s { A -> B } data log from "log.csv" '
    with pytest.raises(InputError, match=message):
        run(write, spec + step, log)


@pytest.mark.parametrize(
    ("states", "cell", "decimal", "state"),
    [
        ([1, 2], "1,000", None, "1"),
        ([500, 1000], "1,000", None, "1000"),
        ([500, 1000], "1.000", None, "1000"),
        ([1, 1000], "1.000", None, "1"),
        ([1, 1000], "1.000", "comma", "1000"),
        ([1, 1000], "1,000", "point", "1000"),
        ([1, "1,000"], "1,000", None, "1,000"),
    ],
)
def test_a_numbered_state_may_have_a_mark_between_thousands(write, states, cell, decimal, state):
    path = write("a.csv", f"Size;Trip\n{cell};no\n")
    assert column(data(path, {"Size": states}, decimal=decimal)) == [state]


def test_a_thousand_is_never_taken_for_one(write):
    path = write("a.csv", 'Size\n1\n"1,000"\n')
    with pytest.raises(InputError, match="`decimal = point` or `decimal = comma`"):
        data(path, {"Size": [1, 1000]})
    assert column(data(path)) == ["1", "1,000"]


def test_a_marker_with_a_mark_between_thousands_is_no_measurement(write):
    path = write("a.csv", 'Load\n70.5\n"-9,999"\n')
    assert column(data(path, LOAD, missing=["-9,999"])) == ["mid", None]


def test_dashes_are_the_blanks_of_a_tick_sheet_that_has_no_others(write):
    path = write("a.csv", "Trip,Wear\nyes,no\n-,yes\n-,no\n")
    with pytest.raises(InputError, match="learned as certain"):
        for_learning(data(path, flags("Trip")), flags("Trip"))
    assert column(data(path, flags("Trip"), blank={"Trip": "no"})) == ["yes", "no", "no"]


@pytest.mark.parametrize("units", ["kW,", "°C,-", "m3/h,(yes/no)", "[µm],"])
def test_a_row_of_units_is_left_out(write, units):
    table = data(write("a.csv", f"Load,Trip\n{units}\n50,no\n70,yes\n"), LOAD | flags("Trip"))
    assert named(table) == [["low", "no"], ["mid", "yes"]]
    assert table.audit.skipped == {2: "units"}


@pytest.mark.parametrize("first", ["kW,no", "hihg,", ",m", "5O,"])
def test_a_faulty_first_record_is_no_row_of_units(write, first):
    with pytest.raises(InputError, match="row 2"):
        data(write("a.csv", f"Load,Trip\n{first}\n50,no\n70,yes\n"), LOAD | flags("Trip"))


def test_a_column_of_numbers_reads_as_each_does_alone():
    texts = ["".join(text) for size in range(8) for text in product("-.,07", repeat=size)]
    numbers = Numbers.of(as_texts(texts))
    together = np.column_stack([numbers.point, numbers.comma])
    np.testing.assert_array_equal(together, [both_readings(text) for text in texts])


def test_a_typed_number_has_no_mark_between_thousands(tmp_path):
    book = workbook(tmp_path / "a.xlsx", Log=[["Load"], [61.125], ["50,5"], ["1.500"]])
    with pytest.raises(InputError, match=r"`1\.500` could have a decimal mark"):
        data(book, LOAD)
    assert column(data(book, LOAD, decimal="comma")) == ["mid", "low", "high"]
    for library in (pd, pl):
        frame = library.DataFrame({"Load": [61.125]})
        assert column(data(frame, LOAD, decimal="comma")) == ["mid"]
        assert column(data(frame)) == ["61.125"]
