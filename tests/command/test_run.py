import json
import os

import pytest

import msbnlang
from msbnlang.language import workspace

UNIT = """
var Silt, Trip: {no, yes}
network unit {
  cpt Silt = [0.75, 0.25]
  cpt Trip | Silt { no: [0.9, 0.1]  yes: [0.5, 0.5] }
}
"""


def test_steps_run_in_dependency_order_and_write_beside_the_spec(msbnc, write, tmp_path):
    steps = """
        emit answer as json
        query answer { network = fitted  targets = [Trip] }
        fit fitted { network = unit  data = rows }
        sample rows { network = unit  rows = 20000 }
    """
    result = msbnc("run", write("unit.msbn", steps + UNIT))
    assert result.exit_code == 0
    headings = [line for line in result.stdout.splitlines() if not line.startswith(" ")]
    assert headings == ["sample rows", "fit fitted", "query answer"]
    answer = json.loads((tmp_path / "out" / "answer.json").read_text())
    assert answer["marginals"]["Trip"]["yes"] == pytest.approx(0.2, abs=0.01)


def test_a_diagnostic_marks_the_source_on_standard_error(msbnc, write):
    spec = write("unit.msbn", UNIT + "query q { network = unit  given = {Slit: yes} }")
    result = msbnc("run", spec)
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr.splitlines()[:4] == [
        f"{spec}:7:36: error: unknown variable `Slit`",
        "   7 | query q { network = unit  given = {Slit: yes} }",
        "     |                                    ^^^^",
        "  help: did you mean `Silt`?",
    ]


def test_the_mark_lines_up_under_wide_characters_and_tabs(msbnc, write):
    result = msbnc("check", write("wide.msbn", "var\t水車: Flag"))
    assert result.stderr.splitlines()[1:3] == ["   1 | var 水車: Flag", "     |           ^^^^"]


def test_a_spec_cannot_send_escape_codes_to_the_terminal(msbnc, write):
    result = msbnc("check", write("odd.msbn", "var A: Flag  # \x1b]0;title\x07 [bold]"))
    assert "\x1b" not in result.stderr
    assert "[bold]" in result.stderr


def test_an_error_while_running_points_at_its_step_and_keeps_earlier_outputs(msbnc, write):
    earlier = write("out/unit.json", "earlier")
    impossible = """
        network n { cpt Silt = [1, 0] }
        query q { network = n  given = {Silt: yes} }
        emit unit as json
    """
    result = msbnc("run", write("unit.msbn", UNIT + impossible))
    assert result.exit_code == 1
    assert "unit.msbn:9:" in result.stderr
    assert earlier.read_text() == "earlier"


@pytest.mark.parametrize("linked", [False, True])
def test_an_input_is_never_overwritten(msbnc, write, tmp_path, linked):
    log = write("log.csv", "A\nyes\nno\n")
    out = tmp_path / "link" if linked else tmp_path
    if linked:
        out.symlink_to(tmp_path)
    spec = write("s.msbn", 'data log from "log.csv"  emit log as csv')
    result = msbnc("run", spec, "--out", out)
    assert result.exit_code == 1
    assert "would overwrite an input" in result.stderr
    assert log.read_text() == "A\nyes\nno\n"


@pytest.mark.parametrize("name", ["../x", "/tmp/x", "a/b", "a\\\\b", ".."])
def test_nothing_is_written_outside_the_output_folder(msbnc, write, tmp_path, name):
    spec = write("deep/s.msbn", f'generate "{name}" {{}}  emit "{name}" as json')
    assert msbnc("run", spec).exit_code == 1
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [spec]


def test_two_results_cannot_share_a_file(msbnc, write):
    text = 'generate a {}  generate "a.hypertree" {}  emit a as dot  emit "a.hypertree" as dot'
    result = msbnc("run", write("s.msbn", text))
    assert result.exit_code == 1
    assert "two results would be written" in result.stderr


def test_exit_statuses(msbnc, write, tmp_path):
    spec = write("unit.msbn", UNIT + "emit unit as json")
    assert msbnc("check", spec).exit_code == 0
    assert not (tmp_path / "out").exists()
    assert msbnc("run", tmp_path / "absent.msbn").exit_code == 1
    assert msbnc("run", tmp_path).exit_code == 1
    assert msbnc("run", spec, "--out", spec).exit_code == 1
    assert msbnc("run", spec, "--out", spec / "below").exit_code == 1
    assert msbnc("run", spec, "--jobs", 0).exit_code == 2
    assert msbnc("run").exit_code == 2
    assert msbnc("--version").stdout == f"msbnc {msbnlang.__version__}\n"


def test_check_as_json_reports_a_shared_import_once(msbnc, write):
    shared = write("shared.msbn", "var A: {x, y}\nvar A: {x, y}\n")
    specs = [write(name, 'import "shared.msbn"') for name in ("a.msbn", "b.msbn")]
    result = msbnc("check", "--format", "json", *specs)
    [found] = json.loads(result.stdout)["diagnostics"]
    assert result.exit_code == 1
    assert (found["file"], found["line"], found["column"]) == (str(shared), 2, 5)
    assert found["related"][0]["line"] == 1


def test_convert_goes_round_the_formats(msbnc, write, tmp_path):
    source = write("unit.msbn", UNIT)
    for name in ("a.BIF", "b.xdsl", "c.net", "d.xmlbif", "e.json.gz", "f.msbn"):
        assert msbnc("convert", source, tmp_path / name).exit_code == 0
        source = tmp_path / name
    assert msbnlang.read(source).nodes["Trip"].table.tolist() == [[0.9, 0.1], [0.5, 0.5]]
    assert msbnc("convert", source, source).exit_code == 1
    assert msbnc("convert", source, tmp_path / "nameless").exit_code == 1


def test_convert_does_not_overwrite_what_its_input_imports(msbnc, write):
    imported = write("unit.msbn", UNIT)
    assert msbnc("convert", write("top.msbn", 'import "unit.msbn"'), imported).exit_code == 1
    assert imported.read_text() == UNIT


def test_convert_checks_its_input_once(msbnc, write, monkeypatch):
    parsed, parse = [], workspace.parse
    monkeypatch.setattr(workspace, "parse", lambda source: parsed.append(source) or parse(source))
    assert msbnc("convert", write("unit.msbn", UNIT), write("old.json", "{}")).exit_code == 0
    assert len(parsed) == 1


def test_a_folder_that_cannot_be_written_is_refused_before_any_step(msbnc, write, monkeypatch):
    spec = write("a.msbn", "generate g {}  emit g as json")
    # Permissions would not hold for root.
    monkeypatch.setattr(os, "access", lambda path, mode: path != spec.parent)
    done = msbnc("run", spec)
    assert (done.exit_code, done.stdout) == (1, "")
    assert "cannot write in" in done.stderr
