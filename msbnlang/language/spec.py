"""A checked spec: what the runner takes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from msbnlang.diagnostics import Diagnostic, Word
from msbnlang.model.declarations import Declarations
from msbnlang.settings.step import PlannedStep


@dataclass(frozen=True)
class PlannedEmit:
    name: Word
    formats: tuple[Word, ...]


@dataclass(frozen=True)
class Spec:
    """It may be run only if no diagnostic is an error."""

    declarations: Declarations
    steps: tuple[PlannedStep, ...]
    """Each after the steps that it uses."""
    emits: tuple[PlannedEmit, ...]
    inputs: tuple[Path, ...]
    """The spec, then every file that it or its imports name, whether or not it could be read."""
    diagnostics: tuple[Diagnostic, ...]
    places: Mapping[str, Word]
    """Where each network, expert and step is declared."""
