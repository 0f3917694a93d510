"""Queries as users write them, with the faults that other tools have shown."""

import csv
import json
import math

import pytest
from pytest import approx

import msbnlang
from msbnlang.diagnostics import InputError

FLAGS = "states Flag {no, yes}\n"
WEAR = f"""{FLAGS} var Silt, Wear, Spare: Flag
network n {{ Silt -> Wear  cpt Silt = [0.9, 0.1]  cpt Spare = [0.75, 0.25]
            cpt Wear | Silt {{ no: [0.98, 0.02]  yes: [0.6, 0.4] }} }}
"""
GEARS = f"""{FLAGS} var Slip: Flag  var Gear: {{1, 2, 3}}
network n {{ Gear -> Slip  cpt Gear = [0.5, 0.3, 0.2]
            cpt Slip | Gear {{ 1: [0.9, 0.1]  2: [0.6, 0.4]  3: [0.2, 0.8] }} }}
"""


@pytest.fixture
def answer(write, tmp_path):
    def answer(declarations, settings=""):
        text = f"{declarations} query q {{ network = n {settings} }} emit q as json, csv"
        result = msbnlang.run(write("q.msbn", text))["q"]
        assert list(msbnlang.query.summary(result))
        return json.loads((tmp_path / "out" / "q.json").read_text())

    return answer


def test_impossible_evidence_is_named_even_far_from_the_target(answer, tmp_path):
    spec = f"""{FLAGS} var A, B, C, D, Top: Flag
    network n {{ cpt A = [0.9, 0.1]  cpt B = [0.8, 0.2]  cpt C = [0.5, 0.5]  cpt D = [0.5, 0.5]
                cpt Top = or(A, B) }}"""
    with pytest.raises(InputError, match=r"q\.msbn:\d.*zero: `A = no`, `B = no` and `Top = yes` "):
        answer(spec, "given = {A: no, D: no, B: no, Top: yes}  targets = [C]")
    assert not (tmp_path / "out" / "q.json").exists()


def test_a_variable_with_no_arcs_counts_in_the_evidence(answer):
    found = answer(WEAR, "given = {Spare: yes}")
    assert found["marginals"]["Wear"]["yes"] == approx(0.058)
    assert found["log_evidence"] == approx(math.log(0.25))


def test_a_row_that_sums_to_one_only_within_rounding(answer, write):
    write(
        "shift.bif",
        "network shift { }\nvariable Shift { type discrete [ 3 ] { early, late, night }; }\n"
        "probability ( Shift ) { table 0.3333, 0.3333, 0.3333; }",
    )
    found = answer('network n from "shift.bif"')
    assert list(found["marginals"]["Shift"].values()) == approx([1 / 3] * 3, abs=1e-15)


@pytest.mark.parametrize("state", ["1", '"1"'])
def test_a_number_is_a_name_not_a_position(answer, state):
    assert answer(GEARS, f"given = {{Gear: {state}}}")["marginals"]["Slip"]["yes"] == approx(0.1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("given = {Gear: 0}", "`1`, `2` and `3`"),
        ("given = {Slip: {no: 0.5}}", "leaves out `yes`"),
        ("given = {Slip: {no: 0.5, yes: high}}", "found `high`"),
        ("do = {Slip: {no: 0.5, yes: 0.7}}", "sums to 1.2, not 1"),
        ("samples = 10  explain = true", "sampling cannot"),
    ],
)
def test_faults_are_found_by_checking(write, settings, message):
    (fault,) = msbnlang.check(write("q.msbn", f"{GEARS} query q {{ network = n {settings} }}"))
    assert message in str(fault)
    assert fault.span.line == 5


def test_soft_evidence_a_joint_table_and_an_explanation(answer):
    found = answer(
        WEAR, "given = {Silt: {no: 0.2, yes: 0.8}}  joint = [Wear, Silt]  explain = true"
    )
    assert found["log_evidence"] == approx(math.log(0.26))
    assert found["joint"][1] == {
        "states": {"Wear": "no", "Silt": "yes"},
        "probability": approx(0.08 * 0.6 / 0.26),
    }
    assert found["explanation"]["states"] == {"Silt": "no", "Wear": "no", "Spare": "no"}
    assert found["explanation"]["probability"] == approx(0.18 * 0.98 * 0.75 / 0.26)


def test_doing_is_not_seeing(answer):
    assert answer(WEAR, "do = {Wear: yes}")["marginals"]["Silt"]["yes"] == approx(0.1)
    assert answer(WEAR, "given = {Wear: yes}")["marginals"]["Silt"]["yes"] == approx(0.04 / 0.058)


def test_cases_come_back_in_row_order(answer, write, tmp_path):
    write("log.csv", "Silt,Spare\nyes,no\n,\nno,\n")
    found = answer(f'{WEAR} data log from "log.csv"', "cases = log  targets = [Wear]")
    assert [case["marginals"]["Wear"]["yes"] for case in found["cases"]] == approx(
        [0.4, 0.058, 0.02]
    )
    rows = csv.DictReader((tmp_path / "out" / "q.csv").read_text("utf-8-sig").splitlines())
    assert [float(row["P(Wear=yes)"]) for row in rows] == approx([0.4, 0.058, 0.02])
