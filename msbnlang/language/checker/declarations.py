"""Everything but the steps, in the order in which each part needs the others."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from msbnlang import formats
from msbnlang.diagnostics import InputError, listing
from msbnlang.files import extension
from msbnlang.language import syntax
from msbnlang.language.checker.constraints import check_constraints
from msbnlang.language.checker.experts import check_beliefs, warn_of_cycles, with_options
from msbnlang.language.checker.networks import check_written_network, mentions
from msbnlang.language.checker.planning import recorded_variables
from msbnlang.language.checker.program import Program
from msbnlang.language.checker.subnets import check_subnets
from msbnlang.language.checker.timelines import with_timelines
from msbnlang.language.checker.variables import check_variables
from msbnlang.language.syntax import Token
from msbnlang.language.workspace import Read, named_path
from msbnlang.model.beliefs import Expert
from msbnlang.model.declarations import Declarations
from msbnlang.model.network import Network
from msbnlang.model.variable import Variable
from msbnlang.settings.references import AtAnyLag, Outline

NetworkOfSpec = Callable[[Token], Network | None]
"""Reads the one network of another spec; None once it has reported why it cannot."""


@dataclass(frozen=True)
class Declared:
    declarations: Declarations
    named: dict[str, Any]
    """Networks and experts, with an outline for each network that has an error."""
    places: dict[str, Token]
    """Where each network, expert and step is first declared: they share one set of names."""


def check_declarations(program: Program, network_of_spec: NetworkOfSpec) -> Declared:
    reporter, files = program.reporter, _Files(program, network_of_spec)
    places: dict[str, Token] = {}
    for statement in program.statements:
        if isinstance(statement, syntax.Network | syntax.Expert | syntax.Step):
            reporter.declare(statement.name, "name", places)

    variables, declared = check_variables(program)
    written = [each for each in program.each(syntax.Network) if each.name]
    read = {id(n): files.network(*n.body) for n in written if isinstance(n.body, list)}
    known = _known_variables(variables, list(read.values()))
    if None in read.values() and not declared:
        reporter.incomplete = True
    # With no `var`, a step may bring any variable, so beliefs cannot be held to those known now.
    sources = (s for s in program.each(syntax.Step) if s.path or s.keyword == "generate")
    expected = AtAnyLag(known if declared or not any(sources) else {})
    subnets = check_subnets(program, declared, expected | declared)

    bodies = (each.body for each in written if isinstance(each.body, syntax.Block))
    if not declared and any(name not in known for body in bodies for name in mentions(body)):
        known = AtAnyLag(recorded_variables(program) | known)

    named: dict[str, Any] = {}
    for network in written:
        if isinstance(network.body, syntax.Block):
            result = check_written_network(network.name, network.body, known, subnets, reporter)
        elif found := read[id(network)]:
            result = replace(found, name=str(network.name))
        else:
            result = Outline("network")
        named.setdefault(str(network.name), result)
    named = with_timelines(named, program)
    for expert in program.each(syntax.Expert):
        if isinstance(expert.body, syntax.Block):
            beliefs = check_beliefs(expert.name, expert.body, expected, reporter)
        else:
            name = str(expert.name)
            beliefs = files.expert(expert.body, name, expected) or Expert(name)
            warn_of_cycles(beliefs, expert.body, reporter)
        named.setdefault(beliefs.name, with_options(beliefs, expert, expected, subnets, reporter))

    declarations = Declarations(
        *_model(program),
        variables,
        subnets.sectioning,
        {name: each for name, each in named.items() if isinstance(each, Network)},
        {name: each for name, each in named.items() if isinstance(each, Expert)},
        check_constraints(program.each(syntax.Constraints), expected, subnets, reporter),
    )
    return Declared(declarations, named, places)


def _known_variables(
    declared: dict[str, Variable], imported: list[Network | None]
) -> dict[str, Variable]:
    """A network from a file brings its variables, which the rest of the spec may then mention."""
    known = dict(declared)
    for network in filter(None, imported):
        known |= {
            name: each
            for name, each in network.variables.items()
            if not (name in known or each.lag)
        }
    return AtAnyLag(known)


def _model(program: Program) -> tuple[str, str]:
    """The name and description: the spec's own, or else those of the first import to have any."""
    models = []
    for document in program.documents.values():
        own = [each for each in document.statements if isinstance(each, syntax.Model)]
        for repeat in own[1:]:
            related = [(own[0].name, "the first is here")]
            program.reporter.error(repeat.name, "a file has one `model`", "remove one", related)
        models += own
    return (str(models[0].name), str(models[0].description or "")) if models else ("", "")


@dataclass(frozen=True)
class _Files:
    """What follows `from`. Each method gives None once it has reported why it cannot."""

    program: Program
    network_of_spec: NetworkOfSpec

    def network(self, written: Token, *others: Token) -> Network | None:
        if extension(named_path(written)) == "msbn" and not others:
            return self.network_of_spec(written)
        reporter, paths = self.program.reporter, []
        self.program.inputs += map(named_path, (written, *others))
        for other in reporter.distinct([written, *others], "these files")[1:]:
            with reporter.catching(other):
                paths.append(self.program.workspace.require(other))
        if len(paths) < len(others):
            return None
        return self._read(written, lambda path: formats.read_network(path, *paths), f"{paths}")

    def expert(self, written: Token, name: str, known: dict[str, Variable]) -> Expert | None:
        if not _holds_network(extension(named_path(written))):
            from msbnlang.records.experts import read_expert

            return self._read(
                written, lambda path: read_expert(path, name, known), f"expert {name}", known
            )
        if (network := self.network(written)) is None:
            return None
        reporter = self.program.reporter
        arcs = [arc for arc in network.arcs if not network.variables[arc[1]].lag]
        mentioned = dict.fromkeys(end for arc in arcs for end in arc)
        strangers = [end for end in mentioned if end not in known and not reporter.excuses(end)]
        if known and strangers:
            message = f"`{written}` has arcs at unknown variables: {listing(strangers)}"
            reporter.error(written, message, reporter.suggestion(strangers[0], known, "variables"))
        return Expert(name, dict.fromkeys(arcs, 1.0))

    def _read(
        self, written: Token, read: Callable[[Path], Read], purpose: str, given: object = None
    ) -> Read | None:
        self.program.inputs.append(named_path(written))
        with self.program.reporter.catching(written):
            workspace = self.program.workspace
            return workspace.read(
                workspace.require(written), read, purpose, given, self.program.inputs
            )
        return None


def _holds_network(format_name: str) -> bool:
    try:
        return format_name == "msbn" or formats.find_format(format_name).read is not None
    except InputError:
        return False
