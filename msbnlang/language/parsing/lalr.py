"""The grammar's LALR parser, kept in the user's cache folder between runs."""

from __future__ import annotations

import contextlib
import functools
import os
import sys
import zlib
from pathlib import Path

import lark
import platformdirs

from msbnlang.language.parsing.builder import Builder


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
