"""Records: one row per observation, one column per variable, with holes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from msbnlang.diagnostics import Diagnostic, InputError, listing, nearest, refuse, suggest
from msbnlang.model.audit import Audit
from msbnlang.model.matching import Matcher, claims, state_key
from msbnlang.model.spelling import spell_name
from msbnlang.model.timeline import Timeline
from msbnlang.model.variable import Variable

MISSING = -1


@dataclass(frozen=True, eq=False)
class Table:
    kind: ClassVar[str] = "table"

    variables: Mapping[str, Variable]
    """In column order."""
    codes: NDArray[np.int16]
    """(rows, columns): the index of each cell's state, or MISSING."""
    weights: NDArray[np.float64] | None = None
    """How many observations each row stands for; None for one each."""
    blocks: NDArray[np.int64] | None = None
    """Rows with the same number are correlated, so folds and bootstraps keep them together."""
    audit: Audit | None = None
    """What was found on reading the records; None for those that were sampled."""
    resampled: bool = False
    """True of a bootstrap sample, in which a repeated row is no further evidence."""
    readings: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)
    """The numbers of each variable that is `measured` or has cuts, with NaN for a hole.

    The codes of a `measured` variable are all MISSING until its cuts are learned.
    """
    times: NDArray[np.datetime64] | NDArray[np.float64] | None = None
    """Each row's time: `datetime64[us]`, or plain numbers. NaT or NaN where it is blank."""
    assets: NDArray[np.int32] | None = None
    """Each row's `group`, as an index into `asset_labels`, or MISSING."""
    asset_labels: tuple[str, ...] = ()
    timeline: Timeline | None = None
    """Set if the rows are the periods of a history."""

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: NDArray[np.integer] | NDArray[np.bool_]) -> Table:
        return replace(
            self,
            codes=self.codes[rows],
            weights=None if self.weights is None else self.weights[rows],
            blocks=None if self.blocks is None else self.blocks[rows],
            readings={name: column[rows] for name, column in self.readings.items()},
            times=None if self.times is None else self.times[rows],
            assets=None if self.assets is None else self.assets[rows],
        )


def aligned(table: Table, variables: Mapping[str, Variable]) -> Table:
    """The same rows over these variables, matched by name. One with no column is all MISSING."""
    if list(table.variables.values()) == list(variables.values()):
        return table
    sources = list(table.variables.values())
    columns = _columns(table, variables)
    codes = np.full((len(table), len(variables)), MISSING, np.int16)
    for position, (name, variable) in enumerate(variables.items()):
        if name in columns:
            source = columns[name]
            codes[:, position] = _recoded(table.codes[:, source], sources[source], variable)
    return replace(table, variables=variables, codes=codes)


def for_learning(table: Table, variables: Mapping[str, Variable]) -> Table:
    """`aligned`, but refusing the records from which these variables would be learned wrongly."""
    names, columns = list(table.variables), _columns(table, variables)
    absent = set(table.audit.absent if table.audit else ())
    present = {name: names[at] for name, at in columns.items() if names[at] not in absent}
    lacking = [name for name, v in variables.items() if name not in present and not v.hidden]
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
    return Table(variables, np.insert(cases.codes, table.audit.empty_rows, MISSING, axis=0))


def _columns(table: Table, variables: Mapping[str, Variable]) -> dict[str, int]:
    exact = {name: at for at, name in enumerate(table.variables) if name in variables}
    if len(exact) == len(variables):
        return exact
    loose = claims(variables, table.variables)
    return {name: found[0] for name, found in loose.items() if len(found) == 1} | exact


def _recoded(codes: NDArray[np.int16], source: Variable, target: Variable) -> NDArray[np.int16]:
    if source.states == target.states:
        return codes
    matcher = Matcher(target.states, state_key)
    found = [matcher.find(state) for state in source.states]
    for code, state in enumerate(source.states):
        if found[code] is None and (codes == code).any():
            raise refuse(
                f"the records give `{source.name}` as `{state}`, which is none of its states here",
                suggest(state, target.states, "states"),
            )
    # The last entry is the one that MISSING picks.
    return np.array([MISSING if at is None else at for at in [*found, None]], np.int16)[codes]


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
