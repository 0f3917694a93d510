"""One side of a comparison."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from msbnlang import formats
from msbnlang.diagnostics import InputError
from msbnlang.files import extension
from msbnlang.language import syntax
from msbnlang.language.checker import read_declarations
from msbnlang.language.checker.program import Program
from msbnlang.language.checker.values import settings_of
from msbnlang.language.syntax import Token
from msbnlang.language.workspace import Workspace
from msbnlang.model.declarations import Declarations
from msbnlang.model.sectioning import Sectioning


@dataclass(frozen=True)
class WrittenStep:
    kind: str
    settings: Mapping[str, Any]


@dataclass(frozen=True)
class Version:
    declarations: Declarations = field(default_factory=Declarations)
    steps: Mapping[str, WrittenStep] = field(default_factory=dict)
    emits: frozenset[tuple[str, str]] = frozenset()
    sectioning: Sectioning = field(default_factory=Sectioning)
    """As declared. Derived hyperlinks are left out, since they hang on the order of subnets."""
    is_spec: bool = True


class UnreadableSpec(InputError):
    """Also tells which files the spec names, since fetching those may mend it."""

    inputs: tuple[Path, ...] = ()


def read_version(path: Path, workspace: Workspace | None = None) -> Version:
    """A spec's steps are taken as written, so the records that they name need not exist."""
    if extension(path) != "msbn":
        network = formats.read_network(path)
        return Version(Declarations(networks={network.name: network}), is_spec=False)
    program, declared = read_declarations(path, workspace or Workspace())
    steps = {str(step.name): _written(step, program) for step in program.each(syntax.Step)}
    if program.findings.errors:
        error = UnreadableSpec(*(d for d in program.diagnostics() if d.severity == "error"))
        error.inputs = tuple(program.inputs)
        raise error
    emits = frozenset(
        (str(name), str(format_name))
        for emit in program.each(syntax.Emit)
        for name in emit.names
        for format_name in emit.formats
    )
    sectioning = declared.declarations.sectioning
    items = [item for each in program.each(syntax.Hypertree) for item in each.body.items]
    if not any(isinstance(item, syntax.Hyperlinks) for item in items):
        sectioning = replace(sectioning, hyperlinks=())
    return Version(declared.declarations, steps, emits, sectioning)


def _written(step: syntax.Step, program: Program) -> WrittenStep:
    settings = settings_of(step.body.items, f"the settings of `{step.name}`", program.findings)
    source: dict[str, Token] = {} if step.path is None else {"source": step.path}
    return WrittenStep(str(step.keyword), source | settings)
