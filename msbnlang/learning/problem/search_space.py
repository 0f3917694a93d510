"""Hard constraints, subnets and gates, as what the search may and may not do."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from msbnlang import limits
from msbnlang.arrays import Flags, Ints
from msbnlang.diagnostics import counted, listing, refuse
from msbnlang.learning import tuning
from msbnlang.learning.problem.domain import Domain
from msbnlang.learning.problem.layout import arc_matrix, graph_of
from msbnlang.learning.problem.rows import Rows
from msbnlang.learning.problem.selection import in_order
from msbnlang.learning.problem.settings import Settings
from msbnlang.learning.problem.statement import Problem
from msbnlang.model.beliefs import Constraints
from msbnlang.model.graphs.walks import find_cycle

_MOST_PARENTS = 16
_CELLS_PER_ROW, _LEAST_CELLS, _MOST_CELLS = 16, 2**12, 2**20
"""The limits of a learned table, which the manual states."""


class Rules(NamedTuple):
    """What a family may be."""

    required: Flags
    subnets: Ints
    """(variables, words): the subnets that hold each variable, as bits. No words if flat."""
    frozen: Flags
    """Variables whose family is given, and is not scored."""
    most_parents: Ints
    most_cells: int
    tie: float
    """Scores closer than this differ only by rounding."""


def search_space(problem: Problem, domain: Domain, settings: Settings) -> SearchSpace:
    constraints = problem.constraints
    if settings.search == "k2":
        constraints = in_order(constraints, settings.order, problem.variables, domain.network.arcs)
    known = problem.table.timeline.carried if problem.table.timeline else ()
    carried = np.array([name in known for name in domain.names])
    possible = _possible_arcs(problem, domain, carried)
    space = SearchSpace(domain, constraints, settings.max_parents, possible, carried)
    space.check()
    return space


def _possible_arcs(problem: Problem, domain: Domain, carried: Flags) -> Flags:
    """Nothing causes the past, the context, or what is known when a step begins.

    A symptom of the failure causes nothing but symptoms.
    """
    earlier = np.array([variable.lag > 0 for variable in domain.variables])
    possible = ~domain.given[:, None] & (carried | ~carried[:, None])
    shown = {name for symptoms in problem.symptoms.values() for name in symptoms}
    is_symptom = np.array([variable.plain_name in shown for variable in domain.variables])
    possible &= is_symptom[:, None] | ~is_symptom
    if problem.candidates is not None:
        screened = np.tile(~earlier, (len(earlier), 1))
        for child in problem.candidates.keys() & domain.index.keys():
            parents = domain.index.keys() & problem.candidates[child]
            screened[domain.index[child], [domain.index[name] for name in parents]] = True
        possible &= screened
    unrelated = domain.matrix(problem.unrelated)
    possible &= ~(unrelated | unrelated.T)
    return np.asarray(possible)


@dataclass(frozen=True, eq=False)
class SearchSpace:
    """The graphs that may be learned. Its matrices are indexed [child, parent]."""

    domain: Domain
    constraints: Constraints
    max_parents: int | None
    possible: Flags
    """The arcs that make sense. Unlike those that a constraint forbids, the rest go unreported."""
    carried: Flags
    """What a history knows of an asset beforehand. Its rows repeat, so it gets few parents."""

    @cached_property
    def forbidden(self) -> Flags:
        forbidden = self.domain.matrix(self.constraints.forbidden)
        for tiers in self.constraints.tiers:
            ranks = {name: rank for rank, tier in enumerate(tiers) for name in tier}
            rank = np.array([ranks.get(name, math.nan) for name in self.domain.names])
            forbidden |= rank[:, None] < rank
        return forbidden

    @cached_property
    def required(self) -> Flags:
        gates = arc_matrix(graph_of(self.domain.parents)) & self.domain.gated[:, None]
        return self.domain.matrix(self.constraints.required) | gates

    @cached_property
    def allowed(self) -> Flags:
        """Single arcs only: a whole family must also lie in one subnet."""
        usable = ~self.domain.helpers & (self.domain.states > 1)
        allowed = self.possible & ~self.forbidden & usable & (usable & ~self.domain.gated)[:, None]
        if self.domain.network.sectioning:
            together = np.zeros_like(allowed)
            for members in self._subnet_members:
                together[np.ix_(members, members)] = True
            allowed &= together
        np.fill_diagonal(allowed, False)
        return allowed | self.required

    @property
    def has_rules(self) -> bool:
        has_arc_rules = self.forbidden.any() or self.required.any()
        return bool(has_arc_rules or self.domain.network.sectioning or self.max_parents is not None)

    def admits(self, child: int, parents: Sequence[int]) -> bool:
        """Whether a family keeps to the subnets and to `max_parents`."""
        if self.max_parents is not None and len(parents) > self.max_parents:
            return False
        common = np.bitwise_and.reduce(self._subnets[[child, *parents]])
        return bool(common.any() or not common.size)

    def rules(self, rows: Rows) -> Rules:
        # No records could fill a table with many more cells than they have distinct rows.
        worth_trying = min(max(_CELLS_PER_ROW * len(rows), _LEAST_CELLS), _MOST_CELLS)
        most_cells = max(worth_trying, self._most_required_cells)
        tie = 1e-7 + 1e-12 * rows.total
        gated = self.domain.gated
        return Rules(self.required, self._subnets, gated, self._most_parents, most_cells, tie)

    def check(self) -> None:
        """Refuse requirements that no graph can meet."""
        domain, network = self.domain, self.domain.network
        if not self.required.any():
            return
        families = {
            n: list(node.parents) if n in domain.gates else [] for n, node in network.nodes.items()
        }
        for parent, child in self.constraints.required:
            if parent not in families or child not in families or parent in families[child]:
                continue
            arc = f"`{parent} -> {child}` is required"
            if child in domain.gates:
                raise refuse(f"{arc}, but `{child}` is a gate", "make it an input of the gate")
            if self.forbidden[domain.index[child], domain.index[parent]]:
                raise refuse(f"{arc}, but also ruled out", "remove one of the two")
            families[child].append(parent)
        if cycle := find_cycle(families):
            arcs = listing(f"{parent} -> {child}" for parent, child in cycle)
            raise refuse(f"required arcs and gates form a cycle: {arcs}", "remove one of them")
        for child, parents in families.items():
            self._check_family(child, parents)

    def _check_family(self, child: str, parents: list[str]) -> None:
        network, family = self.domain.network, [*parents, child]
        if network.sectioning and not network.sectioning.owner(family):
            raise refuse(f"no subnet holds {listing(family)}", "add what is missing to a subnet")
        if child in self.domain.gates:
            return
        if self.max_parents is not None and len(parents) > self.max_parents:
            message = f"`{child}` is required to have {counted(len(parents), 'parent')}"
            raise refuse(message, f"raise `max_parents` from {self.max_parents}")
        cells = math.prod(len(network.variables[member].states) for member in family)
        limits.TABLE_CELLS.enforce(cells, f"the table of `{child}`", "require fewer parents")

    @cached_property
    def _most_parents(self) -> Ints:
        wanted = np.where(self.carried, tuning.MOST_CARRIED_PARENTS, _MOST_PARENTS)
        if self.max_parents is not None:
            wanted = np.minimum(wanted, min(self.max_parents, _MOST_PARENTS))
        return np.asarray(np.maximum(wanted, self.required.sum(axis=1)))

    @cached_property
    def _most_required_cells(self) -> int:
        states = self.domain.states
        return int((np.where(self.required, states, 1).prod(axis=1) * states).max())

    @cached_property
    def _subnet_members(self) -> list[list[int]]:
        subnets = self.domain.network.sectioning.subnets
        return [[self.domain.index[name] for name in members] for members in subnets.values()]

    @cached_property
    def _subnets(self) -> Ints:
        words = -(-len(self._subnet_members) // 64)
        bits = np.zeros((len(self.domain.names), words), np.int64)
        for subnet, members in enumerate(self._subnet_members):
            bits[members, subnet // 64] |= np.int64(1) << np.int64(subnet % 64)
        return bits
