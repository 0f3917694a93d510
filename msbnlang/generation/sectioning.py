"""Splitting a flat network into subnets, by cutting links of one of its junction trees.

Any such cuts are legal: each family lies in a cluster, and a junction tree has local covering.
So the search is only for small interfaces and even sizes, one cut at a time.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msbnlang.arrays import Flags, Indices
from msbnlang.generation.clusters import Cluster, junction_tree
from msbnlang.model.network import Network, Node
from msbnlang.model.sectioning import Sectioning

_UNEVENNESS_POWER = 2.0
"""A cut whose subnets would be twice as uneven must have a quarter of the interface."""
_FEW_SUBNETS = 16


class _Tree(NamedTuple):
    """Clusters in preorder, so that each branch is a run of indices."""

    clusters: list[Cluster]
    above: list[int]
    branch_end: Indices
    own: Indices
    shared: Indices


def split_network(network: Network, subnets: int) -> Sectioning:
    """This many subnets, or one for each cluster if there are fewer."""
    tree = _preorder(junction_tree(_without_lags(network)))
    subnets = min(subnets, int(np.count_nonzero(tree.own)))
    pending, pieces = [(np.arange(len(tree.clusters)), subnets)], []
    while pending:
        piece, parts = pending.pop()
        if parts == 1:
            pieces.append(piece.tolist())
        else:
            pending += _best_cut(tree, piece, parts)
    return _sectioning(network, tree, sorted(pieces)).with_lags(network.variables)


def _without_lags(network: Network) -> Network:
    """Each variable once, as a subnet holds it at all its lags. The arcs may form cycles."""
    variables = network.variables
    parents: dict[str, dict[str, None]] = {name: {} for name, v in variables.items() if not v.lag}
    for arc in network.arcs:
        parent, child = (variables[end].plain_name for end in arc)
        if parent != child:
            parents[child][parent] = None
    return Network({name: Node(variables[name], tuple(own)) for name, own in parents.items()})


def _preorder(root: Cluster) -> _Tree:
    clusters: list[Cluster] = []
    above, pending = [], [(root, 0)]
    while pending:
        cluster, host = pending.pop()
        pending += [(branch, len(clusters)) for branch in cluster.below]
        clusters.append(cluster)
        above.append(host)
    branch_end = list(range(1, len(clusters) + 1))
    for index in reversed(range(len(clusters))):
        branch_end[above[index]] = max(branch_end[above[index]], branch_end[index])
    own = np.array([len(cluster.own) for cluster in clusters])
    shared = np.array([len(cluster.separator) for cluster in clusters])
    return _Tree(clusters, above, np.array(branch_end), own, shared)


def _best_cut(tree: _Tree, piece: Indices, parts: int) -> list[tuple[Indices, int]]:
    """The two sides of the best link to cut, each with the number of subnets that it is to make."""
    ends = np.searchsorted(piece, tree.branch_end[piece])

    def below(amounts: NDArray[np.integer] | Flags) -> Indices:
        running = np.append(0, np.cumsum(amounts))
        return np.asarray(running[ends] - running[:-1])

    own, clusters = below(tree.own[piece]), below(tree.own[piece] > 0)
    links = np.flatnonzero((clusters > 0) & (clusters < clusters[0]))
    interface = tree.shared[piece[links]]
    lower_size = own[links] + interface
    upper_size = own[0] + tree.shared[piece[0]] - own[links]
    lower_parts = np.clip(
        np.rint(parts * lower_size / (lower_size + upper_size)).astype(np.intp),
        np.maximum(1, parts - (clusters[0] - clusters[links])),
        np.minimum(parts - 1, clusters[links]),
    )
    ratio = (lower_size / lower_parts) / (upper_size / (parts - lower_parts))
    cost = (1 + interface) * np.maximum(ratio, 1 / ratio) ** _UNEVENNESS_POWER
    if parts > _FEW_SUBNETS:
        # Cutting off one subnet at a time would take quadratic time.
        cost *= np.maximum(1, parts / 4 / np.minimum(lower_parts, parts - lower_parts)) ** 2
    best = cost.argmin()
    start, end, taken = links[best], ends[links[best]], int(lower_parts[best])
    return [(piece[start:end], taken), (np.delete(piece, slice(start, end)), parts - taken)]


def _sectioning(network: Network, tree: _Tree, pieces: list[list[int]]) -> Sectioning:
    position = {name: index for index, name in enumerate(network.nodes)}
    subnet_of = {index: f"S{number}" for number, piece in enumerate(pieces, 1) for index in piece}
    subnets = {}
    for piece in pieces:
        members = tree.clusters[piece[0]].separator.union(*(tree.clusters[i].own for i in piece))
        subnets[subnet_of[piece[0]]] = tuple(sorted(members, key=position.__getitem__))
    hyperlinks = tuple((subnet_of[tree.above[top]], subnet_of[top]) for top, *_ in pieces[1:])
    return Sectioning(subnets, hyperlinks)
