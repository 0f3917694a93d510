"""The state that a network with earlier copies settles in, as tables for those copies."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from msbnlang.arrays import Floats
from msbnlang.diagnostics import listing, warn
from msbnlang.inference.dynamic.conditional import Conditional, as_roots
from msbnlang.inference.dynamic.known_parents import Columns
from msbnlang.inference.dynamic.particles import Simulator, shifted
from msbnlang.inference.dynamic.transition import (
    carried,
    earlier_copies,
    sources,
    successor,
    with_copies,
)
from msbnlang.inference.numbered import intervene
from msbnlang.model.graphs.components import components
from msbnlang.model.graphs.legality import holding_the_start
from msbnlang.model.graphs.walks import ancestors, parents_first
from msbnlang.model.network import Network, Node
from msbnlang.model.variable import Variable

__all__ = ["long_run", "with_copies", "with_start"]

_MOST_SQUARING_WORK = 2**31
_MOST_CELLS = 2**24
_MOST_ITERATED_STATES = 2**16
_MOST_ITERATING_WORK = 2**29
_FEW_STATES = 256
_SQUARINGS = 400
"""Enough for a transition as rare as 1e-100."""
_SETTLED = 1e-13
_NEGLIGIBLE = 1e-150
"""Its square is still a normal number, so no product is slowed by underflow."""
_PARTICLES, _SIMULATED_STEPS, _POOLED_STEPS = 2_000, 400, 20
_LEAST_GENERATIONS = 20
"""How many times a simulation must outlast the longest lag."""
_MOST_ROWS = 64


def long_run(network: Network, do: Mapping[str, object] | None = None) -> Network:
    """The ordinary network of a step long after the start, with `do` held at every step.

    It is the average over time, so a periodic chain has one too. The carried variables, such as
    age, count as staying where they are. An approximation comes with a warning.
    """
    known = [name for name in carried(network) if name not in (do or {})]
    return _with_tables(intervene(network, do), known, [c.name for c in earlier_copies(network)])


def with_start(network: Network) -> Network:
    """Each earlier copy that has no table gets its long-run one, given those that have."""
    lacking = [c.name for c in earlier_copies(network) if c.name in network.missing_tables]
    return _with_tables(network, carried(network), lacking)


def _with_tables(network: Network, known: Sequence[str], names: Collection[str]) -> Network:
    if not names:
        return network
    whole = with_copies(network)
    unwritten = [c.name for c in earlier_copies(whole) if c.name in whole.missing_tables]
    whole, nodes = as_roots(whole, unwritten), dict(network.nodes)
    kept = [copy.name for copy in earlier_copies(network) if copy.name not in names]
    # A table that stays comes as early as its parents allow, so that the others can depend on it.
    first = parents_first({name: network.parents[name] for name in kept})
    for copies in _independent(whole, known):
        own = [copy.name for copy in copies if copy.name in network.nodes]
        if any(name in names for name in own):
            order = [*(name for name in first if name in own), *(n for n in own if n not in first)]
            is_written = not any(copy.name in unwritten for copy in copies)
            found = _exact(whole, known, copies, order, is_written)
            found = found or _simulated(whole, known, copies, order)
            for node in (node for node in found if node.variable.name in names):
                nodes[node.variable.name] = replace(node, is_long_run=True)
    return holding_the_start(replace(network, nodes=nodes))


def _independent(network: Network, known: Sequence[str]) -> Iterator[list[Variable]]:
    """The copies, in sets that share no cause but the known variables."""
    arcs, copies = sources(network, known), earlier_copies(network)
    reached = ancestors(arcs, (copy.name for copy in copies)).difference(known)
    links = ((name, source) for name in reached for source in arcs[name] if source in reached)
    for piece in map(set, components(sorted(reached), links)):
        yield [copy for copy in copies if copy.name in piece]


def _exact(
    network: Network,
    known: Sequence[str],
    copies: Sequence[Variable],
    order: Sequence[str],
    is_written: bool,
) -> list[Node] | None:
    """None if it would take too long."""
    names, sizes = [copy.name for copy in copies], [len(copy.states) for copy in copies]
    if (states := math.prod(sizes)) > _MOST_ITERATED_STATES:
        return None
    step = Conditional(network, [successor(copy) for copy in copies], known, names)
    start = Conditional(network, names, known)
    inputs = list(dict.fromkeys([*step.known, *start.known]))
    shape = [len(network.variables[name].states) for name in inputs]
    cases = math.prod(shape)
    if cases * states > _MOST_CELLS or cases * step.work > _MOST_ITERATING_WORK:
        return None
    columns = dict(zip(inputs, np.indices(shape).reshape(len(shape), cases), strict=True))
    squaring = cases * states**3
    can_square = squaring <= _MOST_SQUARING_WORK and cases * states**2 <= _MOST_CELLS
    # A large chain that forgets quickly settles in less time than it takes to square.
    budget = squaring * (states > _FEW_STATES) / 16 if can_square else _MOST_ITERATING_WORK
    joint = _iterated(step, columns, start(cases, columns), budget)
    if joint is None and can_square:
        by_state = {name: column.repeat(states) for name, column in columns.items()}
        moves = step(cases * states, by_state, np.tile(np.eye(states), (cases, 1)))
        limit = _limit(moves.reshape(cases, states, states))
        if not is_written and np.ptp(limit, axis=1).max() > 1e-6:
            warn(
                f"the long-run state of {_plain_names(copies)} depends on how it starts, "
                "and every start is taken as equally likely",
                f"give the start with `cpt {names[-1]} = [...]`",
            )
        joint = np.einsum("cs,cst->ct", start(cases, columns), limit)
    elif joint is None:
        return None
    axes = [*inputs, *names]
    table = joint.reshape(*shape, *sizes)
    table = table.sum(axis=tuple(axes.index(name) for name in names if name not in order))
    axes = [*inputs, *(name for name in names if name in order)]
    table = table.transpose([axes.index(name) for name in (*inputs, *order)])
    return _factored(network, inputs, order, table)


def _limit(moves: Floats) -> Floats:
    """Where each state leads in the end, by squaring a chain that stays put half the time.

    Staying put ends any period. Nothing is subtracted, so rare transitions keep their digits.
    """
    power = (moves + np.eye(moves.shape[-1])) / 2
    for _ in range(_SQUARINGS):
        before, power = power, power @ power
        power /= power.sum(axis=-1, keepdims=True)
        power[power < _NEGLIGIBLE] = 0.0
        if np.allclose(power, before, rtol=_SETTLED, atol=0):
            break
    return power


def _iterated(step: Conditional, known: Columns, joint: Floats, budget: float) -> Floats | None:
    """The same, a step at a time. None if it has not settled within the budget."""
    for _ in range(int(budget // (len(joint) * step.work))):
        before, joint = joint, 0.1 * joint + 0.9 * step(len(joint), known, joint)
        joint /= joint.sum(axis=1, keepdims=True)
        joint[joint < _NEGLIGIBLE] = 0.0
        if np.allclose(joint, before, rtol=_SETTLED, atol=0):
            return joint
    return None


def _factored(
    network: Network, inputs: Sequence[str], order: Sequence[str], joint: Floats
) -> list[Node]:
    """By the chain rule, without the parents that make no difference."""
    nodes, names = [], [*inputs, *order]
    while len(names) > len(inputs):
        variable, above = network.variables[names.pop()], joint.sum(axis=-1)
        with np.errstate(invalid="ignore"):
            table = joint / above[..., None]
        parents = []
        for axis, name in enumerate(names):
            least, most = (pick.reduce(table, axis, keepdims=True) for pick in (np.fmin, np.fmax))
            if np.allclose(least, most, rtol=_SETTLED, atol=0, equal_nan=True):
                table = most
            else:
                parents.append(name)
        rows = table.reshape(-1, len(variable.states))
        rows = np.where(np.isnan(rows), joint.reshape(-1, rows.shape[1]).sum(axis=0), rows)
        nodes.append(Node(variable, tuple(parents), rows / rows.sum(axis=1, keepdims=True)))
        joint = above
    return nodes


def _simulated(
    network: Network, known: Sequence[str], copies: Sequence[Variable], order: Sequence[str]
) -> list[Node]:
    """Each copy given those before it that it follows most closely, in simulated lives."""
    names, random = [copy.name for copy in copies], np.random.default_rng(0)
    steps = max(_SIMULATED_STEPS, _LEAST_GENERATIONS * copies[0].lag)
    warn(
        f"the long-run state of {_plain_names(copies)} is too wide to find exactly, so it is "
        f"estimated from {_PARTICLES:,} simulated runs of {steps:,} steps",
        "rarer or slower changes than those can show may be misjudged",
    )
    states, _ = Simulator(network, [*known, *names], ()).draw(_PARTICLES, {}, random)
    held = {name: states[name] for name in known}
    step, pooled = Simulator(network, map(successor, copies), [*known, *names]), []
    states = {name: states[name] for name in names}
    kept = np.linspace(steps // 2, steps - 1, _POOLED_STEPS).astype(int)
    for number in range(steps):
        states = shifted(step.draw(_PARTICLES, held | states, random)[0], copies)
        if number in kept:
            pooled.append([*held.values(), *(states[name] for name in order)])
    columns, variables = np.hstack(pooled), [network.variables[n] for n in (*known, *order)]
    with np.errstate(invalid="ignore", divide="ignore"):
        closeness = np.nan_to_num(np.abs(np.atleast_2d(np.corrcoef(columns))))
    nodes = []
    for at, variable in list(enumerate(variables))[len(known) :]:
        closest = np.argsort(-closeness[at, :at], kind="stable")
        fit = np.cumsum([math.log(len(variables[other].states)) for other in closest])
        family = [*closest[: max(np.sum(fit <= math.log(_MOST_ROWS + 0.5)), 1)], at]
        shape = [len(variables[member].states) for member in family]
        cells = np.ravel_multi_index(tuple(columns[family]), shape)
        counts = np.bincount(cells, minlength=math.prod(shape)).reshape(-1, shape[-1])
        # A state that was never drawn must stay possible.
        rows = counts + (counts.sum(axis=0) + 0.5) / len(cells)
        parents = tuple(variables[member].name for member in family[:-1])
        nodes.append(Node(variable, parents, rows / rows.sum(axis=1, keepdims=True)))
    return nodes


def _plain_names(copies: Sequence[Variable]) -> str:
    return listing(dict.fromkeys(copy.plain_name for copy in copies), most=4)
