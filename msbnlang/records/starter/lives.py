"""A starter spec for life data: how long each unit has run, and whether it ended in failure."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from msbnlang.model.text.matching import name_key, state_key
from msbnlang.model.text.spelling import spell_name
from msbnlang.model.time.every import Every
from msbnlang.model.variable import Variable
from msbnlang.records.starter.draft import Draft, Starter
from msbnlang.records.starter.failure import Failure, failed_state
from msbnlang.records.starter.survey import Survey, SurveyedColumn, asset_column
from msbnlang.records.starter.writing import comment
from msbnlang.records.values.cells import YES_AND_NO
from msbnlang.records.values.discovery import Content

_LIFE = (
    r"(hours|hrs|life|lifetime|runtime|time|ttf|cycles|age|days|months|years"
    r"|km|miles|mileage|distance)\b"
)
_ENDING = r"(status|state|fail(ed|ure)?|event|censor\w*|suspen\w*|outcome|dead|broken?)$"
_CENSORED = r"censor|suspen|running|surviv"
_MOST_COLUMNS = 12
"""A table with more is likelier a log of conditions, one of which is a running time."""


def life_steps(file: Survey, failure: Failure | None) -> Starter | None:
    """None unless the file plainly holds lives."""
    lives = [column for column in file.columns if _holds_lives(column)]
    endings = [c for c in file.columns if len(c.profile.states) == 2 and c.is_called(_ENDING)]
    if failure:
        endings = [column for column in endings if column is failure.column_in(file)]
    asset = asset_column(file)
    is_log = file.time or (asset and asset.content is Content.IDENTIFIERS)
    if not lives or not endings or is_log or len(file.columns) > _MOST_COLUMNS:
        return None
    life, ending = min(lives, key=lambda column: column.is_called("age")), endings[0]
    states = ending.profile.states
    failed = _failed_state(ending, failure)
    key = next((c for c in file.columns if c.content is Content.IDENTIFIERS and c.is_unique), None)
    key = key if key and key is not life and key.filled_share == 1 else None

    draft = Draft.of("units", file)
    meanings = {state: "yes" if state == failed else "no" for state in states}
    is_plain = tuple(map(state_key, sorted(states, key=meanings.__getitem__))) in YES_AND_NO
    draft.options = replace(
        draft.options,
        group=key.name if key else None,
        columns={} if name_key(ending.name) == "failed" else {"Failed": ending.name},
        recode={} if is_plain else {"Failed": meanings},
    )
    draft.declare([life, ending, key, *lives])
    draft.left_out |= {c.name: "it grows with the life" for c in lives if c is not life}
    for name in [name for name in draft.variables if name_key(name) in ("failed", "age")]:
        draft.leave_out(name, "the history makes a variable of this name")
    draft.variables["Failed"] = Variable("Failed", ("no", "yes"))
    longest = float(np.nanmax(life.numbers))
    every = Every.suiting(np.float64(longest))
    steps = [
        comment(
            f"Read as life data: `{life.name}` is each unit's time in service, and `{ending.name}`",
            f"is `{failed}` if it ended in failure. The others had not failed yet.",
        )
        + f"\nhistory ages {{\nassets = units\nlife = {spell_name(life.name)}\nfailed = Failed\n"
        f"age = Age\nevery = {every.words}\n}}",
        "learn fitted { data = ages }",
        comment("The chance that a new unit has failed, by each age on record.")
        + "\nforecast new {\nnetwork = fitted\nfailure = {Failed: yes}\ngiven = {Age: 0}\n"
        f"steps = {max(int(longest / every.length), 1)}\n}}",
        "emit new as html, csv, json\nemit fitted as svg, json",
    ]
    return Starter([draft], steps, {"Age": Variable("Age", (), measured=True)})


def _holds_lives(column: SurveyedColumn) -> bool:
    is_number = np.mean(column.numbers >= 0) > 0.9 and len(column.counts) > 2
    return bool(is_number) and column.is_called(_LIFE) and not column.is_called("per|of day")


def _failed_state(ending: SurveyedColumn, failure: Failure | None) -> str:
    variable = Variable(ending.name, ending.profile.states)
    if failure and failure.value:
        return failure.state_of(variable)
    keys = {state_key(state): state for state in variable.states}
    if "f" in keys and "t" not in keys:
        return keys["f"]
    state = failed_state(variable)
    if state is None:
        return Failure(ending.name).state_of(variable)
    is_reversed = ending.is_called(_CENSORED) and tuple(keys) in YES_AND_NO
    return variable.states[0] if is_reversed else state
