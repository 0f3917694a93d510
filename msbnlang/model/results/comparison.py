"""How one network differs from another, in structure and in distribution."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

from msbnlang.model.graphs.walks import Parents, parents_first
from msbnlang.model.network import Network
from msbnlang.model.results.learning import Changes
from msbnlang.model.variable import Arc


@dataclass(frozen=True)
class Comparison:
    kind: ClassVar[str] = "compare"

    added: tuple[Arc, ...]
    deleted: tuple[Arc, ...]
    reversed: tuple[Arc, ...]
    """As they point in the network, not in the reference."""
    shd: int
    kl: float | None
    """In nats, from the reference to the network."""
    no_kl_because: str | None = None

    def document(self) -> dict[str, Any]:
        return {
            "added": [list(arc) for arc in self.added],
            "deleted": [list(arc) for arc in self.deleted],
            "reversed": [list(arc) for arc in self.reversed],
            "shd": self.shd,
            "kl": self.kl,
            **({"no_kl_because": self.no_kl_because} if self.kl is None else {}),
        }


def changes(network: Network, reference: Network) -> Changes:
    """The edits that turn the reference's arcs into the network's."""
    ours, theirs = set(network.arcs), set(reference.arcs)
    return Changes(
        added=tuple(sorted(arc for arc in ours - theirs if arc[::-1] not in theirs)),
        deleted=tuple(sorted(arc for arc in theirs - ours if arc[::-1] not in ours)),
        reversed=tuple(sorted(arc for arc in ours if arc[::-1] in theirs)),
    )


def compelled_arcs(parents: Parents) -> set[Arc]:
    """The arcs that every equivalent graph shares: the directed part of the CPDAG.

    Chickering, "A transformational characterization of equivalent Bayesian network
    structures" (1995).
    """
    position = {name: index for index, name in enumerate(parents_first(parents))}
    compelled: dict[str, set[str]] = {}
    for child in position:
        compelled[child] = own = set(parents.get(child, ()))
        if own:
            last = max(own, key=position.__getitem__)
            if compelled[last] <= own <= {last, *parents.get(last, ())}:
                compelled[child] = compelled[last]
    return {(parent, child) for child, fixed in compelled.items() for parent in fixed}


def shd(first: Network | Parents, second: Network | Parents) -> int:
    """Structural Hamming distance: the pairs of variables that the two CPDAGs join differently."""
    return len({pair for pair, _ in _edges(first) ^ _edges(second)})


def _edges(graph: Network | Parents) -> set[tuple[frozenset[str], str | None]]:
    """Each joined pair of the CPDAG, with the head of its arrow if it has one."""
    parents = graph.parents if isinstance(graph, Network) else graph
    compelled = compelled_arcs(parents)
    return {
        (frozenset((parent, child)), child if (parent, child) in compelled else None)
        for child in parents
        for parent in parents[child]
    }
