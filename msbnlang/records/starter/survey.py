"""One file, and what each of its columns holds."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from msbnlang.arrays import Floats, Indices
from msbnlang.diagnostics import InputError, refuse, warn
from msbnlang.model.table import MISSING, Times
from msbnlang.model.text.matching import folded, name_key
from msbnlang.records.cleaning.forms import empty_rows
from msbnlang.records.cleaning.strays import without_stray_rows
from msbnlang.records.columns import Cells
from msbnlang.records.options import Options
from msbnlang.records.readers.sources import open_sheet
from msbnlang.records.reading import assets_in
from msbnlang.records.roles import (
    check_headers,
    header_name,
    is_used,
    lacks_header,
    require_header,
    stand_in_header,
)
from msbnlang.records.selection import widened
from msbnlang.records.sheet import Sheet
from msbnlang.records.values.discovery import Content, Profile, examine
from msbnlang.records.values.quantities import Quantities
from msbnlang.records.values.states import is_scale
from msbnlang.records.values.times import read_dates, read_times

INSTALLED = r"install|commission|built|build|laid|constr|manufact|purchas|acquir|in service|vintage"
_ANOTHER_DATE = (
    r"last|next|updat|modif|export|expir|warrant|status|clos|end|finish|return|restor|repair|due"
)
_TIME = r"(date|time|timestamp|datetime|day|week|month|year|cycle|step|period|t)$"
_TAGS = ("tag", "tagname", "tagid", "sensor", "signal", "point", "parameter", "variable", "metric")
_VALUES = ("value", "val", "reading", "measurement", "result")


@dataclass(eq=False)
class SurveyedColumn:
    sheet: Sheet
    at: int

    @cached_property
    def name(self) -> str:
        return header_name(self.sheet, self.at)

    @property
    def cells(self) -> Cells:
        return self.sheet.columns[self.at]

    @cached_property
    def profile(self) -> Profile:
        return examine(self.sheet, self.at)

    @property
    def content(self) -> Content:
        return self.profile.content

    @cached_property
    def labels(self) -> tuple[NDArray[np.int32], tuple[str, ...]]:
        """Each row's value, as an index into the distinct ones."""
        return assets_in(self.cells, Options())

    @cached_property
    def counts(self) -> Indices:
        """The rows that have each distinct value."""
        return np.bincount(self.labels[0][self.labels[0] != MISSING], minlength=1)

    @property
    def filled_share(self) -> float:
        return float(self.counts.sum() / len(self.sheet.rows))

    @property
    def is_unique(self) -> bool:
        return bool(self.counts.max() == 1)

    @cached_property
    def numbers(self) -> Floats:
        """Each row's, or NaN."""
        return Quantities.of(self.cells.texts).likeliest().take(self.cells.index)

    def is_called(self, pattern: str) -> bool:
        return is_called(self.name, pattern)

    def times(self, as_dates: bool = False) -> Times:
        """Each row's, in whichever order of day and month fits. Good for a rough idea only."""
        read = read_dates if as_dates else read_times
        try:
            return read(self.sheet, self.at, Options()).take(self.cells.index)
        except InputError:
            return read(self.sheet, self.at, Options(dates="day_first")).take(self.cells.index)

    def date_fault(self) -> InputError | None:
        try:
            read_dates(self.sheet, self.at, Options())
        except InputError as error:
            return error
        return None

    def time_fault(self) -> InputError | None:
        try:
            read_times(self.sheet, self.at, Options(), ranks=True)
        except InputError as error:
            return error
        return None


def words_of(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W_]+", folded(spaced))


def is_called(name: str, pattern: str) -> bool:
    """Whether one of a name's words begins with the pattern."""
    return bool(re.search(rf"\b(?:{pattern})", " ".join(words_of(name))))


@dataclass(eq=False)
class Survey:
    path: Path
    whole: Sheet
    """As it was opened."""
    options: Options
    """What it takes to open it."""
    columns: list[SurveyedColumn]

    def __len__(self) -> int:
        return len(self.columns[0].sheet.rows)

    @property
    def title(self) -> str:
        return self.whole.title

    @property
    def stem(self) -> str:
        return Path(self.path.name.removesuffix(".gz")).stem

    def find(self, header: str) -> SurveyedColumn | None:
        return next((c for c in self.columns if name_key(c.name) == name_key(header)), None)

    @cached_property
    def time(self) -> SurveyedColumn | None:
        """The column that says when each row happened, if one plainly does."""
        timed = [column for column in self.columns if _tells_when(column)]
        return max(
            timed,
            key=lambda c: (
                c.content is Content.DATES,
                not c.is_called(_ANOTHER_DATE),
                round(c.filled_share, 1),
            ),
            default=None,
        )


def _tells_when(column: SurveyedColumn) -> bool:
    if column.is_called(f"{INSTALLED}|last|next|updated|modified|exported|expir|birth"):
        return False
    if column.content is not Content.DATES:
        numbers = column.numbers
        steps = np.diff(np.unique(numbers))
        is_even = (
            len(steps) > 4 and not np.isnan(numbers).any() and (steps == steps[0]).mean() > 0.9
        )
        return bool(is_even) and column.is_called(_TIME)
    return column.filled_share > 0.5 and 2 * column.counts.max() <= max(column.counts.sum(), 2)


def survey(path: Path, encoding: str, header: Sequence[str]) -> Survey:
    whole, options = _opened(path, Options(encoding=encoding))
    sheet, _ = without_stray_rows(whole, options)
    if lacks_header(sheet):
        names = header or stand_in_header(sheet)
        if not header:
            warn(
                f"the first row of {sheet.title} reads like a record. Does the file have a header?",
                "if not, put the columns' names into the spec's `header = [...]`, or give them "
                "here with `--header A,B,C`; if so, remove that setting",
                sheet.span(sheet.header_row),
            )
        whole, options = _opened(path, replace(options, header=names))
        sheet, _ = without_stray_rows(whole, options)
    require_header(sheet, options)
    check_headers(sheet)
    sheet = sheet.take(~empty_rows(sheet))
    if not len(sheet.rows):
        raise refuse(f"{sheet.title} has no rows below its header", at=path)
    return _unstacked(Survey(path, whole, options, _columns(sheet)))


def _columns(sheet: Sheet) -> list[SurveyedColumn]:
    return [SurveyedColumn(sheet, at) for at in range(len(sheet.headers)) if is_used(sheet, at)]


def _opened(path: Path, options: Options) -> tuple[Sheet, Options]:
    from msbnlang.records.readers.workbook import SeveralSheets

    try:
        sheet = open_sheet(path, options)
    except SeveralSheets as several:
        sheet = open_sheet(path, replace(options, sheet=several.largest))
    return sheet, replace(options, sheet=sheet.name or None)


def _unstacked(file: Survey) -> Survey:
    """A historian's long table, as the wide one that `tags` and `values` make of it."""
    tags, values = (next(filter(None, map(file.find, names)), None) for names in (_TAGS, _VALUES))
    if not (tags and values and file.time) or tags.cells.blank.any():
        return file
    asset = asset_column(file)
    options = replace(
        file.options,
        tags=tags.name,
        values=values.name,
        time=file.time.name,
        group=asset.name if asset and asset is not tags else None,
    )
    return Survey(file.path, file.whole, options, _columns(widened(tags.sheet, options)[0]))


ASSET = (
    r"asset|unit|machine|equip|pump|fan|motor|turbine|engine|vehicle|truck|device|pipe|line|serial"
    r"|transformer|compressor|generator|well|id$"
)


def asset_column(file: Survey) -> SurveyedColumn | None:
    """In a table with a time: the column of labels that says which asset each row is about."""
    named = (
        column
        for column in file.columns
        if column is not file.time
        and column.is_called(rf"(?:{ASSET})\w*( (id|no|nr|number|name|tag|code))?$")
        and column.content in (Content.STATES, Content.IDENTIFIERS, Content.MEASUREMENTS)
    )
    repeated = (
        c for c in named if len(c.counts) > 1 and c.counts.mean() > 1.2 and c.filled_share > 0.9
    )
    return max(filter(_holds_labels, repeated), key=lambda c: len(c.counts), default=None)


def _holds_labels(column: SurveyedColumn) -> bool:
    """As against the states or the readings of something, such as `Pump: on, off`."""
    if column.content is Content.MEASUREMENTS:
        return bool((column.numbers % 1 == 0).all())
    return column.content is Content.IDENTIFIERS or not is_scale(column.profile.states)
