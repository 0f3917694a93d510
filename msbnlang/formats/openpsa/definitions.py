"""What an Open-PSA file defines, and which definition a reference means."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from msbnlang.diagnostics import InputError, refuse
from msbnlang.formats.readers.builder import composed
from msbnlang.formats.readers.safe_xml import Element

EVENT_KINDS = ("gate", "basic-event", "house-event")
_CONTAINERS = ("define-fault-tree", "define-component")
_UNMODELLED = {
    "define-CCF-group": "write each common cause as a basic event, under `or` with each member",
    "define-substitution": "write its effect into the gates",
    "include": "paste that file's definitions in its place",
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


class Names:
    """One name space. A name may be public, a full path, or a path from an enclosing container."""

    def __init__(self) -> None:
        self.by_name: dict[str, Definition] = {}
        self._by_path: dict[str, Definition] = {}

    def add(self, definition: Definition, path: str) -> None:
        if earlier := self.by_name.get(definition.name) or self._by_path.get(path):
            help = f"remove this definition or the one on line {earlier.element.span.line}"
            raise refuse(f"`{definition.name}` is defined twice", help, definition.element)
        self.by_name[definition.name] = self._by_path[path] = definition

    def find(self, reference: Element, scope: tuple[str, ...]) -> Definition | None:
        name = name_of(reference)
        for depth in range(len(scope), -1, -1):
            if found := self._by_path.get(".".join((*scope[:depth], name))):
                return found
        return self.by_name.get(name)


def definitions(root: Element) -> tuple[Names, Names]:
    """The events and the parameters."""
    events, parameters = Names(), Names()
    for definition, path in _walk(root, (), private=False):
        (parameters if definition.kind == "parameter" else events).add(definition, path)
    return events, parameters


def name_of(element: Element) -> str:
    return composed(element.attribute("name").strip())


def contents(element: Element) -> list[Element]:
    return [child for child in element.children() if child.tag not in ("label", "attributes")]


def unmodelled(element: Element, help: str = "") -> InputError:
    name = f' name="{element.get("name")}"' * bool(element.get("name"))
    message = f"`<{element.tag}{name}>` is not modelled here, and leaving it out could mislead"
    return refuse(message, _UNMODELLED.get(element.tag, help), element)


def _walk(
    container: Element, scope: tuple[str, ...], private: bool
) -> Iterator[tuple[Definition, str]]:
    for element in contents(container):
        role = element.get("role", "private" if private else "public")
        if role not in ("private", "public"):
            raise refuse(f"unknown role `{role}`", "it is `public` or `private`", element)
        kind = element.tag.removeprefix("define-")
        if element.tag == "model-data":
            yield from _walk(element, scope, private)
        elif element.tag in _CONTAINERS:
            yield from _walk(element, (*scope, name_of(element)), role == "private")
        elif kind != element.tag and kind in (*EVENT_KINDS, "parameter"):
            name = name_of(element)
            path = ".".join((*scope, name))
            yield Definition(path if role == "private" else name, kind, scope, element), path
        else:
            raise unmodelled(element, "keep only fault trees, components and `<model-data>`")
