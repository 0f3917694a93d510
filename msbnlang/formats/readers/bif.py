"""From the blocks of a BIF file to a network."""

from __future__ import annotations

from msbnlang.diagnostics import Source, refuse
from msbnlang.formats.exchange.notes import joined, property_values
from msbnlang.formats.exchange.restoring import NotedBuilder
from msbnlang.formats.readers.bif_syntax import (
    BifBlock,
    parse_blocks,
    title_name,
)
from msbnlang.formats.readers.labelled_rows import read_tables
from msbnlang.model.network import Network
from msbnlang.model.variable import Variable


def read_bif(source: Source) -> Network:
    blocks = parse_blocks(source)
    headings = [block for block in blocks if block.kind == "network"]
    if len(headings) > 1:
        raise refuse("a second `network` starts here", "keep one in a file", headings[1].place)
    builder = NotedBuilder()
    for block in blocks:
        if block.kind == "variable":
            variable = Variable(title_name(block), tuple(block.states or ()))
            builder.declare_noted(variable, _note(block), block.place)
    read_tables(builder, blocks)
    heading = headings[0] if headings else BifBlock("network", "", blocks[0].place)
    return builder.restore(title_name(heading), "", _note(heading), heading.place)


def _note(block: BifBlock) -> str:
    return joined(property_values(block.properties).get) if block.properties else ""
