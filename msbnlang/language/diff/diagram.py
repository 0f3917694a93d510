"""Changes as a diagram. Every colour comes with a sign and a style of line."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msbnlang.formats.drawing.quoting import quoted, wrapped
from msbnlang.formats.writers.templating import render_template
from msbnlang.language.diff.change import Change, title
from msbnlang.language.diff.compare import paired_networks
from msbnlang.language.diff.report import SIGNS, describe
from msbnlang.language.diff.version import Version
from msbnlang.model.variable import Arc

_MOST_ARCS_IN_FULL = 80
_MOST_NOTES = 40
_OF_A_VARIABLE = ("variable", "table", "gate", "states", "cuts", "description", "hidden")


@dataclass(frozen=True)
class _Panel:
    """A network or an expert. Each node and arc has its action, or `same`."""

    title: str
    nodes: dict[str, str]
    arcs: dict[Arc, str]


def as_dot(old: Version, new: Version, changes: Sequence[Change]) -> str:
    """What no graph can show is listed underneath."""
    graphs = dict(_graphs(old, new))
    drawn: dict[str, list[Change]] = {}
    notes = []
    for change in changes:
        if change.within in graphs and change.what in ("network", "arc", *_OF_A_VARIABLE):
            drawn.setdefault(change.within, []).append(change)
        else:
            notes.append(wrapped(f"{SIGNS[change.action]} {change.within}: {describe(change)}", 90))
    notes[_MOST_NOTES:] = [f"and {len(notes) - _MOST_NOTES:,} more"] * (len(notes) > _MOST_NOTES)
    panels = [_panel(within, group, graphs[within]) for within, group in drawn.items()]
    return render_template(
        "diff.dot.j2", panels=panels, notes=notes, signs=SIGNS, quoted=quoted, wrapped=wrapped
    )


def _graphs(old: Version, new: Version) -> Iterator[tuple[str, Sequence[Arc]]]:
    for within, (before, after) in paired_networks(old, new).items():
        yield within, after.arcs if after.nodes else before.arcs
    for name, expert in {**old.declarations.experts, **new.declarations.experts}.items():
        yield title("expert", name), list(expert.arcs)


def _panel(within: str, changes: list[Change], context: Sequence[Arc]) -> _Panel:
    """Of a large graph, only the changes and their neighbours."""
    nodes: dict[str, str] = {}
    arcs: dict[Arc, str] = {}
    usual = "same"
    for change in changes:
        if change.what == "network":
            usual = change.action
        elif change.what == "arc":
            arcs[change.subject[0], change.subject[1]] = change.action
        else:
            action = change.action if change.what == "variable" else "changed"
            nodes.setdefault(change.subject[0], action)
    touched = {*nodes, *(end for arc in arcs for end in arc)}
    for arc in context:
        if len(context) <= _MOST_ARCS_IN_FULL or usual != "same" or touched.intersection(arc):
            arcs.setdefault(arc, usual)
    for end in (end for arc in arcs for end in arc):
        nodes.setdefault(end, usual)
    return _Panel(within, nodes, arcs)
