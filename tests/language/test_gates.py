"""The gates with parameters, against their formulas."""

import math

import numpy as np
import pytest

import msbnlang
from msbnlang.diagnostics import Source
from msbnlang.language.formatter import format_source
from msbnlang.model.gates import table_of
from msbnlang.model.text.gate_text import gate_text

VARS = "var A, B, T, base: {no, yes}  var Heat, Leak: {low, mid, high}\n"
WRITTEN = [
    ("T", "weibull(shape: 2, scale: 10000, time: 5000)"),
    ("T", "repairable(rate: 0.001, repair: 0.1, time: 8760)"),
    ("T", 'logistic(base: 0.2, A: 2, "base": 0.5, (A[-1], Heat = high): 3)'),
    ("T", "no when logistic(base: 0.25, Heat = mid: 2, Heat = high: 4)"),
    ("Leak", "low when logistic(base: [0.5, 0.25, 0.25], A: 3)"),
    ("T", "atleast(2, A, B = no, Heat = mid)"),
    ("T", "noisy_or(A: 0.5, leak: 0.01)"),
]


@pytest.fixture
def network(checked):
    return lambda name, gate: checked(
        VARS + f"network n {{ cpt {name} = {gate} }}"
    ).declarations.networks["n"]


def odds(chance):
    return chance / (1 - chance)


def test_weibull(network):
    table = table_of(network("T", "weibull(time: 5000, shape: 2, scale: 10000)"), "T")
    assert table[0, 1] == pytest.approx(1 - math.exp(-0.25))


def test_repairable(network):
    table = table_of(network("T", "repairable(rate: 0.001, repair: 0.1, time: 8760)"), "T")
    assert table[0, 1] == pytest.approx(0.001 / 0.101)


def test_each_input_of_a_logistic_gate_multiplies_the_odds(network):
    table = table_of(network("T", "logistic(base: 0.2, A: 2, B = no: 5, (A, B): 3)"), "T")
    np.testing.assert_allclose(odds(table[:, 1]) / odds(0.2), [5, 1, 10, 6])


def test_a_logistic_gate_of_three_states_moves_towards_the_last(network):
    table = table_of(network("Leak", "logistic(base: [0.7, 0.2, 0.1], A: 3)"), "Leak")
    np.testing.assert_allclose(odds(np.array([table[1, 2], 1 - table[1, 0]])), [3 / 9, 9 / 7])


@pytest.mark.parametrize(("name", "gate"), WRITTEN)
def test_a_gate_is_spelled_and_laid_out_as_it_was_written(network, name, gate):
    built = network(name, gate)
    head, arguments = gate_text(built.nodes[name].gate, built.variables[name], built.variables)
    assert f"{head}({', '.join(arguments)})" == gate
    text = f"network n {{\n  cpt {name} = {gate}\n}}\n"
    assert format_source(Source("spec", text.replace(", ", ","))) == text


PUMPS = """network n {
  cpt A = [0.99, 0.01]
  cpt B = [0.99, 0.01]
  cpt T = and(A, B)
  common Pumps {A, B} = beta(0.1)
}
"""


def test_a_common_cause_fails_its_members_together(checked):
    pumps = checked(VARS + PUMPS).declarations.networks["n"]
    both = 0.001 + 0.999 * 0.009**2
    assert msbnlang.query(pumps).marginals["T"]["yes"] == pytest.approx(both)
    apart = msbnlang.query(pumps, do={"Pumps": "no"})
    assert apart.marginals["T"]["yes"] == pytest.approx(0.009**2)
    assert format_source(Source("spec", " ".join(PUMPS.split()))) == PUMPS


def test_a_variable_may_still_be_called_common(checked):
    spec = checked("var common, A: {no, yes}  network n { common A }")
    assert list(spec.declarations.networks["n"].nodes) == ["common", "A"]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("common ", "", "begins with `common`"),
        ("beta", "gamma", "the models are"),
        ("(0.1)", "(beta: 0.1)", "only numbers"),
        ("(0.1)", "(1.1)", "not from 0 to 1"),
        ("{A, B}", "{A, T}", "cannot be a member"),
        ("{A, B}", "{A, Z}", "unknown variable `Z`"),
    ],
)
def test_mistakes_in_a_group(refusal, old, new, said):
    asked = "query q { network = n  do = {Pumps: no} }"
    assert said in str(refusal(VARS + PUMPS.replace(old, new) + asked))


@pytest.mark.parametrize(
    ("gate", "said"),
    [
        ("T = weibull(shape: 0, scale: 1, time: 1)", "above 0"),
        ("T = weibull(shape: 1, time: 1)", "needs `scale`"),
        ("T = repairable(rate: 1, repair: [1], time: 1)", "one number"),
        ("T = logistic(A: 2)", "needs `base`"),
        ("T = logistic(base: 1, A: 2)", "below 1"),
        ("T = logistic(base: 0.1, A: 0)", "above 0"),
        ("T = logistic(base: 0.1, A)", "needs a factor"),
        ("T = logistic(base: 0.1, (A, B): 2, (B, A): 3)", "twice"),
        ("T = logistic(base: 0.1, (A, A = no): 2)", "twice"),
        ("T = or((A, B))", "one at a time"),
        ("Leak = logistic(base: 0.1, A: 2)", "a chance for each"),
        ("Leak = logistic(base: [0.1, 0.1, 0.1], A: 2)", "sums to 0.3"),
        ("Leak = mid when logistic(base: [0.8, 0.1, 0.1], A: 2)", "in the middle"),
        ("T = pand(A, B)", "order of failures"),
        ("T = nand(A, B)", "no when and"),
        ("T = noisy_and(A: 0.1)", "the gates are"),
        ("T = NoisyOR(A: 0.1)", "did you mean `noisy_or`"),
        ("T = lognormal(mean: 1, sigma: 2)  A -> T", "unknown gate"),
    ],
)
def test_mistakes(refusal, gate, said):
    assert said in str(refusal(VARS + f"network n {{ cpt {gate} }}"))
