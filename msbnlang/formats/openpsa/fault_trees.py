"""The gates and events of an Open-PSA model, as the variables of a network."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from msbnlang.diagnostics import refuse, suggest, warn
from msbnlang.formats.openpsa.definitions import (
    EVENT_KINDS,
    Definition,
    Definitions,
    name_of,
    unmodelled,
)
from msbnlang.formats.openpsa.expressions import Expressions, number, truth
from msbnlang.formats.readers.builder import NetworkBuilder, prose
from msbnlang.formats.readers.safe_xml import Element
from msbnlang.model.network import Gate, GateInput, GateKind
from msbnlang.model.psa.safety import Expression
from msbnlang.model.variable import Variable

NO, YES = STATES = ("no", "yes")
_REFERENCES = ("event", *EVENT_KINDS)
_COUNTING = ("xor", "iff", "atleast", "cardinality")
_ARITY = {"not": 1, "imply": 2}


class FaultTrees:
    """All the trees of a model make one network, since they may share events."""

    def __init__(self, definitions: Definitions) -> None:
        self.builder = NetworkBuilder()
        self.events = definitions.names["event"]
        self.expressions = Expressions(definitions)
        self.chances: dict[str, Expression] = {}
        """Those of basic events that are more than a number."""
        self._parts_made: Counter[str] = Counter()
        for definition in self.events.by_name.values():
            self.declare(definition.name, definition.element)
        for definition in self.events.by_name.values():
            # The member of a common-cause group gets its probability from the group.
            if definition.element.tag.startswith("define-"):
                self._define(definition)

    def declare(self, name: str, element: Element, about: str = "") -> str:
        label = prose(element.text("label")) or about
        return self.builder.declare(Variable(name, STATES, (), label), element)

    def new_part(self, owner: str, at: object) -> str:
        """A hidden variable for a nested formula. No Open-PSA name holds a slash."""
        while (name := f"{owner}/{self._parts_made[owner] + 1}") in self.builder.variables:
            self._parts_made[owner] += 1
        return self.builder.declare(Variable(name, STATES, hidden=True), at)

    def set_chance(self, name: str, expression: Expression, at: object) -> None:
        if not isinstance(expression, float):
            self.chances[name] = expression
        if gate := self._timed_gate(name, expression, at):
            return self.set_gate(name, gate, at)
        if not 0 <= (chance := self.expressions.mean(expression)) <= 1:
            message = f"`{name}` has the probability {chance:g}, which is not from 0 to 1"
            raise refuse(message, "for a failure rate, use `<exponential>`", at)
        self.builder.connect(name, (), at)
        return self.builder.set_table(name, np.array([1 - chance, chance]), at)

    def set_constant(self, name: str, holds: bool, at: object) -> None:
        self.set_chance(name, float(holds), at)

    def set_gate(self, name: str, gate: Gate, at: object) -> None:
        self.builder.connect(name, gate.parents, at)
        self.builder.gates[name] = gate

    def _timed_gate(self, name: str, expression: Expression, at: object) -> Gate | None:
        if not (
            isinstance(expression, tuple) and expression[0] in ("exponential", "GLM", "Weibull")
        ):
            return None
        match expression[0], [self.expressions.mean(each) for each in expression[1:]]:
            case "exponential", [rate, time]:
                gate = Gate("exponential", YES, rate=rate, time=time)
            case "GLM", [0, rate, repair, time]:
                gate = Gate("repairable", YES, rate=rate, repair=repair, time=time)
            case "Weibull", [scale, shape, 0, time] if scale > 0 and shape > 0:
                gate = Gate("weibull", YES, shape=shape, scale=scale, time=time)
            case _:
                return None
        if min(gate.rate, gate.repair, gate.time) < 0:
            raise refuse(f"`{name}` has a negative rate or time", at=at)
        return gate

    def _define(self, definition: Definition) -> None:
        name, body = definition.name, definition.body()
        if definition.kind == "gate":
            if body is None:
                raise refuse(f"the gate `{name}` has no formula", at=definition.element)
            self._formula(name, body, definition)
        elif definition.kind == "house-event":
            self.set_constant(name, body is not None and truth(body), definition.element)
        elif body is None:
            self._without_probability(name, definition.element)
        else:
            self.set_chance(name, self.expressions.read(body, definition.scope), body)

    def _formula(self, name: str, formula: Element, owner: Definition) -> None:
        if formula.tag in ("constant", "bool"):
            return self.set_constant(name, truth(formula), formula)
        if formula.tag in _REFERENCES:
            return self.set_gate(name, plain("or", [self.gate_input(formula, owner)]), formula)
        inputs = [self.gate_input(argument, owner) for argument in formula.children()]
        return self.set_gate(name, self._connective(formula, inputs, owner), formula)

    def _connective(self, formula: Element, inputs: list[GateInput], owner: Definition) -> Gate:
        if not inputs or len(inputs) != _ARITY.get(formula.tag, len(inputs)):
            raise refuse(f"`<{formula.tag}>` cannot take {len(inputs)} inputs", at=formula)
        if formula.tag in _COUNTING and len(set(inputs)) < len(inputs):
            [(repeated, _)] = Counter(inputs).most_common(1)
            message = f"`{repeated.parent}` stands twice in this `<{formula.tag}>`"
            raise refuse(message, "remove one, since it would count twice", formula)
        match formula.tag:
            case "and" | "or" as kind:
                return plain(kind, inputs)
            case "not" | "xor" as kind:
                return Gate(kind, YES, tuple(inputs))
            case "nand" | "nor":
                return plain("or" if formula.tag == "nand" else "and", [*map(negated, inputs)])
            case "imply":
                return plain("or", [negated(inputs[0]), inputs[1]])
            case "iff":
                return Gate("xor", YES, (inputs[0], *map(negated, inputs[1:])))
            case "atleast":
                return _at_least(_count(formula, "min", 1, len(inputs)), inputs)
            case "cardinality":
                return self._cardinality(formula, inputs, owner)
        raise unmodelled(formula, "write it with `and`, `or`, `not`, `xor` and `atleast`")

    def _cardinality(self, formula: Element, inputs: list[GateInput], owner: Definition) -> Gate:
        fewest = _count(formula, "min", 0, len(inputs))
        fewest_off = len(inputs) - _count(formula, "max", fewest, len(inputs))
        bounds = []
        for count, counted in ((fewest, inputs), (fewest_off, [*map(negated, inputs)])):
            bounds.append(GateInput(part := self.new_part(owner.name, formula), YES))
            if count:
                self.set_gate(part, _at_least(count, counted), formula)
            else:
                self.set_constant(part, True, formula)
        return plain("and", bounds)

    def gate_input(self, formula: Element, owner: Definition) -> GateInput:
        if formula.tag in _REFERENCES:
            return GateInput(self._event(formula, owner), YES)
        if formula.tag == "not" and len(formula) == 1:
            return negated(self.gate_input(formula.children()[0], owner))
        self._formula(part := self.new_part(owner.name, formula), formula, owner)
        return GateInput(part, YES)

    def _event(self, reference: Element, owner: Definition) -> str:
        kind = reference.get("type", reference.tag)
        if found := self.events.find(name := name_of(reference), owner.scope):
            if kind not in ("event", found.kind):
                message = f"`{found.name}` is a {found.kind}, not a {kind}"
                raise refuse(message, f"refer to it with `<{found.kind}>`", reference)
            return found.name
        if kind not in ("event", "basic-event"):
            help = suggest(name, self.events.by_name, "events")
            raise refuse(f"the {kind} `{name}` is not defined", help, reference)
        # The standard lets a basic event go undeclared.
        if name not in self.builder.variables:
            self.builder.declare(Variable(name, STATES), reference)
            self._without_probability(name, reference)
        return name

    def _without_probability(self, name: str, at: Element) -> None:
        self.builder.connect(name, (), at)
        help = 'give it a `<define-basic-event>` that holds, say, `<float value="0.01"/>`'
        warn(f"the basic event `{name}` has no probability", help, at)


def plain(kind: GateKind, inputs: Sequence[GateInput]) -> Gate:
    return Gate(kind, YES, tuple(dict.fromkeys(inputs)))


def _at_least(count: int, inputs: list[GateInput]) -> Gate:
    return Gate("atleast", YES, tuple(inputs), count)


def negated(item: GateInput) -> GateInput:
    return replace(item, state=NO if item.state == YES else YES)


def _count(formula: Element, attribute: str, least: int, most: int) -> int:
    count = number(formula, attribute)
    if not (count.is_integer() and least <= count <= most):
        message = f"`{attribute}` must be a whole number from {least} to {most}, not {count:g}"
        raise refuse(message, at=formula)
    return int(count)
