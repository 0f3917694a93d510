"""Parts of sentences: states in the model's own descriptions and limits, lists and ratios."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Mapping

from msbnlang.model.gates import on_state
from msbnlang.model.network import Network
from msbnlang.model.text.chances import significant
from msbnlang.model.variable import Variable

_WIDTH = 96
_WITH_UNIT = re.compile(r"(.+?)(?:,\s*(?:in\s+)?(\S+)|\s+[(\[](\S+)[)\]])", re.DOTALL)


def in_words(variable: Variable, state: str) -> str:
    """For the middle of a sentence: `guide bearing at 75 °C or more`, or else `Wear = yes`."""
    description = " ".join(variable.description.split())
    if variable.cuts:
        match = _WITH_UNIT.fullmatch(description)
        subject, unit = (match[1], match[2] or match[3]) if match else (description, "")
        limits = _limits(variable.cuts, variable.states.index(state), f" {unit}".rstrip())
        return f"{_uncapitalised(subject) or variable.plain_name} {limits}"
    if not description:
        return f"{variable.plain_name} = {state}"
    if len(variable.states) == 2 and (on := on_state(variable)):
        return "the absence of " * (state != on) + _uncapitalised(description)
    return f"{_uncapitalised(description)} ({variable.plain_name} = {state})"


def assignments(states: Mapping[str, object]) -> str:
    return some(f"{name} = {state}" for name, state in states.items())


def some(items: Iterable[str], most: int = 6) -> str:
    items = list(items)
    return ", ".join(items[:most]) + " and others" * (len(items) > most)


def times(ratio: float) -> str:
    return f"{significant(ratio, 2):,.10g} times"


def step_name(network: Network) -> str:
    """As it reads after "per": `day`, `10 minutes`, or else `step`."""
    every = network.timeline.every.removeprefix("1 ") if network.timeline else ""
    return every if every[-1:].isalpha() else "step"


def wrapped(text: str) -> list[str]:
    """The lines of a paragraph for the terminal."""
    # No name holds a NUL, which keeps `Name = state` on one line.
    whole = text.replace(" = ", "\0=\0")
    lines = textwrap.wrap(whole, _WIDTH, break_long_words=False, break_on_hyphens=False)
    return [line.replace("\0", " ") for line in lines]


def _limits(cuts: tuple[float, ...], index: int, unit: str) -> str:
    if index == 0:
        return f"below {cuts[0]:,.12g}{unit}"
    if index == len(cuts):
        return f"at {cuts[-1]:,.12g}{unit} or more"
    return f"from {cuts[index - 1]:,.12g} to below {cuts[index]:,.12g}{unit}"


def _uncapitalised(text: str) -> str:
    """A first word such as `HP` or `pH` keeps its letters."""
    return text[:1].lower() + text[1:] if text.split(" ")[0][1:].islower() else text
