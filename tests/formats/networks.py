"""Networks for the tests of formats, and what it means for two to be the same."""

import calendar
import math
import unicodedata
import warnings
from dataclasses import replace

import numpy as np
from hypothesis import strategies as st

import msbnlang
from msbnlang.model.gates import with_gate
from msbnlang.model.network import Estimate, Gate, GateInput, Network, Node
from msbnlang.model.results.learning import ArcAccount, Changes, ExpertAccount, Learning
from msbnlang.model.sectioning import Sectioning
from msbnlang.model.time.timeline import Timeline
from msbnlang.model.variable import Variable

EXCHANGE_FORMATS = ("bif", "net", "xdsl", "xmlbif")
MODEL_FORMATS = ("json", "msbn", *EXCHANGE_FORMATS)
FLAG = ("no", "yes")
MONTHS = tuple(calendar.month_abbr[1:])

AWKWARD = (
    *('say "hi"', "back\\slash", "end\\", "\\N", "two\nlines", "tab\there", " padded ", "a  b"),
    *("<b>x</b>", "]]>", "&amp;", "R&D", "&nope;", "-->", "{{ 7 * 7 }}", "{% raw %}", "=1+1"),
    *("जल", "น้ำ", "水位", "café", "50%", "~41", "a;b", "a,b", "a_b", "a b", "a|b", "//x", "/*"),
    *("(0, 1,500]", "<5", ">=7.5", "1", "1.0", "-1", "01", "1e5", "1st", "_", "'", "A", "a"),
    *("table", "table1", "default", "variable", "property", "probability_of", "network", "type"),
    *("node", "anode", "net", "data", "states", "potential", "cpt", "leak", "weight", "inf"),
)
texts = st.sampled_from(AWKWARD) | st.text(
    st.characters(categories=("L", "N", "P", "S", "Zs")), min_size=1, max_size=6
).map(lambda text: unicodedata.normalize("NFC", text))


def with_tables(variables, parents, seed=0):
    """Random, and so asymmetric, tables."""
    random = np.random.default_rng(seed)
    sizes = {variable.name: len(variable.states) for variable in variables}
    nodes = {}
    for variable in variables:
        above = tuple(parents.get(variable.name, ()))
        rows = math.prod(sizes[parent] for parent in above)
        table = random.dirichlet(np.ones(len(variable.states)), rows)
        nodes[variable.name] = Node(variable, above, table)
    return Network(nodes, name="unit")


@st.composite
def networks(draw):
    names = draw(st.lists(texts, min_size=1, max_size=5, unique=True))
    states = st.lists(texts, min_size=2, max_size=3, unique=True).map(tuple)
    descriptions = st.just("") | texts
    variables = [Variable(name, draw(states), description=draw(descriptions)) for name in names]
    order = draw(st.permutations(names))
    parents = {
        name: draw(st.lists(st.sampled_from(order[:index]), max_size=3, unique=True))
        for index, name in enumerate(order)
        if index
    }
    network = with_tables(variables, parents, draw(st.integers(0, 99)))
    subnets = {draw(texts): tuple(names)} if draw(st.booleans()) else {}
    return replace(
        network, name=draw(texts), description=draw(descriptions), sectioning=Sectioning(subnets)
    )


def awkward_network():
    """Every awkward text as a variable, a state and a description, in a chain with shortcuts."""
    variables = [
        Variable(name, (name, AWKWARD[index - 1], AWKWARD[index - 2])[: 2 + index % 2], (), name)
        for index, name in enumerate(AWKWARD)
    ]
    parents = {name: AWKWARD[max(index - 2, 0) : index] for index, name in enumerate(AWKWARD)}
    return replace(with_tables(variables, parents), name="probability of {x}", description="a\nb")


def unit():
    """A small network with everything that a network can have."""
    flags = {name: Variable(name, FLAG) for name in ("Silt", "Wear", "Spare", "Alarm")}
    heat = Variable("Heat", ("normal", "warm", "hot"), (60.0, 75.5), "Guide bearing, °C")
    trip = Variable("Trip", ("tripped", "running"))
    inputs = (GateInput("Heat", "hot", 0.8), GateInput("Cause", "yes", 0.3))
    heat_rows = np.array([[0.85, 0.1, 0.05], [0.3, 0.4, 0.3], [0.7, 0.2, 0.1], [1e-12, 0.25, 0.75]])
    heat_rows[3, 2] -= 1e-12
    nodes = [
        Node(trip, ("Heat", "Cause"), gate=Gate("noisy_or", "tripped", inputs, leak=0.01)),
        Node(flags["Silt"], table=np.array([[0.7, 0.3]]), support=np.array([365.0])),
        Node(flags["Wear"], ("Silt",), np.array([[0.9, 0.1], [0.4, 0.6]])),
        Node(heat, ("Wear", "Silt"), heat_rows),
        Node(
            Variable("Cause", FLAG, hidden=True),
            gate=Gate("exponential", "yes", rate=2e-5, time=8760.0),
        ),
        Node(flags["Alarm"], ("Trip", "Heat")),
        Node(flags["Spare"], table=np.array([[0.75, 0.25]])),
    ]
    subnets = {
        "Turbine": ("Silt", "Wear", "Heat"),
        "Guard room": ("Heat", "Cause", "Trip", "Alarm", "Spare"),
    }
    sectioning = Sectioning(subnets, (("Turbine", "Guard room"),), max_degree=3, max_interface=4)
    network = Network({n.variable.name: n for n in nodes}, sectioning, "unit", "A synthetic unit")
    return replace(network, learning=_learning(network))


def _learning(network):
    accounts = {arc: ArcAccount(*arc, True, 5.0) for arc in network.arcs}
    special = [
        ArcAccount("Silt", "Wear", True, 9.5, 2.0, ("civil",), strength=0.87),
        ArcAccount("Wear", "Heat", True, -1.0, 4.0, ("civil",), direction_settled=False),
        ArcAccount("Heat", "Trip", True, math.inf, required=True, experts_against=("civil",)),
        ArcAccount("Spare", "Trip", False, -4.0, 2.0, ("civil",)),
        ArcAccount("Silt", "Alarm", False, 7.0, ruled_out_by="subnets"),
    ]
    accounts |= {(arc.parent, arc.child): arc for arc in special}
    changes = Changes((("Silt", "Heat"),), (("Cause", "Spare"),), (("Trip", "Alarm"),))
    experts = (ExpertAccount("civil", 0.8, 0.7, 0.1, 0.9),)
    return Learning("exsem", 365, -812.5, -math.inf, 0, tuple(accounts.values()), experts, changes)


def fleet():
    """Earlier copies, context, a timeline, and a gate of each later kind."""
    wear, spare, trip = (Variable(name, FLAG) for name in ("Wear", "Spare part", "Trip"))
    age = Variable("Age", (), measured=True).cut_at((10.0, 25.0))
    season = Variable("Season", MONTHS, context="season")
    variables = [wear, spare, trip, age, season, wear.earlier(1), spare.earlier(2)]
    parents = {"Wear": ("Wear[-1]", "Spare part[-2]"), "Trip": ("Age", "Wear", "Season")}
    network = with_tables(variables, parents)
    inputs = (
        GateInput("Age", "25 or more", 4.5),
        GateInput("Wear", "yes", 2.0, (("Season", "Jul"),)),
    )
    estimate = Estimate(tuple(map(tuple, np.eye(3).tolist())), ((0, 0, 1), (2, 1, 0)), (9.0, 4.0))
    gates = {
        "Trip": Gate("logistic", "yes", inputs, base=(0.75, 0.25), estimate=estimate),
        "Spare part": Gate("weibull", "yes", shape=2.0, scale=1e4, time=5e3),
        "Spare part[-2]": Gate("repairable", "yes", rate=1e-3, repair=0.1, time=8760.0),
    }
    nodes = {n: with_gate(network.nodes[n], gate, network.variables) for n, gate in gates.items()}
    timeline = Timeline("1 year", age="Age", age_step=1.0, events=("Trip",))
    return replace(network, nodes={**network.nodes, **nodes}, timeline=timeline)


def wide_gate(kind="atleast", inputs=40, count=2):
    pumps = [Variable(f"P{index}", FLAG) for index in range(inputs)]
    nodes = {pump.name: Node(pump, table=np.array([[0.99, 0.01]])) for pump in pumps}
    gate = Gate(kind, "yes", tuple(GateInput(name, "yes") for name in nodes), count)
    return Network({"Top": Node(Variable("Top", FLAG), tuple(nodes), gate=gate), **nodes})


def saved(network, path):
    with warnings.catch_warnings(action="ignore", category=msbnlang.InputWarning):
        msbnlang.write(network, path)
    return path


def assert_same(found, expected, from_records=True):
    assert (found.name, found.description) == (expected.name, expected.description)
    assert list(found.variables.items()) == list(expected.variables.items())
    assert found.parents == expected.parents
    assert found.sectioning == expected.sectioning
    assert found.timeline == expected.timeline
    assert found.learning == (expected.learning if from_records else None)
    for name, node in expected.nodes.items():
        if node.gate and not from_records:
            node = with_gate(node, replace(node.gate, estimate=None), expected.variables)
        assert found.nodes[name].gate == node.gate
        np.testing.assert_array_equal(found.nodes[name].table, node.table)
        support = node.support if from_records else None
        np.testing.assert_array_equal(found.nodes[name].support, support)
