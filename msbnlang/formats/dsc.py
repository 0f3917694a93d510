"""DSC, the format of Microsoft's belief networks, which bnlearn writes too."""

from __future__ import annotations

from pathlib import Path

from msbnlang.formats import Format
from msbnlang.model.network import Network


def read(path: Path) -> Network:
    from msbnlang.formats.readers.dsc import read_dsc
    from msbnlang.formats.readers.scanner import read_text

    return read_text(path, read_dsc)


FORMAT = Format("DSC, from bnlearn (read only)", read=read)
