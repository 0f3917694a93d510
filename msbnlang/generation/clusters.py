"""A junction tree of a whole network, in the form that is easiest to cut into subnets."""

from __future__ import annotations

from dataclasses import dataclass, field

from msbnlang.diagnostics import refuse
from msbnlang.inference.junction.elimination import HOPELESS_CELLS, elimination_order
from msbnlang.model.network import Network

_WIDEST = 200
"""Triangulating takes the cube of a cluster's size, and no interface this wide is of use."""


@dataclass(eq=False)
class Cluster:
    separator: set[str]
    """What it shares with the cluster above."""
    own: list[str]
    """Its other variables. None for a cluster that only bundles two branches."""
    below: list[Cluster] = field(default_factory=list)


def junction_tree(network: Network) -> Cluster:
    """The root. A hub's branches are joined two at a time, so that they can be cut in bundles."""
    groups, order = _triangulate(network)
    turn = {group: position for position, group in enumerate(order)}
    cluster_of: dict[int, Cluster] = {}
    newest: dict[Cluster, int] = {}
    roots: list[Cluster] = []
    for group, near in reversed(order.items()):
        host = min(near, key=turn.__getitem__, default=None)
        if host is not None and newest[cluster_of[host]] == host and len(near) > len(order[host]):
            cluster = cluster_of[host]
        else:
            cluster = Cluster({name for other in near for name in groups[other]}, [])
            (roots if host is None else cluster_of[host].below).append(cluster)
        cluster.own += groups[group]
        cluster_of[group], newest[cluster] = cluster, group
    roots[0].below += roots[1:]
    for cluster in newest:
        _bundle_branches(cluster)
    return roots[0]


def _triangulate(network: Network) -> tuple[list[list[str]], dict[int, set[int]]]:
    """Variables that are in just the same families go as one, which makes a wide gate cheap."""
    families_of: dict[str, list[str]] = {name: [] for name in sorted(network.nodes)}
    for child in families_of:
        parents = network.parents[child]
        for member in (child, *parents) if parents else ():
            families_of[member].append(child)
    alike: dict[tuple[str, ...], list[str]] = {}
    for name, families in families_of.items():
        alike.setdefault(tuple(families or [name]), []).append(name)
    scopes: dict[str, list[int]] = {}
    for group, shared_families in enumerate(alike):
        for family in shared_families:
            scopes.setdefault(family, []).append(group)
    groups = list(alike.values())
    sizes, weights = [HOPELESS_CELLS ** (1 / _WIDEST)] * len(groups), list(map(len, groups))
    is_narrow = max(map(len, scopes.values())) <= _WIDEST + 1
    if is_narrow and (order := elimination_order(list(scopes.values()), sizes, weights)):
        return groups, order
    message = f"this network is too densely linked: a cluster has over {_WIDEST} variables"
    raise refuse(message, "leave it flat, or write its subnets yourself")


def _bundle_branches(cluster: Cluster) -> None:
    # Like separators go together, the small ones first, which keeps a bundle's own small.
    branches = sorted(cluster.below, key=lambda b: (len(b.separator), sorted(b.separator)))
    bundles = branches[:1]
    for branch in branches[1:]:
        separator = bundles[-1].separator | branch.separator
        # A bundle that shared the whole cluster could be cut off, leaving a subnet inside another.
        if len(separator) < len(cluster.separator) + len(cluster.own):
            bundles[-1] = Cluster(separator, [], [bundles[-1], branch])
        else:
            bundles.append(branch)
    cluster.below = bundles
