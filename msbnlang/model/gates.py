"""What gates mean, as one table or as a chain of small ones.

Every gate but `logistic` is a tally that reads its inputs one at a time and is on for some final
values.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, reduce

import numpy as np

from msbnlang import limits
from msbnlang.arrays import Flags, Floats
from msbnlang.model import logistic
from msbnlang.model.network import Gate, GateKind, Network, Node
from msbnlang.model.variable import Variable

ON_STATES = ("yes", "true", "failed", "1")
TIMED: Mapping[GateKind, tuple[str, ...]] = {
    "exponential": ("rate", "time"),
    "weibull": ("shape", "scale", "time"),
    "repairable": ("rate", "repair", "time"),
}
"""The gates that have no inputs, and the parameters of each."""
_MOST_WRITTEN_OUT = 2**14


def on_state(variable: Variable) -> str | None:
    """The state that counts as on, if exactly one is named so. Never guessed from position."""
    named = [state for state in variable.states if state.casefold() in ON_STATES]
    return named[0] if len(named) == 1 else None


def chances_at(gate: Gate, time: float) -> tuple[float, float]:
    """That a timed gate is on at this time, and that it is off. Each keeps its digits."""
    if gate.kind == "repairable" and gate.repair:
        speed = gate.rate + gate.repair
        on = -math.expm1(-speed * time) * gate.rate / speed
        return on, (gate.repair + gate.rate * math.exp(-speed * time)) / speed
    exposure = gate.rate * time
    if gate.kind == "weibull":
        with np.errstate(over="ignore"):
            exposure = float(np.power(time / gate.scale, gate.shape))
    return -math.expm1(-exposure), math.exp(-exposure)


def table_of(network: Network, name: str) -> Floats | None:
    """A variable's table, with a gate written out in full."""
    node = network.nodes[name]
    if node.gate is None:
        return node.table
    cells = math.prod(network.family_shape(name))
    limits.TABLE_CELLS.enforce(cells, f"the gate `{name}`, written as one table,")
    return _written_out(node, network.variables)


def with_gate(node: Node, gate: Gate, variables: Mapping[str, Variable]) -> Node:
    """The node with this gate over its parents, as `Node` describes it."""
    node = Node(node.variable, node.parents, gate=gate)
    rows = math.prod(len(variables[parent].states) for parent in node.parents)
    if not gate.estimate or rows * len(node.variable.states) > _MOST_WRITTEN_OUT:
        return node
    return replace(node, table=_written_out(node, variables), support=_support(node, variables))


def _written_out(node: Node, variables: Mapping[str, Variable]) -> Floats:
    assert node.gate
    if node.gate.kind == "logistic":
        return logistic.table(node, variables)
    tally = _tally(node.gate, variables)
    rows = tally.start
    for parent in node.parents:
        rows = _advance(rows, tally.steps[parent])
    return rows @ tally.outcome(node.variable, node.gate)


def _support(node: Node, variables: Mapping[str, Variable]) -> Floats:
    assert node.gate
    assert node.gate.estimate
    estimate, parents = node.gate.estimate, node.gate.parents
    support = np.zeros([len(variables[parent].states) for parent in parents])
    support[tuple(np.transpose(estimate.combinations))] = estimate.counts
    # The gate's factors are the same in every context, so all contexts' records stand behind them.
    context = tuple(at for at, parent in enumerate(parents) if variables[parent].context)
    support[...] = support.sum(axis=context, keepdims=True)
    return support.transpose([parents.index(parent) for parent in node.parents]).ravel()


def expand_gates(network: Network) -> Network:
    """The same distribution with tables only: a gate of n inputs costs n small tables.

    The helper variables are hidden, come last, and join the subnet that owns their gate.
    """
    gated = [node for node in network.nodes.values() if node.gate]
    if not gated:
        return network
    nodes = dict(network.nodes)
    subnets = {name: list(members) for name, members in network.sectioning.subnets.items()}
    for node in gated:
        chain = {link.variable.name: link for link in _chain(node, network.variables)}
        nodes.update(chain)
        if owner := network.sectioning.owner((node.variable.name, *node.parents)):
            subnets[owner] += list(chain)[:-1]
    sectioning = replace(network.sectioning, subnets={s: tuple(v) for s, v in subnets.items()})
    return replace(network, nodes=nodes, sectioning=sectioning)


@dataclass(frozen=True)
class _Tally:
    start: Floats
    """(1, values): the tally before any input is read."""
    steps: Mapping[str, Floats]
    """For each parent, (values, its states, values): how reading it moves the tally."""
    on: Flags
    """The final values at which the gate is on."""

    def outcome(self, variable: Variable, gate: Gate) -> Floats:
        is_on = np.array([state == gate.on for state in variable.states])
        return np.asarray(np.equal.outer(self.on, is_on), np.float64)


def _tally(gate: Gate, variables: Mapping[str, Variable]) -> _Tally:
    # `and` and a high `atleast` count the inputs that are off, which keeps the tally small.
    needed = {"and": len(gate.inputs), "atleast": gate.count}.get(gate.kind, 1)
    fatal_offs = len(gate.inputs) - needed + 1
    counts_offs = gate.kind in ("and", "atleast") and fatal_offs < needed
    top = max(fatal_offs if counts_offs else needed, 0)
    limits.TABLE_CELLS.enforce(2 * (top + 1) ** 2, "a step of an `atleast` gate")
    values = np.arange(top + 1)
    stay = np.eye(top + 1)
    bump = stay[(values + 1) % 2 if gate.kind == "xor" else np.minimum(values + 1, top)]

    @cache
    def step(chances: tuple[tuple[float, ...], ...]) -> Floats:
        """Inputs that are alike share one table, or a wide vote would fill the memory."""
        by_state = np.array(chances)[:, :, None, None]
        moves = reduce(np.matmul, by_state * bump + (1 - by_state) * stay)
        return np.ascontiguousarray(moves.transpose(1, 0, 2))

    chances: dict[str, list[tuple[float, ...]]] = defaultdict(list)
    for item in gate.inputs:
        counts = ((state == item.state) != counts_offs for state in variables[item.parent].states)
        chances[item.parent].append(tuple(item.strength * count for count in counts))
    at_once, not_yet = (
        chances_at(gate, gate.time) if gate.kind in TIMED else (gate.leak, 1 - gate.leak)
    )
    return _Tally(
        start=not_yet * stay[:1] + at_once * bump[:1],
        steps={parent: step(tuple(own)) for parent, own in chances.items()},
        on=(values == top) != (counts_offs or gate.kind == "not"),
    )


def _advance(rows: Floats, step: Floats) -> Floats:
    return (rows @ step.reshape(len(step), -1)).reshape(-1, len(step))


def _chain(node: Node, variables: Mapping[str, Variable]) -> Iterator[Node]:
    """The helper nodes of a gate, and last the node itself."""
    assert node.gate
    if node.table is not None:
        yield replace(node, gate=None)
        return
    if node.gate.kind == "logistic":
        yield from logistic.chain(node, variables)
        return
    tally = _tally(node.gate, variables)
    states = tuple(map(str, range(len(tally.on))))
    rows = tally.start
    parents: tuple[str, ...] = ()
    for position, parent in enumerate(node.parents):
        if len(parents) == 2:
            # No reader lets a NUL into a name, so this one is free.
            helper = Variable(f"{node.variable.name}\0{position}", states, hidden=True)
            yield Node(helper, parents, rows)
            rows, parents = tally.steps[parent].reshape(-1, len(states)), (helper.name, parent)
        else:
            rows, parents = _advance(rows, tally.steps[parent]), (*parents, parent)
    yield Node(node.variable, parents, rows @ tally.outcome(node.variable, node.gate))
