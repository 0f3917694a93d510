"""GeNIe's temporal plate, against the plate unrolled by the rules of SMILE's manual."""

from xml.etree import ElementTree

import numpy as np
import pytest

import msbnlang
from msbnlang import InputError, InputWarning
from msbnlang.model.variable import Variable
from tests.formats.networks import FLAG, assert_same, fleet, saved, with_tables

STATES = '<state id="no"/><state id="yes"/>'
PLATE = f"""<smile id="Pump"><nodes>
<cpt id="Site">{STATES}<probabilities>0.3 0.7</probabilities></cpt>
<cpt id="Silt" dynamic="plate">{STATES}<parents>Site</parents>
  <probabilities>0.9 0.1 0.4 0.6</probabilities></cpt>
<cpt id="Wear" dynamic="plate">{STATES}<parents>Silt</parents>
  <probabilities>1 0 0.8 0.2</probabilities></cpt>
</nodes><dynamic numslices="5">
<cpt id="Wear" order="2"><parents>Silt</parents><probabilities>
  .99 .01 .9 .1 .3 .7 .2 .8 .95 .05 .6 .4 .25 .75 .1 .9</probabilities></cpt>
<cpt id="Wear" order="1"><parents>Wear</parents>
  <probabilities>0.97 0.03 0.15 0.85 0.7 0.3 0.05 0.95</probabilities></cpt>
</dynamic></smile>"""


def unrolled(path, target, last):
    """The target's distribution in the last slice, by one product of every table."""
    root, operands, axes = ElementTree.parse(path), [], {}
    on_plate = {node.get("id") for node in root.findall("nodes/*[@dynamic]")}

    def axis(name, time):
        return axes.setdefault((name, time if name in on_plate else 0), len(axes))

    for node in root.findall("nodes/*"):
        name = node.get("id")
        orders = {int(e.get("order")): e for e in root.findall(f"dynamic/*[@id='{name}']")}
        for time in range(last + 1 if name in on_plate else 1):
            used = sorted((o, e) for o, e in ({0: node} | orders).items() if o <= time)
            family = [axis(p, time - o) for o, e in used for p in e.findtext("parents", "").split()]
            table = np.array(used[-1][1].findtext("probabilities").split(), float)
            operands += [table.reshape([2] * (len(family) + 1)), [*family, axis(name, time)]]
    return np.einsum(*operands, [axis(target, last)], optimize=True)[1]


def test_the_first_slices_of_a_plate_become_the_start(write):
    path = write("n.xdsl", PLATE)
    network = msbnlang.read(path)
    assert network.parents["Wear"] == ("Silt", "Wear[-1]", "Silt[-2]")
    assert network.timeline.fixed == ("Site",)
    found = msbnlang.query(network).marginals
    for name, time in (("Wear", 2), ("Wear[-1]", 1), ("Wear[-2]", 0)):
        assert found[name]["yes"] == pytest.approx(unrolled(path, "Wear", time), rel=1e-12)


def test_a_plate_is_written_again_as_it_was(write, tmp_path):
    path = write("n.xdsl", PLATE)
    msbnlang.write(msbnlang.read(path), again := tmp_path / "again.xdsl")
    for time in range(5):
        assert unrolled(again, "Wear", time) == pytest.approx(unrolled(path, "Wear", time))


def test_our_steps_are_the_slices_after_the_start(write, tmp_path):
    spec = """var Wear, Trip: {no, yes}
    network unit { cpt Wear[-1] = [1, 0]
      cpt Wear | Wear[-1] { no: [0.98, 0.02]  yes: [0.1, 0.9] }
      cpt Trip | Wear[-1], Wear { (no, no): [1, 0]  (no, yes): [0.5, 0.5]  (_, _): [0.8, 0.2] } }"""
    msbnlang.write(msbnlang.read(write("n.msbn", spec)), path := tmp_path / "n.xdsl")
    before = np.array([1, 0]) @ np.linalg.matrix_power([[0.98, 0.02], [0.1, 0.9]], 3)
    assert unrolled(path, "Trip", 4) == pytest.approx(before @ [0.02 * 0.5, 0.2])


def test_a_start_that_the_plate_cannot_hold_is_named_and_restored(tmp_path):
    wear, silt = Variable("Wear", FLAG), Variable("Silt", FLAG)
    parents = {"Wear": ["Silt[-1]", "Wear[-1]"], "Wear[-1]": ["Silt[-1]"]}
    network = with_tables([wear, silt, wear.earlier(1), silt.earlier(1)], parents)
    with pytest.warns(InputWarning, match="only come near the start of `Silt` and `Wear`"):
        msbnlang.write(network, tmp_path / "n.xdsl")
    assert_same(msbnlang.read(tmp_path / "n.xdsl"), network)


def test_a_first_slice_edited_elsewhere_wins(tmp_path):
    path = saved(fleet(), tmp_path / "n.xdsl")
    root = ElementTree.parse(path)
    root.find("nodes/cpt[@id='Wear']/probabilities").text = "0.125 0.875"
    root.write(path)
    with pytest.warns(InputWarning, match="first slices have changed"):
        network = msbnlang.read(path)
    assert network.nodes["Wear[-2]"].table.tolist() == [[0.125, 0.875]]
    assert network.variables["Spare part[-2]"].of == "Spare part"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('id="Site"', 'id="Site" dynamic="anchor"', "`Site` is an initial or terminal condition"),
        ('order="2"', 'order="1"', "its own `order`"),
        ('order="2"', 'order="-2"', "its own `order`"),
        ("<parents>Wear<", "<parents>Site<", "`Site` has an arc across time"),
        ("0.97 0.03 ", "", "has 6 numbers, not 8"),
    ],
)
def test_a_plate_that_cannot_be_read(old, new, message, write):
    with pytest.raises(InputError, match=message):
        msbnlang.read(write("n.xdsl", PLATE.replace(old, new)))
