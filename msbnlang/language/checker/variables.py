"""`states` and `var`."""

from __future__ import annotations

import math
from itertools import pairwise

from msbnlang import limits
from msbnlang.diagnostics import counted
from msbnlang.language import syntax
from msbnlang.language.checker.program import Program
from msbnlang.language.checker.reporter import Reporter
from msbnlang.language.checker.values import numbers_in
from msbnlang.language.parsing.scanner import items_of, without_lag
from msbnlang.language.syntax import Token
from msbnlang.model.text.spelling import quote, spell_name
from msbnlang.model.variable import UNCUT, Variable

MEASURED = "measured"


def check_variables(program: Program) -> tuple[dict[str, Variable], dict[str, Token]]:
    """The variables that are sound, and where each, sound or not, is declared."""
    reporter, state_sets = program.reporter, _state_sets(program)
    variables: dict[str, Variable] = {}
    places: dict[str, Token] = {}
    for var in program.each(syntax.Var):
        measured = var.states == MEASURED and MEASURED not in state_sets
        states = _no_states(var, reporter) if measured else _states_of(var, state_sets, reporter)
        cuts = _cuts(var.cuts, states, reporter) if var.cuts and states else ()
        description, hidden = str(var.description or ""), var.keyword == "hidden"
        for name in var.names:
            if not reporter.declare(name, "variable", places):
                continue
            if states or measured:
                key = str(name)
                variables[key] = Variable(key, states, cuts, description, hidden, measured)
            else:
                reporter.excused.add(name)
    if places:
        with reporter.catching(next(reversed(places.values()))):
            limits.VARIABLES.enforce(len(places), "the number of variables")
    return variables, places


def unknown_variable(name: Token, known: dict[str, Variable], reporter: Reporter) -> None:
    name = without_lag(name)
    help = f"declare it: `var {spell_name(name)}: {{no, yes}}`"
    reporter.unknown(name, "variable", known, help)


def _state_sets(program: Program) -> dict[str, tuple[str, ...]]:
    places: dict[str, Token] = {}
    return {
        statement.name: _states(statement.name, statement.states, program.reporter)
        for statement in program.each(syntax.States)
        if program.reporter.declare(statement.name, "set of states", places)
    }


def _no_states(var: syntax.Var, reporter: Reporter) -> tuple[str, ...]:
    if var.keyword == "hidden":
        message = "a hidden variable has no readings to learn cuts from"
        reporter.error(var.states, message, "list its states, as in `{low, high}`")
    elif var.cuts:
        help = "remove `cuts`, or name the states: `{low, high} cuts [70]`"
        reporter.error(var.cuts.opening, "the cuts of a `measured` variable are learned", help)
    return ()


def _states_of(
    var: syntax.Var, state_sets: dict[str, tuple[str, ...]], reporter: Reporter
) -> tuple[str, ...]:
    if isinstance(var.states, list):
        return _states(var.names[0], var.states, reporter)
    if var.states not in state_sets:
        example = f"declare it: `states {spell_name(var.states)} {{no, yes}}`"
        reporter.unknown(var.states, "state set", [*state_sets, MEASURED], example)
    return state_sets.get(var.states, ())


def _states(owner: Token, written: list[Token], reporter: Reporter) -> tuple[str, ...]:
    """Empty after an error."""
    errors = reporter.errors
    states = reporter.distinct(written, f"the states of `{owner}`")
    if not states:
        reporter.error(owner, f"`{owner}` has no states", "list them, as in `{no, yes}`")
    elif len(written) == 1 and tuple(written) != UNCUT:
        help = "add the others, or it can tell nothing about any variable"
        reporter.warning(states[0], f"`{owner}` has only one state", help)
    elif len(states) > limits.STATES.most:
        with reporter.catching(owner):
            limits.STATES.enforce(len(states), f"`{owner}`", "group them, or use `cuts`")
    for state in states:
        if not state:
            help = "a blank cell is a missing value, never a state: give it a name"
            reporter.error(state, "a state needs a name", help)
        elif state.type == "LAGGED":
            reporter.error(state, "a state has no earlier steps", f"write {quote(state)} in quotes")
        elif state.spelling == "_":
            help = 'in a table, `_` matches any state: write "_" in quotes'
            reporter.error(state, "`_` cannot name a state", help)
    return tuple(map(str, states)) if reporter.errors == errors else ()


def _cuts(written: syntax.List, states: tuple[str, ...], reporter: Reporter) -> tuple[float, ...]:
    if (cuts := numbers_in(written, reporter)) is None:
        return ()
    if len(cuts) != len(states) - 1:
        message = f"{counted(len(states), 'state')} take {counted(len(states) - 1, 'cut')}"
        help = "each cut is the lowest value of the next state"
        reporter.error(written.opening, f"{message}, but this list has {len(cuts)}", help)
    for position, (low, high) in enumerate(pairwise([-math.inf, *cuts])):
        if not low < high < math.inf:
            at = items_of(written)[position]
            reporter.error(at, f"the cut `{at}` is out of order", "cuts are finite, and rise")
    return tuple(cuts)
