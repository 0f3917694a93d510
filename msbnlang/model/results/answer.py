"""What a query answers."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, overload

import numpy as np
from numpy.typing import NDArray

from msbnlang.arrays import Floats
from msbnlang.model.evidence import Evidence, Intervention
from msbnlang.model.variable import Variable

Marginals = dict[str, dict[str, float]]

_FURTHER = ("joint", "explanation", "sampling")
_CELLS_AT_ONCE = 2**18


@dataclass(frozen=True)
class Explanation:
    """The most probable state of all the variables together."""

    states: Mapping[str, str]
    probability: float
    """Given the evidence."""
    log_probability: float
    """Its natural log, which stays finite where thousands of variables make it round to 0."""

    def document(self) -> dict[str, Any]:
        return {**vars(self), "states": dict(self.states)}


@dataclass(frozen=True, eq=False)
class Joint:
    variables: tuple[Variable, ...]
    table: Floats
    """One axis per variable."""

    def entries(self) -> list[tuple[dict[str, str], float]]:
        names = [variable.name for variable in self.variables]
        states = itertools.product(*(variable.states for variable in self.variables))
        return [
            (dict(zip(names, combination, strict=True)), probability)
            for combination, probability in zip(states, self.table.ravel().tolist(), strict=True)
        ]


@dataclass(frozen=True, eq=False)
class Sampling:
    """How far to trust an estimate."""

    samples: int
    effective_samples: float
    errors: Floats
    """The standard error of each of the answer's probabilities."""


@dataclass(frozen=True, eq=False)
class Answer:
    kind: ClassVar[str] = "query"

    targets: tuple[Variable, ...]
    probabilities: Floats = field(repr=False)
    """Of every state of every target, in order."""
    log_evidence: float
    given: Evidence = field(default_factory=dict)
    do: Mapping[str, Intervention] = field(default_factory=dict)
    joint: Joint | None = None
    explanation: Explanation | None = None
    sampling: Sampling | None = None
    cases: CaseAnswers | None = field(default=None, repr=False)
    """One answer a row. With them there are no targets here, and `log_evidence` is their total."""
    notes: tuple[str, ...] = ()
    """Where the answer rests on few records, or none."""
    group: str | None = None
    time: str | float | None = None
    """Those of a case's row, if its table has them. A date is in ISO form."""

    @cached_property
    def marginals(self) -> Marginals:
        return self._by_state(self.probabilities)

    @cached_property
    def standard_errors(self) -> Marginals | None:
        return self._by_state(self.sampling.errors) if self.sampling else None

    def document(self) -> dict[str, Any]:
        labels = {"group": self.group, "time": self.time}
        document: dict[str, Any] = {key: v for key, v in labels.items() if v is not None}
        document |= {"marginals": self.marginals, "log_evidence": self.log_evidence}
        document |= {key: dict(v) for key, v in (("given", self.given), ("do", self.do)) if v}
        if self.notes:
            document["notes"] = list(self.notes)
        if self.joint:
            document["joint"] = [{"states": s, "probability": p} for s, p in self.joint.entries()]
        if self.explanation:
            document["explanation"] = self.explanation.document()
        if self.sampling:
            document["sampling"] = {
                "samples": self.sampling.samples,
                "effective_samples": self.sampling.effective_samples,
                "standard_errors": self.standard_errors,
            }
        if self.cases is not None:
            document["cases"] = (case.document() for case in self.cases)
        return document

    def rows(self) -> Iterable[dict[str, Any]]:
        """A stream of one row a case or, without cases, one row a state."""
        if self.cases is not None:
            return (
                dict(zip(columns, values, strict=True))
                for columns in self.cases.column_blocks()
                for values in zip(*(column.tolist() for column in columns.values()), strict=True)
            )
        errors = self.standard_errors
        return [
            {"variable": name, "state": state, "probability": probability}
            | ({"standard_error": errors[name][state]} if errors else {})
            for name, marginal in self.marginals.items()
            for state, probability in marginal.items()
        ]

    def _further_columns(self) -> dict[str, Any]:
        """What a case has beside its marginals."""
        columns: dict[str, Any] = {}
        for name, by_state in (self.standard_errors or {}).items():
            columns |= {f"SE({name}={state})": error for state, error in by_state.items()}
        for states, probability in self.joint.entries() if self.joint else ():
            columns[f"P({', '.join(map('='.join, states.items()))})"] = probability
        if self.explanation:
            columns |= {f"explanation({v})": state for v, state in self.explanation.states.items()}
            columns["P(explanation)"] = self.explanation.probability
        return columns

    def _by_state(self, numbers: Floats) -> Marginals:
        stream = iter(numbers.tolist())
        return {v.name: dict(zip(v.states, stream, strict=False)) for v in self.targets}


@dataclass(frozen=True, eq=False)
class CaseAnswers(Sequence[Answer]):
    """One answer a row, held as arrays. Each `Answer` is made when it is asked for."""

    targets: tuple[Variable, ...]
    probabilities: Floats
    """(rows, states of all the targets)"""
    log_evidence: Floats
    further: Sequence[Answer] = ()
    """If there is a joint distribution, an explanation or sampling: each row's."""
    labels: Mapping[str, NDArray[np.object_]] = field(default_factory=dict)
    """The rows' `group` and `time`, if the table has them, with None for a blank."""

    def __len__(self) -> int:
        return len(self.log_evidence)

    @overload
    def __getitem__(self, row: int) -> Answer: ...
    @overload
    def __getitem__(self, row: slice) -> list[Answer]: ...
    def __getitem__(self, row: int | slice) -> Answer | list[Answer]:
        if isinstance(row, slice):
            return [self[at] for at in range(len(self))[row]]
        found = {key: column[row] for key, column in self.labels.items()}
        if self.further:
            found |= {key: getattr(self.further[row], key) for key in _FURTHER}
        return Answer(self.targets, self.probabilities[row], float(self.log_evidence[row]), **found)

    def column_blocks(self) -> Iterator[dict[str, NDArray[Any]]]:
        """The columns of the CSV, a few thousand rows at a time."""
        headers = [f"P({v.name}={state})" for v in self.targets for state in v.states]
        others = len(self[0]._further_columns()) if self.further else 0
        at_once = _CELLS_AT_ONCE // (len(headers) + others + 1) + 1
        for start in range(0, len(self), at_once):
            rows = slice(start, min(start + at_once, len(self)))
            further = [case._further_columns() for case in self.further[rows]] or [{}]
            yield {
                "row": np.arange(rows.start, rows.stop) + 1,
                **{key: column[rows] for key, column in self.labels.items()},
                "log_evidence": self.log_evidence[rows],
                **dict(zip(headers, self.probabilities[rows].T, strict=True)),
                **{key: np.array([case[key] for case in further], object) for key in further[0]},
            }
