"""CSV: a table of records, or the rows of any result that has them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from msbnlang.formats import Files, Format
from msbnlang.formats.results import Kinds
from msbnlang.model.results.answer import Answer
from msbnlang.model.run import Run
from msbnlang.model.table import Table
from msbnlang.model.text.matching import state_key
from msbnlang.records.sheet import typed_text
from msbnlang.records.values.cells import guarded

_NEEDS_QUOTES = re.compile(r'[,;\t|"\r\n]|^\s|\s$')
_CELLS_AT_ONCE = 2**20


def write(name: str, run: Run) -> Files:
    result = run[name]
    if isinstance(result, Table):
        return {"csv": b"".join(_table_lines(result))}
    if isinstance(result, Answer) and result.cases is not None:
        return {"csv": _result_lines(result.cases.column_blocks())}
    rows = list(result.rows())
    headers = dict.fromkeys(chain.from_iterable(rows))
    columns = {key: np.array([row.get(key) for row in rows], object) for key in headers}
    return {"csv": b"".join(_result_lines([columns]))}


def _cell(value: Any) -> str:
    if type(value) is float and value == value:
        return repr(value).removesuffix(".0")
    if not isinstance(value, str):
        return typed_text(value)
    text = guarded(value)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _line(values: Iterable[Any]) -> bytes:
    return (",".join(map(_cell, values)) + "\n").encode()


def _result_lines(blocks: Iterable[Mapping[str, NDArray[Any]]]) -> Iterator[bytes]:
    for number, columns in enumerate(blocks):
        if not number:
            yield _line(columns)
        lines = map(",".join, zip(*map(_texts, columns.values()), strict=True))
        yield "\n".join([*lines, ""]).encode()


def _texts(column: NDArray[Any]) -> list[str]:
    import msgspec

    values = column.tolist()
    if {*map(type, values)} == {float} and np.isfinite(column.astype(np.float64)).all():
        # It spells numbers ten times as fast as `repr`.
        spelled = msgspec.json.encode(values)[1:-1] + b","
        return spelled.replace(b".0,", b",").decode().split(",")[:-1]
    # Labels and sentences repeat. Only a table's empty state needs a mark to tell it from a hole.
    cell = lru_cache(None, typed=True)(lambda value: "" if value == "" else _cell(value))
    return list(map(cell, values))


class _Column(NamedTuple):
    header: str
    texts: Callable[[slice], list[str]]
    """Its cells in a range of rows."""


def _table_lines(table: Table) -> Iterator[bytes]:
    """A missing cell is empty. `group` and `time` come first, and weights last, as `count`."""
    recorded = {column.variable for column in table.audit.columns} if table.audit else None
    shown = {
        at: variable
        for at, (name, variable) in enumerate(table.variables.items())
        if not recorded or name in recorded
    }
    names = [variable.name for variable in shown.values()]
    columns = [
        _numbers(variable.name, table.readings[variable.name])
        if variable.measured and variable.name in table.readings
        else _labels(variable.name, variable.states, table.codes[:, at])
        for at, variable in shown.items()
    ]
    if table.times is not None:
        columns.insert(0, _times(_free("time", names), table.times))
    if table.assets is not None:
        columns.insert(0, _labels(_free("group", names), table.asset_labels, table.assets))
    # A row of nothing but empty cells would be taken for a spacer, so it gets a missing marker.
    empty = "," * (len(columns) - 1)
    states = next(iter(shown.values())).states
    marked = _unused(("NA", "?", "N/A", "null", "NaN"), states) + empty
    weights = [] if table.weights is None else [_numbers(_free("count", names), table.weights)]
    yield _line(column.header for column in columns + weights)
    step = _CELLS_AT_ONCE // len(columns) + 1
    for start in range(0, len(table), step):
        rows = slice(start, start + step)
        joined = map(",".join, zip(*(column.texts(rows) for column in columns), strict=True))
        lines = [marked if line == empty else line for line in joined]
        for column in weights:
            lines = list(map(",".join, zip(lines, column.texts(rows), strict=True)))
        yield "\n".join([*lines, ""]).encode()


def _labels(header: str, labels: Sequence[str], codes: NDArray[Any]) -> _Column:
    # The last entry is the one that MISSING picks.
    texts = np.array([*map(_cell, labels), ""], object)
    return _Column(header, lambda rows: texts[codes[rows]].tolist())


def _numbers(header: str, values: NDArray[Any]) -> _Column:
    return _Column(header, lambda rows: _texts(values[rows]))


def _times(header: str, times: NDArray[Any]) -> _Column:
    if times.dtype.kind != "M":
        return _numbers(header, times)
    known = times[~np.isnat(times)]
    unit: Any = next((u for u in ("D", "s") if (known.astype(f"M8[{u}]") == known).all()), "us")

    def texts(rows: slice) -> list[str]:
        found = np.datetime_as_string(times[rows], unit).tolist()
        return ["" if text == "NaT" else text.replace("T", " ") for text in found]

    return _Column(header, texts)


def _free(header: str, names: Sequence[str]) -> str:
    return _unused((header, *(f"{header}{n}" for n in range(len(names)))), names)


def _unused(choices: Iterable[str], taken: Iterable[str]) -> str:
    keys = set(map(state_key, taken))
    return next((choice for choice in choices if state_key(choice) not in keys), "")


FORMAT = Format(
    "rows, for a spreadsheet",
    kinds=Kinds(("table",), lambda view: view.has_rows),
    write=write,
)
