"""A workbook's XML, for what calamine does not tell: size, percentages, unsaved formulas."""

from __future__ import annotations

import io
import re
import zipfile
from pathlib import Path

from msbnlang import limits
from msbnlang.records.sheet import UNCALCULATED, cell_text

_STRAY_CELLS = "clear the stray cells far from the table, or save it as CSV"
_COLUMN = re.compile(rb"""r=["']([A-Za-z]+)[0-9]+["']""")
_FAR_ROW = re.compile(rb"""r=["'][A-Za-z]+([0-9]{4,12})""")
_PREFIX = re.compile(rb"<((?:[\w.-]{1,40}:)?)sheetData\b")
_TYPE = re.compile(rb"""\st=["'](\w*)["']""")
_NUMBER_CELL = re.compile(
    rb"""<((?:[\w.-]{1,40}:)?)c(\s[^<>]*?\bs=["']([0-9]+)["'][^<>]*+)>"""
    rb"(?:<\1f\b[^<>]*+>(?:[^<]*+</\1f>)?)?<\1v>([-+.0-9Ee]{1,40})</\1v>"
)
_ODS_PERCENTAGE = re.compile(
    rb"""office:value-type="percentage"([^<>]*?)office:value="([-+.0-9Ee]{1,40})\""""
    rb"""|office:value="([-+.0-9Ee]{1,40})"([^<>]*?)office:value-type="percentage\""""
)
_BUILT_IN_PERCENTAGES = (b"9", b"10")
_AWAITS_CALCULATION = re.compile(rb"""fullCalcOnLoad=["'](?:1|true)""")


def prepared(content: bytes, path: Path) -> bytes:
    """The workbook, if it is within the limits, with a mark in each formula that has no value.

    A percentage becomes the text that it shows, as it does in a CSV file.
    """
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return content
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        unpacked = sum(entry.file_size for entry in archive.infolist())
        limits.WORKBOOK_BYTES.enforce(unpacked, f"`{path.name}`", "save it as CSV", path)
        names = archive.namelist()
        books = (name for name in names if name.endswith("workbook.xml"))
        awaits = any(_AWAITS_CALCULATION.search(archive.read(name)) for name in books)
        sheets = (name for name in names if name.endswith("styles.xml"))
        percentages = set().union(*(_percentage_styles(archive.read(name)) for name in sheets))
        changed = {}
        for name in names:
            if b"sheetData" in (xml := archive.read(name)):
                _check_size(xml, path)
                if (marked := _with_percentages(_marked(xml, awaits), percentages)) != xml:
                    changed[name] = marked
            elif name == "content.xml":
                _check_repeats(xml, path)
                changed[name] = _ODS_PERCENTAGE.sub(_ods_percentage, xml)
        return _repacked(archive, changed) if changed else content


def _check_size(xml: bytes, path: Path) -> None:
    """Calamine unpacks a sheet into a full rectangle, so one far-off cell can exhaust memory."""
    width = max(map(_column_number, set(_COLUMN.findall(xml))), default=0)
    height = max(map(int, _FAR_ROW.findall(xml)), default=1000)
    limits.WORKBOOK_CELLS.enforce(width * height, f"`{path.name}`", _STRAY_CELLS, path)


def _check_repeats(xml: bytes, path: Path) -> None:
    """OpenDocument may repeat a row or a cell a million times. Empty ones at the end are free."""
    for table in re.split(rb"<table:table\s", xml)[1:]:
        height = width = 0
        for row in table[: table.rfind(b"office:value-type") + 1].split(b"<table:table-row")[1:]:
            used = row[: row.rfind(b"office:value-type") + 1] if row.endswith(b">") else row
            height += int((re.findall(rb'number-rows-repeated="([0-9]{1,12})', row) or [1])[0])
            repeats = re.findall(rb'number-columns-repeated="([0-9]{1,12})', used)
            width = max(width, used.count(b"<table:table-cell") + sum(map(int, repeats)))
        limits.WORKBOOK_CELLS.enforce(width * height, f"`{path.name}`", _STRAY_CELLS, path)


def _percentage_styles(xml: bytes) -> set[bytes]:
    formats = set(_BUILT_IN_PERCENTAGES)
    for tag in re.findall(rb"numFmt\s[^<>]*", xml):
        # A sign in quotes or after a backslash is only shown, and scales nothing.
        if b"%" in re.sub(rb"&quot;.*?&quot;|\\.", b"", tag):
            formats.update(re.findall(rb"""numFmtId=["']([0-9]+)""", tag))
    styles = re.findall(rb"[<:]xf\b([^<>]*)>", b"".join(xml.split(b"cellXfs")[1:2]))
    styles = [attributes for attributes in styles if attributes]
    used = (re.findall(rb"""numFmtId=["']([0-9]+)""", attributes) for attributes in styles)
    return {b"%d" % at for at, found in enumerate(used) if formats.intersection(found)}


def _with_percentages(xml: bytes, styles: set[bytes]) -> bytes:
    def shown(cell: re.Match[bytes]) -> bytes:
        prefix, attributes, style, value = cell.groups()
        if style not in styles or _TYPE.findall(attributes) not in ([], [b"n"]):
            return cell[0]
        text = b' t="str"><@v>%b</@v>'.replace(b"@", prefix) % _percent(value)
        return b"<%bc%b%b" % (prefix, _TYPE.sub(b"", attributes), text)

    return _NUMBER_CELL.sub(shown, xml) if styles else xml


def _ods_percentage(cell: re.Match[bytes]) -> bytes:
    text, between = _percent(cell[2] or cell[3]), cell[1] or cell[4]
    return b'office:value-type="string"%boffice:string-value="%b"' % (between, text)


def _percent(fraction: bytes) -> bytes:
    try:
        return f"{cell_text(round(100 * float(fraction), 10))}%".encode()
    except ValueError:
        return fraction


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
