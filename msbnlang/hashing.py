"""Hashes and random numbers for kernels."""

from __future__ import annotations

import numpy as np

from msbnlang.arrays import Ints
from msbnlang.compiled import inner


@inner
def scramble(number: int) -> int:
    """A well-mixed 64-bit hash: the output function of SplitMix64."""
    bits = np.uint64(number) + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits ^ (bits >> np.uint64(31)))  # type: ignore[return-value]


@inner
def random_bits(stream: Ints) -> int:
    """The next 64 of a stream, whose whole state is one counter."""
    stream[0] += 1
    return scramble(stream[0])


@inner
def uniform(stream: Ints) -> float:
    """A number in [0, 1)."""
    return (random_bits(stream) & (2**53 - 1)) / 2**53


def new_stream(random: np.random.Generator) -> Ints:
    return (random.bit_generator.random_raw(1) >> np.uint64(2)).view(np.int64)
