"""Xiang and An's Algorithm 1, and tables for the structure that it makes."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from msbnlang import limits
from msbnlang.arrays import Floats
from msbnlang.generation.forest import Forest
from msbnlang.generation.junction_tree import chordal_graph
from msbnlang.generation.orientation import Orientation
from msbnlang.generation.parameters import Parameters, first_draws
from msbnlang.generation.topology import get_bounded_tree
from msbnlang.model.network import Network, Node
from msbnlang.model.sectioning import Sectioning
from msbnlang.model.variable import Variable


@dataclass(frozen=True)
class RandomStructure:
    """A hypertree MSDAG over variables numbered from 0, and the forest that it compiles to."""

    forest: Forest
    parents: Mapping[int, Sequence[int]]


def generate_structure(parameters: Parameters, seed: int) -> RandomStructure:
    """Algorithm 1. No decision is ever undone, and no result is thrown away."""
    draws = first_draws(parameters, seed)
    # 1. Create a hypertree topology.
    forest = Forest(get_bounded_tree(draws.subnets, draws.max_degree, draws.random), draws)
    # 2. Create a sparse structure for each hyperlink.
    forest.create_linkage_trees()
    # 3. Create a junction tree for each hypernode.
    forest.create_junction_trees()
    # 4. Convert each junction tree to a chordal graph.
    chordal = chordal_graph(node.junction_tree for node in forest.hypernodes)
    # 5. Convert each chordal graph to a DAG.
    return RandomStructure(forest, Orientation(chordal, forest).direct_hnodes())


def generate_network(parameters: Parameters, concentration: float, seed: int) -> Network:
    """A random structure, each row of whose tables is drawn from a symmetric Dirichlet."""
    structure = generate_structure(parameters, seed)
    parents = [structure.parents[variable] for variable in range(len(structure.parents))]
    names = [f"V{variable + 1}" for variable in range(len(parents))]
    random = np.random.default_rng(seed)
    sizes: list[int] = random.integers(*parameters.states, len(names), endpoint=True).tolist()
    rows = [math.prod(sizes[parent] for parent in family) for family in parents]
    tables = _dirichlet_tables(rows, sizes, concentration, random)
    states = {size: tuple(f"s{state}" for state in range(size)) for size in set(sizes)}
    nodes = {
        name: Node(Variable(name, states[size]), tuple(names[p] for p in family), table)
        for name, size, family, table in zip(names, sizes, parents, tables, strict=True)
    }
    return Network(nodes, _sectioning(structure.forest, names))


def _dirichlet_tables(
    rows: list[int], sizes: list[int], concentration: float, random: np.random.Generator
) -> list[Floats]:
    cells = int(np.dot(rows, sizes))
    limits.NETWORK_CELLS.enforce(cells, "this network", "lower `max_cluster` or `states`")
    # One draw for all the tables of a width; each is a view of it.
    totals = dict.fromkeys(sizes, 0)
    starts = []
    for count, size in zip(rows, sizes, strict=True):
        starts.append(totals[size])
        totals[size] += count
    drawn = {size: random.dirichlet([concentration] * size, n) for size, n in totals.items()}
    return [drawn[size][at : at + n] for at, n, size in zip(starts, rows, sizes, strict=True)]


def _sectioning(forest: Forest, names: Sequence[str]) -> Sectioning:
    nodes = list(enumerate(forest.hypernodes, start=1))
    return Sectioning(
        {f"S{number}": tuple(names[v] for v in node.junction_tree) for number, node in nodes},
        tuple((f"S{number}", f"S{lower + 1}") for number, node in nodes for lower in node.below),
        max_degree=forest.draws.max_degree,
        max_interface=forest.draws.interface[1],
    )
