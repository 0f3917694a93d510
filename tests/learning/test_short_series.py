"""Many assets with a few steps each."""

import numpy as np
import pandas as pd

import msbnlang


def test_five_steps_an_asset_show_a_cause_two_steps_back():
    random, assets = np.random.default_rng(0), 200
    silt = random.random((assets, 7)) < 0.3
    trip = random.random((assets, 5)) < 0.05 + 0.4 * silt[:, :-2]
    unit, year = np.indices(trip.shape).reshape(2, -1)
    rows = {"Unit": unit, "Year": year, "Silt": silt[:, 2:].ravel(), "Trip": trip.ravel()}
    log = msbnlang.data(pd.DataFrame(rows), time="Year", group="Unit")
    assert msbnlang.learn(log).parents["Trip"] == ("Silt[-2]",)
