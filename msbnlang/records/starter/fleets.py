"""A starter spec for a register, logs of events and readings: a history, and a work list."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from msbnlang.diagnostics import InputError, listing, refuse, suggest, warn
from msbnlang.model.every import Every
from msbnlang.model.matching import Matcher, name_key, state_key
from msbnlang.model.spelling import quote, spell_name, spell_state
from msbnlang.model.variable import Variable
from msbnlang.records.discovery import Content
from msbnlang.records.selection import kept_rows
from msbnlang.records.starter.draft import Draft, Plan
from msbnlang.records.starter.failure import FAILING, Failure, failed_state
from msbnlang.records.starter.joining import joins, named_key, shared_asset
from msbnlang.records.starter.periods import first_period, period_for
from msbnlang.records.starter.registers import installed_column, keep_lasting
from msbnlang.records.starter.survey import Column, Survey, is_called, words_of
from msbnlang.records.starter.writing import comment, event
from msbnlang.records.states import FLAGS
from msbnlang.records.times import read_dates, read_times

_EVENTS = rf"{FAILING}|event|alarm|incident|repair|maint|work|order|error|stop"
_READINGS = r"reading|sensor|scada|sample|inspect|meas|telemetry|condition|round|weather|historian"
_KINDS = r"(type|kind|category|class|event|code|alarm|activity|action)$"
_KEY_HELP = "name the column that labels the asset in each file, as in `--key ID --key ASSET`"


@dataclass(eq=False)
class _Log:
    file: Survey
    time: Column
    asset: Column | None
    holds_readings: bool


def is_event_log(file: Survey, failure: Failure | None) -> bool:
    """Whether one file alone is a list of failures, with no column to say that a row is none."""
    if not failure or not file.time or _holds_readings(file, None):
        return False
    column = file.find(failure.name)
    is_flag = (
        column and failed_state(Variable("", column.profile.states)) and len(column.counts) < 3
    )
    is_misspelt = not column and not is_called(failure.name, _EVENTS)
    return not (is_flag or is_misspelt or failure.relation[:1] in ("<", ">")) and is_called(
        f"{file.stem} {column.name if column else ''}", _EVENTS
    )


def fleet_steps(files: Sequence[Survey], failure: Failure | None, keys: Sequence[str]) -> Plan:
    for key in (key for key in keys if not any(file.find(key) for file in files)):
        headers = [column.name for file in files for column in file.columns]
        raise refuse(f"no file has a column `{key}`", suggest(key, headers, "columns"))
    register, key_column, logs = _roles(files, keys)
    names = {"fitted", "next", "periods", "assets"}
    drafts = {log: _log_draft(log, names) for log in logs}
    main, name, state = _failure(drafts, failure)
    events = {name: main} if not main.holds_readings else {}
    for log in (log for log in logs if log is not main and not log.holds_readings):
        events[_unused(_event_name(log.file) or "Event", {*events, name})] = log
    made = {event: Variable(event, ("no", "yes")) for event in events}
    lines = []
    everything = list(drafts.values())
    if register and key_column:
        draft = Draft.of("assets", register)
        draft.options = replace(draft.options, group=key_column.name)
        installed = installed_column(register)
        draft.declare([key_column, installed])
        keep_lasting(draft, key_column, _failed_assets(main, drafts[main]))
        everything.insert(0, draft)
        lines += ["assets = assets", *_age(installed, draft, made)]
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
    _keep_names_apart(everything, made)
    every, horizon = _periods(main, logs, register, lines)
    return Plan(everything, _steps(lines, event(name, state), every, horizon), made)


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


def _roles(
    files: Sequence[Survey], keys: Sequence[str]
) -> tuple[Survey | None, Column | None, list[_Log]]:
    """The register and its key, if there is one, and the other files."""
    ways = {
        file: {log: joins(file, log, keys) for log in files if log is not file and log.time}
        for file in files
    }

    def fit(file: Survey) -> tuple[bool, float]:
        return not file.time, sum(found[0].score for found in ways[file].values() if found)

    register: Survey | None = max(files, key=fit)
    assert register is not None
    for file in (file for file in files if not file.time and file is not register):
        raise refuse(
            f"neither {register.title} nor {file.title} has a column of dates, as a log would",
            "give one register, a row an asset, and logs in which each row has its date",
            file.path,
        )
    best = [found[0] for found in ways[register].values() if found]
    if not best and not register.time:
        others = listing(file.path.name for file in files if file is not register)
        raise refuse(f"no column of {register.title} has the labels that {others} use", _KEY_HELP)
    key = max(best, key=lambda join: join.score).key if best else None
    register, logs = register if key else None, []
    for file in (file for file in files if file is not register):
        if register is None:
            asset = shared_asset(file, [other for other in files if other is not file], keys)
        else:
            found = [join for join in ways[register][file] if join.key is key]
            asset = found[0].column if found else named_key(file, keys)
            if len(found) > 1 and found[1].score > found[0].score - 0.25:
                warn(
                    f"`{found[0].column.name}` is taken for the asset in {file.title}, "
                    f"but `{found[1].column.name}` fits as well",
                    _KEY_HELP,
                )
        assert file.time
        logs.append(_Log(file, file.time, asset, _holds_readings(file, asset)))
        if register and not asset and not logs[-1].holds_readings:
            message = f"no column of {file.title} has the labels of {register.title}"
            raise refuse(message, _KEY_HELP, file.path)
    return register, key, logs


def _holds_readings(file: Survey, asset: Column | None) -> bool:
    """As against events, which come when they will."""
    assert file.time
    if file.options.tags or is_called(file.stem, _READINGS):
        return True
    if file.time.time_fault():
        return False
    times = file.time.times().astype(np.float64)
    assets = asset.labels[0] if asset else np.zeros(len(times))
    order = np.lexsort((times, assets))
    gaps = np.diff(times[order])[np.diff(assets[order]) == 0]
    gaps = gaps[gaps > 0]
    is_even = len(gaps) >= 5 and np.mean(np.abs(gaps / np.median(gaps) - 1) < 0.15) > 0.75
    others = [c for c in file.columns if c not in (file.time, asset)]
    return bool(is_even) and any(
        c.content in (Content.STATES, Content.MEASUREMENTS) for c in others
    )


def _log_draft(log: _Log, names: set[str]) -> Draft:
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
        draft.declare([log.time, log.asset])
    return draft


def _failure(drafts: dict[_Log, Draft], failure: Failure | None) -> tuple[_Log, str, str]:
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
                    failure.name if is_own_name else _event_name(log.file) or "Failure",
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
    name = failure.name if failure else _event_name(main.file) or "Failure"
    drafts[main].remarks.append(f"Every row counts as a failure, `{name}`.")
    for column in _kinds(main.file)[:1]:
        commonest = spell_state(column.labels[1][int(column.counts.argmax())])
        drafts[main].remarks += [
            f"`{column.name}` is one of {listing(column.profile.states)}. To count only some:",
            f"keep = {{{spell_name(column.name)}: [{commonest}]}}",
        ]
    return main, name, "yes"


def _kinds(file: Survey) -> list[Column]:
    return [c for c in file.columns if c.is_called(_KINDS) and len(c.profile.states) > 1]


def _failed_assets(log: _Log, draft: Draft) -> list[list[str]]:
    """Those of all the log's rows, of those that are kept, and of each kind."""
    if log.holds_readings or log.asset is None:
        return []
    assets = np.array([*log.asset.labels[1], ""], object)[log.asset.labels[0]]
    subsets = [np.ones(len(assets), np.bool_), kept_rows(log.asset.sheet, draft.options)]
    for column in _kinds(log.file)[:1]:
        subsets += [column.labels[0] == kind for kind in np.argsort(-column.counts)[:10]]
    return [assets[rows].tolist() for rows in subsets]


def _kind(file: Survey, failure: Failure) -> tuple[Column, str] | None:
    """The column and the value that mark the failures in a log of many kinds of event."""
    if column := file.find(failure.name):
        states = column.profile.states or column.labels[1]
        return column, failure.state_of(Variable(column.name, states))
    for column in file.columns if not failure.value else ():
        if (at := Matcher(column.profile.states, state_key).find(failure.name)) is not None:
            return column, column.profile.states[at]
    return None


def _event_name(file: Survey) -> str | None:
    words = [word for word in words_of(file.stem) if is_called(word, _EVENTS) and word.isalpha()]
    return words[0].removesuffix("s").title() if words else None


def _unused(name: str, taken: set[str]) -> str:
    return next(
        n for at in range(1, len(taken) + 2) if (n := name + str(at) * (at > 1)) not in taken
    )


def _age(installed: Column | None, register: Draft, made: dict[str, Variable]) -> list[str]:
    fault = installed.time_fault() if installed else None
    if installed and not fault:
        try:
            read_dates(installed.sheet, installed.at, register.options)
        except InputError as error:
            fault = error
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


def _keep_names_apart(drafts: list[Draft], made: dict[str, Variable]) -> None:
    """Each variable is read from one file, whatever the headers of the others."""
    taken = set(map(name_key, made))
    for draft in drafts:
        for name in [name for name in draft.variables if name_key(name) in taken]:
            draft.leave_out(name, "another file, or the history, has a variable of this name")
        taken.update(map(name_key, draft.variables))
    declared = [name for draft in drafts for name in draft.variables]
    for draft in drafts:
        if foreign := [n for n in declared if n not in draft.variables and draft.file.find(n)]:
            foreign += [name for name in made if draft.file.find(name)]
            draft.options = replace(draft.options, ignore=foreign)


def _periods(
    main: _Log, logs: list[_Log], register: Survey | None, lines: list[str]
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
