"""What a column holds, when no declaration says. Nothing here depends on the order of rows."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from msbnlang.diagnostics import nearest
from msbnlang.model.matching import name_key, state_key
from msbnlang.model.spelling import spell_name, spell_state
from msbnlang.model.variable import Variable
from msbnlang.records.cells import anagram, cleaned, marker_keys
from msbnlang.records.numbers import Numbers, is_number
from msbnlang.records.sheet import UNCALCULATED, Cells, Sheet
from msbnlang.records.times import is_date

MOST_NUMBERED_STATES = 20
MOST_STATES = 100
_ROWS_TO_TELL_A_SLIP = 20

FLAGS = {
    **{"yes": "no", "true": "false", "1": "0", "y": "n", "t": "f", "failed": "ok"},
    **dict.fromkeys(("x", "✓", "✔", "√"), "no"),
}
"""Each way to tick a box, with its opposite."""
_LADDER = (
    *("none", "no", "false", "absent", "off", "ok", "good", "zero", "very low", "low", "cold"),
    *("normal", "mild", "minor", "mid", "medium", "moderate", "warm", "worn", "high", "major"),
    *("very high", "hot", "severe", "critical", "bad", "failed", "on", "present", "true", "yes"),
)
_TIME_HEADERS = ("date", "datetime", "timestamp", "day")
_REMARKS = re.compile(r"(remark|comment|note|description)s?")
_IDENTIFIER = re.compile(
    r"(?i:(^|[\W_])(id|no|nr|number|index|row|order|wo)\.?|#)$|[a-z](Id|ID|No)$"
)


class Content(StrEnum):
    STATES = "states"
    MEASUREMENTS = "measurements"
    DATES = "dates or times"
    IDENTIFIERS = "identifiers"
    TEXT = "free text"
    EMPTY = "empty"
    UNNAMED = "no header"


@dataclass(frozen=True)
class Finding:
    content: Content
    states: tuple[str, ...] = ()
    cuts: tuple[float, ...] = ()
    """For measurements: round numbers that split them in about equal parts."""
    slips: tuple[str, ...] = ()
    """Rare words that seem to be mistakes, and so are not among the states."""


def examine(
    sheet: Sheet, column: int, missing: Sequence[str] = (), blank_state: str | None = None
) -> Finding:
    header, cells = sheet.headers[column].strip(), sheet.columns[column]
    if not header or re.fullmatch(r"Unnamed: \d+", header):
        return Finding(Content.UNNAMED)
    spellings, filled = _spellings(cells, missing)
    content = _content(header, spellings, filled, len(sheet.rows)) if spellings else Content.STATES
    if content in (Content.STATES, Content.MEASUREMENTS):
        sheet.require_values(column)
    if not spellings and not blank_state:
        return Finding(Content.EMPTY)
    if content is Content.MEASUREMENTS:
        return Finding(content, cuts=_proposed_cuts(cells, sheet.separator))
    if content is not Content.STATES:
        return Finding(content)
    slips = sorted(min(spellings.pop(key)) for key in _slips(spellings, filled))
    return Finding(content, _states(spellings, blank_state), slips=tuple(slips))


def measured(name: str, cuts: tuple[float, ...]) -> Variable:
    return Variable(name, ("low", "high") if len(cuts) == 1 else ("low", "medium", "high"), cuts)


def declaration(variable: Variable) -> str:
    """The variable's `var` line."""
    states = ", ".join(map(spell_state, variable.states))
    cuts = ", ".join(np.format_float_positional(cut, trim="-") for cut in variable.cuts)
    return f"var {spell_name(variable.name)}: {{{states}}}" + f" cuts [{cuts}]" * bool(cuts)


def _spellings(cells: Cells, missing: Sequence[str]) -> tuple[dict[str, Counter[str]], int]:
    """How often each value is spelled each way, and in how many rows in all.

    Of a column with very many values only the first thousands count: it has no states anyway.
    """
    # `None` and `-` may be states. Unless the user lists them, the other values say if they are.
    markers = marker_keys([UNCALCULATED]) - {"none", "-"} | set(map(state_key, missing))
    spellings: dict[str, Counter[str]] = {}
    for text, count, blank in zip(cells.texts, cells.counts().tolist(), cells.blank, strict=True):
        if not blank and state_key(text) not in markers:
            name = cleaned(text)
            spellings.setdefault(state_key(name), Counter())[name] += count
        if len(spellings) > 20 * MOST_STATES:
            break
    if "+" not in spellings:
        spellings.pop("-", None)
    others = [key for key in spellings if key != "none"]
    if all(map(is_number, others)) or _flag_pair(others):
        spellings.pop("none", None)
    return spellings, sum(counts.total() for counts in spellings.values())


def _slips(spellings: dict[str, Counter[str]], filled: int) -> list[str]:
    """The rare words among numbers, and the rare words that misspell a usual one."""
    if filled < _ROWS_TO_TELL_A_SLIP:
        return []
    rare = [
        key
        for key, counts in spellings.items()
        if counts.total() <= max(1, filled / 100) and re.search(r"[^\W\d_]{2}", key)
    ]
    usual = [key for key in spellings if key not in rare]
    if not usual or all(map(is_number, usual)):
        return rare if usual else []
    # Elsewhere a near word may well be another state, as `abnormal` is to `normal`.
    is_flag, words = _flag_pair(usual), [key for key in usual if key.isalpha() and len(key) > 2]
    return [key for key in rare if anagram(key, words) or (is_flag and nearest(key, usual))]


def _content(header: str, values: Collection[str], filled: int, rows: int) -> Content:
    distinct = len(values)
    if _REMARKS.fullmatch(name_key(header)):
        return Content.TEXT
    if sum(map(is_number, values)) >= 0.8 * distinct:
        if distinct > MOST_NUMBERED_STATES and name_key(header) in _TIME_HEADERS:
            return Content.DATES
        whole = all(value.isdecimal() for value in values if is_number(value))
        if whole and distinct > 2 and _numbers_rows(header, values, filled, rows):
            return Content.IDENTIFIERS
        few_repeats = distinct > (10 if whole else 5) and 2 * distinct > filled
        many = distinct > MOST_NUMBERED_STATES or few_repeats
        return Content.MEASUREMENTS if many else Content.STATES
    sample = sorted(values)[:: distinct // MOST_STATES + 1]
    if sum(map(is_date, sample)) >= 0.8 * len(sample):
        return Content.DATES
    wordy = sum(value.count(" ") for value in values) >= 2 * distinct
    few_repeats = distinct > 5 and 2 * distinct > filled
    if distinct > MOST_STATES or few_repeats or (distinct > 20 and 5 * distinct > filled):
        return Content.TEXT if wordy else Content.IDENTIFIERS
    return Content.STATES


def _numbers_rows(header: str, values: Collection[str], filled: int, rows: int) -> bool:
    """Whether whole numbers label the rows, where they might have measured something."""
    unique = len(values) == filled
    if _IDENTIFIER.search(header):
        return unique or len(values) > MOST_NUMBERED_STATES
    numbers = [float(value) for value in values if value.isdecimal()]
    return unique and filled >= 10 and max(numbers, default=0) - min(numbers, default=0) < 2 * rows


def _flag_pair(keys: Collection[str]) -> tuple[str, str] | None:
    return next(((off, on) for on, off in FLAGS.items() if {off, on}.issuperset(keys)), None)


def _states(spellings: dict[str, Counter[str]], blank_state: str | None) -> tuple[str, ...]:
    names = {key: _commonest(key, counts) for key, counts in spellings.items()}
    if blank_state is not None:
        names.setdefault(state_key(blank_state), blank_state)
    if pair := _flag_pair(names):
        # A failure that was never seen is rare, not impossible.
        seen = min(names.values())
        style = str.upper if seen.isupper() else str.title if seen.istitle() else str
        return tuple(names.get(key) or style(key) for key in pair)
    return tuple(names[key] for key in sorted(names, key=_rank))


def _commonest(key: str, counts: Counter[str]) -> str:
    spelling = max(counts, key=lambda text: (counts[text], text))
    # `1.0` is the state `1`, but a code such as `007` keeps its zeros.
    return key if is_number(key) and re.search("[.,]|[eE][+-]", spelling) else spelling


def _rank(key: str) -> tuple[int, float, list[str]]:
    if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", key):
        return 1, float(key), []
    if key in _LADDER:
        return 0, _LADDER.index(key), []
    return 2, 0, [re.sub("[0-9]+", lambda digits: digits[0].zfill(12), key), key]


def _proposed_cuts(cells: Cells, separator: str) -> tuple[float, ...]:
    numbers = Numbers.of(cells.texts)
    values = numbers.preferring(
        numbers.evident_mark() or ("comma" if separator == ";" else "point")
    )
    values = values[cells.index][numbers.valid[cells.index]]
    above_least = values[values > values.min()]
    if not len(above_least):
        return (float(values[0]),)
    thirds = np.maximum(np.quantile(values, [1 / 3, 2 / 3], method="higher"), above_least.min())
    gap = thirds[1] - thirds[0] or thirds[0] - values.min()
    digits = -int(np.floor(np.log10(gap / 3)))
    return tuple(sorted({round(float(cut), digits) + 0.0 for cut in thirds}))
