"""`msbnc convert`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from msbnlang.cli.terminal import stopping_at_once
from msbnlang.cli.text import printable
from msbnlang.files import write_atomically


def convert(
    sources: Annotated[
        list[Path],
        typer.Argument(metavar="IN...", help="A network in any readable format, or its parts."),
    ],
    target: Annotated[Path, typer.Argument(metavar="OUT", help="Its extension names the format.")],
) -> None:
    """Write a network in another format."""
    from msbnlang import api
    from msbnlang.runner.emit import protect_inputs

    with stopping_at_once():
        network, inputs = api.read_with_inputs(*sources)
        files = api.render_to(network, target)
    for path in files:
        protect_inputs(path, inputs)
    write_atomically(files)
    typer.echo(printable(f"Wrote {', '.join(map(str, files))}"), err=True)
