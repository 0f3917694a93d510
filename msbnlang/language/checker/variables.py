"""`states` and `var`."""

from __future__ import annotations

import math
from itertools import pairwise

from msbnlang import limits
from msbnlang.diagnostics import counted
from msbnlang.language import syntax
from msbnlang.language.checker.findings import Findings
from msbnlang.language.checker.program import Program
from msbnlang.language.checker.values import numbers_in
from msbnlang.language.parsing.scanner import items_of, without_lag
from msbnlang.language.syntax import Token
from msbnlang.model.spelling import quote, spell_name
from msbnlang.model.variable import Variable

MEASURED = "measured"


def check_variables(program: Program) -> tuple[dict[str, Variable], dict[str, Token]]:
    """The variables that are sound, and where each, sound or not, is declared."""
    findings, state_sets = program.findings, _state_sets(program)
    variables: dict[str, Variable] = {}
    places: dict[str, Token] = {}
    for var in program.each(syntax.Var):
        measured = var.states == MEASURED and MEASURED not in state_sets
        states = _no_states(var, findings) if measured else _states_of(var, state_sets, findings)
        cuts = _cuts(var.cuts, states, findings) if var.cuts and states else ()
        description, hidden = str(var.description or ""), var.keyword == "hidden"
        for name in var.names:
            if not findings.declare(name, "variable", places):
                continue
            if states or measured:
                key = str(name)
                variables[key] = Variable(key, states, cuts, description, hidden, measured)
            else:
                findings.excused.add(name)
    if places:
        with findings.catching(next(reversed(places.values()))):
            limits.VARIABLES.enforce(len(places), "the number of variables")
    return variables, places


def unknown_variable(name: Token, known: dict[str, Variable], findings: Findings) -> None:
    name = without_lag(name)
    help = f"declare it: `var {spell_name(name)}: {{no, yes}}`"
    findings.unknown(name, "variable", known, help)


def _state_sets(program: Program) -> dict[str, tuple[str, ...]]:
    places: dict[str, Token] = {}
    return {
        statement.name: _states(statement.name, statement.states, program.findings)
        for statement in program.each(syntax.States)
        if program.findings.declare(statement.name, "set of states", places)
    }


def _no_states(var: syntax.Var, findings: Findings) -> tuple[str, ...]:
    if var.keyword == "hidden":
        message = "a hidden variable has no readings to learn cuts from"
        findings.error(var.states, message, "list its states, as in `{low, high}`")
    elif var.cuts:
        help = "remove `cuts`, or name the states: `{low, high} cuts [70]`"
        findings.error(var.cuts.opening, "the cuts of a `measured` variable are learned", help)
    return ()


def _states_of(
    var: syntax.Var, state_sets: dict[str, tuple[str, ...]], findings: Findings
) -> tuple[str, ...]:
    if isinstance(var.states, list):
        return _states(var.names[0], var.states, findings)
    if var.states not in state_sets:
        example = f"declare it: `states {spell_name(var.states)} {{no, yes}}`"
        findings.unknown(var.states, "state set", [*state_sets, MEASURED], example)
    return state_sets.get(var.states, ())


def _states(owner: Token, written: list[Token], findings: Findings) -> tuple[str, ...]:
    """Empty after an error."""
    errors = findings.errors
    states = findings.distinct(written, f"the states of `{owner}`")
    if not states:
        findings.error(owner, f"`{owner}` has no states", "list them, as in `{no, yes}`")
    elif len(written) == 1:
        help = "add the others, or it can tell nothing about any variable"
        findings.warning(states[0], f"`{owner}` has only one state", help)
    elif len(states) > limits.STATES.most:
        with findings.catching(owner):
            limits.STATES.enforce(len(states), f"`{owner}`", "group them, or use `cuts`")
    for state in states:
        if not state:
            help = "a blank cell is a missing value, never a state: give it a name"
            findings.error(state, "a state needs a name", help)
        elif state.type == "LAGGED":
            findings.error(state, "a state has no earlier steps", f"write {quote(state)} in quotes")
        elif state.spelling == "_":
            help = 'in a table, `_` matches any state: write "_" in quotes'
            findings.error(state, "`_` cannot name a state", help)
    return tuple(map(str, states)) if findings.errors == errors else ()


def _cuts(written: syntax.List, states: tuple[str, ...], findings: Findings) -> tuple[float, ...]:
    if (cuts := numbers_in(written, findings)) is None:
        return ()
    if len(cuts) != len(states) - 1:
        message = f"{counted(len(states), 'state')} take {counted(len(states) - 1, 'cut')}"
        help = "each cut is the lowest value of the next state"
        findings.error(written.opening, f"{message}, but this list has {len(cuts)}", help)
    for position, (low, high) in enumerate(pairwise([-math.inf, *cuts])):
        if not low < high < math.inf:
            at = items_of(written)[position]
            findings.error(at, f"the cut `{at}` is out of order", "cuts are finite, and rise")
    return tuple(cuts)
