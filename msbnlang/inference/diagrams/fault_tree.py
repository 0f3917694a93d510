"""Exact answers from a fault tree, however wide, by decision diagrams."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from msbnlang import limits, progress
from msbnlang.arrays import Floats
from msbnlang.diagnostics import Diagnostic
from msbnlang.inference.diagrams.certainty import build_settling
from msbnlang.inference.diagrams.circuit import FALSE, TRUE
from msbnlang.inference.diagrams.construction import BeyondDiagrams, build_diagram
from msbnlang.inference.diagrams.diagram import Diagram
from msbnlang.inference.diagrams.lanes import LaneSweep
from msbnlang.inference.diagrams.logic import Logic, is_fault_tree, is_logical
from msbnlang.inference.junction.propagation import pieces
from msbnlang.model.evidence import Evidence, likelihood
from msbnlang.model.gates import table_of
from msbnlang.model.network import Network
from msbnlang.model.results.answer import Explanation

ByState = dict[str, Floats]

_DIAGRAMS_KEPT = 4
_NODES_AT_ONCE = 2**21
_MOST_FOR_MANY = 2**22
"""A diagram of many gates is given up at this size, since each of them alone is smaller."""
_FEW = 4
_LEAST_REMAINDER = 1e-3
_SMALLEST_TRUSTED = 1e-280
_TOO_MANY = Diagnostic(
    f"answering for all of these gates would pass the limit of {_MOST_FOR_MANY:,} nodes in one of "
    f"their decision diagrams, or of {limits.DIAGRAM_NODES.most:,} in all",
    "name fewer `targets`",
)


class TooManyGates(BeyondDiagrams):
    """Fewer of them may still be within reach."""


def log_scale(findings: Evidence) -> float:
    """What `FaultTree.probability` leaves out of soft findings."""
    soft = (finding for finding in findings.values() if not isinstance(finding, str))
    return math.fsum(math.log(max(finding.values())) for finding in soft)


class FaultTree:
    """For a network that `is_mostly_gates`. Its latest diagrams are kept."""

    def __init__(self, network: Network, interventions: bool = True) -> None:
        self.network = network
        self.logic = Logic(network, interventions)
        circuit, keep = self.logic.circuit, lru_cache(_DIAGRAMS_KEPT)
        self._build = keep(partial(build_diagram, circuit))
        self._settle = settle = keep(partial(build_settling, circuit))
        self._lanes = keep(lambda root, events: LaneSweep(settle(root, events).diagram, root))
        self._certain = frozenset(
            event
            for event in self.logic.basic_events.values()
            if event > FALSE and not (circuit.chances[event] and circuit.chances[event ^ 1])
        )
        self._seen: dict[int, float] = {}

    @property
    def chances(self) -> dict[int, float]:
        return self.logic.circuit.chances | self._seen

    def diagram(self, root: int) -> Diagram:
        return self._settle(root, self._certain).diagram

    def absorbing(self, findings: Evidence) -> tuple[FaultTree, float]:
        """The tree after findings on basic events, and their log probability.

        They change chances but no diagram, and any number of them cannot underflow.
        """
        tree, chances, logs = copy.copy(self), self.chances, []
        tree._seen = dict(self._seen)
        for name, finding in findings.items():
            literals, states = self.logic.literals[name], self.network.variables[name].states
            weights = [
                chances[at] * likelihood(finding, state)
                for at, state in zip(literals, states, strict=True)
            ]
            if not (total := sum(weights)):
                return tree, -math.inf
            logs.append(math.log(total))
            tree._seen |= {at: weight / total for at, weight in zip(literals, weights, strict=True)}
        return tree, math.fsum(logs)

    def probability(self, findings: Evidence) -> float:
        """Soft findings count as if their greatest likelihood were 1."""
        root, chances = self.logic.conjunction(findings), self.chances
        if root == TRUE:
            return 1.0
        diagram = self.diagram(root)
        found = float(diagram.sweep(chances)[diagram.entries[root]])
        if found < _SMALLEST_TRUSTED:
            possible = {literal: chance > 0 for literal, chance in chances.items()}
            if diagram.sweep(possible, np.maximum)[diagram.entries[root]]:
                message = f"this has a probability below {_SMALLEST_TRUSTED:g}, too small to use"
                raise BeyondDiagrams(Diagnostic(message, "give basic events with `do`"))
        return found

    def log_evidence(self, given: Evidence) -> float:
        chance = self.probability(given)
        return math.log(chance) + log_scale(given) if chance else -math.inf

    def log_likelihoods_of(
        self, names: Sequence[str], codes: NDArray[np.integer], given: Evidence
    ) -> Floats:
        """log P(given, these variables' states) for each row. They must have no parents."""
        logs = np.full(len(codes), log_scale(given))
        varying: dict[int, Floats] = {}
        for name, column in zip(names, codes.T, strict=True):
            table = table_of(self.network, name)
            assert table is not None
            with np.errstate(divide="ignore"):
                logs += np.log(table[0])[column]
            for state, hold in enumerate(self.logic.holds[name]):
                varying[hold], varying[hold ^ 1] = 1.0 * (column == state), 1.0 * (column != state)
        with np.errstate(divide="ignore"):
            return np.asarray(logs + np.log(self._swept(given, varying, len(codes))))

    def probabilities(self, given: Evidence, roots: Mapping[str, Floats], rows: int) -> Floats:
        """P(given) with other tables for some basic events, each as (states, rows)."""
        varying = {
            literal: chances
            for name, table in roots.items()
            for literal, chances in zip(self.logic.literals[name], table, strict=True)
        }
        return self._swept(given, varying, rows)

    def _swept(self, findings: Evidence, varying: Mapping[int, Floats], rows: int) -> Floats:
        root = self.logic.conjunction(findings)
        if root == TRUE:
            return np.ones(rows)
        return self._lanes(root, self._certain.difference(varying))(self.chances, varying, rows)

    def row_work(self, given: Evidence) -> float:
        """About how many cells a row of `log_likelihoods_of` costs."""
        root = self.logic.conjunction(given)
        return 1.0 if root == TRUE else float(self.diagram(root).nodes)

    def relative_interventions(self, given: Evidence) -> ByState:
        """For all but logical gates, P(given | do(each state)) / P(given), or NaN if `unranked`."""
        root, chance = self.logic.conjunction(given), self.probability(given)
        found = self.diagram(root).conditionals(root, self.chances) if given else {}
        unknown = self.unranked(given)
        return {
            name: np.array([found.get(at, chance) / chance for at in holds])
            * (math.nan if name in unknown else 1)
            for name, holds in self.logic.holds.items()
        }

    def unranked(self, given: Evidence) -> set[str]:
        """The events of probability 0 or 1 that the diagram of these findings had no room for."""
        if not (given and self._certain):
            return set()
        constants = self._settle(self.logic.conjunction(given), self._certain).constants
        return {name for name, event in self.logic.basic_events.items() if event in constants}

    def marginals(self, targets: Iterable[str], given: Evidence) -> ByState:
        """The findings must be possible."""
        chances, targets = self.chances, list(targets)
        found: ByState = {}
        if events := [name for name in targets if name in self.logic.basic_events]:
            likelihoods = self.relative_interventions(given)
            for name in events:
                prior = np.array([chances[at] for at in self.logic.literals[name]])
                found[name] = prior * likelihoods[name] if prior.all() else prior
        gates = [name for name in targets if is_logical(self.network.nodes[name])]
        found |= zip(gates, self._both_states(gates, given), strict=True)
        drawn = {name: self.logic.literals[name] for name in targets if name not in found}
        together = self.together([at for literals in drawn.values() for at in literals], given)
        found |= zip(drawn, pieces(together, list(map(len, drawn.values()))), strict=True)
        return {name: found[name] / found[name].sum() for name in targets}

    def _both_states(self, gates: Sequence[str], given: Evidence) -> Floats:
        """One state is solved, and the other is what remains, unless that would lose digits."""
        literals = np.array([self.logic.literals[name] for name in gates], int).reshape(-1, 2)
        if not given:
            return self.together(literals.ravel().tolist(), given).reshape(-1, 2)
        solved, total = literals & 1 == 0, self.probability(given)
        found = np.empty(literals.shape)
        found[solved] = self.together(literals[solved].tolist(), given)
        found[~solved] = total - found[solved]
        doubtful = ~solved & (found < _LEAST_REMAINDER * total)
        found[doubtful] = self.together(literals[doubtful].tolist(), given)
        return found

    def together(self, literals: Sequence[int], given: Evidence) -> Floats:
        """The probability of each literal together with the findings."""
        circuit, evidence = self.logic.circuit, self.logic.conjunction(given)
        roots = [circuit.join(False, [evidence, literal]) for literal in literals]
        distinct = len({root >> 1 for root in roots})
        # Each such conjunction is about as large as the evidence's own diagram, or smaller.
        each = 0 if evidence == TRUE else self.diagram(evidence).nodes
        at_once = max(2, _NODES_AT_ONCE // each if each else len(roots))
        found: list[float] = []
        expected, built = each * distinct // 4, 0
        for start in progress.track(range(0, len(roots), at_once), "Solving gates"):
            if distinct > _FEW and expected > limits.DIAGRAM_NODES.most:
                raise TooManyGates(_TOO_MANY)
            batch = roots[start : start + at_once]
            diagram = self._diagram_of(tuple(batch), distinct > _FEW)
            found += diagram.sweep(self.chances)[[diagram.entries[at] for at in batch]].tolist()
            built += diagram.nodes
            expected = built * len(roots) // (len(found) + at_once)
        return np.array(found)

    def _diagram_of(self, roots: tuple[int, ...], of_many: bool) -> Diagram:
        if len(set(roots)) == 1:
            return self.diagram(roots[0])
        if not of_many:
            return self._build(tuple(dict.fromkeys(roots)))
        with suppress(BeyondDiagrams):
            return self._build(roots, _MOST_FOR_MANY)
        raise TooManyGates(_TOO_MANY)

    def explain(self, given: Evidence) -> Explanation:
        """The most probable states of the basic events, and of the gates that follow from them."""
        if not is_fault_tree(self.network):
            message = "a network this wide is explained only if it is all gates and basic events"
            raise BeyondDiagrams(Diagnostic(message, "leave out `explain`"))
        root, chances = self.logic.conjunction(given), self.chances
        # Soft evidence is no part of an explanation, so not needing it to pass costs nothing.
        weights = chances | {passes ^ 1: 1.0 for passes in self.logic.soft_events}
        chosen = {at >> 1: at for at in self.diagram(root).likeliest(root, weights)}
        events = [
            chosen.get(first >> 1, max(first, second, key=chances.__getitem__))
            for first, second in map(self.logic.literals.__getitem__, self.logic.basic_events)
        ]
        holding = self.logic.circuit.consequences(events)
        states = {
            name: variable.states[self.logic.literals[name][1] in holding]
            for name, variable in self.network.variables.items()
        }
        factors = [chances[literal] for literal in events]
        factors += [
            likelihoods[states[name]] / max(likelihoods.values())
            for name, likelihoods in given.items()
            if not isinstance(likelihoods, str)
        ]
        log = min(math.fsum(map(math.log, factors)) - math.log(self.probability(given)), 0.0)
        return Explanation(states, math.exp(log), log)
