"""What the files of an Open-PSA model define, and which definition a reference means."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from msbnlang import limits
from msbnlang.diagnostics import InputError, refuse, suggest
from msbnlang.formats.openpsa.inclusion import Inclusions
from msbnlang.formats.readers.builder import composed
from msbnlang.formats.readers.safe_xml import Element

EVENT_KINDS = ("gate", "basic-event", "house-event")
_CONTAINERS = ("define-fault-tree", "define-component")
_NAME_SPACES = {
    **dict.fromkeys(EVENT_KINDS, "event"),
    **dict.fromkeys(("initiating-event", "initiating-event-group"), "initiating-event"),
    **dict.fromkeys(("consequence", "consequence-group"), "consequence"),
    **{kind: kind for kind in ("parameter", "CCF-group", "event-tree", "rule")},
}
_IN_A_TREE = ("functional-event", "sequence", "branch")
_WAYS_OUT = {
    "define-substitution": "write its effect into the gates",
    "define-alignment": "set the house events of one phase, and assess each phase by itself",
    **dict.fromkeys(
        ("priority-and", "pand", "spare", "seq", "fdep", "pdep"),
        "this is a dynamic gate, and a fault tree here knows no order of failures",
    ),
    **dict.fromkeys(
        ("set-gate", "set-basic-event", "set-parameter"),
        "put both versions under a gate, and choose between them with `<set-house-event>`",
    ),
}


class Definition(NamedTuple):
    name: str
    """The plain name if it is public, and otherwise the full path."""
    kind: str
    scope: tuple[str, ...]
    element: Element

    def body(self) -> Element | None:
        """The formula or expression."""
        found = contents(self.element)
        if len(found) > 1:
            raise refuse(f"`{self.name}` has more than one definition", "keep one", found[1])
        return found[0] if found else None


class NameSpace:
    """One name space. A name may be public, a full path, or a path from an enclosing container."""

    def __init__(self) -> None:
        self.by_name: dict[str, Definition] = {}
        self._by_path: dict[str, Definition] = {}

    def add(self, definition: Definition, path: str) -> None:
        if earlier := self.by_name.get(definition.name) or self._by_path.get(path):
            span = earlier.element.span
            help = f"remove this definition or the one on line {span.line}"
            help += f" of `{span.source.path.name}`" * (
                span.source != definition.element.span.source
            )
            raise refuse(f"`{definition.name}` is defined twice", help, definition.element)
        self.by_name[definition.name] = self._by_path[path] = definition

    def find(self, name: str, scope: tuple[str, ...]) -> Definition | None:
        for depth in range(len(scope), -1, -1):
            if found := self._by_path.get(".".join((*scope[:depth], name))):
                return found
        return self.by_name.get(name)


class Definitions:
    """Those of all the files of a model, by name space."""

    def __init__(self, roots: Mapping[Path, Element]) -> None:
        self.roots = list(roots.values())
        self.names: dict[str, NameSpace] = defaultdict(NameSpace)
        self._inclusions = Inclusions()
        for path, root in roots.items():
            if self._inclusions.is_new(path):
                self._walk(root.children(), (path,), (), False, 0)

    @property
    def files(self) -> list[Path]:
        return list(self._inclusions.scopes)

    def of(self, space: str) -> list[Definition]:
        return list(self.names[space].by_name.values())

    def require(
        self, space: str, reference: Element, scope: tuple[str, ...] = (), attribute: str = "name"
    ) -> Definition:
        if found := self.names[space].find(name := name_of(reference, attribute), scope):
            return found
        noun = space.replace("-", " ")
        help = suggest(name, self.names[space].by_name, f"{noun}s")
        raise refuse(f"unknown {noun} `{name}`", help, reference)

    def _walk(
        self,
        elements: list[Element],
        route: tuple[Path, ...],
        scope: tuple[str, ...],
        private: bool,
        depth: int,
    ) -> None:
        for element in elements:
            kind = element.tag.removeprefix("define-")
            role = element.get("role", "private" if private else "public")
            if role not in ("private", "public"):
                raise refuse(f"unknown role `{role}`", "it is `public` or `private`", element)
            if kind != element.tag and kind in _NAME_SPACES:
                self._define(element, kind, scope, role == "private")
            elif element.tag == "include":
                self._walk(*self._inclusions.open(element, route, scope), scope, private, depth)
            elif element.tag in ("model-data", *_CONTAINERS):
                limits.NESTING.enforce(depth, "this container's depth", at=element)
                inner = (*scope, name_of(element)) if element.tag in _CONTAINERS else scope
                self._walk(element.children(), route, inner, role == "private", depth + 1)
            elif element.tag not in ("label", "attributes"):
                raise unmodelled(element, "remove it, if the results do not depend on it")

    def _define(self, element: Element, kind: str, scope: tuple[str, ...], private: bool) -> None:
        def add(space: str, kind: str, element: Element, scope: tuple[str, ...]) -> None:
            path = ".".join((*scope, name := name_of(element)))
            self.names[space].add(Definition(path if private else name, kind, scope, element), path)

        add(_NAME_SPACES[kind], kind, element, scope)
        if kind == "CCF-group":
            for member in element.child("members").children():
                add("event", "basic-event", member, scope)
        elif kind == "event-tree":
            # A tree finds its own first, so trees may use the same names.
            for part in _IN_A_TREE:
                for inner in element.children(f"define-{part}"):
                    name, own = name_of(inner), (name_of(element),)
                    path = f"{own[0]}.{name}"
                    known = self.names[part].by_name
                    self.names[part].add(
                        Definition(path if name in known else name, part, own, inner), path
                    )


def name_of(element: Element, attribute: str = "name") -> str:
    return composed(element.attribute(attribute).strip())


def contents(element: Element) -> list[Element]:
    return [child for child in element.children() if child.tag not in ("label", "attributes")]


def unmodelled(element: Element, help: str = "") -> InputError:
    name = f' name="{element.get("name")}"' * bool(element.get("name"))
    message = f"`<{element.tag}{name}>` is not modelled here, and leaving it out could mislead"
    return refuse(message, _WAYS_OUT.get(element.tag, help), element)
