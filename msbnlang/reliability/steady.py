"""A failure in a dynamic network: the part that bears on it, its episodes, and causes' delays."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from msbnlang.inference.dynamic.long_run import long_run
from msbnlang.inference.dynamic.transition import carried, earlier_copies, sources, with_copies
from msbnlang.inference.numbered import ancestral
from msbnlang.inference.solvers import States, solver_for
from msbnlang.model.graphs.walks import ancestors
from msbnlang.model.network import Network, Node
from msbnlang.model.results.assessment import Episodes


def bearing_on(network: Network, names: Iterable[str]) -> Network:
    """These variables and all that leads to them, in this step or through earlier ones."""
    if not earlier_copies(network):
        return ancestral(network, names)
    network = with_copies(network)
    kept = ancestors(sources(network, ()), names)
    # A start that was stated in terms of other variables goes with them.
    nodes = {
        name: Node(node.variable) if name in kept and not kept.issuperset(node.parents) else node
        for name, node in network.nodes.items()
    }
    return ancestral(replace(network, nodes=nodes), kept)


def with_memory(network: Network) -> set[str]:
    """The variables that change the long-run state if they are held: those that the past shows."""
    network = with_copies(network)
    copies = [copy.name for copy in earlier_copies(network)]
    known = carried(network) if copies else ()
    return ancestors(sources(network, known), copies).difference(known, copies)


def episodes(network: Network, failure: States) -> Episodes:
    before = {network.variables[name].earlier(1): state for name, state in failure.items()}
    both = {**failure, **{copy.name: state for copy, state in before.items()}}
    solver = solver_for(long_run(bearing_on(with_copies(network, before), both)))
    now, lasting = solver.log_evidence(failure), solver.log_evidence(both)
    ending = max(-math.expm1(lasting - now), 0.0)
    return Episodes(math.exp(now) * ending, 1 / ending if ending else math.inf)


def delays(network: Network, failure: Collection[str]) -> Mapping[str, tuple[int, ...]]:
    """For each cause and each arc from it, the fewest steps in which it reaches the failure."""
    import networkx as nx

    variables = network.variables
    graph: nx.MultiDiGraph[str] = nx.MultiDiGraph()
    graph.add_nodes_from(failure)
    for parent, child in network.arcs:
        if not variables[child].lag and variables[parent].plain_name != child:
            graph.add_edge(child, variables[parent].plain_name, weight=variables[parent].lag)
    least = nx.multi_source_dijkstra_path_length(graph, set(failure))
    found: dict[str, set[int]] = {name: set() for name in least}
    for effect, cause, arc in graph.edges(least, data=True):
        # An arc to what comes before the cause only leads round a loop.
        if least[effect] <= least[cause]:
            found[cause].add(least[effect] + arc["weight"])
    return {name: tuple(sorted(lags)) for name, lags in found.items()}
