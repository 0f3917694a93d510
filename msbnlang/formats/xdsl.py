"""XDSL, the format of GeNIe and SMILE."""

from __future__ import annotations

from pathlib import Path

from msbnlang.formats import Files, Format
from msbnlang.formats.exchange.safe_names import IDENTIFIER, Dialect, Spelling
from msbnlang.formats.writers.templating import render_template
from msbnlang.model.network import Network
from msbnlang.model.run import Run

DIALECT = Dialect(
    "XDSL",
    variables=Spelling(IDENTIFIER),
    states=Spelling(IDENTIFIER),
    needs_parents_first=True,
    holds_descriptions=True,
    has_plate=True,
)


def read(path: Path) -> Network:
    from msbnlang.formats.readers.xdsl import read_xdsl

    return read_xdsl(path)


def write(name: str, run: Run) -> Files:
    from msbnlang.formats.exchange.exporting import export
    from msbnlang.formats.exchange.plates import plate_of
    from msbnlang.inference.dynamic.transition import carried

    network: Network = run[name]
    exported, plate = export(network, name, DIALECT), None
    if any(node.lag for node in exported.nodes.values()):
        plate = plate_of(exported, carried(network))
    values = {"network": plate.network if plate else exported, "plate": plate}
    return {"xdsl": render_template("network.xdsl.xml.j2", **values)}


FORMAT = Format("GeNIe XDSL", ("network",), write, read)
