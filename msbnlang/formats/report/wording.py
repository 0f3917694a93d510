"""Scores, for a reader who is no statistician."""

from __future__ import annotations

SCORE = (
    "A score says how much better the records are explained with the arrow than without, after a "
    "charge for the extra complexity. At 0 they are even, and each 2.3 is a factor of ten."
)
_VERDICTS = ((5.0, "strong support"), (1.0, "some support"), (-1.0, "undecided"))


def verdict(score: float) -> str:
    """What the records say of an arc whose presence gains this much, in natural logs."""
    return next((words for least, words in _VERDICTS if score >= least), "no support")
