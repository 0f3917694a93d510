"""Rewrites of a circuit that keep its meaning, and leave smaller and more independent parts."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from msbnlang.inference.diagrams.circuit import FALSE, TRUE, Circuit, Vote
from msbnlang.inference.diagrams.modules import find_modules

_WIDEST_FACTORED = 64
"""A wider input is left whole, or many gates that share it would take quadratic time."""


def simplify(circuit: Circuit, roots: Sequence[int]) -> list[int]:
    """Literals with the same meaning as `roots`. The circuit gains their gates."""
    for rewrite in (_merge_nested, _factor, _merge_nested, _group_twins):
        roots = rewrite(circuit, roots)
    return list(roots)


def with_constants(circuit: Circuit, root: int, events: Iterable[int]) -> int:
    """The root with each of these events that has probability 0 or 1 made a constant."""
    literals = (event ^ negated for event in events for negated in (0, 1))
    constants = {at: FALSE for at in literals if circuit.chances[at] == 0}
    constants |= {at ^ 1: TRUE for at in constants}
    return _rebuild(circuit, [root], _votes_below(circuit, [root]), known=constants)[0]


def _merge_nested(circuit: Circuit, roots: Sequence[int]) -> list[int]:
    """or(a, or(b, c)) becomes or(a, b, c), where nothing else uses the inner gate."""
    gates = circuit.gates_below(roots)
    uses = Counter(literal >> 1 for gate in gates for literal in circuit.votes[gate].inputs)
    uses.update(literal >> 1 for literal in roots)
    merged: dict[int, Vote] = {}
    absorbed: set[int] = set()
    for gate in reversed(gates):
        vote = circuit.votes[gate]
        if gate in absorbed:
            continue
        if vote.is_plain:
            inputs, pending = [], list(reversed(vote.inputs))
            while pending:
                literal = pending.pop()
                if uses[literal >> 1] == 1 and (parts := _parts(circuit, literal, vote.is_or)):
                    absorbed.add(literal >> 1)
                    pending += reversed(parts)
                else:
                    inputs.append(literal)
            vote = Vote(1 if vote.is_or else len(inputs), tuple(inputs))
        merged[gate] = vote
    votes = dict(reversed(merged.items()))
    return _rebuild(circuit, roots, votes)


def _factor(circuit: Circuit, roots: Sequence[int]) -> list[int]:
    """or(and(a, b), and(a, c)) becomes and(a, or(b, c)), and likewise its dual."""

    def factored(vote: Vote, inputs: list[int]) -> int:
        outer, inner = vote.is_or, not vote.is_or
        terms = {
            literal: _parts(circuit, literal, inner, _WIDEST_FACTORED) or [literal]
            for literal in inputs
        }
        every_part = [part for term in terms.values() for part in term]
        if len(set(every_part)) == len(every_part):
            return circuit.join(outer, inputs)
        shared = Counter(every_part)
        groups = defaultdict(list)
        for literal, term in terms.items():
            groups[max(term, key=lambda part: (shared[part], part))].append(literal)

        def product(group: list[int]) -> int:
            if len(group) == 1:
                return group[0]
            common = set.intersection(*(set(terms[literal]) for literal in group))
            rests = ([part for part in terms[literal] if part not in common] for literal in group)
            rest = circuit.join(outer, [circuit.join(inner, parts) for parts in rests])
            return circuit.join(inner, [*sorted(common), rest])

        return circuit.join(outer, [product(group) for group in groups.values()])

    return _rebuild(circuit, roots, _votes_below(circuit, roots), factored)


def _group_twins(circuit: Circuit, roots: Sequence[int]) -> list[int]:
    """Independent inputs that always occur together get a gate of their own, which is a module."""
    votes = _votes_below(circuit, roots)
    modules = find_modules(circuit, roots)
    users, roles = defaultdict(list), defaultdict(set)
    for gate, vote in votes.items():
        for literal in vote.inputs:
            users[literal >> 1].append(gate)
            roles[literal >> 1].add(vote.is_or ^ (literal & 1) if vote.is_plain else None)
    families: dict[tuple[int, ...], int] = {}
    family_of = {
        node: families.setdefault(tuple(gates), -node)
        for node, gates in users.items()
        if (node in modules or node not in votes) and roles[node] in ({0}, {1})
    }

    def grouped(vote: Vote, inputs: list[int]) -> int:
        groups = defaultdict(list)
        for before, literal in zip(vote.inputs, inputs, strict=True):
            groups[family_of.get(before >> 1, before)].append(literal)
        parts = [circuit.join(vote.is_or, group) for group in groups.values()]
        return circuit.join(vote.is_or, parts)

    return _rebuild(circuit, roots, votes, grouped)


def _votes_below(circuit: Circuit, roots: Sequence[int]) -> dict[int, Vote]:
    return {gate: circuit.votes[gate] for gate in circuit.gates_below(roots)}


def _parts(circuit: Circuit, literal: int, is_or: bool, most: float = float("inf")) -> list[int]:
    """The inputs of a literal that is an `or` (or an `and`), by De Morgan's laws if need be."""
    vote, negated = circuit.votes.get(literal >> 1), literal & 1
    if vote and (vote.is_or if is_or != negated else vote.is_and) and len(vote.inputs) <= most:
        return [part ^ negated for part in vote.inputs]
    return []


def _rebuild(
    circuit: Circuit,
    roots: Sequence[int],
    votes: dict[int, Vote],
    rewrite: Callable[[Vote, list[int]], int] | None = None,
    known: Mapping[int, int] | None = None,
) -> list[int]:
    """Make each gate again from its new inputs, with `rewrite` if it is an `and` or an `or`."""
    new = dict(known or {})

    def renamed(literals: Sequence[int]) -> list[int]:
        return [new.get(literal, literal) for literal in literals]

    for gate, vote in votes.items():
        inputs = renamed(vote.inputs)
        if rewrite and vote.is_plain:
            literal = rewrite(vote, inputs)
        else:
            literal = circuit.vote(vote.needed, inputs)
        new[2 * gate], new[2 * gate + 1] = literal, literal ^ 1
    return renamed(roots)
