"""The jobs, their cases, and the files that every tool is given."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import msbnlang
from benchmarks.harness import public_network
from msbnlang.model.alignment import aligned
from msbnlang.model.network import Network, Node
from msbnlang.model.table import Table
from msbnlang.model.variable import Variable

HELD_OUT_ROWS = 10_000
NEVER_TUNED_ON = {
    *("child", "diabetes", "earthquake", "hailfinder", "link", "munin"),
    *("munin2", "munin3", "munin4", "pathfinder", "survey", "win95pts"),
}


@dataclass(frozen=True)
class Case:
    network: str
    rows: int
    missing: float = 0.0

    def __str__(self) -> str:
        mark = "†" if self.network in NEVER_TUNED_ON else ""
        return f"{self.network}{mark}, {self.rows:,}" + (
            f", {self.missing:.0%}" if self.missing else ""
        )


@dataclass(frozen=True)
class Job:
    contenders: tuple[tuple[str, str], ...]
    """(tool, mode)"""
    cases: tuple[Case, ...]


JOBS = {
    "incomplete": Job(
        (
            ("msbnlang", "default"),
            ("bnlearn", "structural.em"),
            ("bnlearn", "structural.em parents"),
            ("bnlearn", "hc"),
        ),
        (
            Case("asia", 200, 0.1),
            Case("survey", 1000, 0.3),
            Case("sachs", 1000, 0.3),
            Case("child", 200, 0.1),
            Case("alarm", 500, 0.1),
            Case("child", 5000, 0.3),
            Case("insurance", 5000, 0.2),
            Case("alarm", 5000, 0.1),
            Case("hailfinder", 5000, 0.1),
            Case("win95pts", 1000, 0.2),
            Case("hepar2", 10_000, 0.2),
            Case("win95pts", 10_000, 0.1),
            Case("pathfinder", 5000, 0.05),
            Case("andes", 5000, 0.05),
            Case("alarm", 100_000, 0.1),
            Case("alarm", 1_000_000, 0.1),
        ),
    ),
    "complete": Job(
        (
            ("msbnlang", "default"),
            ("msbnlang", "hill"),
            ("bnlearn", "hc"),
            ("bnlearn", "tabu"),
            ("pyAgrum", "hill"),
            ("pyAgrum", "hill, 1 thread"),
            ("pyAgrum", "MIIC"),
            ("pgmpy", "hill"),
        ),
        (
            Case("earthquake", 200),
            Case("child", 1000),
            Case("insurance", 1000),
            Case("alarm", 5000),
            Case("win95pts", 5000),
            Case("hailfinder", 20_000),
            Case("pathfinder", 5000),
            Case("andes", 20_000),
            Case("child", 100_000),
            Case("alarm", 100_000),
            Case("alarm", 1_000_000),
        ),
    ),
    "tables": Job(
        (("msbnlang", "fit"), ("bnlearn", "hard-em"), ("pyAgrum", "EM")),
        (
            Case("child", 1000, 0.3),
            Case("insurance", 500, 0.2),
            Case("win95pts", 1000, 0.1),
            Case("hailfinder", 1000, 0.1),
            Case("alarm", 5000, 0.1),
        ),
    ),
}


def prepare(case: Case, folder: Path, seed: int) -> tuple[Network, Table]:
    """Write the case's files. Returns the true network and complete held-out rows."""
    truth = _plainly_named(msbnlang.read(public_network(case.network)), seed)
    train = msbnlang.sample(truth, rows=case.rows, missing=case.missing, seed=seed)
    msbnlang.write(train, folder / "train.csv")
    msbnlang.write(truth, folder / "truth.bif")
    counts = (f"{name},{len(variable.states)}" for name, variable in truth.variables.items())
    (folder / "states.csv").write_text("\n".join(["variable,count", *counts, ""]))
    statements = [*truth.nodes, *(f"{parent} -> {child}" for parent, child in truth.arcs)]
    (folder / "structure.msbn").write_text(f"network structure {{ {'  '.join(statements)} }}")
    return truth, msbnlang.sample(truth, rows=HELD_OUT_ROWS, seed=seed + 1)


def _plainly_named(network: Network, seed: int) -> Network:
    """Names that every tool reads, shuffled: the public files list parents first, which would
    hand a greedy search the true direction of every tie."""
    order = np.random.default_rng(seed).permutation(list(network.nodes))
    names = {str(old): f"v{index:04}" for index, old in enumerate(order)}
    nodes = {}
    for old, new in names.items():
        node = network.nodes[old]
        states = tuple(f"s{index}" for index in range(len(node.variable.states)))
        nodes[new] = Node(Variable(new, states), tuple(map(names.get, node.parents)), node.table)
    return replace(network, nodes=nodes)


def log_likelihood(network: Network, records: Table) -> float:
    """The mean over complete rows, straight from the tables."""
    columns = dict(zip(network.nodes, aligned(records, network.variables).codes.T, strict=True))
    total = 0.0
    for name, node in network.nodes.items():
        cells = tuple(columns[member] for member in (*node.parents, name))
        with np.errstate(divide="ignore"):
            total += np.log(node.table.reshape(network.family_shape(name))[cells]).mean()
    return float(total)
