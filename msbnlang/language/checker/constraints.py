"""`constraints`, which must not contradict each other or the subnets."""

from __future__ import annotations

from collections.abc import Sequence

from msbnlang.diagnostics import listing
from msbnlang.language import syntax
from msbnlang.language.checker import arcs
from msbnlang.language.checker.arcs import WrittenArc
from msbnlang.language.checker.reporter import Reporter
from msbnlang.language.checker.subnets import Subnets
from msbnlang.language.checker.variables import unknown_variable
from msbnlang.language.syntax import Token
from msbnlang.model.beliefs import Constraints
from msbnlang.model.graphs.legality import check_network
from msbnlang.model.network import Network, Node
from msbnlang.model.text.spelling import split_lag
from msbnlang.model.variable import Arc, Variable

Written = dict[Arc, WrittenArc]


def check_constraints(
    blocks: Sequence[syntax.Constraints],
    known: dict[str, Variable],
    subnets: Subnets,
    reporter: Reporter,
) -> Constraints:
    items = [item for block in blocks for item in block.body.items]
    rules = [item for item in items if isinstance(item, syntax.Rule)]
    lines = [item.tiers for item in items if isinstance(item, syntax.Tiers)]
    statements = [rule.arcs for rule in rules]
    tiered = [name for line in lines for tier in line for name in tier]
    for name in (*arcs.names_in(statements), *tiered) if known else ():
        if name not in known:
            unknown_variable(name, known, reporter)
    arcs.refuse_opinions(statements, "write `forbid A -> B`", reporter)
    arcs.refuse_bare_names(statements, reporter)

    required, forbidden = (_arcs(rules, keyword, reporter) for keyword in ("require", "forbid"))
    for arc in (arc for arc in forbidden if arc in required):
        message = f"the arc {forbidden[arc]} is both required and forbidden"
        reporter.error(
            forbidden[arc], message, "remove one", [(required[arc].span, "required here")]
        )
    if not arcs.report_cycles(required, "the required arcs", reporter) and subnets.sound:
        _check_against_subnets(required, subnets, reporter)
    _check_tiers(lines, required, reporter)
    tiers = tuple(tuple(tuple(map(str, tier)) for tier in line) for line in lines)
    return Constraints(tuple(required), tuple(forbidden), tiers)


def _arcs(rules: list[syntax.Rule], keyword: str, reporter: Reporter) -> Written:
    statements = [rule.arcs for rule in rules if rule.keyword == keyword]
    return {each.arc: each for each in arcs.written_arcs(statements, reporter)}


def _check_against_subnets(required: Written, subnets: Subnets, reporter: Reporter) -> None:
    """No legal MSBN can have the required arcs unless they are one themselves."""
    holders = subnets.sectioning.holders
    parents: dict[str, list[str]] = {}
    variables: dict[str, Variable] = {}
    for parent, child in required:
        plain, lag = (parent, 0) if parent in holders else split_lag(parent)
        if plain in holders and child in holders:
            variables[parent] = Variable(plain, ()).earlier(lag)
            variables[child] = Variable(child, ())
            parents.setdefault(parent, [])
            parents.setdefault(child, []).append(parent)
    if not parents:
        return
    nodes = {name: Node(variables[name], tuple(above)) for name, above in parents.items()}
    for fault in check_network(Network(nodes, subnets.sectioning.with_lags(variables))):
        if fault.severity == "error":
            subnets.report(fault, required[fault.arcs[0]].span, reporter)


def _check_tiers(lines: list[list[list[Token]]], required: Written, reporter: Reporter) -> None:
    ranks: dict[str, dict[int, tuple[int, Token]]] = {}
    errors = reporter.errors
    for number, line in enumerate(lines):
        reporter.distinct([name for tier in line for name in tier], "these tiers")
        for rank, tier in enumerate(line):
            for name in tier:
                ranks.setdefault(name, {}).setdefault(number, (rank, name))
    if len(lines) > 1 and reporter.errors == errors:
        _check_lines_agree(lines, ranks, reporter)
    for (parent, child), written in required.items():
        for number, (rank, place) in ranks.get(parent, {}).items():
            if rank > ranks.get(child, {}).get(number, (rank,))[0]:
                message = f"{written} is required, but the tiers put `{child}` before `{parent}`"
                help = "arcs run from earlier tiers to later ones: reverse it, or change the tiers"
                reporter.error(written, message, help, [(place, f"the tier of `{parent}`")])


def _check_lines_agree(
    lines: list[list[list[Token]]],
    ranks: dict[str, dict[int, tuple[int, Token]]],
    reporter: Reporter,
) -> None:
    # A node for each `<` keeps the graph linear in the size of the tiers. No name holds a NUL.
    order: list[Arc] = []
    for number, line in enumerate(lines):
        for rank, tier in enumerate(line):
            before, after = f"\0{number} {rank}", f"\0{number} {rank + 1}"
            order += [(before, after), *((before, n) for n in tier), *((n, after) for n in tier)]
    for cycle in arcs.cycles(order):
        names = sorted({name for name, _ in cycle if name in ranks})
        first, *others = (place for _, place in ranks[names[0]].values())
        message = f"the tiers contradict each other about the order of {listing(names)}"
        related = [(first, f"`{first}` is placed here too")] * bool(others)
        reporter.error([first, *others][-1], message, "change one of the lines", related)
