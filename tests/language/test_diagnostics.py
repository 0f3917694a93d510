"""Each program in bad/ against its stored diagnostics. UPDATE_SNAPSHOTS=1 rewrites those."""

import os
from pathlib import Path

import pytest

from msbnlang.language import load

HERE = Path(__file__).parent


def place(span):
    return f"{span}-{span.end_line}:{span.end_column}"


def shown(diagnostic):
    notes = [f"  note: {place(span)}: {note}" for span, note in diagnostic.related]
    heading = f"{place(diagnostic.span)}: {diagnostic.severity}: {diagnostic.message}"
    return "\n".join([heading, *notes, f"  help: {diagnostic.help}", ""])


@pytest.mark.parametrize("program", sorted(HERE.glob("bad/*.msbn")), ids=lambda path: path.stem)
def test_bad_programs(program, monkeypatch):
    monkeypatch.chdir(program.parent)
    diagnostics = load(Path(program.name)).diagnostics
    found, snapshot = "".join(map(shown, diagnostics)), program.with_suffix(".txt")
    if os.environ.get("UPDATE_SNAPSHOTS"):
        snapshot.write_text(found, encoding="utf-8")
    assert found == snapshot.read_text(encoding="utf-8")
    assert all(diagnostic.help and diagnostic.span.column for diagnostic in diagnostics)


@pytest.mark.parametrize("program", sorted(HERE.glob("good/*.msbn")), ids=lambda path: path.stem)
def test_good_programs(program):
    assert load(program).diagnostics == ()


def test_the_tour_has_nothing_to_report(shared):
    specs = sorted(shared.glob("cases/tour/*.msbn"))
    assert specs
    assert [load(spec).diagnostics for spec in specs] == [()] * len(specs)


def test_an_unknown_format_is_offered_every_one_that_can_be_written(write):
    [fault] = load(write("a.msbn", "generate g {}  emit g as pdf")).diagnostics
    assert "`xmlbif`" in fault.help
    assert "`xml`" not in fault.help
