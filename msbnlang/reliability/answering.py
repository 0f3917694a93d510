"""A query on a fault tree: by decision diagrams or by junction trees, whichever can answer it."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from msbnlang.collector import collector_paused
from msbnlang.diagnostics import counted, warn
from msbnlang.inference.asking import Evidence, Method, Query, exactly
from msbnlang.inference.conflict import impossible
from msbnlang.inference.forest import TooWide
from msbnlang.inference.pruning import Question
from msbnlang.model.answer import Answer
from msbnlang.reliability.construction import BeyondDiagrams
from msbnlang.reliability.fault_tree import FaultTree, TooManyGates
from msbnlang.reliability.logic import is_fault_tree, is_logical
from msbnlang.reliability.solvers import narrow_work

_FEW_TARGETS = 8

Ask = Callable[[Query, Method], Answer]


def answer_either_way(
    query: Query, given: Evidence, ask: Ask, many_cases: bool, targets_named: bool
) -> Answer:
    """Unless they were asked for by name, inner gates that are out of reach are left out."""
    diagrams = partial(by_diagrams, FaultTree(query.network))
    try:
        return _likelier_first(query, given, ask, diagrams, many_cases)
    except TooManyGates:
        if targets_named:
            raise
    inputs = {parent for parents in query.network.parents.values() for parent in parents}
    inner = {name for name in inputs - given.keys() if is_logical(query.network.nodes[name])}
    targets = [name for name in query.targets if name not in inner]
    answer = ask(replace(query, targets=targets), diagrams)
    message = f"this tree is too wide to answer for all of its {counted(len(inner), 'inner gate')}"
    warn(f"{message}, so they are left out", "name those that you need in `targets`")
    return answer


def _likelier_first(
    query: Query, given: Evidence, ask: Ask, diagrams: Method, many_cases: bool
) -> Answer:
    """If neither method fits, the diagrams' refusal stands."""
    # Diagrams pay for each gate under each finding on a gate; a junction tree does not.
    costly = many_cases or (given and len(query.targets) > _FEW_TARGETS)
    if costly or not is_fault_tree(query.network):
        question = Question(query.model, query.model.findings(given), query.scopes)
        if question.work < narrow_work(query.network):
            with suppress(TooWide):
                return ask(query, exactly)
    try:
        return ask(query, diagrams)
    except BeyondDiagrams:
        with suppress(TooWide):
            return ask(query, exactly)
        raise


@collector_paused()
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
    scales = [max(finding.values()) for finding in rest.values() if not isinstance(finding, str)]
    answer = query.answer(math.fsum([log_of_events, *map(math.log, [chance, *scales])]), tables)
    return replace(answer, explanation=tree.explain(rest)) if query.explain else answer
