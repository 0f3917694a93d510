"""Every place where a spec declares or uses a name."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from msbnlang.language import syntax
from msbnlang.language.checker import Analysis
from msbnlang.language.checker.arcs import names_in
from msbnlang.language.checker.gates import conditions_of
from msbnlang.language.checker.networks import mentions
from msbnlang.language.checker.reporter import Reporter
from msbnlang.language.checker.timelines import planned_timeline
from msbnlang.language.checker.values import words_in
from msbnlang.language.parsing.scanner import without_lag
from msbnlang.language.syntax import Token
from msbnlang.settings.kinds import Choice, Kind, ListOf, MapOf, Scope
from msbnlang.settings.references import Reference, StateMap, VariableName, variables_in
from msbnlang.settings.step import PlannedStep

Role = Literal["variable", "state", "state set", "subnet", "result", "file", "step", "setting"]


class Occurrence(NamedTuple):
    token: Token
    role: Role
    owner: str = ""
    """For a state, the declaration that lists it; for a setting, its step; or `FOREIGN`."""
    declares: bool = False

    @property
    def symbol(self) -> tuple[str, str, str]:
        return self.role, self.owner, self.token


FOREIGN = "from a file"
"""The owner of a variable that only shares its name with a declared one."""


def scope_of(settings: Mapping[str, Any], analysis: Analysis) -> Scope:
    """What a step's settings refer to, even if some of them are wrong or missing."""
    firsts = {key: next(words_in(value), None) for key, value in settings.items()}
    return Scope(
        analysis.named, {key: analysis.named.get(word or "") for key, word in firsts.items()}
    )


def occurrences(analysis: Analysis) -> Iterator[Occurrence]:
    walk = _Walk(analysis)
    for document in analysis.program.documents.values():
        for statement in document.statements:
            yield from walk.statement(statement)


def occurrence_at(analysis: Analysis, document: syntax.Document, offset: int) -> Occurrence | None:
    begun = [each for each in document.statements if each.keyword.start <= offset]
    found = _Walk(analysis).statement(begun[-1]) if begun else ()
    return next((each for each in found if each.token.start <= offset <= each.token.end), None)


def _uses(names: Iterable[Token], role: Role) -> Iterator[Occurrence]:
    return (Occurrence(without_lag(name), role) for name in names)


class _Walk:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.declarations = analysis.spec.declarations
        self.planned = {id(each.name): each for each in analysis.spec.steps}
        self.state_owners: dict[str, str] = {
            name: f"var {var.names[0]}" if isinstance(var.states, list) else f"states {var.states}"
            for var in analysis.program.each(syntax.Var)
            for name in var.names
        }

    def statement(self, statement: syntax.Statement) -> Iterator[Occurrence]:
        if isinstance(statement, syntax.Network | syntax.Expert | syntax.Step):
            yield Occurrence(statement.name, "result", declares=True)
        match statement:
            case syntax.Import(_, path):
                yield Occurrence(path, "file")
            case syntax.Network(_, _, list() as paths):
                yield from _uses(paths, "file")
            case syntax.States(_, name, states):
                yield Occurrence(name, "state set", declares=True)
                yield from (Occurrence(state, "state", f"states {name}", True) for state in states)
            case syntax.Var():
                yield from self._var(statement)
            case syntax.Subnet(_, name, members):
                yield Occurrence(name, "subnet", declares=True)
                yield from _uses(members, "variable")
            case syntax.Hypertree(_, body):
                for item in body.items:
                    if isinstance(item, syntax.Hyperlinks):
                        yield from _uses(item.subnets, "subnet")
            case syntax.Network(_, _, syntax.Block() as written):
                yield from _uses(mentions(written), "variable")
                for cpt in written.items:
                    if isinstance(cpt, syntax.Cpt):
                        yield from self._states_in(cpt)
            case syntax.Expert():
                yield from self._expert(statement)
            case syntax.Constraints(_, body):
                for rule in body.items:
                    groups = rule.tiers if isinstance(rule, syntax.Tiers) else rule.arcs.groups
                    yield from _uses((name for group in groups for name in group), "variable")
            case syntax.Step() if id(statement.name) in self.planned:
                yield from self._step(statement, self.planned[id(statement.name)])
            case syntax.Timeline():
                yield Occurrence(statement.name, "result")
                settings = self._step(statement, planned_timeline(statement, Reporter()))
                yield from (each for each in settings if each.role == "variable")
            case syntax.Emit(_, names):
                yield from _uses(names, "result")

    def _var(self, var: syntax.Var) -> Iterator[Occurrence]:
        yield from (Occurrence(name, "variable", declares=True) for name in var.names)
        if isinstance(var.states, Token):
            yield Occurrence(var.states, "state set")
        else:
            yield from (Occurrence(s, "state", f"var {var.names[0]}", True) for s in var.states)

    def _state(self, state: Token, variable: Token) -> Occurrence:
        return Occurrence(state, "state", self.state_owners.get(without_lag(variable), FOREIGN))

    def _states_in(self, cpt: syntax.Cpt) -> Iterator[Occurrence]:
        if isinstance(cpt.body, syntax.Gate):
            named = [(cpt.body.on, cpt.name), *((a.state, a.name) for a in conditions_of(cpt.body))]
            yield from (self._state(state, name) for state, name in named if state is not None)
        elif isinstance(cpt.body, syntax.Block):
            for row in cpt.body.items:
                for state, parent in zip(row.label, cpt.parents, strict=False):
                    if state != "_" or state.type == "STRING":
                        yield self._state(state, parent)

    def _expert(self, expert: syntax.Expert) -> Iterator[Occurrence]:
        subnets = self.declarations.sectioning.subnets
        for name in expert.scope or ():
            yield Occurrence(name, "subnet" if name in subnets else "variable")
        if isinstance(expert.body, Token):
            yield Occurrence(expert.body, "file")
        else:
            yield from _uses(names_in(expert.body.items), "variable")

    def _step(
        self, written: syntax.Step | syntax.Timeline, planned: PlannedStep
    ) -> Iterator[Occurrence]:
        yield Occurrence(written.keyword, "step")
        if written.path is not None:
            yield Occurrence(written.path, "file")
        scope = scope_of(planned.settings, self.analysis)
        for key, _ in written.body.items:
            if key in planned.step.settings:
                yield Occurrence(key, "setting", planned.step.name)
                yield from self._value(
                    planned.step.settings[key].kind, planned.settings[key], scope
                )

    def _value(self, kind: Kind | None, value: Any, scope: Scope) -> Iterator[Occurrence]:
        match kind, value:
            case Reference(), Token():
                yield Occurrence(value, "result")
            case VariableName(of), Token():
                value = without_lag(value)
                meant = (variables_in(scope, of) or {}).get(value)
                is_other = meant is not None and meant is not self.declarations.variables.get(
                    value, meant
                )
                yield Occurrence(value, "variable", FOREIGN * is_other)
            case ListOf(item), _:
                for each in value if isinstance(value, list) else [value]:
                    yield from self._value(item, each, scope)
            case Choice(options, otherwise), Token() if value not in options:
                yield from self._value(otherwise, value, scope)
            case MapOf(key_kind, value_kind), dict():
                for key, inner in value.items():
                    keys = list(self._value(key_kind, key, scope))
                    yield from keys
                    yield from self._value(value_kind, inner, scope)
                    if isinstance(kind, StateMap) and not any(each.owner for each in keys):
                        states = inner if isinstance(inner, dict) else [inner]
                        yield from (self._state(s, key) for s in states if isinstance(s, Token))
