"""From syntax to a checked spec: imports, then declarations, then steps, then emits."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from msbnlang.diagnostics import InputError, Source, Span, listing
from msbnlang.language.checker.declarations import Declared, check_declarations
from msbnlang.language.checker.emits import check_emits
from msbnlang.language.checker.program import Program
from msbnlang.language.checker.steps import check_steps
from msbnlang.language.spec import Spec
from msbnlang.language.syntax import Document, Token
from msbnlang.language.workspace import Workspace, identity
from msbnlang.model.network import Network


@dataclass(frozen=True)
class Analysis:
    """A checked spec, with what an editor needs besides."""

    spec: Spec
    program: Program
    named: dict[str, Any]


def analyse(path: Path, workspace: Workspace) -> Analysis:
    program, declared = read_declarations(path, workspace)
    plan = check_steps(program, declared)
    emits = check_emits(program, plan.named)
    inputs = tuple(dict.fromkeys(program.inputs))
    steps, diagnostics = tuple(plan.steps), program.diagnostics()
    spec = Spec(declared.declarations, steps, emits, inputs, diagnostics, declared.places)
    return Analysis(spec, program, plan.named)


def read_declarations(path: Path, workspace: Workspace) -> tuple[Program, Declared]:
    """Check a spec as far as its steps."""
    return _Reading(workspace).root(path)


def declared_network(path: Path, workspace: Workspace) -> tuple[Network | None, Program]:
    """The one network that a spec declares, or None with the reason among its diagnostics."""
    program, declared = read_declarations(path, workspace)
    return _only_network(program, declared, Span(Source(path))), program


@dataclass
class _Reading:
    """Follows `from "other.msbn"`, where the other spec keeps its names to itself."""

    workspace: Workspace
    networks: dict[Path, Network | None] = field(default_factory=dict)

    def root(self, path: Path) -> tuple[Program, Declared]:
        program = Program(self.workspace, inputs=[path])
        try:
            document = self.workspace.document(path)
        except InputError as error:
            document = Document(Source(path), [], [], list(error.diagnostics), [])
        return program, self._declared(program, document, ())

    def _declared(self, program: Program, document: Document, above: tuple[Path, ...]) -> Declared:
        program.include(document, above)

        def network_of_spec(written: Token) -> Network | None:
            importers = (*above, identity(written.source.path))
            if (other := program.open(written, importers)) is None:
                return None
            if (key := identity(other.source.path)) not in self.networks:
                inner = Program(self.workspace)
                declared = self._declared(inner, other, importers)
                self.networks[key] = _only_network(inner, declared, written.span)
                program.inputs += inner.inputs
                for diagnostic in inner.reporter.diagnostics:
                    program.reporter.add(diagnostic)
            return self.networks[key]

        return check_declarations(program, network_of_spec)


def _only_network(program: Program, declared: Declared, at: Span) -> Network | None:
    networks, name = declared.declarations.networks, next(iter(program.documents)).name
    if program.reporter.errors:
        return None
    if len(networks) == 1:
        (network,) = networks.values()
        return replace(
            network, description=network.description or declared.declarations.description
        )
    if not networks:
        help = "write a `network` in it; for a step's result, `emit NAME as msbn` and use that"
        program.reporter.error(at, f"`{name}` declares no network", help)
    else:
        message = f"`{name}` declares several networks: {listing(networks)}"
        help = "`import` it and use one by name, or `emit` the one that you want"
        program.reporter.error(at, message, help)
    return None
