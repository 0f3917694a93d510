"""Why an asset stands where it does on the list.

A reason is a comparison: the asset's chance of failing, against that of a twin that differs from
it in one variable alone.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msbnlang.arrays import Floats
from msbnlang.diagnostics import InputError
from msbnlang.forecasting.cases import Cases, recorded
from msbnlang.forecasting.chain import Chain
from msbnlang.forecasting.filtering import starting
from msbnlang.forecasting.outlook import ChainRun
from msbnlang.forecasting.projection import Projection
from msbnlang.model.table import MISSING
from msbnlang.model.text.chances import percent
from msbnlang.model.text.phrases import in_words

_MOST_REASONS = 3
_LEAST_RATIO = 1.15
_REFERENCE_QUANTILE = 0.25
"""A twin has the state of the asset this far up from the fleet's safest: a common, safe one."""


class _Comparison(NamedTuple):
    twins: Floats
    """By asset, as is `values`: the twin's chance, or NaN if there is nothing to say."""
    values: NDArray[np.floating]
    facts: dict[float, str]
    """Each value in words."""
    other: str
    """The twin, as it reads after "the risk"."""


def reasons_of(chain: Chain, run: ChainRun) -> list[tuple[str, ...]]:
    """For each asset, the strongest first."""
    comparisons = []
    if run.belief is not None:
        comparisons = [*_of_inputs(chain, run, run.belief), *_of_past(chain, run.cases, run.belief)]
    ratios = np.zeros((len(chain.fleet), len(comparisons)))
    texts = np.full(ratios.shape, "", object)
    for at, comparison in enumerate(comparisons):
        with np.errstate(divide="ignore", invalid="ignore"):
            found = run.outlook.by_asset / comparison.twins
        (assets,) = (found >= _LEAST_RATIO).nonzero()
        ratios[assets, at] = found = found[assets]
        # Assets share few sentences, so each is written once.
        pairs = comparison.values[assets].astype(np.complex128)
        pairs.imag = np.where(found < 10, found.round(1), found.round())
        pairs, index = np.unique(pairs, return_inverse=True)
        sentences = [_sentence(comparison, pair.real, pair.imag) for pair in pairs.tolist()]
        texts[assets, at] = np.array(sentences, object)[index]
    strongest = np.argsort(-ratios, axis=1, kind="stable")[:, :_MOST_REASONS]
    return [tuple(filter(None, row)) for row in np.take_along_axis(texts, strongest, 1).tolist()]


def _sentence(comparison: _Comparison, value: float, ratio: float) -> str:
    how_much = "no risk" if ratio == np.inf else f"{ratio:,.12g} times the risk"
    return f"{comparison.facts[value]} ({how_much} {comparison.other})"


def _twins(chain: Chain, projection: Projection, belief: Floats) -> Floats:
    try:
        return projection.by_asset(belief)
    except InputError:  # What is `given` rules a twin out.
        return np.full(len(chain.fleet), np.nan)


def _of_inputs(chain: Chain, run: ChainRun, belief: Floats) -> Iterator[_Comparison]:
    codes, numbers = recorded(chain)
    for name in (name for name in run.cases.values if name in chain.known):
        variable, own = chain.variable(name), numbers.get(name, codes[name] * 1.0)
        (known,) = ((codes[name] != MISSING) & ~np.isnan(own)).nonzero()
        states = codes[name][known]
        if not len(known) or states.min() == states.max():
            continue
        risks = np.bincount(states, run.outlook.by_asset[known]) / np.bincount(states).clip(1)
        state = states[np.lexsort((states, risks[states]))[int(_REFERENCE_QUANTILE * len(known))]]
        # Ages and counts are shown as whole numbers, once any reaches 10.
        shown = np.floor(own) if name in numbers and np.nanmax(own) >= 10 else own.round(1)
        usual = np.quantile(shown[known][states == state], 0.5, method="higher")
        column = np.full(len(run.cases), usual, run.cases.values[name].dtype)
        twins = np.full(len(own), np.nan)
        cases = replace(run.cases, values={**run.cases.values, name: column})
        twins[known] = _twins(chain, Projection(chain, cases), belief)[known]
        facts = {
            value: f"{name} = {value:,.12g}"
            if name in numbers
            else in_words(variable, variable.states[int(value)])
            for value in np.unique(shown[known]).tolist()
        }
        if variable.context:
            yield _Comparison(
                twins, shown, dict.fromkeys(facts, "its own record"), "of others like it"
            )
        else:
            yield _Comparison(twins, shown, facts, f"with {facts[usual]}")


def _of_past(chain: Chain, cases: Cases, belief: Floats) -> Iterator[_Comparison]:
    """The twin has one variable's past as the network's start has it."""
    if not chain.copies:
        return
    shape = len(cases), *(len(copy.states) for copy in chain.copies)
    belief, projection = belief.reshape(shape), Projection(chain, cases)
    start = starting(chain, cases, chain.copies, np.zeros_like(cases.owner)).reshape(shape)
    for name in dict.fromkeys(copy.plain_name for copy in chain.copies):
        own = tuple(at for at, copy in enumerate(chain.copies, 1) if copy.of == name)
        others = tuple(at for at in range(1, len(shape)) if at not in own)
        mixed = belief.sum(axis=own, keepdims=True) * start.sum(axis=others, keepdims=True)
        twins = _twins(chain, projection, mixed.reshape(len(cases), -1))
        # The reason names the lag and state whose chance the past has raised most.
        now, usual = (
            np.hstack([_marginal(cases, joint, at) for at in own]) for joint in (belief, start)
        )
        told = [(chain.copies[at - 1], s) for at in own for s in chain.copies[at - 1].states]
        raised = (now - usual).argmax(axis=1)
        values = 2.0 * raised + now[np.arange(len(now)), raised].round(2)
        facts = {}
        for value in np.unique(values).tolist():
            (copy, state), chance = told[int(value // 2)], value % 2
            when = "at the last step" if copy.lag == 1 else f"{copy.lag} steps back"
            doubt = f", {percent(chance)} likely" * (chance < 1)
            facts[value] = f"{in_words(chain.variable(name), state)} {when}{doubt}"
        yield _Comparison(twins, values, facts, "otherwise expected")


def _marginal(cases: Cases, joint: Floats, axis: int) -> Floats:
    """(assets, states)"""
    by_case = joint.sum(axis=tuple(at for at in range(1, joint.ndim) if at != axis))
    return np.stack([np.bincount(cases.owner, cases.weight * chances) for chances in by_case.T], 1)
