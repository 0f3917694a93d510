"""Open-PSA fault trees, and XMLBIF under the same extension."""

from __future__ import annotations

from pathlib import Path

from msbnlang.diagnostics import refuse
from msbnlang.formats import Format, find_format
from msbnlang.model.network import Network


def read(path: Path) -> Network:
    from msbnlang.formats.openpsa.trees import read_fault_trees
    from msbnlang.formats.readers.safe_xml import read_xml

    root = read_xml(path)
    if root.tag in ("opsa-mef", "open-psa"):
        return read_fault_trees(root)
    if root.tag.upper() == "BIF" and (read_xmlbif := find_format("xmlbif").read):
        return read_xmlbif(path)
    message = f"expected `<opsa-mef>` (Open-PSA) or `<BIF>` (XMLBIF), but found `<{root.tag}>`"
    raise refuse(message, "a GeNIe file needs the ending `.xdsl`" * (root.tag == "smile"), root)


FORMAT = Format("Open-PSA fault trees (read only)", read=read)
