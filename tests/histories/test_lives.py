import numpy as np
import pandas as pd
import pytest

import msbnlang as m

FAILED = {"Failed": ["no", "yes"]}


def lives(hours, failed, every=100, count=None, **columns):
    frame = pd.DataFrame({"Hours": hours, "Failed": failed, **columns})
    units = m.data(frame, FAILED, count=count)
    return m.history(assets=units, life="Hours", failed="Failed", age="Age", every=every)


def hazards(history):
    _, age = np.unique(history.readings["Age"], return_inverse=True)
    weights = np.ones(len(history)) if history.weights is None else history.weights
    return np.bincount(age, weights * history.codes[:, 0]) / np.bincount(age, weights)


def test_a_life_is_a_row_for_each_stretch_that_it_entered():
    history = lives([200, 230, 0, 0, None, 50], ["yes", "no", "yes", "no", "no", None])
    assert history.readings["Age"].tolist() == [0, 100, 0, 100, 200, 0]
    assert history.codes[:, 0].tolist() == [0, 1, 0, 0, 0, 1]
    assert history.weights == pytest.approx([1, 1, 1, 1, 0.3, 1])
    assert history.present.readings["Age"].tolist() == [230, 0]
    assert [history.present.asset_labels[at] for at in history.present.assets] == ["2", "4"]
    assert "left out: 2 units with no `Hours` or `Failed`" in history.audit.findings()


def test_censoring_within_a_stretch_does_not_bias_the_hazard():
    random = np.random.default_rng(0)
    fails, stops = random.exponential(1000, 200_000).round(1), random.choice([120, 190], 200_000)
    history = lives(np.minimum(fails, stops), np.where(fails <= stops, "yes", "no"))
    assert hazards(history) == pytest.approx([1 - np.exp(-0.1)] * 2, rel=0.03)


def test_a_row_may_stand_for_many_units():
    history = lives([50, 150, 200], ["yes", "yes", "no"], count="Units", Units=[10, 9, 81])
    assert hazards(history) == pytest.approx([0.1, 0.1])


def test_a_repaired_unit_has_several_lives():
    frame = pd.DataFrame({"Unit": list("aab"), "Hours": [5, 9, 7], "Failed": ["yes", "no", "no"]})
    units = m.data(frame, FAILED, group="Unit")
    present = m.history(units, life="Hours", failed="Failed", age="Age", every=5).present
    assert [present.asset_labels[asset] for asset in present.assets] == ["a", "b"]


def test_the_life_itself_is_no_variable():
    frame = pd.DataFrame(
        {"Hours": [10, 20, 30], "Failed": ["no", "yes", "no"], "Make": list("aab")}
    )
    history = m.history(assets=frame, life="Hours", failed="Failed", age="Age")
    assert set(history.variables) == {"Failed", "Make", "Age"}
    assert (history.timeline.fixed, history.timeline.every) == (("Make",), "2 Hours")


@pytest.mark.parametrize(
    ("hours", "every", "message"),
    [
        ([5, -3], 1, "is negative"),
        ([0, 0], 1, "above 0"),
        ([5, 1e12], 1, "past the limit"),
        ([5, 6], "1 day", "is a number in the unit"),
    ],
)
def test_bad_lives_are_refused(hours, every, message):
    with pytest.raises(m.InputError, match=message):
        lives(hours, ["yes", "no"], every)
