"""DNET, the text format of Netica."""

from __future__ import annotations

from pathlib import Path

from msbnlang.formats import Format
from msbnlang.model.network import Network


def read(path: Path) -> Network:
    from msbnlang.formats.readers.dne import read_dne
    from msbnlang.formats.readers.scanner import read_text

    return read_text(path, read_dne)


FORMAT = Format("Netica's DNET (read only)", read=read)
