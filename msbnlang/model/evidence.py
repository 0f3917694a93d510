"""What a question is given: findings and interventions, checked against their variables."""

from __future__ import annotations

import math
import unicodedata
from bisect import bisect_right
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from msbnlang.diagnostics import listing, nearest, refuse
from msbnlang.model.text.matching import Matcher, state_key
from msbnlang.model.validity import rescaled, row_faults
from msbnlang.model.variable import Variable

Finding = str | Mapping[str, float]
"""A state, or for soft evidence the likelihood of what was seen under each state."""
Evidence = Mapping[str, Finding]
Intervention = str | Mapping[str, float]
"""A state to impose, or a distribution over the states."""
Given = Mapping[str, Any]
"""Findings or interventions by variable, as a user may write them."""


def declared_state(variable: Variable, value: Any) -> str:
    """The state that a value names. A number is a state's name, never its position."""
    text = unicodedata.normalize("NFC", str(value))
    for spelling in (text, text.lower()) if isinstance(value, bool) else (text,):
        if spelling in variable.states:
            return spelling
    guess = _state_of_reading(variable, text) or nearest(text, variable.states)
    help = f"did you mean `{guess}`? " * bool(guess) + f"its states are {listing(variable.states)}"
    raise refuse(f"`{variable.name}` has no state `{text}`", help, value)


def observed_state(variable: Variable, value: Any) -> str:
    """The state that a value names or, if the variable has cuts, that a reading falls in."""
    text = str(value)
    return (text not in variable.states and _state_of_reading(variable, text)) or declared_state(
        variable, value
    )


def _state_of_reading(variable: Variable, text: str) -> str | None:
    """A number that names a state, as `2.0` does `2`, is that state."""
    try:
        reading = float(text)
    except ValueError:
        return None
    if (named := Matcher(variable.states, state_key).find(text)) is not None:
        return variable.states[named]
    is_reading = variable.takes_readings and variable.states and math.isfinite(reading)
    return variable.states[bisect_right(variable.cuts, reading)] if is_reading else None


def checked_finding(variable: Variable, value: Any, at: object = None) -> Finding:
    """A finding in the variable's own states, with likelihoods in their order."""
    if not (isinstance(value, Mapping) or is_list(value)):
        return observed_state(variable, value)
    weights = _by_state(variable, value, "likelihood", at)
    if absent := [state for state in variable.states if state not in weights]:
        message = f"the soft evidence on `{variable.name}` leaves out {listing(absent)}"
        raise refuse(message, "give every state a likelihood; 0 rules it out", at)
    if not any(weights.values()):
        message = f"the soft evidence on `{variable.name}` rules out every state"
        raise refuse(message, "give at least one a likelihood above 0", at)
    return {state: weights[state] for state in variable.states}


def checked_intervention(variable: Variable, value: Any, at: object = None) -> Intervention:
    """One of the variable's states, or a distribution in their order. One left out gets 0."""
    if not (isinstance(value, Mapping) or is_list(value)):
        return observed_state(variable, value)
    chances = _by_state(variable, value, "probability", at)
    row = np.array([[chances.get(state, 0.0) for state in variable.states]])
    for fault in row_faults(row).values():
        message = f"the distribution imposed on `{variable.name}` {fault}"
        raise refuse(message, "give one state, or a probability for each", at)
    return dict(zip(variable.states, rescaled(row)[0].tolist(), strict=True))


def likelihood(finding: Finding, state: str) -> float:
    return float(state == finding) if isinstance(finding, str) else finding[state]


def is_list(value: Any) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim == 1)


def _by_state(variable: Variable, value: Any, noun: str, at: object) -> dict[str, float]:
    """From a mapping, or a list in the order of the states."""
    if is_list(value):
        example = f"write `{{{variable.states[0]}: 0.2, ...}}`, with 0 to rule a state out"
        if all(str(item) in variable.states for item in value):
            message = f"this list could be states of `{variable.name}` or a {noun} for each"
            raise refuse(message, example, at)
        if len(value) != len(variable.states):
            raise refuse(f"expected a {noun} for each of {listing(variable.states)}", example, at)
        value = dict(zip(variable.states, value, strict=True))
    return {declared_state(variable, state): _weight(w, noun) for state, w in value.items()}


def _weight(value: Any, noun: str) -> float:
    with suppress(TypeError, ValueError, OverflowError):
        if 0 <= float(value) < math.inf:
            return float(value)
    raise refuse(f"expected a {noun} of at least 0, but found `{value}`", at=value)
