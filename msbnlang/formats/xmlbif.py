"""XMLBIF 0.3, the format of Weka and JavaBayes."""

from __future__ import annotations

from pathlib import Path

from msbnlang.formats import Files, Format
from msbnlang.formats.exchange.safe_names import Dialect, Spelling
from msbnlang.formats.writers.templating import render_template
from msbnlang.model.network import Network
from msbnlang.model.run import Run

# Readers of XML trim white space, and pyAgrum also condenses it.
_NAMES = Spelling(r"\S+( \S+)*")
DIALECT = Dialect("XMLBIF", variables=_NAMES, states=_NAMES)


def read(path: Path) -> Network:
    from msbnlang.formats.readers.xmlbif import read_xmlbif

    return read_xmlbif(path)


def write(name: str, run: Run) -> Files:
    from msbnlang.formats.exchange.exporting import export

    return {
        "xmlbif": render_template("network.xmlbif.xml.j2", network=export(run[name], name, DIALECT))
    }


FORMAT = Format("XMLBIF, for Weka and JavaBayes", ("network",), write, read)
