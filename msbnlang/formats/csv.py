"""CSV: a table of records, or the rows of any result that has them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from msbnlang.formats import Files, Format
from msbnlang.formats.results import Kinds
from msbnlang.model.matching import state_key
from msbnlang.model.run import Run
from msbnlang.model.table import MISSING, Table
from msbnlang.records.cells import guarded
from msbnlang.records.sheet import typed_text

_NEEDS_QUOTES = re.compile(r'[,;\t|"\r\n]|^\s|\s$')
_CELLS_AT_ONCE = 2**20


def write(name: str, run: Run) -> Files:
    result = run[name]
    lines = _table_lines(result) if isinstance(result, Table) else _result_lines(result.rows())
    return {"csv": b"".join(lines)}


def _cell(value: Any) -> str:
    if not isinstance(value, str):
        return typed_text(value)
    text = guarded(value)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _line(values: Iterable[Any]) -> bytes:
    return (",".join(map(_cell, values)) + "\n").encode()


def _result_lines(rows: Sequence[Mapping[str, Any]]) -> Iterator[bytes]:
    headers = list(dict.fromkeys(key for row in rows for key in row))
    yield _line(headers)
    for row in rows:
        yield _line(None if row.get(key) == "" else row.get(key) for key in headers)


def _table_lines(table: Table) -> Iterator[bytes]:
    """A missing cell is empty. Weights go in a last column, `count`."""
    recorded = {column.variable for column in table.audit.columns} if table.audit else None
    shown = [at for at, name in enumerate(table.variables) if not recorded or name in recorded]
    variables = [v for name, v in table.variables.items() if not recorded or name in recorded]
    headers = [variable.name for variable in variables]
    spellings = [["", *map(_cell, variable.states)] for variable in variables]
    offsets = np.cumsum([0, *map(len, spellings[:-1])]) - MISSING
    # A row of nothing but empty cells would be taken for a spacer, so it gets a missing marker.
    marker = _unused(("NA", "?", "N/A", "null", "NaN"), variables[0].states)
    texts = np.array([*(text for column in spellings for text in column), marker], object)
    if table.weights is not None:
        headers.append(_unused(("count", *(f"count{n}" for n in range(len(headers)))), headers))
    yield _line(headers)
    step = _CELLS_AT_ONCE // len(shown) + 1
    for start in range(0, len(table), step):
        codes = table.codes[start : start + step, shown]
        picks = codes + offsets
        picks[(codes == MISSING).all(axis=1), 0] = -1
        lines = list(map(",".join, texts[picks].tolist()))
        if table.weights is not None:
            weights = table.weights[start : start + step]
            lines = [f"{line},{_cell(weight)}" for line, weight in zip(lines, weights, strict=True)]
        yield "\n".join([*lines, ""]).encode()


def _unused(choices: Iterable[str], taken: Iterable[str]) -> str:
    keys = set(map(state_key, taken))
    return next((choice for choice in choices if state_key(choice) not in keys), "")


FORMAT = Format(
    "rows, for a spreadsheet",
    kinds=Kinds(("table",), lambda view: view.has_rows),
    write=write,
)
