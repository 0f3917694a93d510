"""Changes as text and as JSON."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import groupby
from textwrap import shorten
from typing import Any

from msbnlang.diagnostics import counted
from msbnlang.language.diff.change import Change, MovedRow
from msbnlang.model.text.spelling import quote, spell_state, spell_variable

SIGNS = {"added": "+", "removed": "-", "reversed": "<>", "changed": "~"}
_PAIRS = {
    "arc": "{} -> {}",
    "denial": "{} -/> {}",
    "require": "require {} -> {}",
    "forbid": "forbid {} -> {}",
    "hyperlink": "{} -- {}",
    "member": "{} in subnet {}",
}


def as_document(changes: Sequence[Change], name: str) -> dict[str, Any]:
    listed = [asdict(change) for change in changes]
    return {"format": "msbn/1", "kind": "diff", "name": name, "changes": listed}


def as_lines(changes: Sequence[Change]) -> Iterator[tuple[str, str]]:
    """Each line, with the action that it tells of; empty for a heading or a detail."""
    for position, (within, group) in enumerate(groupby(changes, lambda change: change.within)):
        yield "\n" * bool(position) + within, ""
        for change in group:
            yield f"  {SIGNS[change.action]} {describe(change)}", change.action
            for row in change.rows:
                yield f"      {_row(row)}", ""


def describe(change: Change) -> str:
    names = [spell_variable(name) for name in change.subject]
    if change.what in _PAIRS:
        text = _PAIRS[change.what].format(*names)
        return text + " (reversed)" * (change.action == "reversed") + _weights(change)
    if change.what in ("timeline", "safety model"):
        shown = [shorten(side, 200) for side in (change.old, change.new) if side is not None]
        return f"{change.what}, {change.subject[0]}: {' => '.join(shown)}"
    if change.what in ("tiers", "file"):
        return f"{change.what} {change.subject[0]}"
    if change.what == "expert":
        return "the whole expert" + _weights(change)
    if change.what == "table" and change.action == "changed":
        return f"table of {names[0]}: {_movement(change)}"
    joint = " " if change.what in ("variable", "subnet", "setting") else " of "
    label = joint.join([change.what, *names]) if change.what != "setting" else names[0]
    if change.action == "changed":
        return f"{label}: {_value(change.old, change.what)} => {_value(change.new, change.what)}"
    value = change.old or change.new
    return f"{label}: {_value(value, change.what)}" if value else label


def _weights(change: Change) -> str:
    weights = dict.fromkeys(f"{w:.12g}" for w in (change.old, change.new) if w is not None)
    return f" weight {' => '.join(weights)}" if weights.keys() - {"1"} else ""


def _movement(change: Change) -> str:
    if not change.rows:
        return "rewritten, so its rows cannot be matched"
    shown = f"; the {len(change.rows)} that moved most" * (change.rows_moved > len(change.rows))
    return (
        f"{counted(change.rows_moved, 'row')} moved, by up to {change.rows[0].distance:.3g}{shown}"
    )


def _row(row: MovedRow) -> str:
    given = ", ".join(f"{spell_variable(v)} = {spell_state(s)}" for v, s in row.given.items())
    # As few digits as still tell the two rows apart.
    digits = next((n for n in (4, 7, 10) if _numbers(row.old, n) != _numbers(row.new, n)), 17)
    return f"{given}{': ' * bool(given)}{_numbers(row.old, digits)} => {_numbers(row.new, digits)}"


def _numbers(row: Mapping[str, float], digits: int) -> str:
    return f"[{', '.join(f'{number:.{digits}g}' for number in row.values())}]"


def _value(value: Any, what: str) -> str:
    if value is None:
        return "all variables" if what == "scope" else "none"
    if what == "cuts":
        return f"[{', '.join(f'{cut:.12g}' for cut in value)}]"
    if isinstance(value, list | tuple):
        return f"{{{', '.join(map(spell_state, value))}}}"
    if what in ("name", "description"):
        return quote(value)
    return value if isinstance(value, str) else str(value).lower()
