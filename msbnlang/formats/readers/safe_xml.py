"""Reading XML from anyone: no entity is expanded, and every element knows its line."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, cast
from xml.etree import ElementTree
from xml.parsers.expat import ErrorString, ExpatError, XMLParserType

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from msbnlang import limits
from msbnlang.diagnostics import Source, Span, refuse, suggest
from msbnlang.files import read_bytes


class Element:
    """An element that can be the `at` of a diagnostic. Its tag carries no namespace.

    It wraps ElementTree's, which builds a tree of any subclass at a third of the speed.
    """

    __slots__ = ("_document", "_plain", "tag")

    def __init__(self, plain: ElementTree.Element, document: _Document) -> None:
        self._plain, self._document, self.tag = plain, document, plain.tag

    def __len__(self) -> int:
        return len(self._plain)

    @property
    def span(self) -> Span:
        return self._document.spans[self._plain]

    def children(self, path: str = "") -> list[Element]:
        found = self._plain.findall(path) if path else self._plain[:]
        return [Element(child, self._document) for child in found]

    def child(self, tag: str) -> Element:
        """The one child with this tag."""
        if len(found := self._plain.findall(tag)) != 1:
            message = f"`<{self.tag}>` needs one `<{tag}>`, and has {len(found)}"
            raise refuse(message, at=self.children(tag)[1] if found else self)
        return Element(found[0], self._document)

    def allow(self, *tags: str) -> None:
        """Refuse any other child, where passing over one would change the meaning."""
        for child in self._plain[:]:
            if child.tag not in tags:
                message = f"`<{child.tag}>` has no meaning inside `<{self.tag}>`"
                at = Element(child, self._document)
                raise refuse(message, suggest(child.tag, tags, "elements"), at)

    @property
    def content(self) -> str:
        return _content(self._plain)

    def texts(self, path: str) -> list[str]:
        return list(map(_content, self._plain.findall(path)))

    def text(self, path: str) -> str:
        """The content of the first match, if there is any."""
        return "" if (found := self._plain.find(path)) is None else _content(found)

    def get(self, name: str, default: str = "") -> str:
        return self._plain.get(name, default)

    def attribute(self, name: str) -> str:
        if (value := self._plain.get(name)) is None:
            raise refuse(f"`<{self.tag}>` has no `{name}`", at=self)
        return value

    def respell_tags(self, respelled: Callable[[str], str]) -> None:
        """Its own, and those of everything inside it."""
        if any(respelled(tag) != tag for tag in {each.tag for each in self._plain.iter()}):
            for element in self._plain.iter():
                element.tag = respelled(element.tag)
            self.tag = self._plain.tag


def _content(plain: ElementTree.Element) -> str:
    return ("".join(plain.itertext()) if len(plain) else plain.text or "").strip()


class _Document:
    def __init__(self, path: Path) -> None:
        self.path, self.content = path, read_bytes(path, limits.MODEL_BYTES)
        builder = ElementTree.TreeBuilder()
        # With no Python between expat and the builder, parsing takes a third of the time.
        expat = _expat()
        expat.StartElementHandler, expat.EndElementHandler = builder.start, builder.end
        expat.CharacterDataHandler = builder.data
        self._parse(expat)
        self.root = builder.close()

    @cached_property
    def source(self) -> Source:
        return Source(self.path, self.content.decode("utf-8-sig", "replace").replace("\r\n", "\n"))

    @cached_property
    def spans(self) -> dict[ElementTree.Element, Span]:
        """Found by parsing again, since only a diagnostic needs them."""
        expat = _expat()
        spans: list[Span] = []
        expat.StartElementHandler = lambda *_: spans.append(self._here(expat))
        self._parse(expat)
        return dict(zip(self.root.iter(), spans, strict=True))

    def _here(self, expat: XMLParserType) -> Span:
        return Span(self.source, expat.CurrentLineNumber, expat.CurrentColumnNumber + 1)

    def _parse(self, expat: XMLParserType) -> None:
        try:
            expat.Parse(self.content, True)
        except ExpatError as error:
            message = f"this is not well-formed XML: {ErrorString(error.code)}"
            raise refuse(message, at=self._here(expat)) from None
        except DefusedXmlException:
            message = "this file has an XML entity of its own, and entities are never expanded"
            raise refuse(message, "write the text in its place", self._here(expat)) from None
        except (LookupError, ValueError) as error:
            message = f"cannot decode this file: {error}"
            raise refuse(message, "save it as UTF-8", self._here(expat)) from None


def _expat() -> XMLParserType:
    """defusedxml's parser, with its guards and none of its other handlers."""
    expat: Any = DefusedXMLParser().parser
    expat.StartElementHandler = expat.EndElementHandler = expat.CharacterDataHandler = None
    expat.DefaultHandlerExpand = expat.CommentHandler = expat.ProcessingInstructionHandler = None
    expat.SkippedEntityHandler = _forbid_entity
    expat.ordered_attributes = False
    expat.buffer_text = True
    # A default from the DTD would be copied into every element, as an entity would.
    expat.specified_attributes = True
    return cast(XMLParserType, expat)


def _forbid_entity(*_: object) -> None:
    raise DefusedXmlException


def read_xml(path: Path) -> Element:
    """The root element of a file, plain or gzipped, in the encoding that it declares."""
    document = _Document(path)
    level, depth = [document.root], 1
    while level:
        limits.NESTING.enforce(depth, "this element's depth", at=Element(level[0], document))
        level, depth = [child for element in level for child in element[:]], depth + 1
    root = Element(document.root, document)
    root.respell_tags(lambda tag: tag.rpartition("}")[2])
    return root
