"""From the texts of a column to readings, on the scale that the spec means."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from msbnlang.arrays import Flags, Floats
from msbnlang.diagnostics import warn
from msbnlang.model.text.matching import Matcher, plain_number, state_key
from msbnlang.model.text.spelling import spell_name
from msbnlang.model.variable import Variable
from msbnlang.records.options import Options
from msbnlang.records.sheet import Sheet, typed_text
from msbnlang.records.values.numbers import settle_marks
from msbnlang.records.values.quantities import DURATION, Quantities
from msbnlang.records.values.sentinels import sentinels

_IN_AN_HOUR = {"hours": 1, "minutes": 60, "seconds": 3600, "days": 1 / 24}


class Measurements(NamedTuple):
    values: Floats
    """For each text, its number or NaN."""
    listed: Flags
    """The numbers that `missing` lists."""
    unit: str
    """How they were read, where a percentage or a duration leaves a choice."""


def read_measurements(
    sheet: Sheet, column: int, variable: Variable, options: Options
) -> Measurements:
    cells, markers = sheet.columns[column], options.markers_of(variable.name)
    states = Matcher(variable.states, state_key)
    quantities = Quantities.of(
        cells.texts, lambda text: state_key(text) in markers or states.find(text) is not None
    )
    listed = [number for marker in markers if (number := plain_number(marker)) is not None]
    is_listed = np.isin(quantities.likeliest(), listed)
    for marker in (marker for marker in markers if "," in marker):
        is_listed |= cells.stripped == marker
    quantities.numbers.point[is_listed] = quantities.numbers.comma[is_listed] = np.nan
    unit, unlike = quantities.unit()
    if (unlike := unlike & quantities.numbers.valid).any():
        problem = f"is not in `{unit}`, as the others are" if unit else "is no plain number"
        help = "write the whole column in one unit, or add it to `missing` if it means no value"
        raise sheet.refuse_cells(column, unlike, problem, help)
    values = settle_marks(
        sheet, column, quantities.numbers, quantities.texts, options.decimal, variable.cuts
    )
    is_listed |= np.isin(values, listed)
    values[is_listed] = np.nan
    _refuse_sentinels(sheet, column, variable, values, options)
    factor, wording = _scale(sheet, column, variable, values, unit, options)
    if wording:
        values = np.round(values * factor, 9)
    _bound(sheet, column, variable, values, quantities.bounds)
    _warn_of_one_state(variable, values)
    return Measurements(values, is_listed, wording)


def _refuse_sentinels(
    sheet: Sheet, column: int, variable: Variable, values: Floats, options: Options
) -> None:
    counts = sheet.columns[column].counts()
    if codes := [code for code in sentinels(values, counts) if code not in options.genuine]:
        rest = values[~np.isin(values, codes)]
        ends = (typed_text(round(float(end), 9)) for end in (np.nanmin(rest), np.nanmax(rest)))
        written = ", ".join(map(typed_text, codes))
        raise sheet.refuse_cells(
            column,
            np.isin(values, codes),
            "seems a code, among readings of {} to {}".format(*ends),
            f"say which it is: `missing = {{{spell_name(variable.name)}: [{written}]}}` if it "
            f"means no value, or `genuine = [{written}]` if it was measured",
        )


def _scale(
    sheet: Sheet, column: int, variable: Variable, values: Floats, unit: str, options: Options
) -> tuple[float, str]:
    """The factor that brings a percentage or a duration to the scale of the cuts, and its name."""
    if unit == "%":
        is_fraction = _distance(values / 100, variable) < _distance(values, variable)
        return (0.01, "fractions of 1") if is_fraction else (1, "percent")
    if unit != DURATION:
        return 1, ""
    nearest = min(_IN_AN_HOUR, key=lambda name: _distance(values * _IN_AN_HOUR[name], variable))
    if options.durations is None and nearest in ("minutes", "seconds"):
        raise sheet.refuse_cells(
            column,
            ~np.isnan(values),
            f"is a duration, and the cuts of `{variable.name}` do not seem to be in hours",
            f"give their unit: `durations = {nearest}`, or `hours`",
        )
    return _IN_AN_HOUR[options.durations or "hours"], options.durations or "hours"


def _distance(values: Floats, variable: Variable) -> float:
    """In powers of ten, between a typical reading and the nearest cut."""
    sizes, cuts = np.abs(values[np.abs(values) > 0]), np.abs([cut for cut in variable.cuts if cut])
    if not len(sizes) or not len(cuts):
        return 0
    return float(np.abs(np.log10(cuts / np.median(sizes))).min())


def _bound(
    sheet: Sheet, column: int, variable: Variable, values: Floats, bounds: dict[int, int]
) -> None:
    """`<0.5` stands as a reading just below 0.5, unless a cut lies where it might have been."""
    split: Flags = np.zeros(len(values), np.bool_)
    for at, side in bounds.items():
        if side == -2:
            values[at] = np.nextafter(values[at], -np.inf)
        state = np.searchsorted(variable.cuts, values[at], "right")
        split[at] = not np.isnan(values[at]) and state != (0 if side < 0 else len(variable.cuts))
    if split.any():
        raise sheet.refuse_cells(
            column,
            split,
            f"could be in more than one state of `{variable.name}`",
            "move the cut to the limit of the instrument, or write the state's name in the cell",
        )


def _warn_of_one_state(variable: Variable, values: Floats) -> None:
    known = values[~np.isnan(values)]
    if len(known) < 2 or _distance(known, variable) < 1:
        return
    if not np.ptp(np.searchsorted(variable.cuts, known, "right")):
        warn(
            f"the readings of `{variable.name}` run from {known.min():g} to {known.max():g}, far "
            "from its cuts, so all are in one state",
            "check that both are in the same unit",
        )
