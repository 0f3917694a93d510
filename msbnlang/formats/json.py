"""Our own JSON, `msbn/1`: it holds every kind of result, and all of a network."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from msbnlang import limits
from msbnlang.files import read_source
from msbnlang.formats import Files, Format
from msbnlang.formats.writers.templating import render_template, stream_template
from msbnlang.model.network import Network
from msbnlang.model.run import Run


def read(path: Path) -> Network:
    from msbnlang.formats.document.network_document import read_document

    return read_document(read_source(path, limits.MODEL_BYTES))


def write(name: str, run: Run) -> Files:
    from msbnlang.formats.document.json_text import laid_out, on_one_line
    from msbnlang.formats.document.network_document import network_document

    result = run[name]
    document = network_document(result) if isinstance(result, Network) else result.document()
    streams = [key for key, value in document.items() if isinstance(value, Iterator)]
    values = {"kind": result.kind, "name": name, "document": document, "streams": streams}
    values |= {"laid_out": laid_out, "on_one_line": on_one_line}
    if streams:
        return {"json": stream_template("result.json.j2", **values)}
    return {"json": render_template("result.json.j2", **values)}


class _AllButRecords:
    def __contains__(self, kind: object) -> bool:
        return kind != "table"


FORMAT = Format("strict JSON, for other programs", _AllButRecords(), write, read)
