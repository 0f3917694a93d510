"""`emit`."""

from __future__ import annotations

import re
import sys
from collections.abc import Mapping
from typing import Any

from msbnlang import formats
from msbnlang.language import syntax
from msbnlang.language.checker.program import Program
from msbnlang.language.checker.reporter import Reporter
from msbnlang.language.spec import PlannedEmit
from msbnlang.language.syntax import Token

# What some file system refuses, or reads as more than a name.
_UNSAFE = re.compile(r'[/\\:*?"<>|\x00-\x1f]|\A[. ]|[. ]\Z')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com[0-9]|lpt[0-9])(\.|\Z)", re.IGNORECASE)
_MOST_NAME_BYTES = 200


def check_emits(program: Program, named: Mapping[str, Any]) -> tuple[PlannedEmit, ...]:
    """One for each emitted name, however many statements mention it."""
    reporter = program.reporter
    results = {name: found.kind for name, found in named.items() if found.kind != "expert"}
    emitted: dict[Token, dict[Token, None]] = {}
    by_folded: dict[str, Token] = {}
    for emit in program.each(syntax.Emit):
        known_formats = [name for name in emit.formats if _is_format(name, reporter)]
        for name in emit.names:
            if name in named and name not in results:
                help = "emit the network learned with the expert's help instead"
                reporter.error(name, f"`{name}` is an expert, not a result", help)
            elif name not in results:
                reporter.unknown(name, "result", results)
            else:
                if name not in emitted:
                    _check_file_name(name, by_folded.setdefault(name.casefold(), name), reporter)
                emitted.setdefault(name, {}).update(dict.fromkeys(known_formats))
                for format_name in known_formats:
                    with reporter.catching(format_name):
                        formats.writer(format_name, results[name])
    return tuple(PlannedEmit(name, tuple(written)) for name, written in emitted.items())


def _is_format(name: Token, reporter: Reporter) -> bool:
    if name not in formats.format_names():
        reporter.unknown(name, "format", formats.writable_formats())
        return False
    return True


def _check_file_name(name: Token, same_but_for_case: Token, reporter: Reporter) -> None:
    is_device = sys.platform == "win32" and _WINDOWS_DEVICE.match(name)
    if _UNSAFE.search(name) or is_device or len(name.encode()) > _MOST_NAME_BYTES:
        message = f"`{name}` cannot be emitted, because it is not a safe file name"
        help = "rename it with letters, digits, `-` and `_`; `--out` chooses the folder"
        reporter.error(name, message, help)
    elif same_but_for_case is not name:
        message = f"`{name}` and `{same_but_for_case}` would be one file where case is ignored"
        reporter.error(name, message, "rename one", [(same_but_for_case, "also emitted here")])
