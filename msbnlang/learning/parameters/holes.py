"""Exact inference within a row, by enumerating each connected group of its holes.

Two holes are connected when they share a family. Given the rest of the row, groups are
independent, so a row costs the sum of its groups' sizes and not their product. The rows that have
the same group are taken together, so that its arithmetic is laid out once.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from msbnlang.arrays import Codes, Flags, Floats, Ints
from msbnlang.compiled import inlined, inner
from msbnlang.learning.kernels.bitsets import WORD, trailing_zeros
from msbnlang.learning.problem.layout import FamilyIndex, lengths
from msbnlang.learning.problem.rows import chunks

SMALL_GROUP = 64
"""The most completions that are enumerated together."""
_MOST_WORDS, _CELLS_AT_ONCE = 64, 2**21
_FACTORS_AT_ONCE = 24
"""So many of the least chances still have a product above zero."""
_OUTSIDE = -1
HOLES, FAMILIES, ROWS = range(3)

Unsigned = NDArray[np.uint64]
"""Without a sign, an index needs no check for counting from the end."""


class Tile(NamedTuple):
    """Consecutive rows."""

    start: int
    holes: Ints
    """(variables, words): the rows in which a variable has a hole, as bits."""

    def copy(self) -> Tile:
        """For one pass, since `take_group` takes the holes out."""
        return Tile(self.start, self.holes.copy())


class Group(NamedTuple):
    """Scratch space for one group of holes at a time."""

    most_completions: int
    whole: bool
    """Whether a group with more is left unfinished as soon as that shows, or is cut to size."""
    sizes: Ints
    """How many holes, families and rows."""
    holes: Unsigned
    place: Ints
    """Each variable's position in `holes`, or _OUTSIDE."""
    touched: Unsigned
    """The families that have one of the holes."""
    is_touched: Flags
    alike: Ints
    rows: Unsigned
    """Those that have the group, first as bits and then as numbers."""
    given: Unsigned
    """(entries, 2): the families' other members with their strides, family after family."""
    given_end: Unsigned
    first_cells: Unsigned
    """For each family, the row's cell within its table, with the holes in their first states."""
    offsets: Unsigned
    """(completions, families), flat: what a completion and the table's start add to that."""
    states: Codes
    """(completions, holes), flat."""
    chances: Floats
    """Of each completion, up to a common factor."""


def tiles(is_hole: Flags, visits: float = 1) -> list[Tile]:
    """From (variables, rows). The more `visits` each row gets, the smaller the tiles."""
    variables, rows = is_hole.shape
    bits = np.zeros((variables, -(-rows // WORD) * WORD // 8), np.uint8)
    bits[:, : -(-rows // 8)] = np.packbits(is_hole, axis=1, bitorder="little")
    words = bits.view(np.int64)
    parts = chunks(words.shape[1], min(_CELLS_AT_ONCE / WORD / variables / visits, _MOST_WORDS))
    return [Tile(part.start * WORD, np.ascontiguousarray(words[:, part])) for part in parts]


def new_group(families: FamilyIndex, most_completions: int, whole: bool) -> Group:
    count, states = len(families.states), families.states.tolist()
    # Each hole at least doubles the completions, which bounds the holes.
    most_holes = most_completions.bit_length() + states.count(1)
    completions = max(most_completions, *states)
    most_touched = min(most_holes * int(lengths(families.membership_start).max()), count)
    return Group(
        most_completions,
        whole,
        sizes=np.zeros(3, np.int64),
        holes=np.empty(count, np.uint64),
        place=np.full(count, _OUTSIDE),
        touched=np.empty(count, np.uint64),
        is_touched=np.zeros(count, np.bool_),
        alike=np.empty(_MOST_WORDS, np.int64),
        rows=np.empty(_MOST_WORDS * WORD, np.uint64),
        given=np.empty((len(families.members), 2), np.uint64),
        given_end=np.empty(count, np.uint64),
        first_cells=np.empty(count, np.uint64),
        offsets=np.empty(completions * most_touched, np.uint64),
        states=np.empty(completions * most_holes, np.int16),
        chances=np.empty(completions),
    )


@inner
def take_group(families: FamilyIndex, group: Group, tile: Tile, first: int) -> int:
    """Take from the tile one group that has the hole `first`, in all the rows that have it.

    Returns its completions, or 0 if there is none.
    """
    left, alike, words = tile.holes, group.alike, tile.holes.shape[1]
    lead = 0
    while lead < words and left[first, lead] == 0:
        lead += 1
    if lead == words:
        return 0
    lead_bit = left[first, lead] & -left[first, lead]
    for word in range(words):
        alike[word] = left[first, word]
    for index in range(group.sizes[HOLES]):
        group.place[group.holes[index]] = _OUTSIDE
    group.holes[0], group.place[first], completions = first, 0, families.states[first]
    hole_count, touched_count, visited = 1, 0, 0
    while visited < hole_count and (visited == 0 or completions <= group.most_completions):
        hole = np.int64(group.holes[visited])
        visited += 1
        for link in range(families.membership_start[hole], families.membership_start[hole + 1]):
            family = families.memberships[link]
            if group.is_touched[family]:
                continue
            group.is_touched[family], group.touched[touched_count] = True, family
            touched_count += 1
            for entry in range(families.member_start[family], families.member_start[family + 1]):
                member = families.members[entry]
                grown = completions * families.states[member]
                fits = (completions if group.whole else grown) <= group.most_completions
                if group.place[member] != _OUTSIDE or not fits:
                    continue
                unless = 0 if left[member, lead] & lead_bit else -1
                for word in range(words):
                    alike[word] &= left[member, word] ^ unless
                if not unless:
                    group.holes[hole_count], group.place[member] = member, hole_count
                    completions, hole_count = grown, hole_count + 1
    for index in range(touched_count):
        group.is_touched[group.touched[index]] = False
    for index in range(hole_count):
        for word in range(words):
            left[group.holes[index], word] &= ~alike[word]
    row_count = 0
    for word in range(lead, words):
        bits = alike[word]
        while bits:
            group.rows[row_count] = tile.start + word * WORD + trailing_zeros(bits)
            row_count, bits = row_count + 1, bits & (bits - 1)
    group.sizes[HOLES], group.sizes[FAMILIES] = hole_count, touched_count
    group.sizes[ROWS] = row_count
    return completions  # type: ignore[no-any-return]


@inner
def lay_out(families: FamilyIndex, group: Group, completions: int) -> None:
    """Number the group's completions, the first hole varying fastest, and find their cells."""
    holes, width, given = group.sizes[HOLES], group.sizes[FAMILIES], 0
    for completion in range(completions):
        carry = completion > 0
        for place in range(holes):
            state = group.states[(completion - 1) * holes + place] + carry if completion else 0
            carry = state == families.states[group.holes[place]]
            group.states[completion * holes + place] = 0 if carry else state
    for index in range(width):
        family = np.int64(group.touched[index])
        for completion in range(completions):
            group.offsets[completion * width + index] = families.table_start[family]
        for entry in range(families.member_start[family], families.member_start[family + 1]):
            member, stride = families.members[entry], families.strides[entry]
            place = group.place[member]
            if place == _OUTSIDE:
                group.given[given, 0], group.given[given, 1] = member, stride
                given += 1
                continue
            for completion in range(completions):
                step = np.uint64(stride * group.states[completion * holes + place])
                group.offsets[completion * width + index] += step
        group.given_end[index] = given


@inlined
def locate(group: Group, columns: Codes, row: np.uint64) -> bool:
    """Find the row's first cells. Returns whether they differ from the last row's."""
    entry, moved = np.uint64(0), False
    for index in range(group.sizes[FAMILIES]):
        cell = np.uint64(0)
        while entry < group.given_end[index]:
            cell += np.uint64(columns[group.given[entry, 0], row]) * group.given[entry, 1]
            entry += np.uint64(1)
        moved |= group.first_cells[index] != cell
        group.first_cells[index] = cell
    return moved


@inlined
def joint_chances(group: Group, tables: Floats, completions: int) -> tuple[float, float]:
    """Fill in the chances. Returns their total, and the logarithm of the factor left out."""
    width, chances = np.uint64(group.sizes[FAMILIES]), group.chances
    start, total, log_factor = np.uint64(0), 1.0, 0.0
    while True:
        stop, last_total, total = min(start + np.uint64(_FACTORS_AT_ONCE), width), total, 0.0
        for completion in range(completions):
            chance = chances[completion] / last_total if start else 1.0
            index, first = start, np.uint64(completion) * width
            while index < stop:
                chance *= tables[group.first_cells[index] + group.offsets[first + index]]
                index += np.uint64(1)
            chances[completion] = chance
            total += chance
        if stop == width:
            return total, log_factor
        start, log_factor = stop, log_factor + math.log(total)
