"""An assessment as a run prints it, with no more digits than it justifies."""

from __future__ import annotations

import math
from collections.abc import Iterator

from msbnlang.model.results.assessment import Assessment, Driver
from msbnlang.model.text.chances import percent, percent_range
from msbnlang.model.text.phrases import assignments, some, wrapped

_MOST_LINES = 5


def summary(result: Assessment) -> Iterator[str]:
    """The leading drivers, what else was found, and last the answer."""
    digits = min(result.digits, 3)
    leading = [driver for driver in result.leading_drivers(_MOST_LINES) if _may_matter(driver)]
    width = max((len(driver.label) for driver in leading), default=0)
    judged = any(driver.evidence != "assumed" for driver in leading) or result.digits <= 2
    if leading:
        yield "share of the failures that would go away with each driver:"
    for driver in leading:
        evidence = f"{driver.evidence:<9}  " * judged
        share = percent(driver.fussell_vesely, digits)
        yield f"  {driver.label:<{width}}  {share:>5}  {evidence}{_doubt(driver)}".rstrip()
    if (scenario := result.explanation) and scenario.is_telling:
        unusual = assignments({name: scenario.states[name] for name in scenario.unusual})
        story = unusual or "with everything in the model as usual"
        share = percent(scenario.probability, digits)
        yield f"likeliest way to fail ({share} of failures): {story}"
    if cut_sets := result.cut_sets:
        yield f"minimal cut sets: {_count(cut_sets.count)}"
        for cut_set in cut_sets.most_probable[:3]:
            yield f"  {percent(cut_set.probability, result.digits)}  {{{some(cut_set.events)}}}"
    if result.inspections:
        best = result.inspections[0]
        share = percent(best.share, digits)
        yield f"inspect next: {best.variable}, which would settle {share} of the uncertainty"
    yield from result.notes
    if directions := result.open_directions:
        yield "if the unsettled arcs point as drawn, add to `constraints`:"
        yield f"  {directions.tiers}"
    yield from wrapped(result.conclusion)


def _may_matter(driver: Driver) -> bool:
    return driver.birnbaum > 0 or driver.direction_range is not None


def _doubt(driver: Driver) -> str:
    if driver.direction_range:
        return f"({percent_range(driver.direction_range)}, depending on unsettled arcs)"
    if not (driver.rank_interval and driver.spread):
        return ""
    best, worst = driver.rank_interval
    return f"({percent_range(driver.spread)}; rank {best}{f' to {worst}' * (worst > best)})"


def _count(number: int) -> str:
    return f"{number:,}" if number < 10**30 else f"about 10^{math.log10(number):.0f}"
