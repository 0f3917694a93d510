"""An assessment's probability of failure, over the mission time."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msbnlang.model.results.assessment import Assessment
from msbnlang.model.text.chances import percent

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def curve_figure(result: Assessment) -> Figure:
    from matplotlib.figure import Figure

    drawing = Figure(figsize=(8, 3.4), layout="constrained")
    axes = drawing.add_subplot()
    times = [point.time for point in result.curve]
    axes.plot(times, [point.probability for point in result.curve], color="#0072b2")
    drawing.suptitle("The failure over the mission")
    axes.set_xlabel("time, in the unit of the rates")
    axes.set_ylabel("chance that it holds at that time")
    axes.set_xlim(0, times[-1])
    axes.set_ylim(bottom=0)
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.yaxis.set_major_formatter(lambda chance, _: percent(min(chance, 1), 3))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.3)
    return drawing
