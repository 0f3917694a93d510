import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from msbnlang import InputError, Table, Variable
from msbnlang.model.uncertainty.resampling import blocks_of, bootstrap_sample, fold


def numbered(rows, **more):
    """A table whose one column is the row's number."""
    variable = Variable("Row", tuple(map(str, range(rows))))
    return Table({"Row": variable}, np.arange(rows, dtype=np.int16)[:, None], **more)


def observations(table, rows):
    return np.bincount(table.codes[:, 0], table.weights, minlength=rows)


@given(st.integers(2, 6), st.integers(0, 99), st.sampled_from(["plain", "blocks", "counts"]))
def test_each_observation_is_held_out_once_and_never_trained_on_then(count, seed, kind):
    more = {"blocks": {"assets": np.arange(30) // 4}, "counts": {"weights": np.arange(1.0, 31)}}
    table = numbered(30, **more.get(kind, {}))
    pairs = [fold(table, count, seed, index) for index in range(count)]
    assert (sum(observations(held, 30) for _, held in pairs) == observations(table, 30)).all()
    for training, held in pairs:
        assert (
            observations(training, 30) + observations(held, 30) == observations(table, 30)
        ).all()
        assert kind != "blocks" or not set(training.assets) & set(held.assets)


@given(st.integers(0, 99))
def test_a_bootstrap_sample_takes_blocks_whole(seed):
    drawn = observations(bootstrap_sample(numbered(40, assets=np.arange(40) // 4), seed), 40)
    assert drawn.sum() == 40
    assert (drawn.reshape(10, 4) == drawn[::4, None]).all()


def test_counted_rows_vary_as_their_observations_would():
    table = numbered(2, weights=np.array([900.0, 100.0]))
    rare = [observations(bootstrap_sample(table, seed), 2)[1] for seed in range(400)]
    assert np.std(rare) == pytest.approx(np.sqrt(1000 * 0.1 * 0.9), rel=0.15)


def test_the_order_of_rows_does_not_change_a_sample():
    table = numbered(50)
    shuffled = table.take(np.random.default_rng(0).permutation(50))
    samples = [observations(bootstrap_sample(rows, 7), 50).tolist() for rows in (table, shuffled)]
    assert samples[0] == samples[1]


def test_too_few_blocks_for_the_folds_are_refused():
    with pytest.raises(InputError, match="2 blocks cannot fill 3 folds"):
        fold(numbered(10, assets=np.arange(10) // 5), 3, 0, 0)


def test_a_timed_sample_keeps_every_row_in_place_as_the_past_of_the_next():
    table = numbered(365, times=np.arange(365.0))
    drawn = bootstrap_sample(table, 0)
    assert np.array_equal(drawn.codes, table.codes)
    assert np.array_equal(drawn.times, table.times)
    per_block = np.bincount(blocks_of(table), drawn.weights) / np.bincount(blocks_of(table))
    assert (per_block.sum(), per_block.min()) == (51, 0)
    assert np.array_equal(drawn.weights, per_block[blocks_of(table)])


def test_many_assets_are_the_blocks_and_a_few_share_their_stretches_of_time():
    rows = np.arange(1200)
    many = numbered(1200, times=rows % 30.0, assets=rows // 30)
    assert np.array_equal(blocks_of(many), many.assets)
    few = blocks_of(numbered(1200, times=rows % 400.0, assets=rows // 400)).reshape(3, 400)
    assert (few == blocks_of(numbered(400, times=np.arange(400.0)))).all()
