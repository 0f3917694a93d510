"""One network's forecast: exact where that is affordable, and otherwise by simulation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from msbnlang import progress
from msbnlang.arrays import Floats
from msbnlang.forecasting.cases import Cases, cases_of
from msbnlang.forecasting.chain import FAILED, Chain
from msbnlang.forecasting.filtering import Filter, last_states, starting
from msbnlang.forecasting.projection import Outlook, Projection, is_narrow, weights_given
from msbnlang.inference.dynamic.particles import Simulator, States, shifted
from msbnlang.inference.dynamic.transition import successor
from msbnlang.model.table import MISSING

_PARTICLES, _MOST_DRAWS = 2**14, 2**26
_LEAST_EACH = 8


@dataclass(frozen=True, eq=False)
class ChainRun:
    outlook: Outlook
    cases: Cases
    belief: Floats | None
    """Each case's joint table of the copies, unless the whole forecast was simulated."""
    is_sample: bool
    passed_over: int = 0
    """How many rows of the past the network holds impossible."""
    draws: int = 0
    """How many futures of each case were simulated."""


def run(chain: Chain, seed: Sequence[int]) -> ChainRun:
    random = np.random.default_rng(seed)
    cases = cases_of(chain, random)
    if not is_narrow(chain, cases):
        size = chain.question.steps * len(chain.network.nodes)
        each = max(min(_PARTICLES, _MOST_DRAWS // size) // len(cases), _LEAST_EACH)
        return ChainRun(_simulated(chain, cases, each, random), cases, None, True, draws=each)
    is_sample, passed_over = cases.is_sample, 0
    if not chain.copies:
        belief = np.ones((len(cases), 1))
    elif chain.fleet.past is None:
        belief = starting(chain, cases, chain.copies, np.zeros_like(cases.owner))
    else:
        known = last_states(chain, cases)
        belief = (known[:, None] == np.arange(chain.states)) * 1.0
        if len(doubtful := np.flatnonzero(known == MISSING)):
            past = Filter(chain, cases.take(doubtful))
            is_sample |= not past.is_narrow
            belief[doubtful] = past.exactly() if past.is_narrow else _histograms(past, random)
            passed_over = past.passed_over
    return ChainRun(Projection(chain, cases).outlook(belief), cases, belief, is_sample, passed_over)


def _histograms(past: Filter, random: np.random.Generator) -> Floats:
    chain, count = past.chain, len(past.cases)
    each = max(_PARTICLES // 8 // count, _LEAST_EACH)
    states = past.by_particles(each, random)
    axes = [np.arange(count).repeat(each), *(states[copy.name] for copy in chain.copies)]
    cells = np.ravel_multi_index(axes, [count, *(len(copy.states) for copy in chain.copies)])
    return np.bincount(cells, minlength=count * chain.states).reshape(count, -1) / each


def _simulated(chain: Chain, cases: Cases, each: int, random: np.random.Generator) -> Outlook:
    steps, names = chain.question.steps, [copy.name for copy in chain.copies]
    particles = cases.take(np.arange(len(cases)).repeat(each))
    particles, count = replace(particles, weight=particles.weight / each), len(particles)
    states: States
    if chain.fleet.past is None or not names:
        inputs = chain.codes(particles.values, np.zeros(count, np.intp))
        states = Simulator(chain.before, names, chain.carried).draw(count, inputs, random)[0]
    else:
        states = Filter(chain, cases).by_particles(each, random)
    wanted = [FAILED, *chain.tallies, *map(successor, chain.copies), *chain.likelihoods]
    simulator = Simulator(chain.network, wanted, [*chain.known, *names])
    sizes, curves = chain.fleet.sizes, np.empty((2, steps))
    ever, values = np.zeros(count, np.bool_), dict(particles.values)
    for step in progress.track(range(steps), "Forecasting", steps):
        inputs = {**chain.codes(values, np.full(count, step)), **{n: states[n] for n in names}}
        after, chances = simulator.draw(count, inputs, random, None if step else chain.seen(count))
        if not step:
            weights = weights_given(chain, particles, chances) * chances
            shares = weights * sizes[particles.owner] / sizes.sum()
        ever |= after[FAILED] == 1
        curves[:, step] = shares[after[FAILED] == 1].sum(), shares[ever].sum()
        for name, tally in zip(chain.counts, chain.tallies, strict=True):
            values[name] = values[name] + after[tally]
        states = shifted(after, chain.copies)
    failed = after[FAILED] == 1 if chain.question.at_last_step else ever
    by_asset = np.bincount(particles.owner, weights * failed, len(sizes))
    return Outlook(*(np.minimum(chances, 1.0) for chances in (*curves, by_asset)))
