import os
import re
from pathlib import Path

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from typer.testing import CliRunner

from msbnlang.cli import app
from msbnlang.diagnostics import InputError, Source
from msbnlang.formats.writers.spec_layout import WIDTH
from msbnlang.language.formatter import format_source
from msbnlang.language.parsing import parse
from tests.language import programs

MESSY, TIDY = "var  A:{no,yes,}", "var A: {no, yes}\n"


def formatted(text):
    return format_source(Source(Path(), text))


def comments(text):
    found = re.finditer(r'"(?:[^"\\]|\\.)*"|(#.*)', text)
    return [match[1].rstrip() for match in found if match[1]]


def meaning(text):
    """The rules and words of Lark's own tree, however its lists of numbers were read."""
    found = []
    for tree in programs.plain_lark().parse(text).iter_subtrees_topdown():
        found.append(tree.data)
        for token in (child for child in tree.children if isinstance(child, str)):
            is_list = token.type in ("NUMBERS", "OPEN_LIST", "COMMA")
            found += re.findall(r"[^\s\[\],]+", token) if is_list else [str(token)]
    return found


def fmt(*arguments, **options):
    return CliRunner().invoke(app, ["fmt", *map(str, arguments)], **options)


@pytest.mark.parametrize("program", sorted(programs.HERE.glob("good/*.msbn")), ids=lambda p: p.stem)
def test_layout(program):
    found, snapshot = formatted(program.read_text(encoding="utf-8")), program.with_suffix(".txt")
    if os.environ.get("UPDATE_SNAPSHOTS"):
        snapshot.write_text(found, encoding="utf-8")
    assert found == snapshot.read_text(encoding="utf-8")


@given(programs.relaid(programs.real | st.deferred(programs.from_grammar)))
def test_comments_and_meaning_are_kept_and_once_is_enough(text):
    assume(not parse(Source(Path(), text)).errors)
    once = formatted(text)
    assert comments(once) == comments(text)
    assert meaning(once) == meaning(text)
    assert formatted(once) == once


@given(st.sampled_from(programs.GOOD), st.randoms())
def test_spaces_and_line_breaks_do_not_change_the_layout(text, random):
    words = programs.spellings(text)
    scattered = "".join(word + random.choice([" ", "\n", "\t  "]) for word in words)
    assert formatted(scattered) == formatted(" ".join(words))


def test_long_lines_are_filled():
    names = [f"Variable{i}" for i in range(40)]
    text = (
        f"var {','.join(names)}: F subnet S {{{','.join(names)}}} expert e {{{'->'.join(names)}}}"
    )
    lengths = [len(line) for line in formatted(text).splitlines()]
    assert WIDTH - 15 < max(lengths) <= WIDTH


def test_a_comment_stays_with_its_word():
    text = "var A # first\n, B,\n# third\nC: F  generate g {seed=1, # lucky\n}"
    assert formatted(text) == (
        "var A,  # first\n  B,\n  # third\n  C: F\n\ngenerate g {\n  seed = 1  # lucky\n}\n"
    )


def test_text_that_does_not_parse_is_refused():
    with pytest.raises(InputError, match="never closed"):
        formatted("network n {")


def test_the_command_rewrites_only_what_parses(write, tmp_path):
    messy, broken = write("in/messy.msbn", MESSY), write("broken.msbn", "var  A")
    result = fmt(tmp_path)
    assert (result.exit_code, messy.read_text(), broken.read_text()) == (1, TIDY, "var  A")
    assert "broken.msbn:1:6" in result.stderr.replace("\n", "")


def test_check_changes_nothing(write):
    messy = write("messy.msbn", MESSY)
    assert (fmt("--check", messy).exit_code, messy.read_text()) == (1, MESSY)
    assert fmt("--check", write("tidy.msbn", TIDY)).exit_code == 0


def test_links_and_windows_line_ends_are_kept(write, tmp_path):
    real, link = write("real.msbn", MESSY + "\r\n"), tmp_path / "link.msbn"
    link.symlink_to(real)
    assert fmt(link).exit_code == 0
    assert (link.is_symlink(), real.read_bytes()) == (True, b"var A: {no, yes}\r\n")


def test_standard_input():
    assert fmt("-", input=MESSY).stdout == TIDY
