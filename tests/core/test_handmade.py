"""Records built in Python are checked as those of a spec are."""

import gc
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import msbnlang
from msbnlang import Constraints, Expert, InputError, Network, Node, Sectioning, Table, Variable

A, B = (Variable(name, ("no", "yes")) for name in "AB")
ROOT = Node(A, table=[0.75, 0.25])
CHILD = Node(B, ["A"], [[0.9, 0.1], [0.2, 0.8]])


@pytest.fixture(scope="module")
def rows():
    return msbnlang.sample(Network([ROOT, CHILD]), rows=500)


def test_lists_will_do_for_tuples_and_arrays():
    numbered = Node(Variable("B", [0, 1]), ["A"], CHILD.table)
    network = Network([ROOT, numbered], Sectioning({"S": ["A", "B"], "T": ["B"]}))
    assert msbnlang.query(network).marginals["B"]["1"] == pytest.approx(0.275)


@pytest.mark.parametrize(
    ("network", "said"),
    [
        (Network({"A": A}), "a `Node`"),
        (Network({"X": ROOT}), "under the key `X`"),
        (Network([ROOT, ROOT]), "twice"),
        (Network([CHILD]), "unknown variable `A`"),
        (Network([ROOT, Node(B, "A", CHILD.table)]), "must be a list"),
        (Network([Node(A, ["B"], CHILD.table), CHILD]), "cycle"),
        (Network([Node(A, table=[0.5, 0.6])]), "sums to 1.1"),
        (Network([Node(A, table=[np.nan, 1])]), "not a probability"),
        (Network([Node(A, table=["a", "b"])]), "array of numbers"),
        (Network([ROOT, Node(B, ["A"], [0.5, 0.5])]), "needs 2 rows of 2"),
        (Network([Node(Variable("A", "ny"), table=[0.5, 0.5])]), "must be a list"),
        (Network([Node(Variable("A", ("a", "a")), table=[0.5, 0.5])]), "twice"),
        (Network([Node(Variable("A", A.states, (1, 2)), table=[0.5, 0.5])]), "one fewer"),
        (Network([ROOT, CHILD], Sectioning({"S": ["A"], "T": ["B"]})), "both ends"),
        (Network([ROOT], Sectioning({"S": ["A"]}, [("S", "T")])), "unknown subnet"),
    ],
)
def test_a_faulty_network_is_refused(network, said, tmp_path):
    with pytest.raises(InputError, match=said):
        msbnlang.query(network)
    with pytest.raises(InputError, match=said):
        msbnlang.write(network, tmp_path / "n.json")


@pytest.mark.parametrize(
    ("table", "said"),
    [
        (Table({"A": A}, [[0], [2]]), "from 0 to 1"),
        (Table({"A": A}, np.array([[-2]])), "from 0 to 1"),
        (Table({"A": Variable("A", (), measured=True)}, [[-1]]), "a reading for each row"),
        (Table({"A": A}, [[0.5]]), "from 0 to 1"),
        (Table({"A": A}, [[0, 1]]), "shape"),
        (Table({"A": ["no", "yes"]}, [[0]]), "a `Variable`"),
        (Table({"A": A}, [[0]], weights=[-1]), "0 or more"),
        (Table({"A": A}, [[0]], weights=[1, 1]), "each of its rows"),
    ],
)
def test_a_faulty_table_is_refused(table, said):
    with pytest.raises(InputError, match=said):
        msbnlang.learn(table)


@pytest.mark.parametrize(("first", "second"), ["AB", "BA"])
def test_beliefs_written_the_obvious_way_count(rows, first, second):
    tiers = Constraints(tiers=[[first], [second]])
    assert msbnlang.learn(rows, constraints=tiers).arcs == ((first, second),)
    expert = Expert("e", [(first, second)])
    assert msbnlang.learn(rows, experts=[expert], alpha=0.5).arcs == ((first, second),)


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"constraints": Constraints(required=("A", "B"))}, "pairs"),
        ({"constraints": Constraints([("A", "B")], [("A", "B")])}, "also ruled out"),
        ({"constraints": Constraints([("A", "B"), ("B", "A")])}, "cycle"),
        ({"constraints": Constraints([("A", "B")], tiers=[["B"], ["A"]])}, "also ruled out"),
        ({"constraints": Constraints(tiers=["A", "B"])}, "must be a list"),
        ({"constraints": Constraints(tiers=[["A", "B"]])}, "orders nothing"),
        ({"constraints": [("A", "B")]}, "expected `Constraints`"),
        ({"sectioning": {"S": ["A", "B"]}}, "expected `Sectioning`"),
        ({"experts": Expert("e", {("A", "B"): -1})}, "0 or more"),
        ({"experts": [Expert("e", weight=float("nan"))]}, "0 or more"),
        ({"experts": [Expert("e", [("A", "B")], [("A", "B")])]}, "believes and denies"),
        ({"experts": [Expert("e", scope="AB")]}, "must be a list"),
        ({"max_parents": True}, "whole number"),
    ],
)
def test_faulty_settings_are_refused(rows, settings, said):
    with pytest.raises(InputError, match=said):
        msbnlang.learn(rows, **settings)


@pytest.mark.parametrize(
    "call",
    [
        lambda: msbnlang.run(None),
        lambda: msbnlang.read(b"a.bif"),
        lambda: msbnlang.write("n.json", Network([ROOT])),
        lambda: msbnlang.workers("2").__enter__(),
    ],
)
def test_the_other_functions_check_their_arguments(call):
    with pytest.raises(InputError):
        call()


def test_specs_checked_in_threads_keep_their_warnings_apart_and_change_nothing(write):
    def said(number):
        write(f"{number}.csv", f"from,to\nA{number},B\nB,A{number}\n")
        spec = write(f"{number}.msbn", f'expert e from "{number}.csv"')
        return [f"A{number}" in each.message for each in msbnlang.check(spec)]

    before = list(warnings.filters), warnings.showwarning, gc.isenabled()
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(said, range(40))) == [[True]] * 40
    assert (warnings.filters, warnings.showwarning, gc.isenabled()) == before
