"""`msbnc check`."""

from __future__ import annotations

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from msbnlang.cli.terminal import show
from msbnlang.diagnostics import Diagnostic, Span, counted


class CheckStyle(StrEnum):
    TEXT = "text"
    JSON = "json"


def check(
    specs: Annotated[list[Path], typer.Argument(metavar="SPEC...", help="The .msbn files.")],
    style: Annotated[
        CheckStyle, typer.Option("--format", help="json goes to standard output, for other tools.")
    ] = CheckStyle.TEXT,
) -> None:
    """Report every error and warning, running nothing."""
    from msbnlang import language

    # A file that several specs import is reported once.
    found = list(dict.fromkeys(d for spec in specs for d in language.load(spec).diagnostics))
    errors = sum(diagnostic.severity == "error" for diagnostic in found)
    if style is CheckStyle.JSON:
        listed = [_as_json(diagnostic) for diagnostic in found]
        document = {"format": "msbn/1", "kind": "check", "name": specs[0].stem}
        typer.echo(json.dumps(document | {"diagnostics": listed}, indent=2))
    else:
        show(found)
        tally = f"{counted(errors, 'error')}, {counted(len(found) - errors, 'warning')}"
        typer.echo(f"Checked {counted(len(specs), 'spec')}: {tally}.", err=True)
    if errors:
        raise typer.Exit(1)


def _as_json(diagnostic: Diagnostic) -> dict[str, Any]:
    return {
        "severity": diagnostic.severity,
        "message": diagnostic.message,
        "help": diagnostic.help,
        **_place(diagnostic.span),
        "related": [{"message": note, **_place(span)} for span, note in diagnostic.related],
    }


def _place(span: Span | None) -> dict[str, Any]:
    keys = ("line", "column", "end_line", "end_column")
    file = str(span.source.path) if span else None
    return {"file": file, **{key: getattr(span, key, 0) or None for key in keys}}
