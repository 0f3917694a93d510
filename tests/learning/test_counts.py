"""Expected counts and scores, against enumeration of the whole joint distribution."""

import math
from dataclasses import replace
from itertools import islice, pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from msbnlang import sample
from msbnlang.learning.kernels.gamma import log_gamma
from msbnlang.learning.parameters import expectation, holes
from msbnlang.learning.parameters.averaging import average_tables
from msbnlang.learning.parameters.completions import Drawn, Enumerated
from msbnlang.learning.parameters.em import em_steps
from msbnlang.learning.parameters.enumeration import Enumeration, count_seen
from msbnlang.learning.parameters.observations import Observations
from msbnlang.learning.parameters.smoothing import table_prior
from msbnlang.learning.problem.domain import Domain
from msbnlang.learning.problem.layout import graph_of
from msbnlang.learning.problem.settings import Settings
from msbnlang.learning.problem.statement import Problem
from msbnlang.learning.structure.hill_climbing import evaluate
from msbnlang.learning.structure.statistics import statistics_of
from msbnlang.learning.structure.task import task_for
from msbnlang.model.network import Network, Node
from tests.learning import support

SEEDS = st.integers(0, 10**6)


class Case:
    def __init__(self, seed, missing, rows=40, weights=None, **shape):
        self.network = support.random_network(seed, **shape)
        self.table = sample(self.network, rows=rows, missing=missing, seed=seed)
        if weights:
            self.table = replace(self.table, weights=np.resize(np.array(weights, float), rows))
        self.domain = Domain(self.network)
        self.rows, self.layout = self.domain.rows(self.table), self.domain.written_layout()
        self.log_tables = np.log(np.concatenate([n.table.ravel() for n in self.domain.nodes]))
        self.counts, self.log_likelihood = support.expected_joint_counts(self.network, self.table)
        self.random = np.random.default_rng(seed)

    def observations(self, prior_rows=0):
        problem = Problem(self.table, self.network.variables)
        return Observations(problem, self.domain, self.rows, prior_rows)

    def family(self, members):
        return support.family_counts(self.counts, self.network.nodes, members)

    def flat_counts(self):
        families = ((*node.parents, node.variable.name) for node in self.domain.nodes)
        return np.concatenate([self.family(members).ravel() for members in families])

    def scores(self, completer, score, parents):
        search = "hill" if completer is Enumerated else "order"
        task = task_for(self.observations(), Settings(None, 0, search=search))
        assert isinstance(task.completer, completer)
        completed = task.completer.complete(self.layout, self.log_tables, None, self.random)
        scorer = statistics_of(task, completed).scorer_with(score, np.zeros(task.allowed.shape))
        return evaluate(scorer, graph_of(parents, 17)).scores


@pytest.mark.parametrize("most_completions", [243, 4], ids=["enumerated", "propagated"])
@given(SEEDS, st.sampled_from([0, 0.2, 0.6, 1]), st.sampled_from([None, [1, 0.25, 7]]))
def test_expected_counts_and_likelihood_are_exact(most_completions, seed, missing, weights):
    case = Case(seed, missing, weights=weights)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(expectation, "SMALL_GROUP", most_completions)
        step = expectation.Expectation(case.layout, case.rows, math.inf, case.random)
    counts, log_likelihood = step.expect(case.log_tables)
    np.testing.assert_allclose(counts, case.flat_counts(), atol=1e-9)
    assert log_likelihood == pytest.approx(case.log_likelihood, abs=1e-9)


@given(SEEDS)
def test_bic_of_another_graph_on_expected_counts_is_exact(seed):
    case, other = Case(seed, 0.3), support.random_network(seed + 1)
    scores = case.scores(Enumerated, "bic", Domain(other).parents)
    assert scores.sum() == pytest.approx(support.bic(case.counts, case.network.nodes, other.arcs))


@given(SEEDS, st.sampled_from([None, [1, 2, 37, 1000], [0.5, 1.25]]), st.sampled_from([3, 8]))
def test_bit_sets_and_row_scans_count_weighted_rows_exactly(seed, weights, most_states):
    case = Case(seed, 0, rows=150, weights=weights, size=4, most_states=most_states)
    parents = [list(range(child)) for child in range(4)]
    arcs = [(case.domain.names[p], case.domain.names[c]) for c in range(4) for p in parents[c]]
    expected = support.bic(case.counts, case.network.nodes, arcs)
    scores = case.scores(Drawn, "bic", parents)
    assert scores.sum() == pytest.approx(expected)


def test_counts_add_up_across_tiles():
    case = Case(1, 0, rows=30_000, size=16, most_states=2)
    case.rows = replace(case.rows, weights=case.rows.weights * 31)
    scores = case.scores(Drawn, "bic", case.domain.parents)
    expected = support.bic(case.counts * 31, case.network.nodes, case.network.arcs)
    assert scores.sum() == pytest.approx(expected)


def chance_of_the_sequence(counts, pseudo_counts):
    """The marginal likelihood, one observation at a time."""
    total = 0.0
    for row in counts.round().astype(int):
        for before, count, pseudo in zip(row.cumsum() - row, row, pseudo_counts, strict=True):
            total += sum(
                math.log((pseudo + seen) / (sum(pseudo_counts) + before + seen))
                for seen in range(count)
            )
    return total


@given(SEEDS)
def test_k2_and_bd_are_marginal_likelihoods(seed):
    case = Case(seed, 0)
    k2, bd = (case.scores(Drawn, score, case.domain.parents) for score in ("k2", "bd"))
    for at, node in enumerate(case.domain.nodes):
        counts = case.family((*node.parents, node.variable.name))
        states, seen_rows = counts.shape[1], counts.any(axis=1).sum()
        sharp = [2 / math.sqrt(seen_rows) / states] * states
        mild = 4 * (counts.sum(axis=0) + 1 / states) / (counts.sum() + 1)
        assert k2[at] == pytest.approx(chance_of_the_sequence(counts, [1] * states))
        assert bd[at] == pytest.approx(
            max(chance_of_the_sequence(counts, p) for p in (sharp, mild))
        )


@pytest.mark.parametrize(("size", "missing"), [(5, 0.3), (11, 0.8)], ids=["exact", "gibbs"])
def test_drawn_completions_average_to_the_expected_counts(size, missing):
    case = Case(3, missing, rows=30, size=size)
    drawn, names = Drawn(case.rows), case.domain.names
    total, repeats, completed = 0.0, 300, None
    for _ in range(repeats):
        completed = drawn.complete(case.layout, case.log_tables, completed, case.random)
        counts = np.zeros(case.rows.states[:3])
        np.add.at(counts, tuple(completed.columns[:3]), completed.weights)
        total += counts.reshape(-1, counts.shape[-1])
    np.testing.assert_allclose(total / repeats, case.family(names[:3]), atol=0.15)


def test_rows_in_many_tiles_are_all_counted(monkeypatch):
    monkeypatch.setattr(holes, "_MOST_WORDS", 2)
    case = Case(2, 0.3, rows=1500, size=7)
    step = expectation.Expectation(case.layout, case.rows, math.inf, case.random)
    counts, log_likelihood = step.expect(case.log_tables)
    assert len(case.rows) > 5 * 128
    np.testing.assert_allclose(counts, case.flat_counts(), atol=1e-9)
    assert log_likelihood == pytest.approx(case.log_likelihood)


def test_long_products_are_rescaled_without_loss():
    hub = Node(support.flag("Hub"), (), np.array([[0.5, 0.5]]))
    table = np.array([[0.001, 0.999], [0.00101, 0.99899]])
    nodes = {f"S{n}": Node(support.flag(f"S{n}"), ("Hub",), table) for n in range(200)}
    domain = Domain(Network({"Hub": hub, **nodes}))
    rows = domain.rows(support.records(["Hub", *nodes], {"?" + "0" * 200: 1}))
    log_tables = np.log(np.concatenate([node.table.ravel() for node in domain.nodes]))
    counts, log_likelihood = Enumeration(domain.written_layout(), rows, 64).expect(log_tables)
    assert counts[1] / counts[0] == pytest.approx(1.01**200)
    assert log_likelihood == pytest.approx(200 * math.log(0.001) + math.log((1 + 1.01**200) / 2))


def averaged_table(counts, own):
    """`counts` has an axis for each parent, and last the child's."""

    def pooled(axes, toward):
        others = counts.sum(axis=axes, keepdims=True) - counts + 2 * toward
        return others / others.sum(axis=-1, keepdims=True)

    parents, roots = set(range(counts.ndim - 1)), own**0.5 / (own**0.5).sum()
    marginal = np.mean([pooled(tuple(parents - {axis}), roots) for axis in parents], axis=0)
    centres = [own, np.full(len(own), 1 / len(own)), marginal]
    centres += [pooled(axis, marginal) for axis in parents if len(parents) > 1]
    rows = counts.reshape(-1, len(own))
    totals, tables, weights = rows.sum(axis=1, keepdims=True), [], []
    for centre, strength in product(centres, np.geomspace(1 / 8, 64, 7)):
        priors = strength * np.broadcast_to(centre, counts.shape).reshape(rows.shape)
        fit = sum(map(chance_of_the_sequence, rows[:, None], priors))
        weights.append(math.exp(fit - 0.2 * math.log(strength) ** 2))
        tables.append((rows + priors) / (totals + strength))
    naive = own * math.prod(pooled(tuple(parents - {axis}), own) / own for axis in parents)
    naive = (naive / naive.sum(axis=-1, keepdims=True)).reshape(rows.shape)
    return np.where(totals > 0, np.average(tables, axis=0, weights=weights), naive)


@given(SEEDS)
def test_auto_smoothing_is_the_posterior_mean_over_its_priors(seed):
    case = Case(seed, 0, rows=25)
    shares, tables = case.observations(0).shares, np.zeros(case.layout.cells)
    children = dict.fromkeys(np.flatnonzero(case.layout.row_counts > 1).tolist())
    average_tables(case.layout, case.flat_counts(), shares, children, tables)
    for at, node in enumerate(case.domain.nodes):
        if node.parents:
            name = node.variable.name
            counts = case.family((*node.parents, name)).reshape(case.network.family_shape(name))
            expected = averaged_table(counts, shares[at, : counts.shape[-1]])
            np.testing.assert_allclose(case.layout.table(tables, at), expected, atol=1e-4)


@given(SEEDS, st.sampled_from([0.1, 0.5, 0.9]))
def test_em_never_lowers_its_objective(seed, missing):
    case = Case(seed, missing)
    prior = table_prior(case.observations(2), case.layout)
    e_step = expectation.Expectation(case.layout, case.rows, math.inf, case.random)
    steps = em_steps(e_step, prior, count_seen(case.layout, case.rows))
    objectives = [step.objective for step in islice(steps, 15)]
    assert all(later >= earlier - 1e-9 for earlier, later in pairwise(objectives))


@given(st.floats(-40, 50))
def test_log_gamma_agrees_with_the_standard_library(power):
    assert log_gamma(2**power) == pytest.approx(math.lgamma(2**power), rel=1e-11, abs=1e-11)
