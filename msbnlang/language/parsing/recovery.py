"""Where to go on after a syntax error.

Line breaks carry no meaning in a correct file, but in a faulty one they are the best clue to what
the writer meant.
"""

from __future__ import annotations

import functools

from msbnlang.language.parsing.scanner import is_name, literals, starts_line
from msbnlang.language.syntax import Token, is_mark, make_token
from msbnlang.steps import step_names

DECLARATIONS = (
    *("model", "import", "states", "var", "hidden", "subnet", "hypertree"),
    *("network", "timeline", "expert", "constraints", "emit"),
)


@functools.cache
def statement_keywords() -> tuple[str, ...]:
    return (*DECLARATIONS, *step_names())


def starts_statement(tokens: list[Token], index: int) -> bool:
    if tokens[index] not in statement_keywords() or index + 1 == len(tokens):
        return False
    following = tokens[index + 1]
    if tokens[index] in ("hypertree", "constraints"):
        return is_mark(following, "{")
    return is_name(following) and not starts_line(tokens, index + 1)


def close_braces(tokens: list[Token]) -> tuple[list[Token], list[tuple[Token, Token]]]:
    """Supply each missing `}` where the next statement begins. Also gives the pairs so made."""
    missing = sum(1 if token == "{" else -1 for token in tokens if is_mark(token, "{}"))
    mended: list[Token] = []
    opened: list[Token] = []
    supplied: list[tuple[Token, Token]] = []

    def close_down_to(depth: int) -> None:
        while len(opened) > depth:
            end = mended[-1].end
            mended.append(make_token("}", literals()["}"], mended[-1].source, end, end))
            supplied.append((opened.pop(), mended[-1]))

    for index, token in enumerate(tokens):
        if len(supplied) < missing and starts_line(tokens, index):
            if starts_statement(tokens, index):
                close_down_to(0)
            elif token == "cpt" and any(map(is_name, tokens[index + 1 : index + 2])):
                close_down_to(1)
        if is_mark(token, "{"):
            opened.append(token)
        elif is_mark(token, "}") and opened:
            opened.pop()
        mended.append(token)
    close_down_to(0)
    return mended, supplied


def resume_at(tokens: list[Token], index: int, brackets: list[Token], in_block: bool) -> int:
    """The first token from `index` on that can begin afresh, once the open brackets are closed."""
    braces = brackets.count("{")  # type: ignore[arg-type]
    others = len(brackets) - braces
    for position in range(index, len(tokens)):
        token = tokens[position]
        if in_block and not braces:
            is_fresh = not others and starts_line(tokens, position)
            if is_mark(token, "}") or (is_fresh and (is_name(token) or is_mark(token, "("))):
                return position
        elif not braces and starts_line(tokens, position) and _is_heading(tokens, position):
            return position
        if is_mark(token, "{}"):
            braces, others = max(braces + (1 if token == "{" else -1), 0), 0
        elif is_mark(token, "[]()"):
            others = max(others + (1 if token in "[(" else -1), 0)
    return len(tokens)


def _is_heading(tokens: list[Token], index: int) -> bool:
    """Even with a misspelt keyword, two names at the margin most likely begin a statement."""
    token, following = tokens[index], tokens[index + 1 : index + 2]
    at_margin = token.source.text[token.start - 1] == "\n" and token.isidentifier()
    is_likely = token in statement_keywords() or any(map(is_name, following))
    return starts_statement(tokens, index) or (at_margin and is_likely)


def line_start(tokens: list[Token], index: int) -> int:
    while not starts_line(tokens, index):
        index -= 1
    return index
