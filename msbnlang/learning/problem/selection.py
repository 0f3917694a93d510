"""Which variables, subnets and experts a `learn` step is about."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, pairwise, product

from msbnlang.diagnostics import InputError, listing, refuse, suggest
from msbnlang.model.beliefs import Constraints, Expert
from msbnlang.model.graphs.hypertree import restricted
from msbnlang.model.graphs.legality import check_sectioning
from msbnlang.model.sectioning import Sectioning
from msbnlang.model.text.spelling import split_lag
from msbnlang.model.variable import Arc, Variable

Variables = Mapping[str, Variable]


def chosen_variables(
    columns: Variables, declared: Variables, start: Variables, chosen: Sequence[str] | None
) -> Variables:
    """By default all. Declarations that share no name with the data are about something else."""
    applies = not columns.keys().isdisjoint(declared)
    known = {**(declared if applies else {}), **columns, **start}
    if chosen is None:
        return known
    if not chosen:
        raise refuse("`variables` is empty", "name some, or leave the setting out")
    return {name: known[name] for name in chosen}


def _refuse_unknown(names: Iterable[str], known: Collection[str], place: str) -> None:
    for name in names:
        if name not in known and split_lag(name)[0] not in known:
            raise refuse(f"unknown variable `{name}` in {place}", suggest(name, known, "variables"))


def check_names(
    experts: Sequence[Expert], constraints: Constraints, sectioning: Sectioning, known: set[str]
) -> None:
    for expert in experts:
        named = chain(*expert.arcs, *expert.denied, expert.scope or ())
        _refuse_unknown(named, known, f"expert `{expert.name}`")
    tiers = chain.from_iterable(chain.from_iterable(constraints.tiers))
    named = chain(*constraints.required, *constraints.forbidden, tiers)
    _refuse_unknown(named, known, "the constraints")
    for subnet, members in sectioning.subnets.items():
        _refuse_unknown(members, known, f"subnet `{subnet}`")


def experts_on(experts: Sequence[Expert], variables: Variables) -> list[Expert]:
    """Without those who speak only of other variables."""

    def is_concerned(expert: Expert) -> bool:
        named = {*chain(*expert.arcs, *expert.denied, expert.scope or ())}
        return not named or not named.isdisjoint(variables)

    return list(filter(is_concerned, experts))


def sectioning_over(sectioning: Sectioning, variables: Variables) -> Sectioning:
    """The subnets without the variables that are not being learned."""
    if variables.keys().isdisjoint(sectioning.holders):
        return Sectioning()
    if homeless := [name for name in variables if name not in sectioning.holders]:
        help = "add to a subnet, or leave out with `variables = [...]`"
        raise refuse(f"no subnet holds {listing(homeless)}", help)
    narrowed = restricted(sectioning, variables)
    if errors := [fault for fault in check_sectioning(narrowed) if fault.severity == "error"]:
        raise InputError(*errors)
    return narrowed


def in_order(
    constraints: Constraints,
    order: Sequence[str] | None,
    variables: Variables,
    start: Sequence[Arc],
) -> Constraints:
    """K2's order, as one more line of tiers."""
    # Earlier copies and context have no parents, so they need no place in it.
    present = {name: item for name, item in variables.items() if not (item.lag or item.context)}
    order = [
        name for name in order or _causes_first(constraints, present, start) if name in present
    ]
    return replace(constraints, tiers=(*constraints.tiers, tuple((name,) for name in order)))


def _causes_first(
    constraints: Constraints, variables: Variables, start: Sequence[Arc]
) -> list[str]:
    """The variables' own order, changed as far as the constraints and the start's arcs call for."""
    import networkx as nx

    steps = (step for line in constraints.tiers for step in pairwise(line))
    tiered = [arc for earlier, later in steps for arc in product(earlier, later)]
    position = {name: at for at, name in enumerate(variables)}
    for arcs in ([*tiered, *start], tiered, start, []):
        graph: nx.DiGraph[str] = nx.DiGraph([*constraints.required, *arcs])
        graph.add_nodes_from(variables)
        if nx.is_directed_acyclic_graph(graph):
            return list(nx.lexicographical_topological_sort(graph, lambda n: position.get(n, -1)))
    return list(variables)
