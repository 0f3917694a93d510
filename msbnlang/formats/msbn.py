"""A network as a spec, laid out as `msbnc fmt` would. The language itself reads it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product

from msbnlang.diagnostics import warn
from msbnlang.formats import Files, Format
from msbnlang.formats.document.entries import bounds_entry
from msbnlang.formats.writers.spec_layout import Atom, Brackets, Item, Numerals, Piece, laid_out
from msbnlang.formats.writers.tables import check_size, rows_of, warn_of_safety_model
from msbnlang.model.network import Network, Node
from msbnlang.model.run import Run
from msbnlang.model.text.gate_text import gate_text
from msbnlang.model.text.spelling import quote, spell_name, spell_state, spell_variable
from msbnlang.model.time.timeline import Timeline
from msbnlang.model.variable import Variable


def write(name: str, run: Run) -> Files:
    network: Network = run[name]
    check_size(network)
    warn_of_safety_model(network, "a spec")
    if network.learning or any(node.estimated for node in network.nodes.values()):
        message = "a spec holds a network, but not the account of how it came from the records"
        warn(message, "emit it as json too, to keep that")
    return {"msbn": laid_out(_statements(network, spell_name(name)))}


def _statements(network: Network, name: str) -> Iterator[Item]:
    yield Item(_words("model", name, *_described(network.description)), family="model")
    for variable in network.variables.values():
        if not variable.lag:
            yield Item(_declaration(variable), family="var")
    sectioning = network.sectioning
    for subnet, held in sectioning.subnets.items():
        names = (name for name in held if name in network.nodes and not network.variables[name].lag)
        members = _group("{}", list(map(spell_name, names)))
        yield Item([*_words("subnet", spell_name(subnet)), members], family="subnet")
    if hypertree := [
        *(Item(_words(key, "=", str(bound))) for key, bound in bounds_entry(sectioning).items()),
        *(Item(_words(spell_name(a), "--", spell_name(b))) for a, b in sectioning.hyperlinks),
    ]:
        yield _block(_words("hypertree"), hypertree)
    definitions = (_definition(network, node) for node in network.nodes.values())
    yield _block(_words("network", name), definitions if network.nodes else ())
    if settings := list(_timeline(network)):
        yield _block(_words("timeline", name), settings)


def _timeline(network: Network) -> Iterator[Item]:
    """Its settings, without the variables that the network was learned without."""
    held, timeline = network.variables, network.timeline or Timeline("")

    def one(name: str | None) -> Atom | None:
        return Atom(spell_name(name)) if name is not None and name in held else None

    def several(names: Iterable[str]) -> Brackets | None:
        kept = [spell_name(name) for name in names if name in held]
        return _group("[]", kept) if kept else None

    counts = {count: spell_name(event) for count, event in timeline.counts.items() if event in held}
    recorded = {
        name: _number(node.support[0])
        for name, node in network.nodes.items()
        if node.variable.lag and node.support is not None and not node.parents
    }
    settings = {
        "every": Atom(quote(timeline.every)) if timeline.every else None,
        "fixed": several(timeline.fixed),
        "age": one(timeline.age),
        "age_step": Atom(_number(timeline.age_step)) if timeline.age_step else None,
        "events": several(timeline.events),
        "counts": _mapping({count: event for count, event in counts.items() if count in held}),
        "oldest": None if timeline.oldest is None else Atom(_number(timeline.oldest)),
        "failed": one(timeline.failed),
        "context": _mapping({name: item.context for name, item in held.items() if item.context}),
        "recorded": _mapping(recorded),
    }
    return (Item([*_words(key, "="), value]) for key, value in settings.items() if value)


def _mapping(values: Mapping[str, str]) -> Brackets | None:
    pairs = zip(map(spell_variable, values), _listed([*values.values()]), strict=True)
    inside = [piece for name, value in pairs for piece in (Atom(f"{name}:"), value)]
    return Brackets(Atom("{"), inside, Atom("}")) if inside else None


def _declaration(variable: Variable) -> list[Piece]:
    return [
        *_words("hidden var" if variable.hidden else "var", spell_name(variable.name), ":"),
        Atom("measured")
        if variable.measured
        else _group("{}", [*map(spell_state, variable.states)]),
        *((Atom("cuts"), _numbers(variable.cuts)) if variable.cuts else ()),
        *_words(*_described(variable.description)),
    ]


def _described(description: str) -> list[str]:
    return [quote(description)] if description else []


def _definition(network: Network, node: Node) -> Item:
    name = spell_variable(node.variable.name)
    parents = _listed([spell_variable(parent) for parent in node.parents])
    if gate := node.gate:
        head, arguments = gate_text(gate, node.variable, network.variables)
        return Item([*_words("cpt", name, "=", head), _group("()", arguments)])
    if node.table is None:
        return Item([*parents, *_words("->", name)] if parents else _words(name))
    if not parents:
        return Item([*_words("cpt", name, "="), _numbers(node.table[0].tolist())])
    states = (map(spell_state, network.variables[parent].states) for parent in node.parents)
    rows = (
        Item([_group("()", label) if len(label) > 1 else Atom(label[0]), Atom(":"), _numbers(row)])
        for label, row in zip(product(*states), rows_of(node.table), strict=True)
    )
    return _block([*_words("cpt", name, "|"), *parents], rows)


def _number(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def _numbers(values: Iterable[float]) -> Brackets:
    return Brackets(Atom("["), [Numerals(", ".join(map(_number, values)))], Atom("]"))


def _words(*texts: str) -> list[Piece]:
    return [Atom(text) for text in texts]


def _listed(items: Sequence[str]) -> list[Piece]:
    return _words(*(f"{item}," for item in items[:-1]), *items[-1:])


def _group(brackets: str, items: Sequence[str]) -> Brackets:
    return Brackets(Atom(brackets[0]), _listed(items), Atom(brackets[1]))


def _block(heading: list[Piece], body: Iterable[Item]) -> Item:
    return Item([*heading, Atom("{")], body, Atom("}"))


FORMAT = Format("a spec, to edit and keep under version control", ("network",), write)
