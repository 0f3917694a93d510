"""Numbers in a model file. Most are spelled as in JSON, which msgspec reads faster than `float`."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from contextlib import suppress

import msgspec
import numpy as np

from msbnlang.arrays import Floats
from msbnlang.diagnostics import refuse

_decode_list = msgspec.json.Decoder(list[float]).decode
_decode_rows = msgspec.json.Decoder(list[list[float]]).decode


def number(word: str, at: object) -> float:
    try:
        return float(word)
    except ValueError:
        raise refuse(f"`{word[:40]}` is not a number", "write it like 0.25 or 1e-6", at) from None


def numbers(text: str, at: object) -> Floats:
    """Those that white space sets apart."""
    if "," not in text:
        with suppress(msgspec.DecodeError):
            return as_array(_decode_list(f"[{text.replace(' ', ',')}]"))
    return as_array(_floats(text.split(), at))


def number_rows(texts: Sequence[str], at: Callable[[int], object]) -> list[list[float]]:
    """A row from each text, in which commas or white space set the numbers apart."""
    listed = texts if texts and "," in texts[0] else [",".join(text.split()) for text in texts]
    with suppress(msgspec.DecodeError):
        if len(rows := _decode_rows(f"[[{'],['.join(listed)}]]")) == len(texts):
            return rows
    words = (text.replace(",", " ").split() for text in texts)
    return [_floats(row, at(index)) for index, row in enumerate(words)]


def _floats(words: list[str], at: object) -> list[float]:
    try:
        return list(map(float, words))
    except ValueError:
        return [number(word, at) for word in words]


def as_array(values: list[float]) -> Floats:
    # Half the time that numpy takes to read a list.
    return np.frombuffer(struct.pack(f"{len(values)}d", *values))
