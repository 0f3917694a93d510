"""`msbnc run`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from msbnlang import progress
from msbnlang.cli.bars import Bars
from msbnlang.cli.terminal import stopping_at_once
from msbnlang.cli.text import printable
from msbnlang.diagnostics import counted
from msbnlang.files import write_atomically

if TYPE_CHECKING:
    from msbnlang.language.spec import Spec
    from msbnlang.runner.cache import ResultCache
    from msbnlang.settings.step import Arguments, PlannedStep


def run(
    spec: Annotated[Path, typer.Argument(help="The .msbn file.")],
    out: Annotated[
        Path | None, typer.Option(help="The output folder.", show_default="out/ beside the spec")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="How many cores to use.", show_default="all")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Use this Dask scheduler's workers.")
    ] = None,
    watch: Annotated[
        bool, typer.Option("--watch", help="On each save, rerun the steps whose inputs changed.")
    ] = False,
) -> None:
    """Check a spec, run its steps, write what it emits, and print a summary."""
    from msbnlang import language
    from msbnlang.parallel import workers

    with progress.reporting_to(Bars()), workers(jobs, scheduler):
        if watch:
            from msbnlang.cli.watch import on_each_save
            from msbnlang.runner.cache import ResultCache

            cache = ResultCache()
            on_each_save(spec, lambda loaded: _run_once(loaded, out, cache))
        else:
            _run_once(language.load(spec), out, None)


def _run_once(spec: Spec, out: Path | None, cache: ResultCache | None) -> None:
    from msbnlang.runner.compute import compute, perform_step, require_valid
    from msbnlang.runner.emit import output_folder, render_emits

    def perform(planned: PlannedStep, arguments: Arguments) -> Any:
        result, is_new = (
            cache.perform(planned, arguments) if cache else (perform_step(planned, arguments), True)
        )
        if lines := list(planned.step.summary(result)):
            typer.secho(printable(f"{planned.step.name} {planned.name}"), bold=True)
            shown = lines if is_new else ["unchanged"]
            typer.echo(printable("".join(f"  {line}\n" for line in shown)), nl=False)
        return result

    folder = output_folder(require_valid(spec), out)
    with stopping_at_once():
        files = render_emits(spec, compute(spec, perform), folder)
    write_atomically(files)
    # On standard error, so that the summary ends with the last step's answer.
    progress.note(
        printable(f"Wrote {counted(len(files), 'file')} to {folder}: ")
        + printable(", ".join(path.name for path in files))
        if files
        else "The spec has no `emit` line, so no file was written."
    )
