"""Readings, imposed distributions, and an answer for each row of a table."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import msbnlang
from msbnlang import CompiledNetwork, InputError, InputWarning, Table, Variable, query
from msbnlang.model.table import MISSING
from tests.inference.networks import enumerated, network_of, node, posterior, random_network

TRIPS = [0.01, 0.1, 0.6]


def plant(states=("normal", "warm", "hot"), cuts=(70.0, 80.0)):
    temp = replace(
        node("Temp", [0.7, 0.2, 0.1], (), states), variable=Variable("Temp", states, cuts)
    )
    return network_of(temp, node("Trip", [[1 - p, p] for p in TRIPS], ["Temp"]))


@pytest.mark.parametrize(("reading", "state"), [(-3, 0), (69.99, 0), (70, 1), ("76.5", 1), (80, 2)])
@pytest.mark.parametrize("setting", ["given", "do"])
def test_a_reading_stands_for_its_state(setting, reading, state):
    asked = {setting: {"Temp": reading}}
    assert query(plant(), **asked).marginals["Trip"]["yes"] == approx(TRIPS[state])
    assert CompiledNetwork(plant()).marginals("Trip", **asked)["Trip"][1] == approx(TRIPS[state])


@pytest.mark.parametrize(("number", "state"), [(1, "1"), (3.0, "3"), (4, "1"), (75, "2")])
def test_a_number_that_names_a_state_is_that_state(number, state):
    assert query(plant(("1", "2", "3")), given={"Temp": number}).given == {"Temp": state}


@pytest.mark.parametrize("reading", [math.nan, math.inf, "tepid"])
def test_what_is_no_reading_is_refused(reading):
    with pytest.raises(InputError, match="has no state"):
        query(plant(), given={"Temp": reading})


def test_a_reading_of_a_variable_whose_cuts_are_not_learned_yet_passes_the_check(write):
    write("log.csv", "Temp,Trip\n50,no\n")
    spec = """var Temp: measured  var Trip: {no, yes}
    data log from "log.csv"  learn fitted { data = log }
    query q { network = fitted  given = {Temp: 76.5} }
    query r { network = fitted  do = {Temp: 76.5} }"""
    assert not msbnlang.check(write("q.msbn", spec))


@pytest.mark.parametrize("mixture", [{"normal": 0.9, "warm": 0.1}, [0.9, 0.1, 0]])
def test_do_imposes_a_distribution(mixture):
    do, seen = {"Temp": mixture}, {"Trip": "yes"}
    assert query(plant(), do=do).marginals["Trip"]["yes"] == approx(0.019)
    assert query(plant(), seen, do).marginals["Temp"]["warm"] == approx(0.01 / 0.019)
    assert CompiledNetwork(plant()).marginals("Temp", seen, do)["Temp"][1] == approx(0.01 / 0.019)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(1, 3), st.booleans())
def test_each_named_target_is_predicted_from_the_rest_of_its_row(seed, count, explain):
    network = random_network(seed, variables=6)
    table = msbnlang.sample(network, rows=6, missing=0.2, seed=seed)
    targets = list(network.nodes)[:count]
    answer = query(network, cases=table, targets=targets, explain=explain)
    for row, case in zip(table.codes.tolist(), answer.cases, strict=True):
        cells = zip(network.variables.values(), row, strict=True)
        seen = {variable.name: variable.states[at] for variable, at in cells if at != MISSING}
        for target in targets:
            joint = enumerated(network, {k: v for k, v in seen.items() if k != target})
            expected = posterior(network, joint, [target])
            assert list(case.marginals[target].values()) == approx(expected)
        joint = enumerated(network, {k: v for k, v in seen.items() if k not in targets})
        assert case.log_evidence == approx(math.log(joint.sum()))


def test_sampled_targets_have_their_own_errors():
    cases = Table(plant().variables, np.array([[2, 1]], np.int16))
    (both,) = query(plant(), cases=cases, targets=["Temp", "Trip"], samples=4000).cases
    (alone,) = query(plant(), cases=cases, targets=["Trip"], samples=4000).cases
    assert both.standard_errors["Trip"] == alone.standard_errors["Trip"]
    assert both.marginals["Trip"]["yes"] == approx(0.6, abs=0.04)


def test_the_total_log_evidence_counts_each_row_by_its_weight():
    cases = Table(plant().variables, np.array([[0, -1], [2, -1]], np.int16), np.array([5.0, 2.0]))
    total = 5 * math.log(0.7) + 2 * math.log(0.1)
    assert query(plant(), cases=cases).log_evidence == approx(total)


@pytest.mark.parametrize(
    ("times", "written"),
    [
        (np.array(["2024-01-31", "NaT"], "M8[us]"), ["2024-01-31", None]),
        (
            np.array(["2024-01-31", "2024-02-01T06:30"], "M8[us]"),
            ["2024-01-31T00:00:00", "2024-02-01T06:30:00"],
        ),
        (np.array([3.0, 4.5]), [3.0, 4.5]),
    ],
)
def test_answers_carry_the_group_and_time_of_their_rows(times, written):
    assets = {"assets": np.array([1, MISSING], np.int32), "asset_labels": ("P1", "P2")}
    cases = Table(plant().variables, np.array([[0, 0], [2, 1]], np.int16), times=times, **assets)
    answer = query(plant(), cases=cases, targets=["Trip"])
    for rows in (list(answer.rows()), list(answer.document()["cases"])):
        assert [row.get("time") for row in rows] == written
        assert [row.get("group") for row in rows] == ["P2", None]


def test_a_misspelt_column_of_a_frame_draws_a_warning():
    frame = pd.DataFrame({"Tmep": [75], "Trip": ["no"]})
    with pytest.warns(InputWarning, match="`Tmep` for `Temp`"):
        query(plant(), cases=frame)


@pytest.mark.filterwarnings("error")
def test_a_spare_column_draws_none_if_only_targets_lack_theirs():
    frame = pd.DataFrame({"Temp": [75], "Note": ["ok"]})
    (case,) = query(plant(), cases=frame, targets=["Trip"]).cases
    assert case.marginals["Trip"]["yes"] == approx(0.1)
