"""Every marginal of a network as a plain list of sums of products, for a program with no engine.

The first steps are variable elimination, in the engine's order, and end in the probability of the
evidence. The rest are its derivatives, which give the marginals (Darwiche, "A differential approach
to inference in Bayesian networks", 2003).
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from msbnlang.inference.junction.forest import plan_forest
from msbnlang.inference.numbered import SubnetTree
from msbnlang.model.network import Network


class Contraction(NamedTuple):
    """A factor is the product of two others, summed over the variables that it lacks."""

    result: int
    first: int
    second: int


@dataclass(frozen=True)
class ContractionPlan:
    """With n variables, factor i is the table of variable i, n + i its evidence, and 2n is 1."""

    sizes: list[int]
    scopes: list[tuple[int, ...]]
    """Each factor's variables, the last varying fastest."""
    forward: list[Contraction]
    """The last result is the probability of the evidence."""
    backward: list[Contraction]
    gradients: list[int]
    """For each variable, the factor that gives its marginal when multiplied by its evidence."""

    @property
    def work(self) -> int:
        """In multiplications."""
        joined = ({v for factor in step for v in self.scopes[factor]} for step in self.forward)
        return 3 * sum(math.prod(self.sizes[v] for v in scope) for scope in joined)


def plan_of(network: Network) -> ContractionPlan | None:
    """For a network of tables alone. None if it is far too wide."""
    numbers = {name: number for number, name in enumerate(network.nodes)}
    sizes = [len(variable.states) for variable in network.variables.values()]
    scopes = [tuple(numbers[m] for m in (*above, n)) for n, above in network.parents.items()]
    forest = plan_forest(sizes, scopes, [], SubnetTree.flat(len(sizes)), stepwise=True)
    if forest.work == math.inf:
        return None
    order = [variable for summed in forest.summed for variable in summed]
    scopes += [(number,) for number in numbers.values()] + [()]
    unit, turn = len(scopes) - 1, {variable: turn for turn, variable in enumerate(order)}

    def contract(steps: list[Contraction], scope: Iterable[int], first: int, second: int) -> int:
        scopes.append(tuple(scope))
        steps.append(Contraction(len(scopes) - 1, first, second))
        return steps[-1].result

    # The last bucket takes the factors that have no variable left.
    buckets: list[list[int]] = [[] for _ in order] + [[unit]]

    def file(factor: int) -> None:
        buckets[min((turn[v] for v in scopes[factor]), default=-1)].append(factor)

    for factor in range(unit):
        file(factor)
    forward: list[Contraction] = []
    for variable, bucket in zip([*order, None], buckets, strict=True):
        product, *others = sorted(bucket, key=lambda factor: len(scopes[factor]))
        others = others or [unit]
        for factor in others:
            summed = [variable] if factor == others[-1] else []
            scope = sorted({*scopes[product], *scopes[factor]}.difference(summed))
            product = contract(forward, scope, product, factor)
        if variable is not None:
            file(product)

    backward: list[Contraction] = []
    gradients = {forward[-1].result: unit}
    for result, first, second in reversed(forward):
        for factor, other in ((first, second), (second, first)):
            if factor >= len(sizes) and factor != unit:
                gradients[factor] = contract(backward, scopes[factor], gradients[result], other)
    return ContractionPlan(
        sizes, scopes, forward, backward, [gradients[f] for f in range(len(sizes), unit)]
    )
