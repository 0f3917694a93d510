"""File formats. Each module here is one format, named after its extension, with a `FORMAT`.

Shared machinery lives in the subpackages. A module imports heavy libraries inside its functions,
since checking a spec loads every format that it mentions.
"""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from msbnlang.diagnostics import refuse, suggest
from msbnlang.files import Content, extension
from msbnlang.model.network import Network
from msbnlang.model.run import Run

Files = Mapping[str, Content]
"""Content by the ending that follows `NAME.`, such as `dot` and `hypertree.dot`."""


@dataclass(frozen=True)
class Format:
    help: str
    kinds: Container[str] = ()
    """The kinds of result that it can write."""
    write: Callable[[str, Run], Files] | None = None
    """Writes the named result of a run."""
    read: Callable[[Path], Network] | None = None
    read_several: Callable[[Sequence[Path]], Network] | None = None
    """For a format that may keep one model in several files."""


@cache
def format_names() -> tuple[str, ...]:
    return tuple(module.name for module in pkgutil.iter_modules(__path__) if not module.ispkg)


def find_format(name: str) -> Format:
    if name not in format_names():
        raise refuse(f"unknown format `{name}`", suggest(name, writable_formats(), "formats"), name)
    found: Format = importlib.import_module(f"{__name__}.{name}").FORMAT
    return found


def writable_formats(kind: str | None = None) -> list[str]:
    """The names of those that can hold this kind of result, or any kind."""
    kinds = {name: find_format(name).kinds for name in format_names()}
    return [name for name, held in kinds.items() if (kind in held if kind else held)]


def writer(name: str, kind: str) -> Callable[[str, Run], Files]:
    """What writes this kind of result in the named format."""
    found = find_format(name)
    if found.write is None or kind not in found.kinds:
        able = writable_formats(kind)
        message = f"`{name}` cannot hold a result of kind {kind}"
        raise refuse(message, f"use {', '.join(able)}" if able else "", name)
    return found.write


def render(result: Any, format_name: str, name: str) -> Files:
    """One result on its own, outside any spec."""
    return writer(format_name, result.kind)(name, Run({name: result}))


def read_network(path: Path, *others: Path) -> Network:
    """From one file or, in a format that allows it, from several."""
    found = find_format(ending) if (ending := extension(path)) in format_names() else Format("")
    if found.read is None:
        readable = ", ".join(f".{name}" for name in format_names() if find_format(name).read)
        raise refuse(f"cannot read a network from `{path.name}`", f"the formats are {readable}")
    if not others:
        return found.read(path)
    if found.read_several is None or any(extension(other) != ending for other in others):
        able = ", ".join(f".{name}" for name in format_names() if find_format(name).read_several)
        message = f"`{path.name}` and `{others[0].name}` cannot be read as one network"
        raise refuse(message, f"name one file, or several that all end in {able}")
    return found.read_several((path, *others))
