"""A variable's state in the model's own descriptions and limits."""

from __future__ import annotations

import re

from msbnlang.model.gates import on_state
from msbnlang.model.variable import Variable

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
    if len(variable.states) == 2 and state == on_state(variable):
        return _uncapitalised(description)
    return f"{_uncapitalised(description)} ({variable.plain_name} = {state})"


def _limits(cuts: tuple[float, ...], index: int, unit: str) -> str:
    if index == 0:
        return f"below {cuts[0]:,.12g}{unit}"
    if index == len(cuts):
        return f"at {cuts[-1]:,.12g}{unit} or more"
    return f"from {cuts[index - 1]:,.12g} to below {cuts[index]:,.12g}{unit}"


def _uncapitalised(text: str) -> str:
    """A first word such as `HP` or `pH` keeps its letters."""
    return text[:1].lower() + text[1:] if text.split(" ")[0][1:].islower() else text
