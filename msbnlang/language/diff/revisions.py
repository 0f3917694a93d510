"""Versions that git holds. A spec's imports come from the same revision as the spec."""

from __future__ import annotations

import os
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

from msbnlang import limits
from msbnlang.diagnostics import Diagnostic, InputError, Source, Span, refuse
from msbnlang.files import extension, read_spec
from msbnlang.language.diff.version import UnreadableSpec, Version, read_version
from msbnlang.language.workspace import Workspace, identity

_MOST_COMMITS_TRIED = "20"


def read_argument(argument: str) -> Version:
    """A path, or `REVISION:PATH`, where the path starts at the top of the repository or here."""
    revision, colon, name = argument.partition(":")
    if not colon or os.path.lexists(argument) or Path(argument).drive:
        return read_version(Path(argument))
    if (top := _git("rev-parse", "--show-toplevel")) is None:
        message = f"`{argument}` is no file, and this folder is in no git repository"
        raise refuse(message, "to compare revisions, run it inside one, with git installed")
    root = Path(os.fsdecode(top.removesuffix(b"\n")))
    if revision and _object(f"{revision}^{{tree}}") is None:
        raise refuse(f"git knows no revision `{revision}`", "`git log --oneline` lists them")
    for start in (Path.cwd(),) if name.startswith(("./", "../")) else (root, Path.cwd()):
        path = Path(os.path.normpath(start / name))
        if path.is_relative_to(root) and _object(_address(revision, path, root)):
            return _read_revision(revision, path, root)
    help = "`git ls-tree -r --name-only REVISION` lists its files"
    raise refuse(f"`{name}` is not in the revision `{revision}`", help)


def read_for_driver(path: Path, content: Path, blob: str) -> Version:
    """One side of git's call: `content` holds what `path` held, in a temporary file.

    Git calls once for each changed file, so a spec is read beside the imports in the work tree,
    whose own changes are shown in their turn. If it does not fit those, it gets its commit's.
    """
    if blob == ".":
        return Version()
    if extension(path) != "msbn":
        return read_version(content)
    text = read_spec(content).text
    try:
        return read_version(path, Workspace({identity(path): text}))
    except InputError:
        log = _git(
            "log", "--all", "--format=%H", "-n", _MOST_COMMITS_TRIED, f"--find-object={blob}"
        )
        for commit in (log or b"").decode().split():
            for revision in (f"{commit}^", commit):
                if (found := _object(f"{revision}:{path.as_posix()}")) and found[0] == blob:
                    return read_argument(f"{revision}:{path.as_posix()}")
        raise


def _read_revision(revision: str, path: Path, root: Path) -> Version:
    """Copy out the spec, then whatever it turns out to name, until nothing more is wanted."""
    with tempfile.TemporaryDirectory() as folder:
        # The copy keeps whole paths, so that `..` leads to the same place as in the work tree.
        mirror = Path(folder)
        copy = mirror / path.relative_to(path.anchor)
        wanted, tried, workspace = {copy}, set[Path](), Workspace()
        while True:
            for each in wanted:
                _copy_out(revision, each, Path(path.anchor, each.relative_to(mirror)), root)
            tried |= wanted
            try:
                return read_version(copy, workspace)
            except InputError as error:
                inputs = error.inputs if isinstance(error, UnreadableSpec) else ()
                wanted = {Path(os.path.normpath(each)) for each in inputs} - tried
                if not (wanted := {each for each in wanted if each.is_relative_to(mirror)}):
                    prefix = f"{mirror / root.relative_to(root.anchor)}{os.sep}"
                    renamed = (_renamed(d, prefix, f"{revision}:") for d in error.diagnostics)
                    raise InputError(*renamed) from None


def _copy_out(revision: str, copy: Path, original: Path, root: Path) -> None:
    """A file outside the repository has no history, so it is taken as it is now."""
    try:
        copy.parent.mkdir(parents=True, exist_ok=True)
        if not original.is_relative_to(root):
            if original.is_file():
                copy.symlink_to(original)
        elif (found := _object(_address(revision, original, root))) and found[1] == "blob":
            limits.MODEL_BYTES.enforce(found[2], f"`{original.name}`")
            copy.write_bytes(_git("cat-file", "blob", found[0]) or b"")
    except OSError as error:
        raise refuse(f"cannot copy `{original.name}` out of git: {error.strerror}") from None


def _address(revision: str, path: Path, root: Path) -> str:
    return f"{revision}:{path.relative_to(root).as_posix()}"


def _object(address: str) -> tuple[str, str, int] | None:
    """Its hash, type and size. The address goes by standard input, so it is never an option."""
    if "\n" in address:
        return None
    answer = _git("cat-file", "--batch-check", "--follow-symlinks", given=f"{address}\n")
    match (answer or b"").decode(errors="replace").split():
        case [name, "blob" | "tree" as kind, size] if size.isdigit():
            return name, kind, int(size)
    return None


def _git(*arguments: str, given: str = "") -> bytes | None:
    try:
        done = subprocess.run(["git", *arguments], input=os.fsencode(given), capture_output=True)
    except OSError:
        return None
    return None if done.returncode else done.stdout


def _renamed(diagnostic: Diagnostic, old: str, new: str) -> Diagnostic:
    """Speak of the revision's files, not of their temporary copies."""

    def moved(span: Span) -> Span:
        path = Path(str(span.source.path).replace(old, new))
        return replace(span, source=Source(path, span.source.text))

    return replace(
        diagnostic,
        message=diagnostic.message.replace(old, new),
        span=diagnostic.span and moved(diagnostic.span),
        related=tuple((moved(span), note) for span, note in diagnostic.related),
    )
