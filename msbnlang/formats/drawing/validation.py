"""A validation's plot: the calibration, and the failures that each learner finds first."""

from __future__ import annotations

from itertools import cycle
from typing import TYPE_CHECKING

from msbnlang.model.results.evaluation import Validation
from msbnlang.model.text.chances import percent
from msbnlang.model.uncertainty.intervals import LEVEL

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_STYLES = (("#0072b2", "o"), ("#e69f00", "s"), ("#009e73", "^"), ("#cc79a7", "D"), ("#444444", "v"))
_WIDE_RANGE = 50
"""Risks that span more than this factor are drawn on logarithmic axes."""


def figure(result: Validation) -> Figure:
    from matplotlib.figure import Figure

    drawing = Figure(figsize=(8.4, 4.2), layout="constrained")
    calibration, ranking = drawing.subplots(1, 2)
    _draw_calibration(calibration, result)
    _draw_ranking(ranking, result)
    for axes in (calibration, ranking):
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.3)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(lambda value, _: percent(value, 3))
    return drawing


def _draw_calibration(axes: Axes, result: Validation) -> None:
    """Of the first learner, as the verdict is."""
    bands, (colour, marker) = result.learners[0].calibration, _STYLES[0]
    risks, highs = [band.predicted for band in bands], [band.interval[1] for band in bands]
    top = min(1.1 * max(*risks, *highs), 1)
    floor = min(risks) / 3 if max(risks) > _WIDE_RANGE * min(risks) > 0 else 0
    if floor:
        axes.set(xscale="log", yscale="log")
        axes.minorticks_off()
    axes.plot([floor, top], [floor, top], color="#999999", ls="--", lw=1)
    lows = [max(band.interval[0], floor) for band in bands]
    axes.vlines(risks, lows, highs, color=colour, alpha=0.5)
    shares = [max(band.observed, floor) for band in bands]
    axes.plot(risks, shares, color=colour, marker=marker, ms=5, ls="", clip_on=False)
    axes.set(xlim=(floor, top), ylim=(floor, top), xlabel="predicted risk")
    axes.set_ylabel(f"share that failed, with {percent(LEVEL)} interval")
    axes.set_title("On the dashed line, risks came true", fontsize=10)


def _draw_ranking(axes: Axes, result: Validation) -> None:
    lines = []
    for scores, (colour, marker) in zip(result.learners, cycle(_STYLES)):
        points = [(0, 0), *((item.top, item.failures) for item in scores.ranking), (1, 1)]
        tops, shares = zip(*points, strict=True) if scores.ranking else ((), ())
        lines += axes.plot(tops, shares, color=colour, marker=marker, ms=4, clip_on=False)
    lines += axes.plot([0, 1], [0, 1], color="#999999", ls="--", lw=1)
    names = [*(scores.learner.replace("$", r"\$") for scores in result.learners), "by chance"]
    axes.legend(lines, names, loc="lower right", frameon=False)
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="share of records, riskiest first")
    axes.set_ylabel("share of the failures among them")
    axes.set_title("The higher, the sooner failures are found", fontsize=10)
