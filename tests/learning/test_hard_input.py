"""Careless arguments, heavy counts and threads."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from msbnlang import fit, learn, sample
from msbnlang.learning.parameters.completions import Drawn
from msbnlang.learning.parameters.expectation import Expectation
from msbnlang.learning.problem.domain import Domain
from msbnlang.model.beliefs import Constraints, Expert
from msbnlang.model.variable import Variable
from tests.learning import support
from tests.learning.support import COLLIDER


def test_tiers_and_an_experts_arcs_may_be_plain_lists():
    assert learn(COLLIDER, constraints=Constraints(tiers=[["C"], ["A", "B"]])).parents["C"] == ()
    listed = learn(COLLIDER, experts=[Expert("e", [("A", "B")])])
    assert listed.learning == learn(COLLIDER, experts=[Expert("e", {("A", "B"): 1.0})]).learning


@pytest.mark.parametrize("search", ["order", "hill"])
@pytest.mark.parametrize("total", [1e14, 1e18, 1e100])
@pytest.mark.parametrize("seed", range(4))
def test_learning_ends_on_huge_counts(search, total, seed):
    table = sample(support.random_network(seed, 6), rows=7, missing=0.1 * (seed % 2), seed=seed)
    weights = (np.random.default_rng(seed).dirichlet([1] * 7) * total).round()
    found = learn(replace(table, weights=weights), search=search)
    assert found.learning.rows == pytest.approx(total)
    assert found.arcs


@pytest.mark.parametrize("count", [100, 12_345, 2**40 - 1])
def test_counts_do_not_multiply_the_completed_rows(count):
    network = support.random_network(0, 30)
    rows = Domain(network).rows(sample(network, rows=20_000, missing=0.05))
    assert Drawn(replace(rows, weights=rows.weights * count)).size <= 2**18 + len(rows)


def test_a_hidden_variable_of_many_states_gets_a_bounded_number_of_steps(monkeypatch):
    table, steps, expect = sample(support.random_network(0, 20), rows=400), [], Expectation.expect
    monkeypatch.setattr(Expectation, "expect", lambda *both: steps.append(1) or expect(*both))
    variables = {**table.variables, "H": Variable("H", tuple(map(str, range(200))), hidden=True)}
    fit(support.structure(variables, [("H", name) for name in table.variables]), table)
    assert len(steps) < 150


def test_threads_get_the_results_that_each_would_alone():
    truth = support.random_network(1, 12)
    table, bare = (
        sample(truth, rows=800, missing=0.3),
        support.structure(truth.variables, truth.arcs),
    )
    calls = [lambda: learn(table, experts=[Expert("e", truth.arcs)]), lambda: fit(bare, table)]
    alone = [call() for call in calls]
    calls.append(lambda: alone[0].recipe.repeat(table))
    alone.append(calls[-1]())
    with ThreadPoolExecutor(4) as pool:
        for found, expected in zip(
            pool.map(lambda call: call(), calls * 4), alone * 4, strict=True
        ):
            support.assert_same(found, expected)
