"""One side of a comparison."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from msbnlang import formats
from msbnlang.diagnostics import InputError
from msbnlang.files import extension
from msbnlang.language import syntax
from msbnlang.language.checker import read_declarations
from msbnlang.language.checker.planning import planned_step
from msbnlang.language.workspace import Workspace
from msbnlang.model.declarations import Declarations
from msbnlang.model.sectioning import Sectioning
from msbnlang.settings.step import PlannedStep


@dataclass(frozen=True)
class Version:
    declarations: Declarations = field(default_factory=Declarations)
    steps: Mapping[str, PlannedStep] = field(default_factory=dict)
    emits: frozenset[tuple[str, str]] = frozenset()
    sectioning: Sectioning = field(default_factory=Sectioning)
    """As declared. Derived hyperlinks are left out, since they hang on the order of subnets."""
    is_spec: bool = True
    folder: Path = Path()
    """The spec's own, from which paths are compared."""


class UnreadableSpec(InputError):
    """Also tells which files the spec names, since fetching those may mend it."""

    inputs: tuple[Path, ...] = ()


def read_version(path: Path, workspace: Workspace | None = None) -> Version:
    """A spec's steps are taken as written, so the records that they name need not exist."""
    if extension(path) != "msbn":
        network = formats.read_network(path)
        return Version(Declarations(networks={network.name: network}), is_spec=False)
    program, declared = read_declarations(path, workspace or Workspace())
    inputs = tuple(program.inputs)  # not the records, which the steps would add
    planned = [step for each in program.each(syntax.Step) if (step := planned_step(each, program))]
    steps = {str(step.name): step.among(planned) for step in planned}
    if program.reporter.errors:
        error = UnreadableSpec(*(d for d in program.diagnostics() if d.severity == "error"))
        error.inputs = inputs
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
    return Version(declared.declarations, steps, emits, sectioning, folder=path.parent)
