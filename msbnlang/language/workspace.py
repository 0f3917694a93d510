"""The files that a spec is made of: all the reading that checking needs."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar, cast

from msbnlang import limits
from msbnlang.diagnostics import Diagnostic, InputError, Source, pass_on, recording_warnings, refuse
from msbnlang.files import Stamps, extension, read_spec, recording_reads, stamp
from msbnlang.formats import format_names
from msbnlang.language.parsing import parse
from msbnlang.language.syntax import Document, Token
from msbnlang.settings.kinds import File, Scope

Read = TypeVar("Read")


def identity(path: Path) -> Path:
    """The same for every way of naming one file."""
    return Path(os.path.realpath(path))


def named_path(written: Token) -> Path:
    return written.source.path.parent / written


class _Reading(NamedTuple):
    given: object
    stamps: Stamps
    caught: list[Diagnostic]
    result: object
    faults: tuple[Diagnostic, ...] = ()


@dataclass
class Workspace:
    """Reads each file once, so an editor that keeps one pays only for the file being typed."""

    unsaved: Mapping[Path, str] = field(default_factory=dict)
    """Text that stands in for a file's content, by `identity`."""
    _parsed: dict[Path, Document] = field(default_factory=dict)
    _readings: dict[tuple[Path, str], _Reading] = field(default_factory=dict)

    def document(self, path: Path) -> Document:
        if (ending := extension(path)) != "msbn" and ending in format_names():
            help = "name it after `from`, in a `network`, `expert` or `data` statement"
            raise refuse(f"`{path.name}` is a {ending} file, not a spec", help)
        if (text := self.unsaved.get(identity(path))) is None:
            source = read_spec(path)
        else:
            limits.SPEC_BYTES.enforce(len(text), f"`{path.name}`")
            source = Source(path, text)
        known = self._parsed.get(path)
        if known is None or known.source.text != source.text:
            known = self._parsed[path] = parse(source)
        return known

    def read(
        self,
        path: Path,
        reader: Callable[[Path], Read],
        purpose: str,
        given: object = None,
        inputs: list[Path] | None = None,
    ) -> Read:
        """What `reader` makes of a file, with its warnings or its error each time.

        For one `purpose`, it is read again only if what the reader is `given`, or a file that it
        read, has changed. Those files are added to `inputs`.
        """
        known = self._readings.get((path, purpose))
        if (
            known is None
            or known.given != given
            or known.stamps != {p: stamp(p) for p in known.stamps}
        ):
            with recording_warnings() as caught, recording_reads() as stamps:
                stamps[path] = stamp(path)
                try:
                    known = _Reading(given, stamps, caught, reader(path))
                except InputError as error:
                    known = _Reading(given, stamps, caught, None, error.diagnostics)
            self._readings[path, purpose] = known
        if inputs is not None:
            inputs += known.stamps
        pass_on(known.caught)
        if known.faults:
            raise InputError(*known.faults)
        return cast(Read, known.result)

    def require(self, written: Token) -> Path:
        """The file that a spec names. It must be a plain one: a device or a pipe may never end."""
        path = named_path(written)
        return path if identity(path) in self.unsaved else File().convert(written, Scope())
