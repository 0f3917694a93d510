"""Remembering results between runs, so that only steps whose inputs changed are computed again."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from msbnlang.runner.compute import perform_step
from msbnlang.settings.step import Arguments, PlannedStep


class ResultCache:
    """The last result of each step, with a digest of all that it was computed from."""

    def __init__(self) -> None:
        self._last: dict[str, tuple[bytes, Any]] = {}

    def perform(self, planned: PlannedStep, arguments: Arguments) -> tuple[Any, bool]:
        """The step's result, and whether it had to be computed."""
        hasher = hashlib.sha256()
        for part in self._parts((planned.step.name, arguments), self._origins()):
            hasher.update(part)
        digest, result = self._last.get(planned.name, (b"", None))
        changed = digest != hasher.digest()
        if changed:
            result = perform_step(planned, arguments)
            self._last[str(planned.name)] = hasher.digest(), result
        return result, changed

    def _origins(self) -> dict[int, bytes]:
        # Results hold functions and whole files, so each stands for what it came from.
        return {id(result): digest for digest, result in self._last.values()}

    def _parts(self, value: Any, origins: Mapping[int, bytes]) -> Iterator[bytes]:
        if id(value) in origins:
            yield origins[id(value)]
        elif isinstance(value, Path):
            with value.open("rb") as stream:
                yield bytes(value) + hashlib.file_digest(stream, "sha256").digest()
        elif isinstance(value, np.ndarray):
            yield repr(value.shape).encode() + value.tobytes()
        elif is_dataclass(value):
            yield from self._parts([getattr(value, f.name) for f in fields(value)], origins)
        elif isinstance(value, Mapping | list | tuple):
            yield b"[%d:" % len(value)
            for item in value.items() if isinstance(value, Mapping) else value:
                yield from self._parts(item, origins)
        else:
            yield f"{value!r},".encode()
