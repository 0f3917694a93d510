"""The states that a column shows, when no declaration says: their spelling and their order."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence

from msbnlang.diagnostics import nearest
from msbnlang.model.text.matching import state_key
from msbnlang.records.columns import Cells
from msbnlang.records.sheet import UNCALCULATED, Sheet
from msbnlang.records.values.cells import YES_AND_NO, anagram, cleaned
from msbnlang.records.values.markers import marker_keys
from msbnlang.records.values.numbers import is_number

MOST_STATES = 100
_ROWS_TO_TELL_A_SLIP = 20

FLAGS = {
    **{"yes": "no", "true": "false", "1": "0", "y": "n", "t": "f", "failed": "ok"},
    **dict.fromkeys(("x", "✓", "✔", "√"), "no"),
}
"""Each way to tick a box, with its opposite."""
_LADDER = (
    *("none", "no", "false", "absent", "off", "ok", "good", "zero", "very low", "low", "cold"),
    *("normal", "mild", "minor", "mid", "medium", "moderate", "warm", "worn", "high", "major"),
    *("very high", "hot", "severe", "critical", "bad", "failed", "on", "present", "true", "yes"),
)
_USUAL_WORDS = frozenset((*FLAGS, *FLAGS.values(), *_LADDER))
_SYMBOL_LETTERS = 3
_VERSION = re.compile(r"[0-9]+\.[12]")
_ALLELES = re.compile(r"(?:([a-z])[/|]?\1)+", re.IGNORECASE)

Spellings = dict[str, Counter[str]]
"""By `state_key`, the rows that have each spelling."""


def spellings_in(cells: Cells, missing: Sequence[str]) -> Spellings:
    """How often each value is spelled each way.

    Of a column with very many values only the first thousands count: it has no states anyway.
    """
    markers = _sure_markers(missing)
    spellings: Spellings = {}
    for text, count, blank in zip(cells.texts, cells.counts().tolist(), cells.blank, strict=True):
        if not blank and state_key(text) not in markers:
            name = cleaned(text)
            spellings.setdefault(state_key(name), Counter())[name] += count
        if len(spellings) > 20 * MOST_STATES:
            break
    if "+" not in spellings:
        spellings.pop("-", None)
    others = [key for key in spellings if key != "none"]
    if all(map(is_number, others)) or _flag_pair(others):
        spellings.pop("none", None)
    return spellings


def rows_filled(spellings: Spellings) -> int:
    return sum(counts.total() for counts in spellings.values())


def _sure_markers(missing: Sequence[str]) -> frozenset[str]:
    """`None` and `-` may be states. Unless they are listed, the other values say if they are."""
    return marker_keys([UNCALCULATED]) - {"none", "-"} | set(map(state_key, missing))


def categories_of(sheet: Sheet, column: int, seen: Spellings, missing: Sequence[str]) -> list[str]:
    """Those of a data frame's categorical column, less any that were read as missing."""
    if (listed := sheet.categories.get(column)) is None:
        return []
    if not listed:
        return [name for key in sorted(seen, key=_rank) for name in sorted(seen[key])]
    holes = _sure_markers(missing) | set(map(state_key, sheet.columns[column].texts)) - set(seen)
    return list(dict.fromkeys(cleaned(name) for name in listed if state_key(name) not in holes))


def _twins(key: str, spellings: Spellings) -> tuple[str, ...]:
    """The spellings of a value, if what tells them apart may have a meaning.

    Typing gives `dry`, `Dry` and `DRY`. Symbols give a column with no other value, a capital
    within as in `mW`, or a letter beside its own capital as in `Aa`. Versions give `1.1` and
    `1.10`, where no other number is written in two ways.
    """
    written = tuple(sorted(spellings[key]))
    if _VERSION.fullmatch(key) and written == (key, f"{key}0"):
        is_tidy = all(len(ways) == 1 or _VERSION.fullmatch(at) for at, ways in spellings.items())
        return written if is_tidy else ()
    letters = "".join(filter(str.isalpha, key))
    if len({*map(_cased_letters, written)}) < 2 or key in _USUAL_WORDS:
        return ()
    if _is_genotype(written):
        return written
    is_odd = any(re.search("[a-z][A-Z]", spelling) for spelling in written)
    return written if len(letters) <= _SYMBOL_LETTERS and (is_odd or len(spellings) == 1) else ()


def _cased_letters(text: str) -> str:
    return "".join(filter(str.isalpha, unicodedata.normalize("NFKC", text)))


def _is_genotype(spellings: Collection[str]) -> bool:
    """Pairs of alleles, some of them mixed: `AA`, `Aa` and `aa`, or `AaBb` and `aabb`."""
    is_mixed = any(not (text.islower() or text.isupper()) for text in spellings)
    return is_mixed and all(_ALLELES.fullmatch(text) for text in spellings)


def slips_among(spellings: Spellings) -> list[str]:
    """Rare words among numbers, rare words that misspell a usual one, and `Y` among `yes`."""
    if others := _other_flags(spellings):
        return others
    if (filled := rows_filled(spellings)) < _ROWS_TO_TELL_A_SLIP:
        return []
    rare = [
        key
        for key, counts in spellings.items()
        if counts.total() <= max(1, filled / 100) and re.search(r"[^\W\d_]{2}", key)
    ]
    usual = [key for key in spellings if key not in rare]
    if not usual or all(map(is_number, usual)):
        return rare if usual else []
    # Elsewhere a near word may well be another state, as `abnormal` is to `normal`.
    is_flag, words = _flag_pair(usual), [key for key in usual if key.isalpha() and len(key) > 2]
    return [key for key in rare if anagram(key, words) or (is_flag and nearest(key, usual))]


def _other_flags(spellings: Spellings) -> list[str]:
    """In a column that says yes and no in several ways, all but its commonest way."""
    pairs = [pair for pair in YES_AND_NO if {*pair} <= spellings.keys()]
    if not pairs or not spellings.keys() <= set().union(*YES_AND_NO):
        return []
    usual = max(pairs, key=lambda pair: sum(spellings[key].total() for key in pair))
    return [key for key in spellings if key not in usual]


def is_scale(states: Collection[str]) -> bool:
    """Whether these are usual words for a condition, such as `off` and `on`, and so no labels."""
    return bool(states) and {*map(state_key, states)} <= _USUAL_WORDS


def _flag_pair(keys: Collection[str]) -> tuple[str, str] | None:
    return next(((off, on) for on, off in FLAGS.items() if {off, on}.issuperset(keys)), None)


def states_of(
    spellings: Spellings, blank_state: str | None
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The states in order, and any of them that might be one value spelled in two ways."""
    twins = {key: apart for key in spellings if (apart := _twins(key, spellings))}
    merged = _one_for_each_value(spellings, blank_state)
    states = tuple(state for name in merged for state in twins.get(state_key(name), [name]))
    is_certain = len(spellings) == 1 and _is_genotype(states)
    return states, () if is_certain else min(twins.values(), default=())


def _one_for_each_value(spellings: Spellings, blank_state: str | None) -> tuple[str, ...]:
    names = {key: _commonest(key, counts) for key, counts in spellings.items()}
    if blank_state is not None:
        names.setdefault(state_key(blank_state), blank_state)
    if pair := _flag_pair(names):
        # A failure that was never seen is rare, not impossible.
        seen = min(names.values())
        style = str.upper if seen.isupper() else str.title if seen.istitle() else str
        return tuple(names.get(key) or style(key) for key in pair)
    return tuple(names[key] for key in sorted(names, key=_rank))


def _commonest(key: str, counts: Counter[str]) -> str:
    spelling = max(counts, key=lambda text: (counts[text], text))
    # `1.0` is the state `1`, but a code such as `007` keeps its zeros.
    return key if is_number(key) and re.search("[.,]|[eE][+-]", spelling) else spelling


def _rank(key: str) -> tuple[int, float, list[str]]:
    if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", key):
        return 1, float(key), []
    if key in _LADDER:
        return 0, _LADDER.index(key), []
    return 2, 0, [re.sub("[0-9]+", lambda digits: digits[0].zfill(12), key), key]
