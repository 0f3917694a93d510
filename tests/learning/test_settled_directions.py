"""Which arcs the account calls settled, against a list of every equivalent graph."""

from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest

import msbnlang
from tests.inference.networks import network_of, node


def colliders(graph):
    return {
        (frozenset(pair), child)
        for child in graph
        for pair in combinations(graph.predecessors(child), 2)
        if not graph.has_edge(*pair) and not graph.has_edge(*pair[::-1])
    }


def shared_by_all(arcs, required):
    ways = (nx.DiGraph(way) for way in product(*((arc, arc[::-1]) for arc in arcs)))
    alike = [
        set(graph.edges)
        for graph in ways
        if nx.is_directed_acyclic_graph(graph) and colliders(graph) == colliders(nx.DiGraph(arcs))
    ]
    return set.intersection(*(way for way in alike if way.issuperset(required)))


@pytest.mark.parametrize(
    ("arcs", "required", "follows"),
    [
        pytest.param("AC BC CD", "", "CD", id="Meek's first rule"),
        pytest.param("AB BC AC", "AB BC", "AC", id="second"),
        pytest.param("AB AC AD BD CD", "", "AD", id="third"),
        pytest.param("AB AC AD BC CD", "BC CD", "AD", id="fourth"),
    ],
)
def test_a_direction_that_follows_from_others_is_settled(arcs, required, follows):
    arcs, required = ([tuple(arc) for arc in text.split()] for text in (arcs, required))
    nodes = []
    for name in sorted({name for arc in arcs for name in arc}):
        parents = [parent for parent, child in arcs if child == name]
        odds = np.array(
            [4.0 ** (sum(on) - len(on) / 2) for on in product((0, 1), repeat=len(parents))]
        )
        nodes.append(node(name, np.column_stack([1 / (1 + odds), odds / (1 + odds)]), parents))
    records = msbnlang.sample(network_of(*nodes), rows=20_000)
    found = msbnlang.learn(records, constraints=msbnlang.Constraints(required=required))
    assert set(map(frozenset, found.arcs)) == set(map(frozenset, arcs))
    settled = {(a.parent, a.child) for a in found.learning.arcs if a.direction_settled}
    assert tuple(follows) in settled
    assert settled & set(found.arcs) == shared_by_all(found.arcs, required)
