"""Files in the shapes that GeNIe, Hugin and Weka save."""

import math
from itertools import product

import numpy as np
import pytest

import msbnlang
from msbnlang import InputError, InputWarning
from msbnlang.formats.readers.safe_xml import read_xml
from msbnlang.model.gates import table_of

XDSL = """<?xml version="1.0" encoding="ISO-8859-1"?>
<smile version="1.0" id="Pump" numsamples="1000"><nodes>
<cpt id="Load"><state id="low"/><state id="high"/><state id="mid"/>
  <probabilities>0.5 0.2 0.3</probabilities></cpt>
<cpt id="Wear"><state id="no"/><state id="yes"/><probabilities>0.9 0.1</probabilities></cpt>
%s
</nodes><extensions><genie version="1.0" name="Pump"><submodel id="S">
<node id="Load"><name>Load in °C</name></node></submodel></genie></extensions></smile>"""


def read_xdsl(write, node):
    return msbnlang.read(write("n.xdsl", (XDSL % node).encode("latin-1")))


def test_a_deterministic_node(write):
    network = read_xdsl(
        write,
        """<deterministic id="Stop"><state id="no"/><state id="yes"/><parents>Load Wear</parents>
        <resultingstates>no no yes yes no yes</resultingstates></deterministic>""",
    )
    assert network.nodes["Stop"].table[:, 1].tolist() == [0, 0, 1, 1, 0, 1]
    assert network.variables["Load"].description == "Load in °C"


NOISY_MAX = """<noisymax id="Leak"><state id="bad"/><state id="some"/><state id="none"/>
<parents>Load Wear</parents><strengths>1 2 0 1 0</strengths>
<parameters>0.5 0.3 0.2  0.1 0.2 0.7  0 0 1  0.4 0.25 0.35  0 0 1  1e-15 0.02 0.98</parameters>
</noisymax>"""


def test_noisy_max_matches_the_enumeration_of_its_causes(write):
    load = [[0, 0, 1], [0.5, 0.3, 0.2], [0.1, 0.2, 0.7]]
    wear, leak = [[0, 0, 1], [0.4, 0.25, 0.35]], [1e-15, 0.02, 0.98]
    expected = np.zeros((6, 3))
    for row, causes in enumerate(product(load, wear, [leak])):
        for picks in product(range(3), repeat=3):
            expected[row, min(picks)] += math.prod(map(list.__getitem__, causes, picks))
    np.testing.assert_allclose(read_xdsl(write, NOISY_MAX).nodes["Leak"].table, expected, 1e-12)


def test_a_file_from_a_newer_pyagrum_is_read_backwards_with_a_warning(write):
    node = """<cpt id="X"><state id="a"/><parents>Load Wear</parents>
    <probabilities>1 1 1 1 1 1</probabilities></cpt>"""
    text = (XDSL % node).replace('name="Pump"', 'app="aGrUM 9.0.1"')
    with pytest.warns(InputWarning, match="backwards"):
        assert msbnlang.read(write("n.xdsl", text)).parents["X"] == ("Wear", "Load")


def test_a_binary_noisy_max_becomes_a_gate(write):
    network = read_xdsl(
        write,
        """<noisymax id="Leak"><state id="on"/><state id="off"/><parents>Wear</parents>
        <strengths>1 0</strengths><parameters>0.6 0.4 0 1 0.1 0.9</parameters></noisymax>""",
    )
    assert network.nodes["Leak"].gate.kind == "noisy_or"
    np.testing.assert_allclose(table_of(network, "Leak"), [[0.1, 0.9], [0.64, 0.36]])


@pytest.mark.parametrize(
    ("node", "message"),
    [
        ('<decision id="Fix"><state id="a"/></decision>', "6:1: error: `Fix` is a decision node"),
        ('<utility id="Cost"/>', "`Cost` is a utility node"),
        ('<equation id="Flow"/>', "`Flow` is a continuous"),
        ('<cpt id="X"><state id="a"/></cpt>', "needs one `<probabilities>`"),
        (NOISY_MAX.replace("1 2 0 1 0", "1 1 0 1 0"), "must number each parent's states"),
        (NOISY_MAX.replace("0.5 0.3", "0.9 0.3"), "row 1 of `Leak` sums to 1.4"),
        ("<cpt>", "not well-formed"),
        ("<a>" * 100_000 + "</a>" * 100_000, "limit of 100 levels"),
    ],
    ids=lambda value: value[:30],
)
def test_xdsl_that_cannot_be_read(node, message, write):
    with pytest.raises(InputError, match=message):
        read_xdsl(write, node)


XMLBIF = """<?xml version="1.0"?>
<!DOCTYPE BIF [ <!ELEMENT BIF ( NETWORK )*> <!ATTLIST VARIABLE TYPE CDATA "nature"> ]>
<BIF VERSION="0.3"><NETWORK><NAME>dog</NAME>
<VARIABLE><NAME> A </NAME><OUTCOME>&lt;5</OUTCOME><OUTCOME>more</OUTCOME></VARIABLE>
<VARIABLE TYPE="nature"><NAME>B</NAME><OUTCOME>x</OUTCOME><OUTCOME>y</OUTCOME></VARIABLE>
<DEFINITION><FOR>B</FOR><GIVEN>A</GIVEN><TABLE>0.6 0.4 <!-- row 2 --> 0.05 0.95</TABLE></DEFINITION>
<DEFINITION><FOR>A</FOR><TABLE>0.15 0.85</TABLE></DEFINITION>
</NETWORK></BIF>"""


@pytest.mark.parametrize("name", ["n.xmlbif", "n.bifxml", "n.xml"])
def test_xmlbif_with_its_usual_dtd(name, write):
    network = msbnlang.read(write(name, XMLBIF))
    assert network.variables["A"].states == ("<5", "more")
    assert network.nodes["B"].table.tolist() == [[0.6, 0.4], [0.05, 0.95]]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('TYPE="nature"', 'TYPE="utility"', "5:1: error: `B` is a utility node"),
        ("<!ELEMENT BIF ( NETWORK )*>", '<!ENTITY a "aaaa">', "entities are never expanded"),
        ("<!ELEMENT BIF ( NETWORK )*>", '<!ENTITY a SYSTEM "other.txt">', "never expanded"),
        (XMLBIF.split("\n")[1], '<!DOCTYPE BIF SYSTEM "bif.dtd"><BIF>&a;', "never expanded"),
        ("GIVEN>", "GIVN>", "`<GIVN>` has no meaning"),
        ("0.05 0.95", "0.05", "has 3 numbers, not 4"),
        ('version="1.0"', 'version="1.0" encoding="nope"', "cannot decode"),
    ],
)
def test_xmlbif_that_cannot_be_read(old, new, message, write):
    with pytest.raises(InputError, match=message):
        msbnlang.read(write("n.xmlbif", XMLBIF.replace(old, new)))


NET = r"""class Pump {
  inputs = (); node_size = (80 40); HR_Desc = "A pump;\nsee {notes}";
  discrete node Heat { label = "The \"guide\" bearing"; states = ("" "" "");
    subtype = interval; state_values = (-infinity 60 75 infinity); }
  node Oil { states = ("<12%" "a b"); } % a "comment
  node Stop { subtype = boolean; states = ("false" "true"); }
  potential (Heat) { data = ( 0.5 0.25 0.25 ); experience = 10; }
  potential (Oil |) { data = ( 0.5 0.5 ); }
  potential (Stop | Heat Oil) {
    data = ((( 1 0 )  % Heat=0 Oil=<12%
             ( 0.9 0.1 )) (( 0.8 0.2 ) ( 0.7 0.3 )) (( 0.6 0.4 ) ( 0.5 0.5 )));
  }
} % class Pump
"""


def test_a_hugin_class(write):
    network = msbnlang.read(write("n.net", NET))
    assert (network.name, network.description) == ("Pump", "A pump;\nsee {notes}")
    heat = network.variables["Heat"]
    assert (heat.cuts, heat.states[1], heat.description) == (
        (60, 75),
        "60 - 75",
        'The "guide" bearing',
    )
    assert network.variables["Oil"].states == ("<12%", "a b")
    assert network.nodes["Stop"].table[:, 1].tolist() == [0, 0.1, 0.2, 0.3, 0.4, 0.5]


def test_weights_are_scaled_only_in_a_file_that_hugin_saved(write):
    weighted = NET.replace("0.5 0.25 0.25", "2 1 1")
    with pytest.warns(InputWarning, match="`Heat` do not sum to 1"):
        network = msbnlang.read(write("n.net", weighted))
    assert network.nodes["Heat"].table.tolist() == [[0.5, 0.25, 0.25]]
    with pytest.raises(InputError, match=r"7:.*holds 2"):
        msbnlang.read(write("n.net", weighted.replace("HR_Desc", "about")))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("node Oil", "decision Oil", "5:3: error: `Oil` is a decision node"),
        ("node Oil", "utility Oil", "`Oil` is a utility node"),
        ("node Oil", "continuous node Oil", "`Oil` is a continuous node"),
        ("node Oil", "instance Oil : Tank ()", "`Oil` is an instance node"),
        ("data = ( 0.5 0.5 );", "model_data = ( Distribution (1, 2) );", "by an expression"),
        ("experience = 10;", "data = (1 0 0);", "`data` is given twice"),
        pytest.param("% class Pump", '\\"' * 200_000, "the end of the file", id="unclosed"),
        ("% class Pump", "class Other { }", "only one class"),
    ],
)
def test_net_that_cannot_be_read(old, new, message, write):
    with pytest.raises(InputError, match=message):
        msbnlang.read(write("n.net", NET.replace(old, new)))


def test_noisy_max_needs_no_strengths(write):
    network = read_xdsl(
        write,
        """<noisymax id="Leak"><state id="on"/><state id="off"/><parents>Wear</parents>
        <parameters>0.6 0.4 0 1 0.1 0.9</parameters></noisymax>""",
    )
    np.testing.assert_allclose(table_of(network, "Leak"), [[0.64, 0.36], [0.1, 0.9]])


def test_our_xdsl_keeps_to_the_schemas_order_and_names_a_lone_state(write, tmp_path):
    spec = """var A: {only}  var B: {low, high} cuts [1]
    network n { cpt A = [1]  cpt B | A { only: [0.5, 0.5] } }"""
    with pytest.warns(InputWarning) as caught:
        msbnlang.write(msbnlang.read(write("n.msbn", spec)), tmp_path / "n.xdsl")
    assert "which `A` lacks" in str(caught[-1].message)
    tags = [child.tag for child in read_xml(tmp_path / "n.xdsl").children("nodes/cpt[2]/*")]
    assert tags == ["state", "state", "parents", "probabilities", "property"]


def test_hugin_states_without_labels_are_numbered(write):
    text = 'net {}\nnode A { states = ("" ""); }\npotential (A) { data = (0.1 0.9); }'
    with pytest.warns(InputWarning, match="no labels"):
        assert msbnlang.read(write("n.net", text)).variables["A"].states == ("state0", "state1")
    with pytest.raises(InputError, match=r"(?s):2:1: .* no spaces"):
        msbnlang.read(write("n.net", text.replace("node A", "node A b")))


def test_xmlbif_of_version_0_2_is_known_by_its_elements(write):
    """Its child varies slowest, and these rows sum to 1 in either order."""
    variable = (
        "<VARIABLE><NAME>{}</NAME><VALUE>a</VALUE><VALUE>b</VALUE><VALUE>c</VALUE></VARIABLE>"
    )
    text = f"""<BIF><NETWORK>{variable.format("A")}{variable.format("B")}<PROBABILITY>
    <FOR>B</FOR><GIVEN>A</GIVEN><TABLE>0 1 0 0 0 1 1 0 0</TABLE></PROBABILITY></NETWORK></BIF>"""
    with pytest.raises(InputError, match=r"before version 0\.3"):
        msbnlang.read(write("n.xmlbif", text))


@pytest.mark.filterwarnings("ignore:.*rounding error")
@pytest.mark.parametrize(
    ("name", "size"), [("Pigs.net", 441), ("Pathfinder.net", 135), ("formed.xdsl", 88)]
)
def test_public_files_with_trifling_faults_open(name, size, shared):
    network = msbnlang.read(shared / "data/other-tools" / name)
    assert len(network.nodes) == size
    for node in network.nodes.values():
        assert node.table.min() >= 0
        np.testing.assert_allclose(node.table.sum(axis=1), 1)


def test_genie_may_leave_a_row_a_hundredth_off(write):
    text = (XDSL % "").replace("0.9 0.1", "0.9 0.095")
    with pytest.raises(InputError, match=r"sums to 0\.995"):
        msbnlang.read(write("n.xdsl", text.encode("latin-1")))
    stamped = text.replace('name="Pump"', 'app="GeNIe 3.0"').encode("latin-1")
    with pytest.warns(InputWarning, match="`Wear`"):
        table = msbnlang.read(write("n.xdsl", stamped)).nodes["Wear"].table
    np.testing.assert_allclose(table, [[0.9 / 0.995, 0.095 / 0.995]])
