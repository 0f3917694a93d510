"""`cpt` with a gate."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any, cast, get_args

import numpy as np

from msbnlang.diagnostics import counted, listing
from msbnlang.language import syntax
from msbnlang.language.checker.reporter import Reporter
from msbnlang.language.checker.values import numbers_in
from msbnlang.language.syntax import Token
from msbnlang.model.evidence import declared_state
from msbnlang.model.gates import ON_STATES, TIMED, on_state
from msbnlang.model.network import Gate, GateInput, GateKind
from msbnlang.model.text.spelling import spell_state
from msbnlang.model.validity import checked_tables
from msbnlang.model.variable import Variable

GATES: tuple[str, ...] = get_args(GateKind)
USAGE = {
    "and": "and(A, B)",
    "or": "or(A, B)",
    "not": "not(A)",
    "xor": "xor(A, B)",
    "atleast": "atleast(2, A, B, C)",
    "noisy_or": "noisy_or(A: 0.8, B: 0.3, leak: 0.01)",
    "logistic": "logistic(base: 0.02, A: 2, B: 4.5, (A, B): 3)",
    "exponential": "exponential(rate: 2e-5, time: 8760)",
    "weibull": "weibull(shape: 2, scale: 10000, time: 5000)",
    "repairable": "repairable(rate: 0.001, repair: 0.1, time: 8760)",
}
_WEIGHTS = {"noisy_or": "probability", "logistic": "factor"}
"""What the number after each input is, in the gates that have one."""
_ORDER_MATTERS = "the order of failures matters to it: write that with lags, as in `and(A[-1], B)`"
_ELSEWHERE = {
    **dict.fromkeys(["pand", "por", "seq", "spare", "csp", "wsp", "hsp", "fdep"], _ORDER_MATTERS),
    **dict.fromkeys(["vote", "voting", "kofn", "koon"], f"write `{USAGE['atleast']}`"),
    "nand": "name the other state, as in `no when and(A, B)`",
    "nor": "name the other state, as in `no when or(A, B)`",
    "inhibit": "write `and(Event, Condition)`",
}
"""Gates of other tools."""


def is_known(gate: syntax.Gate, reporter: Reporter) -> bool:
    """A near name is not offered, since `and` for `pand` would give a wrong answer."""
    if gate.kind in GATES:
        return True
    letters = _letters(gate.kind)
    meant = [f"did you mean `{kind}`?" for kind in GATES if _letters(kind) == letters]
    help = _ELSEWHERE.get(gate.kind.lower()) or [*meant, f"the gates are {listing(GATES)}"][0]
    reporter.error(gate.kind, f"unknown gate `{gate.kind}`", help)
    return False


def _letters(name: str) -> list[str]:
    return sorted(name.lower().replace("_", ""))


def conditions_of(gate: syntax.Gate) -> Iterator[syntax.Condition]:
    """Each variable that a gate names. An unknown gate's arguments may be anything."""
    inputs = _inputs(gate) if gate.kind in GATES else ()
    return (condition for each in inputs for condition in each.conditions)


def _inputs(gate: syntax.Gate) -> list[syntax.Argument]:
    return [each for each in gate.arguments if not _is_parameter(gate, each)]


def _is_parameter(gate: syntax.Gate, argument: syntax.Argument) -> bool:
    (name, state), *others = argument.conditions
    is_reserved = name.spelling == ("base" if gate.kind == "logistic" else "leak")
    is_named = is_reserved and state is None and argument.value is not None and not others
    return is_named or name.type == "NUMBER" or gate.kind in TIMED


def check_gate(
    name: Token, written: syntax.Gate, variables: Mapping[str, Variable], reporter: Reporter
) -> Gate | None:
    errors = reporter.errors
    check = _GateCheck(name, written, variables, reporter)
    on, inputs = check.own_state(), check.inputs()
    gate = Gate(check.kind, on, inputs, check.count(), **check.parameters(on))
    return gate if reporter.errors == errors else None


class _GateCheck:
    def __init__(
        self, name: Token, gate: syntax.Gate, variables: Mapping[str, Variable], reporter: Reporter
    ) -> None:
        self.name, self.gate, self.variables, self.reporter = name, gate, variables, reporter
        self.kind, self.states = cast(GateKind, str(gate.kind)), variables[name].states

    def own_state(self) -> str:
        name, states = self.name, self.states
        example = f"cpt {name.spelling} = {spell_state(states[-1])} when {self.kind}(...)"
        if len(states) == 2:
            return self._on(name, self.gate.on, example)
        if self.kind != "logistic" or len(states) < 2:
            message = f"a gate has two states, but `{name}` has {len(states)}"
            self.reporter.error(name, message, "write its table as rows")
            return ""
        on = states[-1] if self.gate.on is None else self._on(name, self.gate.on, example)
        if on in states[1:-1]:
            message = f"the factors raise the odds towards one end, and `{on}` is in the middle"
            self.reporter.error(self.gate.on, message, f"name `{states[0]}` or `{states[-1]}`")
        return on

    def inputs(self) -> tuple[GateInput, ...]:
        inputs: dict[frozenset[tuple[str, str]], GateInput] = {}
        written = _inputs(self.gate)
        for argument in written:
            name = argument.conditions[0].name
            conditions = [self._condition(*each) for each in argument.conditions]
            if len(conditions) > 1 and self.kind != "logistic":
                self._misuse(name, f"`{self.kind}` takes its inputs one at a time")
            self.reporter.distinct([each.name for each in argument.conditions], "these brackets")
            if (key := frozenset(conditions)) in inputs and all(state for _, state in conditions):
                self.reporter.error(name, f"`{name}` stands twice in this gate", "remove one")
            strength = self._strength(name, argument.value)
            inputs[key] = GateInput(*conditions[0], strength, tuple(conditions[1:]))
        if self.kind == "not" and len(written) != 1:
            self._misuse(self.gate.kind, f"`not` takes one input, but has {len(written)}")
        elif not written and self.kind not in (*TIMED, "logistic"):
            self._misuse(self.gate.kind, f"`{self.kind}` has no inputs")
        return tuple(inputs.values())

    def parameters(self, on: str) -> dict[str, Any]:
        required = ("base",) if self.kind == "logistic" else TIMED.get(self.kind, ())
        allowed = ("leak",) if self.kind == "noisy_or" else required
        written = [each for each in self.gate.arguments if _is_parameter(self.gate, each)]
        written = written[self._count() is not None :]
        self.reporter.distinct([each.conditions[0].name for each in written], "this gate")
        found: dict[str, Any] = {}
        for ((name, state), *others), value in written:
            if name not in allowed or state is not None or others or value is None:
                self._misuse(name, f"`{self.kind}` cannot take `{name}` here")
                return {}
            if name == "base":
                found["base"] = self._base(value, on)
            else:
                found[str(name)] = self._number(value, name)
            if name in ("leak", "base") and name in self.variables:
                help = f'for the variable, write `"{name}"` in quotes'
                self.reporter.warning(name, f"this is the gate's {name}, not the variable", help)
        if absent := [name for name in required if name not in found]:
            self._misuse(self.gate.kind, f"`{self.kind}` needs {listing(absent)}")
        return found

    def count(self) -> int:
        if self.kind != "atleast":
            return 0
        most = len(_inputs(self.gate))
        if (count := self._count()) is None:
            self._misuse(self.gate.kind, "`atleast` begins with how many inputs must be on")
        elif float(count).is_integer() and 1 <= float(count) <= most:
            return int(float(count))
        elif most:
            message = f"`{count}` is out of range for a gate with {counted(most, 'input')}"
            self.reporter.error(count, message, f"write a whole number from 1 to {most}")
        return 0

    def _count(self) -> Token | None:
        match self.gate:
            case syntax.Gate(_, "atleast", [syntax.Argument([(count, None)], None), *_]):
                return count if count.type == "NUMBER" else None
        return None

    def _condition(self, name: Token, state: Token | None) -> tuple[str, str]:
        example = f"{name.spelling} = {spell_state(self.variables[name].states[-1])}"
        return str(name), self._on(name, state, example)

    def _strength(self, name: Token, value: Token | syntax.List | None) -> float:
        what = _WEIGHTS.get(self.kind)
        if what and value is not None:
            return self._number(value, what)
        if what or value is not None:
            self._misuse(
                name, f"`{name}` " + (f"needs a {what}" if what else "takes no probability")
            )
        return 1.0

    def _number(self, value: Token | syntax.List, what: str) -> float:
        if isinstance(value, syntax.List):
            self._misuse(value.opening, f"the {what} is one number")
            return 0.0
        if what in ("factor", "shape", "scale") and not 0 < float(value) < math.inf:
            message = f"the {what} `{value}` is out of range"
            self.reporter.error(value, message, "write a number above 0")
            return 0.0
        most = 1 if what in ("probability", "leak", "base") else math.inf
        return self.reporter.number(value, f"the {what}", most)

    def _base(self, value: Token | syntax.List, on: str) -> tuple[float, ...]:
        """The chance of each state."""
        if isinstance(value, syntax.List):
            at, chances = value.opening, numbers_in(value, self.reporter)
        else:
            at, chance = value, float(value)
            chances = [chance, 1 - chance][:: 1 if on == self.states[0] else -1]
        if chances is None:
            return ()
        if len(chances) != len(self.states):
            help = f"write a list, with a chance for each of {listing(self.states)}"
            self.reporter.error(at, f"`{self.name}` has {len(self.states)} states", help)
        elif min(chances) <= 0:
            help = "write chances above 0 and below 1: no factor moves a certainty"
            self.reporter.error(at, "the base is out of range", help)
        else:
            checked, faults = checked_tables({"base": np.array([chances])})
            for _, _, reason in faults:
                self.reporter.error(at, f"the base {reason}", "it must be a distribution")
            return tuple(checked["base"][0].tolist())
        return ()

    def _on(self, name: Token, written: Token | None, example: str) -> str:
        """The state that counts as on; empty after an error."""
        variable = self.variables[name]
        if written is not None:
            with self.reporter.catching(written):
                return declared_state(variable, written)
        elif state := on_state(variable):
            return state
        else:
            message = f"it is not clear which of {listing(variable.states)} means `{name}` is on"
            help = f"name it, as in `{example}`; only one of {listing(ON_STATES)} goes unsaid"
            self.reporter.error(name, message, help)
        return ""

    def _misuse(self, at: Token, message: str) -> None:
        self.reporter.error(at, message, f"write it like `{USAGE[self.kind]}`")
