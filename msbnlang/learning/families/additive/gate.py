"""A fitted additive family as a gate that people can read."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from msbnlang.arrays import Floats
from msbnlang.learning import tuning
from msbnlang.learning.families.additive.posterior import Logistic, NoisyOr, Posterior
from msbnlang.learning.families.additive.response import Response, parents_of
from msbnlang.model.gates import on_state, with_gate
from msbnlang.model.network import Estimate, Gate, GateInput, Node
from msbnlang.model.uncertainty.coefficients import with_coefficients

_DIGITS = 4
_SUREST = 0.9999

Conditions = tuple[tuple[int, int], ...]
"""Parents and their states, by number."""


def node_of(response: Response, fitted: Posterior) -> Node:
    variables, variable = response.regression.variables, response.variable
    if not fitted.terms:
        counts = response.tally([])[1][:, :: 1 if response.on else -1]
        smoothed = counts + 1 / counts.size
        return Node(variable, (), smoothed / smoothed.sum(), support=counts.sum(axis=1))
    own, inputs = (_factors if fitted.link is Logistic else _hazards)(response, fitted)
    mapping = np.vstack([own, *inputs.values()])
    values = mapping @ fitted.mean + (NoisyOr.USUAL if fitted.link is NoisyOr else 0)

    def named(conditions: Conditions) -> GateInput:
        first, *others = ((variables[at].name, variables[at].states[s]) for at, s in conditions)
        return GateInput(*first, together=tuple(others))

    gate = Gate(fitted.link.kind, variable.states[response.on], tuple(map(named, inputs)))
    parents = list(dict.fromkeys(at for conditions in inputs for at, _ in conditions))
    combinations, counts = response.tally(parents)
    estimate = Estimate(
        tuple(map(tuple, (mapping @ fitted.covariance @ mapping.T).round(8).tolist())),
        tuple(map(tuple, combinations.T.tolist())),
        tuple(counts.sum(axis=1).tolist()),
    )
    gate = replace(_rounded(with_coefficients(gate, variable, values)), estimate=estimate)
    by_name = {variables[at].name: variables[at] for at in parents}
    return with_gate(Node(variable, gate.parents), gate, by_name)


def effects_by_parents(fitted: Posterior) -> dict[tuple[int, ...], Floats]:
    """For each parent or pair, (its configurations, coefficients): how they give its effect."""
    found: dict[tuple[int, ...], Floats] = {}
    for term, place in sorted(fitted.places.items(), key=lambda item: item[0].parents):
        rows = found.setdefault(term.parents, np.zeros((len(term.basis), len(fitted.mean))))
        rows[:, place] = term.basis
    return found


def _own(fitted: Posterior) -> Floats:
    return Logistic.thresholds(np.eye(len(fitted.own), len(fitted.mean)))


def _factors(response: Response, fitted: Posterior) -> tuple[Floats, dict[Conditions, Floats]]:
    """The thresholds and each input's log factor, as multiples of the coefficients."""
    variables, onset = response.regression.variables, response.onset
    own, inputs, moved = _own(fitted), {}, np.zeros(len(fitted.mean))
    for parents, rows in effects_by_parents(fitted).items():
        conditional = onset is not None and parents != (onset,)
        if len(parents) == 1 and not (variable := variables[parents[0]]).context:
            is_reversed = len(rows) == 2 and on_state(variable) == variable.states[0]
            reference = rows[1 - response.on if parents == (onset,) else int(is_reversed)].copy()
            rows, own, moved = rows - reference, own + reference, moved + conditional * reference
        for index in np.flatnonzero(rows.any(axis=1)).tolist():
            states = np.unravel_index(index, [response.states[at] for at in parents])
            conditions = tuple(zip(parents, map(int, states), strict=True))
            if onset is not None and conditional:
                conditions += ((onset, 1 - response.on),)
            inputs[conditions] = rows[index]
    if onset is not None:
        inputs[((onset, response.on),)] -= moved
    return own, inputs


def _hazards(response: Response, fitted: Posterior) -> tuple[Floats, dict[Conditions, Floats]]:
    rows = effects_by_parents(fitted)
    assert list(rows) == [(parent,) for parent in parents_of(fitted.terms)]
    return _own(fitted), {
        ((parent, state),): row
        for (parent,), own in rows.items()
        for state, row in enumerate(own)
        if row.max() == tuning.SPREAD
    }


def _rounded(gate: Gate) -> Gate:
    def short(number: float) -> float:
        return float(f"{number:.{_DIGITS}g}")

    most = _SUREST if gate.kind == "noisy_or" else np.inf
    inputs = (replace(item, strength=min(short(item.strength), most)) for item in gate.inputs)
    base = [short(chance) for chance in gate.base]
    if base:
        likeliest = base.index(max(base))
        base[likeliest] = round(1 - (sum(base) - base[likeliest]), 15)
    leak = min(short(gate.leak), _SUREST)
    return replace(gate, inputs=tuple(inputs), base=tuple(base), leak=leak)
