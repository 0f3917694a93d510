"""Turning a spec's `emit` lines into files, none of which is an input."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from msbnlang.diagnostics import refuse
from msbnlang.files import Content
from msbnlang.formats import writer
from msbnlang.language.spec import Spec
from msbnlang.model.run import Run
from msbnlang.runner.compute import pointing_at


def output_folder(spec: Spec, chosen: Path | None) -> Path:
    """Where the files go. Refuses now, before any long work, what could not be written later."""
    folder = chosen or spec.inputs[0].parent / "out"
    if spec.emits:
        _check_writable(folder)
    for emit in spec.emits:
        for name in emit.formats:
            protect_inputs(folder / f"{emit.name}.{name}", spec.inputs, at=name)
    return folder


def _check_writable(folder: Path) -> None:
    existing = next(filter(os.path.lexists, (folder, *folder.parents)), folder)
    if not os.path.isdir(existing):  # noqa: PTH112
        raise refuse(f"`{existing}` is not a folder", "choose another with `--out`")
    if not os.access(existing, os.W_OK | os.X_OK):
        raise refuse(f"cannot write in `{existing}`", "choose another folder with `--out`")


def protect_inputs(output: Path, inputs: Iterable[Path], at: object = None) -> None:
    if os.path.exists(output) and any(path.exists() and output.samefile(path) for path in inputs):  # noqa: PTH110
        message = f"writing `{output}` would overwrite an input"
        raise refuse(message, "give the output another name or folder", at)


def render_emits(spec: Spec, run: Run, folder: Path) -> dict[Path, Content]:
    files: dict[Path, Content] = {}
    for emit in spec.emits:
        name = str(emit.name)
        for format_name in emit.formats:
            with pointing_at(format_name.span):
                for ending, content in writer(format_name, run[name].kind)(name, run).items():
                    path = folder / f"{name}.{ending}"
                    protect_inputs(path, spec.inputs)
                    if files.setdefault(path, content) != content:
                        raise refuse(f"two results would be written to `{path}`", "rename one")
    return files
