"""The minimal cut sets of a fault tree without negation: how many, and the most probable.

They are held in a zero-suppressed diagram (Rauzy, "New algorithms for fault trees analysis",
1993), so billions can be counted without listing one.
"""

from __future__ import annotations

import heapq
import itertools
import math
from collections.abc import Iterator, Mapping
from typing import TypeAlias

import numpy as np
from oxidd.zbdd import ZBDDManager

from msbnlang import limits
from msbnlang.inference.diagrams.circuit import FALSE, TRUE
from msbnlang.inference.diagrams.construction import (
    affordable,
    in_own_thread,
    new_manager,
    too_large,
)
from msbnlang.inference.diagrams.diagram import Diagram, read_out
from msbnlang.inference.diagrams.fault_tree import FaultTree
from msbnlang.inference.diagrams.simplify import with_constants
from msbnlang.model.results.assessment import CutSet, CutSets

Chain: TypeAlias = "tuple[int, Chain] | None"
"""A linked list, which many partial cut sets can share."""


def minimal_cut_sets(tree: FaultTree, failure: Mapping[str, str], most: int) -> CutSets | None:
    """None if the failure rests on a negation. An event of probability 0 or 1 is a constant."""
    circuit, chances = tree.logic.circuit, tree.logic.circuit.chances
    root = with_constants(
        circuit, tree.logic.conjunction(failure), tree.logic.basic_events.values()
    )
    inputs = (at for gate in circuit.gates_below([root]) for at in circuit.votes[gate].inputs)
    if any(literal & 1 for literal in itertools.chain([root] * (root != FALSE), inputs)):
        return None
    diagram = tree.diagram(root)
    family = in_own_thread(lambda: _minimal_solutions(diagram, root), len(diagram.layers)).result()
    counts = family.sweep(dict.fromkeys(chances, 1), low_weight=1, dtype=object)
    name_of = {literal: name for name, literal in tree.logic.basic_events.items()}
    listed = [
        CutSet(tuple(sorted(name_of[at] for at in events)), math.prod(chances[at] for at in events))
        for events in itertools.islice(_likeliest_first(family, root, chances), most)
    ]
    listed.sort(key=lambda cut_set: (-float(f"{cut_set.probability:.12g}"), cut_set.events))
    return CutSets(counts[family.entries[root]], tuple(listed))


def _minimal_solutions(diagram: Diagram, root: int) -> Diagram:
    """Those without a node's variable, and with it those that are not solutions already.

    With no negation every edge is regular, and a solution of the low side that lies within a
    minimal solution of the high side must equal it. A plain difference therefore removes it.
    """
    nodes, room = diagram.nodes, affordable(limits.DIAGRAM_NODES.most)
    manager = new_manager(ZBDDManager, room, min(4 * nodes + 256, room // 2))
    singletons = [manager.singleton(at) for at in manager.add_vars(len(diagram.layers))]
    # By node, with the empty family last, where FALSE finds it.
    families = [manager.base()] + [manager.empty()] * nodes
    highs, lows = (np.where(e == FALSE, nodes, e >> 1)[::2] for e in (diagram.high, diagram.low))
    try:
        for singleton, (_, edges) in zip(reversed(singletons), diagram.layers, strict=True):
            span = slice(edges.start // 2, edges.stop // 2)
            families[span] = [
                singleton.make_node(families[high] - families[low], families[low])
                for high, low in zip(highs[span].tolist(), lows[span].tolist(), strict=True)
            ]
    except MemoryError:
        raise too_large("finding the minimal cut sets") from None
    entries = {literal: diagram.entries[literal] for literal in (*sorted(diagram.modules), root)}
    found = {at: families[nodes if edge == FALSE else edge >> 1] for at, edge in entries.items()}
    order = [layer.literal for layer in reversed(diagram.layers)]
    return read_out(manager, (manager.base(), manager.empty()), found, order, diagram.modules)


def _likeliest_first(
    family: Diagram, root: int, chances: Mapping[int, float]
) -> Iterator[list[int]]:
    """Follow the best branch to the end of each set, and queue the branches not taken."""
    best = family.sweep(chances, np.maximum, low_weight=1)
    tickets = itertools.count()
    entry = family.entries[root]
    queue: list[tuple[float, int, Chain, Chain]] = [(0.0, next(tickets), (entry, None), None)]
    while queue and entry != FALSE:
        loss, _, pending, events = heapq.heappop(queue)
        while pending:
            edge, pending = pending
            if edge == TRUE:
                continue
            literal = family.layers[family.layer_of[edge]].literal
            high, low = int(family.high[edge]), int(family.low[edge])
            weight, _ = family.weights_of(literal, chances, best)
            taken: tuple[Chain, Chain] = (high, pending), (literal, events)
            if literal in family.modules:
                taken = (family.entries[literal], (high, pending)), events
            branches = [(weight * best[high], taken), (best[low], ((low, pending), events))]
            (better, (pending, events)), (worse, other) = sorted(branches, key=lambda b: -b[0])
            if worse:
                heapq.heappush(queue, (loss + math.log(better / worse), next(tickets), *other))
        yield list(_unlinked(events))


def _unlinked(chain: Chain) -> Iterator[int]:
    while chain:
        item, chain = chain
        yield item
