"""Computing a spec's steps in dependency order."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from msbnlang.diagnostics import InputError, Span, pass_on, recording_warnings
from msbnlang.language.spec import Spec
from msbnlang.model.handmade import vouched
from msbnlang.model.network import Network
from msbnlang.model.run import Run
from msbnlang.settings.references import started
from msbnlang.settings.step import Arguments, PlannedStep

Perform = Callable[[PlannedStep, Arguments], Any]


def require_valid(spec: Spec) -> Spec:
    """Raise the spec's errors, or pass on its warnings."""
    if any(diagnostic.severity == "error" for diagnostic in spec.diagnostics):
        raise InputError(*spec.diagnostics)
    pass_on(spec.diagnostics)
    return spec


def perform_step(planned: PlannedStep, arguments: Arguments) -> Any:
    result = planned.step.function(**arguments)
    return replace(result, name=str(planned.name)) if isinstance(result, Network) else result


def compute(spec: Spec, perform: Perform = perform_step) -> Run:
    declarations = spec.declarations
    results: dict[str, Any] = {}
    for name, network in declarations.networks.items():
        with pointing_at(spec.places[name].span):
            results[name] = vouched(started(network))
    named: dict[str, Any] = {**declarations.experts, **results}
    arguments: dict[str, Arguments] = {}
    for planned in spec.steps:
        name = str(planned.name)
        with pointing_at(planned.name.span):
            arguments[name] = planned.bind(named, declarations)
            results[name] = named[name] = vouched(perform(planned, arguments[name]))
    return Run(results, arguments, declarations, spec.inputs)


@contextmanager
def pointing_at(span: Span) -> Iterator[None]:
    """Engines know nothing of syntax: give their errors and warnings the step's place."""
    try:
        with recording_warnings() as caught:
            yield
    except InputError as error:
        raise error.placed(span) from None
    finally:
        pass_on([diagnostic.placed(span) for diagnostic in caught])
