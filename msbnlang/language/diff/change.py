"""One difference in meaning."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from msbnlang.model.text.spelling import spell_name
from msbnlang.model.variable import Arc

Key = TypeVar("Key")
Action = Literal["added", "removed", "reversed", "changed"]


@dataclass(frozen=True)
class MovedRow:
    """A row of a table that moved."""

    given: Mapping[str, str]
    old: Mapping[str, float]
    new: Mapping[str, float]
    distance: float
    """Total variation: the share of probability that went to other states."""


@dataclass(frozen=True)
class Change:
    action: Action
    within: str
    """The declaration or step, such as `network current`."""
    what: str
    """Such as `arc`, `states`, `weight` or `table`."""
    subject: tuple[str, ...] = ()
    """One name, or the two ends of an arc or hyperlink. A reversed arc is as it now runs."""
    old: Any = None
    new: Any = None
    rows: tuple[MovedRow, ...] = ()
    """Those that moved most."""
    rows_moved: int = 0


def title(keyword: str, name: str) -> str:
    return f"{keyword} {spell_name(name)}"


def entries(
    old: Mapping[Key, Any],
    new: Mapping[Key, Any],
    within: str,
    what: str,
    same: Callable[[Any, Any], bool] = lambda a, b: a == b,
) -> Iterator[Change]:
    """Keys are names or pairs of names, and values are what to show of each, or None."""
    changed = [key for key, value in old.items() if key in new and not same(value, new[key])]
    for key in sorted([*(old.keys() ^ new.keys()), *changed], key=str):
        subject = key if isinstance(key, tuple) else (str(key),)
        if key not in old:
            yield Change("added", within, what, subject, new=new[key])
        elif key not in new:
            yield Change("removed", within, what, subject, old=old[key])
        else:
            yield Change("changed", within, what, subject, old[key], new[key])


def arc_changes(
    old: Mapping[Arc, Any], new: Mapping[Arc, Any], within: str, what: str = "arc"
) -> Iterator[Change]:
    turned = {arc for arc in new.keys() - old.keys() if arc[::-1] in old and arc[::-1] not in new}
    for arc in sorted(turned):
        yield Change("reversed", within, what, arc, old[arc[1], arc[0]], new[arc])
    kept_old = {arc: value for arc, value in old.items() if arc[::-1] not in turned}
    yield from entries(kept_old, {arc: new[arc] for arc in new.keys() - turned}, within, what)


def value_change(old: Any, new: Any, within: str, what: str, *subject: str) -> Iterator[Change]:
    if old != new:
        yield Change("changed", within, what, subject, old, new)
