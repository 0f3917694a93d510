import math
import pickle
from dataclasses import replace

import numpy as np
import pytest

from msbnlang import fit, learn, query, sample
from msbnlang.diagnostics import InputError, InputWarning
from msbnlang.learning import tuning
from msbnlang.learning.parameters import expectation
from msbnlang.learning.results.summary import summary
from msbnlang.model.network import Gate, GateInput, Network, Node
from msbnlang.model.table import Table
from msbnlang.model.variable import Variable
from tests.learning import support
from tests.learning.support import flag, records, structure

WEAR = records(["Wear", "Trip"], {"00": 400, "10": 100, "01": 50, "11": 150, "?1": 300})
WEAR_TRIP = structure(WEAR.variables, [("Wear", "Trip")])


def with_node(network, name, **changes):
    return Network({**network.nodes, name: replace(network.nodes[name], **changes)})


def or_gate(inputs):
    return Gate("or", "yes", tuple(GateInput(name, "yes") for name in inputs))


def test_a_state_that_the_data_lacks_stays_with_the_overall_frequencies():
    level = {"Level": Variable("Level", ("low", "mid", "high"))}
    log = records(["Level", "Trip"], {"00": 450, "01": 50, "10": 200, "11": 300}, level)
    nodes = fit(structure(log.variables, [("Level", "Trip")]), log).nodes
    np.testing.assert_allclose(nodes["Level"].table, [[0.5, 0.5, 0]], atol=0.001)
    expected = [[0.9, 0.1], [0.4, 0.6], [0.65, 0.35]]
    np.testing.assert_allclose(nodes["Trip"].table, expected, atol=0.002)
    assert nodes["Trip"].support.tolist() == [500, 500, 0]


@pytest.mark.parametrize(("smoothing", "slack"), [(0, 0.001), (1, 0.002), ("auto", 0.003)])
def test_rows_with_a_hole_count(smoothing, slack):
    fitted = fit(WEAR_TRIP, WEAR, smoothing=smoothing)
    assert fitted.learning.rows == 1000
    assert fitted.nodes["Wear"].table[0, 1] == pytest.approx(0.475, abs=0.002)
    np.testing.assert_allclose(fitted.nodes["Trip"].table[:, 1], [0.238, 0.789], atol=slack)


def test_bic_is_that_of_the_expected_counts_at_maximum_likelihood():
    expected = support.bic(np.array([[400, 125], [100, 375]]), WEAR.variables, WEAR_TRIP.arcs)
    assert fit(WEAR_TRIP, WEAR).learning.bic == pytest.approx(expected, abs=0.01)


def test_a_weight_stands_for_that_many_rows():
    codes, counts = np.unique(WEAR.codes, axis=0, return_counts=True)
    weighted = Table(WEAR.variables, codes, counts.astype(float))
    support.assert_same(fit(WEAR_TRIP, weighted), fit(WEAR_TRIP, WEAR))


def test_no_smoothing_gives_the_plain_shares():
    log = records(["Wear", "Trip"], {"00": 3, "10": 1, "11": 3})
    table = fit(WEAR_TRIP, log, smoothing=0).nodes["Trip"].table
    np.testing.assert_allclose(table, [[1, 0], [0.25, 0.75]], atol=1e-9)


@pytest.mark.parametrize("smoothing", [1, "auto"])
def test_a_failure_never_seen_is_rare_but_not_impossible(smoothing):
    log = records(["Wear", "Trip"], {"00": 300, "10": 65})
    chances = fit(WEAR_TRIP, log, smoothing=smoothing).nodes["Trip"].table[:, 1]
    assert chances @ [300, 65] == pytest.approx(0.5, rel=0.05)
    assert all(0.1 / 365 < chance < 0.5 / 65 for chance in chances)
    if smoothing == 1:
        np.testing.assert_allclose(chances, 0.5 / 365, rtol=0.05)


def test_a_hidden_cause_leaves_its_symmetric_start():
    log = records("ABC", {"000": 500, "111": 500})
    variables = {"Cause": flag("Cause", hidden=True), **log.variables}
    network = structure(variables, [("Cause", effect) for effect in "ABC"])
    fitted = fit(network, log)
    assert query(fitted, given={"A": "yes"}).document()["marginals"]["B"]["yes"] > 0.95
    support.assert_same(fitted, fit(network, log))


def test_a_variable_with_no_column_must_be_hidden():
    with pytest.raises(InputError, match="no column for `Cause`"):
        fit(structure({"Cause": flag("Cause"), **WEAR.variables}, []), WEAR)


def test_a_blank_column_is_named():
    with pytest.warns(InputWarning, match="every cell of `Wear` is blank"):
        fit(WEAR_TRIP, records(["Wear", "Trip"], {"?0": 5, "?1": 5}))


def test_forty_parents_are_refused_before_allocating():
    names = [f"P{number}" for number in range(40)]
    log = records([*names, "Top"], {"0" * 41: 1})
    with pytest.raises(InputError, match=r"`Top` comes to 2,199,023,255,552"):
        fit(structure(log.variables, [(name, "Top") for name in names]), log)


def test_a_hub_with_a_thousand_children_does_not_underflow():
    names = ["Hub", *(f"S{number}" for number in range(1000))]
    noisy = "?" + "110" * 333 + "1"
    log = records(names, {"0" * 1001: 10, "1" * 1001: 10, noisy: 5})
    fitted = fit(structure(log.variables, [("Hub", name) for name in names[1:]]), log)
    np.testing.assert_allclose(fitted.nodes["S0"].support, [10, 15], atol=1e-6)


def test_a_written_table_is_worth_its_stated_rows():
    written = with_node(WEAR_TRIP, "Wear", table=np.array([[0.5, 0.5]]))
    fitted = fit(written, records(["Wear", "Trip"], {"00": 20, "01": 10}), prior_rows=10)
    np.testing.assert_allclose(fitted.nodes["Wear"].table, [[35 / 40, 5 / 40]])
    assert "written tables count as 10 records a row: `Wear`" in list(summary(fitted))


@pytest.mark.parametrize("width", [2, 40])
def test_a_gate_stays_and_tells_of_its_inputs(width):
    names = [f"In{number}" for number in range(width)]
    rest = "0" * (width - 1)
    log = records([*names, "Top"], {f"?{rest}1": 300, f"?{rest}0": 695, f"0{rest}0": 5})
    network = structure(log.variables, [(name, "Top") for name in names])
    fitted = fit(with_node(network, "Top", gate=or_gate(names)), log)
    assert list(fitted.nodes) == [*names, "Top"]
    assert fitted.nodes["Top"].gate == or_gate(names)
    assert fitted.nodes["In0"].table[0, 1] == pytest.approx(0.3, abs=0.002)


def test_rows_that_contradict_a_gate_are_counted_and_named():
    log = records(["Wear", "Trip"], {"00": 90, "11": 7, "10": 3})
    with pytest.warns(InputWarning, match="`Trip` is contradicted by 3 rows"):
        fitted = fit(with_node(WEAR_TRIP, "Trip", gate=or_gate(["Wear"])), log)
    assert fitted.nodes["Wear"].table[0, 1] == pytest.approx(0.1, abs=0.01)
    assert math.isfinite(fitted.learning.bic)


def test_rows_too_costly_for_exact_inference_are_sampled_and_it_is_said(monkeypatch):
    truth = support.random_network(2, size=14)
    log, bare = sample(truth, rows=1500, missing=0.5), structure(truth.variables, truth.arcs)
    exact = fit(bare, log)
    monkeypatch.setattr(tuning, "MOST_WORK", 0)
    monkeypatch.setattr(expectation, "_WORK_OF_SAMPLING_A_ROW", 0)
    sampled = fit(bare, log)
    assert exact.learning.exact
    assert "completed by sampling" in list(summary(sampled))[-1]
    assert np.abs(support.joint(sampled) - support.joint(exact)).sum() < 0.1


def test_a_long_chain_fits():
    names = [f"V{number}" for number in range(3000)]
    log = records(names, {"0" * 3000: 2, "1" * 3000: 2, "?" * 3000: 1})
    nodes = {n: Node(flag(n), tuple(names[max(at - 1, 0) : at])) for at, n in enumerate(names)}
    assert fit(Network(nodes), log).nodes["V2999"].table[1, 1] > 0.75


def test_the_recipe_pickles_and_forgets_the_records():
    again = fit(fit(WEAR_TRIP, WEAR), WEAR)
    other = records(["Wear", "Trip"], {"01": 8, "10": 8})
    repeat = pickle.loads(pickle.dumps(again.recipe.repeat))
    support.assert_same(again, fit(WEAR_TRIP, WEAR))
    support.assert_same(repeat(other), fit(WEAR_TRIP, other))


@pytest.mark.parametrize("smoothing", [4, "auto"])
def test_smoothing_loses_no_failures(smoothing):
    log = records(["Wear", "Trip"], {"00": 350, "01": 7, "10": 3, "11": 5})
    chance = support.joint(fit(WEAR_TRIP, log, smoothing=smoothing))[:, 1].sum()
    assert chance == pytest.approx(12.5 / 366, rel=0.03)


def test_fitting_a_learned_network_keeps_the_doubts_about_its_arcs():
    [arc] = fit(learn(WEAR), WEAR).learning.arcs
    assert not arc.direction_settled


@pytest.mark.parametrize("faults", [2, 3, 5])
def test_faults_never_seen_together_look_no_safer_than_one(faults):
    names = [f"F{number}" for number in range(faults)]
    alone = ["0" * at + "1" + "0" * (faults - at - 1) for at in range(faults)]
    rows = {f"{row}{trip}": 12 - 6 * trip for row in alone for trip in (0, 1)}
    log = records([*names, "Trip"], {"0" * faults + "0": 490, "0" * faults + "1": 10, **rows})
    node = fit(structure(log.variables, [(name, "Trip") for name in names]), log).nodes["Trip"]
    together = node.support == 0
    assert node.table[together, 1].min() > node.table[~together, 1].max()
