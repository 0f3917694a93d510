"""Modules: the gates that share nothing with the rest of a circuit, and so can be solved apart.

Dutuit and Rauzy, "A linear-time algorithm to find modules of fault trees", 1996.
"""

from __future__ import annotations

from collections.abc import Sequence

from msbnlang.inference.diagrams.circuit import Circuit


def outermost(circuit: Circuit, roots: Sequence[int]) -> list[int]:
    """The nodes of the roots that no other root rests on."""
    gates = circuit.gates_below(roots) if len(roots) > 1 else []
    inner = {literal >> 1 for gate in gates for literal in circuit.votes[gate].inputs}
    return list(dict.fromkeys(root >> 1 for root in roots if root >> 1 and root >> 1 not in inner))


def find_modules(circuit: Circuit, roots: Sequence[int]) -> set[int]:
    """A gate is a module if a walk meets all below it only between entering and leaving it."""
    first: dict[int, int] = {}
    last: dict[int, int] = {}
    left: dict[int, int] = {}
    pending, clock = outermost(circuit, roots), 0
    while pending:
        node, clock = pending.pop(), clock + 1
        if node < 0:
            left[-node] = last[-node] = clock
            continue
        last[node] = clock
        if first.setdefault(node, clock) == clock and (vote := circuit.votes.get(node)):
            pending.append(-node)
            pending += [literal >> 1 for literal in vote.inputs]
    modules = set()
    for gate, left_at in left.items():
        inputs = [literal >> 1 for literal in circuit.votes[gate].inputs]
        earliest, latest = min(map(first.__getitem__, inputs)), max(map(last.__getitem__, inputs))
        if first[gate] < earliest and latest < left_at:
            modules.add(gate)
        first[gate], last[gate] = min(first[gate], earliest), max(last[gate], latest)
    return modules
