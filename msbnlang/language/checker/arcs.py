"""Statements of arcs, as networks, experts and constraints share them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise, product
from typing import NamedTuple

from msbnlang import limits
from msbnlang.diagnostics import Span
from msbnlang.language import syntax
from msbnlang.language.checker.reporter import Reporter, show_cycle
from msbnlang.language.parsing.scanner import without_lag
from msbnlang.language.syntax import Token
from msbnlang.model.graphs.walks import find_cycle
from msbnlang.model.text.spelling import spell_variable, split_lag
from msbnlang.model.variable import Arc, lagged_name

TOLERATED_CYCLE = "they cannot all hold within one step, so learning drops one or gives it a lag"
_MOST_CYCLES = 20
_MOST_NOTES = 5


class WrittenArc(NamedTuple):
    parent: Token
    child: Token
    denied: bool = False
    weight: Token | None = None

    @property
    def arc(self) -> Arc:
        return str(self.parent), str(self.child)

    @property
    def span(self) -> Span:
        first, last = sorted((self.parent, self.child), key=lambda token: token.start)
        return first.through(last)

    def __str__(self) -> str:
        return f"`{self.parent} {'-/>' if self.denied else '->'} {self.child}`"


def names_in(statements: Iterable[syntax.Arcs]) -> Iterator[Token]:
    """Those at the ends of arcs, and so no bare ones."""
    return (name for each in statements if each.arrows for group in each.groups for name in group)


def written_arcs(
    statements: Sequence[syntax.Arcs],
    reporter: Reporter,
    *,
    tolerated: bool = False,
    starts: bool = False,
) -> Iterator[WrittenArc]:
    """Each arc that the statements stand for, but for loops: errors, unless `tolerated`.

    With `starts`, arcs among earlier copies may describe the state before the first step.
    """
    report = reporter.warning if tolerated else reporter.error
    count = 0
    for statement in statements:
        if ambiguous := [group for group in statement.groups[1:-1] if len(group) > 1]:
            message = "this comma could part two arcs, or list variables in the middle of a chain"
            help = "arcs need no comma between them; write a fork as `A -> B, C  B, C -> D`"
            reporter.error(ambiguous[0][0].through(ambiguous[0][-1]), message, help)
            continue
        for arrow, (parents, children) in zip(
            statement.arrows, pairwise(statement.groups), strict=True
        ):
            count += len(parents) * len(children)
            if count > limits.WRITTEN_ARCS.most:
                with reporter.catching(arrow):
                    limits.WRITTEN_ARCS.enforce(count, "this block")
                return
            for parent, child in product(parents, children):
                written = WrittenArc(parent, child, arrow == "-/>", statement.weight)
                if child.type == "LAGGED" and not (starts and parent.type == "LAGGED"):
                    refuse_earlier_effect(written, reporter)
                elif parent != child:
                    yield written
                else:
                    earlier = f"{without_lag(parent).spelling}[-1] -> {child.spelling}"
                    help = f"remove the arc, or if it depends on its own past, write `{earlier}`"
                    report(written, f"the arc {written} is a cycle by itself", help)


def refuse_earlier_effect(written: WrittenArc, reporter: Reporter) -> None:
    (cause, cause_lag), (effect, effect_lag) = map(split_lag, written.arc)
    if cause_lag < effect_lag:
        message = f"the arc {written} runs backwards in time"
        help = f"only a cause can be earlier, as in `{cause}[-1] -> {effect}`"
    else:
        message = f"the arc {written} ends at an earlier step"
        help = f"write `{lagged_name(cause, cause_lag - effect_lag)} -> {effect}`"
        help += ", which holds at every step"
    reporter.error(written, message, help)


def refuse_opinions(statements: Iterable[syntax.Arcs], instead: str, reporter: Reporter) -> None:
    """`-/>` and `weight` belong to experts."""
    for statement in statements:
        if statement.weight:
            reporter.error(statement.weight, "only an expert's arcs have a weight", "remove it")
        for arrow in statement.arrows:
            if arrow == "-/>":
                reporter.error(arrow, "only an expert can write `-/>`", instead)


def refuse_bare_names(statements: Iterable[syntax.Arcs], reporter: Reporter) -> None:
    for statement in statements:
        name = statement.groups[0][0]
        if not statement.arrows and not reporter.excuses(name):
            reporter.error(name, f"`{name}` is not an arc", "write `Cause -> Effect`")


def cycles(arcs: Iterable[Arc]) -> Iterator[list[Arc]]:
    """Cycles with no arc in common, so that each is a mistake of its own."""
    parents: dict[str, list[str]] = {}
    for parent, child in arcs:
        parents.setdefault(child, []).append(parent)
    for _ in range(_MOST_CYCLES):
        if not (cycle := find_cycle(parents)):
            return
        yield cycle
        for parent, child in cycle:
            parents[child].remove(parent)


def report_cycles(
    arcs: Mapping[Arc, WrittenArc], whose: str, reporter: Reporter, *, tolerated: bool = False
) -> bool:
    """Points at the arc of each cycle that was written last. Says whether there was any."""
    found = list(cycles(arcs))
    order = {arc: position for position, arc in enumerate(arcs)} if found else {}
    for cycle in found:
        *others, last = sorted(cycle, key=order.__getitem__)
        after = cycle.index(last) + 1
        message = f"{whose} form a cycle: {show_cycle(cycle[after:] + cycle[:after])}"
        related = [(arcs[arc].span, f"{arcs[arc]} is here") for arc in others[:_MOST_NOTES]]
        if tolerated:
            reporter.warning(arcs[last], message, TOLERATED_CYCLE, related)
        else:
            cause, effect = map(spell_variable, last)
            feedback = f"; feedback takes a step, as in `{cause}[-1] -> {effect}`"
            help = "remove or reverse one of these arcs" + feedback * (not split_lag(last[0])[1])
            reporter.error(arcs[last], message, help, related)
    return bool(found)
