"""How names, states and strings are written in a `.msbn` file."""

from __future__ import annotations

import re

_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_LAGGED = re.compile(r"(.*)\[-([1-9][0-9]{0,8})\]", re.DOTALL)
# Each means something else in one place where a name can stand.
_ALWAYS_QUOTED = frozenset({"_", "cpt", "leak"})


def quote(text: str) -> str:
    """A quoted string. A line break stands for itself."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def spell_name(name: str) -> str:
    return name if name.isidentifier() and name not in _ALWAYS_QUOTED else quote(name)


def split_lag(name: str) -> tuple[str, int]:
    """`Wear[-1]` is `("Wear", 1)`, and `Wear` is `("Wear", 0)`."""
    match = _LAGGED.fullmatch(name)
    return (match[1], int(match[2])) if match else (name, 0)


def spell_variable(name: str) -> str:
    """Where a variable is used, and so may stand at an earlier step."""
    plain, lag = split_lag(name)
    if not lag:
        return spell_name(name)
    return (quote(plain) if plain == "cuts" else spell_name(plain)) + name[len(plain) :]


def spell_state(state: str) -> str:
    return state if _NUMBER.fullmatch(state) else spell_name(state)
