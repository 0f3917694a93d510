"""JSON as text: a strict, diff-friendly layout, and finding a value's line in a file."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from itertools import count
from json.encoder import encode_basestring as quoted
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from msbnlang import limits
from msbnlang.diagnostics import InputError, Source, Span, refuse
from msbnlang.formats.readers.builder import refuse_repeats
from msbnlang.formats.readers.scanner import Place
from msbnlang.formats.writers.tables import rows_of

_MOST_KEYS_ON_A_LINE = 12
_GAP = re.compile(r"[\s,:]*")
_encode = msgspec.json.Encoder(enc_hook=lambda array: array.tolist()).encode
_STEP = re.compile(r"\.(\w+)|\[(\d+)\]")


def laid_out(value: Any, indent: str = "") -> str:
    """JSON with a line for each table row, arc or short record, and infinity as `"inf"`."""
    if isinstance(value, str):
        return quoted(value)
    if isinstance(value, list | tuple):
        parts = [laid_out(item, indent + "  ") for item in value]
        return _enclose("[", parts, "]", indent, any(part[-1] in "]}" for part in parts))
    if isinstance(value, float):
        number = repr(float(value))
        return number if math.isfinite(value) else "null" if math.isnan(value) else f'"{number}"'
    if isinstance(value, np.ndarray) and _is_table(value):
        return _enclose("[", list(map(repr, rows_of(value))), "]", indent, tall=True)
    if isinstance(value, np.ndarray | np.generic):
        return laid_out(value.tolist(), indent)
    if isinstance(value, Mapping):
        parts = [f"{quoted(str(key))}: {laid_out(v, indent + '  ')}" for key, v in value.items()]
        tall = len(parts) > _MOST_KEYS_ON_A_LINE or any(part[-1] in "]}" for part in parts)
        return _enclose("{", parts, "}", indent, tall)
    if is_dataclass(value):
        return laid_out({field.name: getattr(value, field.name) for field in fields(value)}, indent)
    return json.dumps(value)


def on_one_line(value: Any) -> str:
    """The same JSON for an item of a long stream, where msgspec is ten times as fast."""
    text = msgspec.json.format(_encode(value), indent=0).decode()
    # It writes infinity as null.
    return json.dumps(json.loads(laid_out(value)), ensure_ascii=False) if "null" in text else text


def _is_table(array: NDArray[Any]) -> bool:
    """Whether Python's spelling of its rows is JSON's too."""
    is_matrix = array.ndim == 2 and array.size > 0 and array.dtype == np.float64
    return is_matrix and bool(np.isfinite(array).all())


def _enclose(opening: str, parts: list[str], closing: str, indent: str, tall: bool) -> str:
    if not tall:
        return opening + ", ".join(parts) + closing
    lines = f",\n{indent}  ".join(parts)
    return f"{opening}\n{indent}  {lines}\n{indent}{closing}"


def parse_json(text: str, at: object) -> Any:
    """`at` is the text's source or, if the text is only a part of one, its place."""
    place = at.path if isinstance(at, Source) else at
    try:
        return json.loads(text, object_pairs_hook=lambda pairs: _object(pairs, place))
    except json.JSONDecodeError as error:
        place = Span(at, error.lineno, error.colno) if isinstance(at, Source) else at
        raise refuse(f"this is not valid JSON: {error.msg.lower()}", at=place) from None
    except RecursionError:
        message = f"this JSON is past the limit of {limits.NESTING.most} {limits.NESTING.what}"
        raise refuse(message, at=place) from None
    except InputError:
        raise
    except ValueError:
        raise refuse("this JSON holds a number too long to read", at=place) from None


def _object(pairs: list[tuple[str, Any]], at: object) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        refuse_repeats([key for key, _ in pairs], "the keys of one object", at)
    return found


@dataclass(frozen=True, slots=True)
class JsonPlace:
    """A value in a valid JSON file, by a path such as `.variables[3].table`."""

    source: Source
    path: str = ""

    @property
    def span(self) -> Span:
        offset = self._skip(0)
        for key, index in _STEP.findall(self.path):
            offset = self._member(offset, key or int(index))
        return Place(self.source, offset).span

    def _member(self, start: int, wanted: str | int) -> int:
        """Where a member of the container at `start` begins; `start` if it has no such member."""
        text, decode = self.source.text, json.JSONDecoder().raw_decode
        offset, positions = self._skip(start + 1), count()
        while text[start] in "[{" and text[offset] not in "]}":
            key = next(positions)
            if text[start] == "{":
                key, end = decode(text, offset)
                offset = self._skip(end)
            if key == wanted:
                return offset
            offset = self._skip(decode(text, offset)[1])
        return start

    def _skip(self, offset: int) -> int:
        gap = _GAP.match(self.source.text, offset)
        return gap.end() if gap else offset
