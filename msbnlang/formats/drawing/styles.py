"""How each kind of variable and arc looks. Every colour comes with a shape, a line or a word."""

from __future__ import annotations

from typing import NamedTuple


class Mark(NamedTuple):
    meaning: str
    """Its line in the legend."""
    attributes: str = ""
    label: str = ""


_ABSENT = "style=dotted penwidth=1.3 constraint=false"

# The keys are also the classes of the elements in an SVG. Later styles override earlier ones.
VARIABLE_STYLES = {
    "shared": Mark("shared by subnets", 'peripheries=2 fillcolor="#fff3cd"'),
    "gate": Mark("a gate", 'style="filled,bold" fillcolor="#e8eef7"'),
    "hidden": Mark("never recorded", 'style="filled,rounded,dashed" fontcolor="#555555"'),
}
ARC_STYLES = {
    "data": Mark("from the data alone"),
    "agreed": Mark("from the data and experts", 'color="#0b5cad" penwidth=2.4'),
    "experts": Mark("from experts, not the data", 'color="#0b5cad" arrowhead=empty arrowsize=1.1'),
    "required": Mark("required by the constraints", 'color="#222222:invis:#222222"'),
    "lagged": Mark("acts after a delay", 'color="#00785a" fontcolor="#00785a"', "after"),
    "disputed": Mark("an expert disagrees", label="!"),
    "unsettled": Mark("direction not settled", "dir=both arrowtail=odot"),
    "added": Mark("not in the starting network", label="new"),
    "reversed": Mark("reversed from the starting network", label="turned"),
    "dropped": Mark(
        "in the starting network, dropped", f'{_ABSENT} color="#b3410e" arrowhead=vee', "dropped"
    ),
    "lost": Mark("proposed, not learned", f'{_ABSENT} color="#b3410e" arrowhead=vee'),
    "ruled-out": Mark("the data wants it, not allowed", f'{_ABSENT} color="#7a3e9d" arrowhead=tee'),
    "strength": Mark("how often found on learning again", label="87%"),
    "tie": Mark("copies of one variable", 'style=dashed dir=none color="#b08900"'),
}
