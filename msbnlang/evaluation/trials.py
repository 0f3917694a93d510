"""Leu and Bui's experiment (section 4): learn a known network back, and measure the gap."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from msbnlang.diagnostics import recording_warnings
from msbnlang.evaluation.noise import noisy_graph
from msbnlang.evaluation.statistics import interleaved
from msbnlang.generation.generator import generate_network
from msbnlang.generation.parameters import Parameters
from msbnlang.generation.sampling import logic_sample
from msbnlang.inference.divergence import kl_divergence
from msbnlang.model.beliefs import Expert
from msbnlang.model.graphs.walks import parents_first
from msbnlang.model.network import Network, Node
from msbnlang.model.results.comparison import changes, shd
from msbnlang.model.results.evaluation import Cell, Experiment
from msbnlang.parallel import Locally, parallel_map

_TRUTH, _NAMES, _ROWS, _PANEL = range(4)
"""Each purpose has its own stream of random numbers."""


class GridPoint(NamedTuple):
    size: int
    rows: int
    missing: float
    noise: float


_MANY_TRIALS = 100
"""So many repay the start of other processes."""


@dataclass(frozen=True)
class TrialDesign:
    """What all trials share. Those of one size and repeat also share their true network."""

    learn: Callable[..., Network]
    """Takes a table and the settings of the `learn` step."""
    methods: Sequence[str]
    truth: Network | None
    states: int
    max_parents: int
    experts: int
    start: str
    order: str
    seed: int

    def trial(self, job: tuple[GridPoint, int]) -> list[tuple[int, int, float]]:
        """Each method's structural difference, SHD and KL on the same rows and experts."""
        point, repeat = job
        key = (self.seed, point.size, repeat)
        truth = self.truth or self._random_truth(point.size, key)
        table = logic_sample(truth, point.rows, point.missing, (*key, _ROWS, point.rows))
        random = np.random.default_rng((*key, _PANEL))
        shuffled = random.permutation(sorted(truth.nodes)).tolist()
        current, *panel = (_noisy(truth, point.noise, random) for _ in range(1 + self.experts))
        orders = {
            "current": parents_first({name: current.parents[name] for name in shuffled}),
            "truth": parents_first({name: truth.parents[name] for name in shuffled}),
            "random": shuffled,
        }
        start = current if self.start == "current" else None
        experts = [Expert(f"E{n}", dict.fromkeys(told.arcs, 1.0)) for n, told in enumerate(panel)]
        settings: dict[str, dict[str, object]] = {
            "exsem": {"start": start, "experts": experts},
            "sem": {"start": start},
            "k2": {"order": orders[self.order]},
        }
        return [
            _gap(self.learn(table, method=method, seed=self.seed, **settings[method]), truth)
            for method in self.methods
        ]

    def _random_truth(self, size: int, key: tuple[int, ...]) -> Network:
        parameters = Parameters(
            subnets=(1, 1),
            max_degree=(1, 1),
            variables=(size, size),
            interface=(1, 1),
            max_cluster=(self.max_parents + 1, self.max_parents + 1),
            states=(self.states, self.states),
            density=(0.5, 0.5),
        )
        parameters.check()
        seed = int(np.random.default_rng((*key, _TRUTH)).integers(2**53))
        return _renamed(
            generate_network(parameters, 1.0, seed), np.random.default_rng((*key, _NAMES))
        )


def run_experiment(design: TrialDesign, points: Sequence[GridPoint], repeats: int) -> Experiment:
    jobs = list(product(points, range(repeats)))
    # A learner's advice on made-up records is nothing that the user could act on.
    locally: Locally = "processes" if len(jobs) >= _MANY_TRIALS else "threads"
    with recording_warnings():
        gaps = np.array(parallel_map(design.trial, jobs, "Trials", locally=locally))
    by_point = gaps.reshape(len(points), repeats, len(design.methods), -1).swapaxes(1, 2)
    cells = []
    for point, by_method in zip(points, by_point, strict=True):
        for method, samples in zip(design.methods, by_method, strict=True):
            cells.append(Cell(*point, method, *interleaved(samples.mean(axis=0), samples)))
    return Experiment(repeats, design.experts, design.seed, tuple(cells))


def _renamed(network: Network, random: np.random.Generator) -> Network:
    """Flat, with the names shuffled: a learner that breaks ties by name must gain nothing."""
    new = dict(zip(network.nodes, random.permutation(list(network.nodes)).tolist(), strict=True))
    nodes = {
        new[name]: Node(
            replace(node.variable, name=new[name]),
            tuple(map(new.__getitem__, node.parents)),
            node.table,
        )
        for name, node in network.nodes.items()
    }
    return Network({name: nodes[name] for name in network.nodes})


def _noisy(truth: Network, noise: float, random: np.random.Generator) -> Network:
    parents = noisy_graph(truth.parents, noise, random)
    return Network({name: Node(v, tuple(parents[name])) for name, v in truth.variables.items()})


def _gap(learned: Network, truth: Network) -> tuple[int, int, float]:
    edits = changes(learned, truth)
    difference = len(edits.added) + len(edits.deleted) + len(edits.reversed)
    return difference, shd(learned, truth), kl_divergence(truth, learned)
