"""Microsoft's DSC, which bnlearn writes too. It is BIF's forerunner, with states by number."""

from __future__ import annotations

import re

from msbnlang.diagnostics import Source, refuse
from msbnlang.formats.readers.bif_syntax import (
    BifBlock,
    counted_states,
    names,
    syntax_of,
    title_name,
    with_entries,
)
from msbnlang.formats.readers.builder import NetworkBuilder, first_description, unmodelled
from msbnlang.formats.readers.labelled_rows import read_tables
from msbnlang.formats.readers.scanner import Place, Scanner
from msbnlang.model.network import Network
from msbnlang.model.variable import Variable

_IS = r"\s*+(?:[:=]|is\b)\s*+"
_HEADING = re.compile(r'\s*+(?:belief\s++)?network\b[ \t]*+("[^"\n]*+"|\w*+)\s*+(?:\{[^{}]*+\})?')
_BLOCK = re.compile(r"\s*+(node|probability|properties)\b([^;{}]*+)\{")
_TYPE = re.compile(
    rf"\s*+type{_IS}discrete\s*+\[\s*+(\d{{1,9}})\s*+\]\s*+(?:=|choices\b)?\s*+\{{([^;{{}}]*+)\}}\s*+;?"
)
_ATTRIBUTE = re.compile(rf"\s*+(\w++){_IS}([^;{{}}]*+);")
_FUNCTION = re.compile(rf"\s*+(?:function|type){_IS}(\w++)")
_CLOSE = re.compile(r"\s*+\}")


def read_dsc(source: Source) -> Network:
    scanner = Scanner(source, syntax_of(source.text))
    heading = scanner.need(_HEADING, '`belief network "NAME"`')
    builder, tables = NetworkBuilder(), []
    while not scanner.at_end():
        found = scanner.need(_BLOCK, "`node` or `probability` and its `{`")
        block = BifBlock(found[1], found[2], Place(source, found.start(1)))
        if block.kind == "node":
            builder.declare(_variable(block, scanner), block.place)
        elif block.kind == "probability":
            tables.append(_with_rows(block, scanner))
        else:
            with_entries(block, scanner)
    read_tables(builder, tables, numbered=True)
    return builder.build("".join(names(heading[1], 1)), "", Place(source, 0))


def _variable(block: BifBlock, scanner: Scanner) -> Variable:
    name, states, titles = title_name(block), [], []
    while not scanner.take(_CLOSE):
        at = scanner.place
        if found := scanner.take(_TYPE):
            states = counted_states(block, found[2], int(found[1]), at)
            continue
        key, value = scanner.need(_ATTRIBUTE, "`name = value;` or `}`").groups()
        if key == "type" and not value.startswith("discrete"):
            raise unmodelled(name, value.strip()[:30], at)
        titles += names(value) if key == "name" else []
    return Variable(name, tuple(states), description=first_description(titles, name))


def _with_rows(block: BifBlock, scanner: Scanner) -> BifBlock:
    """In BIF's spelling: no colon after a label, and a label on the one row of a root."""
    if function := _FUNCTION.match(scanner.text, scanner.offset):
        message = f"this table is a `{function[1]}` function of its parents, which cannot be read"
        raise refuse(message, "save it with full tables", block.place)
    rows = [
        entry.replace(":", " ").replace("=", " ") for entry in with_entries(block, scanner).entries
    ]
    if len(rows) == 1 and "|" not in block.title and not re.search("[()]|default", rows[0]):
        rows, block.start = [f"(){rows[0]}"], block.start - 2
    block.entries = rows
    return block
