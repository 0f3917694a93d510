"""The order in which a diagram tests its variables, which decides how large it grows.

Each order starts as a depth-first walk of the circuit, and they differ in which input comes next.
None is best on every tree.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from msbnlang.inference.diagrams.circuit import Circuit
from msbnlang.inference.diagrams.modules import outermost
from msbnlang.inference.diagrams.relaxation import relaxed, width

_SUPPORT_BITS = 2**14
"""Variables past this many share bits, which blurs a heuristic but keeps memory linear."""
_WIDEST_RESORTED = 64
_MOST_WIDENING = 1.1
"""A relaxed order that is wider than this starts well and ends badly, so it is not offered."""


class Walks:
    """Orders of a circuit's variables: its events, and the modules that stand in for gates."""

    def __init__(self, circuit: Circuit, roots: Sequence[int], modules: set[int]) -> None:
        gates = circuit.gates_below(roots)
        self._inputs = {g: [literal >> 1 for literal in circuit.votes[g].inputs] for g in gates}
        self._starts = outermost(circuit, roots)
        self._modules = modules
        self._uses = Counter(node for inputs in self._inputs.values() for node in inputs)
        self._opened = self._inputs.keys() - modules
        variables = [node for node in (*self._starts, *self._uses) if node not in self._opened]
        bits = [1 << bit for bit in range(min(len(variables), _SUPPORT_BITS))]
        self._support = {node: bits[at % len(bits)] for at, node in enumerate(variables)}
        self._weight = dict.fromkeys(variables, 1.0)
        for gate in sorted(self._opened):
            self._weight[gate] = sum(self._weight[node] for node in self._inputs[gate])
            support = 0
            for node in self._inputs[gate]:
                support |= self._support[node]
            self._support[gate] = support
        self._placed = 0
        self._block_of: dict[int, int] = {}
        """For each node, the turn of the module that it lies in."""

    def orders(self) -> Iterator[list[int]]:
        """The likeliest to do well first."""
        yield (first := self._walk(self._fewest_new))
        familiar = self._walk(self._most_familiar)
        if self._inputs:
            widest = _MOST_WIDENING * width(first, self._inputs, self._modules)
            for walk in (first, familiar):
                order = relaxed(walk, self._inputs, self._modules, self._block_of)
                if width(order, self._inputs, self._modules) <= widest:
                    yield order
        yield familiar
        yield from map(self._walk, (self._most_shared, self._heaviest))

    def _walk(self, heuristic: Callable[[int], tuple[float, ...]]) -> list[int]:
        """The variables from the top down. Those of a module lie together, below the module."""
        order: list[int] = []
        seen = self._block_of = {}
        modules = map(self._inputs.__getitem__, sorted(self._modules, reverse=True))
        for block, inputs in enumerate([self._starts, *modules]):
            self._placed = 0
            stack = [sorted(inputs, key=heuristic)[::-1]]
            while stack:
                if not stack[-1]:
                    stack.pop()
                    if stack and len(stack[-1]) <= _WIDEST_RESORTED:
                        stack[-1].sort(key=heuristic, reverse=True)
                elif (node := stack[-1].pop()) not in seen:
                    seen[node] = block
                    if node in self._opened:
                        stack.append(sorted(self._inputs[node], key=heuristic)[::-1])
                    else:
                        order.append(node)
                        self._placed |= self._support[node]
        return order

    def _new_variables(self, node: int) -> int:
        return (self._support[node] & ~self._placed).bit_count()

    def _is_shared_or_gate(self, node: int) -> bool:
        return node in self._opened or self._uses[node] > 1

    def _fewest_new(self, node: int) -> tuple[float, ...]:
        return self._new_variables(node), -self._support[node].bit_count()

    def _heaviest(self, node: int) -> tuple[float, ...]:
        return self._is_shared_or_gate(node), -self._weight[node], -self._uses[node]

    def _most_shared(self, node: int) -> tuple[float, ...]:
        return -self._uses[node], -self._support[node].bit_count()

    def _most_familiar(self, node: int) -> tuple[float, ...]:
        familiar = (self._support[node] & self._placed).bit_count()
        return self._is_shared_or_gate(node), -familiar, self._new_variables(node)
