"""The terms of an additive family: each one's basis, and its prior probability."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np

from msbnlang.arrays import Floats
from msbnlang.learning import tuning


@dataclass(frozen=True)
class Term:
    """Its effect in each configuration of its parents is `basis` times standard coefficients."""

    parents: tuple[int, ...]
    shape: tuple[object, ...]
    """Tells it from the other terms over these parents."""
    basis: Floats = field(compare=False)
    cost: float = field(compare=False, default=0.0)
    """Minus the log prior of this shape among those that were tried."""

    @cached_property
    def inverse(self) -> Floats:
        """From effects to the coefficients that give them, but for a constant."""
        return np.asarray(np.linalg.pinv(self.basis - self.basis.mean(axis=0)), np.float64)


@cache
def masks(states: int, ordered: bool) -> Floats:
    """(masks, states): the states from each one on and, if they may be unordered, each alone."""
    steps = np.triu(np.ones((states, states)))[1:]
    return steps if ordered else np.vstack([steps, np.eye(states)[1:-1]])


def switch(parents: tuple[int, ...], mask: Floats, cost: float) -> Term:
    """One effect, in the configurations that the mask picks."""
    return Term(parents, ("switch", mask.tobytes()), tuning.SPREAD * mask.reshape(-1, 1), cost)


@cache
def graded(states: int) -> Floats:
    """A trend along the states, and a random walk about it."""
    trend = np.linspace(-1, 1, states)[:, None]
    walk = masks(states, True).T / math.sqrt(states - 1)
    return np.asarray(tuning.SPREAD * np.hstack([trend, walk - walk.mean(axis=0)]))


def power_law(cuts: tuple[float, ...]) -> Floats:
    """Odds that grow as a power of the reading or, if a cut is 0 or less, exponentially in it."""
    edges = np.log(cuts) if cuts[0] > 0 else np.array(cuts)
    gap = np.ptp(edges) / (len(edges) - 1)
    middles = np.convolve([edges[0] - gap, *edges, edges[-1] + gap], [0.5, 0.5], "valid")
    return np.asarray(tuning.SPREAD * np.interp(middles, middles[[0, -1]], [-1, 1])[:, None])


@cache
def unordered(states: int) -> Floats:
    return np.eye(states) * tuning.SPREAD / math.sqrt(2)


@cache
def context_terms(parent: int, kind: str, states: int) -> tuple[Term, ...]:
    """Assets differ freely. Seasons and periods have a Fourier basis: a few slow terms, or all."""
    if kind == "asset":
        return (Term((parent,), (kind,), np.eye(states) * tuning.CONTEXT_SPREAD),)
    places, terms = (np.arange(states)[:, None] + 0.5) / states, []
    for most, decay in tuning.WAVES:
        if kind == "season":
            turns = np.arange(1, min(most, states) // 2 + 1)
            angles = 2 * np.pi * turns * places
            waves = np.hstack([np.cos(angles), np.sin(angles)]) / np.tile(turns, 2) ** decay
        else:
            turns = np.arange(1, min(most + 1, states))
            waves = np.cos(np.pi * turns * places) / turns**decay
        basis = waves * tuning.CONTEXT_SPREAD / math.sqrt((waves**2).sum() / states)
        terms.append(Term((parent,), (kind, most), basis))
    return tuple(terms)
