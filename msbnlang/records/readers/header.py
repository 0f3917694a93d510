"""Finding the header among the first rows, below any title."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from msbnlang.diagnostics import InputError, counted, refuse
from msbnlang.model.text.matching import name_key
from msbnlang.records.values.cells import unguarded

HEAD_ROWS = 200
"""How far down the header is looked for."""

Rows = Sequence[Sequence[str]]


class Header(NamedTuple):
    """Of several ways to read a file, the greatest is the likeliest."""

    matches: int
    """How many of the expected names it holds."""
    evenness: float
    """The share of the rows below that have its width; 0 for a single column."""
    width: int
    position: int


def find_header(rows: Rows, names: Collection[str], given: Sequence[str] = ()) -> Header | None:
    """The row with most of the names or, if none has any, the first that spans the table.

    Where the header is `given`, it is the first record that is found.
    """
    filled = {
        position: used
        for position, row in enumerate(rows)
        if (used := {column for column, cell in enumerate(row) if cell.strip()})
    }
    if not filled:
        return None
    if given:
        fitting = [at for at, used in filled.items() if max(used) < len(given) <= len(rows[at])]
        first = min(fitting or filled)
        usual = Counter(len(rows[at]) for at in filled).most_common(1)[0][0]
        return Header(0, len(fitting) / len(filled), usual, first)
    keys = {name_key(name) for name in names}
    matches = _matches(rows, keys) if keys else {}
    if any(matches.values()):
        position = max(filled, key=lambda row: (matches.get(row, 0), len(filled[row]), -row))
    else:
        position = _first_spanning(rows, filled)
    width = len(rows[position])
    below = [len(rows[row]) == width for row in filled if row >= position]
    evenness = sum(below) / len(filled) if width > 1 else 0.0
    return Header(matches.get(position, 0), evenness, len(filled[position]), position)


def wrong_width(given: Sequence[str], width: int, path: Path) -> InputError:
    message = (
        f"`header` has {counted(len(given), 'name')}, but the rows have {counted(width, 'cell')}"
    )
    return refuse(message, "name every column, in order", path)


def _matches(rows: Rows, keys: set[str]) -> dict[int, int]:
    key_of = {cell: name_key(unguarded(cell)) for cell in set().union(*rows)}
    counts = {at: len(keys.intersection(map(key_of.get, row))) for at, row in enumerate(rows)}
    # Only the first of the best rows and its neighbour: further down, a name is some cell's value.
    best = max(counts, key=counts.__getitem__)
    return {at: counts[at] for at in range(best, min(best + 3, len(rows)))}


def _first_spanning(rows: Rows, filled: dict[int, set[int]]) -> int:
    uses = Counter(column for columns in filled.values() for column in columns)
    # The first column may go unnamed, as a data frame's index does.
    usual = {column for column, count in uses.items() if 2 * count > len(filled) and column}
    widest = max(map(len, filled.values()))
    spanning = [at for at, used in filled.items() if used >= usual and 2 * len(used) >= widest]
    for position in spanning:
        if not _is_title(rows, filled, position):
            return position
    return min(filled)


def _is_title(rows: Rows, filled: dict[int, set[int]], position: int) -> bool:
    """Whether a row that is wide enough to be the header has a likelier one below it."""
    following = next((at for at in filled if at > position), None)
    if following is None or len(filled[following]) < len(filled[position]):
        return False
    later = [rows[at] for at in filled if at > following]
    set_apart = following > position + 1 or rows[position][0].startswith("# ")
    if not (set_apart or _is_split_phrase(rows[position], rows[following], later)) and (
        filled[following] - {0} <= filled[position]
    ):
        return False
    return bool(later) and not any(
        rows[following][column].strip()[0].isdigit()
        or any(rows[following][column] in row[column : column + 1] for row in later)
        for column in filled[following]
    )


def _is_split_phrase(row: Sequence[str], following: Sequence[str], later: Rows) -> bool:
    """Whether a title's own commas may have given it the width of a table of states."""
    repeats = all(4 * len(set(column)) <= len(column) for column in zip(*later, strict=False))
    is_named = all(cell.strip()[:1].isalpha() for cell in following)
    return len(row) > 1 and repeats and is_named and all(" " in cell.strip() for cell in row)
