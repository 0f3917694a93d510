"""What to say about a syntax error."""

from __future__ import annotations

import unicodedata
from collections.abc import Collection

from msbnlang.diagnostics import Diagnostic, nearest
from msbnlang.language.parsing.recovery import DECLARATIONS, statement_keywords
from msbnlang.language.parsing.scanner import WELL_ESCAPED, is_name, literals, without_lag
from msbnlang.language.syntax import Token, is_mark
from msbnlang.model.text.spelling import quote
from msbnlang.model.validity import control_character

EXAMPLES = {
    "model": 'model plant "Unit 2"',
    "import": 'import "experts.msbn"',
    "states": "states Flag {no, yes}",
    "var": "var Silt, Wear: {no, yes}",
    "hidden": "hidden var Cause: {no, yes}",
    "subnet": "subnet Turbine {Silt, Wear}",
    "hypertree": "hypertree { max_degree = 3  Turbine -- Generator }",
    "network": "network current { Silt -> Wear  cpt Silt = [0.9, 0.1] }",
    "cpt": "cpt Wear | Silt { no: [0.9, 0.1]  yes: [0.4, 0.6] }",
    "common": "common Pumps {PumpA, PumpB} = beta(0.1)",
    "timeline": 'timeline current { every = "1 year"  age = Age }',
    "expert": "expert mechanical weight 0.8 on Turbine { Silt -> Wear }",
    "constraints": "constraints { require Silt -> Wear  tiers {Silt} < {Wear} }",
    "emit": "emit fitted as dot, json",
}
_HOMES = {
    **dict.fromkeys(["->", "-/>"], "an arc belongs in a `network` or an `expert`"),
    **dict.fromkeys(["require", "forbid", "tiers"], "it belongs in `constraints { ... }`"),
    "cpt": "a table belongs in a `network`",
    "--": "a hyperlink belongs in `hypertree { ... }`",
    "=": "a setting belongs between the braces of a step",
    "}": "remove it: no `{` is open here",
}
_HABITS = {
    ";": "remove it: nothing ends a statement",
    "/": "a comment starts with `#`, a fraction is a decimal, and a name with `/` needs quotes",
    "'": "strings take double quotes",
    "%": "write a share as a number from 0 to 1, such as 0.05",
    **dict.fromkeys("“”„‘’", 'strings take straight double quotes, `"`'),
    **dict.fromkeys(["=>", "-->", "==>", "→", ">"], "an arc is written `Cause -> Effect`"),
    **dict.fromkeys(["<-", "<--", "←"], "an arc is written from its cause: `Cause -> Effect`"),
}


def unknown_statement(keyword: Token, following: str = "") -> Diagnostic:
    if following in ("->", "-/>", "--", "="):
        message = f"expected a declaration or a step, but found `{keyword} {following}`"
        return Diagnostic(message, _HOMES[following], keyword.span)
    match = nearest(keyword, statement_keywords())
    help = (
        f"did you mean `{match}`?" if match else f"write one of: {', '.join(statement_keywords())}"
    )
    return Diagnostic(f"unknown declaration or step `{keyword}`", help, keyword.span)


def unclosed(opening: Token, supplied: Token) -> Diagnostic:
    help = f"add `}}`, probably at the end of line {supplied.span.line}"
    return Diagnostic("this `{` is never closed", help, opening.span)


def begins_anew(line: list[Token]) -> bool:
    """Whether the line looks like a declaration, but its keyword was taken for a name."""
    is_keyword = len(line) > 1 and line[0] in (*DECLARATIONS, "cpt") and is_name(line[1])
    return is_keyword and line[0].type == "IDENT"


def unfinished(last: Token, keyword: Token) -> Diagnostic:
    help = f"finish this line, or the `{keyword}` that follows is read as the rest of it"
    return Diagnostic("expected more after this", help, last.span)


def unexpected(
    token: Token, line: list[Token], accepted: Collection[str], pending: list[Token]
) -> Diagnostic:
    """`line` leads up to the token, and `pending` is what the parser had begun and not finished."""
    if token.type == "INVALID":
        return _invalid(token)
    ends = token.start == token.end
    found = "the end of the file" if token.type == "$END" else f"`{_short(token.spelling)}`"
    message = f"expected {_expectation(accepted, pending)}"
    message += " after this" if ends else f", but found {found}"
    return Diagnostic(message, _way_out(token, line, accepted, pending), _place(token, line).span)


def _place(token: Token, line: list[Token]) -> Token:
    return line[-1] if token.start == token.end and line else token


def _expectation(accepted: Collection[str], pending: list[Token]) -> str:
    if "$END" in accepted:
        return "a declaration or a step"
    choices = []
    any_name = {"IDENT", "STRING"} <= set(accepted)
    if any_name:
        choices.append("a value" if {"NUMBERS", "NUMBER"} <= set(accepted) else "a name")
    elif "STRING" in accepted:
        choices.append("a quoted path")
    if "a value" not in choices:
        choices += ["a number"] * ("NUMBER" in accepted and not any_name)
        fixed = [text for text, terminal in literals().items() if terminal in accepted]
        fixed = [text for text in fixed if text != ".."]
        choices += [f"`{text}`" for text in sorted(fixed) if not (any_name and text.isalpha())]
    choices += ["a weight"] * ("_WEIGHT" in accepted and not any_name)
    return " or ".join(filter(None, [", ".join(choices[:-1]), *choices[-1:]]))


def _way_out(
    token: Token, line: list[Token], accepted: Collection[str], pending: list[Token]
) -> str:
    if is_mark(token, ":=") and literals()["=" if token == ":" else ":"] in accepted:
        return "a setting is written `key = value`, and an entry of a mapping `{key: value}`"
    if line and is_name(name := line[-1]) and token.spelling[:1] == "[" and "," not in token:
        is_table = len(line) > 1 and line[-2] == "cpt" and name.end != token.start
        if not is_table and (token.type == "NUMBERS" or name.end == token.start):
            return f"one step earlier is written `{without_lag(name).spelling}[-1]`, with no spaces"
    if token == "weight" and "_WEIGHT" in accepted:
        return "follow it with a number, as in `weight 0.8`"
    if "$END" in accepted and token.spelling in _HOMES:
        return _HOMES[token]
    if "STRING" in accepted and "IDENT" not in accepted:
        return "put the path in double quotes"
    if token == "<" and "NUMBER" in accepted:
        return 'a name or state with signs in it needs quotes, as in "<5"'
    brackets = [each for each in pending if is_mark(each, "{[(")]
    lacks_comma = brackets and literals()[","] in accepted and "IDENT" not in accepted
    if lacks_comma and (not line or is_mark(token, "}])")):
        return (
            f"close the `{brackets[-1]}` of line {brackets[-1].span.line}, or put `,` between items"
        )
    if lacks_comma and (is_name(token) or token.type == "NUMBER"):
        return "put `,` between items, and double quotes around a name with spaces"
    if token.type == "NUMBER" and "IDENT" in accepted:
        return f"only a state can be a number; as a name, write {quote(token)}"
    heads = [each for each in pending if each.type != "IDENT" and each in EXAMPLES]
    if heads or not pending:
        return f"for example: {EXAMPLES[heads[-1] if heads else 'var']}"
    return f"a step is written `{pending[0]} NAME {{ key = value ... }}`"


def _invalid(token: Token) -> Diagnostic:
    if good := WELL_ESCAPED.match(token):
        return _bad_string(token, good.end())
    if token[0] in "0123456789":
        message = f"`{_short(token)}` is neither a number nor a name"
        help = f"a name that starts with a digit needs quotes: {quote(_short(token))}"
        return Diagnostic(message, help, token.span)
    if token in _HABITS:
        return Diagnostic(f"unexpected `{token}`", _HABITS[token], token.span)
    offset = next((i for i, c in enumerate(token) if not ("a" * bool(i) + c).isidentifier()), 0)
    culprit = token[offset]
    shown = f"`{culprit}`" if culprit.isprintable() else f"character U+{ord(culprit):04X}"
    if not culprit.isascii():
        shown += f" ({unicodedata.name(culprit, 'unnamed').lower()})"
    help = _HABITS.get(culprit, "remove it, or put the whole name or path in double quotes")
    at = token.start + offset
    return Diagnostic(f"unexpected {shown}", help, token.source.span_at(at, at + 1))


def _bad_string(token: Token, offset: int) -> Diagnostic:
    at, span_at = token.start + offset, token.source.span_at
    if character := control_character(token):
        return Diagnostic(
            f"this string holds the control character {character}", "remove it", token.span
        )
    if offset == len(token):
        line_end = token.start + len(token.partition("\n")[0])
        return Diagnostic("this string is never closed", 'add `"`', span_at(token.start, line_end))
    escape = token[offset : offset + 2].rstrip()
    help = 'the escapes are `\\"` and `\\\\`; in a path, write `/`'
    return Diagnostic(f"unknown escape `{escape}`", help, span_at(at, at + len(escape)))


def _short(text: str) -> str:
    shown = text.partition("\n")[0][:40]
    return shown if shown == text else f"{shown}…"
