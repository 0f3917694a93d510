"""The Python interface, apart from the steps: running specs, and reading and writing files."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from msbnlang import formats, language
from msbnlang.diagnostics import Diagnostic, refuse
from msbnlang.files import Content, extension, recording_reads, write_atomically
from msbnlang.model.handmade import checked, vouched
from msbnlang.model.network import Network
from msbnlang.model.run import Run
from msbnlang.parallel import workers
from msbnlang.runner.compute import compute, require_valid
from msbnlang.runner.emit import output_folder, render_emits
from msbnlang.settings.references import started

PathLike = str | os.PathLike[str]


def run(
    spec: PathLike,
    out: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Run:
    """Check a spec, run its steps and write what it emits. Returns the results by step name.

    `out` defaults to the folder `out` beside the spec. Bad input raises `InputError`.
    """
    valid = require_valid(language.load(_path(spec, "spec")))
    folder = output_folder(valid, None if out is None else _path(out, "out"))
    with workers(jobs, scheduler):
        results = compute(valid)
    write_atomically(render_emits(valid, results, folder))
    return results


def check(spec: PathLike) -> tuple[Diagnostic, ...]:
    """Every error and warning in a spec, running nothing."""
    return language.load(_path(spec, "spec")).diagnostics


def read(path: PathLike, *others: PathLike) -> Network:
    """The network in a file of any readable format, `.msbn` included.

    An Open-PSA model may be in several files.
    """
    paths = [*path, *others] if isinstance(path, list | tuple) and path else [path, *others]
    return read_with_inputs(*(_path(each, "path") for each in paths))[0]


def read_with_inputs(path: Path, *others: Path) -> tuple[Network, list[Path]]:
    """Also every file that the network came from."""
    if extension(path) == "msbn" and not others:
        network, inputs = language.network_in(path)
    else:
        with recording_reads() as read:
            network = formats.read_network(path, *others)
        inputs = [path, *others, *read]
    return vouched(started(network)), inputs


def write(result: Any, path: PathLike) -> list[Path]:
    """Write a result in the format that the extension names. Returns the files written."""
    if not isinstance(getattr(result, "kind", None), str):
        help = "give a network or a step's result first, and then the path"
        raise refuse(f"a `{type(result).__name__}` is not a result that can be written", help)
    result = started(checked(result)) if isinstance(result, Network) else checked(result)
    files = render_to(result, _path(path, "path"))
    write_atomically(files)
    return list(files)


def render_to(result: Any, path: Path) -> dict[Path, Content]:
    """The content of `path`, and of any file that its format puts beside it."""
    format_name = extension(path)
    if not format_name:
        raise refuse(f"`{path}` names no format", "give it an extension such as .json or .bif")
    stem = path.name[: path.name.lower().rindex(f".{format_name}")]
    files = formats.render(result, format_name, getattr(result, "name", stem))
    return {
        path if ending == format_name else path.with_name(f"{stem}.{ending}"): content
        for ending, content in files.items()
    }


def _path(value: object, name: str) -> Path:
    if not isinstance(value, str | os.PathLike) or "\0" in str(value):
        raise refuse(f"{name}: expected the path of a file, but found `{repr(value)[:60]}`")
    return Path(value)
