"""A starter spec for one table whose rows are observations: learn, and rank what drives failure."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from msbnlang.diagnostics import refuse
from msbnlang.model.text.spelling import spell_name
from msbnlang.records.starter.draft import Draft, Starter
from msbnlang.records.starter.failure import FAILING, Failure, failed_state
from msbnlang.records.starter.joining import named_key
from msbnlang.records.starter.survey import Survey, SurveyedColumn, asset_column, is_called
from msbnlang.records.starter.writing import comment, event
from msbnlang.records.values.discovery import Content


def snapshot_steps(file: Survey, failure: Failure | None, keys: Sequence[str]) -> Starter:
    draft, time = Draft.of("log", file), file.time
    if time and (fault := time.time_fault()):
        [diagnostic, *_] = fault.diagnostics
        draft.left_out[time.name] = f"not usable as `time`: {diagnostic.message}; {diagnostic.help}"
    elif time:
        draft.options = replace(draft.options, time=time.name)
    asset = named_key(file, [*keys, draft.options.group or ""]) or _asset(file, failure)
    draft.options = replace(draft.options, group=asset.name if asset else None)
    draft.declare([time, asset])
    if not draft.variables:
        message = f"no column of {file.title} holds states or measurements"
        raise refuse(message, "it needs a header, and a row for each record", file.path)
    name, state = failure.state_in(draft) if failure else _likeliest(draft)
    first = spell_name(next((other for other in draft.variables if other != name), name))
    knowledge = comment(
        "Records alone seldom tell cause from effect. Say what you know:",
        f"expert me {{ {first} -> {spell_name(name)} }}",
        f"constraints {{ tiers {{{first}}} < {{{spell_name(name)}}} }}",
    )
    lines = [
        f"assess risk {{ network = fitted failure = {event(name, state or 'high')} }}",
        "emit risk as html",
    ]
    if failure:
        ending = "\n".join(lines)
    elif state:
        ending = comment("To rank what drives a failure, name it:", *lines)
    else:
        ending = comment(
            "To rank what drives a failure, give a measurement its limit, and name it:",
            f"var {spell_name(name)}: {{normal, high}} cuts [LIMIT]",
            *lines,
        )
    steps = [knowledge, "learn fitted { data = log }", ending, "emit fitted as svg, html, json"]
    return Starter([draft], steps)


def _asset(file: Survey, failure: Failure | None) -> SurveyedColumn | None:
    """It must hold tags or very many labels, or tell apart the rows of one time."""
    asset = asset_column(file)
    if asset is None or (failure and file.find(failure.name) is asset):
        return None
    are_tags = file.time and all(re.search(r"[^\W\d].*[0-9]", label) for label in asset.labels[1])
    # Whole numbers under `Motor` may be its current, but under `Equipment` they are labels.
    are_numbers = asset.content is Content.MEASUREMENTS and asset.is_called(
        r"(asset|equipment|machine|unit)$"
    )
    is_asset = (
        asset.content is Content.IDENTIFIERS or are_tags or are_numbers or _splits(file, asset)
    )
    return asset if is_asset else None


def _splits(file: Survey, asset: SurveyedColumn) -> bool:
    if file.time is None or file.time.counts.mean() < 1.5:
        return False
    pairs = file.time.labels[0].astype(np.int64) * (len(asset.counts) + 1) + asset.labels[0]
    return len(np.unique(pairs)) > 0.9 * len(file)


def _likeliest(draft: Draft) -> tuple[str, str | None]:
    def likeness(name: str) -> tuple[bool, ...]:
        is_flag = failed_state(draft.variables[name]) is not None
        return is_flag and is_called(name, FAILING), is_flag, bool(draft.variables[name].states)

    variable = draft.variables[max(reversed(draft.variables), key=likeness)]
    return variable.name, failed_state(variable) or next(reversed(variable.states), None)
