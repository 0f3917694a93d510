"""What another tool's format has no place for, kept in one property called `msbn`.

A note is JSON, spelled with nothing that any tool's parser could take for its own syntax.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, count, takewhile
from typing import Any, TypeVar
from urllib.parse import quote, unquote

import msgspec

from msbnlang.formats.document import entries
from msbnlang.formats.document.json_text import laid_out, parse_json
from msbnlang.model.network import Gate
from msbnlang.model.time.timeline import Timeline
from msbnlang.model.variable import Variable

T = TypeVar("T")

PROPERTY = "msbn"
_LONGEST_PROPERTY = 4000
"""pyAgrum refuses a token of some 16,000 characters."""

_DISGUISE = str.maketrans('"{} %', "'<>+~")
_REVEAL = str.maketrans("'<>+~", '"{} %')
# pgmpy starts a block of BIF wherever it sees one of these words.
_TRIGGER = re.compile("v(?=ariable)|p(?=robability)|~")


class VariableNote(msgspec.Struct):
    name: str | None = None
    states: dict[str, str] = {}
    """The original of each state that was renamed."""
    gate: Gate | None = None
    support: list[float] | None = None
    placeholder: bool = False
    """Its table is uniform only because it had none."""
    lone: bool = False
    """It has one state, and the file gives it a second."""
    helper: bool = False
    """It is one link of a wide gate."""
    traits: Variable | None = None
    """The other keys of the note, which are the fields of `Variable`."""


class NetworkNote(entries.SectioningEntry):
    name: str | None = None
    description: str = ""
    order: tuple[str, ...] = ()
    """The variables as declared, if the format needs them in another order."""
    timeline: Timeline | None = None
    learning: dict[str, Any] | None = None


def encode(note: Mapping[str, Any]) -> str:
    """Nothing at all if the note says nothing."""
    if not (said := {key: value for key, value in note.items() if value}):
        return ""
    text = json.dumps(json.loads(laid_out(said)), separators=(",", ":"), ensure_ascii=False)
    escaped = _TRIGGER.sub(lambda found: f"%{ord(found[0]):X}", quote(text, safe='"{} ,:[]'))
    return escaped.translate(_DISGUISE)


def properties(note: str) -> dict[str, str]:
    """A note as the values of `msbn`, `msbn2` and so on, each short enough for any parser."""
    pieces = (note[at : at + _LONGEST_PROPERTY] for at in range(0, len(note), _LONGEST_PROPERTY))
    return dict(zip(_keys(), pieces, strict=False))


def joined(value_of: Callable[[str], str | None]) -> str:
    """The note that was cut into `properties`."""
    return "".join(filter(None, takewhile(bool, map(value_of, _keys()))))


def _keys() -> Iterator[str]:
    return chain([PROPERTY], (f"{PROPERTY}{number}" for number in count(2)))


def decode(text: str, kind: type[T], at: object) -> T:
    return entries.typed(_parsed(text, at), kind, lambda _: at)


def variable_note(text: str, at: object) -> VariableNote:
    parsed = _parsed(text, at)
    note = entries.typed(parsed, VariableNote, lambda _: at)
    note.traits = entries.typed(parsed | {"name": "", "states": []}, Variable, lambda _: at)
    return note


def _parsed(text: str, at: object) -> Any:
    return parse_json(unquote(text.translate(_REVEAL)) or "{}", at)


def property_values(properties: Sequence[str]) -> dict[str, str]:
    """Of properties of the form `key = value`, the first value of each key."""
    values = {}
    for text in reversed(properties):
        key, _, value = text.partition("=")
        values[key.strip()] = value.strip().strip('"')
    return values
