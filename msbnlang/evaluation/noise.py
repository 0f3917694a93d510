"""Simulated experts: the true graph with arcs added, deleted and reversed.

Leu and Bui take this from Heckerman, Geiger and Chickering, and do not say how much of each.
"""

from __future__ import annotations

import numpy as np

from msbnlang.model.graphs.walks import Parents, ancestors


def noisy_graph(truth: Parents, noise: float, random: np.random.Generator) -> Parents:
    """Each true arc is wrong with chance `noise`, and brings a false one with the same chance.

    A wrong arc is as likely deleted as reversed. The graph stays acyclic: a reversal that would
    close a cycle is a deletion, and a false arc points the way that closes none.
    """
    names = sorted(truth)
    arcs = sorted((parent, child) for child in names for parent in truth[child])
    parents = {name: sorted(truth[name]) for name in names}
    for index in random.permutation(len(arcs))[: random.binomial(len(arcs), noise)]:
        parent, child = arcs[index]
        parents[child].remove(parent)
        if random.random() < 0.5 and parent not in ancestors(parents, [child]):
            parents[parent].append(child)
    joined = set(map(frozenset, arcs))
    pairs = min(len(arcs) + random.binomial(len(arcs), noise), len(names) * (len(names) - 1) // 2)
    while len(joined) < pairs:
        parent, child = (names[index] for index in random.choice(len(names), 2, replace=False))
        if frozenset((parent, child)) not in joined:
            joined.add(frozenset((parent, child)))
            if child in ancestors(parents, [parent]):
                parent, child = child, parent
            parents[child].append(parent)
    return parents
