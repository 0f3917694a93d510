"""How much of each kind of work Ex-SEM does, by the numbers of rows and holes."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

from msbnlang.learning.rows import Rows

_SOME_HOLES, _MANY_HOLES = 0.12, 0.25
_MOST_EMPHASIS_BY_BIC = 8.0
_MOST_PARENTS = (3, 4, 4)
_MOST_ROWS_UNPILOTED = 50_000
_RESTARTS, _RESTARTS_WITH_HOLES = 2, 0.5
"""For each variable and step. Holes bring more steps, each counting afresh, unless in a pilot."""
_EFFORT_PER_RESTART, _EFFORT_PER_RESTART_AND_ROW = 2e6, 100
_ROWS_THAT_SEE_NO_ERROR, _MOST_SAMPLED_STEPS = 5000, 12
_FAMILY_SIZE = 4
_SLIGHT_GAIN_PER_ROW = 1e-3


class Opening(NamedTuple):
    score: str
    emphasis: float = 1.0
    """How many rows each row counts as."""
    most_parents: int | None = None


@dataclass(frozen=True, eq=False)
class Schedule:
    rows: Rows
    seen: float
    """The share of cells that are filled."""
    is_pilot: bool

    @property
    def needs_pilot(self) -> bool:
        return self.rows.has_holes and len(self.rows) > _MOST_ROWS_UNPILOTED

    def openings(self, draws: int, has_arcs: bool) -> list[Opening]:
        """The first steps of an order search, with this many draws of each row.

        Holes filled in by a graph weaken the arcs that it lacks and flatter those that it has. So
        the rows first count for more than they are, until there are too many arcs, and then less.
        """
        seen = self.seen
        if not self._has_few_holes and draws > 1:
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
        return [*growing, Opening("bd", seen ** (2 if draws > 1 else 3))]

    @property
    def restarts(self) -> int:
        each = _RESTARTS_WITH_HOLES if self.rows.has_holes and not self.is_pilot else _RESTARTS
        # A pilot has made most of them already.
        left = _MOST_ROWS_UNPILOTED / len(self.rows) if self.needs_pilot else 1
        return math.ceil(each * len(self.rows.states) * left)

    def effort_per_restart(self, completed_rows: int) -> float:
        """A bound, since around a hub with many states each can cost as much as a whole search."""
        return _EFFORT_PER_RESTART + _EFFORT_PER_RESTART_AND_ROW * completed_rows

    @property
    def sampled_steps(self) -> int:
        """Of parameter EM, between two searches.

        Each leaves a share of the tables' error, which the search mistakes for arcs if there are
        rows enough to see it.
        """
        left = min(max(1 - self.seen**_FAMILY_SIZE, 0.01), 0.99)
        surplus = max(self.rows.total / _ROWS_THAT_SEE_NO_ERROR, 1)
        steps = round(math.log(surplus) / -math.log(left**2)) + (not self._has_few_holes)
        return min(steps, _MOST_SAMPLED_STEPS)

    @property
    def slight_gain(self) -> float:
        """After a pilot and with few holes, a gain too small to change the next draws."""
        return _SLIGHT_GAIN_PER_ROW * len(self.rows) * (self.needs_pilot and self._has_few_holes)

    @property
    def _has_few_holes(self) -> bool:
        return self.seen >= 1 - _SOME_HOLES
