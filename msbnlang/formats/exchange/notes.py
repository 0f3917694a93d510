"""What another tool's format has no place for, kept in one property called `msbn`.

A note is JSON, spelled with nothing that any tool's parser could take for its own syntax.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar
from urllib.parse import quote, unquote

import msgspec

from msbnlang.formats.document import entries
from msbnlang.formats.document.json_text import laid_out, parse_json
from msbnlang.model.network import Gate

T = TypeVar("T")

PROPERTY = "msbn"

_DISGUISE = str.maketrans('"{} %', "'<>+~")
_REVEAL = str.maketrans("'<>+~", '"{} %')
# pgmpy starts a block of BIF wherever it sees one of these words.
_TRIGGER = re.compile("v(?=ariable)|p(?=robability)|~")


class VariableNote(msgspec.Struct):
    name: str | None = None
    states: dict[str, str] = {}
    """The original of each state that was renamed."""
    description: str = ""
    cuts: tuple[float, ...] = ()
    hidden: bool = False
    gate: Gate | None = None
    support: list[float] | None = None
    placeholder: bool = False
    """Its table is uniform only because it had none."""
    helper: bool = False
    """It is one link of a wide gate."""


class NetworkNote(entries.SectioningEntry):
    name: str | None = None
    description: str = ""
    order: tuple[str, ...] = ()
    """The variables as declared, if the format needs them in another order."""
    learning: dict[str, Any] | None = None


def encode(note: Mapping[str, Any]) -> str:
    """Nothing at all if the note says nothing."""
    if not (said := {key: value for key, value in note.items() if value}):
        return ""
    text = json.dumps(json.loads(laid_out(said)), separators=(",", ":"), ensure_ascii=False)
    escaped = _TRIGGER.sub(lambda found: f"%{ord(found[0]):X}", quote(text, safe='"{} ,:[]'))
    return escaped.translate(_DISGUISE)


def decode(text: str, kind: type[T], at: object) -> T:
    parsed = parse_json(unquote(text.translate(_REVEAL)) or "{}", at)
    return entries.typed(parsed, kind, lambda _: at)


def property_values(properties: Sequence[str]) -> dict[str, str]:
    """Of properties of the form `key = value`, the first value of each key."""
    values = {}
    for text in reversed(properties):
        key, _, value = text.partition("=")
        values[key.strip()] = value.strip().strip('"')
    return values
