"""The linked junction forest: a junction tree per subnet and a linkage tree per hyperlink.

Subnets are triangulated from the leaves of the hypertree inward, each with its interface to the
next left last. The clusters of that interface are the linkages. They enter the next subnet as
tables of its own, so every moral link and fill-in among shared variables reaches the neighbour
that must respect it, and nothing but linkages crosses a hyperlink.

This module only plans. Tables, probes and messages are all factors, numbered in that order. A
cluster multiplies its inputs, and sums its first few variables out of the product to leave its
message.
"""

from __future__ import annotations

import math
from array import array
from bisect import insort
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain

from msbnlang import limits
from msbnlang.diagnostics import InputError
from msbnlang.inference.junction.elimination import Hopeless, best_order, moral_graph
from msbnlang.inference.numbered import Scope, SubnetTree

_WORTH_PAIRING = 2**14
_PARTNERS = 16
_PAIR_SHARE = 3
"""A product of inputs is worth storing if it is this many times smaller than their cluster."""


class TooWide(InputError):
    """Exact inference would take too much memory or work."""


def within(limit: limits.Limit, amount: float, subject: str, help: str) -> None:
    try:
        limit.enforce(amount, subject, help)
    except InputError as error:
        raise TooWide(*error.diagnostics) from None


class Lists:
    """Lists of numbers, end to end. Objects for each would not stay in the processor's cache."""

    def __init__(self, lists: Sequence[Sequence[int]] = ()) -> None:
        self.starts = array("q", [0, *accumulate(map(len, lists))])
        self.items = array("q", [*chain.from_iterable(lists)])

    def __getitem__(self, index: int) -> Sequence[int]:
        return self.items[self.starts[index] : self.starts[index + 1]]

    def append(self, items: list[int]) -> None:
        self.items.fromlist(items)
        self.starts.append(len(self.items))


@dataclass(eq=False)
class JunctionForest:
    sizes: Sequence[int]
    hypertree: SubnetTree
    tables: int
    probes: int
    """A probe is a factor through which evidence enters and a posterior is read."""
    cells: list[int]
    """By factor. The last factor is the total."""
    variables: Lists
    """By factor: its scope, or for a message all the variables of its cluster."""
    summed: array[int]
    """By factor: how many of those variables, from the first on, are not in its scope."""
    members: Lists = field(default_factory=Lists)
    """By cluster: its message, then its inputs. A cluster follows those whose messages it takes."""
    cluster_work: list[int] = field(default_factory=list)
    subnet_starts: list[int] = field(default_factory=list)
    """The first cluster of each subnet, and at the end the number of clusters."""
    work: float = 0.0
    """The cells that one pass toward the root visits; infinite if they do not fit in memory."""
    needed_cells: int = 0

    @property
    def clusters(self) -> int:
        return len(self.cluster_work)

    def scope(self, factor: int) -> Sequence[int]:
        return self.variables[factor][self.summed[factor] :]

    def require_room(self) -> None:
        help = (
            "ask for fewer `targets`, observe more variables, or set `samples = 100000` "
            "for an estimate with its standard error"
        )
        subject = "the network is too wide for exact inference: what it must store"
        within(limits.INFERENCE_CELLS, self.needed_cells, subject, help)


def plan_forest(
    sizes: Sequence[int],
    tables: Sequence[Scope],
    probes: Sequence[Scope],
    hypertree: SubnetTree,
    runs: int = 1,
    stepwise: bool = False,
) -> JunctionForest:
    """Plan for about `runs` propagations. If `stepwise`, no cluster sums out two variables.

    Subnets that do not fit in memory, or that a probe straddles, are merged into one.
    """
    forest = _Planner(sizes, tables, probes, hypertree, runs, stepwise).plan()
    if forest.work == math.inf and hypertree.above:
        return plan_forest(sizes, tables, probes, SubnetTree.flat(len(sizes)), runs, stepwise)
    return forest


class _Planner:
    def __init__(
        self,
        sizes: Sequence[int],
        tables: Sequence[Scope],
        probes: Sequence[Scope],
        hypertree: SubnetTree,
        runs: int,
        stepwise: bool,
    ) -> None:
        self.sizes, self.runs, self.stepwise = sizes, runs, stepwise
        self.scopes: list[Sequence[int]] = [*tables, *probes]
        """By factor, until its cluster is planned."""
        cells = [math.prod(map(sizes.__getitem__, scope)) for scope in self.scopes]
        variables, summed = Lists(self.scopes), array("q", [0]) * len(cells)
        self.forest = JunctionForest(
            sizes, hypertree, len(tables), len(probes), cells, variables, summed
        )
        self.own_probes = array("q", [0]) * len(sizes)
        """By variable, the probe of it alone, or 0."""

    def plan(self) -> JunctionForest:
        forest = self.forest
        above, held = forest.hypertree.above, self._factors_by_subnet()
        try:
            for subnet, neighbour in enumerate(above):
                held[neighbour] += self._junction_tree(subnet, held[subnet])
            remains = self._junction_tree(len(above), held[-1])
        except Hopeless as hopeless:
            forest.work, forest.needed_cells = math.inf, hopeless.cells
            return forest
        straddles = any(self.scopes[factor] for factor in remains)
        self._add_cluster([], remains)
        forest.subnet_starts.append(forest.clusters)
        forest.needed_cells = 2 * sum(forest.cells)
        usable = forest.needed_cells <= limits.INFERENCE_CELLS.most and not straddles
        forest.work = sum(forest.cluster_work) if usable else math.inf
        return forest

    def _factors_by_subnet(self) -> list[list[int]]:
        """Each goes to the first subnet that sums out one of its variables."""
        forest, scopes = self.forest, self.scopes
        placed = list(range(forest.tables))
        for probe, scope in enumerate(scopes[forest.tables :], forest.tables):
            if len(scope) == 1:
                self.own_probes[scope[0]] = probe
            else:
                placed.append(probe)
        names, above, home = forest.hypertree
        if not above:
            return [placed]
        held: list[list[int]] = [[] for _ in names]
        for factor in placed:
            held[min(map(home.__getitem__, scopes[factor])) if scopes[factor] else -1].append(
                factor
            )
        return held

    def _junction_tree(self, subnet: int, factors: list[int]) -> list[int]:
        """Add a subnet's clusters. Returns the factors that cross its hyperlink."""
        forest, scopes = self.forest, self.scopes
        forest.subnet_starts.append(forest.clusters)
        home, first_message = forest.hypertree.home, len(scopes)
        graph = moral_graph(map(scopes.__getitem__, factors))
        interface = {variable for variable in graph if home[variable] != subnet}
        order = best_order(graph, self.sizes, interface, self.runs)
        ranks = {variable: position for position, variable in enumerate(order)}
        buckets = self._buckets(factors, ranks, interface)
        linkages = []
        for (variable, near), inputs in zip(order.items(), buckets, strict=False):
            if not inputs:
                continue
            rest = sorted(near, key=ranks.__getitem__)
            if variable in interface:
                linkages.append(self._product([variable, *rest], inputs))
                continue
            message = inputs[0]
            # The cluster that sends the only input can sum this variable out as well.
            if len(inputs) > 1 or message < first_message or self.stepwise:
                message = self._add_cluster([variable, *rest], inputs)
            scopes[message] = rest
            forest.summed[message] += 1
            forest.cells[message] //= self.sizes[variable]
            buckets[ranks[rest[0]] if rest else -1].append(message)
        return [*linkages, self._product([], buckets[-1])] if buckets[-1] else linkages

    def _buckets(
        self, factors: list[int], ranks: Mapping[int, int], interface: set[int]
    ) -> list[list[int]]:
        """The factors by the rank of their first variable, and last those that have none.

        A probe of one variable goes wherever the smallest factor with that variable goes.
        """
        buckets: list[list[int]] = [[] for _ in range(len(ranks) + 1)]
        beside = {}
        for factor in sorted(factors, key=self.forest.cells.__getitem__, reverse=True):
            scope = self.scopes[factor]
            bucket = buckets[min(map(ranks.__getitem__, scope)) if scope else -1]
            bucket.append(factor)
            for variable in scope:
                beside[variable] = bucket
        for variable, bucket in beside.items():
            if (probe := self.own_probes[variable]) and variable not in interface:
                bucket.append(probe)
        return buckets

    def _product(self, variables: list[int], inputs: list[int]) -> int:
        if len(inputs) == 1 and len(self.scopes[inputs[0]]) == len(variables):
            return inputs[0]
        return self._add_cluster(variables, inputs)

    def _add_cluster(self, variables: list[int], inputs: list[int]) -> int:
        """Its message, with nothing summed out so far."""
        forest, scopes = self.forest, self.scopes
        cells = math.prod(map(self.sizes.__getitem__, variables))
        if len(inputs) > 2 and cells * self.runs >= _WORTH_PAIRING:
            inputs = self._paired(variables, cells, inputs)
        for factor in inputs:
            scopes[factor] = ()
        message = len(scopes)
        scopes.append(variables)
        forest.cells.append(cells)
        forest.variables.append(variables)
        forest.summed.append(0)
        forest.members.append([message, *inputs])
        forest.cluster_work.append(cells * (len(inputs) + 1))
        return message

    def _paired(self, variables: list[int], cells: int, inputs: list[int]) -> list[int]:
        """Multiply small inputs with each other first: each one costs a pass over the cluster."""
        scopes, size = self.scopes, self.sizes.__getitem__

        def largest_first(factor: int) -> int:
            return -self.forest.cells[factor]

        waiting = sorted(inputs, key=largest_first)
        unpaired: list[int] = []
        while len(waiting) > 1:
            group = [waiting.pop()]
            if _PAIR_SHARE * self.forest.cells[group[0]] > cells:
                return unpaired + waiting + group
            union = set(scopes[group[0]])
            while waiting and union.issuperset(scopes[waiting[-1]]):
                group.append(waiting.pop())
            if len(group) == 1:
                unions = [union.union(scopes[other]) for other in waiting[-_PARTNERS:]]
                union_cells = [math.prod(map(size, union)) for union in unions]
                best = union_cells.index(min(union_cells))
                if _PAIR_SHARE * union_cells[best] > cells:
                    unpaired += group
                    continue
                union = unions[best]
                group.append(waiting.pop(best - len(unions)))
            kept = [variable for variable in variables if variable in union]
            insort(waiting, self._add_cluster(kept, group), key=largest_first)
        return unpaired + waiting
