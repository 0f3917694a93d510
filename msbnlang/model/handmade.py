"""Records that a Python program built, held to the rules that a spec or a file is held to.

Any collection will do for a tuple, and nested lists for a table.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import pairwise
from numbers import Integral, Real
from typing import Any, TypeVar, cast, get_args
from weakref import WeakKeyDictionary

import numpy as np

from msbnlang import limits
from msbnlang.diagnostics import InputError, counted, listing, refuse, suggest
from msbnlang.model.beliefs import Constraints, Expert
from msbnlang.model.graphs.hypertree import derive_hypertree
from msbnlang.model.graphs.legality import Fault, check_network, check_sectioning
from msbnlang.model.network import GateKind, Network, Node
from msbnlang.model.sectioning import Sectioning
from msbnlang.model.table import MISSING, Table
from msbnlang.model.validity import ROW_TOLERANCE, checked_tables, control_character
from msbnlang.model.variable import Arc, Variable

T = TypeVar("T")
_checked: WeakKeyDictionary[Network | Table, Any] = WeakKeyDictionary()
"""What each came to, or None if it is sound as it is. They are large, and used again and again."""


def checked(value: T) -> T:
    """The record in its proper form, or an error. Anything else is passed on as it is."""
    match value:
        case Network() | Table():
            if value not in _checked:
                found = _network(value) if isinstance(value, Network) else _table(value)
                _checked[value] = vouched(found)
            return cast(T, value if _checked[value] is None else _checked[value])
        case list() | tuple() if any(isinstance(item, Expert) for item in value):
            return cast(T, tuple(map(checked, value)))
        case Mapping() if any(isinstance(item, Variable) for item in value.values()):
            return cast(T, {key: _under(key, item) for key, item in value.items()})
    check: Any = {Expert: _expert, Constraints: _constraints, Sectioning: _sectioning}.get(
        type(value)
    )
    return cast(T, check(value)) if check else value


def vouched(result: T) -> T:
    """Say that a step or a reader made this, so that it needs no checking."""
    if isinstance(result, Network | Table):
        _checked[result] = None
    return result


def _expected(what: str, whose: str, value: object) -> InputError:
    return refuse(f"{whose} must be {what}, but found `{repr(value)[:60]}`")


def _items(value: Any, whose: str) -> tuple[Any, ...]:
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        raise _expected("a list", whose, value)
    return tuple(sorted(value, key=str) if isinstance(value, set | frozenset) else value)


def _name(value: Any, whose: str) -> str:
    # The helper variables of an expanded gate have a NUL in their names.
    if not isinstance(value, str) or not value or control_character(value.replace("\0", "")):
        raise _expected("a name", whose, value)
    return str(value)


def _names(value: Any, whose: str) -> tuple[str, ...]:
    names = tuple(_name(item, f"each of {whose}") for item in _items(value, whose))
    if len(set(names)) < len(names):
        raise refuse(f"`{Counter(names).most_common(1)[0][0]}` stands twice in {whose}")
    return names


def _number(value: Any, whose: str, most: float = math.inf) -> float:
    if not (isinstance(value, Real) and math.isfinite(value) and 0 <= float(value) <= most):
        bounds = f"from 0 to {most:g}" if most < math.inf else "of 0 or more"
        raise _expected(f"a number {bounds}", whose, value)
    return float(value)


def _pairs(value: Any, whose: str) -> tuple[Arc, ...]:
    pairs = _items(value, whose)
    for pair in pairs:
        if not isinstance(pair, tuple | list | np.ndarray) or len(pair) != 2:
            raise _expected('pairs, as in `[("A", "B")]`', whose, pair)
    return tuple((a, b) for a, b in (_names(pair, f"a pair of {whose}") for pair in pairs))


def _known(names: Iterable[str], known: Mapping[str, Any], noun: str, whose: str) -> None:
    for name in names:
        if name not in known:
            raise refuse(f"unknown {noun} `{name}` in {whose}", suggest(name, known, f"{noun}s"))


def _require_legal(faults: list[Fault]) -> None:
    if errors := [fault for fault in faults if fault.severity == "error"]:
        raise InputError(*errors)


def _under(key: Any, value: Any) -> Any:
    if isinstance(value, Variable) and key != value.name:
        raise refuse(f"the variable `{value.name}` stands under the key `{key}`", "use its name")
    return _variable(value) if isinstance(value, Variable) else value


def _by_name(variables: Iterable[tuple[Any, Any]], whose: str) -> dict[str, Variable]:
    found = {key: _under(key, variable) for key, variable in variables}
    for variable in found.values():
        if not isinstance(variable, Variable):
            raise _expected("a `Variable`", f"each variable of {whose}", variable)
    return found


def _variable(variable: Variable) -> Variable:
    name = _name(variable.name, "a variable's name")
    whose = f"the states of `{name}`"
    written = _items(variable.states, whose)
    states = _names([str(s) if isinstance(s, Real | np.bool_) else s for s in written], whose)
    if bool(states) == variable.measured:
        raise refuse(f"`{name}` must either have states or be `measured`")
    limits.STATES.enforce(len(states), f"`{name}`")
    cuts = _items(variable.cuts, f"the cuts of `{name}`")
    is_rising = all(isinstance(cut, Real) for cut in cuts) and all(
        low < high for low, high in pairwise([-math.inf, *cuts, math.inf])
    )
    if cuts and not (is_rising and len(cuts) == len(states) - 1):
        raise _expected("rising numbers, one fewer than its states", f"the cuts of `{name}`", cuts)
    return replace(variable, states=states, cuts=tuple(map(float, cuts)))


def _expert(expert: Expert) -> Expert:
    name = _name(expert.name, "an expert's name")

    def weighed(arcs: Any) -> dict[Arc, float]:
        pairs = _pairs(arcs, f"the arcs of expert `{name}`")
        weights = arcs.values() if isinstance(arcs, Mapping) else [1.0] * len(pairs)
        numbers = (_number(each, f"each weight of expert `{name}`") for each in weights)
        return dict(zip(pairs, numbers, strict=True))

    arcs, denied = weighed(expert.arcs), weighed(expert.denied)
    if both := [" -> ".join(arc) for arc in arcs if arc in denied]:
        raise refuse(f"expert `{name}` both believes and denies {listing(both)}", "remove one")
    scope = None if expert.scope is None else _names(expert.scope, f"the scope of `{name}`")
    weight = _number(expert.weight, f"the weight of expert `{name}`")
    return replace(expert, arcs=arcs, denied=denied, weight=weight, scope=scope)


def _constraints(constraints: Constraints) -> Constraints:
    required = _pairs(constraints.required, "`required`")
    forbidden = _pairs(constraints.forbidden, "`forbidden`")
    lines = [_items(line, "each of `tiers`") for line in _items(constraints.tiers, "`tiers`")]
    if any(lines) and all(isinstance(item, str) for line in lines for item in line):
        if len(lines) == 1:
            raise refuse("one tier orders nothing", 'write, say, `tiers=[["A"], ["B", "C"]]`')
        lines = [tuple(lines)]  # `[["A"], ["B"]]` can only be the one line `{A} < {B}`.
    tiers = tuple(tuple(_names(tier, "a tier") for tier in line) for line in lines)
    for line in tiers:
        _names([name for tier in line for name in tier], "these tiers")
    return replace(constraints, required=required, forbidden=forbidden, tiers=tiers)


def _sectioning(sectioning: Sectioning) -> Sectioning:
    if not isinstance(sectioning.subnets, Mapping):
        raise _expected("a mapping from names to variables", "`subnets`", sectioning.subnets)
    subnets = {
        _name(subnet, "a subnet's name"): _names(members, f"the variables of subnet `{subnet}`")
        for subnet, members in sectioning.subnets.items()
    }
    links = _pairs(sectioning.hyperlinks, "`hyperlinks`")
    _known((end for link in links for end in link), subnets, "subnet", "`hyperlinks`")
    for bound in ("max_degree", "max_interface"):
        most = getattr(sectioning, bound)
        if most is not None and not (isinstance(most, Integral) and int(most) >= 0):
            raise _expected("a whole number", f"`{bound}`", most)
    sectioning = replace(sectioning, subnets=subnets, hyperlinks=links)
    sectioning = derive_hypertree(sectioning) if subnets else sectioning
    _require_legal(check_sectioning(sectioning))
    return sectioning


def _network(network: Network) -> Network:
    given: Any = network.nodes
    listed = list(given.values()) if isinstance(given, Mapping) else _items(given, "`nodes`")
    for node in listed:
        if not (isinstance(node, Node) and isinstance(node.variable, Variable)):
            raise _expected("a `Node` of a `Variable`", "each of a network's nodes", node)
    keys = _names(
        given if isinstance(given, Mapping) else (n.variable.name for n in listed), "`nodes`"
    )
    variables = _by_name(zip(keys, (node.variable for node in listed), strict=True), "a network")
    nodes = {key: _node(node, variables) for key, node in zip(keys, listed, strict=True)}
    tables, faults = checked_tables({k: n.table for k, n in nodes.items() if n.table is not None})
    for name, row, reason in faults:
        help = f"each row is a distribution: it must sum to 1, within {ROW_TOLERANCE}"
        raise refuse(f"row {row + 1} of the table of `{name}` {reason}", help)
    if not isinstance(network.sectioning, Sectioning):
        raise _expected("a `Sectioning`", "`sectioning`", network.sectioning)
    nodes |= {name: replace(nodes[name], table=table) for name, table in tables.items()}
    sectioning = _sectioning(network.sectioning).with_lags(variables)
    network = replace(network, nodes=nodes, sectioning=sectioning)
    _require_legal(check_network(network))
    return network


def _node(node: Node, variables: Mapping[str, Variable]) -> Node:
    variable = variables[name := node.variable.name]
    parents = _names(node.parents, f"the parents of `{name}`")
    _known(parents, variables, "variable", f"the parents of `{name}`")
    _known([variable.of] if variable.of else (), variables, "variable", f"`{name}`")
    node = replace(node, variable=variable, parents=parents)
    if node.gate:
        _check_gate(node, variables)
    if node.table is None:
        return node
    sizes = [len(variables[parent].states) for parent in parents]
    shape = (math.prod(sizes), len(variable.states))
    table = _array(node.table, f"the table of `{name}`")
    if table.shape not in (shape, (*sizes, shape[1])) or not table.size:
        wanted = f"{counted(shape[0], 'row')} of {counted(shape[1], 'number')}"
        message = f"the table of `{name}` has the shape {table.shape}, but needs {wanted}"
        raise refuse(message, "give a row for each state of the parents, the last varying fastest")
    return replace(node, table=table.reshape(shape))


def _check_gate(node: Node, variables: Mapping[str, Variable]) -> None:
    assert node.gate
    gate, whose = node.gate, f"the gate of `{node.variable.name}`"
    if gate.kind not in get_args(GateKind) or set(gate.parents) != set(node.parents):
        raise refuse(f"{whose} must be of a known kind, with the node's parents as its inputs")
    if len(node.variable.states) != (len(gate.base) if gate.kind == "logistic" else 2):
        raise refuse(f"{whose} does not fit its {counted(len(node.variable.states), 'state')}")
    named = [(node.variable.name, gate.on), *(c for item in gate.inputs for c in item.conditions)]
    for name, state in named:
        _known([state], dict.fromkeys(variables[name].states), "state", whose)
    for item in gate.inputs:
        _number(item.strength, f"each strength in {whose}", math.inf if gate.base else 1)
    _number(gate.leak, f"the leak of {whose}", 1)
    for parameter in ("rate", "time", "repair", "shape", "scale"):
        _number(getattr(gate, parameter), f"the {parameter} of {whose}")


def _array(value: Any, whose: str) -> np.ndarray[Any, np.dtype[np.float64]]:
    try:
        return np.asarray(value, np.float64)
    except (TypeError, ValueError):
        raise _expected("an array of numbers", whose, value) from None


def _table(table: Table) -> Table:
    if not isinstance(table.variables, Mapping):
        raise _expected("a mapping from names", "a table's `variables`", table.variables)
    variables = _by_name(table.variables.items(), "a table")
    codes = table.codes
    if not (isinstance(codes, np.ndarray) and codes.dtype.kind == "i"):
        codes = _array(codes, "a table's `codes`")  # type: ignore[assignment]
    if codes.shape[1:] != (len(variables),):
        message = f"a table's `codes` have the shape {codes.shape}"
        raise refuse(message, f"give rows of {counted(len(variables), 'code')}")
    sizes = np.array([len(variable.states) for variable in variables.values()])
    is_code = (codes >= MISSING) & (codes < sizes) & (codes == codes.round())
    for column in np.flatnonzero(~is_code.all(axis=0)):
        whose = f"each code of `{list(variables)[column]}`"
        wanted = f"a state's position, from 0 to {sizes[column] - 1}, or {MISSING} for a hole"
        raise _expected(wanted, whose, codes[is_code[:, column].argmin(), column].item())
    readings = {k: _array(v, f"the readings of `{k}`") for k, v in table.readings.items()}
    for name in {*readings, *(name for name in variables if variables[name].measured)}:
        if name not in variables or np.shape(readings.get(name, 0)) != (len(codes),):
            raise refuse(f"`{name}` must be a variable of the table, with a reading for each row")
    types = {"weights": np.float64, "assets": np.int32, "times": None}
    columns: dict[str, Any] = {"readings": readings}
    for key, kind in types.items():
        if (column := getattr(table, key)) is not None:
            found = np.asarray(column) if kind is None else _array(column, f"`{key}`")
            if found.shape != (len(codes),):
                raise refuse(f"a table's `{key}` must have one value for each of its rows")
            if key == "weights" and not (np.isfinite(found) & (found >= 0)).all():
                raise refuse("a table's `weights` must be numbers of 0 or more")
            columns[key] = np.asarray(column, kind)
    return replace(table, variables=variables, codes=codes.astype(np.int16, copy=False), **columns)
