"""The probability of each path of an event tree."""

from __future__ import annotations

from collections.abc import Sequence

from msbnlang.inference.asking import Query
from msbnlang.inference.numbered import ancestral
from msbnlang.inference.solvers import answer_exactly
from msbnlang.model.evidence import Evidence
from msbnlang.model.network import Network
from msbnlang.model.psa.safety import EventTree, SolvedEventTree


def solved_event_trees(
    network: Network, trees: Sequence[EventTree], given: Evidence
) -> tuple[SolvedEventTree, ...]:
    targets = list(dict.fromkeys(path.variable for tree in trees for path in tree.paths))
    query = Query(ancestral(network, [*targets, *given]), {}, targets)
    answer = answer_exactly(query, given, lambda q, g, method: method(q, g), False, True)
    chances = {name: marginal.get("yes", 0.0) for name, marginal in answer.marginals.items()}
    return tuple(
        SolvedEventTree(
            tree.initiator,
            tree.functional_events,
            tree.paths,
            tuple(chances[path.variable] for path in tree.paths),
        )
        for tree in trees
    )
