"""An assessment: the failure's probability and its drivers."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from msbnlang.formats.drawing.tornado import figure
from msbnlang.formats.results import View
from msbnlang.model.results.assessment import Assessment

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def further(result: Assessment) -> dict[str, Callable[[], Figure | str]]:
    from msbnlang.formats.drawing.event_trees import event_trees_svg
    from msbnlang.formats.drawing.mission_curve import curve_figure

    pictures: dict[str, Callable[[], Figure | str]] = {}
    if result.curve:
        pictures["curve"] = lambda: curve_figure(result)
    if result.event_trees:
        pictures["events"] = lambda: event_trees_svg(result.event_trees, list(result.failure))
    return pictures


VIEW = View("Answer", order=10, figure=figure, further=further)
