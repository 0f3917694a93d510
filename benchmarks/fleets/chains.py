"""Forecasts of 365 steps, beside pyAgrum on the unrolled network."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyagrum

import msbnlang
from benchmarks.harness import ROOT, print_table, print_verdict, time_call
from msbnlang.model.gates import table_of
from tests.forecasting.chains import machine, network_of, node, random_chain

_STEPS = 365


def _unrolled(network: msbnlang.Network) -> pyagrum.BayesNet:
    unrolled, variables = pyagrum.BayesNet(), network.variables
    places = [(name, step) for step in range(_STEPS) for name, v in variables.items() if not v.lag]
    places += [(name, 0) for name, variable in variables.items() if variable.lag]

    def named(name: str, step: int) -> str:
        return f"{variables[name].plain_name}@{step - variables[name].lag}"

    for name, step in places:
        unrolled.add(pyagrum.LabelizedVariable(named(name, step), "", list(variables[name].states)))
    for name, step in places:
        for parent in reversed(network.parents[name]):
            unrolled.addArc(named(parent, step), named(name, step))
        unrolled.cpt(named(name, step)).fillWith(table_of(network, name).ravel().tolist())
    return unrolled


def _marginals(unrolled: pyagrum.BayesNet, failure: str, state: int) -> list[float]:
    """Only the chance at each step. That of a failure by each step would cost it more."""
    engine, names = pyagrum.LazyPropagation(unrolled), [f"{failure}@{s}" for s in range(_STEPS)]
    engine.setTargets(set(names))
    engine.makeInference()
    return [engine.posterior(name)[state] for name in names]


def _row(label: str, network: msbnlang.Network, failure: str) -> dict[str, Any]:
    asked = {failure: network.variables[failure].states[1]}
    ours, found = time_call(lambda: msbnlang.forecast(network, asked, _STEPS))
    unrolling, unrolled = time_call(lambda: _unrolled(network), warm=True)
    theirs, expected = time_call(lambda: _marginals(unrolled, failure, 1), warm=True)
    gap = abs(np.array([point.probability for point in found.curve]) - expected).max()
    return {
        "network": label,
        "msbnlang (ms)": 1000 * ours,
        "pyAgrum (ms)": 1000 * theirs,
        "and to unroll (ms)": 1000 * unrolling,
        "speed-up": theirs / ours,
        "largest difference": f"{gap:.0e}",
    }


def _coupled(count: int) -> msbnlang.Network:
    """A row of machines, each of which fails sooner while the one before it is down."""
    moves = [[0.99, 0.01], [0.2, 0.8], [0.9, 0.1], [0.1, 0.9]]
    nodes = [*machine("M0", 0.01, 0.2, [1, 0])]
    for at in range(1, count):
        name = f"M{at}"
        nodes += [node(f"{name}[-1]", [1, 0]), node(name, moves, [f"M{at - 1}", f"{name}[-1]"])]
    return network_of(*nodes)


def measure() -> None:
    trip = node("Trip", [[0.999, 0.001], [0.8, 0.2]], ["Wear"])
    rows = [
        _row("wear and trip", network_of(*machine("Wear", 0.02, 0.1, [1, 0]), trip), "Trip"),
        _row("specs/wear.msbn", msbnlang.run(ROOT / "specs" / "wear.msbn")["pump"], "Trip"),
        *(_row(f"{count} machines", _coupled(count), f"M{count - 1}") for count in (4, 7, 10)),
        _row("random, 6 variables", random_chain(1, variables=6), "V5"),
    ]
    print_table(rows)
    for row in rows:
        print_verdict(f"{row['network']}: ten times as fast as pyAgrum", row["speed-up"] >= 10)
    print()
