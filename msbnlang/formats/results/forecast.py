"""A forecast: the reliability curve beside the chance at each step."""

from __future__ import annotations

import textwrap
from itertools import count
from typing import TYPE_CHECKING

from msbnlang.formats.results import View
from msbnlang.model.results.forecast import Forecast, ForecastPoint
from msbnlang.model.text.chances import percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_COLOUR = "#0072b2"
_MOST_POINTS, _MOST_MARKERS = 1_000, 30


def figure(result: Forecast) -> Figure:
    from matplotlib.figure import Figure

    drawing = Figure(figsize=(7, 5.4), layout="constrained")
    upper, lower = drawing.subplots(2, sharex=True, height_ratios=(3, 2))
    drawing.suptitle(
        textwrap.fill(
            result.words[:1].upper() + result.words[1:] + result.conditions, 70, max_lines=2
        )
    )
    points = milestones(result, _MOST_POINTS)
    origin = ForecastPoint(0, 0.0, 0.0, None, points[0].interval and (0.0, 0.0))
    _draw(upper, [origin, *points], "ever", "interval", result)
    _draw(lower, points, "probability", "probability_interval", result)
    whose = ", mean over the assets" * result.is_fleet
    upper.set_title(f"At least once by then{whose}", loc="left", fontsize=10)
    running = ", if still running" * result.ends_life
    lower.set_title(f"In that step{running}", loc="left", fontsize=10)
    lower.set_xlabel(f"steps of {result.every}" if result.every else "steps")
    lower.locator_params(axis="x", integer=True)
    lower.set_xlim(left=0)
    if upper.get_legend_handles_labels()[0]:
        upper.legend(loc="upper left", frameon=False, fontsize=9)
    return drawing


def milestones(result: Forecast, most: int) -> list[ForecastPoint]:
    """Round steps, with the first and the last."""
    curve = result.curve
    strides = (digit * 10**power for power in count() for digit in (1, 2, 5))
    stride = next(stride for stride in strides if stride * most >= len(curve))
    return list(dict.fromkeys([curve[0], *curve[stride - 1 :: stride], curve[-1]]))


def _draw(
    axes: Axes, points: list[ForecastPoint], value: str, interval: str, result: Forecast
) -> None:
    steps, marker = [point.step for point in points], "o" * (len(points) <= _MOST_MARKERS)
    axes.plot(steps, [getattr(p, value) for p in points], color=_COLOUR, marker=marker, ms=3)
    if result.replicates:
        lows, highs = zip(*(getattr(point, interval) for point in points), strict=True)
        axes.fill_between(steps, lows, highs, color=_COLOUR, alpha=0.18, lw=0, label="90% interval")
    if result.past_record and not result.is_fleet:
        label = "past the ages on record"
        axes.axvspan(
            result.past_record - 1, steps[-1], color="#888888", alpha=0.15, lw=0, label=label
        )
    axes.yaxis.set_major_formatter(lambda chance, _: percent(chance, 3))
    axes.set_ylim(0, min(axes.get_ylim()[1], 1.02))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.3)


VIEW = View(
    "Forecast", order=15, accompanies=True, figure=figure, helpers={"milestones": milestones}
)
