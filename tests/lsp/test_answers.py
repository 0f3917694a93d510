"""The server's answers, without the protocol."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pygls.workspace import PositionCodec

import msbnlang
from msbnlang.diagnostics import InputError, Source
from msbnlang.language.workspace import identity
from msbnlang.lsp import navigation
from msbnlang.lsp.completion import complete
from msbnlang.lsp.hover import hover_text
from msbnlang.lsp.outline import outline
from msbnlang.lsp.project import Project
from msbnlang.lsp.symbols import occurrence_at, occurrences
from tests.language import programs

SPEC = identity(Path("spec.msbn"))
DECLARED = """states Flag {no, yes}
var Silt, "Oil level": Flag
var Temp: {cool, hot}
subnet Unit {Silt, "Oil level", Temp}
network design { cpt Temp = [0.5, 0.5] }
expert ann { Silt -> Temp }
sample rows { network = design }
"""
VARIABLES = ["Silt", '"Oil level"', "Temp"]


def analysed(text, path=SPEC):
    project = Project()
    project.edit(path, text)
    return project, project.analysis_of(path)


def offered(typed):
    """At the place of `^`, or else at the end."""
    before, _, after = (DECLARED + typed).partition("^")
    _, analysis = analysed(before + after)
    return [offer.text for offer in complete(Source(SPEC, before + after), len(before), analysis)]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("var Wear: ", ["Flag", "measured"]),
        ("subnet Other {Silt, ", VARIABLES),
        ("expert bob on ", ["Unit", *VARIABLES]),
        ("expert bob {\n  Silt -> Te^\n}\nvar Late: Flag", [*VARIABLES, "Late"]),
        ("constraints {\n  ", ["require", "forbid", "tiers"]),
        ("constraints { tiers {Silt} < {", VARIABLES),
        ("hypertree { ", ["max_degree", "max_interface", "Unit"]),
        ("network n { Silt -> ", [*VARIABLES, "cpt", "common"]),
        ("network n { cpt Silt | Temp { ", ["cool", "hot", "_"]),
        (
            'network n { cpt Silt | Temp, "Oil level" { (hot, no): [1, 0] (cool, ',
            ["no", "yes", "_"],
        ),
        ("network n { cpt Silt | Temp { hot: [", []),
        ("network n { cpt Silt = or(Temp = ", ["cool", "hot"]),
        ("learn l { data = ", ["rows"]),
        ("learn l { search = o", ["order", "hill"]),
        ("learn l { experts = [", ["ann"]),
        ("query q { given = {^}  network = design }", ["Temp"]),
        ("query q { given = {", VARIABLES),
        ("query q { network = design  given = {Temp: {cool: 0.2, ", ["cool", "hot"]),
        ("emit ", ["design", "rows"]),
        ("emit rows ", ["as"]),
        ("# var Wear: ", []),
        ('var Wear: Flag "a ^"', []),
    ],
)
def test_completion(typed, expected):
    assert offered(typed) == expected


def test_completion_of_keywords_settings_gates_and_formats():
    assert {"var", "network", "learn", "emit"} <= set(offered("le"))
    settings = offered("sample more {\n  ^\n  seed = 1 }")
    assert ("rows" in settings, "seed" in settings) == (True, False)
    assert "noisy_or" in offered("network n { cpt Silt = ")
    formats = offered("emit rows as ")
    assert ("csv" in formats, "bif" in formats) == (True, False)


def rename(text, target, name, path=SPEC):
    project, analysis = analysed(text, path)
    found, spelling = navigation.renaming(project, analysis, target, name)
    for token in sorted((each.token for each in found), key=lambda token: -token.start):
        text = text[: token.start] + spelling + text[token.end :]
    return text


STEPS = """
data log from "log.csv" { columns = {Silt: "Sand"}  blank = {Temp: cool} }
learn found { data = log  variables = [Silt, Temp]  experts = [ann]  start = design }
assess risk { network = found  failure = {Temp: hot} }
validate scores { learners = [found]  target = Temp  inputs = [Silt] }
"""


@pytest.mark.parametrize("text", [*filter(lambda t: "var" in t, programs.GOOD), DECLARED + STEPS])
def test_renaming_anything_leaves_the_spec_correct(text, write):
    write("log.csv", "Sand,Temp\n")
    path = identity(write("spec.msbn", text))
    declared = [each for each in occurrences(analysed(text, path)[1]) if each.declares]
    assert declared
    for target in declared:
        # Gates find their on-state by its name.
        name = "true" if target.token == "yes" else "new name"
        after = rename(text, target, name, path)
        assert analysed(after, path)[1].spec.diagnostics == (), target


def test_a_namesake_in_a_network_from_a_file_is_left_alone(write, tmp_path):
    declared = "var Silt: {no, yes}  network own { cpt Silt = [0.5, 0.5] }"
    msbnlang.write(msbnlang.read(write("own.msbn", declared)), tmp_path / "other.bif")
    rest = 'network other from "other.bif"  query q { network = other  given = {Silt: no} }'
    path = identity(tmp_path / "spec.msbn")
    first, *_, namesake = (
        o for o in occurrences(analysed(declared + rest, path)[1]) if o.token == "Silt"
    )
    assert rename(declared + rest, first, "Sand", path) == declared.replace("Silt", "Sand") + rest
    with pytest.raises(InputError, match="not declared in a spec"):
        rename(declared + rest, namesake, "Sand", path)


@given(programs.anything, st.randoms())
def test_every_question_has_an_answer_anywhere_in_any_text(text, random):
    project, analysis = analysed(text)
    document = analysis.program.documents[SPEC]
    for symbol in outline(document, PositionCodec()):
        inner, outer = symbol.selection_range, symbol.range
        assert outer.start <= inner.start <= inner.end <= outer.end
    for offset in (random.randint(0, len(document.source.text)) for _ in range(8)):
        assert all(offer.text for offer in complete(document.source, offset, analysis))
        if target := occurrence_at(analysis, document, offset):
            hover_text(analysis, target)
            found = navigation.references(project, analysis, target)
            assert target.token.start in [each.token.start for each in found]
