"""Likelihood weighting: an estimate, with its standard error."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from msbnlang.arrays import Floats, Ints
from msbnlang.diagnostics import refuse, warn
from msbnlang.inference.asking import Query
from msbnlang.inference.junction.batch import Codes
from msbnlang.inference.junction.propagation import flattened
from msbnlang.inference.numbered import Numbered, NumberedFindings, Scope, intervene
from msbnlang.model.evidence import Evidence
from msbnlang.model.gates import expand_gates
from msbnlang.model.network import Network
from msbnlang.model.results.answer import Answer, Sampling
from msbnlang.model.table import Table
from msbnlang.model.uncertainty.resampling import Seed

_BATCH_CELLS = 2**24
_FEW_EFFECTIVE = 100


@dataclass(frozen=True)
class LikelihoodWeighting:
    """Draws with the observed variables held, and weighs each draw by the evidence's chance."""

    samples: int
    seed: int
    draw: Callable[[Network, int, float, Seed], Table]
    """Logic sampling: from a network, the rows, the share missing and a seed."""

    def __call__(self, query: Query, given: Evidence) -> Answer:
        model, findings = query.model, query.model.findings(given)
        scopes = [*query.scopes, ()]
        # Row 0 sums the weights and row 1 their squares, both in units of the largest so far.
        sums = [np.zeros((2, math.prod(model.sizes[v] for v in scope))) for scope in scopes]
        log_unit = -math.inf
        for codes in self._batches(query.network, given):
            logs = _log_weights(model, findings, codes)
            if (largest := max(log_unit, logs.max())) == -math.inf:
                continue
            weights = np.exp(logs - largest) ** [[1], [2]]
            for scope, tally in zip(scopes, sums, strict=True):
                cells = _cells(model, scope, codes)
                tally *= np.exp(log_unit - largest) ** np.array([[1], [2]])
                tally += [np.bincount(cells, row, tally.shape[1]) for row in weights]
            log_unit = largest
        total, squares = sums.pop()[:, 0].tolist()
        effective = self._checked_effective(total, squares)
        answer = query.answer(
            log_unit + math.log(total / self.samples), [t[0] / t[0].sum() for t in sums]
        )
        errors = [
            _standard_errors(tally, total, squares) * (not isinstance(given.get(name), str))
            for name, tally in zip(query.targets, sums, strict=False)
        ]
        return replace(answer, sampling=Sampling(self.samples, effective, flattened(errors)))

    def _batches(self, network: Network, given: Evidence) -> Iterator[Codes]:
        held = {name: state for name, state in given.items() if isinstance(state, str)}
        nodes = intervene(expand_gates(network), held).nodes
        shown = {
            n: replace(node, variable=replace(node.variable, hidden=False))
            for n, node in nodes.items()
        }
        rows = max(_BATCH_CELLS // max(len(nodes), 1), 1)
        for start in range(0, self.samples, rows):
            yield self.draw(
                Network(shown), min(rows, self.samples - start), 0.0, (self.seed, start)
            ).codes

    def _checked_effective(self, total: float, squares: float) -> float:
        help = "raise `samples`, or remove it for an exact answer"
        if not total:
            message = f"none of {self.samples:,} samples fits the evidence, which may be impossible"
            raise refuse(message, help)
        effective = total**2 / squares
        if effective < _FEW_EFFECTIVE:
            warn(f"the samples are worth only {effective:.0f}, so even the errors are rough", help)
        return effective


def _cells(model: Numbered, scope: Scope, codes: Codes) -> Ints:
    cells = np.zeros(len(codes), np.int64)
    for variable in scope:
        cells = cells * model.sizes[variable] + codes[:, variable]
    return cells


def _log_weights(model: Numbered, findings: NumberedFindings, codes: Codes) -> Floats:
    logs = np.zeros(len(codes))
    with np.errstate(divide="ignore"):
        for variable, finding in findings.items():
            if isinstance(finding, int):
                logs += np.log(
                    model.tables[variable].take(_cells(model, model.families[variable], codes))
                )
            else:
                logs += np.log(finding[codes[:, variable]])
    return logs


def _standard_errors(tally: Floats, total: float, squares: float) -> Floats:
    """By the delta method, but at least one sample's worth: a state never drawn may yet occur."""
    share = tally[0] / total
    spread = tally[1] * (1 - share) ** 2 + np.maximum(squares - tally[1], 0) * share**2
    return np.asarray(np.maximum(np.sqrt(spread) / total, squares / total**2))
