"""`msbnc diff`."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from msbnlang.cli.text import printable
from msbnlang.diagnostics import InputError

if TYPE_CHECKING:
    from msbnlang.language.diff import Change

_COLOURS = {"added": "green", "removed": "red", "reversed": "magenta", "changed": "yellow"}


class DiffStyle(StrEnum):
    TEXT = "text"
    JSON = "json"
    DOT = "dot"
    SVG = "svg"
    PNG = "png"


def diff(
    versions: Annotated[
        list[str],
        typer.Argument(
            metavar="OLD NEW",
            help="Specs or models, as paths or as REVISION:PATH. Git's driver arguments also do.",
        ),
    ],
    style: Annotated[
        DiffStyle, typer.Option("--format", help="dot, svg and png draw it.")
    ] = DiffStyle.TEXT,
    exit_code: Annotated[
        bool, typer.Option("--exit-code", help="Exit with 1 if anything changed.")
    ] = False,
) -> None:
    """Show what changed in meaning, on standard output."""
    if len(versions) == 2:
        if _compare(versions, style) and exit_code:
            raise typer.Exit(1)
    elif len(versions) in (7, 8, 9):
        _drive(*versions[:8])
    elif len(versions) == 1 and "GIT_DIFF_PATH_TOTAL" in os.environ:
        typer.echo(printable(f"* Unmerged path {versions[0]}"))
    else:
        raise typer.BadParameter("give two versions to compare")


def _compare(versions: list[str], style: DiffStyle) -> bool:
    from msbnlang.language.diff import compare, diagram, report, revisions

    old, new = map(revisions.read_argument, versions)
    changes = compare(old, new)
    if style is DiffStyle.TEXT:
        _print(changes, to_git=False)
    elif style is DiffStyle.JSON:
        typer.echo(json.dumps(report.as_document(changes, Path(versions[1]).stem), indent=2))
    elif style is DiffStyle.DOT:
        typer.echo(diagram.as_dot(old, new, changes).encode(), nl=False)
    else:
        from msbnlang.formats.drawing.graphviz import picture

        drawn = picture(
            diagram.as_dot(old, new, changes), "svg" if style is DiffStyle.SVG else "png"
        )
        typer.echo(drawn, nl=False)
    return bool(changes)


def _print(changes: Sequence[Change], to_git: bool) -> None:
    from msbnlang.language.diff.report import as_lines

    for line, action in as_lines(changes):
        typer.secho(printable(line), fg=_COLOURS.get(action), bold=not line.startswith(" "))
    if not changes:
        typer.echo("No change in meaning.", err=not to_git)


def _drive(*arguments: str) -> None:
    """Git gives the path, then a file, hash and mode for each side, and the new path if renamed."""
    import difflib

    from msbnlang.language.diff import compare
    from msbnlang.language.diff.revisions import read_for_driver

    path, old_file, old_blob, _, new_file, new_blob, _, *renamed = arguments
    new_path = renamed[0] if renamed else path
    typer.secho(printable(f"msbnc diff a/{path} b/{new_path}"), bold=True)
    try:
        old = read_for_driver(Path(path), Path(old_file), old_blob)
        _print(compare(old, read_for_driver(Path(new_path), Path(new_file), new_blob)), to_git=True)
    except InputError as error:
        # Failing would end git's whole diff, and a faulty version is what a review should see.
        reason = error.diagnostics[0].message
        typer.echo(printable(f"Compared as text, since a version cannot be read alone: {reason}"))
        texts = [Path(file).read_text("utf-8", "replace") for file in (old_file, new_file)]
        sides = [text.splitlines() for text in texts]
        for line in difflib.unified_diff(
            sides[0], sides[1], f"a/{path}", f"b/{new_path}", lineterm=""
        ):
            typer.echo(printable(line))
