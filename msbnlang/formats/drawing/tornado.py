"""An assessment as a tornado: how far each driver swings the failure's probability."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

from msbnlang.model.results.assessment import Assessment, Driver
from msbnlang.model.text.chances import percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_BARS = 15
_LONGEST_LABEL = 48
_SIDES = {"if_absent": ("driver removed", "#0072b2"), "if_present": ("driver present", "#d55e00")}


def figure(result: Assessment) -> Figure:
    from matplotlib.figure import Figure

    drivers = sorted(result.leading_drivers(_MOST_BARS), key=lambda driver: -driver.birnbaum)
    drawing = Figure(figsize=(8, 2.0 + 0.32 * max(len(drivers), 2)), layout="constrained")
    axes = drawing.add_subplot()
    failure = ", ".join(f"{name} = {state}" for name, state in result.failure.items())
    drawing.suptitle(f"What drives {_clipped(failure)}")
    now = f"as things are: {percent(result.probability, result.digits)}"
    axes.axvline(
        result.probability, color="black", linewidth=1, linestyle="--", label=now, zorder=3
    )
    for side in _SIDES:
        _draw_side(axes, result, drivers, side)
    _scale(axes, result, drivers)
    labels = [_clipped(driver.label) + " *" * bool(driver.direction_range) for driver in drivers]
    axes.set_yticks(range(len(drivers)), labels)
    axes.invert_yaxis()
    caveat = "\n* hangs on an arc whose direction nothing settles"
    axes.set_xlabel(
        textwrap.fill(f"probability per {result.per}", 70, max_lines=2)
        + caveat * any(driver.direction_range for driver in drivers)
    )
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="x", alpha=0.3)
    axes.set_axisbelow(True)
    drawing.legend(loc="outside lower center", ncols=4, frameon=False, fontsize=9)
    return drawing


def _draw_side(axes: Axes, result: Assessment, drivers: Sequence[Driver], side: str) -> None:
    if not drivers:
        return
    label, colour = _SIDES[side]
    swings = [getattr(driver, side) - result.probability for driver in drivers]
    axes.barh(range(len(drivers)), swings, 0.7, result.probability, color=colour, label=label)
    spreads = {row: d.intervals[side] for row, d in enumerate(drivers) if side in d.intervals}
    if spreads and result.uncertainty:
        # The two sides' intervals may overlap, so one runs above the other.
        is_present = side == "if_present"
        rows = [row + (-0.12 if is_present else 0.12) for row in spreads]
        label = f"{result.uncertainty.level:.0%} interval" if is_present else ""
        lows, highs = zip(*spreads.values(), strict=True)
        axes.hlines(rows, lows, highs, color="#333333", linewidth=1, label=label)


def _scale(axes: Axes, result: Assessment, drivers: Sequence[Driver]) -> None:
    """Logarithmic when a rare failure would squeeze one side flat. A bar to 0 runs off the edge."""
    ends = [result.probability, *(getattr(d, side) for d in drivers for side in _SIDES)]
    if max(ends) > 20 * result.probability > 0:
        axes.set_xscale("log")
        axes.xaxis.set_minor_formatter("")
        axes.set_xlim(min(filter(None, ends)) / (2 if all(ends) else 10), min(2 * max(ends), 1))
    else:
        axes.use_sticky_edges = False
        axes.set_xlim(0, min(axes.get_xlim()[1], 1))
    axes.xaxis.set_major_formatter(lambda chance, _: percent(chance, 4))


def _clipped(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _LONGEST_LABEL else line[: _LONGEST_LABEL - 1] + "…"
