"""Which of a register's columns can stand for an asset through its whole life.

A register is as of its export. A score, a status or a repair in it may have been written after a
failure, and would then foretell the past perfectly and the future not at all.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from msbnlang.arrays import Indices
from msbnlang.model.table import MISSING
from msbnlang.model.text.matching import label_key
from msbnlang.records.starter.draft import Draft
from msbnlang.records.starter.failure import FAILING
from msbnlang.records.starter.survey import INSTALLED, Survey, SurveyedColumn, words_of
from msbnlang.records.values.discovery import Content

_CHANGING = (
    rf"{FAILING}|condition|score|critical|risk|status|priority|health|rank|likelihood|pof$|rul$"
    r"|(re)?lined|lining|cleaned|replac|repair|rehab|renew|overhaul|refurb|inspect|retire|abandon"
    r"|active|last|latest|remaining|incident|downtime|mtbf|age\b|hours|odometer|mileage|to date"
)
_RETIRED = r"retire|remov|decommission|abandon|scrap|dispos|out of service"
_LATE = "it may have changed since a failure"
_FEWEST_ASSETS = 20
_MOST_STATES = 30
_TOO_GOOD = 0.95
"""An area under the ROC curve that no cause reaches alone."""


def installed_column(register: Survey) -> SurveyedColumn | None:
    """The column called so, or else the one whose dates are the earliest."""
    dated = [c for c in register.columns if c.filled_share > 0.5 and _holds_dates(c)]
    if named := [c for c in dated if c.is_called(f"{INSTALLED}|start|since")]:
        return max(named, key=lambda column: column.filled_share)
    others = f"{_CHANGING}|{_RETIRED}|next|updat|modif|export|expir"
    unnamed = (c for c in dated if not c.is_called(others) and not c.date_fault())
    return min(unnamed, key=lambda c: str(np.nanmin(c.times(as_dates=True))), default=None)


def retired_column(register: Survey) -> SurveyedColumn | None:
    named = (c for c in register.columns if c.is_called(_RETIRED) and _holds_dates(c))
    return next((column for column in named if not column.date_fault()), None)


def _holds_dates(column: SurveyedColumn) -> bool:
    if column.content is Content.DATES:
        return True
    years = column.numbers[~np.isnan(column.numbers)]
    are_years = len(years) > 0 and np.mean((years > 1800) & (years < 2100)) > 0.9
    return bool(are_years) and column.is_called(f"{INSTALLED}|{_RETIRED}|year")


def keep_lasting(draft: Draft, key: SurveyedColumn, failed: Sequence[Sequence[str]]) -> None:
    """Leave out the variables that may postdate a failure, or that could teach nothing.

    `failed` has, for each thing that may count as a failure, the asset of each one.
    """
    dated = [_subject(c) for c in draft.file.columns if c.content is Content.DATES]
    tallies = [_failures_of(key, assets) for assets in failed]
    for column in (column for column in draft.file.columns if column.name in draft.variables):
        has_date = any(s and s == words_of(column.name)[: len(s)] for s in dated)
        rare = column.counts.sum() - column.counts.max()
        if column.is_called(_CHANGING) or has_date:
            draft.leave_out(column.name, _LATE)
        elif column.filled_share < 0.5:
            draft.leave_out(column.name, "mostly blank")
        elif rare < min(_FEWEST_ASSETS, len(draft.file) / 50):
            draft.leave_out(column.name, "it hardly varies")
        elif len(draft.variables[column.name].states) > _MOST_STATES:
            draft.leave_out(column.name, "too many values to learn from")
        elif any(_mirrors(column, counts) for counts in tallies):
            draft.leave_out(column.name, "it mirrors the failures, so it may be made from them")


def _subject(column: SurveyedColumn) -> list[str]:
    """`LINED_DATE` says that `LINED` and `LINED_MATERIAL` came about at some time."""
    words = [word for word in words_of(column.name) if word not in ("date", "on", "at", "year")]
    return [] if column.is_called(INSTALLED) else words


def _failures_of(key: SurveyedColumn, failed: Sequence[str]) -> Indices:
    """How many each row of the register has had."""
    counts = Counter(map(label_key, failed))
    return np.array([*(counts.get(label_key(a), 0) for a in key.labels[1]), 0]).take(key.labels[0])


def _mirrors(column: SurveyedColumn, counts: Indices) -> bool:
    failed, codes = counts > 0, column.labels[0] - MISSING
    if column.content is Content.STATES:
        scores = (np.bincount(codes, failed) / np.maximum(np.bincount(codes), 1))[codes]
    else:
        scores = np.nan_to_num(column.numbers)
    is_tally = column.numbers == counts
    if failed.sum() >= 5 and min(is_tally.mean(), is_tally[failed].mean()) > 0.9:
        return True
    if min(failed.sum(), (~failed).sum()) < _FEWEST_ASSETS:
        return False
    others = np.sort(scores[~failed])
    below = sum(np.searchsorted(others, scores[failed], side) for side in ("left", "right"))
    return bool(abs(np.mean(below) / (2 * len(others)) - 0.5) > _TOO_GOOD - 0.5)
