"""The report: one page that holds everything it needs."""

from __future__ import annotations

from msbnlang.formats import Files, Format
from msbnlang.formats.results import Kinds
from msbnlang.model.run import Run


def write(name: str, run: Run) -> Files:
    from msbnlang.formats.report.page import page

    return {"html": page(name, run)}


FORMAT = Format(
    "a report to send, on one self-contained page",
    kinds=Kinds(("network", "table")),
    write=write,
)
