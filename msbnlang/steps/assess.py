"""`assess`: how likely a failure is, what drives it, and what to fix first."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated

from msbnlang.model.network import Network
from msbnlang.model.results.assessment import Assessment
from msbnlang.reliability.wording import summary
from msbnlang.settings.evidence import ObservationMap
from msbnlang.settings.failure import AnyOf, Bootstrap, Failure, Seed, check_failure
from msbnlang.settings.kinds import Integer, Text
from msbnlang.settings.references import NetworkReference
from msbnlang.settings.step import Setting, step


@step(result="assess", summary=summary, check=check_failure)
def assess(
    network: Annotated[Network, Setting(NetworkReference(needs_tables=True), "the model")],
    failure: Failure,
    given: Annotated[
        Mapping[str, str] | None, Setting(ObservationMap("network"), "what has been seen")
    ] = None,
    per: Annotated[
        str | None, Setting(Text(), 'what a probability is per, such as "day" (default: inferred)')
    ] = None,
    cut_sets: Annotated[
        int, Setting(Integer(0, 100_000), "how many of a fault tree's likeliest cut sets to list")
    ] = 10,
    bootstrap: Bootstrap = None,
    seed: Seed = 0,
    any_of: AnyOf = False,
) -> Assessment:
    """A failure's probability, its drivers ranked, and what fixing each would buy."""
    from msbnlang.reliability.assessing import assess_failure

    return assess_failure(network, failure, given or {}, per, cut_sets, bootstrap, seed, any_of)
