"""The numbers of an Open-PSA model, as expressions. Whatever cannot vary is worked out at once.

Histograms are refused: the standard reads their bins as values, and SCRAM as weights.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from msbnlang.diagnostics import listing, refuse, warn
from msbnlang.formats.openpsa.definitions import Definitions, unmodelled
from msbnlang.formats.openpsa.units import HOURS_IN_A_YEAR, MISSION_TIMES, TIMED_ARGUMENTS, Units
from msbnlang.formats.readers import numerals
from msbnlang.formats.readers.safe_xml import Element
from msbnlang.model.graphs.walks import find_cycle, parents_first
from msbnlang.model.psa.expressions import DEVIATES, MISSION_TIME, OPERATIONS, Evaluator, applied
from msbnlang.model.psa.safety import Expression

Tests = Callable[[Element], bool]
"""On a path of an event tree: the outcome of a test of an initiating or functional event."""

_TRUTHS = {"true": True, "1": True, "false": False, "0": False}


def truth(element: Element) -> bool:
    word = element.attribute("value").strip().lower()
    if word not in _TRUTHS:
        raise refuse(f"expected `true` or `false`, but found `{word}`", at=element)
    return _TRUTHS[word]


def number(element: Element, attribute: str = "value") -> float:
    return numerals.number(element.attribute(attribute), element)


class Expressions:
    def __init__(self, definitions: Definitions) -> None:
        self._definitions, self._units = definitions, Units(definitions)
        self.parameters: dict[str, Expression] = {}
        """Those that can vary."""
        self._references: dict[str, Expression] = {}
        self._mean = Evaluator()
        known = definitions.names["parameter"].by_name
        uses = {
            name: [
                definitions.require("parameter", use, found.scope).name
                for use in found.element.children(".//parameter")
            ]
            for name, found in known.items()
        }
        if cycle := [name for name, _ in find_cycle(uses)]:
            place = known[cycle[0]].element
            raise refuse(f"the parameters {listing(cycle)} are defined in a circle", at=place)
        for definition in map(known.__getitem__, parents_first(uses)):
            if (body := definition.body()) is None:
                message = f"the parameter `{definition.name}` has no value"
                raise refuse(message, 'give it one, as `<float value="0.1"/>`', definition.element)
            value = self.read(body, definition.scope)
            self._references[definition.name] = self.shared(definition.name, value)
            self._units.define(definition, body)

    @property
    def mission_time(self) -> float | None:
        """None if nothing depends on it."""
        time: float | None = self._mean.time
        return time

    def read(
        self, element: Element, scope: tuple[str, ...], tests: Tests | None = None
    ) -> Expression:
        found = self._expression(element, scope, tests)
        if len(element):
            self._units.check(element, scope)
        return found

    def mean(self, expression: Expression) -> float:
        return expression if isinstance(expression, float) else float(self._mean(expression))

    def shared(self, name: str, expression: Expression) -> Expression:
        """What stands for an expression that has several uses, so that it is drawn once."""
        if not isinstance(expression, tuple):
            return expression
        self.parameters[name] = expression
        self._mean.define({name: expression})
        return name

    def _expression(
        self, element: Element, scope: tuple[str, ...], tests: Tests | None
    ) -> Expression:
        try:
            found = self._unchecked(element, scope, tests)
            value = self.mean(found)
        except TypeError:
            help = "only its form with 4 arguments is modelled" * (element.tag == "periodic-test")
            message = f"`<{element.tag}>` cannot take {len(element)} arguments"
            raise refuse(message, help, element) from None
        if not math.isfinite(value):
            raise refuse(f"`<{element.tag}>` has no finite value here", at=element)
        if element.tag in DEVIATES:
            self._check_deviate(found, element)
        return found

    def _unchecked(
        self, element: Element, scope: tuple[str, ...], tests: Tests | None
    ) -> Expression:
        def read(argument: Element) -> Expression:
            return self._expression(argument, scope, tests)

        def chosen(cases: list[tuple[Element, Element]], otherwise: Element) -> Expression:
            """A branch that a constant rules out is not read, since it may have no value."""
            open_cases = []
            for condition, then in cases:
                if not isinstance(holds := read(condition), float):
                    open_cases.append((holds, read(then)))
                elif holds:
                    otherwise = then
                    break
            found = read(otherwise)
            for holds, value in reversed(open_cases):
                found = self.shared(f"/{len(self.parameters)}", ("ite", holds, value, found))
            return found

        match element.tag, element.children():
            case "float" | "int", []:
                return number(element)
            case "bool" | "constant", []:
                return float(truth(element))
            case "parameter", []:
                return self._references[self._definitions.require("parameter", element, scope).name]
            case tag, [] if tag in MISSION_TIMES:
                self._mean.time = self._stated_time or self._usual_time(element)
                in_years = element.get("unit") == "years"
                return ("div", MISSION_TIME, HOURS_IN_A_YEAR) if in_years else MISSION_TIME
            case "test-initiating-event" | "test-functional-event", [] if tests:
                return float(tests(element))
            case "ite", [condition, then, otherwise]:
                return chosen([(condition, then)], otherwise)
            case "switch", [*cases, otherwise]:
                return chosen(_cases(cases), otherwise)
            case tag, arguments if tag in TIMED_ARGUMENTS:
                values = list(map(read, arguments))
                scales = self._units.scales(element, scope, [value == 0 for value in values])
                pairs = zip(values, scales, strict=True)
                return (tag, *(v if scale == 1 else applied("mul", v, scale) for v, scale in pairs))
            case tag, arguments if tag in OPERATIONS or tag in DEVIATES:
                return applied(tag, *map(read, arguments))
        raise unmodelled(element, 'write its value, as `<float value="0.1"/>`')

    def _check_deviate(self, deviate: Expression, element: Element) -> None:
        try:
            drawn = self._trial((deviate[0], *map(self.mean, deviate[1:])))
        except (ValueError, OverflowError):
            drawn = math.nan
        if not np.isfinite(drawn).all():
            raise refuse(f"these arguments give `<{element.tag}>` no distribution", at=element)

    @cached_property
    def _trial(self) -> Evaluator:
        return Evaluator(random=np.random.default_rng(0))

    @cached_property
    def _stated_time(self) -> float | None:
        """In hours. The standard leaves it to the tool, so we read it from an attribute."""
        path = "attributes/attribute[@name='mission-time']"
        stated = [each for root in self._definitions.roots for each in root.children(path)]
        for element in stated:
            if not 0 < number(element) < math.inf:
                raise refuse("the mission time must be a number of hours above 0", at=element)
            if number(element) != number(stated[0]):
                raise refuse("this mission time is not the one stated before", "keep one", element)
        return number(stated[0]) if stated else None

    def _usual_time(self, use: Element) -> float:
        if self.mission_time is None:
            warn(
                "the file states no mission time, so it is taken as a year, 8,760 hours",
                'start `<opsa-mef>` with `<attributes><attribute name="mission-time" value="8760"/>'
                "</attributes>`",
                use,
            )
        return HOURS_IN_A_YEAR


def _cases(elements: list[Element]) -> list[tuple[Element, Element]]:
    for element in elements:
        if element.tag != "case" or len(element) != 2:
            raise refuse("expected a `<case>` with two expressions", at=element)
    return [(first, second) for first, second in map(Element.children, elements)]
