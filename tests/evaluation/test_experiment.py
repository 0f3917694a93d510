import statistics
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from msbnlang.diagnostics import InputError
from msbnlang.evaluation.noise import noisy_graph
from msbnlang.evaluation.trials import GridPoint, TrialDesign, run_experiment
from msbnlang.formats.drawing.curves import figure
from msbnlang.parallel import workers
from msbnlang.steps.experiment import experiment
from msbnlang.steps.generate import generate
from msbnlang.steps.learn import learn
from tests.generation.builders import dags

SMALL = {"sizes": [6], "rows": [100, 1000], "repeats": 3}


def arcs_of(parents):
    return [(parent, child) for child in parents for parent in parents[child]]


@pytest.fixture(scope="module")
def result():
    return experiment(**SMALL)


@given(dags("abcdef"), st.sampled_from([0, 0.3, 1]), st.integers(0, 1000))
def test_a_noisy_graph_is_a_dag(network, noise, seed):
    arcs = arcs_of(noisy_graph(network.parents, noise, np.random.default_rng(seed)))
    assert nx.is_directed_acyclic_graph(nx.DiGraph(arcs))
    assert len(set(arcs)) == len(arcs)
    assert noise or set(arcs) == set(network.arcs)


def test_noise_is_the_share_of_arcs_wrong_and_invented():
    truth = generate(subnets=150)
    arcs = set(arcs_of(noisy_graph(truth.parents, 0.3, np.random.default_rng(0))))
    true, turned = set(truth.arcs), {arc[::-1] for arc in truth.arcs}
    assert len(true - arcs) / len(true) == pytest.approx(0.3, abs=0.03)
    assert len(arcs - true - turned) / len(true) == pytest.approx(0.3, abs=0.03)
    assert 0.08 < len(arcs & turned) / len(true) < 0.17


def test_more_rows_and_good_experts_help(result):
    cells = {(cell.rows, cell.method): cell for cell in result.cells}
    assert len(cells) == 6
    assert all(cells[1000, method].kl < cells[100, method].kl for method in ("exsem", "sem", "k2"))
    assert cells[100, "exsem"].difference < cells[100, "sem"].difference


def test_a_cell_does_not_depend_on_the_jobs_or_the_rest_of_the_grid(result):
    with workers(1):
        alone = experiment(**SMALL | {"rows": [1000], "methods": ["sem"]})
    assert alone.cells == (result.cells[4],)


def test_a_cell_is_the_mean_and_deviation_of_its_trials():
    design = TrialDesign(
        learn, ["sem", "k2"], generate(2, variables=4), 2, 3, 0, "empty", "random", 0
    )
    point = GridPoint(7, 80, 0.1, 0.2)
    divergences = [design.trial((point, repeat))[1][2] for repeat in range(3)]
    cell = run_experiment(design, [point], 3).cells[1]
    assert cell.kl == pytest.approx(statistics.mean(divergences))
    assert cell.kl_sd == pytest.approx(statistics.stdev(divergences))


def test_the_curves_show_the_cells(result):
    difference, kl = figure(result).axes
    assert [bars.get_label() for bars in difference.containers] == ["Ex-SEM", "SEM", "K2"]
    sem = [[cell.rows, cell.kl] for cell in result.cells if cell.method == "sem"]
    assert kl.containers[1].lines[0].get_xydata().tolist() == sem


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ({"rows": []}, "`rows` must list"),
        ({"sizes": [9, 9]}, "`sizes` must list"),
        ({"methods": ["k3"]}, "expected `exsem`"),
        ({"repeats": 10**7}, "past the limit"),
        ({"sizes": [10**6]}, "past the limit"),
        ({"sizes": [9], "network": generate()}, "one size"),
    ],
)
def test_refusals_come_before_running(written, said):
    with pytest.raises(InputError, match=said):
        experiment.bind(written)


def test_a_wide_range_of_rows_has_plain_labels(result):
    cells = tuple(replace(cell, rows=cell.rows**2) for cell in result.cells)
    axes = figure(replace(result, cells=cells)).axes[0]
    assert axes.get_xscale() == "log"
    assert [label.get_text() for label in axes.get_xticklabels()] == ["10,000", "1,000,000"]


@pytest.mark.filterwarnings("error")
def test_advice_on_the_simulated_records_is_not_passed_on():
    [cell] = experiment(sizes=[3], rows=[5], missing=[1], methods=["sem"], repeats=2).cells
    assert cell.kl > 0
