"""The `msbnc` command. Each subcommand is the function of the same name in its own module."""

from __future__ import annotations

import contextlib
import gc
import importlib
import io
import os
import sys
from typing import Annotated

import typer

import msbnlang
from msbnlang.cli.terminal import guarded, show
from msbnlang.diagnostics import Diagnostic

COMMANDS = ("run", "check", "fmt", "diff", "convert", "init", "lsp")

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for _name in COMMANDS:
    app.command()(guarded(getattr(importlib.import_module(f"{__name__}.{_name}"), _name)))


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"msbnc {msbnlang.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", is_eager=True, callback=_show_version, help="Show the version and exit."
        ),
    ] = False,
) -> None:
    """Check, run and convert multiply sectioned Bayesian networks.

    Exit status: 0 done, 1 the input is at fault, 2 wrong usage.
    """


def main() -> None:
    # Our matrices are tiny, and idle BLAS threads would spin on the cores that the steps need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # OxiDD would reserve 1 GB of addresses for an idle worker, which counts against `ulimit -v`.
    os.environ.setdefault("OXIDD_STACK_SIZE", str(2**23))
    # Imports and large models allocate millions of long-lived objects; collect rarely.
    gc.set_threshold(200_000)
    # Reaches the process that tidies up after an interrupt, which would report doing so.
    sys.warnoptions.append("ignore:resource_tracker")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="msbnc")
    except OSError as error:
        # Files are read and written with errors of their own, so this is a standard stream.
        place = f"`{error.filename}`" if error.filename else "standard output"
        with contextlib.suppress(OSError):
            show([Diagnostic(f"cannot use {place}: {error.strerror or error}")])
        # Python would try the unwritten text once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        sys.exit(1)
    finally:
        # Spares the interpreter a last sweep through all of them.
        gc.freeze()
