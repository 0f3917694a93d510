"""`msbnc init`."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Annotated

import typer

from msbnlang.cli.terminal import stopping_at_once
from msbnlang.cli.text import printable
from msbnlang.diagnostics import Source, refuse
from msbnlang.files import write_atomically


def init(
    data: Annotated[
        list[Path],
        typer.Argument(metavar="DATA...", help="A log, life data, or a register and its logs."),
    ],
    failure: Annotated[
        str | None,
        typer.Option(help='What the model is for: Trip, "Type=burst" or "Solids>35".'),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="The spec to write.", show_default="DATA's name, as .msbn")
    ] = None,
    key: Annotated[
        list[str] | None,
        typer.Option(help="The column that labels the asset; once for each of its names."),
    ] = None,
    header: Annotated[
        str | None, typer.Option(help="The columns of a file with no header: Day,Flow,Trip.")
    ] = None,
    encoding: Annotated[str, typer.Option(help="That of text files, such as cp1252.")] = "utf-8",
) -> None:
    """Write a starter spec from files of records. No file is ever overwritten."""
    from msbnlang.language.formatter import format_source
    from msbnlang.records.starter import starter_spec
    from msbnlang.settings.kinds import Scope
    from msbnlang.steps.data import Encoding

    spec = out or data[0].parent / f"{Path(data[0].name.removesuffix('.gz')).stem}.msbn"
    names = [name.strip() for name in header.split(",")] if header else []
    codec = Encoding().convert(encoding, Scope())
    with stopping_at_once():
        draft = starter_spec(list(dict.fromkeys(data)), spec, failure, codec, names, key or ())
        text = format_source(Source(spec, draft))
    _create(spec, text)
    typer.echo(printable(f"Wrote {spec}. Next: msbnc run {shlex.quote(str(spec))}"), err=True)


def _create(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(exist_ok=False)
    except OSError as error:
        help = "name another file with `--out`"
        raise refuse(f"cannot create `{path}`: {error.strerror}", help) from None
    try:
        write_atomically({path: text})
    except BaseException:
        path.unlink()
        raise
