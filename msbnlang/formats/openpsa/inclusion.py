"""The files that make one model: those named, and those that they include."""

from __future__ import annotations

import os
from pathlib import Path
from urllib.parse import unquote

from msbnlang import limits
from msbnlang.diagnostics import InputError, refuse, span_of
from msbnlang.formats.readers.safe_xml import Element, read_xml

ROOTS = ("opsa-mef", "open-psa")
_WHOLE_MODEL = ("", *(f"xpointer(/{root}/*)" for root in ROOTS))


class Inclusions:
    """Each file is read once, however often it is named."""

    def __init__(self) -> None:
        self.scopes: dict[Path, tuple[str, ...]] = {}
        """For each file, the containers that it stands in."""

    def is_new(self, path: Path, scope: tuple[str, ...] = (), at: object = None) -> bool:
        earlier = self.scopes.get(identity := Path(os.path.realpath(path)))
        if earlier not in (None, scope):
            message = f"`{path.name}` is already part of this model, in another container"
            raise refuse(message, "include it once, and refer to what it defines", at)
        self.scopes[identity] = scope
        return earlier is None

    def open(
        self, directive: Element, route: tuple[Path, ...], scope: tuple[str, ...]
    ) -> tuple[list[Element], tuple[Path, ...]]:
        """What an `<include>` or an XInclude stands for, and the files that lead there."""
        path = route[-1].parent / _target(directive)
        if not os.path.isfile(path):  # noqa: PTH113 - unlike `is_file`, it never raises
            raise refuse(f"there is no file `{path}`", "only local files are included", directive)
        if any(map(path.samefile, route)):
            names = " -> ".join(each.name for each in (*route, path))
            raise refuse(f"the includes form a cycle: {names}", "remove one of them", directive)
        limits.IMPORT_DEPTH.enforce(len(route), "this chain of includes", at=directive)
        if not self.is_new(path, scope, directive):
            return [], route
        try:
            root = read_xml(path)
        except InputError as error:
            raise InputError(*(d.placed(span_of(directive)) for d in error.diagnostics)) from None
        return root.children() if root.tag in ROOTS else [root], (*route, path)


def _target(directive: Element) -> str:
    if directive.get("parse", "xml") != "xml" or directive.get("xpointer") not in _WHOLE_MODEL:
        help = 'leave out `parse`, and write `xpointer="xpointer(/opsa-mef/*)"` or none'
        raise refuse("only a whole file of XML can be included", help, directive)
    return unquote(directive.get("href")) or directive.attribute("file")
