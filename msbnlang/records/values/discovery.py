"""What a column holds, when no declaration says. Nothing here depends on the order of rows."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from msbnlang.model.text.matching import Matcher, name_key, state_key
from msbnlang.model.text.spelling import spell_name, spell_state
from msbnlang.model.variable import Variable
from msbnlang.records.columns import as_texts
from msbnlang.records.sheet import Sheet
from msbnlang.records.values.quantities import is_quantity
from msbnlang.records.values.states import (
    MOST_STATES,
    Spellings,
    categories_of,
    rows_filled,
    slips_among,
    spellings_in,
    states_of,
)
from msbnlang.records.values.times import is_date, without_prefix

MOST_NUMBERED_STATES = 20
_TIME_HEADERS = ("date", "datetime", "timestamp", "day")
_REMARKS = re.compile(r"(remark|comment|note|description)s?")
_IDENTIFIER = re.compile(
    r"(?i:(^|[\W_])(id|no|nr|number|index|row(names)?|(work)?order|wo|key|serial)\.?|#)$"
    r"|[a-z](Id|ID|No)$|(?i:(?<!flu|iqu|hum|sol|val|rap|rig|urb|ybr)(?<!ac|gr|am|pa|sk)id)$"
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
class Profile:
    content: Content
    states: tuple[str, ...] = ()
    slips: tuple[str, ...] = ()
    """Rare words that seem to be mistakes, and so are not among the states."""
    twins: tuple[str, ...] = ()
    """States that differ only in letter case or a last zero, and might be one."""


def examine(
    sheet: Sheet, column: int, missing: Sequence[str] = (), blank_state: str | None = None
) -> Profile:
    header, cells = sheet.headers[column].strip(), sheet.columns[column]
    if not header or re.fullmatch(r"Unnamed: \d+", header):
        return Profile(Content.UNNAMED)
    spellings = spellings_in(cells, missing)
    content = _content(header, spellings, len(sheet.rows)) if spellings else Content.STATES
    categories = categories_of(sheet, column, spellings, missing)
    if 1 < len(categories) <= MOST_STATES and content is not Content.DATES:
        if blank_state and Matcher(categories, state_key).find(blank_state) is None:
            categories.append(blank_state)
        return Profile(Content.STATES, tuple(categories))
    if content in (Content.STATES, Content.MEASUREMENTS):
        sheet.require_values(column)
    if not spellings and not blank_state:
        return Profile(Content.EMPTY)
    if content is not Content.STATES:
        return Profile(content)
    slips = sorted(min(spellings.pop(key)) for key in slips_among(spellings))
    states, twins = states_of(spellings, blank_state)
    return Profile(content, states, slips=tuple(slips), twins=twins)


def declaration(variable: Variable) -> str:
    """The variable's `var` line."""
    if variable.measured:
        return f"var {spell_name(variable.name)}: measured"
    states = ", ".join(map(spell_state, variable.states))
    cuts = ", ".join(np.format_float_positional(cut, trim="-") for cut in variable.cuts)
    return f"var {spell_name(variable.name)}: {{{states}}}" + f" cuts [{cuts}]" * bool(cuts)


def _content(header: str, values: Spellings, rows: int) -> Content:
    distinct, filled = len(values), rows_filled(values)
    if _REMARKS.fullmatch(name_key(header)):
        return Content.TEXT
    if sum(map(_is_measurement, values)) >= 0.8 * distinct:
        if distinct > MOST_NUMBERED_STATES and name_key(header) in _TIME_HEADERS:
            return Content.DATES
        whole = all(value.isdecimal() for value in values if is_quantity(value))
        if whole and distinct > 2 and _numbers_rows(header, values, filled, rows):
            return Content.IDENTIFIERS
        few_repeats = distinct > (10 if whole else 5) and 2 * distinct > filled
        many = distinct > MOST_NUMBERED_STATES or few_repeats
        return Content.MEASUREMENTS if many else Content.STATES
    sample = sorted(values)[:: distinct // MOST_STATES + 1]
    bare = without_prefix(as_texts(sample)).tolist()
    if max(sum(map(is_date, sample)), sum(map(_is_whole_date, bare))) >= 0.8 * len(sample):
        return Content.DATES
    wordy = sum(value.count(" ") for value in values) >= 2 * distinct
    few_repeats = distinct > 5 and 2 * distinct > filled
    if distinct > MOST_STATES or few_repeats or (distinct > 20 and 5 * distinct > filled):
        return Content.TEXT if wordy else Content.IDENTIFIERS
    return Content.STATES


def _is_whole_date(text: str) -> bool:
    """Behind a prefix, `12-05` is likelier the rest of a tag."""
    return len(re.findall("[0-9]+", text)) > 2 and is_date(text)


def _is_measurement(text: str) -> bool:
    return is_quantity(text) and (":" not in text or not is_date(text))


def _numbers_rows(header: str, values: Collection[str], filled: int, rows: int) -> bool:
    """Whether whole numbers label the rows, where they might have measured something."""
    unique = len(values) == filled
    if _IDENTIFIER.search(header):
        return unique or len(values) > MOST_NUMBERED_STATES
    numbers = np.sort([float(value) for value in values if value.isdecimal()])
    if not unique or len(numbers) < 10:
        return False
    # Measurements that lay this close together would often coincide.
    return bool(np.ptp(numbers) < 2 * rows or len(numbers) > 30 * np.median(np.diff(numbers)))
