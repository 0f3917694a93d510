"""Would it have worked? The split by time, and the scores of a work list."""

from dataclasses import replace

import numpy as np
import pytest

import msbnlang
from msbnlang import InputError
from msbnlang.parallel import workers
from tests.evaluation.test_validate import UNIT, binary, fixed
from tests.learning.test_cuts import danger_zone, records
from tests.learning.test_lags import UNIT as WEARING

metrics = pytest.importorskip("sklearn.metrics")


def timed(rows, seed=0, network=UNIT):
    table = msbnlang.sample(network, rows, seed=seed)
    return replace(table, times=np.random.default_rng(seed).permutation(rows) + 1.0)


def test_each_fold_learns_from_all_that_came_before_it_and_nothing_else():
    table, seen = timed(200), []
    with workers(1):
        result = msbnlang.validate(fixed(UNIT, table, seen), "Trip", ["Wear"], folds=4)
    assert [sorted(part.times) for part in seen] == [
        [*range(1, n + 1)] for n in (100, 125, 150, 175)
    ]
    assert (result.period, result.rows_scored) == (("101", "200"), 100)
    by_lot = msbnlang.validate(fixed(UNIT, table), "Trip", ["Wear"], split="random")
    assert (by_lot.period, by_lot.rows_scored) == (None, 200)
    with pytest.raises(InputError, match="no past and future"):
        msbnlang.validate(fixed(UNIT, replace(table, times=None)), "Trip", split="time")


def test_ranking_and_calibration_against_scikit_learn_and_counts_by_hand():
    table = msbnlang.sample(UNIT, 1000)
    result = msbnlang.validate(fixed(UNIT, table), "Trip", ["Wear"])
    (scores,), (worn, tripped, _) = result.learners, table.codes.T == 1
    assert scores.auc == pytest.approx(metrics.roc_auc_score(tripped, worn))
    assert scores.caught == pytest.approx(100 * tripped[worn].mean() / tripped.sum())
    assert scores.gain == pytest.approx(1 - scores.log_loss / result.base_rate.log_loss)
    assert (result.base_rate.auc, result.base_rate.caught) == pytest.approx((0.5, 0.1))
    assert np.array([(b.predicted, b.observed) for b in scores.calibration]) == pytest.approx(
        np.array([(0.1, tripped[~worn].mean()), (0.7, tripped[worn].mean())])
    )
    assert result.verdict.startswith("Yes")


def test_the_interval_holds_the_true_gain_nine_times_in_ten():
    def entropy(p):
        return -p * np.log(p) - (1 - p) * np.log(1 - p)

    truth, held = 1 - (0.7 * entropy(0.1) + 0.3 * entropy(0.7)) / entropy(0.28), 0
    with workers(1):
        for seed in range(60):
            result = msbnlang.validate(fixed(UNIT, timed(600, seed)), "Trip", ["Wear"], folds=2)
            low, high = result.learners[0].gain_interval
            held += low <= truth <= high
    assert 49 <= held < 60


def test_the_verdict_on_a_wrong_model_on_noise_and_on_few_failures():
    backwards = binary(Wear=((), [0.3]), Trip=(("Wear",), [0.7, 0.1]), Alarm=((), [0.5]))
    noise, rare = (binary(Wear=((), [0.3]), Trip=((), [chance])) for chance in (0.2, 0.01))
    for learner, said in [
        (fixed(backwards, timed(400)), "No:"),
        (msbnlang.learn(timed(400, network=noise)), "Not shown"),
        (msbnlang.learn(timed(400, network=rare)), "Too few"),
    ]:
        assert msbnlang.validate(learner, "Trip", ["Wear"], folds=5).verdict.startswith(said)


def test_the_past_of_a_held_out_row_is_known():
    learner = msbnlang.learn(msbnlang.sample(WEARING, 1000))
    result = msbnlang.validate(learner, "Wear", folds=2)
    assert "Wear[-1]" in result.inputs
    assert "Trip" not in result.inputs
    assert "already failed" in result.verdict
    silt_alone = msbnlang.validate(learner, "Wear", ["Silt"], folds=2)
    assert 0.6 < silt_alone.learners[0].auc < result.learners[0].auc - 0.1


def test_readings_are_scored_by_each_folds_own_cuts():
    learner = msbnlang.learn(records(danger_zone(0)), failure={"Trip": "yes"})
    result = msbnlang.validate(learner, "Trip", ["Temp"], folds=3)
    frame = danger_zone(0)
    best = metrics.roc_auc_score(frame.Trip == "yes", frame.Temp >= 80)
    assert result.learners[0].auc == pytest.approx(best, abs=0.05)
    with pytest.raises(InputError, match="declare its states"):
        msbnlang.validate(learner, "Temp", ["Trip"])
