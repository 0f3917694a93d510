"""Open-PSA safety models, and XMLBIF under the same extension."""

from __future__ import annotations

from pathlib import Path

from msbnlang.diagnostics import refuse
from msbnlang.formats import Format, find_format
from msbnlang.model.network import Network


def read(path: Path, *more: Path) -> Network:
    """Several files make one Open-PSA model."""
    from msbnlang.formats.openpsa.inclusion import ROOTS
    from msbnlang.formats.openpsa.reading import read_model
    from msbnlang.formats.readers.safe_xml import read_xml

    roots = {each: read_xml(each) for each in (path, *more)}
    if not more and roots[path].tag.upper() == "BIF" and (xmlbif := find_format("xmlbif").read):
        return xmlbif(path)
    for root in (root for root in roots.values() if root.tag not in ROOTS):
        expected = "`<opsa-mef>` (Open-PSA)" + " or `<BIF>` (XMLBIF)" * (not more)
        help = "a GeNIe file needs the ending `.xdsl`" * (root.tag == "smile")
        raise refuse(f"expected {expected}, but found `<{root.tag}>`", help, root)
    return read_model(roots)


FORMAT = Format(
    "Open-PSA fault trees and event trees (read only)",
    read=read,
    read_several=lambda paths: read(*paths),
)
