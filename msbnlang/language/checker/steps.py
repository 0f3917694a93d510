"""Steps: put in dependency order, and each bound to outlines of what it will be given."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from msbnlang.diagnostics import Diagnostic, InputError
from msbnlang.language import syntax
from msbnlang.language.checker.arcs import cycles
from msbnlang.language.checker.declarations import Declared
from msbnlang.language.checker.planning import planned_step
from msbnlang.language.checker.program import Program
from msbnlang.language.checker.reporter import Reporter, show_cycle
from msbnlang.language.checker.values import words_in
from msbnlang.settings.references import Outline
from msbnlang.settings.step import PlannedStep

# Each fault looks through every name for a near one.
_MOST_FAULTY_STEPS = 100


@dataclass
class CheckedSteps:
    named: dict[str, Any]
    """The declared networks and experts, and an outline of each step's result."""
    steps: list[PlannedStep] = field(default_factory=list)


def check_steps(program: Program, declared: Declared) -> CheckedSteps:
    reporter, plan = program.reporter, CheckedSteps(dict(declared.named))
    written = {
        str(each.name): (each, planned)
        for each in program.each(syntax.Step)
        if (planned := planned_step(each, program)) and declared.places.get(each.name) is each.name
    }
    every = [planned for _, planned in written.values()]
    written = {name: (each, planned.among(every)) for name, (each, planned) in written.items()}
    plan.named |= {name: Outline(planned.step.result) for name, (_, planned) in written.items()}
    uses = {
        name: [used for used in planned.references() if used in written]
        for name, (_, planned) in written.items()
    }
    _report_cycles(uses, reporter)
    faulty = 0
    for name in _in_order(uses):
        statement, planned = written[name]
        if faulty == _MOST_FAULTY_STEPS:
            reporter.error(statement.name, "too many faulty steps to go on", "mend those first")
            break
        plan.steps.append(planned)
        with reporter.catching(statement.name):
            try:
                arguments = planned.bind(plan.named, declared.declarations)
                plan.named[name] = planned.step.outline(arguments)
            except InputError as error:
                faulty += 1
                raise InputError(*_own_faults(error, statement, planned, reporter)) from None
    return plan


def _own_faults(
    error: InputError, written: syntax.Step, planned: PlannedStep, reporter: Reporter
) -> Iterator[Diagnostic]:
    """Leave out what only follows from an error that is already reported."""
    excused = {word.span for word in words_in(planned.settings) if reporter.excuses(word)}
    for fault in error.diagnostics:
        if fault.span is None and (written.body.broken or reporter.incomplete):
            continue
        if fault.message.endswith("needs `source`"):
            usage = f'{planned.step.name} {written.name.spelling} from "path"'
            fault = Diagnostic(f"`{planned.step.name}` needs a file", f"write `{usage}`")
        if fault.span not in excused or not (
            written.body.broken or fault.message.startswith("unknown")
        ):
            yield fault


def _report_cycles(uses: dict[str, list[Any]], reporter: Reporter) -> None:
    places = {(name, str(used)): used for name, names in uses.items() for used in names}
    for cycle in cycles(places):
        message = f"these steps need each other in a cycle: {show_cycle(cycle)}"
        related = [(places[arc], f"`{arc[0]}` needs `{arc[1]}`") for arc in cycle[1:5]]
        reporter.error(places[cycle[0]], message, "give one of them another input", related)


def _in_order(uses: dict[str, list[Any]]) -> Iterator[str]:
    """As written, except that each step follows those that it uses. A cycle's steps come last."""
    names = list(uses)
    waiting = {name: set(used) for name, used in uses.items()}
    users: dict[str, list[int]] = {}
    for position, name in enumerate(names):
        for used in waiting[name]:
            users.setdefault(used, []).append(position)
    ready = [position for position, name in enumerate(names) if not waiting[name]]
    while ready:
        yield (name := names[heapq.heappop(ready)])
        for position in users.get(name, ()):
            waiting[names[position]].remove(name)
            if not waiting[names[position]]:
                heapq.heappush(ready, position)
    yield from (name for name in names if waiting[name])
