"""A file's statements, as the editor's outline lists them."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator

from lsprotocol import types
from lsprotocol.types import SymbolKind
from pygls.workspace import PositionCodec

from msbnlang.language import syntax
from msbnlang.language.syntax import Document, Token
from msbnlang.lsp.positions import to_range

_KINDS = {
    syntax.Model: SymbolKind.Module,
    syntax.States: SymbolKind.Enum,
    syntax.Var: SymbolKind.Variable,
    syntax.Subnet: SymbolKind.Namespace,
    syntax.Hypertree: SymbolKind.Struct,
    syntax.Network: SymbolKind.Class,
    syntax.Expert: SymbolKind.Object,
    syntax.Constraints: SymbolKind.Struct,
    syntax.Timeline: SymbolKind.Struct,
    syntax.Step: SymbolKind.Function,
}


def outline(document: Document, codec: PositionCodec) -> Iterator[types.DocumentSymbol]:
    ends = [each.keyword.start for each in document.statements[1:]] + [len(document.source.text)]
    for statement, end in zip(document.statements, ends, strict=False):
        last = document.tokens[bisect_left(document.tokens, end, key=lambda t: t.start) - 1]
        whole = to_range(statement.keyword.through(last), codec)
        for name in _names(statement) if type(statement) in _KINDS else ():
            yield types.DocumentSymbol(
                name=str(name) if name.strip() else name.spelling,
                kind=_KINDS[type(statement)],
                range=whole,
                selection_range=to_range(name.span, codec),
                detail=str(statement.keyword),
            )


def _names(statement: syntax.Statement) -> list[Token]:
    if isinstance(statement, syntax.Var):
        return statement.names
    return [getattr(statement, "name", statement.keyword)]
