"""An arc as a file gives it, before its ends are known to be variables."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from msbnlang.diagnostics import Span, refuse, suggest
from msbnlang.model.text.matching import Matcher, name_key
from msbnlang.model.text.spelling import split_lag
from msbnlang.model.variable import lagged_name


class Mention(NamedTuple):
    text: str
    span: Span | None


class Belief(NamedTuple):
    parent: Mention
    child: Mention
    weight: float = 1.0
    """Negative for an arc that is believed absent."""


class Names:
    """The variables that an expert may speak of; any, if none is declared."""

    def __init__(self, declared: Iterable[str]) -> None:
        self.declared = list(declared)
        self._matcher = Matcher(self.declared, name_key)

    def find(self, text: str) -> str | None:
        if not self.declared:
            return unicodedata.normalize("NFC", text.strip()) or None
        for name, lag in ((text, 0), split_lag(text.strip())):
            if (found := self._matcher.find(name)) is not None:
                return lagged_name(self.declared[found], lag)
        return None

    def require(self, mention: Mention) -> str:
        if name := self.find(mention.text):
            return name
        if not (text := mention.text.strip()):
            raise refuse("this arc lacks one of its ends", "name both variables", mention)
        help = suggest(text, self.declared, "variables")
        raise refuse(f"unknown variable `{text}`", help, mention)
