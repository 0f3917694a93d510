"""The checks that every reader's network passes, each reported at the reader's own place."""

from __future__ import annotations

import math
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from msbnlang import limits
from msbnlang.arrays import Floats
from msbnlang.diagnostics import InputError, counted, listing, refuse, suggest, warn
from msbnlang.model.graphs.walks import find_cycle
from msbnlang.model.network import Gate, Network, Node
from msbnlang.model.validity import (
    ROW_TOLERANCE,
    checked_tables,
    control_character,
    rescaled,
)
from msbnlang.model.variable import Variable

EDITORS_SLACK = 0.01
"""How far from 1 a row may sum in a file that a graphical editor saved, as in pgmpy and bnlearn."""
_ROUNDED_CELL = 0.0005
"""In any file, each cell may have been rounded to three decimals."""
_SINGLE_PRECISION = 1e-6
"""A cell that was worked out as 1 less the others may be this far below 0."""


class _GivenTable(NamedTuple):
    rows: Floats
    at: object
    row_at: Callable[[int], object] | None


class NetworkBuilder:
    """Declare every variable, then give each its parents and then its table, and last build.

    Each `at` is anything that a diagnostic can point at. Names come out in NFC, as in a spec.
    """

    def __init__(self) -> None:
        self.variables: dict[str, Variable] = {}
        self.parents: dict[str, tuple[str, ...]] = {}
        self.places: dict[str, object] = {}
        self.gates: dict[str, Gate] = {}
        self._tables: dict[str, _GivenTable] = {}
        self._cells = 0
        self.slack = ROW_TOLERANCE

    def declare(self, variable: Variable, at: object) -> str:
        """Returns the variable's name from here on."""
        if not "".join((variable.name, *variable.states)).isascii():
            states = tuple(map(composed, variable.states))
            variable = replace(variable, name=composed(variable.name), states=states)
        check_variable(variable, at)
        if variable.name in self.variables:
            raise refuse(f"the variable `{variable.name}` is declared twice", "rename one", at)
        limits.VARIABLES.enforce(len(self.variables) + 1, "the number of variables", at=at)
        self.variables[variable.name] = variable
        self.places[variable.name] = at
        return variable.name

    def variable(self, name: str, at: object) -> Variable:
        if found := self.variables.get(name) or self.variables.get(composed(name)):
            return found
        raise refuse(f"unknown variable `{name}`", suggest(name, self.variables, "variables"), at)

    def connect(self, name: str, parents: Sequence[str], at: object) -> str:
        name, *parents = [self.variable(member, at).name for member in (name, *parents)]
        if name in self.parents:
            raise refuse(f"`{name}` is defined twice", "remove one definition", at)
        refuse_repeats(parents, f"the parents of `{name}`", at)
        self.parents[name] = tuple(parents)
        self.places[name] = at
        return name

    def reserve_table(self, name: str) -> tuple[int, int]:
        """The rows and columns of a table, once it is known to be within the limits."""
        rows = math.prod([len(self.variables[parent].states) for parent in self.parents[name]])
        columns = len(self.variables[name].states)
        at = self.places[name]
        limits.TABLE_CELLS.enforce(rows * columns, f"the table of `{name}`", at=at)
        limits.NETWORK_CELLS.enforce(self._cells + rows * columns, "this network", at=at)
        return rows, columns

    def set_table(
        self,
        name: str,
        values: Floats,
        at: object,
        row_at: Callable[[int], object] | None = None,
    ) -> None:
        """`values` run through the states fastest, then through the last parent."""
        table = self.shaped(name, values, at)
        self._tables[name] = _GivenTable(table, at, row_at)
        self._cells += table.size

    def reorder_parents(self, name: str, parents: Sequence[str]) -> None:
        if given := self._tables.get(name):
            old = self.parents[name]
            table = given.rows.reshape(*(len(self.variables[parent].states) for parent in old), -1)
            rows = table.transpose([*map(old.index, parents), -1]).reshape(given.rows.shape)
            self._tables[name] = given._replace(rows=rows)
        self.parents[name] = tuple(parents)

    def shaped(self, name: str, values: Floats, at: object) -> Floats:
        rows, columns = self.reserve_table(name)
        if values.size != rows * columns:
            found = counted(values.size, "number")
            raise refuse(
                f"the table of `{name}` has {found}, not {rows * columns:,}",
                f"it needs {counted(rows, 'row')} of {columns}, with a point for decimals",
                at,
            )
        return values.reshape(rows, columns)

    def row_name(self, name: str, row: int) -> str:
        labels: list[str] = []
        for parent in reversed(self.parents[name]):
            states = self.variables[parent].states
            row, state = divmod(row, len(states))
            labels.insert(0, states[state])
        return f"the row ({', '.join(labels)}) of `{name}`" if labels else f"the table of `{name}`"

    def build(self, name: str, description: str, at: object) -> Network:
        check_text(name + description, "the network's name or description", at)
        tables = self._checked_tables()
        for key in [key for key in self.variables if key not in self.parents][:1]:
            message = f"the file gives `{key}` neither parents nor a table"
            warn(message, "check that the file is whole", self.places[key])
        if cycle := find_cycle(self.parents):
            shown = [parent for parent, _ in cycle[:12]] + ["..."] * (len(cycle) > 12)
            message = f"the arcs form a cycle: {' -> '.join([*shown, cycle[0][0]])}"
            raise refuse(message, "remove or reverse one of them", self.places[cycle[0][1]])
        nodes = {
            key: Node(variable, self.parents.get(key, ()), tables.get(key), self.gates.get(key))
            for key, variable in self.variables.items()
        }
        return Network(nodes, name=composed(name) or "network", description=description)

    def _checked_tables(self) -> dict[str, Floats]:
        """A row that is off by no more than rounding explains is mended, with a warning."""
        tables, faults = checked_tables({name: given.rows for name, given in self._tables.items()})
        for name, row, reason in faults:
            rows, at, row_at = self._tables[name]
            cells = rows[row : row + 1]
            slack = min(max(self.slack, _ROUNDED_CELL * cells.size), EDITORS_SLACK)
            if not (cells.min() >= -_SINGLE_PRECISION and round(abs(cells.sum() - 1), 12) <= slack):
                message = f"{self.row_name(name, row)} {reason}"
                way_out = f"each row must sum to 1, within {slack:.2g}"
                raise refuse(message, way_out, row_at(row) if row_at else at)
            tables[name][row] = rescaled(cells.clip(0))
        if mended := list(dict.fromkeys(name for name, _, _ in faults)):
            message = f"rows of {listing(mended)} are off by a rounding error, and are scaled to 1"
            warn(message, at=self._tables[mended[0]].at)
        return tables


def check_variable(variable: Variable, at: object) -> None:
    name, states, cuts = variable.name, variable.states, variable.cuts
    check_text("".join((name, *states, variable.description)), "this variable", at)
    if not name:
        raise refuse("this variable has no name", at=at)
    if not (states or variable.measured) or not all(states):
        raise refuse(f"`{name}` has {'a state with no name' if states else 'no states'}", at=at)
    limits.STATES.enforce(len(states), f"`{name}`", at=at)
    refuse_repeats(states, f"the states of `{name}`", at)
    if cuts:
        rising = all(low < high for low, high in pairwise((-math.inf, *cuts, math.inf)))
        if not rising or len(cuts) != len(states) - 1:
            raise refuse(
                f"`{name}` needs {counted(len(states) - 1, 'cut')}, in rising order", at=at
            )


def check_text(text: str, subject: str, at: object) -> None:
    if character := control_character(text):
        raise refuse(f"{subject} holds the control character {character}", "remove it", at)


def refuse_repeats(names: Sequence[str], subject: str, at: object) -> None:
    if len(set(names)) < len(names):
        [(name, _)] = Counter(names).most_common(1)
        raise refuse(f"`{name}` stands twice among {subject}", "remove or rename one", at)


def composed(name: str) -> str:
    """A name as a spec would spell it, in NFC."""
    return unicodedata.normalize("NFC", name)


def prose(text: str) -> str:
    """A description as another tool saved it, with its line ends as `\\n`."""
    return "\n".join(text.strip().splitlines())


def first_description(texts: Iterable[str], name: str) -> str:
    """The first of these that says more than the variable's name."""
    for text in filter(None, texts):
        if (description := prose(text)) not in ("", name):
            return description
    return ""


def unmodelled(name: str, kind: str, at: object) -> InputError:
    """The refusal of a decision, a utility, or any other node that is no discrete variable."""
    article = "an" if kind[:1] in "aeio" else "a"
    message = f"`{name}` is {article} {kind} node, and only discrete chance nodes can be read"
    return refuse(message, "remove it, or make it a chance node with a table, and save again", at)
