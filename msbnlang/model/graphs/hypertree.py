"""Finding a hypertree for subnets that have none, and walking one that they have."""

from __future__ import annotations

import heapq
from collections import Counter, deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from msbnlang.model.graphs.components import components
from msbnlang.model.sectioning import Hyperlink, Sectioning


class RootedHypertree:
    """The hyperlinks hung from the first subnet. They must form a tree."""

    def __init__(self, sectioning: Sectioning) -> None:
        self.neighbours: dict[str, list[str]] = {subnet: [] for subnet in sectioning.subnets}
        for first, second in sectioning.hyperlinks:
            self.neighbours[first].append(second)
            self.neighbours[second].append(first)
        order = [next(iter(sectioning.subnets))]
        self.above: dict[str, str] = {}
        self.depth = {order[0]: 0}
        for subnet in order:
            for below in self.neighbours[subnet]:
                if below not in self.depth:
                    self.above[below], self.depth[below] = subnet, self.depth[subnet] + 1
                    order.append(below)

    def depth_first(self) -> list[str]:
        order, pending = [], [next(iter(self.depth))]
        while pending:
            order.append(subnet := pending.pop())
            pending += (s for s in self.neighbours[subnet] if self.above.get(s) == subnet)
        return order

    def path(self, start: str, end: str) -> list[str]:
        outward, inward = [start], [end]
        while outward[-1] != inward[-1]:
            deeper = outward if self.depth[outward[-1]] >= self.depth[inward[-1]] else inward
            deeper.append(self.above[deeper[-1]])
        return outward + inward[-2::-1]

    def tops(self, subnets: Collection[str]) -> list[str]:
        """The highest subnet of each connected stretch of `subnets`."""
        among = set(subnets)
        return [subnet for subnet in subnets if self.above.get(subnet) not in among]


def derive_hypertree(sectioning: Sectioning) -> Sectioning:
    """The same subnets with hyperlinks, unless they have some.

    The result has local covering, and keeps to `max_degree`, whenever any hypertree does.
    Otherwise it is still a tree, and `check_sectioning` says why none is legal.
    """
    if sectioning.hyperlinks or len(sectioning.subnets) < 2:
        return sectioning
    linked = replace(sectioning, hyperlinks=tuple(_maximum_cardinality_links(sectioning)))
    if not overloaded(linked) or not has_local_covering(linked):
        return linked
    return replace(linked, hyperlinks=_spread_links(linked) or linked.hyperlinks)


def restricted(sectioning: Sectioning, names: Collection[str]) -> Sectioning:
    """The sectioning of a network that holds only some of the variables."""
    kept = {s: tuple(v for v in held if v in names) for s, held in sectioning.subnets.items()}
    kept = {subnet: held for subnet, held in kept.items() if held}
    links = tuple(link for link in sectioning.hyperlinks if link[0] in kept and link[1] in kept)
    is_tree = len(links) == len(kept) - 1
    return derive_hypertree(replace(sectioning, subnets=kept, hyperlinks=links if is_tree else ()))


def overloaded(sectioning: Sectioning) -> list[str]:
    """The subnets with more hyperlinks than `max_degree`."""
    most = sectioning.max_degree
    degrees = Counter(subnet for link in sectioning.hyperlinks for subnet in link)
    return [subnet for subnet in sectioning.subnets if most is not None and degrees[subnet] > most]


def has_local_covering(sectioning: Sectioning) -> bool:
    tree = RootedHypertree(sectioning)
    return all(len(tree.tops(holders)) == 1 for holders in sectioning.holders.values())


def _maximum_cardinality_links(sectioning: Sectioning) -> Iterator[Hyperlink]:
    """Tarjan and Yannakakis's search: next comes the subnet with the most variables seen."""
    names = list(sectioning.subnets)
    position = {subnet: index for index, subnet in enumerate(names)}
    seen_in = dict.fromkeys(names, 0)
    last_met_through: dict[str, str] = {}
    seen: set[str] = set()
    queue, previous = [(0, index) for index in range(len(names))], None
    while queue:
        subnet = names[heapq.heappop(queue)[1]]
        if seen_in.pop(subnet, None) is None:
            continue
        if previous is not None:
            yield last_met_through.get(subnet, previous), subnet
        previous = subnet
        for variable in sectioning.members[subnet] - seen:
            seen.add(variable)
            for holder in filter(seen_in.__contains__, sectioning.holders[variable]):
                seen_in[holder] += 1
                last_met_through[holder] = subnet
                heapq.heappush(queue, (-seen_in[holder], position[holder]))


@dataclass(eq=False)
class _Ends:
    """Some ends of hyperlinks, each of which may rest on any of these subnets."""

    count: int
    subnets: Sequence[str]
    first_with_room: int = 0


def _spread_links(sectioning: Sectioning) -> tuple[Hyperlink, ...]:
    """A hypertree with the same interfaces and within `max_degree`; empty if there is none.

    All hypertrees have the same interfaces. The holders of one interface fall into groups that
    larger interfaces tie together, and its links may be any tree over those groups. So k groups
    need one link end each and k - 2 more anywhere, and placing the ends is a bipartite matching.
    """
    assert sectioning.max_degree is not None
    demands = [
        ([_Ends(1, group) for group in groups], _Ends(len(groups) - 2, list(chain(*groups))))
        for groups in _groups_by_interface(sectioning)
    ]
    matching = _Matching(sectioning.subnets, sectioning.max_degree)
    every_ends = [ends for fixed, free in demands for ends in (*fixed, free)]
    for ends in sorted(every_ends, key=lambda ends: len(ends.subnets)):
        if not all(matching.place(ends) for _ in range(ends.count)):
            return ()
    placed = matching.places()
    links: list[Hyperlink] = []
    for fixed, free in demands:
        group_of = {subnet: ends for ends in fixed for subnet in ends.subnets}
        for subnet in placed.get(free, ()):
            placed[group_of[subnet]].append(subnet)
        links += _tree_through([placed[ends] for ends in fixed])
    return tuple(links)


def _groups_by_interface(sectioning: Sectioning) -> Iterator[list[list[str]]]:
    members, tree = sectioning.members, RootedHypertree(sectioning)
    shared = {subnet: members[subnet] & members[above] for subnet, above in tree.above.items()}
    for interface in dict.fromkeys(shared.values()):
        lists = (sectioning.holders[name] for name in interface)
        candidates = min(lists, key=len) if interface else members
        holders = [subnet for subnet in candidates if members[subnet] >= interface]
        ties = [(s, tree.above[s]) for s in holders if shared.get(s, interface) > interface]
        yield components(holders, ties)


class _Matching:
    """Link ends on subnets, at most `capacity` on each."""

    def __init__(self, subnets: Collection[str], capacity: int) -> None:
        self._capacity = capacity
        self._resting: dict[str, list[_Ends]] = {subnet: [] for subnet in subnets}

    def place(self, new: _Ends) -> bool:
        """Place one more end, moving others along a shortest augmenting path if need be."""
        evicted_from: dict[_Ends, tuple[str, _Ends] | None] = {new: None}
        queue = deque([new])
        while queue:
            ends = queue.popleft()
            if (subnet := self._room_for(ends)) is not None:
                self._resting[subnet].append(ends)
                while move := evicted_from[ends]:
                    subnet, successor = move
                    self._resting[subnet][self._resting[subnet].index(ends)] = successor
                    ends = successor
                return True
            for subnet in ends.subnets:
                for other in self._resting[subnet]:
                    if other not in evicted_from:
                        evicted_from[other] = subnet, ends
                        queue.append(other)
        return False

    def places(self) -> dict[_Ends, list[str]]:
        places: dict[_Ends, list[str]] = {}
        for subnet, resting in self._resting.items():
            for ends in resting:
                places.setdefault(ends, []).append(subnet)
        return places

    def _room_for(self, ends: _Ends) -> str | None:
        # A full subnet stays full, so the scan never starts over.
        while ends.first_with_room < len(ends.subnets):
            subnet = ends.subnets[ends.first_with_room]
            if len(self._resting[subnet]) < self._capacity:
                return subnet
            ends.first_with_room += 1
        return None


def _tree_through(groups: list[list[str]]) -> Iterator[Hyperlink]:
    """Pair up each group's link ends into a tree over the groups."""
    first, *others = sorted(groups, key=len, reverse=True)
    open_ends = deque(first)
    for end, *rest in others:
        yield open_ends.popleft(), end
        open_ends += rest
