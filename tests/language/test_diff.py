import json
import shlex
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

import msbnlang
from msbnlang.cli import app

BASE = """
states Flag {no, yes}
var Silt, Wear, Trip: Flag
var Temp: {cool, hot} cuts [60] "Bearing"
subnet Turbine {Silt, Wear, Temp, Trip}
subnet Relay {Trip}
hypertree { max_degree = 2 }
network design {
  cpt Silt = [0.9, 0.1]
  cpt Temp = [1e-12, 0.999999999999]
  cpt Wear | Silt, Temp { (no, cool): [0.9, 0.1]  (no, hot): [0.8, 0.2]  _: [0.5, 0.5] }
  cpt Trip = or(Wear, Temp = hot)
}
network sketch { Silt -> Wear -> Trip }
expert ann weight 0.8 { Silt -> Wear weight 0.5  Silt -/> Trip }
constraints { require Silt -> Wear  tiers {Silt, Temp} < {Trip} }
data log from "not yet there.csv"
query odds { network = design  given = {Silt: yes, Temp: hot}  targets = [Trip, Wear] }
emit odds as json
"""
MSBNC = shlex.join([sys.executable, "-m", "msbnlang"])


def diff(*arguments):
    return CliRunner().invoke(app, ["diff", *map(str, arguments)])


@pytest.fixture
def edited(write):
    """The diff of BASE against itself with some texts replaced."""

    def edited(*edits, options=()):
        text = BASE
        for old, new in zip(edits[::2], edits[1::2], strict=True):
            assert old in text
            text = text.replace(old, new)
        result = diff(write("old.msbn", BASE), write("new.msbn", text), *options)
        assert result.exit_code == 0, result.output
        return result.stdout

    return edited


@pytest.mark.parametrize(
    "edits",
    [
        ("var Silt, Wear, Trip: Flag", 'var Trip, "Wear": {no, yes} # moved\n var Silt: Flag'),
        ("{no, yes}", "{yes, no}", "0.9, 0.1", "0.1, 0.9", "0.8, 0.2", "0.2, 0.8"),
        ("| Silt, Temp", "| Temp, Silt", "(no, cool)", "(cool, no)", "(no, hot)", "(hot, no)"),
        ("or(Wear, Temp = hot)", "or(Temp = hot, Wear = yes)"),
        ("= or(Wear, Temp = hot)", "| Wear, Temp { (no, cool): [1, 0]  _: [0, 1] }"),
        ("Silt -> Wear -> Trip", "Wear -> Trip  Silt -> Wear", "{Silt, Temp}", "{Temp, Silt}"),
        ("[Trip, Wear]", "[Wear, Trip] explain = false seed = 0", "weight 0.8", "weight 0.80"),
        ("{Silt: yes, Temp: hot}", '{Temp: "hot", Silt: yes}'),
    ],
)
def test_no_change(edited, edits):
    assert edited(*edits) == ""


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("[60]", "[65]", "variables\n  ~ cuts of Temp: [60] => [65]"),
        ('"Bearing"', '"Pad"', 'variables\n  ~ description of Temp: "Bearing" => "Pad"'),
        ("Relay {Trip}", "Relay {Trip, Wear}", "subnets\n  + Wear in subnet Relay"),
        ("max_degree = 2", "max_degree = 3", "subnets\n  ~ max_degree: 2 => 3"),
        ("Wear -> Trip }", "Wear  Trip -> Wear }", "network sketch\n  <> Trip -> Wear (reversed)"),
        ("Wear -> Trip }", "Wear }", "network sketch\n  - variable Trip\n  - Wear -> Trip"),
        ("weight 0.8", "", "expert ann\n  ~ weight: 0.8 => 1.0"),
        ("weight 0.5", "", "expert ann\n  ~ Silt -> Wear weight 0.5 => 1"),
        ("Silt -/> Trip", "Silt -> Trip", "expert ann\n  + Silt -> Trip\n  - Silt -/> Trip"),
        ("require Silt -> Wear", "", "constraints\n  - require Silt -> Wear"),
        ("[Trip, Wear]", "[Trip]", "query odds\n  ~ targets: [Trip, Wear] => [Trip]"),
        ("targets", "explain = true targets", "query odds\n  ~ explain: false => true"),
        ("as json", "as json, html", "emit\n  + file odds.html"),
        (
            "or(Wear, Temp = hot)",
            "and(Wear, Temp = hot)",
            "network design\n  ~ gate of Trip: yes when or(Temp = hot, Wear = yes) => "
            "yes when and(Temp = hot, Wear = yes)",
        ),
        (
            "1e-12, 0.999999999999",
            "2e-12, 0.999999999998",
            "network design\n  ~ table of Temp: 1 row moved, by up to 1e-12\n"
            "      [1e-12, 1] => [2e-12, 1]",
        ),
    ],
)
def test_one_change(edited, old, new, expected):
    assert edited(old, new) == expected + "\n"


ASKED = "network n { cpt A = [0.5, 0.5] } query q { network = n  given = {A: %s} }"
LEARNED = 'data d from "d.csv"  learn n { data = d  %s }'


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (
            "var A: {no, yes}" + ASKED % "[0.2, 0.8]",
            "var A: {yes, no}" + ASKED % "[0.2, 0.8]",
            "given: {A: {no: 0.2, yes: 0.8}} => {A: {yes: 0.2, no: 0.8}}",
        ),
        (
            "var A: {no, yes}" + ASKED % "[0.2, 0.8]",
            "var A: {yes, no}" + ASKED % "{no: .2, yes: 0.80}",
            "",
        ),
        ("var A: {1, 1.0}" + ASKED % "1", "var A: {1, 1.0}" + ASKED % "1.0", "{A: 1} => {A: 1.0}"),
        ('data d from "d" { sheet = 1 }', 'data d from "d" { sheet = 01 }', "1 => 01"),
        ('data d from "d" { header = [A, B] }', 'data d from "d" { header = [B, A] }', "header"),
        ('data d from "d" { missing = [A, B] }', 'data d from "./d" { missing = [B, A] }', ""),
        ('data d from "d.csv"', 'import "parts/d.msbn"', "source"),
        ("expert e {}" + LEARNED % "", "expert e {}" + LEARNED % "experts = []", "+ experts: []"),
        (
            "var A, B: {no, yes}" + LEARNED % "method = k2",
            "var B, A: {no, yes}" + LEARNED % "method = k2",
            "order: [A, B] => [B, A]",
        ),
        ("var A: {a, b, c}" + LEARNED % "", "var A: {b, a, c}" + LEARNED % "", "states of A"),
        ("var A: measured", "var A: {a, b} cuts [1]", "states of A: measured => {a, b}"),
        (
            "var A: {no, yes} network n { cpt A = weibull(shape: 2, scale: 9, time: 1) }",
            "var A: {no, yes} network n { cpt A = weibull(shape: 3, scale: 9, time: 1) }",
            "shape: 3",
        ),
    ],
)
def test_what_the_text_means_and_not_how_it_reads(write, old, new, expected):
    write("parts/d.msbn", 'data d from "d.csv"')
    result = diff(write("old.msbn", old), write("new.msbn", new), "--exit-code")
    assert (result.exit_code, bool(result.stdout)) == (bool(expected), bool(expected))
    assert expected in result.stdout


def test_the_rows_that_moved_most_come_first(edited):
    edits = "[0.8, 0.2]", "[0.1, 0.9]", "cool): [0.9, 0.1]", "cool): [0.8, 0.2]"
    document = json.loads(edited(*edits, options=["--format", "json"]))
    (change,) = document["changes"]
    assert (document["kind"], change["subject"], change["rows_moved"]) == ("diff", ["Wear"], 2)
    assert change["rows"][0] == {
        "given": {"Silt": "no", "Temp": "hot"},
        "old": {"no": 0.8, "yes": 0.2},
        "new": {"no": 0.1, "yes": 0.9},
        "distance": pytest.approx(0.7),
    }


def test_a_table_is_compared_across_a_new_parent(edited):
    found = edited("Silt = [0.9, 0.1]", "Silt | Temp { cool: [0.9, 0.1]  hot: [0.7, 0.3] }")
    assert "+ Temp -> Silt" in found
    assert found.endswith("by up to 0.2\n      Temp = hot: [0.9, 0.1] => [0.7, 0.3]\n")


def test_new_states_leave_rows_unmatched(edited):
    found = edited("cool", "cold")
    assert "~ states of Temp: {cool, hot} => {cold, hot}" in found
    assert "~ table of Wear: rewritten" in found


@pytest.mark.parametrize("ending", ["bif", "json", "xdsl", "net", "xmlbif"])
def test_a_model_file_against_its_spec(write, tmp_path, ending):
    spec, model = write("spec.msbn", BASE), tmp_path / f"design.{ending}"
    alone = write("alone.msbn", BASE.replace("network sketch { Silt -> Wear -> Trip }", ""))
    msbnlang.write(msbnlang.read(alone), model)
    assert diff(model, spec, "--exit-code").exit_code == 0
    write("spec.msbn", BASE.replace("Silt = [0.9, 0.1]", "Silt = [0.6, 0.4]"))
    result = diff(model, spec, "--exit-code")
    assert (result.exit_code, "[0.9, 0.1] => [0.6, 0.4]" in result.stdout) == (1, True)


def test_the_diagram_says_in_words_what_it_colours(edited):
    name = r'"<b>\"x\" &amp; \\N"'
    edits = "Wear -> Trip }", "Wear  Trip -> Wear  Temp -> Trip }", "[60]", "[65]", "Silt", name
    drawn = ElementTree.fromstring(edited(*edits, options=["--format", "svg"]))
    texts = {element.text for element in drawn.iter("{http://www.w3.org/2000/svg}text")}
    assert {"reversed", "added", "removed", "+ Temp", r'+ <b>"x" &amp; \N'} <= texts
    assert "~ variables: cuts of Temp: [60] => [65]" in texts


def test_bad_input_and_bad_usage(write):
    broken = write("broken.msbn", "var A")
    assert diff(broken, broken).exit_code == 1
    assert diff(broken).exit_code == 2


@pytest.fixture
def git(tmp_path, write, monkeypatch):
    """A repository with one commit: a spec in a folder, and an import beside that folder."""

    def git(*arguments):
        options = ["user.name=test", "user.email=test@example.invalid", "commit.gpgsign=false"]
        options.append(f"diff.msbn.command={MSBNC} diff")
        command = ["git", *(part for option in options for part in ("-c", option)), *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    monkeypatch.chdir(tmp_path)
    write(".gitattributes", "*.msbn diff=msbn\n")
    write("parts.msbn", "var A, B: {no, yes}\n")
    write("specs/plant.msbn", 'import "../parts.msbn"\nnetwork n { A -> B }\n')
    git("init")
    git("add", ".")
    git("commit", "-m", "first")
    return git


def test_revisions_bring_their_own_imports(git, write, monkeypatch, tmp_path):
    write("parts.msbn", "var A, B: {no, yes, maybe}\n")
    git("commit", "-am", "second")
    write("parts.msbn", "var broken")
    expected = "~ states of A: {no, yes} => {no, yes, maybe}"
    assert expected in diff("HEAD~1:specs/plant.msbn", "HEAD:specs/plant.msbn").stdout
    monkeypatch.chdir(tmp_path / "specs")
    assert expected in diff("HEAD~1:plant.msbn", "HEAD:./plant.msbn").stdout


def test_faults_in_revisions(git, write):
    write("parts.msbn", "var A: {no, yes}\n")
    git("commit", "-am", "second")
    for argument, message in [
        ("HEAD:specs/plant.msbn", "HEAD:specs/plant.msbn:2:18: error: unknown variable `B`"),
        ("HEAD~5:parts.msbn", "git knows no revision `HEAD~5`"),
        ("HEAD:absent.msbn", "`absent.msbn` is not in the revision `HEAD`"),
    ]:
        result = diff(argument, "parts.msbn")
        assert (result.exit_code, result.stderr[: len(message) + 7].count(message)) == (1, 1)


def test_as_a_git_driver(git, write):
    write("parts.msbn", "var A, C: {no, yes}\n")
    write("specs/plant.msbn", 'import "../parts.msbn"\nnetwork n { A -> C }\n')
    write("new.msbn", "generate g\n")
    write("broken.msbn", "var oops\n")
    git("add", ".")
    lines = git("diff", "HEAD").splitlines()
    assert {"  - A -> B", "  + A -> C", "  - variable B: {no, yes}", "generate g"} <= set(lines)
    assert "+var oops" in lines


def test_a_text_that_spells_no_finite_number_equals_itself(write):
    path = write("a.msbn", 'data log from "log.csv" { missing = ["nan", "inf"] }')
    assert diff(path, path).stdout == ""
