"""The first steps of an order search on rows with holes.

Holes filled in by a graph weaken the arcs that it lacks and flatter those that it has. So the
rows first count for more than they are, until the graph has too many arcs, and then for less.
"""

from __future__ import annotations

import math
from typing import NamedTuple

SOME_HOLES, _MANY_HOLES = 0.12, 0.25
_MOST_EMPHASIS_BY_BIC = 8.0
_MOST_PARENTS = (3, 4, 4)


class Opening(NamedTuple):
    score: str
    emphasis: float = 1.0
    """How many rows each row counts as."""
    most_parents: int | None = None


def openings(seen: float, draws: int, has_arcs: bool) -> list[Opening]:
    """For records with this share of their cells `seen`, and this many draws of each row."""
    pruning = Opening("bd", seen ** (2 if draws > 1 else 3))
    if seen < 1 - SOME_HOLES and draws > 1:
        # Any more emphasis would make arcs of the draws' own noise.
        score, most_emphasis, powers = "bd", 2 * math.sqrt(draws), [4, 3]
    elif seen < 1 - _MANY_HOLES:
        score, most_emphasis, powers = "bic", _MOST_EMPHASIS_BY_BIC, [3, 2, 2]
    else:
        return [] if has_arcs else [Opening("bic")]
    growing = [
        Opening(score, 1 / max(seen**power, 1 / most_emphasis), most_parents)
        for power, most_parents in zip(powers, _MOST_PARENTS, strict=False)
    ]
    return [*growing, pruning]
