"""A network with earlier copies, as one step of a chain.

The copies are the interface between two steps (Murphy, "Dynamic Bayesian networks", 2002, section
3.4): their joint table is all that the past has to say about the future.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from msbnlang.model.graphs.walks import ancestors
from msbnlang.model.network import Network, Node
from msbnlang.model.variable import Variable, lagged_name


def earlier_copies(network: Network) -> list[Variable]:
    """Oldest first."""
    copies = (v for v in network.variables.values() if v.lag and v.of in network.nodes)
    return sorted(copies, key=lambda copy: -copy.lag)


def successor(copy: Variable) -> str:
    """The variable whose state this copy has in the next step."""
    return lagged_name(copy.plain_name, copy.lag - 1)


def with_copies(network: Network, copies: Iterable[Variable] = ()) -> Network:
    """With these copies too, and every copy between one and the present. New ones have no table."""
    added, oldest = dict[str, Node](), dict[str, int]()
    for copy in (*earlier_copies(network), *copies):
        for lag in range(copy.lag, oldest.get(copy.plain_name, 0), -1):
            if (name := lagged_name(copy.plain_name, lag)) not in network.nodes:
                added[name] = Node(copy.earlier(lag - copy.lag))
        oldest[copy.plain_name] = max(copy.lag, oldest.get(copy.plain_name, 0))
    if not added:
        return network
    subnets = {
        subnet: (*members, *(name for name, node in added.items() if node.variable.of in members))
        for subnet, members in network.sectioning.subnets.items()
    }
    sectioning = replace(network.sectioning, subnets=subnets)
    return replace(network, nodes={**network.nodes, **added}, sectioning=sectioning)


def carried(network: Network) -> list[str]:
    """The variables that a step takes as given: the register's, age, counts and the context."""
    named = set(network.timeline.carried if network.timeline else ())
    return [name for name, v in network.variables.items() if name in named or v.context]


def sources(network: Network, known: Iterable[str]) -> Mapping[str, Sequence[str]]:
    """What each variable's state comes from, across steps. The network has no gap in its copies."""
    later = {copy.name: (successor(copy),) for copy in earlier_copies(network)}
    return {**network.parents, **later, **dict.fromkeys(known, ())}


def interface(network: Network, names: Iterable[str], known: Iterable[str]) -> list[Variable]:
    """The copies through which the past bears on these variables."""
    reached = ancestors(sources(network, known), names)
    return [copy for copy in earlier_copies(network) if copy.name in reached]
