"""The exact forecast, a step at a time through the joint table of the earlier copies.

A pass forward gives the fleet's curve. A pass backward gives, for each state that a cohort may
start in, its chance of failing, and so that of every asset whatever its past. A cohort has a lane
for each number of events that its counts may have gained.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msbnlang import progress
from msbnlang.arrays import Floats
from msbnlang.diagnostics import refuse
from msbnlang.forecasting.cases import Cases
from msbnlang.forecasting.chain import Chain, Values
from msbnlang.forecasting.cohorts import changes_of, cohorts_of, gains_of
from msbnlang.forecasting.filtering import MOST_CELLS
from msbnlang.inference.dynamic.known_parents import Columns

_MOST_WORK = 2**32
_MOST_MATRIX_STATES = 64
"""Up to this many states, a transition matrix is found once and kept until its inputs change."""
_CELLS_AT_ONCE = 2**20


class Outlook(NamedTuple):
    probability: Floats
    """By step, as is `ever`: the mean over the fleet."""
    ever: Floats
    by_asset: Floats
    """The chance of a failure by the last step, unless the question says `at_last_step`."""


def is_narrow(chain: Chain, cases: Cases) -> bool:
    lanes = math.prod(gains_of(chain, cases.values))
    if chain.states * max(len(cases), lanes) > MOST_CELLS or chain.step.work == math.inf:
        return False
    each = chain.states * chain.step.cells if _keeps_matrices(chain) else chain.step.work
    work = lanes * each * chain.question.steps
    most = _MOST_WORK / work
    return len(cases) <= most or len(cohorts_of(chain, cases)[0]) <= most


class Projection:
    """Each method takes every case's joint table of the copies before the first step."""

    def __init__(self, chain: Chain, cases: Cases) -> None:
        self._chain, self._cases = chain, cases
        firsts, self._cohorts = cohorts_of(chain, cases)
        self._values, self._count = cases.take(firsts).values, len(firsts)
        self._risks: Floats | None = None

    def outlook(self, belief: Floats) -> Outlook:
        cases, sizes = self._cases, self._chain.fleet.sizes
        shares = self._weights(belief) * sizes[cases.owner] / sizes.sum()
        start = np.zeros((self._count, self._chain.states))
        np.add.at(start, self._cohorts, belief * shares[:, None])
        curves = sum(lanes.forward(start[part]) for part, lanes in self._parts())
        probability, first = np.transpose(curves)
        ever = np.minimum(first.cumsum(), 1.0)
        probability = np.minimum(probability, 1.0)
        alone = probability if self._chain.question.at_last_step else ever
        return Outlook(probability, ever, self.by_asset(belief) if len(sizes) > 1 else alone[-1:])

    def by_asset(self, belief: Floats) -> Floats:
        if self._risks is None:
            self._risks = np.vstack([lanes.backward() for _, lanes in self._parts()])
        by_case = np.einsum("cs,cs->c", belief, self._risks[self._cohorts]) * self._weights(belief)
        return np.minimum(np.bincount(self._cases.owner, by_case), 1.0)

    def _weights(self, belief: Floats) -> Floats:
        """Each case's, over its asset's chance of what is `given`."""
        chain, cases, count = self._chain, self._cases, self._count
        if not chain.likelihoods:
            return cases.weight
        inputs = chain.codes(self._values, np.zeros(count, np.intp))
        ones = np.ones((count, chain.step.cells))
        chances = chain.step.expected(count, inputs, ones, chain.seen(count))[self._cohorts]
        return weights_given(chain, cases, np.einsum("cs,cs->c", belief, chances))

    def _parts(self) -> Iterator[tuple[slice, _Lanes]]:
        chain = self._chain
        cells = math.prod(gains_of(chain, self._values)) * chain.step.cells
        at_once = max(_CELLS_AT_ONCE // (cells * chain.states ** _keeps_matrices(chain)), 1)
        starts = range(0, self._count, at_once)
        for start in progress.track(starts, "Forecasting", len(starts)):
            part = slice(start, min(start + at_once, self._count))
            values = {name: column[part] for name, column in self._values.items()}
            yield part, _Lanes(chain, values, part.stop - start)


def weights_given(chain: Chain, cases: Cases, chances: Floats) -> Floats:
    """The cases' weights, over their assets' chances of what is `given`."""
    totals = np.bincount(cases.owner, cases.weight * chances)
    if not totals.all():
        seen = ", ".join(f"{name} = {chain.question.given[name]}" for name in chain.likelihoods)
        whose = f" for `{chain.fleet.labels[totals.argmin()]}`" * (len(chain.fleet) > 1)
        raise refuse(
            f"`{seen}` is impossible at the first step{whose}",
            "change `given`, or the tables, the start or the `do` that rule it out",
        )
    return np.asarray(cases.weight / totals[cases.owner])


def _keeps_matrices(chain: Chain) -> bool:
    return chain.states <= min(_MOST_MATRIX_STATES, chain.question.steps)


class _Lanes:
    """Some cohorts, once for each gain of their counts. The lanes are the last axis of an array."""

    def __init__(self, chain: Chain, values: Values, cohorts: int) -> None:
        self._chain, self._cohorts = chain, cohorts
        self._gains, self._changes = gains_of(chain, values), changes_of(chain, values)
        *gained, cohort = np.indices([*self._gains, cohorts]).reshape(len(self._gains) + 1, -1)
        self._count, self._values = len(cohort), {n: column[cohort] for n, column in values.items()}
        for count, gain in zip(chain.counts, gained, strict=True):
            self._values[count] += gain
        self._by_matrix_from = bool(chain.likelihoods) if _keeps_matrices(chain) else math.inf
        self._matrices = np.empty(0)
        self._matrix_inputs: list[NDArray[np.integer]] = []

    def forward(self, start: Floats) -> Floats:
        """(steps, 2): the chance of the failure, and of its being the first, summed over cohorts.

        One table is over all futures, and the other over those with no failure yet.
        """
        chain, lanes = self._chain, self._count
        belief = np.zeros((2, chain.states, lanes))
        belief[:, :, : self._cohorts] = start.T
        curves = np.empty((chain.question.steps, 2))
        for step in range(len(curves)):
            if step >= self._by_matrix_from:
                if step in self._changes or not self._matrix_inputs:
                    self._update_matrices(step)
                after = np.einsum("fsl,fsol->fol", belief, self._matrices)
            else:
                inputs, seen = self._inputs(step), self._seen(step)
                joint = [chain.step(lanes, inputs, each.T, seen) for each in belief]
                after = _outcomes(*joint).swapaxes(1, 2)
            curves[step] = after[:, -1, 0] if lanes == 1 else after[:, -1].sum(axis=1)
            belief = self._counted(after[:, :-1]) if self._gains else after[:, :-1]
        return curves

    def backward(self) -> Floats:
        """(cohorts, states): the chance of a failure by the last step, and of what is `given`."""
        chain, lanes = self._chain, self._count
        risk = np.zeros((chain.states, lanes))
        for step in reversed(range(chain.question.steps)):
            later = self._uncounted(risk)
            # Whether a failure in this step settles the matter.
            is_final = not chain.question.at_last_step or step == chain.question.steps - 1
            if step >= self._by_matrix_from:
                if step + 1 in self._changes or not self._matrix_inputs:
                    self._update_matrices(step)
                moves = self._matrices[int(is_final)]
                risk = np.einsum("sol,ol->sl", moves[:, :-1], later) + is_final * moves[:, -1]
            else:
                values = np.vstack([later, np.ones_like(later) if is_final else later]).T
                risk = chain.step.expected(lanes, self._inputs(step), values, self._seen(step)).T
        return risk[:, : self._cohorts].T

    def _inputs(self, step: int) -> Columns:
        return self._chain.codes(self._values, np.full(self._count, step))

    def _seen(self, step: int) -> Mapping[str, Floats]:
        return {} if step else self._chain.seen(self._count)

    def _counted(self, joint: Floats) -> Floats:
        """Sums out each tally, moving what it counts to the next gain. The last holds the rest."""
        for at, size in enumerate(self._gains):
            earlier = 2 ** (len(self._gains) - at - 1) * self._before_gain(at)
            joint, moved = joint.reshape(2, 2, earlier, size, -1).swapaxes(0, 1)
            joint[:, :, 1:] += moved[:, :, :-1]
            joint[:, :, -1] += moved[:, :, -1]
        return joint.reshape(2, -1, self._count)

    def _uncounted(self, risk: Floats) -> Floats:
        """The transpose: the next step's risk for each value of the tallies."""
        for at, size in reversed(list(enumerate(self._gains))):
            risk = risk.reshape(2 ** (len(self._gains) - at - 1) * self._before_gain(at), size, -1)
            risk = np.stack([risk, risk[:, np.minimum(np.arange(size) + 1, size - 1)]])
        return risk.reshape(-1, self._count)

    def _before_gain(self, at: int) -> int:
        return self._chain.states * math.prod(self._gains[:at])

    def _update_matrices(self, step: int) -> None:
        """(2, states, outcomes, lanes), found again for the lanes whose inputs have changed."""
        chain, states, codes = self._chain, self._chain.states, self._inputs(step)
        now = [np.zeros(self._count, np.intp), *(codes[name] for name in chain.step.known)]
        changed = np.arange(self._count)
        if self._matrix_inputs:
            changed = changed[np.not_equal(now, self._matrix_inputs).any(axis=0)]
        else:
            self._matrices = np.empty((2, states, chain.step.cells // 2 + 1, self._count))
        self._matrix_inputs = now
        if count := len(changed):
            inputs = {name: column[changed].repeat(states) for name, column in codes.items()}
            joint = chain.step(count * states, inputs, np.tile(np.eye(states), (count, 1)))
            outcomes = _outcomes(joint, joint).reshape(2, count, states, -1)
            self._matrices[..., changed] = outcomes.transpose(0, 2, 3, 1)


def _outcomes(everything: Floats, spared: Floats) -> Floats:
    """What goes on to the next step, and last the chance of the failure: (2, lanes, outcomes)."""
    (quiet, failed), (still, first) = np.hsplit(everything, 2), np.hsplit(spared, 2)
    chances = np.stack([failed, first]).sum(axis=2, keepdims=True)
    return np.concatenate([np.stack([quiet + failed, still]), chances], axis=2)
