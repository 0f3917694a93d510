"""How much of each kind of work Ex-SEM does, by the numbers of rows and holes."""

from __future__ import annotations

import math
from typing import NamedTuple

from msbnlang.learning import tuning
from msbnlang.learning.problem.layout import NO_PARENT, Graph
from msbnlang.learning.structure.task import Task


class Stage(NamedTuple):
    score: str
    power: float = 1.0
    """The inverse temperature: how many rows each row counts as."""
    most_parents: int | None = None
    restarts: int | None = None
    """None for hill climbing alone, which is enough to overfit."""


def needs_pilot(task: Task) -> bool:
    return task.data.rows.has_holes and len(task.data.rows) > tuning.MOST_ROWS_UNPILOTED


def annealing(task: Task, start: Graph) -> list[Stage]:
    """The first steps of an order search with holes.

    Rows completed by a graph weaken the arcs that it lacks and favour those that it has. So the
    likelihood is first raised to a power above 1, which overfits, and then to one below 1.
    """
    if task.settings.search != "order" or not task.data.rows.has_holes:
        return []
    seen, has_start = task.data.seen_share, (start != NO_PARENT).any()
    if seen > 1 - (tuning.FEW_HOLES_WITH_START if has_start else tuning.FEW_HOLES):
        return [] if has_start else [Stage("bic", restarts=0)]
    # Any more would make arcs of the draws' own noise.
    most = tuning.MOST_POWER * math.sqrt(task.completer.draws)
    power, parents = 1 / max(seen**tuning.ANNEALING_EXPONENT, 1 / most), tuning.ANNEALED_PARENTS
    pruning = seen ** (tuning.PRUNING_EXPONENT + (task.completer.draws == 1))
    return [
        Stage("bic", power, parents),
        Stage("bd", power, parents + 1),
        Stage("bd", pruning, restarts=_restarts(task, tuning.ANNEALED_RESTARTS)),
    ]


def most_steps(task: Task) -> int:
    if task.settings.search != "order" and not task.data.rows.has_holes:
        return 1
    return 50 if task.completer.exact else tuning.MOST_STEPS


def tolerance(task: Task) -> float:
    """A gain that a search could make from one set of draws to the next by chance alone."""
    rows = task.data.rows
    noise = tuning.NOISE_PER_VARIABLE * len(rows.states) / task.completer.draws * rows.has_holes
    return 1e-4 + noise


def restarts(task: Task, is_pilot: bool) -> int:
    rows = task.data.rows
    each = tuning.RESTARTS_WITH_HOLES if rows.has_holes and not is_pilot else tuning.RESTARTS
    # A pilot has made most of them already.
    return _restarts(
        task, each * tuning.MOST_ROWS_UNPILOTED / len(rows) if needs_pilot(task) else each
    )


def _restarts(task: Task, each: float) -> int:
    asked = task.settings.restarts
    return math.ceil(each * len(task.data.rows.states)) if asked is None else asked


def restart_effort(task: Task) -> float:
    """A bound, since around a hub with many states each can cost as much as a whole search."""
    usual = tuning.RESTART_EFFORT + tuning.RESTART_EFFORT_PER_ROW * task.completer.size
    return usual if task.settings.restarts is None else 100 * usual


def stochastic_em_steps(task: Task) -> int:
    """Each leaves a share of the tables' error, which many rows would show as false arcs."""
    seen = task.data.seen_share
    left = min(max(1 - seen**4, 0.01), 0.99)  # The share of families of four that have a hole.
    surplus = max(task.data.rows.total / tuning.ROWS_THAT_SEE_NO_ERROR, 1)
    steps = round(math.log(surplus) / -math.log(left**2))
    return min(
        max(steps + 1, 1 + (seen < 1 - tuning.FEW_HOLES_WITH_START)), tuning.MOST_STOCHASTIC_STEPS
    )
