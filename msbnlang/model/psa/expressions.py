"""The value of an expression, at the means of its deviates or for many draws and times at once.

The operators are those of the Open-PSA Model Exchange Format.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import reduce
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from msbnlang.model.gates import TIMED, on_state
from msbnlang.model.network import Gate, Network, Node
from msbnlang.model.psa.safety import Expression, SafetyModel

MISSION_TIME = ("mission-time",)


def _repairable(on_demand: Any, failure_rate: Any, repair_rate: Any, time: Any) -> Any:
    rate = failure_rate + repair_rate
    settled = -np.expm1(-rate * time)
    return on_demand * (1 - settled) + np.where(rate, np.divide(failure_rate, rate) * settled, 0)


def _weibull(scale: Any, shape: Any, shift: Any, time: Any) -> Any:
    return -np.expm1(-np.power(np.maximum(time - shift, 0) / scale, shape))


def _periodic_test(rate: Any, period: Any, first_test: Any, time: Any) -> Any:
    """With tests and repairs that take no time. At the moment of a test, it is still to come."""
    since = np.mod(time - first_test, period)
    return -np.expm1(-rate * np.where(time <= first_test, time, np.where(since, since, period)))


def _folding(operation: Any) -> Callable[..., Any]:
    return lambda first, *rest: reduce(operation, rest, first)


def _of_one(operation: Any) -> Callable[..., Any]:
    """numpy would take a second argument for the place of the result."""
    return lambda only: operation(only)


def _of_two(operation: Any) -> Callable[..., Any]:
    return lambda first, second: operation(first, second)


_UNARY = "abs acos asin atan cos cosh exp log log10 sin sinh tan tanh sqrt ceil floor"
_BINARY = {"eq": np.equal, "df": np.not_equal, "lt": np.less, "gt": np.greater, "mod": np.fmod}
_BINARY |= {"leq": np.less_equal, "geq": np.greater_equal, "pow": np.power}
_FOLDED = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide}
_FOLDED |= {"min": np.minimum, "max": np.maximum}
OPERATIONS: Mapping[str, Callable[..., Any]] = {
    **{name: _of_one(getattr(np, name)) for name in _UNARY.split()},
    **{name: _of_two(operation) for name, operation in _BINARY.items()},
    **{name: _folding(operation) for name, operation in _FOLDED.items()},
    "neg": _of_one(np.negative),
    "not": _of_one(np.logical_not),
    "and": lambda *terms: reduce(np.logical_and, terms, True),
    "or": lambda *terms: reduce(np.logical_or, terms, False),
    "ite": lambda condition, then, otherwise: np.where(condition, then, otherwise),
    "pi": lambda: math.pi,
    "mean": lambda first, *rest: sum(rest, first) / (1 + len(rest)),
    "exponential": lambda rate, time: -np.expm1(-rate * time),
    "GLM": _repairable,
    "Weibull": _weibull,
    "periodic-test": _periodic_test,
}


class Deviate(NamedTuple):
    mean: Callable[..., Any]
    draw: Callable[..., Any]
    """Takes a random generator, the parameters, and `size`."""


def _lognormal_mean(first: Any, second: Any, level: Any = None) -> Any:
    return np.exp(first + second**2 / 2) if level is None else first


def _normal_draw(random: Any, mean: Any, deviation: Any, *, size: int) -> Any:
    """In antithetic pairs, which take half the time and estimate a mean more closely."""
    if (deviation < 0).any():
        raise ValueError("a deviation is negative")
    drawn = np.empty(size)
    half = random.standard_normal(out=drawn[size // 2 :])
    np.negative(half[: size // 2], out=drawn[: size // 2])
    drawn *= deviation
    drawn += mean
    return drawn


def _normal_quantile(level: Any) -> Any:
    quantile = NormalDist().inv_cdf
    return np.array(list(map(quantile, level))) if np.ndim(level) else quantile(level)


def _lognormal_draw(random: Any, first: Any, second: Any, level: Any = None, *, size: int) -> Any:
    """From the mean and deviation of its logarithm, or its own mean and an error factor."""
    if level is not None:
        second = np.log(second) / _normal_quantile(level)
        first = np.log(first) - second**2 / 2
    return np.exp(_normal_draw(random, first, second, size=size))


_Generator = np.random.Generator
DEVIATES: Mapping[str, Deviate] = {
    "uniform-deviate": Deviate(lambda low, high: (low + high) / 2, _Generator.uniform),
    "normal-deviate": Deviate(lambda mean, deviation: mean, _normal_draw),
    "lognormal-deviate": Deviate(_lognormal_mean, _lognormal_draw),
    "gamma-deviate": Deviate(lambda shape, scale: shape * scale, _Generator.gamma),
    "beta-deviate": Deviate(lambda alpha, beta: alpha / (alpha + beta), _Generator.beta),
}


class Evaluator:
    """With `random`, each deviate is drawn `size` times. A parameter is evaluated once."""

    def __init__(
        self, time: Any = None, random: np.random.Generator | None = None, size: int = 1
    ) -> None:
        self.time, self._random, self._size = time, random, size
        self.parameters: dict[str, Any] = {}

    def define(self, parameters: Mapping[str, Expression]) -> Evaluator:
        for name, expression in parameters.items():
            self.parameters[name] = self(expression)
        return self

    def __call__(self, expression: Expression) -> Any:
        with np.errstate(all="ignore"):
            return self._value(expression)

    def _value(self, expression: Expression) -> Any:
        if isinstance(expression, str):
            return self.parameters[expression]
        if expression == MISSION_TIME:
            return np.asarray(self.time, np.float64)
        if not isinstance(expression, tuple):
            return np.float64(expression)
        operator, arguments = expression[0], map(self._value, expression[1:])
        if operator in OPERATIONS:
            return np.asarray(OPERATIONS[operator](*arguments), np.float64)
        if self._random is None:
            return DEVIATES[operator].mean(*arguments)
        return DEVIATES[operator].draw(self._random, *arguments, size=self._size)


def applied(operator: str, *arguments: Expression) -> Expression:
    """The operation or, if nothing in it can vary, its value."""
    if operator in OPERATIONS and all(isinstance(each, float | int) for each in arguments):
        return float(Evaluator()((operator, *arguments)))
    return (operator, *arguments)


def symbols(expression: Expression) -> Iterator[str | tuple[str]]:
    """Each parameter's name, and each operator as a tuple of one."""
    if isinstance(expression, str):
        yield expression
    elif isinstance(expression, tuple):
        yield expression[:1]
        for argument in expression[1:]:
            yield from symbols(argument)


def parameters_for(safety: SafetyModel, chances: Iterable[Expression]) -> dict[str, Expression]:
    """Those that these chances rest on, each after the ones that it uses."""
    used = {symbol for expression in chances for symbol in symbols(expression)}
    for name, expression in reversed(list(safety.parameters.items())):
        if name in used:
            used.update(symbols(expression))
    return {name: expression for name, expression in safety.parameters.items() if name in used}


def failed_state(node: Node) -> str:
    """The state of a basic event whose chance an expression gives."""
    return node.gate.on if node.gate else on_state(node.variable) or node.variable.states[-1]


def failed_chance(node: Node) -> float:
    """Of a basic event, from its table. NaN if it has none."""
    failed = node.variable.states.index(failed_state(node))
    return math.nan if node.table is None else float(node.table[0, failed])


def chance_expression(network: Network, name: str) -> Expression:
    """Of a basic event. A timed gate follows the mission, until its own time is up."""
    node = network.nodes[name]
    if network.safety and name in network.safety.chances:
        return network.safety.chances[name]
    if node.gate and node.gate.kind in TIMED:
        return _timed(node.gate, ("min", node.gate.time, MISSION_TIME))
    return failed_chance(node)


def _timed(gate: Gate, time: Expression) -> Expression:
    if gate.kind == "weibull":
        return ("Weibull", gate.scale, gate.shape, 0.0, time)
    return ("GLM", 0.0, gate.rate, gate.repair, time)


def mission_time(network: Network) -> float | None:
    """The model's own, or the longest time of its gates."""
    safety = network.safety or SafetyModel()
    times = [
        node.gate.time
        for name, node in network.nodes.items()
        if node.gate and node.gate.kind in TIMED and name not in safety.chances
    ]
    return max(
        times if safety.mission_time is None else [*times, safety.mission_time], default=None
    )
