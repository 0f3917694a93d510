"""A `network` written in the spec."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from msbnlang import limits
from msbnlang.diagnostics import listing
from msbnlang.language import syntax
from msbnlang.language.checker import arcs
from msbnlang.language.checker.arcs import WrittenArc
from msbnlang.language.checker.gates import GATES, check_gate, conditions_of, is_known
from msbnlang.language.checker.groups import with_groups
from msbnlang.language.checker.reporter import Reporter
from msbnlang.language.checker.subnets import Subnets
from msbnlang.language.checker.tables import Tables
from msbnlang.language.checker.variables import unknown_variable
from msbnlang.language.syntax import Token
from msbnlang.model.graphs.hypertree import restricted
from msbnlang.model.graphs.legality import check_network, holding_the_start
from msbnlang.model.network import Gate, Network, Node
from msbnlang.model.text.spelling import split_lag
from msbnlang.model.variable import Arc, Variable
from msbnlang.settings.references import Outline

Body = syntax.Block[syntax.Arcs | syntax.Cpt | syntax.Common]


def check_written_network(
    name: Token, body: Body, variables: dict[str, Variable], subnets: Subnets, reporter: Reporter
) -> Network | Outline:
    """After an error, only an outline, so that the steps that use it can still be checked."""
    errors = reporter.errors
    mentioned: dict[str, Token] = {}
    for mention in mentions(body):
        mentioned.setdefault(mention, mention)
    for stranger in (first for key, first in mentioned.items() if key not in variables):
        unknown_variable(stranger, variables, reporter)
    held = _held(mentioned, variables)
    for copy in (held[key] for key in mentioned if key in held and held[key].lag):
        with reporter.catching(mentioned[copy.name]):
            limits.LAG.enforce(copy.lag, f"`{copy.name}`", "use a longer step")
    if not body.items and not body.broken:
        reporter.error(name, f"the network `{name}` is empty", "write its arcs, as in `A -> B`")

    cpts = _cpts(body, reporter)
    written, parents = _structure(body, cpts, reporter)
    _check_starts(written, cpts, held, reporter)
    tables, gates = Tables(held, reporter), dict[str, Gate | None]()
    for cpt in cpts:
        if _has_states((cpt.name, *cpt.parents, *_parents_of(cpt)), held, reporter):
            if isinstance(cpt.body, syntax.Gate):
                gates[cpt.name] = check_gate(cpt.name, cpt.body, held, reporter)
            else:
                tables.add(cpt)
    arrays = tables.arrays()
    nodes = {
        key: Node(variable, tuple(parents.get(key, ())), arrays.get(key), gates.get(key))
        for key, variable in held.items()
    }
    network = Network(nodes, name=str(name))
    is_whole = held.keys() >= mentioned.keys() and not _is_broken(body)
    is_acyclic = not arcs.report_cycles(written, f"the arcs of `{name}`", reporter)
    if is_whole and is_acyclic and subnets.sound and subnets.sectioning:
        network = _sectioned(network, subnets, written, mentioned, reporter)
    groups = [item for item in body.items if isinstance(item, syntax.Common)]
    network = with_groups(network, groups, is_whole and reporter.errors == errors, reporter)
    if is_whole and reporter.errors == errors:
        return network
    return Outline("network", held if is_whole and not groups else None)


def mentions(body: Body) -> Iterator[Token]:
    for item in body.items:
        if isinstance(item, syntax.Arcs):
            for group in item.groups:
                yield from group
        elif isinstance(item, syntax.Common):
            yield from item.members
        else:
            yield item.name
            yield from item.parents
            if isinstance(item.body, syntax.Gate):
                yield from _parents_of(item)


def _held(mentioned: Mapping[str, Token], variables: Mapping[str, Variable]) -> dict[str, Variable]:
    """In the order of their declaration, and then the earlier copies, each of which implies one."""
    found = [variables[name] for name in mentioned if name in variables]
    plain = {variable.plain_name for variable in found}
    held = {name: variable for name, variable in variables.items() if name in plain}
    order = {name: position for position, name in enumerate(held)}
    copies = sorted((v for v in found if v.lag), key=lambda v: (v.lag, order[v.plain_name]))
    return held | {copy.name: copy for copy in copies}


def _check_starts(
    written: Mapping[Arc, WrittenArc],
    cpts: list[syntax.Cpt],
    held: Mapping[str, Variable],
    reporter: Reporter,
) -> None:
    """An earlier copy has parents only in a table of the start, among other earlier copies."""
    copies, tabled = {name for name in held if held[name].lag}, {cpt.name for cpt in cpts}
    for (parent, child), arc in written.items():
        if child in copies and not (parent in copies and child in tabled):
            arcs.refuse_earlier_effect(arc, reporter)


def _has_states(family: Sequence[Token], held: Mapping[str, Variable], reporter: Reporter) -> bool:
    for member in family:
        if member not in held:
            return False
        if held[member].measured:
            message = f"`{member}` is `measured`, so it has no states until they are learned"
            help = "write only its arcs, or declare its states: `{low, high} cuts [70]`"
            reporter.error(member, message, help)
            return False
    return True


def _is_broken(body: Body) -> bool:
    blocks = [item.body for item in body.items if isinstance(item, syntax.Cpt)]
    return any(isinstance(b, syntax.Gate) and b.kind not in GATES for b in blocks) or any(
        block.broken for block in (body, *blocks) if isinstance(block, syntax.Block)
    )


def _parents_of(cpt: syntax.Cpt) -> Sequence[Token]:
    if isinstance(cpt.body, syntax.Gate):
        return [condition.name for condition in conditions_of(cpt.body)]
    return cpt.parents


def _cpts(body: Body, reporter: Reporter) -> list[syntax.Cpt]:
    places: dict[str, Token] = {}
    cpts = []
    for cpt in (item for item in body.items if isinstance(item, syntax.Cpt)):
        if not reporter.declare(cpt.name, "table of", places):
            continue
        if isinstance(cpt.body, syntax.Gate) and not is_known(cpt.body, reporter):
            continue
        if cpt.parents and set(cpt.parents) != set(_parents_of(cpt)):
            help = "a gate's inputs are its parents: remove `|` and the names after it"
            reporter.error(cpt.parents[0], "these are not the inputs of the gate", help)
        if len(reporter.distinct(cpt.parents, "these parents")) == len(cpt.parents):
            cpts.append(cpt)
    return cpts


def _structure(
    body: Body, cpts: list[syntax.Cpt], reporter: Reporter
) -> tuple[dict[Arc, WrittenArc], dict[str, list[str]]]:
    """Where each arc is written or implied, and each variable's parents in order."""
    statements = [item for item in body.items if isinstance(item, syntax.Arcs)]
    arcs.refuse_opinions(statements, "a network has just the arcs written: leave it out", reporter)
    written: dict[Arc, WrittenArc] = {}
    parents: dict[str, list[str]] = {}
    for each in arcs.written_arcs(statements, reporter, starts=True):
        if written.setdefault(arc := each.arc, each) is each:
            parents.setdefault(arc[1], []).append(arc[0])
        else:
            related = [(written[arc].span, "first written here")]
            reporter.warning(each, f"the arc {each} is written twice", "remove one", related)
    for cpt in cpts:
        child = str(cpt.name)
        listed = {str(parent): parent for parent in _parents_of(cpt)}
        if left_out := [parent for parent in parents.get(child, ()) if parent not in listed]:
            _report_left_out(cpt, left_out, written[left_out[0], child], reporter)
        for parent, place in listed.items():
            if (parent, child) not in written:
                written[parent, child] = WrittenArc(place, cpt.name)
        parents[child] = [*listed, *left_out]
    return written, parents


def _report_left_out(
    cpt: syntax.Cpt, left_out: list[str], first: WrittenArc, reporter: Reporter
) -> None:
    is_gate = isinstance(cpt.body, syntax.Gate)
    what = f"the {'gate' if is_gate else 'table'} of `{cpt.name}`"
    message = f"{what} leaves out its parent{'s' * (len(left_out) > 1)} {listing(left_out)}"
    where = "among the gate's inputs" if is_gate else "after `|`, with a row for each state"
    help = f"name every parent {where}, or remove the arc"
    reporter.error(cpt.name, message, help, [(first.span, f"{first} is here")])


def _first_mention(name: str, mentioned: Mapping[str, Token]) -> Token:
    return mentioned.get(name) or next(t for t in mentioned.values() if split_lag(t)[0] == name)


def _sectioned(
    network: Network,
    subnets: Subnets,
    written: Mapping[Arc, WrittenArc],
    mentioned: Mapping[str, Token],
    reporter: Reporter,
) -> Network:
    whole = subnets.sectioning.with_lags(network.variables)
    if not any(name in whole.holders for name in network.nodes):
        return network
    whole = holding_the_start(replace(network, sectioning=whole)).sectioning
    # A sketch of part of the plant, such as a learner's start, is not expected to hang together.
    is_sketch = len(network.nodes) < len(whole.holders) and bool(network.missing_tables)
    for fault in check_network(replace(network, sectioning=whole)):
        if fault.arcs:
            subnets.report(fault, written[fault.arcs[0]].span, reporter)
        elif fault.severity == "error" or not is_sketch:
            subnets.report(fault, _first_mention(fault.variables[0], mentioned), reporter)
    return replace(network, sectioning=restricted(whole, network.nodes))
