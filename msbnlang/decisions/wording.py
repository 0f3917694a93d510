"""A decision in plain words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from msbnlang.diagnostics import counted
from msbnlang.model.results.decision import Decision, Plan, money
from msbnlang.model.text.chances import percent
from msbnlang.model.text.phrases import some, wrapped

_MOST_LINES = 5


def saving(plan: Plan, digits: int) -> str:
    ends = " to ".join(money(end, digits) for end in plan.interval or ())
    return money(plan.saving, digits) + f" ({ends})" * bool(ends)


def summary(decision: Decision) -> Iterator[str]:
    options, digits = decision.options[:_MOST_LINES], decision.digits
    width = max((len(option.action) for option in options), default=0)
    yield f"each action alone, and what it saves per {decision.per} after its cost:"
    for option in options:
        flag = "; its effect is only suspected" * decision.is_doubtful(option.action)
        yield f"  {option.action:<{width}}  {saving(option, digits)}{flag}"
    if len(decision.options) > len(options):
        yield f"  and {len(decision.options) - len(options):,} more"
    if decision.assets:
        yield f"treat first: {some((item.asset for item in decision.assets), _MOST_LINES)}"
    for best in decision.inspections[:1]:
        if best.value:
            yield f"seeing {best.variable} before choosing is worth {money(best.value, digits)}"
    yield from decision.notes
    yield from wrapped(decision.conclusion)


def conclusion(decision: Decision) -> str:
    best, digits = decision.best, decision.digits
    within = "" if decision.budget is None else f" within {money(decision.budget, 15)}"
    if not best.actions:
        found = "No plan" if decision.proved else "No plan that was tried"
        loss = money(decision.baseline.expected_loss, digits)
        sentence = f"{found}{within} saves more than it costs."
        return f"{sentence} The expected loss is {loss} per {decision.per}."
    before, after = (percent(plan.probability, digits) for plan in (decision.baseline, best))
    chance = (
        "the chance of failure" if decision.assets is None else "an asset's mean chance of failure"
    )
    sentences = [
        f"The best plan{'' if decision.proved else ' found'}{within} is: {_steps(decision)}.",
        f"It costs {money(best.cost, 15)} per {decision.per}, brings {chance} from {before} to "
        f"{after}, and saves {saving(best, digits)} after its cost.",
    ]
    if best.chance_of_paying is not None:
        sentences.append(_pays(best.chance_of_paying))
    if doubtful := [name for name in best.actions if decision.is_doubtful(name)]:
        sentences.append(f"The records do not show the cause that {some(doubtful)} would remove.")
    if not decision.proved:
        sentences.append("There are too many plans to prove that none is better.")
    return " ".join(sentences)


def _steps(decision: Decision) -> str:
    treated = Counter(name for item in decision.assets or () for name in item.actions)
    return "; ".join(
        (decision.option(name).description.rstrip(".") or name)
        + f", on {counted(treated[name], 'asset')}" * (name in treated)
        for name in decision.best.actions
    )


def _pays(chance: float) -> str:
    """A few dozen replicates cannot tell 97% from certainty."""
    odds = "over 95%" if chance > 0.95 else "under 5%" if chance < 0.05 else f"about {chance:.0%}"
    return f"The chance that it pays at all is {odds}."
