"""Numbers as people write them: `1234.5`, `1,234.5`, `1.234,5` and `1 234,5`."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from msbnlang.arrays import Flags, Floats
from msbnlang.model.text.matching import folded
from msbnlang.records.columns import Texts
from msbnlang.records.sheet import Sheet


def _pattern(mark: str, grouping: str) -> re.Pattern[str]:
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:[{grouping} '’][0-9]{{2,3}})*[{grouping} '’][0-9]{{3}}"
    return re.compile(rf"([+-]?)(?=[{mark}]?[0-9])({whole})?(?:[{mark}]([0-9]*))?(e[+-]?[0-9]+)?")


_WITH_POINT, _WITH_COMMA = _pattern(".", ","), _pattern(",", ".")


def _value(text: str, pattern: re.Pattern[str]) -> float:
    if not (match := pattern.fullmatch(text)):
        return np.nan
    sign, whole, fraction, exponent = match.groups("")
    value = float(f"{sign}0{''.join(filter(str.isdigit, whole))}.{fraction}{exponent}")
    return value if abs(value) < np.inf else np.nan


def both_readings(text: str) -> tuple[float, float]:
    """Its value with a decimal point and with a decimal comma; NaN where it has none."""
    text = folded(text).removeprefix("'")
    return _value(text, _WITH_POINT), _value(text, _WITH_COMMA)


def is_number(text: str) -> bool:
    return any(value == value for value in both_readings(text))


@dataclass(frozen=True, eq=False)
class Numbers:
    """The two readings of each text of a column."""

    point: Floats
    comma: Floats

    @classmethod
    def of(cls, texts: Texts) -> Numbers:
        # Most texts are plain, and a column of measurements can have a million of them.
        unsigned = np.strings.lstrip(texts, "-")
        pointed = np.strings.replace(unsigned, ",", ".", 1)
        length, mark_at = np.strings.str_len(unsigned), np.strings.find(pointed, ".")
        minuses = np.strings.str_len(texts) - length
        plain = np.strings.isdecimal(np.strings.replace(pointed, ".", "", 1))
        plain &= (length < 100) & (minuses < 2)
        values = np.full(len(texts), np.nan)
        values[plain] = pointed[plain].astype(np.float64) * (1 - 2 * minuses[plain])
        # The mark of `12.345` may also stand between thousands.
        is_grouped = (length - mark_at == 4) & (mark_at >= 1) & (mark_at <= 3)
        is_grouped &= ~np.strings.startswith(unsigned, "0")
        other = np.where(mark_at < 0, values, np.where(is_grouped, np.round(values * 1000), np.nan))
        has_comma = pointed != unsigned
        point, comma = np.where(has_comma, other, values), np.where(has_comma, values, other)
        for at in np.flatnonzero(~plain):
            point[at], comma[at] = both_readings(texts[at])
        return cls(point, comma)

    @property
    def valid(self) -> Flags:
        return ~(np.isnan(self.point) & np.isnan(self.comma))

    def preferring(self, mark: str) -> Floats:
        first, second = (self.comma, self.point) if mark == "comma" else (self.point, self.comma)
        return np.where(np.isnan(first), second, first)

    def evident_mark(self) -> str | None:
        """The decimal mark, if some texts allow only it and none allows only the other."""
        only_point = (np.isnan(self.comma) & self.valid).any()
        only_comma = (np.isnan(self.point) & self.valid).any()
        return None if only_point == only_comma else "point" if only_point else "comma"


def settle_marks(
    sheet: Sheet,
    column: int,
    numbers: Numbers,
    texts: Texts,
    decimal: str | None,
    cuts: tuple[float, ...] = (),
) -> Floats:
    """The value of each text, or NaN. `1,234` is refused if its two readings cannot be told apart.

    With `cuts`, readings that fall in the same state need no telling apart.
    """
    if mark := decimal or numbers.evident_mark():
        return numbers.preferring(mark)
    point, comma = numbers.preferring("point"), numbers.preferring("comma")
    outcomes = [np.searchsorted(cuts, v, "right") if cuts else v for v in (point, comma)]
    doubtful = numbers.valid & (outcomes[0] != outcomes[1])
    has_commas = (np.strings.find(texts[doubtful], ",") >= 0).any()
    hints_at_commas = sheet.separator == ";" or (np.isnan(numbers.point) & numbers.valid).any()
    if not doubtful.any() or not (has_commas or hints_at_commas):
        return point
    # The cuts show the scale: read as thousands, every measurement would land in one state.
    spread = [len(np.unique(outcome[numbers.valid])) > 1 for outcome in outcomes]
    if cuts and spread == [not has_commas, has_commas]:
        return comma if has_commas else point
    raise sheet.refuse_cells(
        column,
        doubtful,
        "could have a decimal mark or a mark between thousands",
        "say which the file uses: `decimal = point` or `decimal = comma`",
    )
