"""An event tree walked for one initiating event: what each branch collects, and where it leads."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from msbnlang import limits
from msbnlang.diagnostics import refuse, suggest
from msbnlang.formats.openpsa.definitions import (
    Definition,
    Definitions,
    contents,
    name_of,
    unmodelled,
)
from msbnlang.formats.openpsa.expressions import truth
from msbnlang.formats.openpsa.fault_trees import FaultTrees
from msbnlang.formats.openpsa.houses import HouseSettings
from msbnlang.formats.readers.builder import prose
from msbnlang.formats.readers.safe_xml import Element
from msbnlang.model.network import GateInput
from msbnlang.model.psa.safety import Expression


@dataclass(eq=False)
class Branch:
    """From one fork up to the next, or to a sequence."""

    at: Element
    forks: tuple[tuple[str, str], ...] = ()
    """Each functional event so far, and its state."""
    houses: Mapping[str, bool] = field(default_factory=dict)
    formulas: list[GateInput] = field(default_factory=list)
    factors: list[Expression] = field(default_factory=list)
    branches: list[Branch] = field(default_factory=list)
    sequence: Definition | None = None


class Walker:
    def __init__(self, definitions: Definitions, trees: FaultTrees) -> None:
        self._definitions, self._trees = definitions, trees
        self._settings = HouseSettings(trees)
        self._open: list[Definition] = []
        self._steps = self._depth = 0
        self._names: tuple[str, ...] = ()
        self.labels: dict[str, str] = {}
        """Of the functional events of the trees in the last walk."""

    def walk(self, tree: Definition, names: tuple[str, ...]) -> Branch:
        """`names` are those of the initiating event and of the groups that it is in."""
        self._names, self.labels = names, {}
        self._enter(tree, start := Branch(tree.element), tree)
        return start

    def _enter(self, part: Definition, branch: Branch, tree: Definition) -> None:
        """Carry on in a tree, a named branch, a sequence or a rule."""
        if any(part is other for other in self._open):
            message = f"the {part.kind.replace('-', ' ')} `{part.name}` leads back to itself"
            raise refuse(message, at=part.element)
        self._open.append(part)
        if part.kind == "event-tree":
            parts = (f"define-{kind}" for kind in ("functional-event", "sequence", "branch"))
            part.element.allow("label", "attributes", "initial-state", *parts)
            for event in part.element.children("define-functional-event"):
                self.labels.setdefault(name_of(event), prose(event.text("label")))
            branch.sequence = None
            self._follow(part.element.child("initial-state"), branch, part)
        elif part.kind == "branch":
            self._follow(part.element, branch, tree)
        else:
            self._run_all(part.element, branch, tree)
        self._open.pop()

    def _follow(self, element: Element, branch: Branch, tree: Definition) -> None:
        *instructions, end = contents(element) or [element]
        for instruction in instructions:
            self._run(instruction, branch, tree)
        if end.tag == "fork":
            self._fork(end, branch, tree)
        elif end.tag in ("branch", "sequence"):
            part = self._definitions.require(end.tag, end, (tree.name,))
            branch.sequence = part if end.tag == "sequence" else None
            self._count(end, branch)
            self._enter(part, branch, tree)
        else:
            message = f"`<{element.tag}>` must end in a `<fork>`, a `<sequence>` or a `<branch>`"
            raise refuse(message, at=end)

    def _fork(self, fork: Element, branch: Branch, tree: Definition) -> None:
        fork.allow("path")
        if (event := name_of(fork, "functional-event")) not in self.labels:
            help = suggest(event, self.labels, "functional events")
            raise refuse(f"unknown functional event `{event}`", help, fork)
        states = [name_of(path, "state") for path in fork.children()]
        if not states or len(set(states)) < len(states):
            raise refuse(
                f"the fork of `{event}` needs paths, each with a state of its own", at=fork
            )
        # A path that is taken by chance must rule out each of the others.
        self._steps += math.comb(len(states), 2)
        for path, state in zip(fork.children(), states, strict=True):
            branch.branches.append(taken := Branch(path, (*branch.forks, (event, state))))
            taken.houses = branch.houses
            self._count(path, taken)
            self._follow(path, taken, tree)

    def _run_all(self, block: Element, branch: Branch, tree: Definition) -> None:
        for instruction in contents(block):
            self._run(instruction, branch, tree)

    def _run(self, instruction: Element, branch: Branch, tree: Definition) -> None:
        self._count(instruction, branch)
        self._depth += 1
        if branch.branches or (branch.sequence and not self._is_open(branch.sequence)):
            message = "nothing can follow a link to another event tree"
            raise refuse(message, "move this before the link", instruction)
        match instruction.tag, instruction.children():
            case "collect-formula", [formula]:
                branch.formulas.append(self._formula(formula, branch, tree))
            case "collect-expression", [expression]:
                branch.factors.append(self._factor(expression, branch))
            case "set-house-event", [value] if instruction.get("direction", "forward") == "forward":
                house = self._definitions.require("event", instruction)
                if house.kind != "house-event":
                    raise refuse(f"`{house.name}` is no house event", at=instruction)
                branch.houses = {**branch.houses, house.name: truth(value)}
            case "set-house-event", [_]:
                raise unmodelled(instruction, "only the direction `forward` is; set it earlier")
            case "if", [condition, then, *otherwise] if len(otherwise) < 2:
                if not isinstance(holds := self._expression(condition, branch), float):
                    message = "this condition depends on a random deviate or on a time"
                    raise refuse(message, "test events and constants only", condition)
                for chosen in [then] if holds else otherwise:
                    self._run(chosen, branch, tree)
            case "block", _:
                self._run_all(instruction, branch, tree)
            case "rule", []:
                self._enter(self._definitions.require("rule", instruction), branch, tree)
            case "event-tree", [] if branch.sequence:
                self._enter(self._definitions.require("event-tree", instruction), branch, tree)
            case "event-tree", _:
                raise refuse("only a sequence can link to another event tree", at=instruction)
            case "collect-formula" | "collect-expression" | "set-house-event" | "if", found:
                message = f"`<{instruction.tag}>` cannot take {len(found)} arguments"
                raise refuse(message, at=instruction)
            case _:
                raise unmodelled(instruction)
        self._depth -= 1

    def _is_open(self, sequence: Definition) -> bool:
        return any(part is sequence for part in self._open)

    def _formula(self, formula: Element, branch: Branch, tree: Definition) -> GateInput:
        collected = self._trees.gate_input(formula, tree)
        return replace(collected, parent=self._settings.under(collected.parent, branch.houses))

    def _factor(self, element: Element, branch: Branch) -> Expression:
        factor, expressions = self._expression(element, branch), self._trees.expressions
        if expressions.mean(factor) < 0:
            raise refuse("a path cannot collect a negative number", at=element)
        return factor

    def _expression(self, element: Element, branch: Branch) -> Expression:
        def holds(test: Element) -> bool:
            if test.tag == "test-initiating-event":
                return self._definitions.require("initiating-event", test).name in self._names
            self._definitions.require("functional-event", test)
            return dict(branch.forks).get(name_of(test)) == name_of(test, "state")

        return self._trees.expressions.read(element, (), holds)

    def _count(self, at: Element, branch: Branch) -> None:
        self._steps += 1
        limits.EVENT_TREE_STEPS.enforce(self._steps, "this model", at=at)
        depth = len(branch.forks) + len(self._open) + self._depth
        limits.NESTING.enforce(depth, "this path's depth", at=at)
