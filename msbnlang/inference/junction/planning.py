"""The kernel that plans a forest: bucket elimination (Dechter, 1999), a subnet at a time."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from msbnlang.arrays import Ints
from msbnlang.compiled import inner, kernel
from msbnlang.hashing import scramble
from msbnlang.inference.junction.elimination import (
    HOPELESS_CELLS,
    NONE,
    MoralGraph,
    OutOfRoom,
    clear,
    eliminate,
    marry,
)

_MOST_TRIES = 16
_BEYOND_HELP = 2.0**36
_PARTNERS = 16
_PAIR_SHARE = 3
"""A product of inputs is worth storing if it is this many times smaller than their cluster."""

FACTOR = np.dtype(
    [
        ("start", np.int64),  # In `variables`. The next factor's is its end.
        ("summed", np.int64),
        ("cells", np.float64),
        ("work", np.float64),  # For a message, the cells that its cluster visits.
        ("member_start", np.int64),
        ("next", np.int64),  # In the chain of the subnet or the bucket that holds it.
    ]
)
VARIABLE = np.dtype(
    [
        ("home", np.int64),
        ("probe", np.int64),  # The probe of it alone, or 0.
        ("seen", np.int64),  # One more than the last subnet that held it.
        ("smallest", np.int64),  # Of that subnet's factors with it.
        ("rank", np.int64),
    ]
)


class Plan(NamedTuple):
    factors: Any
    factor_count: Ints
    variables: Ints
    members: Ints
    """As in `ForestArrays`."""
    about: Any
    """By variable."""
    sizes: Ints


class Effort(NamedTuple):
    cells_to_retry: float
    """For each variable, what an order must cost to be worth another try."""
    cells_to_pair: float
    is_stepwise: bool


@kernel
def plan_subnets(
    plan: Plan, graph: MoralGraph, tables: int, effort: Effort, subnets: Ints, scratch: Ints
) -> float:
    """Returns 0, or the cells of a hopeless subnet.

    The rows of `subnets` are each one's neighbour toward the root, the chain of its factors, and
    its first message. A last one, above the root, multiplies what is left into the total.
    """
    above, held, first_messages = subnets[0], subnets[1], subnets[2]
    order, trial, buckets, inputs = scratch[0], scratch[1], scratch[2], scratch[3]
    _distribute(plan, tables, held)
    for subnet in range(len(held) - 1):
        first_messages[subnet] = plan.factor_count[0]
        count = _gather(plan, graph, subnet, held[subnet], trial)
        cells = _best_order(plan, graph, held[subnet], effort, trial[:count], order)
        if cells > HOPELESS_CELLS:
            return cells
        _fill_buckets(plan, subnet, held[subnet], order[:count], buckets[: count + 1])
        for rank in range(count + 1):
            own = inputs[: _unchain(plan, buckets[rank], inputs)]
            if not len(own):
                continue
            is_summed = rank < count and plan.about[order[rank]].home == subnet
            # The cluster that sends the only input can sum this variable out as well.
            can_sum = own[0] >= first_messages[subnet] and not effort.is_stepwise
            message = own[0]
            if len(own) > 1 or (is_summed and not can_sum):
                message = _add_cluster(plan, own[: _pair_up(plan, own, effort.cells_to_pair)])
            if is_summed:
                plan.factors[message].summed += 1
                plan.factors[message].cells /= plan.sizes[order[rank]]
                _chain(plan, message, buckets, _first_rank(plan, message, count))
            else:
                _chain(plan, message, held, above[subnet])
    _add_cluster(plan, inputs[: _unchain(plan, held[-1], inputs)])
    first_messages[-1] = plan.factor_count[0]
    return 0.0


@inner
def _scope(plan: Plan, number: int) -> slice:
    factor = plan.factors[number]
    return slice(factor.start + factor.summed, plan.factors[number + 1].start)


@inner
def _chain(plan: Plan, factor: int, chains: Ints, chain: int) -> None:
    plan.factors[factor].next, chains[chain] = chains[chain], factor


@inner
def _unchain(plan: Plan, factor: int, found: Ints) -> int:
    count = 0
    while factor != NONE:
        found[count], factor = factor, plan.factors[factor].next
        count += 1
    return count


@inner
def _distribute(plan: Plan, tables: int, held: Ints) -> None:
    """Each factor goes to the first subnet that sums out one of its variables."""
    for factor in range(plan.factor_count[0]):
        scope, subnet, cells = plan.variables[_scope(plan, factor)], len(held) - 2, 1.0
        for index in range(len(scope)):
            cells *= plan.sizes[scope[index]]
            if plan.about[scope[index]].home < subnet:
                subnet = plan.about[scope[index]].home
        plan.factors[factor].cells = cells
        if factor >= tables and len(scope) == 1:
            plan.about[scope[0]].probe = factor
        else:
            _chain(plan, factor, held, subnet)


@inner
def _gather(plan: Plan, graph: MoralGraph, subnet: int, factor: int, found: Ints) -> int:
    """The variables of a chain of factors. Returns how many there are."""
    count = 0
    while factor != NONE:
        scope = plan.variables[_scope(plan, factor)]
        for index in range(len(scope)):
            about = plan.about[scope[index]]
            if about.seen != subnet + 1:
                about.seen, about.smallest, found[count] = subnet + 1, factor, scope[index]
                graph.nodes[scope[index]].is_kept_for_last = about.home != subnet
                count += 1
            elif plan.factors[factor].cells < plan.factors[about.smallest].cells:
                about.smallest = factor
        factor = plan.factors[factor].next
    return count


@inner
def _best_order(
    plan: Plan, graph: MoralGraph, first: int, effort: Effort, variables: Ints, order: Ints
) -> float:
    """Weights are tried while that costs little: the states, then all equal, then at random."""
    least = math.inf
    for attempt in range(_MOST_TRIES):
        if attempt and not attempt * effort.cells_to_retry * len(variables) < least < _BEYOND_HELP:
            break
        clear(graph, variables)
        for index in range(len(variables)):
            node = graph.nodes[variables[index]]
            jitter = 16 + (scramble(variables[index] * _MOST_TRIES + attempt) & 7) * (attempt > 1)
            node.weight = int(jitter * math.pow(node.states, (attempt + 2) % 3 / 2))
        factor = first
        while factor != NONE:
            marry(graph, plan.variables[_scope(plan, factor)])
            factor = plan.factors[factor].next
        cells = eliminate(graph, variables)
        if cells < least:
            least = cells
            for index in range(len(variables)):
                order[index] = variables[index]
    return least


@inner
def _fill_buckets(plan: Plan, subnet: int, factor: int, order: Ints, buckets: Ints) -> None:
    """The factors by the rank of their first variable, and last those that have none.

    A probe of one variable goes wherever the smallest factor with that variable goes.
    """
    buckets[-1] = NONE
    for rank in range(len(order)):
        plan.about[order[rank]].rank, buckets[rank] = rank, NONE
    for rank in range(len(order)):
        about = plan.about[order[rank]]
        if about.probe and about.home == subnet:
            _chain(plan, about.probe, buckets, _first_rank(plan, about.smallest, len(order)))
    while factor != NONE:
        following = plan.factors[factor].next
        _chain(plan, factor, buckets, _first_rank(plan, factor, len(order)))
        factor = following


@inner
def _first_rank(plan: Plan, factor: int, rank: int) -> int:
    scope = plan.variables[_scope(plan, factor)]
    for index in range(len(scope)):
        if plan.about[scope[index]].rank < rank:
            rank = plan.about[scope[index]].rank
    return rank


@inner
def _pair_up(plan: Plan, inputs: Ints, least_cells: float) -> int:
    """Multiply small inputs with each other first: each one costs a pass over the cluster.

    The smallest products come first. Returns how many inputs are left.
    """
    count, cells = len(inputs), _draft(plan, inputs) if len(inputs) > 2 else 0.0
    most = cells / _PAIR_SHARE / 4 ** int(math.log(cells + 1) / math.log(4))
    while cells >= least_cells and most * _PAIR_SHARE < 2 * cells:
        first = 0
        while first < count - 1:
            second = first + 1 if plan.factors[inputs[first]].cells <= most else count
            while second < count and second <= first + _PARTNERS:
                inputs[first + 1], inputs[second] = inputs[second], inputs[first + 1]
                if _draft(plan, inputs[first : first + 2]) <= most:
                    count -= 1
                    inputs[first] = _add_cluster(plan, inputs[first : first + 2])
                    inputs[first + 1], second = inputs[count], first
                second += 1
            first += 1
        most *= 4
    return count


@inner
def _draft(plan: Plan, inputs: Ints) -> float:
    """Write the inputs' variables, by rank, as those of the next factor. Returns their cells."""
    if plan.factor_count[0] + 2 >= len(plan.factors):
        raise OutOfRoom
    variables, cells = plan.variables, 1.0
    start = end = plan.factors[plan.factor_count[0]].start
    for member in range(len(inputs)):
        scope = plan.variables[_scope(plan, inputs[member])]
        if end + len(scope) > len(variables):
            raise OutOfRoom
        for index in range(len(scope)):
            place, rank = end, plan.about[scope[index]].rank
            while place > start and plan.about[variables[place - 1]].rank > rank:
                place -= 1
            if place == start or variables[place - 1] != scope[index]:
                for later in range(end, place, -1):
                    variables[later] = variables[later - 1]
                variables[place], end = scope[index], end + 1
                cells *= plan.sizes[scope[index]]
    plan.factors[plan.factor_count[0] + 1].start = end
    return cells


@inner
def _add_cluster(plan: Plan, inputs: Ints) -> int:
    """Its message, with nothing summed out so far."""
    message, cells = plan.factor_count[0], _draft(plan, inputs)
    factor = plan.factors[message]
    factor.cells, factor.work = cells, cells * (len(inputs) + 1)
    plan.members[factor.member_start] = message
    for member in range(len(inputs)):
        plan.members[factor.member_start + 1 + member] = inputs[member]
    plan.factors[message + 1].member_start = factor.member_start + 1 + len(inputs)
    plan.factor_count[0] += 1
    return int(message)
