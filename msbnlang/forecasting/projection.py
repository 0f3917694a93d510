"""The exact forecast: each case's joint table of the copies, carried forward a step at a time.

Cases that are alike are carried as one. Each has a table for every number of events that its
counts may have gained, and each table twice: over all futures, and over those with no failure yet.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from msbnlang import progress
from msbnlang.diagnostics import InputError, refuse
from msbnlang.forecasting.cases import Cases
from msbnlang.forecasting.chain import Chain, Values
from msbnlang.forecasting.filtering import MOST_CELLS
from msbnlang.forecasting.fleet import Indices
from msbnlang.inference.numbered import Floats
from msbnlang.model.every import DECIMALS

_MOST_WORK = 2**34
_MOST_MATRIX_STATES = 64
"""Up to this many states, a transition matrix is found once and kept until its inputs change."""
_CELLS_AT_ONCE, _BUFFERED_CELLS = 2**20, 2**12


class Outlook(NamedTuple):
    probability: Floats
    """By step, as is `ever`: the mean over the fleet."""
    ever: Floats
    by_asset: Floats
    """The chance of a failure by the last step."""


def is_narrow(chain: Chain, cases: Cases) -> bool:
    if chain.states * len(cases) > MOST_CELLS:
        return False
    tables = math.prod(_gains(chain, cases.values))
    if tables * chain.step.cells > MOST_CELLS:
        return False
    each = chain.states * chain.step.cells if _keeps_matrices(chain) else chain.step.work
    work = tables * each * chain.question.steps
    if work * len(cases) <= _MOST_WORK:
        return chain.step.work < math.inf
    return bool(work * len(_alike(chain, cases, None)[0]) <= _MOST_WORK)


def project(chain: Chain, cases: Cases, belief: Floats) -> Outlook:
    """From each case's joint table of the copies, (cases, states), before the first step."""
    firsts, group = _alike(chain, cases, belief)
    values, belief = cases.take(firsts).values, belief[firsts]
    if chain.likelihoods:
        chances = _advanced(chain, values, np.zeros_like(firsts), belief, True).sum(axis=1)
        cases = given_weights(chain, cases, chances[group])
        belief = belief / np.where(chances > 0, chances, 1)[:, None]
    sizes = chain.fleet.sizes
    shares = np.bincount(group, cases.weight * sizes[cases.owner]) / sizes.sum()
    curves, ever = np.zeros((chain.question.steps, 2)), np.zeros(len(firsts))
    cells = math.prod(_gains(chain, values)) * chain.step.cells
    at_once = max(_CELLS_AT_ONCE // (cells * (chain.states if _keeps_matrices(chain) else 1)), 1)
    starts = range(0, len(firsts), at_once)
    for start in progress.track(starts, "Forecasting", len(starts)):
        part = slice(start, start + at_once)
        own = {name: column[part] for name, column in values.items()}
        for steps, failing in _failures(chain, own, belief[part]):
            curves[steps] += np.einsum("sfg,g->sf", failing, shares[part])
            ever[part] += failing[:, 1].sum(axis=0)
    by_asset = np.bincount(cases.owner, cases.weight * ever[group], len(sizes))
    return Outlook(*(np.minimum(p, 1.0) for p in (curves[:, 0], curves[:, 1].cumsum(), by_asset)))


def given_weights(chain: Chain, cases: Cases, chances: Floats) -> Cases:
    """The cases, once their chances of what is `given` have weighed them."""
    totals = np.bincount(cases.owner, cases.weight * chances)
    if not totals.all():
        raise _impossible(chain, int(totals.argmin()))
    return replace(cases, weight=cases.weight * chances / totals[cases.owner])


def _impossible(chain: Chain, asset: int) -> InputError:
    seen = ", ".join(f"{name} = {chain.question.given[name]}" for name in chain.likelihoods)
    whose = f" for `{chain.fleet.labels[asset]}`" * (len(chain.fleet) > 1)
    return refuse(
        f"`{seen}` is impossible at the first step{whose}",
        "change `given`, or the tables, the start or the `do` that rule it out",
    )


def _failures(chain: Chain, values: Values, start: Floats) -> Iterator[tuple[slice, Floats]]:
    """Some steps, and (steps, 2, cases): the chance of the failure, and of its being the first."""
    gains, (cases, states) = _gains(chain, values), start.shape
    *gained, case = np.indices([*gains, cases]).reshape(len(gains) + 1, -1)
    lanes, changes = len(case), _changes(chain, values)
    values = {name: column[case] for name, column in values.items()}
    for count, gain in zip(chain.counts, gained, strict=True):
        values[count] += gain
    belief = np.zeros((2, states, lanes))
    belief[:, :, :cases] = start.T
    matrices = _Matrices(chain, values, lanes) if _keeps_matrices(chain) else None
    at_once = max(_BUFFERED_CELLS // lanes, 1)
    for first in range(0, chain.question.steps, at_once):
        failing = np.empty((min(at_once, chain.question.steps - first), 2, lanes))
        for step in range(first, first + len(failing)):
            is_observed = step == 0 and bool(chain.likelihoods)
            if matrices and not is_observed:
                if step in changes or not matrices.codes:
                    matrices.update(step)
                after = np.einsum("fsl,fsol->fol", belief, matrices.numbers)
            else:
                steps = np.full(lanes, step)
                joint = [_advanced(chain, values, steps, each.T, is_observed) for each in belief]
                after = _outcomes(*joint).swapaxes(1, 2)
            failing[step - first], belief = after[:, -1], after[:, :-1]
            if gains:
                belief = _counted(belief, states, gains).reshape(2, states, lanes)
        by_case = failing.reshape(len(failing), 2, -1, cases).sum(axis=2)
        yield slice(first, first + len(failing)), by_case


def _outcomes(everything: Floats, spared: Floats) -> Floats:
    """What goes on to the next step, and last the chance of the failure: (2, cases, outcomes).

    The two joint tables are over all futures and over those with no failure yet.
    """
    (quiet, failed), (still, first) = np.hsplit(everything, 2), np.hsplit(spared, 2)
    chances = np.stack([failed, first]).sum(axis=2, keepdims=True)
    return np.concatenate([np.stack([quiet + failed, still]), chances], axis=2)


def _counted(joint: Floats, states: int, gains: list[int]) -> Floats:
    """Sums out each tally, moving what it counts to the next gain. The last gain holds the rest."""
    for at, size in enumerate(gains):
        earlier = 2 ** (len(gains) - at - 1) * states * math.prod(gains[:at])
        joint, moved = joint.reshape(2, 2, earlier, size, -1).swapaxes(0, 1)
        joint[:, :, 1:] += moved[:, :, :-1]
        joint[:, :, -1] += moved[:, :, -1]
    return joint


class _Matrices:
    """Each lane's transition matrix, found again whenever its inputs have changed."""

    def __init__(self, chain: Chain, values: Values, lanes: int) -> None:
        self._chain, self._values = chain, values
        self.numbers = np.empty((2, chain.states, chain.step.cells // 2 + 1, lanes))
        self.codes: list[NDArray[np.integer]] = []

    def update(self, step: int) -> None:
        chain, (_, states, _, lanes) = self._chain, self.numbers.shape
        codes = chain.codes(self._values, np.full(lanes, step))
        now = [np.zeros(lanes, np.intp), *(codes[name] for name in chain.step.known)]
        changed = np.arange(lanes)
        if self.codes:
            changed = changed[np.not_equal(now, self.codes).any(axis=0)]
        self.codes = now
        if len(changed):
            inputs = {name: column[changed].repeat(states) for name, column in codes.items()}
            found = chain.step(
                len(changed) * states, inputs, np.tile(np.eye(states), (len(changed), 1))
            )
            outcomes = _outcomes(found, found).reshape(2, len(changed), states, -1)
            self.numbers[..., changed] = outcomes.transpose(0, 2, 3, 1)


def _keeps_matrices(chain: Chain) -> bool:
    return chain.states <= min(_MOST_MATRIX_STATES, chain.question.steps)


def _advanced(
    chain: Chain, values: Values, steps: Indices, belief: Floats, is_observed: bool
) -> Floats:
    seen = {
        name: row.repeat(len(belief), axis=0)
        for name, row in chain.likelihoods.items()
        if is_observed
    }
    return chain.step(len(belief), chain.codes(values, steps), belief, seen)


def _gains(chain: Chain, values: Values) -> list[int]:
    """For each count, how many gains differ: past its last cut, more events change nothing."""
    tops = (
        max(chain.variable(count).cuts, default=0) - values[count].min() for count in chain.counts
    )
    return [min(max(math.ceil(top), 0) + 1, chain.question.steps) for top in tops]


def _crossings(chain: Chain, values: Values) -> NDArray[np.int64]:
    """(cases, cuts): the step at which the age reaches each cut, within the forecast."""
    age, timeline = chain.timeline.age or "", chain.timeline
    if age not in values or not timeline.age_step:
        return np.zeros((1, 0), np.int64)
    spans = (np.array(chain.variable(age).cuts) - values[age][:, None]) / timeline.age_step
    steps = np.ceil(spans - 0.5 * 10.0**-DECIMALS / timeline.age_step)
    return np.asarray(steps.clip(0, chain.question.steps), np.int64)


def _changes(chain: Chain, values: Values) -> set[int]:
    """The steps at which an input may differ from the step before."""
    changes = set(np.unique(_crossings(chain, values)).tolist())
    if chain.timed:
        steps = np.arange(chain.question.steps)
        codes = chain.codes({name: column[:1] for name, column in values.items()}, steps)
        changes.update(steps[1:][np.diff([codes[n] for n in chain.timed]).any(axis=0)].tolist())
    return changes


def _alike(chain: Chain, cases: Cases, belief: Floats | None) -> tuple[Indices, Indices]:
    """One case of each set that will fare alike, and each case's set."""
    keys: dict[str, NDArray[Any]] = dict(cases.values)
    for name in chain.numbers:
        if name == chain.timeline.age:
            keys[name] = _crossings(chain, cases.values).sum(axis=1)
        else:
            keys[name] = keys[name].clip(max=max(chain.variable(name).cuts, default=0))
    if belief is not None and chain.states > 1:
        rows = np.ascontiguousarray(belief).view(f"V{belief.itemsize * chain.states}")
        keys[""] = np.unique(rows.ravel(), return_inverse=True)[1]
    joined = np.zeros(len(cases), np.int64)
    for key in keys.values():
        whole = np.ceil(key).astype(np.int64) if (key % 1 == 0).all() else _ranks(key)
        whole -= whole.min()
        if (int(joined.max()) + 1) * (int(whole.max()) + 1) > 2**62:
            joined, whole = _ranks(joined), _ranks(whole)
        joined = joined * (whole.max() + 1) + whole
    _, firsts, group = np.unique(joined, return_index=True, return_inverse=True)
    return firsts, group


def _ranks(values: NDArray[Any]) -> NDArray[np.int64]:
    return np.asarray(np.unique(values, return_inverse=True)[1], np.int64)
