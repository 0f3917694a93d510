"""The numbers of an Open-PSA file. A random deviate stands for its mean, as the standard says.

Histograms are refused: the standard reads their bins as values, and SCRAM as weights.
"""

from __future__ import annotations

import math
import operator
import statistics
from collections.abc import Callable
from functools import cached_property, reduce

from msbnlang.diagnostics import InputError, listing, refuse, suggest, warn
from msbnlang.formats.openpsa.definitions import Definition, Names, name_of, unmodelled
from msbnlang.formats.readers import numerals
from msbnlang.formats.readers.safe_xml import Element
from msbnlang.model.graph import find_cycle, parents_first

HOURS_IN_A_YEAR = 8760.0
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}


def _repairable(on_demand: float, failure_rate: float, repair_rate: float, time: float) -> float:
    rate = failure_rate + repair_rate
    settled = -math.expm1(-rate * time)
    return on_demand * (1 - settled) + (failure_rate / rate * settled if rate else 0.0)


def _weibull(scale: float, shape: float, shift: float, time: float) -> float:
    return -math.expm1(-math.pow(max(time - shift, 0.0) / scale, shape))


def _periodic_test(rate: float, period: float, first_test: float, time: float) -> float:
    """With tests and repairs that take no time. At the moment of a test, it is still to come."""
    untested = time if time <= first_test else (time - first_test) % period or period
    return -math.expm1(-rate * untested)


def _lognormal_mean(first: float, second: float, level: float | None = None) -> float:
    return math.exp(first + second**2 / 2) if level is None else first


_UNARY = "acos asin atan cos cosh exp log log10 sin sinh tan tanh sqrt ceil floor"
_OPERATIONS: dict[str, Callable[..., float]] = {
    **{name: getattr(math, name) for name in _UNARY.split()},
    **{name: getattr(operator, name) for name in ("neg", "abs", "eq", "lt", "gt")},
    "df": operator.ne,
    "leq": operator.le,
    "geq": operator.ge,
    "not": operator.not_,
    "mod": math.fmod,
    "pow": math.pow,
    "pi": lambda: math.pi,
    "add": lambda *terms: reduce(operator.add, terms),
    "sub": lambda *terms: reduce(operator.sub, terms),
    "mul": lambda *terms: reduce(operator.mul, terms),
    "div": lambda *terms: reduce(operator.truediv, terms),
    "min": lambda *terms: min(terms),
    "max": lambda *terms: max(terms),
    "mean": lambda *terms: statistics.fmean(terms),
    "and": lambda *terms: all(terms),
    "or": lambda *terms: any(terms),
    "exponential": lambda rate, time: -math.expm1(-rate * time),
    "GLM": _repairable,
    "Weibull": _weibull,
    "periodic-test": _periodic_test,
    "uniform-deviate": lambda low, high: (low + high) / 2,
    "normal-deviate": lambda mean, deviation: mean,
    "lognormal-deviate": _lognormal_mean,
    "gamma-deviate": lambda shape, scale: shape * scale,
    "beta-deviate": lambda alpha, beta: alpha / (alpha + beta),
}


def truth(element: Element) -> bool:
    word = element.attribute("value").strip().lower()
    if word not in _TRUTHS:
        raise refuse(f"expected `true` or `false`, but found `{word}`", at=element)
    return _TRUTHS[word]


def number(element: Element, attribute: str = "value") -> float:
    return numerals.number(element.attribute(attribute), element)


class Expressions:
    def __init__(self, root: Element, parameters: Names) -> None:
        self._root, self._parameters = root, parameters
        self._values: dict[str, float] = {}
        uses = {
            name: [self._find(use, found.scope).name for use in _references(found)]
            for name, found in parameters.by_name.items()
        }
        if cycle := [name for name, _ in find_cycle(uses)]:
            place = parameters.by_name[cycle[0]].element
            raise refuse(f"the parameters {listing(cycle)} are defined in a circle", at=place)
        for definition in map(parameters.by_name.__getitem__, parents_first(uses)):
            if (body := definition.body()) is None:
                message = f"the parameter `{definition.name}` has no value"
                raise refuse(message, 'give it one, as `<float value="0.1"/>`', definition.element)
            self._values[definition.name] = self.value(body, definition.scope)

    def value(self, element: Element, scope: tuple[str, ...]) -> float:
        try:
            found = float(self._evaluate(element, scope))
        except TypeError:
            help = "only its form with 4 arguments is modelled" * (element.tag == "periodic-test")
            message = f"`<{element.tag}>` cannot take {len(element)} arguments"
            raise refuse(message, help, element) from None
        except InputError:
            raise
        except (ArithmeticError, ValueError):
            found = math.nan
        if not math.isfinite(found):
            raise refuse(f"`<{element.tag}>` has no finite value here", at=element)
        return found

    def _evaluate(self, element: Element, scope: tuple[str, ...]) -> float:
        def value(argument: Element) -> float:
            return self.value(argument, scope)

        match element.tag, element.children():
            case "float" | "int", []:
                return number(element)
            case "bool" | "constant", []:
                return truth(element)
            case "parameter", []:
                return self._values[self._find(element, scope).name]
            case "system-mission-time", []:
                return self._mission_time
            case "ite", [condition, then, otherwise]:
                return value(then if value(condition) else otherwise)
            case "switch", [*cases, otherwise]:
                return value(next((v for c, v in _cases(cases) if value(c)), otherwise))
            case tag, arguments if tag in _OPERATIONS:
                return _OPERATIONS[tag](*map(value, arguments))
        raise unmodelled(element, 'write its value, as `<float value="0.1"/>`')

    def _find(self, reference: Element, scope: tuple[str, ...]) -> Definition:
        if found := self._parameters.find(reference, scope):
            return found
        help = suggest(name_of(reference), self._parameters.by_name, "parameters")
        raise refuse(f"unknown parameter `{name_of(reference)}`", help, reference)

    @cached_property
    def _mission_time(self) -> float:
        """In hours. The standard leaves it to the tool, so we read it from an attribute."""
        for element in self._root.children(".//*[@unit]"):
            if (unit := element.get("unit")) in ("years", "years-1", "fit"):
                message = f"this is in `{unit}`, but the mission time is in hours"
                raise refuse(message, "give times in hours, and rates per hour", element)
        for stated in self._root.children("attributes/attribute[@name='mission-time']"):
            return number(stated)
        warn(
            "the file states no mission time, so it is taken as a year, 8,760 hours",
            'start `<opsa-mef>` with `<attributes><attribute name="mission-time" value="8760"/>'
            "</attributes>`",
            self._root.children(".//system-mission-time")[0],
        )
        return HOURS_IN_A_YEAR


def _references(definition: Definition) -> list[Element]:
    return definition.element.children(".//parameter")


def _cases(elements: list[Element]) -> list[tuple[Element, Element]]:
    for element in elements:
        if element.tag != "case" or len(element) != 2:
            raise refuse("expected a `<case>` with two expressions", at=element)
    return [(first, second) for first, second in map(Element.children, elements)]
