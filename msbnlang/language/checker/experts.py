"""`expert`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from msbnlang.language import syntax
from msbnlang.language.checker import arcs
from msbnlang.language.checker.arcs import WrittenArc
from msbnlang.language.checker.reporter import Reporter, show_cycle
from msbnlang.language.checker.subnets import Subnets
from msbnlang.language.checker.variables import unknown_variable
from msbnlang.language.syntax import Token
from msbnlang.model.beliefs import Expert
from msbnlang.model.variable import Arc, Variable


def check_beliefs(
    name: Token, body: syntax.Block[syntax.Arcs], known: dict[str, Variable], reporter: Reporter
) -> Expert:
    """With no variables known, they will come from records, so any name may be right."""
    for mention in arcs.names_in(body.items) if known else ():
        if mention not in known:
            unknown_variable(mention, known, reporter)
    arcs.refuse_bare_names(body.items, reporter)
    weights = {
        id(each.weight): reporter.number(each.weight, "the weight")
        for each in body.items
        if each.weight
    }
    written: dict[Arc, WrittenArc] = {}
    believed, denied = dict[Arc, float](), dict[Arc, float]()
    for each in arcs.written_arcs(body.items, reporter, tolerated=True):
        if (first := written.setdefault(each.arc, each)) is each:
            (denied if each.denied else believed)[each.arc] = weights.get(id(each.weight), 1.0)
        else:
            _report_repeat(name, first, each, reporter)
    in_favour = {arc: written[arc] for arc in believed}
    arcs.report_cycles(in_favour, f"the arcs of expert `{name}`", reporter, tolerated=True)
    return Expert(str(name), believed, denied)


def warn_of_cycles(expert: Expert, path: Token, reporter: Reporter) -> None:
    """For arcs that were read from a file, and so have no place in the spec."""
    for cycle in arcs.cycles(expert.arcs):
        message = f"the arcs of expert `{expert.name}` form a cycle: {show_cycle(cycle)}"
        reporter.warning(path, message, arcs.TOLERATED_CYCLE)


def with_options(
    expert: Expert,
    written: syntax.Expert,
    known: dict[str, Variable],
    subnets: Subnets,
    reporter: Reporter,
) -> Expert:
    """`weight` and `on`, which apply whether the arcs were written or read from a file."""
    for repeat in written.weights[1:]:
        related = [(written.weights[0], "the first is here")]
        reporter.error(repeat, f"expert `{written.name}` has two weights", "remove one", related)
    if written.weights:
        expert = replace(expert, weight=reporter.number(written.weights[0], "the weight"))
    if written.scope is None:
        return expert
    scope = dict.fromkeys(_scope(written.scope, known, subnets, reporter))
    return replace(expert, scope=tuple(scope))


def _scope(
    names: Sequence[Token], known: dict[str, Variable], subnets: Subnets, reporter: Reporter
) -> Iterator[str]:
    for name in reporter.distinct(names, "this scope"):
        if name in subnets.members:
            yield from map(str, subnets.members[name])
        elif name in known or not (known or subnets.members):
            yield str(name)
        else:
            reporter.unknown(name, "subnet or variable", [*subnets.members, *known])


def _report_repeat(name: Token, first: WrittenArc, again: WrittenArc, reporter: Reporter) -> None:
    related = [(first.span, f"{first} is here")]
    if first.denied != again.denied:
        message = f"expert `{name}` believes both {first} and {again}"
        reporter.error(again, message, "remove one", related)
    elif float(first.weight or 1) != float(again.weight or 1):
        message = f"expert `{name}` gives {again} two different weights"
        reporter.error(again, message, "a weight covers every arc of its statement", related)
    else:
        reporter.warning(again, f"the arc {again} is written twice", "remove one", related)
