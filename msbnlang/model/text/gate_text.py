"""How a gate is written in a `.msbn` file."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from msbnlang.model.gates import TIMED, on_state
from msbnlang.model.network import Gate, GateInput
from msbnlang.model.text.spelling import quote, spell_state, spell_variable
from msbnlang.model.variable import Variable


def _in_full(number: float) -> str:
    return repr(float(number)).removesuffix(".0")


def gate_text(
    gate: Gate,
    own: Variable,
    variables: Mapping[str, Variable],
    number: Callable[[float], str] = _in_full,
) -> tuple[str, list[str]]:
    """What stands before the brackets, and each argument. A state that may go unsaid does."""

    def condition(parent: str, state: str) -> str:
        name = quote(parent) if parent == "base" else spell_variable(parent)
        return name if state == on_state(variables[parent]) else f"{name} = {spell_state(state)}"

    def spelled(item: GateInput) -> str:
        text = ", ".join(condition(*each) for each in item.conditions)
        text = f"({text})" if item.together else text
        return text + f": {number(item.strength)}" * has_strengths

    has_strengths = gate.kind in ("noisy_or", "logistic")
    named = [*TIMED.get(gate.kind, ()), *["leak"] * bool(gate.leak)]
    last = [f"{name}: {number(getattr(gate, name))}" for name in named]
    first = [str(gate.count)] * (gate.kind == "atleast")
    if len(gate.base) == 2 and (chance := gate.base[own.states.index(gate.on)]) <= 0.5:
        first = [f"base: {number(chance)}"]
    elif gate.base:
        first = [f"base: [{', '.join(map(number, gate.base))}]"]
    usual = on_state(own) if len(own.states) == 2 else own.states[-1]
    when = "" if gate.on == usual else f"{spell_state(gate.on)} when "
    return when + gate.kind, [*first, *map(spelled, gate.inputs), *last]
