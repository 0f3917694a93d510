"""A sample of a network that was adjusted for its assets can be learned from again."""

import numpy as np
import pandas as pd
import pytest

import msbnlang


def test_the_asset_comes_back_as_the_group():
    random, unit = np.random.default_rng(0), np.repeat(np.arange(8), 200)
    silt = random.random(1600) < 0.3
    trip = random.random(1600) < 0.03 + 0.3 * silt + 0.5 * (unit == 2)
    log = msbnlang.data(pd.DataFrame({"Unit": unit, "Silt": silt, "Trip": trip}), group="Unit")
    learned = msbnlang.learn(log, sectioning=(one := msbnlang.Sectioning({"A": ("Silt", "Trip")})))
    drawn = msbnlang.sample(learned, 4000)

    assert "Asset" in msbnlang.learn(drawn, sectioning=one).parents["Trip"]
    before, after = (
        msbnlang.query(each, {"Asset": "2"}, targets="Trip").probabilities
        for each in (learned, msbnlang.fit(learned, drawn))
    )
    assert after == pytest.approx(before, abs=0.05)
