"""The kinds of setting that refer to something: a result, an expert, a variable or a state."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from msbnlang.diagnostics import Word, listing, refuse, suggest
from msbnlang.model.evidence import declared_state
from msbnlang.model.handmade import checked
from msbnlang.model.network import Network
from msbnlang.model.text.spelling import split_lag
from msbnlang.model.variable import Variable
from msbnlang.settings.kinds import Kind, MapOf, Scope, Text


class AtAnyLag(dict[str, Variable]):
    """Variables by name, where `Wear[-1]` is found too, though only `Wear` is listed."""

    def __missing__(self, name: str) -> Variable:
        if name not in self:
            raise KeyError(name)
        plain, lag = split_lag(name)
        return self[plain].earlier(lag)

    def __contains__(self, name: Any) -> bool:
        is_listed = super().__contains__
        return is_listed(name) or (is_listed(plain := split_lag(name)[0]) and not self[plain].lag)


@dataclass(frozen=True)
class Outline:
    """What is known of a result before its step has run."""

    kind: str
    variables: Mapping[str, Variable] | None = None
    """None if they are known only once it has."""
    missing_tables: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reference(Kind):
    """In a spec, the name of a result or declaration of this kind. In Python, the thing itself."""

    kind: str

    def describe(self) -> str:
        return f"{'an' if self.kind[0] in 'aeiou' else 'a'} {self.kind}"

    def convert(self, value: Any, scope: Scope) -> Any:
        if isinstance(value, Word):
            return self._look_up(value, scope)
        if isinstance(value, list | tuple | dict) and not value:
            raise self.mismatch(value)
        is_ours = type(value).__module__.startswith("msbnlang.")
        if is_ours and getattr(value, "kind", None) != self.kind:
            raise self.mismatch(value)
        return checked(value) if is_ours else self.adopt(value, scope)

    def adopt(self, value: Any, scope: Scope) -> Any:
        """Turn something foreign that Python passed into ours."""
        raise self.mismatch(value)

    def references(self, value: Any) -> Iterator[Word]:
        return iter([value] if isinstance(value, Word) else [])

    def words(self, scope: Scope) -> list[str]:
        return [name for name, found in scope.named.items() if found.kind == self.kind]

    def _look_up(self, name: Word, scope: Scope) -> Any:
        found = scope.named.get(name)
        if found is not None and found.kind == self.kind:
            return found
        help = suggest(name, self.words(scope), f"{self.kind}s")
        if found is None:
            raise refuse(f"unknown {self.kind} `{name}`", help, name)
        raise refuse(f"`{name}` is of kind {found.kind}, not {self.describe()}", help, name)


@dataclass(frozen=True)
class NetworkReference(Reference):
    """From Python also a file's path, or a networkx, pgmpy or pyAgrum object."""

    kind: str = "network"
    needs_tables: bool = False

    def convert(self, value: Any, scope: Scope) -> Any:
        network = super().convert(value, scope)
        if self.needs_tables and (missing := _lacking_tables(network)):
            message = f"this network has no table for {listing(missing)}"
            raise refuse(message, "write a `cpt` for each, or `fit` the network to records", value)
        return network

    def adopt(self, value: Any, scope: Scope) -> Any:
        from msbnlang.formats.interop import as_network

        return as_network(value)


def _lacking_tables(network: Any) -> list[str]:
    """An earlier copy needs none, since `started` gives it one."""
    return [name for name in network.missing_tables if not network.variables[name].lag]


def started(network: Network) -> Network:
    """With each earlier copy that has no table in the long-run state. Too slow for checking."""
    if not network.missing_tables or _lacking_tables(network):
        return network
    from msbnlang.inference.dynamic.long_run import with_start

    return with_start(network)


@dataclass(frozen=True)
class TableReference(Reference):
    """From Python also a file's path or a data frame, read with the variables of setting `of`."""

    kind: str = "table"
    of: str | None = None

    def adopt(self, value: Any, scope: Scope) -> Any:
        from msbnlang.records import as_table

        return as_table(value, variables_in(scope, self.of) or {})


def variables_in(scope: Scope, setting: str | None) -> Mapping[str, Variable] | None:
    """The variables of an earlier setting's network or table, or of all in a list of them."""
    holder = scope.arguments.get(setting or "")
    if isinstance(holder, Outline) and holder.kind == "network" and holder.variables is not None:
        # Which lags it has is known only once it is learned.
        return AtAnyLag(holder.variables)
    if not isinstance(holder, tuple):
        return getattr(holder, "variables", None)
    known = [item.variables for item in holder]
    return ChainMap(*known) if known and None not in known else None


@dataclass(frozen=True)
class VariableName(Text):
    of: str
    """The earlier setting whose variables these are."""

    def describe(self) -> str:
        return "a variable"

    def convert(self, value: Any, scope: Scope) -> str:
        name, known = super().convert(value, scope), variables_in(scope, self.of)
        if known is None or name in known:
            return name
        if (plain := split_lag(name)[0]) in known:
            held = [other for other, variable in known.items() if variable.plain_name == plain]
            message = f"`{self.of}` does not look back to `{name}`"
            raise refuse(message, f"it has only {listing(held)}", value)
        raise refuse(f"unknown variable `{name}`", suggest(name, known, "variables"), value)

    def words(self, scope: Scope) -> list[str]:
        return list(variables_in(scope, self.of) or ())


class StateMap(MapOf):
    """`{Variable: state}`, over the variables of an earlier setting.

    A measurement whose cuts are not learned yet takes any value, to be checked once they are.
    """

    def __init__(self, of: str) -> None:
        super().__init__(VariableName(of), Text())
        self.of = of

    def describe(self) -> str:
        return "a mapping such as `{Trip: yes}`"

    def entry(self, key: Any, value: Any, *, scope: Scope) -> tuple[str, Any]:
        name, state = super().entry(key, value, scope=scope)
        known = variables_in(scope, self.of)
        if known is None or known[name].measured:
            return name, state
        return name, declared_state(known[name], value)
