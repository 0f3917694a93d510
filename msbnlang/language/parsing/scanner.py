"""Text to tokens, by the grammar's terminals.

Unlike Lark's own lexer it never stops: what is no token comes out as INVALID, for the parser to
explain and recover from.
"""

from __future__ import annotations

import functools
import re
import unicodedata
from itertools import islice

from msbnlang import limits
from msbnlang.diagnostics import Source
from msbnlang.language.parsing.builder import unescape
from msbnlang.language.parsing.lalr import syntax_parser
from msbnlang.language.syntax import List, Token, Value, make_token
from msbnlang.model.text.spelling import split_lag
from msbnlang.model.validity import control_character

_KINDS = re.sub(rb"[^\w \n]", b".", re.sub(rb"\w", b"w", bytes(range(256)))).replace(b"\n", b" ")
WELL_ESCAPED = re.compile(r'"[^"\\]*(?:\\["\\][^"\\]*)*+"?')
"""Matches a string as far as its first unknown escape."""


@functools.cache
def literals() -> dict[str, str]:
    """The terminal of each keyword and punctuation mark."""
    terminals = syntax_parser().terminals
    return {each.pattern.value: each.name for each in terminals if each.pattern.type == "str"}


@functools.cache
def _pattern(one_line_strings: bool) -> re.Pattern[str]:
    regex = {each.name: each.pattern.to_regexp() for each in syntax_parser().terminals}
    marks = sorted((text for text in literals() if not text.isalpha()), key=len, reverse=True)
    string, unclosed = regex["STRING"], r'"[\s\S]*'
    if one_line_strings:
        string, unclosed = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"', '".*'
    groups = {
        "_WEIGHT": regex["_WEIGHT"],
        "IDENT": regex["IDENT"],
        "NUMBERS": regex["NUMBERS"],
        "NUMBER": regex["NUMBER"],
        "INVALID": r"<-+|[-=]{2}>|=>",
        "mark": "|".join(map(re.escape, marks)),
        "STRING": string,
        "other": rf"{unclosed}|[0-9][\w.]*|\S",
    }
    choices = "|".join(f"(?P<{name}>{pattern})" for name, pattern in groups.items())
    return re.compile(rf"(?:\s+|#.*)*+(?:{choices}|\Z)")


def check_size(source: Source) -> None:
    """Memory goes by tokens, not by bytes, so those of a long text are counted first."""
    text = source.text
    if len(text) > (most := limits.SPEC_TOKENS.most) and most_tokens(text) > most:
        matches = islice(_pattern(False).finditer(text), most + 1)
        count = sum(match.lastgroup is not None for match in matches)
        help = "keep a large network in JSON or BIF, and name it with `network NAME from`"
        limits.SPEC_TOKENS.enforce(count, "the start of this spec", help, source.path)


def most_tokens(text: str) -> int:
    """A quick bound: a run of letters and digits starts one token at most, as any mark does."""
    kinds = b" " + text.encode(errors="replace").translate(_KINDS)
    return kinds.count(b".") + kinds.count(b" w") + kinds.count(b".w")


def scan(
    source: Source,
    start: int = 0,
    end: int | None = None,
    *,
    one_line_strings: bool = False,
) -> list[Token]:
    """The tokens between two offsets, without white space and comments."""
    tokens, fixed = list[Token](), literals()
    pattern = _pattern(one_line_strings)
    for match in pattern.finditer(source.text, start, len(source.text) if end is None else end):
        if (terminal := match.lastgroup) is None:
            break
        text, last = match[terminal], match.end()
        first = last - len(text)
        if text in fixed:
            terminal = fixed[text]
        elif terminal in ("STRING", "other") or not text.isascii():
            text, terminal = _refine(text, terminal)
        elif terminal == "NUMBERS" and text[1] == "-" and _takes_lag(tokens, text, first):
            name = tokens.pop()
            text, terminal, first = name + text, "LAGGED", name.start
        tokens.append(make_token(text, terminal, source, first, last))
    return tokens


def _takes_lag(before: list[Token], numbers: str, start: int) -> bool:
    if not before or (name := before[-1]).end != start or name.type in ("CUTS", "LAGGED"):
        return False
    return is_name(name) and split_lag(name + numbers)[1] > 0


def without_lag(token: Token) -> Token:
    """The `Wear` of `Wear[-1]`."""
    if token.type != "LAGGED":
        return token
    plain = split_lag(token)[0]
    terminal = "STRING" if token.spelling[0] == '"' else "IDENT"
    return make_token(
        plain, terminal, token.source, token.start, token.end - len(token) + len(plain)
    )


def _refine(text: str, terminal: str) -> tuple[str, str]:
    if terminal == "STRING" and WELL_ESCAPED.fullmatch(text) and not control_character(text):
        return unicodedata.normalize("NFC", unescape(text)), terminal
    if terminal == "IDENT" and (name := unicodedata.normalize("NFC", text)).isidentifier():
        return name, terminal
    return text, terminal if terminal == "NUMBERS" else "INVALID"


def items_of(written: List) -> list[Value]:
    """A list's items, even if it was read in one piece."""
    whole = written.opening
    if whole.type != "NUMBERS":
        return written.items
    return list(scan(whole.source, whole.start + 1, whole.end - 1)[::2])


def is_name(token: Token) -> bool:
    return token.type in ("STRING", "LAGGED") or token.isidentifier()


def starts_line(tokens: list[Token], index: int) -> bool:
    token = tokens[index]
    return index == 0 or token.source.text.find("\n", tokens[index - 1].end, token.start) >= 0
