"""An experiment as curves, laid out like Leu and Bui's Figure 4."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from msbnlang import limits
from msbnlang.model.results.evaluation import Cell, Experiment

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_AXES = {
    "rows": ("rows", "{:,} rows"),
    "noise": ("expert noise", "noise {:g}"),
    "missing": ("share of cells missing", "{:g} missing"),
    "size": ("variables", "{:,} variables"),
}
"""Each with its label and its wording in a title. The first that varies runs along the bottom."""
_MEASURES = {"difference": "structural difference (arcs)", "kl": "KL divergence (nats)"}
_METHODS = {
    "exsem": ("Ex-SEM", "#0072b2", "o"),
    "sem": ("SEM", "#e69f00", "s"),
    "k2": ("K2", "#666666", "^"),
}
_MOST_COLUMNS = 4


def figure(result: Experiment) -> Figure:
    from matplotlib.figure import Figure

    varying = [axis for axis in _AXES if len({getattr(cell, axis) for cell in result.cells}) > 1]
    across = varying[0] if varying else "rows"
    panels: dict[str, list[Cell]] = {}
    for cell in result.cells:
        fixed = (axis for axis in reversed(_AXES) if axis != across)
        title = ", ".join(_AXES[axis][1].format(getattr(cell, axis)) for axis in fixed)
        panels.setdefault(title, []).append(cell)
    limits.PANELS.enforce(len(panels), "this experiment's plot", "emit it as `csv` instead")
    bands = math.ceil(len(panels) / _MOST_COLUMNS)
    columns = math.ceil(len(panels) / bands)
    drawing = Figure(figsize=(max(3.6 * columns, 5), 5.4 * bands + 0.6), layout="constrained")
    grid = drawing.add_gridspec(len(_MEASURES) * bands, columns)
    for index, (title, cells) in enumerate(panels.items()):
        band, column = divmod(index, columns)
        for row, measure in enumerate(_MEASURES, start=len(_MEASURES) * band):
            axes = drawing.add_subplot(grid[row, column])
            _draw_curves(axes, cells, across, measure)
            axes.set_title(title, fontsize=9)
    drawing.legend(
        *drawing.axes[0].get_legend_handles_labels(),
        title=f"Mean ± standard deviation over repeats (n = {result.repeats:,}); lower is better",
        loc="outside upper center",
        ncols=len(_METHODS),
        frameon=False,
    )
    return drawing


def _draw_curves(axes: Axes, cells: Sequence[Cell], across: str, measure: str) -> None:
    for method in dict.fromkeys(cell.method for cell in cells):
        places, means, deviations = zip(
            *sorted(
                (getattr(cell, across), getattr(cell, measure), getattr(cell, f"{measure}_sd"))
                for cell in cells
                if cell.method == method
            ),
            strict=True,
        )
        label, colour, marker = _METHODS[method]
        axes.errorbar(
            places, means, deviations, label=label, color=colour, marker=marker, ms=4, capsize=3
        )
    if max(places) > 20 * min(places) > 0:
        axes.set_xscale("log")
        axes.set_xticks(places, [f"{place:,}" for place in places])
        axes.minorticks_off()
    axes.set(xlabel=_AXES[across][0], ylabel=_MEASURES[measure])
    axes.set_ylim(bottom=0)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.3)
