"""What each case's past says about the state in which its forecast begins."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from msbnlang.arrays import Codes, Floats, Indices
from msbnlang.forecasting.cases import Cases
from msbnlang.forecasting.chain import Chain
from msbnlang.inference.dynamic.conditional import Conditional
from msbnlang.inference.dynamic.known_parents import Columns
from msbnlang.inference.dynamic.particles import Simulator, States, shifted
from msbnlang.inference.dynamic.transition import earlier_copies, sources, successor
from msbnlang.model.graphs.components import components
from msbnlang.model.table import MISSING
from msbnlang.model.variable import Variable

MOST_CELLS = 2**25
"""In the joint tables of all the cases together."""
_MOST_WORK = 2**32
_FEW_LANES = 256
"""With no more cases and states than this, many steps share a pass through the forest."""
_BLOCK_LANES = 2**14
_FORGOTTEN_AFTER = 30
"""Steps, for a simulation, if every variable that has a copy is recorded."""
_MOST_DRAWS = 2**25


def starting(chain: Chain, cases: Cases, copies: list[Variable], steps: Indices) -> Floats:
    """(cases, states): the copies by their own tables, as before a case's first step."""
    start = Conditional(chain.before, [copy.name for copy in copies], chain.carried)
    return start(len(cases), chain.codes(cases.values, steps))


def last_states(chain: Chain, cases: Cases) -> Indices:
    """Each case's joint state of the copies, where its last rows give all of it, or MISSING."""
    copies = chain.copies
    plain = {copy.plain_name: chain.variable(copy.plain_name) for copy in copies}
    seen = chain.fleet.recall(plain, copies[0].lag, np.arange(len(chain.fleet)))
    return _joint_states(copies, seen, np.zeros_like(cases.owner), cases.owner)


def _joint_states(
    copies: list[Variable], seen: Mapping[str, Codes], back: Indices, assets: Indices
) -> Indices:
    codes = [seen[copy.plain_name][back + copy.lag - 1, assets] for copy in copies]
    joint = np.ravel_multi_index(codes, [len(copy.states) for copy in copies], mode="clip")
    return np.where(np.min(codes, axis=0) == MISSING, MISSING, joint)


class Filter:
    """The forward algorithm over all that is linked to the chain's copies, symptoms included.

    A case is followed from the latest step at which its records leave no doubt about its state.
    A row that the network holds impossible is passed over.
    """

    def __init__(self, chain: Chain, cases: Cases) -> None:
        self.chain, self.cases = chain, cases
        network, fleet = chain.before, chain.fleet
        arcs = sources(network, chain.carried)
        free = dict.fromkeys(name for name in network.nodes if name not in chain.carried)
        links = ((name, source) for name in free for source in arcs[name] if source in free)
        wanted = {copy.name for copy in chain.copies}
        linked = {
            n for piece in components(free, links) if wanted.intersection(piece) for n in piece
        }
        self.copies = [copy for copy in earlier_copies(network) if copy.name in linked]
        self.sizes = [len(copy.states) for copy in self.copies]
        assets, self._asset = np.unique(cases.owner, return_inverse=True)
        lengths = fleet.lengths[assets]
        plain = [name for name in free if name in linked and not network.variables[name].lag]
        variables = {name: network.variables[name] for name in (*plain, *chain.numbers)}
        span = int(lengths.max()) + 1
        self._seen = seen = fleet.recall(variables, span + self.copies[0].lag, assets)
        self.observed = [name for name in plain if (seen[name] != MISSING).any()]
        certain = np.ones((span, len(assets)), np.bool_)
        for copy in self.copies:
            certain &= seen[copy.plain_name][copy.lag - 1 :][:span] != MISSING
        certain[lengths, np.arange(len(assets))] = True
        self.depths: Indices = certain.argmax(axis=0)[self._asset]
        """How many steps each case is followed for."""
        self.passed_over = 0

    @property
    def is_narrow(self) -> bool:
        if math.prod(self.sizes) * len(self.cases) > MOST_CELLS:
            return False
        return bool(self._step.work * max(self.depths.sum(), 1) <= _MOST_WORK)

    def exactly(self) -> Floats:
        """(cases, states of the chain's copies)"""
        count, states = len(self.cases), math.prod(self.sizes)
        belief = starting(self.chain, self.cases, self.copies, -self.depths)
        known = _joint_states(self.copies, self._seen, self.depths, self._asset)
        belief[known != MISSING] = known[known != MISSING, None] == np.arange(states)
        by_blocks = count * states <= _FEW_LANES and states <= _FEW_LANES**0.5
        block = _BLOCK_LANES // (count * states) if by_blocks else 1
        for end in range(self.depths.max(), 0, -block):
            backs = np.arange(end - 1, max(end - block, 0) - 1, -1)
            moves = self._moves(backs) if by_blocks else None
            for at, back in enumerate(backs.tolist()):
                (active,) = (self.depths > back).nonzero()
                if moves is None:
                    after = self._advanced(active, np.full(len(active), back), belief[active])
                else:
                    after = (belief[:, None] @ moves[at])[active, 0]
                if not (totals := after.sum(axis=1, keepdims=True)).all():
                    stuck = totals[:, 0] == 0
                    self.passed_over += int(stuck.sum())
                    inputs, _ = self._rows(active[stuck], np.full(stuck.sum(), back))
                    after[stuck] = self._step(int(stuck.sum()), inputs, belief[active[stuck]])
                    totals[stuck] = 1.0
                belief[active] = after / totals
        others = [at + 1 for at, copy in enumerate(self.copies) if copy not in self.chain.copies]
        kept = belief.reshape(count, *self.sizes).sum(axis=tuple(others))
        return np.asarray(kept).reshape(count, -1)

    def by_particles(self, each: int, random: np.random.Generator) -> States:
        """So many equally likely states of the copies for each case, one case after another."""
        chain, count = self.chain, len(self.cases)
        names, rows = [copy.name for copy in self.copies], np.arange(count).repeat(each)
        most = max(_MOST_DRAWS // (len(rows) * len(self._seen)), _FORGOTTEN_AFTER)
        if {copy.plain_name for copy in self.copies}.issubset(self.observed):
            most = _FORGOTTEN_AFTER
        depths = self.depths.clip(max=most)[rows]
        inputs = chain.codes(self.cases.take(rows).values, -depths)
        first, _ = Simulator(chain.before, names, chain.carried).draw(len(rows), inputs, random)
        states: States = {}
        for copy in self.copies:
            seen = self._seen[copy.plain_name][depths + copy.lag - 1, self._asset[rows]]
            states[copy.name] = np.where(seen == MISSING, first[copy.name], seen)
        wanted = [*map(successor, self.copies), *self.observed]
        step = Simulator(chain.before, wanted, [*chain.carried, *names])
        for back in range(depths.max() - 1, -1, -1):
            (active,) = (depths > back).nonzero()
            inputs, likelihoods = self._rows(rows[active], np.full(len(active), back))
            inputs = {**inputs, **{name: column[active] for name, column in states.items()}}
            after, weights = step.draw(len(active), inputs, random, likelihoods)
            kept = _resampled(weights.reshape(-1, each), random)
            for name, column in shifted(after, self.copies).items():
                states[name][active] = column[kept]
        return states

    @cached_property
    def _step(self) -> Conditional:
        asked, names = [successor(c) for c in self.copies], [c.name for c in self.copies]
        return Conditional(self.chain.before, asked, self.chain.carried, names, self.observed)

    def _rows(self, cases: Indices, backs: Indices) -> tuple[Columns, dict[str, Floats]]:
        """The inputs and the likelihoods of these cases, each so many steps before the last."""
        chain, places = self.chain, (backs, self._asset[cases])
        values = {name: column[cases] for name, column in self.cases.values.items()}
        inputs = dict(chain.codes(values, -1 - backs))
        for name in chain.numbers:
            seen = self._seen[name][places]
            inputs[name] = np.where(seen == MISSING, inputs[name], seen)
        likelihoods = {}
        for name in self.observed:
            seen, size = self._seen[name][places][:, None], len(chain.variable(name).states)
            likelihoods[name] = ((seen == np.arange(size)) | (seen == MISSING)) * 1.0
        return inputs, likelihoods

    def _advanced(self, cases: Indices, backs: Indices, belief: Floats) -> Floats:
        inputs, likelihoods = self._rows(cases, backs)
        return self._step(len(cases), inputs, belief, likelihoods)

    def _moves(self, backs: Indices) -> Floats:
        """(steps, cases, states, states): each transition, times the chance of what was seen."""
        shape = len(backs), len(self.cases), math.prod(self.sizes)
        step, case, state = np.indices(shape).reshape(3, -1)
        return self._advanced(case, backs[step], np.eye(shape[2])[state]).reshape(*shape, -1)


def _resampled(weights: Floats, random: np.random.Generator) -> Indices:
    """Systematic resampling within each row, as indices into all the rows end to end."""
    cases, each = weights.shape
    bounds = np.where(weights.any(axis=1, keepdims=True), weights, 1.0).cumsum(axis=1)
    taken = np.ceil(bounds / bounds[:, -1:] * each - random.random((cases, 1))).astype(np.intp)
    return np.arange(weights.size).repeat(np.diff(taken, axis=1, prepend=0).ravel())
