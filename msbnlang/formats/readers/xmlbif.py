"""XMLBIF 0.3 (Cozman), as Weka, JavaBayes, pgmpy and pyAgrum write it."""

from __future__ import annotations

from pathlib import Path

from msbnlang.diagnostics import refuse
from msbnlang.formats.exchange.notes import PROPERTY, property_values
from msbnlang.formats.exchange.restoring import NotedBuilder
from msbnlang.formats.readers.builder import first_description, unmodelled
from msbnlang.formats.readers.numerals import numbers
from msbnlang.formats.readers.safe_xml import Element, read_xml
from msbnlang.model.network import Network
from msbnlang.model.variable import Variable


def read_xmlbif(path: Path) -> Network:
    root = read_xml(path)
    root.respell_tags(str.upper)
    if root.tag != "BIF":
        raise refuse("this is not XMLBIF, whose root element is `<BIF>`", at=root)
    version = root.get("VERSION", root.get("version"))
    # Version 0.2 does not give its number, but calls a definition a `<PROBABILITY>`.
    if version in ("0.1", "0.2") or (not version and root.children("NETWORK/PROBABILITY/GIVEN")):
        message = "XMLBIF before version 0.3 orders its tables differently, and cannot be read"
        raise refuse(message, "open it in JavaBayes and save it as XMLBIF 0.3", root)
    network = root.child("NETWORK")
    network.allow("NAME", "PROPERTY", "VARIABLE", "DEFINITION", "PROBABILITY")
    builder = NotedBuilder()
    for element in network.children("VARIABLE"):
        _declare(builder, element)
    for element in network.children("DEFINITION") + network.children("PROBABILITY"):
        element.allow("FOR", "GIVEN", "TABLE", "PROPERTY")
        name = builder.connect(element.child("FOR").content, element.texts("GIVEN"), element)
        if element.children("TABLE") and (text := (table := element.child("TABLE")).content):
            builder.set_table(name, numbers(text, table), table)
    note = property_values(network.texts("PROPERTY")).get(PROPERTY, "")
    return builder.restore(network.text("NAME"), "", note, network)


def _declare(builder: NotedBuilder, element: Element) -> None:
    name = element.child("NAME").content
    kind = element.get("TYPE", element.get("type", "nature")).lower()
    if kind not in ("nature", "chance", "discrete"):
        raise unmodelled(name, kind, element)
    properties = property_values(element.texts("PROPERTY"))
    description = first_description([properties.get("description", "")], name)
    states = tuple(element.texts("OUTCOME") + element.texts("VALUE"))
    variable = Variable(name, states, description=description)
    builder.declare_noted(variable, properties.get(PROPERTY, ""), element)
