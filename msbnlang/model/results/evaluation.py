"""The results of `validate` and `experiment`. Field names are the JSON keys and CSV columns."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any, ClassVar

from msbnlang.diagnostics import counted
from msbnlang.model.text.chances import percent, percent_range
from msbnlang.model.text.spelling import split_lag

TOP = 0.1
"""The share of the rows that counts as the top of the list."""
_FEWEST_FAILURES = 5


@dataclass(frozen=True)
class Caught:
    top: float
    """A share of the rows, riskiest first."""
    failures: float
    """The share of the failures that are among them."""


@dataclass(frozen=True)
class Band:
    """Rows of like risk."""

    rows: float
    predicted: float
    observed: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Scores:
    """Means over all held-out rows, each with its standard deviation over the folds."""

    learner: str
    mse: float
    """Half the sum of squared errors over the states: for two states, (p - outcome)²."""
    mse_sd: float
    log_loss: float
    """In nats."""
    log_loss_sd: float
    accuracy: float
    """The share of rows whose state was the one thought most likely."""
    accuracy_sd: float
    auc: float | None
    """None unless some rows failed and some did not."""
    caught: float | None
    """The share of the failures in the top of the list."""
    gain: float
    """The share of the base rate's log loss that is saved."""
    gain_interval: tuple[float, float] | None
    expected_failures: float
    description: str
    ranking: tuple[Caught, ...]
    calibration: tuple[Band, ...]

    def row(self) -> dict[str, Any]:
        low, high = self.gain_interval or (None, None)
        nested = ("gain_interval", "description", "ranking", "calibration")
        flat = {key: value for key, value in vars(self).items() if key not in nested}
        return flat | {"gain_low": low, "gain_high": high}


@dataclass(frozen=True)
class Validation:
    kind: ClassVar[str] = "validate"

    target: str
    inputs: tuple[str, ...]
    """The variables that every fold predicted from."""
    inputs_in_some_folds: tuple[str, ...]
    folds: int
    by_blocks: bool
    rows_scored: float
    """Those in which the target was recorded."""
    learners: tuple[Scores, ...]
    base_rate: Scores
    """Of always predicting the target's frequencies in the training rows."""
    state: str
    """The target's state that counts as the failure."""
    failures: float
    period: tuple[str, str] | None
    """The first and last time scored, if each fold was learned from the times before it."""

    @property
    def verdict(self) -> str:
        """On the first learner, since the best of several would flatter."""
        first, failure = self.learners[0], f"`{self.target}` = {self.state}"
        if min(self.failures, self.rows_scored - self.failures) < _FEWEST_FAILURES:
            rows = counted(round(self.rows_scored), "record")
            return f"Too few to tell: {self.failures:,.0f} of the {rows} scored had {failure}."
        low, high = first.gain_interval or (-1, 0 if first.gain < 0 else 1)
        answer, compared = "Not shown", "not clearly better"
        if low > 0 or high <= 0 > first.gain:
            answer, compared = ("Yes", "better") if low > 0 else ("No", "worse")
        rows = "later records" if self.period else "records that it had not seen"
        text = f"{answer}: in {rows}, `{first.learner}` was {compared} than the base rate "
        text += f"at predicting {failure}"
        if first.gain_interval:
            text += f", saving {percent(first.gain)} of its error ({percent_range((low, high))})"
        text += f". It expected {first.expected_failures:,.0f}, and there were {self.failures:,.0f}"
        if low > 0 and first.caught is not None:
            text += f"; the riskiest tenth of the records held {percent(first.caught)} of them"
        inputs = (*self.inputs, *self.inputs_in_some_folds)
        if low > 0 and any(split_lag(name)[0] == self.target for name in inputs):
            text += ". Some of that may come from knowing that it had already failed"
        best = max(self.learners, key=lambda scores: scores.gain)
        if best is not first and best.gain > high:
            text += f". `{best.learner}` did better, saving {percent(best.gain)}"
        return text + "."

    def document(self) -> dict[str, Any]:
        return asdict(self) | {"verdict": self.verdict}

    def rows(self) -> list[dict[str, Any]]:
        return [scores.row() for scores in (*self.learners, self.base_rate)]


@dataclass(frozen=True)
class Cell:
    """One method at one point of the grid: means and standard deviations over the repeats."""

    size: int
    rows: int
    missing: float
    noise: float
    method: str
    difference: float
    """Arcs added, deleted or reversed, which is Leu and Bui's structural difference."""
    difference_sd: float
    shd: float
    shd_sd: float
    kl: float
    """In nats, from the truth to the learned network."""
    kl_sd: float


@dataclass(frozen=True)
class Experiment:
    kind: ClassVar[str] = "experiment"

    repeats: int
    experts: int
    seed: int
    cells: tuple[Cell, ...]

    def document(self) -> dict[str, Any]:
        return asdict(self)

    def rows(self) -> list[dict[str, Any]]:
        return [asdict(cell) for cell in self.cells]
