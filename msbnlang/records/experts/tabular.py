"""An arc list or an adjacency matrix, in CSV or a workbook."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from msbnlang import limits
from msbnlang.diagnostics import refuse
from msbnlang.model.text.matching import folded, state_key
from msbnlang.records.experts.belief import Belief, Mention, Names
from msbnlang.records.options import Options
from msbnlang.records.readers.header import HEAD_ROWS
from msbnlang.records.readers.sources import open_sheet
from msbnlang.records.sheet import Sheet, shortened
from msbnlang.records.values.numbers import both_readings

_ROLES = {
    "parent": ("from", "parent", "cause", "source", "tail"),
    "child": ("to", "child", "effect", "target", "head", "consequence"),
    "weight": ("weight", "confidence", "strength", "certainty", "probability", "w"),
}
_UNSAID = ("", "-", "–", "—", ".", "?", "na", "n/a")
_MARKS = {
    **dict.fromkeys(("x", "yes", "y", "true", "✓", "✔", "√"), 1.0),
    **dict.fromkeys(("no", "n", "false", *_UNSAID), 0.0),
}

Row = Sequence[Mention]


def tabled_beliefs(path: Path, names: Names) -> Iterator[Belief]:
    expected = [*names.declared, *(word for words in _ROLES.values() for word in words)]
    sheet = open_sheet(path, Options(columns={name: name for name in expected}))
    sheet.require_whole_rows()
    for column in range(len(sheet.columns)):
        sheet.require_values(column)
    rows = _rows(sheet)
    for position, row in enumerate(rows[:HEAD_ROWS]):
        below = rows[position + 1 :]
        named = _variable_columns(row, names)
        if len(named) > 1 and _are_matrix_rows(below, named):
            return _matrix(row, below, names)
        if roles := _roles(row):
            return _listed(below, roles)
        if names.declared and len(named) in (1, 2) and sum(bool(c.text.strip()) for c in row) > 1:
            return _listed(rows[position:], _usual_roles(rows[position:]))
    raise refuse(
        "found neither an arc list nor an adjacency matrix",
        "head the columns of a list `from` and `to`, or the rows and columns of a matrix "
        "with the names of variables",
        sheet.span(sheet.header_row),
    )


def _rows(sheet: Sheet) -> list[Row]:
    """Every row with something in it. What was taken for a title or header may be an arc."""
    body = zip(*(cells.texts[cells.index].tolist() for cells in sheet.columns), strict=True)
    numbered = [
        *sheet.above.items(),
        (sheet.header_row, sheet.headers),
        *zip(sheet.rows.tolist(), body, strict=True),
    ]
    width = max(len(row) for _, row in numbered)
    limits.EXPERT_CELLS.enforce(width * len(numbered), sheet.title, at=sheet.path)
    return [
        [
            Mention(text, sheet.span(number, at))
            for at, text in enumerate([*row, *[""] * (width - len(row))])
        ]
        for number, row in numbered
        if "".join(row).strip()
    ]


def _variable_columns(row: Row, names: Names) -> list[int]:
    return [
        at for at, cell in enumerate(row) if names.find(cell.text) and not _is_mark(cell, names)
    ]


def _is_mark(cell: Mention, names: Names) -> bool:
    """Whether the cell says how sure an arc is. A variable may be called `X` or `1`."""
    return cell.text.strip() not in names.declared and _mark(cell.text) is not None


def _mark(text: str) -> float | None:
    if (key := state_key(text)) in _MARKS:
        return _MARKS[key]
    number, scale = (key[:-1], 100) if key.endswith("%") else (key, 1)
    # No weight runs to thousands.
    readings = [value / scale for value in both_readings(number) if value == value]
    return min(readings, key=abs, default=None)


def _role(text: str) -> list[str]:
    words = re.findall(r"[^\W\d_]+", folded(text))
    return [role for word in words for role, known in _ROLES.items() if word in known]


def _roles(row: Row) -> dict[str, int] | None:
    """The columns of an arc list, if this is its header."""
    roles: dict[str, int] = {}
    # Shortest first, so that `Cause` wins over `Source of belief`.
    for at, cell in sorted(enumerate(row), key=lambda item: len(item[1].text.split())):
        if len(found := set(_role(cell.text))) == 1:
            roles.setdefault(found.pop(), at)
    return roles if roles.keys() >= {"parent", "child"} else None


def _usual_roles(rows: Sequence[Row]) -> dict[str, int]:
    """With no header: cause, effect and any weight, after a column that numbers the rows."""
    used = [at for at in range(len(rows[0])) if any(row[at].text.strip() for row in rows)]
    if len(used) > 2 and all(row[used[0]].text.strip().isdecimal() for row in rows):
        used = used[1:]
    roles = dict(zip(_ROLES, used, strict=False))
    if "weight" in roles and all(_mark(row[roles["weight"]].text) in (None, 0) for row in rows):
        del roles["weight"]
    return roles


def _listed(rows: Sequence[Row], roles: dict[str, int]) -> Iterator[Belief]:
    for row in rows:
        weight = row[roles["weight"]] if "weight" in roles else None
        value = _weight(weight) if weight and state_key(weight.text) not in _UNSAID else 1.0
        yield Belief(row[roles["parent"]], row[roles["child"]], value)


def _weight(cell: Mention) -> float:
    if (weight := _mark(cell.text)) is None:
        raise refuse(
            f"`{shortened(cell.text.strip())}` is not the weight of an arc",
            "write 1 or x for an arc, a smaller number if unsure, 0 for none, -1 to deny it",
            cell,
        )
    return weight


def _are_matrix_rows(rows: Sequence[Row], named: list[int]) -> bool:
    """Whether marks stand under the names, and not more names as in a list."""
    marked = [2 * sum(_mark(row[at].text) is not None for row in rows) for at in named]
    # The corner may read as a name, and a list may have a column of weights beside its two.
    return sum(count >= len(rows) > 0 for count in marked) >= max(2, len(named) - 1)


def _matrix_axes(header: Row, rows: Sequence[Row], names: Names) -> tuple[int | None, list[int]]:
    """The column that names the rows, if there is one, and the columns of marks."""
    naming = Counter(at for row in rows for at in _variable_columns(row, names))
    unheaded = [at for at in sorted(naming) if not (names.declared and names.find(header[at].text))]
    labels = next((at for at in unheaded if 2 * naming[at] > len(rows)), None)
    return labels, [
        at
        for at, cell in enumerate(header)
        if at != labels and any(row[at].text.strip() for row in (header, *rows))
        if names.find(cell.text) or all(_mark(row[at].text) is not None for row in rows)
    ]


def _matrix(header: Row, rows: Sequence[Row], names: Names) -> Iterator[Belief]:
    """A row is a cause of the columns that it marks, unless the corner says `to/from`."""
    corner, columns = _matrix_axes(header, rows, names)
    labels = [header[at] for at in columns] if corner is None else [row[corner] for row in rows]
    if len(labels) != len(rows):
        message = "the rows of this matrix have no names, and it is not square"
        raise refuse(message, "name each row's variable in a first column", header[0])
    flipped = corner is not None and _role(header[corner].text)[:2] == ["child", "parent"]
    cells = [
        (label, header[at], row[at])
        for label, row in zip(labels, rows, strict=True)
        for at in columns
    ]
    # People strike out the diagonal with any mark.
    beliefs = [
        Belief(*((across, down) if flipped else (down, across)), weight)
        for down, across, cell in cells
        if cell.text not in ("", "0")
        and names.require(down) != names.require(across)
        and (weight := _weight(cell))
    ]
    arcs = {(names.find(b.parent.text), names.find(b.child.text)) for b in beliefs if b.weight > 0}
    if arcs and all((child, parent) in arcs for parent, child in arcs):
        message = "this matrix is symmetric, so it gives no arc a direction"
        raise refuse(message, "mark each arc once, in the row of its cause", header[0])
    return iter(beliefs)
