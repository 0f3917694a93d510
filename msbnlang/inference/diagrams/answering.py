"""A query's exact answer by decision diagrams."""

from __future__ import annotations

import itertools
import math
from dataclasses import replace

from msbnlang.inference.asking import Query
from msbnlang.inference.conflict import impossible
from msbnlang.inference.diagrams.fault_tree import FaultTree, log_scale
from msbnlang.model.evidence import Evidence
from msbnlang.model.results.answer import Answer


def by_diagrams(tree: FaultTree, query: Query, given: Evidence) -> Answer:
    on_events = {name: given[name] for name in given if name in tree.logic.basic_events}
    rest = {name: given[name] for name in given if name not in on_events}
    tree, log_of_events = tree.absorbing(on_events)
    if log_of_events == -math.inf or not (chance := tree.probability(rest)):
        raise impossible(query.network, given, query.do)
    tables = list(tree.marginals(query.targets, rest).values())
    if query.joint:
        states = itertools.product(*(tree.logic.literals[name] for name in query.joint))
        cells = [tree.logic.circuit.join(False, list(literals)) for literals in states]
        tables.append(tree.together(cells, rest) / chance)
    answer = query.answer(log_of_events + math.log(chance) + log_scale(rest), tables)
    return replace(answer, explanation=tree.explain(rest)) if query.explain else answer
