"""`query`: what a network says, given evidence."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Annotated

from msbnlang import limits
from msbnlang.diagnostics import counted, refuse
from msbnlang.model.evidence import Evidence, Intervention
from msbnlang.model.network import Network
from msbnlang.model.results.answer import Answer
from msbnlang.model.table import Table
from msbnlang.model.text.chances import percent
from msbnlang.model.text.phrases import wrapped
from msbnlang.settings.evidence import CasesReference, EvidenceMap, InterventionMap
from msbnlang.settings.kinds import SEED, Integer, ListOf, Switch
from msbnlang.settings.references import NetworkReference, VariableName
from msbnlang.settings.step import Arguments, Setting, step

if TYPE_CHECKING:
    from msbnlang.inference.asking import Answering, Query

_VARIABLES = ListOf(VariableName("network"))
_LINES = 8
_STATES = 6


def _check(arguments: Arguments) -> None:
    if arguments["samples"] and arguments["explain"]:
        raise refuse(
            "sampling cannot find the most probable explanation", "drop `samples` or `explain`"
        )
    if variables := arguments["network"].variables:
        cells = math.prod(len(variables[name].states) for name in arguments["joint"])
        limits.JOINT_CELLS.enforce(cells, "`joint`", "list fewer variables")


def _summary(answer: Answer) -> Iterator[str]:
    yield from _results(answer)
    for note in answer.notes:
        yield from wrapped(note)


def _results(answer: Answer) -> Iterator[str]:
    if answer.cases is not None:
        cases = counted(len(answer.cases), "case")
        yield f"{cases} answered, log evidence {answer.log_evidence:,.6g} in all"
        return
    unobserved = [name for name in answer.marginals if not isinstance(answer.given.get(name), str)]
    names = unobserved or list(answer.marginals)
    yield from (f"{name}: {_distribution(answer, name)}" for name in names[:_LINES])
    if len(names) > _LINES:
        yield f"and {counted(len(names) - _LINES, 'more variable')}"
    if answer.joint:
        states, probability = max(answer.joint.entries(), key=lambda entry: entry[1])
        chance = percent(probability, 4)
        yield f"likeliest in the joint distribution ({chance}): {_findings(states)}"
    if answer.explanation:
        states = {v: s for v, s in answer.explanation.states.items() if answer.given.get(v) != s}
        chance = percent(answer.explanation.probability, 4)
        yield f"likeliest explanation ({chance}): {_findings(states)}"
    if answer.given:
        yield f"log evidence {answer.log_evidence:.6g}"
    if sampling := answer.sampling:
        yield f"from {sampling.samples:,} samples, worth {sampling.effective_samples:,.0f}"


def _distribution(answer: Answer, name: str) -> str:
    marginal, errors = answer.marginals[name], answer.standard_errors
    likeliest = sorted(marginal, key=marginal.__getitem__, reverse=True)[:_STATES]
    parts = [
        f"{state} {percent(probability, 6)}"
        + (f" ± {percent(errors[name][state])}" if errors else "")
        for state, probability in marginal.items()
        if state in likeliest
    ]
    return ", ".join(parts + ["..."] * (len(marginal) > _STATES))


def _findings(states: Mapping[str, str]) -> str:
    parts = [f"{name} = {state}" for name, state in islice(states.items(), _LINES)]
    return ", ".join(parts + ["..."] * (len(states) > _LINES))


@step(result="query", summary=_summary, check=_check)
def query(
    network: Annotated[Network, Setting(NetworkReference(needs_tables=True), "the network to ask")],
    given: Annotated[
        Evidence | None,
        Setting(EvidenceMap("network"), "what was seen: a state, a reading, or likelihoods"),
    ] = None,
    do: Annotated[
        Mapping[str, Intervention] | None,
        Setting(InterventionMap("network"), "states or distributions imposed, before `given`"),
    ] = None,
    targets: Annotated[
        tuple[str, ...] | None, Setting(_VARIABLES, "whose marginals to give (default: all)")
    ] = None,
    joint: Annotated[
        tuple[str, ...], Setting(_VARIABLES, "variables whose joint distribution to give")
    ] = (),
    explain: Annotated[bool, Setting(Switch(), "also give the most probable explanation")] = False,
    cases: Annotated[
        Table | None, Setting(CasesReference(of="network"), "more evidence, with one answer a row")
    ] = None,
    samples: Annotated[
        int | None, Setting(Integer(1, 10**9), "estimate from this many samples (default: exact)")
    ] = None,
    seed: Annotated[int, Setting(SEED, "the same seed gives the same samples")] = 0,
) -> Answer:
    """Exact probabilities given evidence and interventions, and the most probable explanation."""
    from msbnlang.inference.asking import Query
    from msbnlang.inference.cases import answer_series, cases_for

    def answer(network: Network, rows: Table | None) -> Answer:
        shown = tuple(network.nodes) if targets is None else targets
        asked = Query(network, do or {}, shown, joint, explain)
        return replace(_answer(asked, given or {}, rows, targets, samples, seed), do=do or {})

    if cases is None:
        return answer(network, None)
    return answer_series(network, cases_for(network, cases), answer)


def _answer(
    asked: Query,
    given: Evidence,
    rows: Table | None,
    targets: tuple[str, ...] | None,
    samples: int | None,
    seed: int,
) -> Answer:
    from msbnlang.inference.asking import by_junction_trees
    from msbnlang.inference.cases import answer_cases, recorded_in
    from msbnlang.inference.solvers import answer_exactly
    from msbnlang.inference.support import independence_notes, support_notes

    def ask(query: Query, given: Evidence, method: Answering = by_junction_trees) -> Answer:
        if rows is None:
            return method(query, given)
        return answer_cases(query, given, method, rows, predicted=targets or ())

    if samples:
        from msbnlang.generation.sampling import logic_sample
        from msbnlang.inference.weighting import LikelihoodWeighting

        answer = ask(asked, given, LikelihoodWeighting(samples, seed, logic_sample))
    else:
        answer = answer_exactly(asked, given, ask, rows is not None, targets is not None)
    notes: tuple[str, ...] = ()
    if any(node.estimated for node in asked.original.nodes.values()):
        seen = {} if rows is None else recorded_in(rows)
        seen = {name: always for name, always in seen.items() if name not in (targets or ())}
        unknown = [
            name
            for name in (*asked.targets, *asked.joint)
            if not (seen.get(name) or isinstance(given.get(name), str))
        ]
        notes = support_notes(asked.network, unknown, given, ask, seen)
        if rows is None:
            notes += independence_notes(asked.network, unknown, given)
    return replace(answer, given=given, notes=notes)
