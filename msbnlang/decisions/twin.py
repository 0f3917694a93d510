"""One network for every plan: each action is a root that switches it on.

What was seen was seen before anybody acted, so a variable that is both informed by a finding and
changed by an action has two copies, as in Balke and Pearl's twin networks. It keeps its earlier
state unless an action imposes another or changes one of its parents, and in that case it follows
its table afresh. With no findings this is the usual `do`.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from msbnlang import limits
from msbnlang.inference.diagrams.logic import is_logical
from msbnlang.model.graphs.walks import ancestors, parents_first
from msbnlang.model.network import Network, Node
from msbnlang.model.results.decision import Action
from msbnlang.model.variable import Variable

_FLAG = ("no", "yes")


@dataclass(frozen=True, eq=False)
class Twin:
    network: Network
    """Under their own names, the variables as they are after acting."""
    switches: Sequence[str]
    """For each action, a root that is `yes` if the plan takes it. Both states are even."""
    before: Mapping[str, str]
    """For each variable that was seen, its name as it was then."""


def twin(network: Network, actions: Sequence[Action], seen: Collection[str] = ()) -> Twin:
    """Each action's `do` maps variables of the network to distributions."""
    acting = {name: [at for at, a in enumerate(actions) if name in a.do] for name in network.nodes}
    settled = _settled(network)
    informed = ancestors(network.parents, [*seen, *settled])
    nodes: list[Node] = []
    before: dict[str, str] = {}
    for name in parents_first(network.parents):
        node = network.nodes[name]
        changed = [parent for parent in node.parents if parent in before]
        if name not in informed or not (changed or acting[name]):
            nodes += _acted_on([node], acting[name], actions)
            continue
        before[name] = _helper(name, "before")
        earlier = _renamed(node, before[name], before)
        keeps_state = not changed or name in settled
        own = [_copy(node, earlier)] if keeps_state else _following(node, earlier, changed, network)
        nodes += [earlier, *_acted_on(own, acting[name], actions)]
    for at, action in enumerate(actions):
        works = np.array([[1, 0], [1 - action.success, action.success]])
        nodes.append(Node(Variable(_switch(at), _FLAG), table=np.full((1, 2), 0.5)))
        nodes.append(Node(Variable(_works(at), _FLAG), (_switch(at),), works))
    whole = Network({node.variable.name: node for node in nodes}, timeline=network.timeline)
    switches = [_switch(at) for at in range(len(actions))]
    return Twin(whole, switches, {name: before.get(name, name) for name in seen})


def _settled(network: Network) -> set[str]:
    """A register's variables, the age and the counts: new pipe does not change a pipe's length."""
    line = network.timeline
    return network.nodes.keys() & set(line.carried) if line else set()


def _helper(name: str, role: object) -> str:
    # No reader lets a NUL into a name, so this one is free.
    return f"{name}\0{role}\0"


def _switch(action: int) -> str:
    return _helper("taken", action)


def _works(action: int) -> str:
    return _helper("works", action)


def _renamed(node: Node, name: str, parents: Mapping[str, str]) -> Node:
    return replace(
        node,
        variable=Variable(name, node.variable.states, hidden=True),
        parents=tuple(parents.get(parent, parent) for parent in node.parents),
        gate=node.gate and node.gate.renamed(parents),
    )


def _identity(variable: Variable, copies: int = 1) -> np.ndarray:
    size = len(variable.states)
    limits.TABLE_CELLS.enforce(2 * size ** (copies + 1), f"acting on `{variable.name}`")
    return np.eye(size)


def _copy(node: Node, earlier: Node) -> Node:
    return Node(node.variable, (earlier.variable.name,), _identity(node.variable))


def _following(node: Node, earlier: Node, changed: Sequence[str], network: Network) -> list[Node]:
    """The nodes that give a variable its earlier state, or a fresh one if a parent has changed."""
    if is_logical(node):
        return [node]
    name, nodes = node.variable.name, list[Node]()
    for parent in changed:
        differs = 1 - _identity(network.variables[parent]).ravel()
        so_far = (nodes[-1].variable.name,) if nodes else ()
        on = np.concatenate([differs, np.ones(len(differs) * len(so_far))])
        flag = Variable(_helper(name, f"changed {len(nodes)}"), _FLAG)
        parents = (*so_far, parent, _helper(parent, "before"))
        nodes.append(Node(flag, parents, np.column_stack([1 - on, on])))
    fresh, same = _renamed(node, _helper(name, "fresh"), {}), _identity(node.variable, copies=2)
    table = np.concatenate([np.repeat(same, len(same), axis=0), np.tile(same, (len(same), 1))])
    parents = (nodes[-1].variable.name, earlier.variable.name, fresh.variable.name)
    return [*nodes, fresh, Node(node.variable, parents, table)]


def _acted_on(own: list[Node], acting: Sequence[int], actions: Sequence[Action]) -> Iterator[Node]:
    """The last of a variable's own nodes passes through each action that may impose on it."""
    *helpers, node = own
    yield from helpers
    variable = node.variable
    for at in acting:
        unforced = _renamed(node, _helper(variable.name, f"without {at}"), {})
        imposed = [actions[at].do[variable.name][state] for state in variable.states]
        table = np.concatenate([_identity(variable), np.tile(imposed, (len(imposed), 1))])
        yield unforced
        node = Node(variable, (_works(at), unforced.variable.name), table)
    yield node
