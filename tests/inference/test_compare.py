import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from msbnlang.model.network import Network
from msbnlang.model.results.comparison import compelled_arcs, shd
from msbnlang.steps.compare import compare
from msbnlang.steps.generate import generate
from tests.inference.networks import enumerated, gate, grid, network_of, node, random_network

seeds = st.integers(0, 10**6)


def brute_force_kl(reference, network):
    true = enumerated(reference)
    other = enumerated(Network({name: network.nodes[name] for name in reference.nodes}))
    with np.errstate(divide="ignore"):
        return (true[true > 0] * np.log(true[true > 0] / other[true > 0])).sum()


@given(seeds, st.sampled_from([0, 0.2]), st.sampled_from([0, 0.05]))
def test_kl_matches_enumeration(seed, reference_zeros, zeros):
    reference = random_network(seed, zeros=reference_zeros, most_states=2)
    network = random_network(seed + 1, zeros=zeros, most_states=2)
    assert compare(network, reference).kl == approx(brute_force_kl(reference, network), rel=1e-12)
    assert compare(reference, reference).kl == 0


@pytest.mark.parametrize("seed", range(5))
def test_kl_of_families_that_straddle_subnets(seed):
    reference = generate(subnets=4, variables=4, interface=(1, 2), states=2, seed=seed)
    drawn = random_network(seed, len(reference.nodes), most_states=2)
    name = dict(zip(drawn.nodes, reference.nodes, strict=True))
    network = network_of(
        *(
            node(name[v], n.table, map(name.get, n.parents), ("s0", "s1"))
            for v, n in drawn.nodes.items()
        )
    )
    assert compare(network, reference).kl == approx(brute_force_kl(reference, network), rel=1e-12)


def test_states_are_matched_by_name():
    reference = network_of(node("A", [0.9, 0.1]), node("B", [0.8, 0.2, 0.3, 0.7], ["A"]))
    flipped = network_of(
        node("A", [0.1, 0.9], states=("yes", "no")), node("B", [0.3, 0.7, 0.8, 0.2], ["A"])
    )
    assert compare(flipped, reference).kl == approx(0, abs=1e-15)
    wider = network_of(node("A", [0.45, 0.5, 0.05], states=("no", "maybe", "yes")))
    narrower = network_of(node("A", [0.9, 0.1]))
    assert compare(wider, narrower).kl == approx(math.log(2))
    assert compare(narrower, wider).kl == math.inf


def test_a_wide_gate_that_both_share_is_not_written_out():
    causes = [node(f"C{i}", [0.5, 0.5]) for i in range(60)]
    top = node("Top", gate=gate("or", [f"C{i}" for i in range(60)]))
    changed = network_of(node("C0", [0.25, 0.75]), *causes[1:], top)
    assert compare(changed, network_of(*causes, top)).kl == approx(0.5 * math.log(4 / 3))


def test_kl_is_absent_with_its_reason():
    reference, wide = network_of(node("A", [0.9, 0.1])), grid(30)
    corner = replace(wide.nodes["G29_29"], table=np.full((4, 2), 0.5))
    for network, against, reason in [
        (network_of(node("A")), reference, "the network has no table for `A`"),
        (network_of(node("B", [0.5, 0.5])), reference, "only the reference has `A`"),
        (network_of(node("A", [0.5, 0.5], states=("0", "1"))), reference, "no state of `A`"),
        (Network({**wide.nodes, "G29_29": corner}), wide, "too wide"),
    ]:
        document = compare(network, against).document()
        assert document["kl"] is None
        assert reason in document["no_kl_because"]


def test_arcs_differ_where_equivalence_classes_do_not():
    reference = network_of(node("A"), node("B", parents="A"), node("C", parents="B"))
    turned = network_of(node("A", parents="B"), node("B"), node("C", parents="B"))
    collider = network_of(node("A"), node("B", parents="AC"), node("C"))
    assert (compare(turned, reference).reversed, shd(turned, reference)) == ((("B", "A"),), 0)
    assert shd(collider, reference) == 2
    gap = compare(network_of(node("A"), node("B", parents="A"), node("C", parents="A")), reference)
    assert (gap.added, gap.deleted, gap.reversed) == ((("A", "C"),), (("B", "C"),), ())


@given(seeds)
def test_compelled_arcs_are_those_of_every_equivalent_graph(seed):
    network = random_network(seed, variables=10)

    def parents(arcs, child):
        return {tail for tail, head in arcs if head == child}

    # Reversing covered arcs reaches exactly the equivalent graphs (Chickering 1995).
    graphs = [frozenset(network.arcs)]
    for arcs in graphs:
        for tail, head in arcs:
            turned = arcs ^ {(tail, head), (head, tail)}
            if parents(arcs, head) == parents(arcs, tail) | {tail} and turned not in graphs:
                graphs.append(turned)
    assert compelled_arcs(network.parents) == frozenset.intersection(*graphs)
