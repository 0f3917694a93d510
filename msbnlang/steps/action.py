"""`action`: something that people can do, for `decide` to choose from."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

from msbnlang.model.results.decision import Action
from msbnlang.settings.kinds import Number, Scope, Text
from msbnlang.settings.references import Outline, StateMap
from msbnlang.settings.step import Setting, step


class _Imposed(StateMap):
    """Kept as written. `decide` checks it against a network, and can then point at its words."""

    def describe(self) -> str:
        return "a mapping such as `{Wear: no}`"

    def convert(self, value: Any, scope: Scope) -> dict[Any, Any]:
        if not (isinstance(value, Mapping) and value):
            raise self.mismatch(value, "name at least one variable and its state")
        return dict(value)


@dataclass(frozen=True)
class _ActionOutline(Outline):
    do: Mapping[str, Any] = field(default_factory=dict)
    name: str = ""


def _no_summary(_: Action) -> Iterator[str]:
    return iter(())


@step(
    result="action",
    summary=_no_summary,
    outline=lambda arguments: _ActionOutline("action", do=arguments["do"]),
)
def action(
    do: Annotated[
        Mapping[str, Any],
        Setting(_Imposed("network"), "the state or distribution that it imposes on each"),
    ],
    cost: Annotated[float, Setting(Number(0), "per step, like the failure's probability")] = 0.0,
    success: Annotated[float, Setting(Number(0, 1), "the chance that it takes effect")] = 1.0,
    description: Annotated[str, Setting(Text(), "what to do, in the report's words")] = "",
    name: Annotated[str, Setting(None, "what to call it (default: what it imposes)")] = "",
) -> Action:
    """Something that people can do, with its cost and its chance of success."""
    return Action(do, cost, success, description, name)
