"""`compare`: how far a network is from a reference."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated

from msbnlang.diagnostics import InputError, counted
from msbnlang.model.network import Network
from msbnlang.model.results.comparison import Comparison, changes, shd
from msbnlang.settings.references import NetworkReference
from msbnlang.settings.step import Setting, step


def _summary(gap: Comparison) -> Iterator[str]:
    edits = f"{len(gap.deleted):,} deleted, {len(gap.reversed):,} reversed"
    yield f"{counted(len(gap.added), 'arc')} added, {edits}; SHD {gap.shd:,}"
    yield f"no KL: {gap.no_kl_because}" if gap.kl is None else f"KL {gap.kl:.4g} nats"


@step(result="compare", summary=_summary)
def compare(
    network: Annotated[Network, Setting(NetworkReference(), "the network to judge")],
    reference: Annotated[Network, Setting(NetworkReference(), "the network taken as right")],
) -> Comparison:
    """The arcs that differ, the SHD between equivalence classes, and the exact KL divergence."""
    from msbnlang.inference.divergence import kl_divergence

    try:
        kl, reason = kl_divergence(reference, network), None
    except InputError as error:
        kl, reason = None, error.diagnostics[0].message
    edits = changes(network, reference)
    return Comparison(
        edits.added, edits.deleted, edits.reversed, shd(network, reference), kl, reason
    )
