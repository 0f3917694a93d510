"""`smoothing = auto`: each table is an average over priors, weighted by how likely its counts are.

A prior draws every row toward a centre, with the strength of so many records. The centres are:

- the variable's own frequencies;
- even chances, which suit a table that is nearly deterministic;
- what the other rows show that share one parent's state, averaged over the parents;
- for each parent, what the rows show that differ in that parent alone, as if it did not matter;
- a compact family fitted to the same counts, if there is one.

A row with no records is that family's or, without one, has its parents' separate effects
multiplied as in naive Bayes: so two faults together look no safer than one.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from msbnlang.arrays import Floats
from msbnlang.compiled import inner, kernel
from msbnlang.learning import tuning
from msbnlang.learning.kernels.gamma import log_gamma
from msbnlang.learning.problem.layout import FamilyIndex, TableLayout

_STRENGTHS = np.geomspace(1 / 8, 64, 7)
_NEGLIGIBLE = 7.0
_OWN, _EVEN, _MARGINAL, _WITHOUT_FIRST = range(4)


class Scratch(NamedTuple):
    totals: Floats
    """Of each row. The next four have a number for each cell."""
    pools: Floats
    centre: Floats
    marginal: Floats
    naive: Floats
    weights: Floats
    log_beliefs: Floats
    """Both of each strength. Before any counts, one near 1 is likeliest."""
    pool_strength: float


class Centre(NamedTuple):
    table: Floats
    """Flat; empty if there is none."""
    log_occam_factor: float
    """What it pays for having been fitted to the counts by which it is weighed."""


def average_tables(
    layout: TableLayout,
    counts: Floats,
    frequencies: Floats,
    fitted: Mapping[int, Centre | None],
    tables: Floats,
) -> None:
    """Overwrite the tables of the variables in `fitted`. `frequencies` is (variables, states)."""
    totals, pools, centre, marginal, naive = np.empty(
        (5, layout.table_cells[list(fitted)].max(initial=0))
    )
    weights, beliefs = (
        np.empty(len(_STRENGTHS)),
        -tuning.STRENGTH_PRECISION * np.log(_STRENGTHS) ** 2,
    )
    scratch = Scratch(
        totals, pools, centre, marginal, naive, weights, beliefs, tuning.POOL_STRENGTH
    )
    none = Centre(np.empty(0), 0.0)
    for child, own in fitted.items():
        _average(layout.families, child, counts, frequencies, own or none, scratch, tables)


@kernel
def _average(
    families: FamilyIndex,
    child: int,
    all_counts: Floats,
    frequencies: Floats,
    fitted: Centre,
    scratch: Scratch,
    tables: Floats,
) -> None:
    start, stop = families.table_start[child], families.table_start[child + 1]
    counts, table, states = all_counts[start:stop], tables[start:stop], families.states[child]
    own, totals = frequencies[child, :states], scratch.totals[: len(counts) // states]
    parents = families.member_start[child + 1] - families.member_start[child] - 1
    for row in range(len(totals)):
        totals[row] = 0.0
        for cell in range(row * states, (row + 1) * states):
            totals[row] += counts[cell]
            scratch.naive[cell] = own[cell - row * states]
    highest, all_weights = -math.inf, 0.0
    kinds = _WITHOUT_FIRST + (parents if parents > 1 else 0)
    for kind in range(kinds + (len(fitted.table) > 0)):
        if kind < kinds:
            _find_centre(families, child, kind, counts, own, scratch)
        else:
            for cell in range(len(counts)):
                scratch.centre[cell] = scratch.naive[cell] = fitted.table[cell]
        log_prior = 0.0 if kind < kinds else fitted.log_occam_factor
        before, highest = (
            highest,
            max(highest, _weigh_strengths(counts, totals, log_prior, scratch)),
        )
        rescale = math.exp(before - highest)
        all_weights *= rescale
        for index in range(len(_STRENGTHS)):
            scratch.weights[index] = math.exp(scratch.weights[index] - highest)
            all_weights += scratch.weights[index]
        for row in range(len(totals)):
            per_count, of_centre = 0.0, 0.0
            for index in range(len(_STRENGTHS)):
                weight = scratch.weights[index] / (totals[row] + _STRENGTHS[index])
                per_count, of_centre = per_count + weight, of_centre + weight * _STRENGTHS[index]
            for cell in range(row * states, (row + 1) * states):
                chance = per_count * counts[cell] + of_centre * scratch.centre[cell]
                table[cell] = table[cell] * rescale + chance
    for row in range(len(totals)):
        seen, naive = min(totals[row], 1.0), 0.0
        for cell in range(row * states, (row + 1) * states):
            naive += scratch.naive[cell]
        for cell in range(row * states, (row + 1) * states):
            table[cell] = (
                seen * table[cell] / all_weights + (1 - seen) * scratch.naive[cell] / naive
            )


@inner
def _find_centre(
    families: FamilyIndex, child: int, kind: int, counts: Floats, own: Floats, scratch: Scratch
) -> None:
    """The kinds must come in order, since each pooled centre is smoothed toward an earlier one."""
    states, centre, roots = len(own), scratch.centre, 0.0
    first, end = families.member_start[child], families.member_start[child + 1] - 1
    for frequency in own:
        roots += math.sqrt(frequency)
    for start in range(0, len(counts), states):
        for state in range(states):
            cell = start + state
            if kind == _MARGINAL:
                scratch.marginal[cell] = math.sqrt(own[state]) / roots
            elif kind == _WITHOUT_FIRST:
                scratch.marginal[cell] = centre[cell]
            centre[cell] = own[state] if kind == _OWN else 1 / states if kind == _EVEN else 0.0
    if kind < _MARGINAL:
        return
    if kind >= _WITHOUT_FIRST:
        first += kind - _WITHOUT_FIRST
        end = first + 1
    for entry in range(first, end):
        _add_pooled(families, entry, counts, own, kind, end - first, scratch)


@inner
def _add_pooled(
    families: FamilyIndex,
    entry: int,
    counts: Floats,
    own: Floats,
    kind: int,
    parts: int,
    scratch: Scratch,
) -> None:
    """Add one part to the centre: each row's chances by the other rows of its pool.

    A pool's rows agree in the parent at `entry` for the marginal centre, or else in all others.
    """
    stride, values = families.strides[entry], families.states[families.members[entry]]
    pools, states = scratch.pools, len(own)
    for cell in range(len(counts)):
        pools[cell] = 0.0
    for start in range(0, len(counts), states):
        pool = _pool_of(start, stride, values, kind)
        for state in range(states):
            pools[pool + state] += counts[start + state]
    for start in range(0, len(counts), states):
        pool, total = _pool_of(start, stride, values, kind), scratch.pool_strength
        for state in range(states):
            total += pools[pool + state] - counts[start + state]
        for state in range(states):
            others = max(pools[pool + state] - counts[start + state], 0.0)
            smoothed = others + scratch.pool_strength * scratch.marginal[start + state]
            scratch.centre[start + state] += smoothed / total / parts
            if kind == _MARGINAL:
                scratch.naive[start + state] *= (
                    others / own[state] + scratch.pool_strength
                ) / total


@inner
def _pool_of(start: int, stride: int, values: int, kind: int) -> int:
    """The first cell of the first row that is pooled with the row at `start`."""
    offset = start // stride % values * stride
    return offset if kind == _MARGINAL else start - offset


@inner
def _weigh_strengths(counts: Floats, totals: Floats, log_prior: float, scratch: Scratch) -> float:
    """Set the weights to logarithms, by the marginal likelihood. Returns the highest."""
    highest, score = -math.inf, 0.0
    for index in range(len(_STRENGTHS)):
        # Well past the peak, the weights only fall further.
        if score < highest - _NEGLIGIBLE:
            scratch.weights[index] = -math.inf
            continue
        strength, score = _STRENGTHS[index], log_prior + scratch.log_beliefs[index]
        for total in totals:
            if total > 0:
                score += log_gamma(strength) - log_gamma(strength + total)
        for cell in range(len(counts)):
            if counts[cell] > 0:
                pseudo_count = strength * scratch.centre[cell]
                score += log_gamma(pseudo_count + counts[cell]) - log_gamma(pseudo_count)
        scratch.weights[index], highest = score, max(highest, score)
    return highest
