"""A starter spec for a register, logs of events and readings: a history, and a work list."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from msbnlang.diagnostics import InputError, refuse, suggest, warn
from msbnlang.model.text.matching import name_key, state_key
from msbnlang.model.text.spelling import quote, spell_name
from msbnlang.model.time.every import Every
from msbnlang.model.variable import Variable
from msbnlang.records.starter.draft import Draft, Starter
from msbnlang.records.starter.events import event_name, failed_assets, failure_in
from msbnlang.records.starter.failure import Failure
from msbnlang.records.starter.logs import TimedFile, register_and_logs
from msbnlang.records.starter.periods import first_period, period_for
from msbnlang.records.starter.registers import installed_column, keep_lasting, retired_column
from msbnlang.records.starter.survey import Survey, SurveyedColumn, words_of
from msbnlang.records.starter.writing import comment, event
from msbnlang.records.values.times import read_times


def fleet_steps(files: Sequence[Survey], failure: Failure | None, keys: Sequence[str]) -> Starter:
    for key in (key for key in keys if not any(file.find(key) for file in files)):
        headers = [column.name for file in files for column in file.columns]
        raise refuse(f"no file has a column `{key}`", suggest(key, headers, "columns"))
    register, key_column, logs = register_and_logs(files, keys)
    names = {"fitted", "next", "periods", "assets"}
    drafts = {log: _log_draft(log, names) for log in logs}
    main, name, state = failure_in(drafts, failure)
    events = {name: main} if not main.holds_readings else {}
    for log in (log for log in logs if log is not main and not log.holds_readings):
        if log.file.whole.headers == main.file.whole.headers:
            warn(
                f"{log.file.title} has the columns of {main.file.title}, but is taken for another "
                "kind of event",
                "if they are parts of one log, put their rows in one file",
            )
        events[_unused(event_name(log.file) or "Event", {*events, name})] = log
    made = {event: Variable(event, ("no", "yes")) for event in events}
    lines = []
    everything = list(drafts.values())
    if register and key_column:
        draft = Draft.of("assets", register)
        draft.options = replace(draft.options, group=key_column.name)
        installed, retired = installed_column(register), retired_column(register)
        draft.declare([key_column, installed, retired])
        keep_lasting(draft, key_column, failed_assets(main, drafts[main]))
        everything.insert(0, draft)
        lines += ["assets = assets", *_age(installed, draft, made)]
        lines += [f"retired = {spell_name(retired.name)}"] if retired else []
    if events:
        logged = (f"{spell_name(event)}: {drafts[log].name}" for event, log in events.items())
        lines.append(f"events = {{{', '.join(logged)}}}")
    if name in events:
        made["Earlier"] = Variable("Earlier", (), measured=True)
        lines.append(f"counts = {{Earlier: {spell_name(name)}}}")
    if read := [drafts[log].name for log in logs if log.holds_readings]:
        lines.append(f"readings = [{', '.join(read)}]")
    if main.holds_readings:
        is_last = drafts[main].variables[name].states[-1] == state
        lines.append(f"reduce = {{{spell_name(name)}: {'maximum' if is_last else 'minimum'}}}")
    _share_variables([drafts[log] for log in logs if log.holds_readings])
    _keep_names_apart(everything, made)
    every, horizon = _periods(main, logs, register, lines)
    return Starter(everything, _steps(lines, event(name, state), every, horizon), made)


def _steps(history: list[str], failure: str, every: Every, horizon: int) -> list[str]:
    return [
        comment("A row for each asset and period.")
        + "\n".join(["\nhistory periods {", *history, "}"]),
        "learn fitted { data = periods }",
        comment(
            f"The work list: each asset's chance of failing in {horizon} steps of {every.words}."
        )
        + "\nforecast next {\nnetwork = fitted\nhistory = periods\n"
        f"failure = {failure}\nsteps = {horizon}\n}}",
        "emit next as html, csv, json\nemit fitted as svg, json",
    ]


def _log_draft(log: TimedFile, names: set[str]) -> Draft:
    word = "".join(filter(str.isalpha, (words_of(log.file.stem) or [""])[-1]))
    name = _unused(word if word.isascii() and len(word) > 2 and word != "data" else "log", names)
    names.add(name)
    draft = Draft.of(name, log.file)
    group = log.asset.name if log.asset else draft.options.group
    draft.options = replace(draft.options, time=log.time.name, group=group)
    if fault := log.time.time_fault():
        raise fault
    try:
        read_times(log.time.sheet, log.time.at, draft.options)
    except InputError:
        draft.remarks.append("Say how to read 01/02/24: `dates = day_first` or `month_first`.")
        warn(f"the dates of {log.file.title} can be read in two ways", draft.remarks[-1])
    if log.holds_readings:
        draft.declare([log.time, log.file.find(group or "")])
    return draft


def _unused(name: str, taken: set[str]) -> str:
    return next(
        n for at in range(1, len(taken) + 2) if (n := name + str(at) * (at > 1)) not in taken
    )


def _age(installed: SurveyedColumn | None, register: Draft, made: dict[str, Variable]) -> list[str]:
    fault = installed.date_fault() if installed else None
    if installed and not fault:
        made["Age"] = Variable("Age", (), measured=True)
        return [f"installed = {spell_name(installed.name)}", "age = Age"]
    problem = f"{fault.diagnostics[0].message}; {fault.diagnostics[0].help}" if fault else ""
    warn(
        f"{register.file.title} gives no age: {problem or 'no column says when each was installed'}"
    )
    return [
        comment(
            *([f"{problem}."] if problem else []),
            "To learn from age, declare `var Age: measured` and name the register's dates:",
            f"installed = {spell_name(installed.name) if installed else 'COLUMN'} age = Age",
        )
    ]


def _share_variables(readings: list[Draft]) -> None:
    """Tables of readings with one header, such as a file for each year, record one variable."""
    for name in {name for draft in readings for name in draft.variables}:
        holders = [draft for draft in readings if name in draft.variables]
        found = [draft.variables[name] for draft in holders]
        shared = next((v for v in found if v.cuts), None) or next(
            (v for v in found if v.measured), None
        )
        states = {state_key(state): state for variable in found for state in variable.states}
        shared = shared or Variable(name, tuple(states.values()))
        for draft in holders:
            draft.variables[name] = shared


def _keep_names_apart(drafts: list[Draft], made: dict[str, Variable]) -> None:
    """A variable is not filled from a column that only has its name."""
    taken = {name_key(name): variable for name, variable in made.items()}
    for draft in drafts:
        for name, variable in list(draft.variables.items()):
            if taken.setdefault(name_key(name), variable) is not variable:
                draft.leave_out(name, "another file, or the history, has a variable of this name")
    declared = [name for draft in drafts for name in draft.variables]
    for draft in drafts:
        if foreign := [n for n in declared if n not in draft.variables and draft.file.find(n)]:
            foreign += [name for name in made if draft.file.find(name)]
            draft.options = replace(draft.options, ignore=foreign)


def _periods(
    main: TimedFile, logs: list[TimedFile], register: Survey | None, lines: list[str]
) -> tuple[Every, int]:
    """Add `every` and `start` to the history. Also how many steps to look ahead."""
    times = main.time.times()
    assets = len(register) if register else len(main.asset.counts) if main.asset else 1
    readings = [log.time.times() for log in logs if log.holds_readings]
    every, horizon = period_for(times, readings, assets)
    lines.append(f"every = {quote(every.words) if every.is_dated else every.words}")
    if not main.holds_readings and (start := first_period(times)):
        lines += [
            comment("The log is too thin before this to have been kept."),
            f'start = "{start}"',
        ]
    return every, horizon
