import re
import subprocess
import sys
from dataclasses import replace
from itertools import pairwise, product
from random import Random

import networkx as nx
import pytest

from msbnlang.model.graphs.legality import check_network, check_sectioning, derive_hypertree
from msbnlang.model.sectioning import Sectioning
from msbnlang.steps.generate import generate
from tests.generation.builders import sectioned, structure
from tests.generation.definitions import broken_rules, has_local_covering, parts

ERRORS = {"tree", "acyclic", "local covering", "family"}


def all_faults(network):
    return check_sectioning(network.sectioning) + check_network(network)


def only(faults):
    (fault,) = faults
    return fault


def repaired(sectioning, help):
    subnets = dict(sectioning.subnets)
    for variable, places in re.findall(r"`(\w+)` to subnets? ((?:`S\d+`(?:, | and )?)+)", help):
        for subnet in re.findall(r"S\d+", places):
            subnets[subnet] += (variable,)
    return replace(sectioning, subnets=subnets)


def test_a_loop_and_a_gap_in_the_hypertree():
    loop, gap = check_sectioning(sectioned("ab bc bd de", "AB BC CA"))
    assert loop.hyperlink == ("C", "A")
    assert gap.subnets == ("D",)
    assert "add `C -- D`" in gap.help


def test_broken_covering_offers_both_repairs():
    fault = only(check_sectioning(sectioned("ab bc ad", "AB BC")))
    assert (fault.variables, fault.subnets[0]) == (("a",), "B")
    assert fault.help == "add `a` to subnet `B`, or use the hyperlinks `A -- B` and `A -- C`"


def test_a_ring_has_no_hypertree():
    fault = only(check_sectioning(derive_hypertree(sectioned("ab bc ca"))))
    assert "no hypertree avoids this" in fault.message


def test_degree_says_whether_another_hypertree_would_do():
    avoidable = only(check_sectioning(sectioned("ab ac ad ae", "AB AC AD", max_degree=2)))
    assert "use the hyperlinks" in avoidable.help
    forced = only(check_sectioning(derive_hypertree(sectioned("abc ax by cz", max_degree=2))))
    assert forced.subnets[0] == "A"
    assert "no hypertree keeps" in forced.message


def test_a_wide_interface():
    fault = only(check_sectioning(sectioned("abc bcd", "AB", max_interface=1)))
    assert (fault.variables, fault.hyperlink) == (("b", "c"), ("A", "B"))


def test_parents_on_both_sides_name_the_hyperlink_and_the_arcs():
    fault = only(check_network(structure("ax bx cx", sectioned("ax bcx", "AB"))))
    assert "not a d-sepset" in fault.message
    assert (fault.hyperlink, fault.arcs[0]) == (("A", "B"), ("a", "x"))
    assert fault.help == "add `a` to subnet `B`"


def test_the_repair_of_a_long_arc_keeps_local_covering():
    fault = only(check_network(structure("ab bc cd ad", sectioned("ab bc cd", "AB BC"))))
    assert fault.arcs == (("a", "d"),)
    assert fault.help == "add `a` to subnets `B` and `C`"


def test_a_cycle_and_a_variable_in_no_subnet():
    assert len(only(check_network(structure("ab bc ca"))).arcs) == 3
    assert only(check_network(structure("ab bz", sectioned("ab")))).help == "add `z` to subnet `A`"


@pytest.mark.parametrize(
    ("arcs", "subnets", "hyperlinks", "said"),
    [
        ("ax bx ap bq", "abx axp bxq", "AB AC", "taken alone"),
        ("az bz by", "abz aby", "AB", "subnet `B` is not connected"),
        ("ab cd", "ab cd", "AB", "the network is not connected"),
    ],
)
def test_warnings(arcs, subnets, hyperlinks, said):
    fault = only(all_faults(structure(arcs, sectioned(subnets, hyperlinks))))
    assert fault.severity == "warning"
    assert said in fault.message


def mutated(seed):
    """A legal network with an arc added or removed, or a variable put in one more subnet."""
    random = Random(seed)
    network = generate(subnets=(2, 5), variables=(3, 5), seed=seed)
    arcs, subnets = list(network.arcs), dict(network.sectioning.subnets)
    subnet = random.choice(list(subnets))
    if seed % 4 == 0:
        del arcs[random.randrange(len(arcs))]
    elif seed % 4 == 1:
        subnets[subnet] = tuple({*subnets[subnet], random.choice(list(network.nodes))})
    else:
        arcs.append(tuple(random.sample(subnets[subnet] if seed % 4 == 2 else [*network.nodes], 2)))
    return structure(
        dict.fromkeys(arcs), Sectioning(subnets, network.sectioning.hyperlinks), network.nodes
    )


def test_verdicts_agree_with_the_definitions_and_repairs_work():
    met = set()
    for network in map(mutated, range(1000)):
        broken, faults = broken_rules(*parts(network)), all_faults(network)
        met |= broken
        errors = [fault for fault in faults if fault.severity == "error"]
        assert bool(errors) == bool(broken & ERRORS)
        assert bool(faults) == bool(broken)
        if errors and "acyclic" not in broken:
            mended = replace(network, sectioning=repaired(network.sectioning, only(errors).help))
            assert not broken_rules(*parts(mended)) & ERRORS
    assert len(met) == 6


def least_degree(subnets):
    """Of all trees with local covering; None if there is none."""
    names = list(subnets)
    codes = product(range(len(names)), repeat=len(names) - 2)
    trees = (nx.relabel_nodes(nx.from_prufer_sequence(c), dict(enumerate(names))) for c in codes)
    degrees = (max(dict(t.degree).values()) for t in trees if has_local_covering(subnets, t))
    return min(degrees, default=None)


def test_a_hypertree_is_derived_exactly_when_one_exists():
    answers = set()
    for seed in range(120):
        random = Random(seed)
        if seed % 3:
            subnets = list(generate(5, 4, (2, 5), seed=seed).sectioning.subnets.values())
        else:
            subnets = [tuple(random.sample("abcdefg", random.randint(1, 3))) for _ in range(5)]
        random.shuffle(subnets)
        named = dict(zip("ABCDE", subnets, strict=True))
        least = least_degree({name: set(members) for name, members in named.items()})
        answers.add(least)
        for bound in (None, 2, 3):
            derived = derive_hypertree(Sectioning(named, max_degree=bound))
            assert len(derived.hyperlinks) == 4
            assert (not check_sectioning(derived)) == (least is not None and least <= (bound or 4))
    assert answers >= {None, 2, 3}


@pytest.mark.parametrize("max_degree", [2, 3])
@pytest.mark.parametrize("seed", range(5))
def test_the_hypertree_of_a_large_network_is_found_again(max_degree, seed):
    known = generate(300, max_degree, (3, 5), seed=seed).sectioning
    shuffled = Random(seed).sample(list(known.subnets.items()), 300)
    assert not check_sectioning(derive_hypertree(Sectioning(dict(shuffled), (), max_degree)))


def test_long_chains_and_wide_hubs():
    names = [f"v{number}" for number in range(10_000)]
    chain = list(pairwise(names))
    for arcs in (chain, [(names[0], name) for name in names[1:]]):
        subnets = {f"S{number}": arc for number, arc in enumerate(arcs)}
        assert not all_faults(structure(arcs, derive_hypertree(Sectioning(subnets, max_degree=2))))


def test_checking_loads_no_heavy_library():
    steps = ", ".join(f"msbnlang.steps.{name}" for name in ("section", "validate", "experiment"))
    code = f"import sys, msbnlang.model.graphs.legality, {steps}; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"networkx", "numba", "joblib", "matplotlib"} & set(loaded.stdout.split())
