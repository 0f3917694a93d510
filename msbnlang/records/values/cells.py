"""From the texts of a column to the states of a variable."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from msbnlang.arrays import Codes, Flags, Floats
from msbnlang.diagnostics import InputError, listing, nearest
from msbnlang.model.table import MISSING, coded
from msbnlang.model.text.matching import Matcher, plain_number, state_key
from msbnlang.model.text.spelling import quote
from msbnlang.model.variable import Variable
from msbnlang.records.columns import Cells
from msbnlang.records.options import Options
from msbnlang.records.sheet import Sheet, shortened
from msbnlang.records.values.measurements import read_measurements
from msbnlang.records.values.numbers import both_readings
from msbnlang.records.values.quantities import is_quantity

YES_AND_NO = (("no", "yes"), ("false", "true"), ("n", "y"), ("0", "1"))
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
    codes: Codes
    """For each text of the column, its state or MISSING."""
    markers: set[str]
    """The texts that were read as missing, blanks aside."""
    readings: Floats | None = None
    """For each text of a column of measurements, its number or NaN."""
    unit: str = ""


def encode(sheet: Sheet, column: int, variable: Variable, options: Options) -> Encoded:
    """A state's name wins over a missing marker, and a marker over a measurement."""
    cells, markers = sheet.columns[column], options.markers_of(variable.name)
    codes = np.where(cells.blank, MISSING, _UNKNOWN).astype(np.int16)
    readings, listed, unit = None, None, ""
    if variable.takes_readings:
        readings, listed, unit = read_measurements(sheet, column, variable, options)
        if _are_state_names(readings[~np.isnan(readings)], variable):
            readings[:] = np.nan
        measured = ~np.isnan(readings)
        codes[measured] = coded(readings[measured], variable.cuts) if variable.states else MISSING
    recoded = {state_key(k): state for k, state in options.recode.get(variable.name, {}).items()}
    spelled = variable.states if recoded else _as_recorded(variable.states, cells, markers)
    matcher = Matcher(spelled, state_key)
    found = set()
    for at in np.flatnonzero(codes == _UNKNOWN):
        text = cells.texts[at]
        text = recoded.get(state_key(text), text) if recoded else text
        if (state := _state_of(text, variable, matcher, options.decimal)) is not None:
            codes[at] = state
        elif state_key(text) in markers or (listed is not None and listed[at]):
            codes[at] = MISSING
            found.add(text.strip())
    if (unknown := codes == _UNKNOWN).any():
        raise _no_state(sheet, column, variable, unknown)
    return Encoded(codes, found, readings, unit)


def _as_recorded(states: tuple[str, ...], cells: Cells, markers: frozenset[str]) -> Sequence[str]:
    """A no and a yes in the words of the column, if it has just one other way to say them."""
    keys = [state_key(state) for state in states]
    declared = next((pair for pair in YES_AND_NO if sorted(pair) == sorted(keys)), None)
    if declared is None or len(cells.texts) > 1000:
        return states
    seen = {state_key(text) for text in cells.texts.tolist()} - markers
    used = next((pair for pair in (declared, *YES_AND_NO) if seen <= {*pair}), declared)
    return states if used == declared else [used[declared.index(key)] for key in keys]


def read_readings(sheet: Sheet, column: int, options: Options) -> Floats:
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
    spellings = (unguarded(text), text, text.removeprefix("'"))
    return next((state for each in spellings if (state := matcher.find(each)) is not None), None)


def _are_state_names(values: Floats, variable: Variable) -> bool:
    """Whether a variable with cuts and numbered states was recorded by state, as we write it."""
    numbers = [number for state in variable.states if (number := plain_number(state)) is not None]
    return bool(np.isin(values, numbers).all())


def _no_state(sheet: Sheet, column: int, variable: Variable, unknown: Flags) -> InputError:
    text = shortened(sheet.first_text(column, unknown))
    otherwise = f"or add {quote(text)} to `missing` if it means no value"
    if variable.takes_readings and not variable.cuts:
        return sheet.refuse_cells(column, unknown, "is no number", f"write it as one, {otherwise}")
    help = f"its states are {listing(variable.states)}; "
    if guess := nearest(text, variable.states) or anagram(text, variable.states):
        help = f"did you mean `{guess}`? {help}"
    point, comma = both_readings(text)
    if variable.cuts:
        help += "write it as a number or a state, "
    elif abs(point - comma) > 0:
        help += "say how to read it with `decimal = point` or `decimal = comma`, "
    elif is_quantity(text):
        help += "give it `cuts` or declare it `measured` if these are measurements, "
    else:
        help += "mend it, declare it as a state, give its state in `recode`, "
    problem = f"is {'neither a number nor a' if variable.cuts else 'no'} state of `{variable.name}`"
    return sheet.refuse_cells(column, unknown, problem, help + otherwise)


def anagram(text: str, states: Iterable[str]) -> str | None:
    """Swapped letters are the usual slip, and in a short word they defeat `nearest`."""
    return next((s for s in states if sorted(s.casefold()) == sorted(text.casefold())), None)
