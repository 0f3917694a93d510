"""Cuts for `measured` variables: first those that the failure calls for, then their neighbours'.

Each cut is penalised, so that noise gets none. For one target at a time, dynamic programming finds
the best cuts to add to those already made, much as in Boullé's MODL (Machine Learning 65, 2006).
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from msbnlang.arrays import Codes, Floats, Indices
from msbnlang.diagnostics import listing
from msbnlang.learning import tuning
from msbnlang.learning.preparation.evidence import (
    MOST_STATES,
    crosstab,
    gain,
    lag_chances,
    shares_of,
    spread_rows,
)
from msbnlang.learning.preparation.partitions import (
    along_curve,
    best_partitions,
    filled_in,
    segment_fits,
)
from msbnlang.learning.preparation.places import Places, places_in
from msbnlang.learning.problem.statement import Problem
from msbnlang.model.network import Network
from msbnlang.model.table import MISSING
from msbnlang.model.text.spelling import split_lag
from msbnlang.model.time.series import Series, shifted
from msbnlang.model.variable import Variable, spell_cut

_MOST_LISTED = 8
_MOST_ROWS, _FEWEST_ROWS, _MOST_PRODUCTS = 50_000, 2_000, 2e9
_TAIL_SHARES = np.array([0.02, 0.06, 0.15, 0.3, 0.5, 0.7, 0.85, 0.94, 0.98])
_QUARTILES = np.array([0.25, 0.5, 0.75])


@dataclass(frozen=True, eq=False)
class _Target:
    """A variable that cuts should tell about."""

    states: Codes
    strata: Codes
    """Its own previous state if it has memory, since a spell that lasts is no further evidence."""
    shape: tuple[int, int]
    """How many strata and states there are."""


def with_cuts(problem: Problem, series: Series | None) -> Problem:
    """The problem with ordinary states for its `measured` variables, in the start too."""
    if not any(variable.measured for variable in problem.variables.values()):
        return problem
    cutter, table = _Cutter(problem, series), problem.table
    variables, codes = dict(problem.variables), table.codes.copy()
    for name, places in cutter.places.items():
        chosen = cutter.cuts(name)
        variables[name] = variables[name].cut_at(places.cuts[chosen].tolist(), places.whole)
        codes[:, list(variables).index(name)] = _coded(places, chosen)
    return replace(
        problem,
        table=replace(table, variables=variables, codes=codes),
        variables=variables,
        start=problem.start and _with_states(problem.start, variables),
        cuts_tried={name: places.tries for name, places in cutter.places.items()},
        notes=(*problem.notes, *_notes([variables[name] for name in cutter.places])),
    )


def _notes(measured: Sequence[Variable]) -> Iterator[str]:
    cut = [variable for variable in measured if variable.cuts]
    if len(cut) > _MOST_LISTED:
        counts = [len(variable.cuts) for variable in cut]
        yield f"{len(cut):,} measurements are cut, into at most {max(counts) + 1} ranges"
    for variable in cut if len(cut) <= _MOST_LISTED else ():
        yield f"`{variable.name}` is cut at {', '.join(map(spell_cut, variable.cuts))}"
    if uncut := [variable.name for variable in measured if not variable.cuts]:
        yield f"the records show no cut worth making in {listing(uncut)}"


def _with_states(start: Network, variables: Mapping[str, Variable]) -> Network:
    nodes = {
        name: replace(node, variable=variables[item.plain_name].earlier(item.lag))
        for name, node in start.nodes.items()
        if (item := node.variable).measured and item.plain_name in variables
    }
    return replace(start, nodes={**start.nodes, **nodes})


class _Cutter:
    def __init__(self, problem: Problem, series: Series | None) -> None:
        self._problem, self._table, self._series = problem, problem.table, series
        table, timeline = problem.table, problem.table.timeline
        # With no count of failures to explain a bad asset, a narrow state would be cut around it.
        fixed = timeline.fixed if timeline and not timeline.counts else ()
        assets = dict.fromkeys(fixed, len(table.asset_labels))
        self.places = {
            name: places_in(
                table.readings.get(name, np.full(len(table), np.nan)),
                table.weights,
                assets.get(name, 0),
            )
            for name, variable in table.variables.items()
            if variable.measured
        }
        self._carried = timeline.carried if timeline else ()
        self._chances = lag_chances(problem.lags or 0)
        self._failures = {
            name: self._target(name, slice(None))
            for name in sorted(problem.failures)
            if name in table.variables and name not in self.places
        }

    def cuts(self, name: str) -> list[int]:
        """As indices into the variable's places."""
        places, chosen = self.places[name], list[int]()
        if not len(places.cuts):
            return chosen
        timeline, linked = self._table.timeline, self._linked(name)
        is_age = bool(timeline and timeline.failed and name == timeline.age)
        for failure, target in self._failures.items():
            options = [
                (self._counts(name, lag, slice(None), target), self._lag_price(lag))
                for lag in self._lags(name)
            ]
            counts, surcharge = max(options, key=lambda o: self._singles(name, o[0]).max() - o[1])
            chosen = self._extended(name, chosen, counts, surcharge, tuning.MOST_CUTS_FOR_FAILURE)
            if is_age and timeline and chosen:
                state = self._problem.failure.get(failure)
                states = self._table.variables[failure].states
                event = states.index(state) if state in states else -1
                chosen = along_curve(chosen, places, counts.sum(axis=0), event, timeline.age_step)
            elif len(chosen) >= tuning.GRADED_CUTS and len(counts.T) == 2:
                chosen = filled_in(chosen, counts.sum(axis=(0, 2)), places.prices)
        tried = math.log(max(len(self._neighbours), 1))
        for other, lag in self._nearest(name):
            counts = self._counts(name, lag, self._rows, self._neighbours[other])
            surcharge = tried * (other not in linked) + self._lag_price(lag)
            chosen = self._extended(
                name,
                chosen,
                counts,
                surcharge,
                tuning.MOST_CUTS_FOR_NEIGHBOURS,
            )
        if not chosen and linked:
            # Somebody has said that it matters. A cut at the median biases no arc's score.
            chosen = self._quantiles(name, np.array([0.5])).tolist()
        return chosen

    def _linked(self, name: str) -> set[str]:
        """What an expert, a requirement or the start joins to the variable."""
        problem = self._problem
        arcs = [*problem.constraints.required, *(problem.start.arcs if problem.start else ())]
        arcs += [arc for expert in problem.experts for arc in expert.arcs]
        plain = [{split_lag(end)[0] for end in arc} for arc in arcs]
        return {other for ends in plain if name in ends for other in ends}

    def _lags(self, name: str) -> range:
        return range(1 if name in self._carried else len(self._chances))

    def _lag_price(self, lag: int) -> float:
        return math.log(self._chances[1:].sum() / self._chances[abs(lag)]) if lag else 0.0

    def _bins(self, name: str, lag: int, rows: Indices | slice) -> Codes:
        bins = self.places[name].bins
        return shifted(bins, self._series.before(lag, rows)) if self._series and lag else bins[rows]

    def _counts(self, name: str, lag: int, rows: Indices | slice, target: _Target) -> Floats:
        """(strata, bins, states)"""
        weights, (strata, states) = self._table.weights, target.shape
        return crosstab(
            [target.strata, self._bins(name, lag, rows), target.states],
            (strata, len(self.places[name].cuts) + 1, states),
            None if weights is None else weights[rows],
        )

    def _singles(self, name: str, counts: Floats) -> Floats:
        """What each cut gains alone, less its price."""
        below = counts.cumsum(axis=1)
        sides = np.stack([below[:, :-1], below[:, -1:] - below[:, :-1]], axis=2)
        return np.asarray(gain(sides, self._table.resampled).sum(axis=0) - self.places[name].prices)

    def _extended(
        self, name: str, chosen: list[int], counts: Floats, surcharge: float, most: int
    ) -> list[int]:
        """The cuts so far and the best further ones, if they are worth the surcharge as well."""
        if len(chosen) >= most:
            return chosen
        fits = segment_fits(counts, self._table.resampled)
        prices = self.places[name].prices
        (kept, _), *further = best_partitions(fits, prices, chosen, most)[len(chosen) :]
        score, cuts = max(further, default=(kept, chosen))
        return cuts if score > kept + surcharge else chosen

    def _target(self, name: str, rows: Indices | slice) -> _Target:
        table = self._table
        if name in self.places:
            quartiles = self._quantiles(name, _QUARTILES)
            column, size = _coded(self.places[name], quartiles), len(quartiles) + 1
        else:
            column = np.ascontiguousarray(table.codes[:, list(table.variables).index(name)])
            size = len(table.variables[name].states)
        states = column[rows]
        if self._series:
            strata = shifted(column, self._series.before(1, rows)) + np.int16(1)
            weights = None if table.weights is None else table.weights[rows]
            if gain(crosstab([strata, states], (size + 1, size), weights)) > tuning.CLEAR_MEMORY:
                return _Target(states, strata, (size + 1, size))
        return _Target(states, np.zeros_like(states), (1, size))

    def _quantiles(self, name: str, shares: Floats) -> Indices:
        """The places nearest to these shares of the readings."""
        places = self.places[name]
        below = crosstab([places.bins[self._rows]], (len(places.cuts) + 1,), None).cumsum()
        if not len(places.cuts):
            return np.empty(0, np.intp)
        return np.unique(abs(below[:-1, None] - shares * below[-1]).argmin(axis=0))

    @cached_property
    def _rows(self) -> Indices:
        """Those in which neighbours are looked for."""
        states = sum(len(item.states) or 4 for item in self._table.variables.values())
        steps = len(self.places) * len(_TAIL_SHARES) * len(self._chances)
        most = min(max(int(_MOST_PRODUCTS / (states * steps)), _FEWEST_ROWS), _MOST_ROWS)
        return spread_rows(self._table, self._series, most)

    @cached_property
    def _neighbours(self) -> Mapping[str, _Target]:
        usable = {n for n, item in self._table.variables.items() if len(item.states) <= MOST_STATES}
        names = sorted(usable - self._failures.keys())
        return {name: self._target(name, self._rows) for name in names}

    @cached_property
    def _surprises(self) -> np.ndarray:
        """(rows, the states of all neighbours): each state's indicator, less its stratum's mean."""
        return _standardised(np.hstack([*map(_surprise, self._neighbours.values())]))

    def _nearest(self, name: str) -> Iterator[tuple[str, int]]:
        """The neighbours, each with a lag, that some cut tells most about, by a score test."""
        # A register's values repeat in every period, so any cut of them would seem to tell much.
        if name in self._carried or not self._neighbours:
            return
        # At a negative lag, the reading is the effect.
        names, causes = list(self._neighbours), self._lags(name)
        lags = [*causes, *(-lag for lag in causes[1 : tuning.NEAR_LAGS + 1])]
        steps = self._quantiles(name, _TAIL_SHARES)
        sizes = np.array([target.shape[1] for target in self._neighbours.values()])
        scores = np.empty((len(lags), len(names)))
        for at, lag in enumerate(lags):
            bins = self._bins(name, lag, self._rows)[:, None]
            known = bins != MISSING
            above = (bins > steps) - known * ((bins > steps).sum(axis=0) / max(known.sum(), 1))
            squares = (_standardised(above).T @ self._surprises) ** 2 * len(bins)
            tests = np.add.reduceat(squares, sizes.cumsum() - sizes, axis=1).max(axis=0)
            scores[at] = tests * (1 - 1 / sizes) / 2 - sizes - self._lag_price(lag)
        best = scores.max(axis=0).round(1)
        best[[other == name for other in names]] = -np.inf
        nearest = [
            at for at in np.argsort(-best, kind="stable")[: tuning.MOST_NEIGHBOURS] if best[at] > 0
        ]
        # Discrete neighbours first: each needs one cut, where a reading would use up all of them.
        for at in sorted(nearest, key=lambda at: names[at] in self.places):
            yield names[at], lags[scores[:, at].argmax()]


def _coded(places: Places, chosen: Sequence[int] | Indices) -> Codes:
    """Each row's state under these of the cuts."""
    states = np.searchsorted(chosen, np.arange(len(places.cuts) + 1))
    return np.append(states, MISSING).astype(np.int16)[places.bins]


def _surprise(target: _Target) -> Floats:
    shares = shares_of(crosstab([target.strata, target.states], target.shape, None))
    states = target.states[:, None]
    return np.asarray(
        ((states == np.arange(target.shape[1])) - shares[target.strata]) * (states != MISSING)
    )


def _standardised(columns: Floats) -> np.ndarray:
    return np.asarray(columns / np.maximum(np.linalg.norm(columns, axis=0), 1e-9), np.float32)
