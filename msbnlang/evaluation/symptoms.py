"""Which variables may predict a failure, when the user has not said: none that may follow it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

from msbnlang.model.beliefs import Constraints, Expert
from msbnlang.model.graphs.walks import Parents, ancestors
from msbnlang.model.network import Network
from msbnlang.model.variable import Arc


@dataclass(frozen=True)
class Precedence:
    """What the declarations say comes before a target, and what from it on."""

    before: frozenset[str]
    onward: frozenset[str]
    forbidden: frozenset[Arc]
    tiered: bool
    """Whether a `tiers` line puts anything before the target, so that `before` is the answer."""

    def inputs(self, names: Iterable[str], networks: Sequence[Network]) -> frozenset[str]:
        if self.tiered:
            return self.before.intersection(names)
        return frozenset(names).difference(*map(self._possible_symptoms, networks))

    def _possible_symptoms(self, network: Network) -> set[str]:
        """What lies downstream, if every arc may be turned but those that meet in a collider.

        Directions that only follow from a collider further up are not trusted: an alarm that
        nearly copies the failure is easily learned as the one cause between it and all the rest.
        """
        settled = _collider_arcs(network.parents)
        turned = (arc[::-1] for arc in network.arcs if arc not in settled)
        possible = (arc for arc in chain(network.arcs, turned) if arc not in self.forbidden)
        before = self.before.union(
            network.timeline.carried if network.timeline else (),
            (name for name, item in network.variables.items() if item.lag or item.context),
        )
        return _downstream((arc for arc in possible if arc[1] not in before), self.onward)


def _collider_arcs(parents: Parents) -> set[Arc]:
    """The arcs whose child has another parent that no arc joins to theirs."""

    def joined(first: str, second: str) -> bool:
        return first in parents[second] or second in parents[first]

    return {
        (parent, child)
        for child, family in parents.items()
        for parent in family
        if any(not joined(parent, other) for other in family if other != parent)
    }


def declared_precedence(
    target: str, constraints: Constraints, experts: Sequence[Expert], written: Iterable[Arc] = ()
) -> Precedence:
    """Constraints have the last word, and `written` arcs count as one more expert's.

    Where experts disagree, a variable counts as a symptom.
    """
    earlier, level, later = set[str](), set[str](), {target}
    for tiers in constraints.tiers:
        for index in (index for index, tier in enumerate(tiers) if target in tier):
            earlier.update(*tiers[:index])
            level.update(tiers[index])
            later.update(*tiers[index + 1 :])
    tiered = bool(earlier)
    earlier |= _upstream(constraints.required, [target]) - {target}
    believed = (
        arc for expert in experts for arc, weight in expert.arcs.items() if weight * expert.weight
    )
    arcs = [*constraints.required, *believed, *written]
    onward = _downstream((arc for arc in arcs if arc[1] not in earlier), later)
    # Experts do take an alarm for a cause, so their word does not lift it out of the target's tier.
    before = earlier | (_upstream(arcs, [target]) - onward - (level if tiered else set()))
    return Precedence(
        frozenset(before), frozenset(onward), frozenset(constraints.forbidden), tiered
    )


def _upstream(arcs: Iterable[Arc], names: Iterable[str]) -> set[str]:
    parents: defaultdict[str, list[str]] = defaultdict(list)
    for parent, child in arcs:
        parents[child].append(parent)
    return ancestors(parents, names)


def _downstream(arcs: Iterable[Arc], names: Iterable[str]) -> set[str]:
    return _upstream(((child, parent) for parent, child in arcs), names)
