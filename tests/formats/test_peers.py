import math
import shutil
import subprocess
from dataclasses import replace
from itertools import pairwise

import networkx
import numpy as np
import pytest

import msbnlang
from msbnlang import InputError
from msbnlang.model.results.learning import ArcAccount, Learning
from msbnlang.model.sectioning import Sectioning
from msbnlang.model.variable import Variable
from tests.formats import peers
from tests.formats.networks import (
    EXCHANGE_FORMATS,
    FLAG,
    assert_same,
    awkward_network,
    fleet,
    saved,
    unit,
    wide_gate,
    with_tables,
)

pytestmark = pytest.mark.filterwarnings("ignore")

READERS = [
    *((peers.by_pyagrum, extension) for extension in ("bif", "net", "xmlbif")),
    *((peers.by_pgmpy, extension) for extension in EXCHANGE_FORMATS),
    *((peers.by_bnlearn, extension) for extension in ("bif", "net")),
]


@pytest.fixture(scope="module")
def has_bnlearn():
    command = ["Rscript", "-e", "library(bnlearn)"]
    return shutil.which("Rscript") and not subprocess.run(command, capture_output=True).returncode


def large():
    """Learned, with subnets and a description that are each longer than a token of pyAgrum's."""
    names = [f"{'Bearing' * 40}{number}" for number in range(70)]
    variables = [
        Variable(name, FLAG, description="oil " * 5000 * (name == names[0])) for name in names
    ]
    network = with_tables(variables, {child: [parent] for parent, child in pairwise(names)})
    learning = Learning("exsem", 9, 0, 0, arcs=tuple(ArcAccount(*a, True, 1) for a in network.arcs))
    return replace(network, sectioning=Sectioning({"All": tuple(names)}), learning=learning)


@pytest.mark.parametrize("extension", EXCHANGE_FORMATS)
def test_long_notes_come_back_whole_and_the_account_stays_out(extension, tmp_path):
    path = saved(large(), tmp_path / f"n.{extension}")
    assert "data_score" not in path.read_text()
    assert_same(msbnlang.read(path), large(), from_records=False)


@pytest.fixture(params=["child", "awkward", "unit", "fleet", "large"])
def network(request):
    if request.param == "child":
        return msbnlang.read(request.getfixturevalue("shared") / "data/networks/child.bif.gz")
    if request.param == "awkward":
        return awkward_network()
    if request.param == "fleet":
        return fleet()
    if request.param == "large":
        return large()
    alarm = replace(unit().nodes["Alarm"], table=np.full((6, 2), 0.5))
    return replace(unit(), nodes={**unit().nodes, "Alarm": alarm})


@pytest.mark.parametrize(("reader", "extension"), READERS)
def test_other_tools_read_the_same_probabilities(reader, extension, network, has_bnlearn, tmp_path):
    if reader is peers.by_bnlearn and not has_bnlearn:
        pytest.skip("R with bnlearn is not on the path")
    if extension == "xdsl" and network.timeline:
        pytest.skip("pgmpy reads only the first slice of a temporal plate")
    seen = reader(saved(network, tmp_path / f"n.{extension}"))
    assert peers.largest_error(seen, network, peers.names_in(extension, network)) < 1e-7


@pytest.mark.parametrize("extension", EXCHANGE_FORMATS)
def test_we_read_what_other_tools_write(extension, shared, tmp_path):
    import pyagrum
    from pgmpy import readwrite

    insurance = msbnlang.read(shared / "data/networks/insurance.bif.gz")
    source = saved(insurance, tmp_path / "source.bif")
    theirs = tmp_path / ("n." + extension.replace("xmlbif", "bifxml"))
    pyagrum.saveBN(peers.pyagrum_model(source), str(theirs))
    path = theirs.rename(tmp_path / f"pyagrum.{extension}")
    assert peers.largest_error(peers.by_pyagrum(source), msbnlang.read(path)) < 1e-5
    writer = getattr(readwrite, f"{extension.upper()}Writer")(peers.pgmpy_model(source))
    writer.write(str(path))
    assert peers.largest_error(peers.by_pyagrum(source), msbnlang.read(path)) < 1e-3


def test_pyagrum_still_has_xdsl_parents_backwards(tmp_path):
    """Once this fails, the XDSL reader must stop reversing the files of that version."""
    variables = [Variable(name, FLAG) for name in "ABC"]
    network = with_tables(variables, {"C": "AB"})
    parents, table = peers.by_pyagrum(saved(network, tmp_path / "n.xdsl"))["C"]
    assert parents == ("B", "A")
    np.testing.assert_allclose(table.reshape(4, 2), network.nodes["C"].table)


def test_a_wide_gate_keeps_its_probability_in_pyagrum(tmp_path):
    import pyagrum

    model = peers.pyagrum_model(saved(wide_gate(), tmp_path / "n.xmlbif"))
    expected = 1 - 0.99**40 - 40 * 0.01 * 0.99**39
    assert math.isclose(
        pyagrum.getPosterior(model, evs={}, target="Top")[1], expected, rel_tol=1e-6
    )


@pytest.mark.parametrize("convert", ["to_networkx", "to_pgmpy", "to_pyagrum"])
@pytest.mark.parametrize("make", [unit, fleet, awkward_network, wide_gate])
def test_objects_come_back_whole(convert, make):
    assert_same(msbnlang.as_network(getattr(msbnlang, convert)(make())), make())


def test_converted_objects_hold_the_same_tables(shared, tmp_path):
    path = saved(msbnlang.read(shared / "data/networks/alarm.bif.gz"), tmp_path / "n.xmlbif")
    for model in (peers.pyagrum_model(path), peers.pgmpy_model(path)):
        assert peers.largest_error(peers.by_pgmpy(path), msbnlang.as_network(model)) < 1e-7
    given = {"HYPOVOLEMIA": "FALSE", "LVFAILURE": "TRUE"}
    model = msbnlang.to_pyagrum(path)
    assert model.cpt("LVEDVOLUME")[given].tolist() == [0.98, 0.01, 0.01]
    assert (
        msbnlang.to_pgmpy(path).get_cpds("LVEDVOLUME").get_value(LVEDVOLUME="LOW", **given) == 0.98
    )


def test_a_pgmpy_cpd_may_list_a_parents_states_in_its_own_order():
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    model = DiscreteBayesianNetwork([("A", "B")])
    model.add_cpds(
        TabularCPD("A", 2, [[0.9], [0.1]], state_names={"A": [1, 2]}),
        TabularCPD("B", 2, [[0.2, 0.7], [0.8, 0.3]], ["A"], [2], {"A": [2, 1], "B": [0, 1]}),
    )
    assert msbnlang.as_network(model).nodes["B"].table.tolist() == [[0.7, 0.3], [0.2, 0.8]]


def test_pyagrum_ticks_become_cuts():
    import pyagrum

    assert msbnlang.as_network(pyagrum.fastBN("T[0,60,75,99]->B")).variables["T"].cuts == (60, 75)


def test_a_bare_graph_is_a_structure():
    network = msbnlang.as_network(networkx.DiGraph([(1, 2), (3, 2)]))
    assert (network.parents["2"], network.missing_tables) == (("1", "3"), ("1", "2", "3"))


def test_objects_that_are_no_network():
    edited = msbnlang.to_networkx(unit())
    edited.remove_edge("Silt", "Wear")
    cases = {
        "cycle": networkx.DiGraph([(1, 2), (2, 1)]),
        "undirected": networkx.Graph([(1, 2)]),
        "no longer the `parents`": edited,
        "`int` is not a network": 3,
    }
    for message, value in cases.items():
        with pytest.raises(InputError, match=message):
            msbnlang.as_network(value)


@pytest.mark.parametrize(("reader", "extension"), READERS)
def test_a_variable_of_one_state_opens_elsewhere(reader, extension, has_bnlearn, tmp_path):
    if reader is peers.by_bnlearn and not has_bnlearn:
        pytest.skip("R with bnlearn is not on the path")
    variables = [Variable("Flow", ("any value",)), Variable("Trip", FLAG)]
    network = with_tables(variables, {"Trip": ["Flow"]})
    seen = reader(saved(network, tmp_path / f"n.{extension}"))
    np.testing.assert_allclose(seen["Flow"][1].ravel(), [1, 0])
    np.testing.assert_allclose(seen["Trip"][1].ravel()[:2], network.nodes["Trip"].table[0], 1e-6)
