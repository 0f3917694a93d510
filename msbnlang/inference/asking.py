"""A query's answer, for one set of findings or for each row of a table."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from msbnlang import limits, progress
from msbnlang.collector import collector_paused
from msbnlang.diagnostics import InputError, refuse, warn
from msbnlang.inference.batch import Codes
from msbnlang.inference.conflict import impossible
from msbnlang.inference.engine import CompiledNetwork
from msbnlang.inference.explanation import explain
from msbnlang.inference.forest import TooWide
from msbnlang.inference.numbered import Floats, Numbered, Scope, ancestral, intervene, numbered
from msbnlang.inference.propagation import flattened
from msbnlang.inference.pruning import Question
from msbnlang.model.answer import Answer, Finding, Joint
from msbnlang.model.network import Network
from msbnlang.model.table import MISSING, Table, as_cases
from msbnlang.model.variable import Variable

Evidence = Mapping[str, Finding]
Method = Callable[["Query", Evidence], Answer]


@dataclass(frozen=True, eq=False)
class Query:
    """Everything asked, apart from the evidence."""

    original: Network
    do: Mapping[str, str]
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


@collector_paused()
def exactly(query: Query, given: Evidence) -> Answer:
    log_evidence, tables = Question(query.model, query.model.findings(given), query.scopes).answer()
    if log_evidence == -math.inf:
        raise impossible(query.network, given, query.do)
    answer = query.answer(log_evidence, tables)
    return replace(answer, explanation=explain(query.network, given)) if query.explain else answer


def answer_cases(query: Query, given: Evidence, table: Table, method: Method) -> Answer:
    """`given` holds in every row, beside the row's own cells."""
    table = as_cases(table, query.original.variables)
    if len(table) and (table.codes == MISSING).all():
        message = "no cell of `cases` is about a variable of this network"
        warn(message, "name the table's columns after its variables")
    cells = sum(math.prod(query.model.sizes[v] for v in scope) for scope in query.scopes)
    limits.ANSWER_CELLS.enforce(len(table) * cells, "this answer", "name fewer `targets`")
    batched = method is exactly and len(table) > 1 and not (query.explain or query.joint)
    cases = (batched and _all_at_once(query, given, table)) or _one_by_one(
        query, given, table, method
    )
    logs = np.array([case.log_evidence for case in cases])
    total = math.fsum(logs if table.weights is None else logs * table.weights)
    return Answer((), np.empty(0), total, cases=cases)


def _all_at_once(query: Query, given: Evidence, table: Table) -> list[Answer] | None:
    """None if a row's own evidence narrows the network so much that pruning for it is quicker."""
    seen = table.codes != MISSING
    observed = [name for name, used in zip(table.variables, seen.any(axis=0), strict=True) if used]
    network = ancestral(query.network, [*observed, *given, *query.targets])
    try:
        compiled = CompiledNetwork(network)
    except TooWide:
        return None
    typical = table.codes[np.argsort(seen.sum(axis=1), kind="stable")[len(table) // 2]]
    findings = {
        variable: state for variable, state in enumerate(typical.tolist()) if state != MISSING
    }
    codes = table.codes[:, [query.model.numbers[name] for name in network.nodes]]
    if compiled.work_per_row(codes) > Question(query.model, findings, query.scopes).work:
        return None
    logs, marginals = compiled.case_marginals(codes, query.targets, given)
    for row in np.flatnonzero(logs == -math.inf)[:1]:
        _answer_row(query, given, table.codes, row, exactly)  # Raises, naming the conflict.
    rows = np.hstack([np.empty((len(codes), 0)), *marginals.values()])
    return [Answer(query.variables, row, log) for row, log in zip(rows, logs.tolist(), strict=True)]


def _one_by_one(query: Query, given: Evidence, table: Table, method: Method) -> list[Answer]:
    known: dict[bytes, Answer] = {}
    for row in progress.track(range(len(table)), "Answering cases", len(table)):
        if (key := table.codes[row].tobytes()) not in known:
            known[key] = _answer_row(query, given, table.codes, row, method)
    return [known[row.tobytes()] for row in table.codes]


def _answer_row(query: Query, given: Evidence, codes: Codes, row: int, method: Method) -> Answer:
    evidence = dict(given)
    try:
        for variable, code in zip(
            query.original.variables.values(), codes[row].tolist(), strict=True
        ):
            if code != MISSING:
                evidence[variable.name] = _both(
                    variable, variable.states[code], given.get(variable.name)
                )
        return method(query, evidence)
    except InputError as error:
        about = f"row {row + 1:,} of `cases`: "
        raise type(error)(
            *(replace(d, message=about + d.message) for d in error.diagnostics)
        ) from None


def _both(variable: Variable, state: str, given: Finding | None) -> Finding:
    """A row's cell together with what is given for every row."""
    if given is None or given == state:
        return state
    if isinstance(given, str) or not given[state]:
        message = f"`{variable.name} = {state}` contradicts `given`"
        raise refuse(message, f"drop `{variable.name}` from `given` or from the table")
    return {other: given[other] * (other == state) for other in variable.states}
