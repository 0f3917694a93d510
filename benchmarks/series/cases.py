"""Synthetic series with known links, simulated a step at a time by no code of the product."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from msbnlang import Table, Variable

Link = tuple[int, int, int]
"""(cause, lag, effect)"""

_WARM_UP = 100


@dataclass(frozen=True)
class Case:
    codes: np.ndarray
    """(steps, variables), with -1 for a hole."""
    links: frozenset[Link]
    lags: int

    @property
    def table(self) -> Table:
        states = tuple(f"s{state}" for state in range(self.codes.max() + 1))
        variables = {f"V{at}": Variable(f"V{at}", states) for at in range(self.codes.shape[1])}
        return Table(variables, self.codes, times=np.arange(len(self.codes), dtype=float))

    def wrong(self, found: set[Link]) -> int:
        """Links missed or invented. One within a step counts whichever way it points."""
        return len(_unturned(found) ^ _unturned(self.links))


def random_series(
    size: int, steps: int, lags: int, holes: float, tables: str, seed: int, states: int = 2
) -> Case:
    """Most variables follow their own last step, and each has one or two other causes.

    `tables` is `additive`, in the log odds, or `random`, with each row uniform on the simplex.
    """
    random, families = np.random.default_rng([seed, size, steps]), []
    for effect in range(size):
        causes = {(effect, 1)} if random.random() < 0.7 else set()
        for cause in random.choice(np.delete(np.arange(size), effect), random.integers(1, 3)):
            causes.add((int(cause), int(random.integers(cause > effect, lags + 1))))
        shape = (states,) * len(causes)
        if tables == "random":
            chances = random.dirichlet(np.ones(states), shape)
        else:
            slopes = random.uniform(1, 2.5, len(causes)) * random.choice([-1, 1], len(causes))
            levels = np.linspace(-0.5, 0.5, states)
            odds = np.tensordot(slopes, levels[np.indices(shape)], 1) + random.normal(0, 0.5)
            chances = np.exp(odds[..., None] * levels)
        bounds = chances.cumsum(axis=-1) / chances.sum(axis=-1, keepdims=True)
        families.append((sorted(causes), bounds))
    rows = [[0] * size for _ in range(_WARM_UP + steps)]
    for step, uniforms in enumerate(random.random((len(rows), size))):
        for effect, (causes, bounds) in enumerate(families):
            row = bounds[tuple(rows[step - lag][cause] for cause, lag in causes)]
            rows[step][effect] = int(row.searchsorted(uniforms[effect]))
    links = {(*cause, effect) for effect, (causes, _) in enumerate(families) for cause in causes}
    renumbered = random.permutation(size).tolist()
    codes = np.array(rows[_WARM_UP:], np.int16)[:, np.argsort(renumbered)]
    links = {(renumbered[cause], lag, renumbered[effect]) for cause, lag, effect in links}
    return Case(_with_holes(codes, holes, random), frozenset(links), lags)


def slow_series(size: int, steps: int, holes: float, kind: str, seed: int) -> Case:
    """Unrelated series that change about monthly: `spells`, or a `drift` seen through a limit."""
    random = np.random.default_rng([seed, size, steps])
    if kind == "spells":
        codes = (random.random((steps, size)) < 1 / 30).cumsum(axis=0) % 2
    else:
        levels = random.normal(size=(_WARM_UP + steps, size))
        for step in range(1, len(levels)):
            levels[step] += 0.97 * levels[step - 1]
        codes = levels[_WARM_UP:] > np.median(levels[_WARM_UP:], axis=0)
    return Case(_with_holes(codes.astype(np.int16), holes, random), frozenset(), 3)


def _with_holes(codes: np.ndarray, share: float, random: np.random.Generator) -> np.ndarray:
    return np.where(random.random(codes.shape) < share, -1, codes).astype(np.int16)


def _unturned(links: set[Link] | frozenset[Link]) -> set[Link]:
    return {(a, lag, b) if lag else (min(a, b), 0, max(a, b)) for a, lag, b in links}
