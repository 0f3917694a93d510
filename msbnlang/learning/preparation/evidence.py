"""How well groups of rows tell a variable's states apart: the score of cuts and of lags."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from msbnlang.arrays import Codes, Floats, Indices
from msbnlang.learning import tuning
from msbnlang.model.repeats import row_hashes
from msbnlang.model.table import MISSING, Table
from msbnlang.model.time.series import Series
from msbnlang.model.uncertainty.resampling import weights_of

MOST_STATES = 64
"""A variable with more is a label, which says little of cuts and has no use for a past."""


def fit(counts: Floats, shares: Floats, resampled: bool = False) -> Floats:
    """The log marginal likelihood of each group's counts, by Laplace's approximation.

    The last axis is the state. `shares` are the states' frequencies in all the groups together.
    """
    totals = counts.sum(axis=-1)
    likelihood = _times_log(counts).sum(axis=-1) - _times_log(totals)
    information = np.multiply(totals[..., None], shares * (1 - shares), out=np.empty_like(counts))
    widths = np.log1p(tuning.LOG_ODDS_VARIANCE * information)
    if resampled:
        # Repeated rows bias the score by 1/2 a parameter (Steck and Jaakkola, 2003).
        widths += np.minimum(information, 1)
    return np.asarray(likelihood - (widths.sum(axis=-1) - widths.max(axis=-1)) / 2)


def shares_of(counts: Floats) -> Floats:
    return np.asarray(counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1e-300))


def gain(counts: Floats, resampled: bool = False) -> Floats:
    """The log Bayes factor for telling groups apart. The last two axes are group and state."""
    pooled = counts.sum(axis=-2)
    shares = shares_of(pooled + 1)
    apart = fit(counts, shares[..., None, :], resampled).sum(axis=-1)
    return np.asarray(apart - fit(pooled, shares, resampled))


def crosstab(
    columns: list[NDArray[np.integer]], shape: tuple[int, ...], weights: Floats | None
) -> Floats:
    """The weight of the rows in each cell. Rows with a hole are left out."""
    cells = np.zeros(len(columns[0]), np.intp)
    for column, size in zip(columns, shape, strict=True):
        cells *= size + 1
        cells += column
        cells += 1
    padded = [size + 1 for size in shape]
    counts = np.bincount(cells, weights, np.prod(padded)).reshape(padded)
    return counts[(slice(1, None),) * len(shape)].astype(np.float64)


def lag_chances(lags: int) -> Floats:
    """How likely a link is at each lag from 0 on, as against the first few."""
    return np.asarray((tuning.NEAR_LAGS / np.arange(lags + 1).clip(tuning.NEAR_LAGS)) ** 2)


def variance_inflation(codes: Codes, previous: Codes) -> Floats:
    """[child, parent]: by what factor memory beyond the last step overstates a link's evidence.

    It is Bartlett's formula, for the parent and for what the child's last state leaves unexplained:
    of its level or, as changes may come in bursts, of whether it changes.
    """
    levels, *residuals = np.zeros((3, *codes.shape))
    for at, column in enumerate(codes.T):
        seen = column != MISSING
        states, strata = column[seen], previous[seen, at] - MISSING
        levels[seen, at] = states - states.sum() / max(len(states), 1)
        for found, values in zip(residuals, (states, states - MISSING != strata), strict=True):
            means = np.bincount(strata, values) / np.maximum(np.bincount(strata), 1)
            found[seen, at] = (values - means[strata]) * (strata > 0)
    slowness = _autocorrelations(levels)
    factors = 1 + 2 * np.max([_autocorrelations(each).T @ slowness for each in residuals], axis=0)
    np.fill_diagonal(factors, 1)
    return np.asarray(np.maximum(factors, 1))


def _autocorrelations(columns: Floats) -> Floats:
    """At the lags from 1 to twice the root of their length."""
    size = 2 * len(columns)
    products = np.fft.irfft(abs(np.fft.rfft(columns, size, axis=0)) ** 2, size, axis=0)
    return np.asarray(products[1 : int((2 * size) ** 0.5)] / np.maximum(products[0], 1e-9))


def spread_rows(table: Table, series: Series | None, most: int) -> Indices:
    """At most so many rows that count, chosen evenly and whatever the table's order."""
    if len(table) <= most:
        return np.flatnonzero(weights_of(table))
    order = series.order if series else row_hashes(table).argsort()
    if table.weights is not None:
        order = order[table.weights[order] > 0]
    # A fixed stride could fall in step with a week or a year.
    return order[np.sort(np.random.default_rng(0).choice(len(order), min(most, len(order)), False))]


def _times_log(counts: Floats) -> Floats:
    return np.asarray(counts * np.log(np.maximum(counts, 1e-300)))
