"""One written step, matched to its kind."""

from __future__ import annotations

from msbnlang.diagnostics import InputError
from msbnlang.language import syntax
from msbnlang.language.checker.program import Program
from msbnlang.language.checker.values import settings_of
from msbnlang.language.parsing.explain import unknown_statement
from msbnlang.language.syntax import Token, make_token
from msbnlang.language.workspace import Workspace, named_path
from msbnlang.model.declarations import Declarations
from msbnlang.model.variable import Variable
from msbnlang.settings.kinds import File
from msbnlang.settings.step import PlannedStep
from msbnlang.steps import find_step


def planned_step(written: syntax.Step, program: Program) -> PlannedStep | None:
    reporter = program.reporter
    try:
        step = find_step(written.keyword)
    except InputError:
        if written.keyword not in reporter.excused:
            reporter.add(unknown_statement(written.keyword))
        reporter.excused.add(written.name)
        return None
    settings = list(written.body.items)
    if (path := written.path) is not None and "source" in step.settings:
        source = make_token("source", "IDENT", path.source, path.start, path.end)
        settings.insert(0, syntax.Setting(source, path))
    elif path is not None:
        help = 'name the file in a statement of its own, as in `data log from "log.csv"`'
        reporter.error(path, f"`{step.name}` reads no file", help)
    values = settings_of(settings, f"the settings of `{written.name}`", reporter)
    for key, value in values.items():
        is_file = key == "source" or (
            key in step.settings and isinstance(step.settings[key].kind, File)
        )
        if is_file and isinstance(value, Token):
            program.inputs.append(named_path(value))
    return PlannedStep(written.name, step, values)


def recorded_variables(program: Program) -> dict[str, Variable]:
    """The variables that the `data` steps find in their files, where none are declared."""
    found: dict[str, Variable] = {}
    for written in program.each(syntax.Step):
        if written.keyword == "data" and (planned := planned_step(written, program)):
            variables = None
            with program.reporter.catching(written.name):
                variables = _variables_of(planned, program.workspace)
            program.reporter.incomplete |= variables is None
            found = {**(variables or {}), **found}
    return found


def _variables_of(data: PlannedStep, workspace: Workspace) -> dict[str, Variable]:
    arguments = data.bind({}, Declarations())
    variables = workspace.read(
        arguments["source"],
        lambda _: data.step.function(**arguments).variables,
        f"data {data.name}",
        arguments,
    )
    return dict(variables)
