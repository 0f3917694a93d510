"""Units of time. A built-in works in hours, and its arguments are converted to them.

Arithmetic is never converted, since it may hold the author's own conversion. So where it mixes
units, or leaves one in doubt, it is refused.
"""

from __future__ import annotations

from collections.abc import Sequence

from msbnlang.diagnostics import listing, refuse, suggest
from msbnlang.formats.openpsa.definitions import Definition, Definitions
from msbnlang.formats.readers.safe_xml import Element

HOURS_IN_A_YEAR = 8760.0
MISSION_TIMES = ("system-mission-time", "mission-time")
"""The second is XFTA's spelling."""
TIMED_ARGUMENTS = {
    "exponential": ("rate", "time"),
    "GLM": ("", "rate", "rate", "time"),
    "Weibull": ("time", "", "time", "time"),
    "periodic-test": ("rate", "time", "time", "time"),
}
_IN_HOURS = {
    "time": {"hours": 1.0, "years": HOURS_IN_A_YEAR},
    "rate": {"hours-1": 1.0, "years-1": 1 / HOURS_IN_A_YEAR, "fit": 1e-9},
}
_TIMELESS = ("", "bool", "int", "float", "demands")
_UNITS = (*_IN_HOURS["time"], *_IN_HOURS["rate"], *_TIMELESS)
_WAY_OUT = "give each rate and time as a parameter with a `unit`, or all of them in hours"


class Units:
    def __init__(self, definitions: Definitions) -> None:
        self._definitions = definitions
        self._declared: dict[str, str] = {}
        self._bases: dict[str, set[str]] = {}
        """For each parameter, the units of time that went into it."""

    def define(self, parameter: Definition, body: Element) -> None:
        """Parameters come after those that they use."""
        unit = _stated(parameter.element)
        in_hours = any(
            not use.get("unit").startswith("years")
            for tag in MISSION_TIMES
            for use in parameter.element.children(f".//{tag}")
        )
        if in_hours and _base(unit) - {"hours"}:
            message = f"this is in `{unit}`, but the mission time is in hours"
            raise refuse(message, "give times in hours, and rates per hour", parameter.element)
        self._declared[parameter.name] = unit or self._unit(body, parameter.scope)
        self._bases[parameter.name] = _base(unit) if unit else self.check(body, parameter.scope)

    def check(self, element: Element, scope: tuple[str, ...]) -> set[str]:
        """The unit of time that an expression uses, if any. It may not use two."""
        if unit := self._unit(element, scope):
            return _base(unit)
        if element.tag == "parameter":
            return self._bases[self._definitions.require("parameter", element, scope).name]
        if element.tag in TIMED_ARGUMENTS:
            return set()
        bases = set().union(*(self.check(child, scope) for child in element.children()))
        if len(bases) > 1:
            raise refuse(f"`<{element.tag}>` mixes {listing(sorted(bases))}", _WAY_OUT, element)
        return bases

    def scales(self, law: Element, scope: tuple[str, ...], zeros: Sequence[bool]) -> list[float]:
        """What brings each argument of a built-in to hours. A zero is the same in any unit."""
        arguments, roles = law.children(), TIMED_ARGUMENTS[law.tag]
        scales = [1.0] * len(arguments)
        timed = {
            at: role for at, role in enumerate(roles[: len(arguments)]) if role and not zeros[at]
        }
        if len(arguments) != len(roles):
            return scales
        bases = {at: self.check(arguments[at], scope) for at in timed}
        if all(map(bases.get, timed)) and set().union(*bases.values()) == {"years"}:
            return scales
        foreign = set().union(*bases.values()) - {"hours"}
        for at, role in timed.items():
            unit = self._unit(arguments[at], scope)
            if unit in _IN_HOURS[role]:
                scales[at] = _IN_HOURS[role][unit]
            elif _base(unit):
                raise refuse(f"this should be a {role}, but is in `{unit}`", at=arguments[at])
            elif foreign and bases[at] != {"hours"}:
                message = f"this {role} has no unit of its own, beside one in {listing(foreign)}"
                raise refuse(message, _WAY_OUT, arguments[at])
        return scales

    def _unit(self, element: Element, scope: tuple[str, ...]) -> str:
        """That which a reference states, or whose parameter does."""
        if element.tag in MISSION_TIMES:
            if (unit := _stated(element) or "hours") not in _IN_HOURS["time"]:
                raise refuse(f"the mission time cannot be in `{unit}`", at=element)
            return unit
        if element.tag != "parameter":
            return ""
        name = self._definitions.require("parameter", element, scope).name
        stated, declared = _stated(element), self._declared[name]
        if stated and declared and stated != declared:
            raise refuse(f"`{name}` is in `{declared}`, not `{stated}`", at=element)
        return stated or declared


def _stated(element: Element) -> str:
    if (unit := element.get("unit")) not in _UNITS:
        raise refuse(
            f"unknown unit `{unit}`", suggest(unit, filter(None, _UNITS), "units"), element
        )
    return unit


def _base(unit: str) -> set[str]:
    return set() if unit in _TIMELESS else {unit.removesuffix("-1")}
