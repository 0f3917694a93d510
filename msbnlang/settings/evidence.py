"""The kinds of setting that hold what was seen, and what is imposed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from msbnlang.diagnostics import listing, nearest, warn
from msbnlang.model.evidence import checked_finding, checked_intervention, is_list, observed_state
from msbnlang.model.variable import Variable
from msbnlang.settings.kinds import Kind, ListOf, MapOf, Number, Scope, Text
from msbnlang.settings.references import StateMap, TableReference, variables_in

_MOST_GUESSES = 50


class ObservationMap(StateMap):
    """`{Variable: state}`, where a variable with cuts may have a reading in place of its state."""

    def entry(self, key: Any, value: Any, *, scope: Scope) -> tuple[str, Any]:
        name, known = self.key.convert(key, scope), variables_in(scope, self.of)
        written = self.shape(value).convert(value, scope)
        # A variable's states may be known only once its file is read, or its cuts are learned.
        if known is None or known[name].measured:
            return name, written
        return name, self.checked(known[name], value, key)

    def shape(self, value: Any) -> Kind:
        return Text()

    def checked(self, variable: Variable, value: Any, at: object) -> Any:
        return observed_state(variable, value)


class EvidenceMap(ObservationMap):
    """The same, or for soft evidence a mapping or a list of the states' likelihoods."""

    def shape(self, value: Any) -> Kind:
        if is_list(value):
            return ListOf(Text(), distinct=False)
        return MapOf(Text(), Number(0)) if isinstance(value, Mapping) else Text()

    def checked(self, variable: Variable, value: Any, at: object) -> Any:
        return checked_finding(variable, value, at)


class InterventionMap(EvidenceMap):
    """A state or a reading to impose on each variable, or a distribution over its states."""

    def checked(self, variable: Variable, value: Any, at: object) -> Any:
        return checked_intervention(variable, value, at)


@dataclass(frozen=True)
class CasesReference(TableReference):
    """A file or data frame has no `data` step to show its audit, so this warns in its place."""

    def adopt(self, value: Any, scope: Scope) -> Any:
        table = super().adopt(value, scope)
        targets = scope.arguments.get("targets") or ()
        absent = [name for name in table.audit.absent if name not in targets]
        if absent and (ignored := list(table.audit.ignored)):
            guesses = ((header, nearest(header, absent)) for header in ignored[:_MOST_GUESSES])
            meant = [f"`{header}` for `{guess}`" for header, guess in guesses if guess]
            warn(
                f"columns of `cases` ignored (no such variable): {listing(ignored)}; "
                f"no column for {listing(absent)}",
                f"did you mean {', '.join(meant)}? " * bool(meant)
                + "name each column after its variable, or drop it",
            )
        return table
