"""References and renaming, across every spec that holds the declaration."""

from __future__ import annotations

import unicodedata
from pathlib import Path

from msbnlang.diagnostics import Source, refuse
from msbnlang.language.checker import Analysis
from msbnlang.language.parsing.scanner import is_name, scan
from msbnlang.language.workspace import identity
from msbnlang.lsp.project import Project
from msbnlang.lsp.symbols import Occurrence, occurrences
from msbnlang.model.text.spelling import spell_name, spell_state
from msbnlang.model.validity import control_character


def declaration(analysis: Analysis, target: Occurrence) -> Occurrence | None:
    return next(
        (o for o in occurrences(analysis) if o.declares and o.symbol == target.symbol), None
    )


def references(project: Project, analysis: Analysis, target: Occurrence) -> list[Occurrence]:
    return _mentions(project, analysis, target, {target.token})


def renaming(
    project: Project, analysis: Analysis, target: Occurrence, typed: str
) -> tuple[list[Occurrence], str]:
    """What to replace, and with what."""
    name = _plain(typed)
    if not name or control_character(name):
        raise refuse("that cannot be a name")
    if declaration(analysis, target) is None:
        raise refuse(f"`{target.token}` is not declared in a spec, so it cannot be renamed here")
    found = _mentions(project, analysis, target, {target.token, name})
    if name != target.token and any(each.token == name and each.declares for each in found):
        raise refuse(f"`{name}` is declared already")
    spell = spell_state if target.role == "state" else spell_name
    return [each for each in found if each.token == target.token], spell(name)


def _mentions(
    project: Project, analysis: Analysis, target: Occurrence, names: set[str]
) -> list[Occurrence]:
    analyses = [analysis]
    if declared := declaration(analysis, target):
        roots = project.roots(identity(declared.token.source.path))
        analyses += [other for other in map(project.analysis, roots) if other is not analysis]
    found = [
        each
        for whole in analyses
        for each in occurrences(whole)
        if each.token in names and (each.role, each.owner) == (target.role, target.owner)
    ]
    files = {path: identity(path) for path in {each.token.source.path for each in found}}
    return list(
        {(files[each.token.source.path], each.token.start): each for each in found}.values()
    )


def _plain(typed: str) -> str:
    """A new name may be typed with its quotes or without."""
    tokens = scan(Source(Path(), typed))
    if (
        len(tokens) == 1
        and is_name(tokens[0])
        and tokens[0].type != "LAGGED"
        and tokens[0].spelling == typed
    ):
        return str(tokens[0])
    return unicodedata.normalize("NFC", typed.strip())
