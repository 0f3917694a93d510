"""What makes a sectioned network a legal MSBN (Xiang and An, Definitions 1 to 3).

Each rule looks only at the holders of one variable at a time, so checking is near-linear.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, islice, pairwise
from typing import Any

from msbnlang.diagnostics import Diagnostic, counted, listing
from msbnlang.model.graphs.components import components
from msbnlang.model.graphs.hypertree import (
    RootedHypertree,
    derive_hypertree,
    has_local_covering,
    overloaded,
)
from msbnlang.model.graphs.walks import ancestors, find_cycle
from msbnlang.model.network import Network
from msbnlang.model.sectioning import Hyperlink, Sectioning
from msbnlang.model.text.spelling import split_lag
from msbnlang.model.variable import Arc

__all__ = ["Fault", "check_network", "check_sectioning", "derive_hypertree", "holding_the_start"]

# Working out a repair walks the hypertree, so both numbers keep a hopeless model quick.
_MOST_FAULTS_PER_RULE = 100
_MOST_HOMES_TRIED = 20


@dataclass(frozen=True, slots=True)
class Fault(Diagnostic):
    """A broken rule. The first of each list is the best place to point at."""

    variables: tuple[str, ...] = ()
    subnets: tuple[str, ...] = ()
    arcs: tuple[Arc, ...] = ()
    hyperlink: Hyperlink | None = None


def check_sectioning(sectioning: Sectioning) -> list[Fault]:
    """The rules that do not depend on arcs: a tree, local covering, and the two bounds."""
    if not sectioning:
        return []
    if faults := _gather(_not_a_tree(sectioning)):
        return faults
    tree = RootedHypertree(sectioning)
    return _gather(
        _broken_covering(sectioning, tree),
        _excess_degree(sectioning, tree),
        _excess_interface(sectioning),
    )


def check_network(network: Network) -> list[Fault]:
    """The rules that depend on arcs; `check_sectioning` has the others.

    A subnet's variables that the network lacks are passed over.
    """
    if cycle := find_cycle(network.parents):
        route = " -> ".join([cycle[0][0], *(child for _, child in cycle[:50])])
        message = f"the arcs form a cycle: {route}{' ...' * (len(cycle) > 50)}"
        return [Fault(message, "remove or reverse one of them", arcs=tuple(cycle))]
    if not network.sectioning:
        return []
    return _gather(_homeless(network), _split_families(network)) or _gather(
        _unnested_parents(network), _disconnected(network)
    )


def _gather(*rules: Iterable[Fault]) -> list[Fault]:
    return [fault for rule in rules for fault in islice(rule, _MOST_FAULTS_PER_RULE)]


def _not_a_tree(sectioning: Sectioning) -> Iterator[Fault]:
    main, *others = components(sectioning.subnets, sectioning.hyperlinks)
    if not others and len(sectioning.hyperlinks) == len(main) - 1:
        return
    from networkx.utils import UnionFind

    joined: Any = UnionFind()
    for link in sectioning.hyperlinks:
        if joined[link[0]] == joined[link[1]]:
            message = f"the hyperlink {_show_link(link)} closes a loop, but a hypertree has none"
            help = "remove it, or another link of that loop"
            yield Fault(message, help, subnets=link, hyperlink=link)
        joined.union(*link)
    reached = set(main)
    for piece in others:
        link = _widest_link(sectioning, reached, piece) or (main[0], piece[0])
        reached.update(piece)
        message = f"no hyperlinks lead from `{main[0]}` to {listing(piece)}"
        help = f"add {_show_link(link)}, or write no links and have them derived"
        yield Fault(message, help, subnets=tuple(piece))


def _widest_link(sectioning: Sectioning, reached: set[str], piece: list[str]) -> Hyperlink | None:
    overlaps = Counter(
        (holder, subnet)
        for subnet in piece
        for variable in sectioning.subnets[subnet]
        for holder in sectioning.holders[variable]
        if holder in reached
    )
    return max(overlaps, key=overlaps.__getitem__, default=None)


def _broken_covering(sectioning: Sectioning, tree: RootedHypertree) -> Iterator[Fault]:
    relinked = cache(lambda: _relinked(sectioning))
    for variable, holders in sectioning.holders.items():
        first, *others = tree.tops(holders)
        if not others:
            continue
        routes = chain.from_iterable(tree.path(first, top) for top in others[:_MOST_HOMES_TRIED])
        gaps = [s for s in dict.fromkeys(routes) if variable not in sectioning.members[s]]
        message = (
            f"`{variable}` is in subnets {listing(holders)} but not in {listing(gaps)} "
            "between them, which breaks local covering"
        )
        help = _show_additions({variable: gaps})
        if has_local_covering(relinked()):
            help += f", or {_show_hypertree(relinked())}"
        else:
            message += "; no hypertree avoids this, since the subnets share variables in a ring"
        yield Fault(message, help, variables=(variable,), subnets=(*gaps, *holders))


def _excess_degree(sectioning: Sectioning, tree: RootedHypertree) -> Iterator[Fault]:
    relinked = cache(lambda: _relinked(sectioning))
    for subnet in overloaded(sectioning):
        neighbours = tree.neighbours[subnet]
        message = (
            f"subnet `{subnet}` has {counted(len(neighbours), 'hyperlink')} "
            f"(to {listing(neighbours)}), but `max_degree` is {sectioning.max_degree}"
        )
        help = f"raise `max_degree` to {len(neighbours)}"
        if has_local_covering(relinked()) and not overloaded(relinked()):
            help += f", or {_show_hypertree(relinked())}"
        else:
            message += "; no hypertree keeps both that bound and local covering"
            help += ", or merge two of those neighbours"
        yield Fault(message, help, subnets=(subnet, *neighbours))


def _relinked(sectioning: Sectioning) -> Sectioning:
    return derive_hypertree(replace(sectioning, hyperlinks=()))


def _excess_interface(sectioning: Sectioning) -> Iterator[Fault]:
    most = sectioning.max_interface
    for link in sectioning.hyperlinks:
        if most is not None and len(shared := _present(sectioning, link)) > most:
            message = (
                f"subnets {listing(link)} share {counted(len(shared), 'variable')} "
                f"({listing(shared)}), but `max_interface` is {most}"
            )
            help = (
                f"raise `max_interface` to {len(shared)}, "
                f"or keep {len(shared) - most} of them in only one of the two"
            )
            yield Fault(message, help, variables=shared, subnets=link, hyperlink=link)


def _present(sectioning: Sectioning, link: Hyperlink) -> tuple[str, ...]:
    """An interface without its earlier copies, since a variable counts once."""
    names, held = sectioning.interface(*link), sectioning.holders
    return tuple(n for n in names if (plain := split_lag(n)[0]) == n or plain not in held)


def holding_the_start(network: Network) -> Network:
    """Time ties distant variables together, so their earlier copies may depend on each other.

    If no subnet holds such a family, the copies join every subnet, which keeps them all legal.
    """
    sectioning = network.sectioning
    copies = [name for name, variable in network.variables.items() if variable.lag]
    if not sectioning or all(sectioning.owner((n, *network.parents[n])) for n in copies):
        return network
    shared = ancestors(network.parents, copies)
    added = [name for name in network.nodes if name in shared]
    subnets = {s: tuple(dict.fromkeys([*held, *added])) for s, held in sectioning.subnets.items()}
    return replace(network, sectioning=replace(sectioning, subnets=subnets))


def _homeless(network: Network) -> Iterator[Fault]:
    sectioning = network.sectioning
    for name, parents in network.parents.items():
        if name not in sectioning.holders:
            home = sectioning.owner(parents) if parents else None
            help = _show_additions({name: [home]}) if home else f"add `{name}` to a subnet"
            yield Fault(f"`{name}` is in no subnet", help, variables=(name,))


def _split_families(network: Network) -> Iterator[Fault]:
    """A family within one subnet is also what makes each hyperlink a d-sepset."""
    sectioning = network.sectioning
    tree = cache(lambda: None if any(_not_a_tree(sectioning)) else RootedHypertree(sectioning))
    for child, parents in network.parents.items():
        family = (child, *parents)
        if sectioning.owner(family) is None and all(v in sectioning.holders for v in family):
            yield _split_family(sectioning, tree(), child, parents)


def _split_family(
    sectioning: Sectioning, tree: RootedHypertree | None, child: str, parents: Sequence[str]
) -> Fault:
    family = (child, *parents)
    home, additions = _smallest_repair(sectioning, tree, family)
    loose = [parent for parent in parents if sectioning.owner((child, parent)) is None]
    culprits = loose or sorted(parents, key=lambda parent: parent not in additions)
    arcs = tuple((parent, child) for parent in culprits)
    link = None if loose or tree is None else _severing_link(sectioning, tree, family)
    message = f"no subnet holds `{child}` together with its parents {listing(parents)}"
    if loose:
        message = (
            f"no subnet holds both ends of {_show_arcs(arcs)}: `{child}` is in "
            f"{listing(sectioning.holders[child])}, and `{loose[0]}` is in "
            f"{listing(sectioning.holders[loose[0]])}"
        )
    elif link:
        message = (
            f"the hyperlink {_show_link(link)} is not a d-sepset: `{child}` has parents on both "
            f"sides ({_show_arcs(arcs)}), so no subnet holds its whole family"
        )
    subnets = tuple(dict.fromkeys([home, *sectioning.holders[child]]))
    help = _show_additions(additions)
    return Fault(message, help, variables=family, subnets=subnets, arcs=arcs, hyperlink=link)


def _smallest_repair(
    sectioning: Sectioning, tree: RootedHypertree | None, family: Sequence[str]
) -> tuple[str, dict[str, list[str]]]:
    """A subnet to hold the family, and where to add whom so that local covering survives."""

    def additions(home: str) -> dict[str, list[str]]:
        routes = {v: tree.path(sectioning.holders[v][0], home) if tree else [home] for v in family}
        gaps = {v: [s for s in routes[v] if v not in sectioning.members[s]] for v in family}
        return {variable: subnets for variable, subnets in gaps.items() if subnets}

    held = Counter(subnet for variable in family for subnet in sectioning.holders[variable])
    repairs = [(home, additions(home)) for home, _ in held.most_common(_MOST_HOMES_TRIED)]
    return min(repairs, key=lambda repair: sum(map(len, repair[1].values())))


def _severing_link(
    sectioning: Sectioning, tree: RootedHypertree, family: Sequence[str]
) -> Hyperlink | None:
    """A hyperlink with some of the family wholly on each side."""
    # Of subtrees that do not all meet, the one whose top is lowest misses another.
    tops = [tree.tops(sectioning.holders[variable])[0] for variable in family]
    lowest = max(tops, key=tree.depth.__getitem__)
    return (tree.above[lowest], lowest) if lowest in tree.above else None


def _unnested_parents(network: Network) -> Iterator[Fault]:
    """Definition 2 holds for every pair of subnets if each child's parents nest across them."""
    sectioning = network.sectioning
    for child, parents in network.parents.items():
        holders = sectioning.holders[child]
        if len(parents) < 2 or len(holders) < 3:
            continue
        held = {subnet: sectioning.members[subnet].intersection(parents) for subnet in holders}
        for small, large in pairwise(sorted(holders, key=lambda subnet: len(held[subnet]))):
            if stray := [parent for parent in parents if parent in held[small] - held[large]]:
                other = next(parent for parent in parents if parent in held[large] - held[small])
                arcs = (stray[0], child), (other, child)
                yield Fault(
                    f"subnets `{small}` and `{large}`, taken alone, do not meet in a d-sepset: "
                    f"each holds one of {_show_arcs(arcs)}; inference is still exact",
                    _show_additions({parent: [large] for parent in stray}),
                    severity="warning",
                    variables=(child,),
                    subnets=(small, large),
                    arcs=arcs,
                )
                break


def _disconnected(network: Network) -> Iterator[Fault]:
    """A variable is one piece with its earlier copies."""
    sectioning, variables = network.sectioning, network.variables
    parents = {
        name: [plain for each in above if (plain := variables[each].plain_name) in variables]
        for name, above in network.parents.items()
        if not variables[name].lag
    }
    each_connected = True
    for subnet, members in sectioning.members.items():
        present = [variable for variable in sectioning.subnets[subnet] if variable in parents]
        arcs = ((parent, v) for v in present for parent in parents[v] if parent in members)
        if apart := _apart(components(present, arcs)):
            each_connected = False
            yield Fault(
                f"subnet `{subnet}` is not connected: none of its arcs joins {listing(apart)} "
                "to its other variables",
                "add an arc, or move them to another subnet; inference is exact either way",
                severity="warning",
                variables=apart,
                subnets=(subnet,),
            )
    every_arc = ((parent, v) for v in parents for parent in parents[v])
    if each_connected and (apart := _apart(components(parents, every_arc))):
        yield Fault(
            f"the network is not connected: no arc joins {listing(apart)} to the rest",
            "share a variable between their subnets; inference is exact either way",
            severity="warning",
            variables=apart,
            subnets=tuple(sectioning.holders[apart[0]]),
        )


def _apart(pieces: list[list[str]]) -> tuple[str, ...]:
    """Everything outside the largest piece."""
    return tuple(chain.from_iterable(sorted(pieces, key=len, reverse=True)[1:]))


def _show_link(link: Hyperlink) -> str:
    return f"`{link[0]} -- {link[1]}`"


def _show_arcs(arcs: Iterable[Arc]) -> str:
    return listing(f"{parent} -> {child}" for parent, child in arcs)


def _show_hypertree(sectioning: Sectioning) -> str:
    return f"use the hyperlinks {listing(' -- '.join(link) for link in sectioning.hyperlinks)}"


def _show_additions(additions: Mapping[str, Sequence[str]]) -> str:
    return "add " + ", and ".join(
        f"`{variable}` to subnet{'s' * (len(subnets) > 1)} {listing(subnets)}"
        for variable, subnets in additions.items()
    )
