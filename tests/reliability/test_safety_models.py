"""Common causes, random deviates, time, units and several files."""

import json
import math
import re
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import msbnlang
from msbnlang.diagnostics import InputError, InputWarning
from msbnlang.model.psa.deviates import drawn_networks
from tests.reliability import enumeration as by_hand
from tests.reliability.open_psa import EVENTS, TIME, A, B, C, define, ref, tag, whole

TOP = {"top": "yes"}
RATE = ref("parameter", "rate")


@pytest.fixture
def read(write):
    return lambda *lines: msbnlang.read(write("model.xml", whole(*lines)))


def top(formula):
    return define("gate", "top", formula)


def chance(network, name="top", **settings):
    return msbnlang.query(network, targets=[name], **settings).marginals[name]["yes"]


def group(model, *factors, total=0.1, members=(A, B, C)):
    written = tag("factors", *(tag("factor", factor) for factor in factors))
    parts = tag("members", *members), tag("distribution", total), written
    return tag(f'define-CCF-group name="G" model="{model}"', *parts)


@pytest.mark.parametrize(
    ("model", "factors", "by_size"),
    [
        ("beta-factor", [0.2], (0.08, 0, 0.02)),
        ("MGL", [0.2, 0.1], (0.08, 0.009, 0.002)),
        ("MGL", [0.2], (0.08, 0.01, 0)),
        ("alpha-factor", [0.7, 0.2, 0.1], (0.07 / 1.4, 0.02 / 1.4, 0.03 / 1.4)),
        ("phi-factor", [0.7, 0.2, 0.1], (0.07, 0.02, 0.01)),
    ],
)
def test_a_group_follows_its_model_and_is_one_driver(read, model, factors, by_size):
    network = read(top(tag('atleast min="2"', A, B, C)), group(model, *factors))
    one, two, three = by_size
    independent, spared = 3 * one**2 - 2 * one**3, (1 - two) ** 3 * (1 - three)
    result = msbnlang.assess(network, TOP)
    assert result.probability == approx(1 - spared * (1 - independent))
    drivers = {driver.variable: driver for driver in result.drivers if not driver.gate}
    assert {driver.evidence for driver in drivers.values()} == {"assumed"}
    assert sorted(drivers) == ["G", "G/a", "G/b", "G/c"]
    assert (drivers["G"].if_absent, drivers["G"].if_present) == approx((independent, 1))
    assert drivers["G"].probability == approx(1 - spared) == chance(network, "G")
    assert chance(network, do={"G": "no"}) == approx(independent)
    assert chance(network, do={"G": "yes"}) == approx(1)
    assert "G" in [fix.variable for fix in result.fixes]


def test_a_group_is_weighed_under_what_is_given(read):
    network = read(top(tag("and", A, B)), group("MGL", 0.2, 0.1))
    seen = {"c": "yes"}
    (driver,) = (d for d in msbnlang.assess(network, TOP, seen).drivers if d.variable == "G")
    assert driver.if_absent == approx(by_hand.probability(network, TOP, seen | {"G": "no"}))
    assert driver.probability == approx(by_hand.probability(network, {"G": "yes"}, seen))


def test_a_group_in_a_spec_follows_its_members_through_time(write):
    spec = """var A, B, Top: {ok, failed}
    network n {
      cpt A = exponential(rate: 0.001, time: 100)  cpt B = exponential(rate: 0.001, time: 100)
      cpt Top = and(A, B)
      common Pumps {A, B} = beta(0.1)
    }"""
    result = msbnlang.assess(msbnlang.read(write("n.msbn", spec)), {"Top": "failed"})
    for point in result.curve:
        total = 1 - math.exp(-0.001 * point.time)
        assert point.probability == approx(1 - (1 - 0.1 * total) * (1 - (0.9 * total) ** 2))
    assert (result.curve[-1].time, result.curve[-1].probability) == (
        100,
        approx(result.probability),
    )


DEVIATES = [
    (tag("uniform-deviate", 0.1, 0.3), stats.uniform(0.1, 0.2)),
    (tag("normal-deviate", 0.2, 0.03), stats.norm(0.2, 0.03)),
    (tag("lognormal-deviate", -5, 0.5), stats.lognorm(0.5, scale=math.exp(-5))),
    (tag("lognormal-deviate", 1e-3, 3, 0.95), stats.lognorm(0.66791, scale=1e-3 / 1.24989)),
    (tag("gamma-deviate", 3, 0.01), stats.gamma(3, scale=0.01)),
    (tag("beta-deviate", 2, 30), stats.beta(2, 30)),
]


@pytest.mark.parametrize(("deviate", "law"), DEVIATES)
def test_a_deviate_has_the_distribution_of_its_name(read, deviate, law):
    result = msbnlang.assess(
        read(top(A), define("basic-event", "a", deviate)), TOP, bootstrap=40_000
    )
    assert result.probability == approx(law.mean(), rel=1e-4)
    assert result.uncertainty.mean == approx(law.mean(), rel=0.02)
    assert result.uncertainty.standard_deviation == approx(law.std(), rel=0.04)
    assert result.interval == approx(law.interval(0.9), rel=0.03)


def test_a_shared_parameter_is_drawn_once_and_a_repeated_deviate_twice(read):
    deviate = tag("uniform-deviate", 0, 0.6)
    for body, mean in ((RATE, 0.12), (deviate, 0.09)):
        events = [define("basic-event", name, body) for name in "ab"]
        network = read(top(tag("and", A, B)), define("parameter", "rate", deviate), *events)
        assert msbnlang.assess(network, TOP).uncertainty.mean == approx(mean, rel=0.03)


def test_the_draws_are_those_of_the_drawn_networks(read):
    """Through modules, negations and a finding, against enumeration of each drawn network."""
    events = [define("basic-event", name, tag("beta-deviate", 2, 5)) for name in "abcde"]
    d, e = (ref("basic-event", name) for name in "de")
    formula = tag(
        "or", tag("and", A, tag("nor", d, e)), tag("and", tag("not", A), tag("xor", B, C))
    )
    network = read(top(formula), define("gate", "seen", tag("or", A, B)), *events)
    result = msbnlang.assess(network, TOP, {"seen": "yes"}, bootstrap=35, seed=3)
    values = [chance(each, given={"seen": "yes"}) for each in drawn_networks(network, 35, 3)]
    assert result.uncertainty.mean == approx(np.mean(values))
    assert result.interval == approx(np.quantile(values, [0.05, 0.95]))


def test_the_curve_follows_each_law(read):
    laws = {
        "a": (tag("Weibull", 1e4, 2, 0, TIME), lambda t: 1 - math.exp(-((t / 1e4) ** 2))),
        "b": (
            tag("GLM", 0, 1e-4, 1e-3, "<mission-time/>"),
            lambda t: (1 - math.exp(-0.0011 * t)) / 11,
        ),
        "c": (tag("exponential", 1e-3, 24), lambda t: 1 - math.exp(-0.024)),
    }
    events = (define("basic-event", name, law) for name, (law, _) in laws.items())
    network = read(top(tag("or", A, B, C)), *events)
    assert [network.nodes[name].gate.kind for name in "ab"] == ["weibull", "repairable"]
    curve = msbnlang.assess(network, TOP).curve
    assert (curve[0].time, curve[-1].time) == (0, 8760)
    for point in curve:
        spared = math.prod(1 - law(point.time) for _, law in laws.values())
        assert point.probability == approx(1 - spared)


def test_a_timed_gate_among_tables_has_a_curve(write):
    spec = """var Worn, Trip: {no, yes}
    network n {
      cpt Worn = weibull(shape: 2, scale: 100, time: 50)
      cpt Trip | Worn { no: [0.99, 0.01]  yes: [0.5, 0.5] }
    }"""
    for point in msbnlang.assess(msbnlang.read(write("n.msbn", spec)), {"Trip": "yes"}).curve[::10]:
        assert point.probability == approx(0.5 - 0.49 * math.exp(-((point.time / 100) ** 2)))


def uncertain_group(read):
    rate = define("parameter", "rate", tag("lognormal-deviate", 1e-5, 3, 0.95))
    members = group("MGL", tag("beta-deviate", 2, 8), 0.3, total=tag("exponential", RATE, TIME))
    return read(top(tag("and", A, B, C)), rate, members)


def test_a_model_survives_json(read, tmp_path):
    network = uncertain_group(read)
    msbnlang.write(network, tmp_path / "saved.json")
    again = msbnlang.read(tmp_path / "saved.json")
    assert again.safety == network.safety
    result = msbnlang.assess(again, TOP)
    assert result.document() == msbnlang.assess(network, TOP).document()
    assert result.interval[0] < result.probability < result.interval[1]


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("parameters", {}, "has no value"),
        ("chances", {"top": 0.5}, "no such event"),
        ("chances", {"G/a": ["launch", 1]}, "has no value"),
        ("chances", {"G/a": [{}]}, "only numbers"),
        ("common_causes", [{"name": "G", "members": [], "events": ["top"]}], "basic events"),
    ],
)
def test_json_that_disagrees_with_itself_is_refused(read, tmp_path, key, value, message):
    msbnlang.write(uncertain_group(read), saved := tmp_path / "saved.json")
    document = json.loads(saved.read_text())
    document["safety"][key] = value
    saved.write_text(json.dumps(document))
    with pytest.raises(InputError, match=message):
        msbnlang.read(saved)


def test_a_replaced_probability_loses_its_deviate(read, tmp_path):
    events = [define("basic-event", name, tag("uniform-deviate", 0, 0.2)) for name in "ab"]
    network = read(top(tag("and", A, B)), *events)
    network = replace(network, nodes={**network.nodes, "a": by_hand.event("a", 0.5)})
    msbnlang.write(network, tmp_path / "saved.json")
    with pytest.warns(InputWarning, match="`a` is not what `safety` gives"):
        again = msbnlang.read(tmp_path / "saved.json")
    for each in (network, again):
        assert msbnlang.assess(each, TOP).interval == approx((0.005, 0.095), rel=0.1)


def test_an_uncertain_rate_over_a_stated_time_has_a_curve(read):
    law = tag("exponential", tag("lognormal-deviate", 0.01, 3, 0.95), 24)
    result = msbnlang.assess(read(top(A), define("basic-event", "a", law)), TOP)
    assert (result.curve[50].time, result.curve[50].probability) == approx(
        (12, 1 - math.exp(-0.12))
    )
    assert result.interval[0] < result.probability < result.interval[1]


def test_a_drawn_probability_is_held_within_its_bounds(read):
    network = read(top(A), define("basic-event", "a", tag("uniform-deviate", -0.1, 0.3)))
    assert msbnlang.assess(network, TOP).uncertainty.mean == approx(0.75 * 0.15, rel=0.03)


def test_the_failed_state_may_come_first(write):
    spec = """var A, Top: {failed, ok}
    network n { cpt A = exponential(rate: 0.01, time: 10)  cpt Top = or(A) }"""
    curve = msbnlang.assess(msbnlang.read(write("n.msbn", spec)), {"Top": "failed"}).curve
    assert (curve[0].probability, curve[-1].probability) == approx((0, 1 - math.exp(-0.1)))


def with_units(read, law, **parameters):
    defined = (
        tag(f'define-parameter name="{name}" unit="{unit}"', value)
        for name, (value, unit) in parameters.items()
    )
    return read(top(A), *defined, define("basic-event", "a", law))


SPAN = ref("parameter", "span")


@pytest.mark.parametrize(
    ("time", "rate", "span", "exposure"),
    [
        (SPAN, (0.1, "years-1"), (24, "hours"), 0.1 * 24 / 8760),
        (SPAN, (1e-5, "hours-1"), (2, "years"), 1e-5 * 17520),
        (SPAN, (0.1, "years-1"), (2, "years"), 0.2),
        (SPAN, (500, "fit"), (1, "years"), 5e-7 * 8760),
        (TIME, (0.1, "years-1"), (1, "int"), 0.1),
        ('<system-mission-time unit="years"/>', (0.1, "years-1"), (1, "int"), 0.1),
        (TIME, (tag("div", SPAN, 8760), "hours-1"), (0.1, "years-1"), 0.1),
        (tag("div", SPAN, 2), (0.1, "years-1"), (2, "years"), 0.1),
    ],
)
def test_units_are_converted(read, time, rate, span, exposure):
    network = with_units(read, tag("exponential", RATE, time), rate=rate, span=span)
    assert chance(network) == approx(1 - math.exp(-exposure))


@pytest.mark.parametrize(
    ("law", "message"),
    [
        (tag("exponential", RATE, 24), "no unit of its own"),
        (tag("exponential", tag("div", RATE, 8760), SPAN), "no unit of its own"),
        (tag("exponential", SPAN, RATE), "should be a rate"),
        (tag("mul", RATE, SPAN, 0.01), "mixes `hours` and `years`"),
        (tag("exponential", '<parameter name="rate" unit="hours-1"/>', SPAN), "not `hours-1`"),
        (tag("exponential", '<parameter name="rate" unit="days-1"/>', SPAN), "unknown unit"),
    ],
)
def test_units_in_doubt_are_refused(read, law, message):
    with pytest.raises(InputError, match=message):
        with_units(read, law, rate=(0.1, "years-1"), span=(24, "hours"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (group("delta", 0.1), "unknown model"),
        (group("MGL", 0.1, 0.1, 0.1), "from 1 to 2 factors"),
        (group("MGL", 1.5), "not from 0 to 1"),
        (group("phi-factor", 0.5, 0.1), "sum to 0.6"),
        (group("MGL", 0.1).replace("<factor>", '<factor level="3">'), "levels 2, 3"),
        (group("beta-factor", 0.1, members=[A]), "two or more members"),
        (group("beta-factor", 0.1) + EVENTS[0], "defined twice"),
        (
            group("MGL", *[0.1] * 19, members=[ref("basic-event", f"e{k}") for k in range(20)]),
            "limit",
        ),
        (define("basic-event", "a", tag("normal-deviate", 0.1, -1)), "no distribution"),
        (define("basic-event", "a", tag("lognormal-deviate", 0.1, 3, 95)), "no distribution"),
        (define("gate", "g", tag("pand", A, B)) + "".join(EVENTS), "dynamic gate"),
    ],
)
def test_refusals_name_the_cause_and_the_line(read, line, message):
    with pytest.raises(InputError, match=rf"(?s)model.xml:2:\d+: error: .*{re.escape(message)}"):
        read(line)


XINCLUDE = '<xi:include xmlns:xi="http://www.w3.org/2001/XInclude" href="{}"/>'


@pytest.mark.parametrize("directive", ['<include file="{}"/>', XINCLUDE])
def test_a_file_is_read_once_however_it_is_reached(write, tmp_path, directive):
    (tmp_path / "parts").mkdir()
    data = write("parts/data.xml", whole(tag("model-data", *EVENTS)))
    write("parts/gates.xml", define("fault-tree", "t", top(tag("and", A, B))))
    write("parts/all.xml", whole(*map(directive.format, ["gates.xml", "data.xml"])))
    main = write("main.xml", whole(*map(directive.format, ["parts/all.xml", "parts/data.xml"])))
    for files in ([main], [main, data], [data, main]):
        assert chance(msbnlang.read(files)) == approx(0.02)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (whole('<include file="main.xml"/>'), "other.xml:2.*main.xml -> other.xml -> main.xml"),
        (whole('<include file="https://example.org/a.xml"/>'), "only local files"),
        (whole(EVENTS[0]), "other.xml:2.*line 2 of `main.xml`"),
        ("<opsa-mef>", "other.xml:1.*not well-formed"),
    ],
)
def test_a_fault_in_an_included_file_is_placed_there(write, other, message):
    write("other.xml", other)
    with pytest.raises(InputError, match=f"(?s){message}"):
        msbnlang.read(write("main.xml", whole(EVENTS[0], '<include file="other.xml"/>')))


def test_files_must_agree_on_the_mission_time(write):
    first = write("a.xml", whole(define("basic-event", "a", tag("exponential", 1e-4, TIME))))
    with pytest.raises(InputError, match="not the one stated before"):
        msbnlang.read(first, write("b.xml", whole().replace("8760", "24")))
