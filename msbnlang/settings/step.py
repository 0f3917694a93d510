"""A step: a plain function whose signature declares its settings.

Checking, "did you mean", editor completion and the reference page all come from that signature.
"""

from __future__ import annotations

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import NoneType, UnionType
from typing import Any, Generic, TypeVar, Union, get_args, get_origin

from msbnlang.diagnostics import Diagnostic, InputError, Word, refuse, span_of, suggest
from msbnlang.model.declarations import Declarations
from msbnlang.model.handmade import checked, vouched
from msbnlang.model.network import Network
from msbnlang.model.variable import Variable
from msbnlang.settings.kinds import Kind, Scope
from msbnlang.settings.references import Outline, started

R = TypeVar("R")
Arguments = Mapping[str, Any]
Implication = Callable[[str, Sequence["PlannedStep"]], Any]
"""From a step's name and all the spec's steps, a value as it would be written, or None."""
REQUIRED: Any = inspect.Parameter.empty


@dataclass(frozen=True)
class Setting:
    """Annotates a parameter: `rows: Annotated[int, Setting(Integer(1), "how many")] = 1000`."""

    kind: Kind | None
    """None for a parameter that a spec cannot write, and that is passed on unchecked."""
    help: str
    declared: Callable[[Declarations], Any] | None = None
    """Its default inside a spec, drawn from the declarations."""
    implied: Implication | None = None
    """Its default inside a spec, drawn from the other steps. One that does not fit is ignored."""
    default: Any = REQUIRED
    """Filled in from the signature."""


class Step(Generic[R]):
    def __init__(
        self,
        function: Callable[..., R],
        result: str,
        summary: Callable[[R], Iterable[str]],
        check: Callable[[Arguments], None] | None,
        outline: Callable[[Arguments], Outline] | None,
    ) -> None:
        functools.update_wrapper(self, function)
        self.name, self.function, self.result = function.__name__, function, result
        self.summary, self._check, self._outline = summary, check, outline
        self._signature = inspect.signature(function, eval_str=True)
        self.settings: Mapping[str, Setting] = {
            name: replace(parameter.annotation.__metadata__[0], default=parameter.default)
            for name, parameter in self._signature.parameters.items()
        }

    def __call__(self, *inputs: Any, **settings: Any) -> R:
        positional = self._signature.bind_partial(*inputs).arguments
        given = {key: checked(value) for key, value in dict(**positional, **settings).items()}
        for key, value in given.items():
            if key in self.settings and not self.settings[key].kind and value is not None:
                _check_type(key, value, self._signature.parameters[key].annotation.__origin__)
        arguments = self.bind(given)
        networks = {key: started(v) for key, v in arguments.items() if isinstance(v, Network)}
        return vouched(self.function(**arguments | networks))

    def bind(
        self,
        written: Arguments,
        named: Mapping[str, Any] | None = None,
        declarations: Declarations | None = None,
        implied: Arguments | None = None,
    ) -> dict[str, Any]:
        """Every argument, checked and with defaults filled in, or one error with all the faults.

        Checking a spec, running it and calling from Python all pass through here.
        """
        keys = {key: key for key in written}
        known = [name for name, s in self.settings.items() if s.kind or declarations is None]
        faults = [
            Diagnostic(
                f"`{self.name}` has no setting `{key}`",
                suggest(key, known, "settings"),
                span_of(key),
            )
            for key in written
            if key not in known
        ]
        arguments: dict[str, Any] = {}
        scope = Scope(named or {}, arguments)
        for name, setting in self.settings.items():
            if implied and name in implied and setting.kind:
                with contextlib.suppress(InputError):
                    arguments[name] = setting.kind.convert(implied[name], scope)
                    continue
            try:
                value = written.get(name) if name in known else None
                arguments[name] = self._argument(name, setting, value, scope, declarations)
            except InputError as error:
                faults += [_about(name, fault, keys.get(name)) for fault in error.diagnostics]
        if faults:
            raise InputError(*faults)
        if self._check:
            self._check(arguments)
        return arguments

    def outline(self, arguments: Arguments) -> Outline:
        return self._outline(arguments) if self._outline else Outline(self.result)

    def _argument(
        self, name: str, setting: Setting, value: Any, scope: Scope, spec: Declarations | None
    ) -> Any:
        if value is None and spec is not None and setting.declared:
            return setting.declared(spec)
        if value is None and setting.default is REQUIRED:
            raise refuse(f"`{self.name}` needs `{name}`", f"add `{name} = ...`: {setting.help}")
        value = setting.default if value is None else value
        return setting.kind.convert(value, scope) if setting.kind and value is not None else value


@dataclass(frozen=True)
class PlannedStep:
    """A step as a spec writes it."""

    name: Word
    step: Step[Any]
    settings: Arguments
    """As written. The path after `from` is the setting `source`."""
    implied: Arguments = field(default_factory=dict)
    """What the other steps imply for the settings that are not written."""

    def among(self, steps: Sequence[PlannedStep]) -> PlannedStep:
        implied = {
            name: value
            for name, setting in self.step.settings.items()
            if setting.implied and name not in self.settings
            if (value := setting.implied(self.name, steps)) is not None
        }
        return replace(self, implied=implied)

    def references(self) -> list[Word]:
        """The names that must be computed before this step."""
        kinds = {name: setting.kind for name, setting in self.step.settings.items() if setting.kind}
        values = {**self.implied, **self.settings}
        return [n for key in values if key in kinds for n in kinds[key].references(values[key])]

    def bind(self, named: Mapping[str, Any], declarations: Declarations) -> dict[str, Any]:
        return self.step.bind(self.settings, named, declarations, self.implied)


def _check_type(key: str, value: Any, annotation: Any) -> None:
    """For a setting that has no kind to check it."""
    options = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else [annotation]
    classes = tuple(get_origin(option) or option for option in options)
    if Any in classes:
        return
    # Text is a sequence too, but never of what a setting wants.
    if not (str in classes if isinstance(value, str) else isinstance(value, classes)):
        expected = " or ".join(f"`{each.__name__}`" for each in classes if each is not NoneType)
        raise refuse(f"{key}: expected {expected}, but found {type(value).__name__}")


def _about(setting: str, fault: Diagnostic, key: str | None) -> Diagnostic:
    """With no source line to show which setting is meant, the message says so."""
    if key is not None and not isinstance(key, Word) and fault.span is None:
        return replace(fault, message=f"{setting}: {fault.message}")
    return fault.placed(span_of(key))


def step(
    *,
    result: str,
    summary: Callable[[R], Iterable[str]],
    check: Callable[[Arguments], None] | None = None,
    outline: Callable[[Arguments], Outline] | None = None,
) -> Callable[[Callable[..., R]], Step[R]]:
    """Make a function a step.

    `result` is the kind of what it returns, and `summary` gives the lines that a run prints of it.
    `check` refuses settings that do not go together, and `outline` says what is known of the
    result beforehand. Both run at check time too, when an input may be only an `Outline`.
    """
    return lambda function: Step(function, result, summary, check, outline)


def same_variables(kind: str, setting: str) -> Callable[[Arguments], Outline]:
    """The outline of a result that has the variables of one of the step's inputs."""

    def outline(arguments: Arguments) -> Outline:
        variables: Mapping[str, Variable] | None = arguments[setting].variables
        return Outline(kind, variables)

    return outline
