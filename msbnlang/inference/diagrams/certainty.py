"""Events of probability 0 or 1. As variables they can be ranked, and as constants cost nothing.

Real models switch whole trees off with such events, which makes a diagram that keeps them
thousands of times larger.
"""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from msbnlang.inference.diagrams.circuit import Circuit
from msbnlang.inference.diagrams.construction import BeyondDiagrams, build_diagram
from msbnlang.inference.diagrams.diagram import Diagram
from msbnlang.inference.diagrams.simplify import with_constants

_MOST_WITH_ALL = 2**15
_MOST_WITH_CERTAIN = 2**20
"""An event that never happens has no share in a failure, so it is given up sooner."""


class Settled(NamedTuple):
    diagram: Diagram
    constants: frozenset[int]
    """The events, not negated, that it treats as constants."""


def build_settling(circuit: Circuit, root: int, events: Collection[int]) -> Settled:
    """The diagram of a root. While it is too large, more of these events become constants."""
    never = frozenset(event for event in events if not circuit.chances[event])
    every = never.union(event for event in events if not circuit.chances[event ^ 1])

    def settled(constants: frozenset[int]) -> int:
        return with_constants(circuit, root, constants) if constants else root

    def built(literal: int, constants: frozenset[int], *most: int) -> Settled:
        diagram = build_diagram(circuit, (literal,), *most)
        entries = {**diagram.entries, root: diagram.entries[literal]}
        return Settled(replace(diagram, entries=entries), constants)

    ladder = [frozenset[int](), never, every]
    roots = list(map(settled, ladder))
    for at, most in enumerate((_MOST_WITH_ALL, _MOST_WITH_CERTAIN)):
        if roots[at] == roots[-1]:
            return built(roots[at], ladder[at])
        with suppress(BeyondDiagrams):
            return built(roots[at], ladder[at], most)
    return built(roots[-1], every)
