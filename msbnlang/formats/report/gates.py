"""Gates and learned families in words."""

from __future__ import annotations

from collections.abc import Mapping

from msbnlang.model.network import Gate, GateInput, Node
from msbnlang.model.text.chances import percent, significant
from msbnlang.model.text.phrases import in_words
from msbnlang.model.variable import Variable

_MOST_INPUTS = 30
_MULTIPLES = {"0.5": "halves", "2": "doubles", "3": "triples"}


def gate_in_words(node: Node, variables: Mapping[str, Variable]) -> str:
    if (gate := node.gate) is None:
        return ""

    def cause(item: GateInput) -> str:
        return " together with ".join(_condition(variables[n], s) for n, s in item.conditions)

    if gate.kind == "logistic":
        return _logistic(gate, node.variable, [(cause(i), i.strength) for i in gate.inputs])
    if gate.kind == "noisy_or":
        chances = _some([f"{cause(item)}, {percent(item.strength)}" for item in gate.inputs])
        return (
            f"Each of these has its own chance of making it {gate.on}: {chances}. "
            f"With none of them, the chance is {percent(gate.leak)}."
        )
    inputs, time = _some(list(map(cause, gate.inputs))), f"a time of {gate.time:g}"
    conditions = {
        "and": f"when all of these hold: {inputs}",
        "or": f"when any of these holds: {inputs}",
        "not": f"unless {inputs}",
        "xor": f"when an odd number of these hold: {inputs}",
        "atleast": f"when at least {gate.count} of these hold: {inputs}",
        "exponential": f"at a rate of {gate.rate:g} over {time}",
        "weibull": f"by {time}, with a Weibull life of shape {gate.shape:g}, scale {gate.scale:g}",
        "repairable": f"at {time}, failing at a rate of {gate.rate:g}, mended at {gate.repair:g}",
    }
    return f"A gate: it is {gate.on} {conditions[gate.kind]}."


def _logistic(gate: Gate, variable: Variable, factors: list[tuple[str, float]]) -> str:
    outcome = (
        f"{variable.name} = {gate.on}"
        if len(variable.states) == 2
        else f"a state nearer to {gate.on}"
    )
    base = f"the chance of {gate.on} is {percent(gate.base[variable.states.index(gate.on)])}."
    effects = [(cause, _effect(factor)) for cause, factor in factors]
    if len({effect for _, effect in effects}) == 1 < len(effects):
        causes = _some([cause for cause, _ in effects])
        return f"For {outcome}, each of these {effects[0][1]}: {causes}. With none, {base}"
    if not effects:
        return base.capitalize()
    return (
        f"For {outcome}: {_some([' '.join(pair) for pair in effects])}. With none of these, {base}"
    )


def _effect(factor: float) -> str:
    text = f"{significant(factor, 2):,.12g}"
    return (
        f"{_MULTIPLES[text]} the odds" if text in _MULTIPLES else f"multiplies the odds by {text}"
    )


def _condition(variable: Variable, state: str) -> str:
    earlier = f" {variable.lag} step{'s' * (variable.lag > 1)} before" if variable.lag else ""
    return in_words(variable, state) + earlier


def _some(items: list[str]) -> str:
    rest = len(items) - _MOST_INPUTS
    return "; ".join(items[:_MOST_INPUTS] + [f"and {rest:,} more"] * (rest > 0))
