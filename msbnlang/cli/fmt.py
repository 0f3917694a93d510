"""`msbnc fmt`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from msbnlang import limits
from msbnlang.cli.terminal import show
from msbnlang.cli.text import printable
from msbnlang.diagnostics import InputError, Source, counted, refuse
from msbnlang.files import decode, read_spec, write_atomically


def fmt(
    specs: Annotated[
        list[Path],
        typer.Argument(metavar="SPEC...", help="Files or folders, or - for standard input."),
    ],
    check: Annotated[
        bool, typer.Option("--check", help="Change nothing; exit with 1 if anything would change.")
    ] = False,
) -> None:
    """Lay specs out in the one canonical way, keeping their comments."""
    paths = [path for spec in specs for path in _files(spec)]
    changed = failed = 0
    for path in paths:
        try:
            if _format_input(check) if str(path) == "-" else _format_file(path, check):
                changed += 1
                verb = "Would reformat" if check else "Reformatted"
                typer.echo(printable(f"{verb} {path}"), err=True)
        except InputError as error:
            show(error.diagnostics)
            failed += 1
    if not changed and not failed and Path("-") not in paths:
        typer.echo(f"{counted(len(paths), 'spec')} already formatted.", err=True)
    if failed or (check and changed):
        raise typer.Exit(1)


def _files(spec: Path) -> list[Path]:
    if not spec.is_dir():
        return [spec]
    found = sorted(path for path in spec.rglob("*.msbn") if path.is_file())
    return [p for p in found if not any(part[0] == "." for part in p.relative_to(spec).parts)]


def _format_file(path: Path, check: bool) -> bool:
    from msbnlang.language.formatter import format_source

    if path.suffix.lower() == ".gz":
        raise refuse("a packed file cannot be formatted", "unpack it first", path)
    source = read_spec(path)
    formatted = format_source(source)
    if formatted != source.text and not check:
        line_end = "\r\n" if b"\r\n" in path.read_bytes() else "\n"
        # Through a link, the file itself is rewritten and the link stays.
        content = formatted.replace("\n", line_end).encode(errors="surrogateescape")
        write_atomically({path.resolve(): content})
    return formatted != source.text


def _format_input(check: bool) -> bool:
    from msbnlang.language.formatter import format_source

    path, content = Path("<stdin>"), sys.stdin.buffer.read(limits.SPEC_BYTES.most + 1)
    limits.SPEC_BYTES.enforce(len(content), "the start of the input")
    text = decode(content, path, errors="surrogateescape").replace("\r\n", "\n")
    formatted = format_source(Source(path, text))
    if not check:
        typer.echo(formatted.encode(errors="surrogateescape"), nl=False)
    return check and formatted != text
