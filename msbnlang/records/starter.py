"""A first spec, written from a file of records."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from msbnlang.diagnostics import InputError, refuse
from msbnlang.model.matching import name_key, state_key
from msbnlang.model.spelling import quote, spell_name, spell_state
from msbnlang.model.table import Table
from msbnlang.model.validity import control_character
from msbnlang.model.variable import Variable
from msbnlang.records.cells import cleaned
from msbnlang.records.discovery import Content, declaration, examine, measured
from msbnlang.records.markers import marker_keys
from msbnlang.records.numbers import Numbers, is_number
from msbnlang.records.options import Options
from msbnlang.records.reading import COUNT_HEADERS, table_of
from msbnlang.records.roles import check_headers, header_name, is_used
from msbnlang.records.sheet import Sheet
from msbnlang.records.sources import open_sheet
from msbnlang.records.states import FLAGS
from msbnlang.records.strays import empty_rows, without_stray_rows
from msbnlang.records.times import read_times

_FAILURE = re.compile(r"trip|fail|fault|outage|breakdown|shutdown|defect")


@dataclass
class _Draft:
    variables: dict[str, Variable] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    settings: dict[str, str] = field(default_factory=dict)
    """Those of the `data` step that take one text."""
    missing: set[str] = field(default_factory=set)
    """The words found among measurements, and the seeming slips among states."""
    with_twins: set[str] = field(default_factory=set)
    """The variables with states that might be one value spelled in two ways."""


def starter_spec(data_path: Path, spec_path: Path) -> str:
    """The spec's text, to be saved at `spec_path`. Its records are read once, to be sure of it."""
    draft = _Draft()
    whole = _open(data_path, draft)
    sheet, _ = without_stray_rows(whole, Options())
    check_headers(sheet)
    sheet = sheet.take(~empty_rows(sheet))
    for column in range(len(sheet.headers)):
        if is_used(sheet, column):
            _place(sheet, column, draft)
    if not draft.variables:
        message = f"no column of {sheet.title} holds states or measurements"
        raise refuse(message, "it needs a header, and a row for each record", data_path)
    options = Options(
        draft.variables,
        missing=sorted(draft.missing),
        time=draft.settings.get("time"),
        count=draft.settings.get("count"),
    )
    path = Path(os.path.relpath(data_path.resolve(), spec_path.resolve().parent)).as_posix()
    return "\n\n".join(filter(None, _sections(draft, table_of(whole, options), path))) + "\n"


def _open(path: Path, draft: _Draft) -> Sheet:
    from msbnlang.records.workbook import SeveralSheets

    try:
        sheet = open_sheet(path, Options())
    except SeveralSheets as several:
        sheet = open_sheet(path, Options(sheet=several.largest))
    if sheet.name:
        draft.settings["sheet"] = sheet.name
    return sheet


def _place(sheet: Sheet, column: int, draft: _Draft) -> None:
    """Make the column a variable or a setting, or say why it is neither."""
    name, markers = header_name(sheet, column), marker_keys(())
    profile = examine(sheet, column)
    texts = sheet.columns[column].texts
    if (
        name_key(name) in COUNT_HEADERS
        and "count" not in draft.settings
        and all(map(is_number, texts))
    ):
        draft.settings["count"] = name
    elif any(map(control_character, (name, *profile.states, *profile.slips))):
        draft.left_out[name] = "it holds control characters"
    elif profile.content is Content.MEASUREMENTS:
        draft.variables[name] = measured(name, profile.cuts)
        words = texts[~Numbers.of(texts).valid]
        draft.missing |= {cleaned(w) for w in words if w.strip() and state_key(w) not in markers}
    elif profile.content is Content.STATES and len(profile.states) > 1:
        draft.variables[name] = Variable(name, profile.states)
        draft.missing.update(profile.slips)
        if profile.twins:
            draft.with_twins.add(name)
    elif profile.content is Content.DATES and "time" not in draft.settings:
        try:
            read_times(sheet, column, Options(), ranks=True)
            draft.settings["time"] = name
        except InputError as error:
            fault = error.diagnostics[0]
            draft.left_out[name] = f"not usable as `time` as it stands ({fault.message})"
    else:
        draft.left_out[name] = "it never varies" if profile.states else profile.content


def _sections(draft: _Draft, table: Table, path: str) -> list[str]:
    variables = list(draft.variables.values())
    measurements = [declaration(variable) for variable in variables if variable.cuts]
    return [
        _comment(f"A first model of {path}. Run it with `msbnc run`, then make it your own."),
        *_under(
            "The states that the records show. Add any that could occur but did not.",
            [declaration(v) for v in variables if not v.cuts and v.name not in draft.with_twins],
        ),
        *_under(
            "Some of these states are spelled nearly alike. If they are the same, list just one.",
            [declaration(variable) for variable in variables if variable.name in draft.with_twins],
        ),
        *_under(
            "Measurements, cut into about equal parts. Put your own limits in their place.",
            measurements,
        ),
        *_under(
            "Columns left out:",
            [_comment(f"- {name}: {why}") for name, why in draft.left_out.items()],
        ),
        _data_step(draft, table, path),
        _comment(
            "Records alone seldom tell cause from effect. Say what you know:", *_examples(variables)
        ),
        "learn fitted { data = log }",
        _assessment(variables),
        "emit fitted as svg, html, json",
    ]


def _under(heading: str, lines: list[str]) -> list[str]:
    return ["\n".join([_comment(heading), *lines])] if lines else []


def _comment(*lines: str) -> str:
    return "\n".join(
        f"# {' '.join(''.join(c if c.isprintable() else ' ' for c in line).split())}"
        for line in lines
    )


def _data_step(draft: _Draft, table: Table, path: str) -> str:
    assert table.audit
    lines = [f"{key} = {quote(value)}" for key, value in draft.settings.items()]
    if draft.missing:
        lines.append(
            _comment("Words that do not fit their column. Mend those that stand for a value.")
        )
        lines.append(f"missing = [{', '.join(map(quote, sorted(draft.missing)))}]")
    if ticks := table.audit.tick_sheets:
        lines.append(
            _comment('These hold only ticks and blanks. If a blank means unknown, put "?".')
        )
        blanks = ", ".join(f"{spell_name(name)}: {state}" for name, (_, state) in ticks.items())
        lines.append(f"blank = {{{blanks}}}")
    block = "\n".join([" {", *lines, "}"]) if lines else ""
    return f"{_comment(table.audit.overview() + '.')}\ndata log from {quote(path)}{block}"


def _examples(variables: list[Variable]) -> list[str]:
    first, last = spell_name(variables[0].name), spell_name(variables[-1].name)
    return [
        f"expert me {{ {first} -> {last} }}",
        f"constraints {{ tiers {{{first}}} < {{{last}}} }}",
    ]


def _assessment(variables: list[Variable]) -> str:
    def likeness(variable: Variable) -> tuple[bool, bool]:
        is_flag = state_key(variable.states[-1]) in FLAGS
        return is_flag and bool(_FAILURE.search(variable.name.lower())), is_flag

    failure = max(reversed(variables), key=likeness)
    event = f"{spell_name(failure.name)}: {spell_state(failure.states[-1])}"
    return _comment(
        "To rank what drives a failure, name it:",
        f"assess risk {{ network = fitted failure = {{{event}}} }}",
        "emit risk as html",
    )
