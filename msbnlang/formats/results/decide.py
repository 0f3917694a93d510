"""A decision: the best plan, and the best at each budget as a plot."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING

from msbnlang.formats.results import View
from msbnlang.model.results.decision import Decision, money

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BLUE, _ORANGE = "#0072b2", "#d55e00"
_MOST_LABELS = 8


def figure(result: Decision) -> Figure:
    from matplotlib.figure import Figure

    drawing = Figure(figsize=(7, 3.8), layout="constrained")
    axes, plans, best = drawing.add_subplot(), result.frontier, result.best
    end = max(result.budget or 0, best.cost) * 1.04 or 1
    end = min(end, 3 * best.cost or end)
    costs, savings = [*(plan.cost for plan in plans), end], [plan.saving for plan in plans]
    style = "default" if result.assets else "steps-post"
    axes.plot(costs, [*savings, best.saving], color=_BLUE, drawstyle=style, label="best plan")
    if result.uncertainty:
        lows, highs = zip(*(plan.interval or (0, 0) for plan in (*plans, best)), strict=True)
        label = f"{result.uncertainty.level:.0%} interval"
        axes.fill_between(
            costs,
            lows,
            highs,
            color=_BLUE,
            alpha=0.15,
            linewidth=0,
            step=None if result.assets else "post",
            label=label,
        )
    axes.plot(costs[:-1], savings, "o", color=_BLUE, markersize=4, clip_on=False)
    if result.budget is not None and result.budget <= end:
        axes.axvline(result.budget, color=_ORANGE, linestyle="--", linewidth=1, label="budget")
    if len(plans) <= _MOST_LABELS and not result.assets:
        for plan in plans[1:]:
            names = textwrap.fill(" + ".join(plan.actions), 24, max_lines=3)
            place = (plan.cost, plan.saving)
            axes.annotate(names, place, (-4, 4), textcoords="offset points", ha="right", fontsize=8)
    axes.set_xlim(0, end)
    axes.margins(y=0.15)
    axes.set_title("What each budget can save")
    axes.set_xlabel(textwrap.fill(f"budget per {result.per}", 70, max_lines=2))
    axes.set_ylabel("saving, after the cost")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(lambda amount, _: money(amount, 6))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.3)
    drawing.legend(loc="outside lower center", ncols=3, frameon=False, fontsize=9)
    return drawing


VIEW = View("What to do", order=15, accompanies=True, figure=figure, helpers={"money": money})
