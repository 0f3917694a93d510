import math

import numpy as np
import pytest

from msbnlang.model.uncertainty.intervals import CHANCE, chance_above, interval, intervals


@pytest.mark.parametrize("count", [1, 4, 10, 19, 40, 200])
def test_intervals_hold_the_truth_nine_times_in_ten_with_any_number_of_replicates(count):
    random = np.random.default_rng(count)
    estimates = random.normal(size=20_000)
    low, high = intervals(estimates, estimates + random.normal(size=(count, 20_000)))
    assert 0.89 < np.mean((low <= 0) & (high >= 0)) < 0.93


def test_few_replicates_keep_within_bounds():
    low, high = interval(1e-4, [2e-5, 5e-4, 1e-4, 3e-4], CHANCE)
    assert 0 < low < 2e-5 < 5e-4 < high < 0.01
    assert interval(0.0, [0.0, 0.5, 0.9], CHANCE) == (0, 1)
    assert interval(2.0, [1.0, math.inf], (0, math.inf)) == (0, math.inf)
    assert interval(math.inf, [math.inf, math.inf]) == (math.inf, math.inf)


def test_the_chance_of_a_gain_agrees_with_the_interval():
    values = [3.0, 6.0, 4.5, 8.0]
    low, high = interval(5.0, values)
    assert [chance_above(end, 5.0, values) for end in (low, high)] == pytest.approx([0.95, 0.05])
    assert chance_above(9.5, 5.0, range(40)) == 0.75
