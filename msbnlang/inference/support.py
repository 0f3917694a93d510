"""Whether an answer rests on rows of learned tables that few records, or none, stand behind."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace

import numpy as np

from msbnlang.arrays import Ints
from msbnlang.diagnostics import InputError, counted, listing
from msbnlang.inference.asking import Query, by_junction_trees
from msbnlang.model.evidence import Evidence
from msbnlang.model.graphs.walks import ancestors
from msbnlang.model.network import Network, Node
from msbnlang.model.results.answer import Answer
from msbnlang.model.sectioning import Sectioning
from msbnlang.model.text.chances import percent
from msbnlang.model.variable import Variable

FEW_RECORDS = 5
_TELLING_SHARE = 0.25
_NEARLY_CERTAIN = 0.99
_MOST_NOTES = 3
_THIN = f"a combination with fewer than {FEW_RECORDS} records"

Ask = Callable[[Query, Evidence], Answer]


def support_notes(
    network: Network,
    targets: Collection[str],
    given: Evidence,
    ask: Ask = by_junction_trees,
    recorded: Mapping[str, bool] | None = None,
) -> tuple[str, ...]:
    """A sentence for each variable whose parents are likely to be in a thinly recorded row.

    `ask` may answer for many cases. `recorded` then has the variables that any of them shows,
    each with whether all do.
    """
    seen = {**(recorded or {}), **{name: isinstance(f, str) for name, f in given.items()}}
    known = {name for name, is_certain in seen.items() if is_certain and name not in targets}
    requisite = _requisite(network, targets, seen, known)
    flags = {name: flag for name in requisite if (flag := _flag(network, name, given))}
    if not flags:
        return ()
    nodes = {**network.nodes, **{flag.variable.name: flag for flag in flags.values()}}
    asked = [flag.variable.name for flag in flags.values()]
    try:
        answer = ask(
            Query(replace(network, nodes=nodes, sectioning=Sectioning()), {}, asked), given
        )
    except InputError:
        return ("Whether enough records stand behind this answer could not be worked out.",)
    numbers = answer.probabilities[None] if answer.cases is None else answer.cases.probabilities
    shares = dict(zip(flags, numbers[:, 1::2].T, strict=True))
    thin = [name for name, share in shares.items() if (share >= _TELLING_SHARE).any()]
    thin.sort(key=lambda name: (name not in targets, -shares[name].sum()))
    notes = []
    for name in thin[:_MOST_NOTES]:
        if answer.cases is None:
            finding = _of_one(network, name, given, float(shares[name][0]))
        else:
            finding = _of_cases(name, np.flatnonzero(shares[name] >= _TELLING_SHARE))
        notes.append(f"{finding}, so {_consequence(network.nodes[name], name in targets)}.")
    others = [f"Few records stand behind {listing(thin[_MOST_NOTES:])} here too."]
    return (*notes, *(others if len(thin) > _MOST_NOTES else ()))


def independence_notes(
    network: Network, targets: Collection[str], given: Evidence
) -> tuple[str, ...]:
    """A sentence if the answer mixes learned earlier copies, which have only their frequencies."""
    known = {name for name, finding in given.items() if isinstance(finding, str)}
    copies = [name for name, node in network.nodes.items() if node.variable.lag and node.estimated]
    above = ancestors(network.parents, [*targets, *given]) if copies else ()
    copies = [name for name in copies if name in above]
    if len(copies) < 2 or known.issuperset(copies):
        return ()
    return (
        f"This takes {listing(copies)} as independent, which they seldom are. Give them all, or "
        "use `assess` or `forecast`, which know how they go together.",
    )


def _requisite(
    network: Network, targets: Collection[str], seen: Collection[str], known: set[str]
) -> list[str]:
    """The variables whose tables bear on the targets: in the moral graph of everything above what
    is asked or seen, those whose family the `known` variables do not cut off from a target."""
    above = ancestors(network.parents, [*targets, *seen])
    families = {name: {name, *network.parents[name]} - known for name in above}
    linked: dict[str, list[str]] = defaultdict(list)
    for first, *others in filter(None, families.values()):
        for other in others:
            linked[first].append(other)
            linked[other].append(first)
    reached = ancestors(linked, targets)
    return [name for name in network.nodes if name in above and families[name] & reached]


def _flag(network: Network, name: str, given: Evidence) -> Node | None:
    """A variable that is `yes` when this one's parents are in a row with few records."""
    node, parents = network.nodes[name], network.parents[name]
    if node.support is not None:
        thin = node.support < FEW_RECORDS
    elif (records := _records(network, name, given)) is not None:
        # A gate too wide for a table is checked only if all its parents are given.
        thin, parents = np.array([records < FEW_RECORDS]), ()
    else:
        return None
    # No reader lets a NUL into a name, so this one is free.
    flag = Variable(f"{name}\0thin", ("no", "yes"))
    return Node(flag, parents, np.eye(2)[thin.astype(int)]) if thin.any() else None


def _records(network: Network, name: str, given: Evidence) -> float | None:
    """Those behind the row that the findings pick, if they pick one."""
    node = network.nodes[name]
    row = dict(_settled(network, node, given))
    # A gate shares what it learns among assets and seasons, so their records count together.
    causes = [p for p in node.parents if not (node.gate and network.variables[p].context)]
    if not node.estimated or not row.keys() >= set(causes):
        return None
    if node.support is not None:
        at = tuple(row.get(parent, 0) for parent in node.parents)
        return float(node.support.reshape(network.family_shape(name)[:-1])[at])
    assert node.gate and node.gate.estimate
    needed = {node.gate.parents.index(cause): row[cause] for cause in causes}
    rows = zip(node.gate.estimate.combinations, node.gate.estimate.counts, strict=True)
    return sum(count for states, count in rows if all(states[at] == s for at, s in needed.items()))


def _settled(network: Network, node: Node, given: Evidence) -> Iterator[tuple[str, int]]:
    """The parents that are seen, or held, in one state."""
    for parent in map(network.nodes.__getitem__, node.parents):
        name, table = parent.variable.name, parent.table
        if isinstance(state := given.get(name), str):
            yield name, parent.variable.states.index(state)
        elif table is not None and len(table) == 1 and table.max() == 1:
            yield name, int(table.argmax())


def _of_one(network: Network, name: str, given: Evidence, share: float) -> str:
    if (records := _records(network, name, given)) is None:
        if share > _NEARLY_CERTAIN:
            return f"The causes of `{name}` are here in {_THIN}"
        return (
            f"There is a {percent(share, 2)} chance here that the causes of `{name}` are in {_THIN}"
        )
    count = math.floor(records + 0.5)
    shown = {0: "No records show", 1: "Only 1 record shows"}.get(
        count, f"Only {count} records show"
    )
    row = [
        f"{parent} = {network.variables[parent].states[state]}"
        for parent, state in _settled(network, network.nodes[name], given)
    ]
    return f"{shown} `{name}` with {listing(row)}" if row else f"{shown} `{name}`"


def _of_cases(name: str, rows: Ints) -> str:
    first = f"row {rows[0] + 1:,}" + " is the first" * (len(rows) > 1)
    return (
        f"In {counted(len(rows), 'case')} ({first}), the causes of `{name}` may well be in {_THIN}"
    )


def _consequence(node: Node, is_target: bool) -> str:
    if not is_target:
        return "the answer may be off"
    return "the answer is " + (
        "extrapolated from others" if node.gate else "little more than a guess"
    )
