"""`msbnc run --watch`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from pathlib import Path

import watchfiles

from msbnlang import language, progress
from msbnlang.cli.terminal import show
from msbnlang.diagnostics import InputError
from msbnlang.files import Stamps, stamp
from msbnlang.language.spec import Spec

_RECHECK_MILLISECONDS = 500


def on_each_save(path: Path, act: Callable[[Spec], None]) -> None:
    """Act on the spec now, and again whenever it or one of its inputs changes."""
    inputs: Iterable[Path] = [path]
    while True:
        # Taken before reading, so that a save made during the run is not missed.
        before = _stamps(inputs)
        spec = language.load(path)
        inputs = spec.inputs or [path]
        seen = {file: before.get(file, now) for file, now in _stamps(inputs).items()}
        try:
            act(spec)
        except InputError as error:
            show(error.diagnostics)
        progress.note("Watching for changes; Ctrl-C stops.")
        _wait_for_change(seen)


def _stamps(files: Iterable[Path]) -> Stamps:
    return {file: stamp(file) for file in files}


def _wait_for_change(seen: Stamps) -> None:
    # Folders rather than files, since editors save by replacing the file.
    folders = {Path.cwd(), *filter(os.path.isdir, (file.parent for file in seen))}
    for _ in watchfiles.watch(
        *folders, recursive=False, rust_timeout=_RECHECK_MILLISECONDS, yield_on_timeout=True
    ):
        if _stamps(seen) != seen:
            return
