"""What a safety model knows beyond its gates and chances. Field names are the JSON keys."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

Expression = Any
"""A number, a parameter's name, or a tuple of an Open-PSA operator and its arguments."""


@dataclass(frozen=True)
class CommonCause:
    """Basic events that may fail together. `name` is a variable: whether any of them do."""

    name: str
    members: tuple[str, ...]
    events: tuple[str, ...]
    """One for each set of two or more members that fail together. The last is all of them."""


@dataclass(frozen=True)
class EventPath:
    forks: tuple[tuple[str, str], ...]
    """Each functional event on the way, and its state."""
    sequence: str
    """The variable of the sequence that it ends in."""
    variable: str
    """That of this path alone."""


@dataclass(frozen=True)
class EventTree:
    initiator: str
    functional_events: Mapping[str, str]
    """In the order of the columns, each with its label."""
    paths: tuple[EventPath, ...]


@dataclass(frozen=True)
class SolvedEventTree(EventTree):
    probabilities: tuple[float, ...]
    """Of each path."""


@dataclass(frozen=True)
class CurvePoint:
    time: float
    probability: float


@dataclass(frozen=True)
class SafetyModel:
    chances: Mapping[str, Expression] = field(default_factory=dict)
    """How the chance of a basic event depends on random deviates and on the mission time."""
    parameters: Mapping[str, Expression] = field(default_factory=dict)
    """Each after those that it uses."""
    mission_time: float | None = None
    common_causes: tuple[CommonCause, ...] = ()
    event_trees: tuple[EventTree, ...] = ()
