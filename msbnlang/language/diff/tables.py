"""Differences between tables and gates, matched by the names of parents and states."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from msbnlang import limits
from msbnlang.arrays import Floats
from msbnlang.language.diff.change import Change, MovedRow
from msbnlang.model.gates import table_of
from msbnlang.model.network import GateInput, Network, Node
from msbnlang.model.text.gate_text import gate_text
from msbnlang.model.text.spelling import spell_state
from msbnlang.model.variable import Variable

MOST_ROWS = 5
# Relative, since 1e-12 against 2e-12 matters in a reliability model and rounding never does.
_TOLERANCE = 1e-9


def table_changes(old: Network, new: Network, within: str) -> list[Change]:
    """The tables that moved most come first."""
    shared = sorted(n for n in old.nodes if n in new.nodes and not _is_identical(old, new, n))
    found = [change for name in shared for change in _table_change(old, new, name, within)]
    return sorted(found, key=lambda change: -change.rows[0].distance if change.rows else -2)


def _table_change(old: Network, new: Network, name: str, within: str) -> Iterator[Change]:
    before, after = old.nodes[name], new.nodes[name]
    was, now = _form(old, name), _form(new, name)
    if was is None or now is None:
        if was != now:
            what = "gate" if before.gate or after.gate else "table"
            shown = (was, now) if what == "gate" else (None, None)
            yield Change("added" if now else "removed", within, what, (name,), *shown)
    elif before.gate and after.gate and not _is_reordered(before, after):
        if was != now:
            yield Change("changed", within, "gate", (name,), was, now)
    else:
        parents = list(dict.fromkeys((*after.parents, *before.parents)))
        if not _can_align(old, new, [*parents, name]):
            yield Change("changed", within, "table", (name,))
        elif change := _moved_rows(old, new, name, parents, within):
            yield change


def _form(network: Network, name: str) -> str | None:
    """The same for gates that differ only in the order of their inputs, or by rounding."""
    node = network.nodes[name]
    if (gate := node.gate) is None:
        return None if node.table is None else "table"
    inputs = (
        GateInput(*first, item.strength, tuple(others))
        for item in gate.inputs
        for first, *others in [sorted(item.conditions)]
    )
    gate = replace(gate, inputs=tuple(sorted(inputs, key=lambda item: item.conditions)))
    # Every state is named, since which one may go unsaid hangs on the others.
    unnamed = {parent: Variable(parent, ()) for parent in gate.parents}
    _, arguments = gate_text(gate, node.variable, unnamed, lambda number: f"{number:.12g}")
    return f"{spell_state(gate.on)} when {gate.kind}({', '.join(arguments)})"


def _is_reordered(before: Node, after: Node) -> bool:
    """A `logistic` gate of more than two states goes by their order."""
    return len(before.variable.states) > 2 and before.variable.states != after.variable.states


def _is_identical(old: Network, new: Network, name: str) -> bool:
    before, after = old.nodes[name], new.nodes[name]
    if before.parents != after.parents or before.table is None or after.table is None:
        return False
    same_states = (
        old.variables[v].states == new.variables[v].states for v in (name, *after.parents)
    )
    return all(same_states) and before.table.tobytes() == after.table.tobytes()


def _can_align(old: Network, new: Network, family: Sequence[str]) -> bool:
    shared = [name for name in family if name in old.nodes and name in new.nodes]
    cells = math.prod(len((new if v in new.nodes else old).variables[v].states) for v in family)
    return cells <= limits.TABLE_CELLS.most and all(
        set(old.variables[name].states) == set(new.variables[name].states) for name in shared
    )


def _moved_rows(
    old: Network, new: Network, name: str, parents: list[str], within: str
) -> Change | None:
    """A parent that only one side has counts as making no difference on the other."""
    states = {v: (new if v in new.nodes else old).variables[v].states for v in (*parents, name)}
    before, after = (_aligned(network, name, states) for network in (old, new))
    moved = np.flatnonzero(~np.isclose(before, after, rtol=_TOLERANCE, atol=0).all(axis=1))
    if not moved.size:
        return None
    distances = np.abs(before[moved] - after[moved]).sum(axis=1) / 2

    def row(rank: int) -> MovedRow:
        index = rest = int(moved[rank])
        given = {}
        for parent in reversed(parents):
            rest, code = divmod(rest, len(states[parent]))
            given[parent] = states[parent][code]
        was, now = (
            dict(zip(states[name], t[index].tolist(), strict=True)) for t in (before, after)
        )
        return MovedRow(dict(reversed(given.items())), was, now, float(distances[rank]))

    rows = tuple(map(row, np.argsort(-distances, kind="stable")[:MOST_ROWS]))
    return Change("changed", within, "table", (name,), rows=rows, rows_moved=len(moved))


def _aligned(network: Network, name: str, states: dict[str, tuple[str, ...]]) -> Floats:
    """The table, with a row for each configuration of `states` but for its last variable."""
    table = table_of(network, name)
    assert table is not None
    strides, stride = {}, 1
    for member in reversed((*network.parents[name], name)):
        strides[member], stride = stride, stride * len(network.variables[member].states)
    cells = np.zeros(1, np.intp)
    for member, wanted in states.items():
        own = network.variables[member].states if member in strides else wanted
        codes = {state: code * strides.get(member, 0) for code, state in enumerate(own)}
        cells = np.add.outer(cells, [codes[state] for state in wanted]).ravel()
    return table.ravel()[cells].reshape(-1, len(states[name]))
