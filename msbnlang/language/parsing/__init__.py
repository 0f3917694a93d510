"""From text to a syntax tree, with every syntax error and as much of the tree as can be saved."""

from __future__ import annotations

from typing import Any, cast

from lark import UnexpectedToken

from msbnlang import limits
from msbnlang.diagnostics import Diagnostic, InputError, Source
from msbnlang.files import STRAY_BYTE, not_utf8
from msbnlang.language.parsing import explain, recovery
from msbnlang.language.parsing.lalr import syntax_parser
from msbnlang.language.parsing.scanner import check_size, scan
from msbnlang.language.syntax import Document, Statement, Token, brackets_in, is_mark, make_token

_MOST_ERRORS = 100


def parse(source: Source) -> Document:
    check_size(source)
    tokens = scan(source)
    if STRAY_BYTE.search(source.text) and (stray := next(filter(STRAY_BYTE.search, tokens), None)):
        # In a comment it does no harm. Anywhere else, the other errors would only follow from it.
        return Document(source, tokens, [], [*not_utf8(stray.span).diagnostics], tokens)
    document = _Parse(source, tokens).run()
    if any("\n" in token and token.spelling[0] == '"' for token in document.unread):
        # A string may span lines, but one that leads to an error is more likely a forgotten quote.
        other = _Parse(source, scan(source, one_line_strings=True)).run()
        return other if other.errors else document
    return document


class _Parse:
    """Feeds tokens to Lark's parser. At an error, it backs up to where BROKEN may stand."""

    def __init__(self, source: Source, tokens: list[Token]) -> None:
        self.source = source
        self.tokens, self.supplied = tokens, list[tuple[Token, Token]]()
        if tokens.count("{") > tokens.count("}"):  # type: ignore[arg-type]
            self.tokens, self.supplied = recovery.close_braces(tokens)
        self.parser: Any = syntax_parser().parse_interactive("")
        self.errors: list[Diagnostic] = []
        self.unread: list[Token] = []

    def run(self) -> Document:
        try:
            statements = self._statements()
        except InputError as error:
            self.errors += error.diagnostics
            statements, self.unread = [], self.tokens
        self.errors += [explain.unclosed(*pair) for pair in self.supplied[:_MOST_ERRORS]]
        return Document(self.source, self.tokens, statements, self.errors, self.unread)

    def _statements(self) -> list[Statement]:
        tokens = [*self.tokens, self._marker("$END")]
        feed, stack, deepest = self.parser.feed_token, self._stack, limits.NESTING.most
        index, statements = 0, None
        while statements is None:
            try:
                statements = feed(token := tokens[index])
                index += 1
            except UnexpectedToken:
                index = self._recover(index)
            if len(stack) > deepest:
                limits.NESTING.enforce(len(brackets_in(stack)), "this value", "flatten it", token)
        return cast(list[Statement], statements)

    @property
    def _stack(self) -> list[Any]:
        """What Lark has read and not yet built into a whole."""
        return cast(list[Any], self.parser.parser_state.value_stack)

    def _recover(self, index: int) -> int:
        """Report the token at `index`, and give the index to go on from."""
        tokens = self.tokens
        token = tokens[index] if index < len(tokens) else self._marker("$END")
        if len(self.errors) == _MOST_ERRORS:
            help = "mend those first; is this a `.msbn` file?"
            raise InputError(Diagnostic("too many syntax errors to go on", help, token.span))
        pending = self._pending()
        is_unknown = bool(pending) and pending[0] not in recovery.statement_keywords()
        # A supplied `}` and the end of the file have no text, so the line before is at fault.
        first = recovery.line_start(tokens, index - (token.start == token.end))
        if first and explain.begins_anew(tokens[first:index]):
            self.errors.append(explain.unfinished(tokens[first - 1], tokens[first]))
        elif is_unknown:
            following = [*pending, token][1]
            self.errors.append(explain.unknown_statement(pending[0], following.spelling))
        else:
            accepted = self.parser.accepts()
            self.errors.append(explain.unexpected(token, tokens[first:index], accepted, pending))
        self._forget_supplied(token)

        dropped = self._back_up(to_top=is_unknown)
        in_block = bool(brackets_in(self._stack))
        resume = recovery.resume_at(tokens, index, brackets_in(dropped), in_block)
        if resume == index and not dropped and not is_mark(token, "}"):
            # This token has failed at a fresh start, and would fail again.
            resume = recovery.resume_at(tokens, index + 1, [], in_block)
        while pending and not in_block and tokens[first].start > pending[0].start:
            first -= 1
        self.unread += tokens[first:resume]
        return resume

    def _pending(self) -> list[Token]:
        """The tokens of what the parser has begun and not finished, outermost first."""
        values = self._stack
        return [value for value in values if isinstance(value, Token) and value.type != "BROKEN"]

    def _back_up(self, to_top: bool) -> list[Any]:
        """Drop what is unfinished, down to where BROKEN can stand in for it."""
        dropped = []
        while (to_top and self._pending()) or "BROKEN" not in self.parser.accepts():
            self.parser.parser_state.state_stack.pop()
            dropped.append(self._stack.pop())
        self.parser.feed_token(self._marker("BROKEN"))
        return dropped

    def _forget_supplied(self, token: Token) -> None:
        """An error inside an unclosed block is most likely that same fault."""
        self.supplied = [
            (opening, closing)
            for opening, closing in self.supplied
            if not opening.start <= token.start <= closing.start
        ]

    def _marker(self, terminal: str) -> Token:
        end = len(self.source.text)
        return make_token("", terminal, self.source, end, end)
