"""The score of a family: what the data says for it, plus the prior of its arcs."""

from __future__ import annotations

import math
from typing import NamedTuple

from msbnlang.arrays import Floats, Ints
from msbnlang.compiled import inner
from msbnlang.hashing import scramble
from msbnlang.learning.kernels.gamma import log_gamma
from msbnlang.learning.problem.layout import NO_PARENT
from msbnlang.learning.problem.search_space import Rules
from msbnlang.learning.structure.counting import Counter, PackedRows, count_family, new_counter

BIC, BD, K2 = range(3)
ILLEGAL = -math.inf
EFFORT_AT_ONCE = 5 * 10**7


class Formula(NamedTuple):
    kind: int
    cost_per_parameter: float
    even: Floats
    """(variables, states): the two ways in which BD may spread a row's pseudo-counts."""
    frequencies: Floats
    sharp_strength: float
    mild_strength: float


class Scorer(NamedTuple):
    sample: PackedRows
    formula: Formula
    rules: Rules
    prior: Floats
    """[child, parent]: what an arc adds to the score; ILLEGAL where it is forbidden."""
    counter: Counter
    keys: Ints
    cached: Floats
    """The data's scores, by the hash in `keys`. A collision only evicts."""
    effort: Ints
    """One counter, in roughly nanoseconds, by which searches know when to pause."""


def private_copy(scorer: Scorer) -> Scorer:
    """For another thread: it shares only what is never written."""
    return scorer._replace(
        counter=new_counter(len(scorer.counter.members), len(scorer.counter.counts)),
        keys=scorer.keys.copy(),
        cached=scorer.cached.copy(),
        effort=scorer.effort.copy(),
    )


@inner
def family_score(scorer: Scorer, child: int, parents: Ints, added: int, dropped: int) -> float:
    """The score with one parent added and one dropped. Either may be NO_PARENT."""
    if dropped != NO_PARENT and scorer.rules.required[child, dropped]:
        return ILLEGAL
    members, size = scorer.counter.members, 0
    key, prior = scramble(-1 - child), 0.0
    for parent in parents:
        member = added if parent == NO_PARENT else parent
        if member != NO_PARENT and member != dropped:
            members[size] = member
            size += 1
            key += scramble(member)
            prior += scorer.prior[child, member]
        if parent == NO_PARENT:
            break
    if prior == ILLEGAL:
        return ILLEGAL
    slot = key & (len(scorer.keys) - 1)
    scorer.effort[0] += 20
    if scorer.keys[slot] != key:
        members[size] = child
        scorer.keys[slot], scorer.cached[slot] = key, _data_score(scorer, size + 1)
    return scorer.cached[slot] + prior  # type: ignore[no-any-return]


@inner
def _data_score(scorer: Scorer, size: int) -> float:
    members, rules, states = scorer.counter.members, scorer.rules, scorer.sample.states
    child = members[size - 1]
    if rules.frozen[child]:
        return 0.0
    cells = 1
    for index in range(size):
        cells = min(cells * states[members[index]], rules.most_cells + 1)
    housed = rules.subnets.shape[1] == 0
    for word in range(rules.subnets.shape[1]):
        common = -1
        for index in range(size):
            common &= rules.subnets[members[index], word]
        housed |= common != 0
    if not housed or cells > rules.most_cells or size - 1 > rules.most_parents[child]:
        return ILLEGAL
    scorer.effort[0] += 10 * cells + count_family(scorer.sample, scorer.counter, size, cells)
    counts, formula, own = scorer.counter.counts[:cells], scorer.formula, states[child]
    if formula.kind == BIC:
        return _bic(counts, own, formula.cost_per_parameter)
    totals = scorer.counter.totals[: _drop_empty_rows(counts, own, scorer.counter.totals)]
    cost = formula.cost_per_parameter * len(totals) * (own - 1)
    if formula.kind == K2:
        score = _dirichlet(counts, totals, formula.even[child, :own], float(own))
    else:
        # A table is either nearly deterministic, or close to the variable's own frequencies.
        sharp = formula.sharp_strength / math.sqrt(max(len(totals), 1))
        score = max(
            _dirichlet(counts, totals, formula.even[child, :own], sharp),
            _dirichlet(counts, totals, formula.frequencies[child, :own], formula.mild_strength),
        )
    return score - cost  # type: ignore[no-any-return]


@inner
def _bic(counts: Floats, states: int, cost_per_parameter: float) -> float:
    """One family's term of Leu and Bui's Eq. 2."""
    score = -cost_per_parameter * (len(counts) - len(counts) // states)
    for start in range(0, len(counts), states):
        total = 0.0
        for count in counts[start : start + states]:
            if count > 0:
                total += count
                score += count * math.log(count)
        if total > 0:
            score -= total * math.log(total)
    return score


@inner
def _drop_empty_rows(counts: Floats, states: int, totals: Floats) -> int:
    """Move the rows that have any count to the front, with their totals. Returns how many."""
    kept = 0
    for start in range(0, len(counts), states):
        total = 0.0
        for state in range(states):
            total += counts[start + state]
            counts[kept * states + state] = counts[start + state]
        totals[kept] = total
        kept += total > 0
    return kept


@inner
def _dirichlet(counts: Floats, totals: Floats, shares: Floats, strength: float) -> float:
    """The Bayesian Dirichlet score (Heckerman, Geiger and Chickering, 1995)."""
    score = len(totals) * log_gamma(strength)
    for total in totals:
        score -= log_gamma(strength + total)
    for state in range(len(shares)):
        pseudo_count = strength * shares[state]
        score -= len(totals) * log_gamma(pseudo_count)
        for count in counts[state : len(totals) * len(shares) : len(shares)]:
            score += log_gamma(pseudo_count + count)
    return score


@inner
def has_parent(parents: Ints, wanted: int) -> bool:
    index = 0
    while parents[index] != NO_PARENT and parents[index] != wanted:
        index += 1
    return parents[index] == wanted  # type: ignore[no-any-return]


@inner
def toggle_parent(parents: Ints, other: int) -> None:
    """Add a parent, or drop it if it is there."""
    index, count = 0, 0
    while parents[count] != NO_PARENT:
        count += 1
    while index < count and parents[index] != other:
        index += 1
    if index == count:
        parents[count] = other
    else:
        parents[index] = parents[count - 1]
        parents[count - 1] = NO_PARENT
