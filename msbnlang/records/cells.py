"""From the texts of a column to the states of a variable."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from msbnlang.diagnostics import InputError, listing, nearest
from msbnlang.model.matching import Matcher, state_key
from msbnlang.model.spelling import quote
from msbnlang.model.table import MISSING
from msbnlang.model.variable import Variable
from msbnlang.records.numbers import both_readings, is_number, read_numbers
from msbnlang.records.sheet import Mask, Sheet, shortened

DASHES = ("-", "--", "–", "—")
_USUAL_MARKERS = (
    *DASHES,
    *("", "?", ".", "*", "na", "n/a", "n.a.", "#n/a", "#na", "<na>"),
    *("nan", "-nan", "nat", "null", "none", "missing", "\\n"),
    *("#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
)
_USUAL_KEYS = frozenset(map(state_key, _USUAL_MARKERS))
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


def marker_keys(extra: Iterable[str]) -> frozenset[str]:
    """The spellings of "missing", as `state_key` gives them."""
    return _USUAL_KEYS.union(map(state_key, extra))


@dataclass(frozen=True, eq=False)
class Encoded:
    codes: NDArray[np.int16]
    """For each text of the column, its state or MISSING."""
    markers: set[str]
    """The texts that were read as missing, blanks aside."""


def encode(
    sheet: Sheet, column: int, variable: Variable, markers: frozenset[str], decimal: str | None
) -> Encoded:
    """A state's name wins over a missing marker, and a marker over a measurement."""
    cells = sheet.columns[column]
    codes = np.where(cells.blank, MISSING, _UNKNOWN).astype(np.int16)
    if variable.cuts:
        values = read_numbers(sheet, column, decimal, variable.cuts)
        measured = ~np.isnan(values) & ~np.isin(values, _numeric(markers))
        for marker in (marker for marker in markers if "," in marker):
            measured &= np.strings.strip(cells.texts) != marker
        if not _are_state_names(values[measured], variable):
            codes[measured] = np.searchsorted(variable.cuts, values[measured], "right")
    matcher = Matcher(variable.states, state_key)
    found = set()
    for at in np.flatnonzero(codes == _UNKNOWN):
        text = cells.texts[at]
        if (state := _state_of(text, variable, matcher, decimal)) is not None:
            codes[at] = state
        elif state_key(text) in markers:
            codes[at] = MISSING
            found.add(text.strip())
    if (unknown := codes == _UNKNOWN).any():
        raise _no_state(sheet, column, variable, unknown)
    return Encoded(codes, found)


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
    return [float(key) for key in keys if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", key)]


def _are_state_names(values: NDArray[np.float64], variable: Variable) -> bool:
    """Whether a variable with cuts and numbered states was recorded by state, as we write it."""
    return bool(np.isin(values, _numeric(map(state_key, variable.states))).all())


def _no_state(sheet: Sheet, column: int, variable: Variable, unknown: Mask) -> InputError:
    text = shortened(sheet.first_text(column, unknown))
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
