"""The logistic and noisy-OR families, against integration, a peer and known truths."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit, logsumexp
from sklearn.linear_model import LogisticRegression

import msbnlang
from benchmarks.causes.records import challenger
from msbnlang import Constraints, Expert, Sectioning, Variable
from msbnlang.learning.families.additive.posterior import (
    BASE_SPREAD,
    Design,
    Logistic,
    NoisyOr,
    posterior,
)
from msbnlang.learning.families.additive.terms import switch
from msbnlang.learning.tuning import SPREAD
from msbnlang.model.gates import table_of
from msbnlang.model.graphs.legality import check_network
from msbnlang.model.results.findings import SHOWN

FAILURE = {"Trip": "yes"}


def table(**columns):
    texts = {n: np.where(c, "yes", "no") if c.dtype == bool else c for n, c in columns.items()}
    flags = {name: ["no", "yes"] for name, column in columns.items() if column.dtype == bool}
    others = {name: sorted(set(c)) for name, c in columns.items() if name not in flags}
    return msbnlang.data(pd.DataFrame(texts), flags | others)


def last(data, **settings):
    tiers = ((tuple(data.variables.keys() - FAILURE.keys()), ("Trip",)),)
    return msbnlang.learn(data, failure=FAILURE, constraints=Constraints(tiers=tiers), **settings)


def risk(network, **states):
    return msbnlang.query(network, given=states, targets=["Trip"]).marginals["Trip"]["yes"]


@pytest.mark.parametrize("link", [Logistic, NoisyOr])
@pytest.mark.parametrize("counts", [[[300, 12], [40, 25]], [[1500, 5], [30, 6]]])
def test_the_marginal_likelihood_is_near_the_integral(link, counts):
    counts, term = np.array(counts, float), switch((0,), np.array([0.0, 1.0]), 0)
    basis = np.array([[BASE_SPREAD, 0], [0, 0], [0, SPREAD]])
    found = posterior(link, [term], Design(np.array([[0, 1], [0, 2]]), basis), counts, None)
    base, effect = np.meshgrid(np.linspace(-2, 1, 601), np.linspace(-6, 6, 601))
    if link is Logistic:
        chances = [expit(BASE_SPREAD * base + on * SPREAD * effect) for on in (0, 1)]
    else:
        leak, cause = 0.4 * np.exp(BASE_SPREAD * base), 0.4 * np.exp(SPREAD * effect)
        chances = [-np.expm1(-leak - on * cause).clip(-1 + 1e-15) for on in (0, 1)]
    density = stats.norm.logpdf(base) + stats.t(3).logpdf(effect)
    for (off, on), chance in zip(counts, chances, strict=True):
        density += on * np.log(chance) + off * np.log1p(-chance)
    assert found.log_marginal == pytest.approx(logsumexp(density) + np.log(0.005 * 0.02), abs=0.35)


def test_the_factors_are_those_of_logistic_regression():
    random = np.random.default_rng(0)
    causes = random.random((20_000, 7)) < 0.3
    trip = random.random(20_000) < expit(causes @ [0.7, -0.9, 1.2, 0.5, 0.8, -0.6, 0] - 2)
    node = last(table(Trip=trip, **{f"C{at}": causes[:, at] for at in range(7)})).nodes["Trip"]
    peer = LogisticRegression(C=1e6).fit(causes[:, :6], trip)
    factors = {item.parent: item.strength for item in node.gate.inputs}
    assert factors == pytest.approx(
        {f"C{at}": np.exp(each) for at, each in enumerate(peer.coef_[0])}, rel=0.01
    )
    assert node.gate.base[1] == pytest.approx(expit(peer.intercept_[0]), rel=0.01)
    design = np.column_stack([np.ones(20_000), *(causes[:, int(name[1])] for name in factors)])
    chances = peer.predict_proba(causes[:, :6])[:, 1]
    covariance = np.linalg.inv((design.T * chances * (1 - chances)) @ design)
    assert np.array(node.gate.estimate.covariance) == pytest.approx(covariance, abs=2e-5)


def test_many_rare_faults_make_a_noisy_or_that_survives_its_files(tmp_path):
    random = np.random.default_rng(1)
    faults = random.random((6000, 24)) < 0.012
    trip = random.random(6000) > 0.995 * np.prod(1 - 0.6 * faults, axis=1)
    network = last(table(Trip=trip, **{f"F{at}": faults[:, at] for at in range(24)}))
    gate = network.nodes["Trip"].gate
    assert (gate.kind, len(gate.parents)) == ("noisy_or", 24)
    assert np.mean([item.strength for item in gate.inputs]) == pytest.approx(0.6, abs=0.05)
    assert risk(network, F0="yes", F1="yes", F2="yes") > 0.85
    for extension in ("json", "msbn"):
        msbnlang.write(network, tmp_path / f"net.{extension}")
        again = msbnlang.read(tmp_path / f"net.{extension}")
        assert risk(again, F3="yes") == pytest.approx(risk(network, F3="yes"))


def test_two_valves_that_disagree_are_found_together():
    random = np.random.default_rng(2)
    flags = {name: random.random(1000) < 0.5 for name in "ABCDEF"}
    trip = random.random(1000) < np.where(flags["A"] ^ flags["B"], 0.2, 0.02)
    network = last(table(Trip=trip, **flags))
    assert set(network.parents["Trip"]) == {"A", "B"}
    assert risk(network, A="yes", B="no") > 5 * risk(network, A="yes", B="yes")


def test_an_ordered_failure_follows_proportional_odds():
    random = np.random.default_rng(3)
    causes = random.random((4000, 6)) < 0.4
    levels = np.digitize(causes.sum(axis=1) + random.logistic(size=4000), [3, 5])
    data = table(
        Trip=np.array(["0", "1", "2"])[levels], **{f"C{n}": causes[:, n] for n in range(6)}
    )
    gate = msbnlang.learn(data, failure={"Trip": "2"}).nodes["Trip"].gate
    assert [item.strength for item in gate.inputs] == pytest.approx([np.e] * 6, rel=0.2)
    assert gate.base[0] == pytest.approx(expit(3), abs=0.01)


def test_an_unrecorded_range_carries_the_trend_on():
    random = np.random.default_rng(4)
    heat = random.uniform(50, 80, 200)
    trip = random.random(200) < expit((62 - heat) / 5)
    kinds = {"Heat": Variable("Heat", ()).cut_at([40.0, 60.0, 70.0]), "Trip": ["no", "yes"]}
    data = msbnlang.data(pd.DataFrame({"Heat": heat, "Trip": np.where(trip, "yes", "no")}), kinds)
    design = msbnlang.Network(
        {
            "Heat": msbnlang.Node(kinds["Heat"]),
            "Trip": msbnlang.Node(data.variables["Trip"], ("Heat",)),
        }
    )
    for network in (last(data), msbnlang.fit(network=design, data=data)):
        assert risk(network, Heat=31) >= risk(network, Heat=55) > risk(network, Heat=75)


def weak_causes(rows=3000):
    random = np.random.default_rng(5)
    flags = {name: random.random(rows) < 0.3 for name in "ABCDEFG"}
    trip = random.random(rows) < expit(sum(flags[name] for name in "ABCDE") - 3)
    return table(Trip=trip, **flags)


def test_the_rules_bind_a_compact_family():
    data = weak_causes()
    assert set(last(data).parents["Trip"]) == set("ABCDE")
    assert len(last(data, max_parents=3).parents["Trip"]) == 3
    sectioning = Sectioning({"One": (*"ABCG", "Trip"), "Two": (*"DEF", "Trip")}, (("One", "Two"),))
    network = last(data, sectioning=sectioning)
    assert set(network.parents["Trip"]) == set("ABC")
    assert not [fault for fault in check_network(network) if fault.severity == "error"]
    rules = Constraints(required=(("G", "Trip"),), forbidden=(("A", "Trip"),))
    parents = msbnlang.learn(data, failure=FAILURE, constraints=rules).parents["Trip"]
    assert "G" in parents
    assert "A" not in parents


def test_an_expert_adds_an_arc_but_no_evidence():
    expert = Expert("fitter", {(name, "Trip"): 1.0 for name in "ABCDEG"})
    network = last(weak_causes(), experts=[expert], alpha=1)
    evidence = {arc.parent: arc.evidence for arc in network.learning.arcs if arc.child == "Trip"}
    assert evidence["G"] < 0 < SHOWN < evidence["A"]


def test_the_papers_score_keeps_full_tables():
    network = last(weak_causes(), score="bic")
    assert not any(node.gate for node in network.nodes.values())


def test_the_effect_that_could_be_missed_is_usually_found_and_half_of_it_is_not():
    def run(seed, odds_ratio):
        random = np.random.default_rng(seed)
        flags = {name: random.random(1500) < 0.3 for name in "ABCDEFGH"}
        chances = np.where(flags["A"], odds_ratio, 1) * 0.03 / (0.7 + 0.3 * odds_ratio)
        return last(table(Trip=random.random(1500) < chances, **flags)).learning.findings[0]

    def power(odds_ratio):
        found = (run(seed, odds_ratio).causes for seed in range(25))
        return np.mean([any(e.variable == "A" and e.evidence >= SHOWN for e in f) for f in found])

    detectable = run(99, 1).detectable
    assert power(detectable**0.5) < 0.3 < 0.6 < power(detectable)


@settings(max_examples=25, deadline=None)
@given(
    st.integers(0, 2**32), st.integers(1, 60), st.lists(st.integers(1, 4), min_size=1, max_size=4)
)
def test_any_small_records_give_a_proper_table(seed, rows, sizes):
    random = np.random.default_rng(seed)
    columns = {
        f"V{at}": random.integers(size, size=rows).astype(str) for at, size in enumerate(sizes)
    }
    trip = (columns["V0"] == "0") ^ (random.random(rows) < random.choice([0, 0.1, 1]))
    network = last(table(Trip=trip, **columns))
    chances = table_of(network, "Trip")
    assert len(chances) == len(
        list(itertools.product(*map(range, network.family_shape("Trip")[:-1])))
    )
    assert chances.sum(axis=1) == pytest.approx(1)
    assert (chances > 0).all()


@pytest.mark.usefixtures("shared")
def test_challenger_was_no_safer_at_31_degrees_than_at_55():
    cold, cool, warm = challenger()
    assert cold >= cool > warm


def test_a_required_parent_of_one_state_stays():
    trip = np.arange(40) % 5 == 0
    data = table(Trip=trip, Same=np.full(40, "always"), Wear=trip | (np.arange(40) % 3 == 0))
    rules = Constraints(required=(("Same", "Trip"),))
    assert "Same" in msbnlang.learn(data, failure=FAILURE, constraints=rules).parents["Trip"]
