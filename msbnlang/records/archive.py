"""The XML inside a workbook, for what calamine does not tell: its size, and unsaved formulas."""

from __future__ import annotations

import io
import re
import zipfile
from pathlib import Path

from msbnlang import limits
from msbnlang.records.sheet import UNCALCULATED

_COLUMN = re.compile(rb"""r=["']([A-Za-z]+)[0-9]+["']""")
_FAR_ROW = re.compile(rb"""r=["'][A-Za-z]+([0-9]{4,12})""")
_PREFIX = re.compile(rb"<((?:[\w.-]{1,40}:)?)sheetData\b")
_TYPE = re.compile(rb"""\st=["'](\w*)["']""")
_AWAITS_CALCULATION = re.compile(rb"""fullCalcOnLoad=["'](?:1|true)""")


def prepared(content: bytes, path: Path) -> bytes:
    """The workbook, if it is within the limits, with a mark in each formula that has no value."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        unpacked = sum(entry.file_size for entry in archive.infolist())
        limits.WORKBOOK_BYTES.enforce(unpacked, f"`{path.name}`", "save it as CSV", path)
        names = archive.namelist()
        books = (name for name in names if name.endswith("workbook.xml"))
        awaits = any(_AWAITS_CALCULATION.search(archive.read(name)) for name in books)
        changed = {}
        for name in names:
            if b"sheetData" in (xml := archive.read(name)):
                _check_size(xml, path)
                if (marked := _marked(xml, awaits)) != xml:
                    changed[name] = marked
        return _repacked(archive, changed) if changed else content


def _check_size(xml: bytes, path: Path) -> None:
    """Calamine unpacks a sheet into a full rectangle, so one far-off cell can exhaust memory."""
    width = max(map(_column_number, set(_COLUMN.findall(xml))), default=0)
    height = max(map(int, _FAR_ROW.findall(xml)), default=1000)
    help = "clear the stray cells far from the table, or save it as CSV"
    limits.WORKBOOK_CELLS.enforce(width * height, f"`{path.name}`", help, path)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters.upper()[:-9:-1]))


def _marked(xml: bytes, awaits_calculation: bool) -> bytes:
    """Programs that write formulas do not work them out: they save nothing, or 0 for every one."""
    prefix = found[1] if (found := _PREFIX.search(xml)) else b""
    if b"<%bf>" % prefix not in xml and b"<%bf " % prefix not in xml:
        return xml
    formula = re.compile(
        rb"<@c(?P<attributes>(?:\s[^<>]*+)?)>\s*+<@f\b[^<>]*+>(?:[^<]*+</@f>)?\s*+"
        rb"(?:<@v\b[^<>]*+>(?P<value>[^<]*+)(?:</@v>)?\s*+)?</@c>".replace(b"@", re.escape(prefix))
    )
    all_zero = awaits_calculation and all(cell["value"] == b"0" for cell in formula.finditer(xml))
    mark = b' t="str"><@v>%b</@v></@c>'.replace(b"@", prefix) % UNCALCULATED.encode()

    def checked(cell: re.Match[bytes]) -> bytes:
        attributes, value = cell.groups()
        # A formula may well give the empty text.
        is_saved = value or (value is not None and b"str" in _TYPE.findall(attributes))
        if is_saved and not all_zero:
            return cell[0]
        return b"<%bc%b%b" % (prefix, _TYPE.sub(b"", attributes), mark)

    return formula.sub(checked, xml)


def _repacked(archive: zipfile.ZipFile, changed: dict[str, bytes]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as copy:
        for name in dict.fromkeys(archive.namelist()):
            copy.writestr(name, changed.get(name) or archive.read(name))
    return content.getvalue()
