"""What a diagram says about each arc of a learned network, and about those that it lacks."""

from __future__ import annotations

import re
from typing import NamedTuple

from msbnlang.diagnostics import counted
from msbnlang.formats.drawing.styles import ARC_STYLES
from msbnlang.model.network import Network
from msbnlang.model.results.learning import ArcAccount, Changes
from msbnlang.model.variable import Arc

# More than these would bury the network itself.
_MOST_ABSENT = {"dropped": 30, "lost": 20, "ruled-out": 5}


class ArcStory(NamedTuple):
    kinds: tuple[str, ...]
    """Keys of `ARC_STYLES`."""
    label: str
    words: str


def arc_stories(network: Network) -> tuple[dict[Arc, ArcStory], str]:
    """Every arc to draw, and a line about any that were left out."""
    learning = network.learning
    accounts = {(arc.parent, arc.child): arc for arc in learning.arcs} if learning else {}
    changes = (learning.changes if learning else None) or Changes()
    # The arcs into earlier copies only say how the network starts.
    drawn = [arc for arc in network.arcs if not network.variables[arc[1]].lag]
    kinds = {arc: _origin(accounts[arc]) if arc in accounts else [] for arc in drawn}
    for kind, arcs in (("added", changes.added), ("reversed", changes.reversed)):
        for arc in filter(kinds.__contains__, arcs):
            kinds[arc].append(kind)
    left_out = 0
    for kind, arcs in _absent(network, accounts, changes).items():
        kinds |= {arc: [kind] for arc in arcs[: _MOST_ABSENT[kind]]}
        left_out += len(arcs[_MOST_ABSENT[kind] :])
    stories = {arc: _story(network, arc, its, accounts.get(arc)) for arc, its in kinds.items()}
    note = f"Not drawn: {counted(left_out, 'more rejected arc')}"
    return _with_one_loop(network, stories), note if left_out else ""


def _origin(account: ArcAccount) -> list[str]:
    backed = "agreed" if account.data_score > 0 else "experts"
    return [
        "required" if account.required else backed if account.experts_for else "data",
        *["disputed"] * bool(account.experts_against),
        *["unsettled"] * (not account.direction_settled),
        *["strength"] * (account.strength is not None),
    ]


def _absent(
    network: Network, accounts: dict[Arc, ArcAccount], changes: Changes
) -> dict[str, tuple[Arc, ...]]:
    """By kind, the best supported first. A proposal learned in reverse shows as a dispute."""
    present, dropped = set(network.arcs), set(changes.deleted)

    def drawable(arc: Arc) -> bool:
        return present.isdisjoint((arc, arc[::-1])) and all(end in network.nodes for end in arc)

    ranked = sorted(accounts, key=lambda a: -accounts[a].data_score - accounts[a].expert_score)
    others = [arc for arc in ranked if drawable(arc) and arc not in dropped]
    barred = {arc for arc in others if accounts[arc].ruled_out_by and accounts[arc].data_score > 0}
    return {
        "dropped": tuple(filter(drawable, changes.deleted)),
        "lost": tuple(arc for arc in others if accounts[arc].experts_for and arc not in barred),
        "ruled-out": tuple(arc for arc in others if arc in barred),
    }


def _with_one_loop(network: Network, stories: dict[Arc, ArcStory]) -> dict[Arc, ArcStory]:
    """A variable's arcs from its own past would be drawn over each other, so they join."""
    loops: dict[str, dict[int, Arc]] = {}
    for (parent, child), story in stories.items():
        if network.variables[parent].of == child and "lagged" in story.kinds:
            loops.setdefault(child, {})[network.variables[parent].lag] = parent, child
    for by_lag in loops.values():
        first, *others = arcs = [by_lag[lag] for lag in sorted(by_lag)]
        label = stories[first].label.replace(delay(network, min(by_lag)), delay(network, *by_lag))
        words = "\n".join(stories[arc].words for arc in arcs)
        stories[first] = ArcStory(stories[first].kinds, label, words)
        for arc in others:
            del stories[arc]
    return stories


def delay(network: Network, *lags: int) -> str:
    """`after 2 days` or, if the length of a step is not known, `after 2 steps`."""
    step = re.fullmatch(r"(\d+) (\w+?)s?", network.timeline.every if network.timeline else "")
    length, unit = (int(step[1]), step[2]) if step else (1, "step")
    *shorter, longest = sorted(lag * length for lag in lags)
    return "after " + ", ".join([*map(str, shorter), counted(longest, unit)])


def _story(network: Network, arc: Arc, kinds: list[str], account: ArcAccount | None) -> ArcStory:
    lag = network.variables[arc[0]].lag
    # An arc that is absent keeps its own colour.
    kinds = [*kinds, "lagged"] if lag and _MOST_ABSENT.keys().isdisjoint(kinds) else kinds
    labels = {kind: ARC_STYLES[kind].label for kind in kinds}
    labels |= {"lagged": delay(network, lag)} if lag else {}
    lines = [" -> ".join(arc), *(ARC_STYLES[kind].meaning for kind in kinds if kind != "strength")]
    if account:
        lines.append(f"data {account.data_score:+.1f}, experts {account.expert_score:+.1f}")
        sides = {"for": account.experts_for, "against": account.experts_against}
        lines += [f"{side}: {', '.join(experts)}" for side, experts in sides.items() if experts]
        if account.ruled_out_by:
            lines.append(f"ruled out by the {account.ruled_out_by}")
        if "strength" in labels:
            labels["strength"] = f"{account.strength:.0%}"
    return ArcStory(tuple(kinds), " ".join(filter(None, labels.values())), "\n".join(lines))
