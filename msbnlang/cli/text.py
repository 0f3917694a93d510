"""Users' text on its way to a terminal."""

from __future__ import annotations


def printable(text: str) -> str:
    """Users' text with its control characters made harmless to a terminal."""
    return text.translate(_CONTROLS)


_CONTROLS = dict.fromkeys((*range(32), *range(127, 160), *range(0xDC80, 0xDD00)), "�") | {
    ord("\t"): " ",
    ord("\n"): "\n",
}
