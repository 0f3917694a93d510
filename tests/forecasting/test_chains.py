"""Forecasts of networks with earlier copies, against their transition matrices."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import msbnlang as m
from msbnlang.forecasting import filtering, projection
from msbnlang.model.network import Gate, GateInput
from tests.forecasting.chains import Chain, machine, network_of, node, random_chain

FAILURE = {"V0": "s1"}
SEEDS = st.integers(0, 10**6)


def curve(result):
    return np.array([(point.probability, point.ever) for point in result.curve])


def exactly(expected):
    return pytest.approx(expected, abs=1e-12, rel=0)


def log_of(network, seed, days, assets, holes, hidden=()):
    """Any rows will do, since every table is positive. Some days have no row at all."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        [(f"A{a}", day) for a in range(assets) for day in range(a, days)], columns=["Id", "Day"]
    )
    plain = {n: v for n, v in network.variables.items() if not v.lag and n not in hidden}
    for name, variable in plain.items():
        states = random.choice(variable.states, len(frame))
        frame[name] = np.where(random.random(len(frame)) < holes, None, states)
    frame = frame[(frame.Day != days - 3) & ((frame.Day != days - 1) | (frame.Id != "A1"))]
    return frame, m.data(frame, plain, time="Day", group="Id")


def filtered(chain, rows, days):
    state = chain.first
    for day in range(rows.Day.min(), days):
        for _, row in rows[rows.Day == day].iterrows():
            state = state * chain.holds(row.drop(["Id", "Day"]).dropna().to_dict())
        state = state @ chain.moves / state.sum()
    return state


@settings(max_examples=25)
@given(SEEDS, st.sampled_from([2, 70]), st.booleans(), st.booleans())
def test_the_curve_follows_the_powers_of_the_transition_matrix(seed, steps, seen, held):
    network, failure = random_chain(seed, variables=2), {"V0": "s1", "V1": "s0"}
    seen, do = {"V1": "s1", "V0[-1]": "s0"} if seen else {}, {"V0": "s1"} if held else {}
    chain = Chain(network, do)
    result = m.forecast(network, failure, steps, given=seen, do=do)
    assert curve(result) == exactly(chain.curve(failure, steps, chain.first * chain.holds(seen)))
    assert result.expected_failures == pytest.approx(curve(result)[:, 0].sum())


@settings(max_examples=10)
@given(SEEDS)
def test_with_no_start_it_begins_in_the_long_run(seed):
    network = random_chain(seed, variables=2, started=False)
    chain = Chain(network)
    expected = chain.curve(FAILURE, 4, chain.stationary())
    assert curve(m.forecast(network, FAILURE, 4)) == pytest.approx(expected, abs=1e-10)


def test_a_repairable_pair_of_pumps_has_its_closed_form():
    fails, repaired, steps = 0.01, 0.2, np.arange(1, 366)
    both = Gate("and", "yes", (GateInput("A", "yes"), GateInput("B", "yes")))
    pumps = [each for name in "AB" for each in machine(name, fails, repaired, start=[1, 0])]
    result = m.forecast(network_of(*pumps, node("Dry", gate=both)), {"Dry": "yes"}, 365)
    down = fails / (fails + repaired) * (1 - (1 - fails - repaired) ** steps)
    assert curve(result)[:, 0] == pytest.approx(down**2, rel=1e-12)


def test_a_tiny_chance_keeps_its_digits():
    network = network_of(*machine("Down", 1e-18, 0.5, start=[1, 0]))
    assert m.forecast(network, {"Down": "yes"}, 100).curve[-1].ever == pytest.approx(
        1e-16, rel=1e-12
    )


def test_a_cause_that_acts_three_steps_later():
    late = node("Block", [[1, 0], [0, 1]], ["Silt[-3]"])
    network = network_of(node("Silt", [0.9, 0.1]), node("Silt[-3]"), late)
    result = m.forecast(network, {"Block": "yes"}, 5, given={"Silt": "yes"})
    assert curve(result)[:, 0] == exactly([0.1, 0.1, 0.1, 1, 0.1])


def test_a_network_with_no_memory_repeats_itself():
    result = m.forecast(network_of(node("Trip", [0.9, 0.1])), {"Trip": "yes"}, 3)
    assert curve(result) == exactly(np.array([(0.1, 0.1), (0.1, 0.19), (0.1, 0.271)]))


@settings(max_examples=25)
@given(SEEDS, st.sampled_from([0, 0.4]), st.sampled_from([(), ("V0",)]), *[st.booleans()] * 2)
def test_each_asset_starts_from_its_filtered_past(seed, holes, hidden, by_blocks, is_given):
    seen, steps = {"V1": "s0"} if is_given else {}, 3 if by_blocks else 9
    network, days = random_chain(seed, variables=2), 14
    frame, log = log_of(network, seed, days, 3, holes, hidden)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(filtering, "_FEW_LANES", 256 * by_blocks)
        result = m.forecast(network, FAILURE, steps, history=log, given=seen)
    chain = Chain(network)
    curves = {
        asset: chain.curve(FAILURE, steps, filtered(chain, rows, days) * chain.holds(seen))
        for asset, rows in frame.groupby("Id")
    }
    assert {r.asset: r.ever for r in result.assets} == exactly(
        {a: c[-1, 1] for a, c in curves.items()}
    )
    assert curve(result) == exactly(np.mean(list(curves.values()), axis=0))
    assert [r.ever for r in result.assets] == sorted((r.ever for r in result.assets), reverse=True)


@pytest.mark.parametrize("wide", [filtering, projection], ids=["past", "all"])
@pytest.mark.parametrize("seed", range(3))
def test_what_is_too_wide_is_simulated_within_its_error(wide, seed, monkeypatch):
    network = random_chain(seed)
    _, log = log_of(network, seed, 12, 2, 0.3, hidden=["V0"])
    asked = {"history": log, "given": {"V1": "s0"}}
    exact = m.forecast(network, FAILURE, 4, **asked)
    monkeypatch.setattr(wide, "MOST_CELLS", 0)
    simulated = m.forecast(network, FAILURE, 4, **asked)
    assert exact.standard_error is None and 0 < simulated.standard_error < 0.01
    assert curve(simulated) == pytest.approx(curve(exact), abs=4 * simulated.standard_error)
    assert "simulated" in simulated.notes[-1]


def test_forty_machines_are_simulated():
    names = [f"P{number}" for number in range(40)]
    pumps = [each for name in names for each in machine(name, 0.001, 0.5, start=[1, 0])]
    either = node("Any", gate=Gate("or", "yes", tuple(GateInput(name, "yes") for name in names)))
    result = m.forecast(network_of(*pumps, either), {"Any": "yes"}, 5)
    assert result.curve[-1].ever == pytest.approx(1 - 0.999**200, abs=4 * result.standard_error)


def test_hidden_wear_is_the_reason_and_an_impossible_row_is_passed_over():
    noise = node("Noise", [[0.9, 0.1, 0], [0.2, 0.8, 0]], ["Wear"], ["low", "high", "absurd"])
    trip = node("Trip", [[0.999, 0.001], [0.8, 0.2]], ["Wear"])
    network = network_of(*machine("Wear", 0.02, 0.01, start=[1, 0]), noise, trip)
    heard = ["low"] * 6 + ["absurd", "low", "high", "high", "high", "high"]
    frame = pd.DataFrame({"Id": list("aaaaaabbbbbb"), "Day": [*range(6)] * 2, "Noise": heard})
    result = m.forecast(network, {"Trip": "yes"}, 3, m.data(frame, network, time="Day", group="Id"))
    worst = result.assets[0]
    assert worst.asset == "b" and worst.reasons[0].startswith("Wear = yes at the last step, 9")
    assert result.notes == ("passed over 1 past row that the network rules out",)


def test_impossible_evidence_is_refused():
    network = network_of(*machine("Wear", 0.02, 0.1, start=[1, 0]))
    with pytest.raises(m.InputError, match="impossible at the first step"):
        m.forecast(network, {"Wear": "yes"}, 3, given={"Wear[-1]": "yes"})
    with pytest.raises(m.InputError, match="no earlier copy"):
        m.forecast(network, {"Wear": "yes"}, 3, do={"Wear[-1]": "yes"})
