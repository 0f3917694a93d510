"""An expert's beliefs from a spreadsheet or a drawing."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path

from msbnlang.diagnostics import Diagnostic, InputError, refuse, warn
from msbnlang.files import extension
from msbnlang.model.beliefs import Expert
from msbnlang.model.text.spelling import split_lag
from msbnlang.model.variable import Arc, Variable
from msbnlang.records.experts.belief import Belief, Names

_MOST_FAULTS = 20


def read_expert(path: Path, name: str, variables: Mapping[str, Variable]) -> Expert:
    """From an arc list, an adjacency matrix or DOT. With no variables, any name is accepted."""
    names = Names(variables)
    if extension(path) in ("dot", "gv"):
        from msbnlang.records.experts.drawing import drawn_beliefs

        beliefs = drawn_beliefs(path, names)
    else:
        from msbnlang.records.experts.tabular import tabled_beliefs

        beliefs = tabled_beliefs(path, names)
    weights = _weights(beliefs, names)
    if not weights:
        warn(f"`{path.name}` holds no arcs", "the expert then says that there are none", path)
    arcs = {arc: weight for arc, weight in weights.items() if weight > 0}
    return Expert(name, arcs, {arc: -weight for arc, weight in weights.items() if weight < 0})


def _weights(beliefs: Iterable[Belief], names: Names) -> dict[Arc, float]:
    weights: dict[Arc, float] = {}
    faults: dict[str, Diagnostic] = {}
    for belief in beliefs:
        try:
            arc = names.require(belief.parent), names.require(belief.child)
            if split_lag(arc[1])[1]:
                help = "put the lag on the cause, as in `Wear[-1] -> Trip`"
                raise refuse(f"nothing can cause the past, `{arc[1]}`", help, belief.child)
            if arc[0] == arc[1]:
                warn(f"`{arc[0]}` cannot cause itself", "the arc is left out", belief.child)
            elif weights.setdefault(arc, belief.weight) != belief.weight:
                message = f"`{arc[0]} -> {arc[1]}` is given two different weights"
                raise refuse(message, "keep one", belief.child)
        except InputError as error:
            faults.setdefault(error.diagnostics[0].message, error.diagnostics[0])
            if len(faults) == _MOST_FAULTS:
                break
    if faults:
        raise InputError(*faults.values())
    return dict(sorted(weights.items()))
