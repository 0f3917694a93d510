from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.legal_seeds import check_seeds
from benchmarks.reach import generated_structures, legal_structures
from msbnlang.diagnostics import InputError
from msbnlang.generation.generator import generate_network, generate_structure
from msbnlang.generation.parameters import Parameters
from msbnlang.model.graphs.legality import check_network, check_sectioning
from msbnlang.steps.generate import generate
from tests.generation.builders import sectioned, structure
from tests.generation.definitions import (
    broken_rules,
    compiles_without_fill_in,
    faults_of_generated,
    parts,
)


def ranges(least, most):
    return st.lists(st.integers(least, most), min_size=2, max_size=2).map(sorted).map(tuple)


PARAMETERS = st.builds(
    Parameters,
    subnets=ranges(1, 12),
    max_degree=ranges(1, 6),
    variables=ranges(1, 9),
    interface=ranges(1, 6),
    max_cluster=ranges(2, 6),
    states=ranges(2, 4),
    density=st.sampled_from([(0, 0), (0.5, 0.5), (1, 1), (0, 1)]),
)


@settings(max_examples=400)
@given(PARAMETERS, st.integers(0, 2**53 - 1))
def test_settings_are_refused_or_met_by_a_legal_network(parameters, seed):
    needs_degree = parameters.subnets[0] > 2 and parameters.max_degree[1] < 2
    needs_room = parameters.subnets[0] > 1 and parameters.interface[0] >= parameters.variables[1]
    if needs_degree or needs_room:
        with pytest.raises(InputError):
            parameters.check()
        return
    parameters.check()
    network = generate_network(parameters, 1.0, seed)
    assert not faults_of_generated(network, generate_structure(parameters, seed), parameters)
    assert not check_sectioning(network.sectioning) + check_network(network)


def test_mixed_seeds_are_legal():
    tally = check_seeds(range(1000))
    assert (tally["networks"], tally["illegal"]) == (1000, 0)


@pytest.mark.parametrize(
    ("arcs", "subnets", "hyperlinks", "rule"),
    [
        ("ap bq ax by", "abpq ax by", "AB AC", "connected subnets"),
        ("ab bc ca", "abc", "", "acyclic"),
        ("ax bx", "ax bx", "AB", "family"),
        ("ab bc ad", "ab bc ad", "AB BC", "local covering"),
    ],
)
def test_the_independent_checker_sees_each_broken_rule(arcs, subnets, hyperlinks, rule):
    assert rule in broken_rules(*parts(structure(arcs, sectioned(subnets, hyperlinks))))


def test_the_independent_checker_sees_a_fill_in():
    legal = parts(structure("ax xb ay by", sectioned("axb ayb", "AB")))
    assert not broken_rules(*legal)
    assert compiles_without_fill_in(*legal)
    wider = parts(structure("ax xw wb ay by", sectioned("axwb ayb", "AB")))
    assert not broken_rules(*wider)
    assert not compiles_without_fill_in(*wider)


@pytest.mark.parametrize(("subnets", "count"), [(2, 37), (3, 5)])
def test_every_legal_structure_of_four_variables_is_reached(subnets, count):
    legal = set(legal_structures(subnets, 4))
    assert len(legal) == count
    assert generated_structures(subnets, 4, 8000) == legal


def test_a_hub_whose_interfaces_form_a_ring_is_reached():
    def is_ring(sectioning):
        interfaces = [set(sectioning.interface(*link)) for link in sectioning.hyperlinks]
        return len(set.union(*interfaces)) == 3 and all(
            len(first & second) == 1 for first, second in combinations(interfaces, 2)
        )

    networks = (generate(4, 3, 3, 2, density=1, seed=seed) for seed in range(500))
    assert any(is_ring(network.sectioning) for network in networks)


def test_a_large_network_is_legal_and_varied():
    network = generate(subnets=1000)
    sectioning = network.sectioning
    assert not check_sectioning(sectioning) + check_network(network)
    shared = Counter(min(len(holders), 3) for holders in sectioning.holders.values())
    assert 0.2 < shared[3] / (shared[2] + shared[3]) < 0.8
    # The paper's method gives a shared variable parents only on the side of the first subnet.
    from_below = [
        name
        for name, holders in sectioning.holders.items()
        if not sectioning.members[holders[0]].issuperset(network.parents[name])
    ]
    assert len(from_below) > 100


def test_density_runs_from_a_tree_to_full_clusters():
    counts = [len(generate(1, variables=200, density=d).arcs) for d in (0, 0.5, 1)]
    assert 199 == counts[0] < counts[1] < counts[2]


@pytest.mark.parametrize("concentration", [0.2, 1, 10])
def test_rows_have_the_dirichlet_variance(concentration):
    nodes = generate(subnets=200, concentration=concentration).nodes.values()
    first_states = np.concatenate([node.table[:, 0] for node in nodes])
    assert first_states.var() == pytest.approx(1 / (8 * concentration + 4), rel=0.08)


def test_the_seed_alone_decides():
    first, again, other = generate(seed=3), generate(seed=3), generate(seed=4)
    assert first.arcs == again.arcs != other.arcs
    assert all(np.array_equal(n.table, again.nodes[name].table) for name, n in first.nodes.items())


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ({"subnets": 3, "max_degree": 1}, "max_degree"),
        ({"variables": 3, "interface": 3}, "no room"),
        ({"subnets": 10**9}, "past the limit"),
        ({"variables": 1000, "max_cluster": 1000, "states": 10_000}, "past the limit"),
        ({"interface": 0}, "at least 1"),
    ],
)
def test_impossible_settings_are_refused_before_running(written, said):
    with pytest.raises(InputError, match=said):
        generate.bind(written)
