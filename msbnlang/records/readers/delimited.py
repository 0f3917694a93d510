"""CSV and its kin, read block by block so that a large file is never held whole.

The `csv` module is the judge of what a file means, and it knows line numbers. Polars takes over
for each later block that is plainly regular, which is nearly all of a large file.
"""

from __future__ import annotations

import _csv
import codecs
import csv
import io
import re
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from msbnlang import files, limits, progress
from msbnlang.diagnostics import Source, Span, refuse
from msbnlang.records.columns import RowBatch
from msbnlang.records.options import Options
from msbnlang.records.readers.frames import polars_cells
from msbnlang.records.readers.header import HEAD_ROWS, Header, find_header, wrong_width
from msbnlang.records.sheet import UNDECODED, Sheet, wrong_encoding
from msbnlang.records.values.numbers import is_number

_SEPARATORS = ",;\t|"
_FIRST_BLOCK_BYTES = 2**18
_SMALL_FILE_BYTES = 2**22
"""A file of this size is read sooner than polars is imported."""
_BLOCK_BYTES = 2**23
_ROWS_AT_ONCE = 2**14
_LINE_END = re.compile(rb"\n|\r(?=[^\n])")

_Head = tuple[Header, dict[int, list[str]], int]


def read_delimited(path: Path, options: Options) -> Sheet:
    lines = _Lines(path, options.encoding)
    lines.load(next(lines.blocks, b""))
    top = "".join(islice(lines.pending, HEAD_ROWS))
    marks = (mark for mark in _SEPARATORS if mark in top or mark == ",")
    found = {mark: head for mark in marks if (head := _head(lines.pending, mark, options))}
    if not found:
        raise refuse("this file is empty", "it needs a header, and a row for each record", path)
    separator = max(found, key=lambda mark: found[mark][0][:3])
    if found[separator][0].evenness < 0.5 and (
        spaced := _spaced(lines, options, found[separator][0])
    ):
        separator, found[" "] = " ", spaced
    header, rows, last_line = found[separator]
    header_row, headers = rows.popitem()
    if options.header:
        if not header.evenness:
            raise wrong_width(options.header, header.width, path)
        header_row = last_line = header_row - 1
        headers = list(options.header)
    for _ in range(last_line):
        lines.take()
    sheet = Sheet(path, headers, header_row, separator=separator, above=rows)
    sheet.check_size(0)
    ragged = _Ragged(sheet)
    sheet = sheet.filled(_batches(lines, sheet, ragged))
    return replace(sheet, short=ragged.widths, has_stray_bytes=lines.has_stray_bytes)


def _spaced(lines: _Lines, options: Options, rival: Header) -> _Head | None:
    """Spaces also stand within cells, so they separate only what nothing else does, and evenly."""
    head = _head(lines.pending, " ", options)
    if head is None or head[0].matches > rival.matches:
        return head
    header, rows, last_line = head
    if rival.matches or header.evenness <= 0.7:
        return None
    # With no name to go by, one column of phrases or of dates with a time must stay whole.
    below = " ".join(islice(lines.pending, last_line, last_line + 20)).split()
    is_named = not any(cell[:1].isdigit() for cell in rows[max(rows)])
    is_table = any(map(is_number, below)) and (is_named or header.position == rival.position)
    return head if is_table or options.header else None


class _Lines:
    """A file's blocks, and the lines of the one that is being parsed."""

    def __init__(self, path: Path, encoding: str) -> None:
        self.path, self.blocks = path, _blocks(path, encoding)
        self.pending: deque[str] = deque()
        self.count = 0
        self.has_stray_bytes = False

    def load(self, block: bytes) -> None:
        if 10 * block.count(b"\0") > len(block):
            line = self.count + 1 + block.count(b"\n", 0, block.index(b"\0"))
            raise wrong_encoding(Span(Source(self.path), line), is_wide=True)
        text = block.replace(b"\0", b"\xff").decode("utf-8-sig", "replace")
        self.has_stray_bytes |= text.count(UNDECODED) > block.count(UNDECODED.encode())
        self.pending.extend(io.StringIO(text, newline=""))

    def take(self) -> str:
        """The next line, from the next block if a quoted cell runs on; empty at the end."""
        if not self.pending:
            self.load(next(self.blocks, b""))
        self.count += 1
        return self.pending.popleft() if self.pending else ""


def _blocks(path: Path, encoding: str) -> Iterator[bytes]:
    """The file as UTF-8, in pieces that end where a line does."""
    chunks = files.read_chunks(path, limits.RECORD_BYTES)
    if encoding != "utf-8":
        chunks = map(str.encode, codecs.iterdecode(chunks, encoding))
    held, size = b"", _FIRST_BLOCK_BYTES
    try:
        for chunk in chunks:
            held += chunk
            while end := _LINE_END.search(held, size):
                block, held, size = held[: end.end()], held[end.end() :], _BLOCK_BYTES
                yield block
            limits.LINE_BYTES.enforce(len(held) - size, f"a line of `{path.name}`", at=path)
    except UnicodeError as error:
        message = f"this file is not {encoding} text: {error}"
        raise refuse(message, "name another `encoding`", path) from None
    if held:
        yield held


def _rows_of(lines: Iterable[str], separator: str) -> _csv.Reader:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _head(lines: deque[str], separator: str, options: Options) -> _Head | None:
    """Under this separator: the header, the rows down to it by line, and the line that ends it."""
    reader = _rows_of(lines, separator)
    rows, ends = list[list[str]](), [0]
    with suppress(csv.Error):
        for row in islice(reader, HEAD_ROWS):
            is_hint_to_excel = not rows and lines[0].lower().startswith("sep=")
            rows.append([] if is_hint_to_excel else row)
            ends.append(reader.line_num)
    header = find_header(rows, options.expected, options.header)
    if header is None:
        return None
    count = header.position + 1
    return header, {ends[at] + 1: rows[at] for at in range(count)}, ends[count]


def _batches(lines: _Lines, sheet: Sheet, ragged: _Ragged) -> Iterator[RowBatch]:
    yield from _parsed(lines, sheet, ragged)
    for block in progress.track(lines.blocks, f"reading {sheet.title}"):
        is_large = len(block) > _SMALL_FILE_BYTES or "polars" in sys.modules
        if (
            is_large
            and sheet.separator != " "
            and (batch := _regular(block, sheet, lines.count + 1))
        ):
            lines.count += len(batch.rows)
            yield batch
        else:
            lines.load(block)
            yield from _parsed(lines, sheet, ragged)
    ragged.refuse_long_rows()


class _Ragged:
    """The rows that have too few or too many cells. A short one may yet prove to be a note."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet, self.width = sheet, len(sheet.headers)
        self.named = max(at for at, header in enumerate(sheet.headers) if header.strip()) + 1
        self.widths: dict[int, int] = {}

    def mended(self, row: list[str], number: int) -> list[str] | None:
        """The row at the header's width, or None if it is an empty line."""
        if self.width > 1 and not "".join(row).strip():
            return None
        if 0 < len(row) < self.named or "".join(row[self.width :]).strip():
            self.widths[number] = len(row)
        return (row + [""] * self.width)[: self.width]

    def refuse_long_rows(self) -> None:
        if max(self.widths.values(), default=0) > self.width:
            raise self.sheet.ragged(*next(iter(self.widths.items())), len(self.widths) - 1)


def _holds_rows(record: list[str], separator: str, width: int) -> bool:
    """Whether the lines of one row are each a row, if quotes count for nothing."""
    first, *rest = (
        [cell.strip() for cell in line.split(separator)] for line in record if line.strip()
    )
    opening = next((at for at, cell in enumerate(first) if cell.startswith('"')), 0)

    def digits(row: list[str]) -> list[bool]:
        return [cell[:1].isdigit() for at, cell in enumerate(row) if at != opening]

    whole = [row for row in rest if len(row) == width]
    if len(first) != width or width == 1 or not whole or 2 * len(whole) < len(rest):
        return False
    is_ditto = first[opening] == '"' or '"' in rest[-1][opening : opening + 1]
    alike = any(digits(row) == digits(first) for row in whole)
    return is_ditto or (alike and (len(whole) > 1 or any(digits(first))))


def _parsed(lines: _Lines, sheet: Sheet, ragged: _Ragged) -> Iterator[RowBatch]:
    """The rows that start on the pending lines."""
    record: list[str] = []

    def remembered() -> Iterator[str]:
        while line := lines.take():
            record.append(line)
            yield line

    reader = _rows_of(remembered(), sheet.separator)
    while lines.pending:
        if batch := _one_a_line(lines, sheet):
            yield batch
            continue
        numbers, rows = [], list[list[str]]()
        while lines.pending and len(rows) < _ROWS_AT_ONCE:
            number = lines.count + 1
            record.clear()
            try:
                row = next(reader)
                if len(record) > 1:
                    # A stray quote would otherwise swallow the rows below it without a word.
                    next(csv.reader(record, reader.dialect, strict=True))
            except csv.Error:
                raise refuse(
                    f"row {number} has a quote that is never closed, or a cell of over 128 kB",
                    'a quote inside a cell is written twice, as in "6"" pipe"',
                    sheet.span(number),
                ) from None
            if len(record) > 1 and _holds_rows(record, sheet.separator, ragged.width):
                raise refuse(
                    f"a quote in row {number} opens a cell that holds the rows down to "
                    f"{lines.count}",
                    'if it is a ditto mark, write the value in its place; as text, it is `""""`',
                    sheet.span(number),
                )
            if whole := row if len(row) == ragged.width else ragged.mended(row, number):
                numbers.append(number)
                rows.append(whole)
        yield RowBatch.of(numbers, rows)


def _one_a_line(lines: _Lines, sheet: Sheet) -> RowBatch | None:
    """The next lines at one stroke, if each is a whole row."""
    count = min(len(lines.pending), _ROWS_AT_ONCE)
    try:
        # The empty line at the end stays a row of its own unless a quote is still open.
        *rows, end = _rows_of([*islice(lines.pending, count), "\n"], sheet.separator)
    except csv.Error:
        return None
    if end or len(rows) != count or {*map(len, rows)} != {len(sheet.headers)}:
        return None
    lines.pending = deque(islice(lines.pending, count, None))
    lines.count += count
    return RowBatch.of(range(lines.count - count + 1, lines.count + 1), rows)


def _regular(block: bytes, sheet: Sheet, first_line: int) -> RowBatch | None:
    """The block's rows, if each line is surely one row of the header's width."""
    import polars as pl

    schema = {str(at): pl.String for at in range(len(sheet.headers))}
    try:
        frame = pl.read_csv(block, has_header=False, separator=sheet.separator, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    # Polars does not end a line at a carriage return alone.
    if block.count(b"\r") != block.count(b"\r\n") or b"\0" in block:
        return None
    if not _has_plain_lines(block, sheet.separator, frame.height, frame.width):
        return None
    columns = polars_cells(frame)
    if any((np.strings.find(c.texts, mark) >= 0).any() for c in columns for mark in '"\r'):
        return None
    return RowBatch(np.arange(first_line, first_line + frame.height), columns)


def _has_plain_lines(block: bytes, separator: str, count: int, width: int) -> bool:
    """Polars mends bad quotes its own way, and rows of another width in silence."""
    octets = np.frombuffer(b"\n" + block.removesuffix(b"\n") + b"\n", np.uint8)
    quotes, ends, marks = (np.flatnonzero(octets == ord(mark)) for mark in ('"', "\n", separator))
    outside = np.concatenate([octets[quotes[::2] - 1], octets[quotes[1::2] + 1]])
    if len(quotes) % 2 or not np.isin(outside, [*f"{separator}\r\n".encode()]).all():
        return False
    marks = marks[quotes.searchsorted(marks) % 2 == 0] if len(quotes) else marks
    return np.array_equal(marks.searchsorted(ends), np.arange(count + 1) * (width - 1))
