"""`forecast`: the chance of a failure in the steps to come, and which assets are most at risk."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Any

from msbnlang.diagnostics import refuse
from msbnlang.model.network import Network
from msbnlang.model.results.forecast import Forecast
from msbnlang.model.table import Table
from msbnlang.model.text.spelling import split_lag
from msbnlang.model.variable import Variable
from msbnlang.settings.evidence import InterventionMap, ObservationMap
from msbnlang.settings.failure import Bootstrap, Seed
from msbnlang.settings.kinds import Integer
from msbnlang.settings.references import NetworkReference, StateMap, TableReference
from msbnlang.settings.step import Arguments, Setting, step


class _Readings(ObservationMap):
    """A reading stays a number, since an age goes on from it."""

    def checked(self, variable: Variable, value: Any, at: object) -> Any:
        state = super().checked(variable, value, at)
        return str(value) if variable.takes_readings else state


def _check(arguments: Arguments) -> None:
    if not arguments["failure"]:
        raise refuse("`failure` names no variable", "write, say, `failure = {Trip: yes}`")
    for plain, lag in map(split_lag, arguments["do"] or ()):
        if lag:
            message = "`do` holds a variable at every step, so it takes no earlier copy"
            raise refuse(message, f"name `{plain}`, or say how it starts with `given`")


@step(result="forecast", summary=Forecast.summary, check=_check)
def forecast(
    network: Annotated[
        Network, Setting(NetworkReference(needs_tables=True), "the model of a step")
    ],
    failure: Annotated[
        Mapping[str, str], Setting(StateMap("network"), "the states that together are the failure")
    ],
    steps: Annotated[int, Setting(Integer(1, 1_000_000), "how many steps to look ahead")],
    history: Annotated[
        Table | None,
        Setting(
            TableReference(of="network"), "each asset in service starts from its own last rows"
        ),
    ] = None,
    given: Annotated[
        Mapping[str, Any] | None, Setting(_Readings("network"), "what is seen at the first step")
    ] = None,
    do: Annotated[
        Mapping[str, Any] | None, Setting(InterventionMap("network"), "what is held at every step")
    ] = None,
    bootstrap: Bootstrap = None,
    seed: Seed = 0,
) -> Forecast:
    """The reliability curve and, for a fleet, its assets in order of risk, with the reasons."""
    from msbnlang.forecasting.forecaster import forecast_failure

    return forecast_failure(
        network, failure, steps, history, given or {}, do or {}, bootstrap, seed
    )
