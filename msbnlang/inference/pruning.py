"""One question, answered on just the part of the network that bears on it.

Observed variables are cut out of their tables, and variables below everything asked or observed
are dropped. Where the targets together still make a wide forest, they are answered in groups.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import filterfalse
from typing import NamedTuple

import numpy as np

from msbnlang.arrays import Floats
from msbnlang.inference.junction.forest import PLANNING_WORK, JunctionForest, plan_forest
from msbnlang.inference.junction.propagation import (
    Propagation,
    flattened,
    lay_out,
    normalised,
    pieces,
)
from msbnlang.inference.numbered import Numbered, NumberedFindings, Scope
from msbnlang.model.graphs.walks import ancestors, parents_first

_OVERHEAD_VARIABLES = 10
"""Any propagation costs about as much as planning for this many variables."""
_DISTRIBUTING = 2 / 3
"""Its share of the time of both passes."""
_MOST_SPLITTING = 10**6 * PLANNING_WORK


class Observed:
    """Some of a network's variables, with its findings absorbed into their tables."""

    def __init__(
        self, model: Numbered, findings: NumberedFindings, variables: Sequence[int]
    ) -> None:
        self.model, self.variables = model, variables
        self.states = {v: state for v, state in findings.items() if isinstance(state, int)}
        self._scopes, self._tables = list(model.families), list(model.tables)
        self._soft: dict[int, Floats] = {}
        constants = []
        untouched = self.states.keys().isdisjoint
        for variable in variables if self.states else ():
            if not untouched(family := self._scopes[variable]):
                shape = [model.sizes[member] for member in family]
                self._tables[variable] = model.tables[variable].reshape(shape)[self.index(family)]
                self._scopes[variable] = self.free(family)
                if not self._scopes[variable]:
                    constants.append(float(self._tables[variable]))
        for variable, likelihood in findings.items():
            if not isinstance(likelihood, int):
                constants.append(likelihood.max())
                self._soft[variable] = likelihood / constants[-1]
        self.log_constant = math.fsum(map(math.log, constants)) if all(constants) else -math.inf

    def factors(self, variables: Sequence[int]) -> tuple[list[Scope], list[Floats]]:
        """The scopes and numbers of these variables' tables and soft findings, but no constant."""
        tabled = [variable for variable in variables if self._scopes[variable]]
        soft = list(filter(self._soft.__contains__, variables))
        return (
            [self._scopes[variable] for variable in tabled] + [(variable,) for variable in soft],
            [self._tables[variable] for variable in tabled] + [self._soft[v] for v in soft],
        )

    def free(self, scope: Scope) -> Scope:
        if self.states.keys().isdisjoint(scope):
            return scope
        return tuple(filterfalse(self.states.__contains__, scope))

    def index(self, scope: Scope) -> tuple[int | slice, ...]:
        """Picks the observed states out of a table with one axis per variable."""
        return tuple([self.states.get(variable, slice(None)) for variable in scope])


class _Group(NamedTuple):
    probes: list[Scope]
    tables: list[Floats]
    forest: JunctionForest

    @property
    def cost(self) -> float:
        return self.forest.work + PLANNING_WORK * (len(self.tables) + _OVERHEAD_VARIABLES)

    @property
    def spared(self) -> float:
        """What it saves of that cost by distributing only along the paths to its probes."""
        forest, idle = self.forest, 0
        wanted = set(range(forest.tables, forest.tables + forest.probes))
        for (message, *inputs), work in zip(forest.members, forest.cluster_work, strict=True):
            if wanted.isdisjoint(inputs):
                idle += work
            else:
                wanted.add(message)
        return idle * _DISTRIBUTING


class PrunedQuery:
    """The posterior of each of some scopes. Making one plans it, and allocates nothing."""

    def __init__(
        self, model: Numbered, findings: NumberedFindings, scopes: Sequence[Scope]
    ) -> None:
        self.model, self.scopes = model, scopes
        self._core = ancestors(self.model.parents, findings)
        """What the evidence depends on, and so every group holds."""
        asked = {variable for scope in scopes for variable in scope}
        self._observed = Observed(
            model, findings, sorted(ancestors(self.model.parents, asked | self._core))
        )
        probes = list(dict.fromkeys(filter(None, map(self._observed.free, scopes))))
        whole = self._plan(probes, self._observed.variables)
        heavy = whole.forest.work > 3 * PLANNING_WORK * len(whole.tables)
        self._groups = (heavy and self._split(probes, whole.forest.work - whole.spared)) or [whole]
        self.work = sum(group.cost for group in self._groups)

    def answer(self) -> tuple[float, list[Floats]]:
        """The log evidence, and a table for each scope unless the evidence is impossible."""
        log_evidence = self._observed.log_constant
        found: dict[Scope, Floats] = {}
        if log_evidence == -math.inf:
            return log_evidence, []
        for group in self._groups:
            group.forest.require_room()
        for group in self._groups:
            log_total, posteriors = _propagate(group)
            if log_total == -math.inf:
                return log_total, []
            found.update(zip(group.probes, posteriors, strict=True))
        log_evidence += log_total if self._core else 0.0
        return log_evidence, [self._widened(scope, found) for scope in self.scopes]

    def _widened(self, scope: Scope, found: dict[Scope, Floats]) -> Floats:
        """The flat table of a scope, with its observed variables put back."""
        if scope in found:
            return found[scope]
        table = np.zeros([self.model.sizes[variable] for variable in scope])
        index, free = self._observed.index(scope), self._observed.free(scope)
        table[index] = found[free].reshape(table[index].shape) if free else 1.0
        return table.ravel()

    def _needed(self, probes: Iterable[Scope]) -> set[int]:
        return self._core | ancestors(self.model.parents, {v for probe in probes for v in probe})

    def _parents_of(self, probe: Scope) -> frozenset[int]:
        """For a probe of several variables, those variables, which it links as parents are."""
        return frozenset(self.model.parents[probe[0]] if len(probe) == 1 else probe)

    def _plan(self, probes: list[Scope], needed: Iterable[int]) -> _Group:
        scopes, tables = self._observed.factors(sorted(needed))
        forest = plan_forest(self.model.sizes, scopes, probes, self.model.hypertree)
        return _Group(probes, tables, forest)

    def _split(self, probes: list[Scope], budget: float) -> list[_Group] | None:
        """A group for each of the lowest probes and those above it, if that comes cheaper."""
        shares = self._shares(probes, budget)
        groups, spent, planning = [], 0.0, 0.0
        for share, needed in shares:
            groups.append(group := self._plan(share, needed))
            spent += group.cost - group.spared
            planning += PLANNING_WORK * len(needed)
            # Only planning is lost by going on, so a split may run over until that counts.
            due = 0.2 + 0.8 * len(groups) / len(shares) if planning > 0.05 * budget else 1
            if spent >= budget * due:
                return None
        return groups

    def _shares(self, probes: list[Scope], budget: float) -> list[tuple[list[Scope], set[int]]]:
        """Probes with the variables that they need; nothing if that cannot meet the budget."""
        depth = {
            variable: index for index, variable in enumerate(parents_first(self.model.parents))
        }
        waiting, shares = set(probes), []
        # Variables with the same parents widen a forest no more than one of them does.
        siblings = defaultdict(list)
        for probe in probes:
            siblings[self._parents_of(probe)].append(probe)
        # A share of nearly everything is worth trying only if the whole does not fit.
        largest = len(self._observed.variables) * (0.9 if budget < math.inf else 1)
        most = min(budget, _MOST_SPLITTING) / PLANNING_WORK
        for probe in sorted(probes, key=lambda p: (len(p), max(map(depth.__getitem__, p))))[::-1]:
            if probe in waiting:
                needed = self._needed(waiting.intersection(siblings[self._parents_of(probe)]))
                most -= len(needed)
                if most < 0 or len(needed) > largest:
                    return []
                free = self._observed.free
                covered = {
                    probe,
                    *((v,) for v in needed),
                    *(free(self.model.families[v]) for v in needed),
                }
                shares.append((sorted(covered & waiting), needed))
                waiting -= covered
        return shares if len(shares) > 1 else []


def _propagate(group: _Group) -> tuple[float, list[Floats]]:
    forest, layout = group.forest, lay_out(group.forest)
    probes = slice(forest.tables, forest.tables + forest.probes)
    sizes = forest.cells[probes]
    numbers = flattened([*group.tables, np.ones(sum(sizes))])
    for logs in (False, True):
        propagation = Propagation(forest, layout, logs=logs)
        propagation.load(0, numbers)
        propagation.wanted[probes] = True
        propagation.collect()
        if propagation.reliable()[0]:
            propagation.distribute()
            posterior = propagation.posterior(propagation.cells(probes.start, probes.stop))[:, 0]
            return float(propagation.log_totals()[0]), pieces(normalised(posterior, sizes), sizes)
    return -math.inf, []
