"""A Boolean circuit over independent events.

A literal is twice a node's number, plus one if it is negated. Node 0 is the constant true, and a
node's inputs have lower numbers than itself. Every gate is a vote: `or` needs one of its inputs,
and `and` needs them all.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

TRUE, FALSE = 0, 1


class Vote(NamedTuple):
    needed: int
    inputs: tuple[int, ...]

    @property
    def is_or(self) -> bool:
        return self.needed == 1

    @property
    def is_and(self) -> bool:
        return self.needed == len(self.inputs)

    @property
    def is_plain(self) -> bool:
        return self.needed in (1, len(self.inputs))


class Circuit:
    """Grows by one node at a time. Constants are folded, and equal gates are one node."""

    def __init__(self) -> None:
        self.votes: dict[int, Vote] = {}
        self.chances = {TRUE: 1.0, FALSE: 0.0}
        """The probability of each literal of an event, and of the constants."""
        self._literals: dict[Vote, int] = {}
        self._size = 1

    def event(self, chance_on: float, chance_off: float) -> int:
        """Both chances are given, since 1 - p loses a small complement."""
        literal = self._new_literal()
        self.chances[literal], self.chances[literal ^ 1] = chance_on, chance_off
        return literal

    def one_of(self, chances: list[float]) -> list[int]:
        """Literals of which exactly one holds, each with its chance."""
        chosen, none_yet = [], TRUE
        for position, chance in enumerate(chances):
            rest = sum(chances[position + 1 :])
            if chance and rest:
                this_one = self.event(chance / (chance + rest), rest / (chance + rest))
            else:
                this_one = TRUE if chance else FALSE
            chosen.append(self.join(False, [none_yet, this_one]))
            none_yet = self.join(False, [none_yet, this_one ^ 1])
        return chosen

    def join(self, is_or: bool, inputs: list[int]) -> int:
        """The `or` of the inputs, or else their `and`."""
        return inputs[0] if len(inputs) == 1 else self.vote(1 if is_or else len(inputs), inputs)

    def differ(self, first: int, second: int) -> int:
        return self.vote(1, [self.vote(2, [first, second ^ 1]), self.vote(2, [first ^ 1, second])])

    def vote(self, needed: int, inputs: list[int]) -> int:
        if inputs and min(inputs) <= FALSE:
            needed -= inputs.count(TRUE)
            inputs = [literal for literal in inputs if literal > FALSE]
        if not 0 < needed <= len(inputs):
            return TRUE if needed <= 0 else FALSE
        if needed in (1, len(inputs)):
            inputs = list(dict.fromkeys(inputs))
            needed = min(needed, len(inputs))
        if len(inputs) == 1:
            return inputs[0]
        key = Vote(needed, tuple(sorted(inputs)))
        if key not in self._literals:
            self._literals[key] = literal = self._new_literal()
            self.votes[literal >> 1] = Vote(needed, tuple(inputs))
        return self._literals[key]

    def gates_below(self, roots: Iterable[int]) -> list[int]:
        """The gates that these literals rest on, inputs first."""
        votes = self.votes
        found = {literal >> 1 for literal in roots} & votes.keys()
        frontier = list(found)
        while frontier:
            for literal in votes[frontier.pop()].inputs:
                if (node := literal >> 1) in votes and node not in found:
                    found.add(node)
                    frontier.append(node)
        return sorted(found)

    def consequences(self, events: Iterable[int]) -> set[int]:
        """The literals that hold, given one literal of each event."""
        holding = {TRUE, *events}
        for gate, vote in self.votes.items():
            holding.add(2 * gate + (sum(at in holding for at in vote.inputs) < vote.needed))
        return holding

    def _new_literal(self) -> int:
        self._size += 1
        return 2 * (self._size - 1)
