"""Where the experts differ with each other, and with the records."""

from __future__ import annotations

from dataclasses import dataclass

from msbnlang.model.results.learning import ArcAccount, Learning


@dataclass(frozen=True)
class Topic:
    title: str
    explanation: str
    arcs: list[ArcAccount]
    """Those on which the records are clearest first."""


def disagreements(learning: Learning) -> list[Topic]:
    """Each pair of variables comes up once, under the first topic that fits it."""
    topics = {
        "among experts": Topic(
            "The experts disagree", "One holds the arc, and another denies or reverses it.", []
        ),
        "ruled out": Topic(
            "Not allowed by the model's rules",
            "The records or an expert speak for the arc, but the subnets or constraints forbid it.",
            [],
        ),
        "overruled": Topic(
            "The records overruled an expert", "The model goes against what an expert said.", []
        ),
        "on trust": Topic(
            "Kept on the experts' word", "The records alone would have left the arc out.", []
        ),
        "unforeseen": Topic(
            "Found in the records alone", "No expert proposed the arc: is there a mechanism?", []
        ),
    }
    seen: set[frozenset[str]] = set()
    for arc in sorted(learning.arcs, key=lambda arc: (not arc.learned, -abs(arc.data_score))):
        pair = frozenset((arc.parent, arc.child))
        if pair not in seen and (topic := _topic(arc, bool(learning.experts))):
            seen.add(pair)
            topics[topic].arcs.append(arc)
    return [topic for topic in topics.values() if topic.arcs]


def _topic(arc: ArcAccount, has_experts: bool) -> str | None:
    if arc.experts_for and arc.experts_against:
        return "among experts"
    if arc.ruled_out_by:
        return "ruled out"
    if arc.experts_against if arc.learned else arc.experts_for:
        return "overruled"
    if not arc.learned or arc.required:
        return None
    if arc.experts_for:
        return "on trust" if arc.data_score < 0 else None
    return "unforeseen" if has_experts else None
