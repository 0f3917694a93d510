from pathlib import Path

import lark
from hypothesis import given, settings
from hypothesis import strategies as st

from msbnlang.diagnostics import Source
from msbnlang.language.checker import analyse
from msbnlang.language.diff import compare, read_version
from msbnlang.language.parsing import parse
from msbnlang.language.parsing.scanner import most_tokens, scan
from msbnlang.language.workspace import Workspace, identity
from tests.language import programs

SPEC = identity(Path("spec.msbn"))


def check_is_answered(text):
    for diagnostic in analyse(SPEC, Workspace({SPEC: text})).spec.diagnostics:
        assert diagnostic.message
        assert 0 <= diagnostic.span.line <= text.count("\n") + 1


@given(st.deferred(programs.from_grammar))
def test_programs_from_the_grammar(text):
    check_is_answered(text)


@given(programs.damaged(programs.real))
def test_damaged_programs(text):
    check_is_answered(text)


@given(programs.reworded(programs.real))
def test_reworded_programs(text):
    check_is_answered(text)


@given(programs.anything)
def test_what_we_accept_is_what_the_grammar_accepts(text):
    document = parse(Source(SPEC, text))
    try:
        programs.plain_lark().parse(text)
    except lark.UnexpectedInput:
        assert document.errors
    else:
        # Beyond the grammar, we hold names to XID and strings to the two escapes.
        assert not document.errors or any(token.type == "INVALID" for token in document.tokens)


@given(st.sampled_from(programs.GOOD), st.randoms())
def test_the_order_of_statements_does_not_matter(text, random):
    starts = [each.keyword.start for each in parse(Source(SPEC, text)).statements]
    statements = [text[a:b] for a, b in zip(starts, [*starts[1:], None], strict=False)]
    random.shuffle(statements)
    old, new = (read_version(SPEC, Workspace({SPEC: t})) for t in (text, "\n".join(statements)))
    assert compare(old, new) == []


@settings(max_examples=500)
@given(st.text('ae_01.+-> \n\t,[]{"#é\xa0→', max_size=12))
def test_the_quick_bound_on_tokens_holds(text):
    assert len(scan(Source(SPEC, text))) <= most_tokens(text)
