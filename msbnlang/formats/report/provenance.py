"""What it takes to get the same report again. No absolute path and no clock time appears."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from msbnlang.formats.report.subject import name_of
from msbnlang.model.beliefs import Expert
from msbnlang.model.network import Network
from msbnlang.model.run import Run
from msbnlang.model.text.spelling import spell_state

_MOST_ITEMS = 12


def input_hashes(run: Run) -> list[tuple[str, str]]:
    """Each file that was read, the spec first, with its SHA-256."""
    return list(dict.fromkeys((_shown_path(path, run), _digest(path)) for path in run.inputs))


def step_settings(run: Run) -> dict[str, list[str]]:
    """Each step's settings as a spec would write them, defaults included."""
    return {
        step: [
            f"{key} = {text}"
            for key, value in given.items()
            if (text := _written(value, run)) and not _is_unheard(key, run.get(step))
        ]
        for step, given in run.arguments.items()
    }


def _is_unheard(setting: str, result: Any) -> bool:
    """Every learner is handed the spec's experts, even one whose method takes none."""
    learning = result.learning if isinstance(result, Network) else None
    return setting == "experts" and learning is not None and not learning.experts


def _digest(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return "no longer readable"


def _shown_path(path: Path, run: Run) -> str:
    """From the spec's folder. Of a file elsewhere only the name, which gives away no more."""
    inner, folder = (Path(os.path.abspath(p)) for p in (path, (*run.inputs, path)[0].parent))  # noqa: PTH100
    return (
        inner.relative_to(folder).as_posix() if inner.is_relative_to(folder) else f"…/{path.name}"
    )


def _written(value: Any, run: Run) -> str:
    """Empty for what is not set, and for what comes from the declarations."""
    match value:
        case bool():
            return str(value).lower()
        case int() | float():
            return str(value).removesuffix(".0")
        case str():
            return value and spell_state(value)
        case Path():
            return spell_state(_shown_path(value, run))
        case Expert():
            return spell_state(value.name)
        case tuple() | list():
            return _joined("[]", [_written(item, run) for item in value[: _MOST_ITEMS + 1]])
        case Mapping():
            pairs = [(key, _written(v, run)) for key, v in islice(value.items(), _MOST_ITEMS + 1)]
            return _joined("{}", [text and f"{_written(key, run)}: {text}" for key, text in pairs])
    return spell_state(name) if (name := name_of(value, run)) else ""


def _joined(brackets: str, items: list[str]) -> str:
    shown = items[:_MOST_ITEMS] + ["…"] * (len(items) > _MOST_ITEMS)
    return f"{brackets[0]}{', '.join(shown)}{brackets[1]}" if items and all(items) else ""
