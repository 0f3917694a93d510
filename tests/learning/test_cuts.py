from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import msbnlang
from msbnlang import Variable
from msbnlang.learning.preparation.partitions import best_partitions
from msbnlang.learning.preparation.places import places_in
from msbnlang.model.beliefs import Constraints
from msbnlang.model.network import Network, Node
from msbnlang.model.uncertainty.resampling import bootstrap_sample

TRIP = {"Trip": "yes"}
FLAG = ("no", "yes")


def records(frame, **settings):
    variables = {name: "measured" if frame[name].dtype.kind == "f" else FLAG for name in frame}
    variables.pop(settings.get("time"), None)
    return msbnlang.data(frame, variables, **settings)


def flags(random, chances):
    return np.where(random.random(len(chances)) < chances, "yes", "no")


def danger_zone(seed, rows=3000):
    """The top 3% of `Temp` is dangerous."""
    random = np.random.default_rng(seed)
    temp, noise = random.normal(61.2, 10, (2, rows))
    return pd.DataFrame(
        {"Temp": temp, "Noise": noise, "Trip": flags(random, np.where(temp >= 80, 0.5, 0.02))}
    )


@pytest.mark.parametrize("failure", [TRIP, None])
@pytest.mark.parametrize("seed", range(3))
def test_a_danger_zone_in_the_tail_is_found_with_its_risk(seed, failure):
    network = msbnlang.learn(records(danger_zone(seed)), failure=failure)
    assert network.variables["Temp"].cuts == (80,)
    assert network.variables["Temp"].states == ("under 80", "80 or more")
    answer = msbnlang.query(network, targets=["Trip"], given={"Temp": 85.5, "Noise": 3})
    assert answer.marginals["Trip"]["yes"] == pytest.approx(0.5, abs=0.12)


def test_noise_gets_no_cut():
    tables = (records(danger_zone(seed, 500).drop(columns="Temp")) for seed in range(40))
    found = [msbnlang.learn(table, failure=TRIP).variables["Noise"] for table in tables]
    assert sum(variable.states == ("any value",) for variable in found) >= 38


def test_a_lamp_gets_its_own_cut_and_is_not_blamed():
    frame = danger_zone(0)
    frame["Lamp"] = flags(np.random.default_rng(1), np.where(frame.Temp >= 70, 0.95, 0.02))
    network = msbnlang.learn(records(frame), failure=TRIP)
    assert network.variables["Temp"].cuts == (70, 80)
    assert network.parents["Trip"] == ("Temp",)


def test_a_reading_is_cut_for_what_it_does_two_days_later():
    frame = danger_zone(0).assign(Day=range(3000))
    frame["Trip"] = np.roll(frame.Trip, 2)
    network = msbnlang.learn(records(frame, time="Day"), failure=TRIP)
    assert network.parents["Trip"] == ("Temp[-2]",)
    assert network.variables["Temp[-2]"].cuts == network.variables["Temp"].cuts == (80,)


def test_a_reading_is_cut_for_what_caused_it_two_days_before():
    random = np.random.default_rng(0)
    rain = flags(random, np.full(1000, 0.3))
    level = random.normal(size=1000) + 2 * np.roll(rain == "yes", 2)
    frame = pd.DataFrame({"Rain": rain, "Level": level, "Day": range(1000)})
    assert msbnlang.learn(records(frame, time="Day")).arcs == (("Rain[-2]", "Level"),)


def test_the_order_of_rows_and_columns_changes_no_cut():
    frame = danger_zone(0, 60_000)
    frame["Noise"] += frame.Temp
    shuffled = frame.sample(frac=1, random_state=0).iloc[:, ::-1]
    first, second = (msbnlang.learn(records(f), failure=TRIP) for f in (frame, shuffled))
    assert first.variables == second.variables
    assert len(first.variables["Noise"].cuts) >= 3


def test_a_graded_risk_gets_narrow_states():
    random = np.random.default_rng(0)
    load = random.uniform(0, 100, 30_000)
    frame = pd.DataFrame({"Load": load, "Trip": flags(random, np.exp(load / 25 - 5))})
    cuts = msbnlang.learn(records(frame), failure=TRIP).variables["Load"].cuts
    assert np.diff([0, *cuts, 100]).max() <= 20


def test_declared_cuts_stay():
    temp = Variable("Temp", ("cool", "hot"), (50.0,))
    table = msbnlang.data(danger_zone(0), {"Temp": temp, "Trip": FLAG})
    assert msbnlang.learn(table, failure=TRIP).variables["Temp"] == temp


def test_a_resample_and_a_refit_of_it_learn_their_own_cuts():
    table = records(danger_zone(0))
    learned = msbnlang.learn(table, failure=TRIP)
    hotter = records(danger_zone(0).assign(Temp=lambda frame: frame.Temp + 100))
    for network in (learned, msbnlang.fit(learned, table)):
        assert network.recipe.repeat(hotter).variables["Temp"].cuts == (180,)
        assert not network.recipe.repeat(bootstrap_sample(table, 0)).variables["Noise"].cuts


def test_a_reading_that_somebody_links_to_the_failure_is_cut_all_the_same():
    table = records(danger_zone(0))
    required = msbnlang.learn(table, constraints=Constraints(required=(("Noise", "Trip"),)))
    parents = {"Temp": (), "Noise": (), "Trip": ("Temp", "Noise")}
    written = Network({name: Node(table.variables[name], parents[name]) for name in parents})
    for network in (required, msbnlang.fit(written, table)):
        assert network.variables["Temp"].cuts == (80,)
        assert network.variables["Noise"].cuts == pytest.approx((61.2,), abs=2)


@pytest.mark.parametrize("reading", [1.5, np.nan])
@pytest.mark.filterwarnings("ignore:.*blank")
def test_a_constant_or_blank_reading_is_left_whole(reading):
    network = msbnlang.learn(records(danger_zone(0).assign(Noise=reading)), failure=TRIP)
    assert network.variables["Noise"].states == ("any value",)


@given(st.lists(st.floats(-1e30, 1e30), min_size=1, max_size=60))
@example([0.0, 2.2250738585072014e-308])
def test_every_place_lies_between_readings(readings):
    places = places_in(np.array(readings), None)
    assert set(places.bins) == set(range(len(places.cuts) + 1))
    assert np.isfinite(places.prices).all()


@given(st.integers(0, 999), st.sets(st.integers(0, 5), max_size=2))
def test_the_best_cuts_against_trying_them_all(seed, kept):
    random = np.random.default_rng(seed)
    fits = np.where(np.tri(8, dtype=bool), -np.inf, random.normal(size=(8, 8)))
    prices = random.random(6)

    def score(cuts):
        edges = [0, *(cut + 1 for cut in cuts), 7]
        return sum(fits[pair] for pair in pairwise(edges)) - prices[list(cuts)].sum()

    for count, (best, cuts) in list(enumerate(best_partitions(fits, prices, kept, 4)))[len(kept) :]:
        expected = max((c for c in combinations(range(6), count) if kept <= set(c)), key=score)
        assert (best, cuts) == (pytest.approx(score(expected)), list(expected))
