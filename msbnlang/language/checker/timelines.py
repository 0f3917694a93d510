"""`timeline`: how a written network goes from step to step, as a learned one remembers it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any

import numpy as np

from msbnlang.diagnostics import listing, refuse, warn
from msbnlang.language import syntax
from msbnlang.language.checker.program import Program
from msbnlang.language.checker.reporter import Reporter
from msbnlang.language.checker.values import settings_of
from msbnlang.model.declarations import Declarations
from msbnlang.model.gates import on_state
from msbnlang.model.network import Network
from msbnlang.model.text.matching import plain_number
from msbnlang.model.time.context import time_codes
from msbnlang.model.time.every import Every
from msbnlang.model.time.timeline import Timeline
from msbnlang.model.variable import Variable
from msbnlang.settings.kinds import Choice, ListOf, MapOf, Number, Text
from msbnlang.settings.references import NetworkReference, VariableName
from msbnlang.settings.step import PlannedStep, Setting, step

_VARIABLE = VariableName("network")
_CONTEXTS = MapOf(_VARIABLE, Choice(("asset", "season", "drift")))


def with_timelines(named: Mapping[str, Any], program: Program) -> dict[str, Any]:
    reporter, named, places = program.reporter, dict(named), dict[str, syntax.Token]()
    steps = {each.name for each in program.each(syntax.Step)}
    for written in program.each(syntax.Timeline):
        if written.path is not None:
            reporter.error(written.path, "`timeline` reads no file", "write its settings in braces")
        elif written.name in steps:
            help = "name a `network`: one that is learned has the timeline of its records"
            reporter.error(written.name, f"`{written.name}` is a step", help)
        elif reporter.declare(written.name, "timeline of", places):
            with reporter.catching(written.name):
                arguments = planned_timeline(written, reporter).bind(named, Declarations())
                if isinstance(arguments["network"], Network):
                    named[written.name] = timeline.function(**arguments)
    return named


def planned_timeline(written: syntax.Timeline, reporter: Reporter) -> PlannedStep:
    settings = settings_of(written.body.items, f"the timeline of `{written.name}`", reporter)
    return PlannedStep(written.name, timeline, {**settings, "network": written.name})


@step(result="network", summary=lambda _: ())
def timeline(
    network: Annotated[Network, Setting(NetworkReference(), "the name after `timeline`")],
    every: Annotated[str, Setting(Text(), 'the length of a step, such as "1 year"')] = "",
    fixed: Annotated[Sequence[str], Setting(ListOf(_VARIABLE), "what stays as it is")] = (),
    age: Annotated[str | None, Setting(_VARIABLE, "the age at a step's start")] = None,
    age_step: Annotated[
        float | None, Setting(Number(0), "how far it advances (default: `every`, in years)")
    ] = None,
    events: Annotated[Sequence[str], Setting(ListOf(_VARIABLE), "what a log turns on")] = (),
    counts: Annotated[
        Mapping[str, str] | None, Setting(MapOf(_VARIABLE, _VARIABLE), "the event that each counts")
    ] = None,
    oldest: Annotated[float | None, Setting(Number(0), "the greatest age on record")] = None,
    failed: Annotated[str | None, Setting(_VARIABLE, "the event that ends a life")] = None,
    context: Annotated[
        Mapping[str, Any] | None, Setting(_CONTEXTS, "what is adjusted for, and is no cause")
    ] = None,
    recorded: Annotated[
        Mapping[str, float] | None,
        Setting(MapOf(_VARIABLE, Number(0)), "the records behind each learned copy's table"),
    ] = None,
) -> Network:
    """What stays, what ages and what adds up from one step of a network to the next."""
    nodes = dict(network.nodes)
    for name, kind in (context or {}).items():
        nodes[name] = replace(nodes[name], variable=_as_context(nodes[name].variable, kind))
    for name, records in (recorded or {}).items():
        if not nodes[name].variable.lag or nodes[name].parents or nodes[name].table is None:
            raise refuse(f"`{name}` is no earlier copy with a table of one row", "leave it out")
        nodes[name] = replace(nodes[name], support=np.array([records]))
    network = replace(network, nodes=nodes)
    if not every:
        if fixed or age or events or counts or failed:
            raise refuse("`timeline` needs `every`", 'add the length of a step: `every = "1 year"`')
        return network
    if age_step is None:
        age_step = Every.of(plain_number(every) or every).age_step if age else 0.0
    found = Timeline(
        every, tuple(fixed), age, age_step, tuple(events), counts or {}, oldest, failed
    )
    _check(found, network)
    return replace(network, timeline=found)


def _as_context(variable: Variable, kind: Any) -> Variable:
    """A row's season and period come from its time, so they have the states that `learn` gives."""
    variable = replace(variable, context=kind)
    if kind == "season" and time_codes(variable, np.zeros(1, "M8[us]"))[0] < 0:
        help = "they are `{Jan, Feb, ...}` or `{Mon, Tue, ...}`; any other is an ordinary variable"
        raise refuse(f"the states of `{variable.name}` are not those of a calendar", help)
    if kind == "drift" and not all(state.startswith("from ") for state in variable.states):
        help = 'name each by its start, as in "from 2024-01-01"'
        raise refuse(f"the states of `{variable.name}` are not periods", help)
    return variable


def _check(found: Timeline, network: Network) -> None:
    variables, carried = network.variables, found.carried
    events = [*found.events, *found.counts.values(), *filter(None, [found.failed])]
    for name in (*carried, *events):
        if variables[name].lag:
            raise refuse(f"`{name}` is an earlier copy", f"write `{variables[name].plain_name}`")
        if carried.count(name) + (name in events) > 1:
            help = "a variable is fixed, the age, a count or an event"
            raise refuse(f"`{name}` has two parts in this timeline", help)
    for name in (name for name in carried if name not in found.fixed):
        if not (variables[name].takes_readings or variables[name].measured):
            help = "declare them, as in `{young, old} cuts [10]`"
            raise refuse(f"`{name}` advances by numbers, and has no `cuts`", help)
    for name in events:
        if len(variables[name].states) != 2 or not on_state(variables[name]):
            raise refuse(f"`{name}` is no event", "give it two states, such as `{no, yes}`")
    for name in carried:
        parents = (variables[parent] for parent in network.parents[name])
        if causes := [v.name for v in parents if v.name not in carried and not v.context]:
            message = (
                f"`{name}` is settled when a step begins, so {listing(causes)} cannot change it"
            )
            warn(message, "remove the arc, or take the variable out of the timeline")
