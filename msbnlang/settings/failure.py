"""The settings that the steps about a failure share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated

from msbnlang.diagnostics import refuse
from msbnlang.settings.kinds import SEED, Integer, Switch
from msbnlang.settings.references import StateMap
from msbnlang.settings.step import Arguments, Setting

Failure = Annotated[
    Mapping[str, str], Setting(StateMap("network"), "the states that together are the failure")
]
AnyOf = Annotated[
    bool, Setting(Switch(), "the failure is any one of its states, such as sequences")
]
Bootstrap = Annotated[
    int | None,
    Setting(
        Integer(0, 100_000),
        "resamples, or draws of uncertain rates, for intervals (default: by size)",
    ),
]
Seed = Annotated[int, Setting(SEED, "the same seed gives the same resamples")]


def check_failure(arguments: Arguments) -> None:
    if not arguments["failure"]:
        raise refuse("`failure` names no variable", "write, say, `failure = {Trip: yes}`")
    for name in filter((arguments["given"] or {}).__contains__, arguments["failure"]):
        message = f"`{name}` is in both `failure` and `given`, which leaves nothing to assess"
        raise refuse(message, "drop it from `given`; `query` tells what follows from a failure")
