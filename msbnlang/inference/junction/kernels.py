"""The loops that pass messages.

A cluster's table is never stored: it is formed a block at a time, in the processor's cache.
Every factor has one more axis, its lanes, so that many cases share each pass. The pass away from
the root gives the derivative of the total by each factor (Darwiche, "A differential approach to
inference in Bayesian networks", 2003). It never divides, so zeros in tables need no care.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from msbnlang.arrays import Flags, Floats, Ints
from msbnlang.compiled import inlined, kernel

SUM, LOG_SUM, LOG_MAX = range(3)
_BLOCK_CELLS = 512
# A walk says how a factor lies under a block: where the block starts in it, the length and stride
# of each run of cells, the stride of each of the cluster's axes, and last where each run starts.
_BASE, _RUN, _STEP, _STRIDES = range(4)
_SCRATCH_CELLS = 2**16
_ONES = 0
"""The scratch row that multiplies as 1."""


class ForestArrays(NamedTuple):
    """A forest as flat arrays. Each `_starts` array cuts the one after it into lists."""

    sizes: Ints
    offsets: Ints
    """The first cell of each factor."""
    variable_starts: Ints
    variables: Ints
    summed: Ints
    member_starts: Ints
    members: Ints
    """The message of each cluster, then its inputs."""


class Buffers(NamedTuple):
    values: Floats
    derivatives: Floats
    wanted: Flags
    """The factors whose derivatives are asked for, or lead to some that are."""
    operations: Ints
    """By cluster."""
    lanes: int
    axes: Ints
    walks: Ints
    rows: Floats
    """These three are scratch space for one cluster."""


def scratch_space(layout: ForestArrays, lanes: int) -> tuple[Ints, Ints, Floats]:
    members = int(np.diff(layout.member_starts).max())
    axes = int(np.diff(layout.variable_starts).max())
    cells = _SCRATCH_CELLS + (members + 2) * lanes
    walks = cells + members * (_STRIDES + axes)
    return np.empty(axes, np.int64), np.empty(walks, np.int64), np.empty(cells)


class _Blocks(NamedTuple):
    """A cluster cut into blocks. Its first `outer` axes choose a block, and the rest span one."""

    members: Ints
    axes: Ints
    outer: int
    total: int
    cells: int
    walk_length: int
    operation: int


@kernel
def sweep(
    layout: ForestArrays, memory: Buffers, first: int, end: int, step: int, part: int, parts: int
) -> None:
    """Do one of `parts` shares of some clusters: toward the root if `step` is 1, away if -1."""
    for cluster in range(first, end, step):
        members = layout.members[layout.member_starts[cluster] : layout.member_starts[cluster + 1]]
        if step == 1:
            memory.wanted[members[0]] = False
            for factor in members[1:]:
                memory.wanted[members[0]] |= memory.wanted[factor]
        elif not memory.wanted[members[0]]:
            continue
        blocks = _cut(layout, memory, cluster, members)
        if part == 0:
            _clear(layout, memory, blocks, step)
        for member in range(len(members)):
            walk = memory.walks[member * blocks.walk_length :]
            _plan_walk(layout, blocks, members[member], memory.lanes, walk)
        for position in range(blocks.total * part // parts, blocks.total * (part + 1) // parts):
            _move_to(layout, memory, blocks, position)
            if step == 1:
                _collect(memory, blocks)
            else:
                _distribute(memory, blocks)


@inlined
def extend(places: Ints, count: int, size: int, stride: int) -> None:
    """Give a list of `count` places one more axis, which varies slowest."""
    for index in range(count, count * size):
        places[np.uint64(index)] = places[np.uint64(index - count)] + stride


@inlined
def _cut(layout: ForestArrays, memory: Buffers, cluster: int, members: Ints) -> _Blocks:
    """Also fills the row of ones."""
    sizes, axes, count = layout.sizes, memory.axes, 0
    starts = layout.variable_starts
    for variable in layout.variables[starts[members[0]] : starts[members[0] + 1]]:
        if sizes[variable] > 1:
            axes[count] = variable
            count += 1
    outer, cells, total = count, memory.lanes, 1
    while outer and cells < _BLOCK_CELLS:
        if cells * sizes[axes[outer - 1]] * (len(members) + 2) > len(memory.rows):
            break
        outer -= 1
        cells *= sizes[axes[outer]]
    for variable in axes[:outer]:
        total *= sizes[variable]
    operation = memory.operations[cluster]
    for cell in range(cells):
        memory.rows[np.uint64(cell)] = 1.0 if operation == SUM else 0.0
    walk_length = _STRIDES + count + cells // memory.lanes
    return _Blocks(members, axes[:count], outer, total, cells, walk_length, operation)


@inlined
def _clear(layout: ForestArrays, memory: Buffers, blocks: _Blocks, step: int) -> None:
    """Zero what the cluster is about to add to: its message, or its inputs' derivatives."""
    numbers = memory.values if step == 1 else memory.derivatives
    for factor in blocks.members[:1] if step == 1 else blocks.members[1:]:
        if step == 1 or memory.wanted[factor]:
            start, end = layout.offsets[factor], layout.offsets[factor + 1]
            for cell in range(start * memory.lanes, end * memory.lanes):
                numbers[np.uint64(cell)] = 0.0 if blocks.operation == SUM else -math.inf


@inlined
def _plan_walk(layout: ForestArrays, blocks: _Blocks, factor: int, lanes: int, walk: Ints) -> None:
    sizes, axes = layout.sizes, blocks.axes
    for axis in range(len(axes)):
        walk[_STRIDES + axis] = 0
    stride = lanes
    first = layout.variable_starts[factor] + layout.summed[factor]
    for entry in range(layout.variable_starts[factor + 1] - 1, first - 1, -1):
        variable = layout.variables[entry]
        for axis in range(len(axes)):
            if axes[axis] == variable:
                walk[_STRIDES + axis] = stride
        stride *= sizes[variable]
    starts = walk[_STRIDES + len(axes) :]
    run, step, runs, starts[0] = lanes, 1, 1, 0
    for axis in range(len(axes) - 1, blocks.outer - 1, -1):
        size, stride = sizes[axes[axis]], walk[_STRIDES + axis]
        if runs == 1 and (run == 1 or stride == step * run):
            step = stride if run == 1 else step
            run *= size
        else:
            extend(starts, runs, size, stride)
            runs *= size
    walk[_RUN], walk[_STEP] = run, step


@inlined
def _move_to(layout: ForestArrays, memory: Buffers, blocks: _Blocks, position: int) -> None:
    walks, length = memory.walks, blocks.walk_length
    for member in range(len(blocks.members)):
        walks[member * length + _BASE] = layout.offsets[blocks.members[member]] * memory.lanes
    for axis in range(blocks.outer - 1, -1, -1):
        position, state = divmod(position, layout.sizes[blocks.axes[axis]])
        for member in range(len(blocks.members)):
            walks[member * length + _BASE] += state * walks[member * length + _STRIDES + axis]


@inlined
def _collect(memory: Buffers, blocks: _Blocks) -> None:
    """Add the product of the inputs to the message."""
    product = _ONES
    for member in range(1, len(blocks.members)):
        before, product = product, 1 + member % 2
        _multiply(memory, blocks, product, before, memory.values, member)
    _accumulate(memory, blocks, product, _ONES, memory.values, 0)


@inlined
def _distribute(memory: Buffers, blocks: _Blocks) -> None:
    """An input's derivative is the message's, times the inputs before it and those after it."""
    count = len(blocks.members)
    for member in range(count - 1):
        numbers = memory.values if member else memory.derivatives
        _multiply(memory, blocks, member + 1, member, numbers, member)
    after = _ONES
    for member in range(count - 1, 0, -1):
        if memory.wanted[blocks.members[member]]:
            _accumulate(memory, blocks, member, after, memory.derivatives, member)
        if member > 1:
            product = count + member % 2
            _multiply(memory, blocks, product, after, memory.values, member)
            after = product


@inlined
def _walk_of(memory: Buffers, blocks: _Blocks, member: int) -> tuple[int, int, int, int]:
    """A member's base, run and step, and where in the walks the starts of its runs are listed."""
    walks, at = memory.walks, member * blocks.walk_length
    return walks[at + _BASE], walks[at + _RUN], walks[at + _STEP], at + _STRIDES + len(blocks.axes)


# Unsigned indices spare numba its test for negative ones, which lets these loops vectorise.


@inlined
def _multiply(
    memory: Buffers, blocks: _Blocks, into: int, row: int, numbers: Floats, member: int
) -> None:
    """Scratch row `into` becomes another row times a member's numbers."""
    product, before = memory.rows[into * blocks.cells :], memory.rows[row * blocks.cells :]
    base, run, step, starts = _walk_of(memory, blocks, member)
    for index in range(blocks.cells // run):
        here, there = index * run, base + memory.walks[np.uint64(starts + index)]
        if blocks.operation != SUM:
            for cell in range(run):
                product[here + cell] = before[here + cell] + numbers[there + cell * step]
        elif step == 0:
            value = numbers[np.uint64(there)]
            for cell in range(run):
                product[np.uint64(here + cell)] = before[np.uint64(here + cell)] * value
        else:
            for cell in range(run):
                value = numbers[np.uint64(there + cell * step)]
                product[np.uint64(here + cell)] = before[np.uint64(here + cell)] * value


@inlined
def _accumulate(
    memory: Buffers, blocks: _Blocks, row: int, other: int, numbers: Floats, member: int
) -> None:
    """Add the product of two scratch rows to a member's numbers."""
    left, right = memory.rows[row * blocks.cells :], memory.rows[other * blocks.cells :]
    base, run, step, starts = _walk_of(memory, blocks, member)
    for index in range(blocks.cells // run):
        here, there = index * run, base + memory.walks[np.uint64(starts + index)]
        if blocks.operation != SUM:
            for cell in range(run):
                place, term = there + cell * step, left[here + cell] + right[here + cell]
                numbers[place] = _add_logs(numbers[place], term, blocks.operation)
        elif step == 0:
            total = 0.0
            for cell in range(run):
                total += left[np.uint64(here + cell)] * right[np.uint64(here + cell)]
            numbers[np.uint64(there)] += total
        else:
            for cell in range(run):
                term = left[np.uint64(here + cell)] * right[np.uint64(here + cell)]
                numbers[np.uint64(there + cell * step)] += term


@inlined
def _add_logs(first: float, second: float, operation: int) -> float:
    high, low = (first, second) if first > second else (second, first)
    if operation == LOG_MAX or low == -math.inf:
        return high
    return high + math.log1p(math.exp(low - high))
