"""A `data` step in the making: which columns become variables, and why the others do not."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np

from msbnlang.diagnostics import InputError
from msbnlang.model.text.matching import name_key, plain_number, state_key
from msbnlang.model.validity import control_character
from msbnlang.model.variable import Variable
from msbnlang.records.options import Options
from msbnlang.records.reading import COUNT_HEADERS
from msbnlang.records.sheet import typed_text
from msbnlang.records.starter.survey import Survey, SurveyedColumn
from msbnlang.records.values.cells import cleaned, encode
from msbnlang.records.values.discovery import MOST_NUMBERED_STATES, Content
from msbnlang.records.values.quantities import Quantities
from msbnlang.records.values.sentinels import sentinels

_MOST_LEVELS = 5
"""More distinct numbers than this are a measurement, unless their header calls them codes."""
_CODES = r"(code|type|zone|(sub)?area|district|region|class|category|mode|model|site|shift|zip)s?$"


@dataclass(eq=False)
class Draft:
    name: str
    file: Survey
    options: Options
    variables: dict[str, Variable] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    missing: dict[str, list[str]] = field(default_factory=dict)
    """By variable: the words and codes among measurements, and the seeming slips among states."""
    with_twins: set[str] = field(default_factory=set)
    """The variables with states that might be one value spelled in two ways."""
    remarks: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, name: str, file: Survey) -> Draft:
        return cls(name, file, file.options)

    def declare(self, taken: Collection[SurveyedColumn | None] = ()) -> None:
        """Make each other column a variable or the `count`, or say why it is neither."""
        for column in (column for column in self.file.columns if column not in taken):
            is_count = name_key(column.name) in COUNT_HEADERS and (column.numbers >= 0).all()
            if is_count and not (self.options.count or self.options.group):
                self.options = replace(self.options, count=column.name)
            elif reason := self._declare(column):
                self.left_out[column.name] = reason

    def leave_out(self, name: str, reason: str) -> None:
        del self.variables[name]
        self.missing.pop(name, None)
        self.left_out[name] = reason

    def _declare(self, column: SurveyedColumn) -> str | None:
        name, profile = column.name, column.profile
        if any(map(control_character, (name, *profile.states, *profile.slips))):
            return "it holds control characters"
        if _is_measured(column):
            variable, missing = Variable(name, (), measured=True), _no_readings(column)
        elif len(profile.states) > 1:
            variable, missing = Variable(name, profile.states), list(profile.slips)
        elif profile.content is Content.MEASUREMENTS:
            return "codes"
        else:
            return "it never varies" if profile.states else profile.content
        try:
            encode(column.sheet, column.at, variable, Options(missing=missing))
        except InputError as error:
            fault = error.diagnostics[0]
            return f"{fault.message}; {fault.help}"
        self.variables[name] = variable
        self.missing |= {name: missing} if missing else {}
        self.with_twins |= {name} if profile.twins else set()
        return None


def _is_measured(column: SurveyedColumn) -> bool:
    states = column.profile.states
    if column.content is Content.STATES:
        if len(states) <= _MOST_LEVELS or None in map(plain_number, states):
            return False
    elif column.content is not Content.MEASUREMENTS:
        return False
    are_whole = not (column.numbers % 1 > 0).any()
    is_few = 2 * len(column.counts) < column.counts.sum() or len(states) <= MOST_NUMBERED_STATES
    return not (are_whole and is_few and column.is_called(_CODES))


def _no_readings(column: SurveyedColumn) -> list[str]:
    texts, markers = column.cells.texts, Options().markers
    values = Quantities.of(texts).likeliest()
    words = {cleaned(text) for text in texts[np.isnan(values)] if state_key(text) not in markers}
    return [*sorted(words - {""}), *map(typed_text, sentinels(values, column.cells.counts()))]


@dataclass(frozen=True)
class Starter:
    drafts: list[Draft]
    steps: list[str]
    """The paragraphs that follow the `data` steps."""
    made: dict[str, Variable] = field(default_factory=dict)
    """The variables that a `history` makes."""
