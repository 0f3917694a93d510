"""A learned or fitted network's account, in the few lines that a run prints."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from msbnlang.diagnostics import counted, listing
from msbnlang.model.network import Network
from msbnlang.model.results.learning import ArcAccount, Learning

_FEW_ROWS = 5
_MOST_NAMED = 4
_WEAK = 0.5
_OBSTACLES = {
    "subnets": "the subnets rule",
    "constraints": "the constraints rule",
    "parent limit": "`max_parents` rules",
    "order": "K2's order rules",
}


def summary(network: Network) -> Iterator[str]:
    learning = network.learning
    assert learning
    size = f"{counted(len(network.nodes), 'variable')}, {counted(len(network.arcs), 'arc')}"
    scores = f"BIC {learning.bic:,.1f}" + f", ExBIC {learning.exbic:,.1f}" * bool(learning.experts)
    yield f"{size}, from {counted(learning.rows, 'row')}; {scores}"
    if changes := learning.changes:
        added, deleted, turned = len(changes.added), len(changes.deleted), len(changes.reversed)
        yield f"arcs against the start: {added} added, {deleted} deleted, {turned} reversed"
    yield from learning.notes
    # How the variables of a register go together is not what anybody asked.
    carried = network.timeline.carried if network.timeline else ()
    yield from _experts(learning)
    yield from _doubts(learning, carried)
    yield from _tables(network, learning, carried)


def _experts(learning: Learning) -> Iterator[str]:
    for expert in learning.experts:
        proposed = [arc for arc in learning.arcs if expert.name in arc.experts_for]
        kept = f"{sum(arc.learned for arc in proposed)} of {counted(len(proposed), 'arc')} kept"
        yield f"expert `{expert.name}`: {kept}, about {expert.reliability:.0%} reliable"


def _doubts(learning: Learning, carried: Sequence[str]) -> Iterator[str]:
    learned = [arc for arc in learning.arcs if arc.learned and arc.child not in carried]
    if unsettled := [arc for arc in learned if not arc.direction_settled]:
        yield f"nothing settles the direction of {_arcs(unsettled)}"
    if weak := [arc for arc in learned if arc.strength is not None and arc.strength < _WEAK]:
        yield f"fewer than half of {counted(learning.bootstrap, 'replicate')} have {_arcs(weak)}"
    for obstacle, rules in _OBSTACLES.items():
        wanted = [
            arc for arc in learning.arcs if arc.ruled_out_by == obstacle and arc.data_score > 0
        ]
        if wanted:
            strongest = sorted(wanted, key=lambda arc: -arc.data_score)
            yield f"the data wants {_arcs(strongest)}, which {rules} out"


def _tables(network: Network, learning: Learning, carried: Sequence[str]) -> Iterator[str]:
    thin = {
        name: int((node.support < _FEW_ROWS).sum())
        for name, node in network.nodes.items()
        if name not in carried and node.support is not None and node.support.min() < _FEW_ROWS
    }
    if thin:
        rows, names = counted(sum(thin.values()), "table row"), listing(thin, _MOST_NAMED)
        yield f"fewer than {_FEW_ROWS} records stand behind {rows}, in {names}"
    if learning.prior_tables:
        worth = f"{learning.prior_rows:g} records a row"
        yield f"written tables count as {worth}: {listing(learning.prior_tables, _MOST_NAMED)}"
    if learning.replaced_tables:
        names = listing(learning.replaced_tables, _MOST_NAMED)
        yield f"written tables set aside, as the parents changed: {names}"
    if not learning.exact:
        yield "rows with too many holes for exact inference were completed by sampling"


def _arcs(arcs: Sequence[ArcAccount]) -> str:
    return listing((f"{arc.parent} -> {arc.child}" for arc in arcs), _MOST_NAMED)
