"""Large fleets in which some assets are just bad, and the register does not say which."""

import numpy as np
import pytest
from scipy.stats import nbinom

import msbnlang
from benchmarks.causes.registers import Fleet
from benchmarks.causes.runs import FAILURE
from msbnlang.learning.families.additive import frailty, rivals
from msbnlang.learning.families.additive.asset_rows import AssetRows
from msbnlang.learning.preparation.places import places_in


def test_the_likelihood_of_each_shape_is_the_negative_binomial():
    random = np.random.default_rng(0)
    assets = np.arange(50).repeat(40)
    failed = random.random(2000) < 0.03 * random.gamma(1, 1, 50)[assets]
    rows = AssetRows(assets, np.ones(2000), failed * 1.0, {})
    counts = np.bincount(assets, failed)
    ours = [frailty._log_likelihood(rows, failed, np.full(2000, -3.0), [k]) for k in (0.5, 4)]
    theirs = [nbinom.logpmf(counts, k, k / (k + counts.mean())).sum() for k in (0.5, 4)]
    assert ours[0] - ours[1] == pytest.approx(theirs[0] - theirs[1], abs=1e-3)


def test_bad_assets_do_not_convict_their_traits(monkeypatch):
    def blamed():
        fleet = Fleet(800, frailty=1.5, counted=False)
        return sum(bool(fleet.main_driver(np.random.default_rng(seed))) for seed in range(12))

    assert blamed() <= 2
    monkeypatch.setattr(rivals, "gain_beyond_frailty", lambda *_: np.inf)
    assert blamed() >= 5


def test_the_count_of_failures_predicts_and_is_no_driver():
    network = Fleet(800, rate_ratio=2.5).learned(np.random.default_rng(1))
    assert "Earlier" in network.parents["Trip"]
    risk = msbnlang.assess(network, failure=FAILURE, bootstrap=0)
    assert (risk.main_driver.variable, risk.main_driver.state) == ("Make", "B")
    assert "Earlier" not in {driver.variable for driver in risk.drivers}
    assert "Past failures (Earlier)" in risk.conclusion
    renew = {"Renew": msbnlang.action(do={"Earlier": 0})}
    assert msbnlang.decide(network, FAILURE, 100, actions=renew, bootstrap=0).best.saving > 0


def test_a_cut_of_a_register_sets_many_assets_apart():
    readings = np.random.default_rng(0).normal(size=1000)
    cuts = places_in(readings.repeat(50), None, assets=1000).cuts
    assert min((readings < cuts[0]).sum(), (readings >= cuts[-1]).sum()) >= 20
    assert len(cuts) <= 1000 / 20
