"""Life data, as a row for each unit and each stretch of age that it entered.

The chance of failing in a row is then the discrete hazard. A life that is censored within a
stretch counts there for the share that it lasted, as in an actuarial life table: counted whole
it would hide failures, and left out it would inflate them.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from msbnlang.diagnostics import counted, refuse
from msbnlang.histories.columns import (
    Variables,
    audited,
    column_of,
    of_events,
    of_readings,
    on_code,
    require_room,
    table_of,
)
from msbnlang.histories.periods import rounded
from msbnlang.histories.register import fixed_variables, labels_of, origin_of, source_of
from msbnlang.model.results.history import History
from msbnlang.model.table import MISSING, Table
from msbnlang.model.time.every import Every
from msbnlang.model.time.timeline import Timeline
from msbnlang.model.uncertainty.resampling import weights_of


def history_of_lives(
    variables: Variables, units: Table, life: str, failed: str, age: str | None, every: Every | None
) -> History:
    if failed not in units.recorded:
        help = f'name it with `columns = {{{failed}: "Its header"}}` in the `data` step'
        raise refuse(f"{source_of(units)} has no column for `{failed}`", help)
    origin = origin_of(units, life)
    if (negative := (lives := origin.numbers(life)) < 0).any():
        raise origin.refuse_rows(life, negative, "is negative", "give each time in service")
    usable = ~np.isnan(lives) & (column_of(units, failed).codes != MISSING)
    labels = np.array(labels_of(units), object)[usable]
    units, lives = units.take(usable), lives[usable]
    if not lives.any():
        raise refuse(
            f"{source_of(units)} has no unit with both a `{life}` above 0 and a `{failed}`"
        )
    ended = column_of(units, failed).codes == on_code(variables[failed])
    every = every or Every.suiting(lives.max())
    spans = rounded(lives / every.length)
    # A failure at the very end of a stretch belongs to it, as it does on a survival curve.
    stretches = np.maximum(np.ceil(spans), ended)
    require_room(stretches.sum(), variables)
    counts = stretches.astype(np.intp)
    unit, last = np.repeat(np.arange(len(units), dtype=np.int32), counts), counts.cumsum() - 1
    ages = rounded((np.arange(len(unit)) - (last + 1 - counts)[unit]) * every.length)

    failing, weights = np.zeros(len(unit), np.bool_), np.ones(len(unit))
    failing[last[ended]] = True
    censored = ~ended & (counts > 0)
    weights[last[censored]] = (spans + 1 - counts)[censored]
    weights *= 1 if units.weights is None else units.weights[unit]

    fixed = [name for name in fixed_variables(units, [failed, age or ""]) if name in variables]
    standing = {name: column_of(units, name) for name in fixed}
    columns = {name: column.take(unit) for name, column in standing.items()}
    columns[failed] = of_events(variables[failed], failing)
    if age:
        standing[age] = of_readings(variables[age], lives)
        columns[age] = of_readings(variables[age], ages)
    timeline = Timeline(
        f"{every.words} {life}",
        tuple(fixed),
        age,
        every.age_step,
        events=(failed,),
        oldest=float(lives.max()),
        failed=failed,
    )
    table = table_of(variables, columns, len(unit), times=ages, timeline=timeline)
    table = replace(table, weights=None if (weights == 1).all() else weights)
    present = table_of(variables, standing, len(units), weights=units.weights)
    present = replace(present, assets=np.arange(len(units), dtype=np.int32))
    present = replace(present, asset_labels=tuple(labels)).take(~ended)
    if units.weights is None:
        table = replace(table, assets=unit, asset_labels=present.asset_labels)
    else:
        # A row that stands for many units is resampled as so many separate observations.
        table = replace(table, times=None)
    sizes = weights_of(units)
    remarks = [f"{sizes[ended].sum():,.0f} failed, and {sizes[~ended].sum():,.0f} had not yet"]
    if not usable.all():
        remarks.append(
            f"left out: {counted((~usable).sum(), 'unit')} with no `{life}` or `{failed}`"
        )
    extent = f"{counted(sizes.sum(), 'unit')}, every {timeline.every}, up to {lives.max():,.12g}"
    return audited(table, present, columns, extent, remarks)
