"""GeNIe's XDSL: nodes with tables, deterministic nodes and noisy-MAX nodes."""

from __future__ import annotations

import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from msbnlang.arrays import Floats
from msbnlang.diagnostics import refuse, suggest, warn
from msbnlang.formats.exchange.notes import PROPERTY
from msbnlang.formats.exchange.plates import START_PROPERTY
from msbnlang.formats.exchange.restoring import NotedBuilder
from msbnlang.formats.readers.builder import (
    EDITORS_SLACK,
    NetworkBuilder,
    composed,
    first_description,
    prose,
    unmodelled,
)
from msbnlang.formats.readers.numerals import numbers
from msbnlang.formats.readers.safe_xml import Element, read_xml
from msbnlang.formats.readers.xdsl_plate import parents_of, read_plate
from msbnlang.model.network import Gate, GateInput, Network
from msbnlang.model.time.timeline import Timeline
from msbnlang.model.validity import rescaled, row_faults
from msbnlang.model.variable import Variable

_AGRUM = re.compile(r"aGrUM(?: (\d{1,4})\.(\d{1,4}))?")
_NEWEST_AGRUM_TRIED = (3, 3)
_UNMODELLED = {"equation": "continuous (equation)", "mau": "multi-attribute utility"}


def read_xdsl(path: Path) -> Network:
    root = read_xml(path)
    if root.tag != "smile":
        raise refuse("this is not XDSL, whose root element is `<smile>`", at=root)
    nodes = root.child("nodes").children()
    shown = {node.get("id"): node for node in root.children("extensions/genie//node")}
    builder = NotedBuilder()
    if any(genie.get("app").startswith("GeNIe") for genie in root.children("extensions/genie")):
        builder.slack = EDITORS_SLACK
    names = [
        builder.declare_noted(_variable(node, shown.get(node.get("id"))), _note(node), node)
        for node in nodes
    ]
    elements = dict(zip(names, nodes, strict=True))
    is_dynamic = bool(root.children("dynamic/*") or _note(root, "properties/", START_PROPERTY))
    if is_dynamic:
        read_plate(builder, elements, root, _note(root, "properties/", START_PROPERTY), _define)
    else:
        step = -1 if _lists_parents_backwards(root) else 1
        for name, node in elements.items():
            _define(builder, builder.connect(name, parents_of(node)[::step], node), node)
    description = prose("\n".join(root.texts("extensions/genie/comment")))
    note = _note(root, "properties/")
    network = builder.restore(root.get("id"), description, note, root)
    fixed = tuple(name for name, node in elements.items() if not node.get("dynamic"))
    if is_dynamic and fixed and not note:
        return replace(network, timeline=Timeline("1 step", fixed))
    return network


def _define(builder: NetworkBuilder, name: str, node: Element) -> None:
    if node.tag not in _DEFINITIONS:
        raise unmodelled(name, node.tag, node)
    _DEFINITIONS[node.tag](builder, name, node)


def _lists_parents_backwards(root: Element) -> bool:
    """pyAgrum's first parent varies fastest, where GeNIe's varies slowest."""
    for genie in root.children("extensions/genie"):
        if saver := _AGRUM.match(genie.get("app")):
            if tuple(map(int, saver.groups("0"))) > _NEWEST_AGRUM_TRIED:
                message = "this pyAgrum is taken to list parents backwards, as 3.3 and earlier do"
                warn(message, "check one table with several parents, or save as BIF", genie)
            return True
    return False


def _note(element: Element, folder: str = "", key: str = PROPERTY) -> str:
    found = element.children(f"{folder}property")
    return "".join([item.content for item in found if item.get("id") == key])


def _variable(node: Element, shown: Element | None) -> Variable:
    name = node.attribute("id")
    if node.tag == "noisyadder":
        message = f"`{name}` is a noisy-adder node, whose table cannot be read"
        raise refuse(message, "make it a general chance node in GeNIe, and save again", node)
    if node.tag not in _DEFINITIONS:
        raise unmodelled(name, _UNMODELLED.get(node.tag, node.tag), node)
    texts = [] if shown is None else shown.texts("comment") + shown.texts("name")
    states = [state.attribute("id") for state in node.children("state")]
    return Variable(name, tuple(states), description=first_description(texts, name))


def _define_table(builder: NetworkBuilder, name: str, node: Element) -> None:
    table = node.child("probabilities")
    builder.set_table(name, numbers(table.content, table), table)


def _define_deterministic(builder: NetworkBuilder, name: str, node: Element) -> None:
    rows, columns = builder.reserve_table(name)
    listed = node.child("resultingstates")
    results = composed(listed.content).split()
    positions = {state: index for index, state in enumerate(builder.variables[name].states)}
    if len(results) != rows:
        raise refuse(f"`{name}` needs {rows:,} resulting states, not {len(results):,}", at=listed)
    if stray := next((state for state in results if state not in positions), None):
        message = f"`{stray}` is not a state of `{name}`"
        raise refuse(message, suggest(stray, positions, "states"), listed)
    table = np.equal.outer([positions[state] for state in results], np.arange(columns))
    builder.set_table(name, table.astype(np.float64), listed)


def _define_noisy_max(builder: NetworkBuilder, name: str, node: Element) -> None:
    """Each parent and the leak propose a state, and the earliest in the list of states wins."""
    parents = [builder.variables[parent] for parent in builder.parents[name]]
    *effects, leak = _noisy_effects(builder.variables[name], parents, node)
    if leak.size == 2 and all(np.count_nonzero(effect[:, 0]) == 1 for effect in effects):
        inputs = tuple(
            GateInput(parent.name, parent.states[effect[:, 0].argmax()], float(effect[:, 0].max()))
            for parent, effect in zip(parents, effects, strict=True)
        )
        on = builder.variables[name].states[0]
        builder.gates[name] = Gate("noisy_or", on, inputs, leak=float(leak[0, 0]))
        return
    _, columns = builder.reserve_table(name)
    # Products of "this state or a later one" would round a rare state away; sums do not.
    table = leak
    for effect in effects:
        so_far, later = table[:, None], _later(table)[:, None]
        table = (so_far * (effect + _later(effect)) + later * effect).reshape(-1, columns)
    builder.set_table(name, table, node)


def _later(rows: Floats) -> Floats:
    """For each state, the probability of those after it."""
    later = np.zeros_like(rows)
    later[:, :-1] = rows[:, :0:-1].cumsum(axis=1)[:, ::-1]
    return later


def _noisy_effects(variable: Variable, parents: list[Variable], node: Element) -> list[Floats]:
    """What each state of each parent proposes, and last what the leak does.

    The file lists a parent's states from the strongest down, in the order of any `<strengths>`.
    """
    listed = node.child("parameters")
    values = numbers(listed.content, listed)
    sizes = [len(parent.states) for parent in parents]
    strengths = np.array([state for size in sizes for state in range(size)], np.float64)
    if node.children("strengths"):
        strengths = numbers(node.child("strengths").content, node)
    shape = sum(sizes) + 1, len(variable.states)
    if values.size != math.prod(shape):
        message = f"`{variable.name}` needs {math.prod(shape):,} parameters, not {values.size:,}"
        raise refuse(message, at=listed)
    for row, reason in row_faults(values.reshape(shape)).items():
        raise refuse(f"parameter row {row + 1} of `{variable.name}` {reason}", at=listed)
    ends = np.cumsum(sizes, dtype=int)
    orders = np.split(strengths, ends)
    if [sorted(order) for order in orders] != [list(range(size)) for size in (*sizes, 0)]:
        message = f"the strengths of `{variable.name}` must number each parent's states from 0"
        raise refuse(message, at=node)
    *effects, leak = np.split(rescaled(values.reshape(shape)), ends)
    return [*(rows[order.argsort()] for rows, order in zip(effects, orders, strict=False)), leak]


_DEFINITIONS = {
    "cpt": _define_table,
    "deterministic": _define_deterministic,
    "noisymax": _define_noisy_max,
}
