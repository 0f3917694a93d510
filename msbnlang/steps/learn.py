"""`learn`: a network's arcs and tables, from records and experts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Annotated

from msbnlang import limits
from msbnlang.diagnostics import listing, refuse
from msbnlang.learning.problem import selection
from msbnlang.learning.results.summary import summary
from msbnlang.model.beliefs import Constraints, Expert
from msbnlang.model.network import Network
from msbnlang.model.sectioning import Sectioning
from msbnlang.model.table import Table
from msbnlang.model.variable import Variable
from msbnlang.settings.implied import asked_of_network
from msbnlang.settings.kinds import Choice, Integer, ListOf, Number
from msbnlang.settings.references import (
    NetworkReference,
    Outline,
    Reference,
    StateMap,
    TableReference,
    VariableName,
)
from msbnlang.settings.step import Arguments, Setting, step
from msbnlang.settings.tables import PRIOR_ROWS, PriorRows, Seed, Smoothing, unless_auto


def _variables(arguments: Arguments) -> Mapping[str, Variable] | None:
    """None if they are known only once the step's inputs have been computed."""
    columns = arguments["data"].variables
    start = arguments["start"].variables if arguments["start"] else {}
    if columns is None or start is None:
        return None
    declared = arguments["declared_variables"] or {}
    return selection.chosen_variables(columns, declared, start, arguments["variables"])


def _check(arguments: Arguments) -> None:
    variables, order = _variables(arguments), arguments["order"]
    if order is not None and arguments["method"] != "k2":
        raise refuse("only K2 takes an `order`", "add `method = k2`, or write `tiers` constraints")
    if variables is None:
        return
    help = "learn a part at a time, with `variables = [...]`"
    limits.LEARNED_VARIABLES.enforce(len(variables), "this network", help)
    if order is not None:
        listed = set(order)
        if absent := [
            name for name, item in variables.items() if not (name in listed or item.hidden)
        ]:
            raise refuse(f"`order` lacks {listing(absent)}", "list every variable, causes first")


@step(
    result="network",
    summary=summary,
    check=_check,
    outline=lambda arguments: Outline("network", _variables(arguments)),
)
def learn(
    data: Annotated[Table, Setting(TableReference(), "the records; holes are fine")],
    method: Annotated[
        str, Setting(Choice(("exsem", "sem", "k2")), "with experts, without them, or by K2")
    ] = "exsem",
    experts: Annotated[
        Sequence[Expert],
        Setting(
            ListOf(Reference("expert")),
            "whose beliefs count (default: all)",
            declared=lambda spec: tuple(spec.experts.values()),
        ),
    ] = (),
    variables: Annotated[
        Sequence[str] | None,
        Setting(ListOf(VariableName("data")), "which to learn about (default: all)"),
    ] = None,
    subnets: Annotated[
        Network | None, Setting(NetworkReference(), "a network whose subnets the result keeps to")
    ] = None,
    alpha: Annotated[
        float | str,
        Setting(Choice(("auto",), Number(0, 1)), "how much experts count; `auto` asks the data"),
    ] = "auto",
    search: Annotated[
        str, Setting(Choice(("order", "hill")), "over orders of variables, or arc by arc")
    ] = "order",
    score: Annotated[
        str, Setting(Choice(("bd", "bic")), "the marginal likelihood, or the paper's BIC")
    ] = "bd",
    start: Annotated[
        Network | None, Setting(NetworkReference(), "the network to start from; its gates stay")
    ] = None,
    max_parents: Annotated[
        int | None, Setting(Integer(0), "the most parents that a variable may get")
    ] = None,
    order: Annotated[
        Sequence[str] | None,
        Setting(ListOf(VariableName("data")), "for K2: every variable, causes first"),
    ] = None,
    bootstrap: Annotated[
        int, Setting(Integer(0, 100_000), "how many resamples to measure each arc's strength on")
    ] = 0,
    restarts: Annotated[
        int | None,
        Setting(Integer(0, 10**9), "in each step of the order search (default: by size)"),
    ] = None,
    smoothing: Smoothing = "auto",
    prior_rows: PriorRows = PRIOR_ROWS,
    seed: Seed = 0,
    constraints: Annotated[
        Constraints | None,
        Setting(None, "arcs that must or must not be", declared=lambda spec: spec.constraints),
    ] = None,
    sectioning: Annotated[
        Sectioning | None,
        Setting(None, "the subnets to keep to", declared=lambda spec: spec.sectioning),
    ] = None,
    declared_variables: Annotated[
        Mapping[str, Variable] | None,
        Setting(None, "by name, hidden ones included", declared=lambda spec: spec.variables),
    ] = None,
    failure: Annotated[
        Mapping[str, str] | None,
        Setting(
            StateMap("data"),
            "what the model is for (default: what later steps ask of it)",
            implied=asked_of_network("failure", by=("assess", "forecast", "decide")),
        ),
    ] = None,
    lags: Annotated[
        int | str,
        Setting(Choice(("auto",), Integer(0, 1000)), "how many steps to look back; 0 is none"),
    ] = "auto",
) -> Network:
    """Learn arcs and tables by Ex-SEM, within the constraints and subnets."""
    from msbnlang.learning.pipeline import learn_network
    from msbnlang.learning.problem.settings import Settings
    from msbnlang.learning.problem.statement import Problem

    declared, written = declared_variables or {}, start.variables if start else {}
    chosen = selection.chosen_variables(data.variables, declared, written, variables)
    constraints = constraints or Constraints()
    sectioning = subnets.sectioning if subnets else sectioning or Sectioning()
    experts = experts if method == "exsem" and alpha != 0 else ()
    known = {*data.variables, *declared, *written, *(subnets.variables if subnets else ())}
    selection.check_names(experts, constraints, sectioning, known)
    if method == "k2":
        search = score = "k2"
    settings = Settings(
        unless_auto(smoothing),
        prior_rows,
        method,
        search,
        score,
        unless_auto(alpha),
        order,
        max_parents,
        restarts,
    )
    problem = Problem(
        data,
        chosen,
        selection.sectioning_over(sectioning, chosen),
        start,
        tuple(selection.experts_on(experts, chosen)),
        constraints,
        failure={name: state for name, state in (failure or {}).items() if name in chosen},
        lags=None if isinstance(lags, str) else lags,
        seed=seed,
        adjusts=settings.chooses_families,
    )
    return learn_network(problem, settings, bootstrap)
