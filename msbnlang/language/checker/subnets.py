"""`subnet` and `hypertree`. The rules themselves are in `model.graphs.legality`."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import pairwise

from msbnlang.diagnostics import Diagnostic, Span, suggest
from msbnlang.language import syntax
from msbnlang.language.checker.program import Program
from msbnlang.language.checker.reporter import Reporter, spans
from msbnlang.language.checker.values import settings_of
from msbnlang.language.parsing.scanner import without_lag
from msbnlang.language.syntax import Token
from msbnlang.model.graphs.legality import Fault, check_sectioning, derive_hypertree
from msbnlang.model.sectioning import Hyperlink, Sectioning
from msbnlang.settings.kinds import Integer, Scope

BOUNDS = {
    "max_degree": "the most hyperlinks that a subnet may have",
    "max_interface": "the most variables that two linked subnets may share",
}


@dataclass
class Subnets:
    sectioning: Sectioning = field(default_factory=Sectioning)
    members: dict[str, list[Token]] = field(default_factory=dict)
    places: dict[str, Token] = field(default_factory=dict)
    sound: bool = True
    """Networks are held to the subnets only if these have no error of their own."""

    def report(self, fault: Fault, at: Token | Span, reporter: Reporter) -> None:
        span = at if isinstance(at, Span) else at.span
        related = spans((self.places[name], f"subnet `{name}`") for name in fault.subnets[:2])
        related = tuple(note for note in related if note[0].line != span.line)
        reporter.add(Diagnostic(fault.message, fault.help, span, fault.severity, related))


def check_subnets(program: Program, declared: dict[str, Token], known: Collection[str]) -> Subnets:
    """`known` are the variables that a subnet may hold; if there are none yet, any will do."""
    reporter, subnets = program.reporter, Subnets()
    errors = reporter.errors
    for subnet in program.each(syntax.Subnet):
        if reporter.declare(subnet.name, "subnet", subnets.places):
            subnets.members[subnet.name] = _members(subnet, known, reporter)
    hypertrees = program.each(syntax.Hypertree)
    items = [item for hypertree in hypertrees for item in hypertree.body.items]
    bounds = _bounds([item for item in items if isinstance(item, syntax.Setting)], reporter)
    links = _links(
        [item for item in items if isinstance(item, syntax.Hyperlinks)], subnets, reporter
    )
    members = {str(name): tuple(map(str, held)) for name, held in subnets.members.items()}
    subnets.sectioning = Sectioning(members, tuple(links), **bounds)

    unread = {"subnet", "hypertree"} & reporter.excused or any(h.body.broken for h in hypertrees)
    if reporter.errors > errors or reporter.incomplete or unread:
        subnets.sound = False
    elif members:
        subnets.sectioning = derive_hypertree(subnets.sectioning)
        _check_rules(subnets, links, declared, reporter)
        subnets.sound = reporter.errors == errors
    elif hypertrees:
        help = "declare them, as in `subnet Turbine {Silt, Wear}`, or remove the block"
        reporter.warning(hypertrees[0].keyword, "this hypertree has no subnets to bind", help)
    return subnets


def _members(subnet: syntax.Subnet, known: Collection[str], reporter: Reporter) -> list[Token]:
    members = reporter.distinct(subnet.members, f"subnet `{subnet.name}`")
    if not members:
        reporter.error(subnet.name, f"subnet `{subnet.name}` is empty", "list its variables")
    for member in members:
        if member.type == "LAGGED" and member not in known:
            help = f"write `{without_lag(member).spelling}`"
            reporter.error(member, "a subnet holds a variable at all its lags", help)
        elif known and member not in known:
            reporter.unknown(member, "variable", known)
    return members


def _bounds(settings: list[syntax.Setting], reporter: Reporter) -> dict[str, int]:
    bounds = {}
    values = settings_of(settings, "the hypertree", reporter)
    for key, _ in settings:
        if key not in BOUNDS:
            help = suggest(key, BOUNDS, "settings")
            reporter.error(key, f"`hypertree` has no setting `{key}`", help)
        elif key not in bounds:
            with reporter.catching(key):
                bounds[str(key)] = Integer(1).convert(values[key], Scope())
    return bounds


def _links(
    chains: Iterable[syntax.Hyperlinks], subnets: Subnets, reporter: Reporter
) -> dict[Hyperlink, Span]:
    links: dict[Hyperlink, Span] = {}
    for first, second in (pair for chain in chains for pair in pairwise(chain.subnets)):
        strangers = [end for end in (first, second) if end not in subnets.places]
        for stranger in strangers:
            reporter.unknown(stranger, "subnet", subnets.places)
        span = first.through(second)
        if first == second:
            reporter.error(span, f"`{first}` is linked to itself", "link it to another subnet")
        elif earlier := links.get((first, second)) or links.get((second, first)):
            message = f"`{first}` and `{second}` are linked twice"
            reporter.error(span, message, "remove one", [(earlier, "first linked here")])
        elif not strangers:
            links[str(first), str(second)] = span
    return links


def _check_rules(
    subnets: Subnets, links: dict[Hyperlink, Span], declared: dict[str, Token], reporter: Reporter
) -> None:
    example = next(iter(subnets.places))
    for name, place in declared.items():
        if name not in subnets.sectioning.holders:
            help = f"once there are subnets, each variable needs one: add it to `{example}`, say"
            reporter.error(place, f"`{name}` is in no subnet", help)
    for fault in check_sectioning(subnets.sectioning):
        at = links.get(fault.hyperlink) if fault.hyperlink else None
        subnets.report(fault, at or subnets.places[next(iter(fault.subnets), example)], reporter)
