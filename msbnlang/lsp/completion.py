"""What may be typed at the cursor. It goes by tokens, since half a line has no syntax tree."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from msbnlang import formats
from msbnlang.diagnostics import Source
from msbnlang.language import syntax
from msbnlang.language.checker import Analysis
from msbnlang.language.checker.gates import USAGE
from msbnlang.language.checker.subnets import BOUNDS
from msbnlang.language.checker.timelines import timeline
from msbnlang.language.parsing.explain import EXAMPLES
from msbnlang.language.parsing.recovery import starts_statement, statement_keywords
from msbnlang.language.parsing.scanner import is_name, scan, starts_line
from msbnlang.language.syntax import Token, is_mark
from msbnlang.lsp.hover import known_variables, setting_help, show_states
from msbnlang.lsp.symbols import scope_of
from msbnlang.model.psa.common_causes import MODELS
from msbnlang.model.text.spelling import spell_name, spell_state, spell_variable, split_lag
from msbnlang.model.variable import Variable
from msbnlang.settings.kinds import ListOf, MapOf
from msbnlang.settings.references import VariableName, variables_in
from msbnlang.steps import find_step, step_names


class Offer(NamedTuple):
    text: str
    role: Literal["keyword", "variable", "state", "setting", "name", "gate"]
    detail: str = ""


def complete(source: Source, offset: int, analysis: Analysis) -> list[Offer]:
    tokens = scan(source)
    index = bisect_left(tokens, offset, key=lambda token: token.start)
    gap = source.text[tokens[index - 1].end if index else 0 : offset]
    if "#" in gap.rpartition("\n")[2]:
        return []
    after = index
    if index and (last := tokens[index - 1]).end >= offset:
        if last.isidentifier() and last.type != "STRING":
            index -= 1
            gap = source.text[tokens[index - 1].end if index else 0 : last.start]
        elif last.end > offset or last.type in ("INVALID", "NUMBER"):
            return []
    cursor = _Cursor.between(tokens, index, after, "\n" in gap)
    return _Completion(cursor, analysis, known_variables(analysis)).offers()


@dataclass
class _Cursor:
    """The statement around the cursor, without the word being typed."""

    written: list[Token]
    following: list[Token]
    brackets: list[int]
    """Where in `written` the open brackets are, outermost first."""
    on_new_line: bool

    @classmethod
    def between(cls, tokens: list[Token], index: int, after: int, on_new_line: bool) -> _Cursor:
        def begins(position: int) -> bool:
            return starts_statement(tokens, position) and starts_line(tokens, position)

        start = next(filter(begins, reversed(range(index))), 0)
        end = next(filter(begins, range(after, len(tokens))), len(tokens))
        brackets: list[int] = []
        for position in range(start, index):
            token = tokens[position]
            if is_mark(token, "{[("):
                brackets.append(position)
            elif is_mark(token, "}])"):
                del brackets[-1:]
            elif not brackets and token in statement_keywords():
                previous = tokens[position - 1]
                if is_mark(previous, "}") or starts_line(tokens, position):
                    start = position
        return cls(
            tokens[start:index], tokens[after:end], [b - start for b in brackets], on_new_line
        )

    def back(self, steps: int, start: int | None = None) -> str:
        """The token so many before the cursor, or before `start`; empty if there is none."""
        position = (len(self.written) if start is None else start) - steps
        return self.written[position] if position >= 0 else ""


@dataclass
class _Completion:
    cursor: _Cursor
    analysis: Analysis
    variables: dict[str, Variable]

    def offers(self) -> list[Offer]:
        if not self.cursor.brackets:
            return self._heading()
        match keyword := self.cursor.written[0]:
            case "subnet" | "expert":
                return self._variables()
            case "constraints" if len(self.cursor.brackets) > 1 or not self._starts_item():
                return self._variables()
            case "constraints":
                return _keywords(["require", "forbid", "tiers"])
            case "hypertree":
                return [
                    Offer(key, "setting", help) for key, help in BOUNDS.items()
                ] + self._subnets()
            case "network":
                return self._in_network()
            case "timeline" if len(self.cursor.brackets) > 1 or self.cursor.back(1) == "=":
                return self._variables()
            case "timeline":
                _, *settings = timeline.settings.items()
                return [Offer(key, "setting", setting_help(each)) for key, each in settings]
        return self._in_step() if keyword in step_names() else []

    def _starts_item(self) -> bool:
        previous = self.cursor.back(1)
        is_open = previous in (",", "->", "require", "forbid")
        return previous in ("{", "}") or (self.cursor.on_new_line and not is_open)

    def _heading(self) -> list[Offer]:
        written, previous = self.cursor.written, self.cursor.back(1)
        is_open = previous in (",", ":", "as", "on")
        if not written or previous == "}" or (self.cursor.on_new_line and not is_open):
            return _keywords(statement_keywords())
        match written[0]:
            case "var" | "hidden" if previous == ":":
                sets = [each.name for each in self.analysis.program.each(syntax.States)]
                return _names(sets, "states") + _keywords(["measured"] * ("measured" not in sets))
            case "emit" if "as" in written[2:]:
                return self._formats(written[1])
            case "emit" if previous in ("emit", ","):
                results = [(n, each.kind) for n, each in self.analysis.named.items()]
                return [
                    Offer(spell_name(n), "name", kind) for n, kind in results if kind != "expert"
                ]
            case "expert" if is_open:
                return self._subnets() + self._variables()
        after_name = {
            "emit": ["as"],
            "expert": ["weight", "on", "from"],
            "network": ["from"],
            "data": ["from"],
        }
        if len(written) == 1:
            return _keywords(["var"] * (previous == "hidden"))
        return _keywords(after_name.get(written[0], []))

    def _formats(self, name: str) -> list[Offer]:
        result = self.analysis.named.get(name)
        fitting = formats.writable_formats(None if result is None else result.kind)
        return [Offer(each, "name", formats.find_format(each).help) for each in fitting]

    def _in_network(self) -> list[Offer]:
        cursor = self.cursor
        inner = [cursor.written[position] for position in cursor.brackets[1:]]
        if not inner and (cursor.back(2), cursor.back(1)) == ("}", "="):
            return [Offer(model, "gate", "a model of common cause") for model in MODELS]
        if inner == ["{"] and cursor.back(2, cursor.brackets[1]) == "common":
            return self._variables()
        if not inner and cursor.back(1) in ("=", "when"):
            return [Offer(gate, "gate", usage) for gate, usage in USAGE.items()]
        if not inner:
            return self._variables() + _keywords(["cpt", "common"])
        if inner in (["("], ["(", "("]):
            is_state = cursor.back(1) == "="
            return self._states(cursor.back(2)) if is_state else self._variables()
        if "[" in inner or cursor.back(1) == ":":
            return []
        # In a row's label. The parents stand before the table's `{`, back to its `|`.
        parents, position = list[str](), cursor.brackets[1]
        while cursor.back(2, position) in (",", "|"):
            parents.insert(0, cursor.back(1, position))
            position -= 2
        label = cursor.written[cursor.brackets[-1] :] if inner[-1] == "(" else []
        column = sum(is_mark(token, ",") for token in label)
        states = self._states(parents[column]) if column < len(parents) else []
        return [*states, Offer("_", "state", "any state")]

    def _in_step(self) -> list[Offer]:
        cursor, settings = self.cursor, find_step(self.cursor.written[0]).settings
        tokens = cursor.written + cursor.following
        written = {
            str(key): [token for token in tokens[position + 2 : position + 4] if is_name(token)]
            for position, key in enumerate(tokens[:-1])
            if is_mark(tokens[position + 1], "=")
        }
        if len(cursor.brackets) == 1 and cursor.back(1) != "=":
            unwritten = {key: s for key, s in settings.items() if s.kind and key not in written}
            unwritten.pop("source", None)
            return [Offer(key, "setting", setting_help(each)) for key, each in unwritten.items()]
        key = cursor.back(2, *cursor.brackets[1:2])
        if key not in settings or (kind := settings[key].kind) is None:
            return []
        scope = scope_of(written, self.analysis)
        named = (
            kind.item if isinstance(kind, ListOf) else kind.key if isinstance(kind, MapOf) else kind
        )
        if not isinstance(named, VariableName):
            return _names(kind.words(scope))
        self.variables = dict(variables_in(scope, named.of) or self.variables)
        if len(cursor.brackets) > 2:
            return [] if cursor.back(1) == ":" else self._states(cursor.back(2, cursor.brackets[2]))
        return self._states(cursor.back(2)) if cursor.back(1) == ":" else self._variables()

    def _variables(self) -> list[Offer]:
        return [
            Offer(spell_variable(name), "variable", variable.description or show_states(variable))
            for name, variable in self.variables.items()
        ]

    def _states(self, name: str) -> list[Offer]:
        variable = self.variables.get(name) or self.variables.get(split_lag(name)[0])
        states = variable.states if variable else ()
        return [Offer(spell_state(state), "state", f"state of {name}") for state in states]

    def _subnets(self) -> list[Offer]:
        return _names(self.analysis.spec.declarations.sectioning.subnets, "subnet")


def _keywords(words: Iterable[str]) -> list[Offer]:
    return [Offer(word, "keyword", EXAMPLES.get(word, "")) for word in words]


def _names(names: Iterable[str], detail: str = "") -> list[Offer]:
    return [Offer(spell_name(name), "name", detail) for name in names]
