"""Sets of rows as bits, 64 to a word."""

from __future__ import annotations

import numpy as np

from msbnlang.arrays import Ints
from msbnlang.compiled import inlined

WORD = 64


@inlined
def count_ones(word: int) -> int:
    """The compiler knows this idiom, and makes one instruction of it."""
    bits = np.uint64(word)
    bits -= (bits >> np.uint64(1)) & np.uint64(0x5555555555555555)
    pairs = np.uint64(0x3333333333333333)
    bits = (bits & pairs) + ((bits >> np.uint64(2)) & pairs)
    bits = (bits + (bits >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((bits * np.uint64(0x0101010101010101)) >> np.uint64(56))  # type: ignore[return-value]


@inlined
def trailing_zeros(word: int) -> int:
    return count_ones(~word & (word - 1))


@inlined
def intersect(both: Ints, first: Ints, second: Ints, shifts: Ints) -> int:
    """Set `both` to `first & second`, and count its rows, each word's 2 ** `shifts` times."""
    total = 0
    for word in range(len(shifts)):
        both[word] = common = first[word] & second[word]
        total += count_ones(common) << shifts[word]
    return total
