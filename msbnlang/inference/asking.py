"""A query, and its exact answer by junction trees."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from msbnlang.arrays import Floats
from msbnlang.inference.conflict import impossible
from msbnlang.inference.explanation import explain
from msbnlang.inference.junction.propagation import flattened
from msbnlang.inference.numbered import Numbered, Scope, intervene, numbered
from msbnlang.inference.pruning import PrunedQuery
from msbnlang.model.evidence import Evidence, Intervention
from msbnlang.model.network import Network
from msbnlang.model.results.answer import Answer, Joint
from msbnlang.model.variable import Variable

Answering = Callable[["Query", Evidence], Answer]


@dataclass(frozen=True, eq=False)
class Query:
    """Everything asked, apart from the evidence."""

    original: Network
    do: Mapping[str, Intervention]
    targets: Sequence[str]
    joint: Sequence[str] = ()
    explain: bool = False

    @cached_property
    def network(self) -> Network:
        return intervene(self.original, self.do)

    @cached_property
    def model(self) -> Numbered:
        return numbered(self.network)

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        return tuple(self.original.variables[name] for name in self.targets)

    @cached_property
    def scopes(self) -> list[Scope]:
        """Each target's, and last that of the joint distribution."""
        numbers = self.model.numbers
        joint = [tuple(numbers[name] for name in self.joint)] if self.joint else []
        return [*((numbers[name],) for name in self.targets), *joint]

    def answer(self, log_evidence: float, tables: Sequence[Floats]) -> Answer:
        """From a flat table for each scope."""
        joint = None
        if self.joint:
            variables = tuple(self.original.variables[name] for name in self.joint)
            joint = Joint(variables, tables[-1].reshape([len(v.states) for v in variables]))
        return Answer(
            self.variables, flattened(tables[: len(self.targets)]), log_evidence, joint=joint
        )


def by_junction_trees(query: Query, given: Evidence) -> Answer:
    log_evidence, tables = PrunedQuery(
        query.model, query.model.findings(given), query.scopes
    ).answer()
    if log_evidence == -math.inf:
        raise impossible(query.network, given, query.do)
    answer = query.answer(log_evidence, tables)
    return replace(answer, explanation=explain(query.network, given)) if query.explain else answer
