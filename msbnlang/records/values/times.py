"""Dates and times, as people and their systems write them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from msbnlang.arrays import Flags, Floats
from msbnlang.diagnostics import InputError
from msbnlang.model.table import Times
from msbnlang.model.text.matching import folded
from msbnlang.model.time.every import local_offset
from msbnlang.records.columns import Cells, Texts, as_texts
from msbnlang.records.options import Options
from msbnlang.records.sheet import Sheet
from msbnlang.records.values.markers import holes_in
from msbnlang.records.values.months import Months, in_english, translations
from msbnlang.records.values.numbers import Numbers

_DAY = 86_400
_YEAR = 365 * _DAY
_NUMBERED_DATES = (
    (1700, 2200, 1970, _YEAR),
    (2201, 80_000, 25_569, _DAY),
    (1e8, 5e9, 0, 1),
    (1e11, 5e12, 0, 1e-3),
)
"""Years, a spreadsheet's days, and Unix times: range, value in 1970, and unit in seconds."""

# A month that was named stands as `m3`, since `%b` would follow the process's locale.
_ORDERS = {
    "day_first": ("%d %m %Y", "%d %m %y"),
    "month_first": ("%m %d %Y", "%m %d %y"),
    "year_first": ("%y %m %d", "%y m%m %d"),
}
_PLAIN_DATES = ("%Y %m %d", "%d m%m %Y", "m%m %d %Y", "%Y m%m %d", "%d m%m %y", "m%m %d %y")
_MONTHS = ("%Y %m", "%m %Y", "m%m %Y", "%Y m%m", "m%m %y")
# The scripts from Hindi to Thai write vowels with marks that are no letters.
_WORD = re.compile(r"[0-9]+|(?:[^\W\d_]|[\u0900-\u0e7f])+")
_YEAR_DIGITS = "((?:19|20)[0-9]{2})"
_NUMBER_LIKE = {
    _YEAR_DIGITS + "(0[1-9]|1[0-2])([0-3][0-9])": "{}/{}/{}",
    _YEAR_DIGITS
    + "(0[1-9]|1[0-2])([0-3][0-9])([0-2][0-9][0-5][0-9](?:[0-5][0-9])?)": "{}-{}-{}T{}",
    "([0-3]?[0-9])([0-3][0-9])" + _YEAR_DIGITS: "{}/{}/{}",
    "(0?[1-9]|1[0-2])[.,]" + _YEAR_DIGITS: "{}/{}",
}
_PLAIN_ISO = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:[0-9:.]+)?")
_CLOCK_START = re.compile(r"(?:^|[\sTt]|(?<=[0-9]{4}):)([0-9]{1,2}:)")
_CLOCK = re.compile(
    r"([0-2]?[0-9]):([0-5][0-9])(?::([0-5][0-9](?:[.,][0-9]+)?))? ?(?:([ap])\.?m\.?)?"
    r" ?(?:z|utc|gmt|[a-z]{1,3}t)?(?:([+-])([0-9]{2}):?([0-9]{2})?)?"
)
_ZONE = re.compile(r"(?i)(?:([+-])([0-9]{2}):?([0-9]{2})?|z|utc|gmt)$")
_DOUBTFUL = re.compile(r"[^0-9]*[0-9]{1,2}[-./ ]+[0-9]{1,2}[-./ ]")
_FILLER = re.compile(
    r"(mon|tue|wed|thu|fri|sat|sun)[a-z]*|st|nd|rd|th|of|at|del?|er|ngày|tháng|năm|[г年月日년월일]"
)


@lru_cache(2**12)
def is_date(text: str) -> bool:
    day, seconds = _split(text)
    words = _words(day)
    # `Set 2000` and `Pro 20` are dates somewhere, but likelier states.
    names = _names([words])
    readings = translations(names) if len(words) == 3 else [in_english(names)]
    midnights = (_midnight(day, order, months) for months in readings for order in _ORDERS)
    return any(not np.isnan(midnight + seconds) for midnight in midnights)


def times_or_ranks(sheet: Sheet, column: int, options: Options) -> tuple[Times, bool]:
    """As `read_times` or, if the readings agree only on the order, that order and True."""
    try:
        return read_times(sheet, column, options), False
    except InputError:
        return read_times(sheet, column, options, ranks=True), True


def read_times(sheet: Sheet, column: int, options: Options, ranks: bool = False) -> Times:
    """The time of each text. With `dates` unsaid, every reading that fits must give the same."""
    cells = sheet.columns[column]
    filled = ~holes_in(cells, options.markers_of(sheet.headers[column].strip()))
    filled &= ~np.strings.startswith(cells.texts, "0000-00-00")  # As MySQL writes none.
    texts = np.strings.lstrip(cells.stripped[filled], "'")
    are_dates, readings = _readings(texts, options.dates)
    if np.isnan(readings).any(axis=1).all():
        are_dates, readings = _readings(without_prefix(texts), options.dates)
    whole = [times for times in readings if not np.isnan(times).any()]
    faulty = filled.copy()
    if not whole:
        faulty[filled] = np.isnan(min(readings, key=lambda times: np.isnan(times).sum()))
        help = "write every row's date the same way, such as 2024-01-31, or number the rows"
        raise sheet.refuse_cells(column, faulty, "is no date or time like the others", help)
    found = whole[0]
    for other in (times for times in whole[1:] if not np.array_equal(times, whole[0])):
        are_dates, found = False, _ranks(whole[0])
        if not ranks or not np.array_equal(found, _ranks(other)):
            help = "say which comes first: `dates = day_first`, `month_first` or `year_first`"
            if _names(_words(_split(text)[0]) for text in texts):
                help = "write the dates whole and in numbers, such as 2024-01-31"
            faulty[filled] = other != whole[0]
            raise sheet.refuse_cells(column, faulty, "can be read as more than one date", help)
    times = np.full(len(filled), np.nan)
    times[filled] = found
    if are_dates:
        return _from_seconds(times)
    is_serial = re.search("(?i)date|stamp", sheet.headers[column]) and (found > 10_000).all()
    dates, misfits = _as_dates(times) if is_serial else (times, filled)
    return times if misfits.any() else dates


def read_dates(sheet: Sheet, column: int, options: Options) -> NDArray[np.datetime64]:
    """As `read_times`, but plain numbers must be years, serial dates or Unix times."""
    times = read_times(sheet, column, options)
    if times.dtype.kind == "M":
        return times.astype("datetime64[us]")
    dates, misfits = _as_dates(times.astype(np.float64))
    if misfits.any():
        help = "write a date, such as 2024-01-31, or add it to `missing` if it means no value"
        raise sheet.refuse_cells(column, misfits, "is no date", help)
    return dates


def _as_dates(numbers: Floats) -> tuple[NDArray[np.datetime64], Flags]:
    """On the scale that fits most of them; and those that it does not fit."""
    misfits = [(numbers < low) | (numbers > high) for low, high, _, _ in _NUMBERED_DATES]
    best = int(np.argmin(np.sum(misfits, axis=1)))
    (_, _, epoch, unit), numbers = _NUMBERED_DATES[best], np.where(misfits[best], np.nan, numbers)
    if unit != _YEAR:
        # A serial date holds no more than milliseconds.
        return _from_seconds(np.round((numbers - epoch) * unit, 3)), misfits[best]
    years = (np.floor(numbers) - epoch).astype("timedelta64[Y]") + np.datetime64("1970")
    return years + _from_seconds(numbers % 1 * unit).view("timedelta64[us]"), misfits[best]


def _from_seconds(seconds: Floats) -> NDArray[np.datetime64]:
    return np.round(seconds * 1e6).astype("timedelta64[us]").view("datetime64[us]")


def _ranks(times: Floats) -> Floats:
    return np.unique(times, return_inverse=True)[1].astype(np.float64) + 1


def without_prefix(texts: Texts) -> Texts:
    """`D-1/3/90` and `Cycle 12`, where every text starts alike."""
    prefix = re.split("[0-9]", texts[0])[0]
    is_shared = np.strings.startswith(texts, prefix).all()
    return np.strings.replace(texts, prefix, "", 1) if is_shared else texts


def _readings(texts: Texts, order: str | None) -> tuple[bool, list[Floats]]:
    """Whether they are dates, and each way to read them: as seconds since 1970, or as numbers."""
    texts = _with_separators(texts)
    if not len(texts) or not is_date(texts[0]):
        numbers = Numbers.of(texts)
        if numbers.valid.any() or not len(texts):
            return False, [numbers.preferring(numbers.evident_mark() or "point")]
    return True, _as_seconds(texts, order)


def _as_seconds(texts: Texts, order: str | None) -> list[Floats]:
    if _are_plain_iso(texts):
        with suppress(ValueError):
            return [texts.astype("datetime64[us]").astype(np.int64) / 1e6]
    day_texts, seconds = zip(*map(_split, texts), strict=True)
    days, offsets = Cells.of(day_texts), np.array(seconds, np.float64) + (utc_offset(texts) or 0)

    worded = [_words(day) for day in days.texts]
    languages = translations(_names(worded))

    def read(order: str, months: Months = languages[0], year: str = "") -> Floats:
        midnights = (_midnight(day + year, order, months) for day in days.texts)
        return np.take(np.fromiter(midnights, np.float64), days.index) + offsets

    first, *others = (read(order or "day_first", months) for months in languages)
    if _may_lack_years(worded) and not np.isnan(first).any():
        others.append(read("month_first", year=" 2000"))
    if order or others or not any(map(_DOUBTFUL.match, days.texts)):
        return [first, *others]
    usual, year_first = [first, read("month_first")], read("year_first")
    # Year first, a month of 01/02/24 to 28/02/24 is one day in each of 28 years: not a reading.
    shortest = np.fmin(np.ptp(usual[0]), np.ptp(usual[1]))
    return usual if np.ptp(year_first) > shortest else [*usual, year_first]


def utc_offset(texts: Texts) -> int | None:
    """In seconds, of the one clock on which a column is read. None if it names no zone."""
    endings = {text[-6:] for text in texts.tolist() if ":" in text}
    zones = (zone.groups("") for zone in map(_ZONE.search, endings) if zone)
    return local_offset(60 * _minutes_ahead(*zone) for zone in zones)


def _minutes_ahead(sign: str, hours: str, minutes: str) -> int:
    return (60 * int(hours or 0) + int(minutes or 0)) * (-1 if sign == "-" else 1)


def _are_plain_iso(texts: Texts) -> bool:
    """Whether numpy can read them, ten times sooner. It knows no zones."""
    lengths = np.strings.str_len(texts)
    if not _PLAIN_ISO.fullmatch(texts[0]) or np.ptp(lengths):
        return False
    return all((np.strings.find(texts, mark, 10) < 0).all() for mark in "+-Z")


def _with_separators(texts: Texts) -> Texts:
    """`31012024` and `1.2024` are dates, which would fall in a wrong order as numbers."""
    for pattern, spelled in _NUMBER_LIKE.items():
        found = list(takewhile(bool, (re.fullmatch(pattern, text) for text in texts)))
        if len(found) == len(texts):
            return as_texts(spelled.format(*match.groups()) for match in found if match)
    return texts


def _may_lack_years(dates: list[list[str]]) -> bool:
    """`Jan 24` is a month of 2024, unless the numbers vary more than the months do."""
    if any(len(words) != 2 or words[0].isdigit() for words in dates):
        return False
    return len({number for _, number in dates}) > len({month for month, _ in dates})


def _split(text: str) -> tuple[str, float]:
    """The part that names a day, if any is left to read, and the seconds to add to that day."""
    if text[4:5] in ("-", "/"):
        with suppress(ValueError):
            moment = datetime.fromisoformat(text.replace("/", "-", 2))
            return "", moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    if start := _CLOCK_START.search(text):
        return text[: start.start()].strip(), _clock_seconds(text[start.start(1) :])
    return text, 0.0 if text else np.nan


@lru_cache(2**17)
def _clock_seconds(text: str) -> float:
    if not (clock := _CLOCK.fullmatch(folded(text))):
        return np.nan
    hours, minutes, seconds, half, *zone = clock.groups("")
    hour = int(hours) % 12 + 12 * (half == "p") if half else int(hours)
    minute = 60 * hour + int(minutes) - _minutes_ahead(*zone)
    return 60 * minute + float(seconds.replace(",", ".") or 0)


def _words(text: str) -> list[str]:
    words = [word for word in _WORD.findall(folded(text)) if not _FILLER.fullmatch(word)]
    has_weekday = len(words) == 4 and not words[0].isdigit() and sum(map(str.isdigit, words)) == 2
    return words[1:] if has_weekday else words


def _names(dates: Iterable[list[str]]) -> list[str]:
    """The words that should be months."""
    return sorted({word for words in dates for word in words if not word.isdigit()})


def _midnight(text: str, order: str, months: Months) -> float:
    """In seconds since 1970, or NaN."""
    if not text:
        return 0.0
    words = _words(text)
    if len(words) in (2, 3) and not re.fullmatch(r"[0-9]+[.,][0-9]+", folded(text)):
        spaced = " ".join(word if word.isdigit() else f"m{months.get(word)}" for word in words)
        for pattern in (*_ORDERS[order], *_PLAIN_DATES) if len(words) == 3 else _MONTHS:
            with suppress(ValueError):
                day = datetime.strptime(spaced, pattern).replace(tzinfo=UTC)
                # A pipe that was laid in `65` was not laid in 2065.
                is_ahead = "%y" in pattern and day.year > datetime.now(UTC).year + 10
                return day.replace(year=day.year - 100 * is_ahead).timestamp()
    return np.nan
