"""Written values, in the shapes that the kinds of setting take."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from msbnlang.language import syntax
from msbnlang.language.checker.reporter import Reporter
from msbnlang.language.parsing.scanner import items_of
from msbnlang.language.syntax import Token


def settings_of(
    settings: Sequence[syntax.Setting], where: str, reporter: Reporter
) -> dict[str, Any]:
    reporter.distinct([setting.key for setting in settings], where)
    values: dict[str, Any] = {}
    for key, value in settings:
        values.setdefault(key, _plain(value, reporter))
    return values


def _plain(value: syntax.Value, reporter: Reporter) -> Any:
    match value:
        case syntax.Range(low, high):
            return low, high
        case syntax.List():
            return [_plain(item, reporter) for item in items_of(value)]
        case syntax.Mapping():
            return settings_of(value.entries, "this mapping", reporter)
    return value


def words_in(value: Any) -> Iterator[Token]:
    """Every name, string and number in a plain value, keys included."""
    if isinstance(value, Token):
        yield value
    else:
        for part in value.items() if isinstance(value, dict) else value:
            yield from words_in(part)


def numbers_in(written: syntax.List, reporter: Reporter) -> list[float] | None:
    """None if the list holds anything else, which is reported."""
    if written.opening.type == "NUMBERS":
        return list(map(float, written.opening[1:-1].replace(",", " ").split()))
    numbers = []
    for item in written.items:
        if not (isinstance(item, Token) and item.type == "NUMBER"):
            at = item if isinstance(item, Token) else item[0]
            reporter.error(at, "expected a number here", "write it like 0.25 or 1e-6, unquoted")
            return None
        numbers.append(float(item))
    return numbers
