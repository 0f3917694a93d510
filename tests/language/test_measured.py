"""`measured`, and the defaults that one step takes from the others."""

from typing import Annotated

import pytest

from msbnlang.diagnostics import Source, Span, Word
from msbnlang.model.declarations import Declarations
from msbnlang.settings.implied import all_results, asked_of_network
from msbnlang.settings.kinds import Integer, ListOf, MapOf, Text
from msbnlang.settings.references import Outline, Reference
from msbnlang.settings.step import PlannedStep, Setting, step
from msbnlang.steps import find_step


def test_a_measured_variable_has_no_states(checked):
    age = checked('var Length, Age: measured "years"').declarations.variables["Age"]
    assert (age.measured, age.states, age.description) == (True, (), "years")


def test_a_set_of_states_called_measured_wins(checked):
    age = checked("states measured {a, b}  var Age: measured").declarations.variables["Age"]
    assert (age.measured, age.states) == (False, ("a", "b"))


def test_readings_are_checked_only_once_the_cuts_are_learned(checked, write):
    write("log.csv", "Age,Trip\n1,no\n")
    checked("""var Age: measured  var Trip: {no, yes}  data log from "log.csv"
        learn fitted { data = log }
        assess risk { network = fitted  failure = {Trip: yes}  given = {Age: 0} }""")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hidden var Age: measured", "no readings"),
        ("var Age: measured cuts [3]", "are learned"),
        ("var Age: measured  network n { cpt Age = [0.5, 0.5] }", "no states until"),
        ("var Age: measured var T: {no, yes} network n { cpt T = or(Age) }", "no states until"),
    ],
)
def test_what_needs_states_is_refused(refusal, text, message):
    assert message in refusal(text).message


@step(result="network", summary=list)
def probe(
    failure: Annotated[
        dict | None,
        Setting(MapOf(Text(), Integer()), "", implied=asked_of_network("failure", ["assess"])),
    ] = None,
    tables: Annotated[
        tuple, Setting(ListOf(Reference("table")), "", implied=all_results("table"))
    ] = (),
):
    return failure, tables


def planned(kind, name, **settings):
    return PlannedStep(Word(name, Span(Source("spec"))), kind, settings)


@pytest.mark.parametrize(
    ("own", "asked", "expected"),
    [({}, {"A": 1}, {"A": 1}), ({"failure": {"B": 2}}, {"A": 1}, {"B": 2}), ({}, {"A": "x"}, None)],
)
def test_a_default_comes_from_the_step_that_asks(own, asked, expected):
    steps = [
        planned(probe, "p", **own),
        planned(find_step("assess"), "other", network="q", failure={"C": 3}),
        planned(find_step("assess"), "a", network="refit", failure=asked),
        planned(find_step("fit"), "refit", network="p"),
    ]
    assert steps[0].among(steps).bind({}, Declarations())["failure"] == expected


def test_a_default_of_all_results_waits_for_them():
    steps = [planned(probe, "p"), *(planned(find_step("sample"), name) for name in "ab")]
    named = {"a": Outline("table", {}), "b": Outline("table")}
    assert steps[0].among(steps).references() == ["a", "b"]
    assert steps[0].among(steps).bind(named, Declarations())["tables"] == tuple(named.values())
