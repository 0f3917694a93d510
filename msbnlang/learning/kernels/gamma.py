"""The logarithm of the gamma function, which would otherwise take half of a search's time.

A float's leading bits pick one of many short intervals, and on each a polynomial stands in for
the function, to about twelve digits.
"""

from __future__ import annotations

import math

import numpy as np

from msbnlang.arrays import Floats
from msbnlang.compiled import inlined

_LEAST, _MOST = 2.0**-24, 2.0**32
_TERMS = 6
_LOW_BITS = 48
"""Those of a float that lie within its interval. The rest give 16 intervals to each doubling."""
_FIRST, _END = (int(bits) >> _LOW_BITS for bits in np.array([_LEAST, _MOST]).view(np.int64))


def _polynomials() -> Floats:
    """(intervals, terms), in the share of its interval that lies below a number."""
    edges = (np.arange(_FIRST, _END + 1) << _LOW_BITS).view(np.float64)
    shares = (np.polynomial.chebyshev.chebpts1(_TERMS) + 1) / 2
    values = np.vectorize(math.lgamma)(edges[:-1] + np.diff(edges) * shares[:, None])
    return np.ascontiguousarray(np.linalg.solve(np.vander(shares), values).T, np.float64)


_POLYNOMIALS = _polynomials()


@inlined
def log_gamma(number: float) -> float:
    if not _LEAST <= number < _MOST:
        return math.lgamma(number)
    bits = np.float64(number).view(np.int64)
    interval = np.uint64((bits >> _LOW_BITS) - _FIRST)
    share, value = (bits & (2**_LOW_BITS - 1)) / 2**_LOW_BITS, _POLYNOMIALS[interval, 0]
    for term in range(1, _TERMS):
        value = value * share + _POLYNOMIALS[interval, term]
    return value  # type: ignore[no-any-return]
