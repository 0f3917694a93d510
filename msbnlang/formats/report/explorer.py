"""What the page shows for a clicked variable or arc, as data for its script."""

from __future__ import annotations

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from msbnlang.formats.drawing.accounts import ArcStory, delay
from msbnlang.formats.drawing.styles import ARC_STYLES
from msbnlang.formats.report.gates import gate_in_words
from msbnlang.formats.report.wording import SCORE, verdict
from msbnlang.model.beliefs import Expert
from msbnlang.model.gates import table_of
from msbnlang.model.network import Network
from msbnlang.model.results.learning import ArcAccount
from msbnlang.model.text.chances import percent
from msbnlang.model.variable import Arc, Variable

MOST_VARIABLES = 20_000
_MOST_CELLS_IN_A_TABLE = 2_000
_MOST_CELLS_IN_ALL = 1_000_000
_CONTEXTS: dict[str | None, str] = {
    kind: f"It says {what}. The model allows for it, and never counts it as a cause."
    for kind, what in (
        ("asset", "which asset a record is about"),
        ("season", "the time of year"),
        ("drift", "the period of a record"),
    )
}


def explorer_data(
    network: Network, stories: Mapping[Arc, ArcStory], experts: Mapping[str, Expert]
) -> dict[str, Any]:
    """Variables go by number, and arcs by `parent-child`, as in the diagram's classes."""
    numbers = {name: number for number, name in enumerate(network.nodes)}
    cells = min(_MOST_CELLS_IN_A_TABLE, _MOST_CELLS_IN_ALL // max(len(numbers), 1))
    accounts = {(a.parent, a.child): a for a in network.learning.arcs} if network.learning else {}
    present = set(network.arcs)
    return {
        "variables": [_variable(network, name, numbers, cells) for name in network.nodes],
        "arcs": {
            f"{numbers[arc[0]]}-{numbers[arc[1]]}": _arc_facts(
                arc, arc in present, stories.get(arc), accounts.get(arc), experts
            )
            for arc in {**stories, **accounts}
            if all(end in numbers for end in arc)
        },
    }


def _variable(network: Network, name: str, numbers: dict[str, int], cells: int) -> dict[str, Any]:
    node, shape = network.nodes[name], network.family_shape(name)
    rows = max(cells // shape[-1], 1)
    table = table_of(network, name) if not node.gate or math.prod(shape) <= cells else None
    is_cut_short = table is not None and len(table) > rows
    notes = [
        gate_in_words(node, network.variables),
        _copy_in_words(network, node.variable),
        _CONTEXTS.get(node.variable.context, ""),
        "It has no table yet." if not node.gate and table is None else "",
        f"The first {rows:,} of {math.prod(shape[:-1]):,} rows." if is_cut_short else "",
        "It is never recorded." if node.variable.hidden else "",
        _ranges(node.variable),
    ]
    return {
        "name": name,
        "drawnAs": numbers[node.variable.plain_name],
        "description": node.variable.description,
        "states": node.variable.states,
        "subnets": network.sectioning.holders.get(name, []),
        "parents": [numbers[parent] for parent in node.parents],
        "table": []
        if table is None
        else [[float(f"{p:.6g}") for p in r] for r in table[:rows].tolist()],
        "support": [] if node.support is None else node.support[:rows].round(1).tolist(),
        "notes": [note for note in notes if note],
    }


def _copy_in_words(network: Network, variable: Variable) -> str:
    if not variable.lag:
        return ""
    return (
        f"This is {variable.of} as it was earlier: it acts {delay(network, variable.lag)}. "
        "Its table says how things stand before the first step."
    )


def _ranges(variable: Variable) -> str:
    if not variable.cuts:
        return ""
    cuts = [f"{cut:g}" for cut in variable.cuts]
    ranges = [f"below {cuts[0]}", *map(" to under ".join, pairwise(cuts)), f"from {cuts[-1]}"]
    return "; ".join(map(": ".join, zip(variable.states, ranges, strict=False))) + "."


def _arc_facts(
    arc: Arc,
    is_present: bool,
    story: ArcStory | None,
    account: ArcAccount | None,
    experts: Mapping[str, Expert],
) -> list[tuple[str, str]]:
    kinds = [kind for kind in story.kinds if kind != "strength"] if story else []
    facts = {
        "In the model": "yes" if is_present else "no",
        "Marked as": "; ".join(ARC_STYLES[kind].meaning for kind in kinds),
    }
    if account is None:
        against = [name for name, e in experts.items() if arc in e.denied or arc[::-1] in e.arcs]
        facts |= {
            "Experts for": ", ".join(name for name, e in experts.items() if arc in e.arcs),
            "Experts against": ", ".join(against),
            "The records": "had no say: this arc was given, not learned",
        }
    else:
        facts |= _learned_facts(account)
    return [(label, text) for label, text in facts.items() if text]


def _learned_facts(account: ArcAccount) -> dict[str, str]:
    strength = account.strength
    return {
        "Experts for": ", ".join(account.experts_for) or "none",
        "Experts against": ", ".join(account.experts_against) or "none",
        "The records": f"{verdict(account.data_score)} (score {account.data_score:+.1f})",
        "The experts' score": f"{account.expert_score:+.1f}" if account.expert_score else "",
        "Ruled out by": f"the {account.ruled_out_by}" if account.ruled_out_by else "",
        "On learning again": "" if strength is None else f"found {percent(strength)} of the time",
        "What a score means": SCORE,
    }
