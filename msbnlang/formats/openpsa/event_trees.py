"""The sequences of event trees, as gates over what their paths collect.

A path holds if all its formulas do, and a sequence if any of its paths does. Collected numbers
become events: where a fork has numbers but no formulas, exactly one of its paths is taken.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator

from msbnlang import limits
from msbnlang.diagnostics import refuse, warn
from msbnlang.formats.openpsa.definitions import Definition, Definitions, contents, name_of
from msbnlang.formats.openpsa.fault_trees import YES, FaultTrees, negated, plain
from msbnlang.formats.openpsa.paths import Branch, Walker
from msbnlang.formats.readers.safe_xml import Element
from msbnlang.model.network import GateInput
from msbnlang.model.psa.expressions import applied
from msbnlang.model.psa.safety import EventPath, EventTree, Expression

PathConditions = dict[Branch, list[GateInput]]
"""For each end of a tree, what must hold on the way there."""

_ROUNDING = 1e-9


def read_event_trees(definitions: Definitions, trees: FaultTrees) -> tuple[EventTree, ...]:
    """One for each initiating event that has a tree. Their variables are added to `trees`."""
    walker, found = Walker(definitions, trees), []
    for initiator, (tree, names) in _initiators(definitions).items():
        start = walker.walk(tree, names)
        _add_initiator(
            definitions, trees, definitions.names["initiating-event"].by_name[initiator], start
        )
        paths = _sequences(trees, initiator, start)
        forked = {event for path in paths for event, _ in path.forks}
        labels = {event: label for event, label in walker.labels.items() if event in forked}
        found.append(EventTree(initiator, labels, paths))
    if not found:
        for tree in definitions.of("event-tree")[:1]:
            message = (
                f"no initiating event leads to the event tree `{tree.name}`, so it is left out"
            )
            warn(
                message,
                f'add `<define-initiating-event name="I" event-tree="{tree.name}"/>`',
                tree.element,
            )
    _add_consequences(definitions, trees)
    return tuple(found)


def _initiators(definitions: Definitions) -> dict[str, tuple[Definition, tuple[str, ...]]]:
    """Each with its tree, and with its own name and those of the groups that lead to it."""
    found: dict[str, tuple[Definition, tuple[str, ...]]] = {}
    for top in definitions.of("initiating-event"):
        if not top.element.get("event-tree"):
            continue
        tree = definitions.require("event-tree", top.element, attribute="event-tree")
        pending: list[tuple[Definition, tuple[str, ...]]] = [(top, (top.name,))]
        seen = {top.name}
        while pending:
            event, names = pending.pop()
            limits.NESTING.enforce(len(names), "this group's depth", at=event.element)
            if event.kind == "initiating-event-group":
                for reference in reversed(contents(event.element)):
                    member = definitions.require("initiating-event", reference)
                    if member.name not in seen:
                        seen.add(member.name)
                        pending.append((member, (*names, member.name)))
            elif found.setdefault(event.name, (tree, names))[0] is not tree:
                raise refuse(f"`{event.name}` leads to two event trees", at=event.element)
    return found


def _add_initiator(
    definitions: Definitions, trees: FaultTrees, initiator: Definition, start: Branch
) -> None:
    """One that has no probability is taken to have happened."""
    if (body := initiator.body()) is None:
        return
    if body.tag == "parameter":
        start.factors.append(trees.expressions.read(body, ()))
    elif body.tag in ("consequence", "consequence-group"):
        start.formulas.append(GateInput(definitions.require("consequence", body).name, YES))
    else:
        start.formulas.append(trees.gate_input(body, initiator))


def _sequences(trees: FaultTrees, initiator: str, start: Branch) -> tuple[EventPath, ...]:
    ends: dict[str, list[Branch]] = defaultdict(list)
    for end in _ends(start):
        assert end.sequence
        ends[f"{initiator}/{name_of(end.sequence.element)}"].append(end)
    conditions = _Chances(trees, initiator, start).conditions()
    if conditions is None:
        message = f"the numbers on the paths of `{initiator}` add up to more than 1"
        help = "each sequence is right by itself, but they no longer exclude each other"
        warn(message, help, start.at)
        conditions = {}
        for name, own in ends.items():
            if (alone := _Chances(trees, name, start, set(own)).conditions()) is None:
                help = "it must be a probability, so leave out a frequency and multiply afterward"
                raise refuse(f"the sequence `{name}` comes to more than 1", help, own[0].at)
            conditions |= alone
    paths = {}
    for name, own in ends.items():
        assert own[0].sequence
        trees.declare(name, at := own[0].sequence.element)
        parts = [name] if len(own) == 1 else [trees.new_part(name, end.at) for end in own]
        for part, end in zip(parts, own, strict=True):
            if conditions[end]:
                trees.set_gate(part, plain("and", conditions[end]), end.at)
            else:
                trees.set_constant(part, True, end.at)
            paths[end] = EventPath(end.forks, name, part)
        if len(own) > 1:
            trees.set_gate(name, plain("or", [GateInput(part, YES) for part in parts]), at)
    return tuple(map(paths.__getitem__, _ends(start)))


def _ends(branch: Branch) -> Iterator[Branch]:
    if not branch.branches:
        yield branch
    for inner in branch.branches:
        yield from _ends(inner)


class _Chances:
    """Turns the numbers on the paths to some ends, or to all of them, into events."""

    def __init__(
        self, trees: FaultTrees, owner: str, start: Branch, ends: set[Branch] | None = None
    ) -> None:
        self._trees, self._owner, self._start, self._ends = trees, owner, start, ends
        self._weights: dict[Branch, Expression | None] = {}
        """Of all the paths through a branch, as far as the next fork by formulas."""
        self._by_chance: set[Branch] = set()
        self._taken: Counter[str] = Counter()
        self._fits = True

    def conditions(self) -> PathConditions | None:
        """None if the numbers are no probabilities."""
        self._weigh(self._start)
        self._check(self._start)
        return dict(self._follow(self._start, self._happening(self._start))) if self._fits else None

    def _weigh(self, branch: Branch) -> None:
        """A branch that leads to none of the ends gets no entry, and one with no number None."""
        for inner in branch.branches:
            self._weigh(inner)
        inners, factors = self._inners(branch), branch.factors
        if not inners and (branch.branches or (self._ends and branch not in self._ends)):
            return
        weights = [self._weights[inner] for inner in inners]
        if any(w is not None for w in weights) and not any(b.formulas for b in branch.branches):
            self._by_chance.add(branch)
            factors = [*factors, applied("add", *map(self._weight, inners))]
        else:
            for inner in inners:
                self._check(inner)
        self._weights[branch] = self._shared(applied("mul", *factors)) if factors else None

    def _inners(self, branch: Branch) -> list[Branch]:
        return [inner for inner in branch.branches if inner in self._weights]

    def _weight(self, branch: Branch) -> Expression:
        return 1.0 if (weight := self._weights[branch]) is None else weight

    def _check(self, branch: Branch) -> None:
        self._fits &= self._trees.expressions.mean(self._weight(branch)) <= 1 + _ROUNDING

    def _shared(self, expression: Expression) -> Expression:
        expressions = self._trees.expressions
        return expressions.shared(f"/{len(expressions.parameters)}", expression)

    def _follow(
        self, branch: Branch, held: list[GateInput]
    ) -> Iterator[tuple[Branch, list[GateInput]]]:
        held, inners = [*held, *branch.formulas], self._inners(branch)
        if not inners:
            yield branch, held
        choices = (
            self._one_of(inners) if branch in self._by_chance else map(self._happening, inners)
        )
        for inner, chosen in zip(inners, choices, strict=True):
            yield from self._follow(inner, [*held, *chosen])

    def _happening(self, branch: Branch) -> list[GateInput]:
        weight = self._weight(branch)
        is_certain = isinstance(weight, float) and abs(weight - 1) <= _ROUNDING
        return [] if is_certain else [self._event(branch, weight)]

    def _one_of(self, branches: list[Branch]) -> list[list[GateInput]]:
        """Each is taken by an event of its own, but for the likeliest, which is what remains."""
        mean = self._trees.expressions.mean
        *others, usual = ordered = sorted(branches, key=lambda b: mean(self._weight(b)))
        remaining, events = self._weight(usual), {}
        for branch in reversed(others):
            remaining = self._shared(applied("add", remaining, self._weight(branch)))
            share = applied("ite", remaining, applied("div", self._weight(branch), remaining), 0.0)
            events[branch] = self._event(branch, share)
        choices, none_yet = {}, list[GateInput]()
        for branch in ordered:
            choices[branch] = [*none_yet, events[branch]] if branch in events else none_yet
            none_yet = [*none_yet, negated(events[branch])] if branch in events else none_yet
        return [choices[branch] for branch in branches]

    def _event(self, branch: Branch, chance: Expression) -> GateInput:
        route = ", ".join(f"{event} {state}" for event, state in branch.forks)
        stem = (
            f"{self._owner}/{'='.join(branch.forks[-1])}"
            if branch.forks
            else f"{self._owner}/=start"
        )
        self._taken[stem] += 1
        name = stem + f"/{self._taken[stem]}" * (self._taken[stem] > 1)
        self._trees.declare(name, branch.at, route and f"The path {route}")
        self._trees.set_chance(name, applied("min", chance, 1.0), branch.at)
        return GateInput(name, YES)


def _add_consequences(definitions: Definitions, trees: FaultTrees) -> None:
    """A consequence is one sequence, and a group of them is any of its members."""
    for consequence in definitions.of("consequence"):
        element = consequence.element
        if consequence.kind == "consequence":
            members = [_sequence_of(element, trees)]
        else:
            members = [definitions.require("consequence", each).name for each in contents(element)]
        if members:
            inputs = [GateInput(member, YES) for member in members]
            trees.set_gate(consequence.name, plain("or", inputs), element)
        else:
            trees.set_constant(consequence.name, False, element)


def _sequence_of(consequence: Element, trees: FaultTrees) -> str:
    name = "/".join(name_of(consequence.child(tag)) for tag in ("initiating-event", "sequence"))
    return trees.builder.variable(name, consequence).name
