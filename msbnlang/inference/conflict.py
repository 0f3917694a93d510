"""Evidence of probability zero: which of the findings cannot hold together."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations

from msbnlang.diagnostics import Diagnostic, InputError, listing
from msbnlang.inference.junction.forest import PLANNING_WORK, TooWide, plan_forest
from msbnlang.inference.junction.propagation import LOG_SLOWDOWN, Propagation, flattened, lay_out
from msbnlang.inference.numbered import Numbered, NumberedFindings, ancestral, numbered
from msbnlang.inference.pruning import PrunedQuery
from msbnlang.model.evidence import Given
from msbnlang.model.network import Network

_SEARCH_WORK = 2 * 10**9
"""What may be spent on looking for a smaller conflict, once one is found."""


class ImpossibleEvidence(InputError):
    conflict: tuple[str, ...] = ()
    """The variables whose findings clash."""


def impossible(network: Network, given: Given, do: Given | None = None) -> ImpossibleEvidence:
    """The error for evidence that is impossible in a network to which `do` is already applied."""
    model = numbered(ancestral(network, given))
    findings = model.findings(given)
    clashing = _smallest_conflict(model, findings)
    conflict = [name for name in given if model.numbers[name] in clashing]
    shown = [
        f"{name} = {given[name]}"
        if isinstance(findings[model.numbers[name]], int)
        else f"{name} (soft)"
        for name in conflict
    ]
    clash = "cannot happen" if len(shown) == 1 else "cannot hold together"
    done = [
        f"{name} = {'a distribution' if isinstance(held, Mapping) else held}"
        for name, held in (do or {}).items()
    ]
    forced = f" after doing {listing(done)}" if done else ""
    error = ImpossibleEvidence(
        Diagnostic(
            f"the evidence has probability zero: {listing(shown)} {clash}{forced}",
            "correct or drop a finding named here, or change the tables that forbid it",
        )
    )
    error.conflict = tuple(conflict)
    return error


def _smallest_conflict(model: Numbered, findings: NumberedFindings) -> set[int]:
    """None of it can be dropped. It is also the shortest, unless that search is too long."""
    essential = _in_every_conflict(model, findings)
    others = [variable for variable in findings if variable not in essential]

    def clash(variables: Sequence[int]) -> bool:
        try:
            question = PrunedQuery(model, {v: findings[v] for v in (*essential, *variables)}, [])
            return question.answer()[0] == -math.inf
        except TooWide:
            return False

    if clash([]):
        return essential
    conflict = _irreducible(others, clash)
    work = PrunedQuery(model, findings, []).work + PLANNING_WORK * len(model.sizes)
    tries = _SEARCH_WORK / work
    for size in range(1, len(conflict)):
        tries -= math.comb(len(others), size)
        if tries < 0:
            break
        if smaller := next(filter(clash, combinations(others, size)), None):
            return {*essential, *smaller}
    return {*essential, *conflict}


def _in_every_conflict(model: Numbered, findings: NumberedFindings) -> set[int]:
    """The findings without which the rest are possible: their probes have a derivative."""
    forest = plan_forest(model.sizes, model.families, [(v,) for v in findings], model.hypertree)
    if forest.work > _SEARCH_WORK / LOG_SLOWDOWN:
        return set()
    propagation = Propagation(forest, lay_out(forest), logs=True)
    likelihoods = [model.likelihood(*finding) for finding in findings.items()]
    propagation.load(0, flattened([*model.tables, *likelihoods]))
    propagation.wanted[forest.tables :] = True
    propagation.collect()
    propagation.distribute()
    return {
        variable
        for probe, variable in enumerate(findings, start=forest.tables)
        if propagation.derivatives[propagation.cells(probe, probe + 1)].max() > -math.inf
    }


def _irreducible(variables: list[int], clash: Callable[[Sequence[int]], bool]) -> list[int]:
    """Drop ever shorter stretches of findings, for as long as the rest still clash."""
    length = len(variables)
    while length > 1:
        length = (length + 1) // 2
        for start in reversed(range(0, len(variables), length)):
            rest = variables[:start] + variables[start + length :]
            if clash(rest):
                variables = rest
    return variables
