"""A column of cells as text, with each distinct text held once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msbnlang.arrays import Flags, Indices

Texts = NDArray[Any]
"""An array of numpy's variable-width strings."""
_MOST_UNREAD_CELLS = 2**20
"""An unread cell takes some 60 bytes, and a read one 1 to 4."""


def as_texts(texts: Iterable[str]) -> Texts:
    return np.array(list(texts), np.dtypes.StringDType())


class Cells:
    """One column. Records repeat a few texts, so work is done per text and then spread to rows."""

    texts: Texts
    """A text may be listed twice, but each is used."""
    index: NDArray[np.integer]
    """For each row, where its text is in `texts`."""

    def __init__(self, texts: Texts, index: NDArray[np.integer]) -> None:
        self.texts, self.index = texts, index.astype(np.min_scalar_type(len(texts)), copy=False)

    @classmethod
    def of(cls, cells: Sequence[str]) -> Cells:
        positions = defaultdict[str, int](count().__next__)
        index = np.fromiter(map(positions.__getitem__, cells), np.intp, len(cells))
        return Cells(as_texts(positions), index)

    @classmethod
    def joined(cls, parts: Sequence[Cells]) -> Cells:
        if len(parts) <= 1:
            return parts[0] if parts else cls.of([])
        if len(unread := [part.cells for part in parts if isinstance(part, _Unread)]) == len(parts):
            return _Unread(np.concatenate(unread))
        texts = np.concatenate([part.texts for part in parts])
        narrow = np.min_scalar_type(len(texts))
        offsets = np.cumsum([0, *(len(part.texts) for part in parts[:-1])]).astype(narrow)
        shifted = [part.index + offset for part, offset in zip(parts, offsets, strict=True)]
        return Cells(texts, np.concatenate(shifted))

    @cached_property
    def stripped(self) -> Texts:
        stripped = np.strings.strip(self.texts)
        return self.texts if np.array_equal(stripped, self.texts) else stripped

    @cached_property
    def blank(self) -> Flags:
        """For each text, whether it is empty or only spaces."""
        return np.strings.equal(self.stripped, "")

    @property
    def is_empty(self) -> bool:
        return bool(self.blank.all())

    def sample(self, count: int) -> list[str]:
        """About so many of the distinct texts, from all over the column."""
        return list(self.texts[:: len(self.texts) // count + 1])

    def counts(self) -> Indices:
        return np.bincount(self.index, minlength=len(self.texts))

    def take(self, rows: Flags | NDArray[np.integer]) -> Cells:
        index = self.index[rows]
        used = np.bincount(index, minlength=len(self.texts)) > 0
        return Cells(self.texts[used], (np.cumsum(used) - 1)[index])

    def __getitem__(self, row: int) -> str:
        return str(self.texts[self.index[row]])


class _Unread(Cells):
    """A column whose texts are told apart on first use. Most of an export's never are."""

    def __init__(self, cells: NDArray[np.object_]) -> None:
        self.cells = cells

    def __getattr__(self, name: str) -> Any:
        if name not in ("texts", "index"):
            raise AttributeError(name)
        read = Cells.of(self.cells.tolist())
        self.texts, self.index = read.texts, read.index
        return getattr(self, name)

    @property
    def is_empty(self) -> bool:
        return not any(map(str.strip, self.cells))

    def sample(self, count: int) -> list[str]:
        return Cells.of(self.cells[:: len(self.cells) // (10 * count) + 1].tolist()).sample(count)

    def take(self, rows: Flags | NDArray[np.integer]) -> Cells:
        return super().take(rows) if "index" in vars(self) else _Unread(self.cells[rows])

    def __getitem__(self, row: int) -> str:
        return str(self.cells[row])


@dataclass(frozen=True, eq=False)
class RowBatch:
    """Consecutive rows."""

    rows: NDArray[np.integer]
    columns: Sequence[Cells]

    @classmethod
    def of(cls, numbers: Sequence[int], rows: Sequence[Sequence[str]]) -> RowBatch:
        if rows and numbers[-1] * len(rows[0]) <= _MOST_UNREAD_CELLS:
            cells = np.fromiter(chain.from_iterable(rows), object).reshape(len(rows), -1)
            return cls(np.array(numbers, np.int64), [*map(_Unread, cells.T)])
        return cls(np.array(numbers, np.int64), [Cells.of(c) for c in zip(*rows, strict=True)])
