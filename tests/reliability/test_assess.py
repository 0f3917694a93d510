import json
import math
from dataclasses import replace

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import msbnlang
from msbnlang import limits
from msbnlang.diagnostics import InputError
from msbnlang.formats import render
from msbnlang.formats.drawing import tornado
from msbnlang.inference import solvers
from msbnlang.model.graphs.walks import ancestors
from msbnlang.reliability.wording import summary
from tests.conftest import ROOT
from tests.reliability import enumeration as by_hand
from tests.reliability.enumeration import event, fault_trees, gate, network_of, random_network

PUMPS = network_of(
    event("Power", 0.1),
    event("B", 0.2),
    event("C", 0.3),
    gate("Pumps", "or", "B", "C"),
    gate("Top", "and", "Power", "Pumps"),
    gate("Alarm", "noisy_or", "Top", leak=0.01),
)
TOP = {"Top": "yes"}


def test_textbook_values_and_an_infinite_worth():
    document = json.loads(render(msbnlang.assess(PUMPS, TOP), "json", "r")["json"])
    drivers = {driver["variable"]: driver for driver in document["drivers"]}
    assert document["probability"] == pytest.approx(0.044)
    assert list(drivers) == ["Power", "Pumps", "C", "B"]
    measures = ("state", "birnbaum", "fussell_vesely", "raw", "rrw")
    assert [drivers["Power"][key] for key in measures] == ["yes", 0.44, 1, 10, "inf"]
    assert (drivers["B"]["birnbaum"], drivers["B"]["rrw"]) == pytest.approx((0.07, 22 / 15))
    assert document["cut_sets"]["most_probable"][0]["events"] == ["C", "Power"]


def test_a_symptom_is_worth_inspecting_but_is_no_cause():
    result = msbnlang.assess(PUMPS, TOP)
    assert result.inspections[0].variable == "Alarm"
    assert [fix.variable for fix in result.fixes] == ["Power", "C", "B"]
    assert result.explanation.unusual == ("Power", "C", "Alarm")


def test_an_observed_cause_can_be_fixed_but_not_ranked():
    result = msbnlang.assess(PUMPS, TOP, {"C": "yes"})
    assert "C" not in [driver.variable for driver in result.drivers]
    assert {fix.variable: fix.probability for fix in result.fixes} == pytest.approx(
        {"Power": 0, "C": 0.02}
    )


def entropy(*chances):
    return -sum(chance * math.log2(chance) for chance in chances if chance > 0)


@given(st.integers(0, 10**6), st.sampled_from([{}, {"V1": "a"}, {"V5": "b"}]))
def test_everything_matches_enumeration(seed, seen):
    network, failure = random_network(seed), {"V4": "a"}
    chance = by_hand.probability(network, failure, seen)
    assume(0 < chance < 1)
    result = msbnlang.assess(network, failure, seen)
    assert result.probability == pytest.approx(chance)
    causes = ancestors(network.parents, failure) - {*failure, *seen}
    assert {driver.variable for driver in result.drivers} <= causes
    for name in causes:
        states = network.variables[name].states
        after = {s: by_hand.probability(network, failure, seen, {name: s}) for s in states}
        usual = {s: by_hand.probability(network, {name: s}, seen) for s in states}
        if not all(usual.values()) or math.isnan(sum(after.values())):
            continue
        listed = {driver.state: driver for driver in result.drivers if driver.variable == name}
        for state, present in after.items():
            absent = sum(usual[s] * after[s] for s in states if s != state) / (1 - usual[state])
            if present > absent + 1e-9 or state in listed:
                found = listed[state]
                assert (found.birnbaum, found.fussell_vesely, found.raw, 1 / found.rrw) == (
                    pytest.approx(
                        (present - absent, 1 - absent / chance, present / chance, absent / chance)
                    )
                )
    order = [(-d.fussell_vesely, -d.birnbaum, d.variable) for d in result.drivers]
    assert order == sorted(order)
    for fix in result.fixes:
        rest = {name: state for name, state in seen.items() if name != fix.variable}
        expected = by_hand.probability(network, failure, rest, {fix.variable: fix.state})
        assert fix.probability == pytest.approx(expected)
    for item in result.inspections:
        left = 0
        for case in by_hand.assignments(network, [item.variable]):
            if weight := by_hand.probability(network, case, seen):
                then = by_hand.probability(network, failure, seen | case)
                left += weight * entropy(then, 1 - then)
        assert item.information == pytest.approx(entropy(chance, 1 - chance) - left, abs=1e-9)
    failing = [p for c, p in by_hand.cases(network) if (failure | seen).items() <= c.items()]
    assert result.explanation.probability == pytest.approx(max(failing) / sum(failing))


@given(fault_trees(), st.sampled_from([{}, {"e0": "yes"}, {"g0": "no"}]))
def test_both_engines_give_the_same_drivers(network, seen):
    assume(by_hand.probability(network, seen))

    def measures():
        result = msbnlang.assess(network, {"top": "yes"}, seen)
        return {
            (driver.label, side): getattr(driver, side)
            for driver in result.leading_drivers(100)
            for side in ("if_present", "if_absent")
            if not driver.gate
        }

    narrow = measures()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(solvers, "prefers_diagrams", lambda *_: True)
        assert measures() == pytest.approx(narrow)


def test_equal_causes_are_ranked_by_name():
    names = ["d", "b", "e", "a", "c"]
    network = network_of(*(event(n, 0.07) for n in names), gate("Top", "atleast", *names, count=2))
    result = msbnlang.assess(network, TOP)
    assert [driver.variable for driver in result.drivers] == sorted(names)
    assert "The main drivers are a = yes, b = yes" in result.conclusion


def test_a_failure_that_cannot_happen():
    result = msbnlang.assess(PUMPS, TOP, {"Power": "no"})
    assert (result.probability, result.drivers) == (0, ())
    assert "rules it out" in result.conclusion
    assert render(result, "png", "r")["png"].startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("failure", "seen", "message"),
    [
        ({}, {}, "names no variable"),
        (TOP, TOP, "both `failure` and `given`"),
        (TOP, {"B": "yes", "Pumps": "no"}, "cannot hold together"),
    ],
)
def test_refusals(failure, seen, message):
    with pytest.raises(InputError, match=message):
        msbnlang.assess(PUMPS, failure, seen)


def test_nearly_certain_is_not_shown_as_certain():
    result = replace(msbnlang.assess(PUMPS, TOP), digits=2)
    assert [*map(result.shown, (0.9996, 1.0, 0.1234, math.inf))] == [
        "over 0.99",
        "1",
        "0.12",
        "infinite",
    ]


def test_the_tornado_shows_both_interventions():
    result = msbnlang.assess(PUMPS, TOP)
    axes = tornado.figure(result).axes[0]
    assert [label.get_text() for label in axes.get_yticklabels()] == [
        "Power = yes",
        "C = yes",
        "B = yes",
    ]
    ends = [bar.get_x() + bar.get_width() for bar in axes.patches]
    assert ends == pytest.approx([0, 0.02, 0.03, 0.44, 0.1, 0.1])


def test_a_rare_failure_gets_a_logarithmic_axis_with_plain_labels():
    network = network_of(event("A", 1e-3), event("B", 1e-4), gate("Top", "or", "A", "B"))
    picture = render(msbnlang.assess(network, TOP), "svg", "r")["svg"]
    assert b">0.1%<" in picture
    assert b"mathdefault" not in picture


def test_the_example_ends_with_its_answer(tmp_path):
    result = msbnlang.run(ROOT / "specs" / "cooling.msbn", out=tmp_path)["risk"]
    network = msbnlang.read(ROOT / "specs" / "cooling.xml")
    assert result.probability == pytest.approx(by_hand.probability(network, result.failure))
    assert " ".join(summary(result)).endswith(result.conclusion)
    assert "per mission of 720 hours" in result.conclusion


def test_an_explanation_out_of_reach_leaves_the_rest(monkeypatch):
    monkeypatch.setattr(limits, "EXPLANATION_WORK", limits.Limit(10, "cells"))
    names = [f"C{number}" for number in range(20)]
    network = network_of(*(event(name, 0.01) for name in names), gate("Top", "noisy_or", *names))
    result = msbnlang.assess(network, TOP)
    assert result.probability == pytest.approx(1 - 0.99**20)
    assert (len(result.drivers), len(result.inspections), result.explanation) == (20, 20, None)
    assert result.notes[0].startswith("The explanation is left out")
