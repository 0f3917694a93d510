"""A compiled network in careless hands: threads, copies and wrong arguments."""

import gc
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from pytest import approx

import msbnlang
from msbnlang import CompiledNetwork, InputError, query
from tests.inference.networks import gate, grid, network_of, node, random_evidence

VOTE = network_of(
    *(node(f"E{at}", [0.9, 0.1]) for at in range(30)),
    node("Top", gate=gate("atleast", [f"E{at}" for at in range(30)], count=4)),
)


def test_threads_share_one_compiled_network():
    network = grid(8)
    shared, codes = CompiledNetwork(network), msbnlang.sample(network, rows=4, missing=0.5).codes

    def ask(compiled, seed):
        seen = random_evidence(network, seed)
        compiled.set_tables({"G0_0": network.nodes["G0_0"].table})
        parts = [*compiled.marginals(given=seen).values(), compiled.log_likelihoods(codes, seen)]
        parts += [compiled.log_evidence(seen), compiled.derivatives(seen)["G3_3"]]
        return np.concatenate(parts, axis=None)

    expected = [ask(shared, seed) for seed in range(60)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(ask, [shared] * 60, range(60)))
    assert np.array_equal(found, expected)


def test_threads_solve_fault_trees_side_by_side_and_leave_the_process_as_it_was():
    def top(failed):
        return query(VOTE, do={f"E{at}": "yes" for at in range(failed % 4)}).marginals["Top"]

    before = threading.stack_size(), dict(os.environ), gc.isenabled()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(top, range(16))) == list(map(top, range(16)))
    assert (threading.stack_size(), dict(os.environ), gc.isenabled()) == before


def test_loading_the_diagrams_sets_no_environment_variable():
    code = (
        "import os, numpy; before = dict(os.environ); "
        "import msbnlang.inference.diagrams.construction; assert dict(os.environ) == before"
    )
    clean = {key: value for key, value in os.environ.items() if "OXIDD" not in key}
    subprocess.run([sys.executable, "-c", code], env=clean, check=True)


def test_a_copy_answers_for_itself():
    compiled = CompiledNetwork(grid(3))
    compiled.set_tables({"G0_0": [[0.5, 0.5]]})
    compiled.marginals(given={"G1_1": "yes"})
    copy = pickle.loads(pickle.dumps(compiled))
    assert copy.log_evidence({"G0_0": "no", "G2_2": "yes"}) == approx(np.log(0.5 * 0.3))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda c: CompiledNetwork("pump.bif"), "expected a network"),
        (lambda c: CompiledNetwork(network_of(node("A", [0.5, 0.5] * 2))), "has the shape"),
        (lambda c: c.marginals(given=[("E0", "yes")]), "`given` must be a mapping"),
        (lambda c: c.log_evidence(do="E0"), "`do` must be a mapping"),
        (lambda c: c.marginals([["E0"]]), "unknown variable"),
        (lambda c: c.set_tables({"E0": [[0.5, 0.6]]}), "`E0` sums to 1.1"),
        (lambda c: c.set_tables({"E0": [[np.nan, 1]]}), "not a probability"),
        (lambda c: c.set_tables({"E0": [["a", "b"]]}), "array of numbers"),
        (lambda c: c.set_tables([[0.5, 0.5]]), "a mapping"),
        (lambda c: c.log_likelihoods([[0.5]]), "state indices"),
        (lambda c: c.work_per_row(np.zeros(3, int)), "state indices"),
        (lambda c: c.expected_counts(np.zeros((2, 1), int), np.ones(3)), "a weight"),
        (lambda c: c.expected_counts(np.zeros((2, 1), int), [1, -1]), "a weight"),
    ],
)
def test_arguments_are_checked(call, message):
    with pytest.raises(InputError, match=message):
        call(CompiledNetwork(VOTE))


def test_a_refused_change_of_tables_changes_none():
    compiled = CompiledNetwork(VOTE)
    with pytest.raises(InputError):
        compiled.set_tables({"E0": [[0.5, 0.5]], "E1": [[2, -1]]})
    assert compiled.marginals("E0")["E0"] == approx([0.9, 0.1])
