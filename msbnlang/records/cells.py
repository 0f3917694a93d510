"""From the texts of a column to the states of a variable."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from msbnlang.diagnostics import InputError, listing, nearest
from msbnlang.model.matching import Matcher, plain_number, state_key
from msbnlang.model.spelling import quote
from msbnlang.model.table import MISSING, coded
from msbnlang.model.variable import Variable
from msbnlang.records.numbers import both_readings, is_number, read_numbers
from msbnlang.records.options import Options
from msbnlang.records.sheet import Mask, Sheet, shortened

_UNKNOWN = -2
# What a spreadsheet would run, what it would lose, and what would look like either once guarded.
_NEEDS_GUARD = re.compile(r"'*(?:\s*[=+@-]|[\t\r]|\s*\Z)")
_SIGNED_NUMBER = re.compile(r"[+-][0-9]*\.?[0-9]+(?:[eE][+-]?[0-9]+)?")


def guarded(text: str) -> str:
    """With the leading apostrophe that makes a spreadsheet take it as text, if it needs one."""
    return f"'{text}" if _NEEDS_GUARD.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and guarded(text[1:]) == text else text


def cleaned(text: str) -> str:
    """A cell as the name of a variable or state: on one line, without stray spaces."""
    name = " ".join(unguarded(text).split()) or text.strip()
    return unicodedata.normalize("NFC", name)


@dataclass(frozen=True, eq=False)
class Encoded:
    codes: NDArray[np.int16]
    """For each text of the column, its state or MISSING."""
    markers: set[str]
    """The texts that were read as missing, blanks aside."""
    readings: NDArray[np.float64] | None = None
    """For each text of a column of measurements, its number or NaN."""


def encode(sheet: Sheet, column: int, variable: Variable, options: Options) -> Encoded:
    """A state's name wins over a missing marker, and a marker over a measurement."""
    cells, markers = sheet.columns[column], options.markers
    codes = np.where(cells.blank, MISSING, _UNKNOWN).astype(np.int16)
    readings = None
    if variable.takes_readings:
        readings = read_numbers(sheet, column, options.decimal, variable.cuts)
        readings[np.isin(readings, _numeric(markers))] = np.nan
        for marker in (marker for marker in markers if "," in marker):
            readings[np.strings.strip(cells.texts) == marker] = np.nan
        if _are_state_names(readings[~np.isnan(readings)], variable):
            readings[:] = np.nan
        measured = ~np.isnan(readings)
        codes[measured] = coded(readings[measured], variable.cuts) if variable.states else MISSING
    matcher = Matcher(variable.states, state_key)
    found = set()
    for at in np.flatnonzero(codes == _UNKNOWN):
        text = cells.texts[at]
        if (state := _state_of(text, variable, matcher, options.decimal)) is not None:
            codes[at] = state
        elif state_key(text) in markers:
            codes[at] = MISSING
            found.add(text.strip())
    if (unknown := codes == _UNKNOWN).any():
        raise _no_state(sheet, column, variable, unknown)
    return Encoded(codes, found, readings)


def read_readings(sheet: Sheet, column: int, options: Options) -> NDArray[np.float64]:
    """The number of each text, or NaN for a hole."""
    variable = Variable(cleaned(sheet.headers[column]), (), measured=True)
    readings = encode(sheet, column, variable, options).readings
    assert readings is not None
    return readings


def _state_of(text: str, variable: Variable, matcher: Matcher, decimal: str | None) -> int | None:
    """`1,000` is the state `1` or `1000`, whichever there is. With both, `decimal` must say."""
    point, comma = both_readings(text)
    if abs(point - comma) > 0 and text.strip() not in variable.states:
        readings = {"point": [point], "comma": [comma]}.get(decimal or "", [point, comma])
        fits = [state for value in readings if (state := matcher.find(repr(value))) is not None]
        return fits[0] if len(fits) == 1 or (fits and "," not in text) else None
    state = matcher.find(unguarded(text))
    return matcher.find(text) if state is None else state


def _numeric(keys: Iterable[str]) -> list[float]:
    """The values of those keys that are plain numbers."""
    return [number for key in keys if (number := plain_number(key)) is not None]


def _are_state_names(values: NDArray[np.float64], variable: Variable) -> bool:
    """Whether a variable with cuts and numbered states was recorded by state, as we write it."""
    return bool(np.isin(values, _numeric(map(state_key, variable.states))).all())


def _no_state(sheet: Sheet, column: int, variable: Variable, unknown: Mask) -> InputError:
    text = shortened(sheet.first_text(column, unknown))
    if variable.takes_readings and not variable.cuts:
        help = f"write it as a plain number, or add {quote(text)} to `missing` if it means no value"
        return sheet.refuse_cells(column, unknown, "is no number", help)
    help = f"its states are {listing(variable.states)}; "
    if guess := nearest(text, variable.states) or anagram(text, variable.states):
        help = f"did you mean `{guess}`? {help}"
    point, comma = both_readings(text)
    if abs(point - comma) > 0:
        help += "say how to read it with `decimal = point` or `decimal = comma`, or "
    elif is_number(text) and not variable.cuts:
        help += "give it `cuts` if these are measurements, and "
    help += f"add {quote(text)} to `missing` if it means no value"
    problem = f"is {'neither a number nor a' if variable.cuts else 'no'} state of `{variable.name}`"
    return sheet.refuse_cells(column, unknown, problem, help)


def anagram(text: str, states: Iterable[str]) -> str | None:
    """Swapped letters are the usual slip, and in a short word they defeat `nearest`."""
    return next((s for s in states if sorted(s.casefold()) == sorted(text.casefold())), None)
