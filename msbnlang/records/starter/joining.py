"""Which columns say that the rows of several files are about one asset."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from msbnlang.model.text.matching import label_key, name_key
from msbnlang.records.starter.survey import ASSET, Survey, SurveyedColumn, asset_column, words_of
from msbnlang.records.values.discovery import Content
from msbnlang.records.values.states import is_scale

_LEAST_FOUND = 0.3
"""Many of a log's assets may since have left the register."""


@dataclass(frozen=True)
class Join:
    key: SurveyedColumn
    """In the register."""
    column: SurveyedColumn
    """In the log."""
    found: float
    """The share of the log's labels that the register has."""
    score: float


def named_key(file: Survey, keys: Sequence[str]) -> SurveyedColumn | None:
    return next(filter(None, map(file.find, keys)), None)


def joins(register: Survey, log: Survey, keys: Sequence[str]) -> list[Join]:
    """The ways to join them, the likeliest first."""
    labels = cache(_labels)
    unique = [
        column
        for column in _candidates(register, keys)
        if column.filled_share > 0.95 and len(column.counts) > 0.95 * column.counts.sum()
    ]
    found = []
    for column in _candidates(log, keys):
        for key in unique:
            share = len(labels(column) & labels(key)) / len(labels(column))
            if share >= _LEAST_FOUND or (share and named_key(log, keys)):
                found.append(Join(key, column, share, _score(key, column, share, register)))
    return sorted((join for join in found if join.score > 1 or keys), key=lambda j: -j.score)


def shared_asset(
    file: Survey, others: Sequence[Survey], keys: Sequence[str]
) -> SurveyedColumn | None:
    """With no register: a column of labels that the other logs have as well."""
    if column := named_key(file, keys) or asset_column(file):
        return column
    theirs = [_labels(asset) for other in others if (asset := asset_column(other))]
    alike = (
        c
        for c in _candidates(file, ())
        for known in theirs
        if len(_labels(c) & known) > len(_labels(c)) / 2
    )
    return next(alike, None)


def _candidates(file: Survey, keys: Sequence[str]) -> Iterator[SurveyedColumn]:
    if named := named_key(file, keys):
        yield named
        return
    for column in file.columns:
        is_label = column.content not in (Content.DATES, Content.EMPTY, Content.UNNAMED)
        is_reading = column.content is Content.MEASUREMENTS and (column.numbers % 1 > 0).any()
        if is_label and not is_reading and not is_scale(column.profile.states) and column.labels[1]:
            yield column


def _labels(column: SurveyedColumn) -> frozenset[str]:
    return frozenset(map(label_key, column.labels[1]))


def _score(key: SurveyedColumn, column: SurveyedColumn, share: float, register: Survey) -> float:
    """Above 1 if more speaks for it than that small numbers meet by chance."""
    own = [word.removesuffix("s") for word in words_of(register.stem) if len(word) > 2]
    is_alike = name_key(key.name) == name_key(column.name)
    is_named = column.is_called("|".join([ASSET.removesuffix("|id$"), *own]))
    numbers_its_rows = column.is_unique and _density(column, column) > 0.9
    return (
        share
        + 2 * max(share - _density(key, column), 0)
        + (is_alike + is_named / 2 + column.is_called(r"\w*id$|no$|nr$|number$") / 4)
        + len(_labels(column)) / len(_labels(key)) / 4
        - numbers_its_rows * 1.5
        - 0.25
    )


def _density(key: SurveyedColumn, column: SurveyedColumn) -> float:
    """The chance that a whole number in the column's range is one of the keys; 0 for names."""
    if np.isnan(column.numbers).mean() > 0.5 or np.isnan(key.numbers).all():
        return 0
    low, high = np.nanquantile(column.numbers, [0.05, 0.95], method="nearest")
    return min(float(((key.numbers >= low) & (key.numbers <= high)).sum() / (high - low + 1)), 1)
