"""The exact Kullback-Leibler divergence between two networks over the same variables."""

from __future__ import annotations

import math

import numpy as np

from msbnlang.arrays import Floats
from msbnlang.diagnostics import listing, refuse
from msbnlang.inference.numbered import numbered
from msbnlang.inference.pruning import PrunedQuery
from msbnlang.model.gates import table_of
from msbnlang.model.network import Network


def kl_divergence(reference: Network, network: Network) -> float:
    """The mean of log(reference / network) under the reference, in nats.

    It is a sum over families, so it needs only the reference's distribution of each family of
    either network. Raises `InputError` with the reason if it is undefined or too wide.
    """
    _require_comparable(reference, network)
    differing = sorted(name for name in reference.nodes if not _same(reference, network, name))
    terms = [(side, name) for name in differing for side in (reference, network)]
    tables = [_in_states_of(reference, side, name) for side, name in terms]
    model = numbered(reference)
    scopes = [tuple(model.numbers[v] for v in (*side.parents[name], name)) for side, name in terms]
    _, chances = PrunedQuery(model, {}, scopes).answer()
    means = [_mean_log(table, chance) for table, chance in zip(tables, chances, strict=True)]
    # Rounding can leave equal distributions a hair below zero.
    return max(math.fsum([*means[::2], *(-mean for mean in means[1::2])]), 0.0)


def _require_comparable(reference: Network, network: Network) -> None:
    sides = (("reference", reference, network), ("network", network, reference))
    for role, side, other in sides:
        if side.missing_tables:
            raise refuse(f"the {role} has no table for {listing(side.missing_tables, 3)}")
        if extra := [name for name in side.nodes if name not in other.nodes]:
            raise refuse(f"only the {role} has {listing(extra, 3)}")
    for name, variable in reference.variables.items():
        if set(variable.states).isdisjoint(network.variables[name].states):
            raise refuse(f"the two have no state of `{name}` in common")


def _same(reference: Network, network: Network, name: str) -> bool:
    """Whether a family adds nothing. This spares writing out a wide gate that both share."""
    theirs, ours = reference.nodes[name], network.nodes[name]
    family = (*theirs.parents, name)
    return (
        (theirs.parents, theirs.gate) == (ours.parents, ours.gate)
        and all(reference.variables[v].states == network.variables[v].states for v in family)
        and (
            theirs.gate is not None
            or np.array_equal(np.asarray(theirs.table), np.asarray(ours.table))
        )
    )


def _in_states_of(reference: Network, network: Network, name: str) -> Floats:
    """A flat table in the reference's order of states, with zeros for those that it lacks."""
    table = np.asarray(table_of(network, name)).reshape(network.family_shape(name))
    for axis, member in enumerate((*network.parents[name], name)):
        wanted, states = reference.variables[member].states, network.variables[member].states
        if wanted != states:
            position = {state: index for index, state in enumerate(states)}
            padded = np.insert(table, len(states), 0.0, axis)
            table = padded.take([position.get(state, -1) for state in wanted], axis)
    return table.ravel()


def _mean_log(table: Floats, chances: Floats) -> float:
    possible = chances > 0
    with np.errstate(divide="ignore"):
        return float((chances[possible] * np.log(table[possible])).sum())
