"""What the page needs to follow a reader's findings and interventions, with no engine."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from msbnlang.diagnostics import InputError, recording_warnings
from msbnlang.model.gates import expand_gates, on_state
from msbnlang.model.network import Network
from msbnlang.model.results.assessment import Assessment
from msbnlang.model.variable import Variable

_MOST_VARIABLES = 5_000
_MOST_CELLS = 500_000
"""Some 5 MB of the page."""
_MOST_WORK = 30_000_000
"""Up to a second for each mark."""
_LONGEST_STATE = 14
_BLANK = "\N{FIGURE SPACE}"


class WhatIf(NamedTuple):
    data: dict[str, Any] | None
    """For the script, or None with the reason in `lacking`."""
    captions: Mapping[str, str] = {}
    """Room under each name in the diagram, for the script to write in."""
    lacking: str = ""


def what_if(network: Network, assessments: Sequence[tuple[str, Assessment]]) -> WhatIf:
    from msbnlang.inference.contractions import plan_of

    if network.missing_tables:
        return WhatIf(None, lacking="Not every variable has a table yet")
    too_wide = WhatIf(None, lacking="This network is too wide for a page to work out")
    tabled = _as_tables(network, long_after=bool(assessments))
    plan = plan_of(tabled) if tabled else None
    if tabled is None or plan is None or plan.work > _MOST_WORK:
        return too_wide
    numbers = {name: number for number, name in enumerate(network.nodes)}

    def numbered(states: Mapping[str, str]) -> dict[int, int]:
        return {numbers[n]: network.variables[n].states.index(s) for n, s in states.items()}

    questions = [
        {
            "step": step,
            "failure": numbered(a.failure),
            "given": numbered(a.given),
            "anyOf": a.any_of,
            "digits": a.digits,
        }
        for step, a in assessments
        if _names_states(network, a.failure) and _names_states(network, a.given)
    ]
    notable = {d.variable: d.state for _, a in assessments[:1] for d in reversed(a.drivers)}
    notable |= {name: state for _, a in assessments[:1] for name, state in a.failure.items()}
    shown = [_shown_state(v, notable.get(name)) for name, v in network.variables.items()]
    data = {
        **vars(plan),
        "tables": [
            node.table.ravel().tolist() for node in tabled.nodes.values() if node.table is not None
        ],
        "questions": questions,
        "shown": shown,
        "longestState": _LONGEST_STATE,
    }
    captions = {
        name: _BLANK * (min(max(map(len, variable.states)), _LONGEST_STATE) + 8)
        for name, variable in network.variables.items()
    }
    return WhatIf(data, captions)


def _as_tables(network: Network, long_after: bool) -> Network | None:
    """An assessment speaks of a step long after the start. Helper variables come last."""
    if len(network.nodes) > _MOST_VARIABLES:
        return None
    try:
        # The assessment has given any warning about the long run.
        if long_after and any(variable.lag for variable in network.variables.values()):
            from msbnlang.inference.dynamic.long_run import long_run

            with recording_warnings():
                network = long_run(network)
        tabled = expand_gates(network)
    except InputError:
        return None
    cells = sum(math.prod(tabled.family_shape(name)) for name in tabled.nodes)
    return tabled if cells <= _MOST_CELLS else None


def _names_states(network: Network, findings: Mapping[str, object]) -> bool:
    variables = network.variables
    return all(name in variables and s in variables[name].states for name, s in findings.items())


def _shown_state(variable: Variable, notable: str | None) -> int | None:
    """The one whose probability stands in the diagram. None shows the likeliest."""
    state = notable or on_state(variable)
    return variable.states.index(state) if state in variable.states else None
