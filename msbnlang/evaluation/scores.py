"""From held-out predictions to scores: errors, ranking, calibration, and the gain."""

from __future__ import annotations

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from msbnlang.arrays import Codes, Floats, Indices, Ints
from msbnlang.evaluation.statistics import interleaved
from msbnlang.model.results.evaluation import TOP, Band, Caught, Scores
from msbnlang.model.uncertainty.intervals import LEVEL

_TOPS = (0.01, 0.02, 0.05, TOP, 0.2, 0.3, 0.5, 0.75)
_MOST_BANDS, _FAILURES_PER_BAND = 10, 10
_FEWEST_FOLDS = 5
_Z = NormalDist().inv_cdf((1 + LEVEL) / 2)


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The rows that were scored."""

    outcomes: Codes
    failure: int
    """The state that is ranked and calibrated."""
    weights: Floats
    folds: Indices
    blocks: Ints | None


def scores_of(name: str, description: str, chances: Floats, base: Floats, held: HeldOut) -> Scores:
    """`chances` and the `base` rate's are (rows, states)."""
    losses, totals = _losses(chances, held.outcomes), np.bincount(held.folds, held.weights)
    by_fold = np.array([np.bincount(held.folds, row * held.weights) for row in losses]).T
    means = by_fold.sum(axis=0) / totals.sum()
    mse, mse_sd, loss, loss_sd, right, right_sd = interleaved(means, by_fold / totals[:, None])
    risks = chances[:, held.failure]
    if chances is base:
        # The base rate differs from fold to fold, which must not count as a ranking.
        risks = np.full_like(risks, np.average(risks, weights=held.weights))
    levels, rows, failures = _by_risk(risks, held)
    caught, base_losses = _caught(rows, failures), _losses(base, held.outcomes)[1]
    return Scores(
        name,
        *(mse, mse_sd, loss, loss_sd, right, right_sd),
        auc=_auc(rows, failures),
        caught=next((item.failures for item in caught if item.top == TOP), None),
        gain=float(1 - (losses[1] * held.weights).sum() / (base_losses * held.weights).sum()),
        gain_interval=_gain_interval(losses[1], base_losses, held),
        expected_failures=float(levels @ rows),
        description=description,
        ranking=caught,
        calibration=_bands(levels, rows, failures),
    )


def _losses(predicted: Floats, outcomes: Codes) -> Floats:
    """(3, rows): squared error, log loss and whether the likeliest state came about."""
    happened = outcomes[:, None] == np.arange(predicted.shape[1])
    with np.errstate(divide="ignore"):
        log_loss = -np.log(predicted[happened])
    squared_error = ((predicted - happened) ** 2).sum(axis=1) / 2
    return np.array([squared_error, log_loss, predicted.argmax(axis=1) == outcomes])


def _by_risk(risks: Floats, held: HeldOut) -> tuple[Floats, Floats, Floats]:
    """Each risk, from the highest down, with its rows and failures. Rounding breaks no tie."""
    levels, ranks = np.unique(-risks.astype(np.float32), return_inverse=True)
    failed = held.outcomes == held.failure
    rows, failures = (np.bincount(ranks, held.weights * each) for each in (1, failed))
    return -levels.astype(np.float64), rows.astype(np.float64), failures.astype(np.float64)


def _auc(rows: Floats, failures: Floats) -> float | None:
    sound = rows - failures
    pairs = failures.sum() * sound.sum()
    return float(sound @ (failures.cumsum() - failures / 2) / pairs) if pairs > 0 else None


def _caught(rows: Floats, failures: Floats) -> tuple[Caught, ...]:
    """Rows that tie at the end of the list count in proportion."""
    if not failures.any():
        return ()
    seen, found = (np.append(0, each.cumsum() / each.sum()) for each in (rows, failures))
    return tuple(Caught(top, float(np.interp(top, seen, found))) for top in _TOPS)


def _bands(levels: Floats, rows: Floats, failures: Floats) -> tuple[Band, ...]:
    """Rows of like risk, in bands that each expect about as many failures, safest first."""
    expected = levels * rows
    count = min(max(int(expected.sum() / _FAILURES_PER_BAND), 2), _MOST_BANDS)
    shares = (expected.cumsum() - expected / 2) / max(expected.sum(), 1e-300)
    bands = (shares * count).astype(np.intp).clip(max=count - 1)
    totals = np.array([np.bincount(bands, each) for each in (rows, expected, failures)]).T
    return tuple(
        Band(size, predicted / size, observed / size, _wilson(observed / size, size))
        for size, predicted, observed in totals[::-1].tolist()
        if size
    )


def _wilson(share: float, rows: float) -> tuple[float, float]:
    centre, width = share + _Z**2 / (2 * rows), 1 + _Z**2 / rows
    reach = _Z * math.sqrt(max(share * (1 - share), 0) / rows + (_Z / (2 * rows)) ** 2)
    return max((centre - reach) / width, 0), min((centre + reach) / width, 1)


def _gain_interval(loss: Floats, base: Floats, held: HeldOut) -> tuple[float, float] | None:
    """By the delta method, with errors clustered by block or by fold, whichever is wider."""
    total = base @ held.weights
    if not np.isfinite(ratio := float(loss @ held.weights / total)):
        return None
    residuals = (loss - ratio * base) / total
    if held.blocks is None:
        reaches = [_reach(float(held.weights @ residuals**2), held.weights.sum())]
    else:
        reaches = [_clustered(residuals * held.weights, held.blocks)]
        if held.folds.max() + 1 >= _FEWEST_FOLDS:
            reaches.append(_clustered(residuals * held.weights, held.folds))
    reach = max(reaches)
    return (1 - ratio - reach, min(1 - ratio + reach, 1)) if reach < math.inf else None


def _clustered(residuals: Floats, clusters: NDArray[np.integer]) -> float:
    return _reach((np.bincount(clusters, residuals) ** 2).sum(), int(clusters.max()) + 1)


def _reach(squares: float, count: float) -> float:
    """Half the interval, with Fisher's first correction from the normal toward Student's t."""
    if count < 3:
        return math.inf
    return (_Z + (_Z**3 + _Z) / (4 * (count - 1))) * math.sqrt(squares * count / (count - 1))
