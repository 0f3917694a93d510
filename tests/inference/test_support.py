"""An answer says when it rests on rows that few records stand behind, and only then."""

from dataclasses import replace

import numpy as np
import pytest

import msbnlang
from msbnlang import Table, query
from msbnlang.model.network import Estimate
from tests.inference.networks import gate, network_of, node


def learned(name, table, parents, support):
    return replace(node(name, table, parents), support=np.array(support, float))


PLANT = network_of(
    learned("A", [0.95, 0.05], [], [1000]),
    learned("B", [0.97, 0.03], [], [1000]),
    learned("Trip", [0.999, 0.001, 0.99, 0.01, 0.99, 0.01, 0.1, 0.9], "AB", [920, 30, 50, 0]),
    learned("Alarm", [0.99, 0.01, 0.2, 0.8], ["Trip"], [997, 3]),
)
BOTH = {"A": "yes", "B": "yes"}


@pytest.mark.parametrize("setting", ["given", "do"])
def test_a_combination_that_was_never_recorded_is_named(setting):
    answer = query(PLANT, targets=["Trip"], **{setting: BOTH})
    assert answer.notes == (
        "No records show `Trip` with `A = yes` and `B = yes`, "
        "so the answer is little more than a guess.",
    )
    assert answer.document()["notes"] == list(answer.notes)
    assert any("No records show" in line for line in query.summary(answer))


def test_a_row_counts_by_how_likely_the_evidence_makes_it():
    assert query(PLANT).notes == ()
    assert query(PLANT, {"A": "yes"}, targets=["Trip"]).notes == ()
    (note,) = query(PLANT, {"Trip": "yes"}, targets=["A"]).notes
    share = 0.0015 * 0.9 / (0.9215 * 0.001 + 0.077 * 0.01 + 0.0015 * 0.9)
    assert f"{share:.0%} chance here that the causes of `Trip`" in note


def test_a_table_that_the_evidence_cuts_off_does_not_count():
    assert query(PLANT, BOTH | {"Trip": "no"}, targets=["Alarm"]).notes == ()
    (note,) = query(PLANT, BOTH | {"Trip": "yes"}, targets=["Alarm"]).notes
    assert note.startswith("Only 3 records show `Alarm` with `Trip = yes`")


def test_cases_are_counted():
    codes = np.array([[0, 0, 0, -1], [1, 1, 0, -1], [1, 0, 1, -1], [1, 1, 1, -1]], np.int16)
    (note,) = query(PLANT, cases=Table(PLANT.variables, codes), targets=["Trip"]).notes
    assert note.startswith("In 2 cases (row 2 is the first), the causes of `Trip`")


def test_a_learned_gate_with_no_table_says_that_it_extrapolates():
    estimate = Estimate(((1.0,) * 3,) * 3, ((0, 0), (1, 0), (0, 1)), (900, 50, 2))
    trip = node("Trip", gate=gate("noisy_or", "AB", 0.3, leak=0.01, estimate=estimate))
    network = network_of(PLANT.nodes["A"], PLANT.nodes["B"], trip)
    assert query(network, {"A": "yes", "B": "no"}).notes == ()
    assert "extrapolated" in query(network, BOTH).notes[0]
    assert query(network, {"A": "no", "B": "yes"}).notes[0].startswith("Only 2 records")


def test_a_fitted_network_knows_its_records():
    rows = Table(
        PLANT.variables, np.array([[0, 0, 0, 0], [1, 0, 1, 1], [0, 1, 0, 0]] * 20, np.int16)
    )
    fitted = msbnlang.fit(network_of(*(node(n, None, p) for n, p in PLANT.parents.items())), rows)
    assert query(fitted, {"A": "yes", "B": "no"}).notes == ()
    assert query(fitted, BOTH, targets=["Trip"]).notes[0].startswith("No records show `Trip`")
