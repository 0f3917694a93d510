"""A greedy search for the terms of an additive family, which remembers every model that it fits."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from msbnlang.arrays import Floats
from msbnlang.learning import tuning
from msbnlang.learning.families.additive.candidates import Candidates
from msbnlang.learning.families.additive.posterior import Link, Logistic, NoisyOr, Posterior
from msbnlang.learning.families.additive.response import Response, parents_of
from msbnlang.learning.families.additive.screening import rough_gain
from msbnlang.learning.families.additive.terms import Term


@dataclass(frozen=True, eq=False)
class FittedModel:
    posterior: Posterior
    score: float
    """The log marginal likelihood and the log prior, the experts' votes included."""

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.posterior.terms

    @property
    def link(self) -> Link:
        return self.posterior.link

    @cached_property
    def parents(self) -> list[int]:
        return parents_of(self.terms)

    def without(self, parents: Collection[int]) -> list[Term]:
        return [term for term in self.terms if not any(at in parents for at in term.parents)]


class Selection:
    def __init__(self, response: Response, candidates: Candidates) -> None:
        self.response, self.candidates = response, candidates
        self.models: dict[tuple[Link, frozenset[Term]], FittedModel] = {}
        self._sums: dict[FittedModel, Floats] = {}
        self._residuals: dict[FittedModel, tuple[Floats, Floats]] = {}

    @property
    def best(self) -> FittedModel:
        legal = (model for model in self.models.values() if self.is_legal(model.terms))
        return max(legal, key=lambda model: model.score)

    def best_logistic(self, having: int | None = None) -> FittedModel | None:
        models = (model for model in self.models.values() if model.link is Logistic)
        chosen = (model for model in models if having is None or having in model.parents)
        return max(chosen, key=lambda model: model.score, default=None)

    def is_legal(self, terms: Sequence[Term], barred: Collection[int] = ()) -> bool:
        needed = {*self.response.regression.required, self.response.onset} - {None, *barred}
        parents = parents_of(terms)
        return needed <= set(parents) and self.candidates.are_legal(parents)

    def fit(
        self, link: Link, terms: Sequence[Term], near: FittedModel | None = None
    ) -> FittedModel:
        if (key := (link, frozenset(terms))) not in self.models:
            regression = self.response.regression
            found = self.response.fit(link, terms, near.posterior if near else None)
            score = found.log_marginal + self.candidates.log_prior(terms)
            score += float(regression.votes[parents_of(terms)].sum())
            score -= regression.cost_per_parameter * found.parameters
            self.models[key] = FittedModel(found, score - tuning.NOISY_OR_COST * (link is NoisyOr))
        return self.models[key]

    def climb(
        self, model: FittedModel, barred: Collection[int] = (), pairs: bool = False
    ) -> FittedModel:
        """Take the first change that gains, until none does."""
        while True:
            for group in self._changes(model, barred, pairs):
                tried = [self.fit(model.link, terms, model) for terms in group]
                better = max(tried, key=lambda each: each.score, default=model)
                if better.score > model.score + 1e-6:
                    break
            else:
                return model
            model = better

    def adjusted(self, model: FittedModel) -> FittedModel:
        """With as much of the context as gains."""
        for term in self._context(model):
            if self.candidates.are_legal(parents_of(terms := [*model.terms, term])):
                better = self.fit(Logistic, terms, model)
                if better.score > model.score:
                    return self.adjusted(better)
        return model

    def as_noisy_or(self, model: FittedModel) -> FittedModel | None:
        """The nearest noisy-OR: each parent's input is the mask where its effect is highest."""
        variables, terms = self.candidates.variables, []
        if self.response.onset is not None or len(self.response.variable.states) > 2:
            return None
        for term, place in model.posterior.places.items():
            if variables[term.parents[0]].context:
                return None
            if len(term.parents) > 1:
                continue
            (parent,), masks = term.parents, self.candidates.masks(term.parents[0])
            effects = term.basis @ model.posterior.mean[place]
            masks = np.vstack([masks, 1 - masks])
            terms.append(self.candidates.switch(parent, masks[_contrasts(masks, effects).argmax()]))
        return self.fit(NoisyOr, list(dict.fromkeys(terms))) if terms else None

    def prospects(self, model: FittedModel) -> tuple[Floats, Floats]:
        """The rough gain of each mask, and of each candidate in `others`, with no prior."""
        screen, sums = self.candidates.screen, self.sums(model)
        of_masks = rough_gain(*screen.by_mask(sums))
        of_states = np.maximum(rough_gain(sums[0], sums[1]), -0.5)
        many = np.diff(screen.state_starts) > 2
        together = np.add.reduceat(of_states, screen.state_starts[:-1])
        alone = np.maximum.reduceat(of_masks, screen.mask_starts[:-1])
        return of_masks, np.where(many, np.maximum(alone, together) - 1, alone)

    def sums(self, model: FittedModel) -> Floats:
        if model not in self._sums:
            self._sums[model] = self.candidates.screen.by_state(*self.residuals(model))
        return self._sums[model]

    def residuals(self, model: FittedModel) -> tuple[Floats, Floats]:
        """Only the last model's are cached, since they have an entry for each row."""
        if model not in self._residuals:
            self._residuals = {model: self.response.residuals(model.posterior)}
        return self._residuals[model]

    def shapes(self, model: FittedModel, parent: int) -> list[Term]:
        """The terms to try for a parent that the model lacks."""
        candidates, screen = self.candidates, self.candidates.screen
        place = candidates.others.index(parent)
        own = slice(*screen.mask_starts[place : place + 2])
        slopes, curvatures = (each[own] for each in screen.by_mask(self.sums(model)))
        best = int(rough_gain(slopes, curvatures).argmax())
        mask = screen.masks[place][best]
        if model.link is NoisyOr:
            return [candidates.switch(parent, mask if slopes[best] > 0 else 1 - mask)]
        return [candidates.switch(parent, mask), *candidates.blocks(parent)]

    def _changes(
        self, model: FittedModel, barred: Collection[int], pairs: bool
    ) -> Iterator[list[Sequence[Term]]]:
        """Groups of rival models. The work for a group is done only if all before it fail."""

        def legal(rivals: Iterable[Sequence[Term]]) -> list[Sequence[Term]]:
            return [terms for terms in rivals if self.is_legal(terms, barred)]

        for term in self._doubtful(model, barred):
            yield legal([[other for other in model.terms if other != term]])
        if model.link is Logistic:
            for term in self._context(model, barred):
                yield legal([[*model.terms, term]])
        if not self.candidates.others:
            return
        if (parent := self._promising(model, barred)) is not None:
            yield legal([*model.terms, term] for term in self.shapes(model, parent))
        for term in model.terms:
            rest = [other for other in model.terms if other != term]
            yield legal([*rest, other] for other in self._other_shapes(model, term))
        if pairs and model.link is Logistic:
            for term in self._pairs(model, barred):
                alone = [other for other in model.terms if not {*other.parents} <= {*term.parents}]
                yield legal([[*model.terms, term], [*alone, term]])

    def _doubtful(self, model: FittedModel, barred: Collection[int]) -> list[Term]:
        votes, prior = self.response.regression.votes, self.candidates.log_prior
        losses = {}
        for term in model.terms:
            rest = [other for other in model.terms if other != term]
            if self.is_legal(rest, barred):
                gone = list({*term.parents} - {*parents_of(rest)})
                worth = model.posterior.worth(term)
                losses[term] = worth + prior(model.terms) - prior(rest) + votes[gone].sum()
        return sorted((t for t in losses if losses[t] < tuning.TERM_MARGIN), key=losses.__getitem__)

    def _context(self, model: FittedModel, barred: Collection[int] = ()) -> list[Term]:
        """Those that the model lacks and that promise a gain, the best first."""
        candidates, response = self.candidates, self.response
        adjusted = {term.parents[0] for term in model.terms if term.shape[0] != "means"}
        if not (lacking := sorted({*candidates.context} - adjusted - {*barred})):
            return []
        offers = [response.best_context(at, *self.residuals(model)) for at in lacking]
        offers.sort(key=lambda offer: -offer[0])
        return [
            term
            for gain, term in offers
            if gain > candidates.costs[term.parents] - tuning.TERM_MARGIN
        ]

    def _entry_costs(self, model: FittedModel, barred: Collection[int]) -> Floats:
        """What each variable must gain to become a parent."""
        candidates, parents = self.candidates, model.parents
        chosen = len(candidates.causes.intersection(parents))
        costs = candidates.costs - self.response.regression.votes
        step = candidates.choice_cost(chosen + 1) - candidates.choice_cost(chosen)
        costs[list(candidates.causes)] += step
        costs[parents] = 0
        costs[list(barred)] = np.inf
        return costs

    def _promising(self, model: FittedModel, barred: Collection[int]) -> int | None:
        others = self.candidates.screen.candidates
        costs = self._entry_costs(model, barred)
        costs[[term.parents[0] for term in model.terms if len(term.parents) == 1]] = np.inf
        gains = self.prospects(model)[1] - costs[others]
        return int(others[gains.argmax()]) if gains.max() > -tuning.TERM_MARGIN else None

    def _other_shapes(self, model: FittedModel, term: Term) -> list[Term]:
        """Those that might serve a parent of many states better."""
        candidates, (parent, *paired) = self.candidates, term.parents
        if paired or parent not in candidates.others or candidates.states(parent) < 3:
            return []
        if term.basis.shape[1] == 1:
            rest = self.fit(model.link, [other for other in model.terms if other != term], model)
            return self.shapes(rest, parent)
        fitted, masks = model.posterior, candidates.masks(parent)
        effects = term.basis @ fitted.mean[fitted.places[term]]
        switch = candidates.switch(parent, masks[np.abs(_contrasts(masks, effects)).argmax()])
        needed = fitted.worth(term) - term.cost - tuning.TERM_MARGIN
        others = (other for other in (switch, *candidates.blocks(parent)) if other != term)
        return [other for other in others if fitted.worth_as(term, other) - other.cost > needed]

    def _pairs(self, model: FittedModel, barred: Collection[int]) -> Iterator[Term]:
        candidates = self.candidates
        costs = self._entry_costs(model, barred)
        costs[list(candidates.own_past)] = np.inf
        slopes, curvatures = self.residuals(model)
        gain, first, second = candidates.screen.best_pair(slopes, curvatures, costs)
        if gain > -2 * tuning.TERM_MARGIN:
            terms = [term for term in candidates.pairs(first, second) if term not in model.terms]
            needed = costs[[first[0], second[0]]].sum() - tuning.TERM_MARGIN
            gains = [self.response.promise(term, slopes, curvatures) - term.cost for term in terms]
            yield from (terms[at] for at in np.argsort(gains)[::-1][:2] if gains[at] > needed)


def _contrasts(masks: Floats, effects: Floats) -> Floats:
    """How well each mask picks out the higher effects."""
    return np.asarray(masks @ (effects - effects.mean()) / masks.std(axis=1))
