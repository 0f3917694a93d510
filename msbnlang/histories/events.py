"""A log of events, as what happened in each row and what had happened before it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from msbnlang.arrays import Flags, Floats, Indices
from msbnlang.diagnostics import counted, listing, refuse
from msbnlang.histories.columns import column_of, on_code
from msbnlang.histories.periods import spelled
from msbnlang.histories.register import source_of
from msbnlang.histories.service import Log, Service
from msbnlang.model.alignment import aligned
from msbnlang.model.table import MISSING
from msbnlang.model.uncertainty.resampling import weights_of
from msbnlang.model.variable import Variable

_TELLING_SILENCE = 20
"""A stretch is remarked on if it should have had this many events, and had under a tenth."""


class Events(NamedTuple):
    within: Floats
    """By row."""
    before_first: Floats
    """By asset, as is `before_end`."""
    before_end: Floats
    remarks: list[str]

    def earlier(self, service: Service) -> Floats:
        """By row: how many came before its period."""
        running = np.concatenate([[0.0], self.within.cumsum()])
        firsts = running[service.offsets + service.first]
        return np.asarray(running[:-1] + (self.before_first - firsts)[service.asset])


def events_of(variable: Variable, log: Log, service: Service) -> Events:
    table, times, assets = log
    name, periods, fleet = variable.name, service.periods, len(service.installed)
    if assets is None and fleet > 1:
        message = f"{source_of(table)} does not say which asset each `{name}` is about"
        raise refuse(message, "add `group = ...` to its `data` step")
    assets = np.zeros(len(times), np.intp) if assets is None else assets
    faults, seen = service.faults(log), ~(times >= periods.end)
    if name in table.recorded:
        denied = column_of(aligned(table, {name: variable}), name).codes == 1 - on_code(variable)
        faults = {reason: faulty & ~denied for reason, faulty in faults.items()}
        seen &= ~denied
    _require_a_match(log, seen)
    used = seen & ~np.any([np.zeros_like(seen), *faults.values()], axis=0)
    weights = weights_of(table)[used]
    assets, period = assets[used], periods.holding(times[used])
    rows = service.rows(assets, period)
    inside, early = rows != MISSING, period < service.first[assets]
    within = _sums(rows[inside], weights[inside], len(service.asset))
    outside = {
        "before the start": period < 0,
        "in an asset's first part of a period": early & (period >= 0) & (period < len(periods)),
        "in the last part of a period": period == len(periods),
    }
    counted_only = [f"{mask.sum():,} {where}" for where, mask in outside.items() if mask.any()]
    remarks = [
        f"`{name}`: {counted(weights[inside].sum(), 'event')}, "
        f"in {counted((within > 0).sum(), 'row')}"
        + f"; in no row, but counted as earlier ones: {', '.join(counted_only)}"
        * bool(counted_only)
    ]
    if unused := [
        f"{faulty.sum():,} {reason}" for reason, faulty in faults.items() if faulty.any()
    ]:
        remarks.append(f"`{name}` could not use: {', '.join(unused)}")
    remarks += _silences(name, np.bincount(period[inside], minlength=len(periods)), service)
    before_first = _sums(assets[early], weights[early], fleet)
    return Events(within, before_first, _sums(assets, weights, fleet), remarks)


def _sums(places: Indices, weights: Floats, size: int) -> Floats:
    return np.asarray(np.bincount(places, weights, size), np.float64)


def _require_a_match(log: Log, seen: Flags) -> None:
    if log.assets is not None and seen.any() and (log.assets == MISSING).all():
        raise refuse(
            f"no asset of {source_of(log.table)} is in the register: "
            f"it names {listing(log.table.asset_labels, most=3) or 'none'}",
            "`group` must name the columns that hold the same labels in both files",
        )


def _silences(name: str, counts: Indices, service: Service) -> Iterator[str]:
    """A log that was not kept yet, or no longer, reads as years with no failure."""
    edges, exposure = service.periods.edges, service.by_period
    for way, side, setting in ((1, "before", "start"), (-1, "from", "end")):
        found, exposed = counts[::way].cumsum()[:-1], exposure[::way].cumsum()[:-1]
        expected = exposed * (counts.sum() - found) / np.maximum(exposure.sum() - exposed, 1)
        telling = (expected >= _TELLING_SILENCE) & (10 * found < expected)
        if telling.any() and found[telling].max() < counts.sum() / 2:
            # The split under which a change of rate is likeliest.
            found = np.maximum(found, 1e-9)
            rest, others = counts.sum() - found, np.maximum(exposure.sum() - exposed, 1)
            with np.errstate(divide="ignore", invalid="ignore"):
                fit = found * np.log(found / exposed) + rest * np.log(rest / others)
            at = int(np.where(telling, fit, -np.inf).argmax())
            edge = spelled(edges[::way][at + 1])
            yield (
                f"`{name}` has {counted(found[at], 'event')} {side} {edge}, where its rate at "
                f"other times gives {expected[at]:,.0f}: if the log was not kept then, "
                f'write `{setting} = "{edge}"`'
            )
