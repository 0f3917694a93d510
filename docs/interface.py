"""The reference for the Python interface, from signatures and docstrings."""

from __future__ import annotations

import ast
import dataclasses
import inspect
import textwrap
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any, get_type_hints

import msbnlang
from msbnlang.model.run import Run
from msbnlang.settings.step import Step


def interface() -> Iterator[str]:
    named = {name: getattr(msbnlang, name) for name in msbnlang.__all__}
    steps = {name: each for name, each in named.items() if isinstance(each, Step)}
    results = {name: get_type_hints(step.function)["return"] for name, step in steps.items()}
    classes = [each for each in named.values() if isinstance(each, type)]
    yield from ("", "## Functions", "", "| function | does |", "|---|---|")
    for name, each in named.items():
        if name not in steps and each not in classes:
            yield _row(_call(name, each), each.__doc__)
    yield from ("", "## Steps", "", "| step | returns |", "|---|---|")
    for name, result in results.items():
        kind = result.__name__
        yield f"| [`{name}`](steps.md#{name}) | [`{kind}`](#{kind.lower()}) |"
    for heading, listed in [
        ("Classes", classes),
        ("Results", [Run, *(each for each in results.values() if each not in classes)]),
    ]:
        yield from ("", f"## {heading}")
        for each in dict.fromkeys(listed):
            yield from _class(each)


def _class(kind: type) -> Iterator[str]:
    yield from ("", f"### {kind.__name__}")
    (definition,) = ast.parse(textwrap.dedent(inspect.getsource(kind))).body
    assert isinstance(definition, ast.ClassDef)
    if about := ast.get_docstring(definition):
        yield from ("", about)
    if rows := [*_fields(kind, definition), *_methods(kind)]:
        yield from ("", "| member | meaning |", "|---|---|", *rows)


def _fields(kind: type, definition: ast.ClassDef) -> Iterator[str]:
    names = (
        {each.name for each in dataclasses.fields(kind)} if dataclasses.is_dataclass(kind) else ()
    )
    for line, following in pairwise([*definition.body, None]):
        if isinstance(line, ast.AnnAssign) and (name := ast.unparse(line.target)) in names:
            about = ast.literal_eval(following.value) if isinstance(following, ast.Expr) else ""
            yield _row(f"{name}: {ast.unparse(line.annotation)}", about)


def _methods(kind: type) -> Iterator[str]:
    """A record's other methods serve the engines, and may change."""
    is_record = dataclasses.is_dataclass(kind) or issubclass(kind, Exception)
    for name, member in vars(kind).items():
        if name.startswith("_"):
            continue
        if inspect.isfunction(member) and (
            not is_record or name in ("document", "rows", "take", "earlier")
        ):
            yield _row(_call(name, member), member.__doc__)
        elif isinstance(member, property | cached_property):
            yield _row(name, member.__doc__)


def _call(name: str, function: Any) -> str:
    parameters = inspect.signature(function).parameters.values()
    bare = (each.replace(annotation=each.empty) for each in parameters if each.name != "self")
    return f"{name}({', '.join(map(str, bare))})"


def _row(code: str, about: str | None) -> str:
    cells = (f"`{code}`", " ".join((about or "").split()))
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
