"""The text of a starter spec."""

from __future__ import annotations

import os
import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from msbnlang.diagnostics import listing
from msbnlang.model.text.matching import plain_number
from msbnlang.model.text.spelling import quote, spell_name, spell_state
from msbnlang.model.variable import Variable
from msbnlang.records.reading import table_of
from msbnlang.records.starter.draft import Draft, Starter
from msbnlang.records.values.discovery import declaration


def spec_text(plan: Starter, spec_path: Path) -> str:
    variables = plan.made | {n: v for draft in plan.drafts for n, v in draft.variables.items()}
    twins = set().union(*(draft.with_twins for draft in plan.drafts))
    read = [variable for name, variable in variables.items() if name not in plan.made]
    files = listing(draft.file.path.name for draft in plan.drafts)
    sections = [
        comment(f"A first model of {files}. Run it with `msbnc run`, then make it your own."),
        _declared("What the history makes.", plan.made.values()),
        _declared(
            "The states that the records show. Add any that could occur but did not.",
            (v for v in read if not v.takes_readings and v.name not in twins),
        ),
        _declared(
            "Some of these states are spelled nearly alike. If they are the same, list just one.",
            (v for v in read if not v.takes_readings and v.name in twins),
        ),
        _declared(
            "Measurements. Their cuts are learned, unless you write `{normal, high} cuts [70]`.",
            (variable for variable in read if variable.takes_readings),
        ),
        *(_data_step(draft, spec_path) for draft in plan.drafts),
        *plan.steps,
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def comment(*lines: str) -> str:
    printable = (" ".join("".join(c if c.isprintable() else " " for c in s).split()) for s in lines)
    wrapped = (textwrap.wrap(line, 96, subsequent_indent="  ") for line in printable)
    return "\n".join(f"# {part}" for parts in wrapped for part in parts)


def event(name: str, state: str) -> str:
    return f"{{{spell_name(name)}: {spell_state(state)}}}"


def _declared(heading: str, variables: Iterable[Variable]) -> str:
    lines = [declaration(variable) for variable in variables]
    return "\n".join([comment(heading), *lines]) if lines else ""


def _data_step(draft: Draft, spec_path: Path) -> str:
    # A log of events has no variable, and none is to be found in it.
    variables = draft.variables or {"": Variable("", (), hidden=True)}
    options = replace(draft.options, variables=variables, missing_in=draft.missing)
    audit = table_of(draft.file.whole, options).audit
    assert audit
    named = ("sheet", "group", "time", "count", "tags", "values")
    lines = [f"{key} = {quote(text)}" for key in named if (text := getattr(options, key))]
    if options.encoding != "utf-8":
        lines.append(f"encoding = {quote(options.encoding)}")
    if options.header:
        lines.append(comment("The file seems to have no header, so these name its columns."))
    lists = {"header": options.header, "ignore": options.ignore}
    lines += [
        f"{key} = [{', '.join(map(spell_name, names))}]" for key, names in lists.items() if names
    ]
    maps = {"columns": options.columns, "keep": options.keep, "recode": options.recode}
    lines += [f"{key} = {_written(mapping)}" for key, mapping in maps.items() if mapping]
    if draft.missing:
        lines.append(comment("Words and codes that do not fit. Mend any that stand for a value."))
        lines.append(f"missing = {_written(_missing(draft))}")
    if ticks := audit.tick_sheets:
        lines.append(
            comment('These hold only ticks and blanks. If a blank means unknown, put "?".')
        )
        blanks = ", ".join(f"{spell_name(name)}: {state}" for name, (_, state) in ticks.items())
        lines.append(f"blank = {{{blanks}}}")
    lines += [comment(*draft.remarks)] if draft.remarks else []
    block = "\n".join([" {", *lines, "}"]) if lines else ""
    by_reason: dict[str, list[str]] = {}
    for name, reason in draft.left_out.items():
        by_reason.setdefault(reason, []).append(name)
    left_out = [f"- {', '.join(names)}: {reason}" for reason, names in by_reason.items()]
    heading = comment(f"{audit.overview()}.{' Columns left out:' * bool(left_out)}", *left_out)
    return (
        f"{heading}\ndata {draft.name} from {quote(_relative(draft.file.path, spec_path))}{block}"
    )


def _missing(draft: Draft) -> object:
    """One list, unless what is a code in one column may be a reading in another."""
    texts = sorted(set().union(*draft.missing.values()))
    for column in (column for column in draft.file.columns if column.name in draft.variables):
        foreign = {*texts} - {*draft.missing.get(column.name, ())}
        numbers = [number for text in foreign if (number := plain_number(text)) is not None]
        if numbers and np.isin(column.numbers, numbers).any():
            return draft.missing
    return texts


def _written(value: object) -> str:
    if isinstance(value, Mapping):
        entries = (f"{spell_name(key)}: {_written(item)}" for key, item in value.items())
        return f"{{{', '.join(entries)}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_written, value))}]"
    text = str(value)
    return (
        spell_state(text)
        if text in ("no", "yes") or plain_number(text) is not None
        else quote(text)
    )


def _relative(path: Path, spec_path: Path) -> str:
    try:
        return Path(os.path.relpath(path.resolve(), spec_path.resolve().parent)).as_posix()
    except ValueError:
        # Windows has no path from one drive to another.
        return path.resolve().as_posix()
