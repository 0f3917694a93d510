"""A table's rows over other variables, whose names, states and cuts may differ from its own."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msbnlang.arrays import Codes, Floats
from msbnlang.diagnostics import Diagnostic, InputError, listing, nearest, refuse, suggest
from msbnlang.model.table import MISSING, Table, coded
from msbnlang.model.text.matching import Matcher, claims, label_key, plain_number, state_key
from msbnlang.model.text.spelling import spell_name
from msbnlang.model.time.context import time_codes
from msbnlang.model.variable import Variable


def aligned(table: Table, variables: Mapping[str, Variable]) -> Table:
    """The same rows over these variables, matched by name. One with no column is all MISSING.

    Readings are coded by the cuts that these variables have.
    """
    if list(table.variables.values()) == list(variables.values()):
        return table
    sources = list(table.variables.values())
    columns = _columns(table, variables)
    codes = np.full((len(table), len(variables)), MISSING, np.int16)
    readings = {}
    for position, (name, target) in enumerate(variables.items()):
        if name in columns:
            source, given = sources[columns[name]], table.codes[:, columns[name]]
            values = table.readings.get(source.name)
            if values is None and target.takes_readings:
                values = _numbers_named(given, source, target)
            if values is not None:
                readings[name] = values
            codes[:, position] = _converted(given, values, source, target)
        elif target.context == "asset" and table.assets is not None:
            codes[:, position] = _asset_codes(table, target)
        elif target.context in ("season", "drift") and table.times is not None:
            codes[:, position] = time_codes(target, table.times)
    return replace(table, variables=variables, codes=codes, readings=readings)


def for_learning(table: Table, variables: Mapping[str, Variable]) -> Table:
    """`aligned`, but refusing the records from which these variables would be learned wrongly."""
    names, columns = list(table.variables), _columns(table, variables)
    absent = set(table.audit.absent if table.audit else ())
    present = {name: names[at] for name, at in columns.items() if names[at] not in absent}
    needed = (name for name, v in variables.items() if not (v.hidden or v.lag or v.context))
    lacking = [name for name in needed if name not in present]
    faults = [_no_column(lacking, table)] if lacking else []
    if table.audit:
        ticks = table.audit.tick_sheets
        faults += [_tick_sheet(name, *ticks[name]) for name in present.values() if name in ticks]
    if not len(table):
        faults.append(Diagnostic("the records have no rows", "there is nothing to learn from"))
    if faults:
        raise InputError(*faults)
    return aligned(table, variables)


def as_cases(table: Table, variables: Mapping[str, Variable]) -> Table:
    """`aligned`, with the file's empty rows back in place, so that answers line up with rows."""
    cases = aligned(table, variables)
    if not table.audit or not table.audit.empty_rows:
        return cases
    places = table.audit.empty_rows

    def padded(column: NDArray[Any], hole: object) -> NDArray[Any]:
        return np.insert(column, places, np.array(hole, column.dtype), axis=0)

    return Table(
        variables,
        padded(cases.codes, MISSING),
        None if cases.weights is None else padded(cases.weights, 0),
        readings={name: padded(column, None) for name, column in cases.readings.items()},
        times=None if cases.times is None else padded(cases.times, None),
        assets=None if cases.assets is None else padded(cases.assets, MISSING),
        asset_labels=cases.asset_labels,
    )


def _columns(table: Table, variables: Mapping[str, Variable]) -> dict[str, int]:
    exact = {name: at for at, name in enumerate(table.variables) if name in variables}
    if len(exact) == len(variables):
        return exact
    loose = claims(variables, table.variables)
    return {name: found[0] for name, found in loose.items() if len(found) == 1} | exact


def _converted(codes: Codes, values: Floats | None, source: Variable, target: Variable) -> Codes:
    if values is None or (source.states, source.cuts) == (target.states, target.cuts):
        return _recoded(codes, source, target)
    if target.measured:
        return np.full_like(codes, MISSING)
    holes = np.isnan(values)
    if target.takes_readings:
        result = coded(values, target.cuts)
        # A cell may name a state in place of a reading.
        if (named := holes & (codes != MISSING)).any():
            result[named] = _recoded(codes[named], source, target)
        return result
    if source.states:
        return _recoded(codes, source, target)
    numbers, index = np.unique(values, return_inverse=True)
    names = tuple(np.format_float_positional(number, trim="-") for number in numbers)
    return _recoded(np.where(holes, MISSING, index), Variable(source.name, names), target)


def _numbers_named(codes: Codes, source: Variable, target: Variable) -> Floats | None:
    """Readings that were taken for states, as a column of a few pipe sizes is."""
    numbers = [plain_number(state) for state in source.states]
    if None in numbers or {*map(state_key, source.states)} <= {*map(state_key, target.states)}:
        return None
    return np.array([*numbers, np.nan], np.float64)[codes]


def _asset_codes(table: Table, target: Variable) -> Codes:
    assert table.assets is not None
    states = {label_key(state): code for code, state in enumerate(target.states)}
    found = [states.get(label_key(label), MISSING) for label in table.asset_labels]
    return np.array([*found, MISSING], np.int16)[table.assets]


def _recoded(codes: NDArray[Any], source: Variable, target: Variable) -> Codes:
    if source.states == target.states:
        return codes
    matcher = Matcher(target.states, state_key)
    found = [matcher.find(state) for state in source.states]
    for code, state in enumerate(source.states):
        # An asset or a season that a network never saw is only unknown to it.
        if found[code] is None and not target.context and (codes == code).any():
            raise refuse(
                f"the records give `{source.name}` as `{state}`, which is none of its states here",
                "it is `measured`, so the records must give numbers"
                if target.measured
                else suggest(state, target.states, "states"),
            )
    # The last entry is the one that MISSING picks.
    return np.array([MISSING if at is None else at for at in [*found, None]], np.int16).take(codes)


def _no_column(names: list[str], table: Table) -> Diagnostic:
    spare = table.audit.ignored if table.audit else {}
    guesses = ((name, nearest(name, spare)) for name in names[:12])
    name, header = next((guess for guess in guesses if guess[1]), (names[0], "Its header"))
    source = table.audit.source if table.audit else "the table"
    return Diagnostic(
        f"{source} has no column for {listing(names)}",
        f'name the column with `columns = {{{spell_name(name)}: "{header}"}}` in the `data` step, '
        "or declare a variable that is never recorded with `hidden var`",
    )


def _tick_sheet(name: str, tick: str, otherwise: str) -> Diagnostic:
    setting = f"blank = {{{spell_name(name)}: "
    return Diagnostic(
        f"the column `{name}` holds only `{tick}` and blanks, so it would be learned as certain",
        f"say what a blank means in the `data` step: `{setting}{otherwise}}}`, "
        f'or `{setting}"?"}}` if the blanks really are unknown',
    )
