"""A spec and everything that it imports, as one list of statements."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from msbnlang import limits
from msbnlang.diagnostics import Diagnostic
from msbnlang.language import syntax
from msbnlang.language.checker.reporter import Reporter, show_cycle
from msbnlang.language.syntax import Document, Token
from msbnlang.language.workspace import Workspace, identity, named_path

Kind = TypeVar("Kind")


@dataclass
class Program:
    workspace: Workspace
    reporter: Reporter = field(default_factory=Reporter)
    documents: dict[Path, Document] = field(default_factory=dict)
    """By `identity`, the spec itself first."""
    statements: list[syntax.Statement] = field(default_factory=list)
    """With each import replaced by what it brings, the first time."""
    inputs: list[Path] = field(default_factory=list)

    def each(self, kind: type[Kind]) -> list[Kind]:
        return [statement for statement in self.statements if isinstance(statement, kind)]

    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """Each once, by file and then by position."""
        files = {path: position for position, path in enumerate(dict.fromkeys(self.inputs))}

        def place(diagnostic: Diagnostic) -> tuple[int, int, int]:
            span = diagnostic.span
            return (files.get(span.source.path, 0), span.line, span.column) if span else (0, 0, 0)

        return tuple(sorted(dict.fromkeys(self.reporter.diagnostics), key=place))

    def include(self, document: Document, importers: tuple[Path, ...]) -> None:
        """`importers` are the files being read on the way to this one."""
        here = identity(document.source.path)
        self.documents[here] = document
        for error in document.errors:
            self.reporter.add(error)
        self.reporter.excused.update(document.unread)
        for statement in document.statements:
            if not isinstance(statement, syntax.Import):
                self.statements.append(statement)
            elif (imported := self.open(statement.path, (*importers, here))) is None:
                self.reporter.incomplete = True
            elif identity(imported.source.path) not in self.documents:
                self.include(imported, (*importers, here))

    def open(self, written: Token, importers: tuple[Path, ...]) -> Document | None:
        """Another spec that this one names, or None with the reason reported."""
        path = named_path(written)
        self.inputs.append(path)
        if identity(path) in importers:
            loop = [each.name for each in importers[importers.index(identity(path)) :]]
            route = show_cycle([(name, "") for name in loop])
            help = "move what they share into a file of its own, and import that from each"
            self.reporter.error(written, f"the imports form a cycle: {route}", help)
            return None
        with self.reporter.catching(written):
            limits.IMPORT_DEPTH.enforce(len(importers), "this chain of imports")
            return self.workspace.document(self.workspace.require(written))
        return None
