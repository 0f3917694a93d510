"""The loop over cases that each narrow the forest to the states that they leave open."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from msbnlang.arrays import Codes, Floats, Ints
from msbnlang.compiled import inlined, kernel
from msbnlang.inference.junction.kernels import SUM, Buffers, ForestArrays, extend, sweep
from msbnlang.model.table import MISSING


class NarrowedCases(NamedTuple):
    """What `sweep_cases` reads and fills."""

    codes: Codes
    numbers: Floats
    """Of the tables and probes in the whole forest."""
    sources: Ints
    """Scratch space: where each cell of the narrowed tables and probes lies in the whole."""
    totals: Floats
    """NaN for a case that leaves more than `budget` cells open."""
    shares: Floats
    """(cases, cells): the posterior of the cells from `first_cell` on, zero to begin with."""
    first_cell: int
    least_total: float
    budget: int


@kernel
def sweep_cases(
    whole: ForestArrays, narrowed: ForestArrays, memory: Buffers, cases: NarrowedCases
) -> int:
    """Both passes for each case, narrowed to its holes. Returns how many the budget allowed."""
    clusters, values = len(memory.operations), memory.values
    leaves, logs, spent = len(whole.offsets) - 1 - clusters, memory.operations[0] != SUM, 0
    for case in range(len(cases.codes)):
        if spent > cases.budget:
            return case
        _narrow(whole, narrowed, cases.codes[case], leaves, cases.sources)
        spent += narrowed.offsets[-1]
        if narrowed.offsets[-1] > cases.budget:
            cases.totals[case] = math.nan
            continue
        for cell in range(narrowed.offsets[leaves]):
            values[cell] = cases.numbers[cases.sources[cell]]
        # As plain integers, so that `sweep` is not compiled again for each constant.
        zero, one = int(np.int64(0)), int(np.int64(1))
        sweep(narrowed, memory, zero, clusters, one, zero, one)
        cases.totals[case] = total = values[narrowed.offsets[-2]]
        if total > cases.least_total:
            memory.derivatives[narrowed.offsets[-2]] = 0.0 if logs else 1.0
            sweep(narrowed, memory, clusters - 1, -one, -one, zero, one)
            _write_shares(narrowed, memory, cases, case, leaves, logs)
    return len(cases.codes)


@inlined
def _write_shares(
    narrowed: ForestArrays,
    memory: Buffers,
    cases: NarrowedCases,
    case: int,
    leaves: int,
    logs: bool,
) -> None:
    total = cases.totals[case]
    for factor in range(leaves):
        if memory.wanted[factor]:
            for cell in range(narrowed.offsets[factor], narrowed.offsets[factor + 1]):
                value, slope = memory.values[cell], memory.derivatives[cell]
                share = math.exp(value + slope - total) if logs else value * slope / total
                cases.shares[case, cases.sources[cell] - cases.first_cell] = share


@inlined
def _narrow(
    whole: ForestArrays, narrowed: ForestArrays, case: Codes, leaves: int, sources: Ints
) -> None:
    """Lay the forest out for one case, in which an observed variable has just its own state."""
    for variable in range(len(case)):
        narrowed.sizes[variable] = whole.sizes[variable] if case[variable] == MISSING else 1
    for factor in range(len(whole.offsets) - 1):
        start, cells, stride, base = narrowed.offsets[factor], 1, 1, whole.offsets[factor]
        if factor < leaves:
            sources[start] = 0
        first = whole.variable_starts[factor] + whole.summed[factor]
        for entry in range(whole.variable_starts[factor + 1] - 1, first - 1, -1):
            variable = whole.variables[entry]
            size = narrowed.sizes[variable]
            if factor < leaves:
                extend(sources[start:], cells, size, stride)
                if size < whole.sizes[variable]:
                    base += stride * case[variable]
            cells *= size
            stride *= whole.sizes[variable]
        for cell in range(start, start + cells if factor < leaves else start):
            sources[cell] += base
        narrowed.offsets[factor + 1] = start + cells
