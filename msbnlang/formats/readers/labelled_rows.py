"""The rows of a probability block, as BIF and DSC write them."""

from __future__ import annotations

import re
from collections import Counter
from itertools import chain, count, filterfalse

import numpy as np

from msbnlang.arrays import Floats
from msbnlang.diagnostics import counted, refuse, suggest
from msbnlang.formats.readers.bif_syntax import BifBlock, EntryPlace, family, names
from msbnlang.formats.readers.builder import NetworkBuilder
from msbnlang.formats.readers.numerals import as_array, number_rows, numbers
from msbnlang.formats.readers.scanner import Place

_KEYWORD = re.compile(r"\s*(table|default|property)\b", re.IGNORECASE)
_KnownRows = dict[tuple[object, ...], list[int]]
"""The rows that some labels name, under some parents' states."""


def read_tables(builder: NetworkBuilder, blocks: list[BifBlock], numbered: bool = False) -> None:
    """`numbered` says that a label gives states by their numbers from 0, and not by name."""
    # Most tables share their parents' states with others, and so their rows' labels.
    known_rows: _KnownRows = {}
    for block in blocks:
        if block.kind == "probability":
            child, *parents = family(block, builder.variables)
            name = builder.connect(child, parents, block.place)
            _Table(builder, name, block, numbered).read(known_rows)


class _Table:
    """The entries of one probability block, each known by its index."""

    def __init__(self, builder: NetworkBuilder, name: str, block: BifBlock, numbered: bool) -> None:
        self.builder, self.name, self.block, self.numbered = builder, name, block, numbered
        self.parents = [builder.variables[parent] for parent in builder.parents[name]]
        self.columns = len(builder.variables[name].states)

    def read(self, known_rows: _KnownRows) -> None:
        entries = self.block.entries
        keywords = {
            index: found[1].lower()
            for index, found in enumerate(map(_KEYWORD.match, entries))
            if found
        }
        labelled = [index for index in range(len(entries)) if index not in keywords]
        unlabelled = [index for index, keyword in keywords.items() if keyword != "property"]
        for index in (index for index in unlabelled if keywords[index] == "table"):
            if len(unlabelled + labelled) > 1:
                message = f"`{self.name}` has a `table` and other rows too"
                raise refuse(message, "keep one form", self._at(index))
            return self._read_flat(index)
        if len(unlabelled) > 1:
            message = f"`{self.name}` has a second `default`"
            raise refuse(message, "remove one", self._at(unlabelled[1]))
        if labelled or unlabelled:
            self._read_rows(labelled, next(iter(unlabelled), None), known_rows)
        return None

    def _read_rows(self, labelled: list[int], default: int | None, known_rows: _KnownRows) -> None:
        row_count, _ = self.builder.reserve_table(self.name)
        parts = [self.block.entries[index].rpartition(")") for index in labelled]
        labels = [label for label, _, _ in parts]
        key = (*labels, *(parent.states for parent in self.parents))
        if (rows := known_rows.get(key)) is None:
            rows = known_rows[key] = self._rows(labels, labelled)
        if default is None and len(rows) < row_count:
            row = min(set(range(len(rows) + 1)).difference(rows))
            message = f"{self.builder.row_name(self.name, row)} is missing"
            raise refuse(message, "add it, or a `default` row", self.block.place)
        table = np.empty((row_count, self.columns))
        if default is not None:
            table[:] = self._numbers([self._after_keyword(default)], [default])
        table[rows] = self._numbers([values for _, _, values in parts], labelled)

        def row_at(row: int) -> object:
            return self._at(labelled[rows.index(row)] if row in rows else default)

        self.builder.set_table(self.name, table, self.block.place, row_at)

    def _read_flat(self, index: int) -> None:
        """In a `table`, the child varies slowest."""
        at = self._at(index)
        values = numbers(self._after_keyword(index).replace(",", " "), at)
        table = self.builder.shaped(self.name, values, at).reshape(self.columns, -1).T
        self.builder.set_table(self.name, table, at)

    def _rows(self, labels: list[str], indexes: list[int]) -> list[int]:
        """The row that each label names."""
        width = len(self.parents)
        listed = [names(label.partition("(")[2], width) for label in labels]
        for label, states, index in zip(labels, listed, indexes, strict=True):
            if len(states) != width or label.lstrip()[:1] != "(":
                raise refuse(
                    f"a row of `{self.name}` starts with {counted(width, 'state')} in brackets, "
                    "or with `table` or `default`",
                    "name one state of each parent, and end each row with `;`",
                    self._at(index),
                )
        rows = [0] * len(labels)
        for parent, column in zip(self.parents, zip(*listed, strict=True), strict=False):
            size = len(parent.states)
            known = dict(zip(map(str, range(size)) if self.numbered else parent.states, count()))
            for state in filterfalse(known.__contains__, column):
                message = f"`{state}` is not a state of `{parent.name}`"
                at = self._at(indexes[column.index(state)])
                raise refuse(message, suggest(state, known, "states"), at)
            rows = [row * size + known[state] for row, state in zip(rows, column, strict=True)]
        if len(set(rows)) < len(rows):
            [(row, _)] = Counter(rows).most_common(1)
            message = f"{self.builder.row_name(self.name, row)} is given twice"
            raise refuse(
                message, "remove one", self._at(indexes[rows.index(row, rows.index(row) + 1)])
            )
        return rows

    def _numbers(self, texts: list[str], indexes: list[int]) -> Floats:
        rows = number_rows(texts, lambda row: self._at(indexes[row]))
        for row, index in zip(rows, indexes, strict=True):
            if len(row) != self.columns:
                raise refuse(
                    f"this row of `{self.name}` has {counted(len(row), 'number')}, "
                    f"not {self.columns}",
                    "give one for each state, with a point for decimals",
                    self._at(index),
                )
        return as_array(list(chain.from_iterable(rows))).reshape(-1, self.columns)

    def _after_keyword(self, index: int) -> str:
        return _KEYWORD.sub("", self.block.entries[index], count=1)

    def _at(self, index: int | None) -> Place | EntryPlace:
        return self.block.place if index is None else EntryPlace(self.block, index)
