"""`timeline`: a written network ages and counts."""

import numpy as np
import pytest

import msbnlang

PIPE = """
var Age: {young, old} cuts [2]
var Earlier: {none, some} cuts [1]
var Lined, Break: {no, yes}
network pipe {
  cpt Age = [0.6, 0.4]
  cpt Earlier = [0.9, 0.1]
  cpt Lined = [0.5, 0.5]
  cpt Break = noisy_or(Age = old: 0.2, Earlier = some: 0.5, Lined = no: 0.3, leak: 0.1)
}
"""


def spec(tmp_path, text):
    (path := tmp_path / "pipe.msbn").write_text(PIPE + text)
    return path


def test_a_written_network_ages_counts_and_keeps_what_is_fixed(tmp_path):
    text = 'timeline pipe { every = "1 year"  fixed = Lined  age = Age  counts = {Earlier: Break} }'
    network = msbnlang.read(spec(tmp_path, text))
    curve = msbnlang.forecast(network, {"Break": "yes"}, 3, given={"Age": 0}).curve

    spared = np.array([0.9, 0.9 * 0.7])
    assert curve[2].ever == pytest.approx(1 - (spared**3 * 0.8).mean())
    second = spared * spared + (1 - spared) * spared * 0.5
    assert curve[1].probability == pytest.approx(1 - second.mean())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("timeline pipe { age = Age }", "needs `every`"),
        ("timeline pipes { every = 1 }", "unknown"),
        ("timeline pipe { every = 1  age = Aeg }", "unknown variable `Aeg`"),
        ("timeline pipe { every = 1  age = Lined }", "has no `cuts`"),
        ("timeline pipe { every = 1  age = Age  fixed = Age }", "two parts"),
        ("timeline pipe { every = 1  counts = {Earlier: Age} }", "is no event"),
        ("timeline pipe { every = 1  fixed = Break }", "cannot change it"),
        ('timeline pipe { every = "1 yaer"  age = Age }', "no length of time"),
        ("timeline pipe { context = {Lined: season} }", "calendar"),
        ("timeline pipe { context = {Lined: drift} }", "not periods"),
        ("timeline pipe { recorded = {Age: 10} }", "no earlier copy"),
        ("timeline pipe { every = 1 } timeline pipe { every = 2 }", "twice"),
        ("section cut { network = pipe } timeline cut { every = 1 }", "is a step"),
    ],
)
def test_a_faulty_timeline_is_reported_at_its_place(tmp_path, text, message):
    (fault,) = msbnlang.check(spec(tmp_path, text))
    assert message in fault.message
    assert fault.span.line == PIPE.count("\n") + 1
