"""The linked junction forest: a junction tree per subnet and a linkage tree per hyperlink.

Subnets are triangulated from the leaves of the hypertree inward, each with its interface to the
next left last. The clusters of that interface are the linkages. They enter the next subnet as
tables of its own, so every moral link and fill-in among shared variables reaches the neighbour
that must respect it, and nothing but linkages crosses a hyperlink.

This module only plans. Tables, probes and messages are all factors, numbered in that order. A
cluster multiplies its inputs, and sums its first few variables out of the product to leave its
message.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from msbnlang import limits
from msbnlang.arrays import Floats, Ints
from msbnlang.diagnostics import InputError
from msbnlang.inference.junction.elimination import NONE, end_to_end, new_graph, with_room
from msbnlang.inference.junction.kernels import ForestArrays
from msbnlang.inference.junction.planning import FACTOR, VARIABLE, Effort, Plan, plan_subnets
from msbnlang.inference.numbered import Scope, SubnetTree

PLANNING_WORK = 4_000
"""Planning for one variable takes about as long as working through this many cells."""
_TRY_WORK = 2_000
"""What a variable must cost to be worth another order of elimination."""
_WORTH_PAIRING = 2**12


class TooWide(InputError):
    """Exact inference would take too much memory or work."""


def within(limit: limits.Limit, amount: float, subject: str, help: str) -> None:
    try:
        limit.enforce(amount, subject, help)
    except InputError as error:
        raise TooWide(*error.diagnostics) from None


@dataclass(frozen=True, eq=False)
class JunctionForest:
    hypertree: SubnetTree
    tables: int
    probes: int
    """A probe is a factor through which evidence enters and a posterior is read."""
    arrays: ForestArrays
    cluster_work: Floats
    """A cluster follows those whose messages it takes."""
    subnet_starts: list[int]
    """The first cluster of each subnet, and at the end the number of clusters."""
    work: float
    """The cells that one pass toward the root visits; infinite if they do not fit in memory."""
    needed_cells: int

    @property
    def clusters(self) -> int:
        return len(self.cluster_work)

    @cached_property
    def cells(self) -> list[int]:
        """By factor. The last factor is the total."""
        return list((self.arrays.offsets[1:] - self.arrays.offsets[:-1]).tolist())

    @cached_property
    def members(self) -> list[list[int]]:
        """By cluster: its message, then its inputs."""
        return _lists(self.arrays.member_starts, self.arrays.members)

    @cached_property
    def summed(self) -> list[list[int]]:
        """By factor: the variables that its cluster sums out."""
        counts = self.arrays.summed.tolist()
        return [own[:count] for own, count in zip(self._variables, counts, strict=True)]

    def scope(self, factor: int) -> list[int]:
        return self._variables[factor][len(self.summed[factor]) :]

    @cached_property
    def _variables(self) -> list[list[int]]:
        return _lists(self.arrays.variable_starts, self.arrays.variables)

    def require_room(self) -> None:
        help = (
            "ask for fewer `targets`, observe more variables, or set `samples = 100000` "
            "for an estimate with its standard error"
        )
        subject = "the network is too wide for exact inference: what it must store"
        within(limits.INFERENCE_CELLS, self.needed_cells, subject, help)


def plan_forest(
    sizes: Sequence[int],
    tables: Sequence[Scope],
    probes: Sequence[Scope],
    hypertree: SubnetTree,
    runs: int = 1,
    stepwise: bool = False,
) -> JunctionForest:
    """Plan for about `runs` propagations. If `stepwise`, no cluster sums out two variables.

    Subnets that do not fit in memory, or that a probe straddles, are merged into one.
    """
    effort = Effort(_TRY_WORK / runs, _WORTH_PAIRING / runs, stepwise)
    scopes = end_to_end([*tables, *probes])
    forest = with_room(partial(_planned, sizes, scopes, len(tables), hypertree, effort))
    if forest.work == math.inf and hypertree.above:
        return plan_forest(sizes, tables, probes, SubnetTree.flat(len(sizes)), runs, stepwise)
    return forest


def _planned(
    sizes: Sequence[int],
    scopes: tuple[Ints, Ints],
    tables: int,
    hypertree: SubnetTree,
    effort: Effort,
    room: int,
) -> JunctionForest:
    (starts, variables), subnet_count = scopes, len(hypertree.names)
    given, most = len(starts) - 1, room * len(starts) + subnet_count
    plan = Plan(
        np.zeros(most, FACTOR),
        np.array([given]),
        np.empty(2 * room * len(variables), np.int64),
        np.empty(2 * most, np.int64),
        np.zeros(len(sizes), VARIABLE),
        np.array(sizes, np.int64),
    )
    plan.factors["start"][: len(starts)], plan.variables[: len(variables)] = starts, variables
    if hypertree.above:
        plan.about["home"] = hypertree.home
    subnets = np.full((3, subnet_count + 1), NONE)
    subnets[0, :-1] = [*hypertree.above, subnet_count]
    graph = new_graph(plan.sizes, room * (len(variables) // subnet_count + 64))
    scratch = np.empty((4, max(most, len(sizes) + 1)), np.int64)
    hopeless = plan_subnets(plan, graph, tables, effort, subnets, scratch)

    factors = plan.factors[: plan.factor_count[0] + 1]
    needed = int(hopeless or 2 * factors["cells"].sum())
    offsets = np.zeros(len(factors), np.int64)
    # The total has variables left if a probe straddles subnets.
    fits = needed <= limits.INFERENCE_CELLS.most and factors[-2]["start"] == factors[-1]["start"]
    if fits:
        offsets[1:] = factors["cells"][:-1].cumsum()
    arrays = ForestArrays(
        plan.sizes,
        offsets,
        factors["start"].copy(),
        plan.variables[: factors[-1]["start"]].copy(),
        factors["summed"][:-1].copy(),
        factors["member_start"][given:].copy(),
        plan.members[: factors[-1]["member_start"]].copy(),
    )
    works = factors["work"][given:-1].copy()
    work, firsts = float(works.sum()) if fits else math.inf, (subnets[2] - given).tolist()
    return JunctionForest(hypertree, tables, given - tables, arrays, works, firsts, work, needed)


def _lists(starts: Ints, items: Ints) -> list[list[int]]:
    listed = items.tolist()
    return [listed[start:end] for start, end in pairwise(starts.tolist())]
