"""`keep`, `tags` and `values`: the rows to read, and a long table turned wide."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from msbnlang.arrays import Flags
from msbnlang.diagnostics import listing, refuse, suggest, warn
from msbnlang.model.text.matching import claims, name_key, state_key
from msbnlang.records.columns import Cells, as_texts
from msbnlang.records.options import Options
from msbnlang.records.roles import find_column, header_name
from msbnlang.records.sheet import Sheet
from msbnlang.records.values.cells import cleaned


def kept_rows(sheet: Sheet, options: Options) -> Flags:
    kept = np.ones(len(sheet.rows), np.bool_)
    for header, wanted in options.keep.items():
        column = find_column(sheet, options.columns.get(header, header))
        sheet.require_values(column)
        cells = sheet.columns[column]
        keys = as_texts(state_key(cleaned(text)) for text in cells.texts)
        matches = [keys == state_key(value) for value in wanted]
        for value in (v for v, found in zip(wanted, matches, strict=True) if not found.any()):
            message = f"no row of {sheet.title} has `{value}` under `{header_name(sheet, column)}`"
            help = suggest(value, sorted({*map(cleaned, cells.texts)} - {""}), "values")
            if not np.any(matches):
                raise refuse(message, help, sheet.span(sheet.header_row, column))
            warn(message, help)
        kept &= np.logical_or.reduce(matches)[cells.index]
    if not kept.any():
        raise refuse(f"no row of {sheet.title} meets all of `keep`", at=sheet.path)
    return kept


def widened(sheet: Sheet, options: Options) -> tuple[Sheet, list[str]]:
    """A row for each time and group and a column for each tag; and the tags that nobody asked for.

    A tag that is given twice for one time opens a second row, so that no reading is lost. Any other
    column stays if it has one value for each row that is made.
    """
    assert options.tags
    assert options.values
    tag_column, value_column = find_column(sheet, options.tags), find_column(sheet, options.values)
    tag_cells, values = sheet.columns[tag_column], sheet.columns[value_column]
    if tag_cells.blank.any():
        help = "give each row its tag, or choose the rows with `keep`"
        raise sheet.refuse_cells(tag_column, tag_cells.blank, "names no tag", help)
    tags = Cells.of(_one_spelling_each([cleaned(text) for text in tag_cells.texts], options))
    tag_of = tags.index[tag_cells.index].astype(np.int64)
    keys = [find_column(sheet, header) for header in (options.group, options.time) if header]
    moment = _numbered(*(_labels(sheet.columns[column]) for column in keys))
    row_of = _numbered(moment, _repeats(moment * len(tags.texts) + tag_of))
    firsts = np.unique(row_of, return_index=True)[1]
    steady = [
        column
        for column, cells in enumerate(sheet.columns)
        if column not in (tag_column, value_column)
        and (column in keys or np.array_equal((own := _labels(cells))[firsts][row_of], own))
    ]
    asked = claims([*options.headers.values()], tags.texts).values()
    wanted = sorted(at for found in asked for at in found) or list(range(len(tags.texts)))
    headers = [sheet.headers[column] for column in steady] + tags.texts[wanted].tolist()
    wide = replace(sheet, headers=headers, rows=sheet.rows[firsts], categories={})
    wide.check_size(len(firsts))
    columns = [sheet.columns[column].take(firsts) for column in steady]
    places = {at: (column, wide.rows) for at, column in enumerate(steady)}
    with_blank = np.concatenate([values.texts, as_texts([""])])
    by_tag = np.split(np.argsort(tag_of, kind="stable"), np.cumsum(np.bincount(tag_of)))
    for own in (by_tag[tag] for tag in wanted):
        index, numbers = np.full(len(firsts), len(values.texts)), wide.rows.copy()
        index[row_of[own]], numbers[row_of[own]] = values.index[own], sheet.rows[own]
        used, index = np.unique(index, return_inverse=True)
        places[len(columns)] = value_column, numbers
        columns.append(Cells(with_blank[used], index))
    if not asked and options.variables:
        raise refuse(
            f"{sheet.title} has no tag for any of {listing(options.variables)}",
            f"its tags are {listing(tags.texts)}; match them with "
            '`columns = {Variable: "Its tag"}`',
            sheet.span(sheet.header_row, tag_column),
        )
    return replace(wide, columns=columns, places=places), np.delete(tags.texts, wanted).tolist()


def _one_spelling_each(tags: list[str], options: Options) -> list[str]:
    """`FLOW` and `Flow` are one tag, unless the spec tells them apart."""
    asked, firsts = set(options.headers.values()), dict[str, str]()
    for tag in sorted(tags, key=lambda tag: (tag not in asked, tag)):
        firsts.setdefault(name_key(tag), tag)
    return [tag if tag in asked else firsts[name_key(tag)] for tag in tags]


def _labels(cells: Cells) -> np.ndarray:
    """For each row, a number that equal texts share."""
    distinct = Cells.of(cells.stripped.tolist())
    return distinct.index.astype(np.int64).take(cells.index)


def _numbered(*keys: np.ndarray) -> np.ndarray:
    """A number for each combination of one or two keys, in the order of first appearance."""
    joint = keys[0] if len(keys) == 1 else keys[0] * (keys[1].max() + 1) + keys[1]
    _, firsts, index = np.unique(joint, return_index=True, return_inverse=True)
    return np.asarray(np.argsort(np.argsort(firsts))[index])


def _repeats(keys: np.ndarray) -> np.ndarray:
    """For each row, how many earlier rows have its key."""
    order = np.argsort(keys, kind="stable")
    earlier = np.empty_like(keys)
    earlier[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return earlier
