"""A forecast's question, put to one network as a chain of steps."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msbnlang.arrays import Floats
from msbnlang.forecasting.fleet import Fleet
from msbnlang.inference.dynamic.conditional import Conditional, as_roots
from msbnlang.inference.dynamic.known_parents import Columns
from msbnlang.inference.dynamic.long_run import with_start
from msbnlang.inference.dynamic.transition import (
    carried,
    earlier_copies,
    interface,
    sources,
    successor,
    with_copies,
)
from msbnlang.inference.numbered import ancestral, intervene
from msbnlang.model.evidence import Finding, observed_state
from msbnlang.model.gates import on_state
from msbnlang.model.graphs.walks import ancestors
from msbnlang.model.network import Network, Node
from msbnlang.model.table import coded
from msbnlang.model.time.context import time_codes
from msbnlang.model.time.every import DECIMALS
from msbnlang.model.time.timeline import Timeline
from msbnlang.model.variable import Variable

Values = Mapping[str, NDArray[Any]]
"""Of carried variables, in each case: the number for an age or a count, and otherwise the code."""

# No reader lets a NUL into a name, so these are free.
FAILED = "\0failed"
_COUNTED = "\0counted {}\0"


@dataclass(frozen=True)
class Question:
    failure: Mapping[str, Finding]
    steps: int
    given: Mapping[str, Finding] = field(default_factory=dict)
    """States, likelihoods, or readings as text."""
    do: Mapping[str, Finding] = field(default_factory=dict)
    at_last_step: bool = False
    """Each asset's chance is then of the failure at the last step, and not by then."""


class Chain:
    def __init__(self, network: Network, question: Question, fleet: Fleet) -> None:
        self.question, self.fleet = question, fleet
        if fleet.timeline and not (network.timeline and network.timeline.carried):
            network = replace(network, timeline=fleet.timeline)
        self.timeline = timeline = network.timeline or Timeline("")
        variables = network.variables
        # With no dates, the season is left to chance at each step.
        self.carried = [
            n for n in carried(network) if fleet.every or variables[n].context != "season"
        ]
        self.known = [name for name in self.carried if name not in question.do]
        counts = {c: e for c, e in timeline.counts.items() if c in self.known and e in variables}
        indicators = {FAILED: question.failure} | {
            _COUNTED.format(count): {event: on_state(variables[event]) or ""}
            for count, event in counts.items()
        }
        self.likelihoods = {
            name: likelihood(variables[name], seen)[None]
            for name, seen in question.given.items()
            if name not in self.carried
        }
        """Of what is `given` and not carried: (1, states)."""
        whole = with_copies(network)
        held = _with_indicators(intervene(whole, question.do), indicators)
        arcs = {**sources(held, self.known), **{c: (_COUNTED.format(c),) for c in counts}}
        reached = ancestors(arcs, [FAILED, *self.likelihoods])
        self.copies = interface(held, reached, self.known)
        self.counts = [count for count in counts if count in reached]
        self.tallies = [_COUNTED.format(count) for count in self.counts]
        """For each count, the variable that says whether a step adds to it."""
        self.before = _started(whole, [copy.name for copy in self.copies], fleet.past is not None)
        """The network of the past, which `do` leaves alone."""
        self.network = _with_indicators(intervene(self.before, question.do), indicators)
        causes = {parent for parent, child in self.before.arcs if child not in self.carried}
        self.inputs = [
            name
            for name in self.carried
            if (name in reached and name in self.known) or (self.copies and name in causes)
        ]
        """The carried variables that make a difference."""
        self.timed = [
            n for n in self.inputs if fleet.every and variables[n].context in ("season", "drift")
        ]
        self.numbers = [n for n in self.inputs if n == timeline.age or n in timeline.counts]
        self.states = math.prod(len(copy.states) for copy in self.copies)

    def variable(self, name: str) -> Variable:
        return self.before.variables[name]

    def seen(self, cases: int) -> dict[str, Floats]:
        """The likelihoods at the first step, for each of so many cases."""
        return {name: row.repeat(cases, axis=0) for name, row in self.likelihoods.items()}

    def codes(self, values: Values, steps: NDArray[np.integer]) -> Columns:
        """The inputs of each case at its step, with the counts as the values have them."""
        codes = dict(values)
        for name in self.numbers:
            aged = steps * self.timeline.age_step * (name == self.timeline.age)
            codes[name] = coded(np.round(values[name] + aged, DECIMALS), self.variable(name).cuts)
        for name in self.timed:
            codes[name] = time_codes(self.variable(name), self.fleet.times(steps)).clip(0)
        return codes

    @cached_property
    def step(self) -> Conditional:
        """From the copies to the failure, the tallies, and the next step's copies."""
        asked = [FAILED, *self.tallies, *map(successor, self.copies)]
        names = [copy.name for copy in self.copies]
        return Conditional(self.network, asked, self.known, names, list(self.likelihoods))


def likelihood(variable: Variable, finding: Finding) -> Floats:
    finding = {observed_state(variable, finding): 1.0} if isinstance(finding, str) else finding
    return np.array([finding.get(state, 0.0) for state in variable.states])


def _with_indicators(network: Network, events: Mapping[str, Mapping[str, Finding]]) -> Network:
    """Each is on when all its findings hold. It reads them one at a time."""
    nodes = dict(network.nodes)
    for indicator, findings in events.items():
        earlier: tuple[str, ...] = ()
        for left, (name, finding) in reversed(list(enumerate(findings.items()))):
            on = likelihood(nodes[name].variable, finding)
            on = np.append(0 * on, on) if earlier else on
            link = Variable(f"{indicator}{left or ''}", ("no", "yes"))
            nodes[link.name] = Node(link, (*earlier, name), np.stack([1 - on, on], axis=1))
            earlier = (link.name,)
    return replace(network, nodes=nodes)


def _started(network: Network, copies: Iterable[str], has_past: bool) -> Network:
    """With a table for every copy: the long-run one, unless it was written.

    A learned copy has only the frequencies of its states. With a past to go on, those will do.
    """
    learned = {
        c.of: network.nodes[c.name]
        for c in earlier_copies(network)
        if network.nodes[c.name].estimated and not network.parents[c.name]
    }
    nodes = dict(network.nodes)
    for copy in earlier_copies(network):
        if not has_past and nodes[copy.name].estimated:
            nodes[copy.name] = Node(copy)
        elif has_past and copy.name in network.missing_tables and copy.of in learned:
            nodes[copy.name] = replace(learned[copy.of], variable=copy)
    network = as_roots(replace(network, nodes=nodes), ())
    if not network.missing_tables:
        return network
    arcs = sources(network, ())
    needed = ancestors({name: (*up, *arcs[name]) for name, up in network.parents.items()}, copies)
    started = with_start(ancestral(network, needed))
    flat = as_roots(network, network.missing_tables)
    return replace(flat, nodes={**flat.nodes, **started.nodes})
