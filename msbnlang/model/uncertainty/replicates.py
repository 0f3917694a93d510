"""Other networks that the same records could have given, from which intervals are drawn.

Each replicate is learned from a resample, and then has its tables drawn from their posterior: a
bagged posterior (Huggins and Miller, "Robust inference and model criticism using bagged
posteriors", 2019). Resampling alone never shows a failure in a table row where none was recorded.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from msbnlang.model.network import Network
from msbnlang.model.table import Table
from msbnlang.model.uncertainty.coefficients import redrawn_gate
from msbnlang.model.uncertainty.resampling import bootstrap_sample
from msbnlang.parallel import parallel_map

T = TypeVar("T")
R = TypeVar("R")

_FEW_CELLS = 10_000
"""On fewer, a learning is mostly Python, and threads take a fifth longer."""
_MANY_CELLS, _VERY_MANY_CELLS = 100_000, 250_000
_VERY_MANY_COLUMNS = 150
"""From about these sizes on, one learning can take a second."""
_CELLS_IN_A_READING = 16
"""A measurement's cuts and smooth families cost about as much as so many plain columns."""
_VERY_MANY_STATES = 1_000
"""Of the earlier copies and the context together, whose long-run state each replicate needs."""

_latest: WeakKeyDictionary[Network, tuple[tuple[int, int], list[Network]]] = WeakKeyDictionary()
"""Steps that ask about one network share its replicates."""


def rests_on_records(network: Network) -> bool:
    return bool(network.recipe) or any(node.estimated for node in network.nodes.values())


def replicates_of(network: Network, count: int | None, seed: int) -> list[Network]:
    """With no `count`, the learner's own replicates serve, if there are enough of them.

    A replicate has its own arcs and learned cuts, and may lack an earlier copy or a context.
    """
    recipe = network.recipe
    ready = recipe.replicates if recipe else ()
    count = count or max(len(ready), _affordable(network))
    asked, found = _latest.get(network, (None, []))
    if asked != (count, seed):
        sources = list(zip_longest(range(count), ready[:count]))
        bare = replace(network, learning=None, recipe=recipe and replace(recipe, replicates=()))
        found = map_replicates(partial(_replicate, bare, seed), sources, network, "Bootstrap")
        _latest[network] = (count, seed), found
    return found


def map_replicates(
    function: Callable[[T], R], items: Sequence[T], network: Network, label: str
) -> list[R]:
    """`parallel_map`, with an item for each replicate of this network."""
    is_brief = network.recipe and _cells(network.recipe.data) < _FEW_CELLS
    return parallel_map(function, items, label, locally="in turn" if is_brief else "threads")


def _cells(data: Table) -> int:
    return len(data) * sum(
        _CELLS_IN_A_READING if v.measured else 1 for v in data.variables.values()
    )


def _affordable(network: Network) -> int:
    """By size and not by the clock, so that a slower machine draws as many."""
    data = network.recipe.data if network.recipe else None
    cells, columns = (_cells(data), len(data.variables)) if data else (0, 0)
    past = math.prod(len(v.states) for v in network.variables.values() if v.lag or v.context)
    if cells > _VERY_MANY_CELLS or columns > _VERY_MANY_COLUMNS or past > _VERY_MANY_STATES:
        return 4
    return 20 if cells > _MANY_CELLS else 40


def _replicate(network: Network, seed: int, source: tuple[int, Network | None]) -> Network:
    (number, learned), recipe = source, network.recipe
    if learned is None and recipe:
        learned = recipe.repeat(bootstrap_sample(recipe.data, [seed, number]))
    # With no records at hand, a first draw of the tables stands in for the resample.
    return _redrawn(learned or _redrawn(network, [seed, number]), [seed, number, 1])


def _redrawn(network: Network, seed: Sequence[int]) -> Network:
    """Each row of each table from a Dirichlet as sharp as the records behind it, plus one."""
    random, nodes = np.random.default_rng(seed), dict(network.nodes)
    for name, node in sorted(nodes.items()):
        if node.gate and node.gate.estimate:
            nodes[name] = redrawn_gate(node, network.variables, random)
        elif node.support is not None and node.table is not None:
            draws = random.gamma(node.table * (node.support[:, None] + 1))
            # A draw that underflows must not rule out what the table allows.
            draws += 1e-12 * node.table
            nodes[name] = replace(node, table=draws / draws.sum(axis=1, keepdims=True))
    return replace(network, nodes=nodes)
