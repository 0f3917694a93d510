"""Which earlier copies are worth the search's time, as parents of which variables.

Each variable's causes are picked one at a time, each given those before it, on the rows that show
them all. Its own past is among the first, so slow series that merely drift together pick no other.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from msbnlang import progress
from msbnlang.arrays import Flags, Floats, Indices
from msbnlang.learning import tuning
from msbnlang.learning.preparation.copies import Copy, Sample
from msbnlang.learning.preparation.evidence import lag_chances, spread_rows, variance_inflation
from msbnlang.model.table import MISSING, Table
from msbnlang.model.time.series import Series, shifted
from msbnlang.model.variable import Arc, lagged_name

_MOST_PRODUCTS, _FEWEST_ROWS, _MOST_ROWS = 400_000_000, 4_000, 40_000
_OWN, _VOUCHED, _OF_FAILURE, _OTHER = range(4)


@dataclass(frozen=True, eq=False)
class LagScreen:
    """Arrays over links are indexed [child, lag, parent], by the table's columns."""

    table: Table
    series: Series
    allowed: Flags
    vouched: Collection[Arc]
    """Links that somebody believes in, at some lag."""
    failures: Collection[str]

    @cached_property
    def arcs(self) -> list[Arc]:
        """From earlier copies. There are none unless some link stands out from all those tried."""
        names, links = self._names, np.argwhere(self._candidates).tolist()
        return [(lagged_name(names[p], lag), names[child]) for child, lag, p in links if lag]

    @property
    def unrelated(self) -> list[Arc]:
        """The pairs of slow variables that tell nothing of each other beyond their own pasts."""
        doubted = self._slow_pairs & ~self._candidates[:, 0]
        doubted &= doubted.T | ~self.allowed[:, 0].T
        return [(self._names[a], self._names[b]) for a, b in np.argwhere(doubted).tolist()]

    @cached_property
    def _candidates(self) -> Flags:
        found = self._gains > np.maximum(self._prices, tuning.LEAST_LAG_GAIN)
        for at in map(self._names.index, self.failures if found.any() else ()):
            found[at, 1, at] = self.allowed[at, 1, at]
        return found

    @cached_property
    def _prices(self) -> Floats:
        """Minus the log of each link's chance: the share beyond doubt, of its kind at its lag."""
        prices = np.full(self.allowed.shape, np.inf)
        kinds = [*self._kinds[:_OTHER], self._kinds[_OTHER].copy()]
        kinds[_OTHER][:, 0] = self._slow_pairs
        firm = [self._firm(self._gains, members) for members in kinds]
        for kind, members in enumerate(kinds if np.any(firm) else ()):
            if kind != _OTHER or firm[kind].any():
                counts = firm[kind].sum(axis=(0, 2))[:, None] + self._chances / 2
                shares = counts / (members.sum(axis=(0, 2))[:, None] + 1)
                prices = np.where(members, -np.log(shares), prices)
        return prices

    @cached_property
    def _gains(self) -> Floats:
        children = np.flatnonzero(self.allowed[:, 1:].any(axis=(1, 2))).tolist()
        gains = np.full(self.allowed.shape, -np.inf)
        for sample, own in self._samples(children):
            gains[own] = np.where(self.allowed[own], sample.alone(own), -np.inf)
        has_memory = any(self._firm(gains, members).any() for members in self._kinds)
        if not has_memory:
            children = [at for at in children if self._names[at] in self.failures]
        for sample, own in self._samples(children):
            for child in progress.track(own, "Looking back", len(own)):
                picked = self._picked(sample, child, gains[child])
                # A link that shows only beside other causes has been tested many more times.
                gains[child] = (
                    picked if has_memory else np.maximum(gains[child], picked - tuning.LAG_MARGIN)
                )
        return gains

    @cached_property
    def _slow_pairs(self) -> Flags:
        """[child, parent]: links within a step that nobody stated, between autocorrelated ones."""
        own = self._gains[:, 1].diagonal()
        slow = own > math.log(self._tried(self._kinds[_OWN])) + tuning.LAG_MARGIN
        other = (self._kind_of == _OTHER) & (self._kind_of.T != _VOUCHED)
        return np.asarray(self.allowed[:, 0] & other & slow & slow[:, None])

    def best_lag(self, parent: str, child: str) -> int:
        """The lag at which a link is strongest, of 0 and its candidates."""
        source, target = self._names.index(parent), self._names.index(child)
        lags = [0, *(np.flatnonzero(self._candidates[target, 1:, source]) + 1).tolist()]
        if len(lags) == 1 or source == target:
            return lags[len(lags) > 1]
        ((sample, _),) = self._samples([target])
        given = [(1, target)] * int(self._candidates[target, 1, target])
        gains = sample.given(target, given)
        return max(lags, key=lambda lag: gains[lag, source] - tuning.LAG_MARGIN * (lag > 0))

    def _picked(self, sample: Sample, child: int, alone: Floats) -> Floats:
        """The most that each copy gains when it is picked, or after all that are.

        Picks are made from the past alone, and again with the present, whose noise may hide them.
        """
        best, allowed = np.full_like(alone, -np.inf), self.allowed[child]
        price = math.log(self._tried(allowed)) - tuning.LAG_MARGIN
        own = ((1, child),) if alone[1, child] > tuning.LEAST_LAG_GAIN else ()

        @cache
        def given(picks: tuple[Copy, ...]) -> Floats:
            gains = sample.given(child, picks) if picks else alone
            return np.asarray(gains / self._inflation[child] if own else gains)

        for nearest in (1, 0):
            picks: tuple[Copy, ...] = own
            free = allowed & (np.arange(len(alone)) >= nearest)[:, None]
            while True:
                for pick in picks:
                    free[pick] = False
                gains = np.where(free, given(picks), -np.inf)
                worth = gains - self._surcharges
                pick = divmod(int(worth.argmax()), len(self._names))
                if worth[pick] < price or sample.is_full(child, picks):
                    break
                best[pick], picks = max(best[pick], gains[pick]), (*picks, pick)
            best = np.maximum(best, gains)
        best[1, child] = max(best[1, child], alone[1, child])
        if not own and allowed[1, child]:
            # A cause may toggle the child, as in an XOR, so that neither shows without the other.
            turned = np.where(allowed, given(((1, child),)), -np.inf)
            pick = divmod(int(turned.argmax()), len(self._names))
            if turned[pick] > max(best[pick], price) + price:
                best[pick], best[1, child] = turned[pick], given((pick,))[1, child]
        return best

    def _firm(self, gains: Floats, members: Flags) -> Flags:
        """The links of a kind that are beyond doubt."""
        price = math.log(self._tried(members)) + tuning.LAG_MARGIN
        return members & (gains - self._surcharges > price)

    def _tried(self, members: Flags) -> float:
        return max(float((members * self._chances).sum()), 1)

    @cached_property
    def _kind_of(self) -> Indices:
        """[child, parent]. Each kind of link has its own share of real ones."""
        place = {name: at for at, name in enumerate(self._names)}
        kinds = np.full((len(place), len(place)), _OTHER)
        kinds[[place[name] for name in self.failures]] = _OF_FAILURE
        for parent, child in self.vouched:
            kinds[place[child], place[parent]] = _VOUCHED
        np.fill_diagonal(kinds, _OWN)
        return kinds

    @cached_property
    def _kinds(self) -> list[Flags]:
        """The lagged links of each kind."""
        lagged = self.allowed & (np.arange(self.allowed.shape[1]) > 0)[:, None]
        return [lagged & (self._kind_of == kind)[:, None] for kind in range(_OTHER + 1)]

    @cached_property
    def _inflation(self) -> Floats:
        rows = self.series.order[:_FEWEST_ROWS]
        codes = self.table.codes
        return variance_inflation(codes[rows], shifted(codes, self.series.before(1, rows)))

    @cached_property
    def _chances(self) -> Floats:
        return np.tile(lag_chances(self.allowed.shape[1] - 1)[:, None], len(self._names))

    @cached_property
    def _surcharges(self) -> Floats:
        return np.asarray(-np.log(self._chances))

    @cached_property
    def _names(self) -> list[str]:
        return list(self.table.variables)

    def _samples(self, children: Sequence[int]) -> Iterator[tuple[Sample, list[int]]]:
        if others := [at for at in children if at not in self._cases]:
            yield self._common, others
        yield from ((self._cases[at], [at]) for at in children if at in self._cases)

    @cached_property
    def _common(self) -> Sample:
        rows = spread_rows(self.table, self.series, self._most_rows)
        return Sample(self.table, self.series, rows, self._wanted)

    @cached_property
    def _cases(self) -> Mapping[int, Sample]:
        """Rare failures would vanish from a part of many rows, so each has rows of its own.

        As in a case-control study, choosing rows by the child creates no link to it.
        """
        samples, order = {}, self.series.order
        for at in map(self._names.index, self.failures if len(order) > self._most_rows else ()):
            states = self.table.codes[order, at] - MISSING
            counts = np.bincount(states, minlength=2)
            chances = np.append(0, self._most_rows / (len(counts) - 1) / counts[1:].clip(1))
            kept = np.random.default_rng(0).random(len(order)) < chances[states]
            samples[at] = Sample(self.table, self.series, order[kept], self._wanted)
        return samples

    @cached_property
    def _wanted(self) -> Flags:
        """[lag, column]: the copies that may be anybody's parent."""
        return np.asarray(self.allowed.any(axis=0))

    @cached_property
    def _most_rows(self) -> int:
        states = self._wanted @ [len(item.states) for item in self.table.variables.values()]
        work = max(int(states.sum() * self.allowed.any(axis=(1, 2)).sum()), 1)
        return min(max(_MOST_PRODUCTS // work, _FEWEST_ROWS), _MOST_ROWS)
