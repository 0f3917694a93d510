"""From the blocks of a BIF file to a network."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cache, cached_property
from itertools import chain, count, product, repeat

import numpy as np
from numpy.typing import NDArray

from msbnlang.diagnostics import InputError, Source, counted, refuse, suggest
from msbnlang.formats.exchange.notes import PROPERTY, property_values
from msbnlang.formats.exchange.restoring import NotedBuilder
from msbnlang.formats.readers.bif_syntax import (
    BifBlock,
    EntryPlace,
    family,
    names,
    parse_blocks,
    title_name,
)
from msbnlang.formats.readers.builder import NetworkBuilder
from msbnlang.formats.readers.numerals import numbers, plain_rows
from msbnlang.formats.readers.scanner import Place
from msbnlang.model.network import Network
from msbnlang.model.variable import Variable

_KEYWORD = re.compile(r"\s*(table|default)\b", re.IGNORECASE)


def read_bif(source: Source) -> Network:
    blocks = parse_blocks(source)
    headings = [block for block in blocks if block.kind == "network"]
    if len(headings) > 1:
        raise refuse("a second `network` starts here", "keep one in a file", headings[1].place)
    builder = NotedBuilder()
    for block in blocks:
        if block.kind == "variable":
            variable = Variable(title_name(block), tuple(block.states or ()))
            builder.declare_noted(variable, _note(block), block.place)
    # Most tables share their parents' states with others, and so their rows' labels.
    usual_labels = cache(_usual_labels)
    for block in blocks:
        if block.kind == "probability":
            child, *parents = family(block, builder.variables)
            name = builder.connect(child, parents, block.place)
            if block.entries:
                _Table(builder, name, block).read(usual_labels)
    heading = headings[0] if headings else BifBlock("network", "", blocks[0].place)
    return builder.restore(title_name(heading), "", _note(heading), heading.place)


def _note(block: BifBlock) -> str:
    return property_values(block.properties).get(PROPERTY, "")


def _usual_labels(parent_states: tuple[tuple[str, ...], ...]) -> dict[str, int]:
    """The row of each label as most files spell it, `(no, hot`, without its closing bracket."""
    labels = map("(".__add__, map(", ".join, product(*parent_states)))
    return dict(zip(labels, count()))


class _Table:
    """The entries of one probability block, each known by its index."""

    def __init__(self, builder: NetworkBuilder, name: str, block: BifBlock) -> None:
        self.builder, self.name, self.block = builder, name, block
        self.row_count, self.columns = builder.reserve_table(name)
        self.parents = [builder.variables[parent] for parent in builder.parents[name]]

    def read(self, usual_labels: Callable[[tuple[tuple[str, ...], ...]], dict[str, int]]) -> None:
        entries = self.block.entries
        labels, brackets, values = zip(*map(str.rpartition, entries, repeat(")")), strict=True)
        default = None
        for index in (index for index, bracket in enumerate(brackets) if not bracket):
            if self._keyword(index) == "table":
                return self._read_flat(index)
            if default is not None:
                raise refuse(f"`{self.name}` has a second `default`", "remove one", self._at(index))
            default = index
        labelled = [index for index in range(len(entries)) if index != default]
        is_whole = len(labelled) >= self.row_count
        usual = usual_labels(tuple(parent.states for parent in self.parents)) if is_whole else {}
        found = [usual.get(labels[index].lstrip()) for index in labelled]
        rows = [
            self._row(labels[index], index) if row is None else row
            for index, row in zip(labelled, found, strict=True)
        ]
        sources = self._sources(rows, labelled)
        table = self._filled(sources, default)
        table[rows] = self._numbers([values[index] for index in labelled], labelled)
        return self.builder.set_table(
            self.name, table, self.block.place, lambda row: self._at(sources.get(row, default))
        )

    def _read_flat(self, index: int) -> None:
        """In a `table`, the child varies slowest."""
        at = self._at(index)
        if len(self.block.entries) > 1:
            raise refuse(f"`{self.name}` has a `table` and other rows too", "keep one form", at)
        values = numbers(self._after_keyword(index).replace(",", " "), at)
        table = self.builder.shaped(self.name, values, at).reshape(self.columns, -1).T
        self.builder.set_table(self.name, table, at)

    def _row(self, label: str, index: int) -> int:
        opening, _, listed = label.partition("(")
        states = names(listed, len(self.parents))
        if opening.strip() or len(states) != len(self.parents):
            expected = counted(len(self.parents), "state")
            raise refuse(
                f"a row of `{self.name}` starts with {expected} in brackets",
                "name one state of each parent, and end each row with `;`",
                self._at(index),
            )
        row = 0
        for parent, positions, state in zip(self.parents, self._positions, states, strict=True):
            if (position := positions.get(state)) is None:
                message = f"`{state}` is not a state of `{parent.name}`"
                raise refuse(message, suggest(state, parent.states, "states"), self._at(index))
            row = row * len(parent.states) + position
        return row

    @cached_property
    def _positions(self) -> list[dict[str, int]]:
        return [dict(zip(parent.states, count())) for parent in self.parents]

    def _sources(self, rows: list[int], labelled: list[int]) -> dict[int, int]:
        """The entry that gives each row."""
        sources = dict(zip(reversed(rows), reversed(labelled), strict=True))
        if len(sources) < len(rows):
            row, index = next(
                (r, i) for r, i in zip(rows, labelled, strict=True) if sources[r] != i
            )
            message = f"{self.builder.row_name(self.name, row)} is given twice"
            raise refuse(message, "remove one", self._at(index))
        return sources

    def _filled(self, given: Collection[int], default: int | None) -> NDArray[np.float64]:
        if default is not None:
            return self._numbers([self._after_keyword(default)], [default]).repeat(
                self.row_count, 0
            )
        if len(given) < self.row_count:
            row = next(row for row in range(self.row_count) if row not in given)
            message = f"{self.builder.row_name(self.name, row)} is missing"
            raise refuse(message, "add it, or a `default` row", self.block.place)
        return np.empty((self.row_count, self.columns))

    def _numbers(self, texts: list[str], indexes: list[int]) -> NDArray[np.float64]:
        if (plain := plain_rows(texts, self.columns)) is not None:
            return plain
        rows = [text.replace(",", " ").split() for text in texts]
        if set(map(len, rows)) <= {self.columns}:
            with suppress(InputError):
                return numbers(" ".join(chain.from_iterable(rows)), None).reshape(-1, self.columns)
        # Something is wrong, so go through the rows to find which.
        row, at = next(
            (row, at)
            for row, at in zip(rows, map(self._at, indexes), strict=True)
            if len(numbers(" ".join(row), at)) != self.columns
        )
        message = f"this row of `{self.name}` has {counted(len(row), 'number')}, not {self.columns}"
        raise refuse(message, "give one for each state, with a point for decimals", at)

    def _keyword(self, index: int) -> str:
        if found := _KEYWORD.match(self.block.entries[index]):
            return found[1].lower()
        raise refuse("expected `table`, `default` or a row such as `(yes, no)`", at=self._at(index))

    def _after_keyword(self, index: int) -> str:
        return _KEYWORD.sub("", self.block.entries[index], count=1)

    def _at(self, index: int | None) -> Place | EntryPlace:
        return self.block.place if index is None else EntryPlace(self.block, index)
