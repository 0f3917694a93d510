"""Numbers in a model file. Most are spelled as in JSON, which msgspec reads faster than `float`."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain

import msgspec
import numpy as np
from numpy.typing import NDArray

from msbnlang.diagnostics import refuse

_decode_list = msgspec.json.Decoder(list[float]).decode
_decode_rows = msgspec.json.Decoder(list[list[float]]).decode


def number(word: str, at: object) -> float:
    try:
        return float(word)
    except ValueError:
        raise refuse(f"`{word[:40]}` is not a number", "write it like 0.25 or 1e-6", at) from None


def numbers(text: str, at: object) -> NDArray[np.float64]:
    """Those that white space sets apart."""
    if "," not in text:
        try:
            return _array(_decode_list(f"[{text.replace(' ', ',')}]"))
        except msgspec.DecodeError:
            pass
    words = text.split()
    try:
        return _array(list(map(float, words)))
    except ValueError:
        return _array([number(word, at) for word in words])


def plain_rows(texts: Sequence[str], columns: int) -> NDArray[np.float64] | None:
    """A row from each text, if all of them are that many numbers with commas between."""
    with suppress(msgspec.DecodeError):
        rows = _decode_rows(f"[[{'],['.join(texts)}]]")
        if len(rows) == len(texts) and set(map(len, rows)) == {columns}:
            return _array(list(chain.from_iterable(rows))).reshape(-1, columns)
    return None


def _array(values: list[float]) -> NDArray[np.float64]:
    # Half the time that numpy takes to read a list.
    return np.frombuffer(struct.pack(f"{len(values)}d", *values))
