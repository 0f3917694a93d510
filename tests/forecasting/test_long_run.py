from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import msbnlang
from msbnlang import CompiledNetwork, InputWarning, Sectioning
from msbnlang.inference.dynamic import long_run as module
from msbnlang.inference.dynamic.long_run import long_run, with_copies, with_start
from msbnlang.model.time.timeline import Timeline
from tests.forecasting.chains import Chain, machine, network_of, node, random_chain


def chance(network, name, given=None):
    return CompiledNetwork(network).marginals([name], given)[name][1]


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.booleans(), st.booleans())
def test_the_joint_state_is_the_stationary_one(seed, started, held):
    network = random_chain(seed, variables=2, started=started)
    do = {"V1": "s1"} if held else None
    assert Chain(long_run(network, do)).first == pytest.approx(
        Chain(network, do).stationary(), abs=1e-11
    )


def test_rare_transitions_keep_their_digits():
    settled = long_run(network_of(*machine("Down", 1e-15, 3e-9)))
    assert chance(settled, "Down") == pytest.approx(1e-15 / (1e-15 + 3e-9), rel=1e-12)


def test_a_periodic_chain_is_averaged_over_time():
    turn = node("Duty", np.roll(np.eye(3), 1, axis=1), ["Duty[-1]"], "abc")
    settled = long_run(network_of(node("Duty[-1]", [1, 0, 0], states="abc"), turn))
    assert settled.nodes["Duty[-1]"].table[0] == pytest.approx([1 / 3] * 3, rel=1e-12)


def test_absorbing_states_are_reached_from_the_written_start():
    fate = node("Fate", [[0.9, 0.075, 0.025], [0, 1, 0], [0, 0, 1]], ["Fate[-1]"], "abc")
    settled = long_run(network_of(node("Fate[-1]", [1, 0, 0], states="abc"), fate))
    assert settled.nodes["Fate[-1]"].table[0] == pytest.approx([0, 0.75, 0.25], rel=1e-12)
    with pytest.warns(InputWarning, match="depends on how it starts"):
        long_run(network_of(node("Fate[-1]", states="abc"), fate))


def test_independent_machines_stay_apart_however_many():
    nodes = [each for n in range(40) for each in machine(f"Pump{n}", 0.01 * (n + 1), 0.5)]
    settled = long_run(network_of(*nodes))
    assert len(settled.arcs) == 40
    assert chance(settled, "Pump9") == pytest.approx(0.1 / 0.6, rel=1e-12)


def test_a_start_that_is_written_stays_and_the_rest_follows_it():
    trip = node("Trip", [[0.999, 0.001], [0.8, 0.2]], ["Wear"])
    network = network_of(*machine("Wear", 0.02, 0.1, start=[0, 1]), trip)
    started = with_start(with_copies(network, [trip.variable.earlier(1)]))
    assert started.nodes["Wear[-1]"] is network.nodes["Wear[-1]"]
    assert chance(started, "Trip[-1]") == pytest.approx(0.2, rel=1e-12)
    assert with_start(network) is network


def test_a_lag_may_skip_steps():
    late = node("Block", [[1, 0], [0, 1]], ["Silt[-3]"])
    settled = long_run(network_of(*machine("Silt", 0.1, 0.3), node("Silt[-3]"), late))
    expected = np.linalg.matrix_power([[0.9, 0.1], [0.3, 0.7]], 3)[1, 1]
    assert "Silt[-2]" not in settled.nodes
    assert chance(settled, "Silt", {"Block": "yes"}) == pytest.approx(expected, rel=1e-12)


def test_each_kind_of_asset_has_its_own_long_run():
    down = node("Down", [[0.9, 0.1], [0.5, 0.5], [0.6, 0.4], [0.1, 0.9]], ["Old", "Down[-1]"])
    network = network_of(
        node("Old", [0.5, 0.5]), node("Down[-1]"), down, timeline=Timeline("1 day", ("Old",))
    )
    assert chance(long_run(network), "Down", {"Old": "yes"}) == pytest.approx(0.8, rel=1e-12)
    assert chance(long_run(network, {"Old": "no"}), "Down") == pytest.approx(1 / 6, rel=1e-12)


def test_subnets_come_to_hold_the_new_families():
    second = node("B", [[0.9, 0.1], [0.3, 0.7], [0.5, 0.5], [0.1, 0.9]], ["A", "B[-1]"])
    subnets = {"one": ("A", "A[-1]"), "two": ("A", "B", "B[-1]")}
    flat = network_of(*machine("A", 0.1, 0.2), node("B[-1]"), second)
    settled = long_run(replace(flat, sectioning=Sectioning(subnets, (("one", "two"),))))
    assert all(settled.sectioning.owner((n, *up)) for n, up in settled.parents.items())
    assert chance(settled, "B") == pytest.approx(chance(long_run(flat), "B"), rel=1e-12)


def test_a_chain_too_large_to_square_is_iterated(monkeypatch):
    monkeypatch.setattr(module, "_MOST_SQUARING_WORK", 0)
    network = random_chain(3, variables=2)
    assert Chain(long_run(network)).first == pytest.approx(Chain(network).stationary(), abs=1e-11)


def test_a_chain_too_wide_is_simulated_and_says_so(monkeypatch):
    monkeypatch.setattr(module, "_MOST_ITERATED_STATES", 0)
    network = random_chain(3, variables=2)
    with pytest.warns(InputWarning, match="simulated runs"):
        settled = long_run(network)
    assert Chain(settled).first == pytest.approx(Chain(network).stationary(), abs=0.01)


def test_a_simulation_outlasts_a_long_lag(write):
    spec = "var A: {no, yes}\nnetwork n { cpt A | A[-200] { no: [0.9, 0.1]  yes: [0.2, 0.8] } }"
    with pytest.warns(InputWarning, match="too wide to find exactly"):
        network = msbnlang.read(write("a.msbn", spec))
    assert msbnlang.query(network, targets=["A"]).marginals["A"]["yes"] == pytest.approx(
        1 / 3, abs=0.02
    )
