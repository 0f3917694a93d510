"""Workbooks of Excel and LibreOffice."""

from __future__ import annotations

import io
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetVisibleEnum,
)

from msbnlang import files, limits
from msbnlang.diagnostics import InputError, listing, refuse, suggest
from msbnlang.model.text.matching import Matcher, name_key, state_key
from msbnlang.records.columns import RowBatch
from msbnlang.records.options import Options
from msbnlang.records.readers.archive import prepared
from msbnlang.records.readers.header import HEAD_ROWS, Header, find_header, wrong_width
from msbnlang.records.sheet import UNCALCULATED, Sheet, cell_text
from msbnlang.records.values.markers import marker_keys

_BATCH_ROWS = 2**14
_BROKEN_ARCHIVE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError)


@dataclass(frozen=True)
class _Candidate:
    sheet: CalamineSheet
    header: Header

    @property
    def fit(self) -> tuple[int, bool]:
        """How many names it holds, then whether it is a table at all, and not a page of notes."""
        return self.header.matches, self.header.width > 1 and self.sheet.height > 2


class SeveralSheets(InputError):
    """More than one sheet could hold the records."""

    largest: str


def read_workbook(path: Path, options: Options) -> Sheet:
    content = files.read_bytes(path, limits.RECORD_BYTES)
    has_merges = files.extension(path) != "ods"
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(prepared(content, path)))
        pages = (
            book.get_sheet_by_name(name, load_merged_cells=has_merges)
            for name in _sheet_names(book, options.sheet, path)
        )
        candidates = [
            _Candidate(page, header)
            for page in pages
            if (
                header := find_header(
                    list(islice(_rows(page), HEAD_ROWS)), options.expected, options.header
                )
            )
        ]
        return _read(_best(candidates, path), path, len(book.sheet_names) > 1, options.header)
    except (CalamineError, *_BROKEN_ARCHIVE) as error:
        help = "open it and save it again as .xlsx, with no password"
        raise refuse(f"cannot read this as a workbook: {error}", help, path) from None


def _sheet_names(book: CalamineWorkbook, wanted: str | None, path: Path) -> list[str]:
    names = book.sheet_names
    if wanted is None:
        return [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    found = Matcher(names, name_key).find(wanted)
    if found is None:
        raise refuse(f"`{path.name}` has no sheet `{wanted}`", suggest(wanted, names, "sheets"))
    return [names[found]]


def _best(candidates: list[_Candidate], path: Path) -> _Candidate:
    if not candidates:
        raise refuse("there are no cells to read", "it needs a header, and rows below it", path)
    fit = max(candidate.fit for candidate in candidates)
    best = [candidate for candidate in candidates if candidate.fit == fit]
    if len(best) > 1:
        largest = max(best, key=lambda candidate: candidate.sheet.height).sheet.name
        names = listing(candidate.sheet.name for candidate in best)
        message = f"the sheets {names} could each be the one to read"
        error = SeveralSheets(*refuse(message, f'choose with `sheet = "{largest}"`', path).args)
        error.largest = largest
        raise error
    return best[0]


def _rows(sheet: CalamineSheet) -> Iterator[list[str]]:
    """From the sheet's first row and column, so that places are as the user sees them.

    A cell merged over several rows holds for each of them.
    """
    if sheet.start is None:
        return
    width = sheet.start[1] + sheet.width
    merges: dict[int, dict[int, int]] = {}
    for (top, column), (bottom, _) in _merged(sheet):
        if column < width:
            merges.setdefault(top, {})[column] = bottom
    carried: dict[int, tuple[int, str]] = {}
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for number, cells in enumerate(rows):
        row = [""] * (width - len(cells)) + [c if type(c) is str else _text(c) for c in cells]
        for column, (bottom, text) in carried.items():
            row[column] = text if number <= bottom else row[column]
        carried |= {at: (bottom, row[at]) for at, bottom in merges.get(number, {}).items()}
        yield row


def _merged(sheet: CalamineSheet) -> Sequence[tuple[tuple[int, int], tuple[int, int]]]:
    try:
        return sheet.merged_cell_ranges or ()
    except CalamineError:
        return ()


def _text(cell: object) -> str:
    """An error is a missing value and no blank, which `blank` may turn into a state."""
    if isinstance(cell, CellError):
        return cell.value if state_key(cell.value) in marker_keys(()) else "#N/A"
    return cell_text(cell)


def _read(chosen: _Candidate, path: Path, named: bool, given: Sequence[str]) -> Sheet:
    header_row = chosen.header.position + (not given)
    rows = _rows(chosen.sheet)
    above = dict(enumerate(islice(rows, chosen.header.position), 1))
    indent = chosen.sheet.start[1] if chosen.sheet.start else 0
    if given and len(given) != chosen.sheet.width:
        raise wrong_width(given, chosen.sheet.width, path)
    headers = [*[""] * indent, *given] if given else next(rows)
    sheet = Sheet(path, headers, header_row, chosen.sheet.name if named else "", above=above)
    if UNCALCULATED in sheet.headers:
        column = list(sheet.headers).index(UNCALCULATED)
        raise sheet.uncalculated(header_row, column)

    def batches() -> Iterator[RowBatch]:
        start = header_row + 1
        while part := list(islice(rows, _BATCH_ROWS)):
            yield RowBatch.of(range(start, start + len(part)), part)
            start += len(part)

    return sheet.filled(batches())
