"""The grammar's LALR tables, kept in the user's cache folder between runs, and their machine."""

from __future__ import annotations

import contextlib
import functools
import os
import sys
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import lark
import platformdirs

from msbnlang import limits
from msbnlang.language.parsing.builder import Builder
from msbnlang.language.syntax import Token, brackets_in


def grammar_text() -> str:
    from importlib.resources import files

    return files("msbnlang.grammar").joinpath("msbn.lark").read_text(encoding="utf-8")


@functools.cache
def syntax_parser() -> lark.Lark:
    grammar = grammar_text()
    build = functools.partial(
        lark.Lark, grammar, parser="lalr", lexer="basic", transformer=Builder()
    )
    versions = f"{zlib.crc32(grammar.encode()):x}-{lark.__version__}-{sys.implementation.cache_tag}"
    cache = Path(platformdirs.user_cache_dir("msbnlang"), f"parser-{versions}.lark")
    if os.access(cache, os.R_OK):
        return build(cache=str(cache))
    # Lark writes in place, so a second run could read half a file. It ignores a failure to write.
    draft = cache.with_suffix(f".{os.urandom(8).hex()}")
    with contextlib.suppress(OSError):
        cache.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    parser = build(cache=str(draft))
    with contextlib.suppress(OSError):
        draft.replace(cache)
    return parser


@dataclass(frozen=True, slots=True)
class _Reduction:
    rule: str
    size: int
    build: Callable[[list[Any]], Any] | None
    """None if the rule only passes its one child on."""


_State = dict[str, Any]
"""For each symbol, the next state or the `_Reduction` to make."""


@functools.cache
def _first_state() -> _State:
    setup: Any = syntax_parser().parse_interactive("").parser_state.parse_conf
    reductions = {
        rule: _Reduction(sys.intern(str(rule.origin.name)), len(rule.expansion), build)
        for rule, build in setup.callbacks.items()
    }
    for rule, reduction in reductions.items():
        if rule.options.expand1 and reduction.size == 1:
            reductions[rule] = replace(reduction, build=None)
    states: dict[int, _State] = {number: {} for number in setup.states}
    for number, row in setup.states.items():
        for symbol, (_, to) in row.items():
            states[number][sys.intern(str(symbol))] = reductions.get(to) or states[to]
    return states[setup.start_state]


class Machine:
    """Runs Lark's tables, faster than its own loop does, and can back up after an error."""

    def __init__(self) -> None:
        self._states = [_first_state()]
        self.values: list[Any] = []

    def feed(self, tokens: Sequence[Token], first: int = 0) -> int | None:
        """The index of the first token that cannot stand here. After `$END`, one value is left."""
        states, values, deepest = self._states, self.values, limits.NESTING.most
        for index in range(first, len(tokens)):
            terminal = (token := tokens[index]).type
            while type(action := states[-1].get(terminal)) is _Reduction:
                if (build := action.build) is None:
                    states[-1] = states[-2][action.rule]
                    continue
                start = len(values) - action.size
                values[start:] = (build(values[start:]),)
                if action.rule == "start":
                    return None
                states[start + 1 :] = (states[start][action.rule],)
            if action is None:
                return index
            states.append(action)
            values.append(token)
            if len(values) > deepest:
                limits.NESTING.enforce(len(brackets_in(values)), "this value", "flatten it", token)
        return None

    def pop(self) -> Any:
        self._states.pop()
        return self.values.pop()

    def accepted(self) -> set[str]:
        listed = self._states[-1]
        return {terminal for terminal in listed if terminal.isupper() and self.accepts(terminal)}

    def accepts(self, terminal: str) -> bool:
        """Follows the reductions on a copy of the states, since LALR lists too many lookaheads."""
        states = list(self._states)
        while (action := states[-1].get(terminal)) is not None:
            if isinstance(action, dict) or action.rule == "start":
                return True
            del states[len(states) - action.size :]
            states.append(states[-1][action.rule])
        return False
