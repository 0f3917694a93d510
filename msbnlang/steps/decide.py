"""`decide`: the best set of actions within a budget, and what it is worth."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

from msbnlang import limits
from msbnlang.decisions.wording import conclusion, summary
from msbnlang.diagnostics import Word, refuse
from msbnlang.model.network import Network
from msbnlang.model.results.decision import Action, Decision
from msbnlang.model.table import Table
from msbnlang.model.text.phrases import assignments, some
from msbnlang.settings.evidence import InterventionMap, ObservationMap
from msbnlang.settings.failure import AnyOf, Bootstrap, Failure, Seed, check_failure
from msbnlang.settings.implied import all_results
from msbnlang.settings.kinds import ListOf, Number, Scope, Text, convert_each
from msbnlang.settings.references import NetworkReference, Reference, TableReference, variables_in
from msbnlang.settings.step import Arguments, Setting, step


@dataclass(frozen=True)
class _ActionReference(Reference):
    """An action, with its name."""

    kind: str = "action"

    def convert(self, value: Any, scope: Scope) -> Any:
        action = super().convert(value, scope)
        # A step with errors of its own has left a bare outline.
        if not hasattr(action, "do"):
            return action
        name = str(value) if isinstance(value, Word) else action.name or assignments(action.do)
        return replace(action, name=name)


class _Actions(ListOf):
    """From Python also a mapping from their names."""

    def convert(self, value: Any, scope: Scope) -> tuple[Any, ...]:
        if isinstance(value, Mapping) and all(isinstance(v, Action) for v in value.values()):
            value = [replace(action, name=str(name)) for name, action in value.items()]
        return super().convert(value, scope)


def _imposed(do: Mapping[str, Any], network: Network) -> dict[str, Any]:
    """An action's `do`, in this network's states."""
    scope = Scope(arguments={"network": network})
    imposed, variables = (
        InterventionMap("network").convert(do, scope),
        variables_in(scope, "network"),
    )
    for name in do:
        variable = variables.get(name) if variables else None
        if variable and (variable.lag or variable.context):
            what = "is in the past" if variable.lag else "only says where or when"
            raise refuse(f"`{name}` {what}, so no action can set it", "act on a cause", name)
    return imposed


def _check(arguments: Arguments) -> None:
    check_failure(arguments)
    actions = [action for action in arguments["actions"] if hasattr(action, "do")]
    convert_each(lambda action: _imposed(action.do, arguments["network"]), actions)
    names = [action.name for action in actions]
    if not arguments["actions"]:
        example = "action Flush { do = {Blocked: no}  cost = 400 }"
        raise refuse("there is no action to choose from", f"write one, such as `{example}`")
    limits.ACTIONS.enforce(len(names), "this list", "choose among fewer `actions`")
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise refuse(f"two actions are called `{twice}`", "give each its own `name`")


@step(result="decide", summary=summary, check=_check)
def decide(
    network: Annotated[Network, Setting(NetworkReference(needs_tables=True), "the model")],
    failure: Failure,
    loss: Annotated[float, Setting(Number(0), "what one step with the failure costs")],
    budget: Annotated[
        float | None, Setting(Number(0), "the most that a plan may cost (default: no limit)")
    ] = None,
    actions: Annotated[
        Sequence[Action],
        Setting(
            _Actions(_ActionReference()),
            "those to choose from (default: all)",
            implied=all_results("action"),
        ),
    ] = (),
    given: Annotated[
        Mapping[str, str] | None, Setting(ObservationMap("network"), "what was seen before acting")
    ] = None,
    history: Annotated[
        Table | None,
        Setting(TableReference(of="network"), "a fleet's history: says which assets to treat"),
    ] = None,
    per: Annotated[
        str | None, Setting(Text(), 'what a step is, such as "day" (default: inferred)')
    ] = None,
    bootstrap: Bootstrap = None,
    seed: Seed = 0,
    any_of: AnyOf = False,
) -> Decision:
    """The actions that give the least expected loss within a budget, and what they save."""
    from msbnlang.decisions.deciding import decide_once
    from msbnlang.decisions.fleet import decide_for_fleet
    from msbnlang.decisions.risks import DecisionProblem, with_distributions
    from msbnlang.reliability import safety
    from msbnlang.reliability.assessing import basis
    from msbnlang.reliability.evidence import proxies_of

    # An action that resets a count of failures stands for a new asset.
    counts = network.timeline.counts if network.timeline else ()
    idle = set(proxies_of(network, failure)).difference(counts)
    imposed = ({n: s for n, s in _imposed(a.do, network).items() if n not in idle} for a in actions)
    useless = sorted(idle.intersection(name for action in actions for name in action.do))
    actions = [with_distributions(a, do, network) for a, do in zip(actions, imposed, strict=True)]
    model, event = safety.any_of(network, failure) if any_of else (network, failure)
    problem = DecisionProblem(model, actions, event, given or {}, loss, budget)
    if history is None:
        decision = decide_once(problem, bootstrap, seed)
    else:
        decision = decide_for_fleet(problem, history, bootstrap, seed)
    per = per or basis(network, problem.relevant)
    decision = replace(decision, failure=failure, any_of=any_of, per=per)
    if useless:
        note = f"Changing {some(useless)} is given no effect: the records show none within assets."
        decision = replace(decision, notes=(*decision.notes, note))
    return replace(decision, conclusion=conclusion(decision))
