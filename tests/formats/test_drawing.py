import sys
from dataclasses import replace
from xml.etree import ElementTree

import pygraphviz
import pytest

import msbnlang
from msbnlang import InputError, InputWarning, limits
from msbnlang.files import chunks_of
from msbnlang.formats import render
from msbnlang.formats.drawing.graphviz import picture
from msbnlang.model.results.learning import ArcAccount
from msbnlang.model.sectioning import Sectioning
from msbnlang.model.variable import Variable
from tests.formats.networks import (
    AWKWARD,
    FLAG,
    awkward_network,
    fleet,
    unit,
    wide_gate,
    with_tables,
)


def graph_of(network, ending="dot"):
    return pygraphviz.AGraph(string=render(network, "dot", "n")[ending])


def classes(item):
    return set((item.attr["class"] or "").split())


def test_a_shared_variable_has_a_tied_copy_in_each_subnet():
    graph = graph_of(unit())
    turbine, guard_room, _legend = sorted(graph.subgraphs(), key=lambda cluster: cluster.name)
    assert set(turbine) == {"Silt", "Wear", "Heat"}
    assert set(guard_room) == {"Heat in Guard room", "Cause", "Trip", "Alarm", "Spare"}
    copy = graph.get_node("Heat in Guard room")
    assert (copy.attr["label"], classes(copy)) == ("Heat", {"variable", "v3", "shared", "copy"})
    assert graph.get_edge("Heat", copy).attr["style"] == "dashed"
    assert graph.has_edge(copy, "Trip") and not graph.has_edge("Heat", "Trip")
    assert graph.get_node("Trip").attr["label"] == r"Trip\nNOISY-OR"


def test_a_copy_never_takes_the_name_of_a_variable():
    network = with_tables([Variable(name, FLAG) for name in ("A", "A in T")], {})
    sectioning = Sectioning({"S": ("A",), "T": ("A", "A in T")}, (("S", "T"),))
    graph = graph_of(replace(network, sectioning=sectioning))
    assert sum("variable" in classes(node) for node in graph.nodes()) == 3


def test_the_hypertree_is_a_diagram_of_its_own():
    graph = graph_of(unit(), "hypertree.dot")
    assert graph.get_edge("Turbine", "Guard room").attr["label"] == "Heat"
    assert list(render(wide_gate(), "dot", "n")) == ["dot"]


def test_each_arc_shows_its_account_by_more_than_colour():
    graph, heat = graph_of(unit()), "Heat in Guard room"
    expected = {
        ("Silt", "Wear"): {"agreed", "strength"},
        ("Wear", "Heat"): {"experts", "unsettled"},
        (heat, "Trip"): {"required", "disputed"},
        ("Cause", "Trip"): {"data"},
        ("Silt", "Heat"): {"data", "added"},
        ("Trip", "Alarm"): {"data", "reversed"},
        ("Spare", "Trip"): {"lost"},
        ("Cause", "Spare"): {"dropped"},
        ("Silt", "Alarm"): {"ruled-out"},
    }
    edges = {arc: graph.get_edge(*arc) for arc in expected}
    assert {arc: set(edge.attr["class"].split()[2:]) for arc, edge in edges.items()} == expected
    keys = ("style", "penwidth", "arrowhead", "arrowtail", "label")
    assert len({tuple(edge.attr[key] for key in keys) for edge in edges.values()}) == len(edges)
    assert edges["Silt", "Wear"].attr["label"] == " 87%"
    assert sum("legend" in classes(edge) for edge in graph.edges()) == 13


def test_rejected_arcs_past_the_first_few_are_counted():
    network = wide_gate()
    lost = [ArcAccount("P0", f"P{i}", False, -i, 1.0, ("civil",)) for i in range(1, 31)]
    graph = graph_of(replace(network, learning=replace(unit().learning, arcs=tuple(lost))))
    assert graph.has_edge("P0", "P20") and not graph.has_edge("P0", "P21")
    assert "10 more rejected arcs" in graph.graph_attr["label"]


def test_any_text_stays_text_in_a_picture():
    network = replace(awkward_network(), sectioning=Sectioning({'<i>"&x;\\': AWKWARD}))
    files = render(network, "svg", "<script>&x;")
    ElementTree.fromstring(files["hypertree.svg"])
    groups = {group.get("id"): group for group in ElementTree.fromstring(files["svg"]).iter()}
    for index, name in enumerate(AWKWARD):
        group = groups[f"v{index}-s0"]
        shown = "\n".join(text.text for text in group.iterfind(".//{*}text"))
        assert shown.replace("\xa0", " ") == name
        hint = group.find(".//{*}a").get("{http://www.w3.org/1999/xlink}title")
        assert hint.split()[: len(name.split())] == f"{name}: ".split()[: len(name.split())]


def test_a_very_long_name_can_still_be_drawn():
    network = with_tables([Variable("word " * 8000, FLAG)], {})
    assert len(render(network, "png", "n")["png"]) < 50_000


@pytest.mark.parametrize(("extension", "start"), [("svg", b"<?xml"), ("png", b"\x89PNG")])
def test_pictures_need_no_graphviz_on_the_path_and_repeat_exactly(extension, start, monkeypatch):
    monkeypatch.setenv("PATH", "")
    risk = msbnlang.assess(wide_gate(inputs=3), failure={"Top": "yes"})
    for result in (unit(), risk):
        first = render(result, extension, "n")
        assert first[extension].startswith(start)
        assert render(result, extension, "n") == first


def test_a_layout_is_bounded_in_size_and_in_time(monkeypatch):
    with pytest.raises(InputError, match="variables and arcs in a picture"):
        picture("digraph {" + "a -> b\n" * 30_000 + "}", "svg")
    monkeypatch.setattr(limits, "LAYOUT_SECONDS", replace(limits.LAYOUT_SECONDS, most=0))
    with pytest.raises(InputError, match="seconds to lay out"):
        picture("digraph { a }", "svg")


def test_a_network_draws_itself_in_a_notebook_unless_it_is_large():
    assert ">Silt</text>" in unit()._repr_svg_()
    assert wide_gate(inputs=600)._repr_svg_() is None


@pytest.mark.skipif(sys.platform != "linux", reason="other systems bring their own fonts")
def test_a_machine_without_fonts_draws_the_same_picture(write, monkeypatch):
    usual = render(unit(), "png", "n")
    monkeypatch.setenv("FONTCONFIG_FILE", str(write("fonts.conf", "<fontconfig/>")))
    assert render(unit(), "png", "n") == usual


@pytest.mark.filterwarnings("error")
def test_letters_that_the_plots_font_lacks(write):
    spec = """var 泥沙, Trip: {no, yes}
    network n { cpt 泥沙 = [0.9, 0.1]  cpt Trip = noisy_or(泥沙: 0.5, leak: 0.1) }"""
    risk = msbnlang.assess(msbnlang.read(write("n.msbn", spec)), {"Trip": "yes"})
    assert "泥沙" in render(risk, "svg", "risk")["svg"].decode()
    with pytest.warns(InputWarning, match="lacks some letters"):
        render(risk, "png", "risk")


def test_a_variable_is_drawn_once_and_a_lagged_arc_says_its_delay():
    drawn = pygraphviz.AGraph(string=render(fleet(), "dot", "n")["dot"])
    names = [node for node in drawn if "variable" in node.attr["class"]]
    assert sorted(names) == ["Age", "Season", "Spare part", "Trip", "Wear"]
    labels = {
        tuple(e): e.attr["label"].strip() for e in drawn.edges() if "lagged" in e.attr["class"]
    }
    assert labels == {("Wear", "Wear"): "after 1 year", ("Spare part", "Wear"): "after 2 years"}


def test_the_arcs_from_a_variables_own_past_share_one_loop():
    wear = Variable("Wear", ("no", "yes"))
    copies = [wear.earlier(3), wear.earlier(1)]
    network = with_tables([wear, *copies], {"Wear": [copy.name for copy in copies]})
    drawn = pygraphviz.AGraph(string=render(network, "dot", "n")["dot"])
    [loop] = drawn.out_edges("Wear")
    assert loop.attr["label"].strip() == "after 1, 3 steps"


def test_a_safety_model_brings_its_event_trees_and_says_what_other_formats_lose(shared):
    examples = shared / "data/psa/examples"
    network = msbnlang.read(examples / "EventTrees/bcd.xml")
    sequence = network.safety.event_trees[0].paths[0].sequence
    for result in (network, msbnlang.assess(network, {sequence: "yes"})):
        files = render(result, "svg", "n")
        assert sorted(files) == ["events.svg", "svg"]
        assert ">Sequence<" in b"".join(chunks_of(files["events.svg"])).decode()
    with pytest.warns(InputWarning, match="no random deviates"):
        render(msbnlang.read(examples / "BSCU/BSCU.xml"), "msbn", "n")
