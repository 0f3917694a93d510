import warnings
from dataclasses import replace
from itertools import pairwise, permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msbnlang.diagnostics import InputError, InputWarning
from msbnlang.formats import read_network
from msbnlang.model.graphs.legality import check_sectioning
from msbnlang.steps.generate import generate
from msbnlang.steps.section import section
from tests.generation.builders import dags, structure
from tests.generation.definitions import broken_rules, parts

WARNINGS = {"connected union", "connected subnets", "pairwise d-sepset"}


def shape(network):
    sectioning = network.sectioning
    sizes = [len(members) for members in sectioning.subnets.values()]
    return sizes, max(len(sectioning.interface(*link)) for link in sectioning.hyperlinks)


@settings(max_examples=300)
@given(dags(), st.integers(1, 10))
def test_any_dag_is_split_legally(network, subnets):
    with warnings.catch_warnings(record=True, action="always") as caught:
        split = section(network, subnets)
    assert broken_rules(*parts(split)) <= WARNINGS
    made = len(split.sectioning.subnets)
    assert made < subnets if caught else made == subnets
    assert (split.variables, split.parents) == (network.variables, network.parents)
    assert not any(a <= b for a, b in permutations(split.sectioning.members.values(), 2))


@pytest.mark.parametrize("count", [4, 8, 12, 16])
def test_no_subnet_lies_inside_another(count):
    for seed in range(40):
        held = section(generate(subnets=4, seed=seed), count).sectioning.members.values()
        assert not any(a <= b for a, b in permutations(held, 2))


def test_public_networks(shared):
    paths = sorted((shared / "data" / "networks").glob("*.bif.gz"))
    assert len(paths) == 24
    for network in map(read_network, paths):
        count = 4 if len(network.nodes) > 10 else 2
        split = section(network, count)
        assert broken_rules(*parts(split)) <= WARNINGS
        sizes, widest = shape(split)
        assert len(sizes) == count
        assert max(sizes) <= 1.5 * sum(sizes) / count
        assert widest <= 13


@pytest.mark.parametrize("is_chain", [True, False])
def test_a_long_chain_or_a_wide_star_is_cut_evenly(is_chain):
    names = [f"v{number}" for number in range(100_000 if is_chain else 5000)]
    split = section(structure(pairwise(names) if is_chain else [("hub", n) for n in names]), 100)
    sizes, widest = shape(split)
    assert (len(sizes), widest) == (100, 1)
    assert max(sizes) - min(sizes) <= 2
    assert not check_sectioning(split.sectioning)


def test_the_order_of_declarations_does_not_matter():
    network = generate(subnets=8)
    backward = replace(network, nodes=dict(reversed(network.nodes.items())))
    assert section(network, 5).sectioning.members == section(backward, 5).sectioning.members


def test_too_many_subnets():
    with pytest.warns(InputWarning, match="1 subnet, not 2"):
        section(structure([(f"v{number}", "top") for number in range(5000)]), 2)
    with pytest.raises(InputError, match="3 variables cannot fill 4 subnets"):
        section(structure("ab bc"), 4)
