"""Input past a limit is refused, and input below it never recurses."""

import os
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from msbnlang import limits
from msbnlang.cli import app
from msbnlang.diagnostics import Source
from msbnlang.language import load
from msbnlang.language.formatter import format_source


def flags(count):
    return f"var {', '.join(f'V{i}' for i in range(count))}: {{no, yes}}\n"


def test_a_long_chain(checked):
    count = 20_000
    chain = " -> ".join(f"V{i}" for i in range(count))
    spec = checked(flags(count) + f"network n {{ {chain} }}")
    assert len(spec.declarations.networks["n"].arcs) == count - 1


def test_a_long_cycle_gets_a_short_message(refusal):
    chain = " -> ".join(f"V{i}" for i in [*range(5_000), 0])
    assert len(refusal(flags(5_000) + f"network n {{ {chain} }}").message) < 300


def test_a_long_chain_of_steps(checked):
    steps = "".join(f"section s{i} {{ network = s{i + 1} }}\n" for i in range(2_000))
    assert checked(steps + "generate s2000").steps[0].name == "s2000"


@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ("{a: ", "}")])
def test_nesting(refusal, write, opening, closing):
    def nested(depth):
        return f"generate g {{ seed = {opening * depth}x{closing * depth} }}"

    assert "limit of 100 levels of nesting" in refusal(nested(50_000)).message
    assert "whole number" in refusal(nested(99)).message
    assert "x" in format_source(Source(write("a.msbn", ""), nested(99)))


@pytest.mark.parametrize("link", ['import "%d.msbn"', 'network n from "%d.msbn"'])
def test_import_depth(write, link):
    paths = [write(f"{level}.msbn", link % (level + 1)) for level in range(101)]
    write("101.msbn", "var A: {no, yes} network n { A }")
    assert load(paths[1]).diagnostics == ()
    (error,) = load(paths[0]).diagnostics
    assert "limit of 100 levels of import" in error.message


def test_a_spec_named_many_times_is_checked_once(checked, write):
    for level in range(40):
        write(
            f"{level}.msbn", 'network n from "{0}.msbn" expert e from "{0}.msbn"'.format(level + 1)
        )
    write("40.msbn", "var A: {no, yes} network n { A }")
    assert list(checked('import "0.msbn"').declarations.networks["n"].nodes) == ["A"]


def test_table_cells(refusal):
    parents = ", ".join(f"V{i}" for i in range(1, 41))
    error = refusal(flags(41) + f"network n {{ cpt V0 | {parents} {{ _: [0.5, 0.5] }} }}")
    assert error.message.startswith("the table of `V0` comes to 2,199,023,255,552, past the limit")


def test_states(refusal):
    states = ", ".join(map(str, range(limits.STATES.most + 1)))
    assert "states of a variable" in refusal(f"var A: {{{states}}}").message


def test_arcs(refusal):
    causes, effects = (", ".join(f"V{i}" for i in range(n, n + 3_000)) for n in (0, 3_000))
    assert "arcs written" in refusal(flags(6_000) + f"expert e {{ {causes} -> {effects} }}").message


@pytest.mark.parametrize("limit", ["SPEC_BYTES", "SPEC_TOKENS", "VARIABLES"])
def test_size(refusal, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, limits.Limit(10, "things"))
    assert "past the limit of 10 things" in refusal(flags(11)).message


def test_syntax_errors_stop_at_a_hundred(write):
    diagnostics = load(write("a.msbn", "var A B\n" * 5_000)).diagnostics
    assert len(diagnostics) == 101
    assert "too many" in diagnostics[-1].message


def test_faulty_steps_stop_at_a_hundred(write):
    text = "".join(f"query q{i} {{ network = n{i} }}\n" for i in range(300))
    diagnostics = load(write("a.msbn", text)).diagnostics
    assert len(diagnostics) == 101
    assert "too many" in diagnostics[-1].message


def test_one_setting_or_table_full_of_wrong_names_is_not_listed_whole(write):
    wrong = [f"W{i}" for i in range(500)]
    rows = " ".join(f"{name}: [1, 0]" for name in wrong)
    text = (
        f"network n {{ cpt V0 = [1, 0] }} query q {{ network = n  targets = [{', '.join(wrong)}] }}"
    )
    text += f"network m {{ cpt V1 | V0 {{ {rows} }} }}"
    assert len(load(write("a.msbn", flags(2) + text)).diagnostics) == 50 + 20


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_not_read(refusal, tmp_path):
    os.mkfifo(tmp_path / "pipe.msbn")
    assert "no file" in refusal('import "pipe.msbn"').message


def test_unreadable_specs(write, tmp_path):
    assert "cannot read" in load(tmp_path / "absent.msbn").diagnostics[0].message
    assert "is a bif file, not a spec" in load(write("a.bif", "network")).diagnostics[0].message
    (error,) = load(write("latin.msbn", b'# one\nmodel m "caf\xe9"\n')).diagnostics
    assert (error.message, error.span.line) == ("this file is not UTF-8 text", 2)
    (error,) = load(write("wide.msbn", "var A: {no, yes}".encode("utf-16"))).diagnostics
    assert (error.message, error.span.line) == ("this file is not UTF-8 text", 1)


def test_a_stray_byte_in_a_comment_is_kept_and_does_no_harm(write):
    spec = write("latin.msbn", b"var A:{no,yes}  # 20 \xb0C\n")
    assert load(spec).diagnostics == ()
    assert CliRunner().invoke(app, ["fmt", str(spec)]).exit_code == 0
    assert spec.read_bytes() == b"var A: {no, yes}  # 20 \xb0C\n"


@pytest.mark.skipif(sys.platform != "linux", reason="sets the cache folder as Linux does")
def test_the_parser_cache_may_be_shared_damaged_or_unwritable(write, tmp_path):
    spec = write("spec.msbn", flags(2))

    def start(cache):
        command = [sys.executable, "-m", "msbnlang", "check", spec]
        return subprocess.Popen(command, env=os.environ | {"XDG_CACHE_HOME": str(cache)})

    runs = [start(tmp_path / "cache"), start(tmp_path / "cache"), start(spec / "impossible")]
    assert [run.wait() for run in runs] == [0, 0, 0]
    (stored,) = (tmp_path / "cache/msbnlang").iterdir()
    stored.write_bytes(stored.read_bytes()[:500])
    assert start(tmp_path / "cache").wait() == 0
