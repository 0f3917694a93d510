"""The learner's innermost loop, as vector instructions.

Left to itself, the compiler spends most of a short loop on the words that fill no whole vector.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.types.containers import StarArgTuple
from numba.extending import intrinsic

from msbnlang.learning.arrays import Ints

WORD = 64
LANES = 8
"""The length of every bit set is a multiple of this many words."""


def empty_sets(count: int, words: int) -> Ints:
    """Each starts on a vector's boundary, where it loads twice as fast."""
    store = np.zeros(count * words + LANES, np.int64)
    start = -(store.__array_interface__["data"][0] // store.itemsize) % LANES
    return store[start : start + count * words].reshape(count, words)


@intrinsic  # type: ignore[untyped-decorator]
def intersect(_: Any, *arrays: Any) -> Any:
    """`intersect(both, first, second, shifts)`, for contiguous arrays of 64-bit words.

    Sets `both = first & second`, and returns the sum of `count_ones(both) << shifts`, over as
    many words as `shifts` has.
    """
    return types.int64(StarArgTuple(arrays)), _emit_intersect


def _emit_intersect(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    word = ir.IntType(WORD)
    vector = ir.VectorType(word, LANES)
    both, first, second, shifts = (
        context.make_array(kind)(context, builder, value)
        for kind, value in zip(
            signature.args[0], cgutils.unpack_tuple(builder, arguments[0]), strict=True
        )
    )

    def call(name: str, result: Any, value: Any) -> Any:
        kind, full_name = ir.FunctionType(result, [vector]), f"llvm.{name}.v{LANES}i{WORD}"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, full_name), [value]
        )

    def at(array: Any, index: Any) -> Any:
        return builder.bitcast(builder.gep(array.data, [index]), vector.as_pointer())

    def load(array: Any, index: Any) -> Any:
        return builder.load(at(array, index), align=WORD // 8)

    totals = cgutils.alloca_once_value(builder, vector(None))
    with cgutils.for_range_slice(builder, word(0), shifts.nitems, word(LANES)) as (index, _):
        common = builder.and_(load(first, index), load(second, index))
        builder.store(common, at(both, index), align=WORD // 8)
        weighted = builder.shl(call("ctpop", vector, common), load(shifts, index))
        builder.store(builder.add(builder.load(totals), weighted), totals)
    return call("vector.reduce.add", word, builder.load(totals))
