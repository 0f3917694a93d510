"""What Xiang and An's algorithms can make if read literally, as docs/generation.md lists it."""

from itertools import combinations

import networkx as nx
import pytest

from msbnlang.model.graphs.legality import check_network, check_sectioning
from tests.generation.builders import sectioned, structure
from tests.generation.definitions import broken_rules, parts, union_graph


def faults(network):
    return [
        fault.message for fault in check_sectioning(network.sectioning) + check_network(network)
    ]


@pytest.mark.parametrize(
    ("literal", "mended", "subnets", "hyperlinks", "rule", "said"),
    [
        ("ax by", "ax by ab", "ab ax by", "AB AC", "connected subnets", "`A` is not connected"),
        ("az bz by", "az bz by ab", "abz aby", "AB", "connected subnets", "`B` is not connected"),
        (
            "ab ac bc ax bx by cy az cz",
            "ab ac ax bx by cy az cz bw cw",
            "abcw abx bcy caz",
            "AB AC AD",
            "pairwise d-sepset",
            "taken alone",
        ),
    ],
    ids=["merged through empty subsets", "a removed link is copied", "a ring of interfaces"],
)
def test_both_checkers_fault_the_literal_result(literal, mended, subnets, hyperlinks, rule, said):
    held = "".join(name for name in subnets if name in literal)
    network = structure(literal, sectioned(held, hyperlinks))
    assert rule in broken_rules(*parts(network))
    assert any(said in message for message in faults(network))
    assert not faults(structure(mended, sectioned(subnets, hyperlinks)))


def test_one_child_picked_in_two_clusters_breaks_only_criterion_4():
    network = structure("xa ap aq ar pq rq", sectioned("xa apqr", "AB"))
    assert not faults(network)
    planned = {frozenset(pair) for each in ("xa", "apq", "aqr") for pair in combinations(each, 2)}
    moral = set(map(frozenset, nx.moral_graph(union_graph(network)).edges))
    assert moral - planned == {frozenset("pr")}
