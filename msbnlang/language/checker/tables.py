"""`cpt` with rows of probabilities."""

from __future__ import annotations

import math
from array import array
from collections.abc import Mapping
from itertools import islice, product

import numpy as np

from msbnlang import limits
from msbnlang.arrays import Floats, Indices
from msbnlang.diagnostics import InputError, counted, listing
from msbnlang.language import syntax
from msbnlang.language.checker.reporter import Reporter
from msbnlang.language.checker.values import numbers_in
from msbnlang.language.syntax import Token
from msbnlang.model.evidence import declared_state
from msbnlang.model.text.spelling import spell_state
from msbnlang.model.validity import ROW_TOLERANCE, checked_tables
from msbnlang.model.variable import Variable

Label = tuple[str | None, ...]
"""A state for each parent, or None for `_`."""

_MOST_SHOWN = 6
_MOST_BAD_LABELS = 20


class Tables:
    """Takes the tables of one network, and then gives them all as arrays."""

    def __init__(self, variables: Mapping[str, Variable], reporter: Reporter) -> None:
        self.variables, self.reporter = variables, reporter
        self._written: dict[str, Floats] = {}
        self._places: dict[str, list[Token]] = {}
        self._picks: dict[str, slice | Indices] = {}
        """Among a table's written rows, the one that serves each configuration of the parents."""
        self._cells = 0

    def add(self, cpt: syntax.Cpt) -> None:
        variable = self.variables[cpt.name]
        parents = [self.variables[name] for name in cpt.parents]
        if (rows := self._rows_of(cpt, parents)) is None or not self._reserve(cpt, parents):
            return
        cells, places = array("d"), []
        for row in rows:
            if (numbers := self._numbers(row.probabilities, variable)) is not None:
                cells.extend(numbers)
                places.append(row.probabilities.opening)
        self._written[variable.name] = np.array(cells).reshape(-1, len(variable.states))
        self._places[variable.name] = places
        picks = slice(None) if _in_table_order(rows, parents) else self._match(cpt, rows, parents)
        if picks is not None and len(places) == len(rows):
            self._picks[variable.name] = picks

    def arrays(self) -> dict[str, Floats]:
        checked, faults = checked_tables(self._written)
        help = f"each row is a distribution: it must sum to 1, within {ROW_TOLERANCE}"
        for name, row, reason in faults:
            self.reporter.error(self._places[name][row], f"this row of `{name}` {reason}", help)
        return {name: checked[name][picks] for name, picks in self._picks.items()}

    def _rows_of(self, cpt: syntax.Cpt, parents: list[Variable]) -> list[syntax.Row] | None:
        if isinstance(cpt.body, syntax.Block) and parents:
            return cpt.body.items
        if isinstance(cpt.body, syntax.List) and not parents:
            return [syntax.Row([], cpt.body)]
        if parents:
            label = _show_label([parent.states[0] for parent in parents])
            message = f"`{cpt.name}` has parents, so its table needs labelled rows"
            help = f"in place of `= [...]`, write `{{ {label}: [...]  ... }}`"
        else:
            message = f"the table of `{cpt.name}` has labelled rows, but names no parents"
            help = (
                f"write `cpt {cpt.name.spelling} | Parent {{`, or `cpt {cpt.name.spelling} = [...]`"
            )
        self.reporter.error(cpt.name, message, help)
        return None

    def _reserve(self, cpt: syntax.Cpt, parents: list[Variable]) -> bool:
        cells = math.prod([len(each.states) for each in (*parents, self.variables[cpt.name])])
        try:
            help = "use a gate such as `noisy_or`, or fewer parents"
            limits.TABLE_CELLS.enforce(cells, f"the table of `{cpt.name}`", help, cpt.name)
            limits.NETWORK_CELLS.enforce(self._cells + cells, "this network", help, cpt.name)
        except InputError as error:
            self.reporter.add(*error.diagnostics)
            return False
        self._cells += cells
        return True

    def _numbers(self, written: syntax.List, variable: Variable) -> list[float] | None:
        numbers = numbers_in(written, self.reporter)
        if numbers is None or len(numbers) == len(variable.states):
            return numbers
        message = (
            f"this row has {counted(len(numbers), 'number')}, "
            f"but `{variable.name}` has {counted(len(variable.states), 'state')}"
        )
        help = f"write one for each of {listing(variable.states)}, with a point for decimals"
        self.reporter.error(written.opening, message, help)
        return None

    def _match(
        self, cpt: syntax.Cpt, rows: list[syntax.Row], parents: list[Variable]
    ) -> Indices | None:
        """The row for each configuration of the parents, or None after an error."""
        sound: list[Label] = []
        for count, row in enumerate(rows, 1):
            if (label := self._label(row.label, parents)) is not None:
                sound.append(label)
            elif count - len(sound) == _MOST_BAD_LABELS:
                break
        if len(sound) < len(rows) or (isinstance(cpt.body, syntax.Block) and cpt.body.broken):
            return None
        picks = None
        with self.reporter.catching(cpt.name):
            picks = _first_matches(sound, parents)
        if picks is None:
            return None
        self._report_unused(rows, sound, picks)
        if (missing := np.flatnonzero(picks < 0)).size:
            self._report_missing(cpt, parents, missing)
            return None
        return picks

    def _label(self, written: list[Token], parents: list[Variable]) -> Label | None:
        if len(written) == 1 and _is_wildcard(written[0]):
            return (None,) * len(parents)
        if len(written) != len(parents):
            message = (
                f"this label has {counted(len(written), 'state')}, "
                f"but the table has {counted(len(parents), 'parent')}"
            )
            help = f"name a state, or `_`, for each of {listing(each.name for each in parents)}"
            self.reporter.error(written[0].through(written[-1]), message, help)
            return None
        errors = self.reporter.errors
        for state, parent in zip(written, parents, strict=True):
            if state not in parent.states and not _is_wildcard(state):
                with self.reporter.catching(state):
                    declared_state(parent, state)
        label = tuple(None if _is_wildcard(state) else state for state in written)
        return label if self.reporter.errors == errors else None

    def _report_unused(self, rows: list[syntax.Row], labels: list[Label], picks: Indices) -> None:
        uses = np.bincount(picks + 1, minlength=len(rows) + 1)[1:]
        first = dict(zip(reversed(labels), reversed(rows), strict=True))
        for index in np.flatnonzero(uses == 0):
            row, twin = rows[index], first[labels[index]]
            related = [] if twin is row else [(twin.label[0], "the same label is here")]
            help = "the first matching row wins: move this one up, or remove it"
            at = row.label[0].through(row.label[-1])
            self.reporter.warning(at, "this row is never used", help, related)

    def _report_missing(self, cpt: syntax.Cpt, parents: list[Variable], missing: Indices) -> None:
        shown = [_show_label(_configuration(int(row), parents)) for row in missing[:_MOST_SHOWN]]
        more = f" ({len(missing):,} are missing in all)" if len(missing) > len(shown) else ""
        message = f"the table of `{cpt.name}` has no row for {listing(shown)}{more}"
        self.reporter.error(cpt.name, message, f"add `{shown[0]}: [...]`, or end with `_: [...]`")


def _is_wildcard(state: Token) -> bool:
    return state == "_" and state.type == "IDENT"


def _in_table_order(rows: list[syntax.Row], parents: list[Variable]) -> bool:
    """Most tables spell out every row in order, which needs no matching."""
    states = [parent.states for parent in parents]
    if any("_" in each for each in states):
        return False
    return [tuple(row.label) for row in rows] == list(islice(product(*states), len(rows) + 1))


def _first_matches(labels: list[Label], parents: list[Variable]) -> Indices:
    """For each configuration, the first label that matches it, or -1."""
    # An array has few axes to spare, and a parent with one state needs none.
    axes = [axis for axis, parent in enumerate(parents) if len(parent.states) > 1]
    codes = [{state: code for code, state in enumerate(parent.states)} for parent in parents]
    picks = np.full([len(codes[axis]) for axis in axes], -1, np.intp)
    work = 0
    for index, label in reversed(list(enumerate(labels))):
        where = [slice(None) if (s := label[axis]) is None else codes[axis][s] for axis in axes]
        matched = picks[(*where, ...)]
        work += matched.size
        limits.NETWORK_CELLS.enforce(work, "what the rows with `_` match", "write fewer of them")
        matched.fill(index)
    return picks.ravel()


def _configuration(row: int, parents: list[Variable]) -> list[str]:
    states: list[str] = []
    for parent in reversed(parents):
        row, code = divmod(row, len(parent.states))
        states.insert(0, parent.states[code])
    return states


def _show_label(states: list[str]) -> str:
    label = ", ".join(map(spell_state, states))
    return f"({label})" if len(states) > 1 else label
