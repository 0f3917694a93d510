"""What `--failure` names: `Trip`, `Type=burst` or `Solids>35`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from msbnlang.diagnostics import listing, refuse, suggest
from msbnlang.model.text.chances import significant
from msbnlang.model.text.matching import Matcher, plain_number, state_key
from msbnlang.model.variable import Variable
from msbnlang.records.sheet import typed_text
from msbnlang.records.starter.draft import Draft
from msbnlang.records.starter.survey import Survey, SurveyedColumn, is_called
from msbnlang.records.values.states import FLAGS

FAILING = r"trip|fail|fault|outage|break|broke|shutdown|defect|burst|leak"


@dataclass(frozen=True)
class Failure:
    name: str
    relation: str = ""
    value: str = ""

    @classmethod
    def of(cls, text: str, files: Sequence[Survey]) -> Failure:
        match = re.fullmatch(r"\{?(.+?)\s*([<>]=?|==?|:)\s*([^<>=:]+?)\}?", text.strip())
        if not match or any(file.find(text) for file in files):
            return cls(text.strip())
        name, relation, value = (part.strip().strip('"') for part in match.groups())
        return cls(name, relation if relation[0] in "<>" else "=", value)

    def column_in(self, file: Survey) -> SurveyedColumn:
        if (column := file.find(self.name)) is None:
            help = suggest(self.name, [column.name for column in file.columns], "columns")
            raise refuse(f"{file.title} has no column `{self.name}` for `--failure`", help)
        return column

    def state_in(self, draft: Draft) -> tuple[str, str]:
        """The variable and its failed state. A limit becomes the variable's cut."""
        column = self.column_in(draft.file)
        if (variable := draft.variables.get(name := column.name)) is None:
            reason = draft.left_out.get(name, "it describes the rows")
            raise refuse(f"`{name}` cannot be the failure: {reason}", "name another column")
        if self.relation[:1] in ("<", ">"):
            states = ("low", "normal") if "<" in self.relation else ("normal", "high")
            draft.variables[name] = Variable(name, states, (self._cut(column),))
            return name, states[">" in self.relation]
        if variable.measured and column.profile.states and self.value:
            variable = draft.variables[name] = Variable(name, column.profile.states)
        if variable.measured:
            high = typed_text(significant(float(np.nanquantile(column.numbers, 0.9)), 2))
            help = f'give its limit, as in `--failure "{name}>{high}"`'
            raise refuse(f"`{name}` is a measurement, so it has no state to fail in", help)
        return name, self.state_of(variable)

    def state_of(self, variable: Variable) -> str:
        name, states = variable.name, variable.states
        if not self.value:
            if state := failed_state(variable):
                return state
            help = f'name it, as in `--failure "{name}={states[-1]}"`'
            raise refuse(f"which of {listing(states)} is the failure?", help)
        if (found := Matcher(states, state_key).find(self.value)) is not None:
            return states[found]
        if state_key(self.value) in FLAGS and failed_state(variable):
            return replace(self, value="").state_of(variable)
        raise refuse(f"`{name}` is never `{self.value}`", suggest(self.value, states, "states"))

    def _cut(self, column: SurveyedColumn) -> float:
        numbers = column.numbers[~np.isnan(column.numbers)]
        if (cut := plain_number(self.value)) is None or not len(numbers):
            raise refuse(f"`{self.name}{self.relation}{self.value}` compares no numbers")
        if self.relation in (">", "<=") and cut in numbers:
            # A reading that equals a cut lies above it.
            cut = float(numbers[numbers > cut].min(initial=np.inf))
        if not numbers.min() < cut <= numbers.max():
            raise refuse(
                f"every `{column.name}` is on one side of {self.value}",
                f"its readings run from {numbers.min():g} to {numbers.max():g}",
            )
        return cut


def failed_state(variable: Variable) -> str | None:
    """The one state that says "yes" or names a failure."""
    keys = [state_key(state) for state in variable.states]
    for state, key in zip(variable.states, keys, strict=True):
        if key in FLAGS and {*keys} <= {key, FLAGS[key], "no"}:
            return state
    named = [
        state
        for state in variable.states
        if is_called(state, f"{FAILING}|down|dead|died") and not is_called(state, "no[nt]?\\b")
    ]
    return named[0] if len(named) == 1 else None
