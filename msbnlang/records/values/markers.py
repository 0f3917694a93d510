"""The texts that mean "no value"."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from msbnlang.arrays import Flags
from msbnlang.model.text.matching import state_key
from msbnlang.records.columns import Cells

DASHES = ("-", "--", "–", "—")
_USUAL_MARKERS = (
    *DASHES,
    *("", "?", ".", "*", "na", "n/a", "n.a.", "#n/a", "#na", "<na>"),
    *("nan", "-nan", "nat", "null", "none", "missing", "\\n"),
    *("#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
)
_USUAL_KEYS = frozenset(map(state_key, _USUAL_MARKERS))


def marker_keys(extra: Iterable[str]) -> frozenset[str]:
    """The spellings of "missing", as `state_key` gives them."""
    return _USUAL_KEYS.union(map(state_key, extra))


def holes_in(cells: Cells, markers: frozenset[str]) -> Flags:
    """For each text, whether it is blank or a marker."""
    # A column of dates or labels may have a million texts, and only odd ones need a closer look.
    texts = cells.stripped
    odd = np.strings.str_len(texts) <= max(map(len, markers))
    if not any(map(str.isdecimal, markers)):
        odd &= ~np.strings.isdecimal(texts)
    holes = np.zeros(len(texts), np.bool_)
    holes[odd] = [state_key(text) in markers for text in texts[odd].tolist()]
    return holes | cells.blank
