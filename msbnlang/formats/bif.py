"""BIF, the format of the public network repositories."""

from __future__ import annotations

from pathlib import Path

from msbnlang.diagnostics import Source
from msbnlang.formats import Files, Format, xmlbif
from msbnlang.formats.exchange.safe_names import Dialect, Spelling
from msbnlang.formats.writers.templating import render_template
from msbnlang.model.network import Network
from msbnlang.model.run import Run

_KEYWORDS = "^(network|variable|probability|property|type|discrete|table|default)$"
DIALECT = Dialect(
    "BIF",
    # pgmpy folds letter case, and takes a name such as `table1` for the start of a table.
    variables=Spelling(
        "[A-Za-z_][A-Za-z0-9_]*", f"{_KEYWORDS}|(table|default)(?=[0-9eE])", ignores_case=True
    ),
    # What pyAgrum takes for a name or a whole number.
    states=Spelling("([A-Za-z_]|[0-9]+[A-DF-Za-df-z_])[A-Za-z0-9_.-]*|-?[0-9]+", _KEYWORDS),
)


def read(path: Path) -> Network:
    from msbnlang.formats.readers.bif import read_bif
    from msbnlang.formats.readers.scanner import read_text

    def parse(source: Source) -> Network:
        # Weka and JavaBayes give XMLBIF the same ending.
        return xmlbif.read(path) if source.text.startswith("<") else read_bif(source)

    return read_text(path, parse)


def write(name: str, run: Run) -> Files:
    from msbnlang.formats.exchange.exporting import export

    return {"bif": render_template("network.bif.j2", network=export(run[name], name, DIALECT))}


FORMAT = Format("BIF, for bnlearn, pgmpy and pyAgrum", ("network",), write, read)
