"""Pictures: a network's diagrams, and the plot of any result that has one."""

from __future__ import annotations

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from msbnlang.diagnostics import InputError, warn
from msbnlang.formats import Files
from msbnlang.formats.drawing.graphviz import PictureFormat, picture, pictures
from msbnlang.formats.results import Kinds, find_view
from msbnlang.model.network import Network
from msbnlang.model.run import Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_SHAPES_IN_A_NOTEBOOK = 1000
_ONE_PLOT_AT_A_TIME = threading.RLock()
"""matplotlib's settings belong to the whole process."""
KINDS = Kinds(("network",), lambda view: view.figure)


def write_pictures(format_name: PictureFormat, name: str, run: Run) -> Files:
    result = run[name]
    if not isinstance(result, Network):
        further = further_pictures(result, format_name).items()
        return {format_name: plot(result, format_name)} | {
            f"{k}.{format_name}": v for k, v in further
        }
    events = _event_trees(result) if format_name == "svg" else {}
    try:
        return {**_diagrams(result, name, format_name), **events}
    except InputError as error:
        if not events:
            raise
        warn(f"only the event trees are drawn: {error.diagnostics[0].message}")
        return events


def _diagrams(network: Network, name: str, format_name: PictureFormat) -> Files:
    from msbnlang.formats.drawing.diagram import diagrams

    texts = diagrams(network, name)
    endings = (part + format_name for part in texts)
    return dict(zip(endings, pictures(list(texts.values()), format_name), strict=True))


def _event_trees(network: Network) -> Files:
    if not network.safety or not (trees := network.safety.event_trees):
        return {}
    from msbnlang.formats.drawing.event_trees import event_trees_svg
    from msbnlang.inference.sequences import solved_event_trees

    solved = trees if network.missing_tables else solved_event_trees(network, trees, {})
    return {"events.svg": event_trees_svg(solved)}


def notebook_svg(network: Network) -> str | None:
    """None, which shows the plain summary, for a network too large to draw at a glance."""
    from msbnlang.formats.drawing.diagram import network_dot

    if len(network.nodes) + len(network.arcs) > _MOST_SHAPES_IN_A_NOTEBOOK:
        return None
    return picture(network_dot(network, network.name), "svg").decode()


def plot(result: Any, format_name: PictureFormat) -> bytes:
    view = find_view(result.kind)
    assert view and view.figure
    with _own_style(format_name):
        return _saved(view.figure(result), format_name)


def further_pictures(result: Any, format_name: PictureFormat) -> dict[str, bytes]:
    """One that comes as SVG has no other form."""
    view = find_view(result.kind)
    assert view
    found = {}
    for part, draw in view.further(result).items():
        with _own_style(format_name):
            drawn = draw()
            if not isinstance(drawn, str):
                found[part] = _saved(drawn, format_name)
            elif format_name == "svg":
                found[part] = drawn.encode()
    return found


def _saved(figure: Figure, format_name: PictureFormat) -> bytes:
    metadata, saved = {"Date": None} if format_name == "svg" else {}, io.BytesIO()
    figure.savefig(saved, format=format_name, dpi=150, metadata=metadata)
    return saved.getvalue()


@contextmanager
def _own_style(format_name: PictureFormat) -> Iterator[None]:
    """The same bytes on every run, whatever the user's own matplotlib settings."""
    import matplotlib.style

    # Text stays text in an SVG, so that the viewer's fonts cover every script.
    settings = {"svg.hashsalt": "msbn", "svg.fonttype": "none", "text.parse_math": False}
    with (
        _ONE_PLOT_AT_A_TIME,
        matplotlib.style.context(["default", settings]),
        warnings.catch_warnings(record=True, action="always") as caught,
    ):
        yield
    if format_name == "png" and any(str(each.message).startswith("Glyph") for each in caught):
        warn("the plot's font lacks some letters of these names", "emit it as svg to see them all")
