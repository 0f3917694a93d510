"""Cases whose inputs will be alike at every step, so that one pass serves them all."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msbnlang.arrays import Indices, Ints
from msbnlang.forecasting.cases import Cases
from msbnlang.forecasting.chain import Chain, Values
from msbnlang.model.time.every import DECIMALS


def cohorts_of(chain: Chain, cases: Cases) -> tuple[Indices, Indices]:
    """One case of each cohort, and each case's cohort."""
    keys = dict(cases.values)
    for name in chain.numbers:
        if name == chain.timeline.age:
            keys[name] = _crossings(chain, cases.values).sum(axis=1)
        else:
            keys[name] = keys[name].clip(max=max(chain.variable(name).cuts, default=0))
    joined = np.zeros(len(cases), np.int64)
    for key in keys.values():
        whole = _ranks(key) if key.dtype.kind == "f" else key.astype(np.int64)
        if (int(joined.max()) + 1) * (int(whole.max()) + 1) > 2**62:
            joined = _ranks(joined)
        joined = joined * (whole.max() + 1) + whole
    _, firsts, cohorts = np.unique(joined, return_index=True, return_inverse=True)
    return firsts, cohorts


def gains_of(chain: Chain, values: Values) -> list[int]:
    """For each count, how many gains differ: past its last cut, more events change nothing."""
    tops = (
        max(chain.variable(count).cuts, default=0) - values[count].min() for count in chain.counts
    )
    return [min(max(math.ceil(top), 0) + 1, chain.question.steps) for top in tops]


def _crossings(chain: Chain, values: Values) -> Ints:
    """(cases, cuts): the step at which the age reaches each cut, within the forecast."""
    age, timeline = chain.timeline.age or "", chain.timeline
    if age not in values or not timeline.age_step:
        return np.zeros((1, 0), np.int64)
    spans = (np.array(chain.variable(age).cuts) - values[age][:, None]) / timeline.age_step
    steps = np.ceil(spans - 0.5 * 10.0**-DECIMALS / timeline.age_step)
    return np.asarray(steps.clip(0, chain.question.steps), np.int64)


def changes_of(chain: Chain, values: Values) -> set[int]:
    """The steps at which an input may differ from the step before."""
    changes = set(np.unique(_crossings(chain, values)).tolist())
    if chain.timed:
        steps = np.arange(chain.question.steps)
        codes = chain.codes({name: column[:1] for name, column in values.items()}, steps)
        changes.update(steps[1:][np.diff([codes[n] for n in chain.timed]).any(axis=0)].tolist())
    return changes


def _ranks(values: NDArray[Any]) -> Ints:
    return np.asarray(np.unique(values, return_inverse=True)[1], np.int64)
