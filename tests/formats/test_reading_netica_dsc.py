import shutil

import numpy as np
import pytest

import msbnlang
from msbnlang import InputError, InputWarning
from tests.formats import peers
from tests.formats.networks import saved

DNE = r"""// ~->[DNET-1]->~
define node Flag { discrete = TRUE; states = (no, yes); };
bnet Pump {
title = "A \"synthetic\" \
    pump; // one {of} two";
visual V1 { nodefont = font {shape= "Arial"; size= 9;}; NodeSet Node {Color = 0x00E1E1E1;}; };
node Note { kind = CONSTANT; discrete = FALSE; title = "A caption"; };
node Heat { kind = NATURE; discrete = FALSE; levels = (-INFINITY, 60, 75, INFINITY);
  parents = (); probs = (0.5, 0.25, 0.25); title = "Guide bearing"; };
node Wear (Flag) { probs = /* no yes */ (0.9, 0.1); };
node Leak (Flag) { parents = (Wear, Heat); probs =
    // no   yes     // Wear Heat
    (((1,   0), (0.9, 0.1), (0.8, 0.2)),
     ((0.7, 0.3), (0.6, 0.4), (0.5, 0.5)));   // yes ;
  };
node Stop (Flag) { chance = DETERMIN; parents = (Heat); functable = (no, #0, yes); };
node Flow { discrete = FALSE; levels = (0, 5, 9); parents = (Wear); functable = (7.5, 2); };
ElimOrder = (Heat, Wear);
};
"""


def test_a_netica_file(write):
    network = msbnlang.read(write("n.dne", DNE))
    assert (network.name, network.description) == ("Pump", 'A "synthetic" pump; // one {of} two')
    heat = network.variables["Heat"]
    assert (heat.cuts, heat.states[1], heat.description) == ((60, 75), "60 to 75", "Guide bearing")
    tables = {name: node.table[:, 1].tolist() for name, node in network.nodes.items()}
    assert tables == {
        "Heat": [0.25],
        "Wear": [0.1],
        "Leak": [0, 0.1, 0.2, 0.3, 0.4, 0.5],
        "Stop": [0, 0, 1],
        "Flow": [1, 0],
    }


def test_what_netica_leaves_undefined_or_has_seen_is_named(write):
    with pytest.warns(InputWarning, match="rows of `Leak` are undefined"):
        network = msbnlang.read(write("n.dne", DNE.replace("(1,   0)", "(@imposs, @imposs)")))
    assert network.nodes["Leak"].table[0].tolist() == [0.5, 0.5]
    with pytest.warns(InputWarning, match="findings saved for `Stop`"):
        msbnlang.read(write("n.dne", DNE.replace("chance = DETERMIN;", "evidence = yes;")))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("kind = NATURE", "kind = DECISION", "8:1: error: `Heat` is a decision node"),
        ("kind = NATURE", "kind = UTILITY", "`Heat` is a utility node"),
        ("kind = NATURE", "kind = DISCONNECTED", "`Heat` is a disconnected node"),
        ("levels = (0, 5, 9);", "", "`Flow` is a continuous node"),
        ("functable = (7.5, 2)", 'equation = "Flow (Wear) = 2"', "given by an equation"),
        ("chance = DETERMIN", "delays = ((1))", "`Stop` has a link with a time delay"),
        ("#0", "maybe", "`maybe` is not a state of `Stop`"),
        ("0.6, 0.4", "0.6, 0.6", r"11:.*\(yes, 60 to 75\) of `Leak` sums to 1.2"),
        ("Wear (Flag)", "Wear (Flg)", "unknown class `Flg`"),
        ("Wear);\n};", "Wear);", "the end of the file"),
        ("bnet Pump", "net Pump", "needs one `bnet`"),
    ],
)
def test_netica_that_cannot_be_read(old, new, message, write):
    with pytest.raises(InputError, match=message):
        msbnlang.read(write("n.dne", DNE.replace(old, new)))


def test_files_that_netica_saved(shared):
    folder = shared / "data/other-tools"
    found = {path.stem: msbnlang.read(path) for path in folder.glob("*.dne")}
    assert not any(network.missing_tables for network in found.values())
    assert found["LanguagePM"].parents["Listening"] == ("Reading", "Speaking", "Writing")
    right = np.dot([0.1, 0.2, 0.4, 0.2, 0.1], [0.9707, 0.9241, 0.8176, 0.6255, 0.3775])
    assert msbnlang.query(found["IRT5"]).marginals["Item_1"]["Right"] == pytest.approx(right)


DSC = """belief network "pump"
node Heat { name = "Guide bearing"; type : discrete [ 3 ] = { "low", "a, b", "1" }; }
node Wear { type : discrete [ 2 ] = { "no", "yes" }; position = (1, 2); }
node Leak { type : discrete [ 2 ] = { "no", "yes" }; }  // last
probability ( Heat ) { 0.5, 0.25, 0.25; }
probability ( Wear ) { 0.9, 0.1; }
probability ( Leak | Wear, Heat ) {
  (1, 0) : 0.7, 0.3;
  (0, 1) : 0.9, 0.1;
  default : 1, 0;
}
"""


def test_a_dsc_file(write):
    network = msbnlang.read(write("n.dsc", DSC))
    heat = network.variables["Heat"]
    assert (network.name, heat.states, heat.description) == (
        "pump",
        ("low", "a, b", "1"),
        "Guide bearing",
    )
    assert network.nodes["Leak"].table[:, 1].tolist() == [0, 0.1, 0, 0.3, 0, 0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("(0, 1)", "(0, 3)", "9:3: error: `3` is not a state of `Heat`"),
        ("0.9, 0.1; }", "0.9, 0.2; }", "6:.*sums to 1.1"),
        ("default : 1, 0;", "", "is missing"),
        ("(1, 0) :", "function : max; (1, 0) :", "a `max` function"),
        ('discrete [ 2 ] = { "no", "yes" }', "continuous", "`Wear` is a continuous node"),
    ],
)
def test_dsc_that_cannot_be_read(old, new, message, write):
    with pytest.raises(InputError, match=message):
        msbnlang.read(write("n.dsc", DSC.replace(old, new, 1)))


@pytest.mark.parametrize("name", ["alarm", "asia"])
def test_public_dsc_files_hold_the_public_networks(name, shared):
    found = msbnlang.read(shared / f"data/other-tools/{name}.dsc")
    known = msbnlang.read(shared / f"data/networks/{name}.bif.gz")
    assert found.parents == known.parents
    for key, node in known.nodes.items():
        np.testing.assert_allclose(found.nodes[key].table, node.table, atol=1e-7)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not on the path")
def test_we_read_the_dsc_that_bnlearn_writes(shared, tmp_path):
    known = msbnlang.read(shared / "data/networks/insurance.bif.gz")
    path = saved(known, tmp_path / "n.bif")
    program = (
        'p <- commandArgs(TRUE)[1]; bnlearn::write.dsc(paste0(p, ".dsc"), bnlearn::read.bif(p))'
    )
    peers.run_r(program, path)
    assert peers.largest_error(peers.by_pgmpy(path), msbnlang.read(f"{path}.dsc")) < 1e-6
