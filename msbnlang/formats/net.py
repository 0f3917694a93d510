"""NET, the text format of Hugin."""

from __future__ import annotations

from pathlib import Path

from msbnlang.formats import Files, Format
from msbnlang.formats.exchange.safe_names import Dialect, Spelling
from msbnlang.formats.writers.templating import render_template
from msbnlang.model.network import Network
from msbnlang.model.run import Run

DIALECT = Dialect(
    "NET",
    # Hugin's and pyAgrum's keywords, and the ending at which pgmpy starts a new node.
    variables=Spelling(
        "[A-Za-z_][A-Za-z0-9_]*",
        "^(net|class|potential|data|experience|discrete|continuous|decision|utility|function"
        "|instance|temporal)$|node$",
    ),
    # States are quoted, but pgmpy and bnlearn still stumble on spaces, brackets, commas and `%`.
    states=Spelling("(?!.*(//|/[*]))[A-Za-z0-9_.<>=+*/:?!&#@'-]+", "node$"),
)


def read(path: Path) -> Network:
    from msbnlang.formats.readers.net import read_net
    from msbnlang.formats.readers.scanner import read_text

    return read_text(path, read_net)


def write(name: str, run: Run) -> Files:
    from msbnlang.formats.exchange.exporting import export

    return {"net": render_template("network.net.j2", network=export(run[name], name, DIALECT))}


FORMAT = Format("Hugin NET", ("network",), write, read)
