"""`common`: a common-cause group in a written network."""

from __future__ import annotations

from collections.abc import Iterable

from msbnlang.diagnostics import listing
from msbnlang.language import syntax
from msbnlang.language.checker.reporter import Reporter
from msbnlang.language.parsing.explain import EXAMPLES
from msbnlang.model.network import Network
from msbnlang.model.psa.common_causes import MODELS, with_common_cause


def with_groups(
    network: Network, groups: Iterable[syntax.Common], is_sound: bool, reporter: Reporter
) -> Network:
    """Of a network that has errors already, only the wording of the groups is checked."""
    places: dict[str, syntax.Token] = {}
    for group in groups:
        factors = _factors(group, reporter)
        if reporter.declare(group.name, "group", places) and factors is not None and is_sound:
            name, members = str(group.name), list(map(str, group.members))
            with reporter.catching(group.name):
                network = with_common_cause(network, name, members, str(group.model.kind), factors)
    return network


def _factors(group: syntax.Common, reporter: Reporter) -> list[float] | None:
    """None after an error."""
    model, help = group.model, f"write it like `{EXAMPLES['common']}`"
    if group.keyword is group.name:
        reporter.error(group.name, "a common-cause group begins with `common` and a name", help)
        return None
    if model.kind not in MODELS or model.on is not None:
        message = f"expected a model of common cause, but found `{model.on or model.kind}`"
        reporter.error(model.on or model.kind, message, f"the models are {listing(MODELS)}")
        return None
    for ((first, state), *others), value in model.arguments:
        if first.type != "NUMBER" or state is not None or others or value is not None:
            reporter.error(first, f"`{model.kind}` takes only numbers", help)
            return None
    return [float(argument.conditions[0].name) for argument in model.arguments]
