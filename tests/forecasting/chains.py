"""Networks with earlier copies, and their transition matrices by enumeration."""

import itertools
import math
import re

import numpy as np

from msbnlang.model.gates import table_of
from msbnlang.model.network import Network, Node
from msbnlang.model.variable import Variable

FLAG = ("no", "yes")


def node(name, table=None, parents=(), states=FLAG, gate=None, **traits):
    plain, lag = re.fullmatch(r"(.+?)(?:\[-(\d+)\])?", name).groups()
    variable = Variable(plain, tuple(states), **traits).earlier(int(lag or 0))
    table = None if table is None else np.array(table, float).reshape(-1, len(states))
    return Node(variable, gate.parents if gate else tuple(parents), table, gate)


def network_of(*nodes, **rest):
    return Network({each.variable.name: each for each in nodes}, **rest)


def machine(name, fails, repaired, start=None):
    moves = [[1 - fails, fails], [repaired, 1 - repaired]]
    return node(f"{name}[-1]", start), node(name, moves, [f"{name}[-1]"])


def random_chain(seed, variables=3, lags=2, started=True):
    """Every copy between the oldest and the present is there."""
    random = np.random.default_rng(seed)
    sizes = {f"V{number}": random.integers(2, 4) for number in range(variables)}
    nodes = []

    def add(name, size, choices, tabled=True):
        chosen = [choices[at] for at in random.permutation(len(choices))[:2]] if tabled else []
        table = random.dirichlet(np.ones(size), math.prod(len(c.states) for c in chosen))
        states = [f"s{state}" for state in range(size)]
        nodes.append(node(name, table if tabled else None, [c.name for c in chosen], states))

    for at, (name, size) in enumerate(sizes.items()):
        for lag in range(random.integers(at == 0, lags + 1 - (at > 1)), 0, -1):
            add(f"{name}[-{lag}]", size, [each.variable for each in nodes], started)
    for name, size in sizes.items():
        add(name, size, [each.variable for each in nodes])
    return network_of(*nodes)


class Chain:
    """The whole step as a Markov chain: a state gives every variable, copies included."""

    def __init__(self, network, do=None):
        self.network, self.names = network, list(network.nodes)
        variables = network.variables
        self.states = np.array(
            list(itertools.product(*(range(len(v.states)) for v in variables.values())))
        )
        copies = [name for name, variable in variables.items() if variable.lag]
        step = math.prod(
            self.holds({name: do[name]}) if name in (do or {}) else self._chance(name)
            for name in self.names
            if name not in copies
        )
        if not set(copies) & set(network.missing_tables):
            self.first = step * math.prod(map(self._chance, copies))
        follows = np.ones((len(self.states),) * 2, bool)
        for name in copies:
            newer = variables[name].earlier(-1).name
            follows &= self.column(newer)[:, None] == self.column(name)
        self.moves = follows * step

    def column(self, name):
        return self.states[:, self.names.index(name)]

    def holds(self, states):
        variables = self.network.variables
        matches = [self.column(n) == variables[n].states.index(s) for n, s in states.items()]
        return math.prod(matches, start=np.ones(len(self.states)))

    def stationary(self):
        equations = np.vstack([self.moves.T - np.eye(len(self.moves)), np.ones(len(self.moves))])
        return np.linalg.lstsq(equations, np.eye(len(equations))[-1])[0]

    def curve(self, failure, steps, first=None):
        """For each step: the chance of the failure then, and by then."""
        failed = self.holds(failure)
        now = spared = self.first if first is None else first / first.sum()
        found = []
        for _ in range(steps):
            found.append((now @ failed, 1 - spared @ (1 - failed)))
            now, spared = now @ self.moves, (spared * (1 - failed)) @ self.moves
        return np.array(found)

    def _chance(self, name):
        table = table_of(self.network, name).reshape(self.network.family_shape(name))
        return table[tuple(map(self.column, (*self.network.parents[name], name)))]
