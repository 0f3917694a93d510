"""Formulas in workbooks, as spreadsheets and as scripts save them."""

import re
import zipfile

import pytest

from msbnlang.diagnostics import InputError
from msbnlang.records.experts import read_expert
from msbnlang.records.starter import starter_spec
from msbnlang.steps.data import data
from tests.records.logs import flags, named, workbook

FORMULA = '=IF(A2="yes","yes","no")'
LOG = [["Wear", "Trip"], ["no", "no"], ["yes", FORMULA], ["no", "yes"]]


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, xml in parts.items():
            archive.writestr(name, change(xml) if "worksheets/" in name else xml)
    return path


def with_cell(tmp_path, cell):
    path = workbook(tmp_path / "log.xlsx", Notes=[["Read me"]], Log=LOG)
    return rewritten(path, lambda xml: re.sub('<c r="B3".*?</c>', cell, xml))


@pytest.mark.parametrize("variables", [flags("Wear", "Trip"), None])
@pytest.mark.parametrize(
    "cell",
    [
        '<c r="B3"><f>A3</f><v></v></c>',
        '<c r="B3"><f>A3</f><v /></c>',
        '<c r="B3" t="str"><f>A3</f></c>',
        '<c r="B3"><f>A3</f><v>0</v></c>',
        '<c>\n  <f t="shared" si="0"/>\n</c>',
    ],
)
def test_a_formula_with_no_value_is_refused_at_its_cell(tmp_path, cell, variables):
    with pytest.raises(InputError, match=r"xlsx:3:2: error: cell B3 of sheet `Log`.*no saved"):
        data(with_cell(tmp_path, cell), variables)


@pytest.mark.parametrize(("value", "state"), [("<v>yes</v>", "yes"), ("<v></v>", None)])
def test_a_saved_value_is_read(tmp_path, value, state):
    path = with_cell(tmp_path, f'<c r="B3" t="str"><f>A3</f>{value}</c>')
    assert named(data(path))[1] == ["yes", state]


def test_elements_may_carry_a_prefix(tmp_path):
    def prefixed(xml):
        return re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x=")

    with pytest.raises(InputError, match="cell B3"):
        data(rewritten(workbook(tmp_path / "log.xlsx", Log=LOG), prefixed))


@pytest.mark.parametrize(
    ("rows", "place"),
    [
        ([["Wear", "Trip"], ["no", FORMULA], ["yes", FORMULA]], "B2.*and 1 more"),
        ([["Wear", "Trip"], ["no", "no"], [FORMULA, FORMULA]], "A3"),
        ([["Wear", FORMULA], ["no", "no"], ["yes", "no"]], "B1"),
    ],
)
def test_whole_columns_last_rows_and_headers(tmp_path, rows, place):
    path = workbook(tmp_path / "log.xlsx", Log=rows)
    for read in (data, lambda path: starter_spec([path], tmp_path / "a.msbn")):
        with pytest.raises(InputError, match=f"cell {place}"):
            read(path)


def test_formulas_that_are_not_read_do_no_harm(tmp_path):
    rows = [["=TODAY()"], ["Wear", "Cost"], ["no", "=1+1"], ["yes", 3], ["Total", "=SUM(B3:B4)"]]
    path = workbook(tmp_path / "log.xlsx", Log=rows, Sums=[["=Log!B5"]])
    assert named(data(path, flags("Wear"))) == [["no"], ["yes"]]


def test_an_expert_s_weight_is_not_lost(tmp_path):
    rows = [["from", "to", "weight"], ["Wear", "Trip", "=1/2"]]
    with pytest.raises(InputError, match="cell C2"):
        read_expert(workbook(tmp_path / "ann.xlsx", Arcs=rows), "ann", flags("Wear", "Trip"))


@pytest.mark.parametrize("error", ["#N/A", "#DIV/0!", "#SPILL!"])
def test_an_error_is_missing_and_not_blank(tmp_path, error):
    path = with_cell(tmp_path, f'<c r="B3" t="e"><f>A3</f><v>{error}</v></c>')
    assert named(data(path, blank={"Trip": "no"}))[1] == ["yes", None]
