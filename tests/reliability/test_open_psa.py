import contextlib
import itertools
import math
import re
import shutil
import subprocess
import warnings

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import msbnlang
from msbnlang.diagnostics import InputError, InputWarning
from tests.conftest import ROOT
from tests.reliability import enumeration as by_hand
from tests.reliability.open_psa import EVENTS, TIME, YEAR, A, B, C, define, model, tag


@pytest.fixture
def read(write):
    return lambda text: msbnlang.read(write("tree.xml", text))


@pytest.mark.parametrize(
    ("formula", "meaning"),
    [
        (A, lambda a, b, c: a),
        (tag("and", A, A, B), lambda a, b, c: a and b),
        (tag("not", tag("not", tag("not", A))), lambda a, b, c: not a),
        (tag("xor", A, B, C), lambda a, b, c: a ^ b ^ c),
        (tag("iff", A, B), lambda a, b, c: a == b),
        (tag("iff", A, B, C), lambda a, b, c: (a == b) == c),
        (tag("nand", A, B), lambda a, b, c: not (a and b)),
        (tag("nor", A, B, C), lambda a, b, c: not (a or b or c)),
        (tag("imply", A, B), lambda a, b, c: not a or b),
        (tag('atleast min="2"', A, B, C), lambda a, b, c: a + b + c >= 2),
        (tag('cardinality min="1" max="2"', A, B, C), lambda a, b, c: 1 <= a + b + c <= 2),
        (tag('cardinality min="0" max="1"', A, B, C), lambda a, b, c: a + b + c <= 1),
        (
            tag("or", tag("and", A, B), tag("not", tag("or", A, C))),
            lambda a, b, c: b if a else not c,
        ),
        (tag("and", '<constant value="true"/>', '<event name="b"/>'), lambda a, b, c: b),
        (tag("and", '<house-event name="on"/>', A), lambda a, b, c: a),
        (tag("or", '<house-event name="unset"/>', A), lambda a, b, c: a),
    ],
)
def test_connectives_mean_what_the_standard_says(read, write, formula, meaning):
    houses = [
        define("house-event", "on", '<constant value="true"/>'),
        define("house-event", "unset"),
    ]
    network = read(model(define("gate", "top", formula), *EVENTS, *houses))
    assert {variable.states for variable in network.variables.values()} == {("no", "yes")}
    for values in itertools.product([False, True], repeat=3):
        do = {name: "yes" if value else "no" for name, value in zip("abc", values, strict=True)}
        assert by_hand.probability(network, {"top": "yes"}, do=do) == pytest.approx(
            int(meaning(*values))
        )


EXPRESSIONS = [
    (tag("exponential", '<parameter name="rate"/>', TIME), 1 - math.exp(-2e-5 * 8760)),
    (tag("sub", 1, tag("exp", tag("mul", tag("neg", 1e-4), 10))), 1 - math.exp(-1e-3)),
    (tag("div", 8, 4, 10), 0.2),
    (tag("GLM", 0.01, 1e-3, 0.1, 5), (1e-3 - (1e-3 - 0.01 * 0.101) * math.exp(-0.505)) / 0.101),
    (tag("Weibull", 1000, 2, 100, 600), 1 - math.exp(-0.25)),
    (tag("Weibull", 1000, 2, 100, 50), 0),
    (tag("periodic-test", 1e-4, 720, 100, 1000), 1 - math.exp(-1e-4 * 180)),
    (tag("periodic-test", 1e-4, 720, 120, TIME), 1 - math.exp(-1e-4 * 720)),
    (tag("lognormal-deviate", 0.02, 3, 0.95), 0.02),
    (tag("lognormal-deviate", -6, 1), math.exp(-5.5)),
    (tag("beta-deviate", 1, 9), 0.1),
    (tag("ite", tag("lt", 1, 2), 0.25, 0.5), 0.25),
    (tag("switch", tag("case", tag("eq", 1, 2), 0.1), tag("case", tag("df", 1, 2), 0.2), 0.3), 0.2),
]


def one_event(expression):
    return model(
        define("gate", "top", A),
        define("basic-event", "a", expression),
        define("parameter", "rate", tag("mul", 2, '<parameter name="base"/>')),
        define("parameter", "base", 1e-5),
    ).replace("<opsa-mef>", "<opsa-mef>" + YEAR)


@pytest.mark.parametrize(("expression", "expected"), EXPRESSIONS)
def test_expressions(read, expression, expected):
    found = by_hand.probability(read(one_event(expression)), {"top": "yes"})
    assert found == pytest.approx(expected)


@pytest.mark.skipif(not shutil.which("scram"), reason="SCRAM is not installed")
@pytest.mark.parametrize(("expression", "expected"), EXPRESSIONS)
def test_scram_reads_the_expressions_alike(write, expression, expected):
    command = ["scram", "--probability", "true", write("tree.xml", one_event(expression))]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    found = re.search(r'<sum-of-products[^>]* probability="([^"]+)"', report)[1]
    assert float(found) == pytest.approx(expected, rel=1e-5)


def test_the_mission_time_is_stated_or_announced(read):
    text = one_event(tag("exponential", 1e-3, TIME))
    result = msbnlang.assess(read(text.replace("8760", "24")), {"top": "yes"})
    assert result.probability == pytest.approx(0.0237143)
    assert result.per == "mission time of 24 (in the rates' unit of time)"
    with pytest.warns(InputWarning, match=r"tree.xml:3.*8,760 hours"):
        assert read(text.replace(YEAR, "")).nodes["a"].gate.time == 8760


def test_private_names_belong_to_their_component(read):
    def train(name, chance):
        inner = define("gate", "lost", A) + define("basic-event", "a", tag("label", "Pump"), chance)
        return tag(f'define-component name="{name}" role="private"', inner)

    top = define(
        "gate", "top", tag("and", '<gate name="one.lost"/>', '<gate name="t.two.lost"/>', A)
    )
    network = read(model(top, train("one", 0.5), train("two", 0.4), EVENTS[0]))
    assert by_hand.probability(network, {"top": "yes"}) == pytest.approx(0.5 * 0.4 * 0.1)
    assert network.variables["t.one.a"].description == "Pump"


def test_an_event_with_no_probability_leaves_a_structure(read):
    with pytest.warns(InputWarning, match=r"tree.xml:2.*`a` has no probability"):
        assert read(model(define("gate", "top", A))).missing_tables == ("a",)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (tag('define-alignment name="year"'), 'define-alignment name="year"'),
        (tag('define-substitution name="s"'), "define-substitution"),
        (tag('define-extern-library name="s"'), "define-extern-library"),
        ('<include file="more.xml"/>', "there is no file"),
        (define("gate", "g", tag("priority-and", A, B)), "priority-and"),
        (define("gate", "g", '<gate name="nowhere"/>'), "`nowhere` is not defined"),
        (define("gate", "g", '<gate name="a"/>'), "is a basic-event, not a gate"),
        (define("gate", "g", tag("or", A, '<gate name="g"/>')), "cycle"),
        (define("gate", "g"), "no formula"),
        (define("gate", "g", A, B), "more than one"),
        (define("gate", "g", tag("and")), "cannot take 0"),
        (define("gate", "g", tag("not", A, B)), "cannot take 2"),
        (define("gate", "g", tag('atleast min="3"', A, B)), "from 1 to 2"),
        (define("gate", "g", tag("xor", A, B, A)), "`a` stands twice"),
        (define("basic-event", "d", tag("histogram", 0, tag("bin", 1, 0.1))), "histogram"),
        (define("gate", "a", B), "defined twice"),
        (define("basic-event", "d", 1.5), "not from 0 to 1"),
        (define("basic-event", "d", '<float value="0,5"/>'), "not a number"),
        (define("basic-event", "d", '<float value="nan"/>'), "no finite value"),
        (define("basic-event", "d", tag("div", 1, 0)), "no finite value"),
        (define("basic-event", "d", tag("exponential", -1, 1)), "negative"),
        (define("basic-event", "d", tag("exponential", 1)), "cannot take 1"),
        (define("basic-event", "d", tag("periodic-test", 1, 1, 1, 1, 1)), "4 arguments"),
        (define("basic-event", "d", tag('extern-function name="f"')), "extern-function"),
        (define("basic-event", "d", '<parameter name="p"/>'), "unknown parameter `p`"),
        (define("parameter", "p", '<parameter name="p"/>'), "circle"),
        (tag('define-parameter name="p" unit="years-1"', tag("div", 1, TIME)), "in hours"),
        ("<define-gate name=g>", "not well-formed"),
    ],
)
def test_refusals_name_the_cause_and_the_line(read, line, message):
    with pytest.raises(InputError, match=rf"(?s)tree.xml:5:\d+: error: .*{re.escape(message)}"):
        read(model(*EVENTS, line))


def test_entities_are_not_expanded(read):
    with pytest.raises(InputError, match="entit"):
        read(
            '<!DOCTYPE opsa-mef [<!ENTITY p "0.5">]>'
            + model(define("basic-event", "a", '<float value="&p;"/>'))
        )


def test_xmlbif_under_the_same_ending(read, tmp_path):
    msbnlang.write(read(model(*EVENTS)), tmp_path / "saved.xmlbif")
    assert read((tmp_path / "saved.xmlbif").read_text()).nodes["b"].table.tolist() == [[0.8, 0.2]]


@pytest.mark.parametrize("ending", ["json", "msbn", "bif"])
def test_a_tree_survives_conversion(read, tmp_path, ending):
    formula = tag(
        "or", tag('atleast min="2"', A, B, C), tag("nor", A, B), tag("and", C, tag("not", C))
    )
    network = read(model(define("gate", "top", formula), *EVENTS))
    msbnlang.write(network, tmp_path / f"saved.{ending}")
    again = msbnlang.read(tmp_path / f"saved.{ending}")
    assert by_hand.probability(again, {"top": "yes"}) == pytest.approx(0.098 + 0.72)


PIECES = re.findall(r'<!--.*?-->|"[^"]*"|[\w-]+|.', (ROOT / "specs/cooling.xml").read_text(), re.S)


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_a_damaged_file_is_read_or_refused(read, data):
    """Swaps one word or value for another wherever it stands, which keeps the XML well-formed."""
    kind = data.draw(st.sampled_from([r'".*', r"\w.*"]))
    words = st.sampled_from(sorted({piece for piece in PIECES if re.fullmatch(kind, piece)}))
    swaps = data.draw(st.dictionaries(words, words, min_size=1, max_size=2))
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(InputError):
        network = read("".join(swaps.get(piece, piece) for piece in PIECES))
        assert all(set(parents) <= network.nodes.keys() for parents in network.parents.values())
