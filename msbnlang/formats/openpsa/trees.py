"""The gates and events of an Open-PSA file, as a network."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

import numpy as np

from msbnlang.diagnostics import refuse, suggest, warn
from msbnlang.formats.openpsa.definitions import (
    EVENT_KINDS,
    Definition,
    definitions,
    name_of,
    unmodelled,
)
from msbnlang.formats.openpsa.expressions import Expressions, number, truth
from msbnlang.formats.readers.builder import NetworkBuilder, prose
from msbnlang.formats.readers.safe_xml import Element
from msbnlang.model.network import Gate, GateInput, GateKind, Network
from msbnlang.model.variable import Variable

NO, YES = STATES = ("no", "yes")
_REFERENCES = ("event", *EVENT_KINDS)
_COUNTING = ("xor", "iff", "atleast", "cardinality")
_ARITY = {"not": 1, "imply": 2}


def read_fault_trees(root: Element) -> Network:
    """All the trees of a file make one network, since they may share events."""
    reader = _Reader(root)
    if not reader.events.by_name:
        raise refuse("this file defines no gates or events", at=root)
    for definition in reader.events.by_name.values():
        label = prose(definition.element.text("label"))
        reader.builder.declare(Variable(definition.name, STATES, (), label), definition.element)
    for definition in reader.events.by_name.values():
        reader.define(definition)
    named = [root, *root.children("define-fault-tree")]
    name = next(filter(None, (element.get("name") for element in named)), "")
    return reader.builder.build(name, prose(root.text("label")), root)


class _Reader:
    def __init__(self, root: Element) -> None:
        self.builder = NetworkBuilder()
        self.events, parameters = definitions(root)
        self._expressions = Expressions(root, parameters)
        self._parts_made: Counter[str] = Counter()

    def define(self, definition: Definition) -> None:
        name, body = definition.name, definition.body()
        if definition.kind == "gate":
            if body is None:
                raise refuse(f"the gate `{name}` has no formula", at=definition.element)
            self._formula(name, body, definition)
        elif definition.kind == "house-event":
            self._chance(name, float(body is not None and truth(body)), definition.element)
        elif body is None:
            self._without_probability(name, definition.element)
        elif body.tag == "exponential" and len(body) == 2:
            rate, time = (self._expressions.value(e, definition.scope) for e in body.children())
            if min(rate, time) < 0:
                raise refuse(f"`{name}` has a negative rate or time", at=body)
            self._gate(name, Gate("exponential", YES, rate=rate, time=time), body)
        else:
            self._chance(name, self._expressions.value(body, definition.scope), body)

    def _formula(self, name: str, formula: Element, owner: Definition) -> None:
        if formula.tag == "constant":
            return self._chance(name, float(truth(formula)), formula)
        if formula.tag in _REFERENCES:
            return self._gate(name, _plain("or", [self._input(formula, owner)]), formula)
        inputs = [self._input(argument, owner) for argument in formula.children()]
        return self._gate(name, self._connective(formula, inputs, owner), formula)

    def _connective(self, formula: Element, inputs: list[GateInput], owner: Definition) -> Gate:
        if not inputs or len(inputs) != _ARITY.get(formula.tag, len(inputs)):
            raise refuse(f"`<{formula.tag}>` cannot take {len(inputs)} inputs", at=formula)
        if formula.tag in _COUNTING and len(set(inputs)) < len(inputs):
            [(repeated, _)] = Counter(inputs).most_common(1)
            message = f"`{repeated.parent}` stands twice in this `<{formula.tag}>`"
            raise refuse(message, "remove one, since it would count twice", formula)
        match formula.tag:
            case "and" | "or" as kind:
                return _plain(kind, inputs)
            case "not" | "xor" as kind:
                return Gate(kind, YES, tuple(inputs))
            case "nand" | "nor":
                return _plain("or" if formula.tag == "nand" else "and", [*map(_negated, inputs)])
            case "imply":
                return _plain("or", [_negated(inputs[0]), inputs[1]])
            case "iff":
                return Gate("xor", YES, (inputs[0], *map(_negated, inputs[1:])))
            case "atleast":
                return _at_least(_count(formula, "min", 1, len(inputs)), inputs)
            case "cardinality":
                return self._cardinality(formula, inputs, owner)
        raise unmodelled(formula, "write it with `and`, `or`, `not`, `xor` and `atleast`")

    def _cardinality(self, formula: Element, inputs: list[GateInput], owner: Definition) -> Gate:
        fewest = _count(formula, "min", 0, len(inputs))
        fewest_off = len(inputs) - _count(formula, "max", fewest, len(inputs))
        bounds = []
        for count, counted in ((fewest, inputs), (fewest_off, [*map(_negated, inputs)])):
            bounds.append(GateInput(part := self._new_part(owner, formula), YES))
            if count:
                self._gate(part, _at_least(count, counted), formula)
            else:
                self._chance(part, 1.0, formula)
        return _plain("and", bounds)

    def _input(self, formula: Element, owner: Definition) -> GateInput:
        if formula.tag in _REFERENCES:
            return GateInput(self._event(formula, owner), YES)
        if formula.tag == "not" and len(formula) == 1:
            return _negated(self._input(formula.children()[0], owner))
        self._formula(part := self._new_part(owner, formula), formula, owner)
        return GateInput(part, YES)

    def _new_part(self, owner: Definition, formula: Element) -> str:
        """A hidden variable for a nested formula. No Open-PSA name holds a slash."""
        self._parts_made[owner.name] += 1
        name = f"{owner.name}/{self._parts_made[owner.name]}"
        return self.builder.declare(Variable(name, STATES, hidden=True), formula)

    def _event(self, reference: Element, owner: Definition) -> str:
        kind = reference.get("type", reference.tag)
        if found := self.events.find(reference, owner.scope):
            if kind not in ("event", found.kind):
                message = f"`{found.name}` is a {found.kind}, not a {kind}"
                raise refuse(message, f"refer to it with `<{found.kind}>`", reference)
            return found.name
        name = name_of(reference)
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

    def _chance(self, name: str, chance: float, at: Element) -> None:
        if not 0 <= chance <= 1:
            message = f"`{name}` has the probability {chance:g}, which is not from 0 to 1"
            raise refuse(message, "for a failure rate, use `<exponential>`", at)
        self.builder.connect(name, (), at)
        self.builder.set_table(name, np.array([1 - chance, chance]), at)

    def _gate(self, name: str, gate: Gate, at: Element) -> None:
        self.builder.connect(name, gate.parents, at)
        self.builder.gates[name] = gate


def _plain(kind: GateKind, inputs: list[GateInput]) -> Gate:
    return Gate(kind, YES, tuple(dict.fromkeys(inputs)))


def _at_least(count: int, inputs: list[GateInput]) -> Gate:
    return Gate("atleast", YES, tuple(inputs), count)


def _negated(item: GateInput) -> GateInput:
    return replace(item, state=NO if item.state == YES else YES)


def _count(formula: Element, attribute: str, least: int, most: int) -> int:
    count = number(formula, attribute)
    if not (count.is_integer() and least <= count <= most):
        message = f"`{attribute}` must be a whole number from {least} to {most}, not {count:g}"
        raise refuse(message, at=formula)
    return int(count)
