"""Each asset as one or more cases in which every carried variable is known.

An asset with a hole in the register is a mixture of the values that could fill it, each with its
probability given the rest of its row.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from msbnlang.arrays import Codes, Floats, Indices
from msbnlang.forecasting.chain import Chain, Values, likelihood
from msbnlang.inference.dynamic.conditional import as_roots
from msbnlang.inference.dynamic.particles import drawn
from msbnlang.inference.engine import CompiledNetwork
from msbnlang.inference.numbered import ancestral
from msbnlang.model.alignment import aligned
from msbnlang.model.table import MISSING, coded
from msbnlang.model.text.matching import plain_number

_MOST_CASES = 2**20
_POINTS = 8
"""How many ages, or counts, stand for a state."""


@dataclass(frozen=True, eq=False)
class Cases:
    owner: Indices
    """Each case's asset."""
    weight: Floats
    """Those of an asset sum to 1."""
    values: Values
    is_sample: bool = False

    def __len__(self) -> int:
        return len(self.owner)

    def take(self, rows: Indices) -> Cases:
        values = {name: column[rows] for name, column in self.values.items()}
        return replace(self, owner=self.owner[rows], weight=self.weight[rows], values=values)


def recorded(chain: Chain) -> tuple[dict[str, Codes], dict[str, Floats]]:
    """By asset: the codes of the carried variables, and the ages and counts, with their holes."""
    variables = {name: chain.variable(name) for name in chain.carried}
    present, given = aligned(chain.fleet.present, variables), dict(chain.question.given)
    if plain_number(str(given.get(chain.timeline.age or ""))) == 0:
        given = dict.fromkeys(chain.timeline.counts, "0") | given
    codes = dict(zip(variables, present.codes.T.copy(), strict=True))
    holes = np.full(len(present), np.nan)
    numbers = {name: present.readings.get(name, holes).copy() for name in chain.numbers}
    for name, variable in variables.items():
        if name in given:
            codes[name][:] = code = likelihood(variable, given[name]).argmax()
            reading = np.array([plain_number(str(given[name]))], np.float64)
            if name in numbers:
                numbers[name][:] = reading if coded(reading, variable.cuts) == code else np.nan
        elif variable.context == "drift":
            codes[name][codes[name] == MISSING] = len(variable.states) - 1
    return codes, numbers


def cases_of(chain: Chain, random: np.random.Generator) -> Cases:
    codes, numbers = recorded(chain)
    assets = len(chain.fleet)
    cases = Cases(np.arange(assets), np.ones(assets), codes)
    wanted = [name for name in chain.inputs if name not in chain.timed]
    if lacking := [name for name in wanted if (codes[name] == MISSING).any()]:
        others = [name for name in chain.before.nodes if name not in codes]
        network = ancestral(as_roots(chain.before, others), codes)
        compiled = CompiledNetwork(network)
        for name in lacking:
            rows = np.flatnonzero(cases.values[name] == MISSING)
            holes = np.full(len(cases), MISSING, np.int16)
            seen = np.stack([cases.values.get(other, holes)[rows] for other in network.nodes], 1)
            chances = compiled.case_marginals(seen, [name])[1][name]
            chances[~chances.any(axis=1)] = 1.0
            states = np.broadcast_to(np.arange(chances.shape[1]), chances.shape)
            cases = _branched(cases, name, rows, states, chances, random)
    cases = replace(cases, values={name: cases.values[name] for name in wanted})
    for name, known in numbers.items():
        rows = np.flatnonzero(np.isnan(known[cases.owner]))
        points = _points(chain, name)[cases.values[name][rows]]
        cases = replace(cases, values={**cases.values, name: known[cases.owner]})
        cases = _branched(cases, name, rows, points, np.isfinite(points) * 1.0, random)
    return cases


def _branched(
    cases: Cases,
    name: str,
    rows: Indices,
    values: NDArray[np.number],
    odds: Floats,
    random: np.random.Generator,
) -> Cases:
    """Each of the rows gives way to one case for each value that it may have, or to a draw."""
    if not len(rows):
        return cases
    chances = odds / odds.sum(axis=1, keepdims=True)
    if np.count_nonzero(chances) > _MOST_CASES:
        chances = np.eye(chances.shape[1])[drawn(chances.T, len(chances), random)]
        cases = replace(cases, is_sample=True)
    row, choice = chances.nonzero()
    whole = np.delete(np.arange(len(cases)), rows)
    branched = cases.take(np.append(whole, rows[row]))
    branched.values[name][len(whole) :] = values[row, choice]
    branched.weight[len(whole) :] *= chances[row, choice]
    return branched


def _points(chain: Chain, name: str) -> Floats:
    """(states, points): numbers spread evenly over each state, padded with NaN."""
    cuts, timeline = chain.variable(name).cuts, chain.timeline
    lows = np.array([0.0, *cuts]).clip(0)
    highs = np.array([*cuts, max(lows[-1], timeline.oldest or 0)])
    shares = (np.arange(_POINTS) + 0.5) / _POINTS
    if name == timeline.age:
        return np.asarray(lows[:, None] + (highs - lows)[:, None] * shares)
    lows, highs = np.ceil(lows), np.ceil([*cuts, math.ceil(lows[-1]) + 1])
    points = lows[:, None] + np.floor((highs - lows).clip(0)[:, None] * shares)
    points[:, 1:][points[:, 1:] == points[:, :-1]] = np.nan
    return np.asarray(points)
