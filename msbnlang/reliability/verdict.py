"""The answer in plain words: the risk, its main driver, how sure that is, and caveats."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from msbnlang.diagnostics import counted
from msbnlang.model.network import Network
from msbnlang.model.results.assessment import Assessment, Driver, Verdict
from msbnlang.model.results.findings import Findings
from msbnlang.model.text.chances import percent, percent_range, significant
from msbnlang.model.text.phrases import assignments, some, step_name, times
from msbnlang.model.uncertainty.intervals import ENOUGH
from msbnlang.model.uncertainty.replicates import rests_on_records
from msbnlang.reliability.evidence import findings_on, proxies_of
from msbnlang.reliability.holes import Holes, holes_of

_FIRM = 0.95
_MOST_SUSPECTS = 3
_MANY_HOLES = 0.15
"""From this share on, holes that depend on the hidden value could make a cause out of nothing."""


def verdict(result: Assessment, network: Network) -> Verdict:
    findings, main = findings_on(network, result.failure), result.main()
    caveats = [
        *_directions(result),
        *_holes(list(holes_of(network, result.failure)), main),
        *(_context(findings, network) if findings else ()),
    ]
    if not result.probability:
        cause, certainty = "The model rules it out, so nothing drives it.", ""
    elif main:
        cause, certainty = _cause(main, result, network), _certainty(main, result, network)
    elif rests_on_records(network):
        cause, certainty = _no_cause(result, network), _reach(findings)
    else:
        cause, certainty = "The model as written gives it no cause that is still unobserved.", ""
    return Verdict(_risk(result, network), cause, certainty, tuple(caveats))


def conclusion(parts: Verdict) -> str:
    return " ".join(filter(None, [parts.risk, parts.cause, parts.certainty, *parts.caveats]))


def _risk(result: Assessment, network: Network) -> str:
    opening = f"Given {assignments(result.given)}, the" if result.given else "The"
    kind = "long-run probability" if result.episodes else "probability"
    text = f"{opening} {kind} of {'any of ' * result.any_of}{assignments(result.failure)} is "
    text += f"{percent(result.probability, result.digits)} per {result.per}"
    if result.interval and result.uncertainty:
        level = result.uncertainty.level
        mean, digits = result.uncertainty.mean, min(result.digits, 3)
        text += (
            " (" if mean is None else f" (over the uncertain rates: mean {percent(mean, digits)}, "
        )
        text += f"{level:.0%} interval {percent_range(result.interval, digits)})"
    if (episodes := result.episodes) and result.probability and not result.given:
        if math.isinf(episodes.duration):
            return f"{text}. Once it has begun, it never ends."
        gap, length = (_steps(n, network) for n in (1 / episodes.onset, episodes.duration))
        text += f". It begins about once in {gap}, and lasts {length} on average"
    return f"{text}."


def _steps(count: float, network: Network) -> str:
    number, step = f"{significant(count, 2):,.10g}", step_name(network)
    if " " in step:
        return f"{number} {'step' if number == '1' else 'steps'} of {step}"
    return f"{number} {step}{'s' * (number != '1')}"


def _named(driver: Driver) -> str:
    if driver.words.startswith(f"{driver.variable} ") and any(map(str.isdigit, driver.state)):
        return driver.words
    is_news = driver.words and driver.label not in driver.words
    return f"{driver.label} ({driver.words})" if is_news else driver.words or driver.label


def _cause(main: Driver, result: Assessment, network: Network) -> str:
    share = percent(main.fussell_vesely, min(result.digits, 3))
    if spread := main.spread:
        share = f"about {share} ({percent_range(spread)})"
    tied = [
        driver.label
        for driver in result.leading_drivers(len(result.drivers))
        if (driver.fussell_vesely, driver.evidence) == (main.fussell_vesely, main.evidence)
    ]
    if len(tied) > 1:
        return f"The main drivers are {some(tied)}: without any one, {share} of failures go away."
    text = f"The main driver is {_named(main)}: without it, {share} of failures go away."
    if any(main.lags):
        first = f"{main.lags[0]} to " * (len(main.lags) > 1)
        text += f" It acts after {first}{_steps(main.lags[-1], network)}."
    return text


def _certainty(main: Driver, result: Assessment, network: Network) -> str:
    if not rests_on_records(network):
        return ""
    if main.evidence == "assumed":
        text = "That it is a cause rests on an expert, a constraint or the written model"
        text += ": the records alone do not show it."
    else:
        text = "The records bear it out."
    if main.rank_stability is not None and not result.open_directions:
        rivals = [d for d in result.leading_drivers(5) if d.variable != main.variable]
        can_tell = result.uncertainty and result.uncertainty.replicates >= ENOUGH
        surely_matters = main.intervals["fussell_vesely"][0] > 0
        if (
            surely_matters
            and main.rank_stability >= _FIRM
            and main is result.drivers[0]
            and can_tell
        ):
            text += " Its lead is firm."
        elif rivals and _overlap(main, rivals[0]):
            text += f" {_named(rivals[0])} could matter as much."
    if main.e_value and math.isfinite(main.e_value):
        text += (
            " A common cause that is not in the log could explain it away, if it made both this"
            f" and the failure {times(main.e_value)} as likely."
        )
    elif main.evidence == "shown":
        text += " A common cause that is not in the log could still mislead."
    return text


def _overlap(main: Driver, rival: Driver) -> bool:
    least, most = (main.spread or (0, 0))[0], (rival.spread or (0, rival.fussell_vesely))[1]
    return rival.fussell_vesely > 0 and most >= least


def _no_cause(result: Assessment, network: Network) -> str:
    leaning = [d for d in result.leading_drivers(len(result.drivers)) if d.fussell_vesely > 0]
    if result.open_directions:
        leaning += result.open_directions.possible_drivers
    named = list({driver.variable: _named(driver) for driver in reversed(leaning)}.values())[::-1]
    text = "The records show no main driver" + " beyond what is given" * bool(result.given)
    if not named:
        return f"{text}, and no suspect stands out."
    verb = "suspects are" if len(named) > 1 else "one suspect is"
    return f"{text}. The {verb} {some(named, _MOST_SUSPECTS)}."


def _reach(findings: Findings | None) -> str:
    opening, unlogged = "That is no all-clear", "whatever is not in the log"
    if not findings:
        return f"{opening}: the records may be too few to show a cause, and cannot show {unlogged}."
    size = "even a very strong cause"
    if findings.detectable:
        size = f"a cause that makes the odds up to {times(findings.detectable)} as high"
    return (
        f"{opening}: with {counted(findings.events, 'failure')} on record, {size} "
        f"could have been missed, and so could {unlogged}."
    )


def _directions(result: Assessment) -> Iterator[str]:
    if directions := result.open_directions:
        arcs = some(f"{parent} -> {child}" for parent, child in directions.arcs)
        text = f"Nothing settles the direction of {arcs}, and the advice hangs on it"
        rivals = [d for d in directions.possible_drivers if d.direction_range]
        for rival in rivals[:1]:
            share = percent(rival.spread[1]) if rival.spread else ""
            text += f": turned round, {rival.label} could account for up to {share} of failures"
        yield f"{text}."


def _holes(every: Sequence[Holes], main: Driver | None) -> Iterator[str]:
    hidden = []
    for holes in every:
        if main and holes.variable == main.variable and holes.depend_on_failure:
            yield (
                f"{holes.variable} is blank at {percent(holes.at_failures)} of failures and in "
                f"{percent(holes.otherwise)} of other rows. If its value also decides whether it "
                "is recorded, its effect may be much smaller or larger than this, or none at all."
            )
        elif main and holes.variable == main.variable and holes.overall >= _MANY_HOLES:
            yield (
                f"{holes.variable} is blank in {percent(holes.overall)} of rows, and this holds "
                "only if its value does not decide whether it is recorded."
            )
        elif holes.depend_on_failure and holes.at_failures > max(holes.otherwise, 0.5):
            hidden.append(f"{holes.variable} ({percent(holes.at_failures)})")
    if hidden:
        yield (
            f"The records can neither show nor rule out what is mostly blank at failures: "
            f"{some(hidden)}."
        )


def _context(findings: Findings, network: Network) -> Iterator[str]:
    told = set()
    for effect in findings.context:
        variable = network.variables.get(effect.variable)
        if variable and variable.context not in told and effect.odds_ratio > 1:
            told.add(variable.context)
            where = f"at {effect.variable} " if variable.context == "asset" else "in "
            where += "the period " * (variable.context == "drift")
            yield (
                f"The odds of failure are about {times(effect.odds_ratio)} the average "
                f"{where}{effect.state}, for no recorded reason."
            )
    proxies = proxies_of(network, [findings.variable])
    if refuted := [name for name in proxies if name in findings.proxies]:
        yield (
            f"The assets that fail more differ in {some(refuted)}, but within an asset "
            "the records show no such effect."
        )
    if counts := [name for name in proxies if name not in findings.proxies]:
        yield f"Past failures ({some(counts)}) help to predict, and are not counted as a cause."
    if findings.symptoms:
        verb = "only shows" if len(findings.symptoms) == 1 else "only show"
        yield f"{some(findings.symptoms)} {verb} the failure itself."
