"""Which rows of which log are the failures."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from msbnlang.diagnostics import listing, refuse, suggest
from msbnlang.model.text.matching import Matcher, name_key, state_key
from msbnlang.model.text.spelling import spell_name, spell_state
from msbnlang.model.variable import Variable
from msbnlang.records.selection import kept_rows
from msbnlang.records.starter.draft import Draft
from msbnlang.records.starter.failure import FAILING, Failure, failed_state
from msbnlang.records.starter.logs import TimedFile, holds_readings
from msbnlang.records.starter.survey import Survey, SurveyedColumn, is_called, words_of
from msbnlang.records.values.states import FLAGS

EVENTS = rf"{FAILING}|event|alarm|incident|repair|maint|work|order|error|stop"
_KINDS = r"(type|kind|category|class|event|code|alarm|activity|action)$"


def is_event_log(file: Survey, failure: Failure | None) -> bool:
    """Whether one file alone is a list of failures, with no column to say that a row is none."""
    if not failure or not file.time or holds_readings(file, None):
        return False
    column = file.find(failure.name)
    if not column and _kind(file, failure):
        return True
    is_flag = (
        column and failed_state(Variable("", column.profile.states)) and len(column.counts) < 3
    )
    is_misspelt = not column and not is_called(failure.name, EVENTS)
    return not (is_flag or is_misspelt or failure.relation[:1] in ("<", ">")) and is_called(
        f"{file.stem} {column.name if column else ''}", EVENTS
    )


def failure_in(
    drafts: dict[TimedFile, Draft], failure: Failure | None
) -> tuple[TimedFile, str, str]:
    """The log that records it, its variable, and that variable's state."""
    logs = sorted(
        drafts, key=lambda log: (log.holds_readings, not is_called(log.file.stem, FAILING))
    )
    main = logs[0]
    if failure:
        for log in logs:
            if log.holds_readings and log.file.find(failure.name):
                return log, *failure.state_in(drafts[log])
            if not log.holds_readings and (kind := _kind(log.file, failure)):
                column, value = kind
                drafts[log].options = replace(drafts[log].options, keep={column.name: [value]})
                is_own_name = state_key(value) in FLAGS or not failure.value
                return (
                    log,
                    failure.name if is_own_name else event_name(log.file) or "Failure",
                    "yes",
                )
        named = (log for log in logs if name_key(failure.name) in name_key(log.file.stem))
        main = next(named, main)
    if main.holds_readings or (failure and failure.value and state_key(failure.value) not in FLAGS):
        headers = [column.name for log in logs for column in log.file.columns]
        if failure:
            help = suggest(failure.name, headers, "columns")
            raise refuse(f"no log has a column `{failure.name}` for `--failure`", help)
        help = "name its column with `--failure`, or add a log with a row for each failure"
        raise refuse("these files hold readings, and no failure is named", help)
    name = failure.name if failure else event_name(main.file) or "Failure"
    drafts[main].remarks.append(f"Every row counts as a failure, `{name}`.")
    for column in _kinds(main.file)[:1]:
        failing = [s for s in column.profile.states if is_called(s, f"{FAILING}|correct|emergen")]
        examples = ", ".join(
            map(spell_state, failing or [column.labels[1][column.counts.argmax()]])
        )
        drafts[main].remarks += [
            f"`{column.name}` is one of {listing(column.profile.states)}. To count only some:",
            f"keep = {{{spell_name(column.name)}: [{examples}]}}",
        ]
    return main, name, "yes"


def _kinds(file: Survey) -> list[SurveyedColumn]:
    return [c for c in file.columns if c.is_called(_KINDS) and len(c.profile.states) > 1]


def failed_assets(log: TimedFile, draft: Draft) -> list[list[str]]:
    """Those of all the log's rows, of those that are kept, and of each kind."""
    if log.holds_readings or log.asset is None:
        return []
    assets = np.array([*log.asset.labels[1], ""], object)[log.asset.labels[0]]
    subsets = [np.ones(len(assets), np.bool_), kept_rows(log.asset.sheet, draft.options)]
    for column in _kinds(log.file)[:1]:
        subsets += [column.labels[0] == kind for kind in np.argsort(-column.counts)[:10]]
    return [assets[rows].tolist() for rows in subsets]


def _kind(file: Survey, failure: Failure) -> tuple[SurveyedColumn, str] | None:
    """The column and the value that mark the failures in a log of many kinds of event."""
    if column := file.find(failure.name):
        states = column.profile.states or column.labels[1]
        return column, failure.state_of(Variable(column.name, states))
    for column in file.columns if not failure.value else ():
        if (at := Matcher(column.profile.states, state_key).find(failure.name)) is not None:
            return column, column.profile.states[at]
    return None


def event_name(file: Survey) -> str | None:
    words = [word for word in words_of(file.stem) if is_called(word, EVENTS) and word.isalpha()]
    return words[0].removesuffix("s").title() if words else None
