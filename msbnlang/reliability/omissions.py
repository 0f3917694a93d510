"""Parts of an assessment that may be out of reach, without costing the rest."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from msbnlang.diagnostics import InputError


@contextmanager
def left_out_if_refused(parts: str, notes: list[str]) -> Iterator[None]:
    """`parts` opens the note, as "The interval is" does."""
    try:
        yield
    except InputError as refusal:
        notes.append(f"{parts} left out: {refusal.diagnostics[0].message}.")
