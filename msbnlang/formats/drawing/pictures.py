"""Pictures: a network's diagrams, and the plot of any result that has one."""

from __future__ import annotations

import io
import warnings
from typing import Any

from msbnlang.diagnostics import warn
from msbnlang.formats import Files
from msbnlang.formats.drawing.graphviz import PictureFormat, picture, pictures
from msbnlang.formats.results import Kinds, find_view
from msbnlang.model.network import Network
from msbnlang.model.run import Run

_MOST_SHAPES_IN_A_NOTEBOOK = 1000
KINDS = Kinds(("network",), lambda view: view.figure)


def write_pictures(format_name: PictureFormat, name: str, run: Run) -> Files:
    result = run[name]
    if not isinstance(result, Network):
        return {format_name: plot(result, format_name)}
    from msbnlang.formats.drawing.diagram import diagrams

    texts = diagrams(result, name)
    endings = (part + format_name for part in texts)
    return dict(zip(endings, pictures(list(texts.values()), format_name), strict=True))


def notebook_svg(network: Network) -> str | None:
    """None, which shows the plain summary, for a network too large to draw at a glance."""
    from msbnlang.formats.drawing.diagram import network_dot

    if len(network.nodes) + len(network.arcs) > _MOST_SHAPES_IN_A_NOTEBOOK:
        return None
    return picture(network_dot(network, network.name), "svg").decode()


def plot(result: Any, format_name: PictureFormat) -> bytes:
    """The same bytes on every run, whatever the user's own matplotlib settings."""
    import matplotlib.style

    view = find_view(result.kind)
    assert view and view.figure
    # Text stays text in an SVG, so that the viewer's fonts cover every script.
    settings = {"svg.hashsalt": "msbn", "svg.fonttype": "none", "text.parse_math": False}
    metadata = {"Date": None} if format_name == "svg" else {}
    saved = io.BytesIO()
    with (
        matplotlib.style.context(["default", settings]),
        warnings.catch_warnings(record=True, action="always") as caught,
    ):
        view.figure(result).savefig(saved, format=format_name, dpi=150, metadata=metadata)
    if format_name == "png" and any(str(each.message).startswith("Glyph") for each in caught):
        warn("the plot's font lacks some letters of these names", "emit it as svg to see them all")
    return saved.getvalue()
