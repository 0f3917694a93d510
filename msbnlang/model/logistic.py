"""The `logistic` gate: each input that is on multiplies the odds by its own factor.

With more than two states it is McCullagh's proportional odds model (1980): a factor multiplies the
odds of being past each state, in the direction of `on`.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from msbnlang import limits
from msbnlang.arrays import Floats
from msbnlang.model.network import Gate, GateInput, Node
from msbnlang.model.variable import Variable

_MOST_EXACT_CELLS = 2**21
_MOST_SUMS = 256
_SURE = 16.0
"""The log odds past which nothing is gained by telling sums apart."""


def thresholds(gate: Gate, variable: Variable) -> Floats:
    """The log odds of being past each state but `on`, with no input on. They fall."""
    base = np.array(gate.base[:: _direction(gate.on, variable)])
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(base[::-1].cumsum()[-2::-1] / base.cumsum()[:-1]))


def chances(log_odds: Floats, on: str, variable: Variable) -> Floats:
    """Of each state, from the log odds of being past each, which lie along the last axis."""
    edge = np.ones((*log_odds.shape[:-1], 1))
    with np.errstate(over="ignore"):
        past = np.concatenate([edge, 1 / (1 + np.exp(-log_odds)), 0 * edge], axis=-1)
        short = np.concatenate([0 * edge, 1 / (1 + np.exp(log_odds)), edge], axis=-1)
    # Of two ways to take a difference, that between small numbers keeps its digits.
    found = np.where(past[..., 1:] < 0.5, past[..., :-1] - past[..., 1:], np.diff(short))
    return np.ascontiguousarray(found[..., :: _direction(on, variable)])


def table(node: Node, variables: Mapping[str, Variable]) -> Floats:
    assert node.gate
    return _outcome(node, _log_factors(node.gate.inputs, node.parents, variables))


def chain(node: Node, variables: Mapping[str, Variable]) -> Iterator[Node]:
    """One table or, if that is huge, hidden running sums of log factors and last the node itself.

    A sum with too many values is shared between the two nearest points of an even grid.
    """
    assert node.gate
    rows = math.prod(len(variables[parent].states) for parent in node.parents)
    if rows * len(node.variable.states) <= _MOST_EXACT_CELLS:
        yield Node(node.variable, node.parents, table(node, variables))
        return
    groups, subject = _groups(node.gate), f"the gate `{node.variable.name}`"
    limits.NETWORK_CELLS.enforce(len(groups) * 2 * _MOST_SUMS**2, subject, "give it fewer inputs")
    sums, parents = np.zeros(1), tuple[str, ...]()
    losses = sum(min(math.log(item.strength), 0) for item in node.gate.inputs)
    ceiling = _SURE - thresholds(node.gate, node.variable)[-1] - losses
    for position, (group, inputs) in enumerate(groups.items()):
        if position:
            values, shares = _rounded(sums, ceiling)
            states = tuple(map(str, range(len(values))))
            helper = Variable(f"{node.variable.name}\0{position}", states, hidden=True)
            yield Node(helper, parents, shares)
            sums, parents = values, (helper.name,)
        cells = len(sums) * math.prod(len(variables[parent].states) for parent in group)
        limits.TABLE_CELLS.enforce(cells * _MOST_SUMS, f"a step of {subject}")
        sums = np.add.outer(sums, _log_factors(inputs, group, variables)).ravel()
        parents += group
    yield Node(node.variable, parents, _outcome(node, sums))


def _direction(on: str, variable: Variable) -> int:
    return 1 if on == variable.states[-1] else -1


def _outcome(node: Node, log_factors: Floats) -> Floats:
    assert node.gate
    log_odds = np.add.outer(log_factors, thresholds(node.gate, node.variable))
    return chances(log_odds, node.gate.on, node.variable)


def _log_factors(
    inputs: Sequence[GateInput], parents: Sequence[str], variables: Mapping[str, Variable]
) -> Floats:
    """Their sum in each configuration of the parents."""
    sums = np.zeros([len(variables[parent].states) for parent in parents])
    for item in inputs:
        states = {name: variables[name].states.index(state) for name, state in item.conditions}
        sums[tuple(states.get(name, slice(None)) for name in parents)] += math.log(item.strength)
    return sums.ravel()


def _groups(gate: Gate) -> dict[tuple[str, ...], list[GateInput]]:
    """The inputs, by the parents that they read."""
    groups: dict[tuple[str, ...], list[GateInput]] = {}
    for item in gate.inputs:
        groups.setdefault(tuple(sorted(name for name, _ in item.conditions)), []).append(item)
    return groups


def _rounded(sums: Floats, ceiling: float) -> tuple[Floats, Floats]:
    """Few enough values, and each sum's shares of them, which keep its mean."""
    values = np.unique(sums.round(12))
    if len(values) > _MOST_SUMS:
        values = np.linspace(values[0], np.clip(ceiling, values[1], values[-1]), _MOST_SUMS)
    places = np.interp(sums.round(12), values, np.arange(len(values)))
    return values, np.maximum(1 - np.abs(places[:, None] - np.arange(len(values))), 0)
