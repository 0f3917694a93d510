"""What each cause of a failure rests on: the records, somebody's word, or weak evidence."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from msbnlang.inference.numbered import ancestral
from msbnlang.inference.solvers import States, solver_for
from msbnlang.model.graphs.walks import ancestors
from msbnlang.model.network import Network
from msbnlang.model.results.assessment import Assessment, Driver, Grounds, MainDriver
from msbnlang.model.results.findings import SHOWN, Effect, Findings
from msbnlang.model.results.learning import ArcAccount
from msbnlang.model.text.phrases import in_words
from msbnlang.model.text.spelling import split_lag
from msbnlang.model.variable import Arc
from msbnlang.reliability.importance import Effects, causes
from msbnlang.reliability.steady import delays

_STRONGEST_FIRST: tuple[Grounds, ...] = ("shown", "assumed", "suspected")
_MOST_SUSPECTS = 3
_BISECTIONS = 60


def evidence_of(network: Network, failure: Collection[str]) -> Mapping[str, Grounds]:
    """For each cause under its plain name: that of the weakest arc on its best path."""
    arcs, found = list(_arcs(network)), dict[str, Grounds]()
    parents: dict[str, list[str]] = {name: [] for name in network.nodes}
    proxies = proxies_of(network, failure)
    for level in _STRONGEST_FIRST:
        for (parent, child), evidence, _ in arcs:
            if evidence == level and parent not in proxies:
                parents[child].append(parent)
        found = dict.fromkeys(ancestors(parents, failure), level) | found
    # A common-cause group acts through its events, and is no ancestor itself.
    for group in network.safety.common_causes if network.safety else ():
        for event in filter(found.__contains__, group.events):
            found.setdefault(group.name, found[event])
    return found


def proxies_of(network: Network, failure: Collection[str]) -> list[str]:
    """The parents that stand in for the asset, unless somebody has named them as causes.

    The count of the failure itself is one: the bad assets are those that have failed before.
    """
    if not network.learning:
        return []
    found = {(name, own.variable) for own in network.learning.findings for name in own.proxies}
    found.update(network.timeline.counts.items() if network.timeline else ())
    found = {arc for arc in found if arc[1] in failure}
    arcs = [(arc, stated) for arc, _, stated in _arcs(network) if arc in found] if found else []
    return sorted({arc[0] for arc, _ in arcs} - {arc[0] for arc, stated in arcs if stated})


def false_causes(network: Network, failure: States) -> set[str]:
    """The proxies, and whatever reaches the failure only through them."""
    if not proxies_of(network, failure):
        return set()
    return set(causes(network, failure)).difference(evidence_of(network, failure))


def weakest(grounds: Iterable[Grounds]) -> Grounds:
    return max(grounds, key=_STRONGEST_FIRST.index)


def _arcs(network: Network) -> Iterator[tuple[Arc, Grounds, bool]]:
    """Each with what it rests on, and whether somebody has stated it."""
    accounts = {(a.parent, a.child): a for a in network.learning.arcs} if network.learning else {}
    written = set(network.written_arcs)
    for parent, child in network.arcs:
        if network.variables[child].lag:
            continue
        account = accounts.get((parent, child))
        is_stated = (parent, child) in written or not network.nodes[child].estimated
        is_stated |= bool(account and (account.required or account.expert_score > 0))
        evidence: Grounds = "assumed" if is_stated else "suspected"
        if account and _log_odds(account, len(network.nodes)) >= SHOWN:
            evidence = "shown"
        yield (network.variables[parent].plain_name, child), evidence, is_stated


def _log_odds(account: ArcAccount, candidates: int) -> float:
    """Where the learner weighed no evidence, its score's gain, less the log of the candidates."""
    if account.evidence is None:
        return account.data_score - math.log(candidates)
    return account.evidence


def findings_on(network: Network, failure: States) -> Findings | None:
    every = network.learning.findings if network.learning else ()
    return next((each for each in every if failure.get(each.variable) == each.state), None)


def with_evidence(result: Assessment, network: Network) -> Assessment:
    evidence = evidence_of(network, result.failure)
    is_dynamic = any(variable.lag for variable in network.variables.values())
    lags = delays(network, result.failure) if is_dynamic else {}

    stated = _stated_causes(result, network)

    def judged(driver: Driver) -> Driver:
        name, level = driver.variable, evidence.get(driver.variable, "suspected")
        if driver.direction_range and driver.direction_range[0] <= 0 and name not in stated:
            # Under another direction that fits the records as well, it is no cause at all.
            level = "suspected"
        return replace(
            driver,
            evidence=level,
            words=in_words(network.variables[name], driver.state),
            lags=lags.get(name, ()),
            e_value=_e_value(driver) if level == "shown" else None,
        )

    result = replace(result, drivers=tuple(map(judged, result.drivers)))
    for driver in result.leading_drivers(len(result.drivers)):
        if driver.evidence != "suspected" and driver.fussell_vesely > 0:
            return replace(result, main_driver=MainDriver(driver.variable, driver.state))
    return result


def _stated_causes(result: Assessment, network: Network) -> set[str]:
    """Naming a failure to `learn` implies that its neighbours are causes, if they all can be."""
    possible = result.open_directions.possible_drivers if result.open_directions else ()
    rivals = (network.parents[driver.variable] for driver in possible)
    if not findings_on(network, result.failure) or any(result.failure.keys() & r for r in rivals):
        return set()
    return {parent for name in result.failure for parent in network.parents[name]}


def _e_value(driver: Driver) -> float | None:
    if not driver.if_present > driver.if_absent:
        return None
    ratio = driver.if_present / driver.if_absent if driver.if_absent else math.inf
    return ratio + math.sqrt(ratio * (ratio - 1))


def suspects(result: Assessment, network: Network) -> list[Driver]:
    """The candidates too weak for an arc, each with the effect that it would have if real."""
    findings, found = findings_on(network, result.failure), dict[str, Driver]()
    listed = {*result.given, *proxies_of(network, result.failure)}
    listed |= set(causes(network, result.failure)) - false_causes(network, result.failure)
    for effect in findings.suspects if findings else ():
        name, lag = (
            (effect.variable, 0) if effect.variable in network.nodes else split_lag(effect.variable)
        )
        if name in network.nodes and len(found) < _MOST_SUSPECTS:
            variable = network.variables[name]
            name, lag = variable.plain_name, lag or variable.lag
            if name not in listed | found.keys() and (
                driver := _suspect(effect, name, result, network)
            ):
                found[name] = replace(driver, lags=(lag,) * bool(lag))
    return list(found.values())


def _suspect(effect: Effect, name: str, result: Assessment, network: Network) -> Driver | None:
    variable = network.variables[name]
    usual = solver_for(ancestral(network, [name])).marginals([name], {})
    present = np.equal(variable.states, effect.state)
    after = _with_and_without(effect, float(usual[name] @ present), result.probability)
    effects = Effects(network, result.probability, usual, {name: np.where(present, *after)})
    driver = effects.driver(name, effect.state)
    if not driver or driver.birnbaum <= 0:
        return None
    return replace(driver, evidence="suspected", words=in_words(variable, effect.state))


def _with_and_without(effect: Effect, prevalence: float, probability: float) -> tuple[float, float]:
    """The two risks that have this odds ratio, and average to `probability`."""
    low, high = 0.0, 1.0
    for _ in range(_BISECTIONS):
        absent = (low + high) / 2
        present = effect.odds_ratio * absent / (1 - absent + effect.odds_ratio * absent)
        too_high = prevalence * present + (1 - prevalence) * absent > probability
        low, high = (low, absent) if too_high else (absent, high)
    return present, absent
