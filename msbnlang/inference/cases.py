"""A query's answer for each row of a table."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from msbnlang import limits, progress
from msbnlang.arrays import Floats
from msbnlang.diagnostics import InputError, refuse, warn
from msbnlang.inference.asking import Answering, Query, by_junction_trees
from msbnlang.inference.engine import CompiledNetwork
from msbnlang.inference.junction.batch import Codes
from msbnlang.inference.junction.forest import TooWide
from msbnlang.inference.numbered import ancestral
from msbnlang.inference.pruning import PrunedQuery
from msbnlang.model.alignment import as_cases
from msbnlang.model.evidence import Evidence, Finding
from msbnlang.model.handmade import vouched
from msbnlang.model.network import Network
from msbnlang.model.results.answer import Answer, CaseAnswers
from msbnlang.model.table import MISSING, Table
from msbnlang.model.time.series import with_earlier
from msbnlang.model.variable import Variable

_NEVER = 1e-15


def cases_for(network: Network, table: Table) -> Table:
    """The rows over the network's variables, with earlier copies filled from earlier rows."""
    table = as_cases(with_earlier(table, network.variables), network.variables)
    if len(table) and (table.codes == MISSING).all():
        message = "no cell of `cases` is about a variable of this network"
        warn(message, "name the table's columns after its variables")
    return table


def answer_series(
    network: Network, table: Table, answer: Callable[[Network, Table], Answer]
) -> Answer:
    """A written start holds for each asset's first row. Later ones have a past of their own."""
    copies = [node for node in network.nodes.values() if node.variable.lag]
    if table.times is None or not copies or any(node.estimated for node in copies):
        return answer(network, table)
    order = np.argsort(table.times, kind="stable")
    assets = np.zeros(len(table), np.int32) if table.assets is None else table.assets
    _, firsts, owners = np.unique(assets[order], return_index=True, return_inverse=True)
    later = np.empty(len(table), bool)
    later[order] = table.times[order] != table.times[order[firsts]][owners]
    early = answer(network, replace(table, codes=np.where(later[:, None], MISSING, table.codes)))
    if not later.any():
        return early
    late = answer(_after_the_start(network), table)
    assert early.cases is not None and late.cases is not None
    pairs = zip(early.cases.further, late.cases.further, later.tolist(), strict=False)
    cases = replace(
        late.cases,
        probabilities=np.where(later[:, None], late.cases.probabilities, early.cases.probabilities),
        log_evidence=np.where(later, late.cases.log_evidence, early.cases.log_evidence),
        further=[second if is_later else first for first, second, is_later in pairs],
    )
    return replace(late, cases=cases, log_evidence=_total(cases, table))


def _after_the_start(network: Network) -> Network:
    """In the long-run state, but with no past ruled out: a part that must wear out was new once."""
    from msbnlang.inference.dynamic.long_run import long_run

    nodes = dict((settled := long_run(network)).nodes)
    for name, node in nodes.items():
        if node.variable.lag and node.table is not None:
            nodes[name] = replace(node, table=np.where(node.table > 0, node.table, _NEVER))
    return replace(settled, nodes=nodes)


def _total(cases: CaseAnswers, table: Table) -> float:
    logs = cases.log_evidence
    return math.fsum(logs if table.weights is None else logs * table.weights)


def recorded_in(table: Table) -> dict[str, bool]:
    """The variables that some row shows, each with whether all do."""
    counts = (table.codes != MISSING).sum(axis=0).tolist()
    return {name: n == len(table) for name, n in zip(table.variables, counts, strict=True) if n}


def answer_cases(
    query: Query, given: Evidence, method: Answering, table: Table, predicted: Collection[str]
) -> Answer:
    """`given` holds in every row. A `predicted` target is answered from the rest of its row.

    The table's variables are the network's first.
    """
    cells = sum(math.prod(query.model.sizes[v] for v in scope) for scope in query.scopes)
    limits.ANSWER_CELLS.enforce(len(table) * cells, "this answer", "name fewer `targets`")
    columns = {name: query.model.numbers[name] for name in predicted}
    recorded = {name: at for name, at in columns.items() if (table.codes[:, at] != MISSING).any()}
    cases = _answers(query, given, method, _without(table.codes, list(recorded.values())))
    ends = accumulate(len(variable.states) for variable in query.variables)
    for name, end in zip(query.targets, ends, strict=True):
        if name in columns and recorded.keys() - {name}:
            alone = replace(query, targets=[name], joint=(), explain=False)
            own = _answers(alone, given, method, _without(table.codes, [columns[name]]))
            cases = _with_target(cases, own, end)
    return Answer(
        (), np.empty(0), _total(cases, table), cases=replace(cases, labels=_labels(table))
    )


def _without(codes: Codes, columns: list[int]) -> Codes:
    if columns:
        codes = codes.copy()
        codes[:, columns] = MISSING
    return codes


def _with_target(cases: CaseAnswers, own: CaseAnswers, end: int) -> CaseAnswers:
    """The answers with those of one target replaced. Its states come just before `end`."""
    states = slice(end - own.probabilities.shape[1], end)
    cases.probabilities[:, states] = own.probabilities
    further = []
    for case, other in zip(cases.further, own.further, strict=False):
        assert case.sampling and other.sampling
        errors = case.sampling.errors.copy()
        errors[states] = other.sampling.errors
        further.append(replace(case, sampling=replace(case.sampling, errors=errors)))
    return replace(cases, further=further or cases.further)


def _labels(table: Table) -> dict[str, NDArray[np.object_]]:
    labels = {}
    if table.assets is not None:
        # The last entry is the one that MISSING picks.
        labels["group"] = np.array([*table.asset_labels, None], object)[table.assets]
    if (times := table.times) is not None:
        known = ~np.isnan(times)
        labels["time"] = np.full(len(times), None)
        labels["time"][known] = _spelled(times[known])
    return labels


def _spelled(times: NDArray[np.datetime64] | Floats) -> list[str] | list[float]:
    """In the coarsest unit that loses nothing."""
    units = ("M8[D]", "M8[s]") if times.dtype.kind == "M" else ("i8",)
    times = next((t for t in map(times.astype, units) if (t == times).all()), times)
    spelled: list[str] | list[float] = (
        times.astype(str) if times.dtype.kind == "M" else times
    ).tolist()
    return spelled


def _answers(query: Query, given: Evidence, method: Answering, codes: Codes) -> CaseAnswers:
    batched = method is by_junction_trees and len(codes) > 1 and not (query.explain or query.joint)
    return (batched and _all_at_once(query, given, codes)) or _one_by_one(
        query, given, method, codes
    )


def _all_at_once(query: Query, given: Evidence, codes: Codes) -> CaseAnswers | None:
    """None if a row's own evidence narrows the network so much that pruning for it is quicker."""
    seen = codes != MISSING
    names = query.original.nodes
    observed = [name for name, used in zip(names, seen.any(axis=0), strict=False) if used]
    network = ancestral(query.network, [*observed, *given, *query.targets])
    try:
        compiled = CompiledNetwork(vouched(network))
    except TooWide:
        return None
    typical = codes[np.argsort(seen.sum(axis=1), kind="stable")[len(codes) // 2]]
    findings = {
        variable: state for variable, state in enumerate(typical.tolist()) if state != MISSING
    }
    columns = (query.model.numbers[name] for name in network.nodes)
    relevant = codes[:, [at for at in columns if at < codes.shape[1]]]
    if compiled.work_per_row(relevant) > PrunedQuery(query.model, findings, query.scopes).work:
        return None
    logs, marginals = compiled.case_marginals(relevant, query.targets, given)
    for row in np.flatnonzero(logs == -math.inf)[:1]:
        _answer_row(query, given, codes, row, by_junction_trees)  # Raises, naming the conflict.
    rows = np.hstack([np.empty((len(codes), 0)), *marginals.values()])
    return CaseAnswers(query.variables, rows, logs)


def _one_by_one(query: Query, given: Evidence, method: Answering, codes: Codes) -> CaseAnswers:
    known: dict[bytes, Answer] = {}
    for row in progress.track(range(len(codes)), "Answering cases", len(codes)):
        if (key := codes[row].tobytes()) not in known:
            known[key] = _answer_row(query, given, codes, row, method)
    answers = [known[row.tobytes()] for row in codes]
    cells = sum(len(variable.states) for variable in query.variables)
    return CaseAnswers(
        query.variables,
        np.array([answer.probabilities for answer in answers]).reshape(len(codes), cells),
        np.array([answer.log_evidence for answer in answers]),
        answers if any(a.joint or a.explanation or a.sampling for a in answers[:1]) else (),
    )


def _answer_row(query: Query, given: Evidence, codes: Codes, row: int, method: Answering) -> Answer:
    evidence = dict(given)
    try:
        for variable, code in zip(
            query.original.variables.values(), codes[row].tolist(), strict=False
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
